"""The usual way, as a CCOBRA model: one SLSQP run from the centre per task and fold."""

from collections import defaultdict

import ccobra
import numpy as np
from scipy.optimize import minimize

from condlib.conditionals.theories import MODELS


class Slsqp(ccobra.CCobraModel):
    def __init__(self, name):
        super().__init__(name, ["conditional"], ["single-choice"])

    def pre_train(self, dataset):
        answers = defaultdict(lambda: defaultdict(list))
        for person in dataset:
            for trial in person:
                aux = trial["aux"]
                task = aux["content"], aux["conditional_type"]
                answers[task][aux["inference"]].append(trial["response"] / 100)
        self.fits = {task: self.fit(forms) for task, forms in answers.items()}

    def fit(self, forms):
        model = MODELS[self.name]
        answers, size = np.array(list(forms.values())), len(model.free)

        def error(theta):
            predicted = model.function(*theta)
            return np.abs(answers - [[predicted[form]] for form in forms]).mean()

        whole = [{"type": "eq", "fun": lambda theta: theta.sum() - 1}] if model.sum_to_one else []
        start, bounds = np.full(size, 1 / size if whole else 0.5), [(1e-4, 1 - 1e-4)] * size
        return model(*minimize(error, start, method="SLSQP", bounds=bounds, constraints=whole).x)

    def predict(self, item, content, conditional_type, inference, **_):
        return 100 * float(np.clip(self.fits[content, conditional_type][inference], 0, 1))
