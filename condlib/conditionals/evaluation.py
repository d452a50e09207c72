"""Leave-one-out prediction: the comparison that everything else in Part I builds on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from condlib.conditionals import scoring
from condlib.conditionals.fitting.ranges import identified
from condlib.conditionals.folds import Folds
from condlib.conditionals.model import Model
from condlib.conditionals.protocols import PROTOCOLS, Adaptive, Protocol
from condlib.conditionals.reading import check_responses
from condlib.conditionals.reading.report import listing, show
from condlib.conditionals.theories import MODELS, PAPER_MODELS
from condlib.errors import InputError, check_choice, check_count

BASELINES = ["personal_median", "mfa", "random"]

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
    def estimates(self) -> pd.DataFrame:
        """Each fold's parameter values."""
        keys = self.folds.keys.assign(
            protocol=self.protocol.name, model="", parameter="", value=0.0
        )
        tables = [
            keys.assign(model=model.name, parameter=name, value=values)
            for model, theta in self.fitted.items()
            for name, values in zip(model.bounds, theta, strict=True)
        ]
        return pd.concat([keys[:0], *tables], ignore_index=True)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """The estimates, and whether each is `identified` (no other value predicts the same)."""
        trained = self.folds.losses.trained
        flags = [
            identified(model, np.where(trained, self.predicted[model.name], np.nan)).ravel()
            for model in self.fitted
        ]
        return self.estimates.assign(identified=np.concatenate([np.empty(0, bool), *flags]))

    @property
    def left_out(self) -> pd.DataFrame:
        """The answers that nobody else's data can predict. No model is scored on them."""
        return self.folds.left_out


def leave_one_out(
    data: pd.DataFrame,
    models: Models | None = None,
    protocol: str | Protocol = "pooled",
    *,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Result:
    """Predict each participant's answers from the other participants of their group.

    models: names of built-in models and baselines, and functions declared with `@condlib.model`.
        By default, the paper's four models and the baselines.
    protocol: "pooled", "published" or "adaptive".
    seed: sets the `random` baseline and the bootstrap, and changes no fit.
    n_jobs: joblib's number of workers, which changes no result.
    """
    if not isinstance(protocol, Protocol):
        check_choice("protocol", protocol, PROTOCOLS)
        protocol = PROTOCOLS[protocol]
    check_count("seed", seed, least=0)
    chosen = resolve(default_models(protocol.name) if models is None else models)
    if "personal_median" in chosen and not isinstance(protocol, Adaptive):
        raise InputError("The model personal_median needs the adaptive protocol.")
    if n_jobs != -1 and n_jobs is not None:
        check_count("n_jobs (or -1, for every core)", n_jobs)
    folds = Folds.of(check_responses(data))
    if len(folds.left_out):
        cases = folds.left_out[["participant", "task", "inference"]].agg(" ".join, axis=1)
        show(
            f"Left out for every model: {len(cases)} of the answers, because nobody else in the "
            f"group answered that task and form ({listing(cases)})."
        )
    fitted, predicted = {}, {}
    for name, model in chosen.items():
        if model:
            fitted[model] = protocol.fit(model, folds, n_jobs)
            predicted[name] = _clipped_predictions(model, fitted[model])
        elif name == "mfa":
            predicted[name] = folds.losses.centre
        elif name == "personal_median" and isinstance(protocol, Adaptive):
            predicted[name] = protocol.losses(folds, n_jobs).centre
        else:
            guesses = np.random.default_rng(seed).integers(101, size=(len(folds.keys), 4))
            predicted[name] = guesses.astype(float)
    return Result(protocol, seed, folds, fitted, predicted)


def default_models(protocol: str) -> list[str]:
    return [*PAPER_MODELS, *(BASELINES if protocol == "adaptive" else BASELINES[1:])]


def cognitive(models: Models) -> list[Model]:
    """The checked models that have parameters, without any baselines."""
    found = [model for model in resolve(models).values() if model]
    if not found:
        raise InputError("This needs a model with parameters, and baselines have none.")
    return found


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
