"""Programs over stripes, spots and segments; their prior; and the search for those that fit.

A depth-1 program is a leaf or one operation on two leaves. A depth-2 program is one operation on
two depth-1 programs. The search works on arrays of outputs, and spells out only what it draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random

import numpy as np

from condlib.concepts.stimuli import ANSWERS, FEATURES, LONGEST, PAIRS, Phase, pair_numbers

OPERATIONS = {"+": np.add, "−": np.subtract, "×": np.multiply}
EXCEPTION_COST = 2.0  # each missed example multiplies a program's weight by exp(−2)
LARGEST = 30_000  # values saturate here, so that no product of two overflows 32 bits


@dataclass(frozen=True)
class Program:
    """An expression. Two programs are equal if they compute the same on all 100 pairs."""

    outputs: bytes
    text: str = field(compare=False)
    is_leaf: bool = field(default=True, compare=False)

    def __repr__(self) -> str:
        return self.text

    def __call__(self, stripes: int, spots: int, segments: int) -> int:
        """The length of the stick, from 0 to 16, that the program predicts."""
        return int(clip(self.values)[pair_numbers([(stripes, spots, segments)])[0]])

    @property
    def values(self) -> np.ndarray:
        """The value on each of PAIRS, before clipping: (100,)."""
        return np.frombuffer(self.outputs, np.int32)

    def combine(self, symbol: str, other: "Program") -> "Program":
        """This program +, − or × another."""
        left, right = (p.text if p.is_leaf else f"({p.text})" for p in (self, other))
        values = _operate(symbol, self.values, other.values)
        return Program(values.tobytes(), f"{left} {symbol} {right}", is_leaf=False)

    def as_concept(self) -> "Program":
        """The same program as one leaf, shown in square brackets."""
        if self.is_leaf:
            return self
        return Program(self.outputs, f"[{self.text}]" if len(self.text) <= 120 else "[…]")


def clip(values: np.ndarray, low: int = 0, high: int = LONGEST) -> np.ndarray:
    """Values as stick lengths. On small arrays this is several times faster than np.clip."""
    return np.minimum(np.maximum(values, low), high)


def _operate(symbol: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return clip(OPERATIONS[symbol](left, right), -LARGEST, LARGEST)


PRIMITIVES = (
    *(
        Program(v.tobytes(), name)
        for name, v in zip(FEATURES, np.array(PAIRS, np.int32).T, strict=True)
    ),
    *(Program(np.full(len(PAIRS), n, np.int32).tobytes(), str(n)) for n in range(5)),
)
UNCHANGED = PRIMITIVES[2]  # "segments": the stick stays as it is
TRUE_RULE = PRIMITIVES[0].combine("×", PRIMITIVES[2]).combine("−", PRIMITIVES[1])
_PRIMITIVE_VALUES = np.array([program.values for program in PRIMITIVES])


def compose(values: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P(a ∘ b) = P(a) P(b) / 3, for each operation on two programs: (n, m), (n,) -> 3n² rows."""
    composed = [_operate(symbol, values[:, None], values) for symbol in OPERATIONS]
    weights = np.outer(prior, prior).ravel() / 3
    return np.reshape(composed, (-1, values.shape[1])), np.concatenate([weights] * 3)


def leaf_or_operation(values: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Half of the weight to the programs given, half to operations on them: n + 3n² rows."""
    composed, weights = compose(values, prior)
    return np.concatenate([values, composed]), np.concatenate([prior, weights]) / 2


def depth_one(concepts: np.ndarray, pairs: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Values (programs, pairs) and prior (programs,), given the concepts' values on those pairs."""
    prior = np.array([1 / 4] * 3 + [1 / 20] * 5)  # each feature, and the constants as a group
    if count := len(concepts):
        prior = np.concatenate([prior, np.full(count, 1 / count)]) / 2
    return leaf_or_operation(np.concatenate([_PRIMITIVE_VALUES[:, pairs], concepts]), prior)


def vote(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """P(y) = Σ weight × [value = y], in each column: (programs, tasks) -> (tasks, 17)."""
    tasks = values.shape[1]
    bins = clip(values) + len(ANSWERS) * np.arange(tasks)
    votes = np.bincount(bins.ravel(), np.repeat(weights, tasks), tasks * len(ANSWERS))
    return votes.reshape(tasks, -1)


class Search:
    """Draws programs with P ∝ prior × exp(−2 × misses), among those with few enough misses."""

    def __init__(self, examples: Phase, exceptions: int = 0) -> None:
        self.pairs = pair_numbers(example[:3] for example in examples)
        self.results = [example[3] for example in examples]
        self.exceptions = exceptions
        # What fits depends only on the concepts' values on the examples, which learners share.
        # With exceptions most programs fit, so fewer results can be kept.
        self._fitting = lru_cache(maxsize=16 if exceptions else 128)(self._enumerate)

    def draw(self, concepts: Sequence[Program], depth: int, n: int, rng: Random) -> list[Program]:
        """n programs of this depth, with replacement; or none, if none fits."""
        seen = {concept: concept.values[self.pairs].tobytes() for concept in concepts}
        concepts = sorted(seen, key=seen.__getitem__)
        fitting, cumulative, group, prior = self._fitting(b"".join(sorted(seen.values())), depth)
        if not len(fitting):
            return []
        leaves = [*PRIMITIVES, *(concept.as_concept() for concept in concepts)]

        def spell(number: int) -> Program:
            if number < len(leaves):
                return leaves[number]
            symbol, left, right = _decode(number - len(leaves), len(leaves))
            if symbol != "−":  # one spelling for a + b and b + a
                left, right = sorted((left, right))
            return leaves[left].combine(symbol, leaves[right])

        def member(of: int) -> Program:
            members = np.flatnonzero(group == of)
            return spell(rng.choices(members.tolist(), prior[members].tolist())[0])

        drawn = fitting[cumulative.searchsorted([rng.random() * cumulative[-1] for _ in range(n)])]
        if depth == 1:
            return [spell(number) for number in drawn.tolist()]
        parts = [_decode(number, int(group.max()) + 1) for number in drawn.tolist()]
        return [member(left).combine(symbol, member(right)) for symbol, left, right in parts]

    def _enumerate(self, concepts: bytes, depth: int) -> tuple[np.ndarray, ...]:
        """Row numbers and cumulative weights of what fits; groups and prior of depth 1."""
        known = np.frombuffer(concepts, np.int32).reshape(-1, len(self.pairs))
        values, prior = depth_one(known, self.pairs)
        group = np.arange(len(values))
        if depth == 1:
            misses = (clip(values) != self.results).sum(axis=1)
            fitting = np.flatnonzero(misses <= self.exceptions)
            weights, misses = prior[fitting], misses[fitting]
        else:
            # Parts that agree on the examples are interchangeable, so one of each group is tried.
            rows = np.ascontiguousarray(values).view(f"V{4 * len(self.pairs)}").ravel()
            _, first, group = np.unique(rows, return_index=True, return_inverse=True)
            fitting, weights, misses = self._operations(values[first], np.bincount(group, prior))
        return fitting, np.cumsum(weights * np.exp(-EXCEPTION_COST * misses)), group, prior

    def _operations(self, values: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, ...]:
        """Row numbers (as in `compose`), priors and misses of the operations that fit."""
        n, found = len(values), []
        # Results of 0 come last: any negative value passes them, so they rule out the least.
        columns = sorted(zip(self.results, values.T.copy(), strict=True), key=lambda c: -c[0])
        for number, operation in enumerate(OPERATIONS.values()):
            left, right, misses = np.arange(n)[:, None], np.arange(n), np.zeros((n, n), np.int16)
            for result, column in columns:
                misses += clip(operation(column[left], column[right])) != result
                alive = misses <= self.exceptions
                left, right = (np.broadcast_to(i, alive.shape)[alive] for i in (left, right))
                misses = misses[alive]
            found.append(((number * n + left) * n + right, prior[left] * prior[right], misses))
        return tuple(np.concatenate(part) for part in zip(*found, strict=True))


def _decode(row: int, n: int) -> tuple[str, int, int]:
    """The operation and the two operands behind a row of `compose`."""
    return list(OPERATIONS)[row // n**2], row // n % n, row % n
