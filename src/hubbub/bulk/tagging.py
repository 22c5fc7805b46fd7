"""Running a tagger over files, and scoring it against one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from hubbub.bulk.loading import load
from hubbub.errors import HubbubError
from hubbub.files.cells import with_results
from hubbub.files.labels.conll import Tagged, looks_like_conll, read_conll
from hubbub.files.labels.span_files import Marked
from hubbub.files.posts import Choices, PostFile, open_posts
from hubbub.files.sources.source import open_source
from hubbub.progress import Progress
from hubbub.tagging.scores import Scores, score_spans, score_tags
from hubbub.tagging.sentences import from_texts, token_spans_of
from hubbub.tagging.spans import Span
from hubbub.tagging.tagger import Tagger
from hubbub.text.column import as_texts

_FIELDS = ("start", "end", "text", "label", "confidence")
_STEP = 500  # Sentences between reports of progress.


def load_tagger(path: str | os.PathLike[str], fast: bool = False) -> Tagger:
    tagger = load(path)
    if not isinstance(tagger, Tagger):
        raise HubbubError(f"{path} is a classifier. Run it with `hubbub predict`.")
    return tagger.fast() if fast else tagger


def is_model(path: Path) -> bool:
    """Whether a file starts as a model file does: the size of its header, then JSON."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"


def open_input(path: Path, choices: Choices, tokens: bool | None) -> Tagged | PostFile:
    """None guesses whether it holds tokens. A pipe can be read only once, so it holds posts."""
    if tokens is None and not choices.text and path.expanduser().is_file():
        tokens = looks_like_conll(open_source(path, choices.encoding))
    if tokens:
        return read_conll(path, choices.encoding, need_tags=False)
    return open_posts(path, choices, needs=["text"])


@dataclass
class Run:
    """One pass of a tagger over some files, which counts the posts and spans as it goes."""

    tagger: Tagger
    sources: Sequence[Tagged | PostFile]
    progress: Progress
    posts: int = 0
    spans: int = 0

    def sentences(self) -> Iterator[tuple[list[str], list[str]]]:
        """Each post's tokens and tags."""
        for _, posts, progress in self._batches():
            if isinstance(posts, Tagged):
                sentences = posts.sentences
            else:
                sentences = from_texts(as_texts(posts))[0].as_lists()
            for words, tags in _tagged(self.tagger, sentences, progress):
                self.posts += 1
                self.spans += sum(tag[0] == "B" for tag in tags)
                yield words, tags

    def tables(self, each_span: bool) -> Iterator[pl.DataFrame]:
        for rows, posts, progress in self._batches():
            if isinstance(posts, Tagged):
                texts = pl.Series(posts.as_texts()[0])
                found = self.tagger.find_in_tokens(posts.sentences, progress)
            else:
                texts, found = posts, self.tagger.find(posts, progress)
            self.posts += len(texts)
            self.spans += len(found)
            yield with_spans(rows, texts, found, each_span)

    def _batches(self) -> Iterator[tuple[pl.DataFrame, Tagged | pl.Series, Progress]]:
        """Original rows, their tokens or texts, and a function to report progress through them."""

        def between(low: float, high: float) -> Progress:
            return lambda part: self.progress((low + part * (high - low)) / len(self.sources))

        for done, source in enumerate(self.sources):
            if isinstance(source, Tagged):
                yield pl.DataFrame(), source, between(done, done + 1)
                continue
            before: float = done
            for batch in source.batches():
                yield batch.rows, batch.posts["text"], between(before, done + source.fraction)
                before = done + source.fraction


def _tagged(
    tagger: Tagger, sentences: list[list[str]], progress: Progress
) -> Iterator[tuple[list[str], list[str]]]:
    for first in range(0, len(sentences), _STEP):
        some = sentences[first : first + _STEP]
        yield from zip(some, tagger.predict(some), strict=True)
        progress((first + len(some)) / len(sentences))


def with_spans(
    rows: pl.DataFrame, texts: pl.Series, found: pl.DataFrame, each_span: bool = False
) -> pl.DataFrame:
    """The rows with their `text` and a list of `spans`; or, with `each_span`, a row a span."""
    if each_span:
        posts = found["post"]
        spans = found.select(pl.col(_FIELDS).name.prefix("span_"))
        rows = rows[posts] if rows.width else rows
        return with_results(rows, spans.insert_column(0, texts.alias("text").gather(posts)))
    lists = found.group_by("post").agg(spans=pl.struct(_FIELDS))
    posts_with_lists = pl.DataFrame(
        {"post": pl.int_range(len(texts), eager=True), "text": texts}
    ).join(lists, on="post", how="left", maintain_order="left")
    return with_results(rows, posts_with_lists.select("text", pl.col("spans").fill_null([])))


def score_tagger(tagger: Tagger, true: Tagged | Marked, progress: Progress) -> Scores:
    if isinstance(true, Tagged):
        predicted = [tags for _, tags in _tagged(tagger, true.sentences, progress)]
        return score_tags(true.tags or [], predicted)
    spans: list[list[Span]] = [[] for _ in true.texts]
    for post, start, end, _, label, _ in tagger.find(true.texts, progress).iter_rows():
        spans[post].append(Span(start, end, label))
    return score_files(Marked(true.texts, spans), true)


def score_files(predicted: Tagged | Marked, true: Tagged | Marked) -> Scores:
    """Spans of characters are compared by the tokens that they touch."""
    (texts, true_spans), (others, spans) = true.as_texts(), predicted.as_texts()
    if texts != others:
        pairs = enumerate(zip(texts, others, strict=False))
        same = next(
            (at for at, (one, other) in pairs if one != other), min(len(texts), len(others))
        )
        raise HubbubError(
            "The two files don't hold the same posts in the same order: "
            f"they part at number {same + 1:,}."
        )
    if isinstance(true, Tagged) and isinstance(predicted, Tagged):
        return score_tags(true.tags or [], predicted.tags or [])
    _, places = from_texts(as_texts(texts))
    return score_spans(token_spans_of(true_spans, places), token_spans_of(spans, places))
