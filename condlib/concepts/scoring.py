"""Table 3's score: every answer is an independent draw from the crowd, or else a lapse."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from condlib.concepts.data import CELL
from condlib.concepts.folds import Experiment, Models, named, parameter_table
from condlib.concepts.models import table3_models
from condlib.concepts.stimuli import ANSWERS, CURRICULA, Curriculum
from condlib.inference.model import Model

CHANCE = 1 / len(ANSWERS)
LAPSE = (1e-6, 0.5, 1.0)  # above 0, so that no answer is impossible


@dataclass(frozen=True)
class Comparison:
    """What `cross_validate` returns. Every number in `scores` and `predictions` is held out."""

    scores: pd.DataFrame  # model, a column per curriculum, total, improvement, n_best_fit, n_match
    predictions: pd.DataFrame  # model, the cell, answer, n (people who gave it), probability
    parameters: pd.DataFrame  # model, held_out, parameter, value


def cross_validate(
    answers: pd.DataFrame,
    models: Models | None = None,
    curricula: Mapping[str, Curriculum] = CURRICULA,
) -> Comparison:
    """Σ log[(1 − lapse) P(answer) + lapse/17], with each curriculum held out in turn.

    `answers` has the columns participant, curriculum, phase, stripes, spots, segments and answer.
    `models` defaults to those of Table 3.
    """
    chosen = named(table3_models() if models is None else models)
    data = Experiment(answers, curricula)
    # Every possible answer to every cell, in the order of the learners' arrays.
    rows = pd.DataFrame(
        [
            (name, phase + 1, *task, answer)
            for name, phases in data.curricula.items()
            for phase, task, answer in product(range(len(phases)), data.tasks, ANSWERS)
        ],
        columns=[*CELL, "answer"],
    )
    rows["n"] = np.bincount(_given(data.answers, rows), minlength=len(rows))
    counts = {name: rows.n[rows.curriculum == name].to_numpy() for name in data.curricula}

    def log_likelihood(curriculum: str, learned: np.ndarray, lapse: np.ndarray) -> float:
        return counts[curriculum] @ np.log(lapsed(learned, lapse))

    fits = {
        name: data.fit(name, model, {"lapse": LAPSE}, data.probabilities, log_likelihood)
        for name, model in chosen.items()
    }
    probability = pd.DataFrame(
        {
            name: np.concatenate([lapsed(f.learned, f.noise) for f in folds.values()])
            for name, folds in fits.items()
        }
    )
    tidy = pd.concat({name: rows.assign(probability=p) for name, p in probability.items()})
    tidy = tidy.rename_axis(["model", None]).reset_index("model").reset_index(drop=True)
    scores = _scores(rows, probability)
    scores.insert(
        scores.shape[1] - 1, "n_best_fit", best_fits(data.answers, tidy, chosen).to_numpy()
    )
    return Comparison(scores, tidy, parameter_table(fits))


def lapsed(probabilities: np.ndarray, lapse: np.ndarray) -> np.ndarray:
    return (1 - lapse) * np.ravel(probabilities) + lapse * CHANCE


def best_fits(
    answers: pd.DataFrame, predictions: pd.DataFrame, models: Mapping[str, Model]
) -> pd.Series:
    """How many people each model fits with the lowest BIC. Ties go to the one listed first."""
    own, person = predictions.groupby("model"), answers.groupby("participant").ngroup().to_numpy()
    bic = []
    for name, model in models.items():
        rows, size = own.get_group(name), model.n_parameters
        size = 1 + len(model.free) + len(model.grid) if size is None else size
        log = np.log(rows.probability.to_numpy()[_given(answers, rows)])
        bic.append(size * np.log(np.bincount(person)) - 2 * np.bincount(person, log))
    return pd.Series(np.bincount(np.argmin(bic, axis=0), minlength=len(models)), list(models))


def _given(answers: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """Where each answer stands among the rows."""
    given, possible = (pd.MultiIndex.from_frame(t[[*CELL, "answer"]]) for t in (answers, rows))
    return possible.get_indexer(given)


def _scores(rows: pd.DataFrame, probability: pd.DataFrame) -> pd.DataFrame:
    """The other columns of Table 3. A tie for the likeliest answer goes to the smallest."""
    scores = np.log(probability).mul(rows.n, axis=0).groupby(rows.curriculum, sort=False).sum().T
    scores["total"] = scores.sum(axis=1)
    scores["improvement"] = scores.total - rows.n.sum() * np.log(CHANCE)
    chosen = rows.n.to_numpy().reshape(-1, len(ANSWERS))
    # Rounding keeps floating-point dust from breaking a tie.
    likeliest = probability.to_numpy().T.round(12).reshape(-1, *chosen.shape).argmax(axis=2)
    scores["n_match"] = ((likeliest == chosen.argmax(axis=1)) & chosen.any(axis=1)).sum(axis=1)
    return scores.rename_axis(index="model", columns=None).reset_index()
