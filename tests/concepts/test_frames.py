from collections import Counter
from random import Random

import numpy as np
import pytest
from concepts import plain
from scipy.stats import chisquare

from condlib.concepts import frames
from condlib.concepts.frames import Search
from condlib.concepts.programs import LARGEST, SEGMENTS, SPOTS, STRIPES, TRUE_RULE, UNCHANGED
from condlib.concepts.stimuli import BOTH, FEATURES, MULTIPLY, PAIRS, SUBTRACT

PRODUCT, INITIAL = STRIPES.combine("×", SEGMENTS), {UNCHANGED: 1 / 16}
TWINS = {UNCHANGED: plain.UNCHANGED, PRODUCT: ("×", "", ("s", ""), ("r", ""))}


def test_programs_print_and_run():
    rule = PRODUCT.as_concept().combine("−", SPOTS)
    assert str(rule) == "[stripes × segments] − spots"
    assert str(SEGMENTS.combine("×", STRIPES)) == "stripes × segments"
    assert (rule(3, 2, 3), rule(0, 2, 1), PRODUCT.combine("×", STRIPES)(4, 0, 4)) == (7, 0, 16)


def test_repeated_reuse_overflows_neither_values_nor_text():
    program = PRODUCT
    for _ in range(40):
        program = program.as_concept().combine("×", program.as_concept())
    assert (program.values.min(), program.values.max()) == (0, LARGEST)
    assert len(str(program)) < 300


def test_depth_one_has_the_authors_115_frames():
    kinds = Counter(f.symbol or type(f.blank) for f in frames.frames(frames.BOTH, 1))
    assert kinds == {int: 1, tuple: 6, "+": 36, "−": 36, "×": 36}


def test_seven_routings_of_one_expression_fit_multiply():
    search, found = Search(MULTIPLY), {}
    for number in range(115):
        found |= search.fitting_programs(1, number, tuple(INITIAL.items()))
    assert {program.outputs for program in found} == {PRODUCT.outputs}
    expected = [-8.7232, -8.7232, -8.0301, -7.3369, -7.3369, -6.6438, -6.6438]
    assert sorted(np.log([*found.values()])) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("examples", "library", "depth", "exceptions"),
    [
        (SUBTRACT, INITIAL, 1, 0),
        (MULTIPLY + SUBTRACT, INITIAL | {PRODUCT: 0.5}, 1, 1),
        (BOTH, INITIAL | {PRODUCT: 0.5}, 1, 2),
    ],
)
def test_draws_follow_exact_enumeration(examples, library, depth, exceptions):
    exact, twin = Counter(), {TWINS[program]: weight for program, weight in library.items()}
    for frame, weight in plain.frames("er", depth):
        programs = plain.fitting(frame, twin, examples, exceptions)
        for program, own in programs.items():
            values = tuple(plain.run(program, pair) for pair in PAIRS)
            exact[values] += weight * own / sum(programs.values())
    search, rng, n = Search(examples, exceptions), Random(0), 5000
    counts = Counter(
        tuple(search.draw(library, depth, 1, rng)[0].values.tolist()) for _ in range(n)
    )
    assert counts.keys() <= exact.keys()
    observed, expected = np.array([(counts[v], n * p / exact.total()) for v, p in exact.items()]).T
    bins = np.unique(np.where(expected < 10, -1, range(len(exact))), return_inverse=True)[1]
    assert chisquare(np.bincount(bins, observed), np.bincount(bins, expected)).pvalue > 0.001


@pytest.mark.parametrize(("examples", "exceptions"), [(BOTH, 0), (MULTIPLY + SUBTRACT, 1)])
def test_a_deep_search_finds_the_frames_that_unfolding_each_would(examples, exceptions):
    every = frames.frames(frames.BOTH, 2)
    weights = sorted(weight for _, weight in plain.frames("er", 2))
    np.testing.assert_allclose(sorted(frame.weight for frame in every), weights)
    search, library = Search(examples, exceptions), INITIAL | {PRODUCT: 0.5}
    numbers, _ = search._fitting(frozenset(map(search._seen, library)), 2)
    rng = np.random.default_rng(0)
    for number in [*rng.choice(numbers, 100), *rng.choice(len(every), 1000)]:
        programs = search.fitting_programs(2, number, tuple(library.items()))
        assert bool(programs) == (number in numbers)
        assert all(sum(p(*e[:3]) != e[3] for e in examples) <= exceptions for p in programs)


def test_the_printed_expression_is_what_a_program_computes():
    features = dict(zip(FEATURES, np.transpose(PAIRS), strict=True))
    search, rng = Search(BOTH, exceptions=2), Random(0)
    library = INITIAL | {PRODUCT: 0.3, TRUE_RULE: 0.3}
    drawn = [program for _ in range(100) for program in search.draw(library, 2, 3, rng)]
    assert any("[" in str(program) and not program.is_leaf for program in drawn)
    for program in drawn:
        source = str(program).translate(str.maketrans("×−[]", "*-()"))
        assert (eval(source, {}, features) == program.values).all()


def test_a_cached_concept_brings_the_true_rule_within_depth_one():
    search = Search(MULTIPLY + BOTH)
    assert search.draw(INITIAL, 1, 3, Random(0)) == []
    (found,) = search.draw(INITIAL | {PRODUCT: 0.5}, 1, 3, Random(0))
    assert found.outputs == TRUE_RULE.outputs


def test_a_program_must_fit_before_it_is_clipped():
    assert Search(((1, 3, 1, 0), (1, 1, 4, 3), (0, 2, 3, 1))).draw(INITIAL, 1, 3, Random(0)) == []
