"""Frozen tasks, each applied to the posts that the one above it passes down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from hubbub.bulk.loading import rebuilt
from hubbub.errors import HubbubError
from hubbub.files.columns.numbers import within
from hubbub.model_file import named_under, write_model
from hubbub.models.arrays import in_class
from hubbub.models.columns import one_of, prediction_columns, spans_column
from hubbub.models.predictor import ReadTexts, TextPredictor
from hubbub.text.languages import LANGUAGE_COLUMN, language_names
from hubbub.text.query import repaired
from hubbub.text.search import search

if TYPE_CHECKING:
    from hubbub.tagging.span_tagger import SpanTagger


@dataclass(frozen=True)
class FrozenTask:
    name: str
    model: "TextPredictor | SpanTagger"
    parent: int | None = None  # An earlier stage...
    parent_class: int | None = None  # ...and the position of its class that this one takes.
    search: str = ""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    author_columns: Sequence[str] = ()  # Those of the `columns` whose values are people.


@dataclass(frozen=True)
class Cascade:
    """What `load` returns for a model frozen in a project.

    >>> cascade = load("january.model")
    >>> cascade.predict(texts)  # Where each post ends up.
    >>> cascade.results(texts)  # Every task's class and probabilities.

    If a task's pool was filtered by a column, give those columns as `table`.
    """

    stages: tuple[FrozenTask, ...]

    def predict(self, texts: Any, table: Any = None) -> np.ndarray:
        """Each post's class in the deepest task that it reaches; None if it reaches none."""
        return self.results(texts, table)["prediction"].to_numpy()

    def results(self, texts: Any, table: Any = None) -> pl.DataFrame:
        """`prediction`, then each task's class and probabilities or spans; null off its pool."""
        posts = ReadTexts.of(texts)
        texts = posts.texts
        chosen: dict[int, np.ndarray] = {}
        columns, classes = [], {}
        for i, stage in enumerate(self.stages):
            pool, model = _filtered(stage, posts, table), stage.model
            if stage.parent is not None:
                pool &= in_class(chosen[stage.parent], stage.parent_class)
            if isinstance(model, TextPredictor):
                probabilities = np.zeros((len(pool), len(model.classes)), np.float32)
                probabilities[pool] = model.probabilities(posts, np.flatnonzero(pool))
                chosen[i] = model.link.decisions(probabilities)
                chosen[i][~pool] = -1
                said = prediction_columns(f"{stage.name}_", model.classes, probabilities, chosen[i])
                classes[i] = said[0]
                columns += said
            else:
                found = model.find(pl.Series(texts).filter(pool))
                found = found.with_columns(post=np.flatnonzero(pool)[found["post"].to_numpy()])
                columns.append(spans_column(stage.name, found, pool))
        prediction = pl.repeat(None, len(texts), dtype=pl.String, eager=True).alias("prediction")
        for i in sorted(classes, key=lambda i: -self._depth(i)):
            prediction = prediction.fill_null(classes[i])
        return pl.DataFrame([prediction, *columns])

    def fast(self) -> "Cascade":
        """The same tasks, none of which runs an encoder."""
        return Cascade(tuple(replace(each, model=each.model.fast()) for each in self.stages))

    def forgetting(self, erased: ReadTexts, remaining: ReadTexts) -> "Cascade":
        """Without each word or phrase that an erased post holds, and under three others do."""

        def forget(model: "TextPredictor | SpanTagger") -> "TextPredictor | SpanTagger":
            if isinstance(model, TextPredictor):
                return model.forgetting(erased.corpus, remaining.corpus)
            return model.forgetting(erased.texts, remaining.texts)

        return Cascade(tuple(replace(each, model=forget(each.model)) for each in self.stages))

    def save(self, path: str | Path) -> None:
        write_model(path, "cascade", *self.to_parts())

    def to_parts(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        stages = []
        arrays: dict[str, np.ndarray] = {}
        for i, stage in enumerate(self.stages):
            meta, own = stage.model.to_parts()
            stages.append({**vars(stage), "model": meta, "kind": stage.model.KIND})
            arrays |= {f"{i}/{name}": array for name, array in own.items()}
        return {"stages": stages}, arrays

    @classmethod
    def from_parts(cls, meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        stages: list[FrozenTask] = []
        for i, saved in enumerate(map(dict, meta["stages"])):
            # Format 1 had two kinds, and said only whether a stage tags.
            kind = saved.pop("kind", "span_tagger" if saved.pop("tags", False) else "classifier")
            own = named_under(f"{i}/", arrays)
            saved["search"] = repaired(saved["search"])
            stage = FrozenTask(**{**saved, "model": rebuilt(kind, saved["model"], own)})
            if stage.parent is not None and not isinstance(
                stages[stage.parent].model, TextPredictor
            ):
                raise ValueError("a task's parent is not a classifier")
            stages.append(stage)
        return cls(tuple(stages))

    def _depth(self, position: int) -> int:
        parent = self.stages[position].parent
        return 0 if parent is None else 1 + self._depth(parent)


def _filtered(stage: FrozenTask, posts: ReadTexts, table: Any) -> np.ndarray:
    def column(name: str) -> pl.Series:
        if table is not None and name in table.columns:
            return pl.Series(table[name])
        if name == LANGUAGE_COLUMN:
            return pl.Series(language_names(posts.texts))
        raise HubbubError(
            f"{stage.name} applies only to some values of the column {name!r}, "
            "and these posts came without that column."
        )

    pool = search(posts.corpus, stage.search, posts.texts)
    for name, values in stage.columns.items():
        pool &= one_of(column(name), values, name in stage.author_columns)
    for name, (least, most) in stage.ranges.items():
        pool &= within(column(name), least, most)
    return pool
