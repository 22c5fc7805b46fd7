"""The Explore page. Each panel has its own route, so that quick ones never wait for the rest."""

import subprocess
import sys
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from hubbub.project import explore, listing
from hubbub.report.wording import readable
from hubbub.store.exclusions import describe_exclusions
from hubbub.store.filters import Filter
from hubbub.text.query import search_hint
from hubbub.text.search import searched_words
from hubbub.web.cards import plain_cards
from hubbub.web.context import OpenProject

router = APIRouter()

PAGE = 20
MOST_VALUES = 300


class Looking(BaseModel):
    where: Filter = Filter()
    period: str | None = None
    skip: Annotated[int, Field(ge=0, le=1 << 40)] = 0
    column: str = ""
    holding: str = ""


class Spam(BaseModel):
    post: int | None = None
    author: str | None = None
    file: Annotated[int | None, Field(ge=1, le=1 << 40)] = None


@router.post("/explore/posts")
def matching_posts(project: OpenProject, looking: Looking) -> dict[str, Any]:
    listed = listing.matching(project.tree, looking.where, PAGE, looking.skip)
    found = searched_words(project.posts.corpus, looking.where.search)
    return listed._asdict() | {
        "posts": plain_cards(project.posts, listed.posts, found),
        "of": int(project.collection.included().sum()),
        "described": str(looking.where),
        "hint": search_hint(looking.where.search),
    }


@router.post("/explore/timeline")
def timeline(project: OpenProject, looking: Looking) -> dict[str, Any]:
    since, until = looking.where.period()
    bars = project.timeline(looking.where, looking.period)
    return chart_bars(bars) | {"since": since, "until": until}


def chart_bars(bars: pl.DataFrame) -> dict[str, Any]:
    edges = pl.col("start", "end")
    return {
        "period": bars["period"].first(),
        # `clock` is the time on the wall, which the chart draws as though it were UTC.
        "bars": bars.select(
            pl.exclude("start", "end", "period"),
            edges.dt.to_string("%FT%R%:z"),
            edges.dt.replace_time_zone(None).dt.epoch("ms").name.suffix("_clock"),
        ).to_dicts(),
    }


@router.post("/explore/words")
def words(project: OpenProject, looking: Looking) -> dict[str, Any]:
    """A period is compared with the same filter at other times; anything else with all posts."""
    where = looking.where
    among = replace(where, since=None, until=None) if where.since or where.until else Filter()
    return {
        "common": project.common_words(where, 14).to_dicts(),
        "distinctive": project.distinctive_words(where, among, 14).to_dicts() if where else [],
    }


@router.post("/explore/spam")
def likely_spam(project: OpenProject, looking: Looking) -> dict[str, Any]:
    texts = project.repeated_texts(looking.where, 6).to_dicts()
    return {
        "texts": [row | {"text": readable(row["text"])} for row in texts],
        "authors": project.busiest_authors(looking.where, 8).to_dicts(),
        "excluded": describe_exclusions(project.store, project.posts),
    }


@router.post("/explore/values")
def column_values(project: OpenProject, looking: Looking) -> dict[str, Any]:
    column, chosen = project.posts.coded(looking.column), project.matching(looking.where)
    values, total, span = explore.column_values(column, chosen, MOST_VALUES, looking.holding)
    return {"values": values.to_dicts(), "total": total, "span": span}


@router.post("/explore/reach")
def exclusion_reach(project: OpenProject, spam: Spam) -> dict[str, int]:
    included = project.collection.included()
    return explore.exclusion_reach(project.posts, included, spam.post, spam.author)


@router.post("/excluded")
def exclude(project: OpenProject, spam: Spam) -> None:
    project.exclude(**spam.model_dump())


@router.post("/included")
def include(project: OpenProject, spam: Spam) -> None:
    project.include(**spam.model_dump())


@router.get("/vega.js")
def chart_library() -> Response:
    headers = {"Cache-Control": "private, max-age=86400"}
    return Response(_vega(), media_type="text/javascript", headers=headers)


@cache
def _vega() -> bytes:
    """In another process: bundling holds the GIL for seconds, which would stop every request."""
    code = "import sys, vl_convert as vl; sys.stdout.buffer.write(vl.javascript_bundle().encode())"
    command = [sys.executable, "-P", "-c", code]
    return subprocess.check_output(command, stderr=subprocess.PIPE, start_new_session=True)
