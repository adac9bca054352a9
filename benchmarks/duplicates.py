"""Recall, false merges and CPU time of the near-duplicate search.

    python benchmarks/duplicates.py recall DIR [--sources 2000] [--copies 500] [--seed 1]
    python benchmarks/duplicates.py merges DIR... [--sheets OUTPUT_DIRECTORY]
    python benchmarks/duplicates.py scaling DIR [--counts 1700 17000]
    python benchmarks/duplicates.py search DIR [--counts 20000 200000]

`recall` surveys a sample of DIR with copies of some images, once for each transform. `merges`
surveys each DIR as it is. `scaling` times the survey. `search` times the search alone, on
thumbnails blended from random pairs of DIR's images, of which 5% are rotated copies.
Set OMP_NUM_THREADS=1, since idle BLAS threads count as CPU time.
"""

import argparse
import resource
import time
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import pandas as pd
from duplicate_transforms import TRANSFORMS, UNSUPPORTED_TRANSFORMS
from PIL import Image, ImageDraw

from labelworth.dataset.images import IMAGE_SUFFIXES, describe_images, open_image
from labelworth.dataset.near_duplicates import cluster_near_duplicates
from labelworth.dataset.survey import survey_images
from labelworth.dataset.thumbnails import ThumbnailStore, create_thumbnails

TILE_SIDE, PAIRS_PER_ROW, PAIRS_PER_SHEET = 180, 4, 24


def list_images(directory: Path, count: int | None = None, seed: int = 0) -> list[str]:
    paths = directory.resolve().rglob("*")
    names = sorted(str(path) for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)
    return np.random.default_rng(seed).permutation(names)[:count].tolist()


def survey_paths(paths: list[str]) -> tuple[pd.Series, pd.Series]:
    """Return the group and the pixel digest of each image, indexed by its absolute path."""
    names = pd.Series(paths)
    images, pixels, _ = survey_images(Path(), names, names)
    return images.set_index("image")["group"], pixels


def measure_recall(arguments: argparse.Namespace) -> None:
    sources = list_images(arguments.directories[0], arguments.sources, arguments.seed)
    originals = [open_image(Path(path)) for path in sources[: arguments.copies]]
    groups, pixels = survey_paths(sources)
    group_count = groups.nunique()
    print(
        f"{len(sources)} sources: {len(sources) - pixels.nunique()} identical, "
        f"{pixels.nunique() - group_count} more merged. {len(originals)} copies per transform."
    )
    print(f"{'transform':42}{'recall':>8}{'further sources merged':>24}")
    for name, transform in (TRANSFORMS | UNSUPPORTED_TRANSFORMS).items():
        rng = np.random.default_rng(arguments.seed)
        with TemporaryDirectory() as directory:
            copies = [f"{directory}/{index}.bmp" for index in range(len(originals))]
            for path, image in zip(copies, originals, strict=True):
                transform(image, rng).save(path)
            groups, _ = survey_paths(sources + copies)
        recall = np.mean(groups[copies].to_numpy() == groups[sources[: len(copies)]].to_numpy())
        print(f"{name:42}{recall:8.1%}{group_count - groups[sources].nunique():24}", flush=True)


def report_merges(arguments: argparse.Namespace) -> None:
    for directory in arguments.directories:
        groups, pixels = survey_paths(list_images(directory))
        distinct = groups[pixels.sort_index().drop_duplicates().index]
        pairs = [(group, path) for path, group in distinct.items() if path != group]
        print(
            f"{directory}: {len(groups)} images, {len(groups) - len(distinct)} identical, "
            f"{len(pairs)} more merged, largest group {groups.value_counts().max()}",
            flush=True,
        )
        if arguments.sheets:
            arguments.sheets.mkdir(parents=True, exist_ok=True)
            for index, batch in enumerate(batched(pairs, PAIRS_PER_SHEET, strict=False)):
                draw_contact_sheet(batch).save(arguments.sheets / f"{directory.name}_{index}.png")


def draw_contact_sheet(pairs: tuple[tuple[str, str], ...]) -> Image.Image:
    pair_width, row_height = 2 * TILE_SIDE + 12, TILE_SIDE + 16
    row_count = -(-len(pairs) // PAIRS_PER_ROW)
    sheet = Image.new("RGB", (PAIRS_PER_ROW * pair_width, row_count * row_height), "white")
    for index, pair in enumerate(pairs):
        row, column = divmod(index, PAIRS_PER_ROW)
        for offset, path in enumerate(map(Path, pair)):
            x, y = column * pair_width + offset * TILE_SIDE, row * row_height
            sheet.paste(open_image(path).resize((TILE_SIDE, TILE_SIDE)), (x, y + 14))
            ImageDraw.Draw(sheet).text((x, y), f"{path.parent.name}/{path.stem}", "black")
    return sheet


def measure_cpu_seconds(function, *arguments) -> float:
    """Return the minimum of three runs."""
    durations = []
    for _ in range(3):
        start = time.process_time()
        function(*arguments)
        durations.append(time.process_time() - start)
    return min(durations)


def measure_scaling(arguments: argparse.Namespace) -> None:
    for count in arguments.counts or (1_700, 17_000):
        paths = list_images(arguments.directories[0], count)
        decoding = measure_cpu_seconds(describe_images, Path(), paths, lambda image: None)
        total = measure_cpu_seconds(survey_paths, paths)
        print(f"{len(paths)} images: survey {total:.2f} CPU s, decoding alone {decoding:.2f}")


def measure_search(arguments: argparse.Namespace) -> None:
    paths = list_images(arguments.directories[0])
    originals = describe_images(Path(), paths, lambda image: create_thumbnails(image)[0])
    for count in arguments.counts or (20_000, 200_000):
        rng, copy_count = np.random.default_rng(arguments.seed), count // 20
        with TemporaryFile() as file:
            store, indices = ThumbnailStore(file), []
            for index in range(count - copy_count):
                first, second = (
                    originals[rng.integers(len(originals))].rotate(
                        rng.uniform(0, 360), Image.Resampling.BICUBIC
                    )
                    for _ in range(2)
                )
                blend = Image.blend(first, second, 0.5)
                indices.append(store.append([blend]))
                if index < copy_count:
                    copy = blend.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
                    indices.append(store.append([copy]))
            start = time.process_time()
            labels = np.array(cluster_near_duplicates(store, indices, [96] * count))
            seconds = time.process_time() - start
        found_count = np.sum(labels[: 2 * copy_count : 2] == labels[1 : 2 * copy_count : 2])
        print(
            f"{count} thumbnails: {seconds:.2f} CPU s, recall {found_count / copy_count:.1%}, "
            f"{count - len(set(labels)) - found_count} other merges, peak RSS "
            f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
        )


if __name__ == "__main__":
    commands = {
        "recall": measure_recall,
        "merges": report_merges,
        "scaling": measure_scaling,
        "search": measure_search,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("command", choices=commands)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--sources", type=int, default=2000)
    parser.add_argument("--copies", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--counts", type=int, nargs="+")
    parser.add_argument("--sheets", type=Path)
    parsed = parser.parse_args()
    commands[parsed.command](parsed)
