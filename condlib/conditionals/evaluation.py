"""Leave-one-out prediction: the comparison that everything else in Part I builds on."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from condlib.conditionals import scoring
from condlib.conditionals.fitting.ranges import identified
from condlib.conditionals.folds import Folds
from condlib.conditionals.model import Model
from condlib.conditionals.protocols import PROTOCOLS, Protocol
from condlib.conditionals.reading import check_responses
from condlib.conditionals.theories import MODELS, PAPER_MODELS
from condlib.errors import InputError, check_choice, check_count

BASELINES = ["mfa", "random"]
DEFAULT_MODELS = (*PAPER_MODELS, *BASELINES)

Models = str | Model | Sequence[str | Model]


@dataclass(frozen=True, eq=False)
class Result:
    """What `leave_one_out` found, as tidy tables. Each is computed when first asked for."""

    protocol: Protocol
    seed: int
    folds: Folds = field(repr=False)
    fitted: dict[Model, np.ndarray] = field(repr=False)  # shape (parameters, folds)
    predicted: dict[str, np.ndarray] = field(repr=False)  # shape (folds, 4)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every scored answer with each model's prediction."""
        folds = self.folds
        tables = [
            folds.answers.assign(
                protocol=self.protocol.name, model=name, prediction=values[folds.fold, folds.form]
            )[folds.scored]
            for name, values in self.predicted.items()
        ]
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Each participant's mean absolute error."""
        return scoring.participant_errors(self.predictions)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The mean of those errors, `mae`, with a 95% bootstrap interval from `low` to `high`."""
        return scoring.scores(self.errors, self.seed)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Paired differences in `mae` between models, with 95% bootstrap intervals."""
        return scoring.differences(self.errors, self.seed)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """Each fold's parameters. One is not `identified` if other values predict the same."""
        keys = self.folds.keys.assign(protocol=self.protocol.name)
        columns = [*keys, "model", "parameter", "value", "identified"]
        tables = []
        for model, theta in self.fitted.items():
            trained = self.folds.losses.stiffness > 0
            fixed = identified(model, np.where(trained, self.predicted[model.name], np.nan))
            tables += [
                keys.assign(model=model.name, parameter=name, value=values, identified=known)
                for name, values, known in zip(model.bounds, theta, fixed, strict=True)
            ]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)

    @property
    def left_out(self) -> pd.DataFrame:
        """The answers that nobody else's data can predict. No model is scored on them."""
        return self.folds.left_out


def leave_one_out(
    data: pd.DataFrame,
    models: Models = DEFAULT_MODELS,
    protocol: str | Protocol = "pooled",
    *,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Result:
    """Predict each participant's answers from the other participants of their group.

    models: names of built-in models and baselines, and functions declared with `@condlib.model`.
    protocol: "pooled", "published" or "adaptive".
    seed: sets the `random` baseline and the bootstrap, and changes no fit.
    n_jobs: joblib's number of workers, which changes no result.
    """
    if not isinstance(protocol, Protocol):
        check_choice("protocol", protocol, PROTOCOLS)
        protocol = PROTOCOLS[protocol]
    check_count("seed", seed, least=0)
    chosen = resolve(models)
    folds = Folds.of(check_responses(data))
    if len(folds.left_out):
        print(
            f"Left out for every model: {len(folds.left_out)} of the answers, because nobody else "
            "in the group answered that task and form.",
            file=sys.stderr,
        )
    fitted, predicted = {}, {}
    for name, model in chosen.items():
        if model:
            fitted[model] = protocol.fit(model, folds, n_jobs)
            predicted[name] = _clipped_predictions(model, fitted[model])
        elif name == "mfa":
            predicted[name] = folds.losses.centre
        else:
            predicted[name] = 1.0 * np.random.default_rng(seed).integers(101, size=(len(folds.keys), 4))
    return Result(protocol, seed, folds, fitted, predicted)


def resolve(models: Models) -> dict[str, Model | None]:
    """Checked models by name; a baseline is None. Text may list several names, with commas."""
    if isinstance(models, str):
        models = [name.strip() for name in models.split(",")]
    chosen: dict[str, Model | None] = {}
    for one in models if isinstance(models, Iterable) else [models]:
        if callable(one) and not isinstance(one, Model):
            raise InputError("Declare a function as a model first, with @condlib.model.")
        if not isinstance(one, Model):
            check_choice("model", one, [*MODELS, *BASELINES])
        name, model = (one.name, one) if isinstance(one, Model) else (one, MODELS.get(one))
        if name in chosen or (model and name in BASELINES):
            raise InputError(f"Two models are called {name}. Rename one, or list it once.")
        if model:
            model.check()
        chosen[name] = model
    if not chosen:
        raise InputError("models is empty. Name at least one.")
    return chosen


def _clipped_predictions(model: Model, theta: np.ndarray) -> np.ndarray:
    """Shape (folds, 4). Averaged parameters can leave the valid region, and with it the scale."""
    values = model.equations(theta)
    if np.isnan(values).any():
        raise InputError(
            f"Model {model.name} is undefined at some averaged parameters, which lie outside its "
            "valid region. Use the pooled protocol, which stays inside."
        )
    return (100 * values.T.clip(0, 1)).round(6)
