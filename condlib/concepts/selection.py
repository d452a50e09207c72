"""Choosing the tasks whose answers say most about which rule a person holds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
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

MOST_HISTORIES = 5000  # above 17³, so that the first four tasks are exact even with noise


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
    likelihood = (1 - noise) * (answers[:, :, None] == ANSWERS) + noise / len(ANSWERS)
    rng = np.random.default_rng(seed)

    # A history is one possible series of answers so far. Each has a chance and a posterior.
    chance, posterior = np.ones(1), prior[None]
    rows = []
    for rank in range(1, n_tasks + 1):
        surprise = [chance @ bits(posterior @ likelihood[:, task]) for task in left]
        best = int(np.round(surprise, 10).argmax())  # a tie goes to the first, on any machine
        task = left.pop(best)
        known = bits(prior) - chance @ bits(posterior)
        rows.append((rank, *PAIRS[task], known + surprise[best] - bits(likelihood[0, task])))

        chance = (chance[:, None] * (posterior @ likelihood[:, task])).ravel()
        if np.count_nonzero(chance) > MOST_HISTORIES:  # thin them by stratified sampling
            points = (np.arange(MOST_HISTORIES) + rng.random(MOST_HISTORIES)) / MOST_HISTORIES
            kept = np.cumsum(chance).searchsorted(points * chance.sum(), side="right")
            chance = np.bincount(kept) / MOST_HISTORIES
        history, answer = np.divmod(np.flatnonzero(chance), len(ANSWERS))
        posterior = posterior[history] * likelihood[:, task].T[answer]
        chance, posterior = chance[chance > 0], posterior / posterior.sum(axis=1, keepdims=True)
    return pd.DataFrame(rows, columns=["rank", *FEATURES, "bits"])


def _checked(classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    answers, weights = np.asarray(classes.answers), np.asarray(classes.weights, dtype=float)
    if not Classes(answers, weights).is_valid(len(PAIRS)):
        raise InputError("Each class needs 100 answers from 0 to 16, and a weight of 0 or more.")
    check_range("The number of classes", len(weights), 1, MOST_HISTORIES)
    return answers, weights / weights.sum()
