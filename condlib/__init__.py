"""Models of conditional reasoning and concept learning, and the tools to compare them."""

from condlib.conditionals.ccobra_model import as_ccobra
from condlib.conditionals.data import load_singmann_klauer
from condlib.conditionals.evaluation import Result, leave_one_out
from condlib.conditionals.model import Model, model
from condlib.conditionals.protocols import Adaptive, Pooled, Published
from condlib.conditionals.reading import read_responses, write_ccobra
from condlib.conditionals.simulation import simulate
from condlib.errors import InputError

__all__ = [
    "Adaptive",
    "InputError",
    "Model",
    "Pooled",
    "Published",
    "Result",
    "as_ccobra",
    "leave_one_out",
    "load_singmann_klauer",
    "model",
    "read_responses",
    "simulate",
    "write_ccobra",
]
