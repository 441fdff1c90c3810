"""Commands that look at recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from typer import Argument, Option

from palato import SAMPLE
from palato.cli.options import (
    Acoustics,
    Audio,
    Command,
    Dictionary,
    Figures,
    Formats,
    JoinStops,
    Language,
    Models,
    Output,
    Scheduler,
    Tracks,
    Window,
    exit_if,
    shared_options,
    show_written,
    with_options_of,
)

if TYPE_CHECKING:
    from palato.batch.labelling import Labelling
    from palato.batch.report import Report

Recordings = Annotated[list[Path], Argument(metavar="INPUT...", help="Recordings or folders.")]


class Batch(Protocol):
    """Runs the batch that the command line's options describe, and reports on it."""

    def __call__(
        self, inputs: Sequence[Path], labelling: "Labelling | None" = None, *, is_measured: bool = False
    ) -> None: ...


def _close(report: "Report") -> None:
    from palato.palate.layout import EXPLANATIONS

    if report.done or report.unchanged:
        counts = {"done": report.done, "already up to date": report.unchanged, "failed": len(report.failures)}
        print("Recordings: " + ", ".join(f"{count} {name}" for name, count in counts.items() if count) + ".")
        show_written(report.written)
        for line in report.remarks:
            report.inform(line)
        if report.palate:
            print(EXPLANATIONS[report.palate])
    exit_if(report.failures)


@shared_options
def _batch(
    output: Output = Path("out"),
    model: Models = None,
    formats: Formats = None,
    figures: Figures = None,
    window: Window = None,
    tracks: Tracks = 0,
    log_odds: Annotated[bool, Option("--log-odds", help="Also give each feature as unclipped log-odds.")] = False,
    acoustics: Acoustics = False,
    join_stops: JoinStops = False,
    audio: Audio = True,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> Batch:
    def run(inputs: Sequence[Path], labelling: "Labelling | None" = None, *, is_measured: bool = False) -> None:
        from palato.analysis.options import TableOptions
        from palato.batch.options import Outputs
        from palato.batch.run import run_batch
        from palato.corpus.discovery import Reading

        table = TableOptions(log_odds, acoustics, join_stops, tracks)
        report = run_batch(
            inputs,
            output,
            labelling,
            is_measured=is_measured,
            models=model or (),
            reading=Reading(**reading),
            outputs=Outputs(formats or (), figures or (), window, audio, table),
            scheduler=scheduler,
        )
        _close(report)

    return run


def batch_options(command: Command) -> Command:
    """Give a command all options of `analyze`, which it receives as its `batch`."""
    return with_options_of(_batch, "batch")(command)


@batch_options
def analyze(
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT]...", help="Recordings or folders; without any, the bundled sample."),
    ] = None,
    *,
    batch: Batch,
) -> None:
    """Features and an estimated palate from recordings."""
    batch(inputs or [SAMPLE])


@batch_options
def align(inputs: Recordings, language: Language = None, dictionary: Dictionary = None, *, batch: Batch) -> None:
    """Words and phones in time, from recordings and their transcripts.

    A transcript is a .txt or .lab file beside the recording, a text column in metadata.csv, or a TextGrid or ELAN tier.
    Correct the TextGrids that this writes in Praat, and the next run's tables follow them.
    """
    from palato.batch.labelling import Aligning

    batch(inputs, Aligning(language, dictionary))


@batch_options
def transcribe(
    inputs: Recordings,
    language: Language = None,
    inventory: Annotated[
        Path | None, Option(metavar="FILE", help="A list of the phones to choose from, in place of the language's.")
    ] = None,
    *,
    batch: Batch,
) -> None:
    """IPA phones in time, recognised from the sound alone."""
    from palato.batch.labelling import Recognising

    batch(inputs, Recognising(language, inventory=inventory))


@with_options_of(_batch, "batch", without=("log_odds", "scheduler"))
def measure(
    inputs: Annotated[list[Path], Argument(metavar="EPG...", help="EPG files (SSFF, MOCHA or CSV) or folders.")],
    *,
    batch: Batch,
) -> None:
    """The same tables and pictures from measured EPG.

    With --model, it also draws that model's estimate beside the measurement.
    """
    batch(inputs, is_measured=True)
