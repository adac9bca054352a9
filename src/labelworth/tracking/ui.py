"""MLflow's UI on the study's runs."""

import os
import sys

from fastapi import FastAPI, Request, Response

from labelworth.access_tokens import Handler, load_token, require_token
from labelworth.runs.journal import STATE
from labelworth.tracking.location import ARTIFACTS
from labelworth.tracking.store import Store

TOKEN_VARIABLE = "LABELWORTH_UI_TOKEN"


def runs_page(store: Store, study: str, port: int) -> str:
    """The table of a study's runs. The UI itself opens on a view for language models."""
    if store.server:
        address = store.server.rstrip("/") + "/"
    else:
        address = f"http://127.0.0.1:{port}/?token={load_token(store.root / STATE)}"
    return f"{address}#/experiments/{store.experiment(study)}/runs?workflowType=machine_learning"


def create_app() -> FastAPI:
    """Return MLflow's app with its artifacts behind the token, since heatmaps show images."""
    from mlflow.server.fastapi_app import app  # reads the environment that `mlflow ui` has set

    @app.middleware("http")
    async def protect_artifacts(request: Request, handler: Handler) -> Response:
        if "artifact" in request.scope["path"] or "token" in request.query_params:
            return await require_token(os.environ[TOKEN_VARIABLE], request, handler)
        return await handler(request)

    return app


def serve(store: Store, port: int) -> None:
    """Become MLflow's server, on loopback."""
    command = [sys.executable, "-m", "mlflow", "ui", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--backend-store-uri", store.uri]
    command += ["--artifacts-destination", str(store.root / ARTIFACTS)]
    # With its default workers and job runners it takes 3.4 GB, without them 0.5.
    command += ["--workers", "1", "--app-name", "labelworth"]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    settings["MLFLOW_MODEL_CATALOG_URI"] = ""  # else it may fetch a list of language models
    settings[TOKEN_VARIABLE] = load_token(store.root / STATE)
    os.execve(sys.executable, command, os.environ | settings)
