"""What a reader skipped or converted: nothing is dropped without a count and a reason."""

import re
import unicodedata
from collections import Counter

import pandas as pd


class Notes:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def __call__(self, what: str, example: str, count: int = 1) -> None:
        """Count a case of `what`, such as "Images skipped because no label names them"."""
        self._counts[what] += count
        self._first.setdefault(what, example)

    def about_labels(self, labels: pd.DataFrame, readings: list[tuple[str, str]]) -> None:
        """What is read as it stands, and may not be meant so."""
        spellings: dict[str, str] = {}
        for name in sorted(labels["class"].unique()):
            plain = re.sub(r"[\s_.]", "", unicodedata.normalize("NFKC", name)).lower()
            if (other := spellings.setdefault(plain, name)) != name:
                self("Classes kept apart that are spelled almost alike", f"{other!r}, {name!r}")
        people = labels[["image", "annotator"]].drop_duplicates()["image"]
        for image in sorted({*people[people.duplicated()], *(image for image, _ in readings)}):
            self("Images labeled by several annotators", image)
        if len(repeated := labels["image"][labels.duplicated()]):
            self("Boxes kept that repeat another exactly", repeated.iloc[0], len(repeated))

    def sentences(self) -> list[str]:
        return [
            f"{what}: {count:,} ({'first: ' if count > 1 else ''}{self._first[what]})."
            for what, count in self._counts.items()
        ]
