"""From a table of cells, long or wide, to a long table with a column for each role."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from condlib.conditionals.reading.grid import Grid, answer_columns, named_like_answers
from condlib.conditionals.reading.report import Reading, listing, option
from condlib.conditionals.reading.roles import (
    NAMEABLE,
    Roles,
    add_usual_roles,
    check_unique,
    filled,
    form_columns,
    labelled,
    named_column,
    only,
    usual,
)
from condlib.conditionals.reading.tools import FILE, matches
from condlib.conditionals.reading.values import by_labels, forms_in, numbers_in
from condlib.conditionals.reading.vocabulary import REQUIRED, STATISTIC, key, recode, text
from condlib.conditionals.study import COLUMNS as STUDY_COLUMNS
from condlib.conditionals.study import MAX_ANSWERS


def has_answers(cells: pd.DataFrame, reading: Reading) -> bool:
    """Whether a file in a folder could hold answers, as a list of stimuli does not."""
    answers = [*reading.named.get("response", []), *usual(cells, "response")]
    answers += [name for name in cells if matches(r".*\.(response|keys|rating)", name)]
    long = set(answers) & set(cells) and form_columns(cells, reading)
    return bool(long) or len(named_like_answers(cells, reading)) > 1


def long_table(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """One row per answer, under its row number. `column` says where each answer stood."""
    if cells.empty:
        raise reading.refusal("it is empty, or has no answers. Check that this is the right file.")
    cells = _without_ignored(cells, reading)
    roles = {
        role: [named_column(cells, n, role, reading) for n in reading.named[role]]
        for role in NAMEABLE
        if role in reading.named
    }
    roles |= {
        n: [named_column(cells, n, "keep", reading)]
        for n in reading.named.get("keep", [])
        if n not in STUDY_COLUMNS
    }
    long = "answers" not in reading.named and (
        roles.keys() & {"inference", "response"}
        or (usual(cells, "inference") and usual(cells, "response"))
    )
    named = {} if long else named_like_answers(cells, reading)
    named = named if len(named) > 1 else {}
    check_unique(cells, list(named), reading)
    if named:
        cells = _without_margins(cells, list(named), None, reading)
        grid = answer_columns(named, cells, reading)
    else:
        cells, grid = _answer_rows(cells, roles, reading), {}
    cells = add_usual_roles(cells, roles, grid, reading)
    _describe(cells, roles, named, list(grid), reading)

    answers = list(grid) or roles.pop("response")
    reading.check_size(len(cells) * len(answers), 5 * MAX_ANSWERS, "answer cells")
    table = pd.DataFrame(
        {
            role: _joined([labelled(cells[n], reading) for n in names])
            for role, names in roles.items()
        }
    )
    table = table.iloc[np.arange(len(cells)).repeat(len(answers))]

    def tiled(values: Sequence[str]) -> pd.Series:
        return (
            recode(pd.Series(values))
            .iloc[np.tile(np.arange(len(values)), len(cells))]
            .set_axis(table.index)
        )

    if grid:
        tasks, forms = zip(*grid.values(), strict=True)
        parts = [table["task"]] if "task" in table else []
        parts += [tiled([task or ("-" if parts else "conditional") for task in tasks])] * (
            any(tasks) or not parts
        )
        table = table.assign(task=_joined(parts), inference=tiled(forms))
    responses = np.column_stack([by_labels(cells[name], reading) for name in answers]).ravel()
    return table.assign(response=responses, column=tiled(answers))


def _without_ignored(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    for pattern in reading.named.get("ignore", []):
        if not (names := [n for n in cells if n == pattern or fnmatchcase(n, pattern)]):
            raise reading.refusal(
                f"{option('ignore', pattern)} matches none of: {listing(cells, 20)}."
            )
        reading.left_out_names(names, "as you asked")
        cells = cells.drop(columns=names)
    return cells


def _answer_rows(cells: pd.DataFrame, roles: Roles, reading: Reading) -> pd.DataFrame:
    """Find a long table's forms and answers, and leave out the rows that are about neither."""
    if "inference" not in roles:
        roles["inference"] = only(form_columns(cells, reading), "inference", cells, reading)
    check_unique(cells, roles["inference"], reading)
    if reading.tool.screens:
        shown = (
            recode(cells[roles["inference"][0]])
            .map(lambda label: key(label) not in ("", "none", "null", "na"))
            .to_numpy(bool)
        )
        reading.left_out(cells.index[~shown], "a screen without a form, such as instructions")
        cells = cells[shown]
    if "response" not in roles:
        found = filled(cells, usual(cells, "response")) or filled(
            cells, [n for n in cells if matches(reading.tool.response, n)]
        )
        if len(found) > 1 and reading.tool.screens:  # a key that only moves on holds no answer
            found = [n for n in found if recode(cells[n]).nunique() > 1] or found
        roles["response"] = only(found or usual(cells, "response"), "response", cells, reading)
        if "trial_type" in cells and recode(cells["trial_type"]).str.contains("button-resp").any():
            reading.unsure_of_codes = "they are the positions of buttons"
        elif key(roles["response"][0]) == "score":
            reading.unsure_of_codes = "a score may mark right and wrong"
    check_unique(cells, roles["response"], reading)
    return _without_margins(cells, roles["response"], roles["inference"][0], reading)


def _joined(columns: list[pd.Series]) -> pd.Series:
    """One label from several columns, blank where any of them is."""
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    return recode(
        pd.Series([" / ".join(row) if all(row) else "" for row in rows], columns[0].index)
    )


def _describe(
    cells: pd.DataFrame, roles: Roles, judged: Grid, answers: list[str], reading: Reading
) -> None:
    uses = [
        r if names == [r] else f"{r} from {' + '.join(names)}"
        for r, names in (({r: roles[r] for r in REQUIRED if r in roles}) | roles).items()
    ]
    uses += [f"{len(answers)} columns of answers ({listing(answers, 500)})"] * bool(answers)
    lines = [f"Columns used: {', '.join(uses)}"]
    used = {*judged, FILE, *(name for names in roles.values() for name in names)}
    if ignored := [name or "(unnamed)" for name in cells if name not in used]:
        # A condition must not get lost among a survey tool's many columns.
        ignored.sort(key=lambda name: not re.search("cond|group|bedingung", name, re.I))
        lines.append(
            f"Columns ignored ({option('group', 'COLUMN')} splits by one): {listing(ignored, 500)}"
        )
    reading.findings += lines
    if answers or any(names != [role] for role, names in roles.items()):
        reading.changes += lines


def _without_margins(
    cells: pd.DataFrame, answers: list[str], form: str | None, reading: Reading
) -> pd.DataFrame:
    """Leave out question texts under the header, and totals under the answers."""
    top = cells[answers][:500]

    def is_header(at: int) -> object:
        """Its answers are words that nobody gave, and it names no form."""
        values, wordy = numbers_in(top.iloc[at], reading)
        below = set(map(text, top[2:].to_numpy().flat))
        named = form and forms_in(cells[form][at : at + 1], reading).iloc[0]
        return (
            wordy.any()
            and np.isnan(values).all()
            and not named
            and not below & set(map(text, top.iloc[at][wordy]))
        )

    start, stop, ids = 0, len(cells), [*usual(cells, "participant"), *cells.columns[:1]]
    while start < min(2, stop - 1) and is_header(start):
        start += 1
    for at in range(stop - 1, max(start, stop - 6), -1):
        row = cells.iloc[at]
        label = key(next(filter(None, map(text, row[ids])), ""))
        if (
            not any(map(text, row[[form, *usual(cells, "task")]]))
            if form
            else STATISTIC.fullmatch(label)
        ):
            stop = at
        elif label not in {"sd", "se", "n", "min", "max"}:  # initials, unless below a statistic
            break
    reading.left_out(cells.index[:start], "further header, such as question texts")
    reading.left_out(cells.index[stop:], "totals or notes below the answers")
    return cells.iloc[start:stop]
