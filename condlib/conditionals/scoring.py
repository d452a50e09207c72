"""From predictions to scores, with bootstrap intervals over participants."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from condlib.conditionals.data import GROUP, present

RESAMPLES = 2000


def participant_errors(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each participant's mean absolute error under each model."""
    errors = predictions.assign(mae=(predictions["prediction"] - predictions["response"]).abs())
    key = present(errors, [*GROUP, "protocol", "model", "participant"])
    errors = errors.groupby(key, sort=False, as_index=False)["mae"].mean()
    # Score tables have the same columns for every study.
    errors = errors.assign(**{name: "all" for name in GROUP[:2] if name not in errors})
    return errors[present(errors, [*GROUP, "protocol", "model", "participant", "mae"])]


def scores(errors: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """The mean of the participants' errors, with its 95% interval."""
    rows = [
        key
        | {"model": model, "mae": people[model].mean(), **_interval(means[model])}
        | {"participants": len(people)}
        for key, people, means in _resampled(errors, seed)
        for model in people
    ]
    return pd.DataFrame(rows)


def differences(errors: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Each model's score minus each other's, with the 95% interval of the paired difference."""
    rows = [
        key
        | {"model": one, "versus": other, "difference": (people[one] - people[other]).mean()}
        | _interval(means[one] - means[other])
        for key, people, means in _resampled(errors, seed)
        for one, other in permutations(people, 2)
    ]
    columns = [*present(errors, GROUP), "protocol", "model", "versus", "difference", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _resampled(
    errors: pd.DataFrame, seed: int
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]]:
    """Per group and protocol: its key, errors (people × models), and means (resamples × models)."""
    columns = present(errors, [*GROUP, "protocol"])
    for key, rows in errors.groupby(columns, sort=False):
        people = rows.pivot(index="participant", columns="model", values="mae")
        people = people[rows["model"].unique()]
        rng, size = np.random.default_rng(seed), len(people)
        # In blocks, to bound memory. One person alone has no interval.
        blocks = (rng.integers(size, size=(100, size)) for _ in range(RESAMPLES // 100))
        means = np.hstack([people.to_numpy().T.take(block, axis=1).mean(2) for block in blocks]).T
        resampled = pd.DataFrame(means if size > 1 else np.nan * means, columns=people.columns)
        yield dict(zip(columns, key, strict=True)), people, resampled


def _interval(means: pd.Series) -> dict[str, float]:
    low, high = np.percentile(means.to_numpy(), [2.5, 97.5])
    return {"low": low, "high": high}
