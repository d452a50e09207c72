"""Which column plays which role: the one that the user named, or else the one with the evidence."""

import numpy as np
import pandas as pd

from condlib.conditionals.reading.grid import Grid
from condlib.conditionals.reading.report import Reading, listing, option
from condlib.conditionals.reading.tools import FILE
from condlib.conditionals.reading.values import forms_in
from condlib.conditionals.reading.vocabulary import COLUMNS, form_of, key, recode, text
from condlib.conditionals.study import numbered

AFEX_TYPES = {"prological", "counterlogical", "neutral", "original", "reversed"}
OPTIONAL = ["experiment", "instruction", "group", "conditional_type", "condition"]
NAMEABLE = ["participant", "task", "inference", "response", "group"]

Roles = dict[str, list[str]]


def add_usual_roles(
    cells: pd.DataFrame, roles: Roles, grid: Grid, reading: Reading
) -> pd.DataFrame:
    """Add the roles that the user did not name. People without ids go by their file or row."""
    taken = {name for role, names in roles.items() if role != "group" for name in names}
    free = cells[[name for name in dict.fromkeys(cells) if name not in taken]]
    for role in (role for role in OPTIONAL + ["task"] * bool(grid) if role not in roles):
        if found := filled(cells, usual(free, role)):
            roles[role] = only(found, role, cells, reading)
    if "participant" not in roles:
        found = (
            filled(cells, usual(free, "participant"))
            or [n for n in (reading.tool.participant, FILE) if n in cells][:1]
        )
        if not found and grid and "task" not in roles:
            cells, found = cells.assign(**{"(row)": cells.index}), ["(row)"]
        roles["participant"] = only(found, "participant", cells, reading)
    check_unique(cells, [name for names in roles.values() for name in names], reading)
    # "type" could mean anything, so it counts only beside afex's "content" or with afex's values.
    types = [name for name in free if key(name) == "type"]
    if len(types) == 1 and "conditional_type" not in roles and types != roles.get("group"):
        values = set(map(key, cells[types[0]].unique())) - {""}
        beside_content = list(map(key, roles.get("task") or usual(free, "task"))) == ["content"]
        if values and not any(map(form_of, values)) and (beside_content or values <= AFEX_TYPES):
            roles["conditional_type"] = types
    if "task" not in roles and not grid:
        roles["task"] = _task_column(free, cells, roles, reading)
    if FILE in cells and "participant" not in reading.named:
        asked = pd.DataFrame(
            {n: recode(cells[n]) for role in roles.keys() - {"response"} for n in roles[role]}
        )
        if (again := asked.duplicated() & ~asked.assign(_=cells[FILE]).duplicated()).any():
            name = roles["participant"][0]
            raise reading.refusal(
                f"{asked[name][again].iloc[0]!r} has these questions in another file. If "
                f"each file is a person, pass {option('participant', FILE)}. If these are one "
                f"person's sessions, pass {option('participant', name)}. Delete any mere copy.",
                again.idxmax(),
            )
    grouping = roles.get("experiment", []) + roles.get("instruction", [])
    if not (group := [name for name in roles.pop("group", []) if name not in grouping]):
        return cells
    roles["group"] = group
    return cells


def _task_column(
    free: pd.DataFrame, cells: pd.DataFrame, roles: Roles, reading: Reading
) -> list[str]:
    """A task has several forms, and is what tells a person's answers to one form apart."""
    rest = pd.DataFrame(
        {n: recode(cells[n]) for role in roles.keys() - {"response"} for n in roles[role]}
    )
    question, form = numbered(rest, rest.columns), rest[roles["inference"][0]].cat.codes

    def repeats(name: str) -> float:
        task = recode(cells[[name]].iloc[:, 0]).cat.codes
        crossed = (
            len(set(zip(task[:5000], form[:5000], strict=True))) >= 1.5 * task[:5000].nunique()
        )
        return (
            pd.Index(question * (int(task.max()) + 1) + task).duplicated().sum()
            if crossed
            else np.inf
        )

    found = usual(free, "task")
    if len(found) == 1 and repeats(found[0]) == 0:
        return found
    counts = {
        name: repeats(name) for name in filled(cells, list(dict.fromkeys(free))) if name not in rest
    }
    named = [
        n
        for tier in COLUMNS["task"]
        for n in counts
        if key(n) in tier.split() and counts[n] < np.inf
    ]
    best = [name for name in named if counts[name] == min(counts[n] for n in named)]
    if len(found) == 1 and (found[0] in best or not best) and not reading.tool.screens:
        return found  # as where each form has a content of its own
    informative = [name for name in found if name in named and recode(cells[name]).nunique() > 1]
    choices = list(dict.fromkeys(informative + best))
    others = [name for name, count in counts.items() if count == 0 and name not in named]
    if others and all(counts[n] and recode(cells[n]).nunique() == 1 for n in choices):
        raise reading.refusal(
            f"no column is named as the task, and {listing(others, 4)} could be it. "
            f"Name one with {option('task', others[0] if len(others) == 1 else 'COLUMN')}."
        )
    return only(choices or found, "task", cells, reading)


def usual(cells: pd.DataFrame, role: str) -> list[str]:
    tiers = ([name for name in cells if key(name) in tier.split()] for tier in COLUMNS[role])
    return list(dict.fromkeys(next(filter(None, tiers), [])))


def filled(cells: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if any(map(text, cells[[name]].to_numpy().flat))]


def form_columns(cells: pd.DataFrame, reading: Reading) -> list[str]:
    """Those with a usual name, or else those in which every value is a form."""
    if names := reading.named.get("inference") or usual(cells, "inference"):
        return names
    samples = {name: labelled(column[:2000], reading) for name, column in cells.items()}
    return [
        n
        for n, c in samples.items()
        if (c != "").any() and (forms_in(c[c != ""], reading) != "").all()
    ]


def only(found: list[str], role: str, cells: pd.DataFrame, reading: Reading) -> list[str]:
    if len(found) > 1:
        how = option(role, "COLUMN") if role in NAMEABLE else option("ignore", "COLUMN")
        raise reading.refusal(
            f"{' and '.join(map(repr, found))} could each be the {role} column. Pass {how}."
        )
    if not found:
        headers = " Wide files need headers such as fleas_MP." * (role == "inference")
        raise reading.refusal(
            f"there is no {role} column among: {listing(filter(None, cells.columns), 20)}. "
            f"Add one, or name it with {option(role, 'COLUMN')}.{headers}"
        )
    return found


def named_column(cells: pd.DataFrame, name: str, role: str, reading: Reading) -> str:
    found = {name} if name in cells else {other for other in cells if key(other) == key(name)}
    if len(found) != 1:
        columns = listing(filter(None, cells.columns), 20)
        raise reading.refusal(f"the {role} column {name!r} is not among: {columns}.")
    return found.pop()


def check_unique(cells: pd.DataFrame, used: list[str], reading: Reading) -> None:
    if twice := [name for name in cells.columns[cells.columns.duplicated()] if name in used]:
        raise reading.refusal(f"two columns are named {twice[0]!r}. Rename or delete one.")


def labelled(column: pd.Series, reading: Reading) -> pd.Series:
    labels = reading.value_labels.get(str(column.name), {})
    return recode(column, lambda cell: text(labels.get(cell, cell)))
