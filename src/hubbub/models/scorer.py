"""The fast kind of predictor: a few tables of weights, and a bias."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub.model_file import named_under
from hubbub.models.predictor import Explanation, Readable, TextPredictor, corpus_at
from hubbub.models.tables import PieceTable, Table
from hubbub.text.corpus import Corpus, read_corpus, renumber
from hubbub.text.kernels.compiled import in_threads, read_only, spans_of, thread_spans
from hubbub.text.tokens import token_spans
from hubbub.text.vocabulary import Vocabulary

_BLOCK = 100_000  # Tokens scored at a time: few enough that each pass finds them in the cache.
_TABLES: dict[str, Any] = {"ngrams": Table, "pieces": PieceTable}
_MOST_WEIGHTS = 1 << 24  # Words times classes.
_ForWords = tuple[Table, np.ndarray | None]  # A table, and its id for each word of a vocabulary.
Keep = Callable[[slice, np.ndarray], None]


@dataclass(frozen=True, eq=False)
class Scorer(TextPredictor):
    """A trained classifier. A post's scores are `bias`, of shape (classes,), plus each table's.

    >>> from hubbub.text.ngrams import find_ngrams
    >>> words, _ = find_ngrams(read_corpus(["late thanks"]), 1)
    >>> scorer = Scorer(["bad", "good"], [Table(words, np.eye(2))], np.zeros(2))
    >>> scorer.predict(["Late again", "thanks!"]).tolist()
    ['bad', 'good']
    """

    KIND = "classifier"

    classes: Sequence[Any]
    tables: Sequence[Table | PieceTable]
    bias: np.ndarray
    about: Mapping[str, Any] = field(default_factory=dict)
    multilabel: bool = False

    def __post_init__(self) -> None:
        classes = [name.item() if isinstance(name, np.generic) else name for name in self.classes]
        object.__setattr__(self, "classes", classes)
        object.__setattr__(self, "tables", tuple(self.tables))
        object.__setattr__(self, "bias", read_only(self.bias, np.float32))
        shapes = {self.bias.shape, *(table.weights.shape[1:] for table in self.tables)}
        if not classes or shapes != {(len(classes),)}:
            raise ValueError("the weights don't have one column for each class")

    def scores(self, corpus: Corpus) -> np.ndarray:
        """Log-probabilities but for a constant in each row, as float32 (posts, classes)."""
        return self._gathered(corpus, lambda scores: (scores,))[0]

    def probabilities(self, posts: Readable, rows: np.ndarray | None = None) -> np.ndarray:
        link = self.link
        return self._gathered(corpus_at(posts, rows), lambda s: (link.probabilities(s),))[0]

    def likeliest(
        self, posts: Readable, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        link, corpus = self.link, corpus_at(posts, rows)
        decided, chances = self._gathered(corpus, lambda s: link.likeliest(link.probabilities(s)))
        return decided, chances

    def explain(self, text: str) -> Explanation:
        """How much each word adds to each class. A phrase's weight is split among its words."""
        corpus, bias = read_corpus([text]), self.bias.astype(np.float64)
        weights = np.zeros((len(corpus.tokens), len(self.classes)))
        for source in self.tables:
            table = source.for_words(corpus.vocabulary)
            features = table.features(corpus).sorted_indices()
            for length, layer in enumerate(table.ngrams.layers(corpus), start=1):
                ends = np.flatnonzero(layer >= 0)
                entries = np.searchsorted(features.indices, layer[ends])
                shares = features.data[entries] / (length * np.bincount(entries)[entries])
                for back in range(length):
                    weights[ends - back] += shares[:, None] * table.weights[layer[ends]]
        scores = bias + weights.sum(axis=0)
        words = [(*span, row) for span, row in zip(token_spans(text), weights, strict=True)]
        probabilities = self.link.probabilities(scores[None])[0]
        return Explanation(list(self.classes), probabilities, scores, bias, words)

    def fast(self) -> "Scorer":
        return self

    def noting(self, about: Mapping[str, Any]) -> "Scorer":
        return replace(self, about={**self.about, **about})

    def forgetting(self, erased: Corpus, remaining: Corpus) -> "Scorer":
        return replace(self, tables=[table.forgetting(erased, remaining) for table in self.tables])

    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        for name in self.classes:
            if not isinstance(name, str | int | float):
                raise HubbubError(
                    f"A saved model's classes must be text or numbers, and {name!r} is neither. "
                    "Convert the labels with str."
                )
        tables, arrays = [], {"bias": self.bias}
        for position, table in enumerate(self.tables):
            meta, own = table.for_saving().to_parts()
            tables.append(meta)
            arrays |= {f"{position}.{name}": array for name, array in own.items()}
        meta = {"classes": list(self.classes), "tables": tables, "about": dict(self.about)}
        return meta | {"multilabel": self.multilabel}, arrays

    @classmethod
    def from_parts(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Scorer":
        """The reverse of `to_parts`. Raises ValueError, KeyError or TypeError if they don't fit."""
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("a weight is not a number")
        tables = []
        for position, table in enumerate(meta["tables"]):
            own = named_under(f"{position}.", arrays)
            tables.append(_TABLES[table["of"]].from_parts(table, own))
        multilabel = bool(meta.get("multilabel"))
        return cls(meta["classes"], tables, arrays["bias"], dict(meta["about"]), multilabel)

    def _gathered(
        self, corpus: Corpus, finish: Callable[[np.ndarray], tuple[np.ndarray, ...]]
    ) -> list[np.ndarray]:
        """What `finish` makes of each block's scores, for all the posts."""
        of_none = finish(np.zeros((0, len(self.classes)), np.float32))
        results = [np.empty((len(corpus), *each.shape[1:]), each.dtype) for each in of_none]

        def keep(rows: slice, scores: np.ndarray) -> None:
            for result, block in zip(results, finish(scores), strict=True):
                result[rows] = block

        self._score(corpus, keep)
        return results

    def _score(self, corpus: Corpus, keep: Keep) -> None:
        """Hand the scores to `keep`, a block of rows at a time and from several threads."""
        # Weights for every word of a pool can be large, and then each stretch gets its own.
        is_apart = len(corpus.tokens) < 4 * len(corpus.vocabulary)
        is_apart |= len(corpus.vocabulary) * len(self.classes) > _MOST_WEIGHTS
        tables = None
        for rows, stretch in corpus.stretches():
            stretch = stretch.compacted() if is_apart else stretch
            runs = thread_spans(stretch.starts)
            if tables is None or is_apart:
                jobs = [(table, stretch.vocabulary) for table in self.tables]
                each = in_threads if len(runs) > 1 and jobs else starmap
                tables = list(each(_for_words, jobs))
            in_threads(partial(self._score_run, tables, stretch, rows.start, keep), runs)

    def _score_run(
        self, tables: list[_ForWords], corpus: Corpus, offset: int, keep: Keep, start: int, end: int
    ) -> None:
        run, offset = corpus.starts[start : end + 1], offset + start
        for first, last in spans_of(run, int(run[-1] - run[0]) // _BLOCK):
            tokens = corpus.tokens[run[first] : run[last]]
            starts = run[first : last + 1] - run[first]
            scores = np.tile(self.bias, (last - first, 1))
            for table, ids in tables:
                own = tokens if ids is None else renumber(tokens, ids)
                block = Corpus(table.ngrams.vocabulary, own, starts)
                scores += table.scores(block)
            keep(slice(offset + first, offset + last), scores)


def _for_words(source: Table | PieceTable, vocabulary: Vocabulary) -> _ForWords:
    table = source.for_words(vocabulary)
    known = table.ngrams.vocabulary
    return table, None if known is vocabulary else known.find(vocabulary.words)
