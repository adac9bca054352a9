"""What a reader has to be told, where the files themselves do not say."""

import re
from dataclasses import dataclass
from pathlib import Path

from labelworth.errors import LabelworthError


@dataclass(frozen=True)
class Options:
    images: Path | None = None
    """The images' folder, if they are not near the labels."""
    format: str | None = None
    """Which to read, in a folder that holds several."""
    annotator_by: str | None = None
    """A column, or a pattern with parentheses in the path of the label file or the image."""
    side_table: Path | None = None
    """A table that says more of the images, and so holds no labels wherever it lies."""
    need_images: bool = True
    """If not, labels are read even where their image is missing."""

    @property
    def annotator_pattern(self) -> re.Pattern[str] | None:
        try:
            pattern = re.compile(self.annotator_by or "")
        except re.error as error:
            raise LabelworthError(
                f"data.annotator_by: '{self.annotator_by}' is not a valid pattern ({error})."
            ) from error
        return pattern if pattern.groups else None
