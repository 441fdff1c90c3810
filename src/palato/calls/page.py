"""The call that starts the local page."""

from collections.abc import Sequence

from palato.app.server import run
from palato.calls.shared import optional_path
from palato.corpus.discovery import PathLike, as_list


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
    run(optional_path(folder), [str(each) for each in as_list(model)], port, open_browser=browser)
