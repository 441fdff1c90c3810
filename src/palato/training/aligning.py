"""Phone labels for recordings that have only a transcript."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from palato import progress
from palato.analysis import build
from palato.analysis.sources import Transcript
from palato.analysis.tiers import Tiers
from palato.corpus.annotation import Annotation
from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Recording
from palato.corpus.transcripts import transcript_of
from palato.errors import PalatoError, naming
from palato.formats.audio import open_audio
from palato.formats.labels import Interval, Speech
from palato.frontends import Encoder, FrontEnd
from palato.frontends.joined import Joined
from palato.machine import threaded
from palato.model.loading import load_model
from palato.pronunciation import Lexicon
from palato.timebase import interval_at, runs

_PAUSE = "sil"


def aligner_for(front_ends: Sequence[FrontEnd]) -> str:
    """`default` aligns better, but work that needs no download of the encoder should not start one."""
    for front_end in front_ends:
        if isinstance(front_end, Joined) and aligner_for(front_end.members) == "default":
            return "default"
        if isinstance(front_end, Encoder) or front_end in load_model("default").front_ends:
            return "default"
    return "light"


@dataclass(frozen=True)
class Aligner:
    """Aligns as `palato align` does, with a bundled `model`. `language` outranks the metadata's."""

    model: str = "default"
    language: str | None = None
    dictionary: PathLike | None = None

    def __call__(
        self, recordings: Sequence[Recording], reading: Reading, *, has_labelled: bool
    ) -> list[Recording | PalatoError]:
        """Each recording with its phones, or why that failed, or as it was if it has no transcript.

        Beside labelled recordings, a text file in no stated language may be anything, and is passed over.
        """
        lexicon_of = functools.cache(lambda language: Lexicon(language, self.dictionary, reading.alphabet))
        if self.language or self.dictionary:
            lexicon_of(self.language)  # A mistake in either is named once, not for each recording.

        def one(recording: Recording) -> Recording | PalatoError:
            language = self.language or recording.entry.metadata.get("language") or None
            if has_labelled and not (language or self.dictionary):
                return recording
            try:
                with naming(recording.entry.path):
                    if not (said := transcript_of(recording.entry, reading)):
                        return recording
                    return self._aligned(recording, Transcript.of(said.utterances, lexicon_of(language)))
            except PalatoError as error:
                return error

        if not (self.language or self.dictionary or any(each.entry.metadata.get("language") for each in recordings)):
            # Nothing can be aligned, so the first recording that has a transcript speaks for all.
            for result in map(one, recordings):
                if isinstance(result, PalatoError):
                    raise result
            return list(recordings)
        return list(progress.counted(threaded(one, recordings), len(recordings), "Aligning"))

    def _aligned(self, recording: Recording, transcript: Transcript) -> Recording:
        model = load_model(self.model).only("speech", "features", "phones")
        analysis = build(open_audio(recording.entry.path, recording.channel), model, transcript)
        # Speech outside the phones is a mark, or missing from the transcript, and so stays without a label.
        is_quiet = ~analysis.is_speech & ~_in_words(analysis.tiers, analysis.times)
        pauses = _pauses(is_quiet, analysis.step)
        speech = [Speech(one.speaker, sorted([*one.phones, *pauses]), one.words) for one in analysis.tiers.speech]
        return replace(recording, annotation=Annotation(speech), is_self_aligned=True)


def _in_words(tiers: Tiers, times: np.ndarray) -> np.ndarray:
    inside = np.zeros(len(times), bool)
    for speech in tiers.speech:
        inside |= interval_at(times, [word.start for word in speech.words], [word.end for word in speech.words]) >= 0
    return inside


def _pauses(is_quiet: np.ndarray, step: float) -> list[Interval]:
    spans = zip(*runs(is_quiet), strict=True)
    return [Interval(float(first * step), float(stop * step), _PAUSE) for first, stop in spans if is_quiet[first]]
