"""Simulated studies whose truth is known, for checking intervals. Each study is one group."""

import numpy as np
import pandas as pd

import condlib
from condlib.conditionals.analyses.comparison import gather

FORMS = ["MP", "AC", "DA", "MT"]
MIRRORED = [  # on the studies in TIES, these two must tie
    condlib.model(lambda x, y, z: {"MP": x, "AC": x, "DA": y, "MT": z}, name="A"),
    condlib.model(lambda x, y, z: {"MP": y, "AC": z, "DA": x, "MT": x}, name="B"),
]
TIES = {
    "27 people": {},
    "80 people": {"people": 80},
    "20 people, answers near 0 or 100": {"people": 20, "extreme": True},
    "27 people who differ": {"spread": 15},
    "27 people, both models equally wrong": {"means": [70, 30, 70, 30]},
}


def table(responses):
    """From an array (studies, people, tasks, 4)."""
    study, person, task, form = np.indices(responses.shape).reshape(4, -1)
    columns = {"group": study, "participant": person, "task": task}
    data = pd.DataFrame({name: np.char.zfill(v.astype(str), 4) for name, v in columns.items()})
    data.attrs["scale_confirmed"] = True
    return data.assign(inference=np.array(FORMS)[form], response=responses.ravel())


def studies(count, people=27, tasks=4, means=50, spread=0, noise=20, extreme=False, seed=0):
    rng, shape = np.random.default_rng(seed), (count, people, tasks, 4)
    if extreme:
        return table(np.abs(100 * rng.integers(2, size=shape) - rng.integers(6, size=shape)))
    own = np.array(means) + rng.normal(0, spread, (count, people, 1, 1))
    return table((own + rng.laplace(0, noise, shape)).clip(0, 100).round())


def calibration(data, protocol, n_jobs=None):
    """How often A minus B excludes zero, and how often A's score covers its mean over studies."""
    batches = data.groupby(data.group.astype(int) // 100)
    results = [
        condlib.leave_one_out(part, MIRRORED, protocol, n_jobs=n_jobs) for _, part in batches
    ]
    pairs, scores = (gather(results, t).query("model == 'A'") for t in ("differences", "scores"))
    return {
        "excludes zero": ((pairs.low > 0) | (pairs.high < 0)).mean(),
        "difference": pairs.difference.mean(),
        "score covered": (
            (scores.low <= scores.mae.mean()) & (scores.mae.mean() <= scores.high)
        ).mean(),
    }
