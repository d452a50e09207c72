"""One exact step of the descent:

    δ = argmin  loss(q + Jδ) + ½ Σ_i damping_i δ_i²,    with x + δ inside the unit cube.

An active-set method. It aims at the optimum for the present segments, and walks that way until a
kink pins a prediction or a face pins a parameter. On arriving, it releases the pin that holds back
the most, until none does. Indices i run over the d parameters, and j and k over the m predictions.
"""

from typing import NamedTuple

import numpy as np

from condlib.conditionals.solver.kernels import compiled, inlined, line, next_kink, segment_of
from condlib.conditionals.solver.losses import Losses

MOST_WALKS = 60
LEAP_AFTER = 12  # kinks passed one by one. Answers with decimals make thousands of them
# Anything smaller is rounding: a parameter's move, a prediction's, and a pin's pull.
LEAST_DIRECTION, LEAST_MOTION, LEAST_PULL = 1e-13, 1e-9, 1e-11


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
    arrival: np.ndarray  # per prediction: how far along `direction` it meets its `kink`
    direction: np.ndarray  # per parameter
    mobility: np.ndarray  # per parameter: 1 / damping, or 0 on a face
    segment: np.ndarray  # per prediction
    kink: np.ndarray  # per prediction: the one that it meets next, or −1 if that is not known
    origin: np.ndarray  # per prediction: its segment when the walk began
    landing: np.ndarray  # per prediction: its segment after a leap
    pinned: np.ndarray  # per prediction: 1 or −1 if a kink stopped it rising or falling
    face: np.ndarray  # per parameter: 1 or −1 at its upper or lower bound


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
    """`step`, zero on entry, becomes δ, and q becomes q + Jδ.

    Shapes: cube, damping and step (n, d); q (n, m); jacobian (n, d, m).
    """
    d, m = jacobian.shape[1:]
    system, x, k = np.empty((m, m + 1)), np.empty((5, m + d)), np.empty((6, m + d), np.intp)
    work = Work(system, x[0], x[1], x[2], x[3], x[4], k[0], k[1], k[2], k[3], k[4], k[5])
    for n in range(len(fits)):
        task = Step(fits[n], cube[n], jacobian[n], damping[n], q[n], step[n])
        for j in range(m):
            work.segment[j], work.pinned[j] = segment_of(losses, fits[n], j, q[n, j]), 0
        for i in range(d):
            work.face[i] = np.intp(cube[n, i] >= 1) - np.intp(cube[n, i] <= 0)
        for _ in range(MOST_WALKS):
            _find_forces(losses, task, work)
            arrived = _walk(losses, task, work, _aim(losses, task, work))
            if arrived and not _release(losses, task, work):
                break


@inlined
def _find_forces(losses: Losses, task: Step, work: Work) -> None:
    """A pinned prediction must stay where it is. On a free one, the force is the loss's slope."""
    fit, _, jacobian, damping, q, step = task
    d, m = jacobian.shape
    system = work.system
    for i in range(d):
        work.mobility[i] = 0.0 if work.face[i] else 1 / damping[i]
    for j in range(m):
        scale = 1.0 if work.pinned[j] else 2 * losses.stiffness[fit, j]
        rest = 0.0 if work.pinned[j] else q[j] - losses.centre[fit, j]
        for i in range(d):
            rest -= 0.0 if work.face[i] else jacobian[i, j] * step[i]
        system[j, m] = scale * rest
        for k in range(m):
            coupling = 0.0
            for i in range(d):
                coupling += jacobian[i, j] * work.mobility[i] * jacobian[i, k]
            system[j, k] = scale * coupling
        if work.pinned[j]:
            system[j, j] = system[j, j] * (1 + 1e-15) + 1e-30  # pins can be redundant
        else:
            system[j, j] += 1
            system[j, m] += losses.weight[fit] * line(losses, fit, j, work.segment[j])[0]
    _solve(system, work.force)


@inlined
def _aim(losses: Losses, task: Step, work: Work) -> float:
    """Point `direction` at the optimum for the present pins, and return the curvature that way."""
    fit, _, jacobian, damping, _, step = task
    d, m = jacobian.shape
    curvature = 0.0
    for i in range(d):
        pull = damping[i] * step[i]
        for j in range(m):
            pull += jacobian[i, j] * work.force[j]
        work.direction[i] = -pull * work.mobility[i]
        curvature += damping[i] * work.direction[i] * work.direction[i]
    for j in range(m):
        motion = 0.0
        for i in range(d):
            motion += jacobian[i, j] * work.direction[i]
        curvature += 2 * losses.stiffness[fit, j] * motion * motion
        work.motion[j] = 0.0 if work.pinned[j] or abs(motion) <= LEAST_MOTION else motion
        work.origin[j], work.kink[j], work.arrival[j] = work.segment[j], -1, np.inf
    return curvature


@inlined
def _walk(losses: Losses, task: Step, work: Work, curvature: float) -> bool:
    """Go that way for as long as the loss falls, and pin what stops it. True if nothing did."""
    d, m = task.jacobian.shape
    edge, blocked = _nearest_face(task, work)
    stop, passed, limit = 1.0, 0, edge
    while True:
        j = _nearest_kink(losses, task, work)
        reach, rising, before = work.arrival[j], work.motion[j] > 0, work.segment[j]
        if not (reach < stop and reach < edge):
            reach = stop if stop < edge else edge
            if blocked >= 0 and edge <= stop:
                work.face[blocked] = 1 if work.direction[blocked] > 0 else -1
            break
        work.segment[j], work.kink[j] = work.kink[j] if rising else work.kink[j] - 1, -1
        stop = _lowest_point(losses, task.fit, work, work.segment, curvature)
        if stop <= reach:
            work.segment[j], work.pinned[j] = before, 1 if rising else -1
            break
        passed += 1
        if passed > LEAP_AFTER:
            leap = (reach + (stop if stop < limit else limit)) / 2
            beyond = _look_ahead(losses, task, work, leap, curvature)
            if beyond > leap > reach:
                stop = beyond
                for k in range(m):
                    work.segment[k], work.kink[k] = work.landing[k], -1
            else:
                limit = leap
    for i in range(d):
        task.step[i] += reach * work.direction[i]
    for j in range(m):
        task.q[j] += reach * work.motion[j]
    return reach >= 1


@inlined
def _nearest_face(task: Step, work: Work) -> tuple[float, int]:
    """How much of the walk fits inside the cube, and the parameter that limits it, if any."""
    edge, blocked = 1.0, -1
    for i in range(len(task.cube)):
        room = (work.direction[i] > 0) - task.cube[i] - task.step[i]
        if abs(work.direction[i]) > LEAST_DIRECTION and room / work.direction[i] < edge:
            edge, blocked = room / work.direction[i], i
    return edge, blocked


@inlined
def _nearest_kink(losses: Losses, task: Step, work: Work) -> int:
    """The prediction that meets a kink first."""
    first = 0
    for j in range(len(task.q)):
        if work.kink[j] < 0 and work.motion[j]:
            work.kink[j] = next_kink(losses, task.fit, j, work.segment[j], work.motion[j] > 0)
            work.arrival[j] = (losses.knots[work.kink[j]] - task.q[j]) / work.motion[j]
        first = j if work.arrival[j] < work.arrival[first] else first
    return first


@inlined
def _look_ahead(losses: Losses, task: Step, work: Work, leap: float, curvature: float) -> float:
    """Find the segments at that point of the walk, and the lowest point as seen from there."""
    for j in range(len(task.q)):
        there = segment_of(losses, task.fit, j, task.q[j] + leap * work.motion[j])
        onwards = (there - work.segment[j]) * work.motion[j] > 0  # whatever the rounding
        work.landing[j] = there if onwards else work.segment[j]
    return _lowest_point(losses, task.fit, work, work.landing, curvature)


@inlined
def _lowest_point(
    losses: Losses, fit: int, work: Work, segments: np.ndarray, curvature: float
) -> float:
    """Where the loss stops falling. Each kink passed steepens the slope and brings that nearer."""
    steeper = 0.0
    for j in range(len(work.system)):
        if segments[j] != work.origin[j]:
            rise = line(losses, fit, j, segments[j])[0] - line(losses, fit, j, work.origin[j])[0]
            steeper += rise * work.motion[j]
    return 1 - losses.weight[fit] * steeper / curvature


@inlined
def _release(losses: Losses, task: Step, work: Work) -> bool:
    """Free the prediction or parameter that is held back the most. False if none is."""
    fit, _, jacobian, damping, q, step = task
    d, m = jacobian.shape
    most, chosen, beyond = LEAST_PULL, -1, 0
    for j in range(m):
        if work.pinned[j]:
            kink = next_kink(losses, fit, j, work.segment[j], work.pinned[j] > 0)
            force = work.force[j] - 2 * losses.stiffness[fit, j] * (q[j] - losses.centre[fit, j])
            for side, segment in ((1, kink), (-1, kink - 1)):
                gain = side * (force - losses.weight[fit] * line(losses, fit, j, segment)[0])
                if gain > most:
                    most, chosen, beyond = gain, j, segment
    for i in range(d):
        pull, size = damping[i] * step[i], 1.0
        for j in range(m):
            pull += jacobian[i, j] * work.force[j]
            size += abs(jacobian[i, j])
        if work.face[i] * pull / size > most:
            most, chosen = work.face[i] * pull / size, m + i
    if chosen >= m:
        work.face[chosen - m] = 0
    elif chosen >= 0:
        work.pinned[chosen], work.segment[chosen] = 0, beyond
    return chosen >= 0


@inlined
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
