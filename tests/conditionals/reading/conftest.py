import pandas as pd
import pytest

from condlib.conditionals.reading import read_responses
from condlib.errors import InputError


@pytest.fixture
def study(inputs):
    return pd.read_csv(inputs / "clean.csv")


@pytest.fixture
def wide(inputs):
    return pd.read_csv(inputs / "same" / "wide.csv")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="study.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def summary_of_study(study):
    """Assert that a source holds exactly the study, and return the reader's summary."""

    def read(source, **options):
        table = read_responses(source, quiet=True, **options)
        assert sorted(table) == sorted(study)
        assert sorted(table[study.columns].to_numpy().tolist()) == sorted(study.to_numpy().tolist())
        return table.attrs["summary"]

    return read


@pytest.fixture
def refusal():
    def message(source, **options):
        with pytest.raises(InputError) as caught:
            read_responses(source, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.fixture(scope="session")
def contents():
    """A table's answers by person and by task, whatever those are called."""

    def describe(table):
        answers = table.assign(
            answer=table.inference + table.response.astype(float).round(6).astype(str)
        )
        keys = ["participant"], ["task", *{"condition"} & set(table)]
        return [sorted(answers.groupby(key).answer.apply(sorted)) for key in keys]

    return describe
