"""The two models whose scores the default classifier adds up: a ridge regression, and NBSVM."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy

from hubbub.encoders.vectors import VectorStore
from hubbub.models.arrays import next_highest
from hubbub.models.default.codebook import prior_mean
from hubbub.models.default.folds import Folds
from hubbub.models.default.likelihoods import likelihood_of
from hubbub.models.default.space import Features, Space
from hubbub.models.lesson import Lesson, Phrase, corpus_of
from hubbub.models.ridge import Block, narrowed, solve_ridge
from hubbub.models.tables import Table
from hubbub.text.corpus import Corpus
from hubbub.text.ngrams import count_ngrams, find_ngrams


@dataclass(frozen=True)
class Priors:
    """The variances of the weights on each kind of feature, and of the noise in a label."""

    wording: float
    gist: float
    meaning: float
    phrase: float  # Of a labelled word's own weight.
    post_noise: float
    word_noise: float
    reach: float  # How far a labelled word speaks for the posts like those that hold it.


WITH_ENCODER = Priors(0.7, 0.1, 0.7, 0.5, post_noise=0.7, word_noise=0.5, reach=0.55)
WITHOUT_ENCODER = Priors(1.0, 0.0, 0.6, 1.0, post_noise=2.0, word_noise=1.2, reach=1.0)
PRESENCE = np.float32(0.4)  # How much of a post one labelled word is.
# With so many labelled posts, they can say for themselves how noisy they are.
MANY_POSTS, PRECISION_FACTORS = 2000, (1 / 27, 1 / 9, 1 / 3, 1, 3)
# NBSVM has a say once the labelled posts are this many, for each class, and hold so many words.
SVM_POSTS, SVM_POSTS_A_CLASS, SVM_WORDS = 500, 50, 60_000
MOST_SVM_WEIGHTS = 1_000_000
SVM_C = 0.1  # As good here as the usual 1, and much quicker on noisy labels.


@dataclass(frozen=True)
class Member:
    """A linear model, and its scores (posts, classes) where the encoder has read what it could."""

    weights: Features | None  # On the space's features.
    table: Table  # Of its own words.
    bias: np.ndarray
    sample: np.ndarray
    out_of_fold: np.ndarray  # For the labelled posts that were held out.
    imitated_out_of_fold: np.ndarray

    def imitated_sample(self, space: Space) -> np.ndarray:
        """The sample's scores, as if its posts came later and no encoder read them."""
        if self.weights is None:
            return self.sample
        return self.sample + space.imitation_errors @ self.weights.meaning


def fit_ridge(
    space: Space,
    lesson: Lesson,
    posts: Corpus,
    codebook: np.ndarray,
    folds: Folds,
    store: VectorStore | None,
) -> Member:
    """One regression on the labelled `posts` and words, in which each class weighs the same.

    The `codebook`'s weights give the prior mean. With a `store`, the encoder reads every post.
    """
    priors = WITH_ENCODER if space.encoder else WITHOUT_ENCODER
    classes, labelled, models = len(lesson.classes), len(lesson.rows), folds.tried + 1
    features, imitated = space.features(lesson.rows, store)
    phrases = _Phrases.of(list(lesson.words))
    held = phrases.features(posts)
    wording, is_used = narrowed(features.wording)

    blocks = _design(space, lesson, replace(features, wording=wording.copy()), held, priors)
    one_hot = np.vstack([lesson.indicators, np.eye(classes)[lesson.word_labels]], dtype=np.float32)
    likelihood = likelihood_of(lesson)
    targets, precisions = likelihood.targets_of(lesson, one_hot, _precisions(lesson, folds, priors))
    meanings = blocks[2][0]
    prior = prior_mean(codebook, meanings, one_hot)
    targets -= meanings @ prior
    if labelled > MANY_POSTS:
        precisions[:labelled] *= _best_precision_factor(blocks, targets, precisions, lesson)
    dual = np.zeros((len(targets), models * classes), np.float32)
    if len(targets):  # With only a codebook, the prior is the model.
        dual = likelihood.solve(blocks, targets, precisions, lesson).reshape(dual.shape)

    # Each has a column for every class of every model, the whole model's first.
    on_wording, on_gist, on_meaning, on_phrases, bias = (
        variance * (matrix.T @ dual) for matrix, variance in blocks
    )
    on_meaning += np.tile(prior, models)
    written = wording @ on_wording + features.gist @ on_gist + held @ on_phrases + bias
    read, fast = (
        folds.out_of_fold((written + meaning @ on_meaning).reshape(labelled, models, classes))
        for meaning in (features.meaning, imitated)
    )

    widened = np.zeros((len(is_used), classes), np.float32)
    widened[is_used] = on_wording[:, :classes]
    weights = Features(widened, on_gist[:, :classes].copy(), on_meaning[:, :classes].copy())
    table, bias = phrases.weighted(on_phrases[:, :classes]), bias[0, :classes]
    sample = space.sample.times(weights)
    sample += bias
    if lesson.words:
        sample += table.scores(space.pool.sample_corpus)
    return Member(weights, table, bias, sample, read, fast)


def has_enough_for_nbsvm(lesson: Lesson, posts: Corpus) -> bool:
    enough_posts = max(SVM_POSTS, SVM_POSTS_A_CLASS * len(lesson.classes))
    return len(posts) >= enough_posts and len(posts.tokens) >= SVM_WORDS


def fit_svm(space: Space, lesson: Lesson, posts: Corpus, folds: Folds) -> Member:
    """NBSVM, on the commonest words and pairs of words of the labelled `posts`."""
    from hubbub.models.nbsvm_weights import fit_nbsvm

    classes = len(lesson.classes)
    ngrams, layers = find_ngrams(posts, 2)
    presence = count_ngrams(layers, posts.starts, len(ngrams), binary=True, dtype=np.float32)
    holders = np.bincount(presence.indices, minlength=len(ngrams))
    ngrams, kept = ngrams.keep(holders > next_highest(holders, MOST_SVM_WEIGHTS // classes))
    presence = presence[:, kept]
    fits = []
    for is_taught in folds.is_taught.T:
        own = lesson.of_posts(is_taught)
        weights = fit_nbsvm(
            presence[is_taught], own.labels, classes, C=SVM_C, post_weights=own.weights
        )[0].T
        fits.append(lesson.link.centred(weights))
    scores = np.stack([presence @ weights.astype(np.float32) for weights in fits], axis=1)
    table = Table(ngrams, fits[0])
    sample = table.scores(space.pool.sample_corpus)
    out_of_fold = folds.out_of_fold(scores)
    return Member(None, table, np.zeros(classes, np.float32), sample, out_of_fold, out_of_fold)


@dataclass(frozen=True)
class _Phrases:
    """A table with no weights that finds the labelled words and phrases, and their ids in it."""

    table: Table
    ids: np.ndarray

    @classmethod
    def of(cls, phrases: list[Phrase]) -> _Phrases:
        corpus = corpus_of(phrases)
        ngrams, layers = find_ngrams(corpus, max(map(len, phrases), default=1))
        ends = zip(phrases, corpus.starts[1:], strict=True)
        ids = [layers[len(phrase) - 1][end - 1] for phrase, end in ends]
        return cls(Table(ngrams, np.empty((len(ngrams), 0))), np.array(ids, np.int64))

    def features(self, corpus: Corpus) -> scipy.sparse.csr_matrix:
        return self.table.features(corpus)[:, self.ids] * PRESENCE

    def weighted(self, weights: np.ndarray) -> Table:
        """The table that scores a post as these weights score its `features`."""
        spread = np.zeros((len(self.table.ngrams), weights.shape[1]), np.float32)
        spread[self.ids] = weights * PRESENCE
        return replace(self.table, weights=spread)


def _design(
    space: Space, lesson: Lesson, posts: Features, held: scipy.sparse.csr_matrix, priors: Priors
) -> list[Block]:
    """A row for each labelled post, then one for each word: itself, and how its holders lean."""
    words = len(lesson.words)
    rows = len(lesson.rows) + words
    leanings = [space.leaning(phrase) for phrase in lesson.words]
    posts.wording.resize(rows, posts.wording.shape[1])
    return [
        (posts.wording, priors.wording),
        (np.vstack([posts.gist, *(priors.reach * gist for gist, _ in leanings)]), priors.gist),
        (np.vstack([posts.meaning, *(priors.reach * m for _, m in leanings)]), priors.meaning),
        (
            scipy.sparse.vstack([held, scipy.sparse.identity(words, np.float32, "csr")], "csr"),
            priors.phrase,
        ),
        (np.ones((rows, 1), np.float32), 1.0),
    ]


def _precisions(lesson: Lesson, folds: Folds, priors: Priors) -> np.ndarray:
    """(rows, models): one over each row's noise."""
    posts, words = folds.is_taught / priors.post_noise, len(lesson.words)
    if lesson.weights is not None:
        posts *= lesson.weights[:, None]
    return np.vstack([posts, np.full((words, posts.shape[1]), 1 / priors.word_noise)])


def _best_precision_factor(
    blocks: list[Block], targets: np.ndarray, precisions: np.ndarray, lesson: Lesson
) -> float:
    """What to multiply the posts' precisions by, for the least loss on the first fold."""
    trials = np.repeat(precisions[:, 1:2], len(PRECISION_FACTORS), axis=1)
    trials[: len(lesson.rows)] *= PRECISION_FACTORS
    dual = solve_ridge(blocks, targets, trials, tolerance=0.1).reshape(len(targets), -1)
    rows = np.flatnonzero(precisions[:, 1] == 0)
    scores = sum(variance * (matrix[rows] @ (matrix.T @ dual)) for matrix, variance in blocks)
    scores = np.reshape(scores, (len(rows), len(PRECISION_FACTORS), -1))
    loss = likelihood_of(lesson).loss
    losses = [loss(each, lesson.labels[rows]) for each in scores.swapaxes(0, 1)]
    return PRECISION_FACTORS[np.argmin(losses)]
