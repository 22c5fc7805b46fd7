"""The Import page: a file is uploaded, previewed as often as the choices change, then imported."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from hubbub.errors import HubbubError
from hubbub.files.columns import names
from hubbub.files.posts import Choices, open_posts
from hubbub.progress import Progress
from hubbub.project.importing import choices_for, goes_beside, made_choices
from hubbub.project.labels.existing import labels_from_words, spans_from_file
from hubbub.scratch import delete_scratch
from hubbub.store.importing import role_columns
from hubbub.store.parts import ROLES
from hubbub.web.context import OpenProject, RunningJobs, TheseTargets, ThisTask
from hubbub.web.jobs import file_name
from hubbub.web.preview import preview_of

router = APIRouter()

LARGEST_UPLOAD = 20 << 30
_starting = threading.Lock()


@dataclass
class Upload:
    path: Path
    is_copy: bool  # False for a file named to `hubbub open`, which is the user's to keep.
    keep_both: bool = False  # Unless the page then says otherwise.
    job: str | None = None  # Its import, until a page has shown the outcome and discards it.


class Join(BaseModel):
    on: str
    columns: list[str]


@router.get("/imports")
def past_imports(request: Request, project: OpenProject) -> dict[str, Any]:
    uploads = [
        {"upload": key, "name": upload.path.name, "job": upload.job, "keep_both": upload.keep_both}
        for key, upload in list(request.app.state.uploads.items())
    ]
    return {
        "imports": project.imports(),
        "waiting": [upload for upload in uploads if upload["job"] is None],
        "started": [upload for upload in uploads if upload["job"] is not None],
    }


@router.post("/imports/{file}")
def change_import(
    project: OpenProject, jobs: RunningJobs, file: int, choices: dict[str, str | bool]
) -> dict[str, str]:
    return jobs.start(lambda _: project.change_import(file, **choices))


@router.put("/uploads")
async def upload(
    request: Request, project: OpenProject, jobs: RunningJobs, name: str, files: int = 1
) -> dict[str, Any]:
    """`files` is how many were dropped in together."""
    folder = jobs.upload_folder()
    path, size = folder / file_name(name), int(request.headers.get("content-length", 0))
    try:
        with path.open("wb") as file:
            async for chunk in request.stream():
                if max(size, file.tell()) > LARGEST_UPLOAD:
                    raise HubbubError("A page takes files of up to 20 GB. Use `hubbub import`.")
                file.write(chunk)
    except BaseException:
        delete_scratch(folder)
        raise
    keep_both = await run_in_threadpool(goes_beside, project.tree, path.name, files)
    request.app.state.uploads[folder.name] = Upload(path, is_copy=True, keep_both=keep_both)
    return {"upload": folder.name, "name": path.name, "keep_both": keep_both}


@router.post("/uploads/{key}/preview")
def preview(
    request: Request, project: OpenProject, key: str, choices: Choices, whole: bool = False
) -> dict[str, Any]:
    path = _path(request, key)
    with suppress(HubbubError):  # The preview says what is wrong with the file.
        choices = choices_for(project.tree, path, choices)
    return preview_of(path, choices, whole)


@router.post("/uploads/{key}/posts")
def import_posts(
    request: Request,
    project: OpenProject,
    jobs: RunningJobs,
    key: str,
    choices: Choices,
    keep_both: bool | None = None,
) -> dict[str, str]:
    path, upload = _path(request, key), request.app.state.uploads[key]
    keep_both = upload.keep_both if keep_both is None else keep_both

    def add(progress: Progress) -> dict[str, Any]:
        try:
            label_column = open_posts(path, choices).label_column
            report = project.add_posts(path, progress, keep_both=keep_both, **made_choices(choices))
        except BaseException:
            with _starting:
                upload.job = None  # It waits again, for other choices.
            raise
        _delete(upload)
        drift = [str(found) for found in project.drift() if found.drifted]
        return {**asdict(report), "drift": drift, "label_column": label_column}

    with _starting:
        upload.job = upload.job or jobs.start(add)["job"]
        return {"job": upload.job}


@router.post("/uploads/{key}/column-choices")
def column_choices(request: Request, project: OpenProject, key: str) -> dict[str, Any]:
    columns = open_posts(_path(request, key), needs=[]).columns
    ids = [name for name in columns if name in role_columns(project.store, "id")]
    return {
        "columns": columns,
        "id": next(iter(ids + names.ranked(columns, names.ID)), None),
        "fixed": sorted(role_columns(project.store, *ROLES)),
        "existing": project.posts.columns,
    }


@router.post("/uploads/{key}/columns")
def add_columns(
    request: Request, project: OpenProject, jobs: RunningJobs, key: str, join: Join
) -> dict[str, str]:
    path = _path(request, key)

    def add(progress: Progress) -> dict[str, Any]:
        report = project.add_columns(path, join.on, join.columns)
        return {**asdict(report), "lines": report.details()}

    return jobs.start(add)


@router.post("/uploads/{key}/labels")
def import_labels(request: Request, project: OpenProject, key: str) -> dict[str, str]:
    with _used_once(request, key) as path:
        return {"message": str(project.import_labels(path))}


@router.post("/uploads/{key}/words/{task_id}")
def import_words(request: Request, task: ThisTask, key: str) -> dict[str, int]:
    with _used_once(request, key) as path:
        return labels_from_words(task.teaching, path, task.who)._asdict()


@router.post("/uploads/{key}/spans/{task_id}")
def import_spans(request: Request, task: TheseTargets, key: str) -> dict[str, int]:
    with _used_once(request, key) as path:
        return spans_from_file(task.teaching, path, task.who)._asdict()


@router.delete("/uploads/{key}")
def discard(request: Request, key: str) -> None:
    if upload := request.app.state.uploads.pop(key, None):
        _delete(upload)


def _delete(upload: Upload) -> None:
    if upload.is_copy:
        delete_scratch(upload.path.parent)


@contextmanager
def _used_once(request: Request, key: str) -> Iterator[Path]:
    try:
        yield _path(request, key)
    finally:
        discard(request, key)


def _path(request: Request, key: str) -> Path:
    if key not in request.app.state.uploads:
        raise HubbubError("That upload is no longer there. Choose the file again.")
    return request.app.state.uploads[key].path
