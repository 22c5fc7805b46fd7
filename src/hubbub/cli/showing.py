"""What commands print. Outcomes go to standard output; progress and remarks to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from hubbub.progress import watching_waits

if TYPE_CHECKING:
    from hubbub.files.reading import Report

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Users' text must not drive the terminal."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(text))


def remark(text: object) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def remark_on_rejections(name: str, report: "Report") -> None:
    """No row is ever left out in silence."""
    if report.rejected:
        remark(f"{name}: {report.rejected:,} of {report.read:,} rows were rejected.")
        for line, reason in report.rejections:
            remark(f"  line {line:,}: {reason}")


def outcome(text: str, figures: Any = None, as_json: bool = False) -> None:
    print(json.dumps(figures, default=str) if as_json else printable(text), flush=True)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction done. Shows nothing unless on a terminal."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(printable(doing), total=None)

        def show(what: str, fraction: float) -> None:
            bar.update(task, description=printable(what), total=1, completed=fraction)

        with watching_waits(show):
            yield lambda fraction: show(doing, fraction)


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    """A table in plain text: the first column to the left, the others to the right."""
    from rich.cells import cell_len

    widths = [max(cell_len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [
            " " * (width - cell_len(str(cell))) for cell, width in zip(row, widths, strict=True)
        ]
        others = [f"{gap}{cell}" for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        lines.append("  ".join([f"{row[0]}{gaps[0]}", *others]))
    return "\n".join(lines)
