"""What the fitted parameters say: Table 6, and the effects of instruction and content."""

import pandas as pd

from condlib.conditionals.analyses import reported
from condlib.conditionals.study import kinds_of_task
from condlib.errors import InputError

EXCHANGE = {"counterlogical": "neutral", "neutral": "counterlogical"}

# Each effect: the parameters that should show it, and the cells where they are higher and lower.
EFFECTS = {
    "Instruction": (["p3", "epsilon", "e"], "inductive counterlogical", "deductive counterlogical"),
    "Alternatives": (["p2", "a"], "inductive prological", "inductive counterlogical"),
    "Disablers": (["p3", "epsilon", "e"], "inductive counterlogical", "inductive prological"),
}


def medians(parameters: pd.DataFrame, columns: tuple[str, ...] = ("value",)) -> pd.DataFrame:
    """Medians over the folds and tasks of each conditional type or, with no types, of each task.

    For the paper's three models, only the parameters of its Table 6 are kept.
    """
    if parameters.empty:
        raise InputError("models must include one with parameters, and baselines have none.")
    pairs = pd.MultiIndex.from_frame(parameters[["model", "parameter"]])
    in_paper = parameters["model"].isin(dict(reported.TABLE6_PARAMETERS))
    kept = parameters[~in_paper | pairs.isin(reported.TABLE6_PARAMETERS)]
    cell = kinds_of_task(kept)
    table = kept.groupby([*cell, "protocol", "model", "parameter"], sort=False)[
        list(columns)
    ].median()
    table = table.reset_index().sort_values(cell, kind="stable", ignore_index=True)
    return table.rename(columns={"value": "median"})


def beside_table6(table: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's values: as `printed`, and with two rows of Exp. 2 `exchanged`."""
    _check_design(table)
    kind = reported.TABLE6["conditional_type"]
    swapped = kind.mask(reported.TABLE6["experiment"] == 2, kind.replace(EXCHANGE))
    exchanged = reported.TABLE6.assign(conditional_type=swapped).rename(
        columns={"printed": "exchanged"}
    )
    return table.merge(reported.TABLE6, how="left").merge(exchanged, how="left")


def layout(table: pd.DataFrame) -> pd.DataFrame:
    """One protocol's medians, laid out as in the paper, with its printed values in brackets."""
    printed = table.get("printed", table["median"] * pd.NA).map(
        lambda value: "" if pd.isna(value) else f" ({value:.2f})"
    )
    cells = table.assign(cell=table["median"].map("{:.2f}".format) + printed)
    rows = kinds_of_task(table)
    return cells.pivot_table("cell", rows, ["model", "parameter"], "first", sort=False)


def distances(table: pd.DataFrame) -> pd.DataFrame:
    """The mean and largest distance of our medians from each reading of the paper's table."""
    long = table.melt(["protocol", "median"], ["printed", "exchanged"], "reading").dropna()
    long["distance"] = (long["median"] - long["value"]).abs()
    readings = long.groupby(["protocol", "reading"], sort=False)["distance"]
    return readings.agg(values="size", mean="mean", largest="max").reset_index()


def effects(table: pd.DataFrame, higher: str = "median", lower: str = "median") -> pd.DataFrame:
    """The contrasts that the paper reads from Table 6. Each is positive if it goes its way.

    `higher` and `lower` name the columns to use for the cells that should be higher and lower.
    """
    _check_design(table)
    table = table.merge(pd.DataFrame(reported.TABLE6_PARAMETERS, columns=["model", "parameter"]))
    key, contrasts = ["protocol", "experiment", "model", "parameter"], []
    cell = table["instruction"] + " " + table["conditional_type"]
    for effect, (names, high_cell, low_cell) in EFFECTS.items():
        shows = table["parameter"].isin(names)
        high, low = (table[shows & (cell == one)].set_index(key) for one in (high_cell, low_cell))
        difference = (high[higher] - low[lower]).dropna()
        contrasts.append(difference.reset_index(name="difference").assign(effect=effect))
    return pd.concat(contrasts, ignore_index=True)


def _check_design(table: pd.DataFrame) -> None:
    if absent := {"experiment", "instruction", "conditional_type"} - set(table):
        raise InputError(
            f"Singmann and Klauer's design needs the columns {', '.join(sorted(absent))}. "
            "For another design, use condlib.fit(...).contrast(parameter, column)."
        )
