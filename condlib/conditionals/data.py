"""The response table's vocabulary, and Singmann and Klauer's (2011) two experiments."""

from collections.abc import Iterable, Iterator

import pandas as pd

from condlib.errors import check_choice
from condlib.resources import shipped

FORMS = ("MP", "AC", "DA", "MT")
GROUP = ["experiment", "instruction", "group"]  # groups are fitted separately
TASK = ["task", "conditional_type"]  # one conditional, with parameters of its own


def present(frame: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """Those of the columns that the frame has."""
    return [column for column in columns if column in frame]


def groups(frame: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each group's name, such as "Exp. 1 deductive", and its rows."""
    columns = present(frame, GROUP)
    if not columns:
        yield "All participants", frame
        return
    for key, rows in frame.groupby(columns):
        parts = [(c, str(value)) for c, value in zip(columns, key, strict=True) if value != "all"]
        name = " ".join(f"Exp. {v}" if c == "experiment" and v.isdigit() else v for c, v in parts)
        yield name or "All participants", rows


def load_singmann_klauer(
    experiment: int | str = "all", instruction: str = "all", *, excluded: bool = False
) -> pd.DataFrame:
    """One row per answer. `excluded` puts back the eight people whom the authors left out."""
    check_choice("experiment", str(experiment), ["1", "2", "all"])
    check_choice("instruction", instruction, ["deductive", "inductive", "all"])
    data = pd.read_csv(shipped("data") / "singmann_klauer_2011.csv", dtype={"participant": str})
    keep = ~data.pop("excluded") | excluded
    if experiment != "all":
        keep &= data["experiment"] == int(experiment)
    if instruction != "all":
        keep &= data["instruction"] == instruction
    return data[keep].reset_index(drop=True)


def load_conditionals() -> pd.DataFrame:
    """What the nine conditionals of Exp. 2 say, in English."""
    return pd.read_csv(shipped("data") / "conditionals.csv")
