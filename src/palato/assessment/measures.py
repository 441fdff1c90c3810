"""The numbers that a sound's score rests on. All come from its own saying of its own word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from palato.assessment.context import context_of, traits_of
from palato.assessment.hearing import Hearing
from palato.assessment.rivals import Slot, deletion_cost, distance, substitution_cost
from palato.decoding import Step
from palato.decoding.searching import COST_STEP

# No frame says more than this against a sound, so that one click cannot decide.
_FLOOR = -10.0
_LONGEST_FRAMES = 40
_SPAN_MEASURES = ("mean", "peak", "low", "margin", "peak margin", "total margin", "pause", "length")
_KINDS = (
    "vowel", "plosive", "fricative", "affricate", "nasal", "approximant", "glide", "voiced", "sibilant", "dental",
    "bilabial", "velar", "close", "open", "tense",
)  # fmt: skip
_CONTEXTS = ("initial", "final", "cluster")
_SHARED = ("forced mean", "forced margin", "is error")
_OWN = (
    *(f"{fit} {name}" for fit in ("forced", "free") for name in _SPAN_MEASURES),
    "is error", "is deleted", "distance", "gain from deletion",
)  # fmt: skip
MEASURES = (
    *_OWN,
    *(f"{whose} {name}" for whose in ("previous", "next", "others'") for name in _SHARED),
    "word length", *_KINDS, *_CONTEXTS,
)  # fmt: skip


@dataclass(frozen=True)
class Measured:
    """`values` is (slots, `MEASURES`). `suspects` is each slot's likeliest error, with "" for a deletion."""

    values: np.ndarray
    suspects: Sequence[str]


@dataclass(frozen=True)
class _Tracks:
    """Log posteriors in each frame of a saying: of what is right for a slot, of its rivals, and of a pause."""

    right: np.ndarray
    rivals: np.ndarray
    pause: np.ndarray


def measure(hearing: Hearing) -> Measured:
    tracks = _tracks(hearing)
    own, suspects = [], []
    for index, slot in enumerate(hearing.slots):
        free, forced = hearing.free[index], hearing.forced[index]
        weight = hearing.evidence.step / COST_STEP
        gain = weight * _gain_from_deletion(tracks, index, forced.frames)
        spans = [
            _span_measures(tracks[index], step.frames, weight) for step in (forced, free if free.phone else forced)
        ]
        is_wrong = is_error(slot, free)
        apart = distance(slot.target, free.phone) if is_wrong and free.phone else 0
        own.append([*spans[0], *spans[1], is_wrong, is_wrong and not free.phone, apart, _squashed(gain)])
        suspects.append(free.phone if is_wrong else _runner_up(slot, tracks[index], free, gain, weight))
    phones = [slot.target for slot in hearing.slots]
    values = np.array(own, np.float32)
    return Measured(np.hstack([values, _neighbours(values), _description(phones)], dtype=np.float32), suspects)


def is_error(slot: Slot, step: Step) -> bool:
    return step.phone not in slot.accepted if step.phone else not slot.is_optional


def _tracks(hearing: Hearing) -> list[_Tracks]:
    phones = list(dict.fromkeys(["", *(phone for slot in hearing.slots for phone in slot.accepted + slot.rivals)]))
    posteriors = np.clip(hearing.evidence.log_posteriors(phones), _FLOOR, 0)
    columns = {phone: column for column, phone in enumerate(phones)}
    return [
        _Tracks(
            posteriors[:, [columns[phone] for phone in slot.accepted]].max(axis=1),
            posteriors[:, [columns[phone] for phone in slot.rivals]],
            posteriors[:, 0],
        )
        for slot in hearing.slots
    ]


def _squashed(total: float) -> float:
    """A sum over frames, with large values drawn in: a held sound is no surer than one of ordinary length."""
    return float(np.arcsinh(total / 4))


def _span_measures(tracks: _Tracks, frames: slice, weight: float) -> list[float]:
    """`_SPAN_MEASURES` for some frames, each of which counts for `weight` times 10 ms."""
    right, rivals = tracks.right[frames], tracks.rivals[frames]
    if not len(right):  # A sound that the dialect may leave out, and that was left out.
        return [0.0] * len(_SPAN_MEASURES)
    margins = right - rivals[:, rivals.sum(axis=0).argmax()]
    return [
        right.mean(),
        right.max(),
        right.min(),
        margins.mean(),
        (right - rivals.max(axis=1)).max(),
        _squashed(weight * margins.sum()),
        tracks.pause[frames].mean(),
        np.log(min(weight * len(right), _LONGEST_FRAMES)),
    ]


def _gain_from_deletion(tracks: Sequence[_Tracks], index: int, frames: slice) -> float:
    """How much better a sound's frames fit when its neighbours, or the pause at a word's edge, share them out."""
    pause = tracks[index].pause[frames]
    before = tracks[index - 1].right[frames] if index > 0 else pause
    after = tracks[index + 1].right[frames] if index + 1 < len(tracks) else pause
    best_split = np.cumsum(before - after).max(initial=0) + after.sum()
    return float(best_split - tracks[index].right[frames].sum())


def _runner_up(slot: Slot, tracks: _Tracks, step: Step, deletion_gain: float, weight: float) -> str:
    """The likeliest error for a sound that was heard as right."""
    gains = weight * (tracks.rivals[step.frames].sum(axis=0) - tracks.right[step.frames].sum())
    gains -= [substitution_cost(slot.target, phone) for phone in slot.rivals]
    if not slot.is_optional and deletion_gain - deletion_cost(slot) > gains.max():
        return ""
    return slot.rivals[int(gains.argmax())]


def _neighbours(own: np.ndarray) -> np.ndarray:
    """`_SHARED` of the previous sound, of the next, and on average of the word's others; zeros where there is none."""
    shared = own[:, [_OWN.index(name) for name in _SHARED]]
    nothing = np.zeros_like(shared[:1])
    others = (shared.sum(axis=0) - shared) / max(len(shared) - 1, 1)
    return np.hstack([np.vstack([nothing, shared[:-1]]), np.vstack([shared[1:], nothing]), others])


def _description(phones: Sequence[str]) -> np.ndarray:
    rows = []
    for index, phone in enumerate(phones):
        traits, context = traits_of(phone), context_of(phones, index)
        rows.append(
            [np.log(len(phones)), *(kind in traits for kind in _KINDS), *(name in context for name in _CONTEXTS)]
        )
    return np.array(rows)
