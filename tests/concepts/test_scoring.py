"""Scoring, on simulated answers."""

import numpy as np
import pandas as pd
import pytest

from condlib.concepts import CURRICULA, TASKS, Model, cross_validate, order_blind, random
from condlib.concepts.stimuli import BOTH, MULTIPLY, SUBTRACT
from condlib.errors import InputError

COLUMNS = ["participant", "curriculum", "phase", "stripes", "spots", "segments", "answer"]


@order_blind
def grows(pairs, results, tasks, share=0.5, by=1):
    """The stick grows for a share of people, and stays as it is for the others."""
    return share * np.eye(17)[tasks[:, 2] + by] + (1 - share) * np.eye(17)[tasks[:, 2]]


MODELS = {"grows": Model(grows, {"share": (0, 1)}, {"by": [1, 2, 3]}), "random": random}


def simulated(curricula=CURRICULA, n_people=40):
    rng = np.random.default_rng(0)
    rows = [
        (f"{name} {person}", name, phase + 1, *task, rng.choice(17, p=0.8 * p + 0.2 / 17))
        for name, phases in curricula.items()
        for phase, predictions in enumerate(grows(phases, share=0.7, by=2))
        for task, p in zip(TASKS, predictions, strict=True)
        for person in range(n_people)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.fixture(scope="module")
def made_up():
    return simulated()


def test_parameters_are_recovered(made_up):
    fitted = cross_validate(made_up, MODELS).parameters.query("model == 'grows'")
    means = fitted.groupby("parameter").value.mean().to_dict()
    assert means == pytest.approx({"lapse": 0.2, "share": 0.7, "by": 2}, abs=0.03)


def test_held_out_answers_do_not_reach_their_own_predictions(made_up):
    changed = made_up.assign(
        answer=made_up.answer.mask(made_up.curriculum == "flip", made_up.segments + 3)
    )
    before, after = (cross_validate(a, MODELS).predictions for a in (made_up, changed))
    same = (before.probability == after.probability).groupby(before.curriculum).all()
    assert same.to_dict() == {name: name == "flip" for name in CURRICULA}


def test_scores_equal_a_plain_recount(made_up):
    result = cross_validate(made_up.sample(frac=0.9, random_state=0), MODELS)
    scores = result.scores.set_index("model")
    each = made_up.sample(frac=0.9, random_state=0).merge(result.predictions)
    each["log"] = np.log(each.probability)
    for (model, curriculum), rows in each.groupby(["model", "curriculum"]):
        assert scores[curriculum][model] == pytest.approx(rows.log.sum())
    assert scores.improvement.to_numpy() == pytest.approx(scores.total - scores.total["random"])

    bic = {
        model: rows.groupby("participant").log.agg(lambda x, k=k: k * np.log(len(x)) - 2 * x.sum())
        for k, (model, rows) in zip((3, 1), each.groupby("model"), strict=True)
    }
    assert scores.n_best_fit["grows"] == (bic["grows"] <= bic["random"]).sum()
    cells = each[each.model == "grows"].groupby(COLUMNS[1:-1])
    matches = [cell.answer.mode()[0] == cell.segments.iloc[0] + 2 for _, cell in cells]
    assert scores.n_match["grows"] == sum(matches)


def test_own_curricula_may_differ_in_phases_and_tasks():
    curricula = {"short": [MULTIPLY], "long": [MULTIPLY, SUBTRACT, BOTH]}
    answers = simulated(curricula, 5).query("curriculum == 'long' or stripes > 2")
    scores = cross_validate(answers.astype(str), MODELS, curricula).scores.set_index("model")
    assert scores.total["random"] == pytest.approx(-len(answers) * np.log(17))
    assert scores.n_match["grows"] <= answers.groupby(COLUMNS[1:-1]).ngroups


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a.drop(columns="phase"), "columns phase"),
        (lambda a: a.to_dict(), "must be a DataFrame"),
        (lambda a: a.assign(answer=a.answer.mask(a.index == 3)), "answer has empty"),
        (lambda a: a.assign(answer=a.answer.mask(a.index == 3, 17)), "Row 4 .* 0 to 16"),
        (lambda a: a.assign(answer=2.5), "answer 2.5"),
        (lambda a: a.assign(spots="two"), "spots two"),
        (lambda a: a.assign(phase=3), "from 1 to 2"),
        (lambda a: a.replace("flip", "flop"), "Unknown curriculum 'flop'"),
        (lambda a: a[a.curriculum == "flip"], "at least two"),
    ],
)
def test_bad_answers_are_refused(made_up, spoil, message):
    with pytest.raises(InputError, match=message):
        cross_validate(spoil(made_up), MODELS)


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ([random], "dictionary"),
        ({"x": "ag"}, "needs a function"),
        ({"x": Model(grows, {"share": (1, 0)})}, "bounds"),
        ({"x": Model(grows, grid={"by": []})}, "grid"),
        ({"x": lambda c, t: random(c, t)[0]}, r"shape \(2, 8, 17\)"),
        ({"x": lambda c, t: random(c, t) * 2}, "sum to 1"),
        ({"x": lambda c, t: random(c, t) * np.nan}, "sum to 1"),
        ({"x": Model(grows, fixed={"share": 2})}, "probabilities"),
    ],
)
def test_a_bad_model_is_refused(made_up, models, message):
    with pytest.raises(InputError, match=message):
        cross_validate(made_up, models)
