"""The values that an answer can take, and their probabilities given a model's endorsement q.

A two-valued answer is Bernoulli(q). A graded one is of one of four kinds: logistic around q and
censored at the ends; 100 with probability q, else 0; the middle of the scale; or any value alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

MOST_POINTS = 11
CERTAIN = 1e-9  # no answer is less likely than this
LEAST_WIDTH = 0.1  # of the logistic, in steps of the scale
NOISE = {  # the unbounded coordinates of graded answers, with their priors' means and sds
    "all_or_none": (-1.5, 1.5),  # log odds against the logistic kind
    "middle": (-2.5, 1.5),
    "guess": (-2.5, 1.5),
    "width": (-2.5, 1.0),  # the log of the logistic's scale, as a share of the whole scale
}


@dataclass(frozen=True)
class Scale:
    points: int
    rounded: bool = False  # whether the answers are finer, and scored to the nearest ten

    @classmethod
    def of(cls, answers: np.ndarray, stated: int | None = None) -> "Scale":
        """The stated scale, or else the coarsest that holds all of the answers."""
        distinct = np.unique(answers)
        for points in [stated] if stated else range(2, MOST_POINTS + 1):
            steps = distinct / 100 * (points - 1)
            if points <= MOST_POINTS and (np.abs(steps - steps.round()) < 0.005 * points).all():
                return cls(points)
        return cls(MOST_POINTS, rounded=True)

    @property
    def values(self) -> np.ndarray:
        return np.linspace(0, 100, self.points)

    @property
    def noise(self) -> dict[str, tuple[float, float]]:
        return NOISE if self.points > 2 else {}

    @property
    def precision(self) -> type:
        """Single precision is ample for graded answers, and several times as fast."""
        return np.float32 if self.points > 2 else np.float64

    def index(self, answers: np.ndarray) -> np.ndarray:
        """The nearest value's position. Halves round up."""
        return np.floor(answers * (self.points - 1) / 100 + 0.5 + 1e-9).astype(int)

    def prediction(self, probabilities: np.ndarray) -> np.ndarray:
        """From (..., points): the median, or 100 q for two values."""
        if self.points == 2:
            return 100 * probabilities[..., 1]
        return self.values[(probabilities.cumsum(axis=-1)[..., :-1] < 0.5).sum(axis=-1)]

    def probability(
        self, value: np.ndarray, q: np.ndarray, noise: np.ndarray, slopes: bool = False
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """P of the values at positions (n,), given q (n, d) and the noise's coordinates (4, d).

        With `slopes`, also the derivatives of log P: in q, then in each of those coordinates.
        """
        last = self.points - 1
        if last == 1:
            p = np.where(value[:, None], q, 1 - q) + CERTAIN
            return p, [(2 * value[:, None] - 1) / p] * slopes
        q, noise = q.astype(self.precision, copy=False), noise.astype(self.precision)
        near, extreme, middle, guess = softmax(np.vstack([0 * noise[0], noise[:3]]), axis=0)
        free_width = np.exp(noise[3].clip(max=5))
        width = LEAST_WIDTH / last + free_width
        lower, upper, top, bottom, central = self._constants[:, value, None]
        # The logistic distribution function at an edge is (1 + tanh(edge − q, in two widths)) / 2.
        a, b = (lower - q) / (2 * width), (upper - q) / (2 * width)
        below, above = np.tanh(a), np.tanh(b)
        kinds = [extreme * (bottom + (top - bottom) * q), middle * central, guess / self.points]
        p = near / 2 * (above - below) + kinds[0] + kinds[1] + (kinds[2] + CERTAIN)
        if not slopes:
            return p, []
        below, above, share = below * below - 1, above * above - 1, near / (4 * width) / p
        in_q = share * (above - below) + extreme * (top - bottom) / p
        in_weights = [kind / p - w for kind, w in zip(kinds, (extreme, middle, guess), strict=True)]
        return p, [in_q, *in_weights, share * (b * above - a * below) * (2 * free_width)]

    @cached_property
    def _constants(self) -> np.ndarray:
        """Per value: its edges, and its share of the scale's top, bottom and middle."""
        last, position = self.points - 1, np.arange(self.points)
        # Whole points that round up from 5 stand for anything from 4.5.
        edges = np.r_[-1e6, (position[:-1] + 0.5) / last - 0.005 * self.rounded, 1e6]
        central = np.maximum(1 - np.abs(position - last / 2), 0)
        return np.array(
            [edges[:-1], edges[1:], position == last, position == 0, central], np.float32
        )


def padded(probabilities: np.ndarray) -> np.ndarray:
    """With zeros up to the finest scale, so that groups with different scales fit one array."""
    before = [(0, 0)] * (probabilities.ndim - 1)
    return np.pad(probabilities, [*before, (0, MOST_POINTS - probabilities.shape[-1])])
