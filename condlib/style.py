"""One look for every figure, and how figures and their numbers are written."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

WIDTH = 7.0  # inches: the text width of a journal page

# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, BLACK = "#56B4E9", "#CC79A7", "#222222"
GREY, LIGHT = "#808080", "#C8C8C8"


def use_style() -> None:
    """Replace the user's Matplotlib settings with the compendium's."""
    mpl.rcdefaults()
    mpl.rcParams.update(
        {
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "savefig.dpi": 170,
            "font.size": 8,
            "axes.titlesize": 8.5,
            "figure.titlesize": 9,
            "figure.labelsize": 8,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, SKY, PURPLE]),
            "legend.frameon": False,
            "lines.linewidth": 1.2,
            "lines.markersize": 4,
            "pdf.fonttype": 42,
            "text.parse_math": False,  # a task called "$5 or $10" is text, not a formula
        }
    )


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """Write `name`.png and `name`.pdf, without the dates and versions that change between runs."""
    figure.savefig(folder / f"{name}.png", metadata={"Software": None})
    figure.savefig(
        folder / f"{name}.pdf", metadata={"CreationDate": None, "Creator": None, "Producer": None}
    )
