"""Choosing the tasks whose answers say most about which rule a person holds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import entr

from condlib.concepts.adaptor import libraries
from condlib.concepts.programs import Classes, clip
from condlib.concepts.stimuli import (
    ANSWERS,
    FEATURES,
    LEARNING_PAIRS,
    PAIRS,
    Curriculum,
    Pair,
    pair_numbers,
)
from condlib.errors import InputError, check_count, check_range

MOST_CLASSES = 5000
MOST_SERIES = 5000  # above 17³, so that the first four tasks are exact even with noise


def bits(weights: np.ndarray) -> np.ndarray:
    """H = −Σ p log₂ p, over the last axis, with p ∝ weights."""
    return entr(weights / weights.sum(axis=-1, keepdims=True)).sum(axis=-1) / np.log(2)


def learned_classes(curricula: Iterable[Curriculum], **settings: Any) -> Classes:
    """The rules that simulated learners cache on these curricula, weighted by their counts."""
    held = pd.concat(libraries(curriculum, **settings) for curriculum in curricula)
    held = held[held.step == held.step.max()]
    outputs = [clip(program.values) for program in held.program]
    return Classes(np.array(outputs), held["count"].to_numpy()).merged()


def new_pairs(shown: Iterable[Sequence[int]] = LEARNING_PAIRS) -> list[Pair]:
    """The pairs that are not among these pairs or examples."""
    seen = {tuple(stimulus[:3]) for stimulus in shown}
    return [pair for pair in PAIRS if pair not in seen]


def select_tasks(
    classes: Classes,
    n_tasks: int = 8,
    noise: float = 0,
    among: Sequence[Pair] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Add, one at a time, the task with the largest H(answer | earlier answers) − H(noise).

    That is the expected information gain about the class; `bits` is its running sum. An answer is
    a uniform guess with probability `noise`. Tasks come from `among`, by default `new_pairs()`.
    """
    left = list(dict.fromkeys(pair_numbers(new_pairs() if among is None else among)))
    check_count("n_tasks", n_tasks)
    check_range("n_tasks", n_tasks, 1, len(left))
    check_range("noise", noise, 0, 1)
    check_count("seed", seed, 0)
    answers, prior = _checked(classes)
    series = _Noisy(answers, prior, noise, seed) if noise else _Exact(answers, prior)
    rows = []
    for rank in range(1, n_tasks + 1):
        totals = series.information_with(left)
        best = int(np.round(totals, 10).argmax())  # a tie goes to the first, on any machine
        rows.append((rank, *PAIRS[left[best]], totals[best]))
        if rank < n_tasks:
            series.ask(left.pop(best))
    return pd.DataFrame(rows, columns=["rank", *FEATURES, "bits"])


class _Exact:
    """Without noise, each class gives one series of answers, and the series is the information."""

    def __init__(self, answers: np.ndarray, prior: np.ndarray) -> None:
        self.answers, self.prior, self.series = answers.T, prior, np.zeros(len(prior), int)

    def information_with(self, tasks: list[int]) -> np.ndarray:
        return np.array([bits(np.bincount(self._extended(task), self.prior)) for task in tasks])

    def ask(self, task: int) -> None:
        self.series = np.unique(self._extended(task), return_inverse=True)[1]

    def _extended(self, task: int) -> np.ndarray:
        return self.series * len(ANSWERS) + self.answers[task]


class _Noisy:
    """Each possible series of answers so far has a chance, and a posterior, (classes, series)."""

    def __init__(self, answers: np.ndarray, prior: np.ndarray, noise: float, seed: int) -> None:
        self.answers, self.noise, self.rng = answers.T, noise, np.random.default_rng(seed)
        self.chance, self.posterior, self.whole = np.ones(1), prior[:, None], bits(prior)

    def information_with(self, tasks: list[int]) -> np.ndarray:
        doubt = sum(map(entr, self.posterior)) / np.log(2)  # class by class, to save memory
        known = self.whole - self.chance @ doubt
        surprise = [self.chance @ bits(self._next_answer(task)) for task in tasks]
        return known + np.array(surprise) - bits(self._blurred(ANSWERS == 0))

    def ask(self, task: int) -> None:
        chance = (self.chance[:, None] * self._next_answer(task)).ravel()
        if np.count_nonzero(chance) > MOST_SERIES:  # thin them by stratified sampling
            points = (np.arange(MOST_SERIES) + self.rng.random(MOST_SERIES)) / MOST_SERIES
            kept = np.cumsum(chance).searchsorted(points * chance.sum(), side="right")
            chance = np.bincount(kept) / MOST_SERIES
        series, answer = np.divmod(np.flatnonzero(chance), len(ANSWERS))
        self.chance, self.posterior = chance[chance > 0], self.posterior.take(series, axis=1)
        for row, own in zip(self.posterior, self.answers[task], strict=True):
            row *= self._blurred(answer == own)
        self.posterior /= self.posterior.sum(axis=0)

    def _next_answer(self, task: int) -> np.ndarray:
        """Its probabilities after each series, (series, 17)."""
        gives = csr_array(ANSWERS[:, None] == self.answers[task], dtype=float)
        return self._blurred(gives @ self.posterior).T

    def _blurred(self, meant: np.ndarray) -> np.ndarray:
        return (1 - self.noise) * meant + self.noise / len(ANSWERS)


def _checked(classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    answers, weights = np.asarray(classes.answers), np.asarray(classes.weights, dtype=float)
    if not Classes(answers, weights).is_valid(len(PAIRS)):
        raise InputError("Each class needs 100 answers from 0 to 16, and a weight of 0 or more.")
    check_range("The number of classes", len(weights), 1, MOST_CLASSES)
    return answers.astype(int), weights / weights.sum()
