"""What a person will probably answer, from other people and from their own other tasks.

Every candidate answer (another person's to this task and form, or the person's own to another
task) gets the weight softmax(β · features). β is fitted, by maximum likelihood, to other people.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from condlib.conditionals.data import GROUP, present
from condlib.conditionals.folds import Folds
from condlib.conditionals.parallel import run_all
from condlib.errors import InputError

LEVELS = (np.arange(9) + 0.5) / 9  # the quantiles that stand for the weighted answers
BLOCKS = 10  # β is tuned without the whole block of people that it then serves
PANEL = 80  # the most other people consulted, which keeps the cost linear in a large group
MAX_TASKS = 60
FEATURES = 18
VALID = np.array([True, False, False, True])  # MP and MT are logically valid


@lru_cache(maxsize=1)  # every model of a run adapts to the same quantiles
def personal_quantiles(
    folds: Folds, tasks_seen: int | None, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Per fold and form, quantiles of the weighted candidate answers, shape (folds, 4, LEVELS)."""
    keys = folds.keys.assign(one=0)
    kind = keys.groupby(["one", *present(keys, ["conditional_type"])]).ngroup().to_numpy()
    jobs, served = [], []
    for members in keys.groupby(["one", *present(keys, GROUP)]).indices.values():
        person = np.unique(keys["participant"].to_numpy()[members], return_inverse=True)[1]
        _, first, task = np.unique(folds.task[members], return_index=True, return_inverse=True)
        if len(first) > MAX_TASKS:
            raise InputError(f"The adaptive protocol takes at most {MAX_TASKS} tasks per group.")
        answers = np.full((person.max() + 1, len(first), 4), np.nan)
        answers[person, task] = folds.patterns[members] / 100
        seen = _tasks_seen(answers, tasks_seen, seed)
        for block in range(min(BLOCKS, len(answers))):
            jobs.append((answers, seen, kind[members][first], block))
            served.append(members[person % BLOCKS == block])
    quantiles = np.empty((len(keys), 4, len(LEVELS)))
    for members, values in zip(served, run_all(_serve, jobs, "adapting", n_jobs), strict=True):
        quantiles[members] = 100 * values
    # The panel may miss the few people who answered a rare task; their median then stands in.
    quantiles = np.where(np.isnan(quantiles), folds.losses.centre[..., None], quantiles)
    return np.where(folds.losses.trained[..., None], quantiles, np.nan)


def _tasks_seen(answers: np.ndarray, limit: int | None, seed: int) -> np.ndarray:
    """Which of a person's tasks each prediction may use, shape (people, predicted, used)."""
    people, tasks = answers.shape[:2]
    usable = ~np.isnan(answers).all(axis=2)[:, None] & ~np.eye(tasks, dtype=bool)
    draws = np.where(usable, np.random.default_rng(seed).random((people, tasks, tasks)), np.inf)
    return usable & (draws.argsort(axis=2).argsort(axis=2) < (tasks if limit is None else limit))


def _serve(answers: np.ndarray, seen: np.ndarray, kind: np.ndarray, block: int) -> np.ndarray:
    """Tune β outside the block, then give quantiles for each task of each person inside it."""

    def candidates(person: int, among: np.ndarray) -> tuple[np.ndarray, ...]:
        panel = answers[_thinned(among[among != person])]
        return _candidates(answers[person], panel, seen[person], kind)

    everyone = np.arange(len(answers))
    training = everyone[everyone % BLOCKS != block]
    beta = np.zeros(FEATURES)
    if len(training) > 1:
        examples = [candidates(person, training) for person in _thinned(training)]
        beta = _tune(*map(np.concatenate, zip(*examples, strict=True)))
    quantiles = []
    for person in everyone[block::BLOCKS]:
        values, features, _ = candidates(person, everyone)
        order = np.argsort(values, axis=-1)
        share = np.take_along_axis(_weights(beta, values, features), order, -1).cumsum(axis=-1)
        at = (share[..., None, :-1] < LEVELS[:, None]).sum(axis=-1)
        quantiles.append(np.take_along_axis(np.take_along_axis(values, order, -1), at, -1))
    return np.concatenate(quantiles)


def _thinned(people: np.ndarray) -> np.ndarray:
    return people[np.linspace(0, len(people) - 1, min(PANEL, len(people))).round().astype(int)]


def _weights(beta: np.ndarray, values: np.ndarray, features: np.ndarray) -> np.ndarray:
    return softmax(np.where(np.isnan(values), -1e9, features @ beta), axis=-1)


def _tune(values: np.ndarray, features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The β under which the true answers are likeliest, each candidate blurred by 8 points."""
    known = ~np.isnan(truth) & ~np.isnan(values).all(axis=-1)
    values, features = values[known], features[known]
    nearness = np.nan_to_num(np.exp(-np.abs(values - truth[known, None]) / 0.08)) + 1e-3

    def cost(beta: np.ndarray) -> tuple[float, np.ndarray]:
        weights = _weights(beta, values, features)
        likelihood = (weights * nearness).sum(axis=1, keepdims=True)
        slope = (weights * (1 - nearness / likelihood)).ravel() @ features.reshape(-1, FEATURES)
        return 0.1 * beta @ beta - np.log(likelihood).sum(), 0.2 * beta + slope

    return minimize(cost, np.zeros(FEATURES), jac=True, method="L-BFGS-B").x


def _candidates(
    own: np.ndarray, panel: np.ndarray, seen: np.ndarray, kind: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the t tasks that a person answered: candidates (t, 4, c), features (t, 4, c, FEATURES)
    and true answers (t, 4). own is (tasks, 4), and panel (people, tasks, 4), from 0 to 1.
    """
    (targets,) = np.nonzero(~np.isnan(own).all(axis=1))
    # `visible` is all that the features below get to know of the person: (t, 4 forms, tasks).
    visible = np.where(seen[targets, None], own.T, np.nan)
    same_kind = (kind[targets, None] == kind)[:, None]
    others = panel.transpose(1, 2, 0)[targets]  # (t, 4, people)

    # How unlike the person each other person is: overall, on this form, and on tasks of this type.
    apart = np.abs(visible[:, :, None] - panel.transpose(2, 0, 1))  # (t, 4, people, tasks)
    apart_in_kind = np.where(same_kind[:, :, None], apart, np.nan)
    overall = _mean(apart, (1, 3), 0.25, 2)[:, None]
    on_form = _mean(apart, 3, overall, 1)
    in_kind = _mean(apart_in_kind, (1, 3), overall[:, 0], 2)[:, None]
    of_people = [overall, on_form, in_kind, _mean(apart_in_kind, 3, on_form, 1)]

    # How unlike the target each own answer's question is: (t, 4, 4 forms, tasks).
    gaps = np.abs(others[:, :, None, None] - panel.T)
    typical = np.ma.median(np.ma.masked_invalid(panel), axis=0).filled(0.5)
    gap_in_medians = np.abs(typical[targets, :, None, None] - typical.T)
    gap = _mean(gaps, 4, gap_in_medians + 0.15, 1)
    kinship = softmax(np.where(np.isnan(others), -1e9, -10 * (overall + on_form)), axis=2)
    gap_among_kin = _mean(gaps, 4, gap, 0.1, kinship[:, :, None, None])
    spread = _mean(np.abs(visible - _mean(visible, 2)[..., None]), 2, 0.25)[..., None, None]
    same_form, same_kind = np.eye(4)[..., None], same_kind[:, None]
    of_answers = [
        1.0,
        same_form,
        same_kind,
        same_form * same_kind,
        np.equal.outer(VALID, VALID)[..., None],
    ]
    of_answers += [gap_in_medians, gap, gap_among_kin, spread]

    flat = visible.reshape(len(targets), 1, -1)
    values = np.concatenate([others, flat.repeat(4, axis=1)], axis=2)
    features = np.zeros((*values.shape, FEATURES))
    for column, feature in enumerate(of_people):
        features[:, :, : len(panel), column] = feature
    for column, part in enumerate(of_answers, start=len(of_people)):
        features[:, :, len(panel) :, column] = (part + 0 * gap).reshape(len(targets), 4, -1)
    # How typical each value is: of the person's answers to this form, of all theirs, of others'.
    to_form, to_own, to_others = (
        np.abs(values[..., None] - x[:, :, None]) for x in (visible, flat, others)
    )
    near = [np.exp(-distance / 0.05) for distance in (to_form, to_own, to_others)]
    features[..., -5:] = np.stack([_mean(x, 3) for x in (to_form, to_others, *near)], axis=-1)
    return values, features, own[targets]


def _mean(
    values: np.ndarray,
    axis: int | tuple[int, ...],
    prior: np.ndarray | float = 0.0,
    strength: float = 1e-9,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """The weighted mean of what is not NaN, with `strength` made-up observations of `prior`."""
    known = ~np.isnan(values)
    total = np.where(known, weights * values, 0).sum(axis=axis)
    return (total + strength * prior) / ((weights * known).sum(axis=axis) + strength)
