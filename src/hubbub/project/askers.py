"""Who is asked about which posts: only in their languages, and none that someone else holds."""

import json
import time
from collections.abc import Iterable

import numpy as np

from hubbub.errors import HubbubError
from hubbub.project.collection import Collection
from hubbub.store.database import Store
from hubbub.text.languages import LANGUAGE_COLUMN

HOLD_SECONDS = 600


class Handouts:
    """The posts that each asker holds, so that two people are not given the same one."""

    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self._held: dict[str, tuple[float, list[int]]] = {}

    def to_others(self, asker: str) -> list[int]:
        """Less any that were imported since this asker's request began."""
        now, size = time.monotonic(), len(self.collection.posts)
        self._held = {holder: held for holder, held in list(self._held.items()) if held[0] > now}
        others = [posts for holder, (_, posts) in list(self._held.items()) if holder != asker]
        return [post for posts in others for post in posts if post < size]

    def hand(self, asker: str, posts: list[int]) -> None:
        self._held[asker] = (time.monotonic() + HOLD_SECONDS, posts)


def languages_of(store: Store, who: str) -> list[str] | None:
    """None for any."""
    return json.loads(store.get(f"languages of {who}") or "null")


def set_languages(collection: Collection, who: str, languages: Iterable[str] | None) -> None:
    if languages is None:
        collection.store.unset(f"languages of {who}")
        return
    codes = sorted(set(map(str, [languages] if isinstance(languages, str) else languages)))
    held = collection.posts.coded(LANGUAGE_COLUMN).values.to_list()
    if not codes or set(codes) - set(held):
        raise HubbubError(
            f"Choose at least one language, by its code. These posts have: {', '.join(held)}."
        )
    collection.store.set(f"languages of {who}", json.dumps(codes))


def readable_by(collection: Collection, who: str) -> np.ndarray | None:
    """A mask of the posts in that person's languages; None if they read any."""
    posts, codes = collection.posts, languages_of(collection.store, who)
    if codes is None:
        return None
    return collection.memo.get(
        f"readable by {who}", (posts, codes), lambda: posts.coded(LANGUAGE_COLUMN).among(codes)
    )
