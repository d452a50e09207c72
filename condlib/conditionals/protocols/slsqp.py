"""θ = argmin Σ |equation(θ) − answer|^power for one person, on the 0-1 scale, by SciPy's SLSQP.

The search is local and ignores the valid region, as that is what reproduces the paper's numbers.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

from condlib.conditionals.model import FORMS, Equations

STEP = float(np.sqrt(np.finfo(float).eps))  # SciPy's own step for SLSQP's finite differences
PRECISION = 1e-4  # in summed error: a restart must gain more
AS_GOOD = 0.9  # the share of the best restart's gain with which another one ties
MARGIN = 1e-4  # of a parameter's width, kept clear of its bounds
UNDEFINED = 1e12  # the error outside a model's valid region, where it may be NaN
RETREAT = np.geomspace(1e-10, 1, 2000)
CANDIDATES = 10_000  # random points, from which restarts are chosen

Answers = tuple[tuple[int, float], ...]  # (form, response) pairs


def fit_people(
    model: Equations, people: list[Answers], start: float, clip: bool, power: int, stalled: float
) -> list[np.ndarray]:
    """Per person, shape (2, parameters): their best fit, and the mean of those that tie with it.

    `start` places each parameter within its range. At 0.5, shares of a whole start equal.
    """
    if not model.names:
        return [np.empty((2, 0))] * len(people)
    shares, widths = model.shares, model.widths
    low = np.where(shares & (model.low < MARGIN), 0, model.low)
    margin = MARGIN * np.where(shares, model.high - low, widths)
    first = _first_point(model, low, start)
    low, high = low + margin, model.high - margin
    whole = {"type": "eq", "fun": lambda x: x[shares].sum() - 1, "jac": lambda _: 1.0 * shares}
    options = {"bounds": Bounds(low, high), "constraints": [whole] if shares.any() else []}
    elsewhere = model.from_cube(np.random.default_rng(0).random((model.dimensions, CANDIDATES)))
    predicted = model.raw(elsewhere)

    at_point, ceiling = _at_point(model, first), high.tolist()

    def fit(answers: Answers) -> np.ndarray:
        pairs = [(FORMS[form], response / 100) for form, response in answers]

        def summed(values: Mapping[str, Any]) -> Any:
            """Of single predictions, or of arrays."""
            total = 0.0
            for form, answer in pairs:
                value = np.minimum(np.maximum(values[form], 0), 1) if clip else values[form]
                miss = abs(value - answer)
                total = total + (miss if power == 1 else miss * miss)
            return total

        def error(theta: np.ndarray) -> float:
            total = summed(at_point(theta))
            return total if total < UNDEFINED else UNDEFINED

        def errors(theta: np.ndarray) -> np.ndarray:
            return np.fmin(summed(dict(zip(FORMS, model.raw(theta), strict=True))), UNDEFINED)

        def gradient(theta: np.ndarray) -> list[float]:
            """SciPy's forward differences, without its overhead."""
            here, moved, slopes = error(theta), theta.copy(), []
            for i, value in enumerate(theta.tolist()):
                moved[i] = beside = value + (-STEP if value + STEP > ceiling[i] else STEP)
                slopes.append((error(moved) - here) / (beside - value))
                moved[i] = value
            return slopes

        def run(x: np.ndarray) -> np.ndarray:
            return minimize(error, x, jac=gradient, method="SLSQP", **options).x

        # SLSQP reports success wherever the error is level: on a plateau, or on a ridge.
        best = run(first)
        on_ridge = (np.abs(best - first) < stalled * widths).all()
        if not (on_ridge or model.focus):
            return np.array([best, best])
        # Each side of a ridge gives up another answer. To favour one would bias the average.
        forms, responses = map(np.array, zip(*answers, strict=True))
        misses = np.abs(predicted[forms] - responses[:, None] / 100)
        order = (misses**power).sum(axis=0).argsort()
        sides = order[np.unique(forms[misses.argmax(axis=0)][order], return_index=True)[1]]
        ends = np.array([best, *map(run, elsewhere.T[sides])])
        gain = errors(best[:, None]) - errors(ends.T)
        chosen = ends[np.argmax(gain > gain.max() - PRECISION)]
        if on_ridge and gain.max() > PRECISION:
            return np.array([chosen, ends[gain >= AS_GOOD * gain.max()].mean(axis=0)])
        # How far along a plateau the fit ended depends on the bounds, and must not reach the mean.
        for axis in np.eye(len(first), dtype=bool) if model.focus else []:
            path = np.where(
                axis[:, None], first[:, None] + np.outer(chosen - first, RETREAT), chosen[:, None]
            )
            chosen = path[:, np.argmax(errors(path) < errors(path)[-1] + PRECISION)]
        return np.array([chosen, chosen])

    with np.errstate(all="ignore"):
        return [fit(answers) for answers in people]


def _at_point(model: Equations, point: np.ndarray) -> Callable[[np.ndarray], Mapping[str, Any]]:
    """The predictions at one point. A model that takes single numbers is far faster on them."""
    function, names, fixed = model.model.function, model.names, model.model.fixed

    def on_numbers(theta: np.ndarray) -> Mapping[str, Any]:
        return function(**{name: theta[i] for i, name in enumerate(names)}, **fixed)

    def on_arrays(theta: np.ndarray) -> Mapping[str, Any]:
        return dict(zip(FORMS, model.raw(theta[:, None])[:, 0], strict=True))

    with suppress(Exception):  # it may index its arguments, as it is entitled to
        if all(np.array_equal(on_numbers(point)[form], on_arrays(point)[form]) for form in FORMS):
            return on_numbers
    return on_arrays


def _first_point(model: Equations, low: np.ndarray, start: float) -> np.ndarray:
    """The start, or a point beside it if a parameter has no effect there."""
    first = low + start * (model.high - low)
    if model.shares.any():
        odds = (start / (1 - start)) ** np.linspace(0, 1, model.shares.sum())
        first[model.shares] = odds / odds.sum()
    if model.focus:
        first = model.from_cube(np.full((model.dimensions, 1), start))[:, 0]
    room = np.minimum(model.high - first, model.widths / 2) * ~model.shares
    uneven = np.linspace(1, 0.8, len(first))  # so that no two parameters stay equal
    points = first[:, None] + np.outer(room * uneven, [0, 0.2, 0.5, 0.8])
    steps = 1e-6 * model.widths[:, None] * np.eye(len(first), len(first) + 1)
    values = model.raw(points[:, None] + steps[..., None])
    effective = np.abs(values[:, :-1] - values[:, -1:]).max(axis=0) > 1e-9
    return points[:, effective.sum(axis=0).argmax()]
