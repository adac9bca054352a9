"""The report's part on an audit: its answers in plain words, and a gallery of the findings."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from labelworth.audit.faults import MISSING, NEW
from labelworth.audit.repair import is_biased
from labelworth.audit.result import SUSPECT, Audit
from labelworth.dataset.images import open_image
from labelworth.dataset.tables import CORNERS
from labelworth.noise.summary import can_judge, curve
from labelworth.report.answers import Answer, interval
from labelworth.report.canvas import ORANGE, SKY

TILE, CONTEXT = 240, 2.2
THIRDS = (2 / 3) ** 0.5
"""The SD of three annotators' log areas, as a multiple of delta."""


@dataclass(frozen=True)
class AuditPart:
    audit: Audit
    images: Path
    shown: int = 50

    @property
    def of_boxes(self) -> bool:
        return self.audit.redraw is not None

    @property
    def compared(self) -> pd.DataFrame:
        return self.audit.annotators.dropna(subset="area_factor")

    @property
    def biased(self) -> pd.DataFrame:
        return self.compared[is_biased(self.compared)]

    @property
    def measured(self) -> dict[str, float]:
        """The levels of the noise study that are like these labels."""
        facts, factors, found = self.audit.facts, self.compared["area_factor"], {}
        if len(facts.get("biases", [])) == 1:
            found["consistent"] = facts["biases"][0]["factor"]
        if len(self.biased):
            found["inconsistent"] = np.ptp(factors) / (factors.max() + factors.min())
        elif factors.empty and facts.get("image_spread") is not None:
            found["inconsistent"] = min(facts["image_spread"] / THIRDS, 0.99)
        return found

    @property
    def unlearned_classes(self) -> dict[str, dict[str, Any]]:
        """The recall of each class of boxes that the model cannot judge."""
        by_class = self.audit.facts.get("recall_by_class", {})
        return {name: recall for name, recall in by_class.items() if not recall["is_sufficient"]}

    @property
    def has_learned(self) -> bool:
        """Whether the model can judge any label."""
        if self.of_boxes:
            return len(self.unlearned_classes) < len(self.audit.facts["recall_by_class"])
        return self.audit.facts["recall"]["is_sufficient"]

    def answers(self, noise: pd.DataFrame | None) -> list[Answer]:
        """Without a model that has learned the task, only what the labels alone show is said."""
        answers = [self._describe_model()]
        noise = noise if noise is not None and can_judge(noise) else None
        if self.of_boxes and (self.has_learned or len(self.compared)):
            answers.append(self._annotators(noise))
        if self.of_boxes and (self.has_learned or self.audit.facts["biases"]):
            answers.append(self._whole_set(noise))
        if self.has_learned:
            answers.append(self._findings() if self.of_boxes else self._count_wrong_labels())
        elif count := len(self.audit.findings):
            answers.append(Answer(f"Duplicate boxes, and boxes without area: {count:,}.", []))
        return [*answers, *([self._repair()] if len(self.audit.changes) else [])]

    def gallery(self) -> Iterator[dict[str, Any]]:
        for finding in self.audit.findings[: self.shown].to_dict("records"):
            content = io.BytesIO()
            _tile(open_image(self.images / finding["image"]), finding).save(content, "JPEG")
            yield finding | {"picture": base64.b64encode(content.getvalue()).decode()}

    def _annotators(self, noise: pd.DataFrame | None) -> Answer:
        table, cost = self.compared, self._cost(noise, "inconsistent")
        if len(table):
            said = [
                f"{name} draws {factor:.2f} times the area {interval(low, high, 2)}."
                for name, factor, low, high in self.biased.iloc[:, :4].to_numpy()
            ]
            count = f"{len(said)} of {len(table)}" if said else f"None of {len(table)}"
            return Answer(
                f"{count} annotators can be shown to differ from the median one.", said + cost
            )
        why = "the labels name fewer than two who share a class and have five groups each"
        if (spread := self.audit.facts["image_spread"]) is None:
            return Answer("Annotators cannot be compared.", [f"That is because {why}."])
        headline = f"Box areas vary by at most ±{np.expm1(spread):.0%} from image to image."
        details = (
            "That bounds one SD of what an image's boxes share, the model's own error included."
        )
        return Answer(headline, [details, *cost, f"Annotators cannot be compared: {why}."])

    def _whole_set(self, noise: pd.DataFrame | None) -> Answer:
        if not (biases := self.audit.facts["biases"]):
            advice = (
                "Have the images in redraw.csv drawn again with care, and give them as trusted."
            )
            headline = "A bias that all boxes share cannot be seen from inside."
            return Answer(headline, ["The model learns it too.", advice])
        headline = " ".join(
            f"Boxes of {', '.join(bias['classes'])} have {bias['factor']:.2f} times the area "
            f"of the trusted ones {interval(bias['low'], bias['high'], 2)}."
            for bias in biases
        )
        basis = f"That is from {sum(bias['boxes'] for bias in biases)} trusted boxes."
        return Answer(headline, [basis, *self._cost(noise, "consistent")])

    def _describe_model(self) -> Answer:
        recall = self.audit.facts["recall"]
        subject = "the boxes" if self.of_boxes else "the labels of an average class"
        statement = (
            f"The audit's model has a recall of {recall['recall']:.0%} on {subject}, "
            f"where chance gives {recall['chance']:.0%}."
        )
        if not self.has_learned:
            advice = "Check that the labels match their images, or add images."
            return Answer("The model learns too little to judge any label.", [statement, advice])
        unlearned = ", ".join(
            f"{name} ({own['recall']:.0%} of {own['label_count']:,}, chance {own['chance']:.0%})"
            for name, own in self.unlearned_classes.items()
        )
        withheld = f"It has not learned these classes, so their boxes are not judged: {unlearned}."
        return Answer(statement, [withheld] if unlearned else [])

    def _findings(self) -> Answer:
        findings = self.audit.findings
        counts = findings["kind"][findings["score"] >= SUSPECT].value_counts()
        details = [", ".join(f"{kind}: {n:,}" for kind, n in counts.items()).capitalize() + "."]
        details = details if len(counts) > 1 else []
        details.append("Some are the model's own mistakes: labelworth review lets a person decide.")
        return Answer(f"Suspect boxes: {counts.sum():,}.", details)

    def _count_wrong_labels(self) -> Answer:
        wrong, label_count = self.audit.facts["wrong_labels"], len(self.audit.findings)
        details = [
            f"That is the estimated number of wrong labels among {label_count:,}.",
            f"The model disagrees with {1 - self.audit.facts['agreement']:.0%} of the labels, "
            "which includes its own mistakes.",
            "labelworth review shows the likeliest errors first.",
        ]
        if not wrong["low"]:
            details.insert(1, "The model cannot show that any is wrong, nor that none is.")
        bounds = f"95% interval {wrong['low']:,} to {wrong['high']:,}"
        return Answer(f"Suspect labels: {wrong['count']:,} ({bounds}).", details)

    def _repair(self) -> Answer:
        headline, gain = (
            f"Labels repaired: {len(self.audit.changes):,}.",
            self.audit.facts.get("gain"),
        )
        if not gain:
            why = "It takes test labels that the repair did not make, and too few are left."
            why = why if self.has_learned else "It takes a model that has learned the task."
            return Answer(headline, ["No gain is claimed.", why] if self.of_boxes else [])
        low, high = (
            np.nan if gain[end] is None else gain[end] for end in ("diff_low", "diff_high")
        )
        change = f"from {gain['before']:.2f} by {gain['diff']:+z.3f} {interval(low, high, 3)}"
        where = f"On the {gain['images']:,} images that it left alone"
        return Answer(headline, [f"{where}, training on the repair changes mAP50 {change}."])

    def _cost(self, noise: pd.DataFrame | None, kind: str) -> list[str]:
        if noise is None or kind not in self.measured:
            return []
        line = curve(noise[noise["test_labels"] == "accurate"], kind).sort_values("level")
        level = self.measured[kind]
        if not line["level"].min() <= level <= line["level"].max():
            return [
                f"That is like level {level:.2f} of {kind} noise, which the study did not reach."
            ]
        loss = -np.interp(level, line["level"], line["diff"].fillna(0))
        return [
            f"That is like level {level:.2f} of {kind} noise. Added to these labels, so much costs "
            f"about {max(loss, 0):.2f} mAP50, which is a rough guide to what it costs now."
        ]


def _tile(image: Image.Image, finding: dict[str, Any]) -> Image.Image:
    """The label in orange and the suggested box in blue, with their surroundings."""
    drawn, new = (
        np.array([finding[name] for name in names], float) for names in (CORNERS, NEW[1:])
    )
    boxes = {} if finding["kind"] == MISSING or np.isnan(drawn).any() else {ORANGE: drawn}
    if not np.isnan(new).any() and (finding["kind"] == MISSING or (new != drawn).any()):
        boxes[SKY] = new
    corners = np.reshape([*boxes.values()] or [np.array([0, 0, *image.size])], (-1, 2))
    side = max(np.ptp(corners, axis=0).max() * CONTEXT, 48) if boxes else max(image.size)
    start = (corners.min(axis=0) + corners.max(axis=0) - side) / 2
    tile = image.transform(
        (TILE, TILE), Image.Transform.EXTENT, (*start, *start + side), Image.Resampling.BICUBIC
    )
    for colour, box in boxes.items():
        points = np.sort((box.reshape(2, 2) - start) * TILE / side, axis=0)
        points += (np.ptp(points, axis=0) < 6) * np.array([[-3], [3]])  # a box without area
        ImageDraw.Draw(tile).rectangle(points.ravel().tolist(), outline=colour, width=3)
    return tile
