"""Minimising smooth functions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from tqdm import tqdm

ROUNDS, STEPS = 12, 25
LEAST_CURVATURE = 0.05

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a value and its gradient


class Minimum(NamedTuple):
    x: np.ndarray
    value: float
    root: np.ndarray  # R, where R Rᵀ is the inverse of the Hessian
    converged: bool


def within_bounds(
    loss: Callable[[np.ndarray], float],
    start: Sequence[float],
    bounds: Sequence[tuple[float, float]],
) -> tuple[np.ndarray, float]:
    """For a few parameters and no gradient: the best point from one start, and its loss."""
    found = minimize(loss, start, bounds=bounds, method="L-BFGS-B")
    return found.x, found.fun


def minimise(
    objective: Objective,
    hessian: Callable[[np.ndarray], np.ndarray],
    x: np.ndarray,
    tolerance: float,
) -> Minimum:
    """For many parameters that differ widely in how much they matter.

    L-BFGS runs on y, where x = x₀ + R y makes the Hessian the identity. R is renewed each round.
    It has converged when a Newton step promises to gain less than `tolerance`.
    """

    def whitened(y: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(x + root @ y)
        return value, gradient @ root

    for remaining in tqdm(range(ROUNDS, -1, -1), "fitting", np.inf, leave=False, delay=5):
        curvature, axes = np.linalg.eigh(hessian(x))
        root = axes / np.sqrt(np.maximum(np.abs(curvature), LEAST_CURVATURE))
        value, slope = whitened(np.zeros(len(x)))
        if (converged := slope @ slope / 2 < tolerance) or not remaining:
            break
        options = {
            "maxiter": STEPS,
            "maxcor": STEPS,
            "ftol": 0,
            "gtol": np.sqrt(tolerance / len(x)),
        }
        x = x + root @ minimize(whitened, 0 * x, jac=True, method="L-BFGS-B", options=options).x
    return Minimum(x, value, root, bool(converged))
