"""A folder of results with its record, `run.json`. Nothing of a user's is ever replaced."""

import hashlib
import json
import platform
from collections.abc import Collection, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from condlib.errors import InputError
from condlib.publish.output import staged, write_table

RECORD = "run.json"
FORMAT = 2  # 1 had no `kind`, as only `leave_one_out` could be saved
PACKAGES = ["condlib", "numpy", "scipy", "pandas", "numba"]


def save_results(
    folder: Path,
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Any],
    record: dict[str, Any],
) -> None:
    """Write all of the files, or none."""
    from condlib.publish.style import save_figure

    with staged(folder) as scratch:
        for name, table in tables.items():
            write_table(table, scratch / f"{name}.csv")
        for name, figure in figures.items():
            save_figure(figure, scratch, name)
        outputs = {path.name: sha256(path) for path in sorted(scratch.iterdir())}
        inputs = [file["sha256"] for file in record["inputs"]]
        earlier = check_free(folder, outputs, record["kind"], inputs)
        versions = {"python": platform.python_version()} | {p: version(p) for p in PACKAGES}
        record = {"format": FORMAT, **record, "versions": versions, "outputs": outputs}
        text = json.dumps(record, indent=2, default=_plain)
        (scratch / RECORD).write_text(text + "\n", encoding="utf-8")
    for name in earlier - {*outputs, RECORD}:  # it would pass for a part of the new results
        (folder / name).unlink()


def check_free(
    folder: Path, names: Iterable[str], kind: str, inputs: Collection[str | None] = ()
) -> set[str]:
    """Refuse to replace anything but an earlier run's unchanged files, which are returned.

    `inputs` holds the checksums of this run's own input files.
    """
    ours = set()
    try:
        earlier = json.loads((folder / RECORD).read_bytes())
        if earlier["format"] <= FORMAT and earlier.get("kind", "leave_one_out") == kind:
            listed = earlier["outputs"].items()
            ours = {n for n, s in listed if s not in inputs and s == sha256(folder / Path(n).name)}
            ours = {Path(name).name for name in ours} | {RECORD}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    for name in [*names, RECORD]:
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} would be overwritten, and is an input, a file of yours or "
                "another kind of result. Choose another folder."
            )
    return ours


def describe_file(path: Path | str) -> dict[str, str | None]:
    return {"file": Path(path).name, "sha256": sha256(Path(path).expanduser())}


def sha256(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as JSON knows them."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
