"""Sample from a model behind an OpenAI-compatible server."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import openai

from hallu import progress
from hallu.errors import HalluError
from hallu.generation.plan import Completion, Plan, Request, Writer

KEY_VARIABLE = "OPENAI_API_KEY"
# The client backs off between tries, from half a second to eight, and honours Retry-After.
RETRIES = 6
TRIES_FOR_EMPTY_REPLY = 3
MAX_EMPTY_BY_CHANCE = 2


class ServerModel:
    """One request a sample, with every parameter set: servers differ in their defaults."""

    def __init__(self, writer: Writer, plan: Plan) -> None:
        self._writer = writer
        self._sampling = plan.sampling
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._client = openai.OpenAI(
            base_url=writer.server,
            api_key=self._key or "unused",
            timeout=plan.timeout_seconds,
            max_retries=RETRIES,
        )
        self._pool = ThreadPoolExecutor(plan.concurrency)
        top_k = plan.sampling.top_k
        # Beyond OpenAI's API, tried in turn while a server refuses them. The second is for
        # `transformers serve`, which otherwise decodes greedily whatever the temperature.
        self._dialects: list[dict[str, object]] = [
            {"top_k": top_k, "min_p": 0.0},
            {"generation_config": json.dumps({"do_sample": True, "top_k": top_k})},
            {},
        ]
        self.provenance: dict[str, object] = {"server": writer.server, "api": writer.api}

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = lambda: None
    ) -> list[Completion]:
        try:
            completions = self._ask_in_any_dialect(requests, on_step)
        except openai.APIError as error:
            # Not chained: a server may echo the key in its error.
            raise HalluError(self._explain(error)) from None
        self.provenance["top_k_sent"] = bool(self._dialects[0])
        if not self._dialects[0]:
            progress.warn(f"{self._writer.server} refuses top_k, so it is not applied.")
        empty = sum(not completion.text for completion in completions)
        # A short last batch can be empty by chance, and would be again on every resume.
        if empty == len(completions) > MAX_EMPTY_BY_CHANCE:
            raise HalluError(
                f"{self._writer.server} gives only empty replies. Check the model, try the other "
                "API (chat or completions) or allow more new tokens, then run this again."
            )
        if empty:
            progress.warn("Some replies stayed empty after retries. They are kept, as unscorable.")
        return completions

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._client.close()

    def _ask_in_any_dialect(
        self, requests: Sequence[Request], on_step: Callable[[], None]
    ) -> list[Completion]:
        while True:
            try:
                return self._ask_all(requests, on_step)
            except (openai.BadRequestError, openai.UnprocessableEntityError):
                if len(self._dialects) == 1:
                    raise
                del self._dialects[0]

    def _ask_all(
        self, requests: Sequence[Request], on_step: Callable[[], None]
    ) -> list[Completion]:
        futures = [self._pool.submit(self._ask, request) for request in requests]
        try:
            pending = set(futures)
            while pending:
                on_step()
                finished, pending = wait(pending, timeout=1, return_when="FIRST_EXCEPTION")
                for future in finished:
                    future.result()
        finally:
            for future in futures:
                future.cancel()
        return [future.result() for future in futures]

    def _ask(self, request: Request) -> Completion:
        for attempt in range(TRIES_FOR_EMPTY_REPLY):
            # The same seed would give the same empty reply.
            completion = self._ask_once(request.prompt, request.seed + attempt)
            if completion.text:
                break
        return completion

    def _ask_once(self, prompt: str, seed: int) -> Completion:
        parameters: dict[str, Any] = {
            "model": self._writer.model,
            "max_tokens": self._sampling.max_new_tokens,
            "temperature": self._sampling.temperature,
            "top_p": self._sampling.top_p,
            "frequency_penalty": 0.0,
            "seed": seed,
            "extra_body": self._dialects[0],
        }
        chat = self._writer.api == "chat"
        if chat:
            messages: Any = [{"role": "user", "content": prompt}]
            reply = self._client.chat.completions.create(messages=messages, **parameters)
        else:
            reply = self._client.completions.create(prompt=prompt, **parameters)
        if not getattr(reply, "choices", None):
            return Completion("", "stop")
        choice = reply.choices[0]
        text = choice.message and choice.message.content if chat else choice.text
        return Completion((text or "").strip(), choice.finish_reason or "stop")

    def _explain(self, error: openai.APIError) -> str:
        server = self._writer.server
        if isinstance(error, openai.APITimeoutError):
            cause = f"{server} does not answer in time. Raise --timeout or lower --concurrency"
        elif isinstance(error, openai.APIConnectionError):
            cause = f"{server} cannot be reached. Start the server or correct its address"
        elif isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            cause = f"{server} refuses the key. Set a valid one in {KEY_VARIABLE}"
        elif isinstance(error, openai.RateLimitError):
            cause = f"{server} keeps limiting the rate. Lower --concurrency or wait"
        else:
            detail = error.message.replace(self._key, "…") if self._key else error.message
            cause = (
                f"{server} refuses the request ({detail[:300]}). Check the model's name "
                f"({self._writer.model!r}), the API, and that the address ends in /v1"
            )
        return f"{cause}, then run this again: it resumes."
