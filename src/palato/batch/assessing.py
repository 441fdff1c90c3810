"""`palato assess` as a batch: the words that were asked for, and the tables and sheets under a person's corrections."""

import itertools
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from palato.analysis.sources import Transcript
from palato.analysis.tiers import ByChannel, Row, Tiers
from palato.assessment import corrections
from palato.assessment.asked import TABLE, Asked
from palato.assessment.corrections import Correction
from palato.assessment.dates import visit_date
from palato.assessment.processes import Rules, load_rules
from palato.assessment.records import COLUMNS, Sound
from palato.assessment.summary import visits_of
from palato.assessment.wordlists import SCREENING, read_list
from palato.batch.labelling import Aligning, AnyLabels
from palato.batch.report import Report
from palato.corpus.discovery import Entry, Reading
from palato.corpus.transcripts import Utterance, transcript_of
from palato.errors import PalatoError
from palato.formats.tables import XLSX_ROWS, write_xlsx
from palato.pronunciation import Word
from palato.publishing import Writer, table, text
from palato.views.assessment import assessment_sheet, percent_range

OWN_PROCESSES = "processes.csv"
_OTHER_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_MOST_SPEAKERS_SHOWN = 10
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Assessing(Aligning):
    """Each recording's transcript as the words that were asked for or, if it has none, the list `words`."""

    command = "assess"
    tables = (TABLE,)
    words: str | Path | None = None

    def __post_init__(self) -> None:
        if self.words:  # The folder remembers a path as a file, wherever the next run starts.
            object.__setattr__(self, "words", SCREENING if str(self.words) == SCREENING else Path(self.words))

    def check(self, reading: Reading) -> None:
        super().check(reading)
        if self.words:
            read_list(self.words)

    def utterances(self, entry: Entry, reading: Reading) -> Sequence[Utterance]:
        if transcript_of(entry, reading):
            return super().utterances(entry, reading)
        if self.words:
            return [Utterance(read_list(self.words))]
        raise PalatoError(
            f"the words that were asked for are not known; put them in {entry.stem[:60]}.txt beside it or in a text "
            "column of metadata.csv, or give a list with --words"
        )

    def labels(self, entry: Entry, reading: Reading, kept: Tiers | None) -> AnyLabels:
        lexicon = self.lexicon(entry, reading)
        date = visit_date(Path(entry.root.resolve().name) / entry.relative, entry.metadata)
        placed = super().labels(entry, reading, None)
        transcripts = placed.labels if isinstance(placed, ByChannel) else {0: placed}
        passages = {channel: own.passages for channel, own in transcripts.items() if isinstance(own, Transcript)}
        if kept or not isinstance(placed, ByChannel):
            return Asked.of(list(itertools.chain(*passages.values())), lexicon, date, kept)
        return ByChannel({channel: Asked.of(own, lexicon, date) for channel, own in passages.items()})

    def words_of(self, labels: AnyLabels) -> Sequence[Word]:
        return labels.words if isinstance(labels, Asked) else super().words_of(labels)

    @classmethod
    def joint(
        cls, rows: Mapping[str, list[Row]], folder: Path, recordings: Mapping[str, Path], report: Report
    ) -> Mapping[str, Writer]:
        if not rows[TABLE]:
            return {}
        if not (folder / corrections.FILE_NAME).exists():
            corrections.write_corrections(folder / corrections.FILE_NAME, [])
        rules = load_rules(folder / OWN_PROCESSES if (folder / OWN_PROCESSES).is_file() else None)
        sounds = list(_corrected(list(map(Sound.from_cells, rows[TABLE])), folder, recordings, rules, report))
        cells = [sound.cells() for sound in sounds]
        writers = {f"{TABLE}.csv": table(COLUMNS, cells)}
        if len(cells) < XLSX_ROWS:
            writers[f"{TABLE}.xlsx"] = lambda path: write_xlsx(path, COLUMNS, cells, sheet=TABLE)
        return writers | _sheets(sounds, str(rows[TABLE][0]["model"]), rules, folder, report)


def _corrected(
    sounds: Sequence[Sound], folder: Path, recordings: Mapping[str, Path], rules: Rules, report: Report
) -> Iterator[Sound]:
    """The rows under the corrections in the corpus, and then under those in the output folder."""
    by_file = {file: list(own) for file, own in itertools.groupby(sounds, lambda sound: sound.file)}
    # Each folder that may hold a corrections file, with the recordings below it by their paths from there.
    reach: dict[Path, dict[str, str]] = {}
    for file in by_file:
        path = recordings[file]
        for parent in path.parents[: len(PurePosixPath(file).parts)][::-1]:
            reach.setdefault(parent.resolve(), {})[path.relative_to(parent).as_posix()] = file
    reach[folder.resolve()] = reach.pop(folder.resolve(), {}) | {file: file for file in by_file}
    found: dict[str, list[Correction]] = {file: [] for file in by_file}
    for place, files in reach.items():
        for file, correction in _corrections_in(place, files, report):
            found[file].append(correction)
    for file, own in by_file.items():
        corrected, unused = corrections.apply_corrections(own, found[file], rules)
        for line in unused:
            report.note(f"A correction is not used: {line}")
        yield from corrected


def _corrections_in(place: Path, files: Mapping[str, str], report: Report) -> Iterator[tuple[str, Correction]]:
    """Each correction in a folder's file with its recording, named by its path or, if that is clear, its name."""
    path = place / corrections.FILE_NAME
    for other in map(path.with_suffix, _OTHER_SPREADSHEETS):
        if other.exists():
            report.note(f"{other}: is not read; save it as {path.name}, in the format CSV UTF-8")
    exact = {_key(relative): file for relative, file in files.items()}
    loose: dict[str, set[str]] = {}
    for relative, file in files.items():
        own = PurePosixPath(_key(relative))
        for name in (str(own.with_suffix("")), own.name, own.stem):
            loose.setdefault(name, set()).add(file)
    for correction in corrections.read_corrections(path):
        key = _key(correction.file)
        matches = {exact[key]} if key in exact else loose.get(key, set())
        if len(matches) == 1:
            yield min(matches), correction
        else:
            cause = (
                "several recordings have that name; give its folder too"
                if matches
                else "no such recording was assessed"
            )
            report.note(f"{path}: a correction is not used: {correction}: {cause}")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").casefold()


def _sheets(sounds: Sequence[Sound], model: str, rules: Rules, folder: Path, report: Report) -> dict[str, Writer]:
    by_speaker: dict[str, list[Sound]] = {}
    for sound in sounds:
        by_speaker.setdefault(sound.speaker, []).append(sound)
    names = _sheet_names(list(by_speaker))
    if len(by_speaker) <= _MOST_SPEAKERS_SHOWN:
        for speaker, own in by_speaker.items():
            correct = percent_range(visits_of(own, rules)[-1].consonants)
            report.remarks.append(f"{speaker}: consonants correct {correct}; see {folder / names[speaker]}")
    report.remarks.append(
        f"This is a draft to confirm by ear, and no diagnosis. Your corrections go in {folder / corrections.FILE_NAME}."
    )
    return {
        names[speaker]: text(assessment_sheet(speaker, own, rules, model=model)) for speaker, own in by_speaker.items()
    }


def _sheet_names(speakers: Sequence[str]) -> dict[str, str]:
    """A file name for each speaker that any system allows, and that no other speaker has in another case."""
    plain = {speaker: re.sub(r"[^\w -]+", "_", speaker).strip()[:_LONGEST_NAME] or "speaker" for speaker in speakers}
    uses = Counter(name.casefold() for name in plain.values())
    return {
        speaker: f"sheets/{name}.html"
        if uses[name.casefold()] == 1
        else f"sheets/{name}-{zlib.crc32(ascii(speaker).encode()):08x}.html"
        for speaker, name in plain.items()
    }
