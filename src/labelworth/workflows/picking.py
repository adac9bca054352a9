"""A simulated campaign's picks. Those that need embeddings are made once, and kept."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from labelworth.active.methods import Method
from labelworth.active.pool import Pool
from labelworth.atomic import whole_file
from labelworth.classification.classifier import Classifier, Embedder
from labelworth.digests import digest_value
from labelworth.runs.code import code_digest
from labelworth.runs.outcome import weights_of
from labelworth.runs.records import Record


@dataclass
class Picker:
    method: Method
    classifier: Classifier
    pool: NDArray
    seed: int
    kept: Path
    output: Path | None
    """Where DVC versions the picks, so that other hardware walks the same way. Without it, picks
    that are not kept yet are not made."""
    last: Record | None = None
    """The model that picks."""

    def __call__(
        self, unlabeled: NDArray, labeled: NDArray, count: int, rng: np.random.Generator
    ) -> NDArray | None:
        last, classes = self.last, len(self.classifier.spec.classes)

        @cache
        def predicted() -> NDArray:
            if last is None:
                return np.full((len(self.classifier.sizes), classes), 1 / classes)
            return last.predictions()["probabilities"]

        @cache
        def embedder() -> Embedder:
            weights = weights_of(last) if last else None
            return self.classifier.embedder(weights, self.pool, self.seed)

        pool = Pool(unlabeled, labeled, lambda r: predicted()[r], lambda r: embedder()(r))
        if not self.method.embeds:
            return self.method.strategy(pool, count, rng)
        file = self.kept / f"{self._key(labeled, count)}.json"
        if self.output is None and not file.exists():
            return None
        if not file.exists():
            own = np.random.default_rng([self.seed, len(labeled)])
            with whole_file(file, durable=True) as stream:
                stream.write(json.dumps(self.method.strategy(pool, count, own).tolist()).encode())
        if self.output:
            with whole_file(self.output / file.name) as stream:
                stream.write(file.read_bytes())
        return np.array(json.loads(file.read_bytes()))

    def _key(self, labeled: NDArray, count: int) -> str:
        store, strategy = self.classifier.store, self.method.strategy
        assert store.cache is not None
        images = store.cache.parts[-2:]  # the digests of the code that embeds, and of the images
        how = [strategy.__name__, code_digest(strategy.__module__), count, self.seed]
        model = [self.classifier.spec.model_dump(), self.last and self.last.model_digest]
        return digest_value([images, how, model, self.pool.tolist(), labeled.tolist()])
