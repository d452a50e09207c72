"""GPT-3's archived answers, scored against people's."""

from functools import partial

import numpy as np
import pandas as pd

from condlib.concepts.data import CELL
from condlib.concepts.scoring import LAPSE, lapsed
from condlib.concepts.stimuli import ANSWERS
from condlib.inference.optimise import within_bounds

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBERS = {word: number for number, word in enumerate(_WORDS.split())}
STEMS = {
    "multiplication": "multipl|times|product|doubl|tripl",
    "addition": "add",
    "subtraction": "subtract|reduc|fewer",
    "division": "divid|halv",
    "no effect": "not changing|not affecting",
}


def answer_probabilities(
    words: pd.DataFrame, answers: pd.DataFrame, none_is_zero: bool
) -> pd.Series:
    """GPT-3's probability of each person's answer. What is left over goes to unlisted numbers."""
    cell = ["experiment", *CELL]
    numbers = words.word.map(NUMBERS | ({"none": 0} if none_is_zero else {}))
    listed = words.assign(answer=numbers).groupby([*cell, "answer"]).probability.sum()
    cells = listed.groupby(cell)
    rest = ((1 - cells.sum()) / (len(ANSWERS) - cells.size())).rename("rest")
    joined = answers.join(listed, on=[*cell, "answer"]).join(rest, on=cell)
    return joined.probability.fillna(joined.rest)


def score(words: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Σ log P(answer) for each reading of "none": as it is, and with a cross-validated lapse."""

    def loss(p: pd.Series, lapse: np.ndarray) -> float:
        return -np.log(lapsed(p.to_numpy(), lapse)).sum()

    rows, (low, start, high) = {}, LAPSE
    for reading, none_is_zero in {"discarded": False, "read as 0": True}.items():
        p = answer_probabilities(words, answers, none_is_zero)
        held_out = 0.0
        for _, test in p.groupby(answers.curriculum):
            lapse, _ = within_bounds(partial(loss, p.drop(test.index)), [start], [(low, high)])
            held_out -= loss(test, lapse)
        rows[reading] = {"no lapse": -loss(p, np.zeros(1)), "with lapse": held_out}
    return pd.DataFrame(rows).T.rename_axis("none")


def mentions(guesses: pd.DataFrame) -> pd.DataFrame:
    """How many guesses contain one of each operation's word stems."""
    rows = [
        (operation, stems.replace("|", ", "), guesses.report.str.contains(stems, case=False).sum())
        for operation, stems in STEMS.items()
    ]
    return pd.DataFrame(rows, columns=["operation", "stems", "guesses"])
