"""Which of a recording's files a run must write, by the fingerprints of what each is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from palato import __version__
from palato.analysis.marking import GIVEN, source_of
from palato.analysis.tiers import ByChannel, Tiers
from palato.batch.ceilings import stated_ceiling
from palato.batch.checking import CHECKS
from palato.batch.inputs import Source
from palato.batch.job import Job, Order, Settings
from palato.batch.labelling import AnyLabels
from palato.batch.names import EXPORTS, LABELS, Result, for_each, present, rows_of
from palato.batch.options import PICTURE_FORMATS
from palato.batch.report import Report
from palato.corpus.annotation import Annotation, annotation_of
from palato.corpus.discovery import Entry
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.formats.files import digest
from palato.formats.labels import read_labels
from palato.publishing import fingerprint_of, mark_of
from palato.publishing.ledger import Claim, Ledger

# A page's fingerprint ends in one of these.
WITH_SOUND, SILENT = "sound", "silent"
_SAME_LENGTH_SECONDS = 0.05


def kept_annotation(ledger: Ledger, source: Source, claim: Claim, report: Report) -> Annotation | None:
    """The recording's TextGrid in the output folder, if the run is to follow it and not to write it.

    A command that places labels follows one that the user has edited. `analyze` follows any of this sound.
    """
    name, entry = LABELS.name(claim.stem), source.entry
    path = ledger.folder / name
    if not path.is_file() or entry.epg == entry.path:
        return None
    is_of_this_sound = (ledger.last_fingerprint(name) or "").startswith(claim.content)
    if not ledger.is_taken(name):
        if not is_of_this_sound:
            ledger.remove(name)
        if not is_of_this_sound or source.rule.labelling.writes_textgrid:
            return None
    reading = replace(source.rule.reading, tier=None, labels=None)
    if not (ledger.has(name) or source_of(read_labels(path)) != GIVEN):
        return None
    annotation = annotation_of(replace(entry, label_files=(path,)), reading)
    if not is_of_this_sound:
        end = max((interval.end for tier in annotation.tiers for interval in tier.intervals), default=0)
        seconds = open_audio(entry.path).stated_seconds
        if seconds and abs(end - seconds) > _SAME_LENGTH_SECONDS:
            raise PalatoError(f"has changed since {path} was corrected; move or delete that to have it placed anew")
        if ledger.has(name):
            report.note(f"{entry.path}: has changed, but not in length, so {path} still counts")
    return annotation


def without_own_textgrid(ledger: Ledger, source: Source, claim: Claim) -> Entry:
    """Where results lie beside the recordings, the TextGrid that a command wrote is not its next run's transcript."""
    entry, name = source.entry, LABELS.name(claim.stem)
    if ledger.last_fingerprint(name) is None or (ledger.has(name) and not source.rule.labelling.writes_textgrid):
        return entry
    own = (ledger.folder / name).resolve()
    return replace(entry, label_files=tuple(path for path in entry.label_files if path.resolve() != own))


@dataclass(frozen=True)
class Planner:
    """`named` counts the recordings that this run names, and `has_palate` says whether its results have one."""

    ledger: Ledger
    settings: Settings
    named: int
    has_palate: bool

    def plan(self, source: Source, claim: Claim, labels: AnyLabels, ceiling: float | None, *, is_kept: bool) -> "Plan":
        """`is_kept` says that the labels are those of the recording's TextGrid in the folder."""
        ledger, entry = self.ledger, source.entry
        if self.settings.outputs.table.acoustics:
            ceiling = stated_ceiling(entry.metadata) or ceiling
        base = self._base(source, claim, labels)
        channels = list(labels.labels) if isinstance(labels, ByChannel) else []
        asked = list(self._asked(source, channels, labels, is_kept))
        orders = [self._order(result, base, claim, ceiling, is_asked=True) for result in asked]
        orders = [order for order in orders if ledger.is_needed(order.result.name(claim.stem), order.fingerprint)]

        # A TextGrid that is not asked for is where the labels came from, or another command's work.
        earlier = [result for result in present(ledger, claim) if result != LABELS or result in asked]
        names = {result: result.name(claim.stem) for result in earlier}
        obsolete, outdated = [], []
        for result, name in names.items():
            if result in asked:
                continue
            if result.kind == "rows" or result not in for_each(channels, result.kind, result.detail):
                obsolete.append(name)
            elif not self._is_stale(name, base):
                continue
            elif ledger.is_taken(name):
                outdated.append(name)
            elif self._can_make(result, source):
                orders.append(self._order(result, base, claim, ceiling, is_asked=False))
            else:
                obsolete.append(name)
        job = Job(entry, source.rule.reading, labels, claim.stem, _title(source, claim.stem), ceiling, orders)
        stale = [name for name in names.values() if base not in (ledger.last_fingerprint(name) or "")]
        return Plan(job, channels, obsolete, outdated, stale)

    def _base(self, source: Source, claim: Claim, labels: AnyLabels) -> str:
        """The fingerprint of what all of a recording's results are made from. Each result's own holds it."""
        entry, reading = source.entry, source.rule.reading
        others = [digest(path) for path in (entry.audio, entry.epg) if path and path != entry.path]
        model = None if self.settings.is_measured else self.settings.model_name
        return fingerprint_of(__version__, model, reading.channel, reading.epg, claim.content, others, labels)

    def _asked(self, source: Source, channels: Sequence[int], labels: AnyLabels, is_kept: bool) -> Iterator[Result]:
        outputs, labelling = self.settings.outputs, source.rule.labelling
        yield from for_each(channels, "frames")
        yield from for_each(channels, "description")
        if labelling.writes_textgrid and not is_kept and not source.entry.copy_of:
            yield LABELS
        if not isinstance(labels, Tiers) or labels.phones:
            yield from map(rows_of, ("phones", *labelling.tables))
            if outputs.table.tracks:
                yield rows_of("tracks")
            if not isinstance(labels, Tiers) or labels.source != GIVEN:
                yield rows_of(CHECKS)
        if not source.is_named:
            return
        usual = ["overview", "sequence", "phones"] if self.settings.is_measured else ["overview"]
        wishes = [Result(kind, figure) for figure, kind in outputs.pictures(self.named, usual)]
        wishes += [Result(kind) for kind in EXPORTS if kind in outputs.formats]
        for wish in wishes:
            if self._can_make(wish, source):
                yield from for_each(channels, wish.kind, wish.detail)

    def _can_make(self, result: Result, source: Source) -> bool:
        if result.detail == "beside":
            return bool(self.has_palate and source.entry.epg and source.entry.audio and self.settings.model_name)
        needs_palate = result.kind == "gif" or (result.kind in PICTURE_FORMATS and result.detail != "overview")
        return self.has_palate or not needs_palate

    def _is_stale(self, name: str, base: str) -> bool:
        made_from = self.ledger.last_fingerprint(name) or ""
        return base not in made_from or (made_from.endswith(WITH_SOUND) and not self.settings.outputs.audio)

    def _order(self, result: Result, base: str, claim: Claim, ceiling: float | None, *, is_asked: bool) -> Order:
        outputs, table = self.settings.outputs, self.settings.outputs.table
        if result == LABELS:
            return Order(result, f"{claim.content} {base}")
        if result.kind == "html":
            had_sound = (self.ledger.last_fingerprint(result.name(claim.stem)) or "").endswith(WITH_SOUND)
            with_sound = outputs.audio and (is_asked or had_sound)
            fingerprint = f"{base} {outputs.window} {WITH_SOUND if with_sound else SILENT}"
            return Order(result, fingerprint, is_asked, with_sound)
        extra: object = None
        if result.kind == "frames":
            extra = table.log_odds
        elif result == rows_of("tracks"):
            extra = table, ceiling
        elif result.kind in ("rows", "description"):
            extra = replace(table, tracks=0), ceiling
        elif result.kind in (*PICTURE_FORMATS, "gif"):
            extra = outputs.window, self.settings.model_name if result.detail == "beside" else None
        return Order(result, f"{base} {mark_of(extra)}", is_asked)


@dataclass(frozen=True)
class Plan:
    """A recording's job and the channels that have results, and what becomes of the files that it has.

    `obsolete` ones go. `outdated` ones would be redone, had the user not edited them. `stale` ones go if the job fails.
    """

    job: Job
    channels: list[int]
    obsolete: list[str]
    outdated: list[str]
    stale: list[str]

    @property
    def has_current_rows(self) -> bool:
        """Whether the job adds no more than pictures and exports."""
        return not any(order.result.kind in ("frames", "description", "rows") for order in self.job.orders)


def _title(source: Source, stem: str) -> str:
    """The recording's path below its input, and as much before it as its results' name needed to be told apart."""
    entry = source.entry
    return stem if stem.endswith(entry.relative.name) else stem + entry.relative.name[len(entry.stem) :]
