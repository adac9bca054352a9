"""A training's state after an epoch, from which it goes on to the very same result.

It is nested dicts and lists of numbers and tensors. The tensors are stored as safetensors and the
rest as JSON beside them, so loading one executes no pickle.
"""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from labelworth.atomic import draft_of
from labelworth.training.device import device

State = dict[str, Any]
SHORTEST_PAUSE = 1.0
"""Seconds between checkpoints. A probe's epochs are far shorter."""
PAUSE_PER_SAVE = 20
"""Nor does saving take more than one part in so many of the time."""
_WRITER = ThreadPoolExecutor(1)


class Checkpoint:
    def __init__(self, file: Path | None, rng: np.random.Generator, carried: State) -> None:
        """Without a `file` nothing is kept.

        `rng` and the arrays in `carried` are what the batches of one epoch hand to the next.
        """
        self.file, self.rng, self.carried = file, rng, carried
        self.due = time.monotonic() + SHORTEST_PAUSE
        self.writing: Future[None] | None = None

    def save_if_due(self, state: Callable[[], State]) -> None:
        self.finish()
        if self.file is None or (start := time.monotonic()) < self.due:
            return
        cuda = torch.cuda.get_rng_state(device()) if device().type == "cuda" else None
        own = {
            "numpy": self.rng.bit_generator.state,
            "torch": torch.get_rng_state(),
            "cuda": cuda,
            "carried": {name: torch.from_numpy(array) for name, array in self.carried.items()},
        }
        self.writing = _WRITER.submit(self._write, self.file, *_pack([own, state()]), start)

    def finish(self) -> None:
        """Wait for the file, which is written while training goes on."""
        if self.writing:
            self.writing.result()

    def _write(self, file: Path, text: str, tensors: dict[str, Tensor], start: float) -> None:
        with draft_of(file, durable=True) as draft:
            save_file(tensors, draft, {"state": text})
        end = time.monotonic()
        self.due = end + max(SHORTEST_PAUSE, PAUSE_PER_SAVE * (end - start))

    def resume(self) -> State | None:
        """The state that was saved last. Random numbers and `carried` go back to that moment."""
        if self.file is None or not self.file.exists():
            return None
        own, state = _unpack(self.file)
        self.rng.bit_generator.state = own["numpy"]
        torch.set_rng_state(own["torch"])
        if own["cuda"] is not None and device().type == "cuda":
            torch.cuda.set_rng_state(own["cuda"], device())
        self.carried.update({name: tensor.numpy() for name, tensor in own["carried"].items()})
        return state


def detached(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Copies that safetensors can store. The host waits for a card once, and not for each."""
    cuda = any(tensor.is_cuda for tensor in tensors.values())
    how: State = {"memory_format": torch.contiguous_format, "copy": True, "non_blocking": cuda}
    copies = {name: tensor.detach().to("cpu", **how) for name, tensor in tensors.items()}
    if cuda:
        torch.cuda.synchronize(device())
    return copies


def _pack(value: object) -> tuple[str, dict[str, Tensor]]:
    tensors: dict[str, Tensor] = {}

    def set_aside(tensor: Tensor) -> State:
        tensors[name := f"t{len(tensors)}"] = tensor
        return {"tensor": name}

    return json.dumps(value, default=set_aside), detached(tensors)


def _unpack(file: Path) -> Any:
    def put_back(found: State) -> object:
        if "tensor" in found:
            return stored.get_tensor(found["tensor"]).clone()
        # An optimiser knows its parameters by number, which JSON turns into text.
        return {int(key) if key.isdigit() else key: value for key, value in found.items()}

    with safe_open(file, "pt") as stored:
        return json.loads(stored.metadata()["state"], object_hook=put_back)
