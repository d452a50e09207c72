import numpy as np
import pytest

from condlib.conditionals.fitting.losses import sample_losses
from condlib.conditionals.fitting.ranges import identified, parameter_ranges
from condlib.conditionals.theories import mmt_deductive, mmt_directional


def test_directional_ranges_match_the_algebra():
    r, f, a, e, d = theta = np.random.default_rng(0).uniform(0.3, 0.7, (5, 30))
    low, high = parameter_ranges(
        mmt_directional, sample_losses(mmt_directional.predict(theta).T[..., None])
    )
    kept_a, kept_e = r * (1 - a), r * (1 - e)
    least = np.maximum(kept_a, kept_e)
    assert low == pytest.approx(
        np.array([least, f, 1 - kept_a / least, 1 - kept_e / least, d]), abs=1e-3
    )
    assert high == pytest.approx(np.array([0 * r + 1, f, 1 - kept_a, 1 - kept_e, d]), abs=1e-3)


def test_a_flat_minimum_widens_an_identified_parameter():
    answers = np.array([[[60, 90], [0, 0], [0, 0], [0, 0]]], dtype=float)
    assert parameter_ranges(mmt_deductive, sample_losses(answers))[:, 0, 0] == pytest.approx(
        [0.6, 0.9], abs=1e-3
    )


def test_bounds_can_identify_and_a_missing_form_can_unidentify():
    predictions = np.array([[70, 30, 30, 35], [100, 30, 30, 25], [100, np.nan, np.nan, 25]])
    assert identified(mmt_directional, predictions).T.tolist() == [
        [False, True, False, False, True],
        [True, True, True, True, True],
        [True, False, False, True, False],
    ]
