"""From a long table of raw cells to a study's table: its labels, groups and limits."""

import re

import pandas as pd

from condlib.conditionals.model import FORMS
from condlib.conditionals.reading.report import Reading, listing, option
from condlib.conditionals.reading.values import answers_in, forms_in, on_scale
from condlib.conditionals.reading.vocabulary import NO_ANSWER, YES_NO, number, recode, text
from condlib.conditionals.study import (
    COLUMNS,
    GROUP,
    MAX_ANSWERS,
    MAX_PARTICIPANTS,
    TASK,
    numbered,
    present,
)


def tidy(long: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    long = long.assign(response=answers_in(long, reading)).dropna(subset="response")
    if long.empty:
        raise reading.refusal("there are no answers. Check that this is the right file and column.")
    reading.check_size(len(long), MAX_ANSWERS, "answers")
    roles = present(long, [*GROUP, "participant", *TASK])
    table = pd.DataFrame({role: _labels(long[role], role, reading) for role in roles})
    if "condition" in table:
        table = _with_conditions_apart(table, reading)
    table["inference"] = _forms(long["inference"], reading)
    people = numbered(table, [*GROUP, "participant"]).max() + 1
    reading.check_size(people, MAX_PARTICIPANTS, "participants")
    if people < 2:
        only, remedy = text(table["participant"].iloc[0]), option("participant", "COLUMN")
        raise reading.refusal(
            f"leaving one out needs at least two participants, and {only!r} is the only one. "
            f"Add the others' answers, or name another column with {remedy}."
        )
    types = dict.fromkeys(table, "str")
    if all(re.fullmatch(r"0|[1-9][0-9]{0,8}", e) for e in set(table.get("experiment", ["none"]))):
        types["experiment"] = "int64"
    table["response"] = on_scale(
        table.assign(response=long["response"], column=long["column"]), reading
    )
    for name in long.columns.drop([*COLUMNS, "column"], errors="ignore"):
        labels = _filled(long[name], name, reading)
        truth = {label: YES_NO[label] for label in ("true", "false")}
        numbers = labels.map(lambda s, truth=truth: truth.get(s.casefold(), number(s))).astype(
            float
        )
        table[name] = labels.astype("str") if numbers.isna().any() else numbers
    return table.astype(types).reset_index(drop=True)


def _with_conditions_apart(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """A condition is always a part of the task. Where nobody has two, it also makes groups."""
    group, person = numbered(table, GROUP), numbered(table, [*GROUP, "participant"])
    within = (table.groupby(person)["condition"].transform("nunique") > 1).groupby(group)
    several = table.groupby(group)["condition"].transform("nunique") > 1
    if within.any().any():
        reading.findings.append(
            "The condition varies within people, and is kept apart as tasks are"
        )
    if not (between := several & ~within.transform("any")).any():
        return table
    reading.changes.append("The condition is constant within people, and makes groups")
    name = table["condition"].astype("str")
    earlier = table["group"].astype("str") if "group" in table else "all"
    name = (earlier + " / " + name if "group" in table else name).where(between, earlier)
    table = table.assign(group=name)
    return table[present(table, COLUMNS)]


def _filled(cells: pd.Series, role: str, reading: Reading) -> pd.Series:
    labels = recode(cells)
    if (blank := labels == "").any():
        problem = f"this answer has no {role}. Fill it in on every row, or delete the row."
        raise reading.refusal(problem, blank.idxmax())
    return labels


def _labels(cells: pd.Series, role: str, reading: Reading) -> pd.Series:
    labels = _filled(cells, role, reading)
    commonest: dict[str, str] = {}
    slips = {}  # "Deductive." among many "deductive" would otherwise be a group of its own
    for label in labels.value_counts().index.tolist():
        if (usual := commonest.setdefault(label.casefold().rstrip("."), label)) != label:
            slips[label] = usual
        if label.casefold() in NO_ANSWER:
            reading.findings.append(f"The {role} {label!r} counts as a name, not as missing")
    if not slips:
        return labels
    if role == "participant":
        alike = listing(f"{slip!r} and {usual!r}" for slip, usual in slips.items())
        reading.findings.append(f"Similar ids that count as different people: {alike}")
        return labels
    respelled = listing(f"{slip!r} as {usual!r}" for slip, usual in slips.items())
    reading.changes.append(f"Read the {role} {respelled}")
    return recode(labels, lambda label: slips.get(label, label))


def _forms(cells: pd.Series, reading: Reading) -> pd.Series:
    labels = _filled(cells, "inference form", reading)
    forms = forms_in(labels, reading)
    if (unknown := (forms == "").to_numpy()).any():
        strays = labels[unknown].unique()
        remedy = option("recode", dict.fromkeys(map(str, strays[:4]), "FORM"))
        raise reading.refusal(
            f"{listing(strays[:1])!r} is none of the forms {', '.join(FORMS)}. Correct it, pass "
            f"{remedy}, or name another column with {option('inference', 'COLUMN')}.",
            labels.index[unknown.argmax()],
        )
    pairs = pd.DataFrame({"label": labels, "form": forms}).drop_duplicates().to_numpy()
    if respelled := [f"{label!r} as {form}" for label, form in pairs if label != form]:
        reading.changes.append(f"Read {listing(respelled)}")
    return forms
