import pytest

from condlib.concepts import download, load_answers


@pytest.fixture(scope="session")
def authors_files(no_data):
    """The real files, from CONDLIB_DATA or a filled cache. Tests never download them."""
    folder = download.folder()
    if not all((folder / name).is_file() for name in download.FILES):
        no_data(
            "The authors' files are not here. Run `condlib reproduce` once while online, "
            "or set CONDLIB_DATA to a folder that holds them (docs/concepts.md lists them)."
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONDLIB_DATA", str(folder))
        yield folder


@pytest.fixture(scope="session")
def answers(authors_files):
    return load_answers()
