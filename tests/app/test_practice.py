"""The sound that practice names."""

import numpy as np
import pytest

from palato import load_model
from palato.app.practice import Listener


@pytest.mark.parametrize(("start", "end", "phone"), [(2.82, 2.95, "s"), (3.4, 3.58, "ʃ")])
def test_a_held_sound_is_named_and_its_name_stays_after_it(speech, start, end, phone):
    sound, pause = speech[round(start * 16_000) : round(end * 16_000)], np.tile(speech[:2400], 4)
    samples = np.concatenate([pause, np.tile(np.r_[sound, sound[::-1]], 2), pause])
    listener = Listener(16_000, load_model("light"), "en-us")
    answers = list(filter(None, map(listener.hear, np.array_split(samples, len(samples) // 320))))
    assert (answers[0]["heard"], answers[0]["isHeld"]) == ("", False)
    assert phone in [answer["heard"] for answer in answers if answer["isHeld"]]
    assert (answers[-1]["heard"], answers[-1]["isHeld"]) == (phone, False)
