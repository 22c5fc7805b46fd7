"""A figure as people see it. The report, the Report page and the command line each show any one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from hubbub.report.charts import Spec, titled

WIDTH = 880  # Of a chart in a file.


@dataclass(frozen=True)
class Cell:
    """For a cell that is more than its text."""

    text: str
    note: str = ""  # In small print, under it.
    warning: str = ""  # In a badge, beside it.
    is_strong: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.warning})" if self.warning else self.text


@dataclass(frozen=True)
class Exhibit:
    title: str  # It also names the files.
    caption: str
    table: pl.DataFrame | None = None  # The numbers, for a CSV file.
    header: Sequence[str | Cell] = ()
    rows: Sequence[Sequence[str | Cell]] = ()  # As people read them, each with its name first.
    chart: Callable[[int], Spec] | None = None  # Given a width in pixels.
    cautions: Sequence[str] = ()
    warning: str = ""  # In a badge, after the caption.
    methods: str = ""  # A paragraph for the report's methods.
    is_folded: bool = False  # Whether the rows wait for a click, since the chart says it all.

    def standalone(self) -> Spec:
        """The chart, for a file of its own."""
        assert self.chart is not None
        return titled(self.chart(WIDTH), self.title, self.caption)
