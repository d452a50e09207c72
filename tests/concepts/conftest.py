import pytest

from condlib.concepts import load_answers


@pytest.fixture(scope="session")
def answers(authors_files):
    return load_answers()
