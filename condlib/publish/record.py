"""A folder of results with its record, `run.json`. Nothing of a user's is ever replaced."""

import hashlib
import json
import os
import platform
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from condlib.errors import InputError
from condlib.publish.output import staged, write_table

RECORD = "run.json"
FORMAT = 2  # 1 had no `kind`, as only `leave_one_out` could be saved
PACKAGES = ["condlib", "numpy", "scipy", "pandas", "numba"]
NOTEBOOKS = {"kind": "reproduce", "inputs": []}  # their record: each adds to what others wrote


def save_results(
    folder: Path,
    tables: Mapping[str, pd.DataFrame],
    figures: Mapping[str, Any],
    record: Mapping[str, Any],
) -> None:
    """Write all of the files, or none."""
    from condlib.publish.style import save_figure

    with staged(folder) as (scratch, stale):
        for name, table in tables.items():
            write_table(table, scratch / f"{name}.csv")
        for name, figure in figures.items():
            save_figure(figure, scratch, name)
        stale += write_record(scratch, folder, record)


def write_record(scratch: Path, folder: Path, record: Mapping[str, Any]) -> list[Path]:
    """Record the files in `scratch`, if they may go to `folder`. Returns what they outdate."""
    files = sorted(path for path in scratch.iterdir() if path.is_file() and path.name != RECORD)
    outputs = {path.name: sha256(path) for path in files}
    earlier = check_free(folder, outputs, record["kind"], [f["sha256"] for f in record["inputs"]])
    if record["kind"] == NOTEBOOKS["kind"]:
        outputs = dict(sorted((earlier | outputs).items()))
    record = {"format": FORMAT, **record, "versions": _versions(), "outputs": outputs}
    text = json.dumps(record, indent=2, default=_plain)
    (scratch / RECORD).write_text(text + "\n", encoding="utf-8")
    return [folder / name for name in earlier.keys() - outputs.keys()]


def check_free(
    folder: Path, names: Iterable[str], kind: object, inputs: Collection[str | None] = ()
) -> dict[str, Any]:
    """Refuse to replace anything but an earlier run's unchanged files, whose checksums it returns.

    `inputs` holds the checksums of this run's own input files.
    """
    recorded = (folder / RECORD).exists()  # asked first, as another notebook may write it meanwhile
    try:
        earlier = json.loads((folder / RECORD).read_bytes())
        known = 1 <= earlier["format"] <= FORMAT and earlier.get("kind", "leave_one_out") == kind
        listed = {n: s for n, s in earlier["outputs"].items() if known and Path(n).name == n}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        known, listed = False, {}
    ours = {n: s for n, s in listed.items() if s not in inputs and s == sha256(folder / n)}
    for name in [*names, *[RECORD] * (recorded and not known)]:
        if (folder / name).exists() and name not in ours:
            raise InputError(
                f"{folder / name} would be overwritten, and is an input, a file of yours, or a "
                "result of another kind or a later version. Move it, or choose another folder."
            )
    return ours


def describe_file(path: Path | str) -> dict[str, str | None]:
    return {"file": Path(path).name, "sha256": sha256(Path(os.path.expanduser(path)))}


def sha256(path: Path) -> str | None:
    if not os.path.isfile(path):  # which, unlike Path's, takes any text
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, as JSON knows them."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
