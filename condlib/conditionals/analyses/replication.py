"""What Part I predicts for another study, as tests."""

from collections.abc import Mapping

import pandas as pd

from condlib.conditionals.analyses.comparison import gain
from condlib.conditionals.crossval import Result
from condlib.conditionals.theories import PAPER_MODELS

NO_GAIN = "No theory beats the median"


def verdicts(results: Mapping[str, Result]) -> pd.DataFrame:
    """Each prediction's gain with its 95% interval, and whether it `held`.

    `results` has one study's results by protocol, and as "own answers" the hierarchical one with
    those. For the prediction of no gain, the model shown is the one that comes nearest to one.
    """
    four = {name: (result, PAPER_MODELS) for name, result in results.items()}
    median = results["pooled"], ["mfa"]
    rivals = pd.concat(gain(median, (results["pooled"], [name])) for name in PAPER_MODELS)
    gains = {
        "Pooling beats averaging": gain(four["published"], four["pooled"]),
        "Adapting beats pooling": gain(four["pooled"], four["adaptive"]),
        NO_GAIN: rivals.nlargest(1, "low"),
        "Knowing the person helps": gain(median, (results["adaptive"], ["personal_median"])),
        "It helps the likelihood too": gain(four["hierarchical"], four["own answers"], "log_score"),
    }
    table = pd.concat(gains, names=["prediction", "score"]).reset_index("score")
    study = results["pooled"].study
    if len(study.tasks) == len(study.groups):  # there is no other task from which to know a person
        table = table.loc[["Pooling beats averaging", NO_GAIN]]
    return table.assign(held=(table["low"] > 0) != (table.index == NO_GAIN)).reset_index()
