"""The workbench as an ASGI application."""

import mimetypes
from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from hubbub.errors import HubbubError, NotSavedError
from hubbub.project.collection import steady_posts
from hubbub.project.project import Project
from hubbub.store.parts import PostsChangedError
from hubbub.web.guard import Guard
from hubbub.web.jobs import Jobs

STATIC = Path(__file__).parent / "static"
# The modules of `routes/`, in the order that a new project comes to need them.
ROUTES = (
    *("tasks", "answers", "jobs", "explore", "teach", "imports", "themes", "languages", "outside"),
    *("targets", "audit", "report", "exports", "erasure"),
)


def create_app(project: Project, token: str, hosts: Collection[str] = ()) -> FastAPI:
    """`hosts` are names beyond loopback's that a team reaches it by."""
    # Whatever the environment says: a search or a rejected label must not leave the machine.
    silent: TelemetryConfig = {
        "tracing": False,
        "metrics": False,
        "logs": False,
        "auto_configure": False,
    }
    app = FastAPI(openapi_url=None, redirect_slashes=False, telemetry=silent)
    app.state.project = project
    app.state.jobs = Jobs(project.collection.uploads, project.collection.cache / "downloads")
    app.state.uploads = {}
    app.state.team = bool(hosts)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry often has it wrong.
    app.router.default = StaticFiles(directory=STATIC, html=True)
    for kind in (HubbubError, OSError, RequestValidationError, UnicodeError):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(_including_routes)
    app.add_middleware(_steadily)
    # Browsers share cookies between ports, so each project has its own.
    app.add_middleware(Guard, token=token, hosts=hosts, cookie=f"hubbub-{project.store.get('id')}")
    return app


def _including_routes(inner: ASGIApp) -> ASGIApp:
    """Routes are imported until one fits the request, so the first post waits for no report's."""
    waiting = list(ROUTES)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        app = scope["app"]
        while waiting and scope["path"].startswith("/api/"):
            if any(route.matches(scope)[0] == Match.FULL for route in app.routes):
                break
            module = import_module(f"hubbub.web.routes.{waiting[0]}")
            app.include_router(module.router, prefix="/api")
            del waiting[0]
        await inner(scope, receive, send)

    return answer


def _steadily(app: ASGIApp) -> ASGIApp:
    """Each request sees one set of posts from start to end."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with steady_posts():
            await app(scope, receive, send)

    return answer


def _explain(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, RequestValidationError):
        message = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    return JSONResponse({"error": message}, _status(error))


def _status(error: Exception) -> int:
    """A page sends an answer again after anything but 400."""
    if isinstance(error, PostsChangedError):
        return 409
    return 503 if isinstance(error, NotSavedError | OSError) else 400
