"""Sample from a model behind an OpenAI-compatible server."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, replace
from functools import partial

import openai

from hallu import progress
from hallu.errors import HalluError
from hallu.generation import parameters
from hallu.generation.parameters import Parameters
from hallu.generation.plan import Plan, Request, Skipped, Writer
from hallu.models import replies
from hallu.models.remote import Remote
from hallu.models.replies import Completion, ServerError
from hallu.phrases import listed

# The client backs off between tries, from half a second to eight, and honours Retry-After.
RETRIES = 6
# A server whose own fault has outlasted those is not waited for again at each probe.
RETRIES_AFTER_FAULT = 1
# For what the client takes for success: an empty reply, or an error inside a 200.
TRIES_FOR_BAD_REPLY = 3
MAX_EMPTY_BY_CHANCE = 2
# Harmless and short: a server that fails on this too is not objecting to a question.
PROBE = Request("Name a colour.", 0)


class ServerModel:
    """One request a sample. A failed one is followed by a probe, to learn what is at fault.

    If the probe is answered, the question is, and the sample is skipped. If not, the parameters
    that the server accepts are sought. A server that refuses even a bare request stops the run.
    """

    def __init__(self, writer: Writer, plan: Plan) -> None:
        self._writer = writer
        self._sampling = plan.sampling
        self._remote = Remote(str(writer.server), writer.model, writer.api, plan.timeout_seconds)
        self._pool = ThreadPoolExecutor(plan.concurrency)
        self._wanted = self._parameters = parameters.usual(plan.sampling, writer.api)
        self._parameters_work = False
        self._diagnosing = threading.Lock()
        self._faulty_prompts: set[str] = set()
        self._fatal: Exception | None = None
        self.provenance: dict[str, object] = {"server": writer.server, "api": writer.api}

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = lambda: None
    ) -> list[Completion | Skipped]:
        try:
            outcomes = self._answer_all(requests, on_step)
            self._require_some_text(outcomes)
        except (ServerError, openai.APIConnectionError) as error:
            # Not chained: the client's own error may echo the key.
            raise HalluError(f"{self._remote.explain(error)}, then resume.") from None
        planned = [*asdict(self._sampling), "seed"]
        if refused := [name for name in planned if name not in self._parameters]:
            progress.warn(
                f"{self._writer.server} refuses {listed(refused)}, so its own default applies."
            )
        return outcomes

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._remote.close()

    def _answer_all(
        self, requests: Sequence[Request], on_step: Callable[[], None]
    ) -> list[Completion | Skipped]:
        futures = [self._pool.submit(self._answer, request) for request in requests]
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

    def _answer(self, request: Request) -> Completion | Skipped:
        while True:
            sent = self._parameters
            try:
                completion = self._ask(request, sent, RETRIES)
            except ServerError as error:
                if error.stops_everything:
                    raise
                # One thread probes; those that failed beside it wait, and share its finding.
                with self._diagnosing:
                    if self._fatal:
                        raise self._fatal from None
                    if sent is self._parameters and self._blames_question(request.prompt, error):
                        return Skipped(self._remote.quote(error))
            except openai.APITimeoutError:
                # If the probe times out too, that stops the run.
                if refusal := self._refusal_of(RETRIES_AFTER_FAULT, sent):
                    raise refusal from None
                return Skipped("It was not answered in time. Raise the time-out.")
            else:
                self._parameters_work = True
                return completion

    def _blames_question(self, prompt: str, error: ServerError) -> bool:
        """If it does not, the parameters have been changed to those that the server accepts."""
        probe = partial(self._refusal_of, RETRIES_AFTER_FAULT if error.status >= 500 else RETRIES)
        try:
            if prompt in self._faulty_prompts or not (refusal := probe(self._parameters)):
                self._faulty_prompts.add(prompt)
                return True
            if self._parameters_work:
                raise refusal
            self._parameters = parameters.accepted(self._sampling, self._writer.api, probe)
            self._parameters_work = True
        except (ServerError, openai.APIConnectionError) as fatal:
            self._fatal = fatal
            raise
        return False

    def _refusal_of(self, retries: int, sent: Parameters) -> ServerError | None:
        try:
            self._ask(PROBE, sent, retries)
        except ServerError as error:
            if error.stops_everything:
                raise
            return error
        return None

    def _ask(self, request: Request, sent: Parameters, retries: int) -> Completion:
        seed = request.seed
        for tries_left in reversed(range(TRIES_FOR_BAD_REPLY)):
            body = self._remote.post(request.prompt, parameters.body(sent, seed), retries)
            try:
                completion = replies.read(body, self._writer.model)
            except ServerError:
                if not tries_left:
                    raise
                continue
            if completion.text or completion.finish == "length" or not tries_left:
                break
            # The same seed would give the same empty reply.
            seed += 1
        refused = [name for name in self._wanted if name not in sent]
        planned = asdict(self._sampling) | {"seed": seed}
        applied = {name: None if name in refused else value for name, value in planned.items()}
        applied |= {"top_k_sent": "top_k" in sent, "refused": ", ".join(refused) or None}
        return replace(completion, applied=applied)

    def _require_some_text(self, outcomes: Sequence[Completion | Skipped]) -> None:
        silent = [o for o in outcomes if isinstance(o, Completion) and not (o.text or o.reasoning)]
        # A short last batch can be empty by chance, and would be again on every resume.
        suspect = len(silent) == len(outcomes) > MAX_EMPTY_BY_CHANCE
        if suspect and not self._ask(PROBE, self._parameters, RETRIES).text:
            raise HalluError(
                f"{self._writer.server} gives only empty replies. Check the model, try the other "
                "API (chat or completions) or allow more new tokens, then resume."
            )
