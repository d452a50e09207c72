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

    The Hessian is renewed each round. It has converged when a Newton step promises to gain less
    than `tolerance`.
    """
    for remaining in tqdm(range(ROUNDS, -1, -1), "fitting", np.inf, leave=False, delay=5):
        curvature, axes = np.linalg.eigh(hessian(x))
        root = axes / np.sqrt(np.maximum(np.abs(curvature), LEAST_CURVATURE))
        value, gradient = objective(x)
        if (converged := np.square(gradient @ root).sum() / 2 < tolerance) or not remaining:
            break
        x = one_round(objective, x, root, tolerance)
    return Minimum(x, value, root, bool(converged))


def one_round(
    objective: Objective, x: np.ndarray, root: np.ndarray, tolerance: float
) -> np.ndarray:
    """At most STEPS of L-BFGS on y, where x + R y makes the Hessian about the identity."""

    def whitened(y: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(x + root @ y)
        return value, gradient @ root

    options = {"maxiter": STEPS, "maxcor": STEPS, "ftol": 0, "gtol": np.sqrt(tolerance / len(x))}
    return x + root @ minimize(whitened, 0 * x, jac=True, method="L-BFGS-B", options=options).x
