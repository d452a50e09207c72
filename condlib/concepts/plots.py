"""The figures of Part II. They draw tables that were computed elsewhere."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Patch, Rectangle

from condlib.concepts.stimuli import FEATURES
from condlib.publish import style
from condlib.publish.labels import label
from condlib.publish.style import COLOURS, styled

PHASES = {1: "I", 2: "II"}
_SHADES = LinearSegmentedColormap.from_list("shades", ["white", style.SKY])


@styled()
def stimuli(
    panels: Mapping[str, Mapping[str, Sequence[Sequence[int]]]], per_row: int = 3
) -> Figure:
    """{panel title: {row label: examples or tasks}}, as eggs and sticks."""
    rows = max(sum(-(-len(s) // per_row) for s in sets.values()) for sets in panels.values())
    height = 0.3 + 0.58 * style.WIDTH * rows / (per_row * len(panels) + 0.6)
    fig = style.Sheet(height)
    axes = fig.subplots(1, len(panels), squeeze=False)
    for ax, (title, sets) in zip(axes[0], panels.items(), strict=True):
        y, ticks = 0, []
        for items in sets.values():
            ticks.append(y + 2)
            for number, item in enumerate(items):
                _stimulus(ax, 12 * (number % per_row), y - 7 * (number // per_row), item)
            y -= 7 * -(-len(items) // per_row)
        ax.set(title=title, aspect="equal", xlim=(-0.5, 12 * per_row - 1), ylim=(y + 5, 5))
        ax.set(xticks=[], yticks=ticks, yticklabels=list(sets), frame_on=False)
        ax.tick_params(length=0, labelleft=ax is axes[0, 0])
        if ax is not axes[0, 0]:
            ax.axvline(-1.5, color=style.LIGHT, lw=0.8, clip_on=False)
    return fig


def _stimulus(ax: Axes, x: float, y: float, item: Sequence[int]) -> None:
    stripes, spots, segments, *result = item
    egg = ax.add_patch(Ellipse((x + 1.7, y + 2.1), 3.4, 4.3, fc="white", ec=style.BLACK, lw=0.8))
    for n in range(stripes):
        stripe = Rectangle((x, y + 2.15 + 0.48 * n), 3.4, 0.24, fc=style.PURPLE)
        ax.add_patch(stripe).set_clip_path(egg)
    for n in range(spots):
        centre = (x + 1.25 + 0.9 * (n % 2), y + 1.55 - 0.8 * (n // 2))
        ax.add_patch(Ellipse(centre, 0.55, 0.55, fc=style.BLACK))
    for left, length in zip((3.8, 7.4), (segments, *result), strict=False):
        for n in range(length):
            corner = (x + left + 1.1 * (n // 4), y + n % 4)
            ax.add_patch(Rectangle(corner, 1, 1, fc=style.ORANGE, ec="white", lw=0.6))
    ax.text(x + 5.3, y + 1.5, "→" if result else "→ ?", va="center")
    text = f"{stripes}, {spots}, {segments}" + (f" → {result[0]}" if result else "")
    ax.text(x + 0.3, y - 0.5, text, va="top", size=7, color=style.BLACK)


@styled()
def library_growth(growth: pd.DataFrame) -> Figure:
    """Who holds which concept after each step, from `analyses.library_growth`."""
    groups = growth.groupby("curriculum", sort=False)
    heights = groups.concept.nunique()
    fig = style.Sheet(1.5 + 0.2 * heights.sum())
    axes = fig.subplots(len(groups), height_ratios=heights, sharex=True)
    for ax, (name, group) in zip(axes, groups, strict=True):
        text = group.concept.mask(group.true_rule, "true rule:  " + group.concept)
        shares = group.assign(label=text).pivot(
            index="label", columns=["phase", "step"], values="share"
        )
        _heatmap(ax, 100 * shares.loc[text.unique()].fillna(0), ".1f", 0, 100)
        ax.set_title(name, loc="left", weight="bold")
        steps = [f"Phase {PHASES[phase]}\nstep {step}" for phase, step in shares.columns]
        ax.set_xticks(np.arange(len(steps)) + 0.5, steps)
        ax.axvline(len(steps) / 2, color=style.BLACK, lw=0.8)
    axes[-1].set_xlabel("Simulated learners who hold the concept (%)")
    return fig


@styled()
def accuracy(table: pd.DataFrame) -> Figure:
    """People and learners by curriculum and phase, from `behaviour.accuracy`."""
    groups = table.reset_index().groupby("curriculum")
    fig = style.Sheet(2.7)
    axes = fig.subplots(1, len(groups), sharey=True)
    for ax, (name, g) in zip(axes, groups, strict=True):
        ax.bar(g.phase, g.q3 - g.q1, 0.3, g.q1, color=style.LIGHT, label="Middle half of people")
        ax.errorbar(g.phase, g.people, g.margin, fmt="o-", c=style.BLACK, label="People's mean")
        for shift, model in enumerate(g.columns.intersection(list(COLOURS))):
            x = g.phase + 0.08 * (2 * shift - 1)
            ax.plot(x, g[model], "s--", color=COLOURS[model], label=label(model))
        ax.set(title=f"{name} (n = {g.n.iloc[0]})", xlim=(0.6, 2.4), ylim=(-3, 103))
        ax.set_xticks(g.phase, "Phase " + g.phase.map(PHASES))
    axes[0].set_ylabel("Answers that follow the true rule (%)")
    return _with_legend(fig, axes[0])


@styled()
def cells(shares: pd.DataFrame) -> Figure:
    """People's answers and the models' predictions in each cell, from `analyses.cell_shares`."""
    size = (shares.phase.nunique(), shares.curriculum.nunique())
    fig = style.Sheet(7.6)
    axes = fig.subplots(*size, sharex=True, sharey=True)
    panels = shares.groupby(["curriculum", "phase"], sort=False)
    for ax, ((name, phase), panel) in zip(axes.T.flat, panels, strict=True):
        tasks = panel.groupby(FEATURES)
        for row, (_, cell) in enumerate(tasks):
            edges = np.append(cell.answer, len(cell)) - 0.5
            ax.stairs(
                cell.people - row,
                edges,
                baseline=-row,
                fill=True,
                color=style.LIGHT,
                label="People",
            )
            for model in cell.columns.intersection(list(COLOURS)):
                look = {"color": COLOURS[model], "label": label(model), "lw": 0.6, "ms": 2.5}
                ax.plot(cell.answer, cell[model] - row, ".-", **look)
        ax.set_yticks(-np.arange(len(tasks)), [", ".join(map(str, task)) for task, _ in tasks])
        ax.set(title=f"{name}, Phase {PHASES[phase]}", xticks=range(0, 17, 4))
        ax.set_ylim(0.85 - len(tasks), 1)
    fig.supxlabel("Answer (segments)")
    fig.supylabel("Task (stripes, spots, segments). One row's height is 100% of answers")
    return _with_legend(fig, axes[0, 0])


@styled()
def predicted_accuracy(table: pd.DataFrame) -> Figure:
    """Figure 3b, from `behaviour.predicted_accuracy`."""
    groups = table.groupby("model", sort=False)
    fig = style.Sheet(2.8)
    axes = fig.subplots(1, len(groups), sharex=True, sharey=True)
    marks = dict(zip(table.curriculum.unique(), "osD^", strict=False))
    for ax, (model, rows) in zip(axes, groups, strict=True):
        ax.axline((0, 0), slope=1, color=style.LIGHT, zorder=0)
        for one in rows.itertuples():
            fill = {1: "white", 2: style.BLACK}[one.phase]
            look = {
                "color": style.BLACK,
                "mfc": fill,
                "label": f"{one.curriculum} {PHASES[one.phase]}",
            }
            ax.plot(one.predicted, one.people, marks[one.curriculum], **look)
        ax.set(title=f"{label(model)}, r = {rows.people.corr(rows.predicted):.2f}", aspect="equal")
    axes[0].set_ylabel("People's accuracy (%)")
    fig.supxlabel("Held-out prediction of their accuracy (%)")
    return _with_legend(fig, axes[0], columns=4)


@styled()
def codes(counts: pd.DataFrame) -> Figure:
    """The coded self-reports, from `behaviour.coded`."""
    shares = counts.pivot_table(
        "people", "code", ["experiments", "curriculum", "phase"], fill_value=0
    )
    fig = style.Sheet(2.9)
    ax = fig.subplots()
    _heatmap(ax, 100 * shares / shares.sum(), ".0f", 0, 100)
    ax.set_xticks(
        np.arange(shares.shape[1]) + 0.5, [f"Phase {PHASES[p]}" for *_, p in shares], size=7
    )
    for x, (experiments, name, _) in list(enumerate(shares))[::2]:
        ax.text(x + 1, -0.15, f"{name}\nExps. {experiments}", ha="center", va="bottom")
        ax.axvline(x, color=style.BLACK, lw=0.8)
    ax.set_xlabel("People whose written guess got the code (%)")
    return fig


@styled()
def totals(scores: pd.DataFrame, ceiling: float) -> Figure:
    """Each model's total under one rule per person, beside the limit of models of the crowd."""
    fig = style.Sheet(0.9 + 0.22 * len(scores))
    ax = fig.subplots()
    for y, one in enumerate(scores.itertuples()):
        colour = COLOURS.get(one.model, style.BLACK)
        ax.errorbar(one.total, y, xerr=one.high - one.total, fmt="o", color=colour)
    ax.axvline(ceiling, color=style.GREY, ls=":", label="The limit of every model of the crowd")
    ax.set_yticks(range(len(scores)), scores.model.map(label))
    ax.set(
        ylim=(len(scores) - 0.5, -0.5), xlabel="Held-out log likelihood, with 95% interval (nats)"
    )
    return _with_legend(fig, ax)


@styled()
def confusion(counts: pd.DataFrame) -> Figure:
    """What people wrote, in the rows, against what their answers suggest."""
    fig = style.Sheet(2.6)
    ax = fig.subplots()
    _heatmap(ax, counts, "d", 0, counts.iloc[:-1].max(axis=None))
    ax.set(xlabel="Likeliest rule, given the person's answers", ylabel="The authors' code")
    return fig


@styled()
def grid(table: pd.DataFrame) -> Figure:
    """Fit by chain length and depth penalty, from `analyses.sweep`."""
    fig = style.Sheet(3.9)
    axes = fig.subplots(2, sharex=True)
    for ax, (model, rows) in zip(axes, table.groupby("model"), strict=True):
        gain = rows.pivot(index="chain_length", columns="depth_penalty", values="improvement")
        _heatmap(ax, gain, ",.0f", table.improvement.min(), table.improvement.max())
        title = f"{label(model)}: held-out log likelihood above chance (nats)"
        ax.set(title=title, ylabel="Chain length h")
    axes[-1].set_xlabel("Depth penalty b (larger is shallower)")
    return fig


@styled()
def information(curves: pd.DataFrame, ceilings: Mapping[str, float]) -> Figure:
    """Cumulative bits by `classes` (panels), `tasks` (colours) and `noise` (dashes)."""
    fig = style.Sheet(2.9)
    axes = fig.subplots(1, len(ceilings), sharey=True)
    colours = {"Selected": style.PURPLE, "Published": style.BLACK}
    for ax, (name, ceiling) in zip(axes, ceilings.items(), strict=True):
        ax.axhline(ceiling, color=style.GREY, ls=":", label="All there is to know")
        for (noise, tasks), curve in curves[curves.classes == name].groupby(["noise", "tasks"]):
            text = f"{tasks}, {noise:.0%} noise" if noise else f"{tasks}, no noise"
            ax.plot(
                curve["rank"], curve.bits, "o--" if noise else "o-", c=colours[tasks], label=text
            )
        ax.set(title=name, xlabel="Number of tasks")
        ax.locator_params(axis="x", integer=True)
    axes[0].set(ylabel="Expected information (bits)", ylim=(0, None))
    return _with_legend(fig, axes[0], columns=3)


@styled()
def reports(boxes: pd.DataFrame) -> Figure:
    """Figure 2, from `analyses.report_boxes`."""
    units = {"certainty": "Certainty (0-10)", "length": "Report length (characters)"}
    colours = {1: style.LIGHT, 2: style.ORANGE}
    widths = boxes.groupby("experiment").curriculum.nunique()
    fig = style.Sheet(4.2)
    axes = fig.subplots(2, len(widths), sharex="col", sharey="row", width_ratios=widths)
    panels = boxes.groupby(["measure", "experiment"])
    for ax, ((measure, experiment), panel) in zip(axes.flat, panels, strict=True):
        for phase, rows in panel.groupby("phase"):
            _boxes(ax, rows, np.arange(len(rows)) + 0.36 * (phase - 1.5), colours[phase], 0.3)
        ax.set_xticks(range(len(rows)), rows.curriculum, size=7)
        ax.set(title=f"Experiment {experiment}" * (measure == "certainty"), ylabel=units[measure])
        ax.label_outer()
    handles = [Patch(color=colour, label=f"Phase {PHASES[p]}") for p, colour in colours.items()]
    fig.legend(handles=handles, loc="outside upper center", ncols=2)
    return fig


@styled()
def time_by_difficulty(boxes: pd.DataFrame) -> Figure:
    """Minutes taken at each rating of difficulty, from `analyses.boxes`."""
    fig = style.Sheet(2.5)
    ax = fig.subplots()
    _boxes(ax, boxes, np.arange(len(boxes)), style.LIGHT, 0.5)
    labels = [f"{box.difficulty}\nn = {box.n:.0f}" for box in boxes.itertuples()]
    ax.set_xticks(range(len(boxes)), labels)
    ax.set(xlabel="Rated difficulty (10 is hardest)", ylabel="Time taken (minutes)", ylim=(0, None))
    return fig


def _boxes(ax: Axes, boxes: pd.DataFrame, x: np.ndarray, colour: str, width: float) -> None:
    ax.bxp(
        boxes.to_dict("records"),
        x,
        widths=width,
        showfliers=False,
        showcaps=False,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": colour, "linewidth": 0.6},
        medianprops={"color": style.BLACK, "linewidth": 1.6},
    )


def _heatmap(ax: Axes, table: pd.DataFrame, digits: str, low: float, high: float) -> None:
    texts = table.map(lambda value: f"{value:{digits}}" if value else "·")
    look = {"cmap": _SHADES, "annot_kws": {"color": style.BLACK}, "cbar": False}
    sns.heatmap(table, vmin=low, vmax=high, annot=texts, fmt="", ax=ax, **look)
    ax.set(xlabel="", ylabel="")
    ax.tick_params(length=0, rotation=0)


def _with_legend(fig: Figure, ax: Axes, columns: int = 5) -> Figure:
    handles, labels = ax.get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    fig.legend(unique.values(), unique.keys(), loc="outside upper center", ncols=columns)
    return fig
