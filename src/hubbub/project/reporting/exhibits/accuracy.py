"""Precision, recall and F1 of the model that the audit measured, or why there are none."""

from collections.abc import Iterator

import polars as pl

from hubbub.project.audit.accuracy import MEASURES
from hubbub.project.figures.basis import gather_accuracy
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report import statements
from hubbub.report.exhibit import Exhibit
from hubbub.report.wording import share_text


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    figures, basis = planned.figures, planned.basis
    title, caption = f"{basis.task} accuracy", statements.accuracy_caption(basis)
    if basis.accuracy is None:
        yield Exhibit(title, caption)
        return
    missed = ", counting any that an earlier stage rejected as missed" * (len(basis.path) > 1)
    terms = (
        "Precision is how many of the posts put in a class belong there. Recall is how many of "
        f"those that belong there were found{missed}. F1 balances the two."
    )
    yield _exhibit(title, f"{terms} {caption}", "Class", gather_accuracy(figures))
    if basis.accuracy.own_posts:
        own = gather_accuracy(figures, own=True)
        yield _exhibit(f"{title} of Hubbub's model", "", "Hubbub's own model", own)


FIGURE = FigureKind(
    "How well the model sorts single posts",
    exhibits,
    applies=lambda planned: planned.figures.findings is not None,
    place=80,
    has_panel=False,
)


def _exhibit(title: str, caption: str, heading: str, table: pl.DataFrame) -> Exhibit:
    rows = [
        [
            row["class"],
            *(share_text(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in MEASURES),
            f"{row['labels']:,}",
        ]
        for row in table.to_dicts()
    ]
    header = [heading, "Precision", "Recall", "F1", "Audit posts in it"]
    return Exhibit(title, caption, table, header, rows)
