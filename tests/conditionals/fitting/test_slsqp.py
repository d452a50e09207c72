import numpy as np
import pytest
from scipy.optimize import minimize

from condlib.conditionals.fitting.slsqp import fit_person
from condlib.conditionals.theories import MODELS


@pytest.mark.parametrize("name", MODELS)
def test_a_persons_fit_is_that_of_a_plain_scipy_call(name):
    model, agree = MODELS[name], []
    size, shares = len(model.bounds), bool(model.sum_to_one)
    for answers in np.random.default_rng(0).integers(101, size=(12, 4)):
        plain = minimize(
            lambda x, y=answers: sum(
                abs(p - a / 100) for p, a in zip(model(*x).values(), y, strict=True)
            ),
            [0.25 if shares else 0.5] * size,
            method="SLSQP",
            bounds=[(1e-4, 1 - 1e-4)] * size,
            constraints=[{"type": "eq", "fun": lambda x: x.sum() - 1}] * shares,
        )
        ours = fit_person(model, tuple(enumerate(answers)), 0.5, False, 1)
        agree.append(np.abs(ours - plain.x).max() < 0.01)
    # At a kink, a difference in the last digit can send SLSQP elsewhere.
    assert np.mean(agree) >= 0.75
