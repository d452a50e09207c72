"""What the fitted parameters say: Table 6, and the effects of instruction and content."""

import pandas as pd

from condlib.conditionals.analyses import reported
from condlib.conditionals.data import GROUP, present
from condlib.errors import InputError

ROW = ["experiment", "instruction", "conditional_type"]
EXCHANGE = {"counterlogical": "neutral", "neutral": "counterlogical"}

# Each effect: the parameters that should show it, and the cells where they are higher and lower.
EFFECTS = {
    "Instruction": (
        ["p3", "epsilon", "e"],
        ("inductive", "counterlogical"),
        ("deductive", "counterlogical"),
    ),
    "Alternatives": (["p2", "a"], ("inductive", "prological"), ("inductive", "counterlogical")),
    "Disablers": (
        ["p3", "epsilon", "e"],
        ("inductive", "counterlogical"),
        ("inductive", "prological"),
    ),
}


def medians(parameters: pd.DataFrame, columns: tuple[str, ...] = ("value",)) -> pd.DataFrame:
    """Medians over the folds and tasks of each conditional type.

    For the paper's three models, only the parameters of its Table 6 are kept.
    """
    if parameters.empty:
        raise InputError("models must include one with parameters.")
    pairs = pd.MultiIndex.from_frame(parameters[["model", "parameter"]])
    in_paper = parameters["model"].isin(dict(reported.TABLE6_PARAMETERS))
    kept = parameters[~in_paper | pairs.isin(reported.TABLE6_PARAMETERS)]
    cell = present(kept, [*GROUP, "conditional_type"])
    table = kept.groupby([*cell, "protocol", "model", "parameter"], sort=False)[
        list(columns)
    ].median()
    table = table.reset_index().sort_values(cell, kind="stable", ignore_index=True)
    return table.rename(columns={"value": "median"})


def beside_table6(table: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's values: as `printed`, and with two rows of Exp. 2 `exchanged`."""
    kind = reported.TABLE6["conditional_type"]
    swapped = kind.mask(reported.TABLE6["experiment"] == 2, kind.replace(EXCHANGE))
    exchanged = reported.TABLE6.assign(conditional_type=swapped).rename(
        columns={"printed": "exchanged"}
    )
    return table.merge(reported.TABLE6, how="left").merge(exchanged, how="left")


def layout(table: pd.DataFrame) -> pd.DataFrame:
    """One protocol's medians, laid out as in the paper, with its printed values in brackets."""
    printed = table["printed"].map(lambda value: "" if pd.isna(value) else f" ({value:.2f})")
    cells = table.assign(cell=table["median"].map("{:.2f}".format) + printed)
    rows = present(table, [*GROUP, "conditional_type"])
    return cells.pivot_table("cell", rows, ["model", "parameter"], "first", sort=False)


def distances(table: pd.DataFrame) -> pd.DataFrame:
    """The mean and largest distance of our medians from each reading of the paper's table."""
    long = table.melt(["protocol", "median"], ["printed", "exchanged"], "reading").dropna()
    long["distance"] = (long["median"] - long["value"]).abs()
    readings = long.groupby(["protocol", "reading"], sort=False)["distance"]
    return readings.agg(values="size", mean="mean", largest="max").reset_index()


def effects(table: pd.DataFrame, column: str = "median") -> pd.DataFrame:
    """The contrasts that the paper reads from Table 6. Each is positive if it goes its way."""
    cells = table.pivot_table(
        column, ["protocol", "experiment", "model", "parameter"], ROW[1:], sort=False
    )
    rows = [
        (effect, *key, row[higher] - row[lower])
        for effect, (names, higher, lower) in EFFECTS.items()
        for key, row in cells.iterrows()
        if key[2:] in reported.TABLE6_PARAMETERS
        and key[3] in names
        and {higher, lower} <= set(cells)
    ]
    return pd.DataFrame(rows, columns=["effect", *cells.index.names, "difference"])
