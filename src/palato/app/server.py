"""Starting and stopping the page's server."""

import html
import logging
import mimetypes
import os
import secrets
import shutil
import signal
import socket
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock
import uvicorn

from palato.app.clinic import Clinic
from palato.app.folder import Folder, default_folder
from palato.app.records import write_text
from palato.app.routes import create_app
from palato.errors import PalatoError, naming
from palato.model.loading import load_model, with_speech

_OWNER_ONLY = 0o077
_MOST_LIVE_MESSAGE_BYTES = 2**20


@contextmanager
def _holding(folder: Folder) -> Iterator[None]:
    """Have a folder to oneself, and leave no half upload in it, from this run or one that was killed."""
    with naming(folder.root):
        folder.hidden.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder.hidden / "lock").acquire(blocking=False)
    except filelock.Timeout:
        raise PalatoError(f"{folder.root}: another `palato serve` has this folder open; use its link") from None
    with lock:
        shutil.rmtree(folder.incoming, ignore_errors=True)
        folder.incoming.mkdir(exist_ok=True)
        try:
            yield
        finally:
            shutil.rmtree(folder.incoming, ignore_errors=True)


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise PalatoError(f"port {port} is in use or closed to you; choose another with --port") from error


def _open_in_browser(link: str, folder: Folder) -> None:
    """By way of a private file, since other users can read the command line that starts a browser."""
    path, link = folder.incoming / "open.html", html.escape(link)
    write_text(path, f'<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">palato</a>')
    threading.Thread(target=webbrowser.open, args=(path.as_uri(),), daemon=True).start()


def _stop_with_the_terminal(server: uvicorn.Server, stack: ExitStack) -> None:
    """Have a closed terminal stop the server in good order, unless something else, such as nohup, handles that."""
    can_handle = hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread()
    if can_handle and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        stack.callback(signal.signal, signal.SIGHUP, signal.SIG_DFL)


def run(root: Path | None, models: Sequence[str], port: int, *, open_browser: bool) -> None:
    """Serve the page until Ctrl-C, with its work in `root` or else in the default folder."""
    folder = Folder((root or default_folder()).expanduser().resolve())
    model = with_speech(load_model(models))
    model.prepare()
    # Windows' registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(os.umask, os.umask(_OWNER_ONLY))
        stack.enter_context(_holding(folder))
        listener = stack.enter_context(_listen(port))
        clinic, secret = Clinic(folder, model), secrets.token_urlsafe(32)
        stack.callback(clinic.worker.stop)
        # The routes report their own faults. uvicorn would add a traceback for each request that Ctrl-C cuts off.
        config = uvicorn.Config(
            create_app(clinic, secret),
            log_level="critical",
            lifespan="off",
            ws_max_size=_MOST_LIVE_MESSAGE_BYTES,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        _stop_with_the_terminal(server, stack)
        link = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={secret}"
        log = logging.getLogger("palato")
        log.info("The page is at %s", link)
        log.info("Its work is kept in %s, and stays on this computer. Ctrl-C stops it.", folder.root)
        if open_browser:
            _open_in_browser(link, folder)
        clinic.renew()
        server.run([listener])
