"""Local descent for many fits and many starts at once: a damped Gauss-Newton method.

From a point x of the unit cube, with predictions q and their Jacobian J, each round takes the step

    δ = argmin  loss(q + Jδ) + ½ Σ_i damping_i δ_i²,    with x + δ inside the cube,

which `steps.linearised_steps` finds exactly. A run is one start of one fit. The runs of a fit
race, and those that have joined the leader or cannot catch up drop out.
"""

from collections.abc import Callable

import numpy as np

from condlib.conditionals.solver.kernels import loss_at
from condlib.conditionals.solver.losses import Losses
from condlib.conditionals.solver.steps import linearised_steps

# A step is judged by the share of its forecast gain that it delivers, and the damping follows.
ACCEPTED, GOOD = 0.1, 0.6
FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 10.0, 1e-4, 1e6
LOOSEN, TIGHTEN = 0.15, 10
RETRIES = 3
# In points of error. The tie-break needs this much precision.
CONVERGED, TIED = 1e-11, 1e-9
CATCH_UP_STEPS, CATCH_UP_POINTS = 10, 0.05  # the most that a run may be behind its leader
PROBE = 1e-7  # the finite-difference step, as a share of the distance to the cube's face

# From points of the unit cube, shape (d, n), to predictions, shape (m, n).
Function = Callable[[np.ndarray], np.ndarray]


def descend(
    function: Function,
    losses: Losses,
    fits: np.ndarray,
    starts: np.ndarray,
    use: np.ndarray | None = None,
    rounds: int = 150,
) -> np.ndarray:
    """The best point that each fit reaches from its starts, shape (fits, d).

    starts has shape (fits, k, d), and `use`, shape (fits, k), says which of them count.
    """
    use = np.ones(starts.shape[:2], dtype=bool) if use is None else use
    race = _Race(function, losses, fits, np.nonzero(use)[0], starts[use])
    active = np.arange(use.sum())
    for _ in range(rounds):
        fresh = race.retries[active] == 0
        better, hoped = race.step(active)
        race.thin_out(active, better, np.where(fresh, hoped, np.inf))
        going = race.racing[active] & (race.damping[active] < MOST_DAMPING)
        going &= ~fresh | (hoped > CONVERGED)
        active, moved = active[going], active[going & better]
        if not len(active):
            break
        if len(moved):
            race.jacobian[moved] = _jacobian(function, race.cube[moved], race.q[moved])
    return race.cube[race.winners()]


class _Race:
    """The state of all runs. `owner` is each run's position among the fits, and never falls."""

    def __init__(
        self, function: Function, losses: Losses, fits: np.ndarray, owner: np.ndarray, x: np.ndarray
    ) -> None:
        self.function, self.losses, self.fit, self.owner = function, losses, fits[owner], owner
        self.cube, self.q = x, function(x.T.copy()).T.copy()
        self.loss, self.jacobian = loss_at(losses, self.fit, self.q), _jacobian(function, x, self.q)
        self.damping, self.retries = np.full(len(x), FIRST_DAMPING), np.zeros(len(x), dtype=int)
        self.bend = np.zeros_like(self.q)  # how far the last failed step fell from its forecast
        self.racing = np.ones(len(x), dtype=bool)
        self.leader = self._best_of_each(np.arange(len(x)), self.loss)

    def step(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Try a step of each run. Returns whether it was taken, and the gain that was forecast."""
        fit, here, slopes = self.fit[runs], self.cube[runs], self.jacobian[runs]
        # Parameters to which the predictions are sensitive take shorter steps.
        sensitivity = np.einsum("ndm,ndm->nd", slopes, slopes) / 100**2
        damping = self.damping[runs, None] * (0.1 + sensitivity)
        forecast = self.q[runs] + self.bend[runs]
        step = linearised_steps(self.losses, fit, here, slopes, damping, forecast)
        trial = np.fmin(np.fmax(here + step, 0), 1)
        reached = self.function(trial.T.copy()).T
        loss = loss_at(self.losses, fit, reached)
        hoped = self.loss[runs] - loss_at(self.losses, fit, forecast)
        gained = self.loss[runs] - loss

        # A step along a curved kink slips off it. Aim again, allowing for the bend, before damping.
        better = gained > np.maximum(ACCEPTED * hoped, 0)
        again = ~better & (self.retries[runs] < RETRIES) & (hoped > 0)
        self.bend[runs] = again[:, None] * (self.bend[runs] + reached - forecast)
        self.retries[runs] = again * (self.retries[runs] + 1)
        change = np.where(better & (gained > GOOD * hoped), LOOSEN, 1)
        change[~better & ~again] = TIGHTEN
        self.damping[runs] = np.maximum(self.damping[runs] * change, LEAST_DAMPING)
        moved = runs[better]
        self.cube[moved], self.q[moved] = trial[better], reached[better]
        self.loss[moved] = loss[better]
        return better, hoped

    def thin_out(self, runs: np.ndarray, moved: np.ndarray, hoped: np.ndarray) -> None:
        """Name each fit's leader, and drop the runs that have joined it or cannot catch up."""
        ahead = runs[self.loss[runs] < self.loss[self.leader[self.owner[runs]]]]
        ahead = self._best_of_each(ahead, self.loss[ahead])
        self.leader[self.owner[ahead]] = ahead
        lead = self.leader[self.owner[runs]]
        # Within a point, or less near the ends of the scale, where distinct optima crowd together.
        radius = np.minimum(1, 0.3 * (50.01 - np.abs(self.q[lead] - 50)))
        joined = moved & (np.abs(self.q[runs] - self.q[lead]) < radius).all(axis=1)
        hopeless = self.loss[runs] - self.loss[lead] > CATCH_UP_STEPS * hoped + CATCH_UP_POINTS
        self.racing[runs] = (runs == lead) | ~(joined | hopeless)

    def winners(self) -> np.ndarray:
        """Symmetric data can tie. Then the highest MP wins, then the highest AC, DA and MT."""
        best = self.loss[self.leader][self.owner]
        tied = np.flatnonzero(self.racing & (self.loss <= best + TIED))
        return self._best_of_each(tied, *-self.q[tied].round(1).T)

    def _best_of_each(self, runs: np.ndarray, *keys: np.ndarray) -> np.ndarray:
        """Of each owner's runs, the one that sorts first by the keys."""
        runs = runs[np.lexsort((*keys[::-1], self.owner[runs]))]
        owner = self.owner[runs]
        return runs[owner != np.append(-1, owner[:-1])]


def _jacobian(function: Function, cube: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Forward differences, shape (n, d, m), with steps that shrink towards the faces."""
    n, d = cube.shape
    point = cube.T
    moved = point + np.copysign(PROBE * (0.501 - np.abs(point - 0.5)), 0.5 - point)
    probes = np.repeat(point[:, None], d, axis=1)
    probes[np.arange(d), np.arange(d)] = moved
    change = function(probes.reshape(d, d * n)).reshape(-1, d, n) - q.T[:, None]
    return np.ascontiguousarray((change / (moved - point)).T)
