"""The command that starts the local page."""

from typing import Annotated

from typer import Option

from palato.cli.options import Models, shared_options


@shared_options
def serve(
    model: Models = None,
    port: Annotated[int, Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes any that is free.")] = 8462,
    browser: Annotated[bool, Option(help="Whether to open the page.")] = True,
) -> None:
    """The local page: record, play, and watch the estimated palate."""
    from palato.app.server import run

    run(model or (), port, open_browser=browser)
