"""The whole comparison on a researcher's own file, written to a folder."""

import hashlib
import json
import platform
import runpy
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from condlib.conditionals.analyses.identifiability import unidentified_notice
from condlib.conditionals.evaluation import Result, default_models, leave_one_out, resolve
from condlib.conditionals.model import Model
from condlib.conditionals.plots.scores import score_panels
from condlib.conditionals.reading import read_responses
from condlib.conditionals.reading.report import show
from condlib.conditionals.theories import MODELS
from condlib.errors import InputError
from condlib.output import staged, write_table
from condlib.style import save_figure, use_style

TABLES = ["scores", "predictions", "parameters", "differences"]
OUTPUTS = [*(f"{table}.csv" for table in TABLES), "scores.png", "scores.pdf"]
RECORD = "run.json"
PACKAGES = ["condlib", "numpy", "scipy", "pandas", "numba"]


def benchmark(
    file: Path,
    out: Path,
    *,
    models: str | None,
    model_files: Sequence[Path],
    protocol: str,
    seed: int,
    n_jobs: int | None,
    reading: dict[str, Any],
) -> None:
    """Read, fit, write and report. `reading` holds the options of `read_responses`."""
    check_free(out, [file, *model_files])
    chosen = with_own_models(models, [m for path in model_files for m in models_in(path)], protocol)
    result = leave_one_out(
        read_responses(file, **reading), chosen, protocol, seed=seed, n_jobs=n_jobs
    )
    use_style()
    write_results(result, out, [file, *model_files], reading)
    show(f"\n{result.scores.to_string(index=False, float_format='{:.2f}'.format)}\n")
    show(unidentified_notice(result.parameters))
    show(f"Results are in {out}")


def with_own_models(
    names: str | list[str] | None, models: Sequence[Model], protocol: str
) -> list[str | Model]:
    """The named models, or the default ones. The user's own join them, unless some are named."""
    own = resolve(models) if models else {}
    wanted = names.split(",") if isinstance(names, str) else names or default_models(protocol)
    wanted = [name.strip() for name in wanted]
    if not own.keys() & set(wanted):
        wanted = [*own, *wanted]
    chosen = [own.get(name) or name for name in wanted]
    resolve(chosen)
    return chosen


def write_results(
    result: Result, out: Path, sources: Sequence[Path | str], reading: dict[str, Any]
) -> None:
    """Write the tables, the figure and a record of how they were made: all of them, or none."""
    inputs = [Path(source).expanduser() for source in sources]
    check_free(out, inputs)
    with staged(out) as scratch:
        for table in TABLES:
            write_table(getattr(result, table), scratch / f"{table}.csv")
        save_figure(score_panels(result.scores, result.errors), scratch, "scores")
        record = {
            "format": 1,
            "inputs": [{"file": path.name, "sha256": _sha256(path)} for path in inputs],
            "settings": {"protocol": result.protocol.name, "models": list(result.predicted)}
            | {"seed": result.seed}
            | {option: value for option, value in reading.items() if value is not None},
            "answers": {"scored": int(result.folds.scored.sum()), "left_out": len(result.left_out)},
            "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
            "outputs": {name: _sha256(scratch / name) for name in OUTPUTS},
        }
        (scratch / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def check_free(out: Path, inputs: Sequence[Path]) -> None:
    """Only an earlier run's results may be replaced, and only if nobody has changed them."""
    try:
        earlier = json.loads((out / RECORD).read_bytes())
        ours = {name for name in OUTPUTS if earlier["outputs"][name] == _sha256(out / name)}
        ours.add(RECORD)
    except (OSError, ValueError, KeyError, TypeError):
        ours = set()
    for path in (out / name for name in [*OUTPUTS, RECORD]):
        if path.exists() and (path.name not in ours or path.resolve() in map(Path.resolve, inputs)):
            raise InputError(
                f"{path} is an input or a file of yours, and would be overwritten. "
                "Choose another folder with --out."
            )


def _sha256(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def models_in(file: Path | str) -> list[Model]:
    """Run a user's file as Python would, with its folder on the path for its own imports."""
    sys.path.append(str(Path(file).resolve().parent))
    try:
        names = runpy.run_path(str(file))
    except Exception as error:
        raise InputError(f"{file}: {type(error).__name__}: {error}") from error
    found = [m for m in names.values() if isinstance(m, Model) and m not in MODELS.values()]
    if not found:
        raise InputError(f"{file} declares no model. Put @condlib.model above its function.")
    return list(dict.fromkeys(found))
