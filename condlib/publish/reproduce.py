"""Run the notebooks, and publish their results all at once or not at all."""

import json
import re
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat
import papermill

from condlib.errors import DataUnavailableError, check_choice
from condlib.publish.kernel import execute
from condlib.publish.output import staged
from condlib.publish.paper import write_paper
from condlib.publish.record import NOTEBOOKS, RECORD, check_free, describe_file, write_record
from condlib.resources import shipped

AT_ONCE = 2


def notebooks() -> dict[str, Path]:
    """The notebooks in reading order, by name: 02_figure4.ipynb is `figure4`."""
    paths = sorted(shipped("notebooks").glob("[0-9][0-9]_*.ipynb"))
    return {path.stem[3:]: path for path in paths}


def reproduce(names: Sequence[str], out: Path, parameters: Mapping[str, Any]) -> None:
    """Run the named notebooks, each with those of the parameters that it declares.

    With no names, run them all, skip those whose data are out of reach, and write the paper.
    """
    available = notebooks()
    names = [re.sub(r"^\d\d_", "", Path(name).stem) for name in names]
    for name in names:
        check_choice("notebook", name, available)
    chosen = [path for name, path in available.items() if name in names or not names]
    declared = {path: papermill.inspect_notebook(path) for path in chosen}
    for key in parameters:
        check_choice("parameter", key, sorted(set().union(*declared.values())))
    jobs = {path: {k: v for k, v in parameters.items() if k in declared[path]} for path in chosen}

    # In the checkout, the results are what version control keeps, and the notebooks their source.
    refreshing = out.resolve() == shipped("notebooks").parent.resolve()
    unrecorded = not refreshing and _holds_first_release(out)
    if not refreshing and not unrecorded:
        check_free(out / "notebooks", [path.name for path in chosen], NOTEBOOKS["kind"])
    with staged(out) as (scratch, stale):
        _run_all(jobs, scratch, may_skip=not names)
        if not names:
            write_paper(chosen, scratch / "notebooks", scratch / "paper/index.html")
        for folder in {path.parent for path in scratch.rglob("*") if path.is_file()}:
            target, own = out / folder.relative_to(scratch), folder / RECORD
            record = json.loads(own.read_bytes()) if own.exists() else NOTEBOOKS
            if refreshing and record["kind"] == NOTEBOOKS["kind"]:
                own.unlink(missing_ok=True)
            else:
                if unrecorded and record["kind"] == NOTEBOOKS["kind"]:
                    _set_aside(folder, target, out / "0.1.0" / target.relative_to(out))
                given = [describe_file(v) for v in parameters.values() if isinstance(v, str)]
                inputs = record["inputs"] or [file for file in given if file["sha256"]]
                stale += write_record(folder, target, {**record, "inputs": inputs})
    paper = "" if names else f" The paper is {out / 'paper/index.html'}"
    paper += f" Files of 0.1.0 that were in the way are in {out / '0.1.0'}." * unrecorded
    print(f"Results are in {out / 'notebooks'} and {out / 'figures'}.{paper}", file=sys.stderr)


def _holds_first_release(out: Path) -> bool:
    """0.1.0 left no record. Its notebooks are known by an import that only they have."""
    found = out.glob("notebooks/[0-9][0-9]_*.ipynb")
    return any(b'"from condlib import chapter' in path.read_bytes() for path in found)


def _set_aside(new: Path, folder: Path, archive: Path) -> None:
    """Without checksums, a result cannot be told from an edit. So what is in the way is moved."""
    recorded = check_free(folder, [], NOTEBOOKS["kind"])
    for name in {path.name for path in new.iterdir()} - {RECORD, *recorded}:
        if (folder / name).is_file() and not (archive / name).exists():
            archive.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(archive / name)


def _run_all(jobs: Mapping[Path, Mapping[str, Any]], scratch: Path, may_skip: bool) -> None:
    def run(path: Path) -> str:
        start = time.perf_counter()
        try:
            notebook = execute(path, jobs[path], scratch / "figures", kernels)
        except DataUnavailableError as error:
            if may_skip:
                return f"{path.stem} skipped. {error}"
            raise
        nbformat.write(notebook, scratch / "notebooks" / path.name)
        return f"{path.stem} ({time.perf_counter() - start:.0f} s)"

    kernels: list[Any] = []
    (scratch / "notebooks").mkdir()
    print(f"Running {len(jobs)} of the notebooks...", file=sys.stderr)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        runs = [pool.submit(run, path) for path in jobs]
        try:
            for number, finished in enumerate(as_completed(runs), start=1):
                print(f"[{number}/{len(runs)}] {finished.result()}", file=sys.stderr)
        finally:  # after a failure or Ctrl-C, do not wait for the rest
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(one.done() for one in runs):
                for kernel in kernels:
                    kernel.kill()
                time.sleep(0.1)
