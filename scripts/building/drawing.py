"""Training examples drawn from the clips: sentences, words said alone, held sounds, and what is not speech."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from building import sounds
from building.pieces import Clip, Piece, faded, joined, length, pause, window, with_sound
from palato.corpus import augment
from palato.phones.alphabets import Alphabet
from palato.timebase import RATE

# For each length of example in seconds, how often each kind is drawn. Short stretches of sentences end as abruptly as
# a live voice does.
_KINDS = {
    0.8: {"sentence": 0.3, "word": 0.62, "held": 0.06, "other": 0.02},
    1.6: {"sentence": 0.62, "word": 0.21, "held": 0.11, "other": 0.06},
    3.2: {"sentence": 0.93, "held": 0.04, "other": 0.03},
}
LENGTHS = tuple(_KINDS)
_SWAPPED_SENTENCES, _SWAPPED_SOUNDS = 0.4, 0.3
_SHUFFLED_SENTENCES = 0.11
_ROOM_NOISE = {"sentence": 0.15, "word": 0.9, "held": 0.9, "other": 0.0}
_NASALISED_IN_WORDS, _NASALISED_IN_SENTENCES = 0.35, 0.08  # Of the vowels before a nasal consonant.
_HOLDABLE = 0.08 * RATE  # The fewest samples that a held sound is made from.
_LONGEST_HELD = 5.0
# How often each phone, or each phone with a trait, is the one that is held.
_HELD = {"s": 10, "ʃ": 10, "f": 10, "z": 7, "v": 4, "θ": 2, "fricative": 6, "m": 10, "nasal": 6, "lateral": 3}
_HELD |= {"ɹ": 2, "vowel": 30}
_HELD_TRIES, _DONOR_CLIPS = 50, 3
_JOINT = 0.002  # Seconds of fade where pieces are spliced.


def _manner(piece: Piece) -> str:
    """The kinds of consonant that a child mostly swaps among."""
    if piece.traits & {"plosive", "affricate"}:
        return "stop"
    return "fricative" if "fricative" in piece.traits else "sonorant"


def _is_consonant(piece: Piece) -> bool:
    return piece.is_whole and "vowel" not in piece.traits


def _precedes_vowel(pieces: Sequence[Piece], at: int) -> bool:
    return at + 1 < len(pieces) and "vowel" in pieces[at + 1].traits


def _level(pieces: Sequence[Piece]) -> float:
    return float(joined(pieces).std()) + 1e-6


class Drawer:
    """`weights` says how often each group of clips is drawn."""

    def __init__(self, clips: Sequence[Clip], weights: dict[str, float], seed: int) -> None:
        self.clips, self.rng = clips, np.random.default_rng(seed)
        self.groups: dict[str, list[Clip]] = defaultdict(list)
        self.by_speaker: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.groups[clip.group].append(clip)
            self.by_speaker[clip.speaker].append(clip)
        self.weights = {group: weights[group] for group in self.groups}

    def example(self, seconds: float) -> tuple[list[Piece], Clip, str]:
        """Pieces that last exactly `seconds`, the clip that they come from, and their kind."""
        rng, count = self.rng, round(seconds * RATE)
        kind, clip = self._weighted(_KINDS[seconds]), self._clip()
        if kind == "other":
            pieces = [Piece(sounds.not_speech(count, rng))]
        else:
            pieces = {"sentence": self._sentence, "word": self._word, "held": self._held}[kind](clip, count)
        samples = joined(pieces)
        if rng.random() < 0.55 and samples.any():
            samples = augment.recorded_elsewhere(samples, rng)
        if kind == "word" and rng.random() < 0.2:  # As dull as an old field recording.
            samples = augment.filtered(samples, np.r_[rng.uniform(-15, 0), 0, 0, 0, -np.sort(rng.uniform(0, 35, 3))])
        if rng.random() < _ROOM_NOISE[kind]:
            samples = augment.with_noise(samples, sounds.room_noise(count, rng), rng.uniform(20, 55))
        return with_sound(pieces, samples), clip, kind

    def _any(self, choices: Sequence):
        return choices[self.rng.integers(len(choices))]

    def _weighted(self, weights: dict[str, float]) -> str:
        shares = np.array(list(weights.values()))
        return list(weights)[self.rng.choice(len(shares), p=shares / shares.sum())]

    def _clip(self) -> Clip:
        return self._any(self.groups[self._weighted(self.weights)])

    def _voice(self, clip: Clip) -> float:
        """A factor for pitch and formants, which sometimes makes a small child of the speaker."""
        chance = self.rng.random()
        if chance < 0.35:
            return 1.0
        if chance < 0.8:
            return self.rng.uniform(0.9, 1.1)
        return self.rng.uniform(1.05, 1.2) if clip.is_child else self.rng.uniform(1.1, 1.4)

    def _revoiced(self, pieces: Sequence[Piece], pitch: float, stretch: float) -> list[Piece]:
        """Raised by `pitch`, and `stretch` times as long."""
        samples = joined(pieces)
        if abs(pitch * stretch - 1) > 0.01:
            samples = augment.slower(samples, pitch * stretch)
        if pitch != 1:
            samples = augment.faster(samples, pitch)
        return with_sound(pieces, samples)

    def _sentence(self, clip: Clip, count: int) -> list[Piece]:
        rng, pitch = self.rng, self._voice(clip)
        stretch = rng.uniform(0.95, 1.5) if pitch > 1.1 or rng.random() < 0.15 else 1 / pitch
        needed, pieces = int(count / stretch), list(clip.pieces)
        while length(pieces) < needed:
            pieces += self._any(self.by_speaker[clip.speaker]).pieces
        # Windows that reach past an end are moved back to it, so that the edges of speech are met often.
        spare = length(pieces) - needed
        start = int(np.clip(rng.uniform(-0.1, 1.1) * spare, 0, spare))
        pieces = window(pieces, start, needed)
        if rng.random() < _SHUFFLED_SENTENCES:
            pieces = self._shuffled(pieces)
        elif rng.random() < _SWAPPED_SENTENCES:
            pieces = self._swapped(pieces, clip)
        pieces = self._with_nasal_vowels(pieces, _NASALISED_IN_SENTENCES)
        return window(self._revoiced(pieces, pitch, stretch), 0, count)

    def _word(self, clip: Clip, count: int) -> list[Piece]:
        """A word, or a few phones, said slowly and alone."""
        rng, pieces = self.rng, self._excerpt(clip)
        if rng.random() < _SWAPPED_SENTENCES:
            pieces = self._swapped(pieces, clip)
        pieces = self._with_nasal_vowels(pieces, _NASALISED_IN_WORDS)
        stretch = min(rng.uniform(1, 1.4 if clip.is_child else 2.1), max(count / length(pieces), 1))
        pieces = self._revoiced(pieces, self._voice(clip), stretch)
        at = rng.integers(len(pieces))
        if rng.random() < 0.15 and self._can_hold(pieces[at]):
            held = self._holding(pieces[at], clip, int(rng.uniform(0.2, 0.6) * RATE))
            pieces[at] = replace(pieces[at], samples=faded(held * _level([pieces[at]]), 0.01, 0.01))
        samples = faded(joined(pieces), rng.uniform(0.002, 0.015), rng.uniform(0.002, 0.04))
        return self._placed(with_sound(pieces, samples), count)

    def _excerpt(self, clip: Clip) -> list[Piece]:
        rng, pieces = self.rng, clip.pieces
        starts = [at for at, piece in enumerate(pieces) if piece.begins_word and piece.phone.segments]
        is_word = bool(starts) and rng.random() < 0.65
        if not is_word:
            starts = [at for at, piece in enumerate(pieces) if piece.begins_phone and piece.phone.segments]
        first = self._any(starts)
        stop, wanted = first + 1, rng.uniform(0.08, 0.5) * RATE
        while stop < len(pieces) and not pieces[stop].is_pause:
            may_end = pieces[stop].begins_word if is_word else pieces[stop].begins_phone
            if may_end and length(pieces[first:stop]) > wanted:
                break
            stop += 1
        return self._without_silent_start(list(pieces[first:stop]))

    def _without_silent_start(self, pieces: list[Piece]) -> list[Piece]:
        """After a pause, a stop's silent closure cannot be heard, and phoneticians label it as part of the pause."""
        if _manner(pieces[0]) != "stop":
            return pieces
        power = np.convolve(np.square(np.diff(joined(pieces[:1]), prepend=0)), np.ones(32), "same")
        quietest = int(power[: max(len(power) * 3 // 4, 1)].argmin())
        burst = quietest + int((power[quietest:] >= 0.1 * power[quietest:].max()).argmax())
        start = quietest if "voiced" in pieces[0].traits else max(burst - 80, quietest)
        return window(pieces, start, length(pieces) - start)

    def _placed(self, pieces: list[Piece], count: int) -> list[Piece]:
        """Among pauses or, if it is too long or by chance, cut off at an end."""
        spare = count - length(pieces)
        earliest, latest = -0.05 * spare, 1.1 * spare
        if spare <= 0:
            earliest, latest = spare - count / 4, count / 4
        lead = self.rng.uniform(earliest, latest)
        return window([*pieces, pause(1)], -int(lead), count)

    def _with_nasal_vowels(self, pieces: Sequence[Piece], share: float) -> list[Piece]:
        """As languages come by them: a nasal consonant goes, and the nasal end of the vowel before it is drawn out."""
        result = list(pieces)
        for at in reversed(range(len(pieces) - 1)):
            vowel, nasal = pieces[at : at + 2]
            is_fit = vowel.is_whole and "vowel" in vowel.traits and "nasal" in nasal.traits and nasal.is_whole
            if is_fit and len(vowel.samples) >= _HOLDABLE * 0.75 and self.rng.random() < share:
                ending = joined([vowel, nasal])[len(vowel.samples) // 3 : len(vowel.samples) + RATE // 200]
                samples = faded(augment.slower(ending, self.rng.uniform(1.8, 3)), _JOINT, _JOINT)
                phone = Alphabet("ipa").phone(vowel.phone.ipa + "\N{COMBINING TILDE}")
                result[at : at + 2] = [replace(vowel, samples=samples, phone=phone)]
        return result

    def _shuffled(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Runs of a phone or two in a random order, so that no phone can be guessed from its neighbours."""
        runs: list[list[Piece]] = []
        for piece in pieces:
            if not runs or (piece.begins_phone and self.rng.random() < 0.6):
                runs.append([])
            runs[-1].append(piece)
        order, joint = self.rng.permutation(len(runs)), self._any([0, _JOINT])
        return [piece for at in order for piece in with_sound(runs[at], faded(joined(runs[at]), joint, joint))]

    def _swapped(self, pieces: Sequence[Piece], clip: Clip) -> list[Piece]:
        """With some consonants left out or replaced by others of the same speaker, as a child's errors do."""
        rng, joint = self.rng, self._any([0, _JOINT])
        other = [piece for _ in range(_DONOR_CLIPS) for piece in self._any(self.by_speaker[clip.speaker]).pieces]
        donors = [(piece, _precedes_vowel(other, at)) for at, piece in enumerate(other) if _is_consonant(piece)]
        result = list(pieces)  # Every clip is stored at the same level.
        for at in reversed(range(1, len(pieces) - 1) if pieces[-1].is_pause else range(len(pieces) - 1)):
            piece = pieces[at]
            if not _is_consonant(piece) or rng.random() > _SWAPPED_SOUNDS:
                continue
            # The vowels beside a nasal or a liquid carry much of it, so only obstruents can be taken out whole.
            if _manner(piece) == "sonorant":
                continue
            manner = _manner(piece) if rng.random() < 0.7 else self._any(["stop", "fricative"])
            is_onset = _precedes_vowel(pieces, at)
            fitting = [donor for donor, own in donors if own == is_onset and _manner(donor) == manner]
            if at and _is_consonant(pieces[at + 1]) and rng.random() < 0.3:
                del result[at]
            elif fitting:
                donor = self._any(fitting)
                samples = faded(donor.samples, joint, joint)
                result[at] = replace(donor, samples=samples, begins_word=piece.begins_word)
        return result

    @staticmethod
    def _can_hold(piece: Piece) -> bool:
        is_brief = piece.traits & {"plosive", "affricate", "tap", "trill", "glide"}
        return piece.is_whole and len(piece.samples) >= _HOLDABLE and not is_brief

    def _holding(self, piece: Piece, clip: Clip, count: int) -> np.ndarray:
        rng, samples = self.rng, piece.samples.astype(np.float32)
        if "fricative" not in piece.traits:
            return sounds.held_voice(samples, count, rng)
        friction = sounds.held_friction(samples, count, rng)
        if "voiced" not in piece.traits:
            return friction
        vowel = max(clip.pieces, key=lambda other: len(other.samples) if "vowel" in other.traits else 0)
        voice = sounds.held_voice(vowel.samples.astype(np.float32), count, rng)
        return sounds.held_voiced_friction(friction, voice, rng)

    def _held(self, clip: Clip, count: int) -> list[Piece]:
        rng, wanted, choices = self.rng, self._weighted(_HELD), []
        for _ in range(_HELD_TRIES):
            holdable = [piece for piece in clip.pieces if self._can_hold(piece)]
            if choices := [piece for piece in holdable if wanted in (piece.phone.ipa, *piece.traits)]:
                break
            clip = self._clip()
        if not choices:
            return self._held(clip, count)
        piece = self._any(choices)
        seconds = rng.uniform(0.2, _LONGEST_HELD if rng.random() < 0.3 else count / RATE)
        held = sounds.breathed(self._holding(piece, clip, int(seconds * RATE)), rng)
        # Friction alone gives no sign of the speaker's size, so a much higher ʃ would just be an s.
        pitch = min(self._voice(clip), 1.12) if "fricative" in piece.traits else self._voice(clip)
        return self._placed([replace(piece, samples=0.05 * augment.faster(held, pitch))], count)
