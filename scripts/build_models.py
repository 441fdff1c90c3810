"""Rebuild the bundled models from the sets that may train a shipped model.

    PALATO_DATA=../shared/data uv run python scripts/build_models.py [light] [default]

Russian comes from Debian's festvox-ru, or from the folder in FESTVOX_RU.
"""

import logging
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from realign import realigned

from palato.corpus import augment
from palato.corpus.discovery import Reading
from palato.corpus.loading import Corpus, load_corpus
from palato.model.loading import BUNDLED, FOLDER
from palato.model.model import Model
from palato.model.recipe import load_recipe
from palato.timebase import RATE
from palato.training.examples import collect
from palato.training.fitting import fit_head

DATA = Path(os.environ.get("PALATO_DATA", "../shared/data"))
RUSSIAN = os.environ.get("FESTVOX_RU", "/usr/share/festival/voices/russian/msu_ru_nsh_clunits")
READING = Reading(phone_map=Path(__file__).with_name("disputed.tsv"))
PROVENANCE = {
    "languages": ["English", "German", "Russian"],
    "licences": [
        "the model: GPL-3.0-or-later",
        "LibriSpeech: CC BY 4.0, Vassil Panayotov (openslr.org/12)",
        "Mozilla Common Voice 6.1, English and German: CC0",
        "EmoDB: CC0, Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss (Interspeech 2005)",
        "festvox-ru: BSD-like, copyright 2005 Nickolay V. Shmyrev",
    ],
    "about": "LibriSpeech and Common Voice are model-labelled; EmoDB was labelled by its own phoneticians, and "
    "festvox-ru comes with its labels. The speech head also learned from made-up noise.",
}
REDUCED_SECONDS = 0.075
NOISE_CLIPS = 150
OWN = {"default": {"copies": 2, "max_frames": 1_000_000, "epochs": 2}, "light": {}}


def with_reduced_vowels(recording):
    """Without stress marks, ARPAbet's ah is also every reduced vowel; the short ones get a label of their own."""
    speech = recording.annotation.speech[0]
    phones = [
        p._replace(label="ax") if p.label == "ah" and p.end - p.start < REDUCED_SECONDS else p for p in speech.phones
    ]
    return replace(recording, annotation=replace(recording.annotation, speech=[replace(speech, phones=phones)]))


def speech():
    aligned = load_corpus(
        [DATA / name for name in ("librispeech", "commonvoice-en", "commonvoice-de")], "features", READING
    )
    german, russian = (load_corpus(folder, "features", READING).recordings for folder in (DATA / "emodb", RUSSIAN))
    # A tenth of the one Russian voice keeps it from outweighing the other speakers.
    return [*realigned([with_reduced_vowels(recording) for recording in aligned.recordings]), *german, *russian[::10]]


def silences(folder):
    """Clips without speech, for the speech head: noise of many colours and levels, clicks, and digital silence."""
    rng = np.random.default_rng(0)
    for number in range(NOISE_CLIPS):
        count = int(rng.uniform(0.3, 4) * RATE)
        samples = augment.noise(count, rng) * 10 ** rng.uniform(-4.5, -1.3) * (number % 15 != 0)
        if number % 4 == 0:
            samples[rng.integers(count, size=2)] = rng.uniform(-0.9, 0.9)
        if number % 5 == 0:
            samples[: rng.integers(count)] = 0
        soundfile.write(Path(folder, f"{number}.wav"), samples, RATE)
        Path(folder, f"{number}.tsv").write_text(f"0\t{count / RATE}\tsil\n", encoding="utf-8")
    return load_corpus(folder, "speech").recordings


def build(name, recordings, quiet):
    # With this much data, a softer margin and fewer support vectors lose nothing and analyse faster.
    recipe = replace(load_recipe(name), C=0.3, max_support=256, **OWN[name])
    recipes = {
        "speech": replace(
            recipe,
            projection=(128, 32),
            epochs=2,
            max_support=128,
            balance=0.0,
            smoothing_ms=12.0 if name == "default" else 8.0,
        ),
        "features": recipe,
        "typical-palate": replace(recipe, projection=(384, 64), epochs=recipe.epochs, balance=0.15, smoothing_ms=8.0),
    }
    examples = collect(Corpus([*recordings, *quiet]), recipe, list(recipes))
    heads = [fit_head(examples, task, own) for task, own in recipes.items()]
    Model(tuple(replace(head, provenance={**head.provenance, **PROVENANCE}) for head in heads)).save(
        FOLDER / f"{name}.safetensors"
    )
    for head in heads:
        logging.info("%s, %s: %s", name, head.task, head.provenance["scores"])


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with tempfile.TemporaryDirectory() as scratch:
        recordings, quiet = speech(), silences(scratch)
        for name in sys.argv[1:] or BUNDLED[::-1]:
            build(name, recordings, quiet)
