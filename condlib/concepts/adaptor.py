"""The adaptor grammar: a learner that searches shallowly, caches what works and builds on it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from condlib.concepts.programs import UNCHANGED, Program, Search, depth_one, vote
from condlib.concepts.stimuli import (
    ANSWERS,
    TASKS,
    Curriculum,
    Pair,
    check_curriculum,
    in_view,
    pair_numbers,
)
from condlib.errors import InputError, check_count, check_range

DRAWS = 3  # programs drawn per step, and concepts recalled per step from the previous phase
CONCENTRATION, DISCOUNT = 1.0, 0.2  # of the Pitman-Yor process
LONGEST_CHAIN = 50

Library = Counter[Program]


class Settings(NamedTuple):
    """The keyword arguments that `ag`, `agr`, `trace` and `libraries` take."""

    chain_length: int = 2  # h: steps per phase
    depth_penalty: float = 6  # b: a step searches depth d with probability ∝ exp(−b d)
    exceptions: int = 0  # k: examples that a program may miss
    n_learners: int = 1000
    seed: int = 0


class Step(NamedTuple):
    """One search, and the library after it."""

    phase: int
    number: int
    depth: int
    drawn: list[Program]
    library: Library


def simulate(curriculum: Curriculum, **options: Any) -> Iterator[list[Step]]:
    """The steps of each learner in turn."""
    settings = _checked(options)
    searches = [Search(examples, settings.exceptions) for examples in in_view(curriculum)]
    rng = Random(int(settings.seed))
    deep = float(expit(-settings.depth_penalty))  # exp(−2b) / (exp(−b) + exp(−2b))
    for _ in range(settings.n_learners):
        steps = []
        library: Library = Counter()
        for phase, search in enumerate(searches, start=1):
            earlier, found = library, []
            latest: list[Program] = []
            for number in range(1, settings.chain_length + 1):
                recalled = rng.choices([*earlier], [*earlier.values()], k=DRAWS) if earlier else []
                depth = 2 if rng.random() < deep else 1
                drawn = search.draw(recalled + latest, depth, DRAWS, rng)
                found += drawn
                latest = drawn or latest
                if found or not earlier:  # a phase that finds nothing keeps the earlier library
                    library = Counter([UNCHANGED, *found])
                steps.append(Step(phase, number, depth, drawn, library))
        yield steps


def predict(library: Library, pairs: list[int]) -> np.ndarray:
    """P(y) = [(α + dN) P_fresh(y) + Σ (count − d) [concept gives y]] / (α + C): (pairs, 17).

    The library has N concepts and C counts; P_fresh is the prior over depth-1 programs.
    """
    concepts = np.array([concept.values for concept in library])[:, pairs]
    fresh, prior = depth_one(concepts, pairs)
    reuse = np.array(list(library.values())) - DISCOUNT
    weights = np.concatenate([(CONCENTRATION + DISCOUNT * len(library)) * prior, reuse])
    return vote(np.concatenate([fresh, concepts]), weights / weights.sum())


def ag(curriculum: Curriculum, tasks: Sequence[Pair] = TASKS, **options: Any) -> np.ndarray:
    """P(y) = the mean of `predict` over simulated learners: (phases, tasks, 17). See `Settings`."""
    pairs = tuple(pair_numbers(tasks))
    return _average(check_curriculum(curriculum), pairs, _checked(options)).copy()


def agr(
    curriculum: Curriculum, tasks: Sequence[Pair] = TASKS, reprocessing: float = 0.5, **options: Any
) -> np.ndarray:
    """P = (1 − θ) P_ag + θ P_ag(the phases so far, in reverse order): (phases, tasks, 17)."""
    check_range("reprocessing", reprocessing, 0, 1)
    phases = check_curriculum(curriculum)
    result = ag(phases, tasks, **options)
    for last in range(1, len(phases)):
        result[last] += reprocessing * (ag(phases[last::-1], tasks, **options)[-1] - result[last])
    return result


def trace(curriculum: Curriculum, **options: Any) -> pd.DataFrame:
    """What one learner cached at each step. The concepts that it reused are in square brackets."""
    rows = [
        (step.phase, step.number, step.depth, text, count)
        for step in next(simulate(curriculum, **options))
        for text, count in (Counter(map(str, step.drawn)) or {"nothing fits": 0}).items()
    ]
    return pd.DataFrame(rows, columns=["phase", "step", "depth", "cached", "count"])


def libraries(curriculum: Curriculum, **options: Any) -> pd.DataFrame:
    """All learners' concepts after each step, each in the form in which it is most often held.

    `count` is the mean per learner, and `share` is the share of learners who hold the concept.
    """
    rows = [
        (step.phase, step.number, program, program.text, count, 1)
        for steps in simulate(curriculum, **options)
        for step in steps
        for program, count in step.library.items()
    ]
    held = pd.DataFrame(rows, columns=["phase", "step", "program", "concept", "count", "share"])
    forms = held.groupby("program", sort=False).concept
    held["concept"] = forms.transform(lambda texts: Counter(texts).most_common(1)[0][0])
    pooled = held.groupby(["phase", "step", "concept", "program"], sort=False).sum()
    table = (pooled / _checked(options).n_learners).reset_index()
    table = table[["phase", "step", "concept", "count", "share", "program"]]
    return table.sort_values(
        ["phase", "step", "count"], ascending=[True, True, False], ignore_index=True
    )


def _checked(options: dict[str, Any]) -> Settings:
    if unknown := options.keys() - Settings._fields:
        raise InputError(f"Unknown setting {min(unknown)!r}. Use: {', '.join(Settings._fields)}.")
    settings = Settings(**options)
    for name, least in {"chain_length": 1, "exceptions": 0, "n_learners": 1, "seed": 0}.items():
        check_count(name, getattr(settings, name), least)
    check_range("chain_length", settings.chain_length, 1, LONGEST_CHAIN)
    check_range("depth_penalty", settings.depth_penalty, -np.inf, np.inf)
    return settings


@lru_cache(maxsize=1024)  # fitting a mixture weight asks for the same simulation many times
def _average(curriculum: Curriculum, pairs: tuple[int, ...], settings: Settings) -> np.ndarray:
    total = np.zeros((len(curriculum), len(pairs), len(ANSWERS)))
    known: dict[frozenset, np.ndarray] = {}
    for steps in simulate(curriculum, **settings._asdict()):
        for step in steps[settings.chain_length - 1 :: settings.chain_length]:
            if (key := frozenset(step.library.items())) not in known:
                known[key] = predict(step.library, list(pairs))
            total[step.phase - 1] += known[key]
    return total / settings.n_learners
