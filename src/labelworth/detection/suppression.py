"""Non-maximum suppression for a batch of images, on their device."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.ops import nms

from labelworth.dataset.boxes import Boxes

MAX_BOXES = 300


def suppress(
    rows: NDArray, index: Tensor, labels: Tensor, xyxy: Tensor, scores: Tensor, iou: float
) -> Boxes:
    """Each image's best boxes, less those that overlap a better one of their class.

    `index` is sorted, and gives each box's image as a position in `rows`.
    """
    # Classes are moved apart, so that they do not compete.
    apart = xyxy + labels[:, None] * (2 * xyxy.abs().max() + 1) if len(xyxy) else xyxy
    ends = np.cumsum([0, *torch.bincount(index, minlength=len(rows)).tolist()]).tolist()
    spans = (slice(*pair) for pair in pairwise(ends))
    keep = torch.cat([nms(apart[s], scores[s], iou)[:MAX_BOXES] + s.start for s in spans])
    image, *rest = (values[keep].cpu().numpy() for values in (index, labels, xyxy, scores))
    return Boxes(rows[image], *rest)
