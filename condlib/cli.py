"""The command line: argument parsing only."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from condlib.errors import CondlibError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def condlib() -> None:
    """Reproduce the compendium, or compare models on your own data."""


@app.command(context_settings={"ignore_unknown_options": True})
def reproduce(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]... [-p KEY VALUE]...")
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the results.")] = Path("results"),
) -> None:
    """Run the notebooks: all of them, or those named (figure4, table6, ...).

    -p KEY VALUE sets a parameter in every chosen notebook that declares it.
    """
    import yaml

    from condlib import reproduce as runner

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
            parameters[key] = yaml.safe_load(value)
    runner.reproduce(names, out, parameters)


def main() -> None:
    try:
        app()
    except (CondlibError, OSError) as error:
        sys.exit(f"condlib: {error}")
