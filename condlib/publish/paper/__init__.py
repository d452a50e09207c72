"""The executed notebooks as one page, with nbconvert. It needs no script and no network."""

import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

PARTS = {
    1: "Part I: conditional reasoning",
    11: "Part II: conceptual bootstrapping",
    15: "Appendix",
}


class _Renderer(IPythonRenderer):
    """Equations become MathML, which browsers typeset themselves."""

    def block_math(self, body: str) -> str:
        return f'<div class="equation">{convert(body, display="block")}</div>'

    def inline_math(self, body: str) -> str:
        return convert(body)

    def heading(self, text: str, level: int, **_: Any) -> str:
        return f"<h{level + 1}>{text}</h{level + 1}>"


def write_paper(sources: Sequence[Path], executed: Path, target: Path) -> None:
    """A notebook that is missing from the folder `executed` appears as it was shipped."""
    markdown = MarkdownWithMath(renderer=_Renderer(escape=False)).render
    chapters = [_chapter(source, executed / source.name) for source in sources]
    exporter = HTMLExporter(
        template_file=str(Path(__file__).with_name("paper.html.j2")),
        filters={"prose": lambda text: _scrolling_tables(markdown(text))},
    )
    font = Path(str(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")))
    resources = {"chapters": chapters, "math_font": b64encode(font.read_bytes()).decode()}
    page, _ = exporter.from_notebook_node(nbformat.v4.new_notebook(), resources)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(page, encoding="utf-8")


def _chapter(source: Path, executed: Path) -> dict[str, Any]:
    cells = nbformat.read(executed if executed.exists() else source, as_version=4).cells
    heading, _, cells[0].source = cells[0].source.partition("\n")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    notes = [output.get("metadata", {}).get("condlib", {}) for output in outputs]
    number = int(source.name[:2])
    return {
        "number": number,
        "name": source.stem[3:],
        "part": PARTS.get(number),
        "title": heading.removeprefix("# "),
        "cells": cells,
        "skipped": not executed.exists(),
        "finding": " ".join(note["finding"] for note in notes if note.get("finding")),
        "reproduction": [row for note in notes for row in note.get("reproduction", [])],
    }


def _scrolling_tables(markup: str) -> str:
    return re.sub(r"<table>.*?</table>", r'<div class="table">\g<0></div>', markup, flags=re.DOTALL)
