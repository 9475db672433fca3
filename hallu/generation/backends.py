"""Whatever answers a writer's requests: a local model or a server."""

from collections.abc import Callable, Sequence
from typing import Protocol

from hallu import progress
from hallu.generation.plan import Plan, Request, Skipped, Writer
from hallu.models.replies import Completion


class Backend(Protocol):
    provenance: dict[str, object]

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = ...
    ) -> Sequence[Completion | Skipped]: ...

    def close(self) -> None: ...


def open_backend(writer: Writer, plan: Plan) -> Backend:
    if writer.server:
        from hallu.generation.server import ServerModel

        return ServerModel(writer, plan)
    progress.report(f"Loading {writer.model}")
    from hallu.generation.local import LocalModel

    return LocalModel(writer.model, plan.sampling, plan.quantization, plan.chat_template)
