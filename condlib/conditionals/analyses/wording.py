"""Tables and phrases for a reader, so that a notebook's prose follows its numbers."""

import pandas as pd

from condlib.conditionals.analyses.comparison import leaders
from condlib.conditionals.study import GROUP, groups, present
from condlib.publish.labels import in_prose, label, listed, symbol


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its groups named in one column, and models and parameters labelled."""
    if present(table, GROUP) and len(table):
        names = pd.concat(pd.Series(name, rows.index) for name, rows in groups(table))
        table = table.drop(columns=present(table, GROUP))
        table.insert(0, "group", names)
    namers = {"model": label, "versus": label, "parameter": symbol}
    return table.assign(**{name: table[name].map(namers[name]) for name in present(table, namers)})


def by_group(table: pd.DataFrame) -> pd.DataFrame:
    """A row per protocol and model, a column per group, and the mean over several groups."""
    wide = readable(table).pivot_table("mae", ["protocol", "model"], "group", sort=False)
    return wide.assign(mean=wide.mean(axis=1)) if wide.shape[1] > 1 else wide


def who_leads(scores: pd.DataFrame) -> str:
    """Such as "ε-MMT in Exp. 1 deductive and Exp. 1 inductive; directional MMT in ..."."""
    places: dict[str, list[str]] = {}
    for name, rows in groups(leaders(scores)):
        tie = " (tied)" * (len(rows) > 1)
        places.setdefault(listed(map(in_prose, rows["model"])) + tie, []).append(name)
    if len(places) == 1:
        ((models, names),) = places.items()
        return models + " in every group" * (len(names) > 1)
    return "; ".join(f"{models} in {listed(names)}" for models, names in places.items())


def span(values: pd.Series, digits: int = 1) -> str:
    """Such as "2.0 to 8.3"."""
    low, high = (f"{value:z.{digits}f}" for value in (values.min(), values.max()))
    return low if low == high else f"{low} to {high}"
