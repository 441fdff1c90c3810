"""The call that starts the local page."""

import os
from collections.abc import Sequence

from palato.app.server import run
from palato.calls.shared import optional_path
from palato.corpus.discovery import PathLike


def serve(
    folder: PathLike | None = None,
    *,
    model: PathLike | Sequence[PathLike] = "default",
    port: int = 8462,
    browser: bool = True,
) -> None:
    """Serve the local page until Ctrl-C. Call it from a script's main thread, and not from a notebook.

    Args:
        folder: Where the work is kept. By default, a private folder that the page names.
        model: "default", "light" or a model file. Of several, a later one replaces the heads that it has.
        port: The port on 127.0.0.1; 0 takes any that is free.
        browser: Whether to open the page. Its link also goes to the logger `palato`, at the level INFO.

    Example:
        >>> import palato
        >>> palato.serve("clinic", model="light", port=0)
    """
    models = [model] if isinstance(model, str | os.PathLike) else model
    run(optional_path(folder), list(map(os.fspath, models)), port, open_browser=browser)
