"""The Targets page: marking spans, and what the tagger finds in the whole pool."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, chain, pairwise
from typing import Any

import polars as pl
from fastapi import APIRouter
from pydantic import BaseModel

from hubbub.project import listing
from hubbub.project.targets import mentions, tagging
from hubbub.project.targets.task import TargetTask
from hubbub.report.wording import readable
from hubbub.text.tokens import token_spans
from hubbub.web.cards import bare_cards
from hubbub.web.context import RunningJobs, TheseTargets
from hubbub.web.routes.answers import Showing, class_ids
from hubbub.web.routes.explore import chart_bars
from hubbub.web.routes.teach import Only, Shown

router = APIRouter(prefix="/targets/{task_id}")

PAGE = 20
MOST_TARGETS = 60
EXAMPLES = 8


class Names(BaseModel):
    names: dict[str, list[str]]  # Each target, and the other names that mean it.


class Target(BaseModel):
    target: str


class TaggerChoice(BaseModel):
    accurate: bool


@router.post("/round")
def next_round(task: TheseTargets, showing: Showing) -> dict[str, Any]:
    teaching, shown = task.teaching, task.collection.unerased(showing.posts)
    offers = task.next_round(shown, showing.page)
    cards = _cards(task, [each.post for each in offers], [each.spans for each in offers])
    cards = [card | {"own": each.is_own} for card, each in zip(cards, offers, strict=True)]
    marked, pool = tagging.marked(teaching), int(teaching.pool().sum())
    return {
        "showing": cards[: len(shown)],
        "fresh": cards[len(shown) :],
        "pool": pool,
        "posts": len(marked),
        "spans": sum(map(len, marked.values())),
        "aliases": list(task.aliases.items()),
        "classes": class_ids(task),
        **teaching.history(task.who, showing.page),
    }


@router.post("/answered")
def answered_posts(task: TheseTargets, shown: Shown, only: Only = None) -> dict[str, Any]:
    listed, marked = (
        listing.answered(task.teaching, only, PAGE, shown),
        tagging.marked(task.teaching),
    )
    cards = _cards(task, listed.posts, [marked.get(post, []) for post in listed.posts])
    return listed._asdict() | {"posts": [card | {"own": True} for card in cards]}


@router.post("/names")
def add_names(task: TheseTargets, given: Names) -> None:
    task.add_names(given.names)


@router.post("/separated")
def separate(task: TheseTargets, given: Target) -> None:
    task.separate_target(given.target)


@router.get("/seconds")
def seconds_to_tag(task: TheseTargets, accurate: bool) -> float:
    return task.seconds_to_tag(accurate=accurate)


@router.post("/tagging")
def tag_pool(task: TheseTargets, jobs: RunningJobs, tagger: TaggerChoice) -> dict[str, str]:
    return jobs.start(
        lambda progress: len(task.mentions(accurate=tagger.accurate, progress=progress))
    )


@router.get("/found")
def found_targets(task: TheseTargets, holding: str = "") -> dict[str, Any]:
    """No targets at all unless the last tagging is still current."""
    answer = {"taught": task.is_taught, "accurate": task.accurate, "targets": None}
    if (found := mentions.current_mentions(task.teaching)) is None:
        return answer
    matching = pl.col("target").str.to_lowercase().str.contains(holding.lower(), literal=True)
    counts = mentions.by_target(found.filter(matching), task.classes)
    rows = counts.head(MOST_TARGETS * len(task.classes)).group_by("target", maintain_order=True)
    return answer | {"targets": rows.agg(counts="posts").to_dicts()}


@router.get("/target")
def one_target(task: TheseTargets, zone: str, target: str | None = None) -> dict[str, Any]:
    """Its classes over time, and its surest mentions; of every target if none is named."""
    found = mentions.current_mentions(task.teaching)
    if found is None:
        return {"bars": [], "posts": []}
    bars = mentions.over_time(task.teaching, found, target, None, zone)
    own = mentions.surest(task.teaching, found, target, EXAMPLES)
    spans = [[span] for span in own.select("start", "end", "label", "confidence").iter_rows()]
    return {**chart_bars(bars), "posts": _cards(task, own["post"].to_list(), spans)}


def _cards(task: TargetTask, rows: list[int], spans: list[list[Any]]) -> list[dict[str, Any]]:
    """`pieces` are the text around each word, and the words, in turn: word i is piece 2i + 1.

    `words` are their offsets, which the page only sends back. A span covers the words from `first`
    to `last`, and its class is null if it is only a listed name.
    """
    ids = {entry.name: entry.id for entry in task.outline.classes}
    cards = bare_cards(task.collection.posts, rows)
    for card, found in zip(cards, spans, strict=True):
        text = card.pop("text")
        words = [(start, end) for _, start, end in token_spans(text)]
        cuts = accumulate([0, *chain(*words), len(text)], max)  # ½ is several words in one place.
        card["words"] = words
        card["pieces"] = [readable(text[start:end]) for start, end in pairwise(cuts)]
        card["spans"] = [
            {
                "first": bisect_right(words, start, key=lambda word: word[1]),
                "last": bisect_left(words, end, key=lambda word: word[0]) - 1,
                "label": ids.get(name),
                "confidence": confidence,
            }
            for start, end, name, confidence in found
        ]
    return cards
