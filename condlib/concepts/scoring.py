"""Cross-validation: fit on all curricula but one, and score the answers to that one."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from condlib.concepts.data import CELL
from condlib.concepts.models import table3_models
from condlib.concepts.stimuli import (
    ANSWERS,
    CURRICULA,
    FEATURES,
    LONGEST,
    PAIRS,
    Curriculum,
    Learner,
    Pair,
    check_curriculum,
    pair_numbers,
)
from condlib.errors import InputError, check_choice
from condlib.inference.model import Model

CHANCE = 1 / len(ANSWERS)
LAPSE = (1e-6, 1.0)  # above 0, so that no answer is impossible
_SUMMARY = ["model", "total", "improvement", "n_best_fit", "n_match"]


@dataclass(frozen=True)
class Comparison:
    """What `cross_validate` returns. Every number in `scores` and `predictions` is held out."""

    scores: pd.DataFrame  # model, a column per curriculum, total, improvement, n_best_fit, n_match
    predictions: pd.DataFrame  # model, the cell, answer, n (people who gave it), probability
    parameters: pd.DataFrame  # model, held_out, parameter, value


def cross_validate(
    answers: pd.DataFrame,
    models: Mapping[str, Model | Learner] | None = None,
    curricula: Mapping[str, Curriculum] = CURRICULA,
) -> Comparison:
    """Σ log[(1 − lapse) P(answer) + lapse/17], with each curriculum held out in turn.

    `answers` has the columns participant, curriculum, phase, stripes, spots, segments and answer.
    `models` defaults to those of Table 3.
    """
    models = table3_models() if models is None else models
    if not isinstance(models, Mapping) or not models:
        raise InputError('Give the models as a dictionary of learners, such as {"ag": ag}.')
    named = {name: m if isinstance(m, Model) else Model(m) for name, m in models.items()}
    answers = _checked_answers(answers, curricula)
    used = {k: check_curriculum(v) for k, v in curricula.items() if k in set(answers.curriculum)}
    tasks = [PAIRS[n] for n in sorted(set(pair_numbers(answers[FEATURES].to_numpy())))]

    # Every possible answer to every cell, in the order of the learners' arrays.
    rows = pd.DataFrame(
        [
            (name, phase + 1, *task, answer)
            for name, phases in used.items()
            for phase, task, answer in product(range(len(phases)), tasks, ANSWERS)
        ],
        columns=[*CELL, "answer"],
    )
    given = pd.MultiIndex.from_frame(rows).get_indexer(answers.set_index([*CELL, "answer"]).index)
    rows["n"] = np.bincount(given, minlength=len(rows))
    counts = {name: rows.n[rows.curriculum == name].to_numpy() for name in used}

    fits = {name: _fit(name, model, used, tasks, counts) for name, model in named.items()}
    probability = pd.DataFrame(
        {name: np.concatenate([p for p, _ in folds.values()]) for name, folds in fits.items()}
    )
    parameters = [
        (name, held_out, *item)
        for name, folds in fits.items()
        for held_out, (_, fitted) in folds.items()
        for item in fitted.items()
    ]
    tidy = pd.concat({name: rows.assign(probability=p) for name, p in probability.items()})
    return Comparison(
        _scores(rows, probability, answers.participant.to_numpy(), given, named),
        tidy.rename_axis(["model", None]).reset_index("model").reset_index(drop=True),
        pd.DataFrame(parameters, columns=["model", "held_out", "parameter", "value"]),
    )


def _fit(
    name: str,
    model: Model,
    curricula: Mapping[str, Curriculum],
    tasks: list[Pair],
    counts: Mapping[str, np.ndarray],
) -> dict[str, tuple[np.ndarray, dict[str, Any]]]:
    """For each held-out curriculum, its probabilities and the parameters that the others chose."""
    bounds = [LAPSE, *model.free.values()]
    grid = [dict(zip(model.grid, v, strict=True)) for v in product(*model.grid.values())]
    if not (callable(model.function) and grid and all(-np.inf < a < b < np.inf for a, b in bounds)):
        raise InputError(
            f"Model {name!r} needs a function as its learner, finite (low, high) bounds for each "
            "free parameter, and at least one value for each in its grid."
        )
    start = [min(low + 1, (low + high) / 2) for low, high in bounds]

    @cache
    def learned(curriculum: str, setting: int, *free: float) -> np.ndarray:
        options = {**model.fixed, **grid[setting], **dict(zip(model.free, free, strict=True))}
        result = np.array(model.function(curricula[curriculum], tasks, **options), dtype=float)
        shape = (len(curricula[curriculum]), len(tasks), len(ANSWERS))
        if result.shape != shape or not (
            result.min() > -1e-9 and abs(result.sum(axis=-1) - 1).max() < 1e-6
        ):
            raise InputError(
                f"Model {name!r} must return probabilities that sum to 1 over the answers 0-16, "
                f"in an array (phases, tasks, answers) of shape {shape}. It gave {result.shape}."
            )
        return result.ravel()

    def predict(curriculum: str, setting: int, x: np.ndarray) -> np.ndarray:
        return (1 - x[0]) * learned(curriculum, setting, *x[1:]) + x[0] * CHANCE

    def loss(training: Mapping[str, np.ndarray], setting: int, x: np.ndarray) -> float:
        total = sum(n @ np.log(predict(other, setting, x)) for other, n in training.items())
        return -total / sum(n.sum() for n in training.values())

    folds = {}
    for held_out in curricula:
        training = {other: n for other, n in counts.items() if other != held_out}
        fits = [
            minimize(partial(loss, training, s), start, bounds=bounds) for s in range(len(grid))
        ]
        best = int(np.argmin([fit.fun for fit in fits]))
        fitted = dict(zip(["lapse", *model.free], fits[best].x, strict=True))
        folds[held_out] = predict(held_out, best, fits[best].x), fitted | grid[best]
    return folds


def _scores(
    rows: pd.DataFrame,
    probability: pd.DataFrame,
    participants: np.ndarray,
    given: np.ndarray,
    models: Mapping[str, Model],
) -> pd.DataFrame:
    """The columns of Table 3. Ties go to the model listed first, and to the smallest answer."""
    log = np.log(probability)
    scores = log.mul(rows.n, axis=0).groupby(rows.curriculum, sort=False).sum().T
    scores["total"] = scores.sum(axis=1)
    scores["improvement"] = scores.total - len(given) * np.log(CHANCE)

    sizes = [
        1 + len(m.free) + len(m.grid) if m.n_parameters is None else m.n_parameters
        for m in models.values()
    ]
    people = log.iloc[given].groupby(participants)
    bic = np.outer(np.log(people.size()), sizes) - 2 * people.sum().to_numpy()
    scores["n_best_fit"] = np.bincount(bic.argmin(axis=1), minlength=len(models))

    chosen = rows.n.to_numpy().reshape(-1, len(ANSWERS))
    # Rounding keeps floating-point dust from breaking a tie.
    likeliest = probability.to_numpy().T.round(12).reshape(-1, *chosen.shape).argmax(axis=2)
    scores["n_match"] = ((likeliest == chosen.argmax(axis=1)) & chosen.any(axis=1)).sum(axis=1)
    return scores.rename_axis(index="model", columns=None).reset_index()


def _checked_answers(answers: pd.DataFrame, curricula: Mapping[str, Curriculum]) -> pd.DataFrame:
    columns = ["participant", *CELL, "answer"]
    if missing := [name for name in columns if name not in getattr(answers, "columns", [])]:
        raise InputError(f"The answers must be a DataFrame with the columns {', '.join(missing)}.")
    answers = answers[columns].reset_index(drop=True)
    if len(empty := answers.columns[answers.isna().any()]):
        raise InputError(f"The column {empty[0]} has empty values. Fill or drop those rows.")
    for name in answers.curriculum.unique():
        check_choice("curriculum", name, curricula)
        if name in _SUMMARY:
            raise InputError(f"{name!r} names a column of the scores. Rename that curriculum.")
    if answers.curriculum.nunique() < 2:
        raise InputError("Holding out a curriculum needs answers to at least two curricula.")
    phases = answers.curriculum.map(
        {name: len(check_curriculum(c)) for name, c in curricula.items()}
    )
    ranges = {
        "phase": (1, phases.astype(int)),
        "stripes": (0, 4),
        "spots": (0, 4),
        "segments": (1, 4),
    }
    for name, (low, high) in (ranges | {"answer": (0, LONGEST)}).items():
        values = pd.to_numeric(answers[name], errors="coerce").astype(float)
        if len(bad := answers.index[~values.between(low, high) | (values % 1 != 0)]):
            raise InputError(
                f"Row {bad[0] + 1} of the answers has {name} {answers[name][bad[0]]}. Use a whole "
                f"number from {low} to {pd.Series(high, answers.index)[bad[0]]}."
            )
        answers[name] = values.astype(int)
    return answers
