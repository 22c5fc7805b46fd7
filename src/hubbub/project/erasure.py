"""Erasing from everything that a project holds: its posts, its frozen models and its cache."""

import gc
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from hubbub import cache
from hubbub.bulk.cascade import Cascade
from hubbub.errors import HubbubError
from hubbub.models.predictor import ReadTexts
from hubbub.project.collection import Collection
from hubbub.project.outside.column import checksums_of
from hubbub.project.tree import Tree
from hubbub.scratch import sweep_scratch
from hubbub.store import audits, erasure, frozen
from hubbub.store.database import Store
from hubbub.store.erasure import UNFINISHED, Doomed, Erasure
from hubbub.store.outline import read_outlines
from hubbub.store.outside import outside_model
from hubbub.store.parts import list_parts
from hubbub.store.posts import Posts
from hubbub.store.tombstones import Tombstones
from hubbub.text.authors import author_keys


def preview(
    collection: Collection, rows: Iterable[int], authors: Iterable[str], duplicates: bool
) -> Erasure:
    return _doomed(collection, rows, authors, duplicates).counts


def erase(tree: Tree, rows: Iterable[int], authors: Iterable[str], duplicates: bool | None) -> int:
    total, retweets = _erase(tree.collection, rows, authors, bool(duplicates))
    finish(tree)
    if duplicates is None and len(retweets):
        keys = np.unique(tree.collection.posts.groups[retweets]).tolist()
        warnings.warn(
            f"Retweets that still hold the erased words: {len(retweets):,}. To erase them too, "
            f"call erase(posts={keys}, duplicates=True).",
            stacklevel=5,
        )
    return total


def posts_with_ids(collection: Collection, ids: Sequence[str]) -> list[int]:
    """Refuses an id that is mistyped, or could mean several posts. An erased one is no mistake."""
    posts, gone, found = collection.posts, Tombstones(collection.store), list[int]()
    for value in ids:
        rows = (posts.ids == value).arg_true().to_numpy()
        if not len(rows) and not gone.had_id(value):
            raise HubbubError(f"No post has the id {value!r}. Nothing was erased.")
        first = np.zeros(len(posts), bool)
        first[rows[:1]] = True
        if len(rows) > 1 and not erasure.with_other_rows(posts, first)[rows].all():
            raise HubbubError(
                f"Different posts have the id {value!r}, as when each file numbers its own. "
                "Nothing was erased. Find the post on Explore, and erase it there."
            )
        found += rows.tolist()
    return found


def check_authors(collection: Collection, authors: Sequence[str]) -> None:
    """Refuses a mistyped name, in the same way."""
    gone = Tombstones(collection.store)
    for name in authors:
        if not gone.authors(pl.Series([name]))[0]:
            found = preview(collection, [], [name], duplicates=True)
            if not found.total and not found.quoting:
                raise HubbubError(f"No post has the author {name!r}. Nothing was erased.")


def erase_returned(tree: Tree) -> list[str]:
    """Another choice of author column, or a corrected cell, can reveal an erased author's posts."""
    if not (gone := Tombstones(tree.collection.store)):
        return []
    names = tree.collection.posts.authors.drop_nulls().unique()
    if (returned := names.filter(gone.authors(names))).is_empty():
        return []
    erased = erase(tree, [], returned.to_list(), duplicates=False)
    return [f"Posts that proved to be an erased author's, and were erased: {erased:,}"]


def resume(tree: Tree) -> None:
    """Finish an erasure that was cut short. If that still can't be done, the project opens."""
    try:
        finish(tree)
    except (HubbubError, OSError) as error:
        warnings.warn(str(error), stacklevel=5)


def finish(tree: Tree) -> None:
    """Delete what was made from the erased posts."""
    collection = tree.collection
    if not collection.store.get(UNFINISHED):
        return
    tree.close()
    collection.forget()  # Windows won't delete a file that is still mapped.
    gc.collect()
    with collection.changing():  # On leaving, this deletes the parts that were replaced.
        is_cleared = cache.clear(collection.cache)
    sweep_scratch(collection.uploads)  # One that still waits is screened when it is imported.
    if not is_cleared:
        raise HubbubError(
            f"The posts are erased, but {collection.cache} is in use and still holds their text. "
            "Quit every Hubbub that has this project open; it is deleted at the next opening."
        )
    collection.store.unset(UNFINISHED)


def _erase(
    collection: Collection, rows: Iterable[int], authors: Iterable[str], duplicates: bool
) -> tuple[int, np.ndarray]:
    """How many went, and their retweets' keys. A `Doomed` would keep the cache mapped."""
    store = collection.store
    with collection.changing():
        posts, doomed = collection.posts, _doomed(collection, rows, authors, duplicates)
        names = [entry["name"] for entry in frozen.list_frozen(store)]
        read = _erased_and_remaining(posts, doomed) if names else ()
        models = {
            name: _forgetting(frozen.thaw(store, name), posts, doomed, *read) for name in names
        }
        before = _outside_checksums(store, posts)
        erasure.erase(store, posts, doomed, models)
        after = _outside_checksums(store, Posts(list_parts(store), collection.cache))
        # To an audit, an outside model that has lost some posts' cells is still the same model.
        for task_id in before:
            audits.follow_checksums(store, task_id, before[task_id], after[task_id])
    return doomed.counts.total, np.flatnonzero(doomed.retweets)


def _outside_checksums(store: Store, posts: Posts) -> dict[int, list[int]]:
    outlines = [*read_outlines(store), *read_outlines(store, removed=True)]
    models = {outline.id: outside_model(store, outline.id) for outline in outlines}
    return {task_id: checksums_of(posts, model) for task_id, model in models.items() if model}


def _doomed(
    collection: Collection, rows: Iterable[int], authors: Iterable[str], duplicates: bool
) -> Doomed:
    names = list(filter(None, authors))
    return erasure.find_doomed(collection.store, collection.posts, list(rows), names, duplicates)


def _erased_and_remaining(posts: Posts, doomed: Doomed) -> tuple[ReadTexts, ReadTexts]:
    handles = "@" + author_keys(pl.Series(doomed.authors, dtype=pl.String))
    erased = pl.concat([pl.Series(posts.texts).filter(doomed.going), handles])
    remaining = np.flatnonzero(~doomed.going)
    return ReadTexts.of(erased), ReadTexts(
        posts.texts.take(remaining), posts.corpus.take(remaining)
    )


def _forgetting(
    cascade: Cascade, posts: Posts, doomed: Doomed, erased: ReadTexts, remaining: ReadTexts
) -> Cascade:
    stages = cascade.forgetting(erased, remaining).stages
    return Cascade(
        tuple(replace(each, **erasure.without_erased(vars(each), posts, doomed)) for each in stages)
    )
