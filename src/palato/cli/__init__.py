"""The `palato` command: a thin shell. Each command imports what it needs, so that `--help` is instant."""

import atexit
import gc
import io
import logging
import signal
import sys
import warnings
from typing import Annotated

import typer

from palato import __version__
from palato.cli import assess, compare, models, papers, recordings, serve
from palato.errors import PalatoError, describe

_OBJECTS_BETWEEN_COLLECTIONS = 20_000

app = typer.Typer(
    help="Estimated tongue-palate contact and articulatory features from a plain recording.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (recordings.analyze, recordings.align, recordings.transcribe, assess.assess):
    app.command()(command)
for command in (recordings.measure, compare.compare, serve.serve):
    app.command()(command)
for command in (models.train, models.evaluate, models.tune, models.info):
    app.command()(command)
app.add_typer(papers.reproduce, name="reproduce")
app.add_typer(papers.fetch, name="fetch")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"palato {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


class _ToTerminal(logging.Handler):
    """Looks the stream up for each line, as a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "note: ", logging.ERROR: "error: "}.get(record.levelno, "")
        line = "".join(c if c.isprintable() or c == "\n" else "?" for c in record.getMessage())
        print(prefix + line, file=sys.stderr if prefix else sys.stdout, flush=True)


def _collect_garbage_seldom() -> None:
    """Searching all of Numba and Matplotlib for cycles, as they load and at the exit, is a quarter of a short run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main() -> None:
    _collect_garbage_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("palato")
    log.handlers, log.propagate = [_ToTerminal()], False
    log.setLevel(logging.INFO)
    warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="palato")
    except (PalatoError, OSError) as error:
        log.error("%s", describe(error))
        sys.exit(1)
    except MemoryError:
        log.error("out of memory; use fewer recordings, or a recipe with max_frames")
        sys.exit(1)
