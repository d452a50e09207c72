"""Time the adaptor grammar against its target, and against its plain twin."""

import sys
import time
from pathlib import Path
from random import Random

from condlib.concepts import CURRICULA, TASKS, ag

sys.path.insert(0, str(Path(__file__).parents[1]))
from concepts import plain

TARGET = 5.0  # seconds for 1,000 learners on each of the four curricula


def seconds(run):
    start = time.perf_counter()
    for curriculum in CURRICULA.values():
        run(curriculum)
    return time.perf_counter() - start


if __name__ == "__main__":
    taken = seconds(lambda curriculum: ag(curriculum, n_learners=1000))
    print(f"ag, 1,000 learners on four curricula: {taken:.2f} s (target: under {TARGET:.0f} s)")

    # Both sides search at depth 1 only: a single deep search takes the plain twin seconds.
    rng = Random(0)
    fast = seconds(lambda curriculum: ag(curriculum, depth_penalty=float("inf"))) / 1000
    slow = seconds(lambda c: [plain.learner(c, TASKS, 2, rng) for _ in range(50)]) / 50
    print(f"Per learner, ag is {slow / fast:.0f} times as fast as its plain twin")
    sys.exit("Missed the target." if taken >= TARGET else 0)
