"""Figures of people's answers, and of what models make of them."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from condlib import style
from condlib.conditionals.data import FORMS, groups
from condlib.conditionals.labels import label
from condlib.conditionals.plots.common import (
    Look,
    colours,
    jitter,
    legend,
    panels,
)

ENDORSEMENT = "Endorsement (0-100)"
INSTRUCTIONS: dict[str, Look] = {
    "deductive": {"color": style.BLACK, "marker": "s"},
    "inductive": {"color": style.ORANGE, "marker": "o"},
}


def answer_panels(data: pd.DataFrame, quartiles: pd.DataFrame) -> Figure:
    """Every answer, by experiment, type of conditional, form and instruction."""
    cells = quartiles.groupby(["experiment", "conditional_type"])
    figure, axes = panels(len(cells), 5, 2.3)
    key = ["experiment", "instruction", "conditional_type", "inference"]
    answers = data.groupby(key)["response"]
    for ax, ((experiment, kind), rows) in zip(axes, cells, strict=True):
        for cell in rows.to_dict("records"):
            look = INSTRUCTIONS[cell["instruction"]]
            x = FORMS.index(cell["inference"]) + (
                0.2 if cell["instruction"] == "inductive" else -0.2
            )
            values = answers.get_group(tuple(cell[name] for name in key))
            ax.scatter(
                x + jitter(len(values), 0.14), values, s=3, color=look["color"], alpha=0.3, lw=0
            )
            ax.plot([x, x], [cell["low"], cell["high"]], color=look["color"], linewidth=1)
            ax.plot(x, cell["median"], markeredgecolor="white", markersize=5.5, **look)
        ax.set_title(f"Exp. {experiment}\n{kind}")
    axes[0].set_xticks(range(4), FORMS)
    axes[0].set_ylabel(ENDORSEMENT)
    legend(figure, {name: INSTRUCTIONS[name] for name in quartiles["instruction"].unique()})
    return figure


def conflict_panels(people: pd.DataFrame, means: pd.DataFrame) -> Figure:
    """Valid but implausible against invalid but plausible problems, under each instruction."""
    cells = means.groupby("experiment")
    figure, axes = panels(len(cells), 2, 2.2)
    for ax, (experiment, rows) in zip(axes, cells, strict=True):
        for instruction, own in rows.groupby("instruction"):
            look, x = (
                INSTRUCTIONS[str(instruction)],
                np.arange(2) + (0.1 if instruction == "inductive" else -0.1),
            )
            each = people.merge(own).pivot(
                index="participant", columns="problem", values="response"
            )
            for position, problem in zip(x, own["problem"], strict=True):
                ax.scatter(
                    position + jitter(len(each), 0.06),
                    each[problem],
                    s=6,
                    color=look["color"],
                    alpha=0.35,
                    lw=0,
                )
            ax.vlines(x, own["low"], own["high"], color=look["color"], linewidth=1.8)
            ax.plot(x, own["mean"], markeredgecolor="white", markersize=6, **look)
        ax.set_xticks([0, 1], own["problem"])
        ax.set(title=f"Exp. {experiment}", xlim=(-0.4, 1.4))
    axes[0].set_ylabel(ENDORSEMENT)
    legend(figure, {name: INSTRUCTIONS[name] for name in means["instruction"].unique()})
    return figure


def distance_panels(reach: pd.DataFrame) -> Figure:
    """How many real patterns lie further than each distance from all that a model can express."""
    colour, cells = colours(reach["model"]), list(groups(reach))
    figure, axes = panels(len(cells), 4, 2.0)
    for ax, (name, rows) in zip(axes, cells, strict=True):
        for model, own in rows.groupby("model", sort=False):
            ax.ecdf(own["distance"], complementary=True, color=colour[model], linewidth=1)
        ax.set_title(name)
    axes[0].set_ylabel("Share further away")
    legend(figure, {label(m): {"color": tint, "linestyle": "-"} for m, tint in colour.items()}, 3)
    figure.supxlabel(
        "Distance to the nearest pattern that the model can express (points per answer)"
    )
    return figure


def prediction_panel(
    answers: pd.DataFrame, predictions: np.ndarray, model: str, title: str
) -> Figure:
    """One task's answers, a line per person, under a model's four predictions."""
    figure, (ax,) = panels(1, 1, 2.3)
    people = answers.pivot_table("response", "inference", "participant").reindex(FORMS)
    x = np.arange(4)[:, None] + jitter(people.shape[1], 0.12)
    ax.plot(x, people, ".-", color=style.GREY, alpha=0.4, linewidth=0.4)
    look: Look = {
        "color": colours([model])[model],
        "marker": "D",
        "linestyle": "-",
        "markersize": 6,
    }
    ax.plot(predictions, linewidth=2, markeredgecolor="white", **look)
    ax.set_xticks(range(4), FORMS)
    ax.set(title=title, ylabel=ENDORSEMENT, ylim=(-4, 104))
    legend(
        figure,
        {"Participant": {"marker": ".", "color": style.GREY, "linestyle": "-"}, label(model): look},
    )
    return figure
