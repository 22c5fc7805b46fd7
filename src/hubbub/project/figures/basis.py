"""Filling in the record of what a task's figures rest on, from which hubbub.report words them."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hubbub.errors import HubbubError
from hubbub.project.audit import versions
from hubbub.project.audit.accuracy import Trial, measure
from hubbub.project.audit.coders import agreement_on
from hubbub.project.audit.findings import Findings
from hubbub.project.collection import Collection
from hubbub.project.figures.figures import Figures, posts_where
from hubbub.report import statements
from hubbub.report.basis import AUDITED, AccuracyBasis, Basis, BatchNote, PostsNote, SampleNote
from hubbub.store import exclusions
from hubbub.store.audit_log import vouched_schemes
from hubbub.store.filters import Filter
from hubbub.store.posts import Posts


def measured(figures: Figures, own: bool = False) -> Trial:
    """The trial of a model, or an error that says why none can be measured."""
    trial = figures.trial
    if own and trial and trial.snapshot.has_second_model(figures.level):
        trial = trial.of_own_model()
    if trial is None:
        raise HubbubError(statements.accuracy_caption(_audit_basis(figures, "UTC")))
    return trial


def gather_accuracy(figures: Figures, own: bool = False) -> pl.DataFrame:
    """With `own`, of Hubbub's model beside an outside one."""
    trial = measured(figures, own)
    assert figures.findings is not None
    basis = _accuracy_basis(figures, figures.findings, trial)
    table = measure(trial, figures.counting.count, figures.confidence)
    return table.with_columns(
        as_of=pl.lit(basis.at),
        taught_since=bool(basis.changes),
        model=pl.lit(statements.model_name(basis.model, own)),
        posts=basis.posts,
        of=pl.lit(statements.measured_on(basis, own)),
    )


def gather_basis(figures: Figures, zone: str) -> Basis:
    basis = _audit_basis(figures, zone)
    if figures.findings is None:
        model = versions.describe_model(figures.collection.store, figures.level.state())
        basis = replace(basis, model=model)
    if figures.overall.is_empty():
        return replace(basis, kind=AUDITED) if figures.findings else basis
    overall = figures.overall.row(0, named=True)
    counts = {name: overall[name] for name in ("denominator", "labels", "unaudited")}
    return replace(basis, kind=overall["basis"], **counts)


def gather_posts(collection: Collection) -> PostsNote:
    posts, included = collection.posts, collection.included()
    texts, untimed, span = collection.memo.get(
        "survey", (posts.parts, included), lambda: _survey(posts, included)
    )
    erased = collection.erased()
    is_excluded = exclusions.excluded(collection.store, posts).copy()
    is_excluded[erased] = False
    excluded = int(is_excluded.sum())
    return PostsNote(
        included=int(included.sum()),
        texts=texts,
        excluded=excluded,
        erased=len(erased),
        uncounted=int((~included).sum()) - excluded - len(erased),
        untimed=untimed,
        span=span,
        are_made_up=bool(collection.store.get("made up")),
    )


def _survey(posts: Posts, included: np.ndarray) -> tuple[int, int, Any]:
    """How many distinct texts they have, how many have no time, and the first and last times."""
    is_held, times = np.zeros(len(posts), bool), posts.times.filter(included)
    is_held[posts.groups[included]] = True
    span = (times.min(), times.max()) if times.count() else None
    return int(np.count_nonzero(is_held)), times.null_count(), span


def _audit_basis(figures: Figures, zone: str) -> Basis:
    """All that needs no figure to be worked out."""
    findings, trial = figures.findings, figures.trial
    return Basis(
        path=[each.outline.name for each in figures.level.lineage],
        cascade=figures.sheet.root.id,
        of=figures.denominator(),
        multilabel=figures.level.outline.multilabel,
        is_filtered=bool(figures.among),
        is_searched=bool(figures.among.search),
        status=figures.status,
        zone=zone,
        count=figures.counting.count,
        weight=figures.counting.weight,
        uncounted=int(figures.counting.left_out(figures.collection.posts)[figures.chosen].sum()),
        is_smoothed=figures.smooth and findings is not None,
        sample=_sample_note(figures, findings) if findings else None,
        accuracy=_accuracy_basis(figures, findings, trial) if findings and trial else None,
    )


def _sample_note(figures: Figures, findings: Findings) -> SampleNote:
    sheet, level, snapshot = figures.sheet, figures.level, findings.snapshot
    batches, codings = sheet.batches[: findings.last + 1], sheet.codings[level.id]
    posts = sheet.posts[sheet.in_batch <= findings.last].tolist()
    sizes = np.bincount(sheet.in_batch, minlength=len(sheet.batches)).tolist()
    notes = []
    for batch, size in zip(batches, sizes, strict=False):
        where = Filter.from_json(batch.filter)
        only_from = figures.describe(where) if where else None
        notes.append(BatchNote(batch.at, size, batch.size, batch.spread, only_from, batch.aim))
    has_model, units = snapshot.has_model(level), snapshot.units
    in_pool = np.isin(findings.drawn, sheet.drawn_among(level.frame, len(units)))
    untaught = level.frame & findings.covered
    if has_model:
        untaught &= ~findings.inclusion.taught(level)
    return SampleNote(
        batches=notes,
        waiting=len(sheet.posts) - len(posts),
        coders={key for post in posts for key in codings.given.get(post, ())},
        has_model=has_model,
        is_mixed=snapshot.has_second_model(level),
        model=versions.model_at(level, batches[-1]),
        is_retaught=bool(versions.changes(level, batches[0], batches[-1])),
        is_all_taught=not untaught.any(),
        changes=versions.changes(level, batches[-1]),
        cant_tell=int((findings.outcomes == level.cant_tell).sum()),
        stand_ins=int((~in_pool).sum()),
        lost=findings.lost,
        dropped=max(len(posts) - len(findings.drawn) - findings.lost, 0),
        is_vouched=bool(vouched_schemes(figures.collection.store, level.id)),
        agreement=agreement_on(sheet, level),
        by_class={view.names[0]: agreement_on(sheet, view) for view in level.views if view.focus},
    )


def _accuracy_basis(figures: Figures, findings: Findings, trial: Trial) -> AccuracyBasis:
    level, batch, units = figures.level, figures.sheet.batches[trial.place], trial.snapshot.units
    judged = findings.drawn[
        np.isin(findings.drawn, figures.sheet.drawn_among(trial.posts, len(units)))
    ]
    seen = int(np.isin(judged, trial.seen).sum())
    filters = [figures.describe(each.outline.where) for each in level.lineage if each.outline.where]
    changes = {each.outline.name: versions.changes(each, batch) for each in level.lineage}
    own = trial.of_own_model()
    return AccuracyBasis(
        model=versions.model_at(level, batch),
        own_posts=int(own.posts.sum()) if own else 0,
        at=batch.at,
        labels=len(judged) - seen,
        seen=seen,
        pool=posts_where("posts", filters),
        posts=int(trial.posts.sum()),
        taught=int(trial.taught.sum()),
        beyond=int((level.frame & ~trial.posts & ~trial.taught).sum()),
        changes={task: kinds for task, kinds in changes.items() if kinds},
    )
