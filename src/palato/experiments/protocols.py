"""How a corpus is split for the 2006 experiment: as in the paper where it is the paper's, and by speaker otherwise."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from palato.corpus.loading import Recording
from palato.errors import PalatoError

_TIMIT_CORE_TEST = frozenset(
    "mdab0 mwbt0 felc0 mtas1 mwew0 fpas0 mjmp0 mlnt0 fpkt0 mlll0 mtls0 fjlm0 "  # noqa: SIM905
    "mbpm0 mklt0 fnlp0 mcmj0 mjdh0 fmgd0 mgrt0 mnjm0 fdhc0 mjln0 mpam0 fmld0".split()
)
_EMODB_NAME, _EMODB_TEST_SENTENCES = re.compile(r"\d\d[ab]\d\d[A-Z][a-z]"), ("a02", "a07", "b03")
_TEST_SHARE = 5 / 16  # PhonDat2's 5 speakers of 16.


@dataclass(frozen=True)
class Split:
    training: list[Recording]
    test: list[Recording]
    description: str


def _apart(recordings: Sequence[Recording], key: Callable[[Recording], str], unit: str) -> Split:
    """Test groups are spread evenly through the groups in order of name."""
    groups = sorted(set(map(key, recordings)))
    count = max(1, round(_TEST_SHARE * len(groups)))
    tested = {groups[int((k + 0.5) * len(groups) / count)] for k in range(count)}
    training = [recording for recording in recordings if key(recording) not in tested]
    test = [recording for recording in recordings if key(recording) in tested]
    return Split(training, test, f"{len(groups) - count} {unit} for training and {count} for test")


def split_corpus(recordings: Sequence[Recording]) -> Split:
    def folder(recording: Recording, up: int) -> str:
        return recording.entry.path.absolute().parents[up].name.lower()

    def is_dialect_sentence(recording: Recording) -> bool:
        return recording.alphabet.name == "timit" and recording.entry.stem.lower() in ("sa1", "sa2")

    core = [r for r in recordings if folder(r, 0) in _TIMIT_CORE_TEST]
    manual = [r for r in recordings if any(tier.name in ("PHO", "SAP") for tier in r.annotation.tiers)]
    if core and (region := [r for r in recordings if folder(r, 1) == "dr3" and folder(r, 0) not in _TIMIT_CORE_TEST]):
        split = Split(region, core, "the paper's split: dialect region 3 for training, and the core test set")
    elif manual:  # PhonDat2's names begin with three letters for the speaker.
        has_folders = len({recording.entry.speaker for recording in manual}) > 2
        split = _apart(manual, lambda r: r.entry.speaker if has_folders else r.entry.stem[:3].lower(), "speakers")
        split = Split(split.training, split.test, f"{split.description}; only sentences with a manual phone tier")
    elif all(_EMODB_NAME.fullmatch(recording.entry.stem) for recording in recordings):
        split = _apart(recordings, lambda r: r.entry.stem[:2], "speakers")
        training = [r for r in split.training if r.entry.stem[2:5] not in _EMODB_TEST_SENTENCES]
        test = [r for r in split.test if r.entry.stem[2:5] in _EMODB_TEST_SENTENCES]
        split = Split(training, test, f"{split.description}, with no sentence in both")
    elif len({recording.entry.speaker for recording in recordings}) > 1:
        split = _apart(recordings, lambda r: r.entry.speaker, "speakers")
    else:
        split = _apart(recordings, lambda r: str(r.entry.path), "recordings")
        split = Split(split.training, split.test, f"{split.description}, of one speaker, which flatters its own scores")
    test = [recording for recording in split.test if not is_dialect_sentence(recording)]
    if not (split.training and test):
        raise PalatoError("has too few recordings to split into a training and a test set")
    return Split(split.training, test, split.description)
