"""What Part I's figures share: each model's colour, and grids of panels."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from condlib import style

COLOURS = {
    "suppositional_sequential": style.RED,
    "suppositional_exclusive": style.ORANGE,
    "oaksford_chater": style.BLUE,
    "epsilon_mmt": style.SKY,
    "mmt_directional": style.GREEN,
    "mmt_original": "#332288",
    "mmt_deductive": "#999933",
    "personal_median": style.PURPLE,
    "mfa": style.BLACK,
    "random": style.GREY,
}
Look = dict[str, Any]  # keywords for a line or marker
SPARE_COLOURS = ["#882255", "#661100", "#44AA99", "#AA4499"]  # for users' own models
PROTOCOL_LOOKS: dict[str, Look] = {
    "published": {"marker": "s", "mfc": "white"},
    "pooled": {"marker": "o"},
    "adaptive": {"marker": "D"},
}


def stripes(ax: Axes, rows: list[str]) -> None:
    """Label the rows from the top, and shade every other one."""
    for y in range(0, len(rows), 2):
        ax.axhspan(y - 0.5, y + 0.5, color="#F2F2F2", linewidth=0, zorder=0)
    ax.set_yticks(range(len(rows)), rows)
    ax.set_ylim(len(rows) - 0.5, -0.5)


def colours(models: Iterable[str]) -> dict[str, str]:
    spare = cycle(SPARE_COLOURS)
    return {model: COLOURS.get(model) or next(spare) for model in dict.fromkeys(models)}


def panels(
    count: int, columns: int, height: float, sharex: bool = True
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels in rows, each `height` inches high."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(style.WIDTH, rows * height + 0.6))
    axes = figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=True)
    for index in range(count, rows * columns):
        axes.flat[index].remove()
        axes.flat[index - columns].tick_params(labelbottom=True)
    return figure, list(axes.flat[:count])


def offset(protocol: str, protocols: list[str]) -> float:
    """Where a protocol lies within a row that several share."""
    return 0.44 * (protocols.index(protocol) - (len(protocols) - 1) / 2)


def jitter(count: int, width: float = 0.25) -> np.ndarray:
    """Offsets that spread dots evenly, and are the same in every run."""
    return width * (2 * (np.arange(count) * 0.618034 % 1) - 1)


def legend(figure: Figure, entries: dict[str, Look], columns: int = 5) -> None:
    """A legend above the panels, from each label's line or marker style."""
    plain: Look = {"linestyle": "none", "color": style.BLACK}
    handles = [Line2D([], [], **plain | look) for look in entries.values()]
    figure.legend(handles, list(entries), loc="outside upper center", ncols=columns)
