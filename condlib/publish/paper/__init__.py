"""The executed notebooks as one page, with nbconvert. It needs no script and no network."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from condlib.publish.labels import in_words

PARTS = {
    "data_and_models": "Part I: conditional reasoning",
    "bootstrapping": "Part II: conceptual bootstrapping",
    "your_data": "Appendix",
}
HERE = Path(__file__).parent
NARROW = 3  # columns that a phone can show without scrolling


class _Renderer(IPythonRenderer):
    """Equations become MathML, and links to notebooks lead to their chapters."""

    def block_math(self, body: str) -> str:
        return f'<div class="equation">{convert(body, display="block")}</div>'

    def inline_math(self, body: str) -> str:
        return convert(body)

    def heading(self, text: str, level: int, **_: Any) -> str:
        return f"<h{level + 1}>{text}</h{level + 1}>"

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, re.sub(r"^\d\d_(\w+)\.ipynb$", r"#\1", url), title)


def write_paper(sources: Sequence[Path], executed: Path, target: Path) -> None:
    """A notebook that is missing from the folder `executed` appears as it was shipped."""
    markdown = MarkdownWithMath(renderer=_Renderer(escape=False)).render
    references = (HERE / "references.md").read_text(encoding="utf-8")
    filters = {
        "prose": lambda text: _tables(markdown(text)),
        "cited": partial(_cited, re.findall(r'<span id="(.+?)" title="(.+?)">', references)),
        "tables": lambda markup: _tables(in_words(markup)),
    }
    exporter = HTMLExporter(template_file=str(HERE / "paper.html.j2"), filters=filters)
    resources = {"chapters": [_chapter(source, executed / source.name) for source in sources]}
    page, _ = exporter.from_notebook_node(nbformat.v4.new_notebook(), resources)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(page, encoding="utf-8")


def _chapter(source: Path, executed: Path) -> dict[str, Any]:
    cells = nbformat.read(executed if executed.exists() else source, as_version=4).cells
    heading, _, cells[0].source = cells[0].source.partition("\n")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    notes = [output.get("metadata", {}).get("condlib", {}) for output in outputs]
    pictures = [output for output in outputs if "image/png" in output.get("data", {})]
    captions = [note for note in notes if "caption" in note]
    for letter, picture, note in zip("abcdefghijklm", pictures, captions, strict=False):
        picture.metadata.plot = note | {"letter": letter}
    return {
        "name": source.stem[3:],
        "part": PARTS.get(source.stem[3:]),
        "title": heading.removeprefix("# "),
        "cells": cells,
        "skipped": not executed.exists(),
        "finding": " ".join(note["finding"] for note in notes if note.get("finding")),
        "reproduction": [row for note in notes for row in note.get("reproduction", [])],
    }


def _cited(works: list[tuple[str, str]], markup: str) -> str:
    """Link each mention of a work's authors, outside other links, to its entry."""
    for anchor, authors in sorted(works, key=lambda work: -len(work[1])):
        name = authors.replace(" ", r"\s")
        mention = rf"{name}(?:(?:&#39;s|'s)?\s\(\d{{4}}\)|,\s\d{{4}})?(?![^<]*</a>)"
        markup = re.sub(rf"(?<!and ){mention}", rf'<a href="#{anchor}">\g<0></a>', markup)
    return markup


def _tables(markup: str) -> str:
    """Let each table scroll, and say so where a narrow screen may need it."""

    def scrolling(table: re.Match[str]) -> str:
        columns = max(len(re.findall("<t[dh][ >]", row)) for row in table[0].split("<tr"))
        hint = '<p class="hint">Scroll sideways for all columns →</p>' * (columns > NARROW)
        return f'{hint}<div class="table{" wide" * bool(hint)}" tabindex="0">{table[0]}</div>'

    markup = re.sub(r"<style.*?</style>", "", markup, flags=re.DOTALL)
    return re.sub(r"<table.*?</table>", scrolling, markup, flags=re.DOTALL)
