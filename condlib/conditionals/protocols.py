"""The ways to get each fold's parameters, shape (parameters, folds), without its answers."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import ClassVar

import numpy as np

from condlib.conditionals.fitting.losses import Losses, sample_losses, squared
from condlib.conditionals.fitting.search import best_parameters
from condlib.conditionals.fitting.slsqp import Answers, fit_person
from condlib.conditionals.folds import Folds
from condlib.conditionals.model import Model
from condlib.conditionals.parallel import run_all
from condlib.conditionals.personal import personal_quantiles
from condlib.errors import InputError, check_choice, check_count


@dataclass(frozen=True)
class Pooled:
    """The global minimum of the error over all the other participants' answers."""

    name: ClassVar[str] = "pooled"
    squared: bool = False

    def losses(self, folds: Folds, n_jobs: int | None) -> Losses:
        return squared(folds.losses) if self.squared else folds.losses

    def fit(self, model: Model, folds: Folds, n_jobs: int | None) -> np.ndarray:
        return best_parameters(model, self.losses(folds, n_jobs), n_jobs)


@dataclass(frozen=True)
class Published:
    """The average of the other participants' parameters, each fitted alone by one SLSQP run."""

    name: ClassVar[str] = "published"
    start: float = 0.5  # where each parameter starts, as a share of its range
    clip: bool = False  # whether the fit sees predictions clipped to the scale
    squared: bool = False
    average: str = "mean"

    def __post_init__(self) -> None:
        check_choice("average", self.average, ["mean", "median"])
        if not 0 < self.start < 1:
            raise InputError(f"start must lie between 0 and 1, not {self.start!r}.")

    def fit(self, model: Model, folds: Folds, n_jobs: int | None) -> np.ndarray:
        pairs = list(zip(folds.form.tolist(), folds.response.tolist(), strict=True))
        edges = np.searchsorted(folds.fold, np.arange(len(folds.keys) + 1))
        people = [tuple(pairs[start:stop]) for start, stop in pairwise(edges)]
        fitted = _known_fits(model, model.fingerprint(), self.start, self.clip, self.squared)
        new = sorted(set(people) - fitted.keys())
        jobs = [(model, new[i : i + 50]) for i in range(0, len(new), 50)]
        fits = chain.from_iterable(run_all(self._fit_people, jobs, model.name, n_jobs))
        fitted.update(zip(new, fits, strict=True))
        theta = folds.others(np.array([fitted[person] for person in people]).T, self.average)
        theta[model.shares] /= theta[model.shares].sum(axis=0)  # medians need not sum to one
        return theta

    def _fit_people(self, model: Model, people: list[Answers]) -> list[np.ndarray]:
        return [fit_person(model, one, self.start, self.clip, 1 + self.squared) for one in people]


@lru_cache(maxsize=32)
def _known_fits(model: Model, fingerprint: int, *options: float) -> dict[Answers, np.ndarray]:
    """A person's fit depends on no fold, so it is kept for later analyses of the same answers."""
    return {}


@dataclass(frozen=True)
class Adaptive:
    """The global minimum of the error over answers weighted by their bearing on this person.

    The weights use the person's other tasks: all of them, or `tasks_seen` drawn with `seed`.
    """

    name: ClassVar[str] = "adaptive"
    tasks_seen: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("tasks_seen", self.tasks_seen or 0, least=0)

    def losses(self, folds: Folds, n_jobs: int | None) -> Losses:
        return sample_losses(personal_quantiles(folds, self.tasks_seen, self.seed, n_jobs))

    def fit(self, model: Model, folds: Folds, n_jobs: int | None) -> np.ndarray:
        return best_parameters(model, self.losses(folds, n_jobs), n_jobs)


Protocol = Pooled | Published | Adaptive
PROTOCOLS: dict[str, Protocol] = {
    "pooled": Pooled(),
    "published": Published(),
    "adaptive": Adaptive(),
}
