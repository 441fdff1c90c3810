"""The model card's figures on what a therapist records: held sounds, children, and a live voice.

    PALATO_DATA=../shared/data uv run python benchmarks/clinic.py [PART...]

The parts are held, children, spliced and live. The children are speechocean's held-out ones.
"""

import functools
import sys
from collections import defaultdict

import numpy as np
from accuracy import MODELS, agreed, analyses, corpus, show
from agreed import DATA, TUNING_SPEAKERS, held_out_speakers
from speechocean import RIGHT_MARK, sentences

import palato
from palato.analysis import from_rows
from palato.decoding import align
from palato.formats.audio import open_audio
from palato.frontends.spectra import loudness
from palato.machine import threaded
from palato.phones.alphabets import Alphabet
from palato.timebase import RATE, frame_times
from palato.training.examples import sound_of

HELD = {
    "buzzphonics": {"s": "s", "sh": "ʃ", "f": "f", "z": "z", "m": "m", "ee": "i", "oo": "u", "ar": "ɑ", "or": "o"},
    "talon": {"hiss": "s", "shh": "ʃ", "fff": "f", "oh": "o"},
}
# The features that must all be right in a frame. They are those that tell these sounds from one another.
CONSONANT_FEATURES = ("vocalic", "sonorant", "nasal", "voiced", "strident", "labial", "coronal", "anterior")
VOWEL_FEATURES = ("vocalic", "sonorant", "nasal", "voiced", "low", "back")
LOUD_DB = 12  # A loud frame is within this of the recording's loudest twentieth.
CONSONANTS = "p b t d k ɡ tʃ dʒ f v θ ð s z ʃ ʒ h m n ŋ l ɹ w j".split()  # noqa: SIM905


def streamed(samples, model):
    """The analysis of a voice that arrives 20 ms at a time."""
    stream = palato.Stream(RATE, model)
    parts = [stream.push(samples[start : start + 320]) for start in range(0, len(samples), 320)]
    parts.append(stream.finish())
    rows = np.vstack(
        [np.column_stack([part.log_odds, part.other_heads["phones"].log_odds, part.unfamiliar]) for part in parts]
    )
    return from_rows(rows, frame_times(len(rows), stream.model.step), stream.model)


def ways_to_hear():
    for model in MODELS:
        yield model, functools.partial(palato.analyze, rate=RATE, model=model)
        yield f"{model}, live", functools.partial(streamed, model=model)


def held():
    for name, hear in ways_to_hear():
        shares, speech = {}, []
        for folder, sounds in HELD.items():
            for stem, symbol in sounds.items():
                samples = open_audio(next((DATA / "drills" / folder).glob(f"{stem}.*"))).samples()
                result, levels = hear(samples), loudness(samples)
                is_loud = levels > np.quantile(levels, 0.95) - LOUD_DB
                values, is_right = Alphabet("ipa").phone(symbol).features, result.is_speech.copy()
                for feature in VOWEL_FEATURES if values["vocalic"] else CONSONANT_FEATURES:
                    if not np.isnan(values[feature]):
                        is_right &= (result[feature] > 0.5) == values[feature]
                shares[stem] = is_right[is_loud].mean()
                speech.append(result.is_speech[is_loud].mean())
        each = ", ".join(f"{stem} {share:.0%}" for stem, share in shares.items())
        print(f"{name}: {np.mean(speech):.1%} speech, {np.mean(list(shares.values())):.1%} right ({each})", flush=True)


@functools.cache
def initial_consonants():
    """Each child's sentence with the consonants that begin a word before a vowel, and that all experts passed."""

    def one(sentence):
        samples = sentence.samples()
        found = [
            word.phones[0]
            for word in align(palato.analyze(samples, RATE, model=MODELS[0]).evidence, sentence.words).words
            if sentence.marks[word.number][0] == RIGHT_MARK
            and len(word.phones) > 1
            and word.phones[0].label in CONSONANTS
            and word.phones[1].label not in CONSONANTS
        ]
        return sentence.speaker, samples, found

    speakers = held_out_speakers()
    return list(threaded(one, [each for each in sentences() if each.is_child and each.speaker in speakers]))


def named(result, start, end):
    return result.evidence.part(result.frames_in(start, end)).best_phone(CONSONANTS)


def children():
    for name, hear in ways_to_hear():
        is_named, is_placed = [], defaultdict(list)
        tokens = initial_consonants()
        if "live" in name:
            tokens = [each for each in tokens if {"k", "t"} & {phone.label for phone in each[2]}]
        results = threaded(hear, [samples for _, samples, _ in tokens])
        for (_, _, phones), result in zip(tokens, results, strict=True):
            for start, end, label, *_ in phones:
                is_named.append(named(result, start, end) == label)
                if label in ("k", "t"):
                    frames = result.frames_in(start, end)
                    is_back = result["dorsal"][frames].mean() > result["coronal"][frames].mean()
                    is_placed[label].append(is_back == (label == "k"))
        places = ", ".join(f"/{label}/ {np.mean(own):.1%} of {len(own)}" for label, own in sorted(is_placed.items()))
        consonants = "" if "live" in name else f"; {np.mean(is_named):.1%} of {len(is_named)} consonants named"
        print(f"{name}: dorsal against coronal is right in {places}{consonants}", flush=True)


def spliced():
    """Each /k/ is replaced by up to three of the same child's /t/s."""
    donors = defaultdict(list)
    for speaker, samples, phones in initial_consonants():
        donors[speaker] += [samples[round(p.start * RATE) : round(p.end * RATE)] for p in phones if p.label == "t"]
    rng, trials = np.random.default_rng(0), []
    for speaker, samples, phones in initial_consonants():
        for start, end, *_ in (phone for phone in phones if phone.label == "k"):
            for at in rng.permutation(len(donors[speaker]))[:3]:
                donor = donors[speaker][at]
                changed = np.concatenate([samples[: round(start * RATE)], donor, samples[round(end * RATE) :]])
                trials.append((changed, start, start + len(donor) / RATE))
    for model in MODELS:
        results = palato.analyze([samples for samples, _, _ in trials], RATE, model=model)
        heard = [named(result, *trial[1:]) for result, trial in zip(results, trials, strict=True)]
        print(f"{model}: a spliced /t/ is named t in {heard.count('t')} and k in {heard.count('k')} of {len(heard)}")


def live():
    timit = [recording for recording in corpus("timit") if recording.entry.speaker not in TUNING_SPEAKERS]
    for model in MODELS:
        show(f"{model}, from a file", agreed(timit, analyses(model, timit)))
        results = threaded(functools.partial(streamed, model=model), map(sound_of, timit))
        show(f"{model}, live", agreed(timit, list(results)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("held", "children", "spliced", "live"):
        globals()[part]()
