"""Reading responses: file -> cells (files) -> long table (layout) -> tidy table (checks)."""

from collections.abc import Iterable
from math import isfinite
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import pandas as pd

from condlib.conditionals.reading import ccobra_csv
from condlib.conditionals.reading.checks import tidy
from condlib.conditionals.reading.files import read_cells
from condlib.conditionals.reading.layout import candidates, long_table
from condlib.conditionals.reading.report import FRAME, Report, listing, show
from condlib.conditionals.reading.vocabulary import REQUIRED, text
from condlib.conditionals.study import Study, is_sealed, seal
from condlib.conditionals.theories import MODELS
from condlib.errors import InputError
from condlib.inference.model import Model
from condlib.publish.record import describe_file

__all__ = ["as_study", "check_responses", "read_responses", "write_ccobra"]


def read_responses(
    source: str | PathLike[str] | pd.DataFrame,
    *,
    scale: tuple[float, float] | None = None,
    missing: float | str | Iterable[float | str] | None = None,
    participant: str | None = None,
    task: str | None = None,
    inference: str | None = None,
    response: str | None = None,
    group: str | Iterable[str] | None = None,
    keep: str | Iterable[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read a text, Excel, SPSS, R or CCOBRA file, or a DataFrame, as one row per answer (0-100).

    `scale` gives the answers that stand for 0 and 100, and `missing` the codes for no answer.
    `participant`, `task`, `inference` and `response` name columns that are not recognised, and
    `group` those whose groups are fitted separately. `sheet` names a sheet or an R object.

    What was understood is printed unless `quiet`, and kept in `attrs["summary"]`.
    """
    given = zip([*REQUIRED, "group"], [participant, task, inference, response, group], strict=True)
    options: dict[str, Any] = {"scale": scale, "missing": _labels(missing), "keep": _labels(keep)}
    options |= {"sheet": sheet, "encoding": encoding}
    file = None
    named = {role: labels for role, names in given if (labels := _labels(names))}
    scale = None if scale is None else _ends(scale)
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name and name not in source]
        report, cells = Report(FRAME), source.reset_index(levels).reset_index(drop=True)
    elif isinstance(source, str | PathLike):
        report = Report(Path(source).name or str(source))
        names = [name for names in named.values() for name in names]
        cells = read_cells(Path(expanduser(source)), names, sheet, encoding, report)
        file = describe_file(Path(source))
    else:
        raise InputError(
            f"Responses come from a path or a DataFrame, not a {type(source).__name__}."
        )
    table = _read(cells, named, scale, _labels(missing), _labels(keep), report)
    table.attrs["summary"] = report.summary(table)
    if not quiet:
        show(table.attrs["summary"])
    return seal(table, file=file, options={k: v for k, v in (options | named).items() if v})


def as_study(data: pd.DataFrame | Study, models: Iterable[Model] = ()) -> Study:
    """Where answers enter. A table that has been checked, and not changed since, is taken as is."""
    if isinstance(data, Study):
        return data
    if not isinstance(data, pd.DataFrame):
        kind = type(data).__name__
        raise InputError(f"Responses must be a DataFrame, not a {kind}. Use read_responses first.")
    keep = [name for model in models for name in _columns_of(model, data)]
    sealed = is_sealed(data) and all(name in data for name in keep)
    table = data if sealed else check_responses(data, [name for name in keep if name in data])
    for name in keep:
        if name not in table:
            unread = name in data.attrs.get("ignored", [])
            remedy = (
                f"Read the file with keep={name!r}."
                if unread
                else f"Its columns are: {listing(table)}."
            )
            raise InputError(f"A model needs the column {name!r}, which the study lacks. {remedy}")
    return Study(table, keep)


def _columns_of(model: Model, data: pd.DataFrame) -> list[str]:
    """The columns that a model names. A forgotten input would be fitted as a parameter."""
    if model.function not in {built_in.function for built_in in MODELS.values()}:
        for name in model.free.keys() & {*data.columns, *data.attrs.get("ignored", [])}:
            raise InputError(
                f"Model {model.name} has an argument {name}, and the study has a column of that "
                f'name. Declare it with inputs=["{name}"], or rename one of the two.'
            )
    return model.columns


def check_responses(frame: pd.DataFrame, keep: Iterable[str] = ()) -> pd.DataFrame:
    """A checked, tidy copy of the frame. Prints only what it leaves out or reinterprets."""
    report = Report(FRAME)
    named = {role: [role] for role in REQUIRED if role in frame and not ccobra_csv.is_ccobra(frame)}
    table = _read(frame.reset_index(drop=True), named, None, [], list(keep), report)
    if report.changes:
        show("\n".join(report.changes))
    return seal(table)


def write_ccobra(responses: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write responses as a CSV file that CCOBRA loads. An existing file is never overwritten."""
    ccobra_csv.write_layout(check_responses(responses), Path(path))


def _read(
    cells: pd.DataFrame,
    named: dict[str, list[str]],
    scale: tuple[float, float] | None,
    missing: list[str],
    keep: list[str],
    report: Report,
) -> pd.DataFrame:
    cells = cells.set_axis(list(map(text, cells.columns)), axis=1)
    points = cells.attrs.get("points")
    if scale is None and (cells.attrs.get("scale_confirmed") or ccobra_csv.is_written_here(cells)):
        scale = (0, 100)
    if ccobra_csv.is_ccobra(cells):
        has_forms = "inference" in named or bool(candidates(cells, "inference"))
        cells = ccobra_csv.from_layout(cells, has_forms, report)
        named = {"task": ["task"], "response": ["response"]} | named
    long = long_table(cells, named, keep, report)
    table = tidy(long, scale, missing, report)
    whole = scale and ((table["response"] / 100 * (scale[1] - scale[0])).round(6) % 1 == 0).all()
    if scale and whole and scale != (0, 100):
        points = scale[1] - scale[0] + 1
    table.attrs = {"ignored": [name for name in cells if name not in table]}
    table.attrs |= {"scale_confirmed": True} if scale else {}
    table.attrs |= {"points": int(points)} if points and points <= 11 else {}
    return table


def _labels(option: Any) -> list[str]:
    """An option that takes nothing, one value or several."""
    several = isinstance(option, Iterable) and not isinstance(option, str)
    return [label for label in map(text, option if several else [option]) if label]


def _ends(scale: Any) -> tuple[float, float]:
    problem = f"--scale takes two numbers, LOW and a greater HIGH, not {scale!r}."
    try:
        low, high = map(float, scale)
    except (TypeError, ValueError) as error:
        raise InputError(problem) from error
    if not (low < high and isfinite(high - low)):
        raise InputError(problem)
    return low, high
