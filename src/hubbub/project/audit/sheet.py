"""Where an audit stands: the posts drawn, the answers that they have, and those still wanted."""

from functools import cached_property

import numpy as np

from hubbub.project.audit.codings import coder_key, read_codings
from hubbub.project.audit.levels import UNKNOWN, Answer, Answers, Level
from hubbub.project.audit.removals import picked_out
from hubbub.project.audit.snapshots import Snapshot, load_snapshot
from hubbub.store.audit_log import standing_lines
from hubbub.store.audits import read_batches
from hubbub.store.parts import PostsChangedError


class Sheet:
    """Read once, for one request. Arrays have a value for each post drawn, in labelling order."""

    def __init__(self, levels: dict[int, Level]) -> None:
        self.levels, self.root = levels, next(iter(levels.values()))
        self.collection, store = self.root.collection, self.root.collection.store
        # `in_batch` is the place in `batches` of each post's batch.
        self.batches, self.posts, self.in_batch = read_batches(store, self.root.id)
        if len(self.units) > len(self.collection.posts):
            raise PostsChangedError
        self.lines = standing_lines(store, levels)
        self.codings = {level.id: read_codings(level, self.lines) for level in levels.values()}

    def snapshot(self, place: int) -> Snapshot:
        return load_snapshot(self.collection, self.batches[place], place)

    @cached_property
    def latest(self) -> Snapshot | None:
        return self.snapshot(len(self.batches) - 1) if self.batches else None

    @property
    def units(self) -> np.ndarray:
        """Every post's unit, up to the latest draw."""
        return self.latest.units if self.latest else np.zeros(0, np.int32)

    @property
    def drawn(self) -> np.ndarray:
        """Each drawn post's unit."""
        return self.units[self.posts]

    @cached_property
    def copies(self) -> np.ndarray:
        """Every post of a drawn unit, up to the latest draw."""

        def find() -> np.ndarray:
            is_drawn = np.zeros(len(self.latest.chances) if self.latest else 0, bool)
            is_drawn[self.drawn] = True
            return np.flatnonzero(is_drawn[self.units])

        return self.collection.memo.get(f"copies {self.root.id}", (self.latest, self.posts), find)

    def drawn_among(self, mask: np.ndarray, size: int) -> np.ndarray:
        """The drawn units that have a post in a mask, among the first so many posts."""
        return self.units[self.copies[mask[self.copies] & (self.copies < size)]]

    @cached_property
    def final(self) -> Answers:
        """The answers that figures rest on."""
        return self._arrays({task: codings.final() for task, codings in self.codings.items()})

    def answers_of(self, who: str) -> Answers:
        return self._arrays({task: codings.of(who) for task, codings in self.codings.items()})

    @cached_property
    def erased(self) -> np.ndarray:
        """A mask of the posts, up to the latest draw, that have been erased since a draw."""
        mask = np.zeros(len(self.collection.posts), bool)
        mask[self.collection.erased()] = True
        return mask[: len(self.units)] & self.latest.eligible if self.latest else mask[:0]

    @cached_property
    def picked_out(self) -> dict[int, np.ndarray]:
        """For each level, a mask of the posts that may have left its pool for being drawn.

        They are of the posts up to the latest draw, and were excluded or filtered out since.
        """
        if self.latest is None:
            return {task: np.zeros(0, bool) for task in self.levels}
        masks = {}
        for task, level in self.levels.items():
            gone = self.latest.pool(level) & ~level.frame[: len(self.units)] & ~self.erased
            if gone.any():
                chances = self.latest.chances_after(self.batches[-1])
                gone = picked_out(level, gone, self.units, chances, self.drawn)
            masks[task] = gone
        return masks

    @cached_property
    def shown(self) -> dict[int, np.ndarray]:
        """For each level, a copy to show of each post drawn; -1 if the level has none."""
        shown = {}
        for task, level in self.levels.items():
            own, stand_ins = (
                self._first_copies(level.frame),
                self._first_copies(self.picked_out[task]),
            )
            shown[task] = np.where(own < 0, stand_ins, own)
        return shown

    def wanted(self, level: Level, answers: Answers) -> np.ndarray:
        """A mask of the posts that are waiting for an answer at this level."""
        is_unanswered = level.outcome_of(answers[level.id]) == UNKNOWN
        return (self.shown[level.id] >= 0) & level.reached(answers) & is_unanswered

    def unfinished(self, answers: Answers) -> np.ndarray:
        return np.any([self.wanted(level, answers) for level in self.levels.values()], axis=0)

    def for_second_coder(self, who: str) -> np.ndarray:
        """A mask of the posts that someone else has answered, and this person has not finished."""
        key = coder_key(who)
        given = self.codings[self.root.id].given
        others = [post for post, by in given.items() if next(iter(by)) != key]
        return np.isin(self.posts, others) & self.unfinished(self.answers_of(who))

    def kept_from(self, who: str) -> list[int]:
        """The posts that this person, having begun as a second coder, is still to be asked."""
        key, given = coder_key(who), self.codings[self.root.id].given
        has_begun = any(key in list(by)[1:] for by in given.values())
        return self.posts[self.for_second_coder(who)].tolist() if has_begun else []

    def stale(self, level: Level) -> np.ndarray:
        """A mask of the posts that must be answered again here, because the classes changed."""
        stale = np.isin(self.posts, list(self.codings[level.id].stale()))
        return stale & self.wanted(level, self.final)

    def _first_copies(self, among: np.ndarray) -> np.ndarray:
        """Of each post drawn, the first copy that is in a mask; -1 if none is."""
        rows, drawn = self.copies[among[self.copies]], self.drawn
        units, places = np.unique(self.units[rows], return_index=True)
        found, is_found = np.full(len(drawn), -1), np.isin(drawn, units)
        found[is_found] = rows[places[np.searchsorted(units, drawn[is_found])]]
        return found

    def _arrays(self, given: dict[int, dict[int, Answer]]) -> Answers:
        posts = self.posts.tolist()
        return {
            task: self.levels[task].as_array([by_post.get(post) for post in posts])
            for task, by_post in given.items()
        }
