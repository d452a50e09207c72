"""From a table of cells, long or wide, to a long table with a column for each role."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np
import pandas as pd

from condlib.conditionals.reading.checks import MAX_ANSWERS
from condlib.conditionals.reading.report import Report, listing
from condlib.conditionals.reading.vocabulary import (
    COLUMNS,
    NO_ANSWER,
    REQUIRED,
    form_of,
    key,
    number,
    recode,
    task_and_form,
    text,
)

AFEX_TYPES = {"prological", "counterlogical", "neutral", "original", "reversed"}
NOT_A_RATING = re.compile(
    r"(?:^|[\W_])(?:rt|time|timer|latency|click|submit|conf|confidence|order)(?:$|[\W_])", re.I
)
STATISTIC = re.compile(r"(?:grand|sub)?totals?|sum|mean|average|median|mittelwert|summe|gesamt")
# Qualtrics exports a response's status either as text or as its code.
TRIAL_RUNS = {
    "status": {"survey preview", "survey test", "spam", "1", "2", "8"},
    "distributionchannel": {"preview", "test"},
}


def long_table(
    cells: pd.DataFrame, named: Mapping[str, Sequence[str]], keep: Sequence[str], report: Report
) -> pd.DataFrame:
    """One row per answer, under its row number. `named` holds the user's columns for each role."""
    wide = _wide_columns(cells, named)
    roles = _roles(cells, named, bool(wide), report)
    roles |= {n: [_column(cells, n, "keep", report)] for n in keep if n not in [*COLUMNS]}
    answers = list(wide) or roles["response"]
    used = [*(name for names in roles.values() for name in names), *wide]
    if twice := [name for name in cells.columns[cells.columns.duplicated()] if name in used]:
        raise report.refusal(f"two columns are named {twice[0]!r}. Rename or delete one.")
    _describe(cells, roles, list(wide), report)

    value_labels = cells.attrs.get("value_labels", {})
    cells = _without_trial_runs(cells, report)
    cells = _without_margins(cells, roles, answers, report)
    report.check_size(len(cells) * len(answers), 5 * MAX_ANSWERS, "answer cells")
    long = pd.DataFrame(index=cells.index)
    for role, names in roles.items():
        # An answer keeps its number, even where SPSS has a label for it.
        labels = {} if role == "response" else value_labels
        parts = [cells[n].replace(labels[n]) if n in labels else cells[n] for n in names]
        long[role] = parts[0] if len(parts) == 1 else _joined(parts)
    if not wide:
        return long.assign(column=answers[0])

    rows = len(long)
    long = long.iloc[np.repeat(np.arange(rows), len(wide))]
    tasks, forms = zip(*wide.values(), strict=True)
    if "task" not in long:
        long["task"] = [task or "conditional" for task in tasks] * rows
    elif any(tasks):
        suffixes = pd.Series([task or "-" for task in tasks] * rows, index=long.index)
        long["task"] = _joined([long["task"], suffixes])
    responses = cells[answers].to_numpy().ravel()
    return long.assign(inference=list(forms) * rows, response=responses, column=answers * rows)


def _joined(columns: list[pd.Series]) -> list[str]:
    """One label from several columns, blank where any of them is."""
    rows = zip(*(recode(column).tolist() for column in columns), strict=True)
    return [" / ".join(row) if all(row) else "" for row in rows]


def candidates(cells: pd.DataFrame, role: str) -> list[str]:
    tiers = ([name for name in cells if key(name) in tier.split()] for tier in COLUMNS[role])
    return list(dict.fromkeys(next(filter(None, tiers), [])))


def _wide_columns(
    cells: pd.DataFrame, named: Mapping[str, Sequence[str]]
) -> dict[str, tuple[str, str]]:
    """The task and form of each column that holds answers. A long table has none."""
    if all(role in named or candidates(cells, role) for role in ("inference", "response")):
        return {}
    taken = {name for names in named.values() for name in names}
    split = {name: task_and_form(name) for name in cells if name not in taken}
    wide = {name: parts for name, parts in split.items() if parts}
    wide = {name: parts for name, parts in wide.items() if not NOT_A_RATING.search(parts[0])}
    # Beside tasks with several forms, a lone "mt_id" or "AC score" is something else.
    forms = Counter(task.casefold() for task, _ in wide.values())
    if max(forms.values(), default=0) > 1:
        wide = {name: parts for name, parts in wide.items() if forms[parts[0].casefold()] > 1}
    return wide if len(wide) > 1 and not {"inference", "response"} & set(named) else {}


def _roles(
    cells: pd.DataFrame, named: Mapping[str, Sequence[str]], wide: bool, report: Report
) -> dict[str, list[str]]:
    """The columns that play each role: those the user named, or else those with a usual name."""
    roles = {role: [_column(cells, n, role, report) for n in named[role]] for role in named}
    taken = {name for role in roles if role != "group" for name in roles[role]}
    needed = ["participant"] if wide else REQUIRED
    optional = ["task"] * wide + [
        "experiment",
        "instruction",
        "group",
        "conditional_type",
        "condition",
    ]
    for role in (role for role in needed + optional if role not in named):
        found = [name for name in candidates(cells, role) if name not in taken]
        if role in optional:
            found = [name for name in found if any(map(text, cells[[name]].to_numpy().flat))]
        if len(found) > 1:
            option = f"Choose with --{role}." if role in [*needed, "task", "group"] else ""
            problem = f"{' and '.join(map(repr, found))} could each be the {role} column."
            raise report.refusal(f"{problem} {option or 'Rename one.'}")
        if found:
            roles[role] = found
        elif role in needed:
            headers = " Wide files need headers such as fleas_MP." * (role == "inference")
            raise report.refusal(
                f"there is no {role} column among: {listing(filter(None, cells.columns), 20)}. "
                f"Add one, or name it with --{role} COLUMN.{headers}"
            )
    # "type" could mean anything, so it counts only beside afex's "content" or with afex's values.
    types = [name for name in cells if key(name) == "type" and name not in taken]
    if len(types) == 1 and "conditional_type" not in roles and types != roles.get("group"):
        values = set(map(key, cells[types[0]].unique())) - {""}
        beside_content = list(map(key, roles.get("task", []))) == ["content"]
        if values and not any(map(form_of, values)) and (beside_content or values <= AFEX_TYPES):
            roles["conditional_type"] = types
    grouping = roles.get("experiment", []) + roles.get("instruction", [])
    roles["group"] = [name for name in roles.get("group", []) if name not in grouping]
    return {role: names for role, names in roles.items() if names}


def _column(cells: pd.DataFrame, name: str, role: str, report: Report) -> str:
    matches = {name} if name in cells else {other for other in cells if key(other) == key(name)}
    if len(matches) != 1:
        columns = listing(filter(None, cells.columns), 20)
        raise report.refusal(f"--{role} names {name!r}, which is not among the columns: {columns}.")
    return matches.pop()


def _describe(
    cells: pd.DataFrame, roles: dict[str, list[str]], wide: list[str], report: Report
) -> None:
    uses = [r if names == [r] else f"{r} from {' + '.join(names)}" for r, names in roles.items()]
    uses += [f"{len(wide)} columns of answers ({listing(wide, 4)})"] * bool(wide)
    lines = [f"Columns used: {', '.join(uses)}"]
    used = {*wide, *(name for names in roles.values() for name in names)}
    if ignored := [name or "(unnamed)" for name in cells if name not in used]:
        # A condition must not get lost among a survey tool's many columns.
        ignored.sort(key=lambda name: not re.search("cond|group|bedingung", name, re.I))
        lines.append(f"Columns ignored (--group COLUMN splits by one): {listing(ignored, 40)}")
    report.findings += lines
    if wide or any(names != [role] for role, names in roles.items()):
        report.changes += lines


def _without_trial_runs(cells: pd.DataFrame, report: Report) -> pd.DataFrame:
    keys = list(map(key, cells.columns))
    if not {"responseid", "startdate"} & set(keys):
        return cells
    trial = np.zeros(len(cells), bool)
    for name in TRIAL_RUNS.keys() & keys:
        status = recode(cells.iloc[:, keys.index(name)], lambda cell: text(cell).casefold())
        trial |= status.isin(TRIAL_RUNS[name]).to_numpy()
    report.left_out(cells.index[trial], "marked by Qualtrics as preview, test or spam")
    return cells[~trial]


def _without_margins(
    cells: pd.DataFrame, roles: dict[str, list[str]], answers: list[str], report: Report
) -> pd.DataFrame:
    """Leave out question texts under the header, and totals under the answers."""

    def is_header(row: pd.Series) -> bool:
        labels = [text(row[name]) for name in answers]
        if "inference" in roles and form_of(text(row[roles["inference"][0]])):
            return False
        wordy = [label.casefold() not in NO_ANSWER for label in labels]
        return any(wordy) and all(isnan(number(label)) for label in labels)

    def is_total(row: pd.Series) -> bool:
        if "inference" in roles:
            return not any(text(row[roles[role][0]]) for role in ("task", "inference"))
        label = text(row[roles["participant"][0]]) or text(row.iloc[0])
        return bool(STATISTIC.fullmatch(key(label)))

    start, stop = 0, len(cells)
    while start < min(2, stop) and is_header(cells.iloc[start]):
        start += 1
    # SD and N could be initials, so they count only below a row that is plainly a statistic.
    for at in range(stop - 1, max(start, stop - 6), -1):
        row = cells.iloc[at]
        if is_total(row):
            stop = at
        elif key(row[roles["participant"][0]]) not in {"sd", "se", "n", "min", "max"}:
            break
    report.left_out(cells.index[:start], "further header, such as question texts")
    report.left_out(cells.index[stop:], "totals or notes below the answers")
    return cells.iloc[start:stop]
