"""Usage: compare_tables.py COMMITTED FRESH. Fails if a table differs by more than its tolerance.

The tolerances allow for another processor, and are explained in docs/performance.md.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

# By protocol: (errors in points, parameter values).
TOLERANCES = {"published": (1.5, 0.08), "adaptive": (0.1, 0.02)}
OTHERWISE = (0.02, 0.02)
PARAMETER_TABLES = ("table6", "parameter_recovery")


def differences(committed, fresh, name):
    """What is wrong with a table, as a list of sentences."""
    if list(committed) != list(fresh) or len(committed) != len(fresh):
        return ["its columns or its number of rows changed"]
    protocols = committed.get("protocol", pd.Series("", committed.index))
    kind = int(name.startswith(PARAMETER_TABLES))
    tolerance = np.array([TOLERANCES.get(protocol, OTHERWISE)[kind] for protocol in protocols])
    if name == "analysis_choices.csv":  # from other starting points, SLSQP is less stable still
        tolerance[protocols == "published"] *= 2
    problems = []
    for column in committed:
        old, new = committed[column], fresh[column]
        if old.dtype.kind in "if" and new.dtype.kind in "if":
            same = np.isclose(old, new, rtol=0, atol=tolerance, equal_nan=True)
        else:
            same = ((old == new) | (old.isna() & new.isna())).to_numpy()
        if not same.all():
            row = same.argmin()
            problems.append(f"{column} in row {row + 2} was {old[row]} and is now {new[row]}")
    return problems


def compare(committed, fresh):
    old, new = ({path.name for path in folder.glob("*.csv")} for folder in (committed, fresh))
    problems = [f"{name}: only one of the two folders has it" for name in sorted(old ^ new)]
    for name in sorted(old & new):
        tables = pd.read_csv(committed / name), pd.read_csv(fresh / name)
        problems += [f"{name}: {problem}" for problem in differences(*tables, name)]
    return problems


if __name__ == "__main__":
    found = compare(Path(sys.argv[1]), Path(sys.argv[2]))
    print("\n".join(found) or "Every committed table matches a fresh run.")
    sys.exit(bool(found))
