"""What models and parameters are called in figures and prose. Users' models keep their names."""

from collections.abc import Iterable

LABELS = {
    "suppositional_sequential": "Suppositional, sequential",
    "suppositional_exclusive": "Suppositional, exclusive",
    "oaksford_chater": "Oaksford-Chater",
    "epsilon_mmt": "ε-MMT",
    "mmt_directional": "MMT, directional",
    "mmt_original": "MMT, original",
    "mmt_deductive": "MMT, deductive",
    "personal_median": "Personal median",
    "mfa": "Group median (MFA)",
    "random": "Random",
    "epsilon": "ε",
    "s_star": "s*",
}
IN_PROSE = {
    "suppositional_sequential": "the sequential suppositional model",
    "suppositional_exclusive": "the exclusive suppositional model",
    "mmt_directional": "directional MMT",
    "mmt_original": "original MMT",
    "mmt_deductive": "deductive MMT",
    "personal_median": "the personal median",
    "mfa": "the group median",
    "random": "random guessing",
}


def label(name: str) -> str:
    return LABELS.get(name, name)


def in_prose(name: str) -> str:
    return IN_PROSE.get(name, label(name))


def listed(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last
