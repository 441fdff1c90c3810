"""pocketsphinx as a peer: its bundled English model and dictionary, with its default settings."""

import re

import numpy as np
import pocketsphinx

from palato.phones.alphabets import Alphabet

_STEP = 0.01
_ARPABET = Alphabet("arpabet")


def _decode(decoder, samples):
    decoder.start_utt()
    decoder.process_raw((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()


def _is_word(name):
    return name[0] not in "<[+" and name != "SIL"


def _spelling(name):
    return re.sub(r"\(\d+\)$", "", name)


class Sphinx:
    def __init__(self):
        self.aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
        phone_model = pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin")
        self.recogniser = pocketsphinx.Decoder(allphone=phone_model, lm=None, lw=2.0, loglevel="FATAL")

    def words(self, samples, text):
        """(start, end, spelling) from its first pass; none if it cannot align the text."""
        try:
            self.aligner.set_align_text(text)
        except RuntimeError:  # A word that its dictionary lacks.
            return []
        _decode(self.aligner, samples)
        return [
            (word.start_frame * _STEP, (word.end_frame + 1) * _STEP, _spelling(word.word))
            for word in self.aligner.seg() or []
            if _is_word(word.word)
        ]

    def align(self, samples, text):
        """Words and phones as (start, end, label) from its second pass; none if it cannot align the text."""
        if not self.words(samples, text):
            return [], []
        try:
            self.aligner.set_alignment()
            _decode(self.aligner, samples)
        except RuntimeError:
            return [], []
        words, phones = [], []
        for word in self.aligner.get_alignment():
            if _is_word(word.name):
                words.append((word.start * _STEP, (word.start + word.duration) * _STEP, _spelling(word.name)))
                phones += [(p.start * _STEP, (p.start + p.duration) * _STEP, _ARPABET.phone(p.name).ipa) for p in word]
        return words, phones

    def recognise(self, samples):
        """(start, end, IPA) out of its English phones."""
        _decode(self.recogniser, samples)
        return [
            (phone.start_frame * _STEP, (phone.end_frame + 1) * _STEP, _ARPABET.phone(phone.word).ipa)
            for phone in self.recogniser.seg() or []
            if _is_word(phone.word)
        ]
