"""The article's results on what people answered and wrote. Each is an aggregate over people."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from condlib.concepts.programs import (
    ALTERNATIVE_RULE,
    CONSTANTS,
    SEGMENTS,
    SPOTS,
    STRIPES,
    TRUE_RULE,
    Program,
)
from condlib.concepts.stimuli import CURRICULA, FEATURES, TASKS, Learner
from condlib.inference.intervals import half_width, student

IN_ORDER = pd.CategoricalDtype(list(CURRICULA))  # so that groups follow the paper's order
CONTRASTS = [
    ("construct", "deconstruct", "1-2"),
    ("construct", "combine", "1-2"),
    ("combine", "flip", "3-4"),
]
CODES = {  # the authors' codes, in words and, where they name one, as a rule
    "ground_truth": ("True rule", TRUE_RULE),
    "alt": ("Alternative rule", ALTERNATIVE_RULE),
    "mult": ("Multiply", STRIPES.combine("×", SEGMENTS)),
    "subtract": ("Subtract", SEGMENTS.combine("−", SPOTS)),
    "add_2": ("Add 2", SEGMENTS.combine("+", CONSTANTS[2])),
    "comp": ("Both parts, unclear how", None),
    "complex": ("Complex", None),
    "uncertain": ("Uncertain", None),
}
WORDS = {code: words for code, (words, _) in CODES.items()}
OTHER = "None of these"


def follows(table: pd.DataFrame, rule: Program = TRUE_RULE) -> pd.Series:
    """Per row, whether its answer is the rule's."""
    return table.answer == table.set_index(FEATURES).index.map({t: rule(*t) for t in TASKS})


def accuracy(answers: pd.DataFrame, learners: Mapping[str, Learner]) -> pd.DataFrame:
    """Percent correct by curriculum and phase: people's mean and spread, and learners' means."""
    by = [answers.curriculum.astype(IN_ORDER), answers.phase, answers.participant]
    people = (100 * follows(answers).groupby(by).mean()).groupby(["curriculum", "phase"])
    table = people.agg(people="mean", n="size")
    table["margin"] = people.sem() * student(table.n)
    table["q1"], table["q3"] = people.quantile(0.25), people.quantile(0.75)
    truth = range(len(TASKS)), [TRUE_RULE(*task) for task in TASKS]
    for name, learner in learners.items():
        table[name] = [
            100 * learner(CURRICULA[c])[phase - 1][truth].mean() for c, phase in table.index
        ]
    return table


def matches(answers: pd.DataFrame) -> pd.DataFrame:
    """Per pair of experiments and curriculum: the per cent of answers that follow each rule."""
    rows = _paired(answers).assign(true=follows(answers), other=follows(answers, ALTERNATIVE_RULE))
    first, second = (rows[rows.phase == n].groupby(["experiments", "curriculum"]) for n in (1, 2))
    shares = {"Phase I": first.true, "Phase II": second.true, "Phase II, alternative": second.other}
    columns = {name: 100 * cells.mean() for name, cells in shares.items()}
    return pd.DataFrame({"people": first.participant.nunique()} | columns)


def contrasts(answers: pd.DataFrame) -> pd.DataFrame:
    """Welch tests of Phase II accuracy, with each answer or each person as the unit."""
    each = _paired(answers).assign(correct=100 * follows(answers)).query("phase == 2")
    people = each.groupby(
        ["experiments", "curriculum", "participant"], as_index=False
    ).correct.mean()
    rows = []
    for first, second, experiments in CONTRASTS:
        for unit, table in {"answer": each, "person": people}.items():
            cells = table[table.experiments == experiments].groupby("curriculum").correct
            a, b = cells.get_group(first), cells.get_group(second)
            test = stats.ttest_ind(a, b, equal_var=False)
            found = test.statistic, test.df, test.pvalue, a.mean() - b.mean()
            rows.append([f"{first} - {second}", unit, *found, *test.confidence_interval()])
    return pd.DataFrame(
        rows, columns=["contrast", "unit", "t", "df", "p", "difference", "low", "high"]
    )


def predicted_accuracy(predictions: pd.DataFrame) -> pd.DataFrame:
    """Figure 3b: the per cent correct of `people` and as `predicted`, per model and cell."""
    key = ["model", "curriculum", "phase"]
    right = predictions[follows(predictions)].groupby(key, sort=False)
    people = right.n.sum() / predictions.groupby(key, sort=False).n.sum()
    return (
        100 * pd.DataFrame({"people": people, "predicted": right.probability.mean()})
    ).reset_index()


def coded(codes: pd.DataFrame) -> pd.DataFrame:
    """How many `people` got each code, per pair of experiments, curriculum and phase."""
    rows = _paired(codes).assign(code=pd.Categorical(codes.code.map(WORDS), WORDS.values()))
    return (
        rows.groupby(["experiments", "curriculum", "phase", "code"])
        .size()
        .reset_index(name="people")
    )


def beside_codes(people: pd.DataFrame, codes: pd.DataFrame) -> pd.DataFrame:
    """Per person and phase, the rule `inferred` from their answers and the one they `wrote`."""
    rules = {tuple(rule(*t) for t in TASKS): words for words, rule in CODES.values() if rule}
    kinds, rows = pd.CategoricalDtype([*rules.values(), OTHER]), people.merge(codes)
    inferred = rows.rule.map(lambda rule: rules.get(rule, OTHER))
    wrote = rows.code.map(WORDS).where(lambda words: words.isin(rules.values()), OTHER)
    return rows.assign(inferred=inferred.astype(kinds), wrote=wrote.astype(kinds))


def agreement(rows: pd.DataFrame) -> pd.DataFrame:
    """The per cent of reports that `beside_codes` gets right, with 95% intervals over people.

    The mark to beat knows no answers: it is the commonest code of the curriculum and phase.
    """
    commonest = rows.groupby(["curriculum", "phase"]).wrote.transform(lambda codes: codes.mode()[0])
    hits = pd.DataFrame(
        {"inferred": rows.inferred == rows.wrote, "commonest": commonest == rows.wrote}
    )
    each = 100 * hits.groupby(rows.participant).mean()
    each["gain"] = each.inferred - each.commonest
    mean, half = each.mean(), half_width(each.to_numpy())
    return pd.DataFrame({"value": mean, "low": mean - half, "high": mean + half})


def _paired(table: pd.DataFrame) -> pd.DataFrame:
    """The article pools each experiment with its counterbalanced twin."""
    experiments = np.where(table.experiment <= 2, "1-2", "3-4")
    return table.assign(experiments=experiments, curriculum=table.curriculum.astype(IN_ORDER))
