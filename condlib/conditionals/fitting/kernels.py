"""The search's compiled inner loops. They see losses and numbers, never a model's function."""

from typing import NamedTuple

import numba
import numpy as np

from condlib.conditionals.fitting.losses import Losses

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
# Helpers allocate nothing, and counting references to their arrays would take most of the time.
helper = numba.njit(error_model="numpy", forceinline=True, _nrt=False)  # type: ignore[call-overload]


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
    slope = 2 * losses.below[knot] - losses.below[last]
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
    return (
        losses.weight[fit] * (slope * q + intercept) + losses.stiffness[fit, form] * offset * offset
    )


@helper
def _wall(losses: Losses, fit: int, form: int, knot: int, rising: bool) -> int:
    """The next knot up or down at which this fit's slope changes: held-out answers are none."""
    slope = _line(losses, fit, form, knot)[0]
    knot = knot + 1 if rising else knot
    while losses.first[fit, form] < knot < losses.last[fit, form]:
        if _line(losses, fit, form, knot if rising else knot - 1)[0] != slope:
            break
        knot += 1 if rising else -1
    return knot


@compiled
def evaluate(losses: Losses, fits: np.ndarray, q: np.ndarray, out: np.ndarray) -> None:
    """Add to out[n] the loss of fits[n] at the predictions q[n]."""
    for n in range(len(fits)):
        for j in range(q.shape[1]):
            out[n] += _loss(losses, fits[n], j, _segment(losses, fits[n], j, q[n, j]), q[n, j])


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
                if loss + gap < limit:
                    limit = loss + gap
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


class Step(NamedTuple):
    """One row of the arguments of `linearised_steps`."""

    fit: int
    cube: np.ndarray
    jacobian: np.ndarray
    damping: np.ndarray
    q: np.ndarray
    step: np.ndarray


class Work(NamedTuple):
    """The state of the active-set method."""

    system: np.ndarray  # the linear equations for `force`
    force: np.ndarray  # per prediction: its Lagrange multiplier
    motion: np.ndarray  # per prediction: how it changes along `direction`
    direction: np.ndarray  # per parameter
    scratch: np.ndarray
    segment: np.ndarray  # per prediction: the knot just below it
    wall: np.ndarray  # per prediction: the knot that it reaches next
    origin: np.ndarray  # per prediction: its segment when the walk began
    landing: np.ndarray  # per prediction: its segment after a leap
    pinned: np.ndarray  # per prediction: 1 or −1 if a knot stopped it rising or falling
    bound: np.ndarray  # per parameter: 1 or −1 at its upper or lower bound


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
    x, k = np.empty((4, m + d)), np.empty((6, m + d), np.intp)
    work = Work(np.empty((m, m + 1)), x[0], x[1], x[2], x[3], k[0], k[1], k[2], k[3], k[4], k[5])
    for n in range(len(fits)):
        task = Step(fits[n], cube[n], jacobian[n], damping[n], q[n], step[n])
        for j in range(m):
            work.segment[j], work.pinned[j] = _segment(losses, fits[n], j, q[n, j]), 0
        for i in range(d):
            work.bound[i] = np.intp(cube[n, i] >= 1) - np.intp(cube[n, i] <= 0)
        for _ in range(60):
            arrived = _walk(losses, task, work, _aim(losses, task, work))
            if arrived and not _release(losses, task, work):
                break


@helper
def _aim(losses: Losses, task: Step, work: Work) -> float:
    """Point `direction` at the optimum for the present pins, and return the curvature that way."""
    fit, _, jacobian, damping, q, step = task
    d, m = jacobian.shape
    system, mobility = work.system, work.scratch
    for i in range(d):
        mobility[i] = 0.0 if work.bound[i] else 1 / damping[i]
    for j in range(m):
        # A pinned prediction must stay where it is. On a free one, the force is the loss's slope.
        scale = 1.0 if work.pinned[j] else 2 * losses.stiffness[fit, j]
        rest = 0.0 if work.pinned[j] else q[j] - losses.centre[fit, j]
        for i in range(d):
            rest -= 0.0 if work.bound[i] else jacobian[i, j] * step[i]
        system[j, m] = scale * rest
        for k in range(m):
            coupling = 0.0
            for i in range(d):
                coupling += jacobian[i, j] * mobility[i] * jacobian[i, k]
            system[j, k] = scale * coupling
        if work.pinned[j]:
            system[j, j] = system[j, j] * (1 + 1e-15) + 1e-30  # pins can be redundant
        else:
            system[j, j] += 1
            system[j, m] += losses.weight[fit] * _line(losses, fit, j, work.segment[j])[0]
    _solve(system, work.force)

    curvature = 0.0
    for i in range(d):
        pull = damping[i] * step[i]
        for j in range(m):
            pull += jacobian[i, j] * work.force[j]
        work.direction[i] = -pull * mobility[i]
        curvature += damping[i] * work.direction[i] * work.direction[i]
    for j in range(m):
        work.motion[j] = 0.0
        for i in range(d):
            work.motion[j] += jacobian[i, j] * work.direction[i]
        curvature += 2 * losses.stiffness[fit, j] * work.motion[j] * work.motion[j]
    return curvature


@helper
def _walk(losses: Losses, task: Step, work: Work, curvature: float) -> bool:
    """Go that way for as long as the loss falls, and pin what stops it. True if nothing did."""
    fit, cube, jacobian, _, q, step = task
    d, m = jacobian.shape
    edge, hit, arrival = 1.0, -1, work.scratch
    for i in range(d):
        room = (work.direction[i] > 0) - cube[i] - step[i]
        if abs(work.direction[i]) > 1e-13 and room / work.direction[i] < edge:
            edge, hit = room / work.direction[i], i
    for j in range(m):
        if work.pinned[j] or abs(work.motion[j]) <= 1e-9:
            work.motion[j] = 0.0
        work.origin[j] = work.segment[j]
        work.wall[j], arrival[j] = -1, np.inf
    stop, passed, limit = 1.0, 0, edge
    while True:
        form = 0
        for j in range(m):
            if work.wall[j] < 0 and work.motion[j]:
                work.wall[j] = _wall(losses, fit, j, work.segment[j], work.motion[j] > 0)
                arrival[j] = (losses.knots[work.wall[j]] - q[j]) / work.motion[j]
            form = j if arrival[j] < arrival[form] else form
        reach, wall, rising = arrival[form], work.wall[form], work.motion[form] > 0
        if not (reach < stop and reach < edge):
            reach = stop if stop < edge else edge
            if hit >= 0 and edge <= stop:
                work.bound[hit] = 1 if work.direction[hit] > 0 else -1
            break
        before = work.segment[form]
        work.segment[form], work.wall[form] = wall if rising else wall - 1, -1
        stop = _stop(losses, fit, work, work.segment, curvature)
        if stop <= reach:
            work.segment[form], work.pinned[form] = before, 1 if rising else -1
            break
        passed += 1
        if passed > 12:  # answers with decimals make thousands of knots: leap over them
            leap = (reach + (stop if stop < limit else limit)) / 2
            for j in range(m):
                there = _segment(losses, fit, j, q[j] + leap * work.motion[j])
                onwards = (there - work.segment[j]) * work.motion[j] > 0  # whatever the rounding
                work.landing[j] = there if onwards else work.segment[j]
            beyond = _stop(losses, fit, work, work.landing, curvature)
            if beyond > leap > reach:
                stop = beyond
                for j in range(m):
                    work.segment[j], work.wall[j] = work.landing[j], -1
            else:
                limit = leap
    for i in range(d):
        step[i] += reach * work.direction[i]
    for j in range(m):
        q[j] += reach * work.motion[j]
    return reach >= 1


@helper
def _stop(losses: Losses, fit: int, work: Work, segments: np.ndarray, curvature: float) -> float:
    """Where the loss stops falling. Each knot passed steepens the slope and brings that nearer."""
    steeper = 0.0
    for j in range(len(work.system)):
        if segments[j] != work.origin[j]:
            rise = _line(losses, fit, j, segments[j])[0] - _line(losses, fit, j, work.origin[j])[0]
            steeper += rise * work.motion[j]
    return 1 - losses.weight[fit] * steeper / curvature


@helper
def _release(losses: Losses, task: Step, work: Work) -> bool:
    """Free the pin or bound that holds back the most. False if none does."""
    fit, _, jacobian, damping, q, step = task
    d, m = jacobian.shape
    most, chosen, beyond = 1e-11, -1, 0
    for j in range(m):
        if work.pinned[j]:
            wall = _wall(losses, fit, j, work.segment[j], work.pinned[j] > 0)
            force = work.force[j] - 2 * losses.stiffness[fit, j] * (q[j] - losses.centre[fit, j])
            for side, knot in ((1, wall), (-1, wall - 1)):
                gain = side * (force - losses.weight[fit] * _line(losses, fit, j, knot)[0])
                if gain > most:
                    most, chosen, beyond = gain, j, knot
    for i in range(d):
        pull, size = damping[i] * step[i], 1.0
        for j in range(m):
            pull += jacobian[i, j] * work.force[j]
            size += abs(jacobian[i, j])
        if work.bound[i] * pull / size > most:
            most, chosen = work.bound[i] * pull / size, m + i
    if chosen >= m:
        work.bound[chosen - m] = 0
    elif chosen >= 0:
        work.pinned[chosen], work.segment[chosen] = 0, beyond
    return chosen >= 0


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
