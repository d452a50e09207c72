"""Any condlib model as a CCOBRA model, for files written by `write_ccobra`."""

from typing import Any

import numpy as np
import pandas as pd

from condlib.conditionals.data import GROUP, present
from condlib.conditionals.evaluation import leave_one_out, resolve
from condlib.conditionals.model import Model
from condlib.errors import InputError, check_choice

QUESTION = ["content", "conditional_type", "inference"]


def as_ccobra(model: str | Model, protocol: str = "pooled") -> type:
    """A `ccobra.CCobraModel` subclass. Assign it to a name in the file that CCOBRA loads."""
    import ccobra

    check_choice("protocol", protocol, ["pooled", "published"])
    (name,) = resolve([model])

    class CondlibModel(ccobra.CCobraModel):
        def __init__(self) -> None:
            super().__init__(name, ["conditional"], ["single-choice"])

        def pre_train(self, dataset: list[list[dict[str, Any]]]) -> None:
            rows = [
                trial["aux"] | {"participant": str(number), "response": trial["response"]}
                for number, person in enumerate(dataset)
                for trial in person
            ]
            self.training = pd.DataFrame(rows)
            if not {"content", "inference"} <= set(self.training):
                raise InputError("Write the CCOBRA data file with condlib.write_ccobra.")
            self.key = present(self.training, [*GROUP, *QUESTION])
            self.predicted = _for_a_newcomer(self.training, self.key, model, protocol)

        def predict(self, item: Any, **aux: Any) -> float:
            """NaN, which CCOBRA's means skip, where nobody else answered the question."""
            return self.predicted.get(tuple(str(aux[column]) for column in self.key), np.nan)

    return CondlibModel


def _for_a_newcomer(
    training: pd.DataFrame, key: list[str], model: str | Model, protocol: str
) -> dict[tuple[str, ...], float]:
    """Leave out a stand-in who answered everything: what they answered cannot matter."""
    stand_in = training.drop_duplicates(key).assign(participant="newcomer")
    data = pd.concat([training, stand_in]).rename(columns={"content": "task"})
    data.attrs["scale_confirmed"] = True
    rows = leave_one_out(data, [model], protocol).predictions.query("participant == 'newcomer'")
    questions = rows.rename(columns={"task": "content"})[key].astype(str)
    return dict(zip(questions.itertuples(index=False, name=None), rows["prediction"], strict=True))
