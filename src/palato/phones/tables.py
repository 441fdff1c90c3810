"""The tab-separated tables that ship in `data/`."""

import csv
from pathlib import Path

DATA = Path(__file__).parent / "data"


def table(name: str, folder: Path = DATA) -> list[dict[str, str]]:
    """Rows by column name. The dotted circle that carries a lone diacritic is dropped."""
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").replace("◌", "").splitlines()
    return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
