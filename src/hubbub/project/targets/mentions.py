"""Tagging a task's whole pool, and counting what was found by target and over time."""

import hashlib
import time
from pathlib import Path

import numpy as np
import polars as pl

from hubbub.cache import read_cached, write_cached
from hubbub.errors import HubbubError
from hubbub.progress import Progress
from hubbub.project.targets import tagging
from hubbub.project.targets.aliases import target_names
from hubbub.project.teaching import Teaching
from hubbub.stamps import code_stamp
from hubbub.store import periods
from hubbub.store.aliases import keys_of
from hubbub.store.posts import Posts
from hubbub.tagging.copies import carried
from hubbub.tagging.span_tagger import SpanTagger

READABLE_PERIODS = 60
TIMED_POSTS = {True: 60, False: 5000}  # By whether the tagger is the accurate one.
_FOUND = {
    "post": pl.Int64,
    "start": pl.Int64,
    "end": pl.Int64,
    "label": pl.String,
    "confidence": pl.Float32,
}


def tag_pool(teaching: Teaching, progress: Progress) -> pl.DataFrame:
    """Posts that someone marked keep their marks, and so do their duplicates."""
    model = fitted(teaching, accurate=teaching.outline.accurate)
    pool, (path, inputs) = teaching.pool(), _cache_entry(teaching)
    posts, marked = teaching.collection.posts, tagging.marked(teaching)
    answered = posts.with_duplicates(list(marked))
    rows = _with_texts(posts, pool & ~answered)
    texts = rows["text"].unique(maintain_order=True)
    found = tagging.with_words(model.find(texts, progress))
    by_text = found.with_columns(text=texts.gather(found["post"])).drop("post")
    tables = [rows.join(by_text, on="text"), _given(posts, marked, pool & answered)]
    spans = pl.concat(tables, how="diagonal_relaxed").sort("post", "start")
    positions = pl.col("label").replace_strict(
        {name: i for i, name in enumerate(teaching.outline.names)}
    )
    arrays = spans.select("post", "start", "end", "confidence", positions.cast(pl.Int16))
    kept = {column.name: column.to_numpy() for column in arrays}
    write_cached(path, inputs, [kept])
    return _mentions(teaching, kept)


def _with_texts(posts: Posts, chosen: np.ndarray) -> pl.DataFrame:
    texts = pl.Series(posts.texts).filter(chosen)
    return pl.DataFrame({"post": np.flatnonzero(chosen), "text": texts})


def _given(posts: Posts, marked: tagging.Marked, chosen: np.ndarray) -> pl.DataFrame:
    """The marks of each chosen post, which is a marked one or its duplicate."""
    origins = {posts.groups[post]: (spans, posts.text(post)) for post, spans in marked.items()}
    rows = _with_texts(posts, chosen)
    copies = rows.unique("text")
    found = [
        (post, *span)
        for post, text in copies.iter_rows()
        for span in carried(*origins[posts.groups[post]], text)
    ]
    by_text = pl.DataFrame(found, _FOUND, orient="row").join(copies, on="post").drop("post")
    return rows.join(by_text, on="text")


def current_mentions(teaching: Teaching) -> pl.DataFrame | None:
    """The last tagging, unless a mark, a class or the pool has changed since."""
    arrays = read_cached(*_cache_entry(teaching))
    return None if arrays is None else _mentions(teaching, arrays)


def fitted(teaching: Teaching, *, accurate: bool) -> SpanTagger:
    if (model := tagging.tagger(teaching, accurate=accurate)) is None:
        raise HubbubError(f"{teaching.outline.name} has no marked target yet. Mark a few first.")
    return model


def seconds_to_tag(teaching: Teaching, *, accurate: bool) -> float:
    """An estimate, from timing a sample on this machine."""
    rows, model = np.flatnonzero(teaching.pool()), fitted(teaching, accurate=accurate)
    sample = np.random.default_rng().choice(
        rows, min(len(rows), TIMED_POSTS[accurate]), replace=False
    )
    texts = teaching.collection.posts.table(sample)["text"]
    model.find(["The first call loads the tagger."])
    started = time.perf_counter()
    model.find(texts)
    return (time.perf_counter() - started) * len(rows) / max(len(sample), 1)


def by_target(mentions: pl.DataFrame, classes: list[str]) -> pl.DataFrame:
    """A row for each target and class, the most mentioned targets first."""
    counts = mentions.group_by("target", "label").agg(posts=pl.col("post").n_unique())
    totals = mentions.group_by("target").agg(target_posts=pl.col("post").n_unique())
    return (
        totals.sort(["target_posts", "target"], descending=[True, False])
        .join(pl.DataFrame({"label": classes}), how="cross", maintain_order="left_right")
        .join(counts, on=["target", "label"], how="left", maintain_order="left")
        .select("target", "label", pl.col("posts").fill_null(0), "target_posts")
    )


def over_time(
    teaching: Teaching,
    mentions: pl.DataFrame,
    target: str | None,
    period: str | None,
    zone: str,
    among: np.ndarray | None = None,
) -> pl.DataFrame:
    """A row for each period and class, over the time that the pool covers, or the posts `among`."""
    posts, among = teaching.collection.posts, teaching.pool() if among is None else among
    if target is not None:
        meant = target_names(pl.Series([target]), tagging.aliases_of(teaching))
        mentions = mentions.filter(keys_of(mentions["target"]) == keys_of(meant)[0])
    bars = periods.timeline(posts, among, period, zone, READABLE_PERIODS).drop("posts")
    tables = []
    for name in teaching.outline.names:
        times = np.sort(posts.microseconds[mentions.filter(label=name)["post"].unique().to_numpy()])
        first, last = (
            np.searchsorted(times, bars[edge].to_physical()) for edge in ("start", "end")
        )
        tables.append(bars.with_columns(label=pl.lit(name), posts=last - first))
    return pl.concat(tables).sort("start", maintain_order=True)


def surest(teaching: Teaching, mentions: pl.DataFrame, target: str | None, n: int) -> pl.DataFrame:
    """Examples of one target or of any, from different texts. The classes take turns."""
    collection, rows = teaching.collection, mentions["post"].to_numpy()
    own = mentions.with_columns(group=collection.posts.groups[rows])
    own = own.filter(pl.col("post").is_in(collection.in_sight(rows)))
    own = own if target is None else own.filter(target=target)
    own = own.sort("confidence", descending=True).unique("group", keep="first", maintain_order=True)
    return own.sort(pl.int_range(pl.len()).over("label"), maintain_order=True).head(n)


def beside_posts(found: pl.DataFrame, posts: Posts) -> pl.DataFrame:
    """A row for each target found, beside its post."""
    about = posts.table(found["post"].to_numpy()).select("time", "author", post_text="text")
    return found.with_columns(id=posts.ids.gather(found["post"])).hstack(about)


def _mentions(teaching: Teaching, arrays: dict[str, np.ndarray]) -> pl.DataFrame:
    spans = pl.DataFrame(arrays)
    texts = pl.Series(teaching.collection.posts.texts).gather(spans["post"])
    written = texts.str.slice(spans["start"], spans["end"] - spans["start"])
    return spans.select(
        *("post", "start", "end"),
        text=written,
        target=target_names(written, tagging.aliases_of(teaching)),
        label=pl.Series(teaching.outline.names).gather(spans["label"]),
        confidence="confidence",
    )


def _cache_entry(teaching: Teaching) -> tuple[Path, str]:
    collection = teaching.collection
    digest = hashlib.sha256(np.packbits(teaching.pool()).data)
    files = [part.path.name for part in collection.posts.parts]
    inputs = (
        files,
        teaching.outline.names,
        teaching.outline.accurate,
        collection.encoder,
        tagging.has_had_encoder(teaching),
        sorted(tagging.marked(teaching).items()),
        code_stamp("text", "encoders", "tagging", "project/targets"),
    )
    digest.update(ascii(inputs).encode())
    return collection.cache / f"targets-{teaching.id}", digest.hexdigest()
