"""Where the data and notebooks that ship with condlib are."""

from pathlib import Path


def shipped(folder: str) -> Path:
    """A wheel carries `data` and `notebooks` inside the package; a checkout has them beside it."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
