"""`ActiveLearner`: ask about posts and words, and learn from every answer.

An answer only changes the `Lesson`. The next question finds that it has changed, and fits the
method to it: that is the *guide*, which past 2,000 labelled posts may be of a sample of them. The
guide scores a sample of the pool. The default query takes the posts whose decisions are closest,
and of those the ones that say most about the rest; a class with few labels gets its likeliest posts
asked too. Words go by their information gain.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from hubbub.encoders.checkpoint import DEFAULT_ENCODER, Folder
from hubbub.encoders.job import EncoderStatus
from hubbub.errors import HubbubError
from hubbub.learning.answers import Answers, checked_phrase, checked_rows
from hubbub.learning.doubts import doubted
from hubbub.learning.fitting import CatchingUp, Fitting
from hubbub.learning.movement import EarlierModels, Movement
from hubbub.learning.post_choice import chosen_posts, random_posts
from hubbub.learning.preparation import Preparation
from hubbub.learning.queries import DEFAULT_QUERY, checked_query
from hubbub.learning.word_queries import WordChooser
from hubbub.models.default.model import fit_default
from hubbub.models.fit import Fit, Study, fit_nothing
from hubbub.models.lesson import Lesson, Phrase
from hubbub.models.methods import DEFAULT_METHOD, encoder_of, method_named
from hubbub.models.pool import Pool
from hubbub.models.predictor import Explanation, TextPredictor
from hubbub.text.corpus import Corpus
from hubbub.text.search import holding_phrase

_SHARE_SAMPLE = 3000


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
        self._answers = Answers(multilabel, self._method.uses_definitions)
        self.set_labels(classes, {}, {})
        self.define(definitions)
        self.accurate, encoder = accurate, encoder_of(self._method, encoder, accurate)
        self._preparation = Preparation(self._pool, encoder, cache, background, accurate)
        self._options = {"encoder": encoder, "cache": cache, "background": background}
        self._unread = Study(self._pool)
        self._catching_up = CatchingUp() if background else None
        self._last_fitting: Fitting | None = None
        self._phrase_counts: dict[Phrase, int] = {}
        self._earlier = EarlierModels()

    def __repr__(self) -> str:
        speed, answers = ", accurate" if self.accurate else "", self._answers
        return (
            f"<ActiveLearner of {self.classes} on {len(self._pool.distinct):,} distinct posts; "
            f"labelled posts: {len(answers.posts):,}, words: {len(answers.words):,}; "
            f"{self.method} method{speed}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        """What was given and taught. The models follow from it, and are fitted again."""
        pool = self._pool
        options: dict[str, Any] = {"method": self.method, "query": self.query, **self._options}
        options |= {"multilabel": self.multilabel, "accurate": self.accurate}
        return {
            "given": (pa.concat_arrays([pool.texts]), self.classes, pool.seed),
            "options": options | {"groups": np.array(pool.groups), "rows": pool.is_inside},
            "answers": self._answers,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        ActiveLearner.__init__(self, *state["given"], **state["options"])
        self._answers = state["answers"]

    @property
    def classes(self) -> list[Any]:
        return self._answers.classes

    # Answers

    def label_post(self, index: int, label: Any) -> None:
        """Label a post and its duplicates, in place of any label that they had.

        If `multilabel`, give a list; or {class: True or False}, which leaves the others unknown.
        """
        self._answers.label_post(int(checked_rows(self._pool, [index])[0]), label)

    def skip_post(self, index: int) -> None:
        """Never offer this post or its duplicates."""
        self._answers.skip(rows=checked_rows(self._pool, [index]))

    def label_word(self, word: str, label: Any) -> None:
        """Say that a word or phrase points to a class. It need not be in the pool."""
        self._answers.label_word(word, label)

    def skip_word(self, word: str) -> None:
        """Never suggest this word."""
        self._answers.skip(words=[word])

    def define(self, definitions: Mapping[Any, str] | None) -> None:
        """Replace the classes' definitions, from which the default method makes a first model."""
        self._answers.define(definitions)

    def set_labels(
        self,
        classes: Sequence[Any],
        posts: Mapping[int, Any],
        words: Mapping[str, Any],
        skipped_posts: Iterable[int] = (),
        skipped_words: Iterable[str] = (),
    ) -> None:
        """Replace the classes and every label. `posts` are best given oldest first."""
        rows, skipped = checked_rows(self._pool, posts), checked_rows(self._pool, skipped_posts)
        labelled = zip(rows.tolist(), posts.values(), strict=True)
        self._answers.replace(classes, labelled, words, skipped, skipped_words)

    def lesson(self) -> Lesson:
        """What has been taught, with posts oldest first and classes as numbers."""
        return self._answers.lesson()

    # Questions

    def next_posts(
        self, n: int = 10, exclude: Iterable[int] = (), among: np.ndarray | None = None
    ) -> list[int]:
        """Up to n posts that are worth labelling, best first, and unlike those in `exclude`.

        `among` is a mask of the only texts to choose from.
        """
        among = self._pool.is_inside if among is None else np.asarray(among, bool)
        lesson, asked, n = self.lesson(), checked_rows(self._pool, exclude), max(n, 0)
        closed = np.concatenate([lesson.rows, self._answers.skipped_posts, asked])
        if self.query == "random" or not lesson or len(self.classes) < 2 or not n:
            return random_posts(self._pool, closed, among, n).tolist()
        now = self._fitting()
        guide = now.guide()  # Calls the method's `fit`, the first time for this lesson.
        return chosen_posts(self.query, guide, now.study, lesson, closed, among, asked, n).tolist()

    def next_words(self, n: int = 7, among: np.ndarray | None = None) -> dict[Any, list[str]]:
        """For each class, up to n words that seem to point to it. `among` is as above."""
        if not self.classes:
            return {}
        phrases = (*self._answers.words, *self._answers.skipped_words)
        answered = {phrase[0] for phrase in phrases if len(phrase) == 1}
        scores = self._fitting().guide().sample_scores
        columns = self._word_chooser.suggest(scores, self.lesson(), answered, max(n, 0), among)
        return dict(zip(self.classes, columns, strict=True))

    # The model

    def _fitting(self) -> Fitting:
        """The lesson's models, each fitted when first asked for. A new label or study resets it."""
        if not self.classes:
            raise HubbubError("There are no classes yet. Name two or more.")
        lesson, now = self.lesson(), self._last_fitting
        # Until something is taught, nothing need wait for the encoder.
        study = self._preparation.study() if lesson else self._unread
        if now is None or now.lesson is not lesson or now.study is not study:
            method = self._method
            fit = method.fit if lesson and len(self.classes) > 1 else fit_nothing
            now = self._last_fitting = Fitting(fit, study, lesson, is_slow=method.slows_with_labels)
        return now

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
        scorer = self._latest().scorer
        members = scorer.link.members(scorer.scores(self._share_sample))
        return members.sum(axis=0) / max(len(members), 1)

    def doubts(self, n: int = 10) -> list[tuple[int, Any, float]]:
        """Labels that the other labels argue against, worst first: (post, class, probability).

        If `multilabel`, the class is the likelier list, and the probability its surest change's.
        """
        lesson = self.lesson()
        if len(lesson.rows) < 2 * len(self.classes) or len(self.classes) < 2:
            return []
        checked = self._fitting().guide().out_of_fold
        if checked is None or len(checked.rows) < len(lesson.rows):
            checked = fit_default(self._preparation.study(), lesson, try_all_folds=True).out_of_fold
        return doubted(checked, self.classes, max(n, 0))

    def movement(self) -> Movement:
        """How much each recent run of labelled posts changed the predictions, up to 2,000 posts."""
        return self._earlier.movement(len(self._answers.posts), self._fitting)

    def word_counts(self, words: Iterable[str]) -> list[int]:
        """How many posts of the pool hold each word or phrase, counting duplicates."""
        phrases, pool = [checked_phrase(word) for word in words], self._pool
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

    def _latest(self) -> Fit:
        now = self._fitting()
        return self._catching_up.latest(now) if self._catching_up else now.model()
