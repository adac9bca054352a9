"""Stage `check`: refuse wrong settings, rescue pulled records, and note each stage's code.

An installed study has no source for its stages to depend on, so they depend on these notes.
"""

from labelworth.answers.log import Log
from labelworth.errors import LabelworthError
from labelworth.progress import say
from labelworth.runs.code import code_digest
from labelworth.runs.journal import STATE
from labelworth.study import CLASSIFICATION, DETECTION, UNLABELED, Study
from labelworth.training.weights import pin
from labelworth.workflows import STAGES
from labelworth.workflows.campaign_sides import restore_first_groups
from labelworth.workflows.part_history import restore_history
from labelworth.workflows.storage import adopt, discard_damaged
from labelworth.workflows.study_files import UPGRADE_ADVICE, is_outdated


def run(study: Study) -> None:
    if is_outdated(study.folder):
        raise LabelworthError(UPGRADE_ADVICE)
    restore_history(study)
    restore_first_groups(study)
    noise, active = study.params.noise, study.params.active
    notes = {stage: [code_digest(f"labelworth.workflows.{stage}")] for stage in STAGES[1:]}
    trainings = {
        DETECTION: ("train_detectors", f"noise.{noise.recipe_key}", noise.recipe.weights),
        CLASSIFICATION: ("label_rounds", f"active.{active.chosen_key}", active.chosen.weights),
        UNLABELED: ("campaign", "active.probe", active.probe.weights),
    }
    discard_damaged(study)
    adopt(study)
    if any(Log(study.answers, study.folder / STATE / "answers").lost()):
        say("answers/ lacks answers that were given here. `labelworth label` puts them back.")
    for task in study.sets:
        stage, section, weights = trainings[task]
        try:
            # DVC knows nothing of a checkpoint that params.yaml names.
            notes[stage].append(pin(weights))
        except LabelworthError as error:
            raise LabelworthError(f"{section}.weights: {error}") from error
    if study.params.audit.enabled:
        probes = {DETECTION: noise.probe.weights, CLASSIFICATION: active.probe.weights}
        notes["audit"] += [pin(probes[task]) for task in study.tasks]
    folder = study.new_output("code")
    for stage, digests in notes.items():
        (folder / stage).write_bytes(" ".join(digests).encode())
