"""Models of conditional reasoning and concept learning, and the tools to compare them."""

from condlib.conditionals.analyses.comparison import gather
from condlib.conditionals.crossval import Result, leave_one_out
from condlib.conditionals.datasets import (
    load_crossdomain,
    load_nonmonotonic,
    load_propositional,
    load_singmann_klauer,
)
from condlib.conditionals.fit import Fit, fit
from condlib.conditionals.model import model
from condlib.conditionals.protocols import Adaptive, Hierarchical, Pooled, Published
from condlib.conditionals.reading import read_responses, write_ccobra
from condlib.conditionals.tools.ccobra_model import as_ccobra
from condlib.conditionals.tools.simulation import simulate
from condlib.conditionals.tools.views import plot_answers, plot_scores, reading_options
from condlib.errors import InputError
from condlib.inference.model import Model

__all__ = [
    "Adaptive",
    "Fit",
    "Hierarchical",
    "InputError",
    "Model",
    "Pooled",
    "Published",
    "Result",
    "as_ccobra",
    "fit",
    "gather",
    "leave_one_out",
    "load_crossdomain",
    "load_nonmonotonic",
    "load_propositional",
    "load_singmann_klauer",
    "model",
    "plot_answers",
    "plot_scores",
    "read_responses",
    "reading_options",
    "simulate",
    "write_ccobra",
]
