"""A key-value cache that grows in place.

The stock one is copied whole for every new token, which on a CPU costs as much as the model.
"""

from typing import Any

import torch
from transformers.cache_utils import DynamicLayer


def make_room(cache: Any, room: int) -> None:
    """Let the cache take `room` more tokens without being copied."""
    cache.layers[:] = [
        _RoomyLayer(layer.keys, layer.values, room) if type(layer) is DynamicLayer else layer
        for layer in cache.layers
    ]


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    def __init__(self, keys: Any, values: Any, room: int) -> None:
        super().__init__()
        self.lazy_initialization(keys, values)
        self._buffers = [torch.nn.functional.pad(part, (0, 0, 0, room)) for part in (keys, values)]
        self._expose(len(keys), keys.shape[-2])

    def update(self, keys: Any, values: Any, *_: object, **__: object) -> tuple[Any, Any]:
        start = self.get_seq_length()
        self._expose(len(keys), start + keys.shape[-2])
        self.keys[:, :, start:] = keys
        self.values[:, :, start:] = values
        return self.keys, self.values

    def reorder_cache(self, kept: Any) -> None:
        moved = (kept != torch.arange(len(kept), device=kept.device)).nonzero()[:, 0]
        for part in (self.keys, self.values):
            part[moved] = part[kept[moved]]
        self._expose(len(kept), self.get_seq_length())

    def _expose(self, rows: int, length: int) -> None:
        self.keys, self.values = (buffer[:rows, :, :length] for buffer in self._buffers)
