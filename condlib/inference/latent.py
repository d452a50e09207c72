"""A likelihood in which people differ. On unbounded coordinates u, for an observation o,

    u = μ[cell of o] + Λ z,    z ~ Normal(0, I) for each person,
    P(person) = Σ_d w_d Π_o P(o | u at z_d),

over fixed quasi-random draws z_d. Everybody shares the draws, so people cost one matrix product.

Many answers tie a person to a single draw, and μ would then seem to be known too well. So the
draws may slide: z_d becomes z_d − m, with w = softmax(z · m). Under exact integration m changes
nothing; here it lets the sampling of people reach the intervals.

Shapes: e coordinates, o distinct observations, s settings (observations with the same u), d draws.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, logsumexp, ndtri, softmax

from condlib.inference.optimise import Minimum

SLIDE_SD = 0.5
BATCH = 500_000  # numbers held at once, which keeps them in the processor's cache
STEP = 1e-3

# From u (e, s, d) to log P (o, d) and its slopes (e, o, d).
Likelihood = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def normal_draws(factors: int, count: int, seed: int = 0) -> np.ndarray:
    """Sobol points (factors, count) with mean 0 and covariance I exactly. One, for no factors."""
    from scipy.stats.qmc import Sobol  # slow to import

    if not factors:
        return np.empty((0, 1))
    z = ndtri(Sobol(factors, rng=seed).random(count)).T
    z -= z.mean(axis=1, keepdims=True)
    return np.linalg.solve(np.linalg.cholesky(z @ z.T / count), z)


@dataclass(frozen=True, eq=False)
class Latent:
    """The parameters x are μ, then the rows of Λ for the coordinates that vary, then m."""

    likelihood: Likelihood
    counts: csr_array  # (people, o)
    setting: np.ndarray  # (o,)
    cells: np.ndarray  # (e, s): positions in μ
    varies: np.ndarray  # (e,): whether people differ in that coordinate
    z: np.ndarray  # (factors, d)
    prior_mean: np.ndarray  # of μ
    prior_precision: np.ndarray  # of μ
    loading_sd: float

    @cached_property
    def loaded(self) -> np.ndarray:
        """Which entries of Λ are free, shape (e, factors)."""
        return self.varies[:, None].repeat(len(self.z), axis=1)

    def start_from(self, means: np.ndarray) -> np.ndarray:
        """An x whose loadings are the principal components of people's effects after one step."""
        slopes = self.likelihood(means[self.cells][..., None])[1][self.varies, :, 0].astype(float)
        information = (slopes * self.counts.mean(axis=0)) @ slopes.T + np.eye(len(slopes))
        effects = np.linalg.solve(information, (self.counts @ slopes.T).T)
        variance, axes = np.linalg.eigh(effects @ effects.T / effects.shape[1])
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1)  # which LAPACK leaves open
        loadings = (axes * np.sqrt(variance.clip(0.01)))[:, ::-1][:, : len(self.z)]
        return np.r_[means, loadings.ravel(), np.zeros(len(self.z))]

    def split(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        means, free, slide = np.split(x, np.cumsum([len(self.prior_mean), self.loaded.sum()]))
        loadings = np.zeros(self.loaded.shape)
        loadings[self.loaded] = free
        return means, loadings, slide

    def unslid(self, x: np.ndarray) -> np.ndarray:
        """With m at 0, for use with other draws."""
        return np.r_[x[: len(x) - len(self.z)], 0 * self.z[:, 0]]

    @cached_property
    def precision(self) -> np.ndarray:
        """Of the normal prior on all of x."""
        sd = np.r_[[self.loading_sd] * self.loaded.sum(), [SLIDE_SD] * len(self.z)]
        whole = np.diag(np.r_[0 * self.prior_mean, sd**-2.0])
        whole[: len(self.prior_mean), : len(self.prior_mean)] = self.prior_precision
        return whole

    def objective(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log posterior, and its gradient."""
        point = _Point(self, x)
        per_cell = np.einsum("eod,od->eo", point.slopes, point.expected)
        means = np.bincount(self._places.ravel(), per_cell.ravel(), len(self.prior_mean))
        loadings = (point.pull @ point.z.T)[self.loaded]
        slide = point.tilt @ point.posterior.sum(axis=0) - point.pull.sum(axis=1) @ point.loadings
        away = x - np.pad(self.prior_mean, (0, len(x) - len(means)))
        prior = self.precision @ away
        return away @ prior / 2 - point.log_likelihoods.sum(), prior - np.r_[means, loadings, slide]

    def hessian(self, x: np.ndarray) -> np.ndarray:
        """By Louis's identity: what would be known if each z were, less the variance of the
        gradient over each person's posterior.
        """
        point = _Point(self, x)
        hessian = self.precision + self._information_given_z(point)
        for gradients, posterior in self._gradients(point):
            gradients -= np.einsum("xpd,pd->xp", gradients, posterior)[..., None]
            gradients *= np.sqrt(posterior)
            spread = gradients.reshape(len(x), -1)
            hessian -= spread @ spread.T
        return (hessian + hessian.T) / 2

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Each person's gradient of their log likelihood, shape (people, x)."""
        return np.vstack([np.einsum("xpd,pd->px", *b) for b in self._gradients(_Point(self, x))])

    def evidence(self, x: np.ndarray, count: int) -> tuple[float, np.ndarray]:
        """The log likelihood and each person's mean z, on draws that the fit has not learned."""
        z, x = normal_draws(len(self.z), count, seed=1), self.unslid(x)
        totals, means = [], []
        for part in np.array_split(z, max(z.shape[1] // self.z.shape[1], 1), axis=1):
            point = _Point(replace(self, z=part), x)
            totals.append(point.log_likelihoods)
            means.append(part @ point.posterior.T)
        total = logsumexp(totals, axis=0) - np.log(len(totals))
        return float(total.sum()), np.einsum("cfp,cp->fp", means, softmax(totals, axis=0))

    def covariance(self, fit: Minimum, fixed: np.ndarray | None = None) -> np.ndarray:
        """Of x, given that Λ does not rotate and that x keeps out of the directions `fixed`.

        Those are curved ridges of the likelihood, which a normal distribution would leave.
        """
        (_, loadings, _), n, k = self.split(fit.x), len(self.prior_mean), len(self.z)
        spins = [np.outer(a, b) - np.outer(b, a) for a, b in combinations(np.eye(k), 2)]
        turns = [np.pad((loadings @ spin)[self.loaded], (n, k)) for spin in spins]
        ridges = np.column_stack([fit.root[:, :0] if fixed is None else fixed, *turns])
        along = fit.root @ np.linalg.qr(fit.root.T @ ridges)[0]
        return fit.root @ fit.root.T - along @ along.T

    def plausible_means(self, fit: Minimum, fixed: np.ndarray, count: int) -> np.ndarray:
        """Draws of μ given the data, shape (cells, count)."""
        n = len(self.prior_mean)
        variance, axes = np.linalg.eigh(self.covariance(fit, fixed)[:n, :n])
        noise = np.random.default_rng(0).normal(size=(n, count // 2))
        noise = axes * np.sqrt(variance.clip(0)) @ (axes.T @ noise)  # whatever the axes' signs
        return fit.x[:n, None] + np.c_[noise, -noise]

    @cached_property
    def _places(self) -> np.ndarray:
        """Each observation's positions in μ, shape (e, o)."""
        return self.cells[:, self.setting]

    def _gradients(self, point: "_Point") -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For batches of people: the gradient of their log likelihood at each draw, (x, people, d),
        and their posterior.
        """
        (e, o, d), n = point.slopes.shape, len(self.prior_mean)
        slopes, size = point.slopes.reshape(e * o, d), max(BATCH // (len(self.precision) * d), 1)
        coordinate = np.arange(e)[:, None]
        for start in range(0, len(point.posterior), size):
            counts = self.counts[start : start + size].tocoo()
            (person, seen), people = counts.coords, counts.shape[0]
            # The slopes are summed by cell of μ, and once more by coordinate.
            sums = np.vstack([self._places[:, seen], n + coordinate + 0 * seen]) * people + person
            where = sums.ravel(), np.tile(coordinate * o + seen, (2, 1)).ravel()
            times = np.tile(counts.data, 2 * e).astype(slopes.dtype)
            totals = csr_array((times, where), ((n + e) * people, e * o)) @ slopes
            means, pull = np.split(totals.reshape(-1, people, d), [n])
            loadings = (pull[self.varies, None] * point.z[:, None]).reshape(-1, people, d)
            slide = point.tilt[:, None] - np.tensordot(point.loadings.T, pull, 1)
            yield np.vstack([means, loadings, slide]), point.posterior[start : start + size]

    def _information_given_z(self, point: "_Point") -> np.ndarray:
        """Minus the posterior mean of the second derivatives. Those in u are finite differences."""
        e, n, k = len(self.cells), len(self.prior_mean), len(self.z)
        basis = np.vstack([np.ones(self.z.shape[1]), point.z])
        pairs = (basis[:, None] * basis).reshape(-1, basis.shape[1])
        moments = np.empty((e, e, len(self.setting), 1 + k, 1 + k))
        for row, step in enumerate(STEP * np.eye(e)):
            change = (point.slopes - self.likelihood(point.u + step[:, None, None])[1]) / STEP
            moments[row] = ((change * point.expected) @ pairs.T).reshape(moments.shape[1:])
        # Where each coordinate's μ and loadings stand in x. Fixed loadings go to a spare place.
        spare = n + self.loaded.sum() + k
        of_loading = np.where(self.loaded, n + self.loaded.cumsum().reshape(e, k) - 1, spare)
        place = np.dstack([self._places, of_loading[:, None].repeat(len(self.setting), axis=1)])
        index = place[:, None, :, :, None] * (spare + 1) + place[None, :, :, None, :]
        whole = np.bincount(index.ravel(), moments.ravel(), (spare + 1) ** 2).reshape(spare + 1, -1)
        # m acts as a shift of −Λm in every μ, and through the draws' weights.
        shift = np.eye(spare)
        shift[self._places.ravel(), spare - k :] = -point.loadings.repeat(len(self.setting), axis=0)
        result = shift.T @ whole[:spare, :spare] @ shift
        coordinate, factor = np.nonzero(self.loaded)
        result[of_loading[self.loaded], spare - k + factor] += (
            2 * point.pull.sum(axis=1)[coordinate]
        )
        result[spare - k :, spare - k :] += (
            len(point.posterior) * (point.tilt * point.weights) @ point.tilt.T
        )
        return result


class _Point:
    """Everything that follows from one x."""

    def __init__(self, latent: Latent, x: np.ndarray) -> None:
        means, self.loadings, slide = latent.split(x)
        self.z = latent.z - slide[:, None]
        log_weights = log_softmax(slide @ latent.z)
        self.weights = np.exp(log_weights)
        self.tilt = latent.z - (latent.z @ self.weights)[:, None]  # the slopes of log w in m
        self.u = means[latent.cells][..., None] + (self.loadings @ self.z)[:, None]
        log_p, self.slopes = latent.likelihood(self.u)
        joint = latent.counts @ log_p + log_weights
        peak = joint.max(axis=1, keepdims=True)
        self.posterior = np.exp(joint - peak)  # (people, d)
        total = self.posterior.sum(axis=1, keepdims=True)
        self.posterior /= total
        self.log_likelihoods = (peak + np.log(total))[:, 0]
        self.expected = (latent.counts.T @ self.posterior).astype(
            self.slopes.dtype
        )  # (o, d): each observation's weight
        self.pull = np.einsum("eod,od->ed", self.slopes, self.expected).astype(float)
