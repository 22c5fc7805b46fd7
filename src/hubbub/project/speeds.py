"""A task's two speeds: which it starts with, and what the accurate one reads and takes."""

import time

import numpy as np

from hubbub.encoders.checkpoint import find_encoder
from hubbub.encoders.job import encoder_for
from hubbub.encoders.sentence import load_encoder
from hubbub.encoders.vectors import vector_store
from hubbub.models.methods import method_named
from hubbub.project.collection import Collection
from hubbub.project.encoders import task_encoder
from hubbub.store.outline import Outline
from hubbub.text.column import take_texts

MOST_TEXTS = 100_000  # In the pool of a new task that is accurate unasked.
USUAL_SECONDS = 1 / 200  # A post, until the encoder is here to be timed.
_SAMPLED, _TIMED = 2000, 100


def uses_encoder(collection: Collection, outline: Outline) -> bool:
    """Whether the task can be accurate, and learn from its definitions."""
    if collection.encoder is None or outline.kind != "classes":
        return False
    return method_named(outline.method).uses_encoder


def is_accurate(collection: Collection, outline: Outline) -> bool:
    """The choice is kept while a published method or the lack of an encoder overrules it."""
    return outline.accurate and uses_encoder(collection, outline)


def is_small(collection: Collection, pool: np.ndarray) -> bool:
    return len(_distinct(collection, pool)) <= MOST_TEXTS


def reading_seconds(collection: Collection, outline: Outline, pool: np.ndarray) -> float:
    """How long the encoder would take, behind the page, over the posts that it has yet to read."""
    rows = _distinct(collection, pool)
    sample = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLED), replace=False)
    texts = take_texts(collection.posts.texts, sample).to_pylist()
    name = task_encoder(collection.store, outline, collection.encoder, check=False)
    if not texts or name is None:
        return 0.0
    if (checkpoint := find_encoder(encoder_for(name, texts))) is None:
        return len(rows) * USUAL_SECONDS
    is_new = ~vector_store(checkpoint, collection.cache).holds(texts)
    if not is_new.any():
        return 0.0
    timed, encoder = [texts[at] for at in np.flatnonzero(is_new)[:_TIMED]], load_encoder(checkpoint)
    started = time.perf_counter()
    encoder.post_vectors(timed, spare_cores=1)
    return float(len(rows) * is_new.mean() * (time.perf_counter() - started) / len(timed))


def _distinct(collection: Collection, pool: np.ndarray) -> np.ndarray:
    """One of the pool's rows for each group of duplicates."""
    rows, chosen = np.flatnonzero(pool), np.full(len(pool), -1, np.int32)
    chosen[collection.posts.groups[rows]] = rows
    return chosen[chosen >= 0]
