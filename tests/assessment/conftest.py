import numpy as np
import pytest

from palato.assessment.context import position_of
from palato.assessment.processes import load_rules, with_processes
from palato.assessment.records import RIGHT, UNSURE, WRONG, Sound
from palato.decoding import Evidence
from palato.decoding.sounds import stages
from palato.phones.features import FEATURES, feature_values


@pytest.fixture
def saying():
    """Rows from "k i" and "t i"; "-" is a deletion, and a phone with "?" after it is unsure."""

    def rows(word, target, heard=None, *, start=0.0, attempt=1, **columns):
        phones, sounds = target.split(), []
        for index, said in enumerate((heard or target).split()):
            verdict = UNSURE if said.endswith("?") else RIGHT if said == phones[index] else WRONG
            time = start + index / 10
            sounds.append(
                Sound(
                    word=word, attempt=attempt, position=position_of(phones, index), start=time, end=time + 0.1,
                    target=phones[index], heard=said.strip("?-"), score=0.5, verdict=verdict, sound=str(index + 1),
                    **columns,
                )
            )  # fmt: skip
        return with_processes(sounds, load_rules())

    return rows


@pytest.fixture
def spoken():
    """Made-up evidence from a model that hears the features of "t i _ t i" clearly; "_" is 0.4 s of pause."""

    def evidence(text):
        frames = []
        for phone in text.split():
            if phone == "_":
                frames += [[-6.0] + [0.0] * len(FEATURES)] * 40
                continue
            for stage in stages(phone):
                values = np.array([feature_values([stage.sound])[name] for name in FEATURES])
                frames += [[6.0, *np.nan_to_num(10 * values - 5)]] * (12 // len(stages(phone)))
        rows = np.array(frames, np.float32)
        return Evidence(0.01, rows[:, 0], FEATURES, rows[:, 1:])

    return evidence
