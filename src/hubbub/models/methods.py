"""The registry of methods: any of them by name, and how to fit it.

A name can carry its estimator's parameters, as in "nb-fm:priors=uniform,binary=true".
"""

from collections.abc import Mapping
from itertools import permutations
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from hubbub.errors import HubbubError

if TYPE_CHECKING:
    import pyarrow as pa

    from hubbub.models.fit import Fit, Study
    from hubbub.models.lesson import Lesson
    from hubbub.models.pool import Pool
    from hubbub.models.streams import Shards
    from hubbub.text.corpus import Corpus

DEFAULT_METHOD = "default"
_STEP_NAMES = {"em": "EM", "sfe": "SFE", "fm": "Feature Marginals"}
_BAYES, _NBSVM = "hubbub.models.naive_bayes:NaiveBayes", "hubbub.models.nbsvm:NBSVM"


class Entry(NamedTuple):
    """`method` is a `Method`'s "module:class", which is given the name as typed and the `settings`.

    It is imported only if it is wanted, since the published ones wait for scikit-learn.
    """

    summary: str
    method: str
    settings: Mapping[str, Any] = {}


def _on_counts(summary: str, estimator: str, **parameters: Any) -> Entry:
    """A scikit-learn estimator on counts of words, which has `coef_` or is a naive Bayes."""
    settings = {"estimator": estimator, "parameters": parameters}
    return Entry(summary, "hubbub.models.published:PublishedMethod", settings)


def _em(summary: str, form: str) -> Entry:
    return _on_counts(summary, "hubbub.models.naive_bayes:published_em", form=form)


METHODS = {
    DEFAULT_METHOD: Entry("The best for most tasks", "hubbub.models.default.model:DefaultMethod"),
    "nb": _on_counts("Multinomial naive Bayes", _BAYES, steps=()),
    **{
        "-".join(["nb", *steps]): _on_counts(
            "Naive Bayes with " + ", then ".join(map(_STEP_NAMES.__getitem__, steps)),
            _BAYES,
            steps=steps,
        )
        for length in (1, 2, 3)
        for steps in permutations(_STEP_NAMES, length)
    },
    "nb-em-settles": _em("One round of EM from the labelled words, as in DUALIST", "settles"),
    "nb-em-su": _em("Ten rounds of EM, each post weighed by its confidence", "su"),
    "nb-em-lucas": _em("Fifteen rounds of EM at a weight of 0.2", "lucas"),
    "nb-em-pwf1": _em("One round of EM in which the pool weighs as much as the labels", "pwf1"),
    "nb-em-pwf2": _em("One round of EM in which the pool weighs a tenth of the labels", "pwf2"),
    "nbsvm": _on_counts("An SVM on naive Bayes' ratios of words and pairs", _NBSVM),
    "nb-lr": _on_counts(
        "Logistic regression on naive Bayes' ratios of words and pairs", _NBSVM, loss="logistic"
    ),
    "nb-lr-tfidf": _on_counts("The same on TF-IDF", _NBSVM, loss="logistic", features="tfidf"),
    # With Wang and Manning's C.
    "svm": _on_counts(
        "A plain linear SVM on words and pairs", "sklearn.svm:LinearSVC", C=0.1, random_state=0
    ),
    "logistic": _on_counts(
        "Plain logistic regression on words and pairs",
        "sklearn.linear_model:LogisticRegression",
        max_iter=300,
    ),
    "bernoulli": _on_counts("Bernoulli naive Bayes on words", "sklearn.naive_bayes:BernoulliNB"),
}


class Method(Protocol):
    @property
    def title(self) -> str:
        """What a report calls a classifier of this method."""

    @property
    def uses_encoder(self) -> bool: ...

    @property
    def uses_unlabelled(self) -> bool: ...

    @property
    def uses_definitions(self) -> bool: ...

    @property
    def slows_with_labels(self) -> bool:
        """Whether thousands of labels take too long to fit between two questions."""

    def pool_of(
        self,
        texts: "pa.LargeStringArray",
        lesson: "Lesson",
        seed: int,
        corpus: "Corpus | None" = None,
        shards: "Shards | None" = None,
    ) -> "Pool":
        """The pool for a single fit. `shards` are more unlabelled posts than memory holds."""

    def fit(self, study: "Study", lesson: "Lesson") -> "Fit":
        """The lesson's rows must be those that stand for their duplicates in the study's pool."""


def encoder_of(method: Method, encoder: Any, accurate: bool) -> Any:
    """The encoder that this method will use, if it uses any."""
    used = encoder if method.uses_encoder else None
    if accurate and used is None:
        raise HubbubError(
            "An accurate model has the sentence encoder read the posts, so it needs an encoder, "
            f"and the {DEFAULT_METHOD} method."
        )
    return used


def method_named(name: Any) -> Method:
    """Raises HubbubError for a wrong name or parameter.

    >>> method_named("nb-em-fm:alpha=0.1").estimator()
    NaiveBayes(alpha=0.1, steps=('em', 'fm'))
    """
    method = str(name).partition(":")[0]
    if not isinstance(name, str) or method not in METHODS:
        raise HubbubError(f"There is no method {name!r:.60}. Choose from: {', '.join(METHODS)}.")
    entry = METHODS[method]
    return resolve_name(entry.method)(name, **entry.settings)
