"""What each task asks of each frame: 1, 0, or NaN where a target does not apply or is not known."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from palato import timebase
from palato.corpus.loading import Recording
from palato.errors import PalatoError
from palato.palate.indices import INDICES
from palato.palate.layout import ELECTRODES
from palato.palate.typical import typical_contacts
from palato.phones.alphabets import SILENCE, UNTRANSCRIBED, Phone, is_pause
from palato.phones.features import FEATURES
from palato.tasks import TASKS

# The speech head can miss a silent closure at the edge of speech, so 120 ms around what it finds is kept.
_CLOSURE_FRAMES = 12
_MOSTLY = 0.5


def target_names(task: str, recordings: Sequence[Recording]) -> tuple[str, ...]:
    if task == "features":
        own = dict.fromkeys(name for r in recordings for name in r.alphabet.phone_map.own_features)
        if taken := own.keys() & {"time", "speech", "unfamiliar", *ELECTRODES, *INDICES}:
            raise PalatoError(
                f"the phone map's feature {min(taken)!r} has the name of another column of results; rename it"
            )
        return (*FEATURES, *own)
    return TASKS[task].targets


def frame_labels(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Each frame's label; None in a gap between labels, and where two speakers talk at once."""
    labels = np.full(len(times), None, object)
    voices = np.zeros(len(times), int)
    for speech in recording.annotation.speech:
        at = timebase.interval_at(
            times, [phone.start for phone in speech.phones], [phone.end for phone in speech.phones]
        )
        is_spoken = np.array([*(not is_pause(phone.label) for phone in speech.phones), False])[at]
        wins = is_spoken | ((at >= 0) & (voices == 0))
        labels[wins] = np.array([*(phone.label for phone in speech.phones), None], object)[at[wins]]
        voices += is_spoken
    labels[voices > 1] = None
    return labels


def _per_phone(
    recording: Recording, labels: np.ndarray, values: Callable[[Phone | None], Sequence[float]]
) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    table = [values(None if label is None else recording.alphabet.phone(label)) for label in numbers]
    return np.array(table, np.float32)[[numbers[label] for label in labels]]


def _feature_values(names: Sequence[str], phone: Phone | None) -> list[float]:
    known = phone.features if phone else {}
    return [known.get(name, np.nan) for name in names]


def _speech_value(phone: Phone | None) -> list[float]:
    if phone is None or phone is UNTRANSCRIBED:
        return [np.nan]
    return [0.0 if phone is SILENCE else 1.0]


def frame_targets(
    task: str,
    names: Sequence[str],
    recording: Recording,
    times: np.ndarray,
    step: float,
    silence: str,
    hear_speech: Callable[[], np.ndarray],
) -> np.ndarray:
    """Float32 (frames, targets).

    Only EPG has targets in silence; `silence` drops "all" of it, only the "edges" or "none". Where labels do not say
    what is silent, `hear_speech` says which of the recording's frames of 10 ms are speech.
    """
    labels = frame_labels(recording, times)
    if task == "features":
        return _per_phone(recording, labels, functools.partial(_feature_values, names))
    if task == "speech":
        return _per_phone(recording, labels, _speech_value)
    if task == "typical-palate":
        contacts, is_kept = _typical(recording, labels, times, step)
    else:
        assert recording.epg is not None
        epg = recording.epg
        nearest = timebase.nearest_frame(epg.times, times)
        contacts, is_kept = epg.contacts[nearest], np.abs(epg.times[nearest] - times) <= epg.step / 2 + 1e-6
        if silence != "none":
            is_kept &= _is_speech(recording, labels, times, silence, hear_speech)
    return np.where(is_kept[:, None], contacts, np.float32("nan"))


def _typical(recording: Recording, labels: np.ndarray, times: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    segments: list[tuple[float, float, frozenset[str]]] = []
    for start, end, label in recording.annotation.phones:
        parts = phone.segments if (phone := recording.alphabet.phone(label)) else ()
        edges = np.linspace(start, end, len(parts) + 1).tolist()
        segments += zip(edges, edges[1:], parts, strict=False)
    is_known = _per_phone(recording, labels, lambda phone: [bool(phone and phone.segments)])[:, 0] > 0
    return typical_contacts(segments or [(0, 0, frozenset())], times, step), is_known


def _is_speech(
    recording: Recording, labels: np.ndarray, times: np.ndarray, silence: str, hear_speech: Callable[[], np.ndarray]
) -> np.ndarray:
    is_labelled = np.array([label is not None for label in labels])
    is_speech = np.array([label is not None and not is_pause(label) for label in labels])
    # Labels that cover only a small part of the recording say nothing of the rest: a gap is not silence.
    if sum(end - start for start, end, _ in recording.annotation.phones) < _MOSTLY * recording.seconds:
        near_speech = np.convolve(np.pad(hear_speech(), _CLOSURE_FRAMES), np.ones(2 * _CLOSURE_FRAMES + 1), "valid") > 0
        is_speech |= (
            ~is_labelled & near_speech[timebase.nearest_frame(timebase.frame_times(len(near_speech), 0.01), times)]
        )
    if silence == "edges":
        return np.maximum.accumulate(is_speech) & np.maximum.accumulate(is_speech[::-1])[::-1]
    return is_speech
