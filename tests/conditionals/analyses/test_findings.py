"""The analyses behind the findings, on simulated data in which the answer is known."""

import numpy as np
import pandas as pd
import pytest
from simulated import studies

import condlib
from condlib.conditionals.analyses import answers, comparison, parameters, replication
from condlib.conditionals.theories import PAPER_MODELS


def test_the_tested_effects_point_the_way_of_the_truth():
    exceptions = {("inductive", "counterlogical"): 0.5, ("inductive", "prological"): 0.1}
    exceptions |= {("deductive", "counterlogical"): 0.2, ("deductive", "prological"): 0.4}
    data = pd.concat(
        condlib.simulate(
            "oaksford_chater", 12, 1, noise=2, parameters={"a": 0.5, "b": 0.55, "epsilon": e}
        ).assign(instruction=instruction, conditional_type=kind)
        for (instruction, kind), e in exceptions.items()
    )
    fit = condlib.fit(data, "oaksford_chater", condlib.Pooled(resamples=100))
    found = parameters.tested_effects([fit]).set_index("effect")
    assert found.difference.to_dict() == pytest.approx(
        {"Instruction": 0.3, "Disablers": 0.4}, abs=0.02
    )
    assert (found.low < found.difference + 1e-9).all() and (found.low > 0.2).all()
    with pytest.raises(condlib.InputError, match="Unknown conditional_type 'neutral'"):
        fit.contrast("epsilon", "instruction", where={"conditional_type": "neutral"})


def test_a_gain_within_one_result_is_its_paired_difference(small):
    result = condlib.leave_one_out(small, "logic,mfa")
    for score, first in [("mae", "difference"), ("rmse", "rmse_difference")]:
        found = comparison.gain((result, ["logic"]), (result, ["mfa"]), score)
        expected = result.differences.loc[0, first:].iloc[:3]
        assert found.iloc[0].tolist() == pytest.approx(expected.tolist())


def test_the_shares_of_values_are_counted_to_the_nearest_ten():
    data = studies(1, people=10, tasks=2)
    data["response"] = np.where(data.participant < "0003", 45, 4)
    shares = answers.shares_of_values(
        condlib.leave_one_out(data, "histogram", "hierarchical").distributions
    ).query("inference == 'MP'")
    assert shares.query("observed > 0").set_index("value").observed.to_dict() == {0: 70, 50: 30}
    assert shares.expected.sum() == pytest.approx(100)


@pytest.mark.parametrize("spread", [0, 25])
def test_knowing_the_person_holds_only_if_people_differ(spread):
    data = studies(1, people=15, tasks=3, means=[70, 55, 45, 55], spread=spread, noise=6)
    protocols = {name: name for name in ["published", "pooled", "adaptive", "hierarchical"]}
    protocols["own answers"] = condlib.Hierarchical(own_answers=True)
    models = {"pooled": ["mfa"], "adaptive": ["personal_median"]}
    results = {
        name: condlib.leave_one_out(data, [*PAPER_MODELS, *models.get(name, [])], protocol)
        for name, protocol in protocols.items()
    }
    held = replication.verdicts(results).set_index("prediction").held
    assert held["Knowing the person helps"] == held["It helps the likelihood too"] == bool(spread)
    assert held[replication.NO_GAIN]
