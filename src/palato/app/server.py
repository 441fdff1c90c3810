"""The page's server. It keeps nothing: recordings and tokens live in the browser until the user saves them."""

import asyncio
import base64
import json
import logging
import mimetypes
import socket
import tempfile
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from palato.analysis import estimate
from palato.analysis.live import Stream
from palato.analysis.tokens import Token, tokens
from palato.app.guard import LocalOnly
from palato.errors import PalatoError
from palato.formats import audio
from palato.formats.labels import Interval
from palato.model.loading import load_model, with_speech
from palato.model.model import Model
from palato.palate.layout import EXPLANATIONS
from palato.views import page
from palato.views.comparison import Comparison, Side
from palato.views.html import ASSETS, render
from palato.views.scene import Scene, excerpt

MOST_UPLOAD_MB = 400


class _TooLarge(PalatoError):
    pass


async def _capped(request: Request) -> AsyncIterator[bytes]:
    refusal, size = _TooLarge(f"the upload is larger than the limit of {MOST_UPLOAD_MB} MB"), 0
    if int(request.headers.get("content-length", 0)) > MOST_UPLOAD_MB * 2**20:
        raise refusal
    async for chunk in request.stream():
        if (size := size + len(chunk)) > MOST_UPLOAD_MB * 2**20:
            raise refusal
        yield chunk


def _analysed(path: Path, name: str, channel: int | None, model: Model) -> dict[str, Any]:
    try:
        sound = audio.open_audio(path, channel)
        if sound.stated_seconds > page.MOST_SECONDS or (analysis := estimate(sound, model)).end > page.MOST_SECONDS + 1:
            raise PalatoError(f"{path}: the page takes {page.MOST_SECONDS // 60} minutes at most; use `palato analyze`")
        return page.player_data(Scene(name, analysis, 0, analysis.end, excerpt(sound.blocks(), 0, analysis.end)))
    except PalatoError as error:
        raise PalatoError(str(error).replace(str(path), name)) from error


async def _analyze(request: Request) -> Response:
    name, channel = request.query_params.get("name", "recording")[:200], request.query_params.get("channel", "")
    suffix = Path(name).suffix.lower()
    with tempfile.TemporaryDirectory(prefix="palato-") as folder:
        path = Path(folder, "upload" + suffix * (suffix in audio.SUFFIXES))
        with path.open("wb") as file:
            async for chunk in _capped(request):
                file.write(chunk)
        async with request.app.state.turn:
            number = int(channel[:3]) if channel.isdecimal() else None
            return JSONResponse(await run_in_threadpool(_analysed, path, name, number, request.app.state.model))


def _side(side: dict[str, Any]) -> Side:
    found: list[Token] = []
    for token in side["tokens"]:
        rows = np.frombuffer(base64.b64decode(token["frames"]), np.uint8).reshape(token["count"], -1)
        analysis = page.from_frame_bytes(rows, token["features"], token["model"], token["palate"])
        found += tokens(analysis, [Interval(0, analysis.end, "token")] if token["isMarked"] else None)
    return Side(str(side["name"]), found)


async def _compare(request: Request) -> Response:
    try:
        a, b = map(_side, json.loads(b"".join([chunk async for chunk in _capped(request)])))
        return HTMLResponse(Comparison(a, b).sheet())
    except PalatoError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise PalatoError("these tokens are damaged and cannot be compared") from error


async def _live(connection: WebSocket) -> None:
    """Takes float32 samples, and answers each message with the bytes of the newest frame, or with none."""
    await connection.accept()
    with suppress(WebSocketDisconnect):
        try:
            stream = Stream(float(connection.query_params["rate"]), connection.app.state.live_model)
            while True:
                frames = stream.push(np.frombuffer(await connection.receive_bytes(), "<f4"))
                await connection.send_bytes(page.frame_bytes(frames)[-1].tobytes() if len(frames) else b"")
        except (ValueError, KeyError):
            await connection.close(1003)


def _refusal(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 413 if isinstance(error, _TooLarge) else 400)


def create_app(model: Model) -> Starlette:
    """Live mode uses `model` if that can follow a voice, and `light` otherwise."""
    live_model = model if all(front_end.is_local for front_end in model.front_ends) else load_model("light")
    home = render(
        "app.html",
        model=model.name,
        explanation=EXPLANATIONS.get(model.palate, ""),
        most_mb=MOST_UPLOAD_MB,
        most_seconds=page.MOST_SECONDS,
        live_explanation=EXPLANATIONS.get(live_model.palate, ""),
        live_model=live_model.name,
    )
    app = Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(home)),
            Route("/analyze", _analyze, methods=["POST"]),
            Route("/compare", _compare, methods=["POST"]),
            WebSocketRoute("/live", _live),
            Mount("/assets", StaticFiles(directory=ASSETS)),
        ],
        middleware=[Middleware(LocalOnly)],
        exception_handlers=dict.fromkeys((PalatoError, OSError, ClientDisconnect), _refusal),
    )
    app.state.model, app.state.live_model, app.state.turn = model, live_model, asyncio.Lock()
    return app


def run(models: Sequence[str], port: int, *, open_browser: bool) -> None:
    model = with_speech(load_model(models))
    model.prepare()
    # Windows' registry may call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise PalatoError(f"port {port} is in use or closed to you; choose another with --port") from error
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    logging.getLogger("palato").info("The page is at %s (Ctrl-C stops it). Recordings stay on this computer.", address)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    config = uvicorn.Config(
        create_app(model), log_level="warning", lifespan="off", ws_max_size=2**20, timeout_graceful_shutdown=1
    )
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
