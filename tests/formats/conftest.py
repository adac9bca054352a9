import shutil

import pandas as pd
import pytest
from PIL import Image

from labelworth.errors import LabelworthError


@pytest.fixture
def make(tmp_path):
    """Write `{name: text, bytes or (width, height)}` into one folder, and return the folder."""

    def make(files):
        root = tmp_path / "set"
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                Image.new("L", content).save(path)
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return root

    return make


@pytest.fixture
def read(tmp_path_factory):
    """Call a reader, and check that a copy of `files` alone reads the same."""

    def read(reader, path):
        export = reader(path)
        copy = tmp_path_factory.mktemp("copy")
        for name in export.files:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(export.root / name, copy / name)
        again = reader(copy)
        assert (again.format, again.files) == (export.format, export.files)
        pd.testing.assert_frame_equal(again.images, export.images)
        pd.testing.assert_frame_equal(again.labels, export.labels)
        assert not any(str(export.root) in note for note in export.notes)
        return export

    return read


@pytest.fixture
def refusal():
    """The message with which a reader refuses a path."""

    def refusal(reader, path):
        with pytest.raises(LabelworthError) as error:
            reader(path)
        return str(error.value)

    return refusal
