"""What both taggers do: learn from tokens or raw posts, tag either, and be saved."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from hubbub.errors import HubbubError
from hubbub.model_file import write_model
from hubbub.progress import Progress
from hubbub.tagging.sentences import (
    Sentences,
    from_texts,
    from_tokens,
    places_when_joined,
    token_spans_of,
)
from hubbub.tagging.spans import checked_spans, spans_of_tags
from hubbub.tagging.tags import MOST_LABELS, named_tags, numbered_tags, spans_in
from hubbub.text.column import as_texts, buffers_of, from_buffers
from hubbub.text.kernels.compiled import MOST_THREADS, Result, in_threads, spans_of
from hubbub.text.kernels.token_places import Places

if TYPE_CHECKING:
    import polars as pl

FEWEST_HOLDERS = 3  # A feature that so many other posts have gives no erased post away.
_POSTS_AT_ONCE = 20_000
Parts = tuple[dict[str, Any], dict[str, np.ndarray]]


class Tagger:
    """A subclass learns and gives numbered tags; this class translates at both ends."""

    KIND: ClassVar[str]  # Its name in a model file.
    labels_: list[str]

    def fast(self) -> Self:
        """What tags without running an encoder, as `TextPredictor.fast` classifies."""
        return self

    def fit(self, sentences: Sequence[Sequence[str]], tags: Sequence[Sequence[str]]) -> Self:
        """Learn from lists of tokens, and a list of BIO tags for each."""
        sentences, tags = list(sentences), list(tags)
        tokens = from_tokens(sentences)
        _check_examples(len(sentences), len(tags), "tags")
        for number, (words, marks) in enumerate(zip(sentences, tags, strict=True)):
            if len(words) != len(marks):
                raise HubbubError(
                    f"Sentence {number} has {len(words)} tokens but {len(marks)} tags."
                )
        self._fit(tokens, *numbered_tags([spans_of_tags(marks) for marks in tags], tokens.bounds))
        return self

    def fit_texts(self, texts: Any, spans: Sequence[Sequence[Any]]) -> Self:
        """Learn from raw posts, and a list of Spans or (start, end, label) for each.

        An empty list says that the post has no span. A span that cuts a token is widened to it.
        """
        texts, spans = as_texts(texts), list(spans)
        _check_examples(len(texts), len(spans), "spans")
        checked = []
        for post, (text, found) in enumerate(zip(texts.to_pylist(), spans, strict=True)):
            try:
                checked.append(checked_spans(found, text))
            except HubbubError as error:
                raise HubbubError(f"Post {post}: {error}") from None
        tokens, places = from_texts(texts)
        self._fit(tokens, *numbered_tags(token_spans_of(checked, places), tokens.bounds))
        return self

    def predict(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """A valid list of BIO tags for each list of tokens."""
        self._check_fitted()
        sentences, tagged = list(sentences), []
        step = self._batch_bytes() // 25  # Sentences: a few of the batches that `find` takes.
        for first in range(0, len(sentences), step):
            tokens = from_tokens(sentences[first : first + step])
            tagged += named_tags(self._tag(tokens), tokens.bounds, self.labels_)
        return tagged

    def find(self, texts: Any, progress: Progress | None = None) -> "pl.DataFrame":
        """The spans in a list or column of raw posts, one a row, in order.

        The columns are post (a position in `texts`), start and end (in code points), text, label
        and confidence. `progress` is called with the fraction done, and may raise to cancel.
        """
        self._check_fitted()

        def table_of(first: int, batch: pa.LargeStringArray) -> "pl.DataFrame":
            return self._table(first, batch, *from_texts(batch))

        return _stacked(self._by_batch(table_of, texts, progress))

    def find_in_tokens(
        self, sentences: Sequence[Sequence[str]], progress: Progress | None = None
    ) -> "pl.DataFrame":
        """As `find`, for lists of tokens. Offsets are in each list joined by single blanks."""
        self._check_fitted()

        def table_of(first: int, batch: pa.LargeStringArray) -> "pl.DataFrame":
            tokens = from_tokens(sentences[first : first + len(batch)])
            return self._table(first, batch, tokens, places_when_joined(tokens, batch))

        return _stacked(self._by_batch(table_of, [" ".join(each) for each in sentences], progress))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `hubbub.load` reads."""
        write_model(path, self.KIND, *self.to_parts())

    def to_parts(self) -> Parts:
        """What JSON can hold, and arrays. Features are in the order of their hashes.

        In the order that they were met, they would spell out the posts.
        """
        raise NotImplementedError

    def forgetting(self, erased: Any, remaining: Any) -> Self:
        """A copy without the features that an `erased` text has, and hardly any `remaining`."""
        self._check_fitted()

        def held(first: int, batch: pa.LargeStringArray, wanted: Any = None) -> np.ndarray:
            """Feature rows, once for each post that has them."""
            sentences = from_texts(batch)[0]
            rows = self._feature_rows(sentences)
            tokens, columns = np.nonzero(rows if wanted is None else np.isin(rows, wanted))
            posts = np.searchsorted(sentences.bounds, tokens, side="right")
            return np.unique(posts << 32 | rows[tokens, columns]) & 0xFFFFFFFF

        suspects = np.unique(np.concatenate(self._by_batch(held, erased, None)))
        texts, holders = as_texts(remaining), np.zeros(suspects.max(initial=0) + 1, np.int64)
        for start in range(0, len(texts), _POSTS_AT_ONCE):
            batch = texts[start : start + _POSTS_AT_ONCE]
            found = self._by_batch(partial(held, wanted=suspects), batch, None)
            holders += np.bincount(np.concatenate(found), minlength=len(holders))
            suspects = suspects[holders[suspects] < FEWEST_HOLDERS]
        return self._without_features(suspects)

    def _feature_rows(self, sentences: Sentences) -> np.ndarray:
        """(tokens, any number): rows of the table that could give a word away; 0 for unknown."""
        raise NotImplementedError

    def _without_features(self, rows: np.ndarray) -> Self:
        raise NotImplementedError

    def _fit(self, sentences: Sentences, labels: list[str], tags: np.ndarray) -> None:
        raise NotImplementedError

    def _tag(self, sentences: Sentences) -> np.ndarray:
        return self._tag_with_confidence(sentences)[0]

    def _tag_with_confidence(self, sentences: Sentences) -> tuple[np.ndarray, np.ndarray]:
        """Each token's tag, and each span's probability."""
        raise NotImplementedError

    def _table(
        self, first: int, texts: pa.LargeStringArray, tokens: Sentences, places: Places
    ) -> "pl.DataFrame":
        import polars as pl

        tags, confidence = self._tag_with_confidence(tokens)
        starts, ends, labels = spans_in(tags)
        written = _pieces(texts, places.in_bytes[starts, 0], places.in_bytes[ends - 1, 1])
        columns = {
            "post": first + np.searchsorted(tokens.bounds, starts, side="right") - 1,
            "start": places.in_text[starts, 0],
            "end": places.in_text[ends - 1, 1],
            "text": pl.Series(written),
            "label": pl.Series(self.labels_, dtype=pl.String).gather(labels),
            "confidence": confidence,
        }
        return pl.DataFrame(columns)

    def _batch_bytes(self) -> int:
        return (1 << 20) // (len(self.labels_) + 3)

    def _by_batch(
        self, job: Callable[..., Result], texts: Any, progress: Progress | None
    ) -> list[Result]:
        """`job(first post, posts)` for each batch, a few side by side."""
        texts = as_texts(texts)
        offsets, results = buffers_of(texts)[1], []
        batches = spans_of(offsets, int(offsets[-1] - offsets[0]) // self._batch_bytes())
        for start in range(0, len(batches), threads := self._threads()):
            group = batches[start : start + threads]
            results += in_threads(job, [(first, texts[first:last]) for first, last in group])
            if progress:
                progress((start + len(group)) / len(batches))
        return results

    def _threads(self) -> int:
        return min(os.cpu_count() or 1, MOST_THREADS)

    def _check_fitted(self) -> None:
        if "labels_" not in vars(self):
            raise HubbubError("This tagger has learned nothing yet. Call fit or fit_texts first.")


def _check_examples(posts: int, answers: int, what: str) -> None:
    if posts != answers:
        raise HubbubError(
            f"There are {posts:,} posts but {answers:,} lists of {what}. Give one for each."
        )
    if not posts:
        raise HubbubError("There is nothing to learn from. Give at least one post.")


def _stacked(tables: "list[pl.DataFrame]") -> "pl.DataFrame":
    import polars as pl

    return pl.concat(tables, rechunk=True)


def _pieces(texts: pa.LargeStringArray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """The text between each start and end, which are bytes and in order."""
    cuts = np.concatenate([np.zeros(1, np.int64), np.column_stack([starts, ends]).ravel()])
    return from_buffers(buffers_of(texts)[0], cuts).take(np.arange(1, len(cuts) - 1, 2))


def checked_labels(labels: Any) -> list[str]:
    """A model file's labels, or a ValueError."""
    is_text = isinstance(labels, list) and all(isinstance(label, str) for label in labels)
    if not is_text or len(labels) > MOST_LABELS:
        raise ValueError("the labels are not a short list of names")
    return labels


def checked_array(array: np.ndarray, dtype: Any, *shape: int) -> np.ndarray:
    """A model file's array, or a ValueError: kernels trust shapes. -1 stands for any length."""
    fits = all(wanted in (-1, found) for wanted, found in zip(shape, array.shape, strict=True))
    if not fits or array.dtype != dtype:
        raise ValueError("an array has the wrong shape or type")
    if array.dtype.kind == "f" and not (np.abs(array) < 1e6).all():
        raise ValueError("an array holds a number that no training gives")
    return array
