"""From a file to a table of cells, under its header and with the row numbers that its user sees."""

import csv
import io
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from condlib.conditionals.reading.checks import MAX_ANSWERS
from condlib.conditionals.reading.report import Report, listing
from condlib.conditionals.reading.vocabulary import COLUMN_NAMES, key, task_and_form, text
from condlib.errors import InputError

MAX_MEGABYTES = 200
MAX_ROWS = MAX_ANSWERS + 100_000  # room for titles and for answers not given
HEADER_WITHIN = 50  # rows
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
# Left to choose among all code pages, the detector takes short German files for Central European.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]

Row = Sequence[Any]


def read_cells(
    path: Path, named: Collection[str], sheet: str | None, encoding: str | None, report: Report
) -> pd.DataFrame:
    """`named` holds the column names that the user gave, which help to find the header."""
    known = COLUMN_NAMES | set(map(key, named))
    try:
        if not path.is_file():
            raise report.refusal("there is no such file. Check the path.")
        report.check_size(path.stat().st_size // 10**6, MAX_MEGABYTES, "megabytes")
        content = path.read_bytes()
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(content, known, sheet, report)
        if path.suffix.lower() in {".rds", ".rda", ".rdata"}:
            return _r_data(content, path.suffix.lower(), known, sheet, encoding, report)
        if sheet is not None:
            raise report.refusal("only workbooks and R files have sheets. Leave out --sheet.")
        if content.startswith(b"$FL"):
            return _spss(path, encoding, report)
        return _delimited(_decoded(content, encoding, report), known, report)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # on a damaged file, calamine's panics are no mere Exception
        problem = f"it cannot be read ({listing([text(error) or type(error).__name__])})."
        raise report.refusal(f"{problem} Check it, or export it as CSV in UTF-8.") from error


def _decoded(content: bytes, encoding: str | None, report: Report) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        return content.decode(encoding)
    # A table is no prose: with a threshold of 1, it is never given up for looking messy.
    match = from_bytes(
        content, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise report.refusal(
            "this is not Unicode or Western text, a workbook, or an SPSS or R file. "
            "Export it as CSV in UTF-8, or name its encoding with --encoding."
        )
    report.findings.append(f"Encoding: {match.encoding.replace('_', '-')}")
    return str(match)


def _delimited(content: str, known: set[str], report: Report) -> pd.DataFrame:
    report.check_size(max(content.count("\n"), content.count("\r")), MAX_ROWS, "rows")
    lines = io.StringIO(content, newline=None).readlines()

    def header(separator: str) -> tuple[tuple[int, int], int]:
        top = ([line[:100_000]] for line in lines[:HEADER_WITHIN])
        split = (next(csv.reader(line, delimiter=separator, skipinitialspace=True)) for line in top)
        return _find_header(split, known)

    # The separator is the one that reveals the header, which titles and decimal commas cannot sway.
    headers = {separator: header(separator) for separator in SEPARATORS}
    if any(score[0] for separator, (score, _) in headers.items() if separator != " "):
        del headers[" "]  # otherwise a title, split into words, could pass for the header
    separator = max(headers, key=lambda separator: headers[separator][0])
    start = headers[separator][1]
    report.findings.append(f"Separator: {SEPARATORS[separator]}")

    rows: dict[int, Row] = {n: [line] for n, line in enumerate(lines[:start], 1)}
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for row in reader:
            rows[number], number = row, start + reader.line_num + 1
    except csv.Error as error:
        raise report.refusal(f"{error}. Look for a stray or missing quote.", number) from error
    return _table(rows, start + 1, report)


def _workbook(content: bytes, known: set[str], sheet: str | None, report: Report) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    headers = {
        name: _find_header(cells.to_python(skip_empty_area=False, nrows=HEADER_WITHIN), known)
        for name, cells in sheets.items()
        if cells.height
    }
    name = _choose({name: score[0] for name, (score, _) in headers.items()}, sheet, "sheet", report)
    rows: dict[int, Row] = dict(enumerate(sheets[name].to_python(skip_empty_area=False), 1))
    return _table(rows, headers[name][1] + 1, report)


def _spss(path: Path, encoding: str | None, report: Report) -> pd.DataFrame:
    import pyreadstat

    cells, meta = pyreadstat.read_sav(str(path), encoding=encoding, row_limit=MAX_ROWS + 1)
    report.check_size(max(len(cells), meta.number_rows or 0), MAX_ROWS, "rows")
    _, declared = pyreadstat.read_sav(
        str(path), encoding=encoding, metadataonly=True, user_missing=True
    )
    if declared.missing_ranges:
        columns = listing(declared.missing_ranges)
        report.changes.append(f"Values that SPSS declares missing count as not given in: {columns}")
    cells.attrs["value_labels"] = meta.variable_value_labels
    return cells.set_axis(range(1, len(cells) + 1))


def _r_data(
    content: bytes,
    suffix: str,
    known: set[str],
    sheet: str | None,
    encoding: str | None,
    report: Report,
) -> pd.DataFrame:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # about classes, such as tibbles, that need none
        parsed = rdata.parser.parse_data(content, extension=suffix)
        objects = rdata.conversion.convert(parsed, default_encoding=encoding or "utf-8")
    objects = objects if isinstance(objects, dict) else {"data": objects}
    frames = {str(n): frame for n, frame in objects.items() if isinstance(frame, pd.DataFrame)}
    scores = {name: _recognised(frame.columns, known) for name, frame in frames.items()}
    cells = frames[_choose(scores, sheet, "data frame", report)]
    report.check_size(len(cells), MAX_ROWS, "rows")
    return cells.set_axis(range(1, len(cells) + 1))


def _recognised(row: Iterable[Any], known: set[str]) -> int:
    """How many cells read as column names. A single one, such as MP, may well be data."""
    names = {text(cell) for cell in row if isinstance(cell, str)}
    count = sum(key(name) in known or bool(task_and_form(name)) for name in names)
    return count if count > 1 else 0


def _find_header(rows: Iterable[Row], known: set[str]) -> tuple[tuple[int, int], int]:
    """The score and position of the first row with the most known names, or else the most cells."""
    scores = []
    for row in rows:
        names = _recognised(row, known)
        scores.append((names, 0 if names else sum(cell != "" for cell in row)))
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _choose(scores: Mapping[str, int], wanted: str | None, kind: str, report: Report) -> str:
    """The sheet or R object that the user named, or else the only one that looks like answers."""
    if not scores:
        raise report.refusal(f"it holds no {kind} with data. Check that this is the right file.")
    if wanted is not None and wanted not in scores:
        raise report.refusal(f"--sheet {wanted!r} is not among those with data: {listing(scores)}.")
    likely = [name for name, score in scores.items() if score >= 4] or list(scores)
    if wanted is None and len(likely) > 1:
        problem = f"the answers could be in any {kind} of: {listing(likely)}."
        raise report.refusal(f"{problem} Choose one with --sheet NAME.")
    chosen = likely[0] if wanted is None else wanted
    if others := [name for name in scores if name != chosen]:
        report.source += f", {kind} {chosen!r}"
        report.findings.append(f"Other {kind}s, not read: {listing(others)}")
    return chosen


def _table(rows: dict[int, Row], header_row: int, report: Report) -> pd.DataFrame:
    """The rows below the header, without those that are blank, notes, or the header again."""
    if not any(map(text, header := rows.pop(header_row, []))):
        raise report.refusal("the file is empty. Check that this is the right file.")
    body: dict[int, Row] = {}
    blank, titles, notes, repeated = [], [], [], []
    for number, row in rows.items():
        if not any(str(cell).strip() for cell in row):
            blank.append(number)
        elif number < header_row:
            titles.append(number)
        elif row[1:] == header[1:]:
            repeated.append(number)
        elif _is_lone_cell(row) and str(row[0]).startswith("#"):
            notes.append(number)
        else:
            body[number] = row
    while body and _is_lone_cell(body[last := next(reversed(body))]):
        notes.append(last)
        del body[last]
    report.left_out(titles, "above the header")
    report.left_out(blank, "blank")
    report.left_out(repeated, "the header again")
    shown = listing(repr(text(rows[number][0])) for number in notes)
    report.left_out(sorted(notes), f"nothing but {shown}")
    names = _fitted_header(list(map(text, header)), body, report)
    width = len(names)
    padded = [row if len(row) == width else [*row, *[""] * width][:width] for row in body.values()]
    return pd.DataFrame(padded, index=list(body), columns=names, dtype=object)


def _is_lone_cell(row: Row) -> bool:
    return not any(str(cell).strip() for cell in row[1:])


def _fitted_header(header: list[str], body: dict[int, Row], report: Report) -> list[str]:
    """The header, once it is certain that no row's cells have slipped into other columns."""
    if not body:
        raise report.refusal(
            "there is no table with answers in it. Check that this is the right file."
        )
    rows = body.values()
    one_more = all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows)
    if one_more and len({row[0] for row in rows}) == len(rows):
        header = ["(row names)", *header]  # as R's write.table leaves them
    width = max(at for at, name in enumerate(header, 1) if name)
    for number, row in body.items():
        if len(row) > len(header) and any(map(text, row[width:])):
            problem = f"{len(row)} cells stand under a header of {width}."
            remedy = "Put quotes around any cell that holds the separator, such as a decimal comma."
            raise report.refusal(f"{problem} {remedy}", number)
    short = [number for number, row in body.items() if len(row) < width]
    if short == [next(reversed(body))]:
        problem = "the file ends in the middle of this row. Copy it again, or delete the row."
        raise report.refusal(problem, short[0])
    if short:
        report.changes.append(f"Read the absent last cells as empty in rows {listing(short, 8)}")
    return header
