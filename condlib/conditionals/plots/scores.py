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
    panels,
    stripes,
)

ERROR = "Mean absolute error (points on the 0-100 scale; lower is better)"
MOST_PANELS = 24
MOST_DOTS = 300


def score_panels(
    scores: pd.DataFrame, errors: pd.DataFrame, paper: pd.DataFrame | None = None
) -> Figure:
    """Figure 4: a panel per protocol and group, with each person's error, and the mean."""
    colour = colours(scores["model"])
    row = {model: position for position, model in enumerate(colour)}
    cells = [
        (f"{fill(name[:75], 25)}\n{protocol}", rows)
        for protocol, table in scores.groupby("protocol", sort=False)
        for name, rows in groups(table)
    ]
    across = min(4, len(cells) // scores["protocol"].nunique())
    figure, axes = panels(min(len(cells), MOST_PANELS), across, 0.5 + 0.27 * len(row))
    key = present(scores, [*GROUP, "protocol"])
    for ax, (title, rows) in zip(axes, cells, strict=False):
        people = errors.merge(rows[key].head(1))
        for score in rows.itertuples():
            y, tint = row[score.model], colour[score.model]
            own = people.loc[people["model"] == score.model, "mae"]
            own = own.iloc[:: 1 + len(own) // MOST_DOTS]
            ax.scatter(own, y + jitter(len(own)), s=5, color=tint, alpha=0.3, linewidths=0)
            ax.plot([score.low, score.high], [y, y], color=tint, linewidth=1.8)
            ax.plot(score.mae, y, "o", color=tint, markeredgecolor="white", markersize=5.5)
            ax.text(
                1,
                y,
                f"{score.mae:.2f}",
                transform=ax.get_yaxis_transform(),
                va="center",
                ha="right",
                size=7,
            )
        stated = [] if paper is None else list(paper.merge(rows[key].head(1)).itertuples())
        for value in stated:
            if value.model in row:
                ax.plot(
                    value.paper, row[value.model] - 0.36, "v", color=style.BLACK, markersize=3.5
                )
            else:
                ax.axvline(value.paper, color=style.GREY, linestyle=":", linewidth=0.8, zorder=0)
        ax.set_title(title)
    axes[0].set(xlim=(0, 1.32 * max(errors["mae"].max(), 1)), ylim=(len(row) - 0.5, -0.6))
    axes[0].set_yticks(range(len(row)), [label(model)[:40] for model in row])
    entries: dict[str, Look] = {
        "Participant": {"marker": ".", "alpha": 0.3},
        "Mean and 95% interval": {"marker": "o", "linestyle": "-"},
    }
    if paper is not None and len(paper):
        entries["Paper: best model"] = {"marker": "v"}
        entries["Paper: mean of the other three"] = {"linestyle": ":", "color": style.GREY}
    legend(figure, entries)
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
            shift = 0.3 * (protocols.index(one.protocol) - (len(protocols) - 1) / 2)
            y = list(colour).index(one.model) + shift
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
    figure, axes = panels(len(cells), 4, 0.5 + 0.3 * len(order), sharex=False)
    for ax, (name, rows) in zip(axes, cells, strict=True):
        stripes(ax, [fill(row, 34) for row in order])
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
