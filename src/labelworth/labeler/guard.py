"""Any web page that the expert has open can send requests to loopback. Only ours is answered."""

from fastapi import Request, Response
from fastapi.responses import JSONResponse

from labelworth.access_tokens import REFUSAL, Handler, require_token

LOOPBACK = {"127.0.0.1", "localhost"}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # patients' images stay out of the browser's cache
}


async def guard(token: str, request: Request, handler: Handler) -> Response:
    if not _is_ours(request):
        return JSONResponse(REFUSAL, 403)
    response = await require_token(token, request, handler)
    response.headers.update(HEADERS)
    return response


def _is_ours(request: Request) -> bool:
    """The port can be any, since an SSH tunnel changes it."""
    host, site = request.headers.get("host", ""), request.headers.get("sec-fetch-site", "none")
    name, _, port = host.partition(":")
    if name not in LOOPBACK or not (port.isdigit() or not port):
        return False
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    followed_a_link = request.method == "GET" and request.url.path == "/"
    return site in ("none", "same-origin") or followed_a_link
