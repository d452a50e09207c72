"""What the reader tells the user: the cause of a refusal, and an account of what it did."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from condlib.conditionals.study import GROUP, TASK, groups, present
from condlib.errors import InputError

FRAME = "DataFrame"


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


@dataclass
class Report:
    source: str
    findings: list[str] = field(default_factory=list)  # how the source was understood
    changes: list[str] = field(default_factory=list)  # what was left out or reinterpreted

    def refusal(self, problem: str, row: object = None, column: object = None) -> InputError:
        place = self.source
        place += "" if row is None else f", row {row}"
        place += "" if column is None else f", column {listing([column])!r}"
        if self.source == FRAME and " --" in problem:
            problem += " In Python, the options are keywords of read_responses."
        return InputError(f"{place}: {problem}")

    def check_size(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise self.refusal(f"{count:,} {what} exceed the limit of {limit:,}. Split the data.")

    def left_out(self, rows: Iterable[int], reason: str, noun: str = "row") -> None:
        if numbers := list(rows):
            distinct = dict.fromkeys(numbers)
            where = f"row{'s' * (len(distinct) > 1)} {listing(distinct, 8)}"
            self.changes.append(f"Left out {counted(len(numbers), noun)} ({where}): {reason}")

    def summary(self, table: pd.DataFrame) -> str:
        person, task = [*present(table, GROUP), "participant"], present(table, TASK)
        tasks = table[task].drop_duplicates().to_numpy()
        sizes = [f"{name} ({rows['participant'].nunique():,})" for name, rows in groups(table)]
        repeats = int(table.duplicated([*person, *task, "inference"]).sum())
        people = len(table[person].drop_duplicates())
        lines = [
            f"{self.source}: {counted(len(table), 'answer')} from {people:,} participants",
            *self.findings,
            f"Groups (participants): {listing(sizes)}",
            f"Tasks ({len(tasks):,}): {listing(map(' '.join, tasks))}",
            f"Repeated trials: {f'{repeats:,}, kept as separate answers' if repeats else 'none'}",
            *self.changes,
            *["Nothing was left out"] * all("Left out" not in line for line in self.changes),
        ]
        return "\n  ".join(dict.fromkeys(lines))
