"""Which words to ask about: those whose presence says most about the class."""

from __future__ import annotations

import numpy as np
import scipy

from hubbub.models.arrays import lowest
from hubbub.models.lesson import Lesson
from hubbub.models.pool import Pool
from hubbub.text.corpus import Corpus
from hubbub.text.ngrams import count_ngrams
from hubbub.text.stop_words import content_words
from hubbub.text.vocabulary import Kind

_MOST_OTHERS = 500  # Labelled posts from outside the sample, where a rare class's words are.


class WordChooser:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._words, self._holders = words_and_holders(pool.sample_corpus)
        self._ids = {word: position for position, word in enumerate(self._words)}

    def suggest(
        self,
        scores: np.ndarray,
        lesson: Lesson,
        answered: set[str],
        n: int,
        among: np.ndarray | None = None,
    ) -> list[list[str]]:
        """Up to n words for each class, given scores (sample, classes). None is under two.

        With a mask, they are words that mostly occur in the posts `among` it.
        """
        pool, classes = self._pool, len(lesson.classes)
        places, link = pool.places(lesson.rows), lesson.link
        # Words that go with having no class have a column too, so that they are under none.
        members = link.outcomes(link.probabilities(scores))
        certain = link.outcomes(lesson.indicators.astype(np.float32))
        members[places[places >= 0]] = certain[places >= 0]
        words, counts, sizes = self._words, self._holders @ members, members.sum(axis=0)
        is_open = np.ones(len(words), np.bool_)
        if among is not None:
            is_open = self._holders @ np.where(among[pool.sample], 1, -1) > 0
        is_open[[self._ids[word] for word in answered if word in self._ids]] = False

        is_outside = places < 0
        others = np.flatnonzero(is_outside if among is None else is_outside & among[lesson.rows])
        if len(others):
            others = others[np.argsort(lesson.rows[others])[:: -(-len(others) // _MOST_OTHERS)]]
            more, holders = words_and_holders(pool.corpus.take(lesson.rows[others]).compacted())
            more_counts = holders @ certain[others]
            ids = np.array([self._ids.get(word, -1) for word in more], np.int64)
            counts[ids[ids >= 0]] += more_counts[ids >= 0]
            new = [i for i in np.flatnonzero(ids < 0) if more[i] not in answered]
            words, counts = words + [more[i] for i in new], np.vstack([counts, more_counts[new]])
            is_open, sizes = (
                np.r_[is_open, np.ones(len(new), np.bool_)],
                sizes + certain[others].sum(axis=0),
            )

        ids = np.flatnonzero(is_open)
        counts, sizes = np.ascontiguousarray(counts[ids].T), sizes[:, None] + 1e-2
        gains, rates = information_gain(counts, sizes), counts / sizes
        best = rates.argmax(axis=0)
        if not lesson:  # With nothing to go on, deal out the commonest.
            common = ids[lowest(-counts[0], n * classes)]
            return [[words[i] for i in common[c::classes]] for c in range(classes)]
        columns = [np.flatnonzero(best == label) for label in range(classes)]
        return [[words[i] for i in ids[own[lowest(-gains[own], n)]]] for own in columns]


def information_gain(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Between each word's presence and the class, in nats.

    `counts` (classes, words) is the posts that hold each word, and `sizes` (classes, 1) all posts.
    """
    shares = sizes / sizes.sum()
    parts = counts + 1e-3 * shares, np.maximum(sizes - counts, 0) + 1e-3 * shares
    gains = [(part * np.log(part / (part.sum(axis=0) * shares))).sum(axis=0) for part in parts]
    return (gains[0] + gains[1]) / sizes.sum()


def words_and_holders(corpus: Corpus) -> tuple[list[str], scipy.sparse.csr_matrix]:
    """The words worth asking about, and which posts hold them, of shape (words, posts).

    No handle is: taught as a word, it would build an answer into any comparison of addressees.
    """
    size = len(corpus.vocabulary)
    presence = count_ngrams([corpus.tokens], corpus.starts, size, binary=True, dtype=np.float32)
    posts = np.bincount(presence.indices, minlength=size)
    is_handle = corpus.vocabulary.kinds == Kind.HANDLE
    ids = np.flatnonzero(content_words(corpus.vocabulary) & ~is_handle & (posts > 1))
    return corpus.vocabulary.take(ids).words.to_pylist(), presence[:, ids].T.tocsr()
