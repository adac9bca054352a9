"""timm models that take RGB in [0, 1]."""

from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from labelworth.errors import LabelworthError
from labelworth.training import linear
from labelworth.training.device import device, seeded
from labelworth.training.weights import timm_file, weights_digest

POOLED_STAGES = 4


class Backbone(nn.Module):
    """A timm model behind the normalisation that its weights expect."""

    net: Any
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, file: Path | None, image_size: int, **options: Any) -> None:
        super().__init__()
        config = timm.get_pretrained_cfg(name)
        self.has_fixed_input_size = config is not None and config.fixed_input_size
        if self.has_fixed_input_size:
            options["img_size"] = image_size
        source = {"file": str(file), "custom_load": False} if file else None
        create = partial(timm.create_model, name, bool(file), pretrained_cfg_overlay=source)
        try:
            self.net = create(**options)
            if file and (lacking := _left_to_chance(self.net, create(**options))):
                raise ValueError(f"it lacks {len(lacking)} tensors, such as {lacking[0]}")
        except Exception as error:  # torch, safetensors and timm each have their own
            origin, reason = " from these weights" if file else "", str(error).split(". ")[0]
            raise LabelworthError(f"{name} cannot be built{origin}: {reason:.400}") from error
        for statistic in ("mean", "std"):
            values = torch.tensor(self.net.pretrained_cfg[statistic]).view(3, 1, 1)
            self.register_buffer(statistic, values, persistent=False)

    def forward(self, images: Tensor) -> Any:
        return self.net(self._scaled(images))

    def embedded(self, images: Tensor) -> Tensor:
        """(B, C): what the last layer reads."""
        features = self.net.forward_features(self._scaled(images))
        return self.net.forward_head(features, pre_logits=True)

    def pooled(self, images: Tensor) -> Tensor:
        """(B, C): the mean over the image of four evenly spaced stages, side by side.

        Medical images differ in textures that the last stage alone has let go of.
        """
        if not hasattr(self.net, "forward_intermediates"):
            raise LabelworthError(
                "timm does not give this model's stages. Choose another backbone."
            )
        # Unlike `features_only` models, this method returns NCHW for every architecture.
        compute_stages = partial(
            self.net.forward_intermediates, self._scaled(images), intermediates_only=True
        )
        try:
            stages = compute_stages(norm=True)
        except AssertionError:  # Hiera does not support `norm`
            stages = compute_stages(norm=False)
        chosen = stages[:: -max(len(stages) // POOLED_STAGES, 1)][:POOLED_STAGES]
        return torch.cat([stage.mean(dim=(2, 3)) for stage in chosen], dim=1)

    def _scaled(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


def _left_to_chance(net: Any, twin: nn.Module) -> list[str]:
    """The tensors that differ between two builds from one file, the new classifier aside.

    When timm replaces a classifier it loads what fits, and keeps the rest random in silence.
    """
    classifier = net.pretrained_cfg.get("classifier") or ()
    pairs = zip(net.state_dict().items(), twin.state_dict().values(), strict=True)
    return [k for (k, a), b in pairs if not k.startswith(classifier) and not torch.equal(a, b)]


def frozen(name: str, weights: str, digest: str, image_size: int, **options: Any) -> Backbone:
    """A feature extractor, checked to have the very weights that a head was trained on."""
    file = timm_file(name, weights)
    if weights_digest(file) != digest:
        raise LabelworthError(f"The weights of {name} ({weights}) differ from those of this run.")
    with seeded(0):
        backbone = Backbone(name, file, image_size, **options)
    linear.use_in(backbone.requires_grad_(False).eval().to(device()))
    return backbone
