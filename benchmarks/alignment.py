"""Every figure of docs/aligning.md, beside pocketsphinx where that can do the test.

    PALATO_DATA=../shared/data uv run python benchmarks/alignment.py [PART...] [--model M] [--tuning] [--no-peer]

The parts are timit, voxangeles, joined, wrong, speed and long. Scores are for the speakers and languages that no
constant was chosen on; `--tuning` gives those for the others. The last two parts are timed, so run them on an idle
machine.
"""

import argparse
import functools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile
from agreed import DATA, TUNING_LANGUAGES, TUNING_SPEAKERS, without_shared_sentences
from edges import boundary_errors, cheapest_edit, edge_errors, folded, phone_kind, true_phones
from scipy import signal
from sphinx import Sphinx

import palato
from palato import decoding
from palato.corpus.augment import with_noise
from palato.corpus.loading import load_corpus
from palato.formats.audio import open_audio
from palato.phones import ipa
from palato.pronunciation import Lexicon, Word
from palato.timebase import RATE

PARTS = ("timit", "voxangeles", "joined", "wrong", "speed", "long")
ENGLISH = Lexicon("en-us")
NOISE_DECIBELS = 10
REVERBERATION_SECONDS = 0.5
MISSING_EVERY = 20


def noisy(samples):
    return with_noise(samples, np.random.default_rng(0).standard_normal(len(samples)), NOISE_DECIBELS)


def reverberant(samples):
    """A made-up room, whose echoes have as much energy as the direct sound and take 0.5 s to fall by 60 dB."""
    length = int(REVERBERATION_SECONDS * RATE)
    response = np.random.default_rng(0).standard_normal(length) * 1000 ** -np.linspace(0, 1, length)
    response /= np.linalg.norm(response)
    response[0] = 1
    return (signal.fftconvolve(samples, response)[: len(samples)] / np.sqrt(2)).astype(np.float32)


CONDITIONS = {"clean": np.asarray, "white noise at 10 dB": noisy, "reverberation": reverberant}


def sound_of(recording):
    return open_audio(recording.entry.path).samples()


def text_of(recording):
    return " ".join(word.label for word in recording.annotation.words)


def given_word(recording):
    """A VoxAngeles word with the phones that its labels give."""
    return Word("word", (tuple(label for _, _, label in true_phones(recording)),), False)


@functools.cache
def corpus(name, is_tuning):
    recordings = without_shared_sentences(load_corpus(DATA / name, "features").recordings)
    return [r for r in recordings if (r.entry.speaker in TUNING_SPEAKERS + TUNING_LANGUAGES) == is_tuning]


def joined_sentences(recordings, seconds):
    """Shuffled rounds of the sentences, every twentieth without its words: the samples, and the timed words."""
    rng, sounds = np.random.default_rng(0), [sound_of(recording) for recording in recordings]
    pieces, words, start = [], [], 0.0
    while start < seconds:
        for number in rng.permutation(len(recordings)):
            if start >= seconds:
                break
            pieces.append(sounds[number])
            if len(pieces) % MISSING_EVERY:
                words += [(start + a, start + b, label) for a, b, label in recordings[number].annotation.words]
            start += len(sounds[number]) / RATE
    return np.concatenate(pieces), words


class Benchmark:
    def __init__(self, model, is_tuning, has_peer):
        self.model = model
        self.sentences, self.single_words = corpus("timit", is_tuning), corpus("voxangeles", is_tuning)
        self.peer = Sphinx() if has_peer else None
        self._heard = {}

    def evidence(self, samples):
        return palato.analyze(samples, RATE, model=self.model).evidence

    def heard(self, recording, condition="clean"):
        key = str(recording.entry.path), condition
        if key not in self._heard:
            self._heard[key] = self.evidence(CONDITIONS[condition](sound_of(recording)))
        return self._heard[key]

    def timit(self):
        """Edges from the text, in three conditions, and the phone error rate from the sound alone."""
        for condition, change in CONDITIONS.items():
            found = [decoding.align(self.heard(r, condition), ENGLISH.words(text_of(r))) for r in self.sentences]
            self._show_edges(f"palato, {condition}", [(one.words, one.phones) for one in found])
            if self.peer:
                found = [self.peer.align(change(sound_of(r)), text_of(r)) for r in self.sentences]
                self._show_edges(f"pocketsphinx, {condition}", found)
        inventory = ENGLISH.inventory()
        self._show_phone_errors("palato", [decoding.recognise(self.heard(r), inventory).phones for r in self.sentences])
        if self.peer:
            self._show_phone_errors("pocketsphinx", [self.peer.recognise(sound_of(r)) for r in self.sentences])

    def _show_edges(self, title, alignments):
        words, phones = [], []
        for recording, (own_words, own_phones) in zip(self.sentences, alignments, strict=True):
            words += edge_errors(recording.annotation.words, own_words)
            phones += edge_errors(true_phones(recording), own_phones, phone_kind)
        total = sum(len(recording.annotation.words) for recording in self.sentences)
        print(
            f"TIMIT, {title}: word edges {1000 * np.mean(words):.1f} ms, phone edges {1000 * np.mean(phones):.1f} ms; "
            f"{len(words) // 2} of {total} words placed"
        )

    def _show_phone_errors(self, title, recognised):
        truths = [folded(true_phones(recording)) for recording in self.sentences]
        errors = sum(cheapest_edit(truth, folded(own))[0] for truth, own in zip(truths, recognised, strict=True))
        print(f"TIMIT, {title}: phone error rate {errors / sum(map(len, truths)):.1%}")

    def _words_in_ipa(self):
        return [r for r in self.single_words if all(ipa.parse(label) for _, _, label in true_phones(r))]

    def voxangeles(self):
        """Boundaries with the phones given, and the feature error rate with nothing given."""
        errors, usable = [], self._words_in_ipa()
        for recording in usable:
            found = decoding.align(self.heard(recording), [given_word(recording)])
            errors += boundary_errors(true_phones(recording), found.phones)
        print(
            f"VoxAngeles, palato: {np.mean(np.array(errors) <= 0.02):.1%} of boundaries within 20 ms, "
            f"in the {len(usable)} of {len(self.single_words)} words whose labels are all IPA phones"
        )
        self._show_feature_errors("palato", [decoding.recognise(self.heard(r)).phones for r in self.single_words])
        if self.peer:
            self._show_feature_errors("pocketsphinx", [self.peer.recognise(sound_of(r)) for r in self.single_words])

    def _show_feature_errors(self, title, recognised):
        from panphon.distance import Distance

        truths = ["".join(phone[2] for phone in true_phones(recording)) for recording in self.single_words]
        rate = Distance().feature_error_rate(["".join(phone[2] for phone in own) for own in recognised], truths)
        print(f"VoxAngeles, {title}: feature error rate {100 * rate:.1f}")

    def joined(self):
        """Ten minutes under one transcript. A word that is not placed counts as missed."""
        samples, words = joined_sentences(self.sentences, 600)
        text = " ".join(label for _, _, label in words)
        found = {"palato": decoding.align(self.evidence(samples), ENGLISH.words(text)).words}
        if self.peer:
            found["pocketsphinx"] = self.peer.words(samples, text)
        for title, own in found.items():
            share = np.sum(np.array(edge_errors(words, own)) <= 0.1) / (2 * len(words))
            print(f"Ten minutes, {title}: {share:.1%} of word edges within 100 ms; {len(own)} of {len(words)} placed")

    def wrong(self):
        """Each recording under its own transcript, and under those of five others."""
        sets = {
            "TIMIT": (self.sentences, [ENGLISH.words(text_of(r)) for r in self.sentences], CONDITIONS),
            "VoxAngeles": (self._words_in_ipa(), [[given_word(r)] for r in self._words_in_ipa()], ["clean"]),
        }
        for name, (recordings, transcripts, conditions) in sets.items():
            rng = np.random.default_rng(0)
            right = list(zip(recordings, transcripts, strict=True))
            wrong = [
                (recording, transcripts[other])
                for recording, own in right
                for other in rng.choice(len(right), 5, replace=False)
                if transcripts[other] != own
            ]
            for condition in conditions:
                found = [
                    [decoding.align(self.heard(r, condition), words) for r, words in own] for own in (wrong, right)
                ]
                refused = ([not one.fits for one in own] for own in found)
                self._show_reported(f"{name}, palato, {condition}, refused", *refused)
                named = ([not one.fits or one.is_doubtful for one in own] for own in found)
                self._show_reported(f"{name}, palato, {condition}, refused or doubted", *named)
            if self.peer and name == "TIMIT":
                reported = [
                    [not self.peer.words(sound_of(r), " ".join(word.spelling for word in words)) for r, words in pairs]
                    for pairs in (wrong, right)
                ]
                self._show_reported("TIMIT, pocketsphinx, clean", *reported)

    @staticmethod
    def _show_reported(title, wrong, right):
        print(
            f"{title}: reports {np.mean(wrong):.1%} of {len(wrong)} wrong transcripts "
            f"and {np.mean(right):.1%} of {len(right)} right ones"
        )

    def speed(self):
        """From samples and text to words and phones, after a first call, as the processor time of all threads."""
        sentences = [(sound_of(recording), text_of(recording)) for recording in self.sentences]
        tools = {"palato": lambda samples, text: decoding.align(self.evidence(samples), ENGLISH.words(text))}
        if self.peer:
            tools["pocketsphinx"] = self.peer.align
        rounds = {name: [] for name in tools}
        for _ in range(3):
            for name, tool in tools.items():
                tool(*sentences[0])
                start = time.process_time()
                for sentence in sentences:
                    tool(*sentence)
                rounds[name].append(time.process_time() - start)
        seconds = sum(len(samples) for samples, _ in sentences) / RATE
        for name, times in rounds.items():
            print(f"Speed, {name}: {1000 * min(times) / seconds:.1f} ms per second of sound")
        if self.peer:
            print(f"Speed: palato is {min(rounds['pocketsphinx']) / min(rounds['palato']):.2f} times as fast")

    def long(self, lengths=(30, 120)):
        """The whole command on one long recording: its time and the peak memory of all its processes."""
        for minutes in lengths:
            samples, words = joined_sentences(self.sentences, 60 * minutes)
            with tempfile.TemporaryDirectory() as folder:
                sound = Path(folder) / "long.wav"
                soundfile.write(sound, samples, RATE)
                sound.with_suffix(".txt").write_text(" ".join(label for _, _, label in words), encoding="utf-8")
                options = ["-o", Path(folder) / "out", "--language", "en-us", "--model", self.model]
                seconds, peak = _measure([sys.executable, "-m", "palato", "align", sound, *options])
            print(f"{minutes} minutes, {len(words)} words: {seconds:.0f} s, {peak / 1e6:.0f} MB")


def _measure(command):
    """A command's seconds and its peak bytes, with those of its children."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--model", default="default")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}")
    benchmark = Benchmark(arguments.model, arguments.tuning, not arguments.no_peer)
    for part in arguments.parts or PARTS:
        getattr(benchmark, part)()
        sys.stdout.flush()
