"""What a model would output for a script of (IPA phone, or "" for a pause; seconds)."""

import numpy as np

from palato.decoding import Evidence
from palato.decoding.sounds import PAUSE, common_sounds, stages
from palato.phones.features import FEATURES, feature_values
from palato.pronunciation import Word

SURE = 6.0


def word(spelling, *others):
    """Each letter is a phone."""
    return Word(spelling, tuple(map(tuple, (spelling, *others))), False)


def said(text, seconds=0.08):
    """A script with each letter as a phone, and a pause for each `_`. Spaces take no time."""
    return [("", 0.3) if letter == "_" else (letter, seconds) for letter in text.replace(" ", "")]


def hear(script, *, step=0.01, features=FEATURES, has_traits=False, noise=0.0):
    sounds, counts = [], []
    for phone, seconds in script:
        parts = [stage.sound for stage in stages(phone)] if phone else [PAUSE]
        sounds += parts
        counts += np.diff(np.linspace(0, round(seconds / step), len(parts) + 1).round()).astype(int).tolist()
    rng = np.random.default_rng(0)

    def frames(row_of):
        rows = {sound: row_of(sound) for sound in set(sounds)}
        values = np.repeat(np.array([rows[sound] for sound in sounds], np.float32), counts, axis=0)
        return values + noise * rng.standard_normal(values.shape, np.float32)

    speech = frames(lambda sound: -SURE if sound == PAUSE else SURE)
    odds = frames(lambda sound: [np.nan_to_num(SURE * (2 * feature_values([sound])[name] - 1)) for name in features])
    if not has_traits:
        return Evidence(step, speech, features, odds)
    names = sorted(PAUSE.union(*common_sounds()))
    traits = frames(lambda sound: [SURE / 2 if name in sound else -SURE / 2 for name in names])
    return Evidence(step, speech, features, odds, names, traits.astype(np.float16))
