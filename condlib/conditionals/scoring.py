"""One group's held-out scores, with 95% intervals.

The folds share their training data, so people's errors are not independent. With d a person's
error and δ a task's optimism (held-out minus in-sample error, times its share of the answers),

    variance = var(d) / n + Σ_tasks δ².

For the difference between two models, d and δ are differences too.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from condlib.conditionals.study import Study
from condlib.inference.intervals import half_width


class Score(NamedTuple):
    """The mean over people of their mean loss, for each of several models."""

    people: np.ndarray  # (people, models)
    optimism: np.ndarray  # (tasks, models)

    @classmethod
    def of(cls, group: Study, losses: np.ndarray) -> "Score":
        """From losses (models, 2, answers): held out, and in sample."""
        held_out, in_sample = (pd.DataFrame(side.T) for side in losses.swapaxes(0, 1))
        optimism = (held_out - in_sample).mul(shares(group), axis=0).groupby(group.task).sum()
        return cls(held_out.groupby(group.person).mean().to_numpy(), optimism.to_numpy())

    def minus(self, one: np.ndarray, other: np.ndarray) -> "Score":
        """The paired differences between the models at those positions."""
        return Score(*(values[:, one] - values[:, other] for values in self))

    def interval(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The score, and both ends of its interval."""
        mean = self.people.mean(axis=0)
        half = half_width(self.people, np.square(self.optimism).sum(axis=0))
        return mean, mean - half, mean + half


def shares(group: Study) -> np.ndarray:
    """Each answer's weight in a score, in which all people count the same."""
    answers = np.bincount(group.person)
    return 1 / (answers[group.person] * len(answers))
