"""The tab-separated tables that ship in `data/`."""

from pathlib import Path

from palato.phones.tables import table

_DATA = Path(__file__).parent / "data"


def rows(name: str) -> list[dict[str, str]]:
    return table(name, _DATA)
