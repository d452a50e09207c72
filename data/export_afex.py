"""Export Singmann and Klauer's responses from a packaged afex. R is not needed.

apt-get download r-cran-afex && dpkg -x r-cran-afex_*.deb afex
python data/export_afex.py afex/usr/lib/R/site-library/afex
"""

import sys
import zlib
from pathlib import Path

import pandas as pd
import rdata

EXCLUDED_FROM_EXPERIMENT_2 = [7, 8, 9, 12, 16, 17, 24, 30]
COLUMNS = {"id": "participant", "content": "task", "type": "conditional_type"}
RECODE = {
    "instruction": {"probabilistic": "inductive"},
    "conditional_type": {"original": "prological", "reversed": "counterlogical"},
}
ORDER = ["experiment", "instruction", "participant", "task", "conditional_type", "inference"]


def read_dataset(package: Path, name: str) -> pd.DataFrame:
    """An R package stores each data set as a 4-byte length and a zlib stream, with an index."""
    start, size = rdata.read_rds(package / "data/Rdata.rdx")["variables"][name]
    stored = (package / "data/Rdata.rdb").read_bytes()[start + 4 : start + size]
    parsed = rdata.parser.parse_data(zlib.decompress(stored), extension=".rds")
    return rdata.conversion.convert(parsed).rename(columns=str).astype(str)


def export(package: Path) -> pd.DataFrame:
    both = [read_dataset(package, f"sk2011.{n}").assign(experiment=n) for n in (1, 2)]
    data = pd.concat(both).rename(columns=COLUMNS).replace(RECODE).astype({"participant": int})
    data["excluded"] = data["experiment"].eq(2) & data["participant"].isin(
        EXCLUDED_FROM_EXPERIMENT_2
    )
    return data.sort_values(ORDER)[[*ORDER, "response", "excluded"]]


if __name__ == "__main__":
    target = Path(__file__).with_name("singmann_klauer_2011.csv")
    export(Path(sys.argv[1])).to_csv(target, index=False, lineterminator="\n")
