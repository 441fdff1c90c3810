"""A batch: bring an output folder up to date with all its inputs, those of earlier runs too.

The joint tables are one view of the folder, so a run finds every input's recordings, redoes those whose results are
missing or stale, and removes the results of those that are gone. Only an input that is out of reach keeps its rows
unchecked, and a run that could not keep them in step with the rest is refused.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from palato import progress
from palato.batch import consistency, refusals, upgrade
from palato.batch.ceilings import Voice, ceilings_of
from palato.batch.checking import CHECKS, publish_guessed
from palato.batch.claims import Matcher, cells_of
from palato.batch.dispatch import dispatch
from palato.batch.inputs import Input, Source, merge, recall_inputs, remember_inputs, survey
from palato.batch.job import Outcome, Settings
from palato.batch.joint import Joiner
from palato.batch.labelling import Aligning, Given, Labelled, Labelling
from palato.batch.names import ESTIMATED, MEASURED, present
from palato.batch.options import MOST_WITH_PICTURES, Outputs
from palato.batch.plan import Plan, Planner, kept_annotation, without_own_textgrid
from palato.batch.report import Report
from palato.corpus.annotation import Annotation
from palato.corpus.discovery import PathLike, Reading
from palato.corpus.listing import counted
from palato.errors import PalatoError, describe, failure_of
from palato.formats.files import digest
from palato.model.loading import BUNDLED, load_model, with_speech
from palato.model.model import Model
from palato.palate.checks import report_by_speaker
from palato.publishing.ledger import Claim, Ledger, open_ledger


def run_batch(
    inputs: Sequence[PathLike],
    folder: Path,
    labelling: Labelling | None = None,
    *,
    is_measured: bool = False,
    models: Sequence[PathLike] = (),
    reading: Reading | None = None,
    outputs: Outputs | None = None,
    scheduler: str | None = None,
    is_quiet: bool = False,
) -> Report:
    """`palato analyze`, or the command whose `labelling` is given, or with `is_measured`, `palato measure`."""
    labelling, reading, outputs = labelling or Given(), _with_paths(reading or Reading()), outputs or Outputs()
    if is_measured and models and outputs.has_usual_pictures:  # The model has no other use there.
        outputs = replace(outputs, figures=[*outputs.figures, "beside"])
    model = None
    if not is_measured or "beside" in outputs.figures:
        model = with_speech(load_model(list(models)))
    report = Report(model.palate if model and not is_measured else MEASURED, is_quiet=is_quiet)
    named = []
    for path in map(Path, inputs):
        try:
            # A cluster's workers have other working folders.
            named.append(Input.named(path.absolute() if scheduler else path, reading, labelling))
        except PalatoError as error:
            report.fail(describe(error))
    if not named:
        return report
    with open_ledger(folder) as ledger:
        sources = [str(name) if name in BUNDLED else str(Path(name).absolute()) for name in models]
        settings = Settings(is_measured, sources, model.name if model else "", outputs, ledger.drafts)
        _Batch(ledger, settings, model, report).run(named, scheduler)
    return report


def _with_paths(reading: Reading) -> Reading:
    """Absolute, so that the same file given from another working folder is the same option."""
    labels, phone_map = (Path(path).resolve() if path else None for path in (reading.labels, reading.phone_map))
    return replace(reading, labels=labels, phone_map=phone_map)


@dataclass
class _Batch:
    ledger: Ledger
    settings: Settings
    model: Model | None
    report: Report

    def __post_init__(self) -> None:
        self.kind = MEASURED if self.settings.is_measured else ESTIMATED
        # Each of these is by the recording's path.
        self.sources: dict[Path, Source] = {}
        self.claims: dict[Path, Claim] = {}
        self.kept: dict[Path, Annotation] = {}

    def run(self, named: Sequence[Input], scheduler: str | None) -> None:
        ledger, kind, report = self.ledger, self.kind, self.report
        upgrade.take_over(ledger, kind)
        earlier = recall_inputs(ledger, kind)
        lasting = [each for each in earlier if any(ledger.has(f"{name}.csv") for name in each.labelling.tables)]
        matcher = self._find(earlier, named, lasting)
        self._agree_with_the_rest(matcher.held)
        self.claims = matcher.settle(report)
        consistency.report_own_tables(ledger, self.sources, self.claims, lasting, named[0].labelling, report)
        labelled = self._label()
        labellings = list(dict.fromkeys(type(each.labelling) for each in matcher.inputs))
        self._remember(matcher.inputs, labellings)
        self._work(self._plan(labelled, cells_of(self.sources, matcher.held)), scheduler)
        # An input that never gave a result, such as a mistaken one, is not held against later runs.
        fruitful = [ledger.locate(claim.input) for claim in ledger.claims(kind)]
        remember_inputs(ledger, kind, _worth_keeping(matcher.inputs, earlier, set(fruitful)))
        if not self.settings.outputs.audio:
            consistency.remove_pages_with_sound(ledger, report)
        Joiner(ledger, kind, report).join(self.settings.outputs, labellings)
        aligning = [each.labelling for each in matcher.inputs if isinstance(each.labelling, Aligning)]
        if aligning:
            publish_guessed(ledger, labelled.guessed, [each.dictionary for each in aligning if each.dictionary], report)

    def _find(self, earlier: Sequence[Input], named: Sequence[Input], lasting: Sequence[Input]) -> Matcher:
        """The recordings of all inputs, and which results are theirs. This changes nothing yet."""
        ledger, kind, report = self.ledger, self.kind, self.report
        found = survey(merge(earlier, named, lasting), named, "epg" if self.settings.is_measured else "audio", report)
        contents = self._contents(found.sources)
        found.put_away(refusals.swapped_inputs(ledger, kind, earlier, named, set(contents.values())))
        refusals.refuse_mistaken_options(ledger, kind, earlier, found, report)
        self.sources = {source.entry.path: source for source in found.sources}
        return Matcher(ledger, kind, found, contents)

    def _fail(self, path: Path, line: str, *, is_current: bool = False) -> None:
        """Unless its rows are current all the same, the recording leaves the joint tables."""
        self.report.problem(line, is_named=self.sources[path].is_named)
        if claim := self.claims.pop(path, None):
            self.ledger.enter(replace(claim, is_current=is_current))
            if not present(self.ledger, claim):
                self.ledger.release(claim)

    def _contents(self, sources: Sequence[Source]) -> dict[Path, str]:
        """A recording's content names it, whatever its time stamp."""
        contents = {}
        for source in progress.counted(sources, len(sources), "Finding"):
            try:
                with failure_of(source.entry.path):
                    contents[source.entry.path] = digest(source.entry.path)
            except PalatoError as error:
                self.report.problem(describe(error), is_named=source.is_named)
        return contents

    def _agree_with_the_rest(self, held: Sequence[Claim]) -> None:
        outputs = self.settings.outputs
        is_whole = not held and all(source.is_named for source in self.sources.values())
        table = outputs.table | consistency.lasting_options(self.ledger, self.kind, is_whole=is_whole)
        self.settings = replace(self.settings, outputs=replace(outputs, table=table))
        refusals.refuse_mixing(self.ledger, held, self.settings.made_with)
        if held:
            places = sorted({str(self.ledger.locate(claim.input)) for claim in held})
            self.report.note(counted("Inputs that cannot be reached keep their results and rows", places))

    def _label(self) -> Labelled:
        """Every recording's labels, read together with those of the others that have the same options."""
        labelled, groups = Labelled(), defaultdict(list)
        for path, claim in self.claims.items():
            source = self.sources[path]
            try:
                with failure_of(path):
                    if annotation := kept_annotation(self.ledger, source, claim, self.report):
                        self.kept[path] = annotation
            except PalatoError as error:
                labelled.failures[path] = describe(error)
                continue
            groups[source.rule.labelling, source.rule.reading].append(without_own_textgrid(self.ledger, source, claim))
        for (labelling, reading), entries in groups.items():
            labelled.add(labelling.label_all(entries, reading, self.kept))
        for path, claim in self.claims.items():
            upgrade.refuse_unknown_options(self.ledger, self.sources[path], claim, labelled.labels.get(path))
        for path, line in labelled.failures.items():
            self._fail(path, line)
        for line in labelled.notes:
            self.report.note(line)
        saved = [own.file for path, own in self.kept.items() if self.sources[path].rule.labelling.writes_textgrid]
        if saved:
            self.report.inform(counted("TextGrids that you saved are followed; delete one to place it anew", saved))
        return labelled

    def _remember(self, inputs: Sequence[Input], labellings: Sequence[type[Labelling]]) -> None:
        """Before any work, so that a run that is killed leaves the next one enough to finish."""
        remember_inputs(self.ledger, self.kind, inputs)
        self.ledger.remember(f"{self.kind} table options", asdict(self.settings.outputs.table))
        tables = {"phones", "tracks", CHECKS, *(name for each in labellings for name in each.tables)}
        self.ledger.remember("tables", sorted(tables.union(self.ledger.recall("tables", ()))))

    def _plan(self, labelled: Labelled, cells: Mapping[Path, Mapping[str, str]]) -> list[Plan]:
        """The plans that have work to do."""
        ledger, settings, plans = self.ledger, self.settings, []
        named = sum(source.is_named for source in self.sources.values())
        if named > MOST_WITH_PICTURES and not settings.outputs.pictures(named, ["overview"]):
            self.report.inform(
                f"No pictures for more than {MOST_WITH_PICTURES} recordings, unless you add --format png."
            )
        planner = Planner(ledger, settings, named, bool(self.report.palate))
        ceilings = self._ceilings(labelled) if settings.outputs.table.acoustics else {}
        for path, claim in list(self.claims.items()):
            source = self.sources[path]
            try:
                with failure_of(path):
                    labels = labelled.labels[path]
                    plan = planner.plan(source, claim, labels, ceilings.get(path), is_kept=path in self.kept)
                    for name in plan.obsolete:
                        ledger.remove(name)
            except PalatoError as error:
                self._fail(path, describe(error))
                continue
            for name in plan.outdated:
                self.report.note(f"{ledger.folder / name}: is out of date, but stays as you edited it")
            self.claims[path] = replace(
                claim,
                cells=cells[path],
                channels=plan.channels,
                made_with=settings.made_with,
                is_current=plan.has_current_rows,
            )
            if plan.job.orders:  # Until its new results are in place, the ledger describes the old ones.
                plans.append(plan)
                continue
            ledger.enter(self.claims[path])
            if source.is_named:
                self.report.unchanged += 1
        return plans

    def _ceilings(self, labelled: Labelled) -> dict[Path, float]:
        voices = []
        for path, claim in self.claims.items():
            source = self.sources[path]
            voices.append(Voice(source.entry, labelled.labels[path], source.rule.reading.channel, claim.content))
        return ceilings_of(voices, self.ledger)

    def _work(self, plans: Sequence[Plan], scheduler: str | None) -> None:
        if not plans:
            return
        if others := [plan.job.title for plan in plans if not self.sources[plan.job.entry.path].is_named]:
            self.report.inform(counted("To keep the folder's tables whole, these of earlier runs are done too", others))
        if self.model and not scheduler:
            self.model.prepare()
        checks = []
        for number, outcome in dispatch(self.settings, [plan.job for plan in plans], scheduler):
            if self._put_in_place(plans[number], outcome) and outcome.checks:
                checks.append((plans[number].job.entry.speaker, outcome.checks))
        report_by_speaker(checks)

    def _put_in_place(self, plan: Plan, outcome: Outcome) -> bool:
        ledger, job, path = self.ledger, plan.job, plan.job.entry.path
        try:
            if outcome.failure:
                for name in plan.stale:
                    ledger.remove(name)
                raise PalatoError(outcome.failure)
            ledger.enter(self.claims[path])
            ledger.commit(outcome.drafts)
            for name in outcome.dropped:
                ledger.remove(name)
                self.report.note(f"{ledger.folder / name}: was out of date and is removed; ask for it again")
        except PalatoError as error:
            self._fail(path, describe(error), is_current=plan.has_current_rows)
            return False
        ledger.enter(replace(self.claims[path], is_current=True))
        self.report.done += 1
        self.report.written += [ledger.folder / each.name for each in outcome.drafts if not each.name.startswith(".")]
        for flag in outcome.flags:
            self.report.note(f"{job.title}: {flag}")
        return True


def _worth_keeping(inputs: Sequence[Input], earlier: Sequence[Input], fruitful: set[Path]) -> list[Input]:
    """The inputs that have results or lie in one that has, and the folders that once had and are still there."""
    known = {each.place for each in earlier if each.is_folder}
    return [
        each
        for each in inputs
        if not fruitful.isdisjoint([each.place, *each.place.parents]) or (each.place in known and each.place.exists())
    ]
