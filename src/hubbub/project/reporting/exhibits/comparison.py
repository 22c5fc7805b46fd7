"""The difference between two sets of posts."""

from collections.abc import Iterator
from typing import Any

from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report.basis import AUDITED, UNCORRECTED
from hubbub.report.exhibit import Cell, Exhibit
from hubbub.report.statements import IF_SEARCH_IS_BLIND
from hubbub.report.wording import change_text, share_text

SIDES = ("first", "second")


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    if planned.compare is None:
        return
    figures, table = planned.figures, planned.figures.difference(*planned.compare)
    sides = [
        Cell(figures.describe(where), note=f"out of {table[f'{side}_denominator'][0]:,}")
        for side, where in zip(SIDES, planned.compare, strict=True)
    ]
    kind = table["basis"][0]
    interval = "" if kind == UNCORRECTED else ", with its 95% interval"
    caption = f"Shares of {figures.denominator()}. "
    caption += f"The difference is the second less the first{interval}."
    is_searched = kind != UNCORRECTED and any(where.search for where in planned.compare)
    yield Exhibit(
        title=f"{figures.level.outline.name} difference",
        caption=caption,
        table=table,
        header=["Class", *sides, "Difference", "The second is"],
        rows=list(map(_cells, table.to_dicts())),
        cautions=[IF_SEARCH_IS_BLIND] * is_searched,
        warning="" if kind == AUDITED else kind,
    )


FIGURE = FigureKind("Compared", exhibits, place=60, has_panel=False)


def _cells(row: dict[str, Any]) -> list[str | Cell]:
    shares = [share_text(row[side], row[f"{side}_low"], row[f"{side}_high"]) for side in SIDES]
    change, verdict = change_text(row["estimate"], row["low"], row["high"]), _verdict(row)
    is_clear = verdict in ("Higher", "Lower")
    return [row["class"], *shares, *(Cell(text, is_strong=is_clear) for text in (change, verdict))]


def _verdict(row: dict[str, Any]) -> str:
    if row["low"] is None or row["estimate"] is None:
        return "Uncorrected" if row["basis"] == UNCORRECTED else ""
    if row["low"] > 0:
        return "Higher"
    return "Lower" if row["high"] < 0 else "Not clearly different"
