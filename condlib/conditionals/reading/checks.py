"""From a long table of raw cells to a tidy table of responses on the 0-100 scale."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from condlib.conditionals.model import FORMS
from condlib.conditionals.reading.report import Report, listing
from condlib.conditionals.reading.vocabulary import NO_ANSWER, form_of, number, recode, text
from condlib.conditionals.study import (
    COLUMNS,
    GROUP,
    MAX_ANSWERS,
    MAX_PARTICIPANTS,
    TASK,
    numbered,
    present,
)

LONGEST_RATING_SCALE = 20
IN_RANGE_MISSING_CODES = [77, 88, 97, 98, 99]


def tidy(
    long: pd.DataFrame,
    scale: tuple[float, float] | None,
    missing: Collection[str],
    report: Report,
) -> pd.DataFrame:
    """`long` is indexed by the source's row numbers, and `column` names each answer's column."""
    long = long.assign(response=_numbers(long, missing, report))
    long = long[long["response"].notna()]
    if long.empty:
        raise report.refusal("there are no answers. Check that this is the right file and column.")
    report.check_size(len(long), MAX_ANSWERS, "answers")
    roles = present(long, [*GROUP, "participant", *TASK])
    table = pd.DataFrame({role: _labels(long[role], role, report) for role in roles})
    if "condition" in table:
        table = _with_conditions_apart(table, report)
        roles = list(table)
    table["inference"] = _forms(long["inference"], report)
    _check_participants(table, report)
    _check_range(long, scale or (0, 100), report)
    table["response"] = long["response"]
    if scale is None:
        _check_looks_like_percent(table, report)
        _check_no_part_is_proportions(table, report)
    low, high = scale or (0, 100)
    found = f"answers from {table['response'].min():g} to {table['response'].max():g}"
    report.findings.append(f"Scale: {low:g} to {high:g}, with {found}")
    if (low, high) != (0, 100):
        # Rounding takes off the binary noise that makes 0.575 * 100 differ from 57.5.
        table["response"] = ((table["response"] - low) / (high - low) * 100).round(10) + 0.0
        report.changes.append(f"Rescaled the answers: {low:g} is now 0, and {high:g} is 100")
    for name in long.columns.drop([*COLUMNS, "column"], errors="ignore"):
        labels = _filled(long[name], name, report).astype("str")
        numbers = labels.map(lambda s: {"true": 1, "false": 0}.get(s.casefold(), number(s)))
        table[name] = labels if numbers.isna().any() else numbers
    types = dict.fromkeys([*roles, "inference"], "str")
    experiments = table["experiment"].unique() if "experiment" in table else ["none"]
    if all(re.fullmatch(r"0|[1-9][0-9]{0,8}", label) for label in experiments):
        types["experiment"] = "int64"
    return table.astype(types).reset_index(drop=True)


def _with_conditions_apart(table: pd.DataFrame, report: Report) -> pd.DataFrame:
    """A condition is always a part of the task. Where nobody has two, it also makes groups."""
    group, person = numbered(table, GROUP), numbered(table, [*GROUP, "participant"])
    within = (table.groupby(person)["condition"].transform("nunique") > 1).groupby(group)
    several = table.groupby(group)["condition"].transform("nunique") > 1
    if within.any().any():
        report.findings.append("The condition varies within people, and is kept apart as tasks are")
    if not (between := several & ~within.transform("any")).any():
        return table
    report.changes.append("The condition is constant within people, and makes groups")
    name = table["condition"].astype("str")
    earlier = table["group"].astype("str") if "group" in table else "all"
    name = (earlier + " / " + name if "group" in table else name).where(between, earlier)
    table = table.assign(group=name)
    return table[present(table, COLUMNS)]


def _numbers(long: pd.DataFrame, missing: Collection[str], report: Report) -> np.ndarray:
    """Each answer's value, or NaN where there is no answer."""
    cells = long["response"]
    if cells.dtype.kind in "iuf":
        values = cells.to_numpy(float, na_value=np.nan)
        blank, coded = np.isnan(values), np.zeros(len(values), bool)
    else:
        cells = recode(cells)
        labels, codes = cells.cat.categories.tolist(), cells.cat.codes.to_numpy()
        values = np.array([number(label) for label in labels])[codes]
        blank = np.array([label.casefold() in NO_ANSWER for label in labels], bool)[codes]
        coded = np.array([label in missing for label in labels], bool)[codes]
        if (unreadable := np.isnan(values) & ~blank & ~coded).any():
            at = unreadable.argmax()
            shown = repr(listing([cells.iloc[at]]))
            remedy = f"Correct it, or pass --missing {shown} if it marks a missing answer."
            problem = f"{shown} is not a number. {remedy}"
            raise report.refusal(problem, long.index[at], long["column"].iloc[at])
        _check_commas(cells[~np.isnan(values) & ~coded], report)
    coded = ~blank & (coded | np.isin(values, [number(code) for code in missing]))
    report.left_out(long.index[blank], "no answer given", "answer")
    report.left_out(long.index[coded], f"missing code {listing(missing)}", "answer")
    return np.where(coded, np.nan, values)


def _check_commas(numbers: pd.Series, report: Report) -> None:
    commas = [label for label in numbers.unique() if "," in label]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", label) for label in commas):
        problem = (
            f"the comma in {commas[0]!r} may mark decimals or thousands. Use a point, or none."
        )
        raise report.refusal(problem, (numbers == commas[0]).idxmax())
    if commas:
        report.changes.append(f"Read commas as decimal marks, as in {commas[0]}")


def _filled(cells: pd.Series, role: str, report: Report) -> pd.Series:
    labels = recode(cells)
    if (blank := labels == "").any():
        problem = f"this answer has no {role}. Fill it in on every row, or delete the row."
        raise report.refusal(problem, blank.idxmax())
    return labels


def _labels(cells: pd.Series, role: str, report: Report) -> pd.Series:
    labels = _filled(cells, role, report)
    commonest: dict[str, str] = {}
    slips = {}  # "Deductive." among many "deductive" would otherwise be a group of its own
    for label in labels.value_counts().index.tolist():
        if (usual := commonest.setdefault(label.casefold().rstrip("."), label)) != label:
            slips[label] = usual
        if label.casefold() in NO_ANSWER:
            report.findings.append(f"The {role} {label!r} counts as a name, not as missing")
    if not slips:
        return labels
    if role == "participant":
        alike = listing(f"{slip!r} and {usual!r}" for slip, usual in slips.items())
        report.findings.append(f"Similar ids that count as different people: {alike}")
        return labels
    respelled = listing(f"{slip!r} as {usual!r}" for slip, usual in slips.items())
    report.changes.append(f"Read the {role} {respelled}")
    return recode(labels, lambda label: slips.get(label, label))


def _forms(cells: pd.Series, report: Report) -> pd.Series:
    labels = _filled(cells, "inference form", report)
    forms = recode(labels, form_of)
    if (unknown := (forms == "").to_numpy()).any():
        at = unknown.argmax()
        problem = f"{listing([labels.iloc[at]])!r} is not an inference form."
        remedy = f"Use one of {', '.join(FORMS)}, or name another column with --inference."
        raise report.refusal(f"{problem} {remedy}", labels.index[at])
    if respelled := [f"{s!r} as {form_of(s)}" for s in labels.unique() if s not in FORMS]:
        report.changes.append(f"Read {listing(respelled)}")
    return forms


def _check_participants(table: pd.DataFrame, report: Report) -> None:
    people = table.groupby([*present(table, GROUP), "participant"], observed=True).ngroups
    report.check_size(people, MAX_PARTICIPANTS, "participants")
    if people < 2:
        only = text(table["participant"].iloc[0])
        raise report.refusal(
            f"leaving one out needs at least two participants, and {only!r} is the only one. "
            "Add the others' answers, or name another column with --participant."
        )


def _check_range(long: pd.DataFrame, scale: tuple[float, float], report: Report) -> None:
    values, (low, high) = long["response"].to_numpy(), scale
    if (outside := (values < low) | (values > high)).any():
        at = outside.argmax()
        value = text(values[at])
        problem = (
            f"{value} is outside the scale of {low:g} to {high:g} (the answers run from "
            f"{values.min():g} to {values.max():g}). If it marks a missing answer, pass "
            f"--missing {value}; if the scale is another, pass --scale LOW HIGH."
        )
        raise report.refusal(problem, long.index[at], long["column"].iloc[at])


def _check_no_part_is_proportions(table: pd.DataFrame, report: Report) -> None:
    """A spreadsheet shows 97.5% and stores 0.975, and that format may cover only some columns."""
    small = table.groupby(["task", "inference"], observed=True)["response"].transform("max") <= 1
    for (task, form), rows in table[small].groupby(["task", "inference"], observed=True):
        if rows["response"].nunique() >= 5:
            raise report.refusal(
                f"the {form} answers to {task!r} lie between 0 and 1, unlike the others. Put all "
                "on one scale (are some cells formatted as percentages?), or pass --scale 0 100.",
                rows.index[0],
            )


def _check_looks_like_percent(table: pd.DataFrame, report: Report) -> None:
    """Refuse proportions and rating scales, even if typos or codes such as 99 stretch the range."""
    columns = present(table, GROUP)
    parts = table.groupby(columns, observed=True)["response"] if columns else []
    for group, answers in [((), table["response"]), *parts]:
        values = answers.to_numpy()
        telling = values[(values > 0) & ~np.isin(values, IN_RANGE_MISSING_CODES)]
        if not telling.size or np.quantile(telling, 0.95, method="higher") > LONGEST_RATING_SCALE:
            continue
        whose = f" of group {listing(group)}" if group else ""
        usual = values[values <= LONGEST_RATING_SCALE]
        strays = listing(map(text, np.unique(values[values > LONGEST_RATING_SCALE])), 3)
        apart = f" (apart from {strays}: see --missing)" if strays else ""
        percent = " Proportions and cells formatted as percentages take --scale 0 1."
        raise report.refusal(
            f"the answers{whose} run from {usual.min():g} to {usual.max():g}{apart}, which does "
            "not look like 0 to 100. Give the ends of the scale with --scale LOW HIGH."
            + percent
            * bool(usual.max() <= 1)
        )
