"""Writing results: tables that are safe to open, and folders that are never half written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from condlib.errors import InputError


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a CSV in which no text can run as a spreadsheet formula: such text gets a leading '."""
    text = table.select_dtypes(exclude=["number", "bool"])
    formula = r"^(?=\s*[=+\-@])"
    inert = {name: text[name].astype("str").str.replace(formula, "'", regex=True) for name in text}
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
    with tempfile.TemporaryDirectory(prefix=".condlib-", dir=nearest) as name:
        scratch = Path(name).absolute()
        stale: list[Path] = []
        yield scratch, stale
        moves = {p: folder / p.relative_to(scratch) for p in scratch.rglob("*") if p.is_file()}
        for target in moves.values():
            target.parent.mkdir(parents=True, exist_ok=True)
        for source, target in moves.items():
            source.replace(target)
        for path in stale:
            path.unlink()
