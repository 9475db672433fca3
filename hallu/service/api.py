"""The HTTP endpoints, and who may call them."""

import asyncio
import logging
import secrets
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.service.batching import Batcher, QueueFullError
from hallu.service.messages import Asked, Item, asked_in, decoded

SECONDS_TO_DISCARD = 2

_ITEM = Item.model_json_schema()
_BODY = {"application/json": {"schema": {"oneOf": [_ITEM, {"type": "array", "items": _ITEM}]}}}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "The Host header is not this machine's."},
    401: {"description": "The server has a token, and the request lacks it."},
    413: {"description": "The body or the list is too long."},
    422: {"description": "Bad input. `detail` gives the cause."},
    429: {"description": "The queue is full. Try again after `Retry-After` seconds."},
}
_log = logging.getLogger("uvicorn.error")


@dataclass(frozen=True)
class Access:
    """`hosts` are the names that the Host header may hold, or None for any."""

    hosts: frozenset[str] | None
    token: str | None = None

    def refusal(self, headers: Headers, path: str) -> Response | None:
        host = headers.get("host", "").lower()
        name = host.partition("]")[0][1:] if host.startswith("[") else host.partition(":")[0]
        # A web page can point its own name at 127.0.0.1, but its requests keep that name.
        if self.hosts is not None and name not in self.hosts:
            return JSONResponse({"detail": "Call this server as localhost or 127.0.0.1."}, 400)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token is None or path == "/health":
            return None
        if scheme.lower() == "bearer" and secrets.compare_digest(
            given.strip().encode("latin-1"), self.token.encode()
        ):
            return None
        detail = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def build(batcher: Batcher, access: Access, max_body_bytes: int) -> FastAPI:
    # The interactive pages would load their scripts from another site.
    api = FastAPI(title="hallu", version=version("hallu-dashboard"), docs_url=None, redoc_url=None)
    api.add_middleware(_guarded, access)

    @api.get("/health")
    async def health() -> dict[str, str | int]:
        """The models are loaded. `waiting` responses are in the queue."""
        return {"status": "ok", "waiting": batcher.waiting}

    @api.post(
        "/v1/check",
        response_model=Check | list[Check],
        responses=_REFUSALS,
        openapi_extra={"requestBody": {"required": True, "content": _BODY}},
    )
    async def check(request: Request) -> Response:
        """Check one response, or each of a list. The reply has the same shape."""
        try:
            body = await _body(request, max_body_bytes)
            asked, is_list = await run_in_threadpool(_read, body, batcher.max_waiting)
            checks = await _finished(batcher.submit([each.case for each in asked]), request)
        except HalluError as error:
            raise HTTPException(422, str(error)) from error
        except QueueFullError as error:
            detail = f"The queue is full, at {batcher.max_waiting:,} responses. Try again shortly."
            raise HTTPException(429, detail, {"Retry-After": "1"}) from error
        except ClientDisconnect:
            return Response(status_code=499)
        replies = [each.reply(check) for each, check in zip(asked, checks, strict=True)]
        content = to_json(replies if is_list else replies[0], inf_nan_mode="null")
        return Response(content, media_type="application/json")

    return api


def _guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] == "http" and access.refusal(Headers(scope=scope), scope["path"])
        await (refusal or app)(scope, receive, send)

    return guard


async def _body(request: Request, most: int) -> bytes:
    """Counted as it arrives, since a body need not declare its length."""
    body, chunks = bytearray(), request.stream()
    too_large = int(request.headers.get("content-length", 0)) > most
    while not too_large and (chunk := await anext(chunks, None)) is not None:
        body += chunk
        too_large = len(body) > most
    if too_large:
        # A client that is cut off while it sends sees a broken pipe instead of the reply.
        with suppress(TimeoutError):
            async with asyncio.timeout(SECONDS_TO_DISCARD):
                async for _ in chunks:
                    pass
        raise HTTPException(413, f"The body is over {most:,} bytes. Send fewer responses at once.")
    # Any web page may post a form to this machine, but not JSON.
    if request.headers.get("content-type", "").partition(";")[0].lower() != "application/json":
        raise HalluError("Send JSON, with the header `Content-Type: application/json`.")
    return bytes(body)


def _read(body: bytes, most_items: int) -> tuple[list[Asked], bool]:
    given = decoded(body)
    if not isinstance(given, list):
        return [Asked.of(given)], False
    if len(given) > most_items:
        detail = f"The list has {len(given):,} items, and the limit is {most_items:,}. Split it."
        raise HTTPException(413, detail)
    return asked_in(given), True


async def _finished(futures: Sequence[Future[Check]], request: Request) -> list[Check]:
    """The checks. Those still waiting are dropped if one fails or the client leaves."""
    checks = asyncio.gather(*map(asyncio.wrap_future, futures))
    left = asyncio.ensure_future(request.receive())
    try:
        either: list[asyncio.Future[Any]] = [checks, left]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not checks.done():
            raise ClientDisconnect
        if error := checks.exception():
            # The input was valid, so the fault is the server's.
            _log.error("A check failed", exc_info=error)
            cause = error if isinstance(error, HalluError) else "The server's log has the cause."
            raise HTTPException(500, f"The check failed. {cause}")
        return checks.result()
    finally:
        left.cancel()
        for future in futures:
            future.cancel()
        checks.add_done_callback(lambda done: done.exception())
