"""Which columns of a wide table hold answers. They form a grid of tasks and forms.

Other columns bear such names too: times, display positions, confidence ratings and means. A family
is the columns that share a task's name, and each is judged by its name and by its values.
"""

import re
from collections import Counter, defaultdict
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from condlib.conditionals.reading.report import Reading, listing, option
from condlib.conditionals.reading.tools import matches
from condlib.conditionals.reading.values import LONGEST_RATING_SCALE, numbers_in
from condlib.conditionals.reading.vocabulary import STATISTIC, key, task_and_form

# These count only as what a name adds to a task's. A task may well be called on_time.
NOT_A_RATING = "rt|time|timer|latency|click|submit|conf|confidence|order"
RATINGS = ["whole", "mixed", "fractional", "small"]  # kinds of value, the likeliest answers first
SAMPLE = 200  # rows that show whether a column is computed

Grid = dict[str, tuple[str, str]]  # each column's task and form


def named_like_answers(cells: pd.DataFrame, reading: Reading) -> Grid:
    taken = {name for role, names in reading.named.items() if role != "answers" for name in names}
    patterns = reading.named.get("answers", ["*"])
    names = [n for n in cells if n not in taken and any(fnmatchcase(n, p) for p in patterns)]
    return {name: parts for name in names if (parts := task_and_form(name, reading.forms))}


def answer_columns(grid: Grid, cells: pd.DataFrame, reading: Reading) -> Grid:
    """Those of the columns that hold answers. The cells have no further headers or totals."""
    if "answers" in reading.named:
        return _without_choice_numbers(grid)
    own = {name: parts for name, parts in grid.items() if not matches(reading.tool.extras, name)}
    reading.left_out_names([n for n in grid if n not in own], f"added by {reading.tool.name}")
    own = _without_choice_numbers(own)
    dropped, doubtful = _Families(own, cells, reading).verdicts()
    kept = {name: parts for name, parts in own.items() if parts[0] not in dropped}
    if names := [name for name, (task, _) in kept.items() if task in doubtful]:
        without, with_all = _patterns(names, list(cells)), _patterns(list(kept), list(grid))
        raise reading.refusal(
            f"the columns {listing(names, 4)} {doubtful[own[names[0]][0]]}, and may or may not be "
            f"answers. If they are not, pass {option('ignore', without)}. "
            f"If they are, pass {option('answers', with_all)}."
        )
    for reason in dict.fromkeys(dropped.values()):
        reading.left_out_names([n for n in own if dropped.get(own[n][0]) == reason], reason)
    return kept


class _Families:
    """The evidence on each family, by its task's name."""

    def __init__(self, grid: Grid, cells: pd.DataFrame, reading: Reading) -> None:
        self.reading = reading
        self.forms: dict[str, dict[str, str]] = defaultdict(dict)
        for name, (task, form) in grid.items():
            self.forms[task][name] = form
        numbers = {name: numbers_in(cells[name], reading) for name in grid}
        self.values = {name: values for name, (values, _) in numbers.items()}
        self.kind = {t: _kind([numbers[n] for n in own], reading) for t, own in self.forms.items()}
        stems = set(map(_words, self.forms))
        self.added = {task: _added(_words(task), stems) for task in self.forms}
        self.plain = [
            t for t in self.forms if not self.added[t] and not STATISTIC.fullmatch(key(t))
        ]
        kinds = {self.kind[task] for task in self.plain}
        self.usual = next((kind for kind in RATINGS if kind in kinds), "")

    def verdicts(self) -> tuple[dict[str, str], dict[str, str]]:
        """The families to leave out, and those that could be read either way, with the reasons."""
        dropped = {task: why for task in self.forms if (why := self._against(task))}
        return dropped, {task: why for task in self.forms if (why := self._doubt(task))}

    def _against(self, task: str) -> str:
        shapes = {frozenset(own.values()) for own in self.forms.values() if len(own) > 1}
        if self._is_computed(task):
            return "computed from the other columns"
        if len(self.forms[task]) == 1 and shapes and (len(shapes) == 1 or self._unlike(task)):
            return "no other form has this name"
        if any(matches(NOT_A_RATING, word) for word in self.added[task]):
            return "named as a time, an order or a confidence"
        if self.usual and self.kind[task] in ("text", "off scale"):
            return "the values are no answers like the others"
        if self.added[task] and self._unlike(task) and self.usual in RATINGS[:2]:
            return "another column's name, extended, with other kinds of value"
        return ""

    def _doubt(self, task: str) -> str:
        stems = [re.sub(r"_\d+$", "", name) for name in self.forms]
        several = {stem for stem in stems if stems.count(stem) > 1}
        lone = len(self.forms[task]) == 1 < max(map(len, self.forms.values()))
        if self.added[task]:
            return "extend the names of other columns"
        if self._unlike(task) or lone:
            return "are unlike the other answers"
        if STATISTIC.fullmatch(key(task)) and len(self.forms) > 1:
            return "are named like a statistic"
        position = list(self.forms).index(task)
        if (
            self.reading.tool.choice_numbers
            and len(several) > 1
            and stems[position] in stems[:position]
        ):
            return "are further sliders of a question"
        return ""

    def _unlike(self, task: str) -> bool:
        pair = {self.kind[task], self.usual}
        return (
            len(pair) > 1
            and not pair & {"", "empty"}
            and not ("mixed" in pair and pair <= {*RATINGS[:3]})
        )

    def _is_computed(self, task: str) -> bool:
        """Whether each column is the mean, median or sum of the other tasks' for its form."""
        tasks = [t for t in self.forms if t != task and (t in self.plain or not task)]
        for name, form in self.forms[task].items():
            columns = [n for t in tasks for n, its in self.forms[t].items() if its == form]
            mine = self.values[name][:SAMPLE]
            others = np.ma.masked_invalid([self.values[n][:SAMPLE] for n in columns]).T
            if len(columns) < 2 or not (others := others[~np.isnan(mine)]).std(axis=1).any():
                return False
            averages = others.mean(axis=1), np.ma.median(others, axis=1), others.sum(axis=1)
            gaps = (np.abs(one - mine[~np.isnan(mine)]).filled(np.inf) for one in averages)
            if not any(
                gap.max() <= (0.5 if np.ptp(others) > LONGEST_RATING_SCALE else 0.05)
                for gap in gaps
            ):
                return False
        return True


def _words(task: str) -> tuple[str, ...]:
    """kettle_2RT is kettle, 2 and rt."""
    return tuple(map(str.casefold, re.findall(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", task)))


def _added(words: tuple[str, ...], stems: set[tuple[str, ...]]) -> tuple[str, ...]:
    """What a name adds before or after another one."""
    for size in range(len(words) - 1, -1, -1):
        for start in range(len(words) - size + 1):
            if words[start : start + size] in stems:
                return words[:start] + words[start + size :]
    return ()


def _without_choice_numbers(grid: Grid) -> Grid:
    """kettle_MP_1 and kettle_DA_4 are one task's, if that fills the grid and doubles no cell."""
    stripped = {name: (re.sub(r"(^|_)\d+$", "", task), form) for name, (task, form) in grid.items()}
    doubled = {task for (task, _), count in Counter(stripped.values()).items() if count > 1}
    bare = {n: grid[n] if parts[0] in doubled else parts for n, parts in stripped.items()}
    fewer = len({task for task, _ in bare.values()}) < len({task for task, _ in grid.values()})
    return bare if fewer else grid


def _kind(columns: list[tuple[np.ndarray, np.ndarray]], reading: Reading) -> str:
    """From each column's numbers, and which of its cells are other text."""
    values, wordy = map(np.concatenate, zip(*columns, strict=True))
    values, (low, high) = values[~np.isnan(values)], reading.scale or (0, 101)
    if wordy.sum() >= len(values):
        return "text" if wordy.any() else "empty"
    outside = values[(values < low) | (values > high)]
    if len(outside) > 0.3 * len(values) and len(np.unique(outside)) > 2:  # more than missing codes
        return "off scale"
    if np.quantile(values, 0.95) <= LONGEST_RATING_SCALE < high:
        return "small"
    fractional = np.mean(values % 1 > 0)
    return (
        "whole"
        if not fractional
        else "fractional"
        if np.mean(2 * values % 1 > 0) > 0.5
        else "mixed"
    )


def _patterns(names: list[str], among: list[str]) -> list[str]:
    """The shortest way to pick exactly those columns."""
    parts = re.split(r"(?<=[\W_])|(?=[\W_])|(?<=\d)(?=\D)", names[0])
    ends = [f"*{''.join(parts[n:])}" for n in range(len(parts) + 1)]
    middles = [f"*{''.join(parts[n : n + 2])}*" for n in range(len(parts))]
    for pattern in sorted(ends + middles, key=len):
        if {name for name in among if fnmatchcase(name, pattern)} == set(names):
            return [pattern]
    return [name.replace("[", "[[]") for name in names]
