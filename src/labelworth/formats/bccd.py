"""Fetching BCCD: 364 blood smears with boxes in Pascal VOC format, under the MIT licence."""

import tarfile
import tempfile
from pathlib import Path

import pooch

from labelworth.atomic import require_empty_directory
from labelworth.digests import digest_file, digest_value
from labelworth.errors import LabelworthError
from labelworth.formats.readers import read_detection

URL = (
    "https://github.com/Shenggan/BCCD_Dataset/archive/"
    "d272fb14cdff6e473fafeeeba32aba5f560e9e43.tar.gz"
)
DIGEST = "3582aa8794feed5cc8235b092f7fcf73"
"""`content_digest` of the set. GitHub's archives of one commit are not the same byte for byte."""


def download_bccd(destination: Path, url: str = URL, digest: str = DIGEST) -> Path:
    """Put the VOC set and its licence in `destination`, a new or empty folder, and return it."""
    require_empty_directory(destination)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Beside the destination, so that the set arrives whole, in one rename.
        with tempfile.TemporaryDirectory(prefix=".bccd-", dir=destination.parent) as scratch:
            folder = _fetch(url, Path(scratch))
            if (found := content_digest(folder)) != digest:
                raise LabelworthError(
                    f"{url} does not hold the expected images and boxes:"
                    f" their digest is {found}, not {digest}."
                )
            if destination.exists():
                destination.rmdir()
            folder.rename(destination)
    except (OSError, EOFError, tarfile.TarError) as error:
        raise LabelworthError(f"Cannot fetch BCCD from {url}: {error}") from error
    return destination


def content_digest(folder: Path) -> str:
    """Digest of a detection set's image names, image bytes and boxes."""
    export = read_detection(folder)
    images = [(Path(name).name, digest_file(export.root / name)) for name in export.images["image"]]
    rows = export.labels[["image", "class", "xmin", "ymin", "xmax", "ymax"]].to_numpy().tolist()
    boxes = [(Path(image).name, *box) for image, *box in rows]
    return digest_value({"images": sorted(images), "boxes": sorted(boxes)})


def _fetch(url: str, scratch: Path) -> Path:
    """Unpack the archive in `scratch`. Returns its `BCCD` folder, with the licence moved in."""
    archive = scratch / "bccd.tar.gz"
    pooch.HTTPDownloader(timeout=60)(url, str(archive), None)
    with tarfile.open(archive) as tar:
        tar.extractall(scratch / "unpacked", filter="data")
    for folder in scratch.glob("unpacked/*/BCCD"):
        if (licence := folder.parent / "LICENSE").is_file():
            licence.replace(folder / "LICENSE")
            return folder
    raise LabelworthError(f"{url} does not hold a BCCD folder beside a LICENSE file.")
