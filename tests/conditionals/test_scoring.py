import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap

from condlib.conditionals import scoring


@pytest.fixture
def errors():
    rng = np.random.default_rng(0)
    one = rng.gamma(4, 5, 40)
    table = pd.DataFrame({"participant": range(40), "a": one, "b": one + rng.normal(1, 1, 40)})
    return table.melt("participant", var_name="model", value_name="mae").assign(protocol="pooled")


def test_intervals_agree_with_scipys_bootstrap(errors):
    a, b = (rows.mae.to_numpy() for _, rows in errors.groupby("model"))
    for ours, values in [(scoring.scores(errors), a), (scoring.differences(errors), a - b)]:
        plain = bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
        assert [ours.low[0], ours.high[0]] == pytest.approx(
            plain, abs=0.05 * (plain.high - plain.low)
        )


def test_one_person_has_no_interval(errors):
    assert scoring.scores(errors.query("participant == 0")).low.isna().all()
