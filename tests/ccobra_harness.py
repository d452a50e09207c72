"""Runs the real CCOBRA, for the tests and the benchmarks."""

import json

import scipy.optimize  # noqa: F401  (CCOBRA unloads what a model imports, and SciPy cannot reload)
from ccobra.benchmark.benchmark import Benchmark
from ccobra.benchmark.evaluator import Evaluator

import condlib


def evaluate(data, models, folder):
    """CCOBRA's leave-one-out results, for its usual list of model files and their arguments."""
    folder.mkdir()
    condlib.write_ccobra(data, folder / "data.csv")
    settings = {
        "type": "prediction",
        "data.pre_train": "data.csv",
        "data.test": "data.csv",
        "corresponding_data": True,
        "comparator": "absdiff",
        "models": models,
    }
    (folder / "benchmark.json").write_text(json.dumps(settings))
    benchmark = Benchmark(str(folder / "benchmark.json"), argmodel=(None, None))
    return Evaluator(benchmark, is_silent=True).evaluate()[0]
