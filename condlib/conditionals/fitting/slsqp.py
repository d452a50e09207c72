"""One local SLSQP fit to one person's answers, which is what reproduces the paper's numbers."""

import numpy as np
from scipy.optimize import minimize

from condlib.conditionals.model import Model

MARGIN = 1e-4
STEP = np.sqrt(np.finfo(float).eps)  # SciPy's own step for SLSQP's finite differences

Answers = tuple[tuple[int, float], ...]  # (form, response) pairs


def fit_person(model: Model, answers: Answers, start: float, clip: bool, power: int) -> np.ndarray:
    """Minimise Σ |equation − answer|^power on the 0-1 scale, ignoring the valid region.

    `start` places each parameter within its bounds. At 0.5, shares of a whole start equal.
    """
    if not model.bounds:
        return np.empty(0)
    forms, responses = (np.array(column) for column in zip(*answers, strict=True))
    target = responses[:, None] / 100
    low, high = np.array(list(model.bounds.values())).T
    shares = model.shares
    low = np.where(shares & (low < MARGIN), 0, low)
    first = low + start * (high - low)
    if shares.any():
        odds = (start / (1 - start)) ** np.linspace(0, 1, shares.sum())
        first[shares] = odds / odds.sum()
    low, high = low + MARGIN * (high - low), high - MARGIN * (high - low)

    def errors(theta: np.ndarray) -> np.ndarray:
        values = model.equations(theta)[forms]
        error = (np.abs((values.clip(0, 1) if clip else values) - target) ** power).sum(axis=0)
        return np.fmin(error, 1e12)  # outside its valid region a model may be undefined

    def gradient(theta: np.ndarray) -> np.ndarray:
        """SciPy's forward differences, in one call of the model instead of one per parameter."""
        moved = theta + np.where(theta + STEP > high, -STEP, STEP)
        error = errors(np.where(probes, moved[:, None], theta[:, None]))
        return (error[:-1] - error[-1]) / (moved - theta)

    probes = np.eye(len(first), len(first) + 1, dtype=bool)
    whole = {"type": "eq", "fun": lambda x: x[shares].sum() - 1, "jac": lambda _: 1.0 * shares}
    return minimize(
        lambda theta: errors(theta[:, None])[0],
        first,
        jac=gradient,
        method="SLSQP",
        bounds=list(zip(low, high, strict=True)),
        constraints=[whole] if shares.any() else [],
    ).x
