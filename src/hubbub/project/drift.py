"""Whether the wording of newly added posts has moved away from what a task was taught on."""

from dataclasses import dataclass

import numpy as np

from hubbub.project.explore import distinct, distinctive_words
from hubbub.project.teaching import Teaching
from hubbub.store.chronology import imports_since_teaching_began
from hubbub.store.posts import Posts
from hubbub.text.stop_words import content_words

SAMPLE = 5000
FEWEST_POSTS = 50
NOTABLE = 0.15
FEWEST_LABELS = 10  # On a file's own posts, for it to count as taught.


@dataclass(frozen=True)
class Drift:
    """`distance` is 0 for the same wording, and 1 for no words in common."""

    task: str
    posts: int
    distance: float
    words: list[str]  # Those that set the new posts apart.

    @property
    def drifted(self) -> bool:
        return self.distance >= NOTABLE

    def __str__(self) -> str:
        if not self.drifted:
            return f"{self.task}: the {self.posts:,} new posts are worded like the taught ones."
        return (
            f"{self.task}: the wording of the {self.posts:,} new posts has drifted from what was "
            f"taught (now commoner: {', '.join(self.words)}). Teach on some, and top up any audit."
        )


def drift(teaching: Teaching) -> Drift | None:
    """Of the pool's posts from added files that have hardly been taught; None if too few."""
    added = imports_since_teaching_began(teaching.collection.store, teaching.id)
    posts, known = teaching.collection.posts, list(teaching.taught().posts)
    if column := teaching.outside.column():  # Hubbub learns from it, whenever its files came.
        added = sorted({part.import_id for part in posts.parts})
        known += np.flatnonzero(column.given).tolist()
    if not added:
        return None
    files = np.zeros(len(posts), np.int32)
    for part in posts.parts:
        files[part.span] = part.import_id
    labels = np.bincount(files[known], minlength=max(added) + 1)
    untaught = [file for file in added if labels[file] < FEWEST_LABELS]
    if not untaught:
        return None
    pool = teaching.pool()
    old = pool & ~np.isin(files, untaught)
    measured = []
    # The latest file by itself too, or earlier ones that are worded as before would hide it.
    for chosen in {tuple(untaught), tuple(untaught[-1:])}:
        new = pool & np.isin(files, chosen)
        distance = wording_distance(posts, distinct(posts, new), distinct(posts, old))
        if distance is not None:
            measured.append((distance, new))
    if not measured:
        return None
    distance, new = max(measured, key=lambda pair: pair[0])
    words = distinctive_words(posts, new, old, 8)["word"].to_list()
    return Drift(teaching.outline.name, int(new.sum()), distance, words)


def wording_distance(posts: Posts, new: np.ndarray, old: np.ndarray) -> float | None:
    """How much less the new posts' words overlap the old than old ones overlap each other.

    Two samples of the same posts never overlap fully, so all three are of one size.
    """
    size = min(len(new), len(old) // 2, SAMPLE)
    if size < FEWEST_POSTS:
        return None
    random = np.random.default_rng(0)
    content = content_words(posts.corpus.vocabulary)

    def rates(rows: np.ndarray) -> np.ndarray:
        counts = posts.corpus.posts_holding(rows) * content
        return counts / max(counts.sum(), 1)

    chance = observed = 0.0
    for _ in range(max(1, min(10, SAMPLE // size))):  # Small samples are noisy, so take several.
        first, second = map(rates, random.choice(old, (2, size), replace=False))
        chance += np.minimum(first, second).sum()
        observed += np.minimum(first, rates(random.choice(new, size, replace=False))).sum()
    return float(max(0.0, 1 - observed / chance)) if chance else None
