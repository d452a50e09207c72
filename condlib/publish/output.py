"""Writing results: tables that are safe to open, and folders that are never half written."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from condlib.errors import InputError


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV in which no text can run as a spreadsheet formula: such text gets a leading '."""
    text = table.select_dtypes(exclude=["number", "bool"])
    inert: dict[Any, pd.Series] = {}
    for name, column in text.astype("str").items():
        distinct = pd.Series(column.dropna().unique(), dtype="str")
        formulas = distinct[distinct.str.match(r"\s*[=+\-@]")]
        if len(formulas):
            inert[name] = column.mask(column.isin(formulas), "'" + column)
    table.round(6).assign(**inert).to_csv(path, index=False, lineterminator="\n")


@contextmanager
def staged(folder: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield a scratch folder and a list. Only if the block succeeds do the scratch folder's files
    move into `folder`, and are the files that were put on the list deleted.
    """
    # Staging on the same file system makes each move atomic.
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Choose a folder.")
    with _scratch(nearest.absolute()) as scratch:
        stale: list[Path] = []
        try:
            yield scratch, stale
        except OSError as error:
            if error.errno and error.filename is None:  # as on a full disk
                written = (path for path in scratch.rglob("*") if path.is_file())
                last = max(written, key=lambda path: path.stat().st_mtime_ns, default=scratch)
                error.filename = str(folder / last.relative_to(scratch))
            raise
        moves = {p: folder / p.relative_to(scratch) for p in scratch.rglob("*") if p.is_file()}
        for target in moves.values():
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves.items():
            source.replace(target)
        for path in stale:
            path.unlink()


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """A private folder. Those of killed runs hold people's answers, and are cleared first."""
    for left in parent.glob(".condlib-" + "[0-9a-z_]" * 8):
        with (
            suppress(OSError),
            _held(left),
        ):  # a live run holds its lock, and TimeoutError is an OSError
            pass
    with _held(parent / f".condlib-{secrets.token_hex(4)}") as scratch:
        scratch.mkdir(mode=0o700)
        yield scratch


@contextmanager
def _held(scratch: Path) -> Iterator[Path]:
    """Lock a scratch folder, and delete it afterwards. The system frees a dead process's lock."""
    lock = FileLock(scratch.with_suffix(".lock"), timeout=0)
    lock.acquire()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()
