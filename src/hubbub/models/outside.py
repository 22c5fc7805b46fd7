"""A `Predictor` that looks up what a model outside Hubbub said of each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hubbub.models.links import Link
from hubbub.models.predictor import Predictor, Readable

GAP = -1


@dataclass(frozen=True, eq=False)
class OutsidePredictor:
    """Where that model said nothing, `filler` predicts; with none, a post is like the average."""

    classes: Sequence[Any]
    about: Mapping[str, Any]
    table: np.ndarray  # float32 (distinct predictions, classes)
    codes: np.ndarray  # (posts,) each post's row of the table, or GAP.
    link: Link
    filler: Predictor | None = None

    def probabilities(self, posts: Readable, rows: np.ndarray | None = None) -> np.ndarray:
        codes = self.codes if rows is None else self.codes[rows]
        found = np.empty((len(codes), len(self.classes)), np.float32)
        is_given = codes != GAP
        found[is_given] = self.table[codes[is_given]]
        if len(gaps := np.flatnonzero(~is_given)):
            found[gaps] = self._filled(posts, gaps if rows is None else rows[gaps])
        return found

    def likeliest(
        self, posts: Readable, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.link.likeliest(self.probabilities(posts, rows))

    def _filled(self, posts: Readable, rows: np.ndarray) -> np.ndarray:
        if self.filler is not None:
            return self.filler.probabilities(posts, rows)
        uses = np.bincount(self.codes[self.codes != GAP], minlength=len(self.table))
        return (uses @ self.table + 1 / len(self.classes)) / (uses.sum() + 1)
