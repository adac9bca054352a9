"""Where models run. The hardware never changes which model is trained."""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from numpy.typing import NDArray
from torch import Tensor

CPU = torch.device("cpu")
_DRAWING = threading.RLock()
"""All threads share torch's random numbers."""


@cache
def device() -> torch.device:
    """`LABELWORTH_DEVICE` if it is set, else a CUDA card if there is one, else the CPU."""
    usual = "cuda" if torch.cuda.is_available() else "cpu"
    chosen = torch.device(os.environ.get("LABELWORTH_DEVICE", usual))
    if chosen.type == "cuda" and chosen.index is not None:
        torch.cuda.set_device(chosen)  # or every process would also take memory on the first
    return chosen


def device_name(used: torch.device) -> str:
    return torch.cuda.get_device_name(used) if used.type == "cuda" else used.type


def upload(array: NDArray) -> Tensor:
    """The array on the device. The host does not wait for the work that is queued there."""
    tensor = torch.from_numpy(array)
    pinned = tensor.pin_memory() if device().type == "cuda" else tensor
    return pinned.to(device(), non_blocking=True)


def to_input(pixels: NDArray | Tensor) -> Tensor:
    """(B, H, W, 3) bytes as (B, 3, H, W) in [0, 1] on the device, channels last in memory."""
    return (pixels if isinstance(pixels, Tensor) else upload(pixels)).permute(0, 3, 1, 2) / 255


@cache
def reuse_memory() -> None:
    """glibc hands each large tensor back to the system, and every step then faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    """Compute with so many threads, or for None with as many as before."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's random numbers depend on `seed` alone, not on the runs before."""
    with _DRAWING, torch.random.fork_rng(devices=[device()] if device().type == "cuda" else []):
        torch.manual_seed(seed)
        yield
