"""A record as an MLflow model, which `mlflow.pyfunc.load_model` loads without any pickle."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import pyfunc
from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.models import Model

from labelworth.errors import LabelworthError
from labelworth.links import link_or_copy
from labelworth.runs.records import FACTS, WEIGHTS, Record
from labelworth.tracking.store import Store

DATA = "data/record"
"""Where a model's folder has the record."""


def log_model(store: Store, experiment: str, run_id: str, record: Record) -> None:
    model = store.client.create_logged_model(experiment, name="model", source_run_id=run_id)
    _write_files(store, model, record)
    store.client.finalize_logged_model(model.model_id, "READY")
    store.client.log_outputs(
        run_id, [LoggedModelOutput(model.model_id, record.facts["best_epoch"])]
    )


def mend_model(store: Store, model: LoggedModel, record: Record) -> None:
    """Write a model's files again if they are gone, and link weights that a copy set apart."""
    if not (local := store.local_folder(model.artifact_location)):
        return
    if all((local / name).exists() for name in ("MLmodel", f"{DATA}/{FACTS}")):
        link_or_copy(record.folder / WEIGHTS, local / DATA / WEIGHTS)
    else:
        _write_files(store, model, record)


def _write_files(store: Store, model: LoggedModel, record: Record) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, folder = Path(scratch) / "record", Path(scratch) / "model"
        data.mkdir()
        shutil.copyfile(record.folder / FACTS, data / FACTS)
        pyfunc.save_model(
            folder,
            loader_module=__name__,
            data_path=data,
            mlflow_model=Model(run_id=model.source_run_id, model_id=model.model_id),
            # Given none, MLflow spends 20 s on inferring them.
            pip_requirements=[f"{k}=={v}" for k, v in record.facts["libraries"].items()],
        )
        if local := store.local_folder(model.artifact_location):
            link_or_copy(record.folder / WEIGHTS, local / DATA / WEIGHTS)
        else:
            link_or_copy(record.folder / WEIGHTS, folder / DATA / WEIGHTS)
        store.client.log_model_artifacts(model.model_id, str(folder))


class Predictor:
    def __init__(self, record: Record) -> None:
        self.record = record

    def predict(self, model_input: Any, params: object = None) -> pd.DataFrame:
        """Predict on image files: one path, a list of them, or a table with a column `image`."""
        from labelworth.runs.predict import predict  # logging a model needs no torch

        if isinstance(model_input, pd.DataFrame | dict):
            model_input = model_input["image"]
        paths = np.ravel(model_input)
        if not paths.size or paths.dtype.kind not in "OU":
            raise LabelworthError("Give the model the paths of one or more image files.")
        return predict(self.record, [Path(path) for path in paths])


def _load_pyfunc(data_path: str) -> Predictor:
    """MLflow looks for this name. Stored models name this module, so it must not move."""
    return Predictor(Record(Path(data_path)))
