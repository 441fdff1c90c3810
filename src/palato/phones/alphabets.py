"""What a label means in each alphabet, with a user's own additions, and which alphabet a corpus is in."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from palato.errors import PalatoError
from palato.phones import ipa
from palato.phones.features import FEATURES, feature_values
from palato.phones.ipa import Traits
from palato.phones.tables import DATA, table

ALPHABETS = ("ipa", "x-sampa", *sorted(path.stem for path in (DATA / "alphabets").glob("*.tsv")))
_PARTS = ("", "closure", "release", "aspiration")
_VALUES = {"+": 1.0, "1": 1.0, "+1": 1.0, "-": 0.0, "−": 0.0, "–": 0.0, "-1": 0.0, "na": math.nan, "n/a": math.nan}
_REMARKS = ("note", "comment", "remark", "example")
_GENERAL = ("ipa", "x-sampa", "arpabet")
_CASELESS = ("arpabet", "timit")


@dataclass(frozen=True)
class Phone:
    """A label's meaning. Silence and speech of unknown content have no segments."""

    ipa: str
    segments: tuple[Traits, ...] = ()
    features: Mapping[str, float] = field(default_factory=dict)


SILENCE, UNTRANSCRIBED = Phone("silence"), Phone("unknown")


@functools.lru_cache(maxsize=4096)
def _phone(symbols: str, part: str = "") -> Phone | None:
    if symbols.casefold() in ("silence", "unknown"):
        return SILENCE if symbols.casefold() == "silence" else UNTRANSCRIBED
    if not (segments := ipa.parse(symbols)):
        return None
    segments = tuple(segment | {part} if part else segment for segment in segments)
    return Phone(unicodedata.normalize("NFC", ipa.normalise(symbols)), segments, feature_values(segments))


@functools.cache
def _listed(name: str) -> dict[str, tuple[str, str]]:
    return {row["label"]: (row["ipa"], row.get("part", "")) for row in table(name)}


@functools.cache
def _x_sampa() -> tuple[re.Pattern[str], dict[str, str]]:
    symbols = {row["x-sampa"]: row["ipa"] for row in table("x-sampa")}
    return re.compile("|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))), symbols


def is_pause(label: str) -> bool:
    """Whether a label is silence in every alphabet."""
    label = label.strip().casefold()
    return not label or _listed("pauses").get(label, ("",))[0] == "silence"


@functools.lru_cache(maxsize=65536)
def _look_up(alphabet: str, label: str) -> Phone | None:
    label = re.sub(r"(?<=.)_[BEIS]$", "", label) if alphabet != "x-sampa" else label  # Kaldi's place in the word.
    if is_pause(label):
        return SILENCE
    if label.casefold() in _listed("pauses"):
        return UNTRANSCRIBED
    if alphabet == "ipa":
        return _phone(label)
    if alphabet == "x-sampa":
        pattern, symbols = _x_sampa()
        parts = pattern.findall(label)
        return _phone("".join(symbols[part] for part in parts)) if "".join(parts) == label else None
    listed = _listed(f"alphabets/{alphabet}")
    if alphabet in _CASELESS:
        label = label.lower()
        label = label if label in listed else re.sub(r"(?<=^[aeiou][a-z])[012]$", "", label)
    return _phone(*listed[label]) if label in listed else None


@dataclass(frozen=True)
class PhoneMap:
    """A user's table: each label's IPA, its part of a stop, and feature values that replace or add to palato's."""

    rows: Mapping[str, tuple[str, str, Mapping[str, float]]] = field(default_factory=dict)
    own_features: tuple[str, ...] = ()

    @classmethod
    def from_records(cls, records: Iterable[tuple[int, Mapping[str, str]]]) -> "PhoneMap":
        """From (line, row) with the columns `label` and, optionally, `ipa`, `part`, `note` and one for each feature."""
        rows: dict[str, tuple[str, str, Mapping[str, float]]] = {}
        own: dict[str, None] = {}
        for line, record in records:
            cells = {name: cell for name, cell in record.items() if name.rstrip("s") not in _REMARKS}
            label, symbols, part = (cells.pop(name, "") for name in ("label", "ipa", "part"))
            if symbols and not _phone(symbols):
                raise PalatoError(f"line {line}: {symbols!r} is not one IPA phone, `silence` or `unknown`")
            if part.lower() not in _PARTS:
                raise PalatoError(f"line {line}: the part must be closure, release or aspiration, not {part!r}")
            # A spreadsheet keeps a lone + or - as text behind an apostrophe.
            signs = {name: cell.lstrip("'").lower() for name, cell in cells.items() if cell}
            for name, sign in signs.items():
                if sign not in _VALUES:
                    raise PalatoError(f"line {line}: the feature {name!r} must be +, -, NA or empty, not {sign!r}")
            row = (symbols, part.lower(), {name: _VALUES[sign] for name, sign in signs.items()})
            if rows.setdefault(unicodedata.normalize("NFC", label), row) != row:
                raise PalatoError(f"line {line}: the label {label!r} has another meaning above")
            own.update(dict.fromkeys(name for name in signs if name not in FEATURES))
        return cls(rows, tuple(own))


@dataclass(frozen=True)
class Alphabet:
    name: str
    phone_map: PhoneMap = field(default_factory=PhoneMap)

    def __post_init__(self) -> None:
        if self.name not in ALPHABETS:
            raise PalatoError(f"no alphabet is named {self.name!r}; choose from {', '.join(ALPHABETS)}")

    def phone(self, label: str) -> Phone | None:
        """None for an unknown label. A row of the user's map matches by label, or else by the label's IPA."""
        label, rows = unicodedata.normalize("NFC", label.strip()), self.phone_map.rows
        known = _look_up(self.name, label)
        if label in rows:
            symbols, part, values = rows[label]
            known = _phone(symbols or (known.ipa if known else ""), part) if symbols or part else known
        elif known and known.ipa in rows and not rows[known.ipa][0]:
            values = rows[known.ipa][2]
        else:
            return known
        return Phone(known.ipa, known.segments, {**known.features, **values}) if known and known.segments else known


def recognise(counts: Mapping[str, int], phone_map: PhoneMap) -> Alphabet:
    """The alphabet that knows the most of these labels. Refuses if another knows as many and reads one differently."""
    counts = {label: count for label, count in counts.items() if not is_pause(label)}
    # TIMIT's "t" is a release, ARPAbet's the whole stop: only closures tell the two apart.
    has_closures = any(re.fullmatch("[ptkbdg]cl", label.lower()) for label in counts)
    alphabets = [Alphabet(name, phone_map) for name in ALPHABETS if name != "timit" or has_closures]
    known = [sum(count for label, count in counts.items() if alphabet.phone(label)) for alphabet in alphabets]
    fitting = [alphabet for alphabet, count in zip(alphabets, known, strict=True) if count == max(known)]
    # One corpus's own alphabet is taken only where labels of its own show it.
    best, *rivals = [alphabet for alphabet in fitting if alphabet.name in _GENERAL] or fitting
    for rival in rivals:
        for label in counts:
            ours, theirs = best.phone(label), rival.phone(label)
            if ours and theirs and ours.segments != theirs.segments:
                raise PalatoError(
                    f"the labels fit both {best.name} and {rival.name}, which read {label!r} differently; "
                    "choose with --alphabet"
                )
    return best
