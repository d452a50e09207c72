"""The search's compiled inner loops. They see losses and numbers, never a model's function."""

import numba
import numpy as np

from condlib.conditionals.fitting.losses import Losses

GAP = 2.5  # a start may be this many points of error behind the best

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
helper = numba.njit(error_model="numpy", no_cpython_wrapper=True, forceinline=True, _nrt=False)


@helper
def _segment(losses: Losses, fit: int, form: int, q: float) -> int:
    """The index of the last knot at or below q."""
    low, high = losses.first[fit, form], losses.last[fit, form]
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if losses.knots[middle] <= q else (low, middle)
    return low


@helper
def _line(losses: Losses, fit: int, form: int, knot: int) -> tuple[float, float]:
    """Slope and intercept of the summed absolute error, just above a knot."""
    last = losses.last[fit, form]
    slope = 2 * losses.count[knot] - losses.count[last]
    intercept = losses.total[last] - 2 * losses.total[knot]
    for repeat in range(losses.held_out.shape[2]):
        own = losses.held_out[fit, form, repeat]
        if own <= losses.knots[knot]:
            slope, intercept = slope - 1, intercept + own
        elif own > losses.knots[knot]:
            slope, intercept = slope + 1, intercept - own
    return slope, intercept


@helper
def _loss(losses: Losses, fit: int, form: int, knot: int, q: float) -> float:
    slope, intercept = _line(losses, fit, form, knot)
    offset = q - losses.centre[fit, form]
    return losses.weight[fit] * (slope * q + intercept) + losses.stiffness[fit, form] * offset * offset


@helper
def _wall(losses: Losses, fit: int, form: int, knot: int, way: int) -> int:
    """The next knot, upwards (way 1) or downwards (−1), at which this fit's slope changes."""
    slope = _line(losses, fit, form, knot)[0]
    knot += way > 0
    while losses.first[fit, form] < knot < losses.last[fit, form]:
        if _line(losses, fit, form, knot - (way < 0))[0] != slope:
            break
        knot += way
    return knot


@compiled
def evaluate(losses: Losses, fits: np.ndarray, q: np.ndarray, out: np.ndarray) -> None:
    """Add to out[n] the loss of fits[n] at the predictions q[n]."""
    for n in range(len(fits)):
        for j in range(q.shape[1]):
            out[n] += _loss(losses, fits[n], j, _segment(losses, fits[n], j, q[n, j]), q[n, j])


@compiled
def choose_starts(
    losses: Losses, fits: np.ndarray, atlas: np.ndarray, place: np.ndarray, out: np.ndarray
) -> None:
    """Fill out[n] with atlas points that are nearly the best for fits[n], and far apart.

    atlas holds four predictions per point, in half points. Distances are between `place`s.
    """
    table, score = np.empty((4, 201)), np.empty(len(atlas))
    near = np.empty(len(atlas), np.intp)
    for n in range(len(fits)):
        for j in range(4):
            knot = losses.first[fits[n], j]
            for half in range(201):
                while losses.knots[knot + 1] <= half / 2:
                    knot += 1
                table[j, half] = _loss(losses, fits[n], j, knot, half / 2)
        size, limit = 0, np.inf
        for i in range(len(atlas)):
            loss = table[0, atlas[i, 0]] + table[1, atlas[i, 1]]
            loss += table[2, atlas[i, 2]] + table[3, atlas[i, 3]]
            if loss < limit:
                near[size], score[size] = i, loss
                size += 1
                if loss + GAP < limit:
                    limit = loss + GAP
        for start in range(out.shape[1]):
            kept, best, lowest, apart = 0, -1, limit, 6 + start
            for k in range(size):
                distance = apart * apart
                if start:
                    distance = 0
                    for j in range(4):
                        step = place[near[k], j] - place[out[n, start - 1], j]
                        distance += step * step
                if score[k] < lowest and distance >= apart * apart:
                    best, lowest = near[k], score[k]
                near[kept], score[kept] = near[k], score[k]
                kept += score[k] < limit and distance >= apart * apart
            if best < 0:
                break
            size, out[n, start] = kept, best


@compiled
def linearised_steps(
    losses: Losses,
    fits: np.ndarray,
    cube: np.ndarray,
    jacobian: np.ndarray,
    damping: np.ndarray,
    q: np.ndarray,
    step: np.ndarray,
) -> None:
    """Minimise loss(q + Jδ) + ½ Σ_i damping_i δ_i² exactly, with cube + δ inside the unit cube.

    An active-set method: predictions get pinned to knots, and parameters to bounds, until no
    release helps. Shapes: cube, damping and step (n, d); q (n, m); jacobian (n, d, m).
    `step`, zero on entry, becomes δ, and q becomes q + Jδ.
    """
    d, m = jacobian.shape[1:]
    system, vectors, flags = np.empty((m, m + 1)), np.empty((4, m + d)), np.empty((3, m + d), np.intp)
    force, motion, direction, mobility = vectors[0], vectors[1], vectors[2], vectors[3]
    segment, pinned, bound = flags[0], flags[1], flags[2]  # −1 or 1: the side that is blocked
    for n in range(len(fits)):
        fit, weight = fits[n], losses.weight[fits[n]]
        for j in range(m):
            segment[j], pinned[j] = _segment(losses, fit, j, q[n, j]), 0
        for i in range(d):
            bound[i] = np.intp(cube[n, i] >= 1) - np.intp(cube[n, i] <= 0)
        for _ in range(60):
            # The force on each prediction at the optimum for the present pins.
            for i in range(d):
                mobility[i] = 0.0 if bound[i] else 1 / damping[n, i]
            for j in range(m):
                scale = 1.0 if pinned[j] else 2 * losses.stiffness[fit, j]
                rest = 0.0 if pinned[j] else q[n, j] - losses.centre[fit, j]
                for i in range(d):
                    rest -= 0.0 if bound[i] else jacobian[n, i, j] * step[n, i]
                system[j, m] = scale * rest
                for k in range(m):
                    coupling = 0.0
                    for i in range(d):
                        coupling += jacobian[n, i, j] * mobility[i] * jacobian[n, i, k]
                    system[j, k] = scale * coupling
                if pinned[j]:
                    system[j, j] = system[j, j] * (1 + 1e-15) + 1e-30
                else:
                    system[j, j] += 1
                    system[j, m] += weight * _line(losses, fit, j, segment[j])[0]
            _solve(system, force)

            curvature = 0.0
            for i in range(d):
                pull = damping[n, i] * step[n, i]
                for j in range(m):
                    pull += jacobian[n, i, j] * force[j]
                direction[i] = -pull * mobility[i]
                curvature += damping[n, i] * direction[i] * direction[i]
            for j in range(m):
                motion[j] = 0.0
                for i in range(d):
                    motion[j] += jacobian[n, i, j] * direction[i]
                curvature += 2 * losses.stiffness[fit, j] * motion[j] * motion[j]

            # Walk that way. Each knot passed makes the slope steeper, and brings the stop nearer.
            stop, edge, hit = 1.0, 1.0, -1
            for i in range(d):
                room = (direction[i] > 0) - cube[n, i] - step[n, i]
                if abs(direction[i]) > 1e-13 and room / direction[i] < edge:
                    edge, hit = room / direction[i], i
            while True:
                reach, form, wall, way = stop if stop < edge else edge, -1, 0, 0
                for j in range(m):
                    if not pinned[j] and abs(motion[j]) > 1e-9:
                        side = 1 if motion[j] > 0 else -1
                        knot = _wall(losses, fit, j, segment[j], side)
                        if (losses.knots[knot] - q[n, j]) / motion[j] < reach:
                            reach = (losses.knots[knot] - q[n, j]) / motion[j]
                            form, wall, way = j, knot, side
                if form < 0:
                    if hit >= 0 and edge <= stop:
                        bound[hit] = 1 if direction[hit] > 0 else -1
                    break
                jump = _line(losses, fit, form, wall)[0] - _line(losses, fit, form, wall - 1)[0]
                stop -= weight * jump * abs(motion[form]) / curvature
                if stop <= reach:
                    pinned[form] = way
                    break
                segment[form] = wall - (way < 0)
            for i in range(d):
                step[n, i] += reach * direction[i]
            for j in range(m):
                q[n, j] += reach * motion[j]
            if reach < 1:
                continue

            # Release the pin that holds back the most, or finish.
            most, release, beyond = 1e-11, -1, 0
            for j in range(m):
                if pinned[j]:
                    wall = _wall(losses, fit, j, segment[j], pinned[j])
                    offset = q[n, j] - losses.centre[fit, j]
                    slope = force[j] - 2 * losses.stiffness[fit, j] * offset
                    for side in range(2):
                        gain = (slope - weight * _line(losses, fit, j, wall - side)[0]) * (1 - 2 * side)
                        if gain > most:
                            most, release, beyond = gain, j, wall - side
            for i in range(d):
                pull, size = damping[n, i] * step[n, i], 1.0
                for j in range(m):
                    pull += jacobian[n, i, j] * force[j]
                    size += abs(jacobian[n, i, j])
                if bound[i] * pull / size > most:
                    most, release = bound[i] * pull / size, m + i
            if release < 0:
                break
            if release < m:
                pinned[release], segment[release] = 0, beyond
            else:
                bound[release - m] = 0


@helper
def _solve(system: np.ndarray, out: np.ndarray) -> None:
    """Gaussian elimination on [A | b]. A is a row-scaled positive matrix, so it needs no pivots."""
    m = len(system)
    for j in range(m):
        for k in range(j + 1, m):
            factor = system[k, j] / system[j, j]
            for column in range(j + 1, m + 1):
                system[k, column] -= factor * system[j, column]
    for j in range(m - 1, -1, -1):
        out[j] = system[j, m]
        for k in range(j + 1, m):
            out[j] -= system[j, k] * out[k]
        out[j] /= system[j, j]
