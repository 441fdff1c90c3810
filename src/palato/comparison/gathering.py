"""The tokens of a side: from earlier results, or from recordings and EPG files by way of results.

Recordings go through the same batch as `analyze` and `measure`, into a temporary folder, and are read back from it. So
there is one route to a token, and a comparison is the same whether its recordings were analysed before or not.
"""

import logging
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

from palato.analysis import Analysis
from palato.analysis.building import mirrored
from palato.analysis.options import TableOptions
from palato.analysis.stored import FRAMES
from palato.batch.options import Outputs
from palato.batch.results import Recording, current_frames, read_results
from palato.batch.run import run_batch
from palato.comparison.contrast import Side
from palato.comparison.sheet import some_of
from palato.comparison.tokens import Token, phone_token, whole_token
from palato.corpus.discovery import PathLike, Reading, find
from palato.corpus.listing import number_of
from palato.errors import PalatoError
from palato.formats import audio
from palato.palate.layout import MEASURED
from palato.phones import ipa

_MOST_LABELS_LISTED = 80


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


@dataclass
class Gathered:
    """What one path holds of the `wanted` phones, among which None is each recording as a whole."""

    wanted: Sequence[str | None]
    wholes: list[Token] = field(default_factory=list)
    phones: list[Token] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)
    unlabelled: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    is_joined: bool = False

    def add(self, recording: Recording) -> None:
        file, speaker, metadata, analysis = recording
        own_label = _composed(metadata.get("label", ""))
        if None in self.wanted:
            self.wholes.append(whole_token(analysis, file, speaker, own_label))
        if analysis.tiers.phones:
            self._add_phones(recording)
        elif own_label:  # A clip that `tokens.csv` labels as a whole.
            self.labels.add(own_label)
            if self._is_wanted(own_label, ""):
                self.phones.append(whole_token(analysis, file, speaker, own_label))
        else:
            self.unlabelled.append(file)

    def _add_phones(self, recording: Recording) -> None:
        analysis = recording.analysis
        self.is_joined |= analysis.options.join_stops
        for speech in analysis.tiers.speech:
            for spoken in analysis.spoken(speech):
                if spoken.is_pause:
                    continue
                self.labels.add(label := _composed(spoken.interval.label))
                if self._is_wanted(label, spoken.phone.ipa if spoken.phone else ""):
                    speaker = speech.speaker or recording.speaker
                    self.phones.append(phone_token(analysis, spoken.interval, spoken.phone, recording.file, speaker))

    def _is_wanted(self, label: str, symbols: str) -> bool:
        return any(label == _composed(each) or _is_same_ipa(symbols, each) for each in filter(None, self.wanted))

    def side(self, name: str, phone: str | None) -> Side:
        """A phone is named by its label or, if no label is spelled so, by its IPA."""
        if phone is None:
            return Side(name, self.wholes, self.notes, self.failures)
        by_label = [token for token in self.phones if token.label == _composed(phone)]
        by_ipa = [token for token in self.phones if _is_same_ipa(token.ipa, phone)]
        chosen = by_label or by_ipa
        if not chosen:
            labels = " ".join(sorted(self.labels)[:_MOST_LABELS_LISTED])
            there_are = (
                f"its labels are: {labels}" if labels else "it has no labels of phones; `palato align` makes them"
            )
            raise PalatoError("; ".join([f"{name}: no phone is labelled {phone!r}", there_are, *self.failures[:1]]))
        notes = list(self.notes)
        if by_label and (others := [token.label for token in by_ipa if token.label != _composed(phone)]):
            notes.append(f"Left out {number_of(len(others), 'token')} of the same IPA, labelled {some_of(others)}.")
        if self.unlabelled:
            count = number_of(len(self.unlabelled), "recording")
            notes.append(f"Left out {count} without phone labels ({some_of(self.unlabelled)}).")
        return Side(f"/{_composed(phone)}/ in {name}", chosen, notes, self.failures)


def _is_same_ipa(symbols: str, wanted: str) -> bool:
    return bool(symbols) and ipa.normalise(symbols) == ipa.normalise(wanted)


def _is_measurement(recording: Recording) -> bool:
    return recording.analysis.palate == MEASURED


@dataclass(frozen=True)
class Gatherer:
    """The options of `compare`. `is_measured` takes the EPG where a folder also holds sound or estimates."""

    models: Sequence[PathLike]
    reading: Reading
    options: TableOptions
    is_measured: bool

    def gather(self, path: Path, wanted: Sequence[str | None]) -> Gathered:
        gathered = Gathered(wanted)
        main = self._main_files(path)
        for recording in self._analysed(path, main, gathered) if main else self._earlier(path, gathered):
            gathered.add(recording)
        return gathered

    def _main_files(self, path: Path) -> str | None:
        """What to analyse, "audio" or "epg"; None for results. Recordings go before results, which may be older."""
        if path.name.endswith(FRAMES):
            return None
        if path.is_file() and path.suffix.lower() not in audio.SUFFIXES:
            return "epg"
        if path.is_file() and self.is_measured:
            raise PalatoError(f"{path}: is sound, not EPG; with --measured, name the EPG file")
        mains = ["epg"] if self.is_measured else ["audio", "epg"]
        for main in mains:
            if find([path], self.reading, main).entries:
                return main
        if current_frames(path):
            return None
        raise PalatoError(
            f"{path}: holds no {'EPG files' if self.is_measured else 'recordings'} and no current results"
        )

    def _analysed(self, path: Path, main: str, gathered: Gathered) -> Iterator[Recording]:
        with tempfile.TemporaryDirectory(prefix="palato-") as folder:
            report = run_batch(
                [path],
                Path(folder),
                is_measured=main == "epg",
                models=self.models,
                reading=self.reading,
                outputs=Outputs(table=self.options, has_usual_pictures=False),
                is_quiet=True,
            )
            if report.failures and not report.done:
                raise PalatoError(report.failures[0])
            gathered.failures += report.failures
            flags = set()
            for recording in read_results(Path(folder)):
                flags |= {f"{recording.file}: {flag}" for flag in recording.analysis.flags}
                yield recording
        for note in report.notes:
            if note not in flags:  # The comparison gives those of its own tokens.
                logging.getLogger("palato").warning("%s", note)

    def _earlier(self, path: Path, gathered: Gathered) -> Iterator[Recording]:
        """The folder's estimates or, with `is_measured` or where it has none, its measurements."""
        for option in fields(self.reading):
            if option.name != "mirror" and getattr(self.reading, option.name) != option.default:
                gathered.notes.append(f"--{option.name.replace('_', '-')} does not change earlier results.")
        takes_measurements = self.is_measured or all(map(_is_measurement, read_results(path)))
        count = 0
        for recording in read_results(path):
            if _is_measurement(recording) == takes_measurements:
                count += 1
                yield recording._replace(analysis=self._as_asked(recording.analysis, path))
        if not count:
            raise PalatoError(f"{path}: holds estimates, but no EPG files or results of `palato measure`")

    def _as_asked(self, analysis: Analysis, path: Path) -> Analysis:
        """Results that were mirrored when they were made are not mirrored back."""
        for option in ("acoustics", "join_stops"):
            if getattr(self.options, option) and not getattr(analysis.options, option):
                raise PalatoError(f"{path}: these results lack --{option.replace('_', '-')}; analyse again with it")
        return mirrored(analysis) if self.reading.mirror and not analysis.is_mirrored else analysis
