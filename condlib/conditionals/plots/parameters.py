"""Figures of fitted parameters."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from condlib import style
from condlib.conditionals.data import groups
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


def median_panels(table: pd.DataFrame, folds: pd.DataFrame | None = None) -> Figure:
    """Table 6, a panel per parameter: with each fold's value, or else the range `low` to `high`."""
    table = pd.concat(
        rows.assign(row=name + ", " + rows["conditional_type"]) for name, rows in groups(table)
    )
    order, protocols = list(table["row"].unique()), list(table["protocol"].unique())
    cells, colour = table.groupby(["model", "parameter"], sort=False), colours(table["model"])
    figure, axes = panels(len(cells), 5, 0.6 + 0.3 * len(order))
    key = ["experiment", "instruction", "conditional_type", "protocol", "model", "parameter"]
    for ax, ((model, parameter), rows) in zip(axes, cells, strict=True):
        stripes(ax, order)
        for n, cell in enumerate(rows.to_dict("records")):
            y = float(order.index(cell["row"]))
            if pd.notna(cell.get("exchanged")):
                ax.plot(
                    [cell["exchanged"]] * 2, [y - 0.45, y + 0.45], color=style.BLACK, linewidth=0.9
                )
            y += offset(cell["protocol"], protocols)
            if folds is None:
                ax.plot([cell["low"], cell["high"]], [y, y], color=colour[model], linewidth=1.6)
            else:
                values = folds.merge(rows[key].iloc[[n]])["value"]
                ax.scatter(
                    values,
                    y + jitter(len(values), 0.12),
                    s=3,
                    color=colour[model],
                    alpha=0.25,
                    lw=0,
                )
            ax.plot(
                cell["median"],
                y,
                color=colour[model],
                markersize=3.8,
                **PROTOCOL_LOOKS[cell["protocol"]],
            )
        ax.set_title(f"{label(model).replace(', ', ',' + chr(10))}\n{label(parameter)}")
    axes[0].set_xlim(-0.06, 1.02)
    axes[0].set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    entries: dict[str, Look] = {protocol: PROTOCOL_LOOKS[protocol] for protocol in protocols}
    entries |= (
        {"Equally good fits": {"linestyle": "-"}}
        if folds is None
        else {"Fold": {"marker": ".", "alpha": 0.3}}
    )
    if "exchanged" in table:
        entries["Paper (two rows exchanged)"] = {"marker": "|", "markersize": 9}
    legend(figure, entries)
    figure.supxlabel("Median parameter value (a probability)")
    return figure


def exchange_panels(table: pd.DataFrame) -> Figure:
    """Our medians against the paper's, as printed and with the two rows exchanged."""
    figure, axes = panels(2, 2, 2.7)
    suspect = (table["experiment"] == 2) & (table["conditional_type"] != "prological")
    looks: dict[str, Look] = {
        "Exp. 2, counterlogical and neutral": {"marker": "o", "color": style.BLACK},
        "Other rows": {"marker": "o", "color": style.GREY, "mfc": "white"},
    }
    titles = {"printed": "As printed", "exchanged": "With the two rows exchanged"}
    for ax, (reading, title) in zip(axes, titles.items(), strict=True):
        ax.axline((0, 0), slope=1, color=style.LIGHT, zorder=0)
        for rows, look in zip([table[suspect], table[~suspect]], looks.values(), strict=True):
            ax.plot(rows[reading], rows["median"], linestyle="none", **look)
        ax.set(title=title, xlabel="The paper's median (a probability)", aspect="equal")
    axes[0].set_ylabel(f"Our median ({table['protocol'].iloc[0]})")
    legend(figure, looks)
    return figure


def recovery_panels(parameters: pd.DataFrame) -> Figure:
    """Recovered against true values in simulated studies: a row of panels per model."""
    colour = colours(parameters["source"])
    across = parameters.groupby("source")["parameter"].nunique().max()
    figure, axes = panels(across * len(colour), across, 1.45)
    for row, (model, tint) in enumerate(colour.items()):
        own = list(parameters[parameters["source"] == model].groupby("parameter", sort=False))
        for ax, (name, rows) in zip(axes[row * across :], own, strict=False):
            ax.axline((0, 0), slope=1, color=style.LIGHT, zorder=0)
            ax.scatter(rows["true"], rows["recovered"], s=4, color=tint, alpha=0.6, linewidths=0)
            ax.set(title=label(name), aspect="equal")
            ax.tick_params(labelbottom=True)
        for ax in axes[row * across + len(own) : (row + 1) * across]:
            ax.set_visible(False)
        axes[row * across].set_ylabel(f"{label(model)}\nrecovered value")
    figure.supxlabel("True value (simulated data)")
    return figure


def confusion_panels(confusion: pd.DataFrame) -> Figure:
    """How often each model won the studies that each model generated."""
    cells, models = confusion.groupby("truth", sort=False), list(confusion["source"].unique())
    figure, axes = panels(len(cells), 2, 0.8 + 0.5 * len(models))
    for ax, (truth, rows) in zip(axes, cells, strict=True):
        shares = rows.pivot(index="source", columns="model", values="wins").loc[models, models]
        ax.imshow(shares, cmap="Greys", vmin=0, vmax=1.1, aspect="auto")
        for (y, x), share in np.ndenumerate(shares):
            ax.text(
                x,
                y,
                f"{share:.0%}",
                ha="center",
                va="center",
                color="white" if share > 0.6 else "black",
            )
        ax.set_xticks(range(len(models)), [label(m).replace(", ", ",\n") for m in models])
        ax.set(title=f"{str(truth).capitalize()} parameters", xlabel="Model with the lowest error")
    axes[0].set_yticks(range(len(models)), map(label, models))
    axes[0].set_ylabel("Model that simulated the data")
    return figure
