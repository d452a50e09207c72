"""The summaries that the notebooks show. Each one is an aggregate over people or learners."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from condlib.concepts.adaptor import libraries
from condlib.concepts.behaviour import IN_ORDER
from condlib.concepts.data import CELL
from condlib.concepts.models import table3_models
from condlib.concepts.programs import TRUE_RULE
from condlib.concepts.scoring import best_fits, cross_validate
from condlib.concepts.stimuli import CURRICULA


def library_growth(
    curricula: Iterable[str] = CURRICULA, least: float = 0.02, **settings: Any
) -> pd.DataFrame:
    """The share of learners who hold the true rule, and each concept that ever reaches `least`."""
    tables = {name: libraries(CURRICULA[name], **settings) for name in curricula}
    table = pd.concat(tables, names=["curriculum"]).reset_index("curriculum")
    table["true_rule"] = [program.outputs == TRUE_RULE.outputs for program in table.pop("program")]
    peak = table.groupby(["curriculum", "concept"]).share.transform("max")
    return table[(peak >= least) | table.true_rule].reset_index(drop=True)


def finders(growth: pd.DataFrame) -> pd.Series:
    """The share of learners who hold the true rule at the end, by curriculum."""
    last = growth[growth.true_rule & (growth.phase == 2) & (growth.step == growth.step.max())]
    return last.groupby("curriculum").share.max().reindex(list(CURRICULA), fill_value=0)


def sweep(answers: pd.DataFrame, axes: Mapping[str, Sequence[Any]], **fixed: Any) -> pd.DataFrame:
    """The scores of `ag` and `agr` at every combination of the settings in `axes`."""
    settings = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    runs = [(name, setting) for name in ("ag", "agr") for setting in settings]
    models = {f"{name} {s}": table3_models(**fixed, **s)[name] for name, s in runs}
    scores = cross_validate(answers, models).scores
    table = pd.DataFrame([{"model": name, **setting} for name, setting in runs])
    return table.join(scores[["total", "improvement"]])


def cell_shares(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each answer in a cell, the share of people who gave it, and each model's probability."""
    keys = [*CELL, "answer"]
    table = predictions.drop_duplicates(keys)[[*keys, "n"]].copy()
    table["people"] = table.n / table.groupby(CELL).n.transform("sum")
    models = predictions.pivot(index=keys, columns="model", values="probability")
    return table.drop(columns="n").join(models, on=keys)


def per_person(answers: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Each person's held-out log likelihood, with a column per model."""
    rows = answers.merge(predictions).assign(log=lambda table: np.log(table.probability))
    return rows.pivot_table("log", "participant", "model", "sum")


def ceiling(answers: pd.DataFrame) -> float:
    """Σ n log(n / N): the score of each cell's own frequencies, which no model can pass."""
    n = answers.groupby([*CELL, "answer"]).size()
    return float(n @ np.log(n / n.groupby(CELL).transform("sum")))


def audit(archive: pd.DataFrame) -> pd.DataFrame:
    """The authors' archived predictions: their score, also when rescaled, and improper cells."""
    cells = archive.groupby(["model", *CELL])
    versions = {"total": archive.fitted, "rescaled": archive.fitted / cells.fitted.transform("sum")}
    table = np.log(pd.DataFrame(versions)).mul(archive.n, axis=0).groupby(archive.model).sum()
    return table.assign(improper=(abs(cells.raw.sum() - 1) > 1e-3).groupby("model").sum())


def best_fits_with_archive(
    answers: pd.DataFrame, predictions: pd.DataFrame, archive: pd.DataFrame
) -> pd.Series:
    """`n_best_fit`, with the authors' archived predictions in place of our two regressions."""
    theirs = archive[archive.model.isin(["multinomial", "linear_regression"])]
    ours = predictions[~predictions.model.isin(theirs.model)]
    return best_fits(
        answers, pd.concat([ours, theirs.assign(probability=theirs.fitted)]), table3_models()
    )


def table2(people: pd.DataFrame) -> pd.DataFrame:
    """Mean and standard deviation of minutes taken and of rated difficulty."""
    groups = people.astype({"curriculum": IN_ORDER}).groupby(["experiment", "curriculum"])
    return groups.agg(
        minutes=("minutes", "mean"),
        minutes_sd=("minutes", "std"),
        difficulty=("difficulty", "mean"),
        difficulty_sd=("difficulty", "std"),
    )


def correlations(people: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r between time and difficulty, with its 95% interval, at two levels."""
    rows = {}
    for level, table in {"people": people, "group means": table2(people)}.items():
        test = stats.pearsonr(table.minutes, table.difficulty)
        rows[level] = (len(table), test.statistic, *test.confidence_interval())
    columns = ["n", "r", "low", "high"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("over")


def phase_change(people: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Means of "certainty" or "length" in each phase, and the change with its 95% interval."""
    rows = {}
    for name, group in people.groupby(people.curriculum.astype(IN_ORDER)):
        first, second = group[f"{measure}_1"], group[f"{measure}_2"]
        interval = stats.ttest_rel(second, first).confidence_interval()
        rows[name] = (first.mean(), second.mean(), (second - first).mean(), *interval)
    columns = ["phase I", "phase II", "change", "low", "high"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("curriculum")


def report_boxes(people: pd.DataFrame) -> pd.DataFrame:
    """The box plots of Figure 2, for certainty and report length."""
    long = pd.wide_to_long(people, ["certainty", "length"], "participant", "phase", sep="_")
    by = ["experiment", "curriculum", "phase"]
    long = long.reset_index().astype({"curriculum": IN_ORDER})
    tables = {measure: boxes(long, measure, by) for measure in ("certainty", "length")}
    return pd.concat(tables, names=["measure"]).reset_index("measure")


def boxes(table: pd.DataFrame, column: str, by: list[str]) -> pd.DataFrame:
    """Quartiles of a column by group, with whiskers to the last values within 1.5 box lengths."""

    def box(values: pd.Series) -> pd.Series:
        q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
        near = values[values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]
        ends = {"whislo": min(near.min(), q1), "whishi": max(near.max(), q3)}
        return pd.Series({"n": len(values), "q1": q1, "med": median, "q3": q3, **ends})

    return table.groupby(by)[column].apply(box).unstack().reset_index()
