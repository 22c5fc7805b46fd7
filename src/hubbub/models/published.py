"""The published methods: what an estimator learns from counts of words, as a `Scorer`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_matrix
from sklearn.base import clone
from sklearn.naive_bayes import BernoulliNB
from sklearn.utils._param_validation import InvalidParameterError

from hubbub.errors import HubbubError
from hubbub.models.fit import ScorerFit, Study
from hubbub.models.labels import UNASKED
from hubbub.models.lesson import Lesson, corpus_of
from hubbub.models.naive_bayes import NaiveBayes
from hubbub.models.naive_bayes_stream import MOST_CELLS, Columns, stream_of
from hubbub.models.nbsvm import NBSVM
from hubbub.models.nbsvm_weights import fit_quietly
from hubbub.models.pool import Pool
from hubbub.models.scorer import Scorer
from hubbub.models.streams import Shards, common_words, joined
from hubbub.models.tables import Table
from hubbub.text.corpus import Corpus, join_corpora
from hubbub.text.ngrams import Ngrams, count_ngrams, find_ngrams

UNTAUGHT = -5.0  # How far a class with no post and no word scores below the mean of the others.
_COUNTS: WeakKeyDictionary[Corpus, csr_matrix] = WeakKeyDictionary()  # Teaching refits one pool.


class PublishedMethod:
    """`estimator` is a "module:class" with these `parameters`, and any that follow the `name`."""

    uses_encoder = uses_definitions = slows_with_labels = False

    def __init__(self, name: str, estimator: str, parameters: Mapping[str, Any]) -> None:
        self._plain = partial(resolve_name(estimator), **parameters)
        self.name, self.title = name, f"a classifier (Hubbub's method “{name}”)"
        model = self.estimator()
        self.uses_unlabelled = isinstance(model, NaiveBayes) and bool(
            model.steps or model.neighbour_weight
        )

    def estimator(self) -> Any:
        """The unfitted scikit-learn estimator, whose parameters have been checked."""
        method, _, options = self.name.partition(":")
        estimator = self._plain()
        known = set(estimator.get_params()) - {"unlabelled"}
        for option in options.split(",") if options else []:
            parameter, _, value = (part.strip() for part in option.partition("="))
            if not value or parameter not in known:
                raise HubbubError(
                    f"{option!r} is not NAME=VALUE for a parameter of {method}: "
                    f"{', '.join(sorted(known))}."
                )
            estimator.set_params(**{parameter: _parsed(value)})
        try:  # Now, and not after a task has stored the name or a long pass has been made.
            estimator._validate_params()
        except InvalidParameterError as error:
            raise HubbubError(str(error)) from None
        return estimator

    def pool_of(
        self,
        texts: pa.LargeStringArray,
        lesson: Lesson,
        seed: int,
        corpus: Corpus | None = None,
        shards: Shards | None = None,
    ) -> Pool:
        """As in the papers, every copy of a post counts."""
        return Pool(texts, seed, corpus, groups=np.arange(len(texts)), shards=shards)

    def fit(self, study: Study, lesson: Lesson) -> ScorerFit:
        pool, lesson = study.pool, lesson.in_order()
        if lesson.weights is not None and isinstance(self.estimator(), NBSVM):
            raise HubbubError(
                f"The method {self.name} takes no sample_weight. The default one does."
            )
        corpus, rows = pool.whole_corpus(lesson.rows)
        given = self.estimator(), corpus, replace(lesson, rows=rows), pool
        if lesson.multilabel:
            tables, bias = _fit_each_class(*given)
        else:
            table, bias = _fit_table(*given)
            tables = [table]
        about = {"method": self.name, "encoder": None}
        return ScorerFit(pool, Scorer(lesson.classes, tables, bias, about, lesson.multilabel))


def _parsed(value: str) -> Any:
    try:
        return json.loads(value.lower().replace("none", "null"))
    except json.JSONDecodeError:
        return value


def _fit_table(
    estimator: Any, corpus: Corpus, lesson: Lesson, pool: Pool
) -> tuple[Table, np.ndarray]:
    """The weights, and the bias. The lesson's rows are positions in the corpus."""
    classes, rows, labels = lesson.classes, lesson.rows, lesson.labels
    phrases, phrase_labels = corpus_of(list(lesson.words)), lesson.word_labels
    taught = np.union1d(labels, phrase_labels)
    bias = np.zeros(len(classes))
    if len(taught) < 2 or not (len(phrases) or len(corpus.take(rows).tokens)):
        # Nothing tells classes apart yet, but a labelled word already points to its class.
        ngrams, ids = _phrase_ngrams(phrases.vocabulary, phrases)
        weights = np.zeros((len(ngrams), len(classes)))
        weights[ids, phrase_labels] = 1.0
        bias = np.log1p(np.bincount(labels, minlength=len(classes)))
        return Table(ngrams, weights), bias

    labels, phrase_labels = np.searchsorted(taught, labels), np.searchsorted(taught, phrase_labels)
    if isinstance(estimator, NaiveBayes):
        table, own_bias = _fit_on_pool(
            estimator, corpus, replace(lesson, labels=labels), phrases, phrase_labels, pool
        )
    else:
        # A labelled word is one more post, which holds that word alone.
        posts = join_corpora([corpus.take(rows).compacted(), phrases])
        options = {}
        if lesson.weights is not None:
            options["sample_weight"] = np.append(lesson.weights, np.ones(len(phrases)))
        table, own_bias = _fit_on_labelled(
            estimator, posts, np.append(labels, phrase_labels), options
        )
    if len(taught) < len(classes):
        weights = np.zeros((len(table.ngrams), len(classes)), np.float32)
        weights[:, taught], bias[:] = table.weights, UNTAUGHT
        table = replace(table, weights=weights)
    bias[taught] = own_bias
    return table, bias


def _fit_each_class(
    estimator: Any, corpus: Corpus, lesson: Lesson, pool: Pool
) -> tuple[list[Table], np.ndarray]:
    """One against the rest, as log-odds, from the posts that were asked about that class.

    Classes that have the same posts have the same n-grams, and so share a table.
    """
    tables: dict[bytes, tuple[Table, np.ndarray]] = {}
    bias = np.zeros(len(lesson.classes))
    for position, is_asked in enumerate((lesson.labels != UNASKED).T):
        asked = lesson.of_posts(is_asked)
        is_member = asked.indicators[:, position]
        words = {phrase: int(label == position) for phrase, label in lesson.words.items()}
        answers = {*is_member.tolist(), *words.values()}
        if len(answers) < 2:
            bias[position] = -UNTAUGHT if True in answers else UNTAUGHT
            continue
        yes_or_no = replace(asked, classes=[False, True], labels=is_member.astype(int), words=words)
        table, (no, yes) = _fit_table(clone(estimator), corpus, yes_or_no, pool)
        if (key := is_asked.tobytes()) not in tables:
            tables[key] = table, np.zeros((len(table.ngrams), len(bias)), np.float32)
        _, weights = tables[key]
        weights[:, position], bias[position] = table.weights[:, 1] - table.weights[:, 0], yes - no
    return [replace(table, weights=weights) for table, weights in tables.values()], bias


def _phrase_ngrams(vocabulary: Any, phrases: Corpus) -> tuple[Ngrams, np.ndarray]:
    """The vocabulary with just the n-grams that the phrases need, and each phrase's id."""
    tokens = phrases.ids_in(vocabulary).tolist()
    starts, lengths = phrases.starts[:-1].tolist(), np.diff(phrases.starts)
    ids, longest = [tokens[start] for start in starts], int(lengths.max(initial=1))
    pairs: dict[tuple[int, int], int] = {}
    for position in range(1, longest):
        for phrase in np.flatnonzero(lengths > position):
            pair = ids[phrase], tokens[starts[phrase] + position]
            ids[phrase] = pairs.setdefault(pair, len(vocabulary) + len(pairs))
    ngrams = Ngrams(vocabulary, np.array(list(pairs), np.int32).reshape(-1, 2), longest)
    return ngrams, np.array(ids, np.int64)


def _fit_on_pool(
    model: NaiveBayes,
    corpus: Corpus,
    lesson: Lesson,
    phrases: Corpus,
    phrase_labels: np.ndarray,
    pool: Pool,
) -> tuple[Table, np.ndarray]:
    """The columns are the pool's words, labelled words that it lacks, the shards', and phrases."""
    rows, labels = lesson.rows, lesson.labels
    if corpus not in _COUNTS:
        width = len(corpus.vocabulary)
        _COUNTS[corpus] = count_ngrams([corpus.tokens], corpus.starts, width, dtype=np.float64)
    vocabulary, spare, stream, shards = corpus.vocabulary, 0, None, pool.shards
    if (phrases.ids_in(vocabulary) < 0).any():
        vocabulary = joined(vocabulary, phrases.vocabulary)
    if shards:
        classes = len(np.union1d(labels, phrase_labels))
        tally = common_words(shards, vocabulary, MOST_CELLS // classes, model.binary)
        vocabulary = joined(vocabulary, tally.vocabulary)
        spare = int(tally.counts.sum() < tally.tokens)
    ngrams, ids = _phrase_ngrams(vocabulary, phrases)
    columns = Columns(ngrams, np.unique(ids[ids >= len(vocabulary)]), spare)
    if shards:
        stream = stream_of(shards, tally, columns, classes, model.binary)
    counts = columns.matrix(_COUNTS[corpus], Corpus(vocabulary, corpus.tokens, corpus.starts))
    used = columns.ids
    words = {c: np.searchsorted(used, ids[phrase_labels == c]) for c in set(phrase_labels.tolist())}
    y = np.full(len(corpus), -1)
    y[rows] = labels
    post_weights = None
    if lesson.weights is not None:
        post_weights = np.ones(len(corpus))
        post_weights[rows] = lesson.weights
    model.set_params(unlabelled=-1).fit(counts, y, post_weights, words, stream)
    weights = np.zeros((len(ngrams), len(model.classes_)), np.float32)
    log_probabilities = model.feature_log_prob_[:, : len(used)]
    weights[used], bias = _centred(log_probabilities, model.class_log_prior_)
    table = Table(ngrams, weights, "presence" if model.binary else "count")

    holders = np.zeros(len(ngrams), np.int64)
    holders[: len(corpus.vocabulary)] = corpus.all_posts_holding
    if shards:
        holders[: len(vocabulary)] += tally.holders_of(vocabulary)
    is_taught = np.zeros(len(ngrams), np.bool_)
    is_taught[np.concatenate([corpus.take(rows).tokens, phrases.ids_in(vocabulary)])] = True
    is_taught[len(vocabulary) :] = True
    return table.without((holders < pool.fewest_holders) & ~is_taught), bias


def _fit_on_labelled(
    model: Any, posts: Corpus, labels: np.ndarray, options: dict[str, Any]
) -> tuple[Table, np.ndarray]:
    ngrams, layers = find_ngrams(posts, 1 if isinstance(model, BernoulliNB) else 2)
    is_tfidf = isinstance(model, NBSVM) and model.features == "tfidf"
    counts = count_ngrams(layers, posts.starts, len(ngrams), binary=not is_tfidf, dtype=np.float64)
    fit_quietly(model, counts, labels, **options)
    if isinstance(model, BernoulliNB):
        absent = np.log1p(-np.exp(model.feature_log_prob_))
        weights, bias = model.feature_log_prob_ - absent, model.class_log_prior_ + absent.sum(1)
    else:
        weights, bias = model.coef_, model.intercept_ - getattr(model, "threshold_", 0.0)
        bias = np.broadcast_to(bias, len(weights))
    if len(weights) == 1:
        # Log-odds are shared between the two classes. An SVM's margin is about half of them.
        scale = 1.0 if "hinge" in getattr(model, "loss", "") else 0.5
        weights, bias = scale * np.vstack([-weights, weights]), scale * np.append(-bias, bias)
    weights, bias = _centred(weights, bias)
    if is_tfidf:
        return Table(ngrams, weights, "log", model.idf_), bias
    return Table(ngrams, weights), bias


def _centred(weights: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As (words, classes), less their mean over classes: a weight then says whom a word favours."""
    classes = len(bias)
    return weights.T - (weights.T @ np.full(classes, 1 / classes))[:, None], bias - bias.mean()
