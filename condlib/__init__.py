"""Models of conditional reasoning and concept learning, and the tools to compare them."""

from condlib.conditionals.data import load_singmann_klauer
from condlib.conditionals.evaluation import Result, leave_one_out
from condlib.conditionals.model import Model, model
from condlib.conditionals.reading import read_responses, write_ccobra
from condlib.errors import InputError

__all__ = [
    "InputError",
    "Model",
    "Result",
    "leave_one_out",
    "load_singmann_klauer",
    "model",
    "read_responses",
    "write_ccobra",
]
