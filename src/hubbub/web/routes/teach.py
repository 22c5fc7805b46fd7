"""The Teach page's lists: posts found, labelled and in doubt."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body

from hubbub.project import listing
from hubbub.project.outside import rival
from hubbub.project.task import Task
from hubbub.text.kernels.splitting import LINK
from hubbub.text.query import search_hint
from hubbub.text.search import holding_phrase, search, searched_words
from hubbub.text.tokens import words_of
from hubbub.web.cards import plain_cards, taught_cards
from hubbub.web.context import ThisTask

router = APIRouter(prefix="/tasks/{task_id}")

PAGE = 20
EXAMPLES = 5
Shown = Annotated[list[int], Body(embed=True)]  # The posts that the page has already.
Only = int | Literal["skipped"] | None


@router.post("/search")
def search_pool(task: ThisTask, query: str, shown: Shown) -> dict[str, Any]:
    posts = task.collection.posts
    found = search(posts.corpus, query, posts.texts)
    listed = listing.found_in_pool(task.teaching, found, PAGE, shown)
    return _cards(task, listed, searched_words(posts.corpus, query)) | {"hint": search_hint(query)}


@router.get("/word")
def word_in_context(task: ThisTask, word: str) -> dict[str, Any]:
    """How many posts hold a word or phrase, and a few from all over the pool."""
    posts, words = task.collection.posts, words_of(word)
    listed = listing.found_in_pool(task.teaching, holding_phrase(posts.corpus, words), EXAMPLES)
    cards = plain_cards(posts, listed.posts, words)
    return {"total": listed.total, "posts": cards, "has_link": LINK in words}


@router.post("/labelled")
def labelled_posts(task: ThisTask, shown: Shown, only: Only = None) -> dict[str, Any]:
    return _cards(task, listing.answered(task.teaching, only, PAGE, shown))


@router.post("/doubts")
def doubtful_labels(task: ThisTask) -> dict[str, Any]:
    doubts = task.doubts(PAGE)
    reply = _cards(task, listing.Listed([post for post, *_ in doubts], len(doubts), False))
    for card, (_, likelier, probability) in zip(reply["posts"], doubts, strict=True):
        card["doubt"] = {"likelier": likelier, "probability": float(probability)}
    return reply


@router.post("/disagreements")
def disagreements(task: ThisTask, shown: Shown) -> dict[str, Any]:
    found, total = rival.disagreements(task.teaching, PAGE + 1, shown)
    reply = _cards(task, listing.Listed(found["post"][:PAGE].to_list(), total, len(found) > PAGE))
    for card, row in zip(reply["posts"], found.iter_rows(named=True), strict=False):
        card["disagreement"] = {name: row[name] for name in ("outside", "own")}
    return reply


def _cards(task: Task, listed: listing.Listed, found: Collection[str] = ()) -> dict[str, Any]:
    cards = taught_cards(task, task.teaching.latest_predictor(), listed.posts, found)
    return listed._asdict() | {"posts": cards}
