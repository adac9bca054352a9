"""Explanations as artifacts of the run that they explain."""

from collections.abc import Sequence
from pathlib import Path

from labelworth.digests import digest_file, digest_value
from labelworth.tracking.store import Store

FOLDER = "shap"


def log_explanation(store: Store, run_id: str, files: Sequence[Path]) -> None:
    """Log those of one explanation's files that the run lacks, in a folder named by their text."""
    texts = sorted(digest_file(file) for file in files if file.suffix != ".png")
    folder = f"{FOLDER}/{digest_value(texts)[:12]}"
    logged = {artifact.path for artifact in store.client.list_artifacts(run_id, folder)}
    for file in files:
        if f"{folder}/{file.name}" not in logged:
            store.client.log_artifact(run_id, str(file), folder)
