"""An exploratory learner. Its two additions were chosen after looking at people's answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from condlib.concepts.adaptor import agr
from condlib.concepts.stimuli import ANSWERS, TASKS, Curriculum, Pair
from condlib.errors import check_range

_DISTANCE = np.abs(ANSWERS[:, None] - ANSWERS)


def agr_plus(
    curriculum: Curriculum,
    tasks: Sequence[Pair] = TASKS,
    inert: float = 0.5,
    slip: float = 0.5,
    decay: float = 0.5,
    **options: Any,
) -> np.ndarray:
    """P = P_agr [(1 − slip) I + slip K], with K(y, y′) ∝ decay^|y − y′|: (phases, tasks, 17).

    Near misses blur the rule's answer. But with probability `inert`, an egg with neither stripes
    nor spots is taken to have no power: no rule is applied, and the stick stays as it is.
    """
    for name, value in {"inert": inert, "slip": slip, "decay": decay}.items():
        check_range(name, value, 0, 1)
    ruled = agr(curriculum, tasks, **options)
    near = float(decay) ** _DISTANCE
    blurred = (1 - slip) * ruled + slip * ruled @ (near / near.sum(axis=1, keepdims=True))
    stripes, spots, segments = np.transpose(tasks)[:, :, None]
    return blurred + inert * (stripes + spots == 0) * ((segments == ANSWERS) - blurred)
