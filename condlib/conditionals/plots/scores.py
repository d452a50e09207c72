"""Figures of prediction error."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from condlib import style
from condlib.conditionals.data import GROUP, groups, present
from condlib.conditionals.labels import label
from condlib.conditionals.plots.common import (
    PROTOCOL_LOOKS,
    Look,
    colours,
    jitter,
    legend,
    offset,
    panels,
    stripes,
)

ERROR = "Mean absolute error with 95% interval (points on the 0-100 scale; lower is better)"
MOST_PANELS = 24
MOST_DOTS = 300


def score_panels(
    scores: pd.DataFrame, errors: pd.DataFrame, paper: pd.DataFrame | None = None
) -> Figure:
    """Figure 4: a panel per group, with each person's error and the mean under each protocol."""
    colour, protocols = colours(scores["model"]), list(scores["protocol"].unique())
    row, cells = {model: y for y, model in enumerate(colour)}, list(groups(scores))
    height = 0.5 + len(row) * (0.1 + 0.13 * len(protocols))
    figure, axes = panels(min(len(cells), MOST_PANELS), 2, height)
    for ax, (name, rows) in zip(axes, cells, strict=False):
        group = rows[present(scores, GROUP)].head(1)
        people = errors.merge(group).groupby(["protocol", "model"])["mae"]
        stripes(ax, [label(model)[:40] for model in row])
        for score in rows.itertuples():
            y, tint = row[score.model] + offset(score.protocol, protocols), colour[score.model]
            own = people.get_group((score.protocol, score.model))
            own = own.iloc[:: 1 + len(own) // MOST_DOTS]
            ax.scatter(own, y + jitter(len(own), 0.15), s=5, color=tint, alpha=0.35, linewidths=0)
            ax.plot([score.low, score.high], [y, y], color=tint, linewidth=1.4)
            ax.plot(score.mae, y, color=tint, markersize=4.5, **PROTOCOL_LOOKS[score.protocol])
            beside = ax.get_yaxis_transform()
            ax.text(1.01, y, f"{score.mae:.2f}", transform=beside, va="center", size=7)
        stated = pd.DataFrame() if paper is None else paper.merge(group).drop_duplicates("model")
        for value in stated.itertuples():
            if value.model in row:
                y = row[value.model]
                ax.vlines(value.paper, y - 0.5, y + 0.5, color=style.BLACK, linewidth=1, zorder=1)
            else:
                ax.axvline(value.paper, color=style.GREY, linestyle=":", linewidth=0.9, zorder=1)
        ax.set_title(fill(name[:105], 35))
    axes[0].set_xlim(left=0)
    entries: dict[str, Look] = {
        f"{p.capitalize()} protocol": PROTOCOL_LOOKS[p] | {"linestyle": "-"} for p in protocols
    }
    if paper is not None and len(paper):
        entries["The paper's best model"] = {"marker": "|", "markersize": 9}
        entries["The paper's other three (mean)"] = {"linestyle": ":", "color": style.GREY}
    legend(figure, entries | {"Participant": {"marker": ".", "alpha": 0.3}}, columns=3)
    shown = f"\nThe first {MOST_PANELS} of {len(cells)} groups" * (len(cells) > MOST_PANELS)
    figure.supxlabel(ERROR + shown)
    return figure


def difference_panels(differences: pd.DataFrame) -> Figure:
    """Paired differences of each model from one other, per group and protocol."""
    colour = colours(differences["model"])
    protocols = list(differences["protocol"].unique())
    cells = list(groups(differences))
    figure, axes = panels(len(cells), 4, 0.5 + 0.33 * len(colour))
    for ax, (name, rows) in zip(axes, cells, strict=True):
        for one in rows.itertuples():
            y = list(colour).index(one.model) + offset(one.protocol, protocols)
            ax.plot([one.low, one.high], [y, y], color=colour[one.model])
            ax.plot(one.difference, y, color=colour[one.model], **PROTOCOL_LOOKS[one.protocol])
        ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
        ax.set_title(name)
        stripes(ax, [label(model) for model in colour])
    legend(figure, {protocol: PROTOCOL_LOOKS[protocol] for protocol in protocols})
    versus = label(differences["versus"].iloc[0])
    figure.supxlabel(f"Error minus that of “{versus}” (points, with 95% paired interval)")
    return figure


def choice_panels(across: pd.DataFrame) -> Figure:
    """How far each model is behind the best, under each analysis choice."""
    rivals = across.dropna(subset="behind")
    rivals = rivals.assign(row=rivals["protocol"] + ": " + rivals["choice"])
    order, colour = list(rivals["row"].unique()), colours(rivals["model"])
    looks: dict[str, Look] = {
        model: {"marker": "osD^vP<>"[n % 8], "color": tint}
        for n, (model, tint) in enumerate(colour.items())
    }
    cells = list(groups(rivals))
    labels = [fill(row, 34) for row in order]
    row_height = 0.3 + 0.1 * max(text.count("\n") for text in labels)
    figure, axes = panels(len(cells), 4, 0.5 + row_height * len(order), sharex=False)
    for ax, (name, rows) in zip(axes, cells, strict=True):
        stripes(ax, labels)
        for n, (model, look) in enumerate(looks.items()):
            own = rows[rows["model"] == model]
            y = own["row"].map(order.index) + 0.7 * ((n + 0.5) / len(looks) - 0.5)
            ax.plot(own["behind"], y, linestyle="none", markersize=3.6, **look)
        ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
        ax.set_title(name)
    legend(figure, {label(model): look for model, look in looks.items()})
    figure.supxlabel("Error above the best model's (points; each panel has its own scale)")
    return figure


def learning_panels(curve: pd.DataFrame, baseline: pd.DataFrame) -> Figure:
    """Error against the number of a person's tasks already seen, over a score that cannot adapt."""
    colour, cells = colours(curve["model"]), list(groups(curve))
    figure, axes = panels(len(cells), 4, 2.2, sharex=False)
    for ax, (name, rows), (_, flat) in zip(axes, cells, groups(baseline), strict=True):
        for model, own in rows.groupby("model", sort=False):
            ax.plot(own["tasks_seen"], own["mae"], "o-", color=colour[model], markersize=3)
            if model == "personal_median":
                ax.fill_between(
                    own["tasks_seen"],
                    own["low"],
                    own["high"],
                    color=colour[model],
                    alpha=0.15,
                    lw=0,
                )
        ax.axhline(flat["mae"].iloc[0], color=style.BLACK, linestyle="--", linewidth=0.8)
        ax.set(title=name, xticks=rows["tasks_seen"].unique())
    axes[0].set_ylabel("Mean absolute error (points)")
    entries: dict[str, Look] = {
        label(model): {"color": tint, "linestyle": "-"} for model, tint in colour.items()
    }
    legend(figure, entries | {label(baseline["model"].iloc[0]): {"linestyle": "--"}}, columns=3)
    figure.supxlabel("Number of the person's other tasks that were seen")
    return figure
