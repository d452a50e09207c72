"""A contrast as weights on the rows of a table of parameters."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd
from scipy.sparse import csr_array

from condlib.conditionals.protocols.design import ALL
from condlib.conditionals.study import numbered
from condlib.errors import InputError, check_choice

AVERAGED = ["task", "conditional_type"]
NOT_KEYS = ["protocol", "model", "parameter", "value"]
MOST_LEVELS = 100


def contrast_weights(
    estimates: pd.DataFrame, parameter: str, column: str, where: Mapping[str, object]
) -> tuple[pd.DataFrame, csr_array]:
    """A row for each two levels of the column, within what stays fixed, and its weights."""
    rows = estimates[estimates["parameter"] == parameter].drop(columns=NOT_KEYS)
    for name, level in where.items():
        check_choice("column", name, rows.columns)
        check_choice(name, level, rows[name].unique().tolist())
        rows = rows[rows[name] == level]
    varying = [name for name in rows if rows[name].nunique() > 1]
    if column not in varying:
        raise InputError(
            f"{parameter} does not depend on {column!r} in this fit, so there is nothing to "
            f"contrast. It depends on: {', '.join(varying) or 'nothing'}."
        )
    if rows[column].nunique() > MOST_LEVELS:
        raise InputError(f"A contrast takes at most {MOST_LEVELS} levels, and {column} has more.")
    # What changes whenever the column does, such as the group made from it, cannot stay fixed.
    crossed = [name for name in rows if rows.groupby(name)[column].nunique().max() > 1]
    fixed = [name for name in crossed if name not in AVERAGED and (rows[name] != ALL).any()]
    tasks = [name for name in crossed if name in AVERAGED]
    rows = rows.assign(_task=numbered(rows, tasks))
    keys: list[list[object]] = []
    entries = []
    for _, cell in rows.groupby(numbered(rows, fixed)):
        for (versus, minus), (level, plus) in combinations(cell.groupby(column), 2):
            if shared := set(plus["_task"]) & set(minus["_task"]):
                plus, minus = (side[side["_task"].isin(shared)] for side in (plus, minus))
            for sign, side in ((1, plus), (-1, minus)):
                entries += [(sign / len(side), len(keys), row) for row in side.index]
            keys.append([*(cell[name].iloc[0] for name in fixed), parameter, level, versus])
    if not keys:
        raise InputError(f"No two levels of {column} occur with the same {' and '.join(fixed)}.")
    weight, contrast, row = zip(*entries, strict=True)
    table = pd.DataFrame(keys, columns=[*fixed, "parameter", "level", "versus"])
    return table, csr_array((weight, (contrast, row)), shape=(len(keys), len(estimates)))
