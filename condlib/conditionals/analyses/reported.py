"""What Todorovikj and Ragni (2021) report. These values are only ever shown beside ours."""

import pandas as pd

# The text states each group's best model and the mean of the other three.
FIGURE4 = pd.DataFrame(
    [
        (1, "deductive", "suppositional_sequential", 26.72, 30.57),
        (1, "inductive", "oaksford_chater", 16.08, 16.82),
        (2, "deductive", "suppositional_sequential", 27.98, 29.70),
        (2, "inductive", "oaksford_chater", 17.90, 18.57),
    ],
    columns=["experiment", "instruction", "model", "best", "others"],
)

WINNING_VARIANTS = {"Mental models": "mmt_directional", "Suppositional": "suppositional_sequential"}

TABLE6_PARAMETERS = [
    ("epsilon_mmt", "p2"),
    ("epsilon_mmt", "p3"),
    ("oaksford_chater", "epsilon"),
    ("mmt_directional", "a"),
    ("mmt_directional", "e"),
]
_TABLE6_ROWS = {
    (1, "deductive", "counterlogical"): (0.09, 0.05, 0.14, 0.08, 0.03),
    (1, "deductive", "prological"): (0.20, 0.03, 0.11, 0.19, 0.00),
    (1, "inductive", "counterlogical"): (0.01, 0.22, 0.43, 0.02, 0.40),
    (1, "inductive", "prological"): (0.19, 0.00, 0.05, 0.15, 0.03),
    (2, "deductive", "counterlogical"): (0.37, 0.08, 0.15, 0.37, 0.04),
    (2, "deductive", "prological"): (0.42, 0.03, 0.06, 0.44, 0.00),
    (2, "deductive", "neutral"): (0.14, 0.04, 0.13, 0.12, 0.06),
    (2, "inductive", "counterlogical"): (0.15, 0.11, 0.34, 0.18, 0.24),
    (2, "inductive", "prological"): (0.30, 0.03, 0.08, 0.38, 0.03),
    (2, "inductive", "neutral"): (0.03, 0.10, 0.24, 0.05, 0.19),
}
TABLE6 = pd.DataFrame(
    [
        (*row, *parameter, value)
        for row, values in _TABLE6_ROWS.items()
        for parameter, value in zip(TABLE6_PARAMETERS, values, strict=True)
    ],
    columns=["experiment", "instruction", "conditional_type", "model", "parameter", "printed"],
)
