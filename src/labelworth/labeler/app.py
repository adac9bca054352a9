"""What the labeling page asks of its server."""

from collections import Counter
from typing import Annotated, Any, Literal

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel, Field

from labelworth.answers.desk import Desk
from labelworth.answers.log import LABEL, UNDO
from labelworth.answers.names import known_class, tidy
from labelworth.answers.standing import Standing
from labelworth.digests import digest_file
from labelworth.errors import LabelworthError
from labelworth.labeler.base import base_app, picture, with_page
from labelworth.labeler.coach import Coach
from labelworth.labeler.keys import class_keys

AHEAD = 4
"""Images that a page holds: the one shown, and those that it loads meanwhile."""


class Visit(BaseModel):
    page: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
    """Tells one browser tab from another."""


class Said(Visit):
    action: Literal["label", "skip", "undo"]
    image: str
    """Its digest."""
    label: str = ""
    annotator: str


def create_app(desk: Desk, coach: Coach, annotator: str = "", suggest: bool = False) -> FastAPI:
    app = base_app()
    source = "page with suggestions" if suggest else "page"

    @app.post("/api/visit")
    def visit(visit: Visit) -> dict[str, Any]:
        return view(visit.page)

    @app.post("/api/answer")
    def answer(said: Said) -> dict[str, Any]:
        row, who = row_of(said.image), tidy(said.annotator)
        with desk.open() as standing:
            label = tidy(said.label) if said.action == LABEL else ""
            if not who or (said.action == LABEL and not label):
                raise LabelworthError("An answer needs your name, and a label its class.")
            label = known_class(label, desk.classes(standing)) or label
            theirs = [a for a in standing.said.get(row, []) if a.annotator == who]
            # A request whose reply was lost comes again.
            repeated = theirs and (theirs[-1].action, theirs[-1].label) == (said.action, label)
            if not repeated and (theirs or said.action != UNDO):
                desk.record([desk.answer(said.action, row, label, who, source)])
            coach.answered.set()
            return view(said.page, first=[row] if said.action == UNDO else [])

    @app.post("/api/leave")
    def leave(visit: Visit) -> None:
        with desk.open():
            desk.claims.hold(visit.page, [])

    @app.get("/images/{digest}")
    def image(digest: str) -> Response:
        file = coach.data.folder / desk.images.names[row_of(digest)]
        if digest_file(file) != digest:
            raise LabelworthError("This image has changed. Start `labelworth label` again.")
        return picture(file)

    def row_of(digest: str) -> int:
        if digest not in desk.images.by_digest:
            raise HTTPException(404, "The study has no such image.")
        return desk.images.by_digest[digest]

    def view(page: str, first: list[int] | None = None) -> dict[str, Any]:
        advice, images = coach.advice, desk.images
        with desk.open() as standing:
            held = map(images.by_digest.get, desk.claims.held().get(page, []))
            rows = [row for row in held if row is not None and row not in standing.said]
            rows = list(dict.fromkeys([*(first or []), *rows]))
            rows += desk.choose(desk.taken(standing) | {*rows}, AHEAD - len(rows), advice.picks)
            desk.claims.hold(page, [images.digests[row] for row in rows])
        guesses = advice.guesses if suggest else None
        return {
            "annotator": annotator,
            "images": [
                {"digest": images.digests[row], "name": images.names[row]}
                | ({} if guesses is None else {"suggestion": guesses[row]})
                for row in rows
            ],
            "model": {"state": advice.state, "curve": advice.curve, "outlook": advice.outlook},
        } | _counts(desk, standing)

    return with_page(app, "index.html")


def _counts(desk: Desk, standing: Standing) -> dict[str, Any]:
    counts = Counter(answer.label for answer in standing.labels.values())
    keys, classes = class_keys(desk.settings.classes, standing.classes), desk.classes(standing)
    return {
        "classes": [{"name": name, "key": keys[name], "count": counts[name]} for name in classes],
        "labeled": len(standing.labels),
        "skipped": len(standing.said) - len(standing.labels),
        "total": len(desk.images.firsts),
        "round": standing.present_round(desk.settings.round_size),
    }
