"""Local descent for many fits and many starts at once (a damped Gauss-Newton method).

Each round linearises the model, and solves the piecewise-linear problem that results exactly.
"""

from collections.abc import Callable

import numpy as np

from condlib.conditionals.fitting import kernels
from condlib.conditionals.fitting.losses import Losses

RETRIES = 3
CONVERGED = 1e-11  # in points of error; the tie-break needs this much precision
TIED = 1e-9

# From points of the unit cube, shape (d, n), to predictions, shape (m, n).
Function = Callable[[np.ndarray], np.ndarray]


def loss_at(losses: Losses, fits: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The loss of each of the fits at its row of predictions."""
    out = np.zeros(len(fits))
    kernels.evaluate(losses, fits, np.ascontiguousarray(predictions), out)
    return out


def descend(
    function: Function,
    losses: Losses,
    fits: np.ndarray,
    starts: np.ndarray,
    use: np.ndarray,
    rounds: int = 150,
) -> np.ndarray:
    """The best point that each fit reaches from its starts, shape (fits, d).

    starts has shape (fits, k, d), and `use`, shape (fits, k), says which of them count.
    """
    owner, cube = np.nonzero(use)[0], starts[use]
    fit, active = fits[owner], np.arange(len(owner))
    q = function(cube.T.copy()).T.copy()
    loss, jacobian = loss_at(losses, fit, q), _jacobian(function, cube, q)
    damping, retries = np.full(len(owner), 10.0), np.zeros(len(owner), dtype=int)
    bend = np.zeros_like(q)  # how far the last failed step fell from its linear forecast
    racing = np.ones(len(owner), dtype=bool)
    leader = _first_of_each(owner, np.lexsort((loss, owner)))

    for _ in range(rounds):
        slopes, here, fresh = jacobian[active], cube[active], retries[active] == 0
        # Parameters to which the predictions are sensitive take shorter steps.
        metric = damping[active, None] * (0.1 + np.einsum("ndm,ndm->nd", slopes, slopes) / 1e4)
        step, forecast = np.zeros_like(here), q[active] + bend[active]
        kernels.linearised_steps(losses, fit[active], here, slopes, metric, forecast, step)
        trial = np.fmin(np.fmax(here + step, 0), 1)
        reached = function(trial.T.copy()).T
        trial_loss = loss_at(losses, fit[active], reached)
        hoped = loss[active] - loss_at(losses, fit[active], forecast)
        gained = loss[active] - trial_loss

        # A step along a curved kink slips off it. Aim again, allowing for the bend, before damping.
        better = gained > np.maximum(0.1 * hoped, 0)
        again = ~better & (retries[active] < RETRIES) & (hoped > 0)
        bend[active] = again[:, None] * (bend[active] + reached - forecast)
        retries[active] = again * (retries[active] + 1)
        change = np.where(better, np.where(gained > 0.6 * hoped, 0.15, 1), np.where(again, 1, 10))
        damping[active] = np.maximum(damping[active] * change, 1e-4)
        moved = active[better]
        cube[moved], q[moved], loss[moved] = trial[better], reached[better], trial_loss[better]

        # A start leaves the race once it has joined its fit's leader, or cannot catch up.
        ahead = moved[loss[moved] < loss[leader[owner[moved]]]]
        ahead = _first_of_each(owner, ahead[np.lexsort((loss[ahead], owner[ahead]))])
        leader[owner[ahead]] = ahead
        lead = leader[owner[active]]
        radius = np.minimum(1, 0.3 * (50.01 - np.abs(q[lead] - 50)))
        joined = better & (np.abs(q[active] - q[lead]) < radius).all(axis=1)
        hopeless = fresh & (loss[active] - loss[lead] > 10 * hoped + 0.05)
        racing[active] = (active == lead) | ~(joined | hopeless)

        going = racing[active] & (~fresh | (hoped > CONVERGED)) & (damping[active] < 1e6)
        active, moved = active[going], active[going & better]
        if not len(active):
            break
        if len(moved):
            jacobian[moved] = _jacobian(function, cube[moved], q[moved])

    # Symmetric data can tie even so. Then the highest MP wins, then the highest AC, DA and MT.
    tied = np.flatnonzero(racing & (loss <= loss[leader][owner] + TIED))
    order = np.lexsort((*-q[tied].round(1).T[::-1], owner[tied]))
    return cube[_first_of_each(owner, tied[order])]


def _first_of_each(owner: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The first run of each owner, among runs that are sorted by owner."""
    return runs[np.diff(owner[runs], prepend=-1) != 0]


def _jacobian(function: Function, cube: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Forward differences, shape (n, d, m), with steps that shrink towards the edges."""
    n, d = cube.shape
    point = cube.T
    moved = point + np.copysign(1e-7 * (0.501 - np.abs(point - 0.5)), 0.5 - point)
    probes = np.repeat(point[:, None], d, axis=1)
    probes[np.arange(d), np.arange(d)] = moved
    change = function(probes.reshape(d, d * n)).reshape(-1, d, n) - q.T[:, None]
    return np.ascontiguousarray((change / (moved - point)).T)
