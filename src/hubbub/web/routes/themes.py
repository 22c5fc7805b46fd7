"""The Themes panel of the Explore page."""

import secrets
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends
from pydantic import BaseModel

from hubbub.errors import HubbubError
from hubbub.models.themes.themes import DraftClass
from hubbub.progress import Progress
from hubbub.project.project import Project
from hubbub.project.themes import ProjectThemes, atlas_of
from hubbub.store.filter_checks import checked_filter
from hubbub.store.filters import Filter
from hubbub.text.corpus import read_corpus
from hubbub.text.stop_words import content_words
from hubbub.web.cards import plain_cards
from hubbub.web.context import OpenProject, RunningJobs, Who

router = APIRouter()

BARS, EXAMPLES, MOST_KEPT = 48, 20, 6


class ThemesWanted(BaseModel):
    where: Filter = Filter()
    n: int


class AlikeWanted(BaseModel):
    where: Filter = Filter()
    post: int


class Grouping(BaseModel):
    groups: dict[str, list[int]]
    multilabel: bool = False


class DraftedClass(BaseModel):
    name: str
    definition: str = ""
    words: list[str] = []


class ThemedTask(BaseModel):
    name: str
    classes: list[DraftedClass]
    multilabel: bool = False


def _kept(project: Project) -> dict[str, ProjectThemes]:
    """Those that pages are showing. They go when the posts change."""
    return project.collection.memo.get("themes shown", (project.posts,), dict)


def _shown(project: OpenProject, key: str) -> ProjectThemes:
    if key not in (kept := _kept(project)):
        raise HubbubError("These themes are out of date. Find them again.")
    return kept[key]


Shown = Annotated[ProjectThemes, Depends(_shown)]


@router.post("/themes")
def find(project: OpenProject, jobs: RunningJobs, wanted: ThemesWanted) -> dict[str, str]:
    checked_filter(project.posts, wanted.where)

    def work(progress: Progress) -> dict[str, Any]:
        return _described(project, project.themes(wanted.where, wanted.n, progress=progress))

    return jobs.start(work)


@router.post("/themes/{key}/split/{theme}")
def split(project: OpenProject, themes: Shown, theme: int) -> dict[str, Any]:
    return _described(project, themes.split(theme))


@router.get("/themes/{key}/posts/{theme}")
def examples(project: OpenProject, themes: Shown, theme: int) -> list[dict[str, Any]]:
    return _cards(project, themes.examples(theme)[:EXAMPLES], themes[theme].phrases)


@router.post("/themes/{key}/codebook")
def codebook(themes: Shown, grouping: Grouping) -> list[dict[str, Any]]:
    classes = themes.drafted(grouping.groups, grouping.multilabel)
    return [entry._asdict() for entry in classes]


@router.post("/themes/{key}/task")
def start_task(themes: Shown, who: Who, draft: ThemedTask) -> dict[str, int]:
    classes = [DraftClass(**entry.model_dump()) for entry in draft.classes]
    return {"id": themes.start_drafted(draft.name, classes, draft.multilabel, who).id}


@router.post("/alike")
def alike(project: OpenProject, jobs: RunningJobs, wanted: AlikeWanted) -> dict[str, str]:
    checked_filter(project.posts, wanted.where)
    post = project.posts.checked(wanted.post)

    def work(progress: Progress) -> dict[str, Any]:
        rows = atlas_of(project.tree, wanted.where, 0, progress).alike(post)
        return {"posts": _cards(project, rows[:EXAMPLES])}

    return jobs.start(work)


def _described(project: Project, themes: ProjectThemes) -> dict[str, Any]:
    kept, key = _kept(project), secrets.token_hex(8)
    kept[key] = themes
    for old in list(kept)[:-MOST_KEPT]:
        kept.pop(old, None)
    course = themes.timeline(bars=BARS)
    shares = (
        course["share"].fill_null(0).to_numpy().reshape(len(themes), len(course) // len(themes))
    )
    return {
        "key": key,
        "posts": sum(theme.size for theme in themes),
        "encoder": themes.encoder,
        "lacks_encoder": themes.encoder is None and project.collection.encoder is not None,
        "period": course["period"].first(),
        "themes": [
            {
                "name": theme.name,
                "phrases": theme.phrases,
                "posts": theme.size,
                "share": theme.share,
                "course": own,
                "typical": _cards(project, theme.typical, theme.phrases),
            }
            for theme, own in zip(themes, shares.tolist(), strict=True)
        ],
    }


def _cards(
    project: Project, rows: list[int] | np.ndarray, phrases: Sequence[str] = ()
) -> list[dict[str, Any]]:
    words = read_corpus(list(phrases)).vocabulary
    marked = words.take(np.flatnonzero(content_words(words))).words.to_pylist()
    return plain_cards(project.posts, rows, set(marked))
