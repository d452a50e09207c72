"""What a protocol returns, and the parts that the protocols with parameters per task share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from condlib.conditionals.model import Equations
from condlib.conditionals.solver.ranges import IDENTIFIED_WITHIN
from condlib.conditionals.study import Study
from condlib.inference.intervals import Margins, percentiles

Lazy = Callable[[], np.ndarray]  # what takes longer than the fit is computed only if asked for


@dataclass(frozen=True)
class Estimate:
    """One model, fitted to one group."""

    prediction: np.ndarray  # per answer
    parameters: pd.DataFrame
    margins: Callable[[csr_array], Margins]  # of weighted sums of those rows
    individuals: pd.DataFrame | None = None


@dataclass(frozen=True)
class Forecast:
    """One model's predictions of every answer."""

    prediction: np.ndarray  # (2, answers): held out, and with the person back among the others
    parameters: pd.DataFrame | None = None  # a row per held-out person, task and parameter
    # Per row of those: the least and greatest equally good value, and whether these agree.
    ranges: Callable[[], pd.DataFrame] | None = None


Forecasts = dict[str, Forecast]  # by model, with any baseline that is the protocol's own


def parameter_table(keys: pd.DataFrame, model: Equations, theta: np.ndarray) -> pd.DataFrame:
    """A row per parameter and key, from θ of shape (parameters, keys)."""
    rows = keys.iloc[np.tile(np.arange(len(keys)), len(theta))].reset_index(drop=True)
    names = pd.array(np.repeat(model.names, len(keys)), dtype="str")
    return rows.assign(parameter=names, value=theta.ravel())


def per_answer(study: Study, values: np.ndarray, seen: np.ndarray | None = None) -> np.ndarray:
    """A forecast's predictions, from values (fits, 4): each fold's, then those that saw the person.

    `seen` is each answer's place among the latter. By default there is one per task.
    """
    seen = study.task if seen is None else seen
    return values[[study.fold, len(study.folds) + seen], study.form]


def fold_forecast(
    model: Equations, study: Study, theta: np.ndarray, ranges: Lazy, seen: np.ndarray | None = None
) -> Forecast:
    """θ (parameters, fits) and ranges (2, parameters, fits) are ordered as for `per_answer`."""
    folds = len(study.folds)

    def equally_good() -> pd.DataFrame:
        low, high = ranges()[..., :folds]
        agree = high - low < IDENTIFIED_WITHIN * model.widths[:, None]
        return pd.DataFrame({"low": low.ravel(), "high": high.ravel(), "identified": agree.ravel()})

    prediction = per_answer(study, model.clipped(theta).T, seen)
    return Forecast(prediction, parameter_table(study.folds, model, theta[:, :folds]), equally_good)


def task_estimate(
    model: Equations,
    group: Study,
    theta: np.ndarray,
    ranges: Lazy,
    refits: Lazy,
    individuals: pd.DataFrame | None = None,
) -> Estimate:
    """An interval spans the refits to resampled people, plus the range of equally good fits.

    Shapes: θ (parameters, tasks), ranges (2, parameters, tasks), refits (parameters, tasks, ...).
    """
    value, ranges, refits = theta.ravel(), cache(ranges), cache(refits)
    people = np.tile(np.bincount(group.fold_task), len(theta))
    width = model.widths.repeat(len(group.tasks))

    def margins(weights: csr_array) -> Margins:
        draws = refits().reshape(len(value), -1)
        draws = np.where(np.isnan(draws), value[:, None], draws)  # a task that nobody was drawn for
        fewest = np.minimum.reduceat(people[weights.indices], weights.indptr[:-1])
        low, high = percentiles(weights @ draws, fewest)
        least, greatest = ranges().reshape(2, -1)
        plus, minus, centre = weights.maximum(0), -weights.minimum(0), weights @ value
        down, up = np.maximum(value - least, 0), np.maximum(greatest - value, 0)
        return Margins(
            np.maximum(centre - low, 0) + plus @ down + minus @ up,
            np.maximum(high - centre, 0) + plus @ up + minus @ down,
            abs(weights) @ (greatest - least) < IDENTIFIED_WITHIN * (abs(weights) @ width),
        )

    prediction = model.clipped(theta)[group.form, group.task]
    return Estimate(prediction, parameter_table(group.tasks, model, theta), margins, individuals)
