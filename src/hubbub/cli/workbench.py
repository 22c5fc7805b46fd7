"""`hubbub open` and `hubbub demo`."""

import gc
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hubbub.cli import options
from hubbub.cli.projects import import_file, undone_on_failure
from hubbub.cli.showing import outcome, remark
from hubbub.errors import HubbubError

if TYPE_CHECKING:
    from hubbub.project.project import Project

Port = Annotated[int | None, Option(metavar="N", help="By default 8750, or the next free one.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the link.")]
Folder = Annotated[
    Path | None, Option("--project", metavar="FOLDER", help="Where to keep the project.")
]


def demo(
    folder: Folder = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    encoder: options.Encoder = None,
) -> None:
    """Open the workbench on a few thousand made-up posts."""
    from hubbub.project.demo import set_up_demo
    from hubbub.project.project import Project

    path = options.project_path(folder or Path("demo"))
    with Project(path, background=True, **options.encoder_option(encoder)) as project:
        set_up_demo(project)
        remark("The demo's posts are made up: practise on them, but quote no figure from them.")
        _serve(project, port=port, no_browser=no_browser)


def open_workbench(
    source: Annotated[
        Path, Argument(metavar="FILE|PROJECT", help="Posts, a project, or a new NAME.hubbub.")
    ],
    folder: Folder = None,
    text: options.Text = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    encoder: options.Encoder = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen beyond this computer, for a team.")
    ] = "127.0.0.1",
    url: Annotated[
        str | None, Option(metavar="ADDRESS", help="Where a team reaches it through a proxy.")
    ] = None,
) -> None:
    """Open the workbench on a project, or on a file of posts.

    A file's project is NAME.hubbub in the current folder. Open the same file again to carry on.
    """
    from hubbub.files.sources.compression import without_packing
    from hubbub.project.project import Project
    from hubbub.store.folder import is_project

    named = source if source.exists() else options.project_path(source)
    is_file = not (is_project(named) or source.suffix == ".hubbub")
    beside = Path(f"{without_packing(source.absolute().name).stem}.hubbub")
    path = options.project_path(folder or beside) if is_file else named
    # Closed first on a failure, since Windows can't delete a project that is open.
    with undone_on_failure(path), ExitStack() as on_failure:
        project = Project(path, background=True, **options.encoder_option(encoder))
        on_failure.enter_context(project)
        waiting = source if is_file and not _take_file(project, source, text) else None
        on_failure.pop_all()
    with project:
        _serve(project, port=port, no_browser=no_browser, host=host, url=url, waiting=waiting)


def _take_file(project: "Project", source: Path, text: str | None) -> bool:
    """Import the file, unless it is there already. False if the Import page should ask first."""
    from hubbub.files.posts import Choices, open_posts
    from hubbub.files.reading import Unanswered
    from hubbub.store.history import has_imported
    from hubbub.store.inputs import fingerprint

    if has_imported(project.store, fingerprint(source)):
        return True
    if len(project):  # Perhaps a longer version of its file; perhaps another of the same name.
        open_posts(source, Choices(text=text))  # One that can't be read is refused here.
        remark(
            f"{project.path.name} doesn't hold this version of {source.name}. The page will ask."
        )
        return False
    try:
        remark(import_file(project, source, text=text))
    except Unanswered:
        return False
    return True


def _serve(
    project: "Project",
    *,
    port: int | None,
    no_browser: bool,
    host: str = "127.0.0.1",
    url: str | None = None,
    waiting: Path | None = None,
) -> None:
    threading.Thread(target=_warm_up, args=(project,), daemon=True).start()
    _import_fastapi()
    from hubbub.web import serving
    from hubbub.web.app import create_app

    token = serving.project_token(project.path)
    app = create_app(project, token, serving.team_hosts(host, url))
    listener = serving.listen(host, port)
    link = f"{(url or serving.address(listener)).rstrip('/')}/?token={token}"
    if waiting:
        from hubbub.web.routes.imports import Upload

        app.state.uploads["opened"] = Upload(waiting, is_copy=False)
        link += "#/import"
    outcome(f"{project.path.name} is open at {link}")
    remark("Every label is saved as you go. Press Ctrl-C to quit.")
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    gc.freeze()
    gc.set_threshold(2000)  # Start-up is over, and a server must not sit on old models.
    serving.serve(app, listener)


def _import_fastapi() -> None:
    """Without building its dozens of models for an OpenAPI page, which the workbench lacks."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    import fastapi  # noqa: F401

    del BaseModel.model_config["defer_build"]


def _warm_up(project: "Project") -> None:
    """Read the posts while the browser starts."""
    try:
        _ = project.posts.copies
    except HubbubError as error:
        remark(error)
