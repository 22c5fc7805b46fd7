"""The default classifier's quality, point by point: the figures in docs/classifier.md.

    python benchmarks/quality.py                      # everything: about an hour on two cores
    python benchmarks/quality.py speeds rare --split 1

Split 0 is for reporting, and the others for tuning. `--cache FOLDER` keeps the encoder's vectors.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import patch

import analyst
import numpy as np
import peers
import polars as pl
from common import DATA, posts, print_table
from quality_whole import whole_sets
from sklearn.metrics import f1_score, log_loss

from hubbub import ActiveLearner
from hubbub.models.default import members, model, one_class, self_training
from hubbub.models.pool import SAMPLE_POSTS
from hubbub.text.tokens import words_of

PEERS = {"TF-IDF": peers.Tfidf, "DUALIST": peers.Dualist, "MiniLM": peers.MiniLM}
# No setting was ever chosen on these.
UNSEEN = [
    *("tweeteval_hate", "tweeteval_irony", "crisislex_t26:relevance", "airline:reason", "cr"),
    "mpqa",
]
TAUGHT_IN = ["english", "spanish"]
PRIORS = members.WITH_ENCODER
WITHOUT = {
    "self-training": (self_training, "MOST_SHARE", 0),
    "the second shift": (one_class, "MOST_SHIFT", 0),
    "wording": (members, "WITH_ENCODER", replace(PRIORS, wording=0)),
    "gist": (members, "WITH_ENCODER", replace(PRIORS, gist=0)),
    "a word's reach": (members, "WITH_ENCODER", replace(PRIORS, reach=0)),
    "the limit on reading": (model.DefaultFit, "_least_margin", lambda fit: np.inf),
}


class Bench:
    def __init__(self, options):
        self.split, self.seeds, self.cache = options.split, options.seeds, options.cache
        self.sets = options.sets
        self.task, self.maker = lru_cache(1)(self._task), lru_cache(4)(self._maker)

    def _task(self, name):
        return analyst.load(name, split=self.split)

    def folder(self, name):
        return self.cache / name.replace(":", "_")

    def _maker(self, name, **options):
        """Makes learners for one pool. Each seed's is wiped and used again, to save its set-up."""
        learners = {}

        def make(texts, classes, seed, definitions=None):
            seed = seed if len(texts) > SAMPLE_POSTS else 0  # Any other would study the same posts.
            if seed not in learners:
                folder = self.folder(name)
                learners[seed] = ActiveLearner(texts, classes, seed, cache=folder, **options)
            learners[seed].set_labels(classes, {}, {})
            learners[seed].define(definitions)
            return learners[seed]

        return make

    def taught(self, make, task, minutes=15, seeds=None, **habits):
        for seed in range(seeds or self.seeds):
            yield analyst.teach(make, task, 60 * minutes, seed, **habits)

    def score(self, make, task, **settings):
        return np.mean([macro_f1(each, task) for each in self.taught(make, task, **settings)])

    def both_speeds(self, make, task, **settings):
        """The fast model's macro-F1, and the accurate one's that holds it."""
        models = (learner.scorer() for learner in self.taught(make, task, **settings))
        return np.mean([[macro_f1(m.fast(), task), macro_f1(m, task)] for m in models], axis=0)


def macro_f1(model, task):
    return f1_score(task.test_labels, list(model.predict(task.test)), average="macro")


def show(header, rows, mean=True):
    if mean:
        rows = [*rows, ["mean", *np.mean([row[1:] for row in rows], axis=0)]]
    cells = [[f"{x:.3f}" if isinstance(x, float) else x for x in row] for row in rows]
    print_table(header, cells)
    print()


def noted(row):
    print(*row, file=sys.stderr, flush=True)
    return row


def speeds(bench, name):
    """Macro-F1 by an analyst's minutes."""
    task, make, row = bench.task(name), bench.maker(name, accurate=True), {}
    for minutes in (5, 15, 60):
        fast, accurate = bench.both_speeds(make, task, minutes=minutes)
        row |= {f"fast, {minutes}": fast, f"accurate, {minutes}": accurate}
    return dict(sorted(row.items(), key=lambda column: column[0].startswith("accurate")))


def codebook(bench, name):
    """The accurate model from a cold start: with definitions, none, or each under another class.

    Nothing in a cold start is random, so there is one run.
    """
    path = DATA / "codebooks.json"
    if not (right := path.exists() and json.loads(path.read_bytes()).get(name)):
        return {}
    swapped = dict(zip(right, np.roll(list(right.values()), 1).tolist(), strict=True))
    task, make, row = bench.task(name), bench.maker(name, accurate=True), {}
    for kind, definitions, times in [
        ("right", right, (0, 5, 15)),
        ("none", None, (5, 15)),
        ("swapped", swapped, (15,)),
    ]:
        for minutes in times:
            defined = partial(make, definitions=definitions)
            row[f"{kind}, {minutes}"] = bench.score(
                defined, task, minutes=minutes, seeds=1, cold=True
            )
    return row


def habits(bench, name):
    """At 15 minutes: the accurate model with other habits and its probabilities; no encoder."""
    task, make = bench.task(name), bench.maker(name, accurate=True)
    errors = np.mean([miscalibration(each, task) for each in bench.taught(make, task)], axis=0)
    return {
        "no words": bench.score(make, task, words=False),
        "10% wrong": bench.score(make, task, errors=0.1),
        "no encoder": bench.score(bench.maker(name, encoder=None), task),
        "calibration error": errors[0],
        "log loss": errors[1],
    }


def ablation(bench, name):
    """The accurate model at 15 minutes, without each step."""
    task, make = bench.task(name), bench.maker(name, accurate=True)
    row = {"nothing": bench.score(make, task)}
    for step, change in WITHOUT.items():
        with patch.object(*change):
            row[step] = bench.score(make, task)
    return row


def label_noise(bench, name):
    """With the whole pool labelled, with and without choosing how far a label is trusted."""
    task, random, row = bench.task(name), np.random.default_rng(0), {}
    classes = sorted(set(task.pool_labels))
    shuffled = random.permutation(task.pool_labels).tolist()
    is_noise = random.random(len(shuffled)) < 0.3
    noisy = np.where(is_noise, shuffled, task.pool_labels).tolist()
    for kind, labels in {"clean": task.pool_labels, "30% shuffled": noisy}.items():
        for step, most in {"chosen": members.MANY_POSTS, "fixed": np.inf}.items():
            learner = bench.maker(name, accurate=True)(task.pool, classes, 0)
            learner.set_labels(classes, dict(enumerate(labels)), {})
            with patch.object(members, "MANY_POSTS", most):
                row[f"{kind}, {step}"] = macro_f1(learner, task)
    return row


def miscalibration(learner, task):
    """The mean gap between confidence and accuracy, in ten bins; and log loss."""
    chances = learner.predict_proba(task.test).astype(np.float64)
    chances /= chances.sum(axis=1, keepdims=True)
    truth = np.searchsorted(learner.classes, task.test_labels)
    confidence = chances.max(axis=1)
    bins = np.minimum(10 * confidence, 9).astype(int)
    gaps = np.bincount(bins, confidence - (chances.argmax(axis=1) == truth))
    return np.abs(gaps).sum() / len(truth), log_loss(truth, chances)


def others(bench, name):
    """The peers' macro-F1 at 15 minutes, over five seeds."""
    return {peer: bench.score(make, bench.task(name), seeds=5) for peer, make in PEERS.items()}


def languages(bench):
    """Macro-F1 at 15 minutes on each language of xlmt_sentiment."""
    rows = []
    for language in sorted(set(posts("xlmt_sentiment")["language"])):
        task = bench.task(name := f"xlmt_sentiment:label:language={language}")
        rows.append(noted([language, *bench.both_speeds(bench.maker(name, accurate=True), task)]))
    show(["language", "fast", "accurate"], rows)


def transfer(bench):
    """Taught 200 English and Spanish posts of a pool in eight languages, on the six others."""
    table = posts("xlmt_sentiment")
    table = table[np.random.default_rng(bench.split).permutation(len(table))]
    pool, test = table[:6000], table[6000:].filter(~pl.col("language").is_in(TAUGHT_IN))[:3000]
    task = analyst.Task(*(part[x].to_list() for part in (pool, test) for x in ("text", "label")))
    classes, readable = sorted(set(task.pool_labels)), pool["language"].is_in(TAUGHT_IN)
    scores = []
    for seed in range(bench.seeds):
        learner = bench.maker("transfer", accurate=True)(task.pool, classes, 0)
        rows = np.random.default_rng(seed).permutation(readable.arg_true())[:200].tolist()
        learner.set_labels(classes, {row: task.pool_labels[row] for row in rows}, {})
        scores.append([macro_f1(learner.scorer().fast(), task), macro_f1(learner, task)])
    show(["fast", "accurate"], [np.mean(scores, axis=0).tolist()], mean=False)


def rare(bench):
    """Fifteen minutes from one word, or from the first hit of one search, and no other example."""
    random = np.random.default_rng(bench.split)
    news = posts("reuters").unique("text", maintain_order=True)
    is_corn = news["topics"].fill_null("").str.split(" ").list.contains("corn")
    tweets = posts("semeval2017_sentiment")["text"].unique(maintain_order=True)
    crisis = posts("crisislex_t26").unique("text", maintain_order=True)
    floods = crisis.filter(pl.col("event").str.contains("(?i)flood"), relevance="related")
    floods = floods["text"].gather(random.permutation(len(floods))[: len(tweets) // 999])
    problems = [
        ("corn", news["text"], is_corn.to_numpy()),
        ("flood", pl.concat([tweets, floods]), np.arange(len(tweets) + len(floods)) >= len(tweets)),
    ]
    rows = []
    for word, texts, is_member in problems:
        order = random.permutation(len(texts))
        texts, labels = (
            texts.gather(order).to_list(),
            np.where(is_member[order], "yes", "no").tolist(),
        )
        cut = len(texts) * 2 // 3
        task, blank = (
            analyst.Task(texts[:cut], labels[:cut], texts[cut:], labels[cut:]),
            bench.maker(word),
        )
        hits = [row for row, text in enumerate(task.pool) if word in words_of(text)]

        def from_word(texts, classes, seed, blank=blank, word=word):
            learner = blank(texts, classes, seed)
            learner.label_word(word, "yes")
            return learner

        def from_search(texts, classes, seed, blank=blank, hits=hits, task=task):
            learner = blank(texts, classes, seed)
            for row in np.random.default_rng(seed).permutation(hits):
                learner.label_post(row, task.pool_labels[row])
                if task.pool_labels[row] == "yes":
                    break
            return learner

        for start, make in [("word", from_word), ("search", from_search)]:
            figures = []
            for learner in bench.taught(make, task, cold=True):
                found = f1_score(
                    task.test_labels, list(learner.predict(task.test)), pos_label="yes"
                )
                figures.append([np.sum(learner.lesson().labels == 1), found])
            found, score = np.mean(figures, axis=0)
            share = f"{task.pool_labels.count('yes'):,} of {cut:,}"
            rows.append(noted([word, share, start, f"{found:.0f}", score]))
    show(["class", "posts in the pool", "start", "posts found", "F1"], rows, mean=False)


def large_pool(bench):
    """Macro-F1 at 15 minutes on semeval2017_sentiment, by the size of the pool."""
    table = posts("semeval2017_sentiment").unique("text", maintain_order=True)
    table = table.filter(pl.col("split") != "test")
    table = table[np.random.default_rng(bench.split).permutation(len(table))]
    texts, labels, rows = table["text"].to_list(), table["label"].to_list(), []
    for size in (6000, len(texts) - 5000):
        task = analyst.Task(texts[:size], labels[:size], texts[-5000:], labels[-5000:])
        rows.append(noted([f"{size:,}", bench.score(bench.maker("large"), task)]))
    show(["pool", "macro-F1"], rows, mean=False)


def whole(bench):
    """Trained on every label."""
    whole_sets(bench.split, bench.folder)


def set_by_set(bench, points):
    """One set at a time, so that its learners serve every point."""
    found = {point: {} for point in points}
    for name in bench.sets if points else []:
        for point in points:
            if row := point(bench, name):
                found[point][name] = row
                noted([point.__name__, name, *(f"{figure:.3f}" for figure in row.values())])
    for point, rows in found.items():
        print(point.__doc__, end="\n\n")
        for is_unseen in (False, True):
            if own := {name: row for name, row in rows.items() if (name in UNSEEN) == is_unseen}:
                header = ["set", *next(iter(own.values()))]
                show(header, [[name, *row.values()] for name, row in own.items()])


BY_SET = [speeds, codebook, habits, ablation, label_noise, others]
POINTS = {f.__name__: f for f in (*BY_SET, languages, transfer, rare, large_pool, whole)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("points", nargs="*", help=f"some of: {', '.join(POINTS)}")
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", nargs="+", default=analyst.SETS + UNSEEN)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.cache = options.cache or Path(scratch)
        options.cache.mkdir(exist_ok=True)
        asked, bench = [POINTS[name] for name in options.points or POINTS], Bench(options)
        set_by_set(bench, [point for point in asked if point in BY_SET])
        for point in (point for point in asked if point not in BY_SET):
            print(point.__doc__, end="\n\n")
            point(bench)
