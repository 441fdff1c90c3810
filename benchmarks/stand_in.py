"""A stand-in for MOCHA-TIMIT at full size: 460 utterances of real Russian speech with made-up contacts.

    uv run python benchmarks/stand_in.py FESTVOX_RU_FOLDER stand-in

It measures how long the 2004 experiment takes, never how accurate it is. The contacts are the typical palate of the
labels, with slow noise so that they are about as hard to learn as measured ones.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from palato import timebase
from palato.corpus.loading import load_corpus
from palato.corpus.targets import frame_targets
from palato.palate.layout import ELECTRODES, to_grid
from palato.training.examples import sound_of

SECONDS, STEP = 3.05, 0.005


def made_up_contacts(recording, frames, rng):
    """Boolean (frames, 62) at 5 ms."""
    times = timebase.frame_times(frames, STEP)
    typical = np.nan_to_num(frame_targets("typical-palate", ELECTRODES, recording, times, STEP, "all", None))
    noise = timebase.smooth(rng.normal(size=typical.shape), 6)
    return timebase.smooth(typical, 3) + noise > 0.5


def main(source, folder):
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    for number, recording in enumerate(load_corpus(source, "typical-palate").recordings[:460], 1):
        path = folder / f"made0_{number:03}.wav"
        soundfile.write(path, sound_of(recording)[: int(SECONDS * timebase.RATE)], timebase.RATE, format="NIST")
        phones = [phone for phone in recording.annotation.phones if phone.start < SECONDS]
        path.with_suffix(".lab").write_text(
            "".join(f"{a:.3f} {min(b, SECONDS):.3f} {label}\n" for a, b, label in phones), encoding="ascii"
        )
        contacts = made_up_contacts(recording, int(SECONDS / STEP + 0.5), rng)
        rows = np.packbits(to_grid(contacts), axis=2)[:, ::-1, 0]
        np.c_[rows, np.zeros((len(rows), 4), np.uint8)].tofile(path.with_suffix(".epg"))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
