"""Simulated studies, for recovery and for planning a sample size."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from condlib.conditionals.baselines import cognitive
from condlib.conditionals.model import FORMS, Equations
from condlib.conditionals.study import seal
from condlib.errors import InputError, check_count, check_range
from condlib.inference.model import Model


def simulate(
    model: str | Model | Equations,
    participants: int = 27,
    tasks: int = 9,
    *,
    noise: float = 20.0,
    parameters: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulated responses: the predictions plus Laplace noise, in whole points from 0 to 100.

    noise: the mean absolute deviation in points, before answers are clipped to the scale.
    parameters: each parameter's value, or its values per task. By default they are drawn evenly
        from their valid ranges. They come back in the columns `true_<name>`.
    """
    (model,) = cognitive([model])
    check_count("participants", participants, least=2)
    check_count("tasks", tasks)
    check_count("seed", seed, least=0)
    check_range("noise", noise, 0, 100)
    rng = np.random.default_rng(seed)
    if parameters is None:
        theta = model.from_cube(rng.random((model.dimensions, tasks)))
    else:
        theta = _given(model, parameters, tasks)
    person, task, form = np.indices((participants, tasks, len(FORMS))).reshape(3, -1)
    response = model.predict(theta)[form, task] + rng.laplace(0, noise, len(form))
    data = pd.DataFrame(
        {
            "participant": [f"sim{number + 1}" for number in person],
            "task": [f"T{number + 1}" for number in task],
            "inference": np.array(FORMS)[form],
            "response": response.clip(0, 100).round(),
        }
        | {f"true_{name}": values[task] for name, values in zip(model.names, theta, strict=True)}
    )
    data.attrs["scale_confirmed"] = True
    return seal(data)


def _given(model: Equations, parameters: Mapping[str, ArrayLike], tasks: int) -> np.ndarray:
    try:
        theta = np.array([np.broadcast_to(parameters[n], tasks) for n in model.names], dtype=float)
    except (KeyError, ValueError):
        raise InputError(
            f"parameters needs one number, or {tasks} (one per task), for each of {model.model}."
        ) from None
    if not model.contains(theta).all():
        raise InputError(
            f"Some parameters lie outside the bounds or valid region of {model.model}."
        )
    return theta
