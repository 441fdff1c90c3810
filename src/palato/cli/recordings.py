"""Commands that look at recordings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from palato import SAMPLE
from palato.cli.options import (
    Audio,
    Figures,
    Formats,
    Models,
    Output,
    Scheduler,
    Tracks,
    Window,
    exit_if,
    shared_options,
    show_written,
)

if TYPE_CHECKING:
    from palato.batch.run import Report


def _close(report: "Report") -> None:
    from palato.palate.layout import EXPLANATIONS

    if report.done or report.unchanged:
        counts = {"done": report.done, "already up to date": report.unchanged, "failed": len(report.failures)}
        print("Recordings: " + ", ".join(f"{count} {name}" for name, count in counts.items() if count) + ".")
        show_written(report.written)
        if report.palate:
            print(EXPLANATIONS[report.palate])
    exit_if(report.failures)


@shared_options
def analyze(
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT]...", help="Recordings or folders; without any, the bundled sample."),
    ] = None,
    output: Output = Path("out"),
    model: Models = None,
    formats: Formats = None,
    figures: Figures = None,
    window: Window = None,
    tracks: Tracks = 0,
    log_odds: Annotated[bool, Option("--log-odds", help="Also give each feature as unclipped log-odds.")] = False,
    audio: Audio = True,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Features and an estimated palate from recordings."""
    from palato.batch.options import Outputs
    from palato.batch.run import run_batch
    from palato.corpus.discovery import Reading

    outputs = Outputs(formats or (), figures or (), window, tracks, log_odds, audio)
    _close(
        run_batch(
            inputs or [SAMPLE],
            output,
            models=model or (),
            reading=Reading(**reading),
            outputs=outputs,
            scheduler=scheduler,
        )
    )


@shared_options
def measure(
    inputs: Annotated[list[Path], Argument(metavar="EPG...", help="EPG files (SSFF, MOCHA or CSV) or folders.")],
    output: Output = Path("out"),
    model: Models = None,
    formats: Formats = None,
    figures: Figures = None,
    window: Window = None,
    tracks: Tracks = 0,
    audio: Audio = True,
    *,
    reading: dict[str, Any],
) -> None:
    """The same tables and pictures from measured EPG.

    With --model, it also draws that model's estimate beside the measurement.
    """
    from palato.batch.options import Outputs
    from palato.batch.run import run_batch
    from palato.corpus.discovery import Reading

    outputs = Outputs(formats or (), [*(figures or ()), *["beside"] * bool(model)], window, tracks, audio=audio)
    _close(run_batch(inputs, output, is_measured=True, models=model or (), reading=Reading(**reading), outputs=outputs))
