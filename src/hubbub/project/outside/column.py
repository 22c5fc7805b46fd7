"""Reading a task's predictions from the posts' columns. What is not clear is a gap, and is told."""

import difflib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.files.columns.numbers import as_numbers
from hubbub.files.labels.classes import class_key, class_lists
from hubbub.models.arrays import indicators
from hubbub.models.outside import GAP, OutsidePredictor
from hubbub.store.outline import Outline, checked_name
from hubbub.store.outside import OutsideModel
from hubbub.store.posts import Posts

STRAYS_SHOWN = 5
MOST_LEARNT = 10_000  # Of the outside model's labels, to teach Hubbub's own. More add little.


@dataclass(frozen=True)
class Stray:
    value: str
    posts: int
    nearest: str | None  # A class with a name like it.

    def __str__(self) -> str:
        hint = f", perhaps {self.nearest}" if self.nearest else ""
        return f"{self.value[:40]!r} ({self.posts:,}{hint})"


@dataclass(frozen=True)
class PredictionsReport:
    """Of the task's pool: posts = predicted + empty + unread."""

    model: str
    posts: int
    predicted: int
    empty: int
    unread: int  # Posts whose cell is no class, or no probability.
    strays: list[Stray]  # The commonest such cells.
    unused: list[str]  # Classes that it gives to no post, as when they were added after it ran.

    def __str__(self) -> str:
        lines = [f"{self.model} predicts {self.predicted:,} of {self.posts:,} posts."]
        if self.empty:
            lines.append(f"Empty cells: {self.empty:,}.")
        if self.unread:
            examples = ", ".join(map(str, self.strays))
            lines.append(f"Cells that could not be read: {self.unread:,}, such as {examples}.")
        if self.predicted < self.posts:
            lines.append("Hubbub learns from the others, and predicts those posts itself.")
        if self.unused:
            lines.append(f"It gives no post the class {' or '.join(self.unused)}.")
        return " ".join(lines)


@dataclass(frozen=True, eq=False)
class Column:
    """What the outside model says of every post. A post with no cell takes its duplicate's."""

    model: OutsideModel
    predictor: OutsidePredictor
    unread: pl.Series  # For each post, a cell that could not be read, or null.
    checksums: list[int]  # Of the choice, then of its cells in each part. New files only add more.

    @property
    def given(self) -> np.ndarray:
        return self.predictor.codes != GAP

    def report(self, pool: np.ndarray) -> PredictionsReport:
        gaps = pool & ~self.given
        unread = self.unread.filter(gaps).drop_nulls().alias("value")
        commonest = unread.value_counts().sort("count", "value", descending=[True, False])
        names = {class_key(name): name for name in self.predictor.classes}

        def nearest(value: str) -> str | None:
            close = difflib.get_close_matches(class_key(value[:100]), names, 1, 0.5)
            return names[close[0]] if close and self.model.class_column else None

        strays = [Stray(cell, n, nearest(cell)) for cell, n in commonest[:STRAYS_SHOWN].iter_rows()]
        posts, missing = int(pool.sum()), int(gaps.sum())
        counts = posts, posts - missing, missing - len(unread), len(unread)
        return PredictionsReport(self.model.name, *counts, strays, self._unused(pool))

    def _unused(self, pool: np.ndarray) -> list[str]:
        model = self.predictor
        said = model.link.decisions(model.table[np.unique(model.codes[pool & self.given])])
        uses = indicators(said, len(model.classes)).sum(axis=0)
        return [name for name, count in zip(model.classes, uses, strict=True) if not count]

    def sample(self, posts: Posts, pool: np.ndarray, most: int = MOST_LEARNT) -> np.ndarray:
        """Up to so many of the pool's distinct texts that it predicts."""
        rows = np.flatnonzero(pool & self.given)
        rows = rows[pl.Series(posts.groups[rows]).is_first_distinct().to_numpy()]
        return np.sort(np.random.default_rng(0).permutation(rows)[:most])

    def labels(self, posts: Posts, pool: np.ndarray) -> dict[int, Any]:
        """Its classes for some of the pool's distinct texts, to teach Hubbub's own model."""
        rows = self.sample(posts, pool)
        said = self.predictor.likeliest(posts, rows)[0]
        labels = map(tuple, said.tolist()) if said.ndim == 2 else said.tolist()
        return dict(zip(rows.tolist(), labels, strict=True))


def choose_model(
    outline: Outline,
    columns: str | Mapping[str, str],
    name: str | None,
    spellings: Mapping[str, str],
) -> OutsideModel:
    """From the arguments of `use_predictions`."""
    if isinstance(columns, str):
        classes = {class_key(entry.name): entry.id for entry in outline.classes}
        classes |= {class_key(str(cell)): outline.find(of).id for cell, of in spellings.items()}
        return OutsideModel(checked_name(name or columns, "model"), columns, classes)
    if not columns:
        raise HubbubError("Name a column of classes, or give {class: column of probabilities}.")
    classes = {column: outline.find(of).id for of, column in columns.items()}
    if len(set(classes.values())) < len(columns):
        raise HubbubError("Each class needs a column of its own.")
    missing = [entry.name for entry in outline.classes if entry.id not in classes.values()]
    if len(missing) > (0 if outline.multilabel else 1):  # One class can have what is left.
        raise HubbubError(f"These classes have no column of probabilities: {', '.join(missing)}.")
    return OutsideModel(checked_name(name or ", ".join(classes)[:200], "model"), None, classes)


def read_column(posts: Posts, outline: Outline, model: OutsideModel) -> Column:
    read = _read_probabilities if model.class_column is None else _read_classes
    table, codes, unread = read(posts, outline, model)
    given = np.flatnonzero(codes != GAP)[::-1]
    of_group = np.full(len(codes), GAP, np.int32)
    of_group[posts.groups[given]] = codes[given]
    codes = np.where(codes == GAP, of_group[posts.groups], codes)
    about = {"method": "outside", "name": model.name, "columns": model.columns}
    predictor = OutsidePredictor(outline.names, about, table, codes, outline.link)
    return Column(model, predictor, unread, checksums_of(posts, model))


def check_readable(posts: Posts, outline: Outline, model: OutsideModel) -> None:
    """Refuses a missing column, and one in which no cell can be read."""
    for name in model.columns:
        posts.column(name)
    report = read_column(posts, outline, model).report(np.ones(len(posts), bool))
    if not report.predicted:
        wanted = f"class of {outline.name}" if model.class_column else "probability from 0 to 1"
        found = ", ".join(map(str, report.strays)) or "only empty cells"
        hint = " Say which class each means, as its spelling." if model.class_column else ""
        raise HubbubError(
            f"No post has a {wanted} in {', '.join(model.columns)}, which has {found}.{hint}"
        )


def checksums_of(posts: Posts, model: OutsideModel) -> list[int]:
    sums = [zlib.crc32(repr((model.class_column, sorted(model.classes.items()))).encode())]
    cells = pl.select(pl.concat_str([_cells(posts, name).fill_null("") for name in model.columns]))
    for part in posts.parts:
        sums.append(zlib.crc32(cells.to_series()[part.span].str.join("\n").item().encode()))
    return sums


def _cells(posts: Posts, name: str) -> pl.Series:
    """Erasure can take a column away altogether."""
    if name in posts.columns:
        return posts.column(name)
    return pl.repeat(None, len(posts), dtype=pl.String, eager=True)


def _read_classes(
    posts: Posts, outline: Outline, model: OutsideModel
) -> tuple[np.ndarray, np.ndarray, pl.Series]:
    named = [(class_key(entry.name), entry.id) for entry in outline.retired + outline.classes]
    positions: dict[str, int | None] = {}
    for key, class_id in [*named, *model.classes.items()]:
        if key not in positions or class_id in outline.positions:  # A removed class gives way.
            positions[key] = outline.position(class_id)
    cells = _cells(posts, model.columns[0])
    values = cells.drop_nulls().unique(maintain_order=True)
    rows: dict[str, int] = {}
    table: list[list[bool]] = []
    blank = []
    for value, listed in zip(values, class_lists(values).lists.to_list(), strict=True):
        if listed is None:
            blank.append(value)
            continue
        names = [value] if class_key(value) in positions else listed
        if not all(class_key(name) in positions for name in names):
            continue
        found = [positions[class_key(name)] for name in names]  # None for a removed class.
        if outline.multilabel or (len(found) == 1 and found != [None]):
            rows[value] = len(table)
            table.append([at in found for at in range(len(outline.classes))])
    codes = cells.replace_strict(rows, default=GAP, return_dtype=pl.Int32).fill_null(GAP)
    unread = cells.set((codes != GAP) | cells.is_in(blank).fill_null(False), None)
    return np.array(table, np.float32).reshape(-1, len(outline.classes)), codes.to_numpy(), unread


def _read_probabilities(
    posts: Posts, outline: Outline, model: OutsideModel
) -> tuple[np.ndarray, np.ndarray, pl.Series]:
    table = np.zeros((len(posts), len(outline.classes)), np.float32)
    unread = pl.repeat(None, len(posts), dtype=pl.String, eager=True)
    is_named = np.zeros(len(outline.classes), bool)
    for column, class_id in model.classes.items():
        if (position := outline.position(class_id)) is None:
            continue
        cells = _cells(posts, column)
        numbers = as_numbers(cells)
        is_probability = numbers.is_between(0, 1 + 1e-6).fill_null(False)
        own = numbers.set(~is_probability, None).to_numpy()
        table[:, position] = outline.link.merged(table[:, position], own)
        unread = unread.fill_null(cells.set(is_probability, None))
        is_named[position] = True
    if outline.multilabel:
        table = np.minimum(table, 1)
    else:
        if len(rest := np.flatnonzero(~is_named)):
            table[:, rest] = np.maximum(1 - table.sum(axis=1, keepdims=True), 0) / len(rest)
        with np.errstate(invalid="ignore"):
            table /= table.sum(axis=1, keepdims=True)
    is_given = ~np.isnan(table).any(axis=1)
    codes = np.where(is_given, np.cumsum(is_given, dtype=np.int32) - 1, GAP)
    return table[is_given], codes, unread
