"""Usage: compare_tables.py COMMITTED FRESH. Fails if a table differs by more than its tolerance.

The tolerances allow for another processor, and are explained in docs/performance.md.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

DOWNLOADED = ("concept_", "replication")


def tolerance(name, protocol):
    if name.startswith("table6"):
        return 0.04 if protocol == "published" else 0.01
    if name.startswith(("concept_individuals", "replication_verdicts")):
        return 0.3
    if protocol == "published":
        return 3.0 if name == "analysis_choices.csv" else 1.5
    return 0.1 if protocol == "adaptive" else 0.02


def differences(committed, fresh, name):
    """What is wrong with a table, as a list of sentences."""
    if list(committed) != list(fresh) or len(committed) != len(fresh):
        return ["its columns or its number of rows changed"]
    protocols = committed.get("protocol", pd.Series("", committed.index))
    allowed = np.array([tolerance(name, protocol) for protocol in protocols])
    # A few hierarchical fits end at another local maximum, so those rows are judged on average.
    loose = (protocols.str.startswith("hierarchical") | (name == "piles.csv")).to_numpy()
    problems = []
    for column in committed:
        old, new = committed[column], fresh[column]
        if column == "recovered":  # single estimates of parameters that are not identified
            same = np.full(len(old), (old - new).abs().mean() <= 0.03)
        elif old.dtype.kind in "if" and new.dtype.kind in "if":
            same = np.isclose(old, new, rtol=0, atol=allowed, equal_nan=True)
            if loose.any():
                small = name.startswith("measured") or column.startswith("log_score")
                near = not (old - new)[loose].abs().mean() > (0.02 if small else 0.3)
                same[loose] = near & (old.isna() == new.isna())[loose]
        elif old.dtype == bool and column in ("held", "identified"):  # one may lie on its threshold
            same = (old == new).to_numpy() | ((old != new).sum() == 1)
        else:
            same = ((old == new) | (old.isna() & new.isna())).to_numpy()
        if not same.all():
            row = same.argmin()
            problems.append(f"{column} in row {row + 2} was {old[row]} and is now {new[row]}")
    return problems


def compare(committed, fresh):
    old, new = ({path.name for path in folder.glob("*.csv")} for folder in (committed, fresh))
    if not os.environ.get("CONDLIB_DATA"):  # offline and with no mirror, some chapters are skipped
        old -= {name for name in old - new if name.startswith(DOWNLOADED)}
    problems = [f"{name}: only one of the two folders has it" for name in sorted(old ^ new)]
    for name in sorted(old & new):
        tables = pd.read_csv(committed / name), pd.read_csv(fresh / name)
        problems += [f"{name}: {problem}" for problem in differences(*tables, name)]
    return problems


if __name__ == "__main__":
    found = compare(Path(sys.argv[1]), Path(sys.argv[2]))
    print("\n".join(found) or "Every committed table matches a fresh run.")
    sys.exit(bool(found))
