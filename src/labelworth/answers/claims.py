"""Who has which image before them, so that no two people get the same. It outlives a restart."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from labelworth.atomic import whole_file

MINUTES = 5
"""After so long without a sign of life, a page's images go to others."""


@dataclass(frozen=True)
class Claims:
    """Hold the desk's lock."""

    file: Path

    def held(self) -> dict[str, list[str]]:
        """The digests of each page's images, in order."""
        return {page: digests for page, (_, digests) in self._read().items()}

    def hold(self, page: str, digests: Iterable[str]) -> None:
        claims = self._read() | {page: (time.time() + 60 * MINUTES, list(digests))}
        with whole_file(self.file) as stream:
            stream.write(json.dumps(claims).encode())

    def _read(self) -> dict[str, tuple[float, list[str]]]:
        try:
            claims = json.loads(self.file.read_bytes())
        except FileNotFoundError, ValueError:  # a power cut can leave it empty
            return {}
        return {page: claim for page, claim in claims.items() if claim[0] > time.time()}
