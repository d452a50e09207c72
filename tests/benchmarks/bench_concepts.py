"""Time the adaptor grammar, and check the intervals of `cross_validate_people` by simulation."""

import sys
import time
from pathlib import Path
from random import Random

import pandas as pd

from condlib.concepts import CURRICULA, ag, cross_validate_people

sys.path.insert(0, str(Path(__file__).parents[1]))
from concepts import plain
from concepts.test_people import TWO, as_a_crowd, grows, simulated

TARGET = 2.0  # seconds for 1,000 learners on each of the four curricula


def seconds(run):
    start = time.perf_counter()
    for curriculum in CURRICULA.values():
        run(curriculum)
    return time.perf_counter() - start


def coverage(studies=200):
    """How often a total's interval, and a difference's, covers its mean over the studies."""
    models = {"rules": grows, "crowd": as_a_crowd}
    results = [
        cross_validate_people(simulated(40, seed)[0], models, TWO) for seed in range(studies)
    ]
    for table, value in [("scores", "total"), ("differences", "difference")]:
        rows = pd.concat(getattr(result, table)[:1] for result in results)
        yield value, ((rows.low <= rows[value].mean()) & (rows[value].mean() <= rows.high)).mean()


if __name__ == "__main__":
    taken = seconds(lambda curriculum: ag(curriculum, n_learners=1000))
    print(f"ag, 1,000 learners on four curricula: {taken:.2f} s (target: under {TARGET:.0f} s)")

    # Both sides search at depth 1 only: a single deep search takes the plain twin seconds.
    rng = Random(0)
    fast = seconds(lambda curriculum: ag(curriculum, depth_penalty=float("inf"))) / 1000
    slow = seconds(lambda c: [plain.libraries(c, 2, rng) for _ in range(50)]) / 50
    print(f"Per learner, ag is {slow / fast:.0f} times as fast as its plain twin")
    covered = dict(coverage())
    print(*(f"A {name} is covered in {share:.1%}" for name, share in covered.items()), sep="\n")
    sys.exit("Missed a target." if taken >= TARGET or min(covered.values()) < 0.9 else 0)
