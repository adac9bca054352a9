"""The probe detector: a small head on frozen features, which all runs share.

Nearly every cell is easy background, so a step trains on a sample of cells: those round the
boxes' centres, background that the head has mistaken for objects, and some at random.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from labelworth.dataset.boxes import Boxes
from labelworth.detection.detector import LARGEST_STRIDE, SELECT_BY, Detector, Labeled, Proposals
from labelworth.detection.probe_features import STRIDE, Extractor, FeatureMaps
from labelworth.detection.probe_head import Head
from labelworth.detection.probe_targets import Targets
from labelworth.detection.settings import ProbeRecipe
from labelworth.detection.suppression import suppress
from labelworth.errors import LabelworthError
from labelworth.training.checkpoints import Checkpoint
from labelworth.training.device import seeded, to_input
from labelworth.training.loop import Fit, OnEpoch, Weights, fit
from labelworth.training.optimisers import CosineAdamW
from labelworth.training.store import Preparation
from labelworth.training.weights import timm_file

NEAR, HARD, ANY = 160, 64, 96
"""Cells of each kind in a step."""
BOXES_PER_STEP, AUTO_STEPS = 20, (40, 200)
"""Unless they are set, an epoch has a step for so many boxes, within these limits."""
SEARCHED, MISTAKES = 48, 12
"""Maps searched for mistakes before an epoch, and the cells kept from each."""
BOX_GAINS = (1.5, 1.5, 3, 3)
"""Weights of the errors in a box's centre and log size."""
MIN_CONFIDENCE = 0.02
NMS_IOU = 0.5
NEARBY = 1
"""Cells on each side of an object's centre whose boxes can stand for it."""
LAYOUT_MARKER = "feature_layout_checked"
"""Key in the stored weights. Heads without it read every backbone's output as channels-first."""


class Probe(Detector):
    threads = 1  # its steps are too small to share out, so cores are better spent on more runs

    @property
    def recipe(self) -> ProbeRecipe:
        assert isinstance(self.spec.recipe, ProbeRecipe)
        return self.spec.recipe

    @staticmethod
    def weights_file(name: str, recipe: ProbeRecipe) -> Path | None:
        return timm_file(recipe.backbone, recipe.weights)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.recipe, self.spec)

    @cached_property
    def preparation(self) -> Preparation:
        ways = 2 if self.trains else 1
        identity = [self.recipe.backbone, self.spec.initial_weights, str(ways)]
        extract = partial(self.extractor.maps, ways=ways)
        return Preparation(self.sizes, LARGEST_STRIDE, extract, identity)

    def epoch_work(self, train: Labeled) -> int:
        """Steps."""
        if self.recipe.steps == "auto":
            return int(np.clip(len(train.boxes) // BOXES_PER_STEP, *AUTO_STEPS))
        return self.recipe.steps

    def fit(
        self,
        train: Labeled,
        validation: Labeled,
        seed: int,
        on_epoch: OnEpoch,
        checkpoint: Path | None = None,
    ) -> Fit:
        recipe, rng, maps = self.recipe, np.random.default_rng(seed), FeatureMaps(self.inputs)
        boxes = maps.with_mirrors(train.boxes.resized(self.zoom / STRIDE))
        targets = Targets.of(boxes, maps.shape, len(self.spec.classes))
        mine, steps = maps.views(train.rows), self.epoch_work(train)
        # Rare classes and cells near a centre are drawn more often.
        heat = targets.heat[:-1]
        chance = (np.sqrt(heat) / np.sqrt(heat.sum(axis=0)).clip(min=1)).sum(axis=1, dtype=float)
        with seeded(seed):
            head = Head(maps.channels, len(self.spec.classes))
        sample = maps.patches(maps.random_cells(mine, 512, rng))[0].flatten(0, 1)
        head.calibrate(sample, torch.from_numpy(np.median(targets.boxes[:-1, 2:], axis=0)))
        carried = {"hard": np.empty(0, dtype=int)}

        def losses(epoch: int) -> Iterator[Tensor]:
            searched = rng.permutation(mine)[:SEARCHED]
            carried["hard"] = np.append(carried["hard"], _mistakes(head, maps, searched, targets))
            batches = np.hstack(
                [
                    rng.choice(targets.cells, (steps, NEAR), p=chance / chance.sum()),
                    rng.choice(carried["hard"], (steps, HARD)),
                    maps.random_cells(mine, (steps, ANY), rng),
                ]
            )
            for cells in batches:
                yield _loss(head.at_cells(*maps.patches(cells)), *targets.at(cells))

        optimiser = CosineAdamW(head, recipe.epochs * steps, recipe.lr, 0, 0.05)
        result = fit(
            optimiser,
            losses,
            lambda model: self.validate(model, validation),
            recipe.epochs,
            on_epoch,
            SELECT_BY,
            checkpoint=Checkpoint(checkpoint, rng, carried),
        )
        return replace(result, weights=result.weights | {LAYOUT_MARKER: torch.ones(1)})

    def restore(self, weights: Weights) -> nn.Module:
        # The channel count cannot detect such a head: at some image sizes it is correct by chance.
        if LAYOUT_MARKER not in weights and self.extractor.channel_dim != 1:
            raise LabelworthError(
                "This probe was trained by an earlier version of labelworth, which read the "
                f"channels-last feature maps of {self.recipe.backbone} in the wrong axis order. "
                "Its weights are invalid. Retrain it with `dvc repro`."
            )
        head = Head(len(weights["mean"]), len(self.spec.classes))
        head.load_state_dict({key: weights[key] for key in weights if key != LAYOUT_MARKER})
        return head.eval()

    def see(self, pixels: NDArray) -> Tensor:
        return self.extractor(to_input(pixels)).cpu()

    def propose(self, model: Head, seen: Tensor, centre: NDArray | None = None) -> Proposals:
        grid = np.array([seen.shape[2], seen.shape[1]])
        x0, y0, x1, y1 = (0, 0, *grid) if centre is None else _cells_round(centre, NEARBY, grid)
        outputs = model(seen)[:, y0:y1, x0:x1].flatten(1, 2)
        yx = torch.cartesian_prod(torch.arange(y0, y1), torch.arange(x0, x1))
        return Proposals(_corners(outputs[..., -4:], yx.flip(1)), outputs[..., :-4].sigmoid())

    def window(self, centre: NDArray, canvas: NDArray) -> NDArray:
        reach = NEARBY + 1 + self.extractor.reach  # the head looks one cell further
        return _cells_round(centre, reach, canvas // STRIDE) * STRIDE

    def _find(self, model: Head, rows: NDArray) -> Iterator[Boxes]:
        for batch, features in FeatureMaps(self.inputs[:, :1]).batches(rows):
            outputs = model(features)
            heat = outputs[..., :-4].permute(0, 3, 1, 2).sigmoid()
            peaks = (heat == functional.max_pool2d(heat, 3, 1, 1)) & (heat > MIN_CONFIDENCE)
            index, labels, y, x = peaks.nonzero().T
            xyxy = _corners(outputs[index, y, x, -4:], torch.stack([x, y], dim=1))
            yield suppress(batch, index, labels, xyxy, heat[index, labels, y, x], NMS_IOU)


def _corners(encoded: Tensor, xy: Tensor) -> Tensor:
    """The boxes (..., 4) that the head gives at the cells `xy`, in pixels."""
    centre = xy + 0.5 + encoded[..., :2]
    half = encoded[..., 2:].clamp(max=10).exp() / 2
    return torch.cat([centre - half, centre + half], dim=-1) * STRIDE


def _cells_round(point: NDArray, reach: float, grid: NDArray) -> NDArray:
    """The corners of the cells within `reach` of the one that is nearest to `point`."""
    cell = np.clip(point // STRIDE, 0, grid - 1)
    return np.clip([cell - reach, cell + reach + 1], 0, grid).astype(int).ravel()


def _loss(outputs: Tensor, heat: NDArray, boxes: NDArray) -> Tensor:
    """Cross-entropy on the heat, plus the boxes' L1 error weighted by it."""
    wanted, box = torch.from_numpy(heat), torch.from_numpy(boxes)
    found = functional.binary_cross_entropy_with_logits(outputs[:, :-4], wanted, reduction="sum")
    error = (outputs[:, -4:] - box).abs() @ outputs.new_tensor(BOX_GAINS)
    return (found + error @ wanted.amax(dim=1)) / len(outputs)


@torch.no_grad()
def _mistakes(head: Head, maps: FeatureMaps, views: NDArray, targets: Targets) -> NDArray:
    """On each of `views`, the cells whose heat the head overrates most."""
    worst = []
    for batch, features in maps.batches(views):
        heat = head(features)[..., :-4].sigmoid().flatten(1, 2).numpy()
        cells = batch[:, None] * heat.shape[1] + np.arange(heat.shape[1])
        excess = (heat - targets.at(cells)[0]).max(axis=2)
        top = torch.from_numpy(excess).topk(min(MISTAKES, excess.shape[1])).indices
        worst.append(np.take_along_axis(cells, top.numpy(), axis=1).ravel())
    return np.concatenate(worst)
