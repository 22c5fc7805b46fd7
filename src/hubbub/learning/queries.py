"""Which posts to ask about. A strategy takes scores and returns an order."""

import numpy as np

from hubbub.errors import HubbubError
from hubbub.models.arrays import lowest
from hubbub.models.links import SOFTMAX, Link
from hubbub.models.scorer import Scorer
from hubbub.text.corpus import Corpus

DEFAULT_QUERY = "default"
QUERIES = (DEFAULT_QUERY, "random", "entropy", "margin", "most-surely", "least-surely")
SURELY_AMONG = 10  # Sharma and Bilgic weigh the evidence of ten uncertain posts for each one asked.
CANDIDATES = 300
_LABEL_NOISE = 0.7
_MOST_VARIED = 100  # Beyond a batch of this size, margin alone decides.


def checked_query(name: str) -> str:
    if name not in QUERIES:
        raise HubbubError(f"There is no query strategy {name!r}. There are: {', '.join(QUERIES)}.")
    return name


def by_margin(scores: np.ndarray, n: int, link: Link = SOFTMAX) -> np.ndarray:
    """The posts whose two likeliest classes, or one class's yes and no, are nearest."""
    return lowest(link.probability_margins(scores), n)


def by_entropy(scores: np.ndarray, n: int, link: Link = SOFTMAX) -> np.ndarray:
    return lowest(-link.entropy(scores.astype(np.float64)), n)


def evidence(scorer: Scorer, corpus: Corpus) -> np.ndarray:
    """For each post, the sum over its terms of how far each pulls its closest decision."""
    corpus = corpus.compacted()
    contrasts = scorer.link.contrasts(scorer.scores(corpus))
    total = np.zeros(len(corpus))
    for source in scorer.tables:
        table = source.for_words(corpus.vocabulary)
        terms = table.features(corpus).tocoo()
        pulls = (table.weights[terms.col] * contrasts[terms.row]).sum(axis=1)
        total += np.bincount(terms.row, np.abs(pulls * terms.data), len(corpus))
    return total


def by_information(gaps: np.ndarray, vectors: np.ndarray, n: int) -> np.ndarray:
    """Uncertain posts that are like many other uncertain posts, and unlike each other.

    `gaps` are the posts' margins. Each pick is the one whose label would most reduce the variance
    of a linear model on `vectors` over these posts, given the picks before it. Any `vectors` beyond
    the `gaps` are of posts that are being asked about already.
    """
    vectors, asked = np.split(vectors, [len(gaps)])
    shared, noise = vectors @ asked.T, _LABEL_NOISE * np.eye(len(asked), dtype=np.float32)
    covariance = vectors @ vectors.T - shared @ np.linalg.solve(asked @ asked.T + noise, shared.T)
    uncertainty = np.exp(-gaps).astype(np.float32)
    picks: list[int] = []
    for _ in range(min(n, len(gaps), _MOST_VARIED)):
        noise = covariance.diagonal() + _LABEL_NOISE
        gains = uncertainty * (covariance**2 @ uncertainty) / noise
        gains[picks] = -1
        picks.append(pick := int(gains.argmax()))
        covariance -= np.outer(covariance[pick], covariance[pick] / noise[pick])
    return np.array(list(dict.fromkeys([*picks, *lowest(gaps, n)]))[:n], np.int64)
