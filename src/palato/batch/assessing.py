"""`palato assess` as a batch: the words that were asked for, and the tables and sheets under a person's corrections."""

import itertools
import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from palato.analysis.sources import Transcript
from palato.analysis.tiers import ByChannel, Row, Tiers
from palato.assessment import corrections
from palato.assessment.asked import TABLE, Asked
from palato.assessment.dates import visit_date
from palato.assessment.processes import Rules, load_rules
from palato.assessment.records import COLUMNS, Sound
from palato.assessment.summary import visits_of
from palato.assessment.wordlists import SCREENING, read_list, unnumbered
from palato.batch.correcting import with_corrections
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
            return [replace(each, text=unnumbered(each.text)) for each in super().utterances(entry, reading)]
        if self.words:
            return [Utterance(unnumbered(read_list(self.words)))]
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
        sounds = list(with_corrections(list(map(Sound.from_cells, rows[TABLE])), folder, recordings, rules, report))
        cells = [sound.cells() for sound in sounds]
        writers = {f"{TABLE}.csv": table(COLUMNS, cells)}
        if len(cells) < XLSX_ROWS:
            writers[f"{TABLE}.xlsx"] = lambda path: write_xlsx(path, COLUMNS, cells, sheet=TABLE)
        return writers | _sheets(sounds, str(rows[TABLE][0]["model"]), rules, folder, report)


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
    if any(sound.checked for sound in sounds):
        report.remarks.append(
            "They count in sounds.csv and the sheets. TextGrids and phones.csv keep what palato heard."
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
