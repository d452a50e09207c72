"""Part II: how people build complex concepts out of simpler ones that they learned earlier."""

from condlib.concepts.adaptor import ag, ag_rules, agr, agr_rules, libraries, trace
from condlib.concepts.baselines import (
    gp_regression,
    linear_regression,
    multinomial,
    order_blind,
    random,
    rr,
    rr_rules,
    similarity,
)
from condlib.concepts.data import load_answers, load_classes, load_participants
from condlib.concepts.exploratory import agr_plus
from condlib.concepts.models import exploratory_model, rule_models, table3_models
from condlib.concepts.people import cross_validate_people
from condlib.concepts.programs import Classes
from condlib.concepts.scoring import cross_validate
from condlib.concepts.selection import learned_classes, new_pairs, select_tasks
from condlib.concepts.stimuli import CURRICULA, PAIRS, TASKS
from condlib.inference.model import Model

__all__ = [
    "CURRICULA", "PAIRS", "TASKS", "Classes", "Model", "ag", "ag_rules", "agr", "agr_plus",
    "agr_rules", "cross_validate", "cross_validate_people", "exploratory_model", "gp_regression",
    "learned_classes", "libraries", "linear_regression", "load_answers", "load_classes",
    "load_participants", "multinomial", "new_pairs", "order_blind", "random", "rr", "rr_rules",
    "rule_models", "select_tasks", "similarity", "table3_models", "trace",
]  # fmt: skip
