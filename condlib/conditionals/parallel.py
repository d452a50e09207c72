"""Run jobs through joblib, with a progress bar once they take a while."""

from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm


def run_all(
    function: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    label: str,
    n_jobs: int | None,
    prefer: str = "processes",
) -> list[Any]:
    """`function(*job)` for each job, in order. `joblib.parallel_config` chooses the back end."""
    workers = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    results = workers(delayed(function)(*job) for job in jobs)
    return list(tqdm(results, desc=label, total=len(jobs), delay=2, leave=False))
