"""Take the address, load the models, then listen."""

import ipaddress
import os
import socket
from collections.abc import Sequence
from contextvars import Context, copy_context
from functools import partial

import uvicorn

from hallu import progress
from hallu.detection.protocol import Case
from hallu.detection.result import Check
from hallu.errors import HalluError
from hallu.service import api
from hallu.service.batching import Batcher, CheckCases

TOKEN_VARIABLE = "HALLU_TOKEN"
_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
# It has each kind of evidence, so that no request waits for a model to load.
_FIRST_CHECK = Case("It opened in 1869.", "When did it open?", "1869", ("In 1869.",), ("In 1870.",))


def access_for(host: str, token: str | None) -> api.Access:
    """Loopback checks the Host header. Any other address needs a token."""
    try:
        is_loopback = ipaddress.ip_address(host).is_loopback
    except ValueError:
        is_loopback = host.lower() == "localhost"
    token = (token or "").strip() or None
    if not (is_loopback or token):
        raise HalluError(
            f"Other machines can reach {host!r}, so the server needs a token. Set {TOKEN_VARIABLE} "
            "to a long random text, which clients send as `Authorization: Bearer TOKEN`."
        )
    return api.Access(_LOOPBACK_NAMES | {host.lower()} if is_loopback else None, token)


def serve(
    check: CheckCases, host: str, port: int, *, max_body_bytes: int, max_waiting: int
) -> None:
    """Until the process is told to stop. Requests under way are answered first."""
    access = access_for(host, os.environ.get(TOKEN_VARIABLE))
    is_v6 = ":" in host
    with socket.socket(socket.AF_INET6 if is_v6 else socket.AF_INET) as listener:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host, port))
        except OSError as error:
            raise HalluError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. "
                "Choose another port or address."
            ) from error
        # Connections inherit it. Otherwise each reply waits 40 ms between its head and its body.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        progress.report("Loading the models")
        batcher = Batcher(partial(_check, check, copy_context()), max_waiting)
        batcher.submit([_FIRST_CHECK])[0].result()
        listener.listen()
        name = f"[{host}]" if is_v6 else host
        progress.note(f"Listening on http://{name}:{listener.getsockname()[1]}/v1/check")
        config = uvicorn.Config(
            api.build(batcher, access, max_body_bytes), log_level="warning", ws="none"
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            batcher.close()


def _check(check: CheckCases, terminal: Context, cases: Sequence[Case]) -> list[Check]:
    """Only the first check tells its progress.

    It too runs on the batcher's thread: once a second thread has used torch, OpenMP's workers
    sleep between operations, which costs a quarter of the throughput.
    """
    return terminal.run(check, cases) if cases[0] is _FIRST_CHECK else check(cases)
