"""One rule per person, on simulated people whose rules are known."""

import math

import numpy as np
import pandas as pd
import pytest

from condlib.concepts import CURRICULA, TASKS, Classes, Model, cross_validate_people
from condlib.errors import InputError

COLUMNS = ["participant", "curriculum", "phase", "stripes", "spots", "segments", "answer"]
TWO = {name: CURRICULA[name] for name in ("construct", "flip")}


def grows(curriculum, tasks=TASKS, share=0.5):
    """The stick grows by 1 or by 6 in Phase I, and by 6 or by 11 later."""
    segments = np.array(tasks)[:, 2]
    steps = [[1, 6]] + [[6, 11]] * (len(curriculum) - 1)
    return [Classes(np.add.outer(by, segments), np.array([share, 1 - share])) for by in steps]


def as_a_crowd(curriculum, tasks):
    return np.array([one.votes() for one in grows(curriculum, tasks)])


def simulated(n_people=40, seed=0, keep=0.3):
    """Answers, and each person's rule in each phase."""
    rng, rows, rules = np.random.default_rng(seed), [], {}
    for name, person in ((name, f"{name} {n}") for name in TWO for n in range(n_people)):
        for phase, options in enumerate(grows(TWO[name]), start=1):
            if phase == 1 or rng.random() > keep:
                rule = rng.choice(options.answers)
            given = np.where(rng.random(8) < 0.8, rule, rng.integers(17, size=8))
            rules[person, phase] = tuple(rule)
            rows += [(person, name, phase, *task, y) for task, y in zip(TASKS, given, strict=True)]
    return pd.DataFrame(rows, columns=COLUMNS), pd.Series(rules)


@pytest.fixture(scope="module")
def study():
    answers, rules = simulated(100)
    models = {"rules": Model(grows, {"share": (0.1, 0.9)}), "crowd": as_a_crowd}
    return answers, rules, cross_validate_people(answers, models, TWO)


def test_peoples_rules_and_their_keeping_are_recovered(study):
    _, rules, result = study
    found = result.people.query("model == 'rules'").set_index(["participant", "phase"]).rule
    assert (found == rules[found.index]).mean() > 0.98
    fitted = result.parameters.query("model == 'rules'").groupby("parameter").value.mean()
    assert fitted.keep == pytest.approx(0.3, abs=0.1)
    assert result.differences.query("model == 'rules'").low.item() > 0


def chance(meant, given, task, manner, x):
    def spread(decay, centre, skip=None):
        weights = [decay ** abs(y - centre) * (y != skip) for y in range(17)]
        return weights[given] / sum(weights)

    def of(meant):
        near, exact = x[f"{manner} near"], x[f"{manner} exact"]
        slip = near * spread(x["near decay"], meant, meant) + (1 - near) * spread(
            x["guess decay"], task[2]
        )
        return exact * (given == meant) + (1 - exact) * slip

    inert = x["inert"] * (task[:2] == (0, 0))
    return (1 - inert) * of(meant) + inert * of(task[2])


def test_a_persons_likelihood_equals_a_plain_sum(study):
    answers, _, result = study
    x = (
        result.parameters.query("model == 'rules' and held_out == 'flip'")
        .set_index("parameter")
        .value
    )
    first, second = grows(TWO["flip"], share=x.share)

    def likelihood(given, rule, manner):
        share = x.careful if manner == "careful" else 1 - x.careful
        return share * math.prod(
            chance(*one, manner, x) for one in zip(rule, given, TASKS, strict=True)
        )

    def draws(options, manner):
        weights = options.weights ** x[f"{manner} sharpness"]
        return zip(options.answers, weights / weights.sum(), strict=True)

    for person in ["flip 0", "flip 1", "flip 2"]:
        early, late = answers[answers.participant == person].answer.to_numpy().reshape(2, 8)
        total = sum(
            p * likelihood(early, rule, manner) * q * likelihood(late, later, then)
            for manner in ("careful", "loose")
            for then in ("careful", "loose")
            for rule, p in draws(first, manner)
            for later, q in [
                (rule, x.keep),
                *((r, (1 - x.keep) * q) for r, q in draws(second, then)),
            ]
        )
        assert result.among([person]).scores.total[0] == pytest.approx(math.log(total))


def test_a_curriculums_answers_do_not_reach_its_own_parameters():
    answers, _ = simulated(8)
    changed = answers.assign(answer=answers.answer.mask(answers.curriculum == "flip", 3))
    before, after = (
        cross_validate_people(a, {"x": grows}, TWO).parameters for a in (answers, changed)
    )
    same = (before.value == after.value).groupby(before.held_out).all()
    assert same.to_dict() == {"construct": False, "flip": True}


def test_people_may_miss_phases_and_repeat_tasks_at_length():
    answers, _ = simulated(3)
    gaps = answers.query("participant != 'flip 0' or phase == 2")
    long = pd.concat([gaps, *[answers.query("participant == 'flip 1'")] * 200])
    people = cross_validate_people(long, {"x": grows}, TWO).people
    assert len(people) == 11 and np.isfinite(people.log_likelihood).all()


@pytest.mark.parametrize(
    "learner",
    [
        lambda c, t: grows(c, t)[:1],
        lambda c, t: grows(c, t[:3]),
        lambda c, t: grows(c, t, share=2),
        lambda c, t: [Classes(one.answers + 9, one.weights) for one in grows(c, t)],
    ],
)
def test_a_bad_list_of_rules_is_refused(learner):
    with pytest.raises(InputError, match="must return Classes for each of 2 phases"):
        cross_validate_people(simulated(2)[0], {"x": learner}, TWO)
