"""Run the notebooks with papermill, in this environment, and publish their results all at once."""

import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from condlib.errors import CondlibError, DataUnavailableError, check_choice
from condlib.output import staged
from condlib.resources import shipped

logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are reported below instead


def notebooks() -> dict[str, Path]:
    """The notebooks in reading order, by name: 02_figure4.ipynb is `figure4`."""
    paths = sorted(shipped("notebooks").glob("[0-9][0-9]_*.ipynb"))
    return {path.stem[3:]: path for path in paths}


def reproduce(names: Sequence[str], out: Path, parameters: Mapping[str, Any]) -> None:
    """Run the named notebooks (none: all), each with those parameters that it declares."""
    available = notebooks()
    names = [re.sub(r"^\d\d_", "", Path(name).stem) for name in names]
    for name in names:
        check_choice("notebook", name, available)
    chosen = {name: path for name, path in available.items() if name in names or not names}
    declared = {name: papermill.inspect_notebook(path) for name, path in chosen.items()}
    for key in parameters:
        check_choice("parameter", key, sorted(set().union(*declared.values())))

    with staged(out) as scratch:
        (scratch / "notebooks").mkdir()
        for number, (name, path) in enumerate(chosen.items(), start=1):
            print(f"[{number}/{len(chosen)}] {name} ... ", end="", flush=True, file=sys.stderr)
            start = time.perf_counter()
            try:
                _execute(
                    path, scratch, {k: v for k, v in parameters.items() if k in declared[name]}
                )
            except DataUnavailableError as error:
                if names:
                    raise
                print(f"skipped. {error}", file=sys.stderr)
            else:
                print(f"{time.perf_counter() - start:.0f} s", file=sys.stderr)
    print(f"Results are in {out}", file=sys.stderr)


def _execute(path: Path, scratch: Path, parameters: Mapping[str, Any]) -> None:
    source = nbformat.read(path, as_version=4)
    # An earlier run's parameters must not outlive it.
    source.cells = [
        c for c in source.cells if "injected-parameters" not in c.metadata.get("tags", [])
    ]

    class OwnKernel(AsyncKernelManager):
        """This interpreter, whatever kernels, start-up files or modules the user has around."""

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":  # private sockets, where TCP would be open to other users
                self.transport, self.ip = "ipc", f"{private}/kernel"
            options["env"] = os.environ | {
                "CONDLIB_FIGURES": str(scratch / "figures"),
                "IPYTHONDIR": private,
                "PYTHONSAFEPATH": "1",
                "TQDM_DISABLE": "1",
            }
            options["extra_arguments"] = [
                "--InteractiveShellApp.ignore_cwd=True",
                "--InteractiveShellApp.exec_PYTHONSTARTUP=False",
            ]
            await super().start_kernel(**options)

    try:
        with tempfile.TemporaryDirectory() as private:
            executed = papermill.execute_notebook(
                source,
                None,
                parameters=dict(parameters),
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                progress_bar=False,
            )
    except papermill.PapermillExecutionError as error:
        kind = DataUnavailableError if error.ename == "DataUnavailableError" else CondlibError
        cause = error.evalue if error.ename in _OWN_ERRORS else f"{error.ename}: {error.evalue}"
        raise kind(f"Notebook {path.stem} stopped: {cause}") from None
    except DeadKernelError:
        raise CondlibError(f"Notebook {path.stem} stopped: its kernel died.") from None
    nbformat.write(_without_run_details(executed), scratch / "notebooks" / path.name)


_OWN_ERRORS = {kind.__name__ for kind in CondlibError.__subclasses__()}


def _without_run_details(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Drop what differs between two runs: times, random ids, warnings and live widgets."""
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        }
    )
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = cell.metadata.get("tags")
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            for warning in (output for output in cell.outputs if output.get("name") == "stderr"):
                print(warning.text, end="", file=sys.stderr)
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook
