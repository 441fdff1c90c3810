"""Practice: a voice's newest frame and the sound that it is holding, and the targets to choose from."""

from collections import Counter, deque
from typing import Any

import numpy as np

from palato.analysis.live import Stream
from palato.assessment.context import is_consonant
from palato.assessment.rivals import inventory_of
from palato.model.model import Model
from palato.palate.typical import typical_pattern
from palato.phones import ipa
from palato.views.page import frame_bytes

# A sound is named once most of this long a stretch is speech: long enough to be steady, and no longer than a "k".
_HEARD_SECONDS = 0.2
_LEAST_SPEECH = 0.6


def phones_of(language: str) -> list[str]:
    """A language's sounds, the consonants first."""
    return sorted(inventory_of(language or None), key=lambda phone: (not is_consonant(phone), phone))


def typical_palate(phone: str) -> list[bool] | None:
    segments = ipa.parse(phone)
    return typical_pattern(segments[-1]).tolist() if segments else None


class Listener:
    def __init__(self, rate: float, model: Model, language: str) -> None:
        self._stream = Stream(rate, model)
        # A diphthong cannot be held, and would match either of its vowels.
        self._phones = [phone for phone in phones_of(language) if len(ipa.parse(phone) or ()) == 1]
        # For each of the latest frames, each phone's log probability; None where there was no speech.
        self._recent: deque[np.ndarray | None] = deque(maxlen=round(_HEARD_SECONDS / model.step))
        self._heard = ""
        self._frames_heard: Counter[str] = Counter()

    def hear(self, samples: np.ndarray) -> dict[str, Any]:
        """The newest frame's bytes and the sound heard, if these samples complete a frame."""
        frames = self._stream.push(samples)
        if not len(frames):
            return {}
        scores = frames.evidence.log_posteriors(self._phones)
        self._recent.extend(row if is_speech else None for row, is_speech in zip(scores, frames.is_speech, strict=True))
        spoken = [row for row in self._recent if row is not None]
        is_held = len(spoken) * frames.step >= _LEAST_SPEECH * _HEARD_SECONDS
        if is_held:
            self._heard = self._phones[np.sum(spoken, axis=0).argmax()]
            self._frames_heard[self._heard] += len(frames)
        elif self._frames_heard:
            # A sound's last moment is often like another, so what stays in view is the one that was heard longest.
            self._heard = self._frames_heard.most_common(1)[0][0]
            self._frames_heard.clear()
        return {"frame": frame_bytes(frames)[-1].tolist(), "heard": self._heard, "isHeld": is_held}
