"""What one task says of the posts, and what it was taught, as tables."""

import json
from collections.abc import Callable

import numpy as np
import polars as pl

from hubbub.models.columns import class_column, indicator_columns, probability_columns
from hubbub.project.export_names import TaskColumns
from hubbub.project.state import NO_CLASS, State, assign
from hubbub.store.label_log import Standing, marked_spans
from hubbub.store.outline import Outline
from hubbub.store.posts import Posts
from hubbub.store.ticks import by_name, tick_reader

Results = Callable[[slice], pl.DataFrame]  # From a range of posts to their columns.
LABEL_COLUMNS = {
    "task": pl.String,
    "kind": pl.String,  # post, spans or word; and in a whole project's table task, class or alias
    "post": pl.Int64,
    "id": pl.String,
    "text": pl.String,
    "label": pl.String,  # Null for a skip. JSON for a list of classes, or [[start, end, class]]
    "labelled_by": pl.String,
    "labelled_at": pl.String,
}


def task_labels(posts: Posts, outline: Outline, standing: Standing) -> pl.DataFrame:
    """Labels of a removed class are left out, until it is restored."""
    names: dict[int | None, str | None] = {None: None}
    names |= {class_id: outline.classes[at].name for class_id, at in outline.positions.items()}
    rows: list[tuple] = []
    ticks = tick_reader(outline)
    for label in [*standing.posts.values(), *standing.words.values()]:
        if label.class_id not in names:
            continue
        kind, name, post = "post", names[label.class_id], label.post
        if label.spans is not None:
            spans = [span[:3] for span in marked_spans(label, outline)]
            kind, name = "spans", json.dumps(spans, ensure_ascii=False)
        if label.ticks is not None:
            name = json.dumps(by_name(outline.names, ticks(label.ticks)), ensure_ascii=False)
        if post is None:
            rows.append((outline.name, "word", None, None, label.word, name, label.who, label.at))
        else:
            text = posts.texts[post].as_py()
            rows.append(
                (outline.name, kind, post, posts.ids[post], text, name, label.who, label.at)
            )
    return pl.DataFrame(rows, schema=LABEL_COLUMNS, orient="row")


def task_results(state: State) -> Results:
    posts, names, classes = state.posts, TaskColumns.of(state.outline.name), state.outline.names
    indicator, probability = names.prefixes
    predictor, pool, labelled = state.predictor, state.pool, state.taught.labeller(posts.groups)
    coders = {group: label.who for group, label in state.standing.posts.items()}
    link = state.outline.link

    def results(span: slice) -> pl.DataFrame:
        inside, labels = pool[span], labelled(span)
        predicted = np.full(labels.shape, NO_CLASS)
        probabilities = np.zeros((len(inside), len(classes)), np.float32)
        if predictor is not None:
            rows = span.start + np.flatnonzero(inside)
            probabilities[inside] = predictor.probabilities(posts, rows)
            predicted[inside] = link.decisions(probabilities[inside])
        groups = pl.Series(posts.groups[span])
        who = groups.replace_strict(coders, default=None, return_dtype=pl.String)
        assigned = assign(inside, labels, predicted)
        given = class_column(names.label, classes, labels)
        return pl.DataFrame(
            [
                class_column(names.assigned, classes, assigned),
                *indicator_columns(indicator, classes, assigned),
                class_column(names.prediction, classes, predicted),
                *probability_columns(probability, classes, probabilities, predicted),
                given,
                who.set(given.is_null(), None).alias(names.labelled_by),
            ]
        )

    return results
