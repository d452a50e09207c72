"""A response table as arrays. A fold is one person's answers to one task, which are held out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from condlib.conditionals.data import FORMS, GROUP, TASK, present
from condlib.conditionals.fitting.losses import Losses, fold_losses
from condlib.errors import InputError


@dataclass(frozen=True, eq=False)
class Folds:
    answers: pd.DataFrame  # in a fixed order, whatever the order of the input
    fold: np.ndarray  # per answer
    form: np.ndarray  # per answer
    scored: np.ndarray  # per answer: whether anybody else answered that task and form
    keys: pd.DataFrame  # per fold: group, participant and task
    task: np.ndarray  # per fold, numbered across groups
    left_out: pd.DataFrame  # the answers that nobody else's data can predict

    @classmethod
    def of(cls, responses: pd.DataFrame) -> "Folds":
        """The folds of a checked response table."""
        key = present(responses, [*GROUP, "participant", *TASK])
        task_key = [column for column in key if column != "participant"]
        fold = responses.groupby(key).ngroup().to_numpy()
        task = responses.groupby(task_key).ngroup().to_numpy()
        form = pd.Index(FORMS).get_indexer(responses["inference"])
        once = np.unique(fold * 4 + form, return_index=True)[1]
        scored = np.bincount((task * 4 + form)[once])[task * 4 + form] > 1
        if not scored.any():
            raise InputError(
                "No two participants of a group answered the same task and form, so there is "
                "nothing to predict from. Check the participant, task and group columns."
            )
        order = np.lexsort((responses["response"], form, fold))
        left_out = responses.iloc[order[~scored[order]]].reset_index(drop=True)
        order = order[np.isin(task[order], task[scored])]
        answers = responses.iloc[order].reset_index(drop=True)
        _, first, fold = np.unique(fold[order], return_index=True, return_inverse=True)
        task = np.unique(task[order][first], return_inverse=True)[1]
        keys = answers.loc[first, key].reset_index(drop=True)
        return cls(answers, fold, form[order], scored[order], keys, task, left_out)

    @cached_property
    def response(self) -> np.ndarray:
        return self.answers["response"].to_numpy(dtype=float)

    @cached_property
    def losses(self) -> Losses:
        """Each fold's error over everybody else's answers to its task."""
        return fold_losses(self.task[self.fold], self.fold, self.form, self.response)

    @cached_property
    def patterns(self) -> np.ndarray:
        """Each fold's own answers, shape (folds, 4): the median of repeats, and NaN for none."""
        medians = pd.Series(self.response).groupby(self.fold * 4 + self.form).median()
        return medians.reindex(range(4 * len(self.keys))).to_numpy().reshape(-1, 4)

    def others(self, values: np.ndarray, average: str = "mean") -> np.ndarray:
        """Per fold, the average of `values`, shape (k, folds), over the other folds of its task."""
        result = np.empty_like(values)
        # Sums of binary fractions are exact, so taking a person out again leaves no trace of them.
        values = np.round(values * 2.0**32) / 2.0**32
        for task in range(self.task.max() + 1):
            (members,) = np.nonzero(self.task == task)
            own = values[:, members]
            if average == "mean":
                result[:, members] = (own.sum(axis=1, keepdims=True) - own) / (len(members) - 1)
            else:
                for position, fold in enumerate(members):
                    result[:, fold] = np.median(np.delete(own, position, axis=1), axis=1)
        return result
