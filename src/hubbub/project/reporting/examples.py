"""Each class's typical words and posts."""

from typing import Any

import numpy as np

from hubbub.project.collection import Collection
from hubbub.project.explore import distinct, distinctive_words
from hubbub.project.figures.privacy import public_words
from hubbub.project.state import State
from hubbub.report.wording import readable
from hubbub.text.tokens import words_of

WORDS, POSTS = 10, 3
MOST_RANKED, CANDIDATES = 100_000, 200
LONGEST_POST = 400


def examples(collection: Collection, state: State, anonymous: bool) -> list[dict[str, Any]]:
    """For each class, the words that set it apart and some posts that the model is sure of."""
    posts, showable = state.posts, state.teachable()
    predicted, chances = state.likeliest()
    found = []
    for position, entry in enumerate(state.outline.classes):
        inside = state.in_class(entry.id)
        words = distinctive_words(posts, inside, state.pool & ~inside, 4 * WORDS)
        if anonymous:
            texts = words["share"] * len(distinct(posts, inside))
            found.append(
                {"words": public_words(collection, words["word"], texts)[:WORDS], "posts": []}
            )
            continue
        rows = distinct(posts, inside & showable)
        rows = rows[:: len(rows) // MOST_RANKED + 1]
        confidence = state.outline.link.confidence(predicted[rows], chances[rows], position)
        ranked = rows[np.argsort(-confidence, kind="stable")]
        # From all through the surest quarter: the very top is often one campaign's near copies.
        surest = ranked[:: max(len(ranked) // (4 * CANDIDATES), 1)][:CANDIDATES]
        varied = _varied(posts.table(surest).to_dicts())
        found.append({"words": words["word"].head(WORDS).to_list(), "posts": varied})
    return found


def _varied(candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first few that say something, and don't repeat one another's words."""
    chosen: list[dict[str, Any]] = []
    seen: set[str] = set()
    for most_shared, fewest_words in ((0.25, 8), (0.6, 1)):
        for post in candidates:
            words = set(words_of(post["text"][:LONGEST_POST]))
            is_fresh = len(words) >= fewest_words and len(words & seen) <= most_shared * len(words)
            if is_fresh:
                seen |= words
                tail = "…" if len(post["text"]) > LONGEST_POST else ""
                chosen.append(post | {"text": readable(post["text"][:LONGEST_POST]) + tail})
            if len(chosen) == POSTS:
                return chosen
    return chosen
