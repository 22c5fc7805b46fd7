"""`ActiveLearner`: ask about posts and words, and learn from every answer."""

import operator
import os
from array import array
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from hubbub.encoders.checkpoint import DEFAULT_ENCODER, Folder
from hubbub.encoders.job import EncoderStatus
from hubbub.errors import HubbubError
from hubbub.learning.doubts import doubted
from hubbub.learning.fitting import GUIDE_POSTS, CatchingUp, Fitting
from hubbub.learning.movement import STEPS, Movement, measure_movement
from hubbub.learning.post_choice import chosen_posts, random_posts
from hubbub.learning.preparation import Preparation
from hubbub.learning.queries import DEFAULT_QUERY, checked_query
from hubbub.learning.word_queries import WordChooser
from hubbub.models.arrays import indicators
from hubbub.models.default.model import fit_default
from hubbub.models.fit import Fit, Study
from hubbub.models.labels import UNASKED, ticks_in
from hubbub.models.lesson import Lesson, Phrase, phrase_of, read_definitions
from hubbub.models.links import link_for
from hubbub.models.methods import DEFAULT_METHOD, encoder_of, method_named
from hubbub.models.pool import Pool
from hubbub.models.predictor import Explanation, TextPredictor
from hubbub.text.corpus import Corpus
from hubbub.text.search import holding_phrase

_SHARE_SAMPLE = 3000
_remembered_phrase = lru_cache(maxsize=20_000)(phrase_of)


class ActiveLearner:
    """Teach a classifier by labelling posts and words. Posts are named by position in `texts`.

    The model depends only on the pool, the labels and the seed. Duplicates are offered once and
    share a label. `method`, `encoder` and `accurate` are as in `TextClassifier`, and `query` is one
    of "default", "random", "entropy", "margin", "most-surely" and "least-surely". `definitions`,
    as {class: a sentence}, give a first model before any label. With `multilabel`, a post's label
    is a list of classes, which may be empty, and a prediction is a row of 0 and 1.

    For a workbench: `corpus` and `groups` are the texts as already read, `rows` are the only posts
    to offer, `cache` is a folder for the encoder's vectors, and with `background` teaching waits
    for neither the encoder nor a long fit. A learner is not safe to call from two threads at once.

    >>> texts = ["late again", "thanks, crew!", "two hours on hold", "lovely flight"]
    >>> learner = ActiveLearner(texts, ["bad", "good"], encoder=None)
    >>> learner.label_post(1, "good")
    >>> learner.label_word("on hold", "bad")
    >>> learner.predict(["still on hold"]).tolist()
    ['bad']
    """

    def __init__(
        self,
        texts: Any,
        classes: Sequence[Any],
        seed: int = 0,
        *,
        method: str = DEFAULT_METHOD,
        query: str = DEFAULT_QUERY,
        multilabel: bool = False,
        accurate: bool = False,
        definitions: Mapping[Any, str] | None = None,
        encoder: Folder = DEFAULT_ENCODER,
        corpus: Corpus | None = None,
        groups: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        background: bool = False,
        cache: Folder = None,
    ) -> None:
        self.method, self._method, self.query = method, method_named(method), checked_query(query)
        self.multilabel = multilabel
        self._pool = Pool(texts, seed, corpus, groups, rows)
        self._skipped: np.ndarray
        self._definitions: dict[Any, str] = {}
        self.set_labels(classes, {}, {})
        self.define(definitions)
        self.accurate, encoder = accurate, encoder_of(self._method, encoder, accurate)
        self._preparation = Preparation(self._pool, encoder, cache, background, accurate)
        self._options = {"encoder": encoder, "cache": cache, "background": background}
        self._unread = Study(self._pool)
        self._catching_up = CatchingUp() if background else None
        self._phrase_counts: dict[Phrase, int] = {}
        self._earlier: dict[Any, np.ndarray] = {}

    def __repr__(self) -> str:
        speed = ", accurate" if self.accurate else ""
        return (
            f"<ActiveLearner of {self.classes} on {len(self._pool.distinct):,} distinct posts; "
            f"labelled posts: {len(self._posts):,}, words: {len(self._words):,}; "
            f"{self.method} method{speed}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        """What was given and taught. The models follow from it, and are fitted again."""
        pool = self._pool
        options: dict[str, Any] = {
            "method": self.method,
            "query": self.query,
            "multilabel": self.multilabel,
        }
        options |= {"accurate": self.accurate, "definitions": self._defined(), **self._options}
        return {
            "given": (pa.concat_arrays([pool.texts]), self.classes, pool.seed),
            "options": options | {"groups": np.array(pool.groups), "rows": pool.is_inside},
            "taught": (self._posts, self._words, self._skipped, self._skipped_words),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        ActiveLearner.__init__(self, *state["given"], **state["options"])
        self._posts, self._words, self._skipped, self._skipped_words = state["taught"]
        self._given = self.classes, self._posts, self._words

    def label_post(self, index: int, label: Any) -> None:
        """Label a post and its duplicates, in place of any label that they had.

        If `multilabel`, give a list; or {class: True or False}, which leaves the others unknown.
        """
        (row,), answer = self._standing_for([index]).tolist(), self._answer(label, self.classes)
        self._posts.pop(row, None)
        self._posts[row] = answer
        self._forget()

    def skip_post(self, index: int) -> None:
        """Never offer this post or its duplicates."""
        self._skipped = np.append(self._skipped, self._standing_for([index]))

    def label_word(self, word: str, label: Any) -> None:
        """Say that a word or phrase points to a class. It need not be in the pool."""
        self._words[_phrase_of(word)] = _position(label, self.classes)
        self._forget()

    def skip_word(self, word: str) -> None:
        """Never suggest this word."""
        self._skipped_words.add(_phrase_of(word))

    def define(self, definitions: Mapping[Any, str] | None) -> None:
        """Replace the classes' definitions, from which the default method makes a first model."""
        texts = read_definitions(definitions, self.classes)
        by_name = {self.classes[position]: text for position, text in texts.items()}
        if by_name != self._definitions:
            self._definitions = by_name
            self._forget()

    def set_labels(
        self,
        classes: Sequence[Any],
        posts: Mapping[int, Any],
        words: Mapping[str, Any],
        skipped_posts: Iterable[int] = (),
        skipped_words: Iterable[str] = (),
    ) -> None:
        """Replace the classes and every label. `posts` are best given oldest first."""
        names = list(classes)
        if isinstance(classes, str) or len(set(names)) < len(names):
            raise HubbubError("Give the classes as a list of names, with none of them twice.")
        rows, skipped = self._standing_for(posts).tolist(), self._standing_for(skipped_posts)
        labelled = dict(
            zip(rows, (self._answer(each, names) for each in posts.values()), strict=True)
        )
        phrases = {_phrase_of(word): _position(label, names) for word, label in words.items()}
        self._skipped_words, self._skipped = set(map(_phrase_of, skipped_words)), skipped
        if (names, labelled, phrases) != getattr(self, "_given", None):
            self._forget()
        self._given = self.classes, self._posts, self._words = names, labelled, phrases

    def next_posts(
        self, n: int = 10, exclude: Iterable[int] = (), among: np.ndarray | None = None
    ) -> list[int]:
        """Up to n posts that are worth labelling, best first, and unlike those in `exclude`.

        `among` is a mask of the only texts to choose from.
        """
        among = self._pool.is_inside if among is None else np.asarray(among, bool)
        lesson, asked, n = self.lesson(), self._standing_for(exclude), max(n, 0)
        closed = np.concatenate([lesson.rows, self._skipped, asked])
        if self.query == "random" or not lesson or len(self.classes) < 2 or not n:
            return random_posts(self._pool, closed, among, n).tolist()
        now = self._fitting()
        rows = chosen_posts(self.query, now.guide(), now.study, lesson, closed, among, asked, n)
        return rows.tolist()

    def next_words(self, n: int = 7, among: np.ndarray | None = None) -> dict[Any, list[str]]:
        """For each class, up to n words that seem to point to it. `among` is as above."""
        if not self.classes:
            return {}
        answered = {
            phrase[0] for phrase in (*self._words, *self._skipped_words) if len(phrase) == 1
        }
        scores = self._fitting().guide().sample_scores
        columns = self._word_chooser.suggest(scores, self.lesson(), answered, max(n, 0), among)
        return dict(zip(self.classes, columns, strict=True))

    def scorer(self) -> TextPredictor:
        """The model of every label so far. Later labels leave it as it is."""
        return self._fitting().model().predictor

    def latest_scorer(self) -> TextPredictor:
        """`scorer()`, or an earlier one if that would keep a `background` learner waiting."""
        return self._latest().predictor

    @property
    def is_behind(self) -> bool:
        """Whether `latest_scorer()` has yet to take in some labels."""
        return self._catching_up is not None and not self._fitting().is_ready

    def predict(self, texts: Any) -> np.ndarray:
        """Each text's likeliest class; or if `multilabel`, (texts, classes) of 0 and 1."""
        return self.scorer().predict(texts)

    def predict_proba(self, texts: Any) -> np.ndarray:
        """float32 (texts, classes), in the order of `classes`."""
        return self.scorer().predict_proba(texts)

    def explain(self, text: str) -> Explanation:
        """How much each word of the text adds to each class's score."""
        return self.scorer().explain(text)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, not the labels, to one file that `hubbub.load` reads."""
        self.scorer().save(path)

    def pool_shares(self) -> np.ndarray:
        """The share of the pool put in each class, from a sample. An audit gives the true ones."""
        predicted = self._decided(self._latest().scorer.scores(self._share_sample))
        return indicators(predicted, len(self.classes)).sum(axis=0) / max(len(predicted), 1)

    def doubts(self, n: int = 10) -> list[tuple[int, Any, float]]:
        """Labels that the other labels argue against, worst first: (post, class, probability).

        If `multilabel`, the class is the likelier list, and the probability its surest change's.
        """
        if len(self._posts) < 2 * len(self.classes) or len(self.classes) < 2:
            return []
        checked = self._fitting().guide().out_of_fold
        if checked is None or len(checked.rows) < len(self._posts):
            study = self._preparation.study()
            checked = fit_default(study, self.lesson(), try_all_folds=True).out_of_fold
        return doubted(checked, self.classes, max(n, 0))

    def movement(self) -> Movement:
        """How much each recent run of labelled posts changed the predictions, up to 2,000 posts."""
        if len(self._posts) > GUIDE_POSTS:  # Each step would take a long fit.
            return Movement([], [], settled=False)

        def predict_after(count: int) -> np.ndarray:
            now = self._fitting()
            then = now if count == len(self._posts) else now.of_posts(slice(count))
            posts = then.lesson.rows.tobytes(), then.lesson.labels.tobytes()
            said = *self._words.items(), *self._definitions.items(), *self.classes
            key = hash((*posts, *said, id(now.study)))
            if key not in self._earlier:
                self._earlier = dict(list(self._earlier.items())[-3 * STEPS :])
                self._earlier[key] = self._decided(then.guide().sample_scores)
            return self._earlier[key]

        return measure_movement(len(self._posts), predict_after)

    def word_counts(self, words: Iterable[str]) -> list[int]:
        """How many posts of the pool hold each word or phrase, counting duplicates."""
        phrases, pool = [_phrase_of(word) for word in words], self._pool
        for phrase in set(phrases) - self._phrase_counts.keys():
            if len(phrase) > 1:
                count = np.count_nonzero(holding_phrase(pool.corpus, phrase) & pool.is_inside)
            else:
                count = self._word_counts[pool.corpus.vocabulary.find(list(phrase))[0]]
            self._phrase_counts[phrase] = int(count)
        return [self._phrase_counts[phrase] for phrase in phrases]

    @property
    def encoder_status(self) -> EncoderStatus:
        """Without `background`, asking makes the encoder do its work first."""
        return self._preparation.status()

    def close(self) -> None:
        """Stop any work in the background."""
        self._preparation.close()

    @cached_property
    def _word_chooser(self) -> WordChooser:
        return WordChooser(self._pool)

    @cached_property
    def _word_counts(self) -> np.ndarray:
        counts = self._pool.corpus.posts_holding(self._pool.is_inside)
        return np.append(counts, 0)  # The 0 is for -1.

    @cached_property
    def _share_sample(self) -> Corpus:
        pool, step = self._pool, len(self._pool.distinct) // 1_000_000 + 1
        rows = pool.shuffled(step * np.flatnonzero(pool.is_inside[::step]), _SHARE_SAMPLE)
        return pool.corpus.take(rows).compacted()

    def _forget(self) -> None:
        self._fitted: Fitting | None = None

    def lesson(self) -> Lesson:
        """What has been taught, with posts oldest first and classes as numbers."""
        rows, answers = np.fromiter(self._posts, np.int64), list(self._posts.values())
        if self.multilabel:
            labels = np.frombuffer(b"".join(answers), np.int8).reshape(len(rows), len(self.classes))
        else:
            labels = np.array(answers, np.int64)
        return Lesson(self.classes, rows, labels, dict(self._words), self._used_definitions())

    def _used_definitions(self) -> dict[int, str]:
        defined = self._defined() if self._method.uses_definitions else {}
        return {self.classes.index(name): text for name, text in defined.items()}

    def _defined(self) -> dict[Any, str]:
        """Those of today's classes, which `set_labels` may have changed."""
        return {name: text for name, text in self._definitions.items() if name in self.classes}

    def _latest(self) -> Fit:
        now = self._fitting()
        return self._catching_up.latest(now) if self._catching_up else now.model()

    def _fitting(self) -> Fitting:
        if not self.classes:
            raise HubbubError("There are no classes yet. Name two or more.")
        # Until something is taught, nothing need wait for the encoder.
        is_taught = self._posts or self._words or self._used_definitions()
        study = self._preparation.study() if is_taught else self._unread
        if self._fitted is None or self._fitted.study is not study:
            self._fitted = Fitting(self._method, study, self.lesson())
        return self._fitted

    def _answer(self, label: Any, classes: list[Any]) -> Any:
        """A post's class as a position, or if `multilabel`, a byte for each class."""
        if not self.multilabel:
            return _position(label, classes)
        ticks = array("b", [UNASKED if isinstance(label, Mapping) else 0]) * len(classes)
        for name, mark in ticks_in(label).items():
            ticks[_position(name, classes)] = mark
        return ticks.tobytes()

    def _decided(self, scores: np.ndarray) -> np.ndarray:
        link = link_for(self.multilabel)
        return link.decisions(link.probabilities(scores))

    def _standing_for(self, posts: Iterable[int]) -> np.ndarray:
        size = len(self._pool.texts)
        try:
            rows = list(map(operator.index, posts))
        except TypeError:
            raise HubbubError(
                f"A post is named by its position in the texts, a whole number: not {posts!r:.60}."
            ) from None
        if rows and not 0 <= min(rows) <= max(rows) < size:
            wrong = next(row for row in rows if not 0 <= row < size)
            raise HubbubError(f"There is no post {wrong}. They are numbered 0 to {size - 1}.")
        return self._pool.standing_for(rows)


def _phrase_of(word: str) -> Phrase:
    return _remembered_phrase(word) if isinstance(word, str) else phrase_of(word)


def _position(label: Any, classes: list[Any]) -> int:
    try:
        return classes.index(label)
    except ValueError:
        if isinstance(label, Iterable) and not isinstance(label, str | tuple):
            raise HubbubError(
                f"Expected one class, not {label!r:.60}. A post can have several only with "
                "multilabel=True, and a word has one."
            ) from None
        names = ", ".join(map(repr, classes))
        raise HubbubError(f"There is no class {label!r}. There are: {names}.") from None
