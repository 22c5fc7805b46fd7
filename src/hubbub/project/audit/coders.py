"""Who answered what in the audits, how far coders agree, and where they don't."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from hubbub.project.audit.levels import CANT_TELL, UNKNOWN, Level, Named, levels_of
from hubbub.project.audit.sheet import Sheet
from hubbub.project.tree import Tree
from hubbub.report.basis import AgreementNote
from hubbub.stats.agreement import krippendorff_alpha
from hubbub.store.audit_log import AnswerLine
from hubbub.store.ticks import by_name, tick_reader

_ANSWER_COLUMNS: dict[str, type] = {
    "post": int,
    **dict.fromkeys(("task", "label", "kind", "who", "at"), str),
    **dict.fromkeys(("counts", "stale"), bool),
}


@dataclass(frozen=True)
class Disagreement:
    post: int
    text: str
    task: str
    answers: dict[str, Named]  # By coder, the first coder first.
    settlements: dict[str, Named]  # By whoever settled it, oldest first. The last counts.

    @property
    def settlement(self) -> Named | None:
        return next(reversed(self.settlements.values()), None)


def agreement(sheet: Sheet) -> pl.DataFrame:
    """A row for each task, and after a multi-label one, a row for each `class` of it."""
    rows = []
    for level in sheet.levels.values():
        coders = {key for by in _coded_twice(sheet, level).values() for key in by}
        for each in dict.fromkeys([level, *level.views]):
            note = vars(agreement_on(sheet, each))
            name = each.names[0] if each.focus else None
            rows.append({"task": level.outline.name, "coders": len(coders), **note, "class": name})
    return pl.DataFrame(rows, schema_overrides={"alpha": pl.Float64, "class": pl.String})


def agreement_on(sheet: Sheet, level: Level) -> AgreementNote:
    """Of the answers as first given: settling a disagreement does not raise alpha.

    On a multi-label task as a whole, coders agree only where all their ticks do.
    """
    codings, twice = sheet.codings[level.id], _coded_twice(sheet, level)
    coders = sorted({key for by in twice.values() for key in by})
    lines = [by.get(key) for by in twice.values() for key in coders]
    given = level.as_array([line and codings.answer(line) for line in lines])
    codes = level.outcome_of(given)
    if level.has_views:
        codes = np.where(
            codes == UNKNOWN, UNKNOWN, np.unique(given, axis=0, return_inverse=True)[1]
        )
    codes = codes.reshape(len(twice), len(coders))
    disputed = {post for post, own in zip(twice, codes, strict=True) if len({*own} - {UNKNOWN}) > 1}
    alpha = krippendorff_alpha(codes)
    return AgreementNote(
        posts=len(twice),
        agreed=len(twice) - len(disputed),
        unsettled=len(disputed - codings.settlements.keys()),
        alpha=None if np.isnan(alpha) else alpha,
    )


def disagreements(sheet: Sheet, reader: str) -> list[Disagreement]:
    """Less those on posts that the `reader` is still to code."""
    found, unseen = [], set(sheet.kept_from(reader))
    for level in sheet.levels.values():
        shown = dict(zip(sheet.posts.tolist(), sheet.shown[level.id].tolist(), strict=True))
        codings = sheet.codings[level.id]
        for post, by in _coded_twice(sheet, level).items():
            said, settlements = (
                {line.who: level.named(codings.answer(line)) for line in lines.values()}
                for lines in (by, codings.settlements.get(post, {}))
            )
            if len({*map(codings.answer, by.values())}) > 1 and post not in unseen:
                text = sheet.collection.posts.text(shown[post])
                found.append(Disagreement(post, text, level.outline.name, said, settlements))
    return found


def answers(tree: Tree, task_ids: Iterable[int], reader: str | None = None) -> pl.DataFrame:
    """`standing_answers`, with each post's id and text."""
    table, posts = standing_answers(tree, task_ids, reader), tree.collection.posts
    rows = table["post"].to_numpy()
    about = {"id": posts.ids.gather(rows), "text": pl.Series(posts.texts.take(rows))}
    return table.select("post", *(v.alias(name) for name, v in about.items()), pl.exclude("post"))


def standing_answers(
    tree: Tree, task_ids: Iterable[int], reader: str | None = None
) -> pl.DataFrame:
    """Every audit answer of these tasks' cascades that stands, oldest first, in today's names.

    `kind` is "answer" or "settle". `counts` marks the one, for its post and task, that figures rest
    on, and `stale` those given before the classes changed. Erased posts are left out, and so are
    those that the `reader` is still to code.
    """
    rows: dict[int, tuple] = {}
    done: set[int] = set()
    for task_id in task_ids:
        if task_id not in done:
            sheet = Sheet(levels_of(tree, task_id))
            done |= sheet.levels.keys()
            unseen = set(sheet.kept_from(reader) if reader else ())
            for level in sheet.levels.values():
                rows |= {
                    key: row for key, row in _rows(sheet, level).items() if row[0] not in unseen
                }
    table = pl.DataFrame([rows[line] for line in sorted(rows)], _ANSWER_COLUMNS, orient="row")
    return table.remove(pl.col("post").is_in(tree.collection.erased().tolist()))


def _rows(sheet: Sheet, level: Level) -> dict[int, tuple]:
    codings, outline, read_ticks = (
        sheet.codings[level.id],
        level.outline,
        tick_reader(level.outline),
    )
    drawn, stale = set(sheet.posts.tolist()), set(codings.outdated)
    counting = {line for post, line in codings.counting().items() if post in drawn}
    removed = {entry.id: entry.name for entry in outline.retired}
    rows = {}
    for line in (line for line in sheet.lines if line.task == level.id):
        if line.ticks:
            label = json.dumps(by_name(outline.names, read_ticks(line.ticks)), ensure_ascii=False)
        elif (answer := level.read(line)) is None:
            label = removed.get(line.class_id or 0, CANT_TELL)
        else:
            label = str(level.named(answer))
        said = line.post, outline.name, label, line.action, line.who, line.at
        rows[line.id] = (*said, line in counting, line in stale)
    return rows


def _coded_twice(sheet: Sheet, level: Level) -> dict[int, dict[str, AnswerLine]]:
    given = sheet.codings[level.id].given
    posts = sheet.posts[sheet.shown[level.id] >= 0].tolist()
    return {post: given[post] for post in posts if len(given.get(post, ())) > 1}
