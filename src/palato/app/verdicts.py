"""A take's verdicts under the therapist's corrections, and the files that show them to other programs."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from palato.analysis.exports import label_tiers
from palato.app import names
from palato.app.folder import Client, Notes, Take, is_sound
from palato.app.records import HIDDEN, is_users, read_record, remove_unless_users, write_unless_users
from palato.assessment.corrections import FILE_NAME, Correction, apply_corrections, read_corrections, write_corrections
from palato.assessment.records import COLUMNS, YES, Sound, attempts_of, word_key
from palato.assessment.tiers import tiers_of
from palato.errors import PalatoError
from palato.formats.labels import Interval, Speech, Tier
from palato.formats.labels.textgrid import write_textgrid
from palato.formats.tables import write_csv

_TABLE = "sounds.csv"
# The commands take no tier with "palato" in its name for a transcript.
_VERDICTS, _MARKS = "palato verdicts", "palato marks"


def _is_for(correction: Correction, take: Take) -> bool:
    named = names.key(PurePosixPath(correction.file.replace("\\", "/")).name)
    return named in (names.key(take.sound.name), names.key(take.name))


def corrections_of(take: Take, all_in_folder: Sequence[Correction] | None = None) -> list[Correction]:
    if all_in_folder is None:
        all_in_folder = read_corrections(take.sound.parent / FILE_NAME)
    return [each for each in all_in_folder if _is_for(each, take)]


def set_corrections(take: Take, corrections: Iterable[Correction]) -> None:
    path = take.sound.parent / FILE_NAME
    others = [each for each in read_corrections(path) if not _is_for(each, take)]
    if rows := [*others, *(replace(each, file=take.sound.name) for each in corrections)]:
        write_corrections(path, rows)
    else:
        path.unlink(missing_ok=True)


def judged(takes: Iterable[Take]) -> Iterator[tuple[Take, list[Sound], list[str]]]:
    """Each take with its latest rows as corrected, and a line for each correction that found no place."""
    by_folder: dict[Path, list[Correction]] = {}
    for take in takes:
        folder = take.sound.parent
        if folder not in by_folder:
            by_folder[folder] = read_corrections(folder / FILE_NAME)
        identity = {"file": take.path, "speaker": take.client.name, "date": take.date}
        rows = [Sound.from_cells(row | identity) for row in read_record(take.hidden / "result.json").get("rows", [])]
        yield take, *apply_corrections(rows, corrections_of(take, by_folder[folder]))


def sounds_of(takes: Iterable[Take]) -> list[Sound]:
    return [sound for _, sounds, _ in judged(takes) for sound in sounds]


def correct(take: Take, correction: Correction) -> None:
    """Add a verdict. Of two on one sound the later counts, so it takes the earlier's row."""

    def place(each: Correction) -> tuple[object, ...]:
        return word_key(each.word), each.attempt, each.sound, each.start, each.pick

    others = []
    for each in corrections_of(take):
        if place(each) == place(correction):
            correction = replace(correction, own_cells=each.own_cells)
        else:
            others.append(each)
    set_corrections(take, [*others, correction])
    publish(take)


def pick(visit: Sequence[Take], chosen: Sound, choice: str) -> None:
    """Count only this saying of its word in a visit ("yes"), or rule it out ("no"). The same choice again undoes it."""

    def new_pick(saying: Sound) -> str:
        if (saying.file, saying.attempt) == (chosen.file, chosen.attempt):
            return "" if saying.pick == choice else choice
        return "" if saying.pick == choice == YES else saying.pick

    word = word_key(chosen.word)
    for take, sounds, _ in judged(visit):
        sayings = [rows[0] for rows in attempts_of(sounds) if word_key(rows[0].word) == word]
        if any(new_pick(saying) != saying.pick for saying in sayings):
            others = [replace(each, pick="") if word_key(each.word) == word else each for each in corrections_of(take)]
            picks = [Correction.picking(saying, new_pick(saying)) for saying in sayings]
            set_corrections(take, [each for each in (*others, *picks) if each.verdict or each.heard or each.pick])
            write_table(take.client, take.sound.parent)


def save_notes(take: Take, notes: Notes) -> None:
    take.save(notes)
    write_grid(take)


def publish(take: Take) -> None:
    write_grid(take)
    write_table(take.client, take.sound.parent)


def has_own_grid(take: Take) -> bool:
    """Whether the take's TextGrid is the user's, or one that she has edited."""
    return is_users(take.beside(".TextGrid"), take.hidden / "textgrid.json")


def _write(path: Path, receipt: Path, write: Callable[[Path], None]) -> None:
    """These files only repeat what is kept elsewhere, so one that is open in a spreadsheet stops no work."""
    try:
        write_unless_users(path, receipt, write)
    except PalatoError as error:
        logging.getLogger("palato").warning("%s", error)


def write_table(client: Client, folder: Path) -> None:
    """The `sounds.csv` of a visit's folder."""
    path, receipt = folder / _TABLE, folder / HIDDEN / "sounds.json"
    takes = [Take(client, sound) for sound in sorted(folder.glob("*")) if is_sound(sound.name)]
    if sounds := sounds_of(takes):
        _write(path, receipt, lambda draft: write_csv(draft, COLUMNS, (sound.cells() for sound in sounds)))
    else:
        remove_unless_users(path, receipt)


def write_grid(take: Take) -> None:
    """The take's TextGrid, once it is analysed."""
    if not (labels := read_record(take.hidden / "labels.json")):
        return
    path, receipt = take.beside(".TextGrid"), take.hidden / "textgrid.json"
    if labels["has_users_phones"]:  # The commands would read the page's TextGrid in place of her own file.
        remove_unless_users(path, receipt)
        return
    speech: Sequence[Speech] = [
        Speech(speaker, [Interval(*each) for each in phones], [Interval(*each) for each in words])
        for speaker, phones, words in labels["speech"]
    ]
    added = _stacked(_MARKS, (Interval(token.start, token.end, token.name) for token in take.notes().tokens))
    if sounds := sounds_of([take]):
        speech = tiers_of([replace(sound, speaker="") for sound in sounds]).speech
        added = [*_stacked(_VERDICTS, (_verdict(sound) for sound in sounds if sound.end > sound.start)), *added]
    *tiers, mark = label_tiers(speech, labels["source"], labels["seconds"])
    _write(path, receipt, lambda draft: write_textgrid(draft, [*tiers, *added, mark], 0, labels["seconds"]))


def _verdict(sound: Sound) -> Interval:
    label = f"{sound.target or 'added'}: {sound.verdict}"
    return Interval(sound.start, sound.end, f"{label}, checked" if sound.checked else label)


def _stacked(name: str, intervals: Iterable[Interval]) -> list[Tier]:
    """As few tiers as hold these intervals, since those of one tier cannot overlap."""
    tiers: list[Tier] = []
    for interval in sorted(intervals):
        if tier := next((each for each in tiers if each.intervals[-1].end <= interval.start), None):
            tier.intervals.append(interval)
        else:
            tiers.append(Tier(f"{name} {len(tiers) + 1}" if tiers else name, [interval]))
    return tiers
