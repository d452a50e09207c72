"""Whether a study of a given size recovers the model and the parameters that made it."""

from itertools import cycle, islice

import numpy as np
import pandas as pd

from condlib.conditionals.analyses.comparison import leaders
from condlib.conditionals.baselines import Models, cognitive
from condlib.conditionals.crossval import leave_one_out
from condlib.conditionals.fit import fit
from condlib.conditionals.model import Equations
from condlib.conditionals.reading import as_study
from condlib.conditionals.tools.simulation import simulate
from condlib.errors import check_choice, check_count
from condlib.inference.parallel import run_all


def recover(
    data: pd.DataFrame,
    models: Models,
    truth: str = "fitted",
    studies: int = 20,
    *,
    participants: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate studies from each model, and compare all the models on each under `pooled`.

    The studies copy the groups of `data` in turn: their tasks, their people per task (unless
    `participants` is given), and, as noise, their error around the median. The true parameters are
    those `fitted` to the group, or `random` ones. Returns each model's share of `wins` in each
    study (ties are split), and each task's `true` and `recovered` parameters.
    """
    check_choice("truth", truth, ["fitted", "random"])
    check_count("studies", studies)
    rivals = cognitive(models)
    groups = as_study(data).groups
    noise = [leave_one_out(group, "mfa").scores["mae"].item() for group in groups]
    seeds = iter(np.random.SeedSequence(seed).generate_state(studies * len(rivals)))
    jobs = []
    for model in rivals:
        fits = [
            fit(group, model, "pooled").estimates.groupby("parameter")["value"] for group in groups
        ]
        for study, (group, size, values) in enumerate(
            islice(cycle(zip(groups, noise, fits, strict=True)), studies)
        ):
            simulated = simulate(
                model,
                round(len(group.folds) / len(group.tasks))
                if participants is None
                else participants,
                len(group.tasks),
                noise=size,
                parameters=dict(iter(values)) if truth == "fitted" else None,
                seed=next(seeds),
            )
            jobs.append(
                (simulated, model, rivals, {"truth": truth, "source": model.name, "study": study})
            )
    wins, parameters = zip(*run_all(_one_study, jobs, "recovery", n_jobs), strict=True)
    return pd.concat(wins, ignore_index=True), pd.concat(parameters, ignore_index=True)


def confusion(wins: pd.DataFrame) -> pd.DataFrame:
    """The share of each source's studies that each model won."""
    return wins.groupby(["truth", "source", "model"], sort=False, as_index=False)["wins"].mean()


def accuracy(parameters: pd.DataFrame) -> pd.DataFrame:
    """Per parameter, the correlation and mean absolute error of recovered with true values."""
    rows = [
        (*key, one["true"].corr(one["recovered"]), (one["true"] - one["recovered"]).abs().mean())
        for key, one in parameters.groupby(["source", "parameter"], sort=False)
    ]
    return pd.DataFrame(rows, columns=["model", "parameter", "correlation", "error"])


def _one_study(
    data: pd.DataFrame, source: Equations, rivals: list[Equations], key: dict[str, object]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    result = leave_one_out(data, rivals, n_jobs=1)
    won = result.scores["model"].isin(leaders(result.scores)["model"])
    wins = pd.DataFrame(key | {"model": result.scores["model"], "wins": won / won.sum()})
    recovered = fit(data, source, "pooled", n_jobs=1).estimates
    true = data.groupby("task").first()[[f"true_{name}" for name in source.names]]
    columns = {"parameter": recovered["parameter"], "true": true.to_numpy().T.ravel()}
    return wins, pd.DataFrame(key | columns | {"recovered": recovered["value"]})
