"""Replay teaching on labelled posts, to see what each method and query strategy buys a minute."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.learning.learner import ActiveLearner
from hubbub.learning.queries import DEFAULT_QUERY, checked_query
from hubbub.learning.word_queries import information_gain, words_and_holders
from hubbub.models.arrays import indicators, lowest
from hubbub.models.labels import read_labels, spread
from hubbub.models.links import link_for
from hubbub.models.methods import DEFAULT_METHOD, method_named
from hubbub.models.predictor import ReadTexts
from hubbub.progress import Progress, quietly
from hubbub.stats.metrics import f1_by_class
from hubbub.text.column import as_texts
from hubbub.text.corpus import Corpus, read_corpus
from hubbub.text.duplicates import duplicate_groups

POST_SECONDS, WORD_SECONDS, PASS_SECONDS = 10, 3, 1
KNOWN_WORDS, OPENING_WORDS = 50, 3  # For each class.
WORDS_FOR_EACH_POST = 2
MARKS = 10  # Points on a curve.
MOST_TEST_POSTS, FEWEST_POSTS = 10_000, 30
SETTINGS = ["method", "query", "batch"]


@dataclass(frozen=True)
class Analyst:
    """Knows each post's class number, or a mask of its classes, and words that tell them apart."""

    labels: np.ndarray
    words: dict[str, int]
    errors: float = 0.0
    cold: bool = False  # Otherwise it opens with a post and a few words of each class.

    def teach(
        self, learner: ActiveLearner, pool: np.ndarray, batch: int, random: np.random.Generator
    ) -> Iterator[int]:
        """Yields the seconds that each answer will take, and gives it when resumed."""
        classes = range(len(learner.classes))

        def answer(label: int) -> Any:
            if random.random() < self.errors:
                label = (label + int(random.integers(1, len(classes)))) % len(classes)
            return learner.classes[label]

        def answers(is_member: np.ndarray) -> list[Any]:
            is_wrong = np.arange(len(classes)) == random.integers(len(classes))
            is_wrong &= random.random() < self.errors
            return [learner.classes[label] for label in np.flatnonzero(is_member ^ is_wrong)]

        def read(posts: Sequence[int], words: Sequence[str]) -> Iterator[int]:
            for post in posts:
                yield POST_SECONDS
                learner.label_post(
                    post, (answers if learner.multilabel else answer)(self.labels[post])
                )
            for word in dict.fromkeys(words):
                yield WORD_SECONDS if word in self.words else PASS_SECONDS
                if word in self.words:
                    learner.label_word(word, answer(self.words[word]))
                else:
                    learner.skip_word(word)

        pool = random.permutation(pool)
        members = indicators(self.labels[pool], len(classes))
        for label in [] if self.cold else classes:
            own_words = [word for word in self.words if self.words[word] == label]
            yield from read(pool[members[:, label]][:1].tolist(), own_words[:OPENING_WORDS])
        posts_read = 0
        while posts := learner.next_posts(batch):
            yield from read(posts, [])
            posts_read += len(posts)
            if self.words and posts_read >= 10:  # As often for any batch, so that they compare.
                columns = learner.next_words(-(-WORDS_FOR_EACH_POST * posts_read // len(classes)))
                yield from read([], [word for column in columns.values() for word in column])
                posts_read = 0


def telling_words(corpus: Corpus, labels: np.ndarray, classes: int) -> dict[str, int]:
    """The most informative words that are twice as common in one class as in any other."""
    words, holders = words_and_holders(corpus.compacted())
    members = link_for(labels.ndim == 2).outcomes(indicators(labels, classes).astype(np.float32))
    counts, sizes = (holders @ members).T, members.sum(axis=0)[:, None] + 1e-2
    second, first = np.sort(counts / sizes, axis=0)[-2:]
    owners = (counts / sizes).argmax(axis=0)
    telling = np.flatnonzero((first > 2 * second) & (owners < classes))
    best = telling[lowest(-information_gain(counts, sizes)[telling], KNOWN_WORDS * classes)]
    return {words[word]: int(owners[word]) for word in best}


def simulate(
    texts: Any,
    labels: Any,
    methods: Sequence[str] = (DEFAULT_METHOD,),
    queries: Sequence[str] = (DEFAULT_QUERY,),
    batches: Sequence[int] = (10,),
    *,
    minutes: float = 15,
    repeats: int = 3,
    words: bool = True,
    errors: float = 0.0,
    seed: int = 0,
    progress: Progress = quietly,
    **options: Any,
) -> pl.DataFrame:
    """Macro-F1 on a third of the posts that teaching never sees, at ten moments of each run.

    `labels` are as `TextClassifier` takes them, with None for a post that is never asked about.
    `options` go to `ActiveLearner`. The columns are method, query, batch, repeat, minutes and
    macro_f1.
    """
    methods = list(dict.fromkeys(methods))
    for name in methods:  # A mistake in the last is told before the first is run.
        method_named(name)
    queries = [checked_query(name) for name in dict.fromkeys(queries)]
    batches = list(dict.fromkeys(batches))
    if min(batches) < 1 or not minutes > 0:
        raise HubbubError("A batch needs one post or more, and the minutes must be above zero.")
    texts = as_texts(texts)
    given = read_labels(labels, len(texts))
    classes, known = given.classes(), given.rows
    numbers = spread(given.numbered(classes), known, len(texts))
    corpus = read_corpus(texts)
    groups = duplicate_groups(texts, corpus)
    known = known[np.unique(groups[known], return_index=True)[1]]  # No copy is taught and tested.
    if len(classes) < 2 or len(known) < FEWEST_POSTS:
        raise HubbubError(
            f"A simulation needs two classes and {FEWEST_POSTS} different labelled posts. "
            f"There are {len(classes)} and {len(known)}."
        )
    unknown = np.flatnonzero(~np.isin(groups, groups[known]))

    posts = ReadTexts(texts, corpus)
    results: list[tuple] = []
    total = repeats * len(methods) * len(queries) * len(batches) * MARKS
    for repeat, method in product(range(repeats), methods):
        shuffled = np.random.default_rng([seed, repeat]).permutation(known)
        test, pool = np.split(shuffled, [min(len(known) // 3, MOST_TEST_POSTS)])
        vocabulary = telling_words(corpus.take(pool), numbers[pool], len(classes)) if words else {}
        analyst = Analyst(numbers, vocabulary, errors)
        options |= {"corpus": corpus, "groups": groups, "rows": np.union1d(pool, unknown)}
        options["multilabel"] = given.multilabel
        learner = ActiveLearner(texts, classes, seed + repeat, method=method, **options)
        for query, batch in product(queries, batches):
            learner.query = query
            learner.set_labels(classes, {}, {}, skipped_posts=unknown.tolist())
            answers = analyst.teach(learner, pool, batch, np.random.default_rng([seed, repeat, 1]))
            due: float = next(answers)
            for mark in minutes * np.arange(1, MARKS + 1) / MARKS:
                while due <= 60 * mark:
                    due += next(answers, np.inf)
                predicted, _ = learner.scorer().likeliest(posts, test)
                score = np.nanmean(f1_by_class(numbers[test], predicted, len(classes)))
                results.append((method, query, batch, repeat, float(mark), float(score)))
                progress(len(results) / total)
    return pl.DataFrame(results, [*SETTINGS, "repeat", "minutes", "macro_f1"], orient="row")


def summarise(table: pl.DataFrame) -> pl.DataFrame:
    """The mean and the standard deviation over repeats."""
    score = pl.col("macro_f1")
    moments = table.group_by(*SETTINGS, "minutes", maintain_order=True)
    return moments.agg(score.mean(), sd=score.std().fill_null(0))


def teaching_curves(summary: pl.DataFrame) -> dict[str, Any]:
    """A Vega-Lite chart of macro-F1 by minutes, with a line for each setting."""
    score, sd = pl.col("macro_f1"), pl.col("sd")
    names = {"method": "{}", "query": "{} queries", "batch": "batches of {}"}
    varied = [name for name in SETTINGS if summary[name].n_unique() > 1] or ["method"]
    line = pl.concat_str([pl.format(names[name], name) for name in varied], separator=", ")
    points = summary.with_columns(line=line, low=(score - sd).clip(0), high=(score + sd).clip(0, 1))
    y = {"type": "quantitative", "scale": {"zero": False}, "title": "Macro-F1"}
    band = {"y": {"field": "low", **y}, "y2": {"field": "high"}}
    legend = {"orient": "right", "labelLimit": 400, "symbolOpacity": 1}
    return {
        "data": {"values": points.to_dicts()},
        "title": {"text": "Simulated teaching", "subtitle": "Bands: ± one deviation over repeats"},
        "width": 520,
        "height": 320,
        "encoding": {
            "x": {"field": "minutes", "type": "quantitative", "title": "Analyst's minutes"},
            "color": {"field": "line", "type": "nominal", "sort": None, "legend": legend},
        },
        "layer": [
            {"mark": {"type": "area", "opacity": 0.12}, "encoding": band},
            {
                "mark": {"type": "line", "point": True},
                "encoding": {"y": {"field": "macro_f1", **y}},
            },
        ],
    }
