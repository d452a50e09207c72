"""The adaptor grammar written out with lists and loops: the slow twin of the library's version.

A leaf is the tuple of its values on the 100 pairs. An operation is (function, left, right).
"""

import math
import operator
from collections import Counter
from itertools import product

PAIRS = list(product(range(5), range(5), range(1, 5)))
FEATURES = list(zip(*PAIRS, strict=True))
CONSTANTS = [(n,) * 100 for n in range(5)]
UNCHANGED = FEATURES[2]


def run(program, i):
    if callable(program[0]):
        function, left, right = program
        return function(run(left, i), run(right, i))
    return program[i]


def answer(program, i):
    return min(max(run(program, i), 0), 16)


def operations(programs):
    functions = (operator.add, operator.sub, operator.mul)
    return [((f, a, b), p * q / 3) for f in functions for a, p in programs for b, q in programs]


def grammar(concepts, depth):
    """Every (program, prior) of a depth."""
    leaves = [(leaf, 1 / 4) for leaf in FEATURES] + [(leaf, 1 / 20) for leaf in CONSTANTS]
    if concepts:
        leaves = [(leaf, p / 2) for leaf, p in leaves]
        leaves += [(concept, 1 / 2 / len(concepts)) for concept in concepts]
    shallow = [(program, p / 2) for program, p in leaves + operations(leaves)]
    return shallow if depth == 1 else operations(shallow)


def posterior(examples, concepts, depth, exceptions=0):
    """{values on the 100 pairs: probability of being drawn}."""
    targets = [(PAIRS.index(example[:3]), example[3]) for example in examples]
    weights = Counter()
    for program, prior in grammar(concepts, depth):
        misses = sum(answer(program, i) != result for i, result in targets)
        if misses <= exceptions:
            weights[tuple(run(program, i) for i in range(100))] += prior * math.exp(-2 * misses)
    total = weights.total()
    return {values: weight / total for values, weight in weights.items()}


def predict(library, tasks):
    """One learner's probabilities, as nested lists (tasks, 17)."""
    n, c = len(library), library.total()
    options = [(program, p * (1 + 0.2 * n) / (1 + c)) for program, p in grammar(set(library), 1)]
    options += [(concept, (count - 0.2) / (1 + c)) for concept, count in library.items()]
    rows = [[0.0] * 17 for _ in tasks]
    for row, i in zip(rows, map(PAIRS.index, tasks), strict=True):
        for program, p in options:
            row[answer(program, i)] += p
    return rows


def learner(curriculum, tasks, chain_length, rng):
    """One simulated learner who never searches deeply: (phases, tasks, 17)."""
    examples, library, predictions = [], Counter(), []
    for phase in curriculum:
        examples += phase
        found, latest = [], []
        for _ in range(chain_length):
            recalled = rng.choices(list(library.elements()), k=3) if library else []
            if fits := posterior(examples, set(recalled + latest), 1):
                latest = rng.choices(list(fits), list(fits.values()), k=3)
                found += latest
        if found or not library:
            library = Counter([UNCHANGED, *found])
        predictions.append(predict(library, tasks))
    return predictions
