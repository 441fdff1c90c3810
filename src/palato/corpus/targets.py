"""What each task asks of each frame: 1, 0, or NaN where a target does not apply or is not known."""

import functools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from palato import timebase
from palato.corpus.loading import Recording
from palato.errors import PalatoError
from palato.formats.labels import Interval
from palato.palate.indices import INDICES
from palato.palate.layout import ELECTRODES
from palato.palate.typical import typical_contacts
from palato.phones.alphabets import SILENCE, UNTRANSCRIBED, Phone, is_pause
from palato.phones.features import FEATURES
from palato.tasks import TASKS

# The speech head can miss a silent closure at the edge of speech, so 120 ms around what it finds is kept.
_HEARD_STEP, _CLOSURE_FRAMES = 0.01, 12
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


def _frame_places(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Each frame's place among all labels, one speaker's after another's.

    It is -1 in a gap between labels, and where two speakers talk at once.
    """
    places, voices, earlier = np.full(len(times), -1), np.zeros(len(times), int), 0
    for speech in recording.annotation.speech:
        starts, ends = [phone.start for phone in speech.phones], [phone.end for phone in speech.phones]
        at = timebase.interval_at(times, starts, ends)
        is_spoken = np.array([*(not is_pause(phone.label) for phone in speech.phones), False])[at]
        wins = is_spoken | ((at >= 0) & (voices == 0))
        places[wins] = earlier + at[wins]
        voices += is_spoken
        earlier += len(speech.phones)
    places[voices > 1] = -1
    return places


def frame_labels(recording: Recording, times: np.ndarray) -> np.ndarray:
    """Each frame's label; None in a gap between labels, and where two speakers talk at once."""
    labels = [phone.label for speech in recording.annotation.speech for phone in speech.phones]
    return np.array([*labels, None], object)[_frame_places(recording, times)]


def _meanings(recording: Recording) -> Iterator[tuple[Interval, Phone | None]]:
    """In the order of `_frame_places`. A label's meaning can depend on the one before, as in pinyin."""
    for speech in recording.annotation.speech:
        yield from zip(speech.phones, recording.alphabet.phones([phone.label for phone in speech.phones]), strict=True)


def _per_phone(
    recording: Recording, times: np.ndarray, values: Callable[[Phone | None], Sequence[float]]
) -> np.ndarray:
    table = [*(values(phone) for _, phone in _meanings(recording)), values(None)]
    return np.array(table, np.float32)[_frame_places(recording, times)]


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
    if task == "features":
        return _per_phone(recording, times, functools.partial(_feature_values, names))
    if task == "speech":
        return _per_phone(recording, times, _speech_value)
    if task == "typical-palate":
        contacts, is_kept = _typical(recording, times, step)
    else:
        assert recording.epg is not None
        epg = recording.epg
        nearest = timebase.nearest_frame(epg.times, times)
        contacts, is_kept = epg.contacts[nearest], np.abs(epg.times[nearest] - times) <= epg.step / 2 + 1e-6
        if silence != "none":
            is_kept &= _is_speech(recording, times, silence, hear_speech)
    return np.where(is_kept[:, None], contacts, np.float32("nan"))


def _typical(recording: Recording, times: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    segments: list[tuple[float, float, frozenset[str]]] = []
    for (start, end, _), phone in sorted(_meanings(recording), key=lambda pair: pair[0]):
        parts = phone.segments if phone else ()
        edges = np.linspace(start, end, len(parts) + 1).tolist()
        segments += zip(edges, edges[1:], parts, strict=False)
    is_known = _per_phone(recording, times, lambda phone: [bool(phone and phone.segments)])[:, 0] > 0
    return typical_contacts(segments or [(0, 0, frozenset())], times, step), is_known


def _is_speech(
    recording: Recording, times: np.ndarray, silence: str, hear_speech: Callable[[], np.ndarray]
) -> np.ndarray:
    labels = frame_labels(recording, times)
    is_labelled = np.array([label is not None for label in labels])
    is_speech = np.array([label is not None and not is_pause(label) for label in labels])
    # Labels that cover only a small part of the recording say nothing of the rest: a gap is not silence.
    if sum(end - start for start, end, _ in recording.annotation.phones) < _MOSTLY * recording.seconds:
        near_speech = np.convolve(np.pad(hear_speech(), _CLOSURE_FRAMES), np.ones(2 * _CLOSURE_FRAMES + 1), "valid") > 0
        heard_times = timebase.frame_times(len(near_speech), _HEARD_STEP)
        is_speech |= ~is_labelled & near_speech[timebase.nearest_frame(heard_times, times)]
    if silence == "edges":
        return np.maximum.accumulate(is_speech) & np.maximum.accumulate(is_speech[::-1])[::-1]
    return is_speech
