"""Images are decoded once, and every run shares the result, memory-mapped."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from PIL import Image

from labelworth.atomic import whole_file
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.images import decoders, measure_images, open_image
from labelworth.digests import digest_value
from labelworth.progress import progress

PADDING = 114
"""The grey that fills the canvas beside an image."""
PIXELS_AT_ONCE = 1_000_000
VIEWS = ((-1, 1), (1, 1), (-1, 3), (1, 3), (1, 2), (-1, 2), (-1, 0))
"""Mirrored (-1) or not, and quarter turns. The plain mirror, which swaps sides, comes last."""


@dataclass(frozen=True)
class Preparation:
    """Images are resized, put in the top left corner of one common canvas, and transformed."""

    sizes: NDArray
    """(images, 2): width and height after resizing."""
    step: int = 1
    """The canvas is a multiple of this."""
    transform: Callable[[NDArray], NDArray] = np.asarray
    """From (B, H, W, 3) bytes to B rows of the result, such as features."""
    identity: Sequence[str] = ()
    """What tells `transform` from others."""

    @property
    def file_name(self) -> str:
        return f"{digest_value([self.sizes.tolist(), self.step, self.identity])}.npy"


@dataclass(frozen=True)
class ImageStore:
    paths: Sequence[Path]
    sizes: NDArray
    """(images, 2): width and height of the files."""
    cache: Path | None = None
    """A folder that belongs to exactly these images. Without one, arrays stay in memory."""
    digest: str | None = None
    """Of a data set's images: their names and bytes."""

    @classmethod
    def of_dataset(cls, data: Dataset, cache: Path) -> Self:
        paths, digest = [data.folder / name for name in data.images["image"]], data.pixels_digest
        return cls(paths, data.sizes, cache / digest, digest)

    @classmethod
    def of_files(cls, paths: Sequence[Path]) -> Self:
        """Any image files. Those that cannot be read are refused by name."""
        return cls(paths, measure_images(paths))

    def fitted(self, long_side: int) -> NDArray:
        """(images, 2): each size with its shape kept and its longer side at `long_side`."""
        scaled = self.sizes * long_side / self.sizes.max(axis=1, keepdims=True)
        return scaled.round().clip(min=1).astype(int)

    def squared(self, side: int) -> NDArray:
        return np.full_like(self.sizes, side)

    def array(self, preparation: Preparation) -> NDArray:
        """One row for each image, from the cache if it is there."""
        if self.cache is None:
            return np.concatenate([*self._prepared(preparation)])
        return mapped(self.file(preparation))

    def file(self, preparation: Preparation) -> Path:
        """The array in the cache, which is made if need be."""
        assert self.cache is not None
        self.cache.mkdir(parents=True, exist_ok=True)
        file = self.cache / preparation.file_name
        with FileLock(file.with_suffix(".lock")):
            if not file.exists():
                _save_batches(self._prepared(preparation), len(self.paths), file)
        return file

    def views(self, preparation: Preparation, rows: NDArray, count: int) -> NDArray:
        """(rows, count, ...): square images turned and mirrored in the first `count` of `VIEWS`.

        Few images are ever labeled, so each is prepared when it is first asked for. It is also
        prepared alone, since the last digits of a result depend on the rest of its batch.
        """

        def prepared(row: int) -> NDArray:
            side = preparation.sizes[row]
            pixels = np.asarray(_resized(self.paths[row], side))
            turned = (np.rot90(pixels[:, ::way], turns) for way, turns in VIEWS[:count])
            return preparation.transform(np.ascontiguousarray([*turned]))

        if self.cache is None:
            return np.stack([*map(prepared, rows)])
        folder = (self.cache / preparation.file_name).with_suffix(".views")
        files = [folder / f"{row}-{count}.npy" for row in rows]
        for row, file in zip(rows, files, strict=True):
            if not file.exists():
                with whole_file(file, durable=True) as stream:
                    np.save(stream, prepared(row))
        return np.stack([*map(np.load, files)])

    def has(self, preparation: Preparation) -> bool:
        return self.cache is not None and (self.cache / preparation.file_name).exists()

    def _prepared(self, preparation: Preparation) -> Iterator[NDArray]:
        resized, step = preparation.sizes, preparation.step
        width, height = -(-resized.max(axis=0) // step) * step
        count = max(PIXELS_AT_ONCE // (width * height), 1)
        with (
            progress("Preparing images", len(self.paths)) as advance,
            decoders() as threads,
        ):
            for start in range(0, len(self.paths), count):
                paths = self.paths[start : start + count]
                batch = np.full((len(paths), height, width, 3), PADDING, dtype=np.uint8)
                images = threads.map(_resized, paths, resized[start:])
                for canvas, image in zip(batch, images, strict=True):
                    canvas[: image.height, : image.width] = image
                yield preparation.transform(batch)
                advance(len(paths))


def mapped(file: Path) -> NDArray:
    return np.asarray(np.load(file, mmap_mode="c"))


def _resized(path: Path, size: Sequence[int]) -> Image.Image:
    return open_image(path).resize((size[0], size[1]), Image.Resampling.BILINEAR)


def _save_batches(batches: Iterator[NDArray], rows: int, file: Path) -> None:
    """Write one .npy file piece by piece. It gets its name only when it is whole."""
    with whole_file(file, durable=True) as stream:
        for batch in batches:
            if not stream.tell():
                shape = (rows, *batch.shape[1:])
                header = {"descr": batch.dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(stream, header)
            stream.write(batch.tobytes())
