"""Labels as annotation tools export them, read into one pair of tables and written back."""

from labelworth.formats.export import Export
from labelworth.formats.options import Options
from labelworth.formats.readers import read_classification, read_detection, read_labels
from labelworth.formats.writers import write_labels

__all__ = [
    "Export",
    "Options",
    "read_classification",
    "read_detection",
    "read_labels",
    "write_labels",
]
