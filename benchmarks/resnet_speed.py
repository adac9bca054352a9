"""ResNet-18 in a labeling round, against a tuned DataLoader loop: time for an epoch, and accuracy.

    python benchmarks/resnet_speed.py WORK IMAGES [--size 384] [--labels 1000] [--processes 3]

IMAGES has a folder for each class, as PBC has. Both train from scratch on the same random labels
with the same loss, save in each epoch, and are tested on 1,000 other images. The baseline has its
images decoded in memory, pinned batches, a fused optimiser, channels last and the same precision.
Each process has its own seed.
"""

import sys
from functools import partial
from pathlib import Path

import epochs
import numpy as np
import timm
import torch
from meeting import Clock
from torch.utils.data import DataLoader, TensorDataset

from labelworth.classification.classifier import Classifier
from labelworth.classification.losses import weighted_cross_entropy
from labelworth.classification.settings import ClassifierSpec, Recipe, Weighting
from labelworth.training.device import device
from labelworth.training.store import ImageStore

TESTED, LOSS = 1000, Weighting(alpha=1)


def loader_loop(
    ours: Classifier, labels: np.ndarray, given, seed: int, file, on_epoch, compiled=False
):
    """Returns the predicted class of each test image."""
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    recipe, pixels = ours.recipe, torch.tensor(ours.inputs)
    net = timm.create_model("resnet18", num_classes=len(ours.spec.classes))
    net = net.to(device(), memory_format=torch.channels_last)
    mean, std = (torch.tensor(net.pretrained_cfg[k], device=device()) for k in ("mean", "std"))
    workers = min(torch.get_num_threads(), 8) if epochs.ON_GPU else 0
    options = {"num_workers": workers, "persistent_workers": workers > 0, "pin_memory": workers > 0}
    known = TensorDataset(pixels[: len(labels)], torch.tensor(labels))
    loader = DataLoader(known, recipe.batch, shuffle=True, **options)
    adamw = torch.optim.AdamW(
        net.parameters(), recipe.lr, weight_decay=recipe.weight_decay, fused=True
    )
    steps = given.epochs * len(loader)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adamw, steps, recipe.final_lr)

    step = torch.compile(net, mode="reduce-overhead", dynamic=False) if compiled else net

    def logits(batch):
        images = ((batch.to(device(), non_blocking=True) / 255 - mean) / std).permute(0, 3, 1, 2)
        with torch.autocast(device().type, torch.bfloat16, given.precision == "bfloat16"):
            return (step if net.training and len(batch) == recipe.batch else net)(images).float()

    for _ in range(given.epochs):
        for batch, wanted in loader:
            wanted = wanted.to(device(), non_blocking=True)
            weighted_cross_entropy(logits(batch), wanted, LOSS).backward()
            adamw.step()
            adamw.zero_grad()
            schedule.step()
        torch.save([net.state_dict(), adamw.state_dict()], file)
        on_epoch(None)
    net.eval().requires_grad_(False)
    tested = pixels[len(labels) :].split(recipe.batch)
    return torch.cat([*map(logits, tested)]).argmax(dim=1).cpu().numpy()


def our_loop(ours: Classifier, labels: np.ndarray, given, seed: int, file, on_epoch):
    rows, options = np.arange(len(labels)), {"start": None, "epochs": given.epochs, "seed": seed}
    fit = ours.fit(
        rows, labels, rows, **options, weighting=LOSS, on_epoch=on_epoch, checkpoint=file
    )
    return ours.probabilities(ours.restore(fit.weights))[len(labels) :].argmax(axis=1)


LOOPS = {"labelworth": our_loop, "DataLoader": loader_loop}
LOOPS["DataLoader, compiled"] = partial(loader_loop, compiled=True)


def main(given) -> None:
    files = np.random.default_rng(0).permutation(sorted(given.images.glob("*/*")))
    files = files[: given.labels + TESTED].tolist()
    classes, truth = np.unique([file.parent.name for file in files], return_inverse=True)
    recipe = Recipe(image_size=given.size, precision=given.precision)
    spec = ClassifierSpec(
        backbone="resnet18",
        frozen=False,
        classes=classes.tolist(),
        initial_weights="none",
        recipe=recipe,
    )
    ours, work = Classifier(spec, ImageStore.of_files(files), given.fast), given.work
    work.mkdir(parents=True, exist_ok=True)
    if given.child:
        name, seed = given.child[0], int(given.child[1])
        timing = epochs.checkpoint(seed), Clock(seed, given.epochs)
        right = LOOPS[name](ours, truth[: given.labels], given, seed, *timing) == truth[-TESTED:]
        print(f"{name}, seed {seed}: accuracy {right.mean():.3f}", file=sys.stderr)
        return

    names = [name for name in LOOPS if given.fast or "compiled" not in name]
    commands = {name: [sys.executable, *sys.argv, "--child", name] for name in names}
    rows = epochs.race(commands, given.processes, work)
    step = epochs.bare_step(ours.engine, ours._build(), given.size, torch.sum)
    grid_epochs = 100 * sum(range(1000, 6001, 1000)) / given.labels
    epochs.show(rows, step * given.labels / recipe.batch, "the paper's six rounds", grid_epochs)


if __name__ == "__main__":
    options = epochs.parser(__doc__)
    options.add_argument("images", type=Path)
    options.add_argument("--size", type=int, default=384)
    options.add_argument("--labels", type=int, default=1000)
    main(options.parse_args())
