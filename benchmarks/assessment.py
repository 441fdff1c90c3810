"""How well `palato assess` agrees with experts and finds made-up errors, on speechocean's held-out speakers.

python benchmarks/assessment.py [--model light] [experts] [made-up] [lists] [languages] [drills] [speed]

Intervals are 95%: Wilson's for shares, and from resampling speakers for correlations.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import speechocean
from agreed import DATA, TUNING_LANGUAGES, held_out_speakers
from scipy.stats import binomtest
from speechocean import LANGUAGE, RIGHT_MARK, WRONG_BELOW

import palato
from palato.assessment.context import is_consonant, traits_of
from palato.assessment.judging import assess_sounds, hear_words
from palato.assessment.records import RIGHT, UNSURE, WRONG, attempts_of, word_key
from palato.assessment.summary import Tally
from palato.formats.labels import read_labels
from palato.pronunciation import Lexicon, Word
from palato.timebase import RATE

LIST_WORDS = 50
# File names of the drills that are not spelled as a therapist would type them.
DRILL_SPELLINGS = {"c": "k", "hiss": "sss"}
DRILL_VOWELS = {"a", "ar", "e", "ee", "i", "oo", "or", "oh", "uh", "tss"}


def share(count, total):
    if not total:
        return "none"
    low, high = binomtest(int(count), int(total)).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({count} of {total}; {100 * low:.1f} to {100 * high:.1f})"


def correlation(ours, theirs, speakers):
    ours, theirs, speakers = map(np.array, (ours, theirs, speakers))
    groups = [np.flatnonzero(speakers == speaker) for speaker in np.unique(speakers)]
    draws = np.random.default_rng(0).integers(len(groups), size=(1000, len(groups)))
    samples = (np.concatenate([groups[k] for k in draw]) for draw in draws)
    low, high = np.nanpercentile([np.corrcoef(ours[rows], theirs[rows])[0, 1] for rows in samples], [2.5, 97.5])
    return f"{np.corrcoef(ours, theirs)[0, 1]:.3f} ({low:.2f} to {high:.2f}; n = {len(ours)})"


class Bench:
    def __init__(self, model, is_calibration=False):
        self.is_calibration = is_calibration
        speakers = speechocean.calibration_speakers() if is_calibration else held_out_speakers()
        self.source, self.model = model, palato.load_model(model)
        self.sentences = [sentence for sentence in speechocean.sentences() if sentence.speaker in speakers]
        self._analyses = {}

    def listen(self, samples):
        return palato.analyze(samples, RATE, model=self.model)

    def analysis(self, sentence):
        if sentence.file not in self._analyses:
            self._analyses[sentence.file] = self.listen(sentence.samples())
        return self._analyses[sentence.file]

    def groups(self):
        for name, is_child in (("children", True), ("adults", False)):
            yield name, [sentence for sentence in self.sentences if sentence.is_child == is_child]

    def right_words(self, sentence):
        """(number, word, hearing) for the words of which the experts marked every sound as right."""
        heard = hear_words(self.analysis(sentence).evidence, sentence.words, LANGUAGE)
        for word, marks, hearing in speechocean.first_hearings(sentence, heard):
            if min(marks) == RIGHT_MARK:
                yield next(number for number, other in enumerate(sentence.words) if other is word), word, hearing


def rows_by_word(sounds, words):
    """The target rows of each word of a sentence, from the first saying that is left for it."""
    sayings = defaultdict(list)
    for attempt in attempts_of(sounds):
        sayings[word_key(attempt[0].word)].append([sound for sound in attempt if sound.target])
    rows = []
    for word in words:
        own = sayings[word_key(word.spelling)]
        fitting = (attempt for attempt in own if tuple(sound.target for sound in attempt) == word.pronunciations[0])
        rows.append(next(fitting))
        own.remove(rows[-1])
    return rows


def experts(bench):
    for name, sentences in bench.groups():
        rows, extra, added = [], 0, 0
        for sentence in sentences:
            sounds = assess_sounds(bench.analysis(sentence), sentence.words, LANGUAGE)
            extra += len(attempts_of(sounds)) - len(sentence.words)
            added += sum(not sound.target for sound in sounds)
            paired = zip(
                itertools.chain(*rows_by_word(sounds, sentence.words)), itertools.chain(*sentence.marks), strict=True
            )
            rows += [(sound, mark, sentence.speaker) for sound, mark in paired]
        sounds, marks, speakers = zip(*rows, strict=True)
        consonants = [row for row in rows if is_consonant(row[0].target)]
        right = Counter(sound.verdict for sound, mark, _ in consonants if mark == RIGHT_MARK)
        wrong = Counter(sound.verdict for sound, mark, _ in consonants if mark < WRONG_BELOW)
        words = sum(len(sentence.words) for sentence in sentences)
        print(f"{name} ({len(set(speakers))})")
        print("  score against the experts, r:", correlation([sound.score for sound in sounds], marks, speakers))
        print("  right consonants called wrong:", share(right[WRONG], right.total()))
        print("  wrong consonants called right:", share(wrong[RIGHT], wrong.total()))
        print("  wrong consonants called wrong:", share(wrong[WRONG], wrong.total()))
        print("  consonants unsure:", share(sum(row[0].verdict == UNSURE for row in consonants), len(consonants)))
        print("  all sounds unsure:", share(sum(sound.verdict == UNSURE for sound in sounds), len(sounds)))
        print(f"  in {words} words, {extra} further attempts and {added} added sounds")
        _percentages(consonants)


def _percentages(consonants):
    ranges, theirs, speakers = [], [], sorted({speaker for _, _, speaker in consonants})
    for speaker in speakers:
        own = [row for row in consonants if row[2] == speaker]
        ranges.append(Tally.of(sound.verdict for sound, _, _ in own).percent)
        theirs.append(100 * np.mean([mark >= WRONG_BELOW for _, mark, _ in own]))
    low, high = np.array(ranges).T
    print(f"  percent consonants correct: the experts' run from {min(theirs):.1f} to {max(theirs):.1f}")
    print("    middle of the range, r:", correlation((low + high) / 2, theirs, speakers))
    print("    top of the range, r:", correlation(high, theirs, speakers))
    print(f"    the top is off by {np.abs(high - theirs).mean():.1f} points on average")


def made_up(bench):
    """Words that the experts marked as right, under a swapped target or with a consonant cut from the sound."""
    for name, sentences in bench.groups():
        counts = defaultdict(list)
        for sentence in sentences:
            random, samples = np.random.default_rng(zlib.crc32(sentence.file.encode())), sentence.samples()
            for number, word, hearing in bench.right_words(sentence):
                _swap_trial(bench, sentence, number, random, counts)
                if choices := speechocean.cuttable(word.pronunciations[0]):
                    index = choices[random.integers(len(choices))]
                    _cut_trial(bench, word, hearing, index, samples, random, counts)
        print(name)
        for what, outcomes in sorted(counts.items()):
            print(f"  {what}:", share(sum(outcomes), len(outcomes)))


def _swap_trial(bench, sentence, number, random, counts):
    said = sentence.words[number].pronunciations[0]
    if len(said) < 2 or is_consonant(said[1]) or not (swaps := speechocean.swaps_for(said[0])):
        return
    target, process = swaps[random.integers(len(swaps))]
    words = list(sentence.words)
    words[number] = replace(speechocean.with_target(words[number], 0, target), spelling="swapped")
    sound = rows_by_word(assess_sounds(bench.analysis(sentence), words, LANGUAGE), words)[number][0]
    counts["swapped target: not passed"].append(sound.verdict != RIGHT)
    counts["swapped target: called wrong"].append(sound.verdict == WRONG)
    counts["swapped target: heard and process named"].append(sound.heard == said[0] and process in sound.processes)


def _cut_trial(bench, word, hearing, index, samples, random, counts):
    def row(without):
        clip = speechocean.on_its_own(samples, speechocean.spans_of(hearing, without), random)
        return rows_by_word(assess_sounds(bench.listen(clip), [word], LANGUAGE), [word])[0][index]

    cut, whole = row(index), row(None)
    is_named = bool({"final deletion", "cluster reduction"} & set(cut.processes))
    counts["cut: called a deletion"].append(is_named)
    counts["cut: called a deletion, and wrong"].append(is_named and cut.verdict == WRONG)
    counts["cut: not passed"].append(cut.verdict != RIGHT)
    counts["the same consonant not cut: called wrong"].append(whole.verdict == WRONG)


def made_up_visits(bench):
    """For each child: samples, the list, and (word or None for chat, start, end) for what is in them.

    The child's words are cut from sentences. Half have an adult's prompt if an adult said that word, a fifth are
    repeated, a third are followed by an adult's chat, and a third are listed with two errors' worth of other sounds.
    A tenth of the list is not said at all.
    """
    clips, chat = defaultdict(dict), []
    for sentence in bench.sentences:
        samples = sentence.samples()
        for _, word, hearing in bench.right_words(sentence):
            [(start, end)] = speechocean.spans_of(hearing)
            clip = samples[round(start * RATE) : round(end * RATE)]
            if len(word.pronunciations[0]) > 2 and end - start > 0.25:
                clips[sentence.speaker if sentence.is_child else "adult"][word.spelling] = word, clip
            if not sentence.is_child and end - start > 0.25:
                chat.append(({other.spelling for other in sentence.words}, samples, start, end))
    prompts = clips.pop("adult")
    for speaker, own in clips.items():
        random = np.random.default_rng(int(speaker))
        quiet = next(sentence for sentence in bench.sentences if sentence.speaker == speaker).samples()
        pieces, words = [], []
        for spelling in random.permutation(sorted(own))[:LIST_WORDS]:
            word, clip = own[spelling]
            words.append(_mispronounced(word, random) if random.random() < 1 / 3 else word)
            if random.random() < 1 / 10:
                continue
            if spelling in prompts and random.random() < 1 / 2:
                pieces.append((spelling, prompts[spelling][1]))
            pieces += [(spelling, clip)] * (2 if random.random() < 1 / 5 else 1)
            spoken, samples, start, end = chat[random.integers(len(chat))]
            if spelling not in spoken and random.random() < 1 / 3:
                pieces.append((None, samples[round(start * RATE) : round((end + random.choice([0, 1])) * RATE)]))
        parts, truth = [], []
        for spelling, clip in pieces:
            parts.append(speechocean.room(quiet, round(random.uniform(0.3, 1.2) * RATE), random))
            start = sum(map(len, parts)) / RATE
            parts.append(clip)
            truth.append((spelling, start, start + len(clip) / RATE))
        yield np.concatenate([*parts, speechocean.room(quiet, RATE // 2, random)]), words, truth


def _mispronounced(word, random):
    """A target of which the word, as it was said, has one consonant replaced and the last one left out."""
    phones = word.pronunciations[0]
    for index, phone in enumerate(phones):
        if swaps := speechocean.swaps_for(phone):
            word = speechocean.with_target(word, index, swaps[random.integers(len(swaps))][0]) or word
            break
    return replace(word, pronunciations=((*word.pronunciations[0], "k" if phones[-1] != "k" else "s"),))


def count_sayings(sounds, truth):
    counts = Counter()
    found = [(rows[0].word, (rows[0].start + rows[-1].end) / 2) for rows in attempts_of(sounds) if rows[0].is_found]
    for spelling, start, end in truth:
        inside = [word for word, middle in found if start <= middle <= end]
        if spelling:
            counts.update(sayings=1, found=spelling in inside, split=len(inside) > 1)
        else:
            counts.update(chat=1, taken=bool(inside))
    return counts


def lists(bench):
    counts = Counter()
    for samples, words, truth in made_up_visits(bench):
        sounds = assess_sounds(bench.listen(samples), words, LANGUAGE)
        counts += count_sayings(sounds, truth)
        for spelling in {word.spelling for word in words} - {spelling for spelling, _, _ in truth}:
            counts.update(unsaid=1, doubted=all(sound.verdict == UNSURE for sound in sounds if sound.word == spelling))
    print("sayings found under their own word:", share(counts["found"], counts["sayings"]))
    print("sayings taken for two:", share(counts["split"], counts["sayings"]))
    print("words not said that are wholly unsure:", share(counts["doubted"], counts["unsaid"]))
    print("stretches of chat taken for a saying:", share(counts["taken"], counts["chat"]))


def languages(bench):
    """VoxAngeles's words, taken as rightly said, under their own transcription and under a swapped one."""
    random, said, swapped = np.random.default_rng(0), Counter(), Counter()
    folders = [path for path in sorted((DATA / "voxangeles").iterdir()) if path.is_dir()]
    for folder in (folder for folder in folders if (folder.name in TUNING_LANGUAGES) == bench.is_calibration):
        for path in sorted(folder.glob("*.flac"))[:20]:
            phones = speech_phones(path.with_suffix(".TextGrid"))
            if not phones or not all(map(traits_of, phones)):
                continue
            analysis, word = palato.analyze(path, model=bench.model), Word("word", (phones,))
            rows = rows_by_word(assess_sounds(analysis, [word], "ipa"), [word])[0]
            said.update(sound.verdict for sound in rows if is_consonant(sound.target))
            swaps = speechocean.swaps_for(phones[0])
            if swaps and (word := speechocean.with_target(word, 0, swaps[random.integers(len(swaps))][0])):
                swapped[rows_by_word(assess_sounds(analysis, [word], "ipa"), [word])[0][0].verdict] += 1
    print("consonants called wrong:", share(said[WRONG], said.total()))
    print("consonants unsure:", share(said[UNSURE], said.total()))
    print("swapped target: not passed:", share(swapped.total() - swapped[RIGHT], swapped.total()))


def speech_phones(path):
    tier = next(tier for tier in read_labels(path) if tier.name.casefold().startswith("phone"))
    return tuple(label for _, _, label in tier.intervals if label)


def drills(bench):
    """Adults' held consonants and syllables, each saying under its own name."""
    verdicts, lexicon = Counter(), Lexicon(LANGUAGE)
    for path in sorted((DATA / "drills").glob("*/*.m*")):
        if path.stem not in DRILL_VOWELS:
            words = lexicon.words(DRILL_SPELLINGS.get(path.stem, path.stem))
            sounds = assess_sounds(palato.analyze(path, model=bench.model), words, LANGUAGE)
            verdicts.update(sound.verdict for sound in sounds if is_consonant(sound.target))
    for verdict in (RIGHT, UNSURE, WRONG):
        print(f"consonants called {verdict}:", share(verdicts[verdict], verdicts.total()))


def speed(bench):
    """The command, from its start to its end, on one recording of 50 words with prompts and chat."""
    samples, words, _ = max(made_up_visits(bench), key=lambda visit: len(visit[1]))
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder) / "visit.wav"
        soundfile.write(recording, samples, RATE)
        recording.with_suffix(".txt").write_text("\n".join(word.spelling for word in words), encoding="utf-8")
        seconds = []
        for run in range(4):
            began = time.perf_counter()
            options = ["-o", f"{folder}/{run}", "--language", "en-us", "--model", bench.source]
            subprocess.run(
                [sys.executable, "-m", "palato", "assess", recording, *options], check=True, capture_output=True
            )
            seconds.append(time.perf_counter() - began)
    print(f"{len(words)} words in {len(samples) / RATE:.0f} s of sound: {np.median(seconds[1:]):.1f} s")


PARTS = {part.__name__.replace("_", "-"): part for part in (experts, made_up, lists, languages, drills, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--model", default="default")
    parser.add_argument("--calibration", action="store_true", help="use the speakers and languages for tuning")
    arguments = parser.parse_args()
    bench = Bench(arguments.model, arguments.calibration)
    for name in arguments.parts:
        print(f"== {name}")
        PARTS[name](bench)


if __name__ == "__main__":
    main()
