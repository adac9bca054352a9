"""Trainings that failed, which a score alone would pass off as an effect of the noise."""

from collections.abc import Mapping, Sequence

NOTHING = 0.01
"""An mAP50 below this is no detector."""
VANISHED = 0.001
"""Of the first epoch's loss. YOLO's falls below this when no box is assigned any prediction."""


def collapsed(history: Sequence[Mapping[str, float]], kept: int) -> bool:
    """Whether a detector cannot find boxes even as its own labels draw them, or lost its loss."""
    vanished = history[-1]["train_loss"] < VANISHED * history[0]["train_loss"]
    return vanished or history[kept]["val_map50"] < NOTHING
