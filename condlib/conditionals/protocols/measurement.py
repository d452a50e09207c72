"""What a hierarchical fit says: its parameters with their intervals, and how people differ."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from condlib.conditionals.protocols.population import FRESH_DRAWS, Population
from condlib.conditionals.study import GROUP, present
from condlib.errors import InputError
from condlib.inference.intervals import Margins, resample, student
from condlib.inference.latent import normal_draws
from condlib.inference.parallel import run_all

MOST_FROM_PRIOR = 0.5  # the share of a variance that an identified quantity may owe to the prior
REFITS = 12
STEP = 1e-5


class Measurement:
    def __init__(self, population: Population, seed: int = 0) -> None:
        self.population, self.design, self.seed = population, population.design, seed
        design, model = self.design, self.design.model
        table, self._parameter, answer = design.rows()
        self._cells = design.cells[:, design.setting[answer]]  # (coordinates, rows)
        self.parameters = table.assign(value=self._values(population.means[self._cells]))
        # Rows are in the order of the cells.
        everywhere = design.theta(population.means[design.cells])
        stated = self.parameters["value"].to_numpy()[design.cells[: len(everywhere)]]
        if (moved := np.abs(everywhere - stated).max(axis=1) > 0.005 * model.widths).any():
            raise InputError(
                f"Model {model.name}: the valid range of {model.names[moved.argmax()]} depends on "
                "parameters that vary where it may not. Give them the same by= columns."
            )

    def margins(self, weights: csr_array) -> Margins:
        """Wald intervals on the unbounded scale. The variance is the larger of the Hessian's and
        the sandwich estimate, which holds even if people differ otherwise than is modelled. To
        that comes what neither can see from one maximum: how far refits stray from their forecast.
        """
        fit, model, people = self.population, self.design.model, len(self._scores)
        value, u = self.parameters["value"].to_numpy(), fit.means[self._cells]
        gradient, direction, variance, identified = self._linearised(weights)
        sandwich = (self._scores @ direction.T).var(axis=0) * people**2 / max(people - 1, 1)
        times, moves = self._refits
        strays = moves @ gradient.T - (times - 1) @ self._scores @ direction.T
        total = np.maximum(variance, sandwich) + np.square(strays).mean(axis=0)

        # Each end is the quantity at the likeliest parameters that move it so far.
        reach = student(max(people, 2)) * np.sqrt(total) / variance
        quantity, row = weights.tocoo().coords
        move = reach[quantity] * direction[quantity, self._cells[:, row]]
        down, up = (
            np.bincount(quantity, weights.data * (self._values(u[:, row] + m, row) - value[row]))
            for m in (-move, move)
        )
        whole = abs(weights) @ (model.high - model.low)[self._parameter]
        below, above = (np.where(identified, side, whole) for side in (np.abs(down), np.abs(up)))
        return Margins(below, above, identified)

    def ranges(self) -> pd.DataFrame:
        """Per parameter: its value if that is `identified`, or else its bounds."""
        value, model = self.parameters["value"], self.design.model
        *_, known = self._linearised(eye_array(len(value), format="csr"))
        low, high = (value.where(known, end[self._parameter]) for end in (model.low, model.high))
        return pd.DataFrame({"low": low, "high": high, "identified": known})

    def individuals(self) -> pd.DataFrame:
        """Each person's values, at the mean of their effects given their answers."""
        design, fit = self.design, self.population
        table, parameter, answer = design.rows(people=True)
        effects = (fit.loadings @ self._evidence[1])[:, design.group.person[answer]]
        theta = design.theta(fit.means[design.cells[:, design.setting[answer]]] + effects)
        return table.assign(value=theta[parameter, np.arange(len(table))])

    def spread(self) -> pd.DataFrame:
        """The sd of people's effects, and the values between which 80% of people lie."""
        design, fit, model = self.design, self.population, self.design.model
        loadings = fit.loadings[: len(model.names)].copy()
        if model.shares.any():  # what all shares gain, none does
            loadings[model.shares] -= loadings[model.shares].mean(axis=0)
        typical = fit.means[design.cells[: len(loadings)]].mean(axis=1, keepdims=True)
        theta = design.theta(typical + loadings @ normal_draws(loadings.shape[1], FRESH_DRAWS))
        low, high = np.quantile(theta, [0.1, 0.9], axis=1)
        key = design.group.answers.loc[0, present(design.group.answers, GROUP)].to_dict()
        columns = {
            "sd": np.linalg.norm(loadings, axis=1),
            "lowest_tenth": low,
            "highest_tenth": high,
        }
        return pd.DataFrame(key | {"parameter": model.names} | columns)[design.varies[: len(low)]]

    def statistics(self) -> dict[str, object]:
        """Parameters count if the answers can tell their values apart."""
        fit, shares = self.population, self.design.model.shares
        varying = self.design.varies.sum() - self.design.varies[: len(shares)][shares].any()
        factors = min(varying, fit.loadings.shape[1])
        count = len(fit.means) - fit.undetermined.shape[1]
        count += varying * factors - factors * (factors - 1) // 2
        fitness = {"log_likelihood": self._evidence[0], "n_parameters": count}
        return fitness | {"aic": 2 * count - 2 * self._evidence[0]}

    def simulate(self, participants: int | None, rng: np.random.Generator) -> pd.DataFrame:
        """New people. Each is asked what one of the real ones was, and these are taken evenly."""
        design, fit, group = self.design, self.population, self.design.group
        real = group.person.max() + 1
        count, tables = participants or real, []
        templates = np.arange(count) * real // count
        for person in np.unique(templates):
            (rows,), (new,) = np.nonzero(group.person == person), np.nonzero(templates == person)
            effects = fit.loadings @ rng.normal(size=(fit.loadings.shape[1], len(new)))
            p = fit.chances(design.setting[rows], group.form[rows], fit.means[:, None], effects)
            value = (p.cumsum(axis=1)[:, :-1] < rng.random((len(rows), 1, len(new)))).sum(axis=1)
            columns = {
                "participant": new.repeat(len(rows)),
                "response": design.scale.values[value.T.ravel()],
            }
            tables.append(group.answers.iloc[np.tile(rows, len(new))].assign(**columns))
        return pd.concat(tables, ignore_index=True)

    def _linearised(self, weights: csr_array) -> tuple[np.ndarray, ...]:
        """Per weighted sum of the parameters: its gradient in x, the likeliest direction in which
        to move it, its variance by the Hessian, and whether it is identified.
        """
        fit, rows = self.population, np.arange(len(self.parameters))
        u, slopes = fit.means[self._cells], np.zeros((len(rows), len(fit.minimum.x)))
        for cells, step in zip(self._cells, STEP * np.eye(len(u))[..., None], strict=True):
            slopes[rows, cells] = (self._values(u + step) - self._values(u - step)) / (2 * STEP)
        gradient = weights @ slopes
        direction = gradient @ fit.latent.covariance(fit.minimum)
        variance = np.maximum((gradient * direction).sum(axis=1), 1e-300)
        from_prior = (direction @ fit.latent.precision * direction).sum(axis=1) / variance
        free, size = (np.linalg.norm(x, axis=1) for x in (gradient @ fit.undetermined, gradient))
        identified = (free < 1e-3 * size) & (from_prior < MOST_FROM_PRIOR)
        return gradient, direction, variance, identified & (fit.latent.counts.shape[0] > 1)

    def _values(self, u: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each row's parameter, from the coordinates of its setting, (coordinates, rows)."""
        return self.design.theta(u)[self._parameter[rows], np.arange(u.shape[1])]

    @cached_property
    def _scores(self) -> np.ndarray:
        return self.population.latent.scores(self.population.minimum.x)

    @cached_property
    def _refits(self) -> tuple[np.ndarray, np.ndarray]:
        """Resamples of the people, and how each moves x. The draws' seeds 0 and 1 are taken."""
        times = resample(len(self._scores), REFITS, self.seed)
        jobs = [(one, seed) for seed, one in enumerate(times, start=2 + REFITS * self.seed)]
        return times, np.array(run_all(self.population.refitted, jobs, "intervals", 1))

    @cached_property
    def _evidence(self) -> tuple[float, np.ndarray]:
        return self.population.latent.evidence(self.population.minimum.x, 2 * FRESH_DRAWS)
