"""A model is a learner together with what may be fitted. These are the models of Table 3."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from condlib.concepts import baselines
from condlib.concepts.adaptor import ag, agr
from condlib.concepts.exploratory import agr_plus
from condlib.concepts.stimuli import FEATURES, Learner


@dataclass(frozen=True)
class Model:
    """A learner, and the keyword arguments to give it. The scoring adds a lapse to every model."""

    learner: Learner
    free: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # fitted within bounds
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # chosen from a list
    fixed: Mapping[str, Any] = field(default_factory=dict)
    n_parameters: int | None = None  # for BIC; by default the lapse, `free` and `grid` count


def table3_models(**settings: Any) -> dict[str, Model]:
    """The eight published models, with the authors' parameter counts. Settings go to `ag`."""
    return {
        "agr": Model(agr, {"reprocessing": (0, 1)}, fixed=settings, n_parameters=1),
        "ag": Model(ag, fixed=settings),
        "rr": Model(baselines.rr),
        "gp_regression": Model(baselines.gp_regression, n_parameters=4),
        "similarity": Model(baselines.similarity, dict.fromkeys(FEATURES, (0, 20))),
        "multinomial": Model(baselines.multinomial),
        "linear_regression": Model(baselines.linear_regression),
        "random": Model(baselines.random, n_parameters=0),
    }


def exploratory_model(**settings: Any) -> Model:
    """`agr_plus`, with chain length, depth penalty and all weights left to the training data."""
    free = dict.fromkeys(["reprocessing", "inert", "slip", "decay"], (0.0, 1.0))
    grid = {"chain_length": range(1, 6), "depth_penalty": range(0, 11, 2)}
    return Model(agr_plus, free, grid, settings)
