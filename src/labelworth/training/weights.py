"""Where initial weights come from. Weights that cannot be had are an error, never a fresh start."""

import os
import shutil
from pathlib import Path
from typing import Annotated

from platformdirs import user_cache_path
from pydantic import AfterValidator

from labelworth.atomic import whole_file
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError

PRETRAINED = "pretrained"
NONE = "none"
PINNED = "digest:"
CACHE = user_cache_path("labelworth")
DINOV2 = "vit_small_patch14_dinov2.lvd142m"
RESNET18 = "resnet18.a1_in1k"


def local_file(weights: str) -> Path | None:
    """The file that a `weights` setting names, if it names one."""
    if weights in (PRETRAINED, NONE):
        return None
    if weights.startswith(PINNED):
        file = CACHE / "weights" / weights.removeprefix(PINNED)
        if not file.is_file():
            raise LabelworthError(
                f"This machine lacks the local weights {file.name}. Name their file in the "
                "study's params.yaml, and run `dvc repro check` once."
            )
        return file
    # Under `dvc exp run --temp` the working folder is a copy without untracked files.
    file = Path(os.environ.get("DVC_ROOT", ".")) / Path(weights).expanduser()
    if not file.is_file():
        raise LabelworthError(f"'{weights}' is not '{PRETRAINED}', '{NONE}' or an existing file.")
    return file


def pin(weights: str) -> str:
    """The setting with a local file named by its content, of which the cache keeps a copy.

    So a run's key holds no path, and its probe finds its backbone from any folder.
    """
    if not (file := local_file(weights)):
        return weights
    copy = CACHE / "weights" / f"{digest_file(file)}{file.suffix}"
    if not copy.exists():
        with file.open("rb") as source, whole_file(copy, durable=True) as target:
            shutil.copyfileobj(source, target)
    return PINNED + copy.name


def weights_digest(file: Path | None) -> str:
    return digest_file(file) if file else NONE


def timm_file(name: str, weights: str) -> Path | None:
    """The weights for timm's model `name`. Only their first use goes online."""
    if weights != PRETRAINED:
        return local_file(weights)
    import timm
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    config = timm.get_pretrained_cfg(name)
    if config is None or not config.hf_hub_id:
        raise LabelworthError(f"timm has no pretrained weights for {name}.")
    source = (config.hf_hub_id, "model.safetensors")
    if isinstance(cached := try_to_load_from_cache(*source), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(*source))
    except Exception as error:  # the hub's client raises many unrelated types
        raise unavailable(name, error) from error


def unavailable(name: str, cause: Exception) -> LabelworthError:
    return LabelworthError(
        f"The pretrained weights of {name} could not be downloaded: {cause}\n"
        f"In params.yaml, set `weights` to a local file, or to '{NONE}' to start from scratch."
    )


def _known_to_timm(name: str) -> str:
    # Importing timm takes seconds, which the default names need not cost.
    if name not in (DINOV2, RESNET18, "resnet18"):
        import timm

        tagged = "." in name
        if not timm.is_model(name) or (tagged and name not in timm.list_pretrained()):
            raise ValueError("timm has no model of this name")
    return name


TimmName = Annotated[str, AfterValidator(_known_to_timm)]
