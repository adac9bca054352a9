"""From a detector's name to the code that trains it. Ultralytics is imported only if needed."""

from labelworth.dataset.dataset import Dataset
from labelworth.detection.detector import Detector
from labelworth.detection.probe import Probe
from labelworth.detection.settings import DetectorSpec, ProbeRecipe, YoloRecipe, probe_image_size
from labelworth.training.store import ImageStore
from labelworth.training.weights import pin, weights_digest


def specify(name: str, recipe: ProbeRecipe | YoloRecipe, data: Dataset) -> DetectorSpec:
    """Settle what a recipe leaves to the data: classes, input size and the initial weights."""
    recipe = recipe.model_copy(update={"weights": pin(recipe.weights)})
    return DetectorSpec(
        name=name,
        classes=data.classes,
        image_size=probe_image_size(data) if recipe.image_size == "auto" else recipe.image_size,
        initial_weights=initial_digest(name, recipe),
        recipe=recipe,
    )


def initial_digest(name: str, recipe: ProbeRecipe | YoloRecipe) -> str:
    return weights_digest(_detector_for(recipe).weights_file(name, recipe))


def create_detector(spec: DetectorSpec, store: ImageStore, fast: bool = False) -> Detector:
    return _detector_for(spec.recipe)(spec, store, fast)


def _detector_for(recipe: ProbeRecipe | YoloRecipe) -> type[Detector]:
    if isinstance(recipe, ProbeRecipe):
        return Probe
    from labelworth.detection.yolo import Yolo

    return Yolo
