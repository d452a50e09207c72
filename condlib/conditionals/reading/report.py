"""One reading: the user's options, an account of what was done, and refusals in their language."""

import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from math import isfinite, isnan
from typing import Any

import pandas as pd

from condlib.conditionals.reading.vocabulary import REQUIRED, form_of, number, text
from condlib.conditionals.study import GROUP, TASK, groups, present
from condlib.errors import InputError

ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
PER_FILE = 10**7  # in a folder, a row's number is its file's position times this, plus its own


def option(name: str, value: Any) -> str:
    """An option as the caller would type it. A word in capitals is for them to fill in."""
    if not ON_COMMAND_LINE.get():
        return re.sub(r"'(LOW|HIGH|COLUMN|NAME|NUMBER|FORM)'", r"\1", f"{name}={value!r}")
    if isinstance(value, tuple):
        return f"--{name} {' '.join(map(str, value))}"
    values = (
        map("{0[0]}={0[1]}".format, value.items()) if isinstance(value, dict) else _several(value)
    )
    return " ".join(f"--{name} {shlex.quote(str(one))}" for one in values)


def listing(items: Iterable[object], most: int = 12) -> str:
    """The items, cut short enough for a message."""
    words = [word if len(word) <= 60 else word[:57] + "..." for word in map(str, items)]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def show(lines: str) -> None:
    """Print, even where the console has no letters for a task's name."""
    encoding = sys.stdout.encoding or "utf-8"
    print(lines.encode(encoding, "backslashreplace").decode(encoding))


class Reading:
    def __init__(self, options: Mapping[str, Any]) -> None:
        lists = [*REQUIRED, "group", "keep", "answers", "ignore", "missing"]
        self.named = {
            k: v for k in lists if (v := [*filter(None, map(text, _several(options.get(k))))])
        }
        self.stated = {k: v for k, v in options.items() if v is not None} | self.named
        self.sheet, self.encoding = options.get("sheet"), options.get("encoding")
        self.scale = None if options.get("scale") is None else _ends(options["scale"])
        self.missing = self.named.get("missing", [])
        for code in self.missing:
            if len(parts := re.findall(r"-?[\d.]+", code)) > 1 and re.fullmatch(
                r"[-\d.,;()\[\] ]+", code
            ):
                raise InputError(f"{code!r} is no single code. Write {option('missing', parts)}.")
        self.forms, self.numbers = _recoding(options.get("recode") or {})
        if self.stated.get("recode"):
            self.stated["recode"] = self.forms | self.numbers

        self.source, self.points = "DataFrame", 0
        self.unsure_of_codes = ""  # why 1 need not mean yes
        self.files: list[dict[str, Any]] = []  # names and checksums
        self.parts: list[str] = []  # the files of a folder
        self.tool: Any = None
        self.value_labels: dict[str, dict[Any, str]] = {}  # by column, from SPSS, Stata and haven
        self.findings: list[str] = []  # how the source was understood
        self.changes: list[str] = []  # what was left out or reinterpreted

    def refusal(self, problem: str, row: Any = None, column: object = None) -> InputError:
        place = self.source + ("" if row is None else f", row {self._row(row)}")
        place += "" if column is None else f", column {listing([column])!r}"
        if self.source == "DataFrame" and re.search(r"\w=", problem):
            problem += " The options are those of read_responses."
        return InputError(f"{place}: {problem}")

    def check_size(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise self.refusal(f"{count:,} {what} exceed the limit of {limit:,}. Split the data.")

    def left_out(self, rows: Iterable[int], reason: str, noun: str = "row") -> None:
        if numbers := list(rows):
            distinct = list(dict.fromkeys(numbers))
            shown = listing([*map(self._row, distinct[:8]), *distinct[8:]], 8)
            where = f"row{'s' * (len(distinct) > 1)} {shown}"
            self.changes.append(f"Left out {counted(len(numbers), noun)} ({where}): {reason}")

    def left_out_names(self, names: list[str], reason: str, noun: str = "column") -> None:
        if names:
            self.changes.append(
                f"Left out {counted(len(names), noun)} ({listing(names, 500)}): {reason}"
            )

    def summary(self, table: pd.DataFrame) -> str:
        person, task = [*present(table, GROUP), "participant"], present(table, TASK)
        tasks = table[task].drop_duplicates().to_numpy()
        people = table[person].drop_duplicates()
        sizes = [f"{name} ({len(rows):,})" for name, rows in groups(people)]
        repeats = int(table.duplicated([*person, *task, "inference"]).sum())
        lines = [
            f"{self.source}: {counted(len(table), 'answer')} from {len(people):,} participants",
            *self.findings,
            f"Groups (participants): {listing(sizes)}",
            f"Tasks ({len(tasks):,}): {listing(map(' '.join, tasks), 60)}",
            f"Repeated trials: {f'{repeats:,}, kept as separate answers' if repeats else 'none'}",
            *self.changes,
        ]
        whole = not any(line.startswith(("Left out", "Columns ignored")) for line in lines)
        return "\n  ".join(dict.fromkeys(lines + ["Nothing was left out"] * whole))

    def _row(self, row: int) -> str:
        part, own = divmod(row, PER_FILE)
        return f"{own} of {self.parts[part - 1]}" if part else str(own)


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _ends(scale: Any) -> tuple[float, float]:
    ends = [number(text(end)) for end in _several(scale)]
    if len(ends) != 2 or not (ends[0] < ends[1] and isfinite(ends[1] - ends[0])):
        wanted = option("scale", ("LOW", "HIGH"))
        raise InputError(f"{wanted} takes two numbers, the second greater, not {scale!r}.")
    return ends[0], ends[1]


def _recoding(recode: Any) -> tuple[dict[str, str], dict[str, float]]:
    """The labels that stand for forms, and those that stand for answers."""
    items = recode.items() if isinstance(recode, Mapping) else [(recode, None)]
    meanings = {text(label).casefold(): text(meaning) for label, meaning in items}
    for label, meaning in meanings.items():
        if not form_of(meaning) and isnan(number(meaning)):
            example = option("recode", {"valid": 100})
            raise InputError(f"Recode {label!r} as a number or a form, as in {example}.")
    forms = {label: form_of(meaning) for label, meaning in meanings.items() if form_of(meaning)}
    return forms, {label: number(v) for label, v in meanings.items() if label not in forms}
