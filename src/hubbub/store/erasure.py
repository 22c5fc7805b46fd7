"""Erasing posts for good. Their keys stay, with every cell blank, so that no other key moves."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hubbub.bulk.cascade import Cascade
from hubbub.files.cells import frame_of
from hubbub.files.columns.numbers import within
from hubbub.files.labels.classes import class_key
from hubbub.store import exclusions, frozen, identity
from hubbub.store.database import Store
from hubbub.store.embedded import blanked, scrub
from hubbub.store.label_log import hand_down
from hubbub.store.outline import read_outlines
from hubbub.store.parts import Part, put_parts
from hubbub.store.posts import Posts
from hubbub.store.tombstones import Tombstones, erased_posts
from hubbub.text.authors import author_keys
from hubbub.text.corpus import Corpus
from hubbub.text.query import replaced_in_terms
from hubbub.text.search import holding_term, search
from hubbub.text.tokens import token_spans, words_of

UNFINISHED = "erasure unfinished"  # A setting, until the files that it replaced are gone.
STAND_IN = "(erased)"
_PASSAGE = 4  # Words. A shorter phrase is the analyst's own, wherever they met it.
_LONG_PASSAGE = 7  # Fewer could be in a definition and in a post by chance.
_QUOTING = re.compile(r"""(?:["'“„«‘「…]|\.{3})\s*$""")
_MARKS = """"'“”„«»‘’「」 """  # Round a passage they are the text's own, even if the post has them.
_NOBODY = "@erased"  # A search for it finds nothing.


@dataclass(frozen=True)
class Erasure:
    """What an erasure takes, in rows. `retweets` and `copies` go only with `duplicates`."""

    posts: int  # Those named or by the authors, with any rows that repeat them.
    retweets: int  # Other people's retweets of those.
    copies: int  # Other posts with the text of one that was named.
    quoting: int  # Rows that stay, but lose the erased post that they hold.
    duplicates: bool

    @property
    def total(self) -> int:
        return self.posts + self.duplicates * (self.retweets + self.copies)

    def __str__(self) -> str:
        fate = "go too" if self.duplicates else "stay, with the same words"
        lines = [f"Posts to erase: {self.posts:,}"]
        if self.retweets:
            lines.append(f"Other people's retweets of them, which {fate}: {self.retweets:,}")
        if self.copies:
            lines.append(f"Other copies of the text, which {fate}: {self.copies:,}")
        if self.quoting:
            lines.append(f"Rows that stay, but lose the post that they quote: {self.quoting:,}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Doomed:
    counts: Erasure
    going: np.ndarray  # A mask of the posts.
    retweets: np.ndarray  # Another, of other people's retweets of them.
    tombstones: Tombstones
    authors: Sequence[str]
    corpus: Corpus  # Of the posts that go.


def with_other_rows(posts: Posts, chosen: np.ndarray) -> np.ndarray:
    """A mask of these rows, and of all others that repeat their posts or are versions of them."""
    own, (repeats, firsts) = chosen.copy(), posts.repeats
    own[firsts[own[repeats]]] = True
    own[repeats[own[firsts]]] = True
    rows = np.flatnonzero(posts.ids.is_in(posts.ids.filter(own).implode()).fill_null(False))
    table = posts.table(rows).with_columns(id=posts.ids.gather(rows))
    own[identity.versions(table.filter(own[rows]), table)] = True
    return own


def find_doomed(
    store: Store, posts: Posts, rows: Sequence[int], authors: Sequence[str], duplicates: bool
) -> Doomed:
    living, named = np.ones(len(posts), bool), np.zeros(len(posts), bool)
    living[erased_posts(store, len(posts))] = False
    named[[posts.checked(row) for row in rows]] = True
    named &= living
    gone = Tombstones(store, saved=False)
    gone.add_authors(authors)
    names, codes, _ = posts.coded_authors
    own = with_other_rows(posts, named | (gone.authors(names).to_numpy()[codes] & living))
    _bury(gone, posts, own)

    retweets, quoting = np.zeros((2, len(posts)), bool)
    for part in posts.parts:
        table, changed, reposts = scrub(part.read(), gone)
        quoting[part.span], retweets[part.span] = changed, reposts | gone.retweets(table["text"])
    retweets &= living & ~own
    # What an author only passed on, or happened to say too, is not theirs to take from others.
    copies = posts.with_duplicates(np.flatnonzero(named)) & living & ~own & ~retweets
    others = (retweets | copies) & duplicates
    _bury(gone, posts, others)
    going = own | others
    masks = {"posts": own, "retweets": retweets, "copies": copies, "quoting": quoting & ~going}
    sizes = {name: int(mask.sum()) for name, mask in masks.items()}
    corpus = posts.corpus.take(going)
    return Doomed(Erasure(**sizes, duplicates=duplicates), going, retweets, gone, authors, corpus)


def erase(store: Store, posts: Posts, doomed: Doomed, models: Mapping[str, Cascade]) -> None:
    """Call it while `changing_parts`. `models` take the place of the frozen ones."""
    going, gone = doomed.going, doomed.tombstones
    rewritten = [new for part in posts.parts if (new := _blank(part, going[part.span], gone))]
    with store.writing():
        for outline in [*read_outlines(store), *read_outlines(store, removed=True)]:
            hand_down(store, posts.groups, outline.id, going, posts.text)
        exclusions.hand_down(store, posts, going, gone)
        for name, cascade in models.items():
            frozen.revise(store, name, cascade)
        _forget_filters(store, posts, doomed)
        _forget_words(store, posts, doomed)
        _forget_definitions(store, posts, doomed)
        _forget_spellings(store, posts, doomed)
        put_parts(store, rewritten)
        gone.save()
        store.set(UNFINISHED, "yes")


def _bury(gone: Tombstones, posts: Posts, chosen: np.ndarray) -> None:
    for part in posts.parts:
        if (own := chosen[part.span]).any():
            rows = identity.particulars(part, part.roles()).filter(own)
            gone.add_posts(part.first_post + np.flatnonzero(own), rows)


def _blank(part: Part, going: np.ndarray, gone: Tombstones) -> Part | None:
    table, changed, _ = scrub(part.read(), gone)
    if not going.any() and not changed.any():
        return None
    table = frame_of([blanked(column, pl.Series(going)) for column in table])
    return part.holding(table.with_columns(pl.col("text").fill_null("")))


def _forget_filters(store: Store, posts: Posts, doomed: Doomed) -> None:
    """Filters name authors and cells. They go on matching the same posts."""
    for table in ("tasks", "audit_batches"):
        for key, saved in store.rows(f"SELECT id, filter FROM {table}"):
            where = json.loads(saved)
            cleaned = where | without_erased(where, posts, doomed)
            if cleaned != where:
                store.write(f"UPDATE {table} SET filter = ? WHERE id = ?", json.dumps(cleaned), key)


def _forget_words(store: Store, posts: Posts, doomed: Doomed) -> None:
    """Taught words and targets' names that are an erased author's name, or an erased passage."""
    names = author_keys(pl.Series(doomed.authors, dtype=pl.String)).to_list()
    known = store.rows(
        "SELECT word FROM labels WHERE word NOT NULL UNION SELECT alias FROM aliases"
    )
    for (word,) in known:
        is_name = author_keys(pl.Series([word]))[0] in names
        if not is_name and len(words_of(word)) < _PASSAGE:
            continue
        held = holding_term(posts.corpus, word)
        if doomed.going[held].all() and (is_name or held.any()):
            store.write("DELETE FROM aliases WHERE alias = ?1 OR target = ?1", word)
            with store.without_trigger("labels_never_change"):
                store.write(
                    "UPDATE labels SET word = ?, action = 'clear', class = NULL WHERE word = ?",
                    *(STAND_IN, word),
                )


def _forget_definitions(store: Store, posts: Posts, doomed: Doomed) -> None:
    """Audits' copies of the definitions lose the same words, so that their answers still count."""
    for key, definition in store.rows("SELECT id, definition FROM classes"):
        if (cleaned := _unnamed(definition, posts, doomed)) != definition:
            store.write("UPDATE classes SET definition = ? WHERE id = ?", cleaned, key)
    for key, saved in store.rows("SELECT id, definitions FROM audit_schemes"):
        scheme = {entry: _unnamed(text, posts, doomed) for entry, text in json.loads(saved).items()}
        if scheme != json.loads(saved):
            text = json.dumps(scheme)
            while store.value("SELECT id FROM audit_schemes WHERE definitions = ?", text):
                text += " "  # Two can now read alike, and the column is unique.
            store.write("UPDATE audit_schemes SET definitions = ? WHERE id = ?", text, key)


def _forget_spellings(store: Store, posts: Posts, doomed: Doomed) -> None:
    """A cell that was given a meaning can be anything, such as an LLM's quoting of the post."""
    names = {class_key(name) for (name,) in store.rows("SELECT name FROM classes")}
    for key, column, saved in store.rows("SELECT id, class_column, classes FROM outside_models"):
        if column not in posts.columns:
            continue
        cells, meanings = posts.column(column), json.loads(saved)
        suspects = _cell_keys(cells, doomed.going) & meanings.keys()
        suspects |= {cell for cell in meanings if _unnamed(cell, posts, doomed) != cell}
        if suspects - names:
            forgotten = suspects - names - _cell_keys(cells, ~doomed.going)
            kept = json.dumps({cell: of for cell, of in meanings.items() if cell not in forgotten})
            store.write("UPDATE outside_models SET classes = ? WHERE id = ?", kept, key)


def _cell_keys(cells: pl.Series, chosen: np.ndarray) -> set[str]:
    return set(map(class_key, cells.filter(chosen).drop_nulls().unique()))


def without_erased(where: dict, posts: Posts, doomed: Doomed) -> dict:
    """The parts of a filter, less each cell and name that only erased posts held."""
    cleaned: dict = {}
    for name, values in where.get("columns", {}).items():
        held = posts.coded(name).among
        cleaned.setdefault("columns", {})[name] = [
            STAND_IN if value and _only_in(held([value]), doomed.going) else value
            for value in values
        ]
    for name, (least, most) in where.get("ranges", {}).items():
        if least is None or least != most:  # Only a range of one number names a cell.
            continue
        column = posts.coded(name)
        if _only_in(within(column.values, least, most).take(column.codes), doomed.going):
            cleaned.setdefault("ranges", dict(where["ranges"])).pop(name)
            cleaned.setdefault("columns", {})[name] = [STAND_IN]
    if where.get("search"):
        cleaned["search"] = _unnamed(where["search"], posts, doomed, replaced_in_terms)
    return cleaned


def _unnamed(
    text: str, posts: Posts, doomed: Doomed, replace: Callable[[str, str, str], str] = str.replace
) -> str:
    """Less each erased passage and author's name, unless some post that stays has it."""
    for passage in list(filter(None, _passages(text, doomed.corpus))):
        if _only_in(holding_term(posts.corpus, passage), doomed.going):
            text = replace(text, passage, _NOBODY)
    for key in filter(None, author_keys(pl.Series(doomed.authors, dtype=pl.String))):
        name = rf"(?i)@?\b{re.escape(key)}\b"
        if not re.search(name, text):
            continue
        if not (search(posts.corpus, f'"{key}" OR "@{key}"', posts.texts) & ~doomed.going).any():
            text = re.sub(name, _NOBODY, text)
    return text


def _passages(text: str, erased: Corpus) -> Iterator[str]:
    """What it takes from these posts: a long run of words, or a short one that it quotes."""
    tokens, first = token_spans(text), 0

    def run(last: int) -> str:
        return text[tokens[first][1] : tokens[last][2]]

    while first < len(tokens):
        size = 0
        while first + size < len(tokens) and holding_term(erased, run(first + size)).any():
            size += 1
        if size >= _PASSAGE:
            passage = run(first + size - 1)
            is_whole = size in np.diff(erased.starts)[holding_term(erased, passage)]
            start = tokens[first][1] + len(passage) - len(passage.lstrip(_MARKS))
            if is_whole or size >= _LONG_PASSAGE or _QUOTING.search(text[:start]):
                yield passage.strip(_MARKS)
                first += size - 1
        first += 1


def _only_in(held: np.ndarray, going: np.ndarray) -> bool:
    return bool(held.any() and going[held].all())
