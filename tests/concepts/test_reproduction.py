"""Our results on the authors' data, against the supplement."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats

from condlib import concepts
from condlib.concepts import analyses, data, gpt3, published, stimuli


@pytest.fixture(scope="module")
def scores(answers):
    return concepts.cross_validate(answers).scores.set_index("model")


@pytest.fixture(scope="module")
def people(authors_files):
    return concepts.load_participants()


def test_counterbalanced_experiments_are_exchanged_back(answers, authors_files):
    raw = pd.read_csv(authors_files / "trials.csv")
    shown = raw[["stripe", "dot", "segment"]].to_numpy()
    expected = np.where(raw[["exp_id"]] % 2, shown, stimuli.counterbalanced(shown))
    assert (answers[stimuli.FEATURES] == expected).all(axis=None)
    assert (len(answers), answers.participant.nunique()) == (9120, 570)

    marked = 100 * raw.is_groundTruth.groupby([answers.curriculum, answers.phase]).mean()
    assert analyses.accuracy(answers, {}).people.to_dict() == pytest.approx(marked.to_dict())


def test_table3(scores):
    ours, paper = scores.total, published.TABLE3.total
    assert ours.agr > ours.ag > ours.rr
    tolerances = {"agr": 0.02, "ag": 0.02, "rr": 0.01, "gp_regression": 0.01, "similarity": 0.01}
    for model, tolerance in tolerances.items():
        assert ours[model] == pytest.approx(paper[model], rel=tolerance)
    assert round(ours.random) == paper.random
    assert ours.multinomial >= paper.multinomial
    assert ours.linear_regression >= paper.linear_regression
    unsimulated = ["rr", "gp_regression", "similarity", "random"]
    assert list(scores.n_match[unsimulated]) == list(published.TABLE3.n_match[unsimulated])


def test_the_exploratory_model_on_a_corner_of_its_grid(answers):
    full = concepts.exploratory_model(n_learners=100)
    grid = {"chain_length": [1, 2], "depth_penalty": [2, 6]}
    model = concepts.Model(full.function, full.free, grid, full.fixed)
    total = concepts.cross_validate(answers, {"agr_plus": model}).scores.total[0]
    assert -17_500 < total < analyses.ceiling(answers)


def test_the_archive_holds_the_published_baselines(authors_files):
    audit = analyses.audit(data.load_authors_predictions()).drop(["ag", "agr"])
    assert audit.total.to_numpy() == pytest.approx(published.TABLE3.total[audit.index], abs=1)
    assert audit.improper[audit.improper > 0].to_dict() == {
        "multinomial": 19,
        "linear_regression": 20,
    }


def test_gpt3(answers):
    scored = gpt3.score(data.load_gpt3_words(), answers)["no lapse"]
    assert list(scored.round(1)) == [published.GPT3, -25555.8]


def test_four_tasks_carry_as_much_as_the_published_eight(authors_files):
    classes = concepts.load_classes()
    eight = concepts.select_tasks(classes, among=concepts.TASKS).bits.iloc[-1]
    assert eight == pytest.approx(4.912, abs=0.0005)
    assert concepts.select_tasks(classes, 4).bits.iloc[-1] >= eight


def test_table2(people):
    assert analyses.table2(people).round(1).to_dict() == published.TABLE2.to_dict()


def test_figure2_boxes_equal_matplotlibs(people):
    for box in analyses.report_boxes(people).to_dict("records"):
        group = people.query(
            "experiment == @box['experiment'] and curriculum == @box['curriculum']"
        )
        expected = boxplot_stats(group[f"{box['measure']}_{box['phase']}"].to_numpy())[0]
        for name in ("whislo", "q1", "med", "q3", "whishi"):
            assert box[name] == pytest.approx(expected[name])
