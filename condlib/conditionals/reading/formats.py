"""From a file's bytes to a table of cells under its header, with the user's own row numbers."""

import csv
import io
import json
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from condlib.conditionals.reading.report import Reading, listing, option
from condlib.conditionals.reading.tools import FILE
from condlib.conditionals.reading.vocabulary import COLUMN_NAMES, key, task_and_form, text
from condlib.conditionals.study import MAX_ANSWERS

MAX_ROWS = MAX_ANSWERS + 100_000  # room for titles and for answers not given
HEADER_WITHIN = 50  # rows
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
# A table has too few words for the detector to tell other code pages apart.
ENCODINGS = "utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252"
NOT_WESTERN = re.compile("[À-ÿ]{3}|[a-z][¹³¼½¾¿¶][a-z]|Ã[\xa0-¿]")  # other code pages, misread

Row = Sequence[Any]


def cells_of(content: bytes, suffix: str, reading: Reading) -> pd.DataFrame:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _workbook(content, reading)
    if suffix in {".rds", ".rda", ".rdata"}:
        cells = _r_data(content, suffix, reading)
    elif reading.sheet is not None:
        raise reading.refusal(f"only workbooks and R files take {option('sheet', 'NAME')}.")
    elif content.startswith(b"$FL") or suffix == ".dta":
        cells = _labelled(content, suffix, reading)
    elif re.match(r"\s*(\[\s*)*\{\s*\"", decoded := _decoded(content, reading)):
        cells = _json(decoded)
    else:
        return _delimited(decoded, reading)
    reading.check_size(len(cells), MAX_ROWS, "rows")
    return cells.set_axis(range(1, len(cells) + 1))


def _decoded(content: bytes, reading: Reading) -> str:
    from charset_normalizer import from_bytes

    if reading.encoding:
        return content.decode(reading.encoding)
    # A table is no prose: with a threshold of 1, it is never given up for looking messy.
    found = from_bytes(
        content, cp_isolation=ENCODINGS.split(), threshold=1, preemptive_behaviour=False
    )
    if (match := found.best()) is None or "\0" in str(match):
        raise reading.refusal(
            "this is no text, workbook, or SPSS, Stata or R file. Export it as CSV in UTF-8, or "
            f"name its encoding with {option('encoding', 'NAME')}."
        )
    if match.encoding == "cp1252" and NOT_WESTERN.search(str(match)):
        raise reading.refusal(
            "the text is neither Unicode nor Western. Save it as CSV in UTF-8, or name its code "
            f"page with {option('encoding', 'NAME')}: for Cyrillic, that is cp1251."
        )
    reading.findings.append(f"Encoding: {match.encoding.replace('_', '-')}")
    return str(match)


def _json(content: str) -> pd.DataFrame:
    """One list of trials or several, as JATOS writes one for each result."""
    columns: dict[str, list[Any]] = defaultdict(list)  # far smaller than a dictionary per trial
    decode, end, rows, results = json.JSONDecoder().raw_decode, 0, 0, 0
    while found := re.compile(r"[^\s,]").search(content, end):
        if found[0] in "[]":
            end, results = found.end(), results + (found[0] == "[")
            continue
        value, end = decode(content, found.start())
        results += "trials" in value
        for trial in value.get("trials", [value]):
            if isinstance(trial.get("response"), dict):  # a survey's questions
                trial |= {f"response.{name}": v for name, v in trial.pop("response").items()}
            for name, cell in (trial | {FILE: f"#{results}"}).items():
                columns[name] += [None] * (rows - len(columns[name]))
                columns[name].append(sys.intern(cell) if isinstance(cell, str) else cell)
            rows += 1
    table = pd.DataFrame({name: pd.Series(columns.pop(name), dtype=object) for name in [*columns]})
    return table if table[FILE].nunique() > 1 else table.drop(columns=FILE)


def _delimited(content: str, reading: Reading) -> pd.DataFrame:
    reading.check_size(max(content.count("\n"), content.count("\r")), MAX_ROWS, "rows")
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))  # a cell can hold an image
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", content) if line[0])
    top = list(islice(lines, HEADER_WITHIN))

    def header(separator: str) -> tuple[tuple[int, int], int]:
        rows = (csv.reader([line], delimiter=separator, skipinitialspace=True) for line in top)
        return _find_header(map(next, rows), reading)

    # The separator is the one that reveals the header, which titles and decimal commas cannot sway.
    headers = {separator: header(separator) for separator in SEPARATORS}
    if any(score[0] for separator, (score, _) in headers.items() if separator != " "):
        del headers[" "]  # otherwise a title, split into words, could pass for the header
    separator = max(headers, key=lambda separator: headers[separator][0])
    start = headers[separator][1]
    reading.findings.append(f"Separator: {SEPARATORS[separator]}")

    def rows() -> Iterator[tuple[int, Row]]:
        yield from enumerate(([line] for line in top[:start]), start=1)
        rest = (line for part in (top[start:], lines) for line in part)
        reader, number = (
            csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True),
            start + 1,
        )
        try:
            for row in reader:
                yield number, tuple(map(sys.intern, row))
                number = start + reader.line_num + 1
        except csv.Error as error:
            raise reading.refusal(f"{error}. Look for a stray or missing quote.", number) from error

    return _table(rows(), start + 1, reading)


def _workbook(content: bytes, reading: Reading) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    headers = {
        name: _find_header(cells.to_python(skip_empty_area=False, nrows=HEADER_WITHIN), reading)
        for name, cells in sheets.items()
        if cells.height
    }
    name = _choose({name: score[0] for name, (score, _) in headers.items()}, "sheet", reading)
    rows = enumerate(sheets[name].to_python(skip_empty_area=False), start=1)
    return _table(rows, headers[name][1] + 1, reading)


def _labelled(content: bytes, suffix: str, reading: Reading) -> pd.DataFrame:
    """SPSS or Stata. Values that the file declares missing arrive empty."""
    import pyreadstat

    read = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    cells, meta = read(io.BytesIO(content), encoding=reading.encoding, row_limit=MAX_ROWS + 1)
    reading.value_labels |= meta.variable_value_labels
    reading.findings.append("Values that the file declares missing count as not given")
    return cells


def _r_data(content: bytes, suffix: str, reading: Reading) -> pd.DataFrame:
    import rdata

    def factor(codes: Any, attrs: Mapping[str, Any]) -> np.ndarray:
        return np.array([None, *attrs["levels"]], object)[np.ma.filled(codes, 0)]

    def labelled(values: Any, attrs: Mapping[str, Any]) -> pd.Series:
        column, (low, high) = pd.Series(values), attrs.get("na_range", (1, 0))
        declared = column.isin(attrs.get("na_values", []))
        column = column.mask(declared | pd.to_numeric(column, errors="coerce").between(low, high))
        column.attrs = attrs["labels"].to_series().to_dict() if "labels" in attrs else {}
        return column

    def frame(columns: Mapping[str, Any], _: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Only the first column of a matrix, such as scale() makes, is taken."""
        labels = {
            str(n): {v: k for k, v in c.attrs.items()}
            for n, c in columns.items()
            if isinstance(c, pd.Series)
        }
        plain = {
            n: c
            if isinstance(c, list | pd.Series)
            else np.ma.asanyarray(c).reshape(len(c), -1)[:, 0].tolist()
            for n, c in columns.items()
            if not isinstance(c, tuple | dict) and len(c)
        }
        return pd.DataFrame(plain), labels

    kinds: Any = {
        "factor": factor,
        "haven_labelled": labelled,
        "labelled": labelled,
        "data.frame": frame,
    }
    with warnings.catch_warnings(action="ignore"):  # about classes, such as tibbles, that need none
        try:
            parsed = rdata.parser.parse_data(content, extension=suffix)
        except Exception as error:
            raise reading.refusal(
                "it cannot be read. Some objects, such as a glm, have that effect. In R, save the "
                'table alone with saveRDS(my_table, "answers.rds").'
            ) from error
        objects, node, frames = {}, parsed.object, {}
        while node.tag is not None and node.info.type.name == "LIST":  # a workspace
            objects[str(rdata.conversion.convert(replace(parsed, object=node.tag)))], node = (
                node.value
            )
        for name, node in (objects or {"data": parsed.object}).items():
            if node.info.type.name != "VEC" or node.attributes is None:
                continue
            about = rdata.conversion.convert(replace(parsed, object=node.attributes), kinds)
            if "data.frame" in about.get("class", ""):
                one = replace(parsed, object=node)
                frames[name] = rdata.conversion.convert(
                    one, kinds, default_encoding=reading.encoding or "utf-8"
                )
    reading.left_out_names(
        [name for name in objects if name not in frames], "no data frame", "object"
    )
    scores = {name: _recognised(cells.columns, reading) for name, (cells, _) in frames.items()}
    cells, labels = frames[_choose(scores, "data frame", reading)]
    reading.value_labels |= labels
    return cells


def _recognised(row: Iterable[Any], reading: Reading) -> int:
    """How many cells read as column names. A single one, such as MP, may well be data."""
    known = COLUMN_NAMES | {key(name) for names in reading.named.values() for name in names}
    names = {text(cell[:300]) for cell in row if isinstance(cell, str)}
    count = sum(key(name) in known or bool(task_and_form(name, reading.forms)) for name in names)
    return count if count > 1 else 0


def _find_header(rows: Iterable[Row], reading: Reading) -> tuple[tuple[int, int], int]:
    """The score and position of the first row with the most known names, or else the most cells."""
    scores: list[tuple[int, int]] = []
    for row in rows:
        if scores and max(scores)[0] >= 4:  # below this, question texts might name more forms
            break
        names = _recognised(row, reading)
        scores.append((names, 0 if names else sum(cell != "" for cell in row)))
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def _choose(scores: Mapping[str, int], kind: str, reading: Reading) -> str:
    """The sheet or R object that the user named, or else the only one that looks like answers."""
    if not scores:
        raise reading.refusal(f"it holds no {kind} with data. Check that this is the right file.")
    if (wanted := reading.sheet) is not None and wanted not in scores:
        raise reading.refusal(f"{option('sheet', wanted)} is none of: {listing(scores)}.")
    likely = [name for name, score in scores.items() if score >= 4] or list(scores)
    if wanted is None and len(likely) > 1:
        problem = f"the answers could be in any {kind} of: {listing(likely)}."
        raise reading.refusal(f"{problem} Choose one with {option('sheet', 'NAME')}.")
    chosen = likely[0] if wanted is None else wanted
    if others := [name for name in scores if name != chosen]:
        reading.source += f", {kind} {chosen!r}"
        reading.left_out_names(others, "not the one with the answers", kind)
    return chosen


def _table(rows: Iterable[tuple[int, Row]], header_row: int, reading: Reading) -> pd.DataFrame:
    """The rows below the header, without those that are blank, notes, or the header again."""
    header: Row = ()
    numbers, body = [], []
    dropped: dict[str, list[int]] = defaultdict(list)
    for number, row in rows:
        if number == header_row:
            header = tuple(row)
        elif (lone := _is_lone_cell(row)) and not (row and str(row[0]).strip()):
            dropped["blank"].append(number)
        elif number < header_row or (row[-1] == header[-1] and tuple(row[1:]) == header[1:]):
            dropped["above the header" if number < header_row else "the header again"].append(
                number
            )
        elif lone and str(row[0]).startswith("#"):
            dropped["a note"].append(number)
        else:
            numbers.append(number)
            body.append(row)
    while body and _is_lone_cell(body[-1]):
        dropped[f"nothing but {listing([text(body.pop()[0])])!r}"].append(numbers.pop())
    for reason, where in dropped.items():
        reading.left_out(where, reason)
    if not body:
        return pd.DataFrame()
    names = _fitted_header(list(map(text, header)), numbers, body, reading)
    for at, row in enumerate(body):
        if len(row) != len(names):
            body[at] = [*row, *[""] * len(names)][: len(names)]
    return pd.DataFrame(np.array(body, dtype=object), np.array(numbers), names, object, copy=False)


def _is_lone_cell(row: Row) -> bool:
    return not "".join(map(str, row[1:])).strip()


def _fitted_header(
    header: list[str], numbers: list[int], body: list[Row], reading: Reading
) -> list[str]:
    """The header, once it is certain that no row's cells have slipped into other columns."""
    one_more = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    if one_more and len({row[0] for row in body}) == len(body):
        header = ["(row names)", *header]  # as R's write.table leaves them
    width, short = max((at for at, name in enumerate(header, 1) if name), default=0), []
    for number, row in zip(numbers, body, strict=True):
        if len(row) > len(header) and any(map(text, row[width:])):
            problem = f"{len(row)} cells stand under a header of {width}."
            remedy = "Put quotes around any cell that holds the separator, such as a decimal comma."
            raise reading.refusal(f"{problem} {remedy}", number)
        short += [number] * (len(row) < width)
    if short == numbers[-1:]:
        problem = "the file ends in the middle of this row. Copy it again, or delete the row."
        raise reading.refusal(problem, short[0])
    if short:
        reading.changes.append(f"Read the absent last cells as empty in rows {listing(short, 8)}")
    return header
