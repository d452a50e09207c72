import math
import subprocess
import sys
from collections import Counter
from functools import cache, partial
from itertools import product

import numpy as np
import pytest
from concepts import plain
from hypothesis import given, settings
from hypothesis import strategies as st

from condlib import concepts
from condlib.concepts import CURRICULA, PAIRS, TASKS, adaptor, ag, agr, agr_plus, libraries, trace
from condlib.concepts.adaptor import simulate
from condlib.concepts.stimuli import BOTH, MULTIPLY, SUBTRACT
from condlib.errors import InputError

LEARNERS = [
    *(partial(f, n_learners=3, depth_penalty=0) for f in (ag, agr, agr_plus)),
    *(model.function for model in list(concepts.table3_models().values())[2:]),
]


def triples(distribution):
    """Every outcome of three draws with replacement, in no order, and its probability."""
    outcomes = Counter()
    for draws in product(distribution, repeat=3):
        outcomes[tuple(sorted(draws))] += math.prod(distribution[d] for d in draws)
    return outcomes or {(): 1.0}


def exact_libraries(curriculum, chain_length):
    """{last library, as a sorted tuple: probability}, over every path of shallow searches."""
    search = cache(lambda examples, known: triples(plain.posterior(examples, known, 1)))
    endings, examples = {(): 1.0}, ()
    for phase in curriculum:
        examples += phase
        states = {(library, (), ()): p for library, p in endings.items()}
        for _ in range(chain_length):
            after = Counter()
            for (library, found, latest), p in states.items():
                by_count = {c: library.count(c) / len(library) for c in library}
                for recalled, q in triples(by_count).items():
                    for drawn, r in search(examples, frozenset(recalled + latest)).items():
                        after[library, found + drawn, drawn or latest] += p * q * r
            states = after
        endings = Counter()
        for (library, found, _), p in states.items():
            kept = library and not found
            endings[library if kept else tuple(sorted((plain.UNCHANGED, *found)))] += p
    return endings


@pytest.mark.parametrize(
    ("curriculum", "chain_length"), [((MULTIPLY,), 2), ((SUBTRACT, MULTIPLY), 1)]
)
def test_ag_converges_to_exact_enumeration(curriculum, chain_length):
    exact = exact_libraries(curriculum, chain_length)
    p = np.array(list(exact.values()))
    each = np.array([plain.predict(Counter(library), TASKS) for library in exact])
    mean = np.tensordot(p, each, 1)
    n = 5000
    error = np.sqrt(np.tensordot(p, (each - mean) ** 2, 1) / n)
    ours = ag(curriculum, chain_length=chain_length, depth_penalty=np.inf, n_learners=n)[-1]
    assert (abs(ours - mean) <= 4 * error + 1e-12).all()


def test_depth_is_drawn_in_proportion_to_exp_minus_bd():
    learners = simulate([BOTH], chain_length=1, depth_penalty=1, n_learners=2000)
    deep = np.mean([steps[0].depth == 2 for steps in learners])
    assert deep == pytest.approx(np.exp(-2) / (np.exp(-1) + np.exp(-2)), abs=0.03)


def test_order_decides_what_a_shallow_learner_finds():
    construct = trace(CURRICULA["construct"], depth_penalty=np.inf)
    assert "[stripes × segments] − spots" in set(construct.cached[construct.phase == 2])
    assert set(trace(CURRICULA["deconstruct"], depth_penalty=np.inf).cached) == {"nothing fits"}


def test_a_phase_that_finds_nothing_keeps_the_earlier_library():
    first, second = ag([MULTIPLY, [(0, 0, 1, 13)]], depth_penalty=np.inf, n_learners=20)
    np.testing.assert_array_equal(first, second)


def test_a_curriculum_may_have_three_phases():
    curriculum = [[(2, 0, 3, 6), (3, 0, 4, 12)], [(3, 0, 1, 3), (4, 0, 4, 16)], [(2, 1, 2, 3)]]
    last = libraries(curriculum, n_learners=50).query("phase == 3 and step == 2").iloc[0]
    assert (last.concept, last.program(3, 2, 3)) == ("[stripes × segments] − spots", 7)


def test_agr_mixes_in_the_opposite_order_after_the_first_phase():
    own, other = (ag(CURRICULA[name], n_learners=50) for name in ("combine", "flip"))
    mixed = agr(CURRICULA["combine"], reprocessing=0.3, n_learners=50)
    np.testing.assert_allclose(mixed, [own[0], 0.7 * own[1] + 0.3 * other[1]])


def test_agr_plus_adds_near_misses_and_blank_eggs_to_agr():
    flip, base = CURRICULA["flip"], agr(CURRICULA["flip"], n_learners=50)
    np.testing.assert_allclose(agr_plus(flip, inert=0, slip=0, n_learners=50), base)
    blank = agr_plus(flip, inert=1, slip=0, n_learners=50)
    np.testing.assert_allclose(blank[:, 0, 3], 1)
    np.testing.assert_allclose(blank[:, 1:], base[:, 1:])
    np.testing.assert_allclose(agr_plus(flip, inert=0, slip=1, decay=1, n_learners=50), 1 / 17)


def test_a_seed_fixes_the_result_and_callers_cannot_spoil_it():
    run = partial(ag, CURRICULA["flip"], n_learners=30)
    first = run(seed=1).copy()
    run(seed=1)[:] = 0
    assert (run(seed=1) == first).all()
    adaptor._average.cache_clear()  # so that the learners really run again
    assert (run(seed=1) == first).all()
    assert (run(seed=2) != first).any()


def test_rr_is_the_posterior_of_its_grammar():
    leaves = [(leaf, 1 / 2 / 7) for leaf in plain.FEATURES + plain.CONSTANTS[:4]]
    operands = leaves + [(program, p / 2) for program, p in plain.operations(leaves)]
    exact = np.zeros((len(TASKS), 17))
    targets = [(PAIRS.index(example[:3]), example[3]) for example in BOTH]
    for program, p in plain.operations(operands):
        if all(plain.answer(program, i) == result for i, result in targets):
            exact[range(8), [plain.answer(program, PAIRS.index(task)) for task in TASKS]] += p
    np.testing.assert_allclose(concepts.rr([BOTH])[0], exact / exact.sum(axis=1, keepdims=True))


def test_similarity_and_linear_regression_on_worked_examples():
    examples = [[(0, 0, 1, 1), (2, 0, 1, 4)]]
    votes = concepts.similarity(examples, [(0, 3, 1)], stripes=0.5)[0, 0]
    assert votes[[1, 4]] == pytest.approx(np.array([1, np.exp(-1)]) / (1 + np.exp(-1)))
    assert concepts.linear_regression(examples, [(1, 0, 1)])[0, 0, 2:4] == pytest.approx([0.5, 0.5])


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(st.sampled_from(PAIRS), st.integers(0, 16), min_size=1, max_size=5))
def test_every_learner_gives_proper_distributions_on_any_curriculum(results):
    examples = [[*pair, result] for pair, result in results.items()]
    curriculum = [examples[i : i + 2] for i in range(0, len(examples), 2)]
    for learner in LEARNERS:
        p = learner(curriculum)
        assert p.shape == (len(curriculum), 8, 17) and p.min() >= 0
        np.testing.assert_allclose(p.sum(axis=-1), 1)


@pytest.mark.parametrize(
    ("curriculum", "message"),
    [
        ([], "as the curriculum"),
        ("construct", "as the curriculum"),
        ([MULTIPLY, []], "as the phase"),
        (MULTIPLY, "list of phases"),
        ([[(1, 0, 3)]], r"\(1, 0, 3\) as a single example"),
        ([[(5, 0, 3, 3)]], "0-4 stripes"),
        ([[(1, 0, 3, 17)]], "result of 0-16"),
        ([[(1, 0, 3, 2.5)]], "2.5"),
        ([[(1, 0, 3, 3)], [(1, 0, 3, 4)]], "both 3 and 4"),
    ],
)
def test_a_bad_curriculum_is_refused(curriculum, message):
    for learner in [*LEARNERS, trace, libraries]:
        with pytest.raises(InputError, match=message):
            learner(curriculum)


@pytest.mark.parametrize(
    "setting",
    [
        {"chain_length": 0},
        {"chain_length": 51},
        {"depth_penalty": np.nan},
        {"depth_penalty": "deep"},
        {"exceptions": -1},
        {"n_learners": 2.5},
        {"reprocessing": 2},
        {"slip": -1},
        {"steps": 2},
        {"tasks": []},
    ],
)
def test_a_bad_setting_is_refused_by_name(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        agr_plus([MULTIPLY], **setting)


def test_importing_loads_no_plotting_or_jupyter_package():
    code = "import sys, condlib.concepts; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "condlib.concepts.adaptor" in loaded
    assert not {"matplotlib", "seaborn", "IPython", "papermill"} & set(loaded)
