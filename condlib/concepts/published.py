"""What Zhao, Lucas and Bramley report. No result is computed from these values."""

import pandas as pd

TABLE3 = pd.DataFrame(
    [
        ("agr", -3617, -4212, -7487, -3884, -19201, 6639, 154, 44),
        ("ag", -3659, -4325, -7906, -4117, -20007, 5832, 227, 42),
        ("rr", -3955, -5076, -8183, -4166, -21380, 4459, 45, 37),
        ("gp_regression", -4770, -4840, -9386, -4678, -23674, 2165, 56, 11),
        ("similarity", -4616, -4959, -9364, -4962, -23901, 1938, 9, 13),
        ("multinomial", -4761, -5244, -9864, -5255, -25124, 715, 34, 17),
        ("linear_regression", -4758, -5106, -9652, -5834, -25350, 489, 24, 12),
        ("random", -4850, -5304, -9973, -5712, -25839, 0, 21, 9),
    ],
    columns=[
        *("model", "construct", "deconstruct", "combine", "flip"),
        *("total", "improvement", "n_best_fit", "n_match"),
    ],
).set_index("model")

TABLE2 = pd.DataFrame(
    [
        (1, "construct", 8.8, 4.2, 6.4, 2.7),
        (1, "deconstruct", 11.2, 5.1, 7.8, 2.1),
        (1, "combine", 9.0, 3.6, 6.4, 2.3),
        (2, "construct", 10.5, 5.3, 6.8, 2.6),
        (2, "deconstruct", 10.9, 6.3, 8.5, 1.9),
        (2, "combine", 7.9, 2.9, 7.1, 2.5),
        (3, "combine", 10.5, 4.5, 5.9, 2.5),
        (3, "flip", 10.8, 4.6, 6.5, 2.3),
        (4, "combine", 8.5, 3.2, 5.9, 2.3),
        (4, "flip", 9.9, 5.2, 6.9, 2.4),
    ],
    columns=["experiment", "curriculum", "minutes", "minutes_sd", "difficulty", "difficulty_sd"],
).set_index(["experiment", "curriculum"])

GPT3 = -26642.5
CHAIN_LENGTH, DEPTH_PENALTY = 2, 6  # the best cell of Figure 3

# From the article
T_VALUES = {"construct - deconstruct": 8.13, "construct - combine": 1.25, "combine - flip": 3.93}
DECONSTRUCT_ACCURACY = 22.6  # in Phase II
FIGURE3B = {"agr": 0.93, "ag": 0.88, "rr": 0.70}
WROTE_TRUE_RULE = {  # per cent, in Phase II
    ("1-2", "construct"): 37.8,
    ("1-2", "deconstruct"): 6.0,
    ("1-2", "combine"): 24.5,
    ("3-4", "combine"): 25.4,
    ("3-4", "flip"): 8.7,
}
