"""The authors' public files: pinned, checksummed and cached, or read from CONDLIB_DATA."""

import os
from pathlib import Path

import pooch
from requests.exceptions import ChunkedEncodingError

from condlib.errors import DataUnavailableError, InputError

SERVER = "https://raw.githubusercontent.com"
TIMEOUT = 5  # seconds of silence after which the server counts as out of reach

_PEOPLE = "zhaobn/comlog/5a938825126bfb190a77672a1af02ef8731bfa9d/data"
_MODELS = "bramleyccslab/causal_bootstrapping/2a1a58c200bccf1475119bdc359ff3f65d25f948"
FILES = {  # name: (folder on the server, SHA-256)
    "trials.csv": (
        f"{_PEOPLE}/osf",
        "40465d875559a625ab3d2da9c3a5dc1100a291f942aed36980b67e87230b5435",
    ),
    "models.csv": (
        f"{_PEOPLE}/osf",
        "d92a9229098eabb648a3105da09e93bc90f76f8fbae432d5c626e514b7786bb5",
    ),
    "exp_1_cleaned.rdata": (
        f"{_PEOPLE}/data_cleaned",
        "2b022c79e6d88969b75b1444b9aacdf1d3219c943cb8a6e7e48cf2ca75081ada",
    ),
    "exp_2_cleaned.rdata": (
        f"{_PEOPLE}/data_cleaned",
        "0757d363bb7b58b0ec7a8f8611aaa913dad8b091fd3fc31981b017cf747072f0",
    ),
    "exp_3_cleaned.rdata": (
        f"{_PEOPLE}/data_cleaned",
        "295a8cd96ad1aa001ba79fe12bdab8fdf34f4b7f67aa4b7a0d486f862a1417f4",
    ),
    "exp_4_cleaned.rdata": (
        f"{_PEOPLE}/data_cleaned",
        "839b34b32c35b8f8070c53d759e331141efc2f33dd73aa082f01bf54303ad30d",
    ),
    "gpt3-predictions.csv": (
        f"{_MODELS}/openai",
        "dbb3e597450089fb9d91238854df891f296d1adc372edb15e4166c0fab863d62",
    ),
    "gpt3-reports.csv": (
        f"{_MODELS}/openai",
        "ede49dfcc42670bf77e7b2a162a8c7a53f710509d0bc8fa3d61cb58c29fbfb4a",
    ),
    "all_eqc.csv": (
        f"{_MODELS}/trials/data",
        "e6b6719cbe3c67e29d4c4e10f9b4d6121ccc30141afb03b7946c9bba3160251a",
    ),
}
ADVICE = (
    "Run again online with CONDLIB_DATA unset, or set CONDLIB_DATA to a folder with the authors' "
    "files (docs/concepts.md lists them)."
)


def folder() -> Path:
    """Where the files are looked for: CONDLIB_DATA, or else the user's cache."""
    return Path(os.environ.get("CONDLIB_DATA") or pooch.os_cache("condlib")).expanduser()


def fetch(name: str) -> Path:
    """The path of a file whose checksum is right. With CONDLIB_DATA set, nothing is downloaded."""
    remote, checksum = FILES[name]
    path, url = folder() / name, f"{SERVER}/{remote}/{name}"
    if os.environ.get("CONDLIB_DATA"):
        if not path.is_file():
            raise DataUnavailableError(f"CONDLIB_DATA ({path.parent}) has no {name}. {ADVICE}")
        if pooch.file_hash(str(path)) != checksum:
            raise InputError(f"{path} is altered or cut off. Replace it with {url}")
        return path
    try:
        # pooch checks a cached file too, and moves a download into place only once it has passed.
        pooch.retrieve(
            url, checksum, name, path.parent, downloader=pooch.HTTPDownloader(timeout=TIMEOUT)
        )
    except (ValueError, ChunkedEncodingError):  # a wrong checksum, or a broken transfer
        raise InputError(
            f"{name} arrived altered or cut off, and was discarded. {ADVICE}"
        ) from None
    except OSError as error:
        raise DataUnavailableError(
            f"Could not download {name} to {path.parent} ({type(error).__name__}). {ADVICE}"
        ) from None
    return path
