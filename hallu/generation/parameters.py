"""The sampling parameters to send a server, and which of them it accepts.

Every one is set, since servers differ in their defaults. They differ too in what they refuse and
in how they word it, so acceptance is found by trying, never by reading an error.
"""

import json
from collections.abc import Callable
from typing import Any

from hallu.generation.plan import Sampling
from hallu.models.remote import Api
from hallu.models.replies import ServerError

# A setting's name, to the fields of a request that carry it.
Parameters = dict[str, dict[str, Any]]

# Most servers take these, so they are tried together, which saves requests.
_STANDARD = ("seed", "max_new_tokens", "temperature", "top_p", "frequency_penalty")
# How `transformers serve` refuses top_k. Without a `generation_config` it would decode greedily.
_TRANSFORMERS_REFUSAL = "Unexpected fields in the request"


def spellings(sampling: Sampling, api: Api) -> dict[str, list[dict[str, Any]]]:
    """Each setting's spellings, the usual one first. Of two that conflict, the earlier stays."""
    limit, top_k = sampling.max_new_tokens, sampling.top_k
    return {
        "seed": [{"seed": 0}],
        "max_new_tokens": [{"max_tokens": limit}, {"max_completion_tokens": limit}],
        "temperature": [{"temperature": sampling.temperature}],
        "top_p": [{"top_p": sampling.top_p}],
        "top_k": [{"top_k": top_k}] if top_k else [{"top_k": 0}, {"top_k": -1}],
        # Unless told how many alternatives to list, llama.cpp sends twenty for each token.
        "logprobs": [{"logprobs": True, "top_logprobs": 1}, {"logprobs": True}]
        if api == "chat"
        else [{"logprobs": 1}],
        "min_p": [{"min_p": 0.0}],
        "frequency_penalty": [{"frequency_penalty": 0.0}],
        "presence_penalty": [{"presence_penalty": 0.0}],
        # vLLM's name and llama.cpp's. Each takes a model's own default if it is not sent.
        "repetition_penalty": [
            {"repetition_penalty": 1.0, "repeat_penalty": 1.0},
            {"repetition_penalty": 1.0},
            {"repeat_penalty": 1.0},
        ],
    }


def usual(sampling: Sampling, api: Api) -> Parameters:
    return {name: options[0] for name, options in spellings(sampling, api).items()}


def accepted(
    sampling: Sampling, api: Api, refusal_of: Callable[[Parameters], ServerError | None]
) -> Parameters:
    """Add the settings one at a time, keeping each in the first spelling that is not refused.

    Raises the server's error if it refuses a request that has none of them.
    """
    standard = {name: fields for name, fields in usual(sampling, api).items() if name in _STANDARD}
    kept = {} if refusal_of(standard) else standard
    for name, options in spellings(sampling, api).items():
        for fields in () if name in kept else options:
            if not (refusal := refusal_of(kept | {name: fields})):
                kept[name] = fields
                break
            if name == "top_k" and _TRANSFORMERS_REFUSAL in refusal.message:
                config = {"do_sample": True, "top_k": sampling.top_k, "repetition_penalty": 1.0}
                fields = {"generation_config": json.dumps(config)}
                if not refusal_of(kept | {name: fields}):
                    kept["top_k"] = kept["repetition_penalty"] = fields
                    break
        if not kept and (bare := refusal_of({})):
            raise bare
    return kept


def body(parameters: Parameters, seed: int) -> dict[str, Any]:
    fields = {key: value for each in parameters.values() for key, value in each.items()}
    return fields | {"seed": seed} if "seed" in fields else fields
