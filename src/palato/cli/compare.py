"""The command that sets two groups of sounds side by side."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from palato.cli.options import Models, Output, exit_if, shared_options, show_written


@shared_options
def compare(
    a: Annotated[
        str,
        Argument(
            metavar="A", help="A recording, EPG file, folder or earlier result; PATH:PHONE picks one phone of it."
        ),
    ],
    b: Annotated[str, Argument(metavar="B", help="The same for the other side.")],
    output: Output = Path("out"),
    within: Annotated[
        Path | None, Option("--in", metavar="PATH", help="A and B are two phones in this recording or folder.")
    ] = None,
    phone: Annotated[str | None, Option(metavar="LABEL", help="Compare only this phone of A and B.")] = None,
    measured: Annotated[bool, Option("--measured", help="Use the EPG files in folders that also hold sound.")] = False,
    model: Models = None,
    acoustics: Annotated[
        bool, Option("--acoustics", help="Also compare the phones' spectra, intensity, f0 and formants.")
    ] = False,
    join_stops: Annotated[bool, Option("--join-stops", help="Make one token of a stop's closure and release.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Two recordings, folders or phones on one printable page, and whether they differ."""
    from palato import comparison
    from palato.comparison.sheet import cautions, conclusion, contents

    found = comparison.compare(
        a,
        b,
        within=within,
        phone=phone,
        measured=measured,
        model=model or (),
        acoustics=acoustics,
        join_stops=join_stops,
        **reading,
    )
    for letter, side in zip("AB", (found.a, found.b), strict=True):
        print(f"{letter}: {side.name}; {contents(side)}")
        for line in cautions(side):
            print(f"   {line}")
    print(conclusion(found))
    show_written(found.save(output))
    exit_if([*found.a.failures, *found.b.failures])
