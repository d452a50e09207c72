"""The global search: score an atlas of the model's predictions, then descend from its best points.

The atlas does not depend on any data, so all fits share it. Beyond that each fit sees only its
own loss, and its result is the same however the fits are batched or shared out.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from condlib.conditionals.fitting import kernels
from condlib.conditionals.fitting.descent import descend, loss_at
from condlib.conditionals.fitting.losses import Losses
from condlib.conditionals.model import Model
from condlib.conditionals.parallel import run_all

BATCH = 3000  # fits per job: enough to spread NumPy's overhead, few enough to bound memory


class Effort(NamedTuple):
    samples: int  # points tried for the atlas
    zoom: float  # how far the ends of the scale are stretched, in points per logit
    starts: int  # the most descents per fit
    gap: float  # how much worse than the best a start may be, in points of error
    kick_within: float  # the same for a restart from a bound


QUICK = Effort(samples=40_000, zoom=0, starts=8, gap=1.5, kick_within=2)
THOROUGH = Effort(samples=100_000, zoom=4, starts=48, gap=2.5, kick_within=np.inf)


def best_parameters(model: Model, losses: Losses, n_jobs: int | None = None) -> np.ndarray:
    """The parameters that minimise each loss, shape (parameters, fits)."""
    return model.from_cube(best_points(model, losses, n_jobs).T)


def best_points(model: Model, losses: Losses, n_jobs: int | None = None) -> np.ndarray:
    """The same, as points of the model's unit cube, shape (fits, dimensions)."""
    count = len(losses.weight)
    if not model.dimensions:
        return np.empty((count, 0))
    # Two people who answered a task alike leave the same training set behind.
    identity = np.c_[losses.first[:, 0], np.nan_to_num(losses.held_out.reshape(count, -1), nan=-1)]
    _, distinct, copies = np.unique(identity, axis=0, return_index=True, return_inverse=True)
    jobs = [(model, losses, distinct[i : i + BATCH]) for i in range(0, len(distinct), BATCH)]
    return np.concatenate(run_all(_minimise, jobs, model.name, n_jobs, "threads"))[copies]


def _minimise(model: Model, losses: Losses, fits: np.ndarray) -> np.ndarray:
    cube = _search(model, losses, fits, QUICK)
    predictions = model.predict_from_cube(cube.T).T
    misfit = loss_at(losses, fits, predictions) - loss_at(losses, fits, losses.centre[fits])
    # Rival optima hide where a model fits badly, in the corners of the scale, where a parameter
    # has no effect at all, and where few or unanimous answers give the loss sharp kinks.
    cornered = (np.abs(predictions - 50) > 48).sum(axis=1) >= 2
    idle = (_kicks(model, losses, fits, cube)[1][:, 1:] < 1e-6).any(axis=1)
    distance = np.abs(predictions - losses.centre[fits]).sum(axis=1, where=losses.trained[fits])
    sharp = misfit > 0.1 * distance
    hard = (misfit > 1) | ((cornered | idle | sharp) & (misfit > 0.005))
    if hard.any():
        cube[hard] = _search(model, losses, fits[hard], THOROUGH, cube[hard])
    return cube


def _search(
    model: Model, losses: Losses, fits: np.ndarray, effort: Effort, known: np.ndarray | None = None
) -> np.ndarray:
    points, halves, places = _atlas(model, model.fingerprint(), effort)
    chosen = np.full((len(fits), effort.starts), -1)
    kernels.choose_starts(losses, fits, halves, places, effort.gap, chosen)
    starts, use = points[chosen], chosen >= 0
    if known is not None:
        starts[:, -1], use[:, -1] = known, True
    best = descend(model.predict_from_cube, losses, fits, starts, use, rounds=50)

    # A better optimum is often reached by first putting one parameter on a bound.
    starts, rise = _kicks(model, losses, fits, best)
    return descend(model.predict_from_cube, losses, fits, starts, rise < effort.kick_within)


def _kicks(
    model: Model, losses: Losses, fits: np.ndarray, cube: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point, then its copies with one coordinate on a bound, and how much the loss rises.

    The shapes are (fits, 1 + 2d, d) and (fits, 1 + 2d). A copy that has not moved rises by ∞.
    """
    d, kick = model.dimensions, np.arange(2 * model.dimensions)
    points = np.repeat(cube[:, None], 2 * d + 1, axis=1)
    points[:, kick + 1, kick // 2] = kick % 2
    predictions = model.predict_from_cube(points.reshape(-1, d).T).T
    loss = loss_at(losses, np.repeat(fits, 2 * d + 1), predictions).reshape(len(fits), -1)
    rise = loss - loss[:, :1]
    rise[:, 1:][(np.abs(points[:, 1:] - cube[:, None]) < 1e-7).all(axis=2)] = np.inf
    return points, rise


@lru_cache(maxsize=32)
def _atlas(
    model: Model, fingerprint: int, effort: Effort
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points of the cube whose predictions cover the model's evenly, about six points apart.

    Returns the points (n, d), their predictions in half points (n, 4), and the same on the
    stretched scale on which distances are measured (n, 4).
    """
    rng = np.random.default_rng(0)  # part of the method, not a user's seed
    shape = (model.dimensions, effort.samples)
    cube = rng.random(shape)
    # Optima often lie on or near the edges, where ratios of tiny numbers matter: use a log scale.
    tiny = (10 ** (rng.uniform(-1, 1, shape) - rng.uniform(1, 7, effort.samples)) - 1e-6).clip(0)
    at_edge = rng.random(shape) < rng.uniform(0, 0.8, effort.samples)
    cube = np.where(at_edge, np.where(cube < 0.5, tiny, 1 - tiny), cube)
    q = model.predict_from_cube(cube).T.copy()
    places = q + effort.zoom * (np.log((q + 0.01) / (100.01 - q)) + 10)
    cells = np.round(places / 6).astype(int) @ 256 ** np.arange(4)
    keep = np.sort(np.unique(cells, return_index=True)[1])
    return cube.T[keep], np.round(2 * q[keep]).astype(np.uint8), places[keep].astype(np.int16)
