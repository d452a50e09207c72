"""Reading responses: file -> cells (files) -> long table (layout) -> tidy table (checks)."""

import pandas as pd

from condlib.conditionals.reading.checks import tidy
from condlib.conditionals.reading.layout import long_table
from condlib.conditionals.reading.report import Report
from condlib.conditionals.reading.vocabulary import REQUIRED, text

__all__ = ["check_responses"]


def check_responses(frame: pd.DataFrame) -> pd.DataFrame:
    """A checked, tidy copy of the frame. Prints only what it leaves out or reinterprets."""
    report = Report("DataFrame")
    cells = frame.reset_index(drop=True).set_axis(list(map(text, frame.columns)), axis=1)
    long = long_table(cells, {role: [role] for role in REQUIRED if role in cells}, report)
    table = tidy(long, (0, 100) if frame.attrs.get("scale") else None, [], report)
    if report.changes:
        print("\n".join(report.changes))
    table.attrs = dict(frame.attrs)
    return table
