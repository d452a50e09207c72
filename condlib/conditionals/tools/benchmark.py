"""The whole comparison on a researcher's own file, written to a folder."""

import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from condlib.conditionals.analyses.identifiability import unidentified_notice
from condlib.conditionals.baselines import default_models
from condlib.conditionals.crossval import Result, leave_one_out
from condlib.conditionals.reading import read_responses
from condlib.conditionals.reading.report import show
from condlib.conditionals.theories import MODELS
from condlib.errors import InputError
from condlib.inference.model import Model
from condlib.publish.record import check_free, sha256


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
    check_free(out, ["scores.csv", "predictions.csv"], Result.kind, [sha256(file)])
    chosen = with_own_models(models, [m for path in model_files for m in models_in(path)], protocol)
    data = read_responses(file, **reading)
    result = leave_one_out(data, chosen, protocol, seed=seed, n_jobs=n_jobs)
    result.save(out, inputs=model_files)
    show(f"\n{result}\n\n{unidentified_notice(result.parameters)}\nResults are in {out}")


def with_own_models(
    names: str | list[str] | None, models: Sequence[Model], protocol: str
) -> list[str | Model]:
    """The named models, or the default ones. The user's own join them, unless some are named."""
    own = {model.name: model for model in models}
    if len(own) < len(models):
        raise InputError("Two of your models have the same name. Rename one.")
    wanted = [n.strip() for n in (names.split(",") if isinstance(names, str) else names or [])]
    if not own.keys() & set(wanted):
        wanted = [*own, *(wanted or [n for n in default_models(protocol) if n not in own])]
    return [own.get(name, name) for name in wanted]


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
