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
