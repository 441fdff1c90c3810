"""The languages whose spelling palato reads, and the tags that name them."""

import functools
from dataclasses import dataclass

from palato.errors import PalatoError
from palato.pronunciation.tables import rows


@dataclass(frozen=True)
class Language:
    """`voices` are eSpeak NG's names for the accents that count, likeliest first."""

    tag: str
    name: str
    voices: tuple[str, ...] = ()

    @property
    def is_english(self) -> bool:
        return self.tag.partition("-")[0] == "en"


IPA = Language("ipa", "IPA")


@functools.cache
def _by_name() -> dict[str, Language]:
    languages = {IPA.tag: IPA}
    for row in rows("languages"):
        language = Language(row["tag"], row["name"], tuple((row["voices"] or row["tag"]).split()))
        for name in (language.tag, language.name.casefold(), *row["other tags"].split()):
            languages[name] = language
    return languages


def known_languages() -> list[Language]:
    """Every language that `find_language` knows, by tag."""
    return sorted(set(_by_name().values()), key=lambda language: language.tag)


def find_language(tag: str) -> Language:
    """By a tag such as `de`, `en_GB` or `sv-SE`, or by its English name. An unknown region or script is dropped."""
    first, *rest = tag.strip().casefold().replace("_", "-").split("-")
    for name in ("-".join([first, *rest]), *(f"{first}-{part}" for part in reversed(rest)), first):
        if name in _by_name():
            return _by_name()[name]
    known = ", ".join(language.tag for language in known_languages())
    raise PalatoError(
        f"the language {tag[:40]!r} is not known; write the transcript in IPA, give a --dictionary, "
        f"or choose from: {known}"
    )
