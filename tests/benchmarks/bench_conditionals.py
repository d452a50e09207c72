"""`pooled` against CCOBRA with SLSQP, and its growth with the number of participants.

Everything runs on one core, in this one run. Exits non-zero if a target is missed.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ccobra_harness import evaluate
from slow_search import slow_minimum, training_errors

import condlib
from condlib.conditionals.study import groups
from condlib.conditionals.theories import MODELS, PAPER_MODELS


def study(participants):
    """Simulated: people drawn from Exp. 2, each with 5 points of fresh noise on every answer."""
    rng = np.random.default_rng(0)
    real = [rows for _, rows in condlib.load_singmann_klauer(2).groupby("participant")]
    draws = rng.integers(len(real), size=participants)
    data = pd.concat(real[draw].assign(participant=f"s{n}") for n, draw in enumerate(draws))
    noisy = (data["response"] + rng.normal(0, 5, len(data))).round().clip(0, 100)
    return data.drop(columns="instruction").assign(response=noisy).reset_index(drop=True)


def ours(data):
    """The median of three runs, from the table to predictions and scores with intervals."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = condlib.leave_one_out(data, PAPER_MODELS)
        _ = result.scores
        times.append(time.perf_counter() - start)
    return np.median(times), result


def theirs(data):
    file = str(Path(__file__).with_name("slsqp_model.py").resolve())
    models = [{"filename": file, "args": {"name": name}} for name in PAPER_MODELS]
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in groups(data):
            evaluate(rows, models, Path(folder, name))
    return time.perf_counter() - start


def first_run_after_installing():
    """The same call in a new process with nothing compiled yet."""
    code = (
        "import time, condlib; data = condlib.load_singmann_klauer(); t = time.perf_counter();"
        f"condlib.leave_one_out(data, {PAPER_MODELS}).scores; print(time.perf_counter() - t)"
    )
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def above_the_optimum(result):
    """The most by which a slow search beats our training error, over a sample of folds."""
    worst = -np.inf
    for name in PAPER_MODELS:
        for fold in np.random.default_rng(0).choice(len(result.study.folds), 3):
            answers, error = training_errors(result, name, fold)
            worst = max(worst, error - slow_minimum(MODELS[name], answers))
    return worst


def main():
    real, medium, large = condlib.load_singmann_klauer(), study(280), study(2800)
    (real_time, _), (medium_time, result), (large_time, _) = map(ours, [real, medium, large])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e6)
    real_rival, medium_rival, cold = theirs(real), theirs(medium), first_run_after_installing()
    print(f"Real data:   condlib {real_time:.2f} s, CCOBRA {real_rival:.1f} s")
    print(f"  with the one-off compilation: {cold:.1f} s ({real_rival / cold:.1f} times as fast)")
    print(f"280 people:  condlib {medium_time:.2f} s, CCOBRA {medium_rival:.1f} s")
    print(f"2800 people: condlib {large_time:.2f} s")
    targets = [
        ("Speed-up, real data", real_rival / real_time, 5, np.inf),
        ("Speed-up, 280 people", medium_rival / medium_time, 20, np.inf),
        ("Points above the optimum, 280 people", above_the_optimum(result), -np.inf, 0.01),
        ("Time for ten times the people", large_time / medium_time, 0, 12),
        ("Peak gigabytes, 2800 people", gigabytes, 0, 2),
    ]
    for name, value, low, high in targets:
        goal = f"at least {low}" if high == np.inf else f"at most {high}"
        print(f"{name}: {value:.3g} ({goal}: {'met' if low <= value <= high else 'MISSED'})")
    return not all(low <= value <= high for _, value, low, high in targets)


if __name__ == "__main__":
    sys.exit(main())
