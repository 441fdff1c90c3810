"""Every figure of the model card.

    PALATO_DATA=../shared/data uv run python benchmarks/accuracy.py [PART...]

The parts are bundled, nasals, features, robustness, palate, epg, papers and hearing.
The bundled models never trained on what they are scored on here. The parts `epg`, `papers` and `hearing` train models
of their own, on other speakers than they test.
"""

import functools
import itertools
import sys
from dataclasses import replace

import numpy as np
from agreed import (
    DATA,
    TUNING_LANGUAGES,
    TUNING_SPEAKERS,
    agreed_features,
    agreed_score,
    agreed_truth,
    without_shared_sentences,
)

import palato
from palato.corpus import augment
from palato.corpus.loading import Corpus, load_corpus
from palato.experiments.protocols import split_corpus
from palato.machine import threaded
from palato.palate.layout import ROW
from palato.phones.features import FEATURES
from palato.timebase import RATE, nearest_frame
from palato.training.examples import collect, sound_of
from palato.training.fitting import fit_head

MODELS = ("default", "light")
# The models also learned Greek, from other speakers.
KNOWN_LANGUAGES = (*TUNING_LANGUAGES, "ell")


@functools.cache
def corpus(name):
    return without_shared_sentences(load_corpus(DATA / name, "epg" if "epg" in name else "features").recordings)


def analyses(model, recordings, change=lambda samples: samples):
    return list(threaded(lambda recording: palato.analyze(change(sound_of(recording)), RATE, model=model), recordings))


def agreed(recordings, results, speed=1.0):
    truth = np.vstack([agreed_truth(r, result.times * speed) for r, result in zip(recordings, results, strict=True)])
    return agreed_score(
        truth, np.vstack([np.column_stack([result[name] for name in agreed_features()[0]]) for result in results])
    )


def show(what, score):
    print(f"{what}: {score[0]:.2f} / {score[1]:.2f}, calibration error {score[2]:.3f}", flush=True)


def bundled():
    for model in MODELS:
        for name in ("timit", "voxangeles"):
            pairs = list(zip(corpus(name), analyses(model, corpus(name)), strict=True))
            fresh = [pair for pair in pairs if pair[0].entry.speaker not in TUNING_SPEAKERS + KNOWN_LANGUAGES]
            show(f"{model}, {name}", agreed(*zip(*pairs, strict=True)))
            show(f"{model}, {name} without what was tuned or trained on", agreed(*zip(*fresh, strict=True)))
            flagged = [flag.split(":")[0] for _, result in pairs for flag in result.flags]
            print(f"  flags on {len(pairs)} recordings:", {flag: flagged.count(flag) for flag in set(flagged)})


def nasals():
    def is_vowel(recording, label, *, is_nasal):
        phone = recording.alphabet.phone(label)
        segments = phone.segments if phone else ()
        return bool(segments) and all("vowel" in own and ("nasalised" in own) == is_nasal for own in segments)

    recordings = [each for each in corpus("voxangeles") if each.entry.speaker not in KNOWN_LANGUAGES]
    for model in MODELS:
        results = analyses(model, recordings)
        for kind in ("nasal", "oral"):
            found = [
                result["nasal"][result.frames_in(start, end)].mean() > 0.5
                for recording, result in zip(recordings, results, strict=True)
                for start, end, label in recording.annotation.phones
                if is_vowel(recording, label, is_nasal=kind == "nasal")
            ]
            print(f"{model}: {sum(found)} of {len(found)} {kind} vowels come out nasal ({np.mean(found):.1%})")


def features():
    from palato.evaluation import tally, total

    columns = [
        total(tally(palato.load_model(model).head("features"), corpus(name), Corpus([]))).scores()
        for model in MODELS
        for name in ("timit", "voxangeles")
    ]
    for k, feature in enumerate(FEATURES):
        cells = [
            " / ".join(f"{100 * own[score][k]:.1f}" for score in ("accuracy", "f1_plus", "f1_minus")) for own in columns
        ]
        print(f"| {feature} | " + " | ".join("–" if "nan" in cell else cell for cell in cells) + " |")


def robustness():
    timit = corpus("timit")

    def noisy(samples):
        return augment.with_noise(samples, np.random.default_rng(0).standard_normal(len(samples)), 15)

    def clicked(samples):
        return np.r_[samples, np.zeros(1600), np.full(8, 0.99), np.zeros(1600)].astype(np.float32)

    for model in MODELS:
        show(f"{model}, timit at 8 kHz", agreed(timit, analyses(model, timit, augment.narrowband)))
        show(f"{model}, timit with white noise at 15 dB", agreed(timit, analyses(model, timit, noisy)))
        show(
            f"{model}, timit raised by 30%",
            agreed(timit, analyses(model, timit, lambda x: augment.faster(x, 1.3)), 1.3),
        )
        plain = analyses(model, timit)
        changes = {
            "200 ms of silence first": (lambda x: np.pad(x, (3200, 0)), 20),
            "200 ms of room noise first": (lambda x: np.r_[np.resize(x[:800], 3200), x], 20),
            "-20 dB": (lambda x: x / 10, 0),
            "a click": (clicked, 0),
        }
        for name, (change, skipped) in changes.items():
            pairs = zip(plain, analyses(model, timit, change), strict=True)
            flips = np.vstack(
                [((a.log_odds > 0) != (b.log_odds[skipped:][: len(a)] > 0))[a.is_speech] for a, b in pairs]
            )
            print(
                f"{model}, {name}: flips {flips[:, 1:20].mean():.2%} of features, "
                f"{flips[:, 20:].mean():.2%} of electrodes"
            )


def palate():
    for model in MODELS:
        for name in ("epg/english-phrase", "epg/german-dorsal"):
            pairs = list(zip(corpus(name), analyses(model, corpus(name)), strict=True))
            truth = np.vstack([r.epg.contacts for r, _ in pairs])
            said = np.vstack([result.contacts[nearest_frame(result.times, r.epg.times)] for r, result in pairs])
            front, back = (
                np.corrcoef(truth[:, rows].sum(axis=1), said[:, rows].sum(axis=1))[0, 1] for rows in (ROW < 3, ROW >= 5)
            )
            print(
                f"{model}, typical palate on {name}: {(truth == said).mean():.1%} right; "
                f"r = {front:.2f} in rows 1-3, {back:.2f} in rows 6-8"
            )


def epg():
    for recipe in ("toutios2004", *MODELS):
        scores = palato.evaluate(recipe, DATA / "epg/german-dorsal", folds=5)["tasks"]["epg"]
        print(
            f"{recipe}, five folds:",
            {name: scores[name] for name in ("accuracy", "mean_palate_per_label", "chance")},
            flush=True,
        )


@functools.cache
def split(name):
    return split_corpus(corpus(name))


@functools.cache
def trained(recipe, name):
    recipe = palato.load_recipe(recipe)
    recipe = replace(recipe, max_frames=recipe.max_frames or 25_000)
    return palato.Model((fit_head(collect(Corpus(split(name).training), recipe, ["features"]), "features", recipe),))


def papers():
    for source, target in (*itertools.product(("timit", "emodb"), repeat=2), ("librispeech", "librispeech")):
        test = split(target).test
        paper, ours = (agreed(test, analyses(trained(recipe, source), test)) for recipe in ("macek2006", "default"))
        print(
            f"{source} to {target}: macek2006 {paper[0]:.1f} / {paper[1]:.1f}, "
            f"default {ours[0]:.1f} / {ours[1]:.1f}; errors {(100 - ours[0]) / (100 - paper[0]):.2f}",
            flush=True,
        )


def hearing():
    """Lenited stops against plain ones, for a model that heard neither these speakers nor any German."""
    means = {True: [], False: []}
    for recording, result in zip(
        corpus("emodb")[::2], analyses(trained("default", "timit"), corpus("emodb")[::2]), strict=True
    ):
        for start, end, label in recording.annotation.phones:
            if label in ("B", "D", "G", "b", "d", "g"):
                means[label.isupper()].append(result["continuant"][result.frames_in(start, end)].mean())
    area = np.mean(np.array(means[True])[:, None] > np.array(means[False]))
    print(
        f"continuant: {np.mean(means[True]):.2f} in B D G, {np.mean(means[False]):.2f} in b d g; "
        f"area under the curve {area:.2f}"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("bundled", "nasals", "features", "robustness", "palate", "epg", "papers", "hearing"):
        globals()[part]()
