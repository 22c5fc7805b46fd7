"""Running a saved model over files of posts, a batch at a time."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from hubbub.bulk.cascade import Cascade
from hubbub.bulk.loading import load
from hubbub.bulk.workers import ahead
from hubbub.errors import HubbubError
from hubbub.files.cells import wanted_name, with_results
from hubbub.files.posts import Batch, Choices, Report, open_posts
from hubbub.files.sources.addresses import fetched, filesystem, is_address, local_path
from hubbub.files.writers.outputs import check_format, check_output
from hubbub.files.writers.table import write_table
from hubbub.models.columns import prediction_columns
from hubbub.models.predictor import TextPredictor
from hubbub.progress import Progress, quietly

if TYPE_CHECKING:
    from hubbub.files.sources.source import Source

MOST_CELLS = 1_000_000  # Of results, at a time.
READ_AT_ONCE = 8192  # Posts, where an encoder may read them.
RECEIPT = ".{}.receipt"  # Beside each shard of a sharded output.


class Outcome(NamedTuple):
    """What became of one file's rows."""

    name: str
    report: Report
    skipped: bool = False  # An earlier run had finished it.


class Annotator:
    """Adds a saved model's columns to rows: a classifier's, a cascade's or a tagger's.

    With `fast`, no encoder is run. A tagger's code is imported only for one.
    """

    def __init__(self, path: str | os.PathLike[str], fast: bool = False) -> None:
        self._model = load(path).fast() if fast else load(path)

    def __call__(self, batch: Batch) -> pl.DataFrame:
        model, texts = self._model, batch.posts["text"]
        if isinstance(model, TextPredictor):
            return with_results(batch.rows, _classified(model, texts))
        if isinstance(model, Cascade):
            return with_results(batch.rows, model.results(texts, batch.rows))
        from hubbub.bulk.tagging import with_spans

        return with_spans(batch.rows, texts, model.find(texts))

    def rows_at_once(self, batch: Batch) -> int:
        """Few enough to bound the results' memory, and for an encoder's progress to show."""
        columns = self(batch[:1]).width - batch.rows.width
        most = MOST_CELLS // max(1, columns)
        return min(most, READ_AT_ONCE) if _reads(self._model) else most


def check_single_output(output: str, inputs: list[Any]) -> None:
    if is_address(output):
        check_format(Path(output).name)
        remote = (filesystem(name) for name in map(str, inputs) if is_address(name))
        if filesystem(output) in remote:
            raise HubbubError(f"{output} is one of the inputs, so it stays. Choose another name.")
        return
    check_output(output, inputs)
    path = Path(output).expanduser()
    if path.exists() and path.with_name(RECEIPT.format(path.name)).exists():
        raise HubbubError(
            f"{output} is one shard of an earlier run. If you typed a * in OUT, the shell "
            'expanded it: put it in quotes, as in --output="out/*.csv". Otherwise, choose '
            "another name."
        )


def predict_files(
    annotate: Annotator,
    files: "Sequence[str | Source]",
    output: str,
    choices: Choices,
    *,
    raw: bool = False,
    progress: Progress = quietly,
) -> list[Outcome]:
    """Write the rows of all the files to one. Reading, scoring and writing each have a thread."""
    outcomes = []
    local = [name for name in files if len(files) > 1 and _opens_twice(name)]
    theirs = {column for name in local for column in open_posts(name, choices, needs=[]).columns}

    def batches() -> Iterator[tuple[Batch, float]]:
        for done, name in enumerate(files):
            file = open_posts(fetched(name), choices, needs=["text"])
            for batch in file.batches():
                yield batch, (done + file.fraction) / len(files)
            outcomes.append(Outcome(file.name, file.report))

    def predicted() -> Iterator[pl.DataFrame]:
        step, reached, taken = 0, 0.0, list[str]()
        for batch, fraction in ahead(batches()):
            if theirs and not step:
                taken = _taken(annotate(batch[:1]).columns[batch.rows.width :], theirs)
            # So that the model's columns have the same names for every file, and fill no other.
            blanks = [pl.lit(None).alias(name) for name in taken if name not in batch.rows.columns]
            batch = Batch(batch.rows.with_columns(blanks), batch.posts)
            step, rows = step or annotate.rows_at_once(batch), max(batch.rows.height, 1)
            for start in range(0, rows, step):
                yield annotate(batch[start : start + step])
                progress(reached + (fraction - reached) * min((start + step) / rows, 1))
            reached = fraction

    with local_path(output) as path:
        write_table(ahead(predicted()), path, raw=raw)
    return outcomes


def _opens_twice(file: "str | Source") -> bool:
    """A pipe can be read only once, and an address would be fetched again."""
    if not isinstance(file, str):
        return True
    path = Path(file).expanduser()
    return path.is_file() or path.is_dir()


def _taken(own: list[str], theirs: set[str]) -> list[str]:
    """The files' columns that one of the model's could be named as."""
    wanted = {wanted_name(name) for name in own} - {"text"}
    return sorted(name for name in theirs if wanted_name(name) in wanted)


def _classified(model: TextPredictor, texts: pl.Series) -> pl.DataFrame:
    probabilities = model.predict_proba(texts)
    chosen = model.link.decisions(probabilities)
    return pl.DataFrame(prediction_columns("", model.classes, probabilities, chosen))


def _reads(model: Any) -> bool:
    """Whether predicting runs an encoder."""
    if isinstance(model, Cascade):
        return any(_reads(stage.model) for stage in model.stages)
    return model.fast() is not model
