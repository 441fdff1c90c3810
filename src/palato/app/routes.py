"""The page's addresses: itself, its questions and actions, uploads, a take's sound, and the live palate."""

import inspect
import json
import logging
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from palato.app import opening
from palato.app.actions import CHANGES
from palato.app.clinic import Clinic
from palato.app.describing import QUESTIONS
from palato.app.folder import Take
from palato.app.guard import ASSETS_PATH, Guard
from palato.app.practice import Listener
from palato.app.recording import Piece
from palato.app.sheets import SHEETS
from palato.errors import PalatoError, describe
from palato.formats import audio
from palato.model.loading import load_model
from palato.palate.layout import EXPLANATIONS
from palato.views.html import ASSETS, render
from palato.views.page import MOST_SECONDS, NO_PALATE, flac

T = TypeVar("T")

MOST_UPLOAD_MB = 400
_MOST_MESSAGE_MB = 8
_ACTIONS: dict[str, Callable[..., Any]] = {action.__name__: action for action in (*QUESTIONS, *CHANGES, *SHEETS)}


class _TooLarge(PalatoError):
    pass


async def _chunks(request: Request, most_mb: int) -> AsyncIterator[bytes]:
    refusal, size = _TooLarge(f"the upload is larger than the limit of {most_mb} MB"), 0
    if int(request.headers.get("content-length", 0)) > most_mb * 2**20:
        raise refusal
    async for chunk in request.stream():
        if (size := size + len(chunk)) > most_mb * 2**20:
            raise refusal
        yield chunk


async def _message(request: Request) -> bytes:
    return b"".join([chunk async for chunk in _chunks(request, _MOST_MESSAGE_MB)])


@asynccontextmanager
async def _upload(request: Request) -> AsyncIterator[Path]:
    """The request's body as a file in the page's own folder, which is deleted unless it is moved."""
    name = uuid.uuid4().hex + opening.suffix_for(_query(request, "name"))
    path = request.app.state.clinic.folder.incoming / name
    try:
        with path.open("wb") as file:
            async for chunk in _chunks(request, MOST_UPLOAD_MB):
                file.write(chunk)
        yield path
    finally:
        path.unlink(missing_ok=True)


def _query(request: Request, name: str) -> str:
    if name not in request.query_params:
        raise PalatoError(f"the request lacks its {name}")
    return request.query_params[name]


async def _in_turn(request: Request, work: Callable[[Clinic], T]) -> T:
    clinic = request.app.state.clinic

    def locked() -> T:
        with clinic.lock:
            return work(clinic)

    return await run_in_threadpool(locked)


def _arguments(action: Callable[..., Any], body: bytes) -> dict[str, Any]:
    """A request's values, which must be of the types that the action declares."""
    signature = inspect.signature(action)
    try:
        values = json.loads(body)
        signature.bind(None, **values)
    except (ValueError, TypeError, RecursionError) as error:
        raise PalatoError(f"not a request to {action.__name__}") from error
    for name, value in values.items():
        kind = signature.parameters[name].annotation
        if not isinstance(value, int | float if kind is float else kind):
            raise PalatoError(f"{action.__name__} takes another kind of {name}")
    return values


async def _act(request: Request) -> Response:
    if not (action := _ACTIONS.get(request.path_params["action"])):
        return PlainTextResponse("palato has no such action. Reload the page.", 404)
    values = _arguments(action, await _message(request))
    return await _in_turn(request, lambda clinic: JSONResponse(action(clinic, **values)))


def _place(take: Take) -> dict[str, Any]:
    return {"client": take.client.name, "date": take.date, "path": take.path}


def _opened(opened: opening.Opened) -> dict[str, Any]:
    return _place(opened.take) | {"isNew": opened.is_new}


async def _record(request: Request) -> Response:
    """Takes a piece of a take, as float32 samples."""
    body = await _message(request)
    key, client, date, word, rate, offset, is_last = (
        _query(request, name) for name in ("key", "client", "date", "word", "rate", "offset", "is_last")
    )
    try:
        numbers, samples = (round(float(rate)), int(offset)), np.frombuffer(body, "<f4")
    except (ValueError, OverflowError) as error:
        raise PalatoError("not a piece of a recording") from error
    piece = Piece(key, client, date, word, *numbers, is_last == "true", samples)
    return JSONResponse(_place(await _in_turn(request, lambda clinic: clinic.recorder.add(piece))))


async def _open_sound(request: Request) -> Response:
    name, client, date = (_query(request, name) for name in ("name", "client", "date"))

    def add(clinic: Clinic) -> opening.Opened:
        return opening.open_sound(upload, name, clinic.folder.client_or_new(client), date)

    async with _upload(request) as upload:
        return JSONResponse(_opened(await _in_turn(request, add)))


async def _open_labels(request: Request) -> Response:
    name, path = _query(request, "name"), _query(request, "path")
    async with _upload(request) as upload:
        await _in_turn(request, lambda clinic: opening.open_labels(upload, name, clinic.folder.take(path)))
    return JSONResponse(None)


async def _open_work(request: Request) -> Response:
    name, client, date = (_query(request, name) for name in ("name", "client", "date"))

    def add(clinic: Clinic) -> list[opening.Opened]:
        return opening.open_work(upload, name, clinic.folder, clinic.folder.client_or_new(client), date)

    async with _upload(request) as upload:
        return JSONResponse(list(map(_opened, await _in_turn(request, add))))


async def _sound(request: Request) -> Response:
    """A take's channel at its own rate, in a form that every browser decodes."""

    def find(clinic: Clinic) -> audio.Audio:
        take = clinic.folder.take(_query(request, "path"))
        sound = audio.open_audio(take.sound, clinic.standing(take).channel or None)
        opening.check_length(sound.stated_seconds)
        return sound

    sound = await _in_turn(request, find)
    file = await run_in_threadpool(lambda: flac(sound.original_samples(), sound.rate, "PCM_24"))
    return Response(file, media_type="audio/flac")


async def _live(connection: WebSocket) -> None:
    """Takes float32 samples, and answers each message with what `Listener.hear` gives."""
    await connection.accept()
    with suppress(WebSocketDisconnect):
        try:
            rate, language = float(connection.query_params["rate"]), connection.query_params.get("language", "")
            listener = await run_in_threadpool(Listener, rate, connection.app.state.live_model, language)
            while True:
                samples = np.frombuffer(await connection.receive_bytes(), "<f4")
                await connection.send_json(await run_in_threadpool(listener.hear, samples))
        except (ValueError, KeyError) as error:
            await connection.send_json({"error": str(error)})
            await connection.close()


def _refusal(_: Request, error: Exception) -> Response:
    text = describe(error) if isinstance(error, PalatoError | OSError) else "the upload was cut off"
    return PlainTextResponse(text.encode(errors="replace"), 413 if isinstance(error, _TooLarge) else 400)


def _fault(request: Request, error: Exception) -> Response:
    logging.getLogger("palato").error("%s failed: %r", request.url.path, error)
    return PlainTextResponse(f"palato failed ({error!a}). What was saved before is safe.", 500)


def create_app(clinic: Clinic, secret: str) -> Starlette:
    """Practice uses the clinic's model if that can follow a voice, and `default` otherwise."""
    model = clinic.model
    live_model = model if all(front_end.is_local for front_end in model.front_ends) else load_model("default")
    home = render(
        "app.html",
        folder=str(clinic.folder.root),
        model=model.name,
        live_model=live_model.name,
        explanation=EXPLANATIONS.get(model.palate, NO_PALATE),
        most_mb=MOST_UPLOAD_MB,
        most_seconds=MOST_SECONDS,
        sound_suffixes=audio.SUFFIXES,
    )
    posts = {
        "/api/{action}": _act,
        "/record": _record,
        "/open/sound": _open_sound,
        "/open/labels": _open_labels,
        "/open/work": _open_work,
        "/sound": _sound,
    }
    app = Starlette(
        routes=[
            Route("/", lambda _: HTMLResponse(home)),
            *(Route(path, answer, methods=["POST"]) for path, answer in posts.items()),
            WebSocketRoute("/live", _live),
            Mount(ASSETS_PATH, StaticFiles(directory=ASSETS)),
        ],
        middleware=[Middleware(Guard, secret=secret)],
        exception_handlers={**dict.fromkeys((PalatoError, OSError, ClientDisconnect), _refusal), Exception: _fault},
    )
    app.state.clinic, app.state.live_model = clinic, live_model
    return app
