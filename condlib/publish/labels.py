"""What models and parameters are called in figures and prose. Users' own keep their names."""

from collections.abc import Iterable

LABELS = {  # model: (in a figure or table, in a sentence)
    "suppositional_sequential": ("Suppositional, sequential", "the sequential suppositional model"),
    "suppositional_exclusive": ("Suppositional, exclusive", "the exclusive suppositional model"),
    "oaksford_chater": ("Oaksford-Chater", "Oaksford-Chater"),
    "epsilon_mmt": ("ε-MMT", "ε-MMT"),
    "mmt_directional": ("MMT, directional", "directional MMT"),
    "mmt_original": ("MMT, original", "original MMT"),
    "mmt_deductive": ("MMT, deductive", "deductive MMT"),
    "dual_process": ("Dual process", "the dual-process model"),
    "histogram": ("Histogram", "the histogram"),
    "personal_median": ("Personal median", "the personal median"),
    "mfa": ("Group median (MFA)", "the group median"),
    "accept_all": ("Accept all", "always answering 100"),
    "logic": ("Logic", "logic"),
    "random": ("Random", "random guessing"),
    "agr": ("AGR", "AGR"),
    "ag": ("AG", "AG"),
    "rr": ("RR", "RR"),
    "gp_regression": ("GP regression", "GP regression"),
    "similarity": ("Similarity", "similarity"),
    "multinomial": ("Multinomial", "multinomial regression"),
    "linear_regression": ("Linear regression", "linear regression"),
    "agr_plus": ("AGR+ (exploratory)", "AGR+"),
}
SYMBOLS = {"epsilon": "ε", "s_star": "s*"}


def label(model: str) -> str:
    return LABELS[model][0] if model in LABELS else model


def in_prose(model: str) -> str:
    return LABELS[model][1] if model in LABELS else model


def symbol(parameter: str) -> str:
    return SYMBOLS.get(parameter, parameter)


def listed(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last
