"""The server that the labeling page and the review page share."""

import io
import os
import socket
from functools import partial
from pathlib import Path
from typing import NoReturn

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from labelworth.access_tokens import load_token
from labelworth.dataset.images import open_image
from labelworth.errors import LabelworthError, in_words
from labelworth.labeler.guard import guard
from labelworth.progress import say

STATIC = Path(__file__).with_name("static")


def base_app() -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.exception_handler(LabelworthError)
    @app.exception_handler(OSError)
    def refused(_: Request, error: Exception) -> Response:
        return JSONResponse({"detail": in_words(error)}, 409)

    return app


def with_page(app: FastAPI, page: str) -> FastAPI:
    """Call it last, since it takes every path that is left."""
    app.get("/")(lambda: FileResponse(STATIC / page))
    app.mount("/", StaticFiles(directory=STATIC))
    return app


def picture(file: Path) -> Response:
    """As the model sees it, and without the file's metadata."""
    pixels, content = open_image(file), io.BytesIO()
    pixels.info.clear()
    pixels.save(content, "BMP")  # on loopback, packing takes longer than sending
    return Response(content.getvalue(), media_type="image/bmp")


def serve(app: FastAPI, state_directory: Path, port: int, afterwards: str) -> NoReturn:
    token = load_token(state_directory)
    app.middleware("http")(partial(guard, token))
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise LabelworthError(f"Port {port} cannot be used. Name another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"
    print(f"Open {address} and stop with Ctrl-C.", flush=True)
    try:
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
    except KeyboardInterrupt:
        say(f"Every answer is in answers/. Next: {afterwards}.")
    os._exit(0)  # torch aborts if its thread is still at work when Python ends
