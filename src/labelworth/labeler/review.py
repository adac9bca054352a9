"""What the review page asks of its server."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel

from labelworth.answers.log import ACCEPT, REJECT, UNDO
from labelworth.answers.names import tidy
from labelworth.answers.reviews import Reviews, finding_id
from labelworth.audit.accepted import SAME_OBJECT, overlapping, proposed
from labelworth.audit.result import Audit
from labelworth.errors import LabelworthError
from labelworth.labeler.base import base_app, picture, with_page

MOST = 20_000
"""Findings of a set that are offered, from the top."""


class Audited(NamedTuple):
    task: str
    audit: Audit
    images: Path


class Decision(BaseModel):
    action: Literal["accept", "reject", "undo"]
    finding: str
    annotator: str


def create_review(audits: Sequence[Audited], reviews: Reviews, annotator: str) -> FastAPI:
    app, lock, findings = base_app(), threading.Lock(), dict[str, tuple[Audited, dict[str, Any]]]()
    judged: dict[str, list[list[Any]]] = defaultdict(list)
    for change in (
        change for one in audits for change in reviews.changes(one.task, ACCEPT, REJECT)
    ):
        judged[change["image"]] += [] if change["old"] else [change["new"]]
    rows = [(one, row) for one in audits for row in one.audit.findings[:MOST].to_dict("records")]
    for one, row in sorted(rows, key=lambda pair: -pair[1]["score"]):
        change = proposed(row, one.audit.facts.get("corrections", {})) | {"score": row["score"]}
        # A later audit predicts a missing box a little differently.
        if change["old"] or not overlapping(change["new"], judged[change["image"]], SAME_OBJECT):
            findings.setdefault(finding_id(one.task, change), (one, change))

    def known(finding: str) -> tuple[Audited, dict[str, Any]]:
        if finding not in findings:
            raise HTTPException(404, "The audit has no such finding.")
        return findings[finding]

    @app.post("/api/visit")
    def visit() -> dict[str, Any]:
        with lock:
            reviews.log.restore()
            decided = reviews.decided()
        waiting = islice((key for key in findings if key not in decided), 3)
        accepted = sum(answer.action == ACCEPT for answer in decided.values())
        return {
            "annotator": annotator,
            "findings": [findings[key][1] | {"id": key} for key in waiting],
            "accepted": accepted,
            "rejected": len(decided) - accepted,
        }

    @app.post("/api/answer")
    def answer(said: Decision) -> dict[str, Any]:
        one, change = known(said.finding)
        if not (who := tidy(said.annotator)):
            raise LabelworthError("A decision needs your name.")
        with lock:
            reviews.log.restore()
            last = reviews.decided().get(said.finding)
            repeated = last and (last.action, last.annotator) == (said.action, who)
            if not repeated and (last or said.action != UNDO):
                reviews.record(said.action, one.task, change, who)
        return visit()

    @app.get("/images/{finding}")
    def image(finding: str) -> Response:
        one, change = known(finding)
        return picture(one.images / change["image"])

    return with_page(app, "review.html")
