"""The command that sets two groups of sounds side by side."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from palato.cli.options import Models, Output, shared_options, show_written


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
    *,
    reading: dict[str, Any],
) -> None:
    """Two recordings, folders or phones on one printable page."""
    from palato.batch import compare as gathering
    from palato.corpus.discovery import Reading
    from palato.publishing import publish, table, text
    from palato.views.comparison import COLUMNS

    found = gathering.compare(
        a, b, within=within, phone=phone, models=model or (), reading=Reading(**reading), is_measured=measured
    )
    for letter, side in zip("AB", (found.a, found.b), strict=True):
        print(f"{letter}: {side.name}; tokens: {len(side.tokens)}")
    show_written(
        publish(output, {f"{found.stem}.html": text(found.sheet()), f"{found.stem}.csv": table(COLUMNS, found.rows())})
    )
