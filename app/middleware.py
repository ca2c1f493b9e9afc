"""Reject two kinds of request that Gradio has no setting for: URLs given as files, and unbounded bodies."""

import json
import re
from typing import Any

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .limits import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

_URL_PATTERN = re.compile(r"https?:", re.IGNORECASE)
_URL_ROUTE_PATTERN = re.compile(r"/(file|proxy)[=/]https?:", re.IGNORECASE)
_URL_ERROR_MESSAGE = "The demo does not fetch URLs. Upload the file instead."


class RequestFilterMiddleware:
    """ASGI middleware. Gradio would download a URL that is given as a file, to any input or to ``/file=``."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer 403 or 413, or pass the request on."""
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if _URL_ROUTE_PATTERN.search(scope["path"]):
            return await _create_error_response(403, _URL_ERROR_MESSAGE)(scope, receive, send)
        if scope["method"] != "POST":
            return await self.app(scope, receive, send)

        is_upload = scope["path"].endswith("/gradio_api/upload")
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_BODY_BYTES
        body, has_more = bytearray(), True
        while has_more:
            message = await receive()
            body += message.get("body", b"")
            has_more = message.get("more_body", False)
            if len(body) > limit + 10_000:  # allows for the multipart headers
                reason = f"The request is over {limit / 1e6:g} MB. Send less at a time."
                return await _create_error_response(413, reason)(scope, receive, send)
        if not is_upload and _has_url_path(body):
            return await _create_error_response(403, _URL_ERROR_MESSAGE)(scope, receive, send)
        pending: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay_body() -> Message:
            return pending.pop() if pending else await receive()

        await self.app(scope, replay_body, send)


def _has_url_path(body: bytearray) -> bool:
    """Whether any object in a JSON body has a URL as its ``path``."""
    objects: list[dict[str, Any]] = []
    try:
        json.loads(body, object_hook=objects.append)
    except ValueError:  # Gradio reports invalid JSON
        return False
    return any(_URL_PATTERN.match(str(each.get("path"))) for each in objects)


def _create_error_response(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"detail": reason, "error": reason}, status)
