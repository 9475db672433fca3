"""A causal language model that reads given texts. Importing this module loads torch.

Texts that begin alike, as a question's responses do, are read as one tree of tokens, in which each
token attends only to its ancestors. That gives the numbers of separate passes, without padding.
"""

import copy
import inspect
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import torch

from hallu import progress
from hallu.models import loading, prompts
from hallu.models.causal import load_causal
from hallu.models.prefixes import PrefixTree, packs
from hallu.models.traces import Trace, Turn, kept_layers

R = TypeVar("R")

# A tree's attention is dense, so on a CPU a larger one costs more than it shares.
CPU_TREE_TOKENS = 256
GPU_TREE_TOKENS = 2048
# These bound the hidden states and the logits of one pass.
MAX_TOKENS = 4096
MAX_TEXT_TOKENS = 2048
_LARGEST_STATE = float(np.finfo(np.float16).max)


@dataclass(frozen=True)
class _Encoded:
    """The last `len(ends)` tokens are the text's."""

    tokens: list[int]
    ends: list[int]


class ReaderModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self._causal = load_causal(name, native_bfloat16=True)
        if self._causal.weights == "bfloat16" and self._causal.device == "cpu":
            _keep_logits_exact(self._causal.model)
        self._accepted = inspect.signature(self._causal.model.forward).parameters
        self._cache_name = "cache" if "cache" in self._accepted else "past_key_values"
        self._window = min(self._causal.window, MAX_TOKENS)
        self._budget = CPU_TREE_TOKENS if self._causal.device == "cpu" else GPU_TREE_TOKENS
        self._longest_shared = self._longest_shareable()
        self._running = threading.Lock()

    @property
    def chat(self) -> bool:
        return self._causal.chat

    def read(self, turns: Sequence[Turn]) -> list[Trace]:
        """Each text's token probabilities and last-token states, from one pass."""
        return self._in_packs(turns, self._read, room=0)

    def reply(self, turns: Sequence[Turn], steps: int, done: Callable[[str], bool]) -> list[str]:
        """The likeliest continuation of each lead, until it is `done` or `steps` tokens long."""
        return self._in_packs(turns, lambda pack: self._reply(pack, steps, done), room=steps)

    def _in_packs(
        self, turns: Sequence[Turn], run: Callable[[Sequence[_Encoded]], list[R]], room: int
    ) -> list[R]:
        found: dict[int, R] = {}
        with self._running, torch.inference_mode():
            encoded = [self._encode(turn, self._window - room) for turn in turns]
            sequences = [one.tokens for one in encoded]
            for pack in packs(sequences, self._budget, self._longest_shared - room):
                results = loading.halving(run, [encoded[index] for index in pack])
                found.update(zip(pack, results, strict=True))
        return [found[index] for index in range(len(turns))]

    def _encode(self, turn: Turn, window: int) -> _Encoded:
        tokenizer, chat = self._causal.tokenizer, self.chat
        head = prompts.prompt_tokens(tokenizer, turn.prompt, chat=True) if chat else []
        before = turn.lead if chat else "\n".join(filter(None, (turn.prompt, turn.lead)))
        # Tokenised together, since a word's token holds the space before it.
        whole = " ".join(filter(None, (before, turn.text)))
        tail = tokenizer(whole, add_special_tokens=not chat, return_offsets_mapping=True)
        offsets = tail["offset_mapping"]
        count = max((at + 1 for at, (_, end) in enumerate(offsets) if end), default=0)
        # Of the tokens that share a character, the last holds it.
        ends = [
            max(0, min(end, following) - len(whole) + len(turn.text))
            for (_, end), (following, _) in pairwise([*offsets[:count], (len(whole), 0)])
            if end > len(before)
        ]
        tokens = head + tail["input_ids"][:count]
        prompt, text = tokens[: len(tokens) - len(ends)], tokens[len(tokens) - len(ends) :]
        # Even a text with no prompt needs a token to be predicted from.
        prompt = prompt or [tokenizer.bos_token_id or tokenizer.eos_token_id or 0]
        text = text[: min(MAX_TEXT_TOKENS, window - min(len(prompt), window // 4))]
        if len(text) < len(ends) or len(prompt) + len(text) > window:
            progress.warn(
                f"{self._name} reads {self._window:,} tokens at once, so a long prompt lost its "
                "beginning, or a long response its end."
            )
        return _Encoded((prompt + text)[-window:], ends[: len(text)])

    def _read(self, pack: Sequence[_Encoded]) -> list[Trace]:
        tree = PrefixTree()
        paths = [tree.add(one.tokens) for one in pack]
        sources = [path[-len(one.ends) - 1 : -1] for one, path in zip(pack, paths, strict=True)]
        needed = sorted({node for nodes in sources for node in nodes}) or [0]
        row_of = {node: row for row, node in enumerate(needed)}
        logits, output = self._forward(tree, needed, output_hidden_states=True, use_cache=False)
        totals = torch.cat([rows.float().logsumexp(1) for rows in logits.split(64)])
        layers = [output.hidden_states[at][0] for at in kept_layers(len(output.hidden_states) - 1)]
        traces = []
        for one, path, nodes in zip(pack, paths, sources, strict=True):
            rows = [row_of[node] for node in nodes]
            logprobs = (
                logits[rows, one.tokens[len(one.tokens) - len(rows) :]].float() - totals[rows]
            )
            states = torch.stack([layer[path[-1]] for layer in layers]).float()
            states = states.clamp(-_LARGEST_STATE, _LARGEST_STATE).half()
            ends = np.array(one.ends, np.int32)
            traces.append(Trace(ends, logprobs.cpu().numpy(), states.cpu().numpy()))
        return traces

    def _reply(
        self, pack: Sequence[_Encoded], steps: int, done: Callable[[str], bool]
    ) -> list[str]:
        tree = PrefixTree()
        tips = {row: tree.add(one.tokens)[-1] for row, one in enumerate(pack)}
        written: list[list[int]] = [[] for _ in pack]
        decode = self._causal.tokenizer.decode
        cache, start = None, 0
        for _ in range(steps):
            options = {self._cache_name: cache, "use_cache": True}
            logits, output = self._forward(tree, list(tips.values()), start, **options)
            cache = output.get(self._cache_name)
            start = 0 if cache is None else len(tree)
            for (row, tip), token in zip(
                list(tips.items()), logits.argmax(1).tolist(), strict=True
            ):
                del tips[row]
                if token not in self._causal.stop_tokens:
                    written[row].append(token)
                    if not done(decode(written[row])):
                        tips[row] = tree.grow(tip, token)
            if not tips:
                break
        return [decode(tokens) for tokens in written]

    def _forward(
        self, tree: PrefixTree, needed: list[int], start: int = 0, **options: object
    ) -> tuple[Any, Any]:
        """The logits after the `needed` nodes, and the output. Nodes before `start` are cached."""
        model, device = self._causal.model, self._causal.device
        rows = torch.tensor(needed, device=device) - start
        if tree.branched:
            hidden = torch.from_numpy(~tree.visible()[start:]).to(device)
            options["attention_mask"] = (hidden * torch.finfo(model.dtype).min).to(model.dtype)[
                None, None
            ]
            options["position_ids"] = torch.tensor([tree.positions[start:]], device=device)
        if selective := "logits_to_keep" in self._accepted:
            options["logits_to_keep"] = rows
        output = model(input_ids=torch.tensor([tree.tokens[start:]], device=device), **options)
        return output.logits[0] if selective else output.logits[0, rows], output

    def _longest_shareable(self) -> int:
        """0 for a model that cannot follow a tree, such as one with recurrent layers or ALiBi.

        It is tried: changing one branch must leave the other's logits just as they were.
        """
        config = self._causal.model.config.get_text_config()
        if "position_ids" not in self._accepted or getattr(config, "alibi", False):
            return 0
        found = []
        for branch in ([2, 3], [4, 5]):
            tree = PrefixTree()
            tree.add([1, *branch])
            try:
                with torch.inference_mode():
                    found.append(self._forward(tree, tree.add([1, 6, 7])[1:], use_cache=False)[0])
            except (RuntimeError, ValueError, IndexError):
                return 0
        # A tree's mask replaces a sliding window's, and local attention would count its nodes.
        local = any(getattr(config, name, None) for name in ("window_size", "attention_chunk_size"))
        if local or not torch.allclose(*found, atol=1e-4):
            return 0
        return min(self._window, getattr(config, "sliding_window", None) or self._window)


def _keep_logits_exact(model: Any) -> None:
    """bfloat16 would round logits to eighths, and tie most answers to "true or false?"."""
    head = copy.deepcopy(model.get_output_embeddings()).float()
    loading.pack_for_cpu(head)
    head.register_forward_pre_hook(lambda _, inputs: (inputs[0].float(),))
    model.set_output_embeddings(head)
