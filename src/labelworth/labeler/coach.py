"""The model behind the page. It works in a thread of its own, so that no answer waits for it."""

import threading
import traceback
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from labelworth.answers.desk import Desk
from labelworth.answers.standing import Standing
from labelworth.dataset.dataset import Dataset
from labelworth.dataset.tables import table_digest
from labelworth.errors import LabelworthError
from labelworth.study import Study

if TYPE_CHECKING:
    from labelworth.workflows.live_model import LiveModel

PICKS = 50
REFIT_AFTER = 10
"""Answers. Fewer are taken in too, once the expert pauses."""
PAUSE = 2.0
CURVE_POINTS = 12


@dataclass(frozen=True)
class Advice:
    """What the model said last."""

    state: str
    picks: list[int] = field(default_factory=list)
    guesses: NDArray | None = None
    """A class for each image."""
    labels: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)
    outlook: str = ""


class Coach(threading.Thread):
    def __init__(self, study: Study, data: Dataset, desk: Desk) -> None:
        super().__init__(daemon=True)
        self.study, self.data, self.desk = study, data, desk
        self.advice = Advice("The model is reading the images. Until then, they come at random.")
        self.answered = threading.Event()
        self._guesses: dict[str, NDArray | None] = {}

    def run(self) -> None:
        seen = None
        while True:
            busy = self.answered.wait(PAUSE if seen is not None else 0)
            self.answered.clear()
            try:
                with self.desk.open() as standing:
                    taken = self.desk.taken(standing)
                new = REFIT_AFTER if seen is None else abs(len(standing.answers) - seen)
                if new >= REFIT_AFTER or (new and not busy):
                    seen = len(standing.answers)
                    self._advise(standing, taken)
            except Exception as error:  # the expert can go on, and the next answer tries again
                if not isinstance(error, LabelworthError):
                    traceback.print_exc()
                self.advice = Advice(f"The model has failed, so images come at random. {error}")
                seen = seen or 0

    @cached_property
    def model(self) -> LiveModel:
        from labelworth.workflows.live_model import LiveModel  # torch takes seconds

        return LiveModel(self.study, self.data)

    def _advise(self, standing: Standing, taken: set[int]) -> None:
        from labelworth.active.learning_curve import learning_curve, outlook

        classes, probabilities = self.model.fit(standing) or (None, None)
        picks, before = self.model.picks(standing, taken, probabilities, PICKS), self.advice
        if classes is None or probabilities is None:
            self.advice = Advice("There is a model once two classes have a label.", picks)
            return
        guesses, count = classes[probabilities.argmax(axis=1)], len(standing.training)
        state = f"The model has learned from {count:,} labels."
        self.advice = Advice(state, picks, guesses, count, before.curve, before.outlook)
        test = np.array(standing.test, dtype=int)
        truth = np.array([standing.labels[row].label for row in test])
        points = {n: own[test] for n, own in (self._earlier(standing) | {count: guesses}).items()}
        scored = points, truth, self.data.images["group"].to_numpy()[test]
        curve = learning_curve(*scored).to_dict("records")
        self.advice = Advice(state, picks, guesses, count, curve, outlook(*scored))

    def _earlier(self, standing: Standing) -> dict[int, NDArray]:
        """The guesses after some of the finished rounds, by their number of labels."""
        rounds, found, kept = standing.rounds[:-1], {}, {}
        step = 2 ** max(len(rounds) // CURVE_POINTS, 0).bit_length()
        for then in map(standing.after, rounds[::step]):
            key = table_digest(then.table(then.training))
            if key not in self._guesses:
                fitted = self.model.fit(then)
                self._guesses[key] = fitted[0][fitted[1].argmax(axis=1)] if fitted else None
            kept[key] = guesses = self._guesses[key]
            if guesses is not None and len(then.training) < len(standing.training):
                found[len(then.training)] = guesses
        self._guesses = kept
        return found
