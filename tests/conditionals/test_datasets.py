import pytest

import condlib


def test_groups_have_the_sizes_that_the_paper_states(real):
    assert real.groupby(["experiment", "instruction"]).participant.nunique().tolist() == [
        20,
        20,
        27,
        28,
    ]
    tasks = real.drop_duplicates(["experiment", "task", "conditional_type"])
    assert tasks.groupby("experiment").size().tolist() == [8, 9]


def test_the_excluded_participants_can_be_put_back(real):
    everyone = condlib.load_singmann_klauer(excluded=True)
    assert everyone.groupby("experiment").size().tolist() == [640, 2268]
    kept, whole = (set(data.query("experiment == 2").participant) for data in (real, everyone))
    assert whole - kept == {"7", "8", "9", "12", "16", "17", "24", "30"}


@pytest.mark.parametrize("choice", [{"experiment": 3}, {"instruction": "abductive"}])
def test_an_unknown_group_is_refused_by_name(choice):
    ((name, value),) = choice.items()
    with pytest.raises(condlib.InputError, match=f"{name} '{value}'"):
        condlib.load_singmann_klauer(**choice)


@pytest.mark.parametrize(
    ("load", "people", "answers", "means", "mfa"),
    [
        (condlib.load_nonmonotonic, 96, 768, [84.1, 72.2, 66.3, 70.4], 19.48),
        (condlib.load_crossdomain, 116, 900, [90.7, 70.7, 73.8, 83.1], 20.15),
        (condlib.load_propositional, 38, 292, [95.9, 61.1, 64.4, 60.8], 30.78),
    ],
)
def test_the_further_studies_match_an_independent_reading(
    authors_files, load, people, answers, means, mfa
):
    data = load()
    assert (data.participant.nunique(), len(data)) == (people, answers)
    assert set(data) <= {"participant", "group", "task", "condition", "inference", "response"}
    found = data.groupby("inference").response.mean()[["MP", "AC", "DA", "MT"]]
    assert found.tolist() == pytest.approx(means, abs=0.05)
    errors = condlib.leave_one_out(data, "mfa", "pooled").errors
    assert errors.mae.mean() == pytest.approx(mfa, abs=0.005)
