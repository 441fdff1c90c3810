"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

Command = Callable[..., None]

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Corpora = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Folders of recordings with label or EPG files.")
]
Models = Annotated[
    list[str] | None,
    Option(
        "--model", metavar="MODEL", help="default, light or a model file. A later one replaces the heads that it has."
    ),
]
Task = Annotated[str, Option(metavar="NAME", help="features, epg, typical-palate or speech.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Spread the work over the Dask cluster at this address.")
]
GroupBy = Annotated[
    str | None, Option(metavar="COLUMN", help="Keep folds apart by speaker, file or a column of metadata.csv.")
]
Window = Annotated[
    tuple[float, float] | None, Option(metavar="START END", help="The seconds that pictures and pages show.")
]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="NAME", help="Also write: textgrid, ssff, xlsx, html, png, svg, pdf, gif or all."),
]
Figures = Annotated[
    list[str] | None, Option("--figure", metavar="NAME", help="Also draw: sequence, phones, rows, beside or all.")
]
Tracks = Annotated[
    int,
    Option(metavar="POINTS", help="Also write tracks.csv, with this many points for each phone.", show_default=False),
]
Audio = Annotated[bool, Option(help="Whether pages hold the recording.")]

_READING: dict[str, tuple[Any, Any]] = {
    "labels": (
        Annotated[Path | None, Option(metavar="DIR", help="A parallel tree of label files, or one MLF or CTM file.")],
        None,
    ),
    "tier": (Annotated[str | None, Option(metavar="NAME", help="The name or number of the phone tier.")], None),
    "alphabet": (
        Annotated[str | None, Option(metavar="NAME", help="ipa, x-sampa, arpabet, timit, emodb, mocha or festvox-ru.")],
        None,
    ),
    "phone_map": (Annotated[Path | None, Option(metavar="FILE", help="A table of further labels and features.")], None),
    "speaker_pattern": (
        Annotated[str | None, Option(metavar="REGEX", help="Its first group, in a file's name, is the speaker.")],
        None,
    ),
    "channel": (Annotated[int | None, Option(metavar="N", help="The channel with the speech, from 1.")], None),
    "epg_rate": (
        Annotated[
            float | None,
            Option("--epg-rate", "--rate", metavar="HZ", help="EPG frames a second, in place of the file's times."),
        ],
        None,
    ),
    "epg_offset": (
        Annotated[float, Option("--epg-offset", "--offset", metavar="SECONDS", help="Added to the times of the EPG.")],
        0.0,
    ),
    "mirror": (Annotated[bool, Option("--mirror", help="Swap the palate's sides.")], False),
}
_WEIGHTS = Annotated[
    Path | None, Option(metavar="DIR", help="A folder with the speech encoder's weights, for use offline.")
]


def shared_options(command: Command) -> Command:
    """Add `--weights` and, to a command with a `reading` parameter, the options that it receives there as a dict."""
    own = inspect.signature(command).parameters
    added = {**(_READING if "reading" in own else {}), "weights": (_WEIGHTS, None)}

    @functools.wraps(command)
    def wrapper(weights: Path | None, **values: Any) -> None:
        if weights:
            os.environ["PALATO_WEIGHTS"] = str(weights.absolute())
        reading = {name: values.pop(name) for name in _READING if "reading" in own}
        command(**values, **({"reading": reading} if reading else {}))

    parameters = [parameter for parameter in own.values() if parameter.name != "reading"]
    parameters += [
        inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY, default=d, annotation=a) for n, (a, d) in added.items()
    ]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def show_written(paths: Sequence[Path], most: int = 8) -> None:
    for path in (
        paths if len(paths) <= most else [*paths[: most - 2], f"and {len(paths) - most + 1} more, then", paths[-1]]
    ):
        print(f"  {path}")


def exit_if(failures: Sequence[object]) -> None:
    """The failures have each been named; the exit status says that there were some."""
    if failures:
        raise typer.Exit(1)
