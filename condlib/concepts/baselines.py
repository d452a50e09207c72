"""Learners without a cache. Each maps a curriculum and tasks to an array (phases, tasks, 17)."""

import warnings
from collections.abc import Callable, Sequence
from functools import wraps

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import LinearRegression, LogisticRegression

from condlib.concepts.programs import OPERATIONS, Classes, clip
from condlib.concepts.stimuli import (
    ANSWERS,
    PAIRS,
    TASKS,
    Curriculum,
    Learner,
    Pair,
    in_view,
    pair_numbers,
)


def order_blind(rule: Callable[..., np.ndarray]) -> Learner:
    """Make a learner of rule(pairs (n, 3), results (n,), tasks (t, 3)) -> probabilities (t, 17)."""

    @wraps(rule, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def learner(curriculum: Curriculum, tasks: Sequence[Pair] = TASKS, **free: float) -> np.ndarray:
        asked = np.array([PAIRS[number] for number in pair_numbers(tasks)])
        views = map(np.array, in_view(curriculum))
        return np.array([rule(seen[:, :3], seen[:, 3], asked, **free) for seen in views])

    del learner.__wrapped__  # so that help() shows the learner's arguments, not the rule's
    return learner


def rr_rules(curriculum: Curriculum, tasks: Sequence[Pair] = TASKS) -> list[Classes]:
    """Per phase, the programs to depth 2 that fit, or else miss fewest examples, with their prior.

    S → A + A | A − A | A × A;  A → S | B;  B → a feature or a constant from 0 to 3.
    """
    asked, found = np.array([PAIRS[number] for number in pair_numbers(tasks)]), []
    for seen in map(np.array, in_view(curriculum)):
        features = np.concatenate([seen[:, :3], asked]).T
        leaves = np.vstack([features, np.arange(4)[:, None] * np.ones_like(features[0])])
        prior = np.full(len(leaves), 1 / 2 / len(leaves))
        inner, weights = _operations(leaves, prior)
        values, weights = _operations(np.vstack([leaves, inner]), np.r_[prior, weights / 2])
        misses = (clip(values[:, : len(seen)]) != seen[:, 3]).sum(axis=1)
        best = misses == misses.min()
        found.append(Classes(clip(values[best, len(seen) :]), weights[best]).merged())
    return found


def _operations(values: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P(a ∘ b) = P(a) P(b) / 3, for each operation on two programs: (n, m), (n,) -> 3n² rows."""
    composed = [operation(values[:, None], values) for operation in OPERATIONS.values()]
    return np.reshape(composed, (-1, values.shape[1])), np.tile(
        np.outer(prior, prior).ravel() / 3, 3
    )


def rr(curriculum: Curriculum, tasks: Sequence[Pair] = TASKS) -> np.ndarray:
    """P(y) ∝ Σ prior × [program fits] × [program gives y]: rational rules, with no cache."""
    return np.array([one.votes() for one in rr_rules(curriculum, tasks)])


@order_blind
def gp_regression(pairs: np.ndarray, results: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """P(y) ∝ Normal(y; μ, σ²), from a zero-mean Gaussian process with an RBF kernel plus noise."""
    process = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel())
    # A few noise-free examples drive the noise level to its bound, which is no fault.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mean, sd = process.fit(pairs, results).predict(tasks, return_std=True)
    return softmax(-(((ANSWERS - mean[:, None]) / sd[:, None]) ** 2) / 2, axis=1)


@order_blind
def similarity(
    pairs: np.ndarray,
    results: np.ndarray,
    tasks: np.ndarray,
    stripes: float = 1,
    spots: float = 1,
    segments: float = 1,
) -> np.ndarray:
    """P(y) ∝ Σ exp(−Σ weight × |task − pair|), over the examples whose result is y."""
    distance = np.abs(tasks[:, None] - pairs) @ [stripes, spots, segments]
    return softmax(-distance, axis=1) @ (results[:, None] == ANSWERS)


@order_blind
def multinomial(pairs: np.ndarray, results: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """P(y) ∝ exp(β_y · features + c_y), over the results seen so far, without a penalty."""
    seen = np.unique(results)[:, None] == ANSWERS
    if len(seen) == 1:
        return np.ones((len(tasks), 1)) @ seen
    return (
        LogisticRegression(C=np.inf, max_iter=1000).fit(pairs, results).predict_proba(tasks) @ seen
    )


@order_blind
def linear_regression(pairs: np.ndarray, results: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """P(y) = max(0, 1 − |y − ŷ|), for the least-squares prediction ŷ, clipped to 0-16."""
    predicted = clip(LinearRegression().fit(pairs, results).predict(tasks))
    return np.maximum(0, 1 - np.abs(ANSWERS - predicted[:, None]))


@order_blind
def random(pairs: np.ndarray, results: np.ndarray, tasks: np.ndarray) -> np.ndarray:
    """P(y) = 1/17."""
    return np.full((len(tasks), len(ANSWERS)), 1 / len(ANSWERS))
