"""One recording of a batch: analyse or measure it, and write the results that are missing. This runs on any worker."""

import functools
import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from palato.analysis import Analysis, build, exports, stored, table
from palato.analysis.rows import Table
from palato.analysis.tiers import ByChannel, Labels, Tiers
from palato.batch.checking import CHECKS, check_rows
from palato.batch.names import MEASURED, Result
from palato.batch.options import Outputs
from palato.corpus.discovery import Entry, Reading
from palato.errors import PalatoError, describe, failure_of
from palato.formats.audio import Audio, open_audio
from palato.formats.epg import Epg, read_epg
from palato.formats.tables import Cell
from palato.model.loading import light_hearing, load_model, with_speech
from palato.model.model import Model
from palato.palate.checks import EpgChecks
from palato.publishing import draft, text
from palato.publishing.ledger import Draft
from palato.views.scene import Scene, excerpt, extent, readable_window

_LONGEST_PICTURE_SECONDS = 600
_drawing = threading.Lock()  # Matplotlib's settings are global, and a cluster's worker may have several threads.


@dataclass(frozen=True)
class Settings:
    """What all jobs of a batch share. `model_name` lets a worker check that its `models` are the caller's."""

    is_measured: bool
    models: Sequence[str]
    model_name: str
    outputs: Outputs
    drafts: Path

    @property
    def made_with(self) -> dict[str, Any]:
        """What the rows of one table must share."""
        return {"model": MEASURED if self.is_measured else self.model_name, **asdict(self.outputs.table)}


class Order(NamedTuple):
    """A file to write. One that this run did not ask for, but that would be stale, is no failure if it cannot be."""

    result: Result
    fingerprint: str
    is_asked: bool = True
    with_sound: bool = False


@dataclass(frozen=True)
class Job:
    """`title` heads the recording's pictures, and `ceiling` is its speaker's formant ceiling in Hz."""

    entry: Entry
    reading: Reading
    labels: Labels | ByChannel
    stem: str
    title: str
    ceiling: float | None
    orders: Sequence[Order]


@dataclass
class Outcome:
    """`dropped` names the files that were not asked for and could not be redone."""

    drafts: list[Draft] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    checks: EpgChecks | None = None
    failure: str | None = None


@functools.lru_cache(maxsize=2)
def _model(sources: tuple[str, ...], name: str) -> Model:
    if (model := with_speech(load_model(sources))).name != name:
        raise PalatoError(f"a worker has the model {model.name} in place of {name}; give all the same files and palato")
    return model


def measured_epg(entry: Entry, reading: Reading, sound: Audio | None) -> Epg:
    """The recording's EPG, not yet mirrored: `build` does that."""
    assert entry.epg is not None
    return read_epg(entry.epg, replace(reading.epg, mirror=False), sound.stated_seconds if sound else None)


class _Work:
    """A recording's analysis and what is made from it, each computed when first needed."""

    def __init__(self, settings: Settings, job: Job) -> None:
        self.settings, self.job, self.entry = settings, job, job.entry

    @functools.cached_property
    def sound(self) -> Audio | None:
        return open_audio(self.entry.audio, self.job.reading.channel) if self.entry.audio else None

    def _sound_of(self, analysis: Analysis) -> Audio | None:
        return replace(self.sound, channel=analysis.channel) if self.sound else None

    def _build(self, *, is_measured: bool, labels: Labels | ByChannel | None) -> Analysis:
        settings, reading = self.settings, self.job.reading
        if is_measured:
            source: Model | Epg = measured_epg(self.entry, reading, self.sound)
        else:
            source = _model(tuple(settings.models), settings.model_name)
        return build(
            self.sound,
            source,
            labels,
            mirror=reading.mirror,
            options=settings.outputs.table,
            ceiling=self.job.ceiling,
            keeps_evidence=not isinstance(labels, Tiers) or bool(labels.phones),
        )

    @functools.cached_property
    def analysis(self) -> Analysis:
        return self._build(is_measured=self.settings.is_measured, labels=self.job.labels)

    @functools.cached_property
    def counterpart(self) -> Analysis:
        """The estimate of a measurement, or the measurement of an estimate."""
        self.sound = self._sound_of(self.analysis)
        return self._build(is_measured=not self.settings.is_measured, labels=None)

    def _scene(self, analysis: Analysis, usual: tuple[float, float], longest: float) -> Scene:
        start, end = usual
        if window := self.settings.outputs.window:
            start, end = max(window[0], extent(analysis)[0]), min(window[1], analysis.end)
        if not 0 < end - start <= longest:
            raise PalatoError(f"needs a --window START END of up to {longest:g} s inside its {analysis.end:.1f} s")
        sound = self._sound_of(analysis)
        title = f"{self.job.title}, channel {analysis.channel}" if self.analysis.other_channels else self.job.title
        return Scene(title, analysis, start, end, excerpt(sound.blocks(), start, end) if sound else None)

    def write(self, order: Order, path: Path) -> None:
        kind, detail, channel = order.result
        analysis = self.analysis
        if channel:
            analysis = replace(next(each for each in analysis.by_channel if each.channel == channel), other_channels=())
        if kind in _WRITERS:
            _WRITERS[kind](path, analysis)
        elif kind == "rows":
            with path.open("w", encoding="ascii", newline="\n") as file:
                file.writelines(json.dumps(line) + "\n" for line in _lines(analysis, detail))
        elif kind == "html":
            from palato.views.page import MOST_SECONDS, page

            scene = self._scene(analysis, extent(analysis), MOST_SECONDS)
            text(page(scene, self._sound_of(analysis) if order.with_sound else None))(path)
        else:
            from palato.views.figures import write_figure

            scene = self._scene(analysis, readable_window(analysis), _LONGEST_PICTURE_SECONDS)
            counterpart = self.counterpart if detail == "beside" else None
            with _drawing:
                write_figure(path, kind, detail, scene, counterpart)

    def checks(self) -> EpgChecks:
        sound = self._sound_of(self.analysis)
        heard = build(sound, light_hearing(), keeps_evidence=False).log_odds if sound else None
        return EpgChecks.of(self.analysis.times, self.analysis.contacts, heard)

    def outcome(self) -> Outcome:
        outcome = Outcome()
        for each in self.analysis.by_channel:
            prefix = f"channel {each.channel}: " if self.analysis.other_channels else ""
            outcome.flags += [prefix + flag for flag in each.flags]
        for order in self.job.orders:
            name, write = order.result.name(self.job.stem), functools.partial(self.write, order)
            try:
                outcome.drafts.append(draft(self.settings.drafts, name, order.fingerprint, write))
            except PalatoError:
                if order.is_asked:
                    raise
                outcome.dropped.append(name)
        if self.settings.is_measured:
            outcome.checks = self.checks()
        return outcome


_WRITERS = {
    "frames": stored.write_frames,
    "description": stored.write_description,
    "labels": exports.write_labels,
    "textgrid": exports.write_features,
    "ssff": exports.write_tracks,
}


def _lines(analysis: Analysis, name: str) -> Iterator[Sequence[Cell]]:
    """A recording's part of a joint table: the header, then the rows."""
    if name == "phones":
        yield table.phone_columns(analysis)
        yield from table.phone_rows(analysis)
    elif name == "tracks":
        yield table.track_columns(analysis)
        yield from table.track_rows(analysis)
    else:
        added = [row for each in analysis.by_channel for row in each.tiers.tables.get(name, ())]
        own = Table.of(check_rows(analysis) if name == CHECKS else added)
        yield own.columns
        yield from own.rows


def run_jobs(settings: Settings, jobs: Sequence[Job]) -> list[Outcome]:
    """Whatever ends one job does not end the others."""
    outcomes = []
    for job in jobs:
        try:
            with failure_of(job.entry.path):
                outcomes.append(_Work(settings, job).outcome())
        except PalatoError as error:
            outcomes.append(Outcome(failure=describe(error)))
    return outcomes
