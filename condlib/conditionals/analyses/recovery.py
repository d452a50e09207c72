"""Whether a study of a given size recovers the model and the parameters that made it."""

from itertools import cycle, islice

import numpy as np
import pandas as pd

from condlib.conditionals.analyses.comparison import leaders
from condlib.conditionals.data import groups
from condlib.conditionals.evaluation import Models, cognitive, leave_one_out
from condlib.conditionals.model import Model
from condlib.conditionals.parallel import run_all
from condlib.conditionals.simulation import simulate
from condlib.errors import check_choice, check_count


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
    fits = [leave_one_out(rows, [*rivals, "mfa"]) for _, rows in groups(data)]
    seeds = iter(np.random.SeedSequence(seed).generate_state(studies * len(rivals)))
    jobs = []
    for model in rivals:
        for study, real in enumerate(islice(cycle(fits), studies)):
            _, first, sizes = np.unique(real.folds.task, return_index=True, return_counts=True)
            given = dict(zip(model.bounds, real.fitted[model][:, first], strict=True))
            simulated = simulate(
                model,
                round(sizes.mean()) if participants is None else participants,
                len(first),
                noise=real.scores["mae"].iloc[-1],
                parameters=given if truth == "fitted" else None,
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
    data: pd.DataFrame, source: Model, rivals: list[Model], key: dict[str, object]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    result = leave_one_out(data, rivals, n_jobs=1)
    won = result.scores["model"].isin(leaders(result.scores)["model"])
    wins = pd.DataFrame(key | {"model": result.scores["model"], "wins": won / won.sum()})
    true, task = data.groupby("task").first(), result.folds.keys["task"]
    tables = [
        pd.DataFrame(
            key
            | {"parameter": name, "true": true[f"true_{name}"]}
            | {"recovered": pd.Series(values).groupby(task).median()}
        )
        for name, values in zip(source.bounds, result.fitted[source], strict=True)
    ]
    return wins, pd.concat(tables)
