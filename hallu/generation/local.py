"""Sample from a transformers model on this machine."""

import gc
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers.decoders import DecodeStream

from hallu import logprobs, progress, reasoning
from hallu.errors import HalluError
from hallu.generation.plan import Quantization, Request, Sampling
from hallu.models import loading
from hallu.models.causal import load_causal
from hallu.models.prompts import prompt_tokens
from hallu.models.replies import Completion
from hallu.models.revisions import revision


class Token(NamedTuple):
    id: int
    logprob: float


class LocalModel:
    """A causal language model, with a decoding loop of our own.

    `model.generate` would mix in the checkpoint's sampling defaults, read a prompt once per sample
    and keep finished rows in the batch. This loop does none of these.
    """

    def __init__(
        self,
        name: str,
        sampling: Sampling,
        quantization: Quantization = "auto",
        chat_template: bool | None = None,
    ) -> None:
        loaded = load_causal(name, quantization)
        self._name, self._sampling = name, sampling
        self._model, self._tokenizer = loaded.model, loaded.tokenizer
        self._device, self._stop_tokens = loaded.device, loaded.stop_tokens
        self._accepted_inputs = inspect.signature(self._model.forward).parameters
        self._unprinted = {
            index
            for index, token in self._tokenizer.added_tokens_decoder.items()
            if token.special and not reasoning.is_mark(token.content)
        }
        self._cache_in_place = True
        self._chat = loaded.chat if chat_template is None else chat_template
        if self._chat and not self._tokenizer.chat_template:
            progress.warn(f"{name} has no chat template, so it gets the bare question.")
            self._chat = False
        self._prompt_room = loaded.window - sampling.max_new_tokens
        if self._prompt_room < 1:
            raise HalluError(
                f"{name!r} has a window of {loaded.window:,} tokens, which leaves no room for a "
                f"question beside {sampling.max_new_tokens:,} new tokens. Ask for fewer."
            )
        self.provenance: dict[str, object] = {
            "revision": revision(name),
            "device": self._device,
            "weights": loaded.weights,
            "chat_template": self._chat,
        }

    def complete(
        self, requests: Sequence[Request], on_step: Callable[[], None] = lambda: None
    ) -> list[Completion]:
        if self._cache_in_place:
            try:
                return loading.halving(lambda batch: self._complete(batch, on_step), requests)
            except (ImportError, AttributeError, TypeError) as error:
                # Our cache extends a class of transformers, which may have changed.
                progress.warn(f"The slower stock key-value cache is used, after: {error}")
                self._cache_in_place = False
        return loading.halving(lambda batch: self._complete(batch, on_step), requests)

    def close(self) -> None:
        del self._model
        gc.collect()
        torch.cuda.empty_cache()

    def _complete(
        self, requests: Sequence[Request], on_step: Callable[[], None]
    ) -> list[Completion]:
        prompts = {
            text: prompt_tokens(self._tokenizer, text, chat=self._chat)
            for text in dict.fromkeys(request.prompt for request in requests)
        }
        position = {prompt: row for row, prompt in enumerate(prompts)}
        steps = self._sampling.max_new_tokens
        draws = np.stack([np.random.default_rng(r.seed).random(steps) for r in requests])
        with torch.inference_mode():
            written = self._decode(
                [tokens[-self._prompt_room :] for tokens in prompts.values()],
                [position[request.prompt] for request in requests],
                draws,
                on_step,
            )
        return [
            self._completion(prompts[request.prompt], tokens)
            for request, tokens in zip(requests, written, strict=True)
        ]

    def _completion(self, prompt: list[int], written: list[Token]) -> Completion:
        printed = [token for token in written if token.id not in self._unprinted]
        reply = self._tokenizer.decode([token.id for token in printed])
        opened = reasoning.left_open(self._tokenizer.decode(prompt[-8:])) if self._chat else ""
        thoughts, answer = reasoning.split(opened + reply)
        return Completion(
            answer,
            "length" if len(written) == self._sampling.max_new_tokens else "stop",
            len(prompt) > self._prompt_room,
            thoughts,
            logprobs.align(answer, self._spelled(printed, reply), self._name, "local"),
        )

    def _spelled(self, tokens: list[Token], text: str) -> list[tuple[str, float]]:
        """What each token adds to `text`, with its log-probability."""
        if not (tokens and self._tokenizer.is_fast):
            return []
        stream, backend = DecodeStream(), self._tokenizer.backend_tokenizer
        pieces = [stream.step(backend, token.id) or "" for token in tokens[:-1]]
        # The stream would hold back a last character that the token limit cut in two.
        pieces.append(text[sum(map(len, pieces)) :])
        return [(piece, token.logprob) for piece, token in zip(pieces, tokens, strict=True)]

    def _decode(
        self,
        prompts: list[list[int]],
        prompt_of_row: list[int],
        draws: np.ndarray,
        on_step: Callable[[], None],
    ) -> list[list[Token]]:
        width = max(map(len, prompts))
        tokens = self._tensor([[0] * (width - len(p)) + p for p in prompts])
        mask = self._tensor([[0] * (width - len(p)) + [1] * len(p) for p in prompts])
        logits, cache = self._forward(tokens, mask, None)
        cache.reorder_cache(self._tensor(prompt_of_row))
        if self._cache_in_place:
            from hallu.generation.kv_cache import make_room

            make_room(cache, draws.shape[1])
        logits, mask = logits[prompt_of_row], mask[prompt_of_row]
        written: list[list[Token]] = [[] for _ in prompt_of_row]
        rows = list(range(len(prompt_of_row)))
        for step in range(draws.shape[1]):
            on_step()
            chosen = self._choose(logits, draws[rows, step])
            going = [i for i, token in enumerate(chosen) if token.id not in self._stop_tokens]
            for i in going:
                written[rows[i]].append(chosen[i])
            if not going or step == draws.shape[1] - 1:
                break
            if len(going) < len(rows):
                going = _fewest_moves(going)
                cache.reorder_cache(self._tensor(going))
                mask, rows = mask[going], [rows[i] for i in going]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            tokens = self._tensor([[chosen[i].id] for i in going])
            logits, cache = self._forward(tokens, mask, cache)
        return written

    def _choose(self, logits: Any, draws: np.ndarray) -> list[Token]:
        """Log-probabilities are the model's own, before temperature, top-k and top-p."""
        distribution = logits.log_softmax(1)
        # One logit that is NaN or infinitely large spoils its whole row.
        if distribution[:, 0].isnan().any():
            raise HalluError(
                f"{self._name!r} gives logits that are not numbers, with its weights in "
                f"{self.provenance['weights']} on {self._device}. Some models overflow in float16. "
                "Run it on a GPU that has bfloat16 or behind a server, or choose another."
            )
        chosen = sample_tokens(logits, draws, self._sampling)
        likelihoods = distribution.gather(1, chosen[:, None])[:, 0]
        return list(map(Token, chosen.tolist(), likelihoods.tolist()))

    def _forward(self, tokens: Any, mask: Any, cache: Any) -> tuple[Any, Any]:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        # transformers is renaming this argument, model by model.
        cache_name = "cache" if "cache" in self._accepted_inputs else "past_key_values"
        optional = {cache_name: cache, "position_ids": positions, "logits_to_keep": 1}
        output = self._model(
            input_ids=tokens,
            attention_mask=mask,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self._accepted_inputs},
        )
        if output.get(cache_name) is None:
            raise HalluError(
                f"{self._name!r} is not a text generator with a key-value cache. "
                "Choose another model, or run this one behind a server."
            )
        return output.logits[:, -1].float(), output[cache_name]

    def _tensor(self, values: Sequence[object]) -> Any:
        return torch.tensor(values, device=self._device)


def _fewest_moves(going: list[int]) -> list[int]:
    """The rows to keep, ordered so that the last ones fill the gaps and the others stay put."""
    kept = set(going)
    movers = (row for row in going if row >= len(going))
    return [row if row in kept else next(movers) for row in range(len(going))]


def sample_tokens(logits: Any, draws: np.ndarray, sampling: Sampling) -> Any:
    """One token a row, by temperature, top-k and top-p. `draws` are uniform in [0, 1)."""
    if sampling.temperature == 0:
        return logits.argmax(1)
    vocabulary = logits.shape[1]
    top_logits, top_tokens = logits.topk(min(sampling.top_k or vocabulary, vocabulary))
    probabilities = (top_logits / sampling.temperature).softmax(1)
    mass_before = probabilities.cumsum(1) - probabilities
    cumulative = (probabilities * (mass_before < sampling.top_p)).cumsum(1)
    targets = torch.as_tensor(draws, dtype=logits.dtype, device=logits.device) * cumulative[:, -1]
    return top_tokens.gather(1, torch.searchsorted(cumulative, targets[:, None]))[:, 0]
