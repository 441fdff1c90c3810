"""Commands that run the two papers' experiments, and fetch what palato does not ship."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from palato.cli.options import Output, Scheduler, exit_if, shared_options, show_written

reproduce = typer.Typer(
    help="A paper's whole experiment, with its tables and figures.", no_args_is_help=True, rich_markup_mode=None
)
fetch = typer.Typer(
    help="Download MOCHA-TIMIT, or the speech encoder's weights.", no_args_is_help=True, rich_markup_mode=None
)


@reproduce.command()
@shared_options
def toutios2004(
    corpus: Annotated[
        Path, Argument(metavar="CORPUS", help="MOCHA-TIMIT, or any folder of numbered sentences with EPG.")
    ],
    output: Output = Path("out"),
    speaker: Annotated[
        str | None, Option(metavar="NAME", help="Which speaker of several; by default fsew0, as in the paper.")
    ] = None,
    grid: Annotated[bool, Option(help="Whether to run the grid search.")] = True,
    extended: Annotated[
        bool, Option("--extended", help="Also run what the paper's conclusion could not afford.")
    ] = False,
    scheduler: Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Toutios and Margaritis (2004): contact from cepstra."""
    from palato.corpus.discovery import Reading
    from palato.experiments.toutios2004 import run

    report = run(corpus, Reading(**reading), speaker=speaker, grid=grid, extended=extended, scheduler=scheduler)
    show_written(report.publish(output, "toutios2004.html"), 20)


@reproduce.command()
@shared_options
def macek2006(
    corpora: Annotated[
        list[str], Argument(metavar="[NAME=]CORPUS...", help="Two or more labelled corpora, one for each language.")
    ],
    output: Output = Path("out"),
    max_frames: Annotated[
        int, Option(min=0, metavar="N", help="Training frames for each language; 0 takes all.")
    ] = 20_000,
    *,
    reading: dict[str, Any],
) -> None:
    """Macek, Geumann and Carson-Berndsen (2006): features across languages."""
    from palato.corpus.discovery import Reading
    from palato.experiments.macek2006 import named_corpora, run

    report = run(named_corpora(corpora), Reading(**reading), max_frames)
    show_written(report.publish(output, "macek2006.html"), 20)


@fetch.command()
def mocha(
    output: Output = Path("mocha"),
    speakers: Annotated[
        list[str] | None, Option("--speaker", metavar="NAME", help="fsew0 or msak0; by default both.")
    ] = None,
    accept: Annotated[
        bool, Option("--accept-licence", "--yes", "-y", help="Accept the licence without being asked.")
    ] = False,
    url: Annotated[
        str | None, Option(metavar="ADDRESS", help="The folder that holds the archives; by default Edinburgh's.")
    ] = None,
) -> None:
    """MOCHA-TIMIT, for research, educational and individual use."""
    from palato.corpus import mocha as source

    url = url or source.URL
    licence = source.read_licence(url)
    print(licence)
    exit_if([] if accept or typer.confirm("Do you accept this licence?") else ["declined"])
    show_written([source.fetch_speaker(url, speaker, output, licence) for speaker in speakers or source.SPEAKERS])


@fetch.command()
def weights(
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also copy them here, to carry to another computer.")
    ] = None,
) -> None:
    """The speech encoder's weights, which `default` otherwise fetches on first use."""
    from palato.calls import fetching

    show_written(fetching.fetch("weights", output))
