"""The command that starts the local page."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from palato.cli.options import Models, shared_options


@shared_options
def serve(
    folder: Annotated[
        Path | None,
        Argument(metavar="[FOLDER]", help="Where the work is kept. By default, a private folder that the page names."),
    ] = None,
    model: Models = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any that is free.")] = 8462,
    browser: Annotated[bool, Option(help="Whether to open the page.")] = True,
) -> None:
    """The local page: clients and visits, word lists, practice, and the estimated palate."""
    from palato.app.server import run

    run(folder, model or (), port, open_browser=browser)
