"""The losses of many fits at once. For one fit, with predictions q and training answers y,

    loss(q) = weight × Σ_j Σ_i |y_ij − q_j|  +  Σ_j stiffness_j × (q_j − centre_j)²

over the forms j. The folds of a task share one sorted list of its answers, and each subtracts
its held-out person. Answers are rounded to binary fractions, which makes that subtraction
exact: no bit of a fold's loss depends on the person held out, or on the order of the rows.
"""

from typing import NamedTuple

import numpy as np

TIE_BREAK = 1e-6  # of equally good fits, prefer the one nearest the training medians
RESOLUTION = 2.0**-24


class Losses(NamedTuple):
    knots: np.ndarray  # the distinct answers to each task and form, sorted, between −∞ and ∞
    below: np.ndarray  # per knot, how many of those answers are at or below it
    total: np.ndarray  # per knot, the sum of those answers
    first: np.ndarray  # (fits, forms): where −∞ stands in `knots`
    last: np.ndarray  # (fits, forms): where ∞ stands
    held_out: np.ndarray  # (fits, forms, repeats), padded with NaN
    weight: np.ndarray  # (fits,)
    centre: np.ndarray  # (fits, forms): the training medians
    stiffness: np.ndarray  # (fits, forms)

    @property
    def trained(self) -> np.ndarray:
        """Whether each fit has training answers to each form, shape (fits, forms)."""
        return self.stiffness > 0


def fold_losses(task: np.ndarray, fold: np.ndarray, form: np.ndarray, answer: np.ndarray) -> Losses:
    """One loss per fold: the mean absolute error over the rest of that fold's task.

    The arguments have one entry per answer. A fold is one person's answers to one task.
    """
    fold_task = np.empty(fold.max() + 1, dtype=int)
    fold_task[fold] = task
    return _losses(task * 4 + form, answer, fold_task[:, None] * 4 + np.arange(4), fold * 4 + form)


def sample_losses(samples: np.ndarray) -> Losses:
    """One loss per row of `samples`, shape (fits, forms, answers). NaN is no answer."""
    cells = np.arange(samples.shape[0] * samples.shape[1]).reshape(samples.shape[:2])
    fit, form, _ = given = np.nonzero(~np.isnan(samples))
    return _losses(cells[fit, form], samples[given], cells, np.empty(0, dtype=int))


def squared(losses: Losses) -> Losses:
    """The mean squared error over the same training answers, up to a constant and a factor."""
    size = losses.below[losses.last] - (~np.isnan(losses.held_out)).sum(axis=2)
    mean = (losses.total[losses.last] - np.nansum(losses.held_out, axis=2)) / np.maximum(size, 1)
    # A fiftieth makes its slopes like those of the absolute error, which the search is set for.
    stiffness = size * losses.weight[:, None] / 50
    return losses._replace(weight=0 * losses.weight, centre=mean, stiffness=stiffness)


def _losses(cell: np.ndarray, answer: np.ndarray, cells: np.ndarray, slot: np.ndarray) -> Losses:
    """`cell` is each answer's task and form, `cells` each fit's, and `slot` who holds it out."""
    every = np.arange(cells.max() + 1)
    answer = np.round(answer / RESOLUTION) * RESOLUTION
    cell = np.concatenate([cell, every, every])
    value = np.concatenate([answer, np.full(len(every), -np.inf), np.full(len(every), np.inf)])
    order = np.lexsort((value, cell))
    cell, value, rank = cell[order], value[order], np.argsort(order)[: len(slot)]
    start = np.searchsorted(cell, every)
    real = np.isfinite(value)
    count, total = np.cumsum(real), np.cumsum(np.where(real, value, 0))
    count, total = count - count[start][cell], total - total[start][cell]
    distinct = np.append(value[1:] != value[:-1], True)
    knots = value[distinct]
    first, last = np.flatnonzero(knots == -np.inf)[cells], np.flatnonzero(knots == np.inf)[cells]

    # Where each fold's own answers stand in the sorted list, in rising order.
    order = np.lexsort((rank, slot))
    slot, rank = slot[order], rank[order]
    repeat = np.arange(len(slot)) - np.searchsorted(slot, slot)
    own = np.full((*cells.shape, repeat.max(initial=0) + 1), len(value))
    own.reshape(cells.size, -1)[slot, repeat] = rank

    size = count[distinct][last] - (own < len(value)).sum(axis=2)
    middle = start[cells] + 1 + np.stack([np.maximum(size - 1, 0) // 2, size // 2])
    for position in np.moveaxis(own, 2, 0):
        middle += position <= middle
    answered = size > 0
    return Losses(
        knots,
        count[distinct].astype(float),
        total[distinct],
        first,
        last,
        held_out=np.append(value, np.nan)[own],
        weight=1 / np.maximum(size.sum(axis=1), 1),
        centre=np.where(answered, value[middle].mean(axis=0), 0),
        stiffness=TIE_BREAK * answered / np.maximum(answered.sum(axis=1, keepdims=True), 1),
    )
