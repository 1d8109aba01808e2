"""The routes. Streamlit gives them no path prefix and no checks, so both are here."""

import gzip
import hashlib
from collections.abc import Callable
from functools import cache
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mlpviz.experiment.limits import MAX_LINK_CHARACTERS
from mlpviz.experiment.uploads import Uploads
from mlpviz.routes.protocol import read_request
from mlpviz.routes.stage import answer
from mlpviz.routes.wire import pack
from mlpviz.server.core import Server
from mlpviz.text import InputError, _, language

WEB = Path(__file__).parents[1] / "web"
_MAX_BODY_BYTES = MAX_LINK_CHARACTERS + 4000
_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows may have others on record


@cache
def _files() -> dict[str, bytes]:
    styles = b"".join(path.read_bytes() for path in sorted(WEB.glob("*.css")))
    return {path.name: path.read_bytes() for path in sorted(WEB.glob("*.js"))} | {"all.css": styles}


@cache
def web_path() -> str:
    """Where the files are, below the app's root. It changes with them, so browsers may keep them."""
    content = b"".join([*_files().values(), version("plotly").encode()])
    return f"api/web/{hashlib.sha256(content).hexdigest()[:12]}"


@cache
def _compressed(name: str) -> bytes:
    plotly = resources.files("plotly") / "package_data/plotly.min.js"
    return gzip.compress(_files().get(name) or plotly.read_bytes(), 6)


def _web_file(request: Request) -> Response:
    if (name := request.path_params["name"]) not in (*_files(), "plotly.js"):
        return Response(status_code=404)
    content = _compressed(name)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        content = gzip.decompress(content)
    return Response(content, headers=headers, media_type=_TYPES[Path(name).suffix])


def _refusal(status: int, cause: object) -> Response:
    return JSONResponse({"error": str(cause)}, status)


def routes(
    server: Server, prefix: str, public: Uploads, is_own: Callable[[Request], bool]
) -> list[Route]:
    """`is_own` tells whether a request comes from the app's own page."""

    async def stage(http: Request) -> Response:
        if not is_own(http) or http.headers.get("content-type") != "application/json":
            return _refusal(403, _("This is not a request that the player makes."))
        body, status = b"", 400
        try:
            async for part in http.stream():
                if len(body := body + part) > _MAX_BODY_BYTES:
                    return _refusal(
                        413, _("A link has at most {most:,} characters.", most=MAX_LINK_CHARACTERS)
                    )
            request = read_request(body)
            language.set(request.lang)
            visitor, status = server.visitors.find(request.token), 429
            (visitor.rates if visitor else server.strangers).check("stage")
            status = 422
            reply = pack(await answer(server, request, public))
        except InputError as error:
            return _refusal(status, error)
        except ClientDisconnect:
            return Response(status_code=400)
        return Response(
            reply, media_type="application/octet-stream", headers={"Cache-Control": "no-store"}
        )

    root = f"/{prefix.strip('/')}".rstrip("/")
    return [
        Route(f"{root}/api/stage", stage, methods=["POST"]),
        Route(f"{root}/api/web/{{version}}/{{name}}", _web_file),
    ]
