"""Our results on the authors' data, against the supplement."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats

from condlib import concepts
from condlib.concepts import analyses, behaviour, data, gpt3, published, stimuli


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
    assert behaviour.accuracy(answers, {}).people.to_dict() == pytest.approx(marked.to_dict())


def test_table3(scores):
    ours, paper = scores.total, published.TABLE3.total
    assert ours.agr > ours.ag > ours.rr
    # No variant of the learner gives Table 3's first two rows, so those are set against another
    # implementation of the article's.
    assert ours[["agr", "ag"]].tolist() == pytest.approx([-18_651, -19_077], rel=0.005)
    tolerances = {"rr": 0.01, "gp_regression": 0.01, "similarity": 0.01}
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


def test_a_chain_of_two_fits_best(answers):
    grid = analyses.sweep(answers, {"chain_length": range(1, 6)}).query("model == 'ag'")
    assert grid.set_index("chain_length").total.idxmax() == published.CHAIN_LENGTH


def test_the_archived_regressions_explain_most_of_the_gap_in_best_fits(answers):
    result = concepts.cross_validate(answers)
    swapped = analyses.best_fits_with_archive(
        answers, result.predictions, data.load_authors_predictions()
    )
    ours, paper = result.scores.set_index("model").n_best_fit, published.TABLE3.n_best_fit
    assert swapped.sum() == ours.sum() == 570
    assert (swapped - paper).abs().sum() < (ours - paper).abs().sum() / 2


def test_the_articles_tests_and_accuracies(answers):
    tests = behaviour.contrasts(answers)
    assert tests.t.tolist() == pytest.approx([8.13, 4.04, 1.25, 0.57, 3.93, 1.76], abs=0.005)
    assert tests.df.tolist() == pytest.approx([1717, 191, 1702, 210.9, 1881.9, 219], abs=0.06)
    table = behaviour.matches(answers).round(1)
    assert table["Phase II"].tolist() == [44.7, 26.6, 41.7, 44.0, 35.2]
    assert table["Phase II, alternative"].tolist() == [29.3, 24.3, 35.8, 32.3, 28.8]
    coded = behaviour.coded(data.load_codes()).query("phase == 2 and code == 'True rule'")
    assert coded.people.tolist() == [40, 7, 26, 29, 11]


def test_the_published_tasks_are_not_the_top_of_the_stored_ranking(authors_files):
    assert sorted(data.load_ranking().index(t) + 1 for t in concepts.TASKS) == [
        1,
        2,
        4,
        5,
        6,
        8,
        9,
        16,
    ]
