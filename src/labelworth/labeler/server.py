"""Commands `label` and `review`."""

import json
from pathlib import Path

from labelworth.answers.log import Track
from labelworth.answers.reviews import Reviews
from labelworth.audit.result import ORIGIN, SUMMARY, Audit
from labelworth.errors import LabelworthError
from labelworth.labeler.app import create_app
from labelworth.labeler.base import serve
from labelworth.labeler.coach import Coach
from labelworth.labeler.review import Audited, create_review
from labelworth.progress import say
from labelworth.study import Study
from labelworth.versions.history import History
from labelworth.workflows.audit import load_audits
from labelworth.workflows.unlabeled import open_desk, read_unlabeled


def label(study: Study, port: int, annotator: str, suggest: bool) -> None:
    data = read_unlabeled(study).data
    desk = open_desk(study, data)
    with desk.open() as standing:
        say(f"{len(standing.labels):,} of {len(desk.images.firsts):,} images are labeled.")
    coach = Coach(study, data, desk)
    coach.start()
    serve(create_app(desk, coach, annotator, suggest), study.state, port, "`dvc repro`, and commit")


def review(folder: Path | None, port: int, annotator: str) -> None:
    """The findings of the study, or of the `folder` that `labelworth audit` wrote."""
    track: Track | None
    if folder is None:
        study = Study.here()
        audits = [Audited(t, a, study.image_folder(t)) for t, a in load_audits(study).items()]
        track, afterwards = History(study.folder).add, "`dvc repro`, and commit"
    else:
        study, audits = Study(folder, folder), []
        if (folder / ORIGIN).exists() and (folder / SUMMARY).exists():
            origin = json.loads((folder / ORIGIN).read_bytes())
            audits = [Audited(origin["task"], Audit.load(folder), Path(origin["images"]))]
        track, afterwards = None, "the same `labelworth audit` again"
    if not audits:
        raise LabelworthError(
            "There is no audit here. Run `dvc repro` or `labelworth audit` first."
        )
    reviews = Reviews(study.answers, study.state / "answers", track)
    serve(create_review(audits, reviews, annotator), study.state, port, afterwards)
