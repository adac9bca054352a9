"""Stage `corrupt`: one label file for each kind and level of noise."""

import pandas as pd

from labelworth.dataset.dataset import Dataset
from labelworth.dataset.tables import read_table, table_digest, write_table
from labelworth.errors import refuse
from labelworth.noise.settings import NoiseSettings
from labelworth.noise.variants import Variant, corrupt
from labelworth.study import DETECTION, Study
from labelworth.workflows.raw import Raw
from labelworth.workflows.split import load_parts

SUMMARY = "variants.csv"


def run(study: Study) -> None:
    folder = study.new_output(DETECTION, "noisy")
    if DETECTION not in study.tasks:
        return
    data, parts = Raw.load(study, DETECTION).data, load_parts(study, DETECTION)
    rows = []
    for variant in variants_of(data, parts, study.params.noise):
        write_table(variant.labels, folder / f"{variant.name}.csv")
        counts = {name: value for name, value in vars(variant).items() if name != "labels"}
        size = {"boxes": len(variant.labels), "digest": table_digest(variant.labels)}
        rows.append({"name": variant.name} | counts | size)
    write_table(pd.DataFrame(rows), folder / SUMMARY)


def variants_of(data: Dataset, parts: pd.DataFrame, settings: NoiseSettings) -> list[Variant]:
    data, part = data.only(parts["image"]), parts.set_index("image")["part"]
    # The folds' own shuffle spreads three annotators evenly over them, unless three divides both.
    seed = settings.split_seed + (settings.folds % 3 == 0)
    variants = [corrupt(data, kind, level, seed) for kind, level in settings.levels]
    refuse(
        "All boxes of a fold vanish at these levels. Remove them from params.yaml:",
        [v.name for v in variants if part[v.labels["image"]].nunique() < part.nunique()],
    )
    return variants


def load_variants(study: Study) -> list[Variant]:
    folder = study.output(DETECTION, "noisy")
    return [
        Variant(
            row.kind, row.level, read_table(folder / f"{row.name}.csv"), row.clipped, row.vanished
        )
        for row in read_table(folder / SUMMARY).itertuples()
    ]
