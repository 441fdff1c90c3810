"""A dialect's ordinary ways to say a sound, which count as right.

A line of `data/variants.tsv` lets any of its `target` phones be any of its `heard` ones ("-" is left out), `where` a
rule over the context holds. "en" stands for every English, and a bare "en" takes the variants of all its regions.
"""

import functools

from palato.assessment.context import context_of, traits_of
from palato.assessment.processes import DATA, NOTHING
from palato.formats.text import read_table
from palato.phones.features import holds


@functools.cache
def _lines(language: str) -> list[dict[str, str]]:
    wanted = language.casefold().replace("_", "-")
    base = wanted.partition("-")[0]

    def covers(tag: str) -> bool:
        return tag in (wanted, base) or tag.partition("-")[0] == wanted

    rows = (row for _, row in read_table(DATA / "variants.tsv", "languages").records())
    return [row for row in rows if any(map(covers, row["languages"].split()))]


@functools.lru_cache(maxsize=4096)
def accepted(phones: tuple[str, ...], index: int, language: str | None) -> tuple[str, ...]:
    """What counts as right for one phone of a word: the phone itself first, and "" if it may be left out."""
    target, context = phones[index], context_of(phones, index)
    found = [target]
    for line in _lines(language or ""):
        is_listed = traits_of(target) - {"long"} in map(traits_of, line["target"].split())
        if is_listed and holds(line["where"], context):
            found += ["" if heard == NOTHING else heard for heard in line["heard"].split()]
    return tuple(dict.fromkeys(found))
