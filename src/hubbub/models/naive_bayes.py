"""Multinomial naive Bayes that also learns from labelled words and unlabelled posts."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from hubbub.errors import HubbubError
from hubbub.models.matrix_classifier import MatrixClassifier
from hubbub.models.naive_bayes_tuning import neighbours, tuned
from hubbub.models.steps import EM_SETTINGS, STEPS, Settings, Stream, TrainingData, fit_naive_bayes


class NaiveBayes(MatrixClassifier):
    """With no arguments, add-one multinomial naive Bayes. None or NaN in y marks an unlabelled row.

    Parameters
    ----------
    steps : any of "em", "sfe" and "fm", each at most once, in the order to run them
        Expectation maximisation (Nigam et al. 2000), the semi-supervised frequency estimate (Su et
        al. 2011) and Feature Marginals (Lucas and Downey 2013).
    alpha : float
        Added to every count. SFE and FM have their own smoothing.
    binary : bool
        Presence in place of counts.
    priors : "learned" or "uniform"
    word_weight : float
        The pseudo-count that a labelled word adds to its class.
    neighbour_weight : float
        The pseudo-count, such as 5, for the fifty words found most surely beside a class's own.
    em_weight : float, "pwf1", "pwf2", "confidence" or "auto"
        What an unlabelled post weighs beside a labelled one. For L labelled and U unlabelled posts
        "pwf1" is L/U and "pwf2" L/(10 U). "confidence" is the post's highest probability.
        "auto" chooses by cross-validation on the labelled posts.
    em_iterations : int
    em_start : "labels" or "words"
        With "words", the first soft labels come from the labelled words alone, if there are any.
    sfe_smoothing : "shrunk" or "add-one"
        Towards the classes' shares of tokens, or as in the paper.
    fm_zeros : "raise", "keep" or "auto"
        For a word with no count in some class: raise the zero to a half, or keep the estimate so
        far, as the paper does. "auto" raises, unless SFE is among the steps.
    skew : float, "auto" or None
        Undersample to at most this many labelled posts of a class for each one of the rarest.
    unlabelled : a value of y, such as -1, that also marks an unlabelled row
    random_state : int, for undersampling

    Attributes
    ----------
    classes_, class_count_, class_log_prior_ : (classes,)
    feature_count_, feature_log_prob_ : (classes, words)
    em_weight_, skew_ : the values used, which is of interest after "auto"

    Examples
    --------
    >>> X = [[2, 0, 1], [0, 2, 0], [0, 1, 3], [4, 0, 0]]
    >>> model = NaiveBayes(steps=("fm",)).fit(X, ["late", "kind", None, None])
    >>> model.predict([[1, 0, 0]]).tolist()
    ['late']
    """

    _refuses_negatives = True

    def __init__(
        self,
        steps: Sequence[str] = (),
        *,
        alpha: float = 1.0,
        binary: bool = False,
        priors: str = "learned",
        word_weight: float = 50.0,
        neighbour_weight: float = 0.0,
        em_weight: float | str = "pwf1",
        em_iterations: int = 1,
        em_start: str = "labels",
        sfe_smoothing: str = "shrunk",
        fm_zeros: str = "auto",
        skew: float | str | None = None,
        unlabelled: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.steps = steps
        self.alpha = alpha
        self.binary = binary
        self.priors = priors
        self.word_weight = word_weight
        self.neighbour_weight = neighbour_weight
        self.em_weight = em_weight
        self.em_iterations = em_iterations
        self.em_start = em_start
        self.sfe_smoothing = sfe_smoothing
        self.fm_zeros = fm_zeros
        self.skew = skew
        self.unlabelled = unlabelled
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        words: Mapping[Any, Any] | None = None,
        stream: Stream | None = None,
    ) -> "NaiveBayes":
        """Learn from counts X of shape (posts, words), and `words`: {class: [column of X]}.

        `stream` stands for more unlabelled rows, which are read as they are needed.
        """
        self._validate_params()
        settings = self._settings()
        X = self._read_matrix(X, reset=True, binary=self.binary)
        labels = self._read_labels(y, X, words or ())
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        data = TrainingData(X, labels, len(self.classes_), None, sample_weight, stream)
        if words:
            data = replace(data, pseudo_counts=self._pseudo_counts(words, data))
        settings = tuned(data, settings)
        self.em_weight_, self.skew_ = settings.em_weight, settings.skew
        estimate = fit_naive_bayes(data, settings)
        self.feature_count_, self.class_count_ = estimate.counts, estimate.sizes
        # Laid out by word, as the product in every prediction needs it.
        self.feature_log_prob_ = np.asfortranarray(estimate.log_probabilities())
        self.class_log_prior_ = estimate.log_priors(self.priors)
        return self

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """log P(post, class), of shape (posts, classes)."""
        check_is_fitted(self)
        X = self._read_matrix(X, reset=False, binary=self.binary)
        return X @ self.feature_log_prob_.T + self.class_log_prior_

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_joint_log_proba(X).argmax(1)
        return self.classes_[best]

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return log_softmax(self.predict_joint_log_proba(X), axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def _pseudo_counts(self, words: Mapping[Any, Any], data: TrainingData) -> np.ndarray:
        width = self.n_features_in_
        counts = np.zeros((len(self.classes_), width))
        for label, columns in words.items():
            for column in columns:
                if not isinstance(column, Integral) or not 0 <= int(column) < width:
                    raise HubbubError(
                        f"A labelled word must be a column of X, from 0 to {width - 1}, not "
                        f"{column!r}. Look it up in the vectorizer's vocabulary_."
                    )
                counts[self.classes_.tolist().index(label), int(column)] = 1
        soft = self.neighbour_weight * neighbours(data, counts) if self.neighbour_weight else 0
        return self.word_weight * counts + soft

    def _steps(self) -> tuple[str, ...]:
        return (self.steps,) if isinstance(self.steps, str) else tuple(self.steps or ())

    def _validate_params(self) -> None:
        steps = self._steps()
        if not set(steps) <= set(STEPS) or len(set(steps)) < len(steps):
            raise HubbubError(
                f'steps must be among "em", "sfe" and "fm", each at most once, not {self.steps!r}.'
            )
        self._check("alpha", least=0)
        self._check("priors", "learned", "uniform")
        self._check("word_weight", least=0)
        self._check("em_weight", "pwf1", "pwf2", "confidence", "auto", least=0)
        self._check("neighbour_weight", least=0)
        self._check("em_iterations", least=1)
        self._check("em_start", "labels", "words")
        self._check("sfe_smoothing", "shrunk", "add-one")
        self._check("fm_zeros", "raise", "keep", "auto")
        self._check("skew", None, "auto", least=1)

    def _settings(self) -> Settings:
        values = {field.name: getattr(self, field.name) for field in fields(Settings)}
        values.update(steps=self._steps(), em_iterations=int(self.em_iterations))
        return Settings(**values)


def published_em(form: str) -> NaiveBayes:
    """`form` is one of `EM_SETTINGS`."""
    return NaiveBayes(("em",), **EM_SETTINGS[form])
