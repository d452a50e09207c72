"""Singmann and Klauer's (2011) two experiments."""

import pandas as pd

from condlib.conditionals.study import seal
from condlib.errors import check_choice
from condlib.resources import shipped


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
    return seal(data[keep].reset_index(drop=True), dataset="singmann_klauer")


def load_conditionals() -> pd.DataFrame:
    """What the nine conditionals of Exp. 2 say, in English."""
    return pd.read_csv(shipped("data") / "conditionals.csv")
