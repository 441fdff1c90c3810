"""What a label means in each alphabet, with a user's own additions."""

import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from palato.errors import PalatoError
from palato.phones import ipa, pinyin
from palato.phones.features import FEATURES, feature_values
from palato.phones.ipa import Traits
from palato.phones.tables import DATA, table

ALPHABETS = ("ipa", "x-sampa", "bas-german", *sorted(path.stem for path in (DATA / "alphabets").glob("*.tsv")))
_PARTS = ("", "closure", "release", "aspiration")
_VALUES = {"+": 1.0, "1": 1.0, "+1": 1.0, "-": 0.0, "−": 0.0, "–": 0.0, "-1": 0.0, "na": math.nan, "n/a": math.nan}
_REMARKS = ("note", "comment", "remark", "example")
SAMPAS = ("x-sampa", "bas-german")
_BRACKETS = ("<>", "[]", "()", "{}")
_TIMED_PAUSE = re.compile(r"\(\d*\.\d+\)")  # As conversation analysts write it.
_PLACE_IN_WORD = re.compile(r"(?<=.)_[BEIS]$")  # Kaldi's.
_ERROR_LABEL = re.compile(r"[^,]+,([^,]+), ?[sad]", re.IGNORECASE)  # L2-ARCTIC's: wanted, said, and the kind of error.
_SAMPA_TONE = re.compile(r"_([1-6][0-6]*)")
_RAISED_DIGITS = str.maketrans("0123456", "⁰¹²³⁴⁵⁶")
_STRESS = re.compile(r"(?<=^[aeiou][a-z])[012]$|\+\d$")  # With Buckeye's "+1".


@dataclass(frozen=True)
class Phone:
    """A label's meaning. Silence and speech of unknown content have no segments.

    `pieces` are the IPA phones that the label covers: just `ipa`, but for a final such as pinyin's "ong".
    """

    ipa: str
    segments: tuple[Traits, ...] = ()
    features: Mapping[str, float] = field(default_factory=dict)
    sequence: tuple[str, ...] = ()

    @property
    def pieces(self) -> tuple[str, ...]:
        return self.sequence or ((self.ipa,) if self.segments else ())


SILENCE, UNTRANSCRIBED = Phone("silence"), Phone("unknown")


@functools.lru_cache(maxsize=4096)
def _phone(symbols: str, part: str = "") -> Phone | None:
    if symbols.casefold() in ("silence", "unknown"):
        return SILENCE if symbols.casefold() == "silence" else UNTRANSCRIBED
    if not (segments := ipa.parse(symbols)):
        return None
    segments = tuple(segment | {part} if part else segment for segment in segments)
    return Phone(unicodedata.normalize("NFC", ipa.normalise(symbols)), segments, feature_values(segments))


def _sequence(spelling: str, part: str = "") -> Phone | None:
    """A row of an alphabet's table. Spaces part the phones of a label that covers several, as pinyin's "ong" does."""
    phones = [phone for symbols in spelling.split() if (phone := _phone(symbols, part))]
    if len(phones) < 2:
        return phones[0] if phones else None
    segments = tuple(segment for phone in phones for segment in phone.segments)
    sequence = tuple(phone.ipa for phone in phones)
    return Phone("".join(sequence), segments, feature_values(segments), sequence)


@functools.cache
def _listed(name: str) -> dict[str, tuple[str, str]]:
    return {row["label"]: (row["ipa"], row.get("part", "")) for row in table(name)}


@functools.cache
def _sampa(alphabet: str) -> tuple[re.Pattern[str], dict[str, str]]:
    symbols = {row["x-sampa"]: row["ipa"] for row in table("x-sampa")}
    if alphabet == "bas-german":
        symbols["Q"] = "ʔ"
    return re.compile("|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))), symbols


def _in_brackets(label: str) -> str:
    """What stands between a label's brackets; empty if it has none."""
    return label[1:-1].strip() if len(label) > 2 and label[0] + label[-1] in _BRACKETS else ""


@functools.lru_cache(maxsize=65536)
def pause_or_noise(label: str) -> Phone | None:
    """What a label means in every alphabet, with or without brackets."""
    label = _PLACE_IN_WORD.sub("", label.strip()).casefold()
    if not label or _TIMED_PAUSE.fullmatch(label):
        return SILENCE
    listed = _listed("pauses").get(label) or _listed("pauses").get(_in_brackets(label))
    return _phone(*listed) if listed else None


def is_pause(label: str) -> bool:
    """Whether a label is silence in every alphabet."""
    return pause_or_noise(label) is SILENCE


@functools.lru_cache(maxsize=65536)
def _look_up(alphabet: str, label: str, after: str = "") -> Phone | None:
    if error := _ERROR_LABEL.fullmatch(label):
        label = error[1].strip().removesuffix("*")  # The star marks an accent.
    if meaning := pause_or_noise(label):
        return meaning
    if inner := _in_brackets(label):
        is_event = re.search("[A-Za-z]{3}", inner)  # Such as [laughs] or <EXCLUDE-name>.
        return UNTRANSCRIBED if is_event else _spelled(alphabet, inner, after)
    return _spelled(alphabet, label, after)


def _spelled(alphabet: str, label: str, after: str) -> Phone | None:
    if alphabet in SAMPAS:
        return _from_sampa(alphabet, label)
    label = _PLACE_IN_WORD.sub("", label)
    if alphabet == "ipa":
        return _phone(ipa.from_trigraphs(label))
    if alphabet == "pinyin":
        return _sequence(pinyin.to_ipa(label, _PLACE_IN_WORD.sub("", after)))
    listed = _listed(f"alphabets/{alphabet}")
    if alphabet in ("arpabet", "timit"):
        label = label.lower() if label.lower() in listed else _STRESS.sub("", label.lower())
    return _sequence(*listed[label]) if label in listed else None


def _from_sampa(alphabet: str, label: str) -> Phone | None:
    pattern, symbols = _sampa(alphabet)
    tones = "".join(_SAMPA_TONE.findall(label)).translate(_RAISED_DIGITS)
    parts = pattern.findall(label := _SAMPA_TONE.sub("", label))
    return _phone("".join(symbols[part] for part in parts) + tones) if "".join(parts) == label else None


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

    def phones(self, labels: Sequence[str]) -> list[Phone | None]:
        """The meanings of one speaker's labels in order."""
        return [self.phone(label, after) for after, label in itertools.pairwise(["", *labels])]

    def phone(self, label: str, after: str = "") -> Phone | None:
        """None for an unknown label. A row of the user's map matches by label, or else by the label's IPA.

        `after` is the label before, on which some of pinyin's finals depend.
        """
        label, rows = unicodedata.normalize("NFC", label.strip()), self.phone_map.rows
        known = _look_up(self.name, label, after if self.name == "pinyin" else "")
        if label in rows:
            symbols, part, values = rows[label]
            known = _phone(symbols or (known.ipa if known else ""), part) if symbols or part else known
        elif known and known.ipa in rows and not rows[known.ipa][0]:
            values = rows[known.ipa][2]
        else:
            return known
        return replace(known, features={**known.features, **values}) if known and known.segments else known
