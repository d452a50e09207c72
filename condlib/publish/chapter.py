"""What a notebook calls to speak: its answer, prose with live numbers, captions and tables.

Whatever passes through here is plain text, since it may hold names from a user's file.
"""

import ast
import html
import os
import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from IPython import get_ipython
from IPython.display import Markdown, display, update_display

from condlib.errors import check_choice
from condlib.publish.labels import in_words
from condlib.publish.record import NOTEBOOKS, save_results
from condlib.publish.style import Sheet

DOLLAR = "<span>&#36;</span>"  # which MathJax cannot pair into a formula
_answer: list[str] = []  # where this notebook's answer stands


def begin() -> None:
    """Keep a place for the answer, and refuse a parameter that the notebook does not declare."""
    shell = get_ipython()
    cells = shell.user_ns["In"] if shell else []
    # papermill only warns of these. It injects its cell straight after the declared one.
    if len(cells) > 2 and cells[2].startswith("# Parameters\n"):
        for name in _assigned(cells[2]):
            check_choice("parameter", name, _assigned(cells[1]))
    waiting = Markdown("> The answer appears here once the notebook has run.")
    _answer[:] = [display(waiting, display_id=True).display_id]


def answer(text: str, finding: str = "") -> None:
    """State the answer at the top of the notebook. The paper opens with the short findings."""
    shown, note = Markdown(f"> **Answer.** {plain(text)}"), {"condlib": {"finding": finding}}
    update_display(shown, display_id=_answer[0], metadata=note)


def say(*sentences: str) -> None:
    if text := " ".join(filter(None, sentences)):
        display(Markdown(plain(text)))


def plain(text: str) -> str:
    """Escape text so that Markdown shows it as it is: no HTML, links, emphasis or formulas."""
    risky = r"[<>&\\`*_\[\]#|~\n@]|:(?=//)|(?<=www)\.|^[-+]"
    escaped = re.sub(risky, lambda found: f"&#{ord(found[0])};", text, flags=re.IGNORECASE)
    return escaped.replace("$", DOLLAR)


def figure(sheet: Sheet, name: str, numbers: pd.DataFrame | None, caption: str, alt: str) -> None:
    """Caption a figure, and save it as PNG and PDF with the CSV of its numbers, if it has any."""
    _save({} if numbers is None else {name: numbers}, {name: sheet})
    if not sheet.shown:
        display(sheet)
    display(Markdown(f"*{plain(caption)}*"), metadata={"condlib": {"caption": caption, "alt": alt}})


def table(
    frame: pd.DataFrame, caption: str, name: str = "", digits: int = 2, folded: bool = False
) -> None:
    """Show a table (its index too, if that is named), and save it as `name`.csv if given."""
    if any(frame.index.names):
        frame = frame.reset_index()
    if name:
        save(frame, name)
    display(_table_bundle(frame, caption, digits, folded), raw=True)


def save(frame: pd.DataFrame, name: str) -> None:
    """Save numbers that are shown in another shape."""
    _save({name: frame}, {})


def reproduction(values: Mapping[str, tuple[float, float]], caption: str, digits: int = 2) -> None:
    """Show {quantity: (published, ours)}. The paper's summary collects these rows."""
    rows = [
        [quantity, *(f"{value:z,.{digits}f}" for value in (published, ours, ours - published))]
        for quantity, (published, ours) in values.items()
    ]
    frame = pd.DataFrame(rows, columns=["Quantity", "Published", "Ours", "Difference"])
    metadata = {"condlib": {"reproduction": rows}}
    display(_table_bundle(frame, caption, digits, False), metadata=metadata, raw=True)


def folder() -> Path:
    """Where figures go. It is not a notebook parameter, so that no path ends up in a notebook."""
    return Path(os.environ.get("CONDLIB_FIGURES", "results/figures"))


def _save(tables: Mapping[str, pd.DataFrame], figures: Mapping[str, Sheet]) -> None:
    save_results(folder(), tables, figures, NOTEBOOKS)


def _table_bundle(frame: pd.DataFrame, caption: str, digits: int, folded: bool) -> dict[str, str]:
    frame = frame.map(lambda cell: ["no", "yes"][cell] if isinstance(cell, bool) else cell)
    words = frame.map(lambda cell: isinstance(cell, str) and cell[:1].isalpha()).any()
    markup = frame.rename_axis(columns=[None] * frame.columns.nlevels).to_html(
        index=False,
        border=0,
        classes=[f"text{n}" for n, wordy in enumerate(words, start=1) if wordy],  # to align left
        na_rep="",
        float_format=lambda value: f"{value:z,.{digits}f}",
    )
    title, markup = html.escape(caption), in_words(markup)
    if folded:
        markup = f"<details><summary>{title}</summary>{markup}</details>"
    else:
        markup = markup.replace(">", f"><caption>{title}</caption>", 1)
    return {"text/html": markup.replace("$", DOLLAR), "text/plain": caption}


def _assigned(source: str) -> list[str]:
    nodes = ast.walk(ast.parse(source))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
