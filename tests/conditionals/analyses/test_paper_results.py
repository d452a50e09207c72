"""The paper's numbers and claims, on the real data."""

import pytest

from condlib.conditionals.analyses import claims, parameters, reported
from condlib.conditionals.analyses.comparison import beside_figure4, gather, variant_ranking


def test_published_reproduces_the_eight_stated_errors(results):
    stated = beside_figure4(results["published"].scores)
    assert sorted(stated.paper) == [16.08, 16.82, 17.90, 18.57, 26.72, 27.98, 29.70, 30.57]
    assert stated.ours.tolist() == pytest.approx(stated.paper.tolist(), abs=0.75)


def test_published_reproduces_table6_once_two_rows_are_exchanged(results):
    table = parameters.beside_table6(parameters.medians(results["published"].estimates))
    distance = parameters.distances(table).set_index("reading")
    assert distance["values"].tolist() == [50, 50]
    assert distance["mean"].exchanged <= 0.025 < distance["mean"].printed
    assert distance.largest.exchanged <= 0.12 < distance.largest.printed


@pytest.mark.parametrize("reading", ["printed", "exchanged"])
def test_the_papers_contrasts_hold_in_its_table_either_way(reading):
    table = parameters.beside_table6(reported.TABLE6.drop(columns="printed").assign(protocol=""))
    contrasts = parameters.effects(table, reading, reading).difference
    assert len(contrasts) == 16
    assert contrasts[0] == pytest.approx(0.22 - 0.05)
    assert (contrasts > 0).all()


def test_published_selects_the_papers_variants(results):
    chosen = variant_ranking(results["published"].scores).query("chosen")
    assert set(chosen.model) == {"mmt_directional", "suppositional_sequential"}


def test_the_headline_reproduces_and_does_not_survive(results):
    both = list(results.values())
    scores, table6 = gather(both, "scores"), parameters.medians(gather(both, "estimates"))
    verdicts = claims.verdicts(scores, table6, scores.assign(choice="default"))
    headline = verdicts.loc["The sequential model leads under deductive instructions"]
    assert (headline.reproduces, headline.survives, headline.choices) == (True, False, "1 of 2")
    assert headline.pooled == pytest.approx(23.28 - 24.12, abs=0.1)
    assert verdicts.loc["Deductive answers are harder to predict", ["reproduces", "survives"]].all()
