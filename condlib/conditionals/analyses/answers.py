"""People's answers before any model: their medians, and validity against plausibility."""

import numpy as np
import pandas as pd

from condlib.conditionals.data import GROUP, present
from condlib.conditionals.scoring import RESAMPLES

CONFLICTS = {
    "MP": "valid but implausible",
    "MT": "valid but implausible",
    "AC": "invalid but plausible",
    "DA": "invalid but plausible",
}


def quartiles(data: pd.DataFrame) -> pd.DataFrame:
    """The quartiles of the answers to each type of conditional and form."""
    cells = data.groupby(present(data, [*GROUP, "conditional_type", "inference"]))["response"]
    return (
        cells.quantile([0.25, 0.5, 0.75])
        .unstack()
        .set_axis(["low", "median", "high"], axis=1)
        .reset_index()
    )


def conflict(data: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Endorsement where logic and knowledge disagree, which is on counterlogical conditionals.

    Returns each person's means, and each group's with a 95% bootstrap interval.
    """
    rows = data[data["conditional_type"] == "counterlogical"]
    rows = rows.assign(problem=rows["inference"].map(CONFLICTS))
    cell = [*present(rows, GROUP), "problem"]
    people = rows.groupby([*cell, "participant"], as_index=False)["response"].mean()
    rng, means = np.random.default_rng(seed), []
    for key, values in people.groupby(cell)["response"]:
        resampled = rng.choice(values, (RESAMPLES, len(values))).mean(axis=1)
        means.append([*key, values.mean(), *np.percentile(resampled, [2.5, 97.5])])
    return people, pd.DataFrame(means, columns=[*cell, "mean", "low", "high"])
