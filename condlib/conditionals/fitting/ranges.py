"""How far each parameter can move without making the fit worse."""

import numpy as np

from condlib.conditionals.fitting.descent import descend
from condlib.conditionals.fitting.losses import Losses, sample_losses
from condlib.conditionals.fitting.search import best_points
from condlib.conditionals.model import Model

PULL = 1e-3  # the most error, in points, that a move across a parameter's whole range may add
IDENTIFIED_WITHIN = 0.02  # as a share of the parameter's range


def parameter_ranges(model: Model, losses: Losses) -> np.ndarray:
    """Each parameter's least and greatest value over equally good fits, (2, parameters, fits).

    The parameter joins the predictions as a fifth output, and is pulled gently each way from the
    best fit. Equally good fits that no path of such fits leads to are not found.
    """
    best = best_points(model, losses)
    fits, use = np.arange(len(best)), np.ones((len(best), 2), dtype=bool)
    ends = np.empty((2, len(model.bounds), len(best)))
    for index, (low, high) in enumerate(model.bounds.values()):

        def outputs(cube: np.ndarray, i: int = index, scale: float = high - low) -> np.ndarray:
            theta = model.from_cube(cube)
            return np.vstack([model.predict(theta), theta[i] / scale])

        for side, goal in enumerate([low / (high - low) - 1, high / (high - low) + 1]):
            # A strong pull gets there quickly, and a gentle one gives back what cost too much.
            far = descend(
                outputs, _pulled(losses, goal, 30 * PULL), fits, best[:, None], use[:, :1]
            )
            starts = np.stack([best, far], axis=1)
            end = descend(outputs, _pulled(losses, goal, PULL), fits, starts, use, rounds=60)
            ends[side, index] = model.from_cube(end.T)[index]
    return ends


def identified(model: Model, predictions: np.ndarray) -> np.ndarray:
    """Whether predictions (fits, 4; NaN for no form) fix each parameter, (parameters, fits)."""
    rounded = np.nan_to_num(predictions.round(1), nan=-1)
    distinct, copies = np.unique(rounded, axis=0, return_inverse=True)
    targets = np.where(distinct < 0, np.nan, distinct)[..., None]
    least, greatest = parameter_ranges(model, sample_losses(targets))
    width = np.diff(np.reshape(list(model.bounds.values()), (-1, 2)))
    return (greatest - least < IDENTIFIED_WITHIN * width)[:, copies]


def _pulled(losses: Losses, goal: float, pull: float) -> Losses:
    """The losses without their tie-break, plus a fifth term that is least at `goal`."""

    def extend(array: np.ndarray, value: float) -> np.ndarray:
        return np.concatenate([array, np.full_like(array[:, :1], value)], axis=1)

    return Losses(
        knots=np.append(losses.knots, [-np.inf, np.inf]),
        below=np.append(losses.below, [0, 0]),
        total=np.append(losses.total, [0, 0]),
        first=extend(losses.first, len(losses.knots)),
        last=extend(losses.last, len(losses.knots) + 1),
        held_out=extend(losses.held_out, np.nan),
        weight=losses.weight,
        centre=extend(losses.centre, goal),
        stiffness=extend(0 * losses.stiffness, pull / 3),
    )
