"""The command line: argument parsing only."""

import ast
import sys
from pathlib import Path
from typing import Annotated

import typer

from condlib.errors import CondlibError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Out = Annotated[Path, typer.Option(help="Folder for the results.")]


@app.callback()
def condlib() -> None:
    """Reproduce the compendium, or compare models on your own data."""


@app.command(context_settings={"ignore_unknown_options": True})
def reproduce(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]... [-p KEY VALUE]...")
    ] = None,
    out: Out = Path("results"),
) -> None:
    """Run the notebooks: all of them, or those named (figure4, table6, ...).

    -p KEY VALUE sets a parameter in every chosen notebook that declares it.
    """
    from condlib.publish import reproduce as runner

    # Typer has no repeatable option of two values.
    names, parameters, rest = [], {}, list(words or [])
    while rest:
        word = rest.pop(0)
        if word != "-p":
            names.append(word)
        elif len(rest) < 2:
            raise typer.BadParameter("-p needs a KEY and a VALUE.")
        else:
            key, value, *rest = rest
            parameters[key] = _value(value)
    runner.reproduce(names, out, parameters)


def _value(text: str) -> object:
    """A number, True, False, None or a [list], as in Python. Anything else is text."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return {"true": True, "false": False}.get(text, text)


Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="Name this column.")]


@app.command()
def benchmark(
    file: Annotated[Path, typer.Argument(help="Responses: CSV, TSV, Excel, SPSS, R or CCOBRA.")],
    out: Out = Path("results"),
    protocol: Annotated[str, typer.Option(help="pooled, published or adaptive.")] = "pooled",
    models: Annotated[
        str | None, typer.Option(help="Names, with commas. Default: the paper's and the baselines.")
    ] = None,
    model_file: Annotated[
        list[Path] | None, typer.Option(help="A Python file with @condlib.model functions to add.")
    ] = None,
    scale: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="If it is not 0 to 100.")
    ] = None,
    missing: Annotated[list[str] | None, typer.Option(help="A code for no answer.")] = None,
    participant: Column = None,
    task: Column = None,
    inference: Column = None,
    response: Column = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Fit its groups separately.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet or R object to read.")] = None,
    encoding: Annotated[str | None, typer.Option(help="A text file's encoding.")] = None,
    seed: Annotated[int, typer.Option(help="For the random baseline and the bootstrap.")] = 0,
    jobs: Annotated[int, typer.Option(help="Parallel workers; -1 uses every core.")] = 1,
) -> None:
    """Compare models on your own responses, leaving out one participant at a time."""
    from condlib.conditionals.tools.benchmark import benchmark

    columns = {"participant": participant, "task": task, "inference": inference}
    columns |= {"response": response, "sheet": sheet, "encoding": encoding}
    benchmark(
        file,
        out,
        models=models,
        model_files=model_file or [],
        protocol=protocol,
        seed=seed,
        n_jobs=jobs,
        reading={"scale": scale, "missing": missing, "group": group, **columns},
    )


def main() -> None:
    try:
        app()
    except (CondlibError, OSError) as error:
        sys.exit(f"condlib: {error}")
