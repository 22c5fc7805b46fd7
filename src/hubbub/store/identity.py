"""When two rows are one post. Imports, corrections, erasures and counts all go by this.

Two rows are one post when they have the same text, nothing in them disagrees, and they have

1. the same id; or
2. the same time, to a time of day; or
3. their files in common: one file holds all of the other's texts, or nearly all of many.

A bare "thanks" in two files is otherwise two posts. A text that was edited or cleaned is known
by the rest of its row: see `reworded`.
"""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from hubbub.files.cells import as_text
from hubbub.files.escaping import Cells
from hubbub.store.database import Store
from hubbub.store.parts import ORIGINAL, ROLES, Part, RoleColumns
from hubbub.text.authors import author_keys

FIELDS = ("id", "time", "minute", "written", "author")  # `written` is the time's cell.
LONG_ID = 8  # Characters. A shorter id may be a row's number, which unrelated files share.
NEARLY_ALL, MANY_TEXTS = 0.9, 20
_DATE_HOURS = (0, 10)  # What a date with no time of day is stored as, by format 1 and since.


def versions(posts: pl.DataFrame, rows: pl.DataFrame) -> np.ndarray:
    """The `post` of each row that may be one of those posts, collected at another time.

    It has the same long id. Its text may have been edited, or its author renamed, but not both.
    """
    posts, rows = (side.with_columns(author_keys(side["author"])) for side in (posts, rows))
    posts = posts.filter(pl.col("id").str.len_bytes() >= LONG_ID)
    no_author = pl.col("author").is_null()
    found = [
        rows.join(posts, ["id", "text"], "semi"),
        rows.join(posts, ["id", "author"], "semi"),
        rows.join(posts.filter(no_author), "id", "semi"),
        rows.filter(no_author).join(posts, "id", "semi"),
    ]
    return pl.concat(found)["post"].to_numpy()


def as_typed(cells: Cells) -> Cells:
    """Less what a trip through a spreadsheet adds: a guarding apostrophe, or other line endings."""
    return (
        cells.str.strip_chars_start("'").str.replace_all("\r", "", literal=True).str.strip_chars()
    )


def particulars(part: Part, roles: RoleColumns) -> pl.DataFrame:
    """Each row's `text` and FIELDS."""
    cell = [ORIGINAL + name for name in part.schema() if name == roles["time"]]
    table = part.read([*ROLES, *cell])
    written = as_text(table[cell[0]]) if cell else pl.lit(None, pl.String)
    return table.select(
        as_typed(pl.col("text")),
        "id",
        pl.col("time").to_physical(),
        minute=pl.col("time").to_physical() // 60_000_000,
        written=written,
        author=author_keys(table["author"]),
    )


def identities(part: Part, roles: RoleColumns, clues: Sequence[Sequence[str]] = ()) -> pl.DataFrame:
    """The particulars as hashes, with each row's key as `post` and its import's as `file`.

    `member` tells the files of a folder apart, and `clue_N` stands for a row's cells in the Nth
    list of columns in `clues`, or is 0 if it has none. `row` is for `told_apart`.
    """
    names = {
        f"{role}_column": pl.lit(roles[role], pl.String).hash() for role in ("id", "time", "author")
    }
    member = pl.lit(0, pl.UInt64)
    if roles.get("file") in part.schema():
        member = pl.lit(part.read([f"{ORIGINAL}{roles['file']}"]).to_series().hash())
    return hashed(particulars(part, roles)).with_columns(
        member=member,
        row=pl.lit(0, pl.UInt64),
        post=pl.int_range(part.span.start, part.span.stop, dtype=pl.Int64),
        file=pl.lit(part.import_id, pl.Int32),
        **names,
        **{f"clue_{n}": _cells(part, columns) for n, columns in enumerate(clues)},
    )


def hashed(rows: pl.DataFrame) -> pl.DataFrame:
    hour = 3_600_000_000
    of_day = pl.col("time") % (24 * hour)
    return rows.select(
        *(pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash()) for name in rows.columns),
        is_timed=(~of_day.is_in([at * hour for at in _DATE_HOURS])).fill_null(False),
        is_long=(pl.col("id").str.len_bytes() >= LONG_ID).fill_null(False),
    )


def told_apart(
    rows: pl.DataFrame, parts: Sequence[Part], texts: pl.Series, columns: Sequence[str]
) -> pl.DataFrame:
    """The identities, with `row` standing for the cells of those that have one of these texts."""
    posts, cells = rows["post"].to_numpy(), np.zeros(len(rows), np.uint64)
    wanted = np.flatnonzero(rows["text"].is_in(texts.implode()))
    for part in parts:
        own = wanted[(posts[wanted] >= part.span.start) & (posts[wanted] < part.span.stop)]
        if len(own):
            whole = pl.select(pl.int_range(part.posts), row=_cells(part, columns))["row"]
            cells[own] = whole.to_numpy()[posts[own] - part.first_post]
    return rows.with_columns(row=cells)


def contested(rows: pl.DataFrame) -> pl.Series:
    """The texts of rows that their particulars don't tell apart."""
    return rows["text"].filter(rows.select("text", "id", "time").hash_rows().is_duplicated())


def reworded(new: pl.DataFrame, old: pl.DataFrame, versions: Collection[int]) -> pl.DataFrame:
    """Among rows that `match` left over, each `post` that is a `post_old` with another text.

    They have one time of day, and one long id; or one author, if the file is a later version of
    that import, as it is of `versions`.
    """
    found = []
    for key, among in [("id", pl.col("is_long")), ("author", pl.col("file").is_in(list(versions)))]:
        keys = [key, "minute"]
        others = old.filter(among, "is_timed", pl.col(key).is_in(new[key].implode()))
        others = others.filter(pl.col("text").n_unique().over(keys) == 1)
        others = others.unique(keys, keep="first")
        pairs = new.join(others, on=keys, suffix="_old", coalesce=False)
        pairs = pairs.filter(pl.col("post_old").is_unique(), agree())
        found.append(pairs.select("post", "post_old"))
        new = new.filter(~pl.col("post").is_in(pairs["post"].implode()))
        old = old.filter(~pl.col("post").is_in(pairs["post_old"].implode()))
    return pl.concat(found)


def match(
    new: pl.DataFrame, old: pl.DataFrame, alike: Collection[int], is_export: bool
) -> pl.DataFrame:
    """One-to-one pairs: a new row's `post`, and the `post_old` and `file_old` that it repeats.

    Of equal old rows the first is taken. `alike` are the imports whose column of ids or times the
    new file has too, whichever way it is read. In the project's own export, a row with all of an
    old row's cells is that row.
    """
    sizes, everything = dict(old["file"].value_counts().iter_rows()), len(old)
    old = old.filter(pl.col("text").is_in(new["text"].implode()))
    found = _pairs(new.filter(pl.col("row") != 0, is_export), old, ["row"], agree())
    rest, others = _unpaired(new.drop_nulls("id"), old, found)
    found = pl.concat([found, _pairs(rest, others, ["id"], pl.col("is_long") | ~_differ("time"))])
    for keys in (["time", "author"], ["time"]):
        rest, others = _unpaired(new, old, found)
        found = pl.concat([found, _pairs(rest.filter("is_timed"), others, keys, agree())])

    is_comparable = pl.col("file_old").is_in(list(alike)) | (_is_bare("") & _is_bare("_old"))
    for file, size in [(None, everything), *sizes.items()]:
        rest, others = _unpaired(new, old, found)
        if rest.is_empty() or others.is_empty():
            break
        own = found if file is None else found.filter(file_old=file)
        others = others if file is None else others.filter(file=file)
        if len(own) + len(others) < NEARLY_ALL * min(size, len(new)):
            continue
        gained_ids = _is_bare("_old") & (MANY_TEXTS <= size <= len(new))
        more = _by_text(rest, others, agree() & (is_comparable | gained_ids))
        if holds_all(pl.concat([own, more]), min(size, len(new))):
            found = pl.concat([found, more])
    return found


def holds_all(pairs: pl.DataFrame, rows: int) -> bool:
    """Whether these pairs account for a file of so many rows, give or take a few edits."""
    is_nearly_all = len(pairs) >= NEARLY_ALL * rows and pairs["text"].n_unique() >= MANY_TEXTS
    return len(pairs) == rows or is_nearly_all


def echoes(new: pl.DataFrame, erased: pl.DataFrame) -> np.ndarray:
    """The new rows that could be an erased post. Here the benefit of the doubt goes to erasure."""
    same = {name: (pl.col(name) == pl.col(f"{name}_old")).fill_null(False) for name in FIELDS}
    is_likely = same["id"] | (pl.col("is_timed") & (same["time"] | same["written"]))
    pairs = new.lazy().join(erased.lazy(), on="text", suffix="_old")
    other_author = (pl.col("author") != pl.col("author_old")).fill_null(False)
    is_likely |= pl.col("is_distinctive") & ~other_author
    return pairs.filter(agree(), is_likely).select("post").collect()["post"].to_numpy()


def agree() -> pl.Expr:
    """Of a row joined to an old one: no column that both were read from tells them apart."""
    return ~(_differ("id") | _differ("time") | _differ("author"))


def repeats(parts: Sequence[Part]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that repeat an earlier row's post, and for each the first row of that post."""
    kept = parts[0].store.rows("SELECT post, first FROM kept_beside") if parts else []
    found = [_repeated_ids(parts), *_repeated_files(parts)]
    links = np.vstack(
        [*(each.to_numpy() for each in found), np.array(kept, np.int64).reshape(-1, 2)]
    )
    links = links[links[:, 0] < sum(part.posts for part in parts)]
    rows, ends = np.unique(links, return_inverse=True)
    ends, firsts = ends.reshape(-1, 2), np.arange(len(rows))
    while (firsts[ends[:, 0]] != firsts[ends[:, 1]]).any():  # A repeat may itself be repeated.
        lowest = firsts[ends].min(axis=1)
        for side in ends.T:
            np.minimum.at(firsts, side, lowest)
    is_repeat = rows[firsts] != rows
    return rows[is_repeat], rows[firsts][is_repeat]


def keep_beside(store: Store, first_post: int, repeated: np.ndarray) -> None:
    """For each row from `first_post` on, the post that it repeats, if that is not negative."""
    rows = np.flatnonzero(repeated >= 0)
    links = zip((first_post + rows).tolist(), repeated[rows].tolist(), strict=True)
    with store.writing() as database:
        database.executemany("INSERT INTO kept_beside VALUES (?, ?)", links)


def _cells(part: Part, columns: Sequence[str]) -> pl.Expr:
    total = pl.lit(0, pl.UInt64)
    for seed, name in enumerate(columns):
        if name in part.schema():
            cells = as_typed(as_text(part.read([ORIGINAL + name]).to_series())).fill_null("")
            total = total.xor(pl.when(cells != "").then(cells.hash(seed)).otherwise(0))
    return total


def _repeated_ids(parts: Sequence[Part]) -> pl.DataFrame:
    """Most projects have none, which the ids alone can show."""
    ids = [part.read(["id"])["id"].drop_nulls().hash().to_numpy() for part in parts]
    ordered = np.concatenate([np.empty(0, np.uint64), *ids])
    ordered.sort()
    twice = pl.Series(np.unique(ordered[1:][ordered[1:] == ordered[:-1]])).implode()
    key = pl.struct("id", "text", pl.when(pl.col("id").str.len_bytes() < LONG_ID).then("time"))
    rows = [pl.DataFrame(schema={"post": pl.Int64, "key": pl.UInt64})]
    for part, own in zip(parts, ids, strict=True):
        if pl.Series(own).is_in(twice).any():
            table = part.read(["id", "text", "time"]).with_row_index("post", part.first_post)
            table = table.filter(pl.col("id").hash().is_in(twice))
            rows.append(table.select(pl.col("post").cast(pl.Int64), key=key.hash()))
    return pl.concat(rows).select("post", first=pl.col("post").min().over("key"))


def _repeated_files(parts: Sequence[Part]) -> list[pl.DataFrame]:
    """Among the rows of folders that have no id, those that another of their files also has."""
    tables = [
        identities(part, roles).filter(pl.col("id").is_null())
        for part in parts
        if (roles := part.roles()).get("file") and part.read(["id"])["id"].has_nulls()
    ]
    if not tables:
        return []
    keys = ["text", "time", "author"]
    rows = pl.concat(tables).with_columns(file=pl.struct("file", "member").hash())
    rows = rows.with_columns(copy=pl.int_range(pl.len()).over(*keys, "file"))
    rows = rows.with_columns(size=pl.len().over("file"))
    firsts = pl.col("post", "file", "size").first().over(*keys, "copy").name.suffix("_old")
    rows = rows.with_columns(firsts).filter(pl.col("post") != pl.col("post_old"))
    same = [rows.filter("is_timed")]
    for pairs in rows.filter(~pl.col("is_timed")).partition_by("file", "file_old"):
        if holds_all(pairs, min(pairs["size"][0], pairs["size_old"][0])):
            same.append(pairs)
    return [each.select("post", first="post_old") for each in same]


def _by_text(new: pl.DataFrame, old: pl.DataFrame, allowed: pl.Expr) -> pl.DataFrame:
    """Equal texts are told apart by as much as the two sides have in common.

    Two rows that share a clue need only agree. Any others must be `allowed`.
    """
    found = _pairs(new.clear(), old.clear(), [], allowed)
    for clue in new.select("^clue_.*$").columns:
        rest, others = _unpaired(new.filter(pl.col(clue) != 0), old, found)
        found = pl.concat([found, _pairs(rest, others, [clue], agree())])
    for keys in (["written", "author"], ["written"], ["author"], []):
        found = pl.concat([found, _pairs(*_unpaired(new, old, found), keys, allowed)])
    return found


def _pairs(
    new: pl.DataFrame, old: pl.DataFrame, keys: Sequence[str], allowed: pl.Expr
) -> pl.DataFrame:
    """The nth new row with a text and these keys, beside the nth old one."""
    # First each file of a folder with itself, and each row with the one that has the same cells.
    for hint in ("member", "row"):
        if hint not in keys and new[hint].max():
            own = _pairs(new, old, [*keys, hint], allowed)
            rest, others = _unpaired(new, old, own)
            rest = rest.with_columns(pl.lit(0, pl.UInt64).alias(hint))
            return pl.concat([own, _pairs(rest, others, keys, allowed)])
    key = pl.struct("text", *keys).hash().alias("key")
    copy = (pl.col("key").rank("ordinal") - pl.col("key").rank("min")).alias("copy")
    new, old = (side.with_columns(key).with_columns(copy) for side in (new, old))
    joined = new.lazy().join(old.lazy(), on=["key", "copy"], suffix="_old")
    return joined.filter(allowed).select("post", "post_old", "file_old", "text").collect()


def _unpaired(
    new: pl.DataFrame, old: pl.DataFrame, pairs: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    new = new.filter(~pl.col("post").is_in(pairs["post"].implode()))
    is_free = ~pl.col("post").is_in(pairs["post_old"].implode())
    return new, old.filter(is_free, pl.col("text").is_in(new["text"].implode()))


def _differ(role: str) -> pl.Expr:
    # A time agrees if only its zone was chosen afresh, or a spreadsheet wrote it another way.
    fields = ("minute", "written") if role == "time" else (role,)
    unequal = pl.all_horizontal(pl.col(name) != pl.col(f"{name}_old") for name in fields)
    return (unequal & (pl.col(f"{role}_column") == pl.col(f"{role}_column_old"))).fill_null(False)


def _is_bare(side: str) -> pl.Expr:
    return pl.col(f"id{side}").is_null() & ~pl.col(f"is_timed{side}")
