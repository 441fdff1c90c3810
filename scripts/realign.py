"""Moving the boundaries of model-labelled phones to where the sound changes.

An aligner's boundaries lean in ways that depend on the neighbouring phones, and a model with a wide context learns
those habits. A phone classifier that hears only 15 ms cannot, so aligning with it pulls each boundary to the acoustic
edge. The results are model-labelled, like the labels that they start from.
"""

from dataclasses import replace

import numpy as np

from palato import timebase
from palato.corpus.targets import frame_labels
from palato.formats.labels import Interval
from palato.frontends import Cepstra
from palato.frontends.blocks import all_rows
from palato.machine import threaded
from palato.model.head import project
from palato.training.examples import sound_of
from palato.training.projection import learn_projection

NARROW = Cepstra(window_ms=15, frames_before=0)
REACH, SHORTEST, PULL = 10, 3, 0.3


def _rows(recording):
    rows = all_rows(NARROW, sound_of(recording))
    return (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-6)


def _name(recording, label):
    phone = recording.alphabet.phone(label) if label is not None else None
    return phone.ipa.replace("ː", "") if phone else "unknown"


def _scorer(recordings, rows, names, step):
    """A function from rows to each phone's log-likelihood ratio."""
    classes = [
        [
            names.index(_name(recording, label))
            for label in frame_labels(recording, timebase.frame_times(len(own), step))
        ]
        for recording, own in zip(recordings, rows, strict=True)
    ]
    X, Y = np.concatenate(rows)[::2], np.eye(len(names), dtype=np.float32)[np.concatenate(classes)[::2]]
    *layers, (weight, bias) = learn_projection(X.__getitem__, Y, (256, 64), 3, 0.1, lambda _: None)
    prior = np.log(Y.mean(axis=0) + 1e-5)
    return lambda own: -np.logaddexp(0, -(project(layers, own) @ weight + bias)) - prior


def _aligned(recording, original, scores, names, step):
    """The best boundaries within REACH frames of the `original` recording's, by dynamic programming."""
    phones = original.annotation.phones
    totals = np.vstack([np.zeros(len(names)), np.cumsum(scores, axis=0)])
    shifts = np.arange(-REACH, REACH + 1)
    places, best, trail = np.array([min(round(phones[0].start / step), len(scores))]), np.zeros(1), []
    for phone in phones:
        moves = shifts if phone is not phones[-1] else np.zeros(1, int)
        ends = np.clip(round(phone.end / step) + moves, 0, len(scores))
        total = totals[:, names.index(_name(recording, phone.label))]
        options = (
            (best - total[places])[:, None] + total[ends] - 1e4 * np.maximum(SHORTEST - (ends - places[:, None]), 0)
        )
        trail.append((places, options.argmax(axis=0)))
        places, best = ends, options.max(axis=0) - PULL * np.abs(moves)
    at, edges = 0, [places[0]]
    for starts, choices in reversed(trail):
        at = choices[at]
        edges.append(starts[at])
    times = (np.array(edges[::-1]) * step).tolist()
    moved = [Interval(start, end, phone.label) for start, end, phone in zip(times, times[1:], phones, strict=False)]
    speech = [replace(recording.annotation.speech[0], phones=moved)]
    return replace(recording, annotation=replace(recording.annotation, speech=speech))


def realigned(recordings):
    rows = list(threaded(lambda recording: _rows(recording), recordings))
    names = sorted({"unknown", *(_name(r, phone.label) for r in recordings for phone in r.annotation.phones)})
    current = recordings
    for _ in range(3):
        score = _scorer(current, rows, names, NARROW.step)
        current = [
            _aligned(recording, original, score(own), names, NARROW.step)
            for recording, original, own in zip(current, recordings, rows, strict=True)
        ]
    return current
