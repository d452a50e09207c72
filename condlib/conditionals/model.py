"""Declaring a model: a function from named parameters to four probabilities, and its region."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from condlib.conditionals.data import FORMS
from condlib.errors import InputError, check_choice

FLOOR = 1e-6  # the least share of a whole, so that ratios of shares stay defined
MARGIN = 1e-9  # bounds are open by this fraction, so that 0/0 on a bound is no error
MAX_PARAMETERS = 12

Function = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Model:
    """A cognitive model, as made by `@condlib.model`. Calling it calls its function.

    Arrays of parameters have shape (parameters, ...), and predictions (4, ...), in FORMS order.
    """

    function: Function
    name: str
    bounds: dict[str, tuple[float, float]]
    sum_to_one: tuple[str, ...] = ()
    ranges: Mapping[str, Function] = field(default_factory=dict)
    is_valid: Function | None = None
    # A copy sent to a worker equals the original, and so finds what the worker has cached for it.
    identity: UUID = field(default_factory=uuid4)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(self.bounds)})"

    @property
    def dimensions(self) -> int:
        """The number of free parameters."""
        return len(self.bounds) - bool(self.sum_to_one)

    @property
    def shares(self) -> np.ndarray:
        """Per parameter, whether it is one of those that sum to one."""
        return np.isin(list(self.bounds), self.sum_to_one)

    def equations(self, theta: np.ndarray) -> np.ndarray:
        """The function's values as they come, on the 0-1 scale."""
        result = self._apply(self.function, dict(zip(self.bounds, theta, strict=True)))
        values = np.empty((len(FORMS), *theta.shape[1:]))
        try:
            for row, form in enumerate(FORMS):
                values[row] = result[form]
        except (KeyError, IndexError, TypeError, ValueError):
            raise InputError(
                f"Model {self.name} returns no probability for {form}. It must return a dict "
                f"with the keys {', '.join(FORMS)}, each a number or shaped like the parameters."
            ) from None
        return values

    def predict(self, theta: np.ndarray) -> np.ndarray:
        """Endorsements from 0 to 100, for parameters inside the valid region."""
        values = self.equations(theta)
        slack = 1e-5  # rounding error, in ratios of differences near an edge
        if not -slack <= values.min() <= values.max() <= 1 + slack:
            form, *where = np.argwhere(~(np.abs(values - 0.5) <= 0.5 + slack))[0]
            point = zip(self.bounds, theta[:, *where], strict=True)
            raise InputError(
                f"Model {self.name} returns {values[form, *where]:.6g} for {FORMS[form]} at "
                f"{', '.join(f'{name}={value:.4g}' for name, value in point)}, which is not a "
                "probability from 0 to 1. Correct it, or narrow its bounds= or valid= region."
            )
        return 100 * values.clip(0, 1)

    def predict_from_cube(self, cube: np.ndarray) -> np.ndarray:
        return self.predict(self.from_cube(cube))

    def check(self) -> None:
        """Try the model across its valid region, so that a mistake shows before any fitting."""
        self.fingerprint()

    def fingerprint(self) -> int:
        """A key for caches. It changes with the predictions, as when a global is reassigned."""
        cube = np.random.default_rng(0).uniform(-0.1, 1.1, (self.dimensions, 2000))
        return hash(self.predict_from_cube(cube.clip(0, 1)).tobytes())

    def contains(self, theta: np.ndarray) -> np.ndarray:
        """Whether each point lies within the bounds and the valid region, up to FLOOR."""
        values = dict(zip(self.bounds, theta, strict=True))
        limits = [
            *self.bounds.items(),
            *((n, self._apply(f, values)) for n, f in self.ranges.items()),
        ]
        if self.sum_to_one:
            values[""] = sum(values[name] for name in self.sum_to_one)
            limits.append(("", (1, 1)))
        slack = 2 * FLOOR
        checks = [
            (low - slack <= values[n]) & (values[n] <= high + slack) for n, (low, high) in limits
        ]
        return np.all(checks, axis=0) & (self._inside(theta) if self.is_valid else True)

    def from_cube(self, cube: np.ndarray) -> np.ndarray:
        """Map the unit cube, shape (dimensions, points), onto the valid parameters."""
        theta = self._within_ranges(cube)
        if self.is_valid is None or (inside := self._inside(theta)).all():
            return theta
        # Invalid points move to the region's edge, so that a search can slide along it.
        good, bad = self._anchor[:, None], theta[:, ~inside]
        for _ in range(52):
            middle = (good + bad) / 2
            valid = self._inside(middle)
            good, bad = np.where(valid, middle, good), np.where(valid, bad, middle)
        theta[:, ~inside] = good
        return theta

    def _within_ranges(self, cube: np.ndarray) -> np.ndarray:
        """Place each parameter within the range that the earlier ones leave it."""
        values: dict[str, Any] = {}
        axes, left = iter(cube), 1.0
        for done, name in enumerate(self.sum_to_one, start=1):
            least, most = np.reshape([self.bounds[n] for n in self.sum_to_one[done:]], (-1, 2)).T
            low = np.maximum(self.bounds[name][0], left - most.sum())
            high = np.minimum(self.bounds[name][1], left - least.sum())
            values[name] = low + next(axes) * (high - low) if least.size else left
            left = left - values[name]
        for name, (low, high) in self.bounds.items():
            if name not in values and name not in self.ranges:
                margin = MARGIN * (high - low)
                values[name] = low + margin + next(axes) * (high - low - 2 * margin)
        for name, limits in self.ranges.items():
            low, high = (np.clip(x, *self.bounds[name]) for x in self._apply(limits, values))
            if np.any(low > high + MARGIN):
                raise InputError(
                    f"Model {self.name}: the valid range of {name} is empty in places."
                )
            values[name] = low + next(axes) * (high - low)
        return np.reshape([values[name] for name in self.bounds], (len(values), cube.shape[1]))

    def _inside(self, theta: np.ndarray) -> np.ndarray:
        return np.asarray(self._apply(self.is_valid, dict(zip(self.bounds, theta, strict=True))))

    @cached_property
    def _anchor(self) -> np.ndarray:
        """A point well inside the valid region."""
        theta = self._within_ranges(np.random.default_rng(0).random((self.dimensions, 100_000)))
        inside = self._inside(theta)
        if inside.dtype != bool or inside.shape != theta.shape[1:] or not inside.any():
            raise InputError(
                f"Model {self.name}: valid= must be a condition such as a < b, and must hold for "
                "some parameters within the bounds."
            )
        theta = theta[:, inside]
        return theta[:, np.square(theta - theta.mean(axis=1, keepdims=True)).sum(axis=0).argmin()]

    def _apply(self, function: Any, values: Mapping[str, Any]) -> Any:
        """Call one of the user's functions with the parameters that it names."""
        try:
            with np.errstate(all="ignore"):
                return function(**{name: values[name] for name in self._arguments[function]})
        except Exception as error:
            raise InputError(
                f"Model {self.name} failed with {type(error).__name__}: {error} (Its parameters "
                "are NumPy arrays: write np.where, np.exp and & for if, math.exp and and.)"
            ) from error

    @cached_property
    def _arguments(self) -> dict[Function, list[str]]:
        functions = filter(None, [self.function, self.is_valid, *self.ranges.values()])
        return {f: list(inspect.signature(f).parameters) for f in functions}


def model(
    function: Function | None = None,
    *,
    name: str | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    sum_to_one: Sequence[str] = (),
    valid: Function | Mapping[str, Function] | None = None,
) -> Any:
    """Declare a model: a function of its parameters that returns {"MP": ..., "AC": ..., ...}.

    bounds: (low, high) for parameters that do not lie in [0, 1].
    sum_to_one: the names of parameters that are shares of a whole.
    valid: the region in which the model holds. Either a condition, `lambda a, b: a <= b`, or
        ranges that depend on other parameters, `{"b": lambda a: (a, 1)}`, which suit narrow
        regions better.
    """
    if function is None:
        return partial(model, name=name, bounds=bounds, sum_to_one=sum_to_one, valid=valid)
    name = name or function.__name__
    ranges, condition = (valid, None) if isinstance(valid, Mapping) else ({}, valid)
    limits = dict.fromkeys(inspect.signature(function).parameters, (0.0, 1.0))
    for parameter in [*(bounds or {}), *sum_to_one, *ranges]:
        check_choice(f"parameter of model {name}:", parameter, limits)
    limits |= bounds or {}
    if len(limits) > MAX_PARAMETERS:
        raise InputError(f"Model {name} has more than {MAX_PARAMETERS} parameters.")
    for parameter, pair in limits.items():
        if np.shape(pair) != (2,) or not -np.inf < pair[0] < pair[1] < np.inf:
            raise InputError(f"Model {name}: bounds of {parameter} must be finite, (low, high).")
    if sum_to_one:
        limits |= {n: (max(limits[n][0], FLOOR), limits[n][1]) for n in sum_to_one}
        least, most = np.sum([limits[n] for n in sum_to_one], axis=0)
        if not least < 1 < most or set(sum_to_one) & set(ranges):
            raise InputError(
                f"Model {name}: sum_to_one needs two or more parameters whose bounds allow a sum "
                "of one, and which have no valid= range."
            )
    return Model(function, name, limits, tuple(sum_to_one), ranges, condition)
