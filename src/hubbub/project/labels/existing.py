"""Labels that exist already: in a column, in word lists, or in a file of spans."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Final, NamedTuple

import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.labels.classes import (
    MOST_CLASSES,
    class_key,
    class_lists,
    class_names,
    each_class,
)
from hubbub.files.labels.span_files import read_spans
from hubbub.files.labels.word_lists import read_words
from hubbub.project.collection import Collection
from hubbub.project.export_names import coders_column, is_audit_label
from hubbub.project.teaching import Teaching
from hubbub.store import editing
from hubbub.store.inputs import remember_input
from hubbub.store.label_log import (
    Label,
    Step,
    checked_word,
    counts,
    marked_spans,
    stored_spans,
    word_key,
)
from hubbub.store.outline import Outline
from hubbub.store.posts import Posts
from hubbub.store.ticks import Ticks, stored_ticks, tick_reader
from hubbub.tagging.spans import checked_spans

# As the `kind` of a row: in a table of labels, and in the Audit page's own.
AUDIT_KINDS = ["audit answer", "audit settle", "answer", "settle"]
WHY_NOT_AUDITS = (
    "Audit answers measure a model, so they never teach one; and they count only with their random "
    "draw, which stays in its project. To keep an audit, copy the project's folder."
)
TEXT_FORM: Final = (
    "NFKC"  # In it, a text's normal forms are equal, and so are no-break and plain spaces.
)
_key = lru_cache(maxsize=4 * MOST_CLASSES)(class_key)


class Given(NamedTuple):
    """A label that names its class. With no class, spans or ticks, it is a skip."""

    post: int | None = None
    word: str | None = None
    name: str | None = None
    who: str = ""
    at: str = ""
    spans: Sequence[Sequence[Any]] | None = None
    ticks: tuple[tuple[str, bool], ...] | None = None  # For each class that it speaks of.


class Taken(NamedTuple):
    added: int
    kept: int  # Labels from elsewhere that say otherwise, and stay.
    absent: int = 0  # Those whose post is not in the project, or was drawn for an audit.


class ColumnClasses(NamedTuple):
    classes: list[str]
    multilabel: bool


def classes_of_column(posts: Posts, column: str, multilabel: bool | None = None) -> ColumnClasses:
    """The task that a column calls for. By default it is multi-label if any post has several."""
    if multilabel is None:
        multilabel = class_lists(posts.column(column)).several
    found = each_class(column_labels(posts, column, multilabel))
    return ColumnClasses(found.unique().sort().to_list(), multilabel)


def column_labels(posts: Posts, column: str, multilabel: bool) -> pl.Series:
    """A column's values as class names, or lists of them; null where a post is unlabelled."""
    cells = posts.column(column)
    names = class_lists(cells).lists if multilabel else class_names(cells)
    refuse_audit_answers(posts, column)
    if (count := each_class(names).n_unique()) > MOST_CLASSES:
        raise HubbubError(f"{column!r} has {count:,} different values, too many to be labels.")
    return names


def refuse_audit_answers(posts: Posts, column: str) -> None:
    if _holds_audit_answers(posts, column):
        raise HubbubError(f"The column {column!r} holds audit answers. {WHY_NOT_AUDITS}")


def _holds_audit_answers(posts: Posts, column: str) -> bool:
    """Whether the posts came from one of Hubbub's exports, and this is its audit's column."""
    if column == "label" and {"task", "kind", "post"} <= set(posts.columns):
        return posts.column("kind").is_in(AUDIT_KINDS).any()
    return is_audit_label(column)


def labels_from_column(teaching: Teaching, column: str, who: str, replace: bool = False) -> Taken:
    """Duplicates whose labels differ get their commonest. Audit posts get none."""
    posts, source = teaching.collection.posts, f"column {column}"
    coders = [name for name in (coders_column(column), "labelled_by") if name in posts.columns]
    labels = column_labels(posts, column, multilabel := teaching.outline.multilabel)
    table = pl.DataFrame(
        {"name": labels.list.sort() if multilabel else labels, "group": posts.groups}
    )
    table = (
        table.with_columns(who=posts.column(coders[0]) if coders else None)
        .with_row_index("post")
        .filter(~teaching.collection.hidden())
        .drop_nulls("name")
        .sort(pl.len().over("group", "name"), descending=True, maintain_order=True)
        .unique("group", keep="first")
        .sort("post")
    )
    lines = table.select("post", "name", pl.col("who").fill_null(source)).iter_rows()
    if multilabel:  # The column says nothing of a class that it never names.
        ticks = ticker(each_class(labels).unique().sort().to_list() or teaching.outline.names)
        given = (Given(post, who=by, ticks=ticks(*names)) for post, names, by in lines)
    else:
        given = (Given(post, None, name, by) for post, name, by in lines)
    return record_given(teaching, given, Step(who, source), replace)


def ticker(offered: Sequence[str]) -> Callable[..., tuple[tuple[str, bool], ...]]:
    """From some classes' names to `Given.ticks`, with a blank for each other that was offered."""
    return cache(
        lambda *names: tuple((dict.fromkeys(offered, False) | dict.fromkeys(names, True)).items())
    )


def labels_from_words(
    teaching: Teaching,
    words: str | Path | Mapping[str, Sequence[str]],
    who: str,
    replace: bool = False,
) -> Taken:
    lists = words if isinstance(words, Mapping) else read_words(words, teaching.outline.names)
    remember_input(teaching.collection.store, words)
    lines = [(checked_word(word), name) for name in lists for word in lists[name]]
    seen: dict[str, str] = {}
    for word, name in lines:
        if class_key(first := seen.setdefault(word_key(word), name)) != class_key(name):
            raise HubbubError(f"{word!r} is listed under both {first} and {name}. Keep one.")
    given = (Given(None, word, name) for word, name in lines)
    return record_given(teaching, given, Step(who, "file"), replace)


def spans_from_file(teaching: Teaching, path: str | Path, who: str, replace: bool = False) -> Taken:
    texts, spans = read_spans(path, task=teaching.outline.name)
    remember_input(teaching.collection.store, path)
    found = find_posts(
        teaching.collection, pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)})
    )
    if found.null_count() == len(found):
        raise HubbubError(f"No text in {Path(path).name} is a post here. Import it as posts first.")
    posts = teaching.collection.posts
    here = (
        Given(post, spans=moved_spans(marks, text, posts.text(post)))
        for post, text, marks in zip(found, texts, spans, strict=True)
        if post is not None
    )
    taken = record_given(teaching, here, Step(who, "file"), replace)
    return taken._replace(absent=found.null_count())


def find_posts(collection: Collection, wanted: pl.DataFrame) -> pl.Series:
    """For each row, a post with its `text`, and if possible its `id` and `post`; or null.

    The text may be in another normal form, though an exact one comes first. Audit posts are never
    found.
    """
    posts = collection.posts
    here = pl.DataFrame({"text": pl.Series(posts.texts), "id": posts.ids}).with_row_index("found")
    here = here.filter(~collection.hidden())
    normal = pl.col("text").str.normalize(TEXT_FORM).alias("normal")
    here = here.with_columns(normal, post=pl.col("found").cast(pl.String))
    wanted = wanted.with_columns(normal)
    found = pl.repeat(None, len(wanted), dtype=here["found"].dtype, eager=True)
    for others, text in product((["id", "post"], ["id"], ["post"], []), ("text", "normal")):
        keys = [text, *others]
        if set(keys) <= set(wanted.columns):
            firsts = here.join(wanted, on=keys, how="semi").group_by(keys).agg(pl.min("found"))
            matched = wanted.join(firsts, on=keys, how="left", maintain_order="left")
            found = found.fill_null(matched["found"])
    return found


def moved_spans(spans: Sequence[Sequence[Any]], text: str, onto: str) -> Sequence[Sequence[Any]]:
    """Spans of a text, as offsets into the same text in another normal form."""
    if text == onto:
        return spans
    checked_spans([(start, end, "") for start, end, *_ in spans], text)

    def length(beginning: str) -> int:
        return len(unicodedata.normalize(TEXT_FORM, beginning))

    def moved(offset: int) -> int:
        places = range(len(onto) + 1)
        return bisect_right(places, length(text[:offset]), key=lambda at: length(onto[:at])) - 1

    return [(moved(start), moved(end), name) for start, end, name, *_ in spans]


def record_given(
    teaching: Teaching, lines: Iterable[Given], step: Step, replace: bool = False
) -> Taken:
    """Record them as one step, adding any new classes and leaving out what already stands."""
    store, posts = teaching.collection.store, teaching.collection.posts
    groups = posts.groups
    with store.writing():
        outline, standing = teaching.outline, teaching.standing()
        ids = {class_key(entry.name): entry.id for entry in outline.classes}

        def class_id(name: str) -> int:
            if (key := class_key(name)) not in ids:
                editing.add_class(store, teaching.id, name, "")
                ids[key] = teaching.outline.find(name).id
            return ids[key]

        @cache
        def numbered(ticks: tuple[tuple[str, bool], ...]) -> str:
            blanks = {class_id(name): False for name, _ in ticks}
            return stored_ticks(blanks | {class_id(name): True for name, mark in ticks if mark})

        labels, kept, read = [], 0, tick_reader(outline)
        for line in lines:
            word = None if line.post is not None else checked_word(line.word or "")
            label = Label(teaching.id, "skip", line.post, word, who=line.who, at=line.at)
            old = standing.on(label, groups)
            if old and _says_the_same(old, line, outline, read):
                continue
            if old and counts(old, outline) and not (replace or _corrects(line, step, old)):
                kept += 1
                continue
            if line.post is not None and line.spans is not None:
                marks = [(start, end, class_id(of)) for start, end, of, *_ in line.spans]
                spans = stored_spans(posts.text(line.post), marks)
                label = label._replace(action="label", spans=spans)
            elif line.ticks is not None:
                label = label._replace(action="label", ticks=numbered(line.ticks))
            elif line.name is not None:
                label = label._replace(action="label", class_id=class_id(line.name))
            labels.append(label)
        new_classes = list(ids.values())[len(outline.classes) :]
        return Taken(teaching.record(labels, step._replace(new_classes=new_classes)), kept)


def _says_the_same(old: Label, line: Given, outline: Outline, read: Callable[[str], Ticks]) -> bool:
    if line.ticks is not None:
        if old.ticks is None:
            return False
        had = dict(zip(map(_key, outline.names), read(old.ticks), strict=True))
        return all(had.get(_key(name)) == mark for name, mark in line.ticks)
    if line.spans is not None:
        theirs, ours = (
            sorted((start, end, class_key(name)) for start, end, name, *_ in spans)
            for spans in (line.spans, marked_spans(old, outline))
        )
        return old.spans is not None and theirs == ours
    if line.name is None:
        return old.action == "skip"
    if (entry := outline.counted_as(old.class_id)) is None:
        return False
    names = (entry.name, outline.numbered(old.class_id).name)  # If merged.
    return class_key(line.name) in map(class_key, names)


def _corrects(line: Given, step: Step, old: Label) -> bool:
    """A source corrects its own labels, and a dated label any that is no newer."""
    if line.at:
        return line.at >= old.at
    return step.queue in (old.queue, old.who)  # A file of labels keeps the column as `who`.
