"""A model behind an OpenAI-compatible server."""

import os
import re
from typing import Any, Literal

from hallu.errors import HalluError
from hallu.models import replies
from hallu.models.replies import KEY_VARIABLE, ServerError

Api = Literal["chat", "completions"]

MAX_QUOTED_CHARACTERS = 300


def require_address(server: str) -> None:
    """An address is stored and shown, so it must not be able to carry a secret."""
    if not re.fullmatch(r"https?://[^\s@?#]+", server):
        raise HalluError(
            "A server's address looks like http://localhost:8000/v1, with no password or "
            f"query in it. Put a key in the environment variable {KEY_VARIABLE}."
        )


class Remote:
    """Threads can share one."""

    def __init__(self, server: str, model: str, api: Api, timeout_seconds: float) -> None:
        import openai

        self._server, self._model, self._api = server, model, api
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._client = openai.OpenAI(
            base_url=server, api_key=self._key or "unused", timeout=timeout_seconds
        )

    def post(self, prompt: str, fields: dict[str, Any], retries: int) -> str:
        """The body of a reply whose status was 200. Raises `ServerError` or the client's own."""
        import openai

        body = {"model": self._model, **fields}
        if self._api == "chat":
            path, body["messages"] = "/chat/completions", [{"role": "user", "content": prompt}]
        else:
            path, body["prompt"] = "/completions", prompt
        try:
            return self._client.post(path, cast_to=str, body=body, options={"max_retries": retries})
        except openai.APIStatusError as error:
            raise replies.error_from(error.status_code, error.body) from None

    def explain(self, error: Exception) -> str:
        """The cause and the remedy, without a full stop. The error itself may echo the key."""
        import openai

        server = self._server
        if isinstance(error, ServerError):
            return error.explain(server, self._model, self.quote(error))
        if isinstance(error, openai.APITimeoutError):
            return f"{server} does not answer in time. Raise the time-out or lower the concurrency"
        return f"{server} cannot be reached. Start the server or correct its address"

    def quote(self, error: ServerError) -> str:
        message = error.message.replace(self._key, "…") if self._key else error.message
        return message[:MAX_QUOTED_CHARACTERS]

    def close(self) -> None:
        self._client.close()
