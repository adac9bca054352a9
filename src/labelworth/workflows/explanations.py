"""The folders that hold explanations, for the stage and the command alike."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from labelworth.explain.explanation import (
    CELLS,
    HEATMAP,
    HEATMAP_WITHOUT_IMAGE,
    SUMMARY,
    VALUES,
    Explanation,
)
from labelworth.runs.run import INDEX
from labelworth.study import DETECTION, Study
from labelworth.tracking.location import is_embedded, store_uri


@dataclass(frozen=True)
class Explained:
    """An entry of the stage's index: one object under one run."""

    image: str
    level: float
    run: str
    """The run's identity."""
    folder: str | None
    """None if the run does not find the object."""


def write_index(entries: list[Explained], folder: Path) -> None:
    (folder / INDEX).write_bytes(json.dumps([*map(asdict, entries)], indent=1).encode())


def read_index(study: Study) -> list[Explained]:
    if DETECTION not in study.tasks:
        return []
    return [Explained(**entry) for entry in json.loads(stage_folder(study, INDEX).read_bytes())]


def stage_folder(study: Study, name: str) -> Path:
    return study.output(DETECTION, "explanations", name)


def write_explanation(explanation: Explanation, image: Path, run: str, folder: Path) -> None:
    from labelworth.report.pictures import heatmaps  # `track` has no need of matplotlib

    explanation.save(folder)
    title = f"{explanation.class_name}, score {explanation.score:.2f}"
    for name, background in {HEATMAP: image, HEATMAP_WITHOUT_IMAGE: None}.items():
        figure = heatmaps(background, {title: (explanation, None)}, run)
        figure.savefig(folder / name, dpi=150, metadata={"Software": None})


def tracked_files(study: Study, folder: Path) -> list[Path]:
    """The files of an explanation that go to MLflow.

    Any store but the study's own counts as remote. By default it gets neither the overlay nor the
    cell map, which for SLIC superpixels traces the image's contours.
    """
    settings, names = study.params.explain, [SUMMARY, VALUES]
    if settings.track_pictures:
        is_local = is_embedded(study.root, store_uri(study.root))
        names += [CELLS, HEATMAP] if is_local or settings.upload_images else [HEATMAP_WITHOUT_IMAGE]
    return [folder / name for name in sorted(names) if (folder / name).exists()]
