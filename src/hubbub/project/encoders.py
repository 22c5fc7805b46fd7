"""Which sentence encoder a project uses, which tasks read with it, and how long that takes.

A task that has had an encoder never gives figures without it, or with another, unless the user
chooses so for the whole project.
"""

import os
import time
from contextlib import suppress

import numpy as np

from hubbub.encoders.checkpoint import (
    DEFAULT_ENCODER,
    EncoderError,
    fetch_encoder,
    find_encoder,
    require_encoder,
)
from hubbub.encoders.job import encoder_for
from hubbub.encoders.sentence import load_encoder
from hubbub.encoders.vectors import vector_store
from hubbub.errors import NotSavedError
from hubbub.models.methods import encoder_of, method_named
from hubbub.project.collection import Collection
from hubbub.store import editing, encoders
from hubbub.store.database import Store
from hubbub.store.outline import Outline
from hubbub.text.column import take_texts

REMEMBERED = "remembered"
MOST_TEXTS = 100_000  # In the pool of a new task that is accurate unasked.
USUAL_SECONDS = 1 / 200  # A post, until the encoder is here to be timed.
_SAMPLED, _TIMED = 2000, 100


def choose_encoder(store: Store, wanted: str | None) -> str | None:
    """The project's encoder. A name that can't be loaded is refused, and not remembered."""
    saved = store.get("encoder") or DEFAULT_ENCODER
    name = saved if wanted == REMEMBERED else os.fspath(wanted or "none")
    name = DEFAULT_ENCODER if name == "default" else name
    if name not in (saved, "none", DEFAULT_ENCODER):
        name = fetch_encoder(name).name
    if name != saved:
        encoders.set_encoder(store, name)
    return None if name == "none" else name


def task_encoder(store: Store, outline: Outline, chosen: str | None, check: bool) -> str | None:
    """The one that the task has had, or else the project's. To `check` it may mean a download."""
    name, _ = encoders.taught_with(store, outline.id)
    if name is None or chosen is None:
        return chosen
    if check:
        note_encoder(store, outline, name)
    return name


def note_encoder(store: Store, outline: Outline, used: str | None) -> None:
    """Given what a task's final model used, refuse it if that is not what the task has had."""
    name, revision = encoders.taught_with(store, outline.id)
    try:
        if used is None and name is not None:
            raise EncoderError(f"The sentence encoder {name} can't be loaded.")
        found = None if used is None else require_encoder(used, revision)
    except EncoderError as error:
        raise EncoderError(
            f"{error} {outline.name} was taught with it, and its figures would change. Connect to "
            "the internet, or put it back. To accept other figures, run "
            "`hubbub import PROJECT --encoder none`, and later `--encoder default`."
        ) from error
    if found and revision is None:
        with suppress(NotSavedError):  # A full disk stops no figure.
            encoders.record(store, outline.id, found.name, found.revision)


def uses_encoder(collection: Collection, outline: Outline) -> bool:
    """Whether the task can be accurate, and learn from its definitions."""
    if collection.encoder is None or outline.kind != "classes":
        return False
    return method_named(outline.method).uses_encoder


def is_accurate(collection: Collection, outline: Outline) -> bool:
    """The choice is kept while a published method or the lack of an encoder overrules it."""
    return outline.accurate and uses_encoder(collection, outline)


def set_accurate(collection: Collection, outline: Outline, accurate: bool) -> None:
    """Refused for a classifier that would have no encoder to read with."""
    if outline.kind == "classes":
        encoder_of(method_named(outline.method), collection.encoder, accurate)
    editing.set_accurate(collection.store, outline.id, accurate)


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
