"""The explorer: move a model's parameters, and see its predictions over people's answers."""

from io import BytesIO

import ipywidgets as widgets
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from condlib.conditionals.baselines import Models, cognitive
from condlib.conditionals.fit import fit
from condlib.conditionals.model import FORMS
from condlib.conditionals.plots.answers import prediction_panel
from condlib.conditionals.reading import as_study
from condlib.conditionals.study import TASK, Study, groups, present
from condlib.conditionals.theories import MODELS, PAPER_MODELS
from condlib.publish.labels import label, symbol

EVERY_MODEL = tuple(dict.fromkeys([*PAPER_MODELS, *MODELS]))


class Explorer:
    """Menus for a group, task and model, a slider per parameter, and a button for the best fit."""

    def __init__(self, data: pd.DataFrame, models: Models = EVERY_MODEL) -> None:
        self.tasks = {
            name: {", ".join(key): one for key, one in rows.groupby(present(rows, TASK))}
            for name, rows in groups(as_study(data).answers)
        }
        choices = {label(model.name): model for model in cognitive(models)}
        self.group = widgets.Dropdown(options=list(self.tasks), description="Group")
        self.task = widgets.Dropdown(options=list(self.tasks[self.group.value]), description="Task")
        self.model = widgets.Dropdown(options=choices, description="Model")
        self.button = widgets.Button(description="Snap to best fit")
        self.sliders, self.image = widgets.VBox(), widgets.Image(format="png", width=770)
        self.status = widgets.Label()
        self.group.observe(self._list_tasks, "value")
        self.task.observe(self._draw, "value")
        self.model.observe(self._make_sliders, "value")
        self.button.on_click(self.snap)
        self._make_sliders()

    def show(self) -> None:
        menus = widgets.VBox([self.group, self.task, self.model, self.button])
        view = widgets.VBox([widgets.HBox([menus, self.sliders]), self.status, self.image])
        display(
            view._repr_mimebundle_() | {"text/plain": "The controls appear here in JupyterLab."},
            raw=True,
        )

    @property
    def answers(self) -> pd.DataFrame:
        return self.tasks[self.group.value][self.task.value]

    @property
    def theta(self) -> np.ndarray:
        """The sliders' values, with shares of a whole scaled to sum to one."""
        values = np.array([slider.value for slider in self.sliders.children])
        shares = self.model.value.shares
        values[shares] /= values[shares].sum()
        return values[:, None]

    @property
    def predictions(self) -> pd.Series:
        return pd.Series(100 * self.model.value.raw(self.theta)[:, 0].clip(0, 1), FORMS)

    @property
    def error(self) -> float:
        predicted = self.answers["inference"].map(self.predictions)
        return (self.answers["response"] - predicted).abs().mean(skipna=False)

    def figure(self) -> Figure:
        title = (
            f"{self.group.value}, {self.task.value}: mean absolute error {self.error:.2f} points"
        )
        return prediction_panel(
            self.answers, self.predictions.to_numpy(), self.model.value.name, title
        )

    def snap(self, _: object = None) -> None:
        """Move the sliders to the best fit to all the answers shown."""
        best = fit(Study(self.answers), self.model.value, "pooled").estimates
        self._make_sliders(values=best[["value"]].to_numpy())

    def _list_tasks(self, _: object) -> None:
        self.task.unobserve(self._draw, "value")
        self.task.options = list(self.tasks[self.group.value])
        self.task.index = 0
        self.task.observe(self._draw, "value")
        self._draw()

    def _make_sliders(self, _: object = None, values: np.ndarray | None = None) -> None:
        model = self.model.value
        values = model.from_cube(np.full((model.dimensions, 1), 0.5)) if values is None else values
        self.sliders.children = [
            widgets.FloatSlider(
                value,
                min=low,
                max=high,
                step=(high - low) / 1000,
                description=symbol(name),
                readout_format=".3f",
                continuous_update=False,
            )
            for name, low, high, (value,) in zip(
                model.names, model.low, model.high, values, strict=True
            )
        ]
        for slider in self.sliders.children:
            slider.observe(self._draw, "value")
        self._draw()

    def _draw(self, _: object = None) -> None:
        picture = BytesIO()
        self.figure().savefig(picture, format="png", dpi=130)
        self.image.value = picture.getvalue()
        self.status.value = f"Mean absolute error: {self.error:.2f} points."
        if self.model.value.shares.any():
            self.status.value += " The shares are rescaled to sum to one."
        if not self.model.value.contains(self.theta).all():
            self.status.value += " Outside the valid region: predictions are clipped to the scale."
