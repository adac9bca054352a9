"""Content digests: the names of images, label versions, weights and runs."""

import hashlib
import json
import re
from pathlib import Path

LENGTH = 32
"""Hex digits kept of a SHA-256. MLflow stores at most 36 in a data set's digest."""


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


def digest_value(value: object) -> str:
    """Digest of anything that JSON can hold, whatever the order of its keys."""
    return digest_bytes(json.dumps(value, sort_keys=True).encode())


def is_digest(text: str) -> bool:
    return bool(re.fullmatch(f"[0-9a-f]{{{LENGTH}}}", text))
