"""The task-aligned loss of one head, in shapes that depend on no value.

Ultralytics picks out the anchors that have an object, which makes the host wait for the GPU. Here
all anchors and all slots for boxes are computed, and the others weigh nothing. The tests hold the
value and the gradients to Ultralytics'.
"""

from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from labelworth.detection.ultralytics_models import complete_iou

EPSILON = 1e-9


class Rules(NamedTuple):
    strides: tuple[float, ...]
    bins: int
    """Of each distance from an anchor to a side. With 1, the head gives the distance itself."""
    candidates: int
    winners: int
    """The anchors that a box asks for, and those that it keeps."""
    powers: tuple[float, float]
    """Of confidence and overlap, in how well an anchor fits a box."""
    gains: tuple[float, float, float]
    """Of the losses for overlap, class and distances."""

    @classmethod
    def of(cls, criterion: Any) -> Self:
        assigner, gains = criterion.assigner, criterion.hyp
        return cls(
            tuple(assigner.stride),
            criterion.reg_max,
            assigner.topk,
            assigner.topk2,
            (assigner.alpha, assigner.beta),
            (gains.box, gains.cls, gains.dfl),
        )


def static_loss(box: Tensor, scores: Tensor, rules: Rules, truth: Tensor, side: int) -> Tensor:
    """`truth` (B, slots, 5) has corners in pixels and a class, which is -1 in an empty slot."""
    points, stride = _anchors(side, rules.strides, box.device)
    logits, steps = (
        box.mT.unflatten(2, (4, rules.bins)),
        torch.arange(rules.bins, device=box.device),
    )
    distances = (logits.softmax(3) * steps).sum(3) if rules.bins > 1 else logits[..., 0]
    found = torch.cat([points - distances[..., :2], points + distances[..., 2:]], dim=2)
    with torch.no_grad():
        owner, weight = _assign(found * stride, scores.sigmoid(), points * stride, truth, rules)
        wanted = truth.gather(1, owner[..., None].expand(-1, -1, 5))
        corners = torch.where(weight[..., None] > 0, wanted[..., :4] / stride, _cell(points))
        reach = torch.cat([points - corners[..., :2], corners[..., 2:] - points], dim=2)
        classes = torch.arange(scores.shape[1], device=box.device)[:, None]
        targets = (wanted[:, None, :, 4] == classes) * weight[:, None]
    if rules.bins > 1:  # cross-entropy against the two nearest bins
        nearness = (1 - (reach.clamp(0, rules.bins - 1.01)[..., None] - steps).abs()).relu()
        misses = -(logits.log_softmax(3) * nearness).sum(3)
    else:
        misses = (distances - reach).abs() * stride / side
    found = torch.where(weight[..., None] > 0, found, corners)  # no gradient, and so no 0 / 0
    total = (
        rules.gains[0] * ((1 - complete_iou(found, corners)) * weight).sum()
        + rules.gains[1]
        * functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")
        + rules.gains[2] * (misses.mean(2) * weight).sum()
    )
    return total * len(box) / weight.sum().clamp(min=1)


def _anchors(side: int, strides: tuple[float, ...], device: torch.device) -> tuple[Tensor, Tensor]:
    """Each anchor's place (A, 2) in cells of its own level, and its stride (A, 1)."""
    points, sizes = [], []
    for stride in strides:
        axis = torch.arange(int(side // stride), device=device) + 0.5
        points.append(torch.stack(torch.meshgrid(axis, axis, indexing="xy"), dim=2).flatten(0, 1))
        sizes.append(torch.full_like(points[-1][:, :1], stride))
    return torch.cat(points), torch.cat(sizes)


def _cell(points: Tensor) -> Tensor:
    return torch.cat([points - 0.5, points + 0.5], dim=1)


def _assign(
    found: Tensor, confidence: Tensor, points: Tensor, truth: Tensor, rules: Rules
) -> tuple[Tensor, Tensor]:
    """For each anchor (B, A), the slot of the box that it answers for, and how much it counts."""
    corners, labels = truth[:, :, None, :4], truth[..., 4:].long()
    centre = (corners[..., :2] + corners[..., 2:]) / 2
    half = (corners[..., 2:] - corners[..., :2]).clamp(min=rules.strides[1]) / 2
    inside = (half - (points - centre).abs() > EPSILON).all(dim=3) & (labels >= 0)  # (B, slots, A)
    overlap = torch.where(inside, complete_iou(corners, found[:, None]).relu(), 0)
    sureness = confidence.gather(1, labels.relu().expand_as(inside))
    fit = sureness ** rules.powers[0] * overlap ** rules.powers[1]
    claimed = _best(fit, rules.candidates) & inside
    # An anchor that several boxes claim goes to the box that it overlaps most.
    slots = torch.arange(truth.shape[1], device=truth.device)[:, None]
    closest = slots == overlap.argmax(dim=1, keepdim=True)
    claimed = torch.where(claimed.sum(dim=1, keepdim=True) > 1, closest, claimed)
    if rules.winners != rules.candidates:
        claimed = claimed & _best(fit * claimed, rules.winners)
    fit, best_overlap = fit * claimed, (overlap * claimed).amax(dim=2, keepdim=True)
    weight, owner = (fit * best_overlap / (fit.amax(dim=2, keepdim=True) + EPSILON)).max(dim=1)
    return owner, weight


def _best(values: Tensor, count: int) -> Tensor:
    """Whether each is among the `count` highest along the last axis."""
    return torch.zeros_like(values).scatter(2, values.topk(count).indices, 1.0) > 0
