"""A diagram of each theory. They are schematic: the equations are the definition."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from condlib.publish import style
from condlib.publish.style import COLOURS, styled

Box = tuple[float, float, str]
Arrow = tuple[str, str, str]


@styled()
def mental_models() -> Figure:
    boxes = {
        "if": (0.6, 1.5, "“If X then Y”"),
        "initial": (2.7, 1.5, "Initial model\nX  Y"),
        "f": (5.3, 2.5, "Add  ¬X  ¬Y"),
        "a": (5.3, 1.5, "Add  ¬X  Y\n(an alternative)"),
        "e": (5.3, 0.5, "Add  X  ¬Y\n(a disabler)"),
        "denials": (8.2, 2.5, "Makes DA and MT possible"),
        "invalid": (8.2, 1.5, "Refutes AC and DA"),
        "valid": (8.2, 0.5, "Refutes MP and MT"),
    }
    arrows = [("if", "initial", "r"), *(("initial", name, name) for name in "fae")]
    arrows += [("f", "denials", ""), ("a", "invalid", ""), ("e", "valid", "")]
    figure, ax = _flow(boxes, arrows, COLOURS["mmt_directional"])
    ax.text(
        0,
        0.25,
        "Directional variant: AC and MT also need\nthe models read from Y to X (d)",
        style="italic",
    )
    return figure


@styled()
def suppositional() -> Figure:
    boxes = {
        "if": (0.6, 1.5, "“If X then Y”"),
        "belief": (2.7, 1.5, "Believe it:\naccept MP"),
        "converse": (5.3, 2.1, "Add “If Y then X”:\naccept AC"),
        "inverse": (5.3, 1.15, "Add “If ¬X then ¬Y”:\naccept DA"),
        "both": (8.3, 1.15, "With both, “If ¬Y then ¬X”:\naccept MT (probability K)"),
        "proof": (5.3, 0.2, "System 2 supposes X:\naccept MT"),
        "other proof": (8.3, 2.5, "System 2 supposes Y:\naccept DA"),
    }
    arrows = [("if", "belief", "b"), ("belief", "converse", "c"), ("belief", "inverse", "i")]
    arrows += [("belief", "proof", "s"), ("converse", "other proof", "s*")]
    arrows += [("converse", "both", ""), ("inverse", "both", "")]
    return _flow(boxes, arrows, COLOURS["suppositional_sequential"])[0]


@styled()
def probability_table() -> Figure:
    figure = style.Sheet(1.7)
    cells = {
        "oaksford_chater": (
            "Oaksford-Chater",
            ["a (1 − ε)", "a ε", "b − a (1 − ε)", "1 − b − a ε"],
        ),
        "epsilon_mmt": ("ε-MMT", ["p4", "p3", "p2", "p1"]),
    }
    for ax, (model, (title, texts)) in zip(figure.subplots(1, 2), cells.items(), strict=True):
        for n, text in enumerate(texts):
            ax.add_patch(
                Rectangle(
                    (n % 2, n // 2), 1, 1, fill=False, edgecolor=COLOURS[model], clip_on=False
                )
            )
            ax.text(n % 2 + 0.5, n // 2 + 0.5, text, ha="center", va="center", size=9)
        ax.set_xticks(
            [0.5, 1.5], ["Y\n(AC: the upper cell's share)", "¬Y\n(MT: the lower cell's)"], size=7
        )
        ax.set_yticks(
            [0.5, 1.5], ["X\n(MP: the left\ncell's share)", "¬X\n(DA: the\nright cell's)"], size=7
        )
        ax.set(xlim=(0, 2), ylim=(2, 0), title=title, frame_on=False)
        ax.tick_params(length=0)
    return figure


def _flow(boxes: dict[str, Box], arrows: list[Arrow], colour: str) -> tuple[Figure, Axes]:
    figure = style.Sheet(2.0)
    ax = figure.subplots()
    ax.set(xlim=(-0.2, 9.7), ylim=(-0.2, 2.95))
    ax.set_axis_off()
    frame = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour}
    drawn = {
        name: ax.text(*box, ha="center", va="center", bbox=frame) for name, box in boxes.items()
    }
    for start, end, parameter in arrows:
        line = {"arrowstyle": "->", "color": style.GREY, "shrinkA": 4, "shrinkB": 4}
        ax.annotate(
            "", (0, 0.5), (1, 0.5), xycoords=drawn[end], textcoords=drawn[start], arrowprops=line
        )
        ax.annotate(
            parameter,
            (0.5, 0.5),
            xycoords=partial(_between, drawn[start], drawn[end]),
            ha="center",
            va="center",
            weight="bold",
            color=colour,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1.5},
        )
    return figure, ax


def _between(start: Text, end: Text, renderer: RendererBase) -> Bbox:
    """The space that an arrow crosses, from one box's right side to the next one's left."""
    left, right = start.get_window_extent(renderer), end.get_window_extent(renderer)
    return Bbox([[left.x1, left.intervaly.mean()], [right.x0, right.intervaly.mean()]])
