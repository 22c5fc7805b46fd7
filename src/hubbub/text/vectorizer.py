"""Texts to a sparse matrix, as a scikit-learn transformer."""

from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from hubbub.errors import HubbubError
from hubbub.text.corpus import Corpus, read_corpus, renumber
from hubbub.text.ngrams import Layers, count_ngrams, find_ngrams
from hubbub.text.vocabulary import Kind


class Vectorizer(TransformerMixin, BaseEstimator):
    """Count the words and n-grams of posts. Columns are in the order of first occurrence.

    Parameters
    ----------
    ngram_range : (int, int)
        The shortest and the longest run of words to count.
    binary : bool
        Presence in place of counts.
    min_df, max_df : int or float
        Keep what is in at least, and at most, this number (int) or share (float) of the posts.
    max_features : int or None
        Keep only this many of the most frequent.
    stop_words : "english", a list of words, or None
    punctuation, numbers : bool
        False drops them. Like stop words, they go before n-grams are formed. Emoticons stay.
    dtype : a NumPy type

    Examples
    --------
    >>> vectorizer = Vectorizer(punctuation=False)
    >>> vectorizer.fit_transform(["Late, late :(", "#late"]).toarray().tolist()
    [[2, 1, 0], [0, 0, 1]]
    >>> vectorizer.get_feature_names_out().tolist()
    ['late', ':(', '#late']
    """

    def __init__(
        self,
        *,
        ngram_range: tuple[int, int] = (1, 1),
        binary: bool = False,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        stop_words: Any = None,
        punctuation: bool = True,
        numbers: bool = True,
        dtype: Any = np.int32,
    ) -> None:
        self.ngram_range = ngram_range
        self.binary = binary
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.punctuation = punctuation
        self.numbers = numbers
        self.dtype = dtype

    def fit(self, texts: Any, y: Any = None) -> "Vectorizer":
        self.fit_transform(texts)
        return self

    def fit_transform(self, texts: Any, y: Any = None) -> csr_matrix:
        """Learn the columns from a list or column of texts, or a Corpus: (texts, columns)."""
        self._check_settings()
        self._stop_words = self._read_stop_words()
        corpus = self._read(texts)
        if not len(corpus.tokens):
            raise HubbubError("The texts hold no words, or only those that are to be dropped.")
        ngrams, layers = find_ngrams(corpus, self.ngram_range[1])
        layers, width = layers[self.ngram_range[0] - 1 :], len(ngrams)
        columns = None  # Each n-gram's column or -1, unless they are the same.
        is_all = corpus is not texts and not self._drops_words() and self.ngram_range[0] == 1
        if not is_all or self._limits_columns():
            wanted = self._choose_columns(self._count(layers, corpus, width))
            ngrams, old_ids = ngrams.keep(wanted)
            columns = np.where(wanted, np.cumsum(wanted, dtype=np.int32) - 1, np.int32(-1))
            layers = [renumber(layer, columns) for layer in layers]
            columns, width = columns[old_ids], int(wanted.sum())
        matrix = self._count(layers, corpus, width, overwrite=True)
        self.ngrams_, self._columns, self._width = ngrams, columns, width
        self.__dict__.pop("vocabulary_", None)
        return matrix

    def transform(self, texts: Any) -> csr_matrix:
        """A matrix of shape (texts, columns). Words that `fit` didn't see are left out."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        corpus = self._read(texts)
        layers = self.ngrams_.layers(corpus)[self.ngram_range[0] - 1 :]
        if self._columns is not None:
            layers = [renumber(layer, self._columns) for layer in layers]
        return self._count(layers, corpus, self._width, overwrite=layers[0] is not corpus.tokens)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each column's word, or its words with a space between them."""
        check_is_fitted(self)
        names = np.array(self.ngrams_.names().to_pylist(), dtype=object)
        return names if self._columns is None else names[self._columns >= 0]

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """Each name's column. Built on first use, since it costs more than `fit`."""
        return {name: column for column, name in enumerate(self.get_feature_names_out())}

    def __dir__(self) -> list[str]:
        # scikit-learn's displays read every attribute, which would build the dictionary.
        return [name for name in super().__dir__() if name != "vocabulary_"]

    def __sklearn_is_fitted__(self) -> bool:
        return "ngrams_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _read(self, texts: Any) -> Corpus:
        corpus = texts if isinstance(texts, Corpus) else read_corpus(texts)
        if not self._drops_words():
            return corpus
        dropped = np.zeros(len(corpus.vocabulary), np.bool_)
        for kind, kept in [(Kind.PUNCTUATION, self.punctuation), (Kind.NUMBER, self.numbers)]:
            if not kept:
                dropped |= corpus.vocabulary.kinds == kind
        stop_ids = corpus.vocabulary.find(self._stop_words)
        dropped[stop_ids[stop_ids >= 0]] = True
        return corpus.without(dropped)

    def _count(
        self, layers: Layers, corpus: Corpus, width: int, overwrite: bool = False
    ) -> csr_matrix:
        return count_ngrams(
            layers, corpus.starts, width, binary=self.binary, dtype=self.dtype, overwrite=overwrite
        )

    def _drops_words(self) -> bool:
        return self.stop_words is not None or not self.punctuation or not self.numbers

    def _limits_columns(self) -> bool:
        limits = self.min_df, self.max_df, self.max_features
        return limits != (1, 1, None) or _is_count(self.max_df) or not _is_count(self.min_df)

    def _choose_columns(self, matrix: csr_matrix) -> np.ndarray:
        posts, width = matrix.shape
        least, most = (df if _is_count(df) else df * posts for df in (self.min_df, self.max_df))
        holders = np.bincount(matrix.indices, minlength=width)
        wanted = (holders >= max(least, 1)) & (holders <= most)
        if self.max_features is not None:
            totals = np.bincount(matrix.indices, matrix.data, minlength=width) * wanted
            wanted[np.argsort(-totals, kind="stable")[self.max_features :]] = False
        if not wanted.any():
            raise HubbubError("No column is left. Try a lower min_df or a higher max_df.")
        return wanted

    def _read_stop_words(self) -> Any:
        if (words := self.stop_words) is None:
            return []
        if isinstance(words, str):
            if words != "english":
                raise HubbubError(f'stop_words must be "english" or a list, not {words!r}.')
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            words = ENGLISH_STOP_WORDS
        return read_corpus(words).vocabulary.words

    def _check_settings(self) -> None:
        sizes = self.ngram_range
        is_pair = np.shape(sizes) == (2,) and all(map(_is_count, sizes))
        if not is_pair or not 1 <= sizes[0] <= sizes[1]:
            raise HubbubError(f"ngram_range must be a pair such as (1, 2), not {sizes!r}.")
        for name, df in [("min_df", self.min_df), ("max_df", self.max_df)]:
            if not isinstance(df, Real) or not 0 <= float(df) <= (np.inf if _is_count(df) else 1):
                raise HubbubError(f"{name} must be a count, or a share from 0 to 1, not {df!r}.")
        limit = self.max_features
        if limit is not None and not (_is_count(limit) and limit > 0):
            raise HubbubError(f"max_features must be None or a count above 0, not {limit!r}.")


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral)
