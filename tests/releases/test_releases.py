"""What each release saved still opens, whole."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hubbub import Project, load

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def release(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "release")
    return tmp_path / "release"


@pytest.fixture
def facts(release):
    return json.loads((release / "facts.json").read_text(encoding="ascii"))


@pytest.fixture
def old(release):
    with Project(release / "town.hubbub", who="first") as project:
        yield project


def read(path):
    return pl.read_ndjson(path, infer_schema_length=None)


def test_labels_and_answers_are_the_same(release, old, tmp_path):
    old.export_labels(tmp_path / "labels.jsonl")
    then, now = read(release / "labels.jsonl"), read(tmp_path / "labels.jsonl")
    given = pl.col("kind") != "task"  # A task's row holds its settings, of which more may come.
    assert_frame_equal(now.select(then.columns).filter(given), then.filter(given))
    assert now.filter(~given)["task"].to_list() == then.filter(~given)["task"].to_list()


def test_posts_exclusions_and_erasures_are_the_same(release, facts, old, tmp_path):
    old.export(tmp_path / "results.jsonl")
    then, now = read(release / "results.jsonl"), read(tmp_path / "results.jsonl")
    given = ["id", "time", "author", "district", "text", "meant", "vendor", "excluded"]
    given += [name for name in then.columns if name.endswith(("_label", "_by"))]
    assert_frame_equal(now.select(given), then.select(given))
    assert (len(old), old.matching().tolist()) == (facts["posts"], facts["matching"])
    assert (now["Relevance"] == then["Relevance"]).mean() > 0.95  # Taught afresh, by today's code.


def test_the_audit_still_counts(facts, old):
    audit = old.audit("Opinion")
    assert audit.status().state == "audited"
    assert_frame_equal(
        audit.agreement().select(*facts["agreement"][0]), pl.DataFrame(facts["agreement"])
    )
    for task, rows in facts["shares"].items():
        for then, now in zip(rows, old.shares(task).to_dicts(), strict=True):
            assert now["class"] == then["class"]
            assert now["low"] <= then["estimate"] <= now["high"]


def test_frozen_models_predict_the_same(release, facts, old):
    assert old.frozen("March").predict(facts["texts"]).tolist() == facts["frozen"]
    assert load(release / "cascade.model").predict(facts["texts"]).tolist() == facts["frozen"]


def test_classifiers_predict_the_same(release, facts):
    for name, then in facts["probabilities"].items():
        now = load(release / f"{name}.model").predict_proba(facts["texts"])
        np.testing.assert_allclose(now, then, atol=1e-5)


def test_taggers_find_the_same(release, facts):
    for name, then in facts["spans"].items():
        now = load(release / f"{name}.model").find(facts["texts"]).rows()
        assert then, name
        assert [list(span[:-1]) for span in now] == [span[:-1] for span in then]


def test_no_teaching_label_stands_as_truth_in_its_audit(old):
    """Some came from a file. Nor can any be shown to be later than a change of classes."""
    taught = old.task("Relevance").state().labelled >= 0
    before = old.shares("Relevance").row(0, named=True)
    assert before["basis"] == "partly audited"
    assert before["unaudited"] >= (taught & old.matching()).sum() > 50
    assert before["high"] - before["low"] > before["unaudited"] / before["denominator"]

    audit, meant = old.audit("Opinion"), old.posts.column("meant")

    def answer_all():
        asked = []
        while question := audit.next_post():
            said = meant[question.post]
            said = said if question.task == "Opinion" else "no" if said == "other" else "yes"
            audit.answer(question.post, said)
            asked.append(question.post)
        return asked

    assert taught[answer_all()].all()  # The release had not asked what it thought it knew.
    audit.draw(20)
    assert taught[answer_all()].any()
    after = old.shares("Relevance").row(0, named=True)
    assert after["basis"] == "audited"
    assert after["low"] < (meant.filter(old.matching()) != "other").mean() < after["high"]


def test_labels_from_before_a_change_of_classes_are_not_truth(old):
    opinion, audit = old.task("Opinion"), old.audit("Opinion")
    taught = int(((opinion.state().labelled >= 0) & old.matching()).sum())
    opinion.add_class("undecided")
    while question := audit.next_post():
        audit.answer(question.post, "yes" if question.task == "Relevance" else "undecided")
    undecided = old.shares(opinion).filter(pl.col("class") == "undecided").row(0, named=True)
    assert undecided["basis"] == "partly audited"
    assert undecided["unaudited"] >= taught > 10
    assert undecided["high"] == 1


def test_what_the_release_threw_away_or_let_through_is_made_up_for(release):
    """It kept only the last two batches' snapshots, and saved any search."""
    path = release / "town.hubbub"
    with closing(sqlite3.connect(path / "project.sqlite")) as database, database:
        database.execute("DELETE FROM audit_snapshots WHERE batch = 1")
        database.execute("UPDATE audit_batches SET after_step = 0 WHERE id = 1")  # Taught since.
        database.execute(
            "UPDATE tasks SET filter = json_set(filter, '$.search', '-(zzz') WHERE name = 'Opinion'"
        )
    with Project(path) as project:
        assert project.task("Opinion").outline.where.search == '-"(zzz"'
        sheet = project.audit("Opinion").sheet()
        assert not sheet.snapshot(0).models
        assert sheet.snapshot(0).chances_after(sheet.batches[0]).tolist() == (
            sheet.snapshot(1).chances.tolist()
        )
        assert {line.who for line in sheet.lines if line.second} == {"second"}
        share = project.shares("Relevance").row(0, named=True)
        meant = project.posts.column("meant").filter(project.matching())
        assert share["low"] < (meant != "other").mean() < share["high"]


KILLED = """
import os, sys
from pathlib import Path
from hubbub.store import database, migrations

statements = migrations._statements
def until_killed(script):
    yield from statements(script)
    if "audit_answers" in script:
        os._exit(9)
migrations._statements = until_killed
database.Store(Path(sys.argv[1]))
"""


def test_a_migration_killed_midway_leaves_the_project_whole(release, facts):
    path = release / "town.hubbub" / "project.sqlite"

    def dump():
        with closing(sqlite3.connect(path)) as database:
            return [*database.execute("PRAGMA user_version"), *database.iterdump()]

    before = dump()
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == 9
    assert path.with_name("project.sqlite-journal").exists()
    assert dump() == before
    with Project(path.parent) as project:
        assert project.matching().tolist() == facts["matching"]
        assert project.audit("Opinion").status().state == "audited"
    assert dump() != before
