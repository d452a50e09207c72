"""What a notebook calls to speak: its answer, prose with live numbers, figures and tables."""

import ast
import base64
import html
import os
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from IPython import get_ipython
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from condlib.errors import check_choice
from condlib.publish.output import write_table
from condlib.publish.style import save_figure

DOLLAR = "<span>&#36;</span>"  # which MathJax cannot pair into a formula


def begin() -> None:
    """Refuse a papermill parameter that the notebook does not declare."""
    shell = get_ipython()
    cells = shell.user_ns["In"] if shell else []
    # papermill only warns of these. It injects its cell straight after the declared one.
    if len(cells) > 2 and cells[2].startswith("# Parameters\n"):
        for name in _assigned(cells[2]):
            check_choice("parameter", name, _assigned(cells[1]))


def say(text: str) -> None:
    """Show Markdown prose. Pass any text of the user's through `plain` first."""
    display(Markdown(text))


def plain(text: object) -> str:
    """Escape text so that Markdown shows it as it is: no HTML, links, emphasis or formulas."""
    escaped = re.sub(r"[<>&\\`*_\[\]#|~\n]", lambda match: f"&#{ord(match[0])};", str(text))
    return escaped.replace("$", DOLLAR)


def answer(headline: str, detail: str = "") -> None:
    """State the notebook's answer. The paper's abstract collects the headlines, if any."""
    text = " ".join(filter(None, ["> **Answer.**", headline, detail]))
    display(Markdown(text), metadata={"condlib": {"finding": headline}})


def figure(fig: Figure, name: str, numbers: pd.DataFrame | None, caption: str, alt: str) -> None:
    """Show a figure; save it as PNG and PDF, with the CSV of its numbers (diagrams have none)."""
    save_figure(fig, folder(), name)
    if numbers is not None:
        write_table(numbers, folder() / f"{name}.csv")
    image = base64.b64encode((folder() / f"{name}.png").read_bytes()).decode()
    display(
        {"image/png": image, "text/plain": alt},
        metadata={"image/png": {"alt": alt, "width": round(110 * fig.get_figwidth())}},
        raw=True,
    )
    display(Markdown(f"*Figure.* {caption}"), metadata={"condlib": {"caption": caption}})


def table(frame: pd.DataFrame, caption: str, name: str | None = None, digits: int = 2) -> None:
    """Show a table (its index too, if that is named), and save it as `name`.csv if given."""
    if any(frame.index.names):
        frame = frame.reset_index()
    if name:
        write_table(frame, folder() / f"{name}.csv")
    display(_table_bundle(frame, caption, digits), raw=True)


def reproduction(values: Mapping[str, tuple[float, float]], caption: str, digits: int = 2) -> None:
    """Show {quantity: (published, ours)}. The paper's abstract collects these rows."""
    rows = [
        [quantity, *(f"{value:z,.{digits}f}" for value in (published, ours, ours - published))]
        for quantity, (published, ours) in values.items()
    ]
    frame = pd.DataFrame(rows, columns=["Quantity", "Published", "Ours", "Difference"])
    metadata = {"condlib": {"reproduction": rows}}
    display(_table_bundle(frame, caption, digits), metadata=metadata, raw=True)


def _table_bundle(frame: pd.DataFrame, caption: str, digits: int) -> dict[str, str]:
    words = frame.map(lambda cell: isinstance(cell, str) and cell[:1].isalpha()).any()
    classes = [f"text{n}" for n, wordy in enumerate(words, start=1) if wordy]  # to align left
    markup = frame.rename_axis(columns=[None] * frame.columns.nlevels).to_html(
        index=False,
        border=0,
        classes=classes,
        na_rep="",
        float_format=lambda value: f"{value:z,.{digits}f}",
    )
    markup = markup.replace(">", f"><caption>{html.escape(caption)}</caption>", 1)
    markup = markup.replace("$", DOLLAR)
    return {"text/html": f'<div class="table">{markup}</div>', "text/plain": caption}


def folder() -> Path:
    """Where figures go. It is not a notebook parameter, so that no path ends up in a notebook."""
    path = Path(os.environ.get("CONDLIB_FIGURES", "results/figures"))
    path.mkdir(parents=True, exist_ok=True)
    return path


def _assigned(source: str) -> list[str]:
    nodes = ast.walk(ast.parse(source))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
