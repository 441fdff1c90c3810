"""The tab-separated tables that ship in `data/`."""

from pathlib import Path

from palato.phones.tables import table

_DATA = Path(__file__).parent / "data"


def rows(name: str) -> list[dict[str, str]]:
    # An absolute name replaces the folder in which `table` looks.
    return table(str(_DATA / name))
