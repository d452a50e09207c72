"""All that is known about particular survey and experiment tools."""

import re
from dataclasses import dataclass, field

import pandas as pd

from condlib.conditionals.reading.report import Reading
from condlib.conditionals.reading.vocabulary import key, recode, text

FILE = "(file)"  # the column that says which file, or which result in a file, a row is from


@dataclass(frozen=True)
class Tool:
    """Patterns are regular expressions for whole names or values, in any case."""

    name: str
    signature: list[str]  # patterns that must each match a column
    participant: str = ""  # its own id, if the researcher gave none
    response: str = ""  # its columns that can hold the answer
    extras: str = ""  # its columns that bear a question's name, and are no answers
    trial_runs: dict[str, str] = field(default_factory=dict)  # per column, the values that mark one
    screens: bool = False  # whether rows without a form are instructions and the like
    choice_numbers: bool = False  # whether it numbers a question's sliders: kettle_MP_1
    positive: bool = False  # whether codes start at 1, and those below 0 mean no answer


TOOLS = [
    Tool(
        "LimeSurvey",
        ["submitdate|date submitted", "lastpage|last page"],
        extras="(?-i:.*Time)|question time.*",
    ),
    Tool(
        "Qualtrics",
        ["response_?id", "status|startdate|distributionchannel"],
        extras=r"(?-i:.*_A?DO(_.*)?|.*_TEXT)|.*((first|last).click|page.submit|click.count)",
        # The status is a label, or a code with a bit for preview (1), test (2) and spam (8).
        trial_runs={
            "Status": ".*(preview|test|spam).*|" + "|".join(str(n) for n in range(64) if n & 11),
            "DistributionChannel": "preview|test",
        },
        choice_numbers=True,
    ),
    Tool(
        "SoSci Survey",
        ["case", "questnnr|lastdata"],
        participant="CASE",
        trial_runs={"MODE": "pretest|orgtest|admin|debug"},
        choice_numbers=True,
        positive=True,
    ),
    Tool(
        "jsPsych",
        ["trial_type", "trial_index"],
        response=r"button_pressed|response\..+",
        screens=True,
    ),
    Tool(
        "PsychoPy",
        [r"psychopyversion|.*\.thisn"],
        response=r".*\.(response|keys|rating)",
        screens=True,
    ),
]
NO_TOOL = Tool("", [])


def matches(pattern: str, name: str) -> bool:
    return bool(pattern and re.fullmatch(pattern, name, re.IGNORECASE))


def recognise(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Note which tool wrote the table, if any, and leave out the runs that it marks as trials."""
    if len(cells) and list(cells)[:1] == ["V1"] and text(cells.iloc[0, 0]) == "ResponseID":
        below = zip(
            cells.columns, map(text, cells.iloc[0]), strict=True
        )  # Qualtrics's legacy layout
        cells = cells.set_axis([b if matches(r"V\d+", name) else name for name, b in below], axis=1)
    signed = (t for t in TOOLS if all(any(matches(p, n) for n in cells) for p in t.signature))
    reading.tool = tool = next(signed, NO_TOOL)
    reading.findings += [f"Exported by {tool.name}"] * bool(tool.name)
    # Only where every name has lost its case can "status" be the tool's column, and no question.
    caseless = "".join(cells).islower() or "".join(cells).isupper()
    for marker, marks in tool.trial_runs.items():
        for name in {n for n in cells if n == marker or (caseless and key(n) == key(marker))}:
            column = recode(cells[[name]].iloc[:, 0])
            trial = column.isin([value for value in column.cat.categories if matches(marks, value)])
            reading.left_out(
                cells.index[trial], f"marked by {tool.name} as a preview, test or spam"
            )
            cells = cells[~trial]
    return cells
