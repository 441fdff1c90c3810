"""Options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

Command = Callable[..., Any]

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
Acoustics = Annotated[
    bool, Option("--acoustics", help="Add Praat's spectral moments, intensity, f0 and formants to the phone tables.")
]
JoinStops = Annotated[bool, Option("--join-stops", help="One row for a stop whose closure and release are labelled.")]
Language = Annotated[
    str | None,
    Option(metavar="TAG", help="en-us, en-gb, de and so on, or ipa. Without it, metadata.csv's language counts."),
]
Dictionary = Annotated[
    Path | None, Option(metavar="FILE", help="Words with their phones, which outrank the language's.")
]


def with_options_of(
    group: Callable[..., Any], parameter: str, without: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Give a command the options of the function `group`, and what that returns for them as its `parameter`."""
    added = {name: each for name, each in inspect.signature(group).parameters.items() if name not in without}

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters

        @functools.wraps(command)
        def wrapper(**values: Any) -> Any:
            result = group(**{name: values.pop(name) for name in added if name in values})
            return command(**values, **{parameter: result}) if parameter in own else command(**values)

        parameters = [each for name, each in own.items() if name != parameter] + list(added.values())
        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapper

    return decorate


def _reading(
    labels: Annotated[
        Path | None, Option(metavar="DIR", help="A parallel tree of label files, or one MLF or CTM file.")
    ] = None,
    tier: Annotated[
        str | None, Option(metavar="NAME", help="The name or number of the tier with the phones or the transcript.")
    ] = None,
    alphabet: Annotated[
        str | None, Option(metavar="NAME", help="ipa, x-sampa, arpabet, timit, pinyin or another; see the manual.")
    ] = None,
    phone_map: Annotated[Path | None, Option(metavar="FILE", help="A table of further labels and features.")] = None,
    speaker_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="Its first group, in a file's name, is the speaker.")
    ] = None,
    channel: Annotated[int | None, Option(metavar="N", help="The channel with the speech, from 1.")] = None,
    epg_rate: Annotated[
        float | None,
        Option("--epg-rate", "--rate", metavar="HZ", help="EPG frames a second, in place of the file's times."),
    ] = None,
    epg_offset: Annotated[
        float, Option("--epg-offset", "--offset", metavar="SECONDS", help="Added to the times of the EPG.")
    ] = 0.0,
    mirror: Annotated[bool, Option("--mirror", help="Swap the palate's sides.")] = False,
) -> dict[str, Any]:
    """The fields of a `Reading`."""
    return dict(locals())


def _use_weights(
    weights: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with the speech encoder's weights, for use offline.")
    ] = None,
) -> None:
    if weights:
        os.environ["PALATO_WEIGHTS"] = str(weights.absolute())


def shared_options(command: Command) -> Command:
    """Add `--weights` and, to a command with a `reading` parameter, the options that it receives there as a dict."""
    if "reading" in inspect.signature(command).parameters:
        command = with_options_of(_reading, "reading")(command)
    return with_options_of(_use_weights, "weights")(command)


def show_written(paths: Sequence[Path], most: int = 8) -> None:
    """A long list is cut in the middle, as the joint tables come last."""
    lines = [str(path) for path in paths]
    if len(lines) > most:
        half = most // 2
        lines[half : 1 - half] = [f"and {len(lines) - most + 1} more, then"]
    for line in lines:
        print(f"  {line}")


def exit_if(failures: Sequence[object]) -> None:
    """The failures have each been named; the exit status says that there were some."""
    if failures:
        raise typer.Exit(1)
