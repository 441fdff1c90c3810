"""Opening a corpus for training or scoring."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from palato.analysis.marking import source_of
from palato.analysis.tiers import ALIGNED, RECOGNISED
from palato.corpus.discovery import PathLike, Reading
from palato.corpus.loading import Corpus, Recording, load_corpus
from palato.errors import PalatoError
from palato.machine import threaded
from palato.model.loading import light_hearing
from palato.palate.checks import EpgChecks, report_by_speaker
from palato.training.aligning import Aligner
from palato.training.examples import sound_of


def open_corpus(
    folders: PathLike | Sequence[PathLike], task: str, reading: Reading, aligner: Aligner | None = None
) -> Corpus:
    """`load_corpus` with transcripts aligned, and with a report on dead electrodes and any lag if the task is EPG."""
    corpus = load_corpus(folders, task, reading, aligner)
    if task == "epg":
        report_by_speaker(threaded(_epg_checks, corpus.recordings))
        return corpus
    return corpus.only([_marked(recording) for recording in corpus.recordings])


def _marked(recording: Recording) -> Recording:
    """A TextGrid that palato wrote earlier, and nobody corrected, is self-aligned too."""
    if source_of(recording.annotation.tiers) in (ALIGNED, RECOGNISED):
        return replace(recording, is_self_aligned=True)
    return recording


def _epg_checks(recording: Recording) -> tuple[str, EpgChecks]:
    assert recording.epg is not None
    heard = None
    with suppress(PalatoError):  # A damaged sound is named where its frames are needed.
        heard = light_hearing().log_odds(sound_of(recording))
    return recording.entry.speaker, EpgChecks.of(recording.epg.times, recording.epg.contacts, heard)
