"""Keeping the page to its own user: other hosts, other sites' pages and whoever lacks the link's secret are refused."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# palato's own scripts, which hold nothing of the user's.
ASSETS_PATH = "/assets"
_HOSTS = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
_REFUSAL = "Open the whole link that `palato serve` printed. It is new each time that palato starts."
_POLICY_VIOLATION = 1008


class Guard:
    """The secret travels in each address and never in a cookie, which browsers send to every port of a computer."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.app, self.secret = app, secret

    def _admits(self, connection: HTTPConnection) -> bool:
        host = connection.headers.get("host", "")
        if host.partition(":")[0] not in _HOSTS or connection.headers.get("origin") not in (None, f"http://{host}"):
            return False
        if connection.scope["path"].startswith(f"{ASSETS_PATH}/"):
            return True
        return secrets.compare_digest(connection.query_params.get("token", "").encode(), self.secret.encode())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if self._admits(HTTPConnection(scope)):
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        else:
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send_with_headers)
