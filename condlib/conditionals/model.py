"""Declaring a model, a function from named parameters to four probabilities, and evaluating it."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from condlib.errors import InputError, check_choice
from condlib.inference.model import Function, Model
from condlib.inference.space import FLOOR, Space

FORMS = ("MP", "AC", "DA", "MT")
MAX_PARAMETERS = 12
ROUNDING = 1e-5  # by which a ratio of differences may leave the scale near an edge
CELL = 6  # in points: predictions this close count as alike when a model is explored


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
    ranges = valid if isinstance(valid, Mapping) else {}
    free = dict.fromkeys(inspect.signature(function).parameters, (0.0, 1.0))
    for parameter in [*(bounds or {}), *sum_to_one, *ranges]:
        check_choice(f"parameter of model {name}:", parameter, free)
    free |= bounds or {}
    if len(free) > MAX_PARAMETERS:
        raise InputError(f"Model {name} has more than {MAX_PARAMETERS} parameters.")
    for parameter, pair in free.items():
        if np.shape(pair) != (2,) or not -np.inf < pair[0] < pair[1] < np.inf:
            raise InputError(f"Model {name}: bounds of {parameter} must be finite, (low, high).")
    if sum_to_one:
        free |= {n: (max(free[n][0], FLOOR), free[n][1]) for n in sum_to_one}
        least, most = np.sum([free[n] for n in sum_to_one], axis=0)
        if not least < 1 < most or set(sum_to_one) & set(ranges):
            raise InputError(
                f"Model {name}: sum_to_one needs two or more parameters whose bounds allow a sum "
                "of one, and which have no valid= range."
            )
    return Model(function, free, name=name, sum_to_one=tuple(sum_to_one), valid=valid)


class Equations(Space):
    """A model that has been tried across its region. Predictions have shape (4 forms, ...)."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.memo: dict[Any, Any] = {}  # what fitting has worked out that depends on no fold
        cube = np.random.default_rng(0).uniform(-0.1, 1.1, (self.dimensions, 2000))
        self.at(cube.clip(0, 1))  # so that a mistake shows before any fitting
        if self._has_plateaus():
            self.concentrate(lambda theta: one_per_cell(self.predict(theta)))

    def raw(self, theta: np.ndarray) -> np.ndarray:
        """The function's values as they come, on the 0-1 scale."""
        result = self.call(self.model.function, self.named(theta))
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
        values = self.raw(theta)
        if not -ROUNDING <= values.min() <= values.max() <= 1 + ROUNDING:
            form, *where = np.argwhere(~(np.abs(values - 0.5) <= 0.5 + ROUNDING))[0]
            point = self.named(theta[:, *where]).items()
            raise InputError(
                f"Model {self.name} returns {values[form, *where]:.6g} for {FORMS[form]} at "
                f"{', '.join(f'{name}={value:.4g}' for name, value in point)}, which is not a "
                "probability from 0 to 1. Correct it, or narrow its bounds= or valid= region."
            )
        return 100 * values.clip(0, 1)

    def at(self, cube: np.ndarray) -> np.ndarray:
        """The endorsements at points of the unit cube."""
        return self.predict(self.from_cube(cube))

    def clipped(self, theta: np.ndarray) -> np.ndarray:
        """Endorsements at averaged parameters, which can leave the valid region and the scale."""
        values = self.raw(theta)
        if np.isnan(values).any():
            raise InputError(
                f"Model {self.name} is undefined at some averaged parameters, which lie outside "
                "its valid region. Use the pooled protocol, which stays inside."
            )
        return (100 * values.clip(0, 1)).round(6)

    def _has_plateaus(self) -> bool:
        """Whether a step often changes nothing, as on the flat tails of a logistic curve."""
        d, step = self.dimensions, 0.01
        cube = np.random.default_rng(0).uniform(0.1, 0.9, (d, 1, 500))
        predictions = self.at(cube + step * np.eye(d, d + 1)[..., None])
        change = np.abs(predictions[:, :-1] - predictions[:, -1:]).max(axis=0)
        return bool(((change < 1e-4).mean(axis=1) > 0.05).any())


def one_per_cell(predictions: np.ndarray) -> np.ndarray:
    """The first of each set of alike predictions, (4, n), by position."""
    cells = 256 ** np.arange(4) @ np.round(predictions / CELL).astype(int)
    return np.sort(np.unique(cells, return_index=True)[1])
