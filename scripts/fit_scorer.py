"""Fit the scorers of `palato assess`: python scripts/fit_scorer.py [default] [light] [features]

Needs PALATO_DATA and PyTorch. A scorer learns from speechocean's training speakers: from the experts' marks, and from
errors made up in the words that they marked as right, so that it also knows clean substitutions and deletions. Its
thresholds come from cross-validation over speakers, on those that the acoustic models did not learn from, since the
others sound better to those models than a new speaker would. The held-out speakers are never read.
"""

import argparse
import functools
import sys
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

import speechocean
from agreed import held_out_speakers
from speechocean import LANGUAGE, RIGHT_MARK, WRONG_BELOW, calibration_speakers

import palato
from palato.assessment.context import is_consonant
from palato.assessment.hearing import hear
from palato.assessment.judging import hear_words
from palato.assessment.measures import is_error, measure
from palato.assessment.rivals import slots_of
from palato.assessment.scorer import DEFAULT, FEATURES, KINDS, LIGHT, Scorer, scorer_path
from palato.timebase import RATE

# Where an example comes from: a sentence as it was read, a made-up error, or another sound of a made-up example.
REAL, SWAPPED, DELETED, INTACT = range(4)
# Of the training speakers' sentences, a scorer takes one in this many. All of the calibration speakers' are used.
STRIDE = {DEFAULT: 1, LIGHT: 3, FEATURES: 3}
FOLDS = 4
HIDDEN_UNITS, EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 32, 20, 512, 0.01, 0.05
REAL_ERROR_WEIGHT = 2.0
# Made-up examples count for less in the score, which is to follow the experts, than in the verdict.
MADE_UP_IN_SCORE, MADE_UP_IN_VERDICT = 0.03, 0.5
# The thresholds aim at these shares: of right consonants that are called wrong and that are not passed, and of
# made-up errors that are passed.
FALSE_ALARMS, DOUBTED, MISSED = 0.015, 0.105, 0.05
# Children are few among these speakers, and are whom the thresholds are for.
CHILD_WEIGHT = 3.0
# A contrast is weak if one of its sounds, said rightly, is heard as the other this often, in this many cases or more.
WEAK_SHARE, WEAK_CASES = 0.08, 5


class Example(NamedTuple):
    values: np.ndarray
    mark: float
    origin: int
    target: str
    suspect: str
    is_suspect_heard: bool
    speaker: str
    is_child: bool


def examples_of(sentence, listen):
    """`listen` turns samples into evidence."""
    random = np.random.default_rng(zlib.crc32(sentence.file.encode()))
    samples = sentence.samples()
    found = speechocean.first_hearings(sentence, hear_words(listen(samples), sentence.words, LANGUAGE))
    labelled = [(hearing, marks, [REAL] * len(marks)) for _, marks, hearing in found]
    right = [(word, hearing) for word, marks, hearing in found if min(marks) == RIGHT_MARK and len(marks) > 1]
    for word, hearing in right:
        if random.random() < 0.5:
            labelled += _swapped(word, hearing.evidence, random)
    if right:
        word, hearing = right[random.integers(len(right))]
        labelled += _on_its_own(word, hearing, samples, listen, random)
    for hearing, marks, origins in labelled:
        if hearing:
            measured = measure(hearing)
            for index, (slot, step) in enumerate(zip(hearing.slots, hearing.free, strict=True)):
                yield Example(
                    measured.values[index], marks[index], origins[index], slot.target, measured.suspects[index],
                    is_error(slot, step), sentence.speaker, sentence.is_child,
                )  # fmt: skip


def _one_error(hearing, length, index, origin):
    marks, origins = [RIGHT_MARK] * length, [INTACT] * length
    marks[index], origins[index] = 0.0, origin
    return [(hearing, marks, origins)]


def _swapped(word, evidence, random):
    """The same sound under a target with one phone changed: as a child's process would have it, or to any rival."""
    phones = word.pronunciations[0]
    index = 0 if is_consonant(phones[0]) and random.random() < 0.4 else random.integers(len(phones))
    targets = [target for target, _ in speechocean.swaps_for(phones[index])]
    if not targets or random.random() < 0.4:
        rivals = slots_of(phones, LANGUAGE)[index].rivals
        # Experts do not mark a neighbouring vowel as plainly wrong.
        targets = rivals[:12] if is_consonant(phones[index]) else rivals[len(rivals) // 2 :]
    swapped = speechocean.with_target(word, index, targets[random.integers(len(targets))])
    if not swapped:
        return []
    return _one_error(hear(evidence, swapped.pronunciations[0], LANGUAGE), len(phones), index, SWAPPED)


def _with_unsaid(word, evidence, random):
    """The same sound under a target with one more consonant, at its end or in a cluster."""
    phones = word.pronunciations[0]
    if is_consonant(phones[0]) and random.random() < 0.4:
        index, unsaid = [(0, "s"), (1, "l"), (1, "ɹ")][random.integers(3)]
    else:
        index, unsaid = len(phones), str(random.choice(["p", "t", "k", "d", "ɡ", "s", "z", "f", "v", "m", "n", "l"]))
    longer = (*phones[:index], unsaid, *phones[index:])
    if index not in speechocean.cuttable(longer) or unsaid in phones[max(index - 1, 0) : index + 1]:
        return []
    return _one_error(hear(evidence, longer, LANGUAGE), len(longer), index, DELETED)


def _on_its_own(word, hearing, samples, listen, random):
    """A word cut out of its sentence: whole, under other targets, and with a consonant cut from the sound."""
    phones = word.pronunciations[0]

    def heard(without):
        clip = speechocean.on_its_own(samples, speechocean.spans_of(hearing, without), random)
        return hear_words(listen(clip), [word], LANGUAGE)[0][1]

    labelled = []
    if whole := heard(None):
        labelled.append((whole, [RIGHT_MARK] * len(phones), [INTACT] * len(phones)))
        labelled += _swapped(word, whole.evidence, random) + _with_unsaid(word, whole.evidence, random)
    if choices := speechocean.cuttable(phones):
        index = choices[random.integers(len(choices))]
        labelled += _one_error(heard(index), len(phones), index, DELETED)
    return labelled


def _evidence(model, kind, samples):
    evidence = palato.analyze(samples, RATE, model=model).evidence
    return replace(evidence, trait_names=(), traits=None) if kind == FEATURES else evidence


def collect(kind, sources):
    """Each field of `Example` as an array. `sources` maps "default" and "light" to a model's name or file."""
    names = [DEFAULT, LIGHT] if kind == FEATURES else [kind]
    models = [palato.load_model(sources[name]) for name in names]
    left_out, calibration = held_out_speakers(), calibration_speakers()
    examples = []
    for number, sentence in enumerate(speechocean.sentences()):
        if sentence.speaker in left_out or (number % STRIDE[kind] and sentence.speaker not in calibration):
            continue
        examples += examples_of(sentence, functools.partial(_evidence, models[number % len(models)], kind))
    return Example(*map(np.array, zip(*examples, strict=True)))


def _weights(examples):
    """Each example's weight in the loss of the score, and in that of the verdict."""
    is_real, is_wrong = examples.origin == REAL, examples.mark < WRONG_BELOW
    in_verdict = np.where(is_real, np.where(is_wrong, REAL_ERROR_WEIGHT, 1.0), MADE_UP_IN_VERDICT)
    in_verdict[~is_wrong & (examples.mark < RIGHT_MARK)] = 0
    return np.where(is_real, 1.0, MADE_UP_IN_SCORE), in_verdict


def fit_network(examples, chosen):
    """A scorer without thresholds, from the chosen examples."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    mean, scale = examples.values[chosen].mean(axis=0), examples.values[chosen].std(axis=0) + 1e-3
    inputs = torch.tensor((examples.values[chosen] - mean) / scale)
    wanted = torch.tensor(np.c_[examples.mark / RIGHT_MARK, examples.mark >= WRONG_BELOW][chosen], dtype=torch.float32)
    weights = torch.tensor(np.column_stack(_weights(examples))[chosen], dtype=torch.float32)
    hidden, output = torch.nn.Linear(inputs.shape[1], HIDDEN_UNITS), torch.nn.Linear(HIDDEN_UNITS, 2)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), torch.nn.Dropout(0.1), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, EPOCHS * -(-len(inputs) // BATCH))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                network(inputs[batch]), wanted[batch], weights[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    first, first_bias, second, second_bias = (parameter.detach().numpy().T for parameter in network.parameters())
    first = first / scale[:, None]  # The standardising is folded into the first layer.
    return Scorer(np.vstack([first, first_bias - mean @ first]), np.vstack([second, second_bias]), 0, 0, frozenset())


def cross_validated(examples):
    """Each example's score and log-odds from a network that did not learn from its speaker."""
    speakers = [*calibration_speakers(), *sorted(set(examples.speaker) - set(calibration_speakers()))]
    results = np.zeros((2, len(examples.mark)))
    for fold in range(FOLDS):
        is_tested = np.isin(examples.speaker, speakers[fold::FOLDS])
        results[:, is_tested] = fit_network(examples, ~is_tested).judge(examples.values[is_tested])
    return results


def with_thresholds(scorer, examples, log_odds):
    is_used = np.isin(examples.speaker, calibration_speakers()) & np.vectorize(is_consonant)(examples.target)
    is_right = is_used & (examples.origin == REAL) & (examples.mark == RIGHT_MARK)
    weights = np.where(examples.is_child, CHILD_WEIGHT, 1.0)

    def quantile(values, chosen, share):
        return float(np.quantile(values[chosen], share, weights=weights[chosen], method="inverted_cdf"))

    said = Counter(examples.target[is_right].tolist())
    is_misheard = is_right & examples.is_suspect_heard
    pairs = list(zip(examples.target.tolist(), examples.suspect.tolist(), strict=True))
    misheard = Counter(pair for pair, is_chosen in zip(pairs, is_misheard, strict=True) if is_chosen)
    weak = frozenset(pair for pair, cases in misheard.items() if cases >= max(WEAK_CASES, WEAK_SHARE * said[pair[0]]))
    may_be_wrong = examples.is_suspect_heard & np.array([pair not in weak for pair in pairs])
    right_above = max(
        quantile(log_odds, is_right, DOUBTED), quantile(log_odds, is_used & (examples.origin == SWAPPED), 1 - MISSED)
    )
    wrong_below = min(quantile(np.where(may_be_wrong, log_odds, np.inf), is_right, FALSE_ALARMS), right_above)
    return replace(scorer, wrong_below=round(wrong_below, 3), right_above=round(right_above, 3), weak_contrasts=weak)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    for name in (DEFAULT, LIGHT):
        parser.add_argument(f"--{name}", default=name, metavar="FILE", help="a model in place of the bundled one")
    arguments = parser.parse_args()
    for kind in arguments.kinds:
        examples = collect(kind, vars(arguments))
        scores, log_odds = cross_validated(examples)
        scorer = with_thresholds(fit_network(examples, np.ones(len(scores), bool)), examples, log_odds)
        scorer.save(scorer_path(kind))
        is_real = examples.origin == REAL
        correlation = np.corrcoef(scores[is_real], examples.mark[is_real])[0, 1]
        print(f"{kind}: {len(scores)} sounds, cross-validated r {correlation:.3f}")
        print(f"  unsure from {scorer.wrong_below} to {scorer.right_above}; weak: {sorted(scorer.weak_contrasts)}")


if __name__ == "__main__":
    main()
