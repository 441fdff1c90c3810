"""One recording of a batch: analyse or measure it, and write the results that are missing. This runs on any worker."""

import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from palato.analysis import build, exports
from palato.analysis.result import Analysis
from palato.analysis.table import PhoneTable
from palato.analysis.tiers import Tiers
from palato.batch.options import Outputs
from palato.corpus.annotation import Annotation
from palato.corpus.discovery import Entry, Reading
from palato.errors import PalatoError, describe, naming
from palato.formats.audio import Audio, open_audio
from palato.formats.epg import read_epg
from palato.formats.tables import Cell
from palato.model.loading import light_hearing, load_model, with_speech
from palato.model.model import Model
from palato.palate.checks import EpgChecks
from palato.phones.alphabets import Alphabet
from palato.publishing import draft, text
from palato.publishing.ledger import HIDDEN, Draft
from palato.views.scene import Scene, excerpt, extent, readable_window

SUFFIXES = {"textgrid": ".features.TextGrid", "ssff": ".tracks.ssff", "html": ".html", "gif": ".gif"}
TABLES = ("phones", "tracks")


def table_part(stem: str, table: str) -> str:
    """Where a recording's rows of a joint table are kept between runs."""
    return f"{HIDDEN}/tables/{stem}.{table}.jsonl"


def picture_name(stem: str, figure: str, kind: str) -> str:
    return f"{stem}.{kind}" if figure == "overview" else f"{stem}.{figure}.{kind}"


@dataclass(frozen=True)
class Settings:
    """What all jobs of a batch share. `model_name` lets a worker check that its `models` are the caller's."""

    is_measured: bool
    models: Sequence[str]
    model_name: str
    reading: Reading
    outputs: Outputs
    drafts: Path


@dataclass(frozen=True)
class Job:
    """`wanted` maps each file to write to its kind (a format or table) and its figure, if it is a picture."""

    entry: Entry
    label: str
    annotation: Annotation
    alphabet: Alphabet | None
    fingerprint: str
    wanted: dict[str, tuple[str, str]]


@dataclass
class Outcome:
    drafts: list[Draft] = field(default_factory=list)
    flags: Sequence[str] = ()
    checks: EpgChecks | None = None
    failure: str | None = None


@functools.lru_cache(maxsize=2)
def _model(sources: tuple[str, ...], name: str) -> Model:
    if (model := with_speech(load_model(sources))).name != name:
        raise PalatoError(f"a worker has the model {model.name} in place of {name}; give all the same files and palato")
    return model


class Work:
    """A recording's analysis and what is made from it, each computed when first needed."""

    def __init__(self, settings: Settings, job: Job) -> None:
        self.settings, self.job, self.entry = settings, job, job.entry

    @functools.cached_property
    def sound(self) -> Audio | None:
        return open_audio(self.entry.audio, self.settings.reading.channel) if self.entry.audio else None

    @functools.cached_property
    def model(self) -> Model:
        return _model(tuple(self.settings.models), self.settings.model_name)

    @functools.cached_property
    def estimated(self) -> Analysis:
        assert self.sound is not None
        return build(
            self.sound,
            self.model,
            Tiers.given(self.job.annotation, self.job.alphabet),
            mirror=self.settings.reading.mirror,
        )

    @functools.cached_property
    def heard(self) -> Analysis | None:
        return build(self.sound, light_hearing()) if self.sound else None

    @functools.cached_property
    def measured(self) -> Analysis:
        assert self.entry.epg is not None
        epg = read_epg(self.entry.epg, self.settings.reading.epg, self.sound.stated_seconds if self.sound else None)
        return build(self.sound, epg, Tiers.given(self.job.annotation, self.job.alphabet))

    @property
    def analysis(self) -> Analysis:
        return self.measured if self.settings.is_measured else self.estimated

    def scene(self, usual: tuple[float, float], longest: float) -> Scene:
        start, end = usual
        if window := self.settings.outputs.window:
            start, end = max(window[0], extent(self.analysis)[0]), min(window[1], self.analysis.end)
        if not 0 < end - start <= longest:
            raise PalatoError(f"needs a --window START END of up to {longest:g} s inside its {self.analysis.end:.1f} s")
        samples = excerpt(self.sound.blocks(), start, end) if self.sound else None
        return Scene(
            self.job.label, self.analysis, start, end, samples, self.job.annotation.phones, self.job.annotation.words
        )

    @functools.cached_property
    def picture_scene(self) -> Scene:
        return self.scene(readable_window(self.analysis), 600)

    def write(self, kind: str, figure: str, path: Path) -> None:
        analysis, job, outputs = self.analysis, self.job, self.settings.outputs
        if kind == "frames":
            exports.write_frames(path, analysis, log_odds=outputs.log_odds)
        elif kind == "description":
            exports.write_description(
                path, analysis, job.annotation.phones, job.alphabet.name if job.alphabet else None
            )
        elif kind == "textgrid":
            exports.write_tiers(path, analysis, job.annotation, self.sound.seconds if self.sound else analysis.end)
        elif kind == "ssff":
            exports.write_tracks(path, analysis)
        elif kind in TABLES:
            with path.open("w", encoding="ascii", newline="\n") as file:
                file.writelines(json.dumps(row) + "\n" for row in self._table(kind))
        elif kind == "html":
            from palato.views.page import MOST_SECONDS, page

            text(page(self.scene(extent(analysis), MOST_SECONDS), with_audio=outputs.audio))(path)
        else:
            from palato.views.figures import write_figure

            other = (self.estimated if self.settings.is_measured else self.measured) if figure == "beside" else None
            write_figure(path, kind, figure, self.picture_scene, other)

    def _table(self, kind: str) -> Iterable[Sequence[Cell]]:
        """The header, then the rows."""
        outputs = self.settings.outputs
        table = PhoneTable(self.analysis, outputs.log_odds)
        made = table.phones() if kind == "phones" else table.tracks(outputs.tracks)
        columns = made.columns[1:]
        metadata = {name: cell for name, cell in self.entry.metadata.items() if name != "speaker"}
        yield ["file", "speaker", *(f"metadata_{name}" if name in columns else name for name in metadata), *columns]
        for speaker, *row in made.rows:
            yield [self.job.label, speaker or self.entry.speaker, *metadata.values(), *row]

    def checks(self) -> EpgChecks:
        return EpgChecks.of(self.measured.times, self.measured.contacts, self.heard.log_odds if self.heard else None)


def run_jobs(settings: Settings, jobs: Sequence[Job]) -> list[Outcome]:
    """Bad input ends one job, never the others."""
    outcomes = []
    for job in jobs:
        work = Work(settings, job)
        try:
            with naming(job.entry.path):
                flags = work.analysis.flags
                drafts = [
                    draft(settings.drafts, name, job.fingerprint, functools.partial(work.write, *what))
                    for name, what in job.wanted.items()
                ]
                outcomes.append(Outcome(drafts, flags, work.checks() if settings.is_measured else None))
        except PalatoError as error:
            outcomes.append(Outcome(failure=describe(error)))
    return outcomes
