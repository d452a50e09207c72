"""Figures of prediction error."""

from textwrap import fill

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from condlib.conditionals.plots import common
from condlib.conditionals.plots.common import Look, legend, panels, stripes
from condlib.conditionals.study import GROUP, groups, present
from condlib.publish.labels import label
from condlib.publish.style import BLACK, GREY, colours, styled

AXES = {
    "mae": "Mean absolute error with 95% interval (points on the 0-100 scale; lower is better)",
    "log_score": "Log score with 95% interval (nats per answer; lower is better)",
}


@styled()
def score_panels(
    scores: pd.DataFrame,
    errors: pd.DataFrame,
    paper: pd.DataFrame | None = None,
    score: str = "mae",
) -> Figure:
    """Figure 4: a panel per group, with each person's error and the mean under each protocol."""
    if score != "mae":
        scores = scores.assign(low=scores[f"{score}_low"], high=scores[f"{score}_high"])
        scores, errors = (table.dropna(subset=score) for table in (scores, errors))
    colour, protocols = colours(scores["model"]), list(scores["protocol"].unique())
    models, (titles, cells) = list(colour), zip(*groups(scores), strict=True)
    figure, axes = panels(titles, 2, 0.5 + len(models) * (0.1 + 0.13 * len(protocols)))
    for ax, rows in zip(axes, cells, strict=False):
        group = rows[present(scores, GROUP)].head(1)
        people = errors.merge(group)
        stripes(ax, [label(model)[:40] for model in models])
        y, each = (common.place(table, "model", models, protocols) for table in (rows, people))
        common.dots(ax, people[score], each, people["model"].map(colour))
        common.estimates(ax, rows, score, y, colour)
        for height, value in zip(y, rows[score], strict=True):
            ax.text(
                1.01,
                height,
                f"{value:.{2 if score == 'mae' else 3}f}",
                transform=ax.get_yaxis_transform(),
                va="center",
                size=7,
            )
        stated = pd.DataFrame() if paper is None else paper.merge(group).drop_duplicates("model")
        for one in stated.itertuples():
            if one.model in models:
                row = models.index(one.model)
                ax.vlines(one.paper, row - 0.5, row + 0.5, color=BLACK, linewidth=1, zorder=1)
            else:
                ax.axvline(one.paper, color=GREY, linestyle=":", linewidth=0.9, zorder=1)
    axes[0].set_xlim(left=0)
    entries = common.protocol_entries(protocols)
    if paper is not None and len(paper):
        entries["The paper's best model"] = {"marker": "|", "markersize": 9}
        entries["The paper's other three (mean)"] = {"linestyle": ":", "color": GREY}
    legend(figure, entries | {"Participant": common.PERSON}, columns=3)
    figure.supxlabel(AXES[score])
    return figure


@styled()
def difference_panels(differences: pd.DataFrame) -> Figure:
    """Paired differences of each model from one other, per group and protocol."""
    colour, protocols = colours(differences["model"]), list(differences["protocol"].unique())
    titles, cells = zip(*groups(differences), strict=True)
    figure, axes = panels(titles, 4, 0.5 + 0.33 * len(colour))
    for ax, rows in zip(axes, cells, strict=False):
        y = common.place(rows, "model", list(colour), protocols)
        common.estimates(ax, rows, "difference", y, colour)
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=1)
        stripes(ax, [label(model) for model in colour])
    legend(figure, common.protocol_entries(protocols))
    versus = label(differences["versus"].iloc[0])
    figure.supxlabel(f"Error minus that of “{versus}” (points, with 95% paired interval)")
    return figure


@styled()
def verdict_panels(verdicts: pd.DataFrame) -> Figure:
    """A panel per prediction, with each study's gain."""
    cells, studies = verdicts.groupby("prediction", sort=False), list(verdicts["study"].unique())
    figure, axes = panels([str(name) for name, _ in cells], 3, 1.3, sharex=False)
    looks: dict[str, Look] = {"Held": {"marker": "o"}, "Failed": {"marker": "o", "mfc": "white"}}
    for ax, (_, rows) in zip(axes, cells, strict=True):
        stripes(ax, [name.capitalize() for name in studies])
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=1)
        for one in rows.itertuples():
            y = studies.index(one.study)
            ax.plot([one.low, one.high], [y, y], color=BLACK)
            ax.plot(one.value, y, color=BLACK, **looks["Held" if one.held else "Failed"])
        ax.set_xlabel("Gain (points)" if rows["score"].iloc[0] == "mae" else "Gain (nats)")
    legend(figure, looks)
    return figure


@styled()
def choice_panels(across: pd.DataFrame) -> Figure:
    """How far each model is behind the best, under each analysis choice."""
    rivals = across.dropna(subset="behind")
    rivals = rivals.assign(row=rivals["protocol"] + ": " + rivals["choice"])
    order, colour = list(rivals["row"].unique()), colours(rivals["model"])
    looks: dict[str, Look] = {
        model: {"marker": "osD^vP<>"[n % 8], "color": tint}
        for n, (model, tint) in enumerate(colour.items())
    }
    titles, cells = zip(*groups(rivals), strict=True)
    labels = [fill(row, 34) for row in order]
    row_height = 0.3 + 0.1 * max(text.count("\n") for text in labels)
    figure, axes = panels(titles, 4, 0.5 + row_height * len(order), sharex=False)
    for ax, rows in zip(axes, cells, strict=False):
        stripes(ax, labels)
        for n, (model, look) in enumerate(looks.items()):
            own = rows[rows["model"] == model]
            y = own["row"].map(order.index) + 0.7 * ((n + 0.5) / len(looks) - 0.5)
            ax.plot(own["behind"], y, linestyle="none", markersize=3.6, **look)
        ax.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    legend(figure, {label(model): look for model, look in looks.items()})
    figure.supxlabel("Error above the best model's (points; each panel has its own scale)")
    return figure


@styled()
def learning_panels(curve: pd.DataFrame, baseline: pd.DataFrame) -> Figure:
    """Error against the number of a person's tasks already seen, over a score that cannot adapt."""
    colour, (titles, cells) = colours(curve["model"]), zip(*groups(curve), strict=True)
    figure, axes = panels(titles, 4, 2.2, sharex=False)
    for ax, rows, (_, flat) in zip(axes, cells, groups(baseline), strict=False):
        sns.lineplot(
            rows,
            x="tasks_seen",
            y="mae",
            hue="model",
            palette=colour,
            marker="o",
            legend=False,
            ax=ax,
        )
        for model, own in rows.groupby("model"):
            ax.fill_between(
                "tasks_seen", "low", "high", data=own, color=colour[model], alpha=0.15, lw=0
            )
        ax.axhline(flat["mae"].iloc[0], color=BLACK, linestyle="--", linewidth=0.8)
        ax.set(xticks=rows["tasks_seen"].unique(), xlabel="", ylabel="Mean absolute error (points)")
    flat_line: dict[str, Look] = {label(baseline["model"].iloc[0]): {"linestyle": "--"}}
    legend(figure, common.line_entries(colour) | flat_line, columns=3)
    figure.supxlabel("Number of the person's other tasks that were seen")
    return figure
