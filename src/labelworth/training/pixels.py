"""Decoded images as a network's batches."""

import torch
from numpy.typing import NDArray
from torch import Tensor

from labelworth.training.device import device, to_input, upload

RESIDENT_SHARE = 0.25
"""Of the card's free memory. The rest is for the networks."""


class Pixels:
    """With `fast`, a set that fits lives on the card. Any other streams from its mapped file."""

    def __init__(self, array: NDArray, fast: bool = False) -> None:
        self.array, fits = array, fast and array.nbytes <= room()
        self.resident = torch.from_numpy(array).to(device()) if fits else None

    def __getitem__(self, rows: NDArray) -> Tensor:
        """(B, 3, H, W) in [0, 1] on the device."""
        return to_input(self.bytes(rows))

    def bytes(self, rows: NDArray) -> Tensor:
        """(..., H, W, 3) on the device, for `rows` of any shape."""
        return upload(self.array[rows]) if self.resident is None else self.resident[upload(rows)]


def room() -> float:
    """The bytes of images that the device can keep. A CPU reads the file in place."""
    return RESIDENT_SHARE * torch.cuda.mem_get_info(device())[0] if device().type == "cuda" else 0
