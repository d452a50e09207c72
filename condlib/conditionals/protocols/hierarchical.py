"""Maximum likelihood with weak priors, for people whose parameters differ normally.

`inference.latent` has the likelihood of a person, and `scales` that of an answer.
"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from condlib.conditionals.model import Equations
from condlib.conditionals.protocols.base import Estimate, Forecast, Forecasts, joined
from condlib.conditionals.protocols.design import Design
from condlib.conditionals.protocols.measurement import Measurement
from condlib.conditionals.protocols.population import Population
from condlib.conditionals.study import GROUP, Study, present
from condlib.errors import InputError, check_choice, check_count
from condlib.inference.parallel import run_all

# The histogram's pseudo-answers: per value, like the form's answers, and like other people's.
EVEN, OF_FORM, OF_OTHERS = 1, 10, 4


@dataclass(frozen=True)
class Hierarchical:
    """Each person has parameters of their own, which are drawn from those of the group."""

    name: ClassVar[str] = "hierarchical"
    baseline: ClassVar[str] = "histogram"
    own_answers: bool = False  # whether a prediction may use the person's other tasks
    blocks: int = 5  # in which people are held out
    factors: int = 3  # the most independent ways in which people differ
    draws: int = 256  # over which the likelihood is averaged

    def __post_init__(self) -> None:
        check_choice("own_answers", self.own_answers, [False, True])
        check_count("blocks", self.blocks, least=5)
        check_count("factors", self.factors)
        check_choice("number of draws", self.draws, [2**n for n in range(6, 14)])

    def fit(self, model: Equations, group: Study, seed: int, n_jobs: int | None) -> Estimate:
        population, probabilities = self._block(Design(model, group), None)
        measured = Measurement(population, seed)
        return Estimate(
            group.scale.prediction(probabilities),
            measured.parameters,
            measured.margins,
            measured.individuals,
            probabilities,
            measured,
            population.minimum.converged,
        )

    def hold_out(self, models: list[Equations], study: Study, n_jobs: int | None) -> Forecasts:
        designs = [[Design(model, group) for group in study.groups] for model in models]
        jobs = [(d, block) for row in designs for d in row for block in self._blocks(d.group)]
        fits = iter(run_all(self._block, jobs, self.name, n_jobs))
        forecasts = {self.baseline: joined([self._histogram(group) for group in study.groups])}
        for model, row in zip(models, designs, strict=True):
            parts = [self._forecast([next(fits) for _ in self._blocks(d.group)]) for d in row]
            forecasts[model.name] = joined(parts)
        return forecasts

    def _blocks(self, group: Study) -> list[int | None]:
        """The blocks to hold out, and last none."""
        return [*range(min(self.blocks, group.person.max() + 1)), None]

    def _block(self, design: Design, block: int | None) -> tuple[Population, np.ndarray]:
        """The fit without a block of people, and what it expects of them."""
        people = np.arange(design.group.person.max() + 1)
        train = design.group.person % self.blocks != block
        if not design.sizes:
            raise InputError(f"Model {design.model.name} has no parameters to fit.")
        population = Population(design, train, self.factors, self.draws)
        held_out = people if block is None else people[block :: self.blocks]
        return population, population.distributions(held_out, self.own_answers)

    def _forecast(self, fits: list[tuple[Population, np.ndarray]]) -> Forecast:
        *blocks, (whole, in_sample) = fits
        group, held_out, tables = whole.design.group, np.empty_like(in_sample), []
        measured = [Measurement(population) for population, _ in blocks]
        people = group.keys(group.person, ["participant"])
        for block, (one, (_, probabilities)) in enumerate(zip(measured, blocks, strict=True)):
            held_out[group.person % self.blocks == block] = probabilities
            tables.append(people[block :: self.blocks].merge(one.parameters, how="cross"))
        table, key = pd.concat(tables), present(group.answers, GROUP)
        both = np.array([held_out, in_sample])
        return Forecast(
            group.scale.prediction(both),
            table[[*key, *table.columns.drop(key)]],
            partial(_ranges, measured, tables),
            both,
            all(population.minimum.converged for population, _ in fits),
        )

    def _histogram(self, group: Study) -> Forecast:
        """The training answers to that task and form or, with own answers, the person's others."""
        points, value = group.scale.points, group.scale.index(group.response)

        def tally(unit: np.ndarray, counted: np.ndarray | bool = True) -> np.ndarray:
            """Per answer, how often each value was given to its form within its unit."""
            counts = np.zeros((unit.max() + 1, 4, points))
            np.add.at(counts, (unit, group.form, value), counted)
            return counts[unit, group.form]

        def shares(counts: np.ndarray) -> np.ndarray:
            return counts / counts.sum(axis=1, keepdims=True)

        both = np.empty((2, len(value), points))
        for block in self._blocks(group):
            train = group.person % self.blocks != block
            of_form = shares(tally(group.group, train) + EVEN)
            expected = shares(tally(group.task, train) + OF_FORM * of_form)
            if self.own_answers:
                expected = shares(tally(group.person) - tally(group.fold) + OF_OTHERS * expected)
            both[0, ~train], both[1] = expected[~train], expected
        return Forecast(group.scale.prediction(both), probabilities=both)


def _ranges(measured: list[Measurement], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Each block's, once for each person whom it holds out."""
    parts = []
    for one, table in zip(measured, tables, strict=True):
        parts += [one.ranges()] * (len(table) // max(len(one.parameters), 1) or 1)
    return pd.concat(parts, ignore_index=True)
