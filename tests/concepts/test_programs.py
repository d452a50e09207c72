import re
from collections import Counter
from random import Random

import numpy as np
import pytest
from concepts import plain
from scipy.stats import chisquare

from condlib.concepts.programs import LARGEST, PRIMITIVES, TRUE_RULE, Search
from condlib.concepts.stimuli import BOTH, FEATURES, MULTIPLY, PAIRS, SUBTRACT

STRIPES, SPOTS, SEGMENTS, ZERO, *_ = PRIMITIVES
PRODUCT = STRIPES.combine("×", SEGMENTS)


def test_programs_print_and_run():
    rule = PRODUCT.as_concept().combine("−", SPOTS)
    assert str(rule) == "[stripes × segments] − spots"
    assert str(TRUE_RULE) == "(stripes × segments) − spots"
    assert (rule(3, 2, 3), rule(0, 2, 1), PRODUCT.combine("×", STRIPES)(4, 0, 4)) == (7, 0, 16)


def test_programs_that_compute_the_same_are_one_concept():
    assert len({PRODUCT, SEGMENTS.combine("×", STRIPES), PRODUCT.combine("+", ZERO)}) == 1
    assert PRODUCT != TRUE_RULE


def test_repeated_reuse_overflows_neither_values_nor_text():
    program = PRODUCT
    for _ in range(40):
        program = program.as_concept().combine("×", program.as_concept())
    assert (program.values.min(), program.values.max()) == (0, LARGEST)
    assert len(str(program)) < 300


@pytest.mark.parametrize(
    ("examples", "concepts", "depth", "exceptions"),
    [
        (SUBTRACT, [], 1, 0),
        (MULTIPLY, [PRODUCT, TRUE_RULE], 1, 0),
        (BOTH, [PRODUCT], 1, 2),
        (BOTH, [], 2, 0),
        (MULTIPLY + SUBTRACT, [PRODUCT], 2, 1),
    ],
)
def test_draws_follow_exact_enumeration(examples, concepts, depth, exceptions):
    leaves = {tuple(concept.values.tolist()) for concept in concepts}
    exact = plain.posterior(examples, leaves, depth, exceptions)
    n = 5000
    drawn = Search(examples, exceptions).draw(concepts, depth, n, Random(0))
    counts = Counter(tuple(program.values.tolist()) for program in drawn)
    assert counts.keys() <= exact.keys()
    observed, expected = np.array([(counts[values], n * p) for values, p in exact.items()]).T
    bins = np.unique(np.where(expected < 10, -1, range(len(exact))), return_inverse=True)[1]
    assert chisquare(np.bincount(bins, observed), np.bincount(bins, expected)).pvalue > 0.001


def test_the_printed_expression_is_what_a_program_computes():
    features = dict(zip(FEATURES, np.transpose(PAIRS), strict=True))
    drawn = Search(BOTH, exceptions=2).draw([PRODUCT, TRUE_RULE], 2, 200, Random(0))
    assert any(re.search(r"\[.*\]", str(program)) for program in drawn)
    for program in drawn:
        source = str(program).translate(str.maketrans("×−[]", "*-()"))
        assert (eval(source, {}, features) == program.values).all()


def test_a_cached_concept_brings_the_true_rule_within_depth_one():
    search = Search(MULTIPLY + BOTH)
    assert search.draw([], 1, 3, Random(0)) == []
    assert search.draw([PRODUCT], 1, 3, Random(0)) == [TRUE_RULE] * 3
