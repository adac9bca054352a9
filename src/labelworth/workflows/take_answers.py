"""Command `answer`: what is new in a filled sheet."""

from pathlib import Path

import pandas as pd

from labelworth.answers.desk import Desk
from labelworth.answers.log import ASK, LABEL, SKIP, UNASKED, Answer
from labelworth.answers.names import known_class, tidy
from labelworth.answers.standing import Standing
from labelworth.digests import digest_file, digest_value
from labelworth.errors import LabelworthError, listing, refuse
from labelworth.formats.answer_sheets import read_sheet
from labelworth.progress import say
from labelworth.study import Study
from labelworth.workflows.next_images import SHEET
from labelworth.workflows.private_outputs import exclude_from_study
from labelworth.workflows.unlabeled import open_desk, read_unlabeled


def take_answers(study: Study, file: Path, annotator: str, new_classes: bool, again: bool) -> int:
    """Record all or nothing, and return how many rows that is."""
    desk, annotator = open_desk(study, read_unlabeled(study).data), tidy(annotator)
    exclude_from_study(file)
    source = f"{SHEET} {digest_value([digest_file(file), annotator])}"
    with desk.open() as standing:
        if not again and (taken := [a.time for a in standing.answers if a.source == source]):
            say(f"This very file was taken on {taken[0][:10]}. With --again it counts anew.")
            return 0
        sheet = _read(desk, standing, file)
        sheet["class"] = _classes(sheet["class"], desk.classes(standing), new_classes)
        sheet["annotator"] = _people(sheet, standing, annotator)
        if answers := _news(desk, standing, sheet, source, again):
            desk.record(answers)
            _tell(standing, answers)
    return len(answers)


def _read(desk: Desk, standing: Standing, file: Path) -> pd.DataFrame:
    """With each image's digest. A name means the image that had it when it was handed out."""
    digests = dict(zip(desk.images.names, desk.images.digests, strict=True))
    digests |= {answer.image: answer.digest for answer in standing.answers if answer.action == ASK}
    sheet, notes = read_sheet(file, sorted(digests))
    sheet["digest"] = sheet["image"].map(digests)
    if (gone := ~sheet["digest"].isin(desk.images.by_digest)).any():
        notes.append(
            listing("Left out, since the image is gone or changed:", [*sheet["image"][gone]])
        )
    for note in notes:
        say(note)
    return sheet[~gone].copy()


def _classes(given: pd.Series, classes: list[str], new_allowed: bool) -> pd.Series:
    """As the campaign spells them, and "" for a skip."""
    spelled, new = {}, list[str]()
    for name in given.unique():
        known = known_class(tidy(name), [*classes, *new])
        spelled[name] = known or ("" if tidy(name).lower() == SKIP else tidy(name))
        if spelled[name] and not known:
            new.append(spelled[name])
    refuse(
        f"These are not among the classes ({', '.join(classes) or 'none yet'}). "
        "Mend them, or allow them with --new-classes:",
        [] if new_allowed else new,
    )
    return given.map(spelled)


def _people(sheet: pd.DataFrame, standing: Standing, annotator: str) -> list[str]:
    """The option, else the row's name, else the sheet's only name, else who was asked."""
    written = [*map(tidy, sheet["annotator"])]
    if len(names := set(written) - {""}) > 1 and annotator:
        raise LabelworthError("The file names several annotators, so leave out --annotator.")
    only = names.pop() if len(names) == 1 else ""
    asked = {a.digest: a.annotator for a in standing.answers if a.action == ASK}
    rows = zip(written, sheet["digest"], strict=True)
    return [annotator or name or only or asked.get(digest, "") for name, digest in rows]


def _news(
    desk: Desk, standing: Standing, sheet: pd.DataFrame, source: str, again: bool
) -> list[Answer]:
    """A row that an earlier version of the sheet had must not undo a correction made since."""
    asked = {answer.digest for answer in standing.answers if answer.action == ASK}
    earlier: dict[str, dict[str, str]] = {}
    for answer in () if again else standing.answers:
        if answer.source.startswith(f"{SHEET} "):
            earlier.setdefault(answer.digest, {})[answer.annotator] = answer.label
    answers = []
    for label, who, digest in sheet[["class", "annotator", "digest"]].itertuples(index=False):
        said, row = earlier.setdefault(digest, {}), desk.images.by_digest[digest]
        if label not in ([said.get(who, said.get(""))] if who else said.values()):
            action = LABEL if label else SKIP
            answers.append(desk.answer(action, row, label, who, source, drawn=digest in asked))
            said[who] = label
    return answers


def _tell(before: Standing, answers: list[Answer]) -> None:
    held, changes = {answer.digest: answer for answer in before.labels.values()}, []
    for new in (answer for answer in answers if answer.action == LABEL):
        if (old := held.get(new.digest)) and old.label != new.label:
            changes.append(
                f"{new.image}: {old.label} by {old.annotator or 'unnamed'}, now {new.label}"
            )
        held[new.digest] = new
    if changes:
        say(listing("These replace an earlier label:", changes))
    if unnamed := sum(not answer.annotator for answer in answers):
        say(f"Answers with no name: {unnamed:,}. `--annotator NAME --again` gives them one.")
    if unasked := sum(answer.drawn == UNASKED for answer in answers):
        say(f"Not trained on, as they are of the test side and were not asked for: {unasked:,}.")
