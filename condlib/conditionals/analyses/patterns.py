"""Which patterns of four answers a model cannot express, whatever its parameters."""

from itertools import product

import numpy as np
import pandas as pd

from condlib.conditionals.data import FORMS, GROUP, present
from condlib.conditionals.evaluation import Result
from condlib.conditionals.fitting.losses import sample_losses
from condlib.conditionals.fitting.search import best_parameters
from condlib.conditionals.model import Model

CORNERS = np.array(list(product([100.0, 0.0], repeat=4)))


def distance(model: Model, patterns: np.ndarray) -> np.ndarray:
    """The least mean absolute error that any parameters reach on each pattern, shape (n, 4)."""
    nearest = model.predict(best_parameters(model, sample_losses(patterns[..., None])))
    return np.nanmean(np.abs(nearest.T - patterns), axis=1)


def out_of_reach(result: Result) -> pd.DataFrame:
    """Per person, task and model: the pattern's `distance`, and the held-out `error` on it."""
    folds = result.folds
    tables = [
        folds.keys.assign(
            model=model.name,
            distance=distance(model, folds.patterns),
            error=np.nanmean(np.abs(result.predicted[model.name] - folds.patterns), axis=1),
            error_of_median=np.nanmean(np.abs(folds.losses.centre - folds.patterns), axis=1),
        )
        for model in result.fitted
    ]
    return pd.concat(tables, ignore_index=True)


def summary(reach: pd.DataFrame, tolerance: float, by: list[str] = GROUP) -> pd.DataFrame:
    """How many patterns are `beyond` the tolerance, and what they account for, in per cent.

    error_on_them is their share of the model's error. unavoidable is the share of its error that
    would remain with parameters fitted to each pattern itself. cost is the error, in points, above
    that of the group median, which can express anything.
    """
    beyond = reach["distance"] > tolerance
    reach = reach.assign(beyond=beyond, error_on_them=reach["error"] * beyond)
    measures = ["beyond", "error_on_them", "distance", "error", "error_of_median"]
    means = reach.groupby([*present(reach, by), "model"], sort=False)[measures].mean()
    return pd.DataFrame(
        {
            "beyond": 100 * means["beyond"],
            "error_on_them": 100 * means["error_on_them"] / means["error"],
            "unavoidable": 100 * means["distance"] / means["error"],
            "cost": means["error"] - means["error_of_median"],
        }
    ).reset_index()


def corners(result: Result) -> pd.DataFrame:
    """The 16 all-or-none patterns: each model's distance from them, and the real ones `nearest`."""
    real = result.folds.patterns[~np.isnan(result.folds.patterns).any(axis=1)]
    nearest = ((real[:, None] > 50) == (CORNERS > 50)).all(axis=2).sum(axis=0)
    accepted = [" ".join(np.array(FORMS)[corner > 50]) or "none" for corner in CORNERS]
    table = pd.DataFrame({"accepted": accepted, "nearest": nearest})
    table = table.assign(**{model.name: distance(model, CORNERS) for model in result.fitted})
    return table.sort_values("nearest", ascending=False, kind="stable", ignore_index=True)
