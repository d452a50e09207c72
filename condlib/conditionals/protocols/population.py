"""One group's hierarchical fit, and the answers that it expects of people.

The priors are normal on the unbounded scale. A parameter's cells share a mean, which is weakly
known, and differ around it.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array
from scipy.special import softmax

from condlib.conditionals.protocols.design import Design
from condlib.errors import InputError
from condlib.inference.latent import Latent, normal_draws
from condlib.inference.optimise import minimise, one_round

MEAN_SD, CELL_SD, LOADING_SD = 2.0, 1.5, 1.5
FRESH_DRAWS = 2048  # for predictions, so that they owe nothing to the draws of the fit
MOST_TERMS = 10_000_000  # distinct observations × draws
BATCH = 1500  # settings × draws
STEP = 1e-6
NO_EFFECT = 1e-6  # a change in an endorsement, per unit of a coordinate


class Population:
    def __init__(self, design: Design, train: np.ndarray, factors: int, draws: int) -> None:
        """Fit the answers that `train` marks."""
        self.design, group, scale = design, design.group, design.scale
        code = ((design.setting * 4 + group.form) * scale.points + design.value)[train]
        distinct, observation = np.unique(code, return_inverse=True)
        if len(distinct) * draws > MOST_TERMS:
            raise InputError(
                f"One group has {len(distinct):,} distinct pairs of a question and an answer, and "
                f"the limit is {MOST_TERMS // draws:,}. Round any input that has many values."
            )
        person = np.unique(group.person[train], return_inverse=True)[1]
        question, self._value = np.divmod(distinct, scale.points)
        self._setting, self._form = np.divmod(question, 4)
        sizes = design.sizes[: len(design.by)]
        means, sds = np.reshape(list(scale.noise.values()), (-1, 2)).T
        blocks = [np.linalg.inv(MEAN_SD**2 + CELL_SD**2 * np.eye(size)) for size in sizes]
        alike = Latent(
            self._likelihood,
            csr_array((np.ones(len(code)), (person, observation))),
            self._setting,
            design.cells,
            design.varies,
            normal_draws(0, 1),
            prior_mean=np.r_[np.zeros(sum(sizes)), means],
            prior_precision=block_diag(*blocks, np.diag(sds**-2)),
            loading_sd=LOADING_SD,
        )
        tolerance = self._tolerance = max(1e-3, 1e-6 * len(code))  # in nats
        x = minimise(alike.objective, alike.hessian, alike.prior_mean, tolerance).x
        self.latent = replace(alike, z=normal_draws(min(factors, design.varies.sum()), draws))
        start = self.latent.start_from(x)
        self.minimum = minimise(self.latent.objective, self.latent.hessian, start, tolerance)
        self.means, self.loadings, _ = self.latent.split(self.minimum.x)

    def refitted(self, times: np.ndarray, seed: int) -> np.ndarray:
        """How x moves if each person is taken so many times, and the draws are other ones."""
        (x, _, root, _), (factors, draws) = self.minimum, self.latent.z.shape
        counts = self.latent.counts[np.arange(len(times)).repeat(times)]
        other = replace(self.latent, counts=counts, z=normal_draws(factors, draws, seed))
        return one_round(other.objective, self.latent.unslid(x), root, self._tolerance) - x

    def _likelihood(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A few settings at a time, which keeps the arrays in the processor's cache."""
        design, p, size = self.design, len(self.design.by), max(BATCH // u.shape[2], 1)
        kind = design.scale.precision
        result: np.ndarray = np.empty((1 + len(u), len(self._value), u.shape[2]), kind)
        for first in range(0, u.shape[1], size):
            settings = slice(first, first + size)
            rows = slice(*np.searchsorted(self._setting, [first, first + size]))
            own = self._form[rows], self._setting[rows] - first
            probes = u[:p, None, settings] + STEP * np.eye(p, p + 1)[..., None, None]
            *moved, q = design.q(probes, settings).swapaxes(0, 1)
            chance, (in_q, *in_noise) = design.scale.probability(
                self._value[rows], q.astype(kind)[own], u[p:, 0], slopes=True
            )
            in_u = [((one - q) / STEP).astype(kind)[own] * in_q for one in moved]
            np.stack([np.log(chance), *in_u, *in_noise], out=result[:, rows])
        return result[0], result[1:]

    @cached_property
    def undetermined(self) -> np.ndarray:
        """Orthonormal directions of x that change none of the typical person's endorsements."""
        design, p = self.design, len(self.design.by)
        form, setting = np.unique([self._form, self._setting], axis=1)
        steps = 1e-4 * np.eye(len(design.cells), p)[..., None, None]
        u = self.means[design.cells][:, None, :, None]
        slopes = ((design.q(u + steps) - design.q(u - steps)) / 2e-4)[form, :, setting, 0]
        places = np.arange(len(form)).repeat(p), design.cells[:p, setting].T.ravel()
        jacobian = csr_array((slopes.ravel(), places), (len(form), sum(design.sizes[:p])))
        size, directions = np.linalg.eigh((jacobian.T @ jacobian).toarray())
        rest = len(self.minimum.x) - len(size)
        return np.pad(directions[:, size < NO_EFFECT**2], [(0, rest), (0, 0)])

    def distributions(self, people: np.ndarray, own_answers: bool) -> np.ndarray:
        """P of each value for each answer of those people, shape (answers, points).

        It allows for how people differ and for how well the parameters are known. With
        `own_answers`, it is conditioned on the person's answers to their other tasks.
        """
        design, group = self.design, self.design.group
        means = self.latent.plausible_means(self.minimum, self.undetermined, FRESH_DRAWS)
        effects = self.loadings @ normal_draws(self.loadings.shape[1], FRESH_DRAWS, seed=1)
        result, asked = [], None
        for start, stop in np.searchsorted(group.person, [people, people + 1]).T:
            rows = slice(start, stop)
            questions = np.array([design.setting[rows], group.form[rows]])
            if asked is None or not np.array_equal(questions, asked):
                table, asked = self.chances(questions[0], questions[1], means, effects), questions
                anybody = table.mean(axis=2, dtype=float)
            if own_answers:
                log_p = np.log(table[np.arange(stop - start), design.value[rows]], dtype=float)
                weights = softmax((group.task[rows, None] != group.task[rows]) @ log_p, axis=1)
            result.append(np.einsum("avd,ad->av", table, weights) if own_answers else anybody)
        whole = np.concatenate(result)
        return whole / whole.sum(axis=1, keepdims=True)

    def chances(
        self, setting: np.ndarray, form: np.ndarray, means: np.ndarray, effects: np.ndarray
    ) -> np.ndarray:
        """P (questions, points, d), given means (cells, d) and effects (coordinates, d)."""
        design, (settings, which) = self.design, np.unique(setting, return_inverse=True)
        u = means[design.cells[:, settings]] + effects[:, None]
        q, noise = design.q(u, settings)[form, which], u[len(design.by) :, 0]
        values = np.arange(design.scale.points)[:, None]
        return np.stack([design.scale.probability(v, q, noise)[0] for v in values], axis=1)
