"""From a path or a DataFrame to one table of cells. A folder or a zip is its files, end to end."""

import hashlib
import zipfile
from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd

from condlib.conditionals.reading.formats import MAX_ROWS, cells_of
from condlib.conditionals.reading.layout import has_answers
from condlib.conditionals.reading.report import PER_FILE, Reading, listing
from condlib.conditionals.reading.tools import FILE
from condlib.conditionals.reading.vocabulary import text
from condlib.errors import InputError

MAX_MEGABYTES, MAX_FILES = 200, 50_000
TABLES = ".csv .tsv .txt .dat .json .jsonl .xlsx .xls .ods .sav .zsav .dta .rds .rda .rdata"
WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype"}


def read_cells(source: object, reading: Reading) -> pd.DataFrame:
    """The index holds the row numbers that the user sees."""
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name and name not in source]
        return source.reset_index(levels).reset_index(drop=True)
    if not isinstance(source, str | PathLike):
        kind = type(source).__name__
        raise InputError(f"Responses come from a path or a DataFrame, not a {kind}.")
    path = Path(source).expanduser().absolute()
    reading.source = path.name
    if not path.exists():
        raise InputError(f"There is no such file or folder: {path}")
    try:
        if path.is_dir():
            found = (file for _, file in zip(range(MAX_FILES + 1), path.rglob("*"), strict=False))
            members = {
                f.relative_to(path).as_posix(): (f.stat().st_size, f.read_bytes)
                for f in found
                if f.is_file()
            }
            return _joined(members, reading)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if not WORKBOOK_MEMBERS & set(archive.namelist()):
                    files = [file for file in archive.infolist() if not file.is_dir()]
                    return _joined(
                        {f.filename: (f.file_size, partial(archive.read, f)) for f in files},
                        reading,
                    )
        reading.check_size(path.stat().st_size // 10**6, MAX_MEGABYTES, "megabytes")
        return _cells(path.name, path.read_bytes(), reading)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # on a damaged file, calamine's panics are no mere Exception
        problem = f"it cannot be read ({listing([text(error) or type(error).__name__])})."
        raise reading.refusal(f"{problem} Check it, or export it as CSV in UTF-8.") from error


def _cells(name: str, content: bytes, reading: Reading) -> pd.DataFrame:
    reading.files.append({"file": name, "sha256": hashlib.sha256(content).hexdigest()})
    return cells_of(content, Path(name).suffix.lower(), reading)


def _joined(members: dict[str, tuple[int, Callable[[], bytes]]], reading: Reading) -> pd.DataFrame:
    """From each file's size and the means to read it."""
    reading.check_size(len(members), MAX_FILES, "files")
    visible = [
        n
        for n in sorted(members)
        if not any(p.startswith((".", "~$", "__MACOSX")) for p in n.split("/"))
    ]
    names = [name for name in visible if Path(name).suffix.lower() in TABLES.split()]
    reading.check_size(sum(members[name][0] for name in names) // 10**6, MAX_MEGABYTES, "megabytes")
    whole, tables, rows = reading.source, {}, 0
    for name in names:
        reading.source, before = f"{whole}, file {name!r}", len(reading.changes)
        cells = _cells(name, members[name][1](), reading)
        cells = cells.set_axis(list(map(text, cells.columns)), axis=1)
        reading.changes[before:] = [f"{change} ({name})" for change in reading.changes[before:]]
        reading.source, rows = whole, rows + len(cells)
        reading.check_size(rows, MAX_ROWS, "rows")
        if has_answers(cells, reading) or len(names) == 1:
            tables[name] = cells
    if not tables:
        raise reading.refusal(
            f"no table with forms and answers is among its files ({listing(visible)})."
        )
    reading.left_out_names([n for n in visible if n not in tables], "no table of answers", "file")
    reading.files = [file for file in reading.files if file["file"] in tables]
    if len(tables) == 1:
        return next(iter(tables.values()))
    reading.parts = list(tables)
    reading.findings.append(f"Files ({len(tables):,}): {listing(tables)}")
    parts = []
    for position, (name, cells) in enumerate(tables.items(), start=1):
        cells = cells.loc[:, (cells.columns != "") | ~cells.columns.duplicated()]
        if FILE not in cells:  # a file of several people's results numbers them already
            cells = cells.assign(**{FILE: ""})
        parts.append(
            cells.assign(**{FILE: name + cells[FILE]}).set_axis(cells.index + position * PER_FILE)
        )
    return pd.concat(parts)
