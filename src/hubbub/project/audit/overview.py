"""What one coder may see of an audit: how far it has got and, once it is whole, its results."""

from dataclasses import asdict
from typing import Any

import polars as pl

from hubbub.errors import HubbubError
from hubbub.project.audit import coders, queue
from hubbub.project.audit.accuracy import MEASURES, confusion, judged_posts
from hubbub.project.figures.basis import gather_accuracy, gather_basis, measured
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import group_columns
from hubbub.report import statements
from hubbub.report.wording import readable, share_text

POSTS_IN_A_CELL = 100


def overview(figures: Figures, who: str, zone: str) -> dict[str, Any]:
    """Results are withheld while posts are left, so that they can't steer the rest."""
    sheet, undoable = figures.sheet, queue.undoable(figures.sheet, who, second=False)
    found: dict[str, Any] = {
        **asdict(figures.status),
        "untaught": [each.outline.name for each in sheet.levels.values() if not each.is_taught()],
        "columns": group_columns(figures.collection.posts, figures.collection.store),
        "for_second": int(sheet.for_second_coder(who).sum()),
        "undoable": undoable and undoable.action,
        "last_line": max((line.id for line in sheet.lines), default=0),
    }
    if figures.status.left or figures.findings is None:
        return found
    basis, ids = gather_basis(figures, zone), {s.outline.name: s.id for s in sheet.levels.values()}
    is_mixed = basis.accuracy is not None and basis.accuracy.own_posts > 0
    return found | {
        "shares": [
            row | {"text": share_text(row["estimate"], row["low"], row["high"])}
            for row in figures.overall.to_dicts()
        ],
        "badge": statements.badge(basis),
        "notices": statements.notices(basis),
        "out_of": statements.out_of(basis),
        "accuracy": figures.trial and _scores(gather_accuracy(figures)),
        "own_accuracy": is_mixed and _scores(gather_accuracy(figures, own=True)),
        "confusion": figures.trial and confusion(measured(figures)).to_dicts(),
        "accuracy_caption": statements.accuracy_caption(basis),
        "withheld": len(sheet.kept_from(who)),
        "agreement": coders.agreement(sheet).to_dicts(),
        "disagreements": [
            {
                "post": each.post,
                "text": readable(each.text),
                "task": ids[each.task],
                "answers": list(each.answers.items()),
                "settlements": list(each.settlements.items()),
            }
            for each in coders.disagreements(sheet, who)
        ],
    }


def texts_in_cell(
    figures: Figures, who: str, actual: str, predicted: str, of: str | None
) -> tuple[list[str], int]:
    """Those behind a cell of the confusion matrix, and how many more `who` is still to code."""
    if figures.status.left:
        raise HubbubError("The audit has posts left to answer. Its results wait for them.")
    posts = judged_posts(measured(figures)).filter(actual=actual, predicted=predicted)
    if "class" in posts.columns:
        posts = posts.filter(pl.col("class") == of)
    shown = posts.remove(pl.col("post").is_in(figures.sheet.kept_from(who)))
    return shown["text"][:POSTS_IN_A_CELL].to_list(), len(posts) - len(shown)


def _scores(accuracy: pl.DataFrame) -> list[list[str]]:
    return [
        [share_text(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in MEASURES]
        for row in accuracy.to_dicts()
    ]
