"""Cross-validate methods, and run Kober's grid: methods × labelled × unlabelled posts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold

from hubbub.errors import HubbubError
from hubbub.models.arrays import indicators
from hubbub.models.classifier import fit_texts
from hubbub.models.labels import read_labels, spread
from hubbub.models.lesson import Lesson
from hubbub.models.methods import method_named
from hubbub.progress import Progress, quietly
from hubbub.stats.metrics import confusion
from hubbub.text.column import as_texts, take_texts
from hubbub.text.corpus import Corpus, read_corpus
from hubbub.text.duplicates import duplicate_groups

CELL = ["method", "labelled", "unlabelled"]


@dataclass(frozen=True)
class LabelledPosts:
    texts: pa.LargeStringArray
    corpus: Corpus
    groups: np.ndarray  # The first row of each post's duplicates.
    labels: np.ndarray  # Class numbers, or -1; or for lists of classes, a mask (posts, classes).
    classes: list[str]
    has_label: np.ndarray

    @classmethod
    def read(cls, texts: Any, labels: Any) -> "LabelledPosts":
        """From a column of texts and labels as `TextClassifier` takes them."""
        texts = as_texts(texts)
        given = read_labels(labels, len(texts))
        classes = sorted(given.classes(), key=str)
        if len(classes) < 2:
            raise HubbubError(f"This needs labels of two classes or more, but got {len(classes)}.")
        numbers = spread(given.numbered(classes), given.rows, len(texts))
        has_label = np.isin(np.arange(len(texts)), given.rows)
        corpus = read_corpus(texts)
        groups = duplicate_groups(texts, corpus)
        return cls(texts, corpus, groups, numbers, list(map(str, classes)), has_label)

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each post's fold, stratified, or -1. Duplicates share one, so that none leaks."""
        rows = np.flatnonzero(self.has_label)
        leaders = rows[np.unique(self.groups[rows], return_index=True)[1]]
        strata = self.labels[leaders]
        if strata.ndim == 2:  # A post goes with its rarest class.
            strata = (strata / (strata.sum(axis=0) + 1)).argmax(axis=1)
        if not 2 <= count <= np.bincount(strata).max():
            raise HubbubError(
                f"Can't make {count} folds of {len(leaders):,} distinct labelled posts. It takes "
                "two folds or more, and as many posts in some class."
            )
        of_group = np.full(len(self.labels), -1)
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # On rare classes.
            for fold, (_, test) in enumerate(splitter.split(leaders, strata)):
                of_group[self.groups[leaders[test]]] = fold
        return of_group[self.groups]

    def predict(
        self,
        methods: Sequence[str],
        labelled: np.ndarray,
        unlabelled: np.ndarray,
        test: np.ndarray,
        options: dict[str, Any],
    ) -> list[np.ndarray]:
        """Each method's predictions for the rows `test`, having learned from the others."""
        rows, classes = np.append(labelled, unlabelled), list(range(len(self.classes)))
        texts, corpus = take_texts(self.texts, rows), self.corpus.take(rows).compacted()
        lesson = Lesson(classes, np.arange(len(labelled)), self.labels[labelled])
        return [
            fit_texts(method, texts, lesson, corpus=corpus, **options).likeliest(self, test)[0]
            for method in map(method_named, methods)
        ]


def cross_validate(posts: LabelledPosts, method: str, **options: Any) -> np.ndarray:
    """The confusion matrix summed over folds. `options` are `predict_out_of_fold`'s."""
    predicted = predict_out_of_fold(posts, method, **options)
    return confusion(posts.labels[posts.has_label], predicted, len(posts.classes))


def predict_out_of_fold(
    posts: LabelledPosts,
    method: str,
    *,
    folds: int = 10,
    seed: int = 0,
    progress: Progress = quietly,
    **options: Any,
) -> np.ndarray:
    """For the labelled posts, in the form of their labels. `options` are `TextClassifier`'s."""
    assigned, has_label = posts.folds(folds, seed), posts.has_label
    predicted, options = np.empty_like(posts.labels), {"seed": seed, **options}
    for fold in range(folds):
        held = assigned == fold
        masks = has_label & ~held, ~has_label & ~held, has_label & held
        labelled, unlabelled, test = map(np.flatnonzero, masks)
        (predicted[test],) = posts.predict([method], labelled, unlabelled, test, options)
        progress((fold + 1) / folds)
    return predicted[has_label]


def run_grid(
    posts: LabelledPosts,
    methods: Sequence[str],
    labelled: Sequence[int],
    unlabelled: Sequence[int],
    *,
    repeats: int = 5,
    folds: int = 10,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress = quietly,
    **options: Any,
) -> pl.DataFrame:
    """A row for each method, pair of sizes, repeat and class, with counts summed over the folds.

    A mean of the folds' F1 would be biased (Forman and Scholz 2010).
    Every method gets the same draws, and a smaller draw is part of a larger. Posts that aren't
    drawn to be labelled serve as unlabelled ones. A size is cut to what the file can give.
    """
    methods = list(dict.fromkeys(methods))
    for method in methods:  # A mistake in the last is told before the first is run.
        method_named(method)
    if min(labelled, default=0) < 1 or min(unlabelled, default=-1) < 0 or repeats < 1:
        raise HubbubError(
            "It takes a repeat or more, a labelled post or more, and no size below 0."
        )
    assigned = [posts.folds(folds, seed + repeat) for repeat in range(repeats)]
    has_label = posts.has_label
    most_labelled = has_label.sum() - max(np.bincount(a[has_label]).max() for a in assigned)
    most = len(has_label) - max(np.bincount(a[a >= 0]).max() for a in assigned)
    labelled = [int(min(size, most_labelled)) for size in labelled]
    most_unlabelled = int(most - max(labelled))
    sizes = sorted(set(product(labelled, [min(size, most_unlabelled) for size in unlabelled])))

    runs = list(product(range(repeats), range(folds)))
    # No model leaves an experiment, so each keeps even its rarest words, as in the papers.
    options = {"seed": seed, "fewest_holders": 1, **options}
    results = Parallel(n_jobs=jobs, return_as="generator")(
        delayed(_run_fold)(posts, assigned[r] == f, methods, sizes, [seed % 2**32, r, f], options)
        for r, f in runs
    )
    summed = np.zeros((repeats, len(sizes), len(methods), len(posts.classes), 3), np.int64)
    for done, ((repeat, _), counts) in enumerate(zip(runs, results, strict=True), start=1):
        summed[repeat] += counts
        progress(done / len(runs))

    rows = []
    for m, s, repeat in product(range(len(methods)), range(len(sizes)), range(repeats)):
        columns = zip(posts.classes, summed[repeat, s, m].tolist(), strict=True)
        rows += [(methods[m], *sizes[s], repeat + 1, name, *own) for name, own in columns]
    table = pl.DataFrame(rows, [*CELL, "repeat", "class", "tp", "fp", "fn"], orient="row")
    tp, fp, fn = pl.col("tp"), pl.col("fp"), pl.col("fn")
    return table.with_columns(
        f1=2 * tp / (2 * tp + fp + fn),
        precision=(tp / (tp + fp)).fill_nan(None),
        recall=tp / (tp + fn),
    )


def _run_fold(
    posts: LabelledPosts,
    held: np.ndarray,
    methods: Sequence[str],
    sizes: list[tuple[int, int]],
    seed: list[int],
    options: dict[str, Any],
) -> np.ndarray:
    """(sizes, methods, classes, 3): true positives, false positives and false negatives."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~held))
    members = indicators(posts.labels, len(posts.classes))
    drawn = order[posts.has_label[order]]
    # One post of each class comes first, so that even the smallest draw can teach them all.
    firsts = np.unique(members[drawn].argmax(axis=0)[members[drawn].any(axis=0)])
    drawn = np.append(drawn[firsts], np.delete(drawn, firsts))[: sizes[-1][0]]
    rest, test = order[~np.isin(order, drawn)], np.flatnonzero(held & posts.has_label)
    runs = (posts.predict(methods, drawn[:a], rest[:b], test, options) for a, b in sizes)
    said = np.array([[indicators(each, len(posts.classes)) for each in run] for run in runs])
    truth = members[test]
    return np.stack([said & truth, said & ~truth, ~said & truth], axis=-1).sum(axis=2)


def summarise(table: pl.DataFrame, positive: str | None = None) -> pl.DataFrame:
    """Each cell's F1 (of one class, or the mean of all): its mean and deviation over repeats."""
    chosen = table if positive is None else table.filter(pl.col("class") == positive)
    runs = chosen.group_by(*CELL, "repeat", maintain_order=True).agg(pl.col("f1").mean())
    return runs.group_by(CELL, maintain_order=True).agg(pl.col("f1").mean(), sd=pl.col("f1").std())


def learning_curves(summary: pl.DataFrame, positive: str | None = None) -> dict[str, Any]:
    """A Vega-Lite chart of F1 by labelled posts, with a panel for each unlabelled size."""
    f1, sd = pl.col("f1"), pl.col("sd").fill_null(0)
    points = summary.with_columns(low=(f1 - sd).clip(0, 1), high=(f1 + sd).clip(0, 1))
    measure = "Macro-F1" if positive is None else f"F1 of {positive}"
    y = {"type": "quantitative", "scale": {"zero": False}, "title": measure}
    bars = {"y": {"field": "low", **y}, "y2": {"field": "high"}}
    return {
        "data": {"values": points.to_dicts()},
        "title": {"text": "Learning curves", "subtitle": "Bars: ± one deviation over repeats"},
        "facet": {"field": "unlabelled", "type": "ordinal", "title": "Unlabelled posts"},
        "columns": 3,
        "spec": {
            "width": 280,
            "height": 240,
            "encoding": {
                "x": {
                    "field": "labelled",
                    "type": "quantitative",
                    "title": "Labelled posts",
                    "scale": {"type": "log", "nice": False, "padding": 12},
                    "axis": {"values": sorted(set(summary["labelled"]))},
                },
                "color": {"field": "method", "type": "nominal", "sort": None},
            },
            "layer": [
                {"mark": {"type": "line", "point": True}, "encoding": {"y": {"field": "f1", **y}}},
                {"mark": "rule", "encoding": bars},
            ],
        },
    }
