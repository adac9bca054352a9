"""Tokens for the servers that show images. Every account on a machine can connect to loopback."""

import getpass
import os
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from filelock import FileLock

from labelworth.digests import digest_value

REFUSAL = {"detail": "Open the whole address that labelworth printed, with its token."}

Handler = Callable[[Request], Awaitable[Response]]


def load_token(state_directory: Path) -> str:
    """Return this account's token for a study, from a file that only the account can read.

    The token persists, so that an open tab keeps working after the server restarts.
    """
    account = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    file = state_directory / f"token-{account}"
    state_directory.mkdir(exist_ok=True)
    with FileLock(f"{file}.lock"):
        # A copy of the study can have widened the file's permissions.
        if not file.exists() or not file.stat().st_size or _is_shared(file):
            file.unlink(missing_ok=True)
            file.touch(mode=0o600, exist_ok=False)
            file.write_text(secrets.token_hex(24))
        return file.read_text()


async def require_token(token: str, request: Request, handler: Handler) -> Response:
    """Handle a request only if `token` is in its query, its `Authorization` header or a cookie.

    A token in the query sets the cookie for the page's later requests.
    """
    # Browsers share cookies between ports, so each token has a cookie name of its own.
    cookie_name = f"labelworth-{digest_value(token)[:8]}"
    in_query = request.query_params.get("token", "")
    in_header = request.headers.get("authorization", "").partition(" ")[2]
    offered = (in_query, in_header, request.cookies.get(cookie_name, ""))
    if not any(secrets.compare_digest(value.encode(), token.encode()) for value in offered):
        return JSONResponse(REFUSAL, 403)
    response = await handler(request)
    if in_query:
        response.set_cookie(cookie_name, token, httponly=True, samesite="strict")
    return response


def _is_shared(file: Path) -> bool:
    return os.name == "posix" and bool(file.stat().st_mode & 0o077)
