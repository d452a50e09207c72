"""Compiled loops over the losses. Between two knots, one form's summed absolute error is a line:

    Σ_i |y_i − q| = (below − above) × q + (Σ y above − Σ y below).

A segment is named by the knot at its lower end.
"""

import numba
import numpy as np

from condlib.conditionals.solver.losses import Losses

HALF_POINTS = 201  # the atlas rounds predictions to 0, 0.5, ..., 100
FIRST_SPACING = 6  # in points, between starts. It grows by one with each start

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
inlined = numba.njit(error_model="numpy", forceinline=True)


@inlined
def segment_of(losses: Losses, fit: int, form: int, q: float) -> int:
    """The last knot at or below q."""
    low, high = losses.first[fit, form], losses.last[fit, form]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if losses.knots[middle] <= q else (low, middle)
    return low


@inlined
def line(losses: Losses, fit: int, form: int, segment: int) -> tuple[float, float]:
    """Slope and intercept of the summed absolute error, without the held-out answers."""
    last = losses.last[fit, form]
    slope = 2 * losses.below[segment] - losses.below[last]
    intercept = losses.total[last] - 2 * losses.total[segment]
    for repeat in range(losses.held_out.shape[2]):
        own = losses.held_out[fit, form, repeat]
        if own <= losses.knots[segment]:
            slope, intercept = slope - 1, intercept + own
        elif own > losses.knots[segment]:
            slope, intercept = slope + 1, intercept - own
    return slope, intercept


@inlined
def next_kink(losses: Losses, fit: int, form: int, segment: int, rising: bool) -> int:
    """The next knot up or down at which this fit's slope changes: held-out answers are none."""
    slope = line(losses, fit, form, segment)[0]
    knot = segment + 1 if rising else segment
    while losses.first[fit, form] < knot < losses.last[fit, form]:
        if line(losses, fit, form, knot if rising else knot - 1)[0] != slope:
            break
        knot += 1 if rising else -1
    return knot


@inlined
def _loss(losses: Losses, fit: int, form: int, q: float) -> float:
    slope, intercept = line(losses, fit, form, segment_of(losses, fit, form, q))
    offset = q - losses.centre[fit, form]
    tie_break = losses.stiffness[fit, form] * offset * offset
    return losses.weight[fit] * (slope * q + intercept) + tie_break


@compiled
def evaluate(losses: Losses, fits: np.ndarray, q: np.ndarray, out: np.ndarray) -> None:
    """Add to out[n] the loss of fits[n] at the predictions q[n]."""
    for n in range(len(fits)):
        for form in range(q.shape[1]):
            out[n] += _loss(losses, fits[n], form, q[n, form])


@compiled
def choose_starts(
    losses: Losses,
    fits: np.ndarray,
    atlas: np.ndarray,
    place: np.ndarray,
    gap: float,
    out: np.ndarray,
) -> None:
    """Fill out[n] with atlas points within `gap` of the best for fits[n], and far apart.

    atlas holds four predictions per point, in half points. Distances are between `place`s.
    """
    table = np.empty((4, HALF_POINTS))
    near, score = np.empty(len(atlas), np.intp), np.empty(len(atlas))
    for n in range(len(fits)):
        for form in range(4):
            for half in range(HALF_POINTS):
                table[form, half] = _loss(losses, fits[n], form, half / 2)
        size, limit = _shortlist(table, atlas, gap, near, score)
        _spread_out(near[:size], score[:size], limit, place, out[n])


@inlined
def _shortlist(
    table: np.ndarray, atlas: np.ndarray, gap: float, near: np.ndarray, score: np.ndarray
) -> tuple[int, float]:
    """List the points that may lie within `gap` of the best. Returns how many, and that limit."""
    size, limit = 0, np.inf
    for i in range(len(atlas)):
        loss = table[0, atlas[i, 0]] + table[1, atlas[i, 1]]
        loss += table[2, atlas[i, 2]] + table[3, atlas[i, 3]]
        if loss < limit:
            near[size], score[size] = i, loss
            size += 1
            if loss + gap < limit:
                limit = loss + gap
    return size, limit


@inlined
def _spread_out(
    near: np.ndarray, score: np.ndarray, limit: float, place: np.ndarray, out: np.ndarray
) -> None:
    """Take the best point, strike out its neighbours, and repeat."""
    size = len(near)
    for start in range(len(out)):
        kept, best, lowest, spacing = 0, -1, limit, (FIRST_SPACING + start) ** 2
        for k in range(size):
            distance = 0 if start else spacing
            for form in range(4 if start else 0):
                distance += (place[near[k], form] - place[out[start - 1], form]) ** 2
            if score[k] < lowest and distance >= spacing:
                best, lowest = near[k], score[k]
            near[kept], score[kept] = near[k], score[k]
            kept += score[k] < limit and distance >= spacing
        if best < 0:
            break
        size, out[start] = kept, best
