"""Which of a new file's rows the project already holds, or once held and has erased."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from hubbub.files.posts import PostFile
from hubbub.store import history, identity
from hubbub.store.database import Store
from hubbub.store.history import PastImport
from hubbub.store.parts import (
    Part,
    RoleColumns,
    is_unreadable,
    list_parts,
)
from hubbub.store.tombstones import erased_posts, ghosts

NEW, ERASED = -1, -2  # What a row is, if not one of the project's posts.


@dataclass(frozen=True)
class Incoming:
    """A file on its way in."""

    source: Any
    file: PostFile
    choices: dict[str, Any] = field(default_factory=dict)  # Those that the user made.
    carried: dict[str, Any] = field(default_factory=dict)  # Those made for its last version.
    notes: Sequence[str] = ()
    keep_both: bool = False  # A row that disagrees with its post is kept beside it.
    left_out: Sequence[str] = ()  # In the project's own export, the columns that Hubbub wrote.


@dataclass
class Fates:
    """What becomes of each of the file's rows."""

    posts: np.ndarray  # The post that it is, or NEW, or ERASED.
    beside: np.ndarray  # For a NEW row that repeats one of the project's posts, that post.
    same_files: list[PastImport] = field(default_factory=list)  # Whose posts are all in the file.
    reworded: list[int] = field(default_factory=list)  # Rows whose text is not their post's.


def recognise(
    incoming: Incoming, staged: Sequence[Part], roles: RoleColumns, digest: str | None, fates: Fates
) -> None:
    """Fill in `fates` for the rows that the project holds, or once held."""
    store, file = staged[0].store, incoming.file
    imports = history.read_imports(store)
    if twin := _same_bytes(imports, digest, file, len(fates.posts)):
        end = twin.report["first_post"] + len(fates.posts)
        posts = np.arange(twin.report["first_post"], end)
        fates.posts = np.where(np.isin(posts, erased_posts(store, end)), ERASED, posts)
        fates.same_files = [twin]
        return

    # An export of several files has each one's ids and times in that file's own columns.
    theirs = {each.roles[role] for each in imports for role in ("id", "time")}
    others = [name for name in file.columns if name in theirs - {roles["id"], roles["time"]}]
    # A post may also hold this file's id or time, in a column that its own file wasn't read by.
    clues = [others, *([name] for name in (roles["id"], roles["time"]) if name)]
    new = pl.concat(identity.identities(part, roles, clues) for part in staged)
    old, erased = _known_posts(staged, roles, clues)
    # Where a post has several rows, a file corrects the one that it brought.
    namesakes = [each.number for each in imports if each.name == file.name]
    old = old.sort(~pl.col("file").is_in(namesakes), "post") if namesakes else old
    new, old = _told_apart(incoming, staged, new, old)
    pairs = identity.match(new, old, _alike(imports, file), bool(incoming.left_out))
    fates.posts[pairs["post"].to_numpy()] = pairs["post_old"].to_numpy()
    twice = new.with_columns(first=fates.posts).drop_nulls("id")
    twice = twice.select("post", pl.col("first").max().over("id", "text"))
    fates.beside[twice["post"].to_numpy()] = twice["first"].to_numpy()

    sizes = dict(old["file"].value_counts().iter_rows())
    for earlier in [] if incoming.left_out else imports:
        own = pairs.filter(file_old=earlier.number)
        if len(own) and identity.holds_all(own, sizes[earlier.number]):
            fates.same_files.append(earlier)
        elif earlier.excluded:  # Its posts don't count, so they can't stand in for these.
            rows = own["post"].to_numpy()
            fates.posts[rows], fates.beside[rows] = NEW, own["post_old"].to_numpy()
    counting = [each.number for each in imports if not each.excluded]
    _find_reworded(store, new, old.filter(pl.col("file").is_in(counting)), fates)
    gone = erased["post"].to_numpy()
    fates.posts[identity.echoes(new.filter(fates.posts == NEW), erased)] = ERASED
    fates.posts[np.isin(fates.posts, gone) | np.isin(fates.beside, gone)] = ERASED


def _find_reworded(store: Store, new: pl.DataFrame, old: pl.DataFrame, fates: Fates) -> None:
    new = new.filter((fates.posts == NEW) & (fates.beside == NEW))
    old = old.filter(~pl.col("post").is_in(pl.Series(fates.posts).implode()))
    pairs = identity.reworded(new, old, [each.number for each in fates.same_files])
    for part in list_parts(store):
        own = pairs.filter(pl.col("post_old").is_between(part.span.start, part.span.stop, "left"))
        if len(own):  # A post that was only "[deleted]" can't stand in for its text.
            texts = part.read(["text"])["text"].gather(own["post_old"] - part.first_post)
            own = own.filter(~is_unreadable(texts))
            fates.posts[own["post"].to_numpy()] = own["post_old"].to_numpy()
            fates.reworded += own["post"].to_list()


def _same_bytes(
    imports: Sequence[PastImport], digest: str | None, file: PostFile, rows: int
) -> PastImport | None:
    """An import of this very file, whose rows are its posts however they are read now."""
    for earlier in imports:
        is_same = (
            earlier.fingerprint == digest and earlier.choices.get("sheet") == file.choices.sheet
        )
        kept = earlier.report["read"] - earlier.report["rejected"]
        if digest and is_same and earlier.report["added"] == kept == rows:
            return earlier
    return None


def _known_posts(
    staged: Sequence[Part], roles: RoleColumns, clues: Sequence[Sequence[str]]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The identities of the project's posts, the erased among them; and those of the erased."""
    store = staged[0].store
    old = pl.concat(identity.identities(part, part.roles(), clues) for part in list_parts(store))
    found = ghosts(store, staged, roles)
    erased = found.join(old.drop(set(found.columns) - {"post"}, strict=False), on="post")
    living = old.filter(~pl.col("post").is_in(pl.Series(erased_posts(store, len(old))).implode()))
    return pl.concat([living, erased.select(old.columns)]).sort("post"), erased


def _told_apart(
    incoming: Incoming, staged: Sequence[Part], new: pl.DataFrame, old: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Where a file may hold any of a post's rows, in any order, their cells say which is which."""
    parts, file = list_parts(staged[0].store), incoming.file
    if incoming.left_out:
        texts = old["text"].filter(old["text"].is_duplicated())
    else:
        texts = identity.contested(
            old.filter(pl.col("text").is_in(identity.contested(new).implode()))
        )
    held = {name for part in parts for name in part.schema()} - {file.roles.text}
    columns = [name for name in file.columns if name in held]
    return (
        identity.told_apart(new, staged, texts, columns),
        identity.told_apart(old, parts, texts, columns),
    )


def _alike(imports: Sequence[PastImport], file: PostFile) -> set[int]:
    """The imports whose column of ids or times the file has too."""
    columns = set(file.columns)
    return {each.number for each in imports if columns & {each.roles["id"], each.roles["time"]}}
