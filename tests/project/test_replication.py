"""A replication folder must give the report's figures back, in Python and in R."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from hubbub import Filter, HubbubError, Project
from hubbub.project.demo import demo_posts
from hubbub.report import replication

CLASSES = ["against", "for", "other"]
REASONS = ["=cost", "für immer", "1st"]  # None is a legal name, and one is a spreadsheet's formula.
ROLES = {"text": "text", "time": "time", "id": "id", "author": "author"}


def made_up():
    """Its words say little of a post's reason or tags, so the audit has real errors to correct."""
    rng, posts = np.random.default_rng(0), demo_posts(1400)
    reason, tags = rng.choice(REASONS, 1400), rng.random((1400, 2)) < 0.4
    said = np.where(rng.random(1400) < 0.3, rng.choice(REASONS, 1400), reason)
    return posts.with_columns(
        id="https://social.example/@" + pl.col("author") + "/" + pl.col("id"),
        llm=pl.when(pl.int_range(1400) % 7 == 0).then(pl.lit("for")).otherwise("meant"),
        reason=reason,
        llm_reason=said,
        tags=pl.Series([np.array(["air", "jobs"])[own].tolist() for own in tags]),
        p_air=np.clip(0.3 + 0.4 * tags[:, 0] + rng.normal(0, 0.2, 1400), 0, 1),
        p_jobs=np.clip(0.3 + 0.4 * tags[:, 1] + rng.normal(0, 0.2, 1400), 0, 1),
        **{"Likes (total)": rng.poisson(3, 1400) ** 2},
    )


POSTS = made_up()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A cascade with a multi-label task in it, and an audit post that was then excluded."""
    with Project(tmp_path_factory.mktemp("study") / "town.hubbub", encoder=None) as project:
        project.add_posts(POSTS.drop("tags", "reason", "meant"), **ROLES)
        project.add_task("Opinion", dict.fromkeys(CLASSES, "See @boss.")).use_predictions("llm")
        below = {"where": Filter(classes={"Opinion": "against"})}
        project.add_task("Why", REASONS, **below).use_predictions("llm_reason")
        tags = project.add_task("Tags", ["air", "jobs"], multilabel=True, **below)
        tags.use_predictions({"air": "p_air", "jobs": "p_jobs"})
        audit, asked = project.audit("Opinion"), []
        audit.draw(200, seed=3)
        answers = {"Opinion": "meant", "Why": "reason", "Tags": "tags"}
        with project.store.writing():
            while question := audit.next_post():
                answer = POSTS[answers[question.task]].to_list()[question.post]
                audit.answer(question.post, None if len(asked) == 7 else answer)
                asked.append(question.post)
        project.exclude(post=next(post for post in asked if project.posts.copies[post] == 1))
        yield project


@pytest.fixture(scope="module")
def folder(project):
    folder = project.path.parent / "my study"
    project.export_replication(
        folder,
        columns=["district", "Likes (total)"],
        by=["week", "Likes (total)", ["month", "district"]],
        compare=(Filter(until="2025-03-21"), Filter(since="2025-03-21")),
        regress=[
            {"formula": "against ~ district + log1p(`Likes (total)`)", "cluster": "author"},
            {"formula": "=cost ~ hour", "family": "linear"},
            "air ~ days",
        ],
    )
    return folder


def run(*command, folder):
    done = subprocess.run(command, cwd=folder.parent, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return float(re.search(r"largest difference .* is (\S+?)\.?\s*$", done.stdout)[1]), done.stdout


def test_the_script_rebuilds_every_figure_and_interval(project, folder):
    gap, printed = run(sys.executable, folder / "replicate.py", folder=folder)
    assert gap < 1e-4
    tables = ("shares", "differences", "accuracy", "regressions")
    published = {name: pl.read_csv(folder / f"{name}.csv", infer_schema=False) for name in tables}
    assert printed.count(" to ") >= sum(map(len, published.values())) > 200
    for task in ("Opinion", "Why", "Tags"):
        estimates = published["shares"].filter(figure=task)["estimate"].cast(float)
        assert sorted(estimates) == pytest.approx(sorted(project.shares(task)["estimate"]))


def test_rs_survey_package_gives_the_same_estimates(folder):
    if not shutil.which("Rscript"):
        pytest.skip("R is not on PATH; install it with its survey package")
    gap, _ = run("Rscript", folder / "replicate.R", folder=folder)
    assert gap < 1e-3
    found = pl.read_csv(folder / "replicated_in_r.csv", infer_schema_length=None)
    assert found["figure"].str.contains("~").sum() == len(pl.read_csv(folder / "regressions.csv"))
    overall = found.filter(figure="Why", label="all: 1st").row(0, named=True)
    assert (overall["high"] - overall["low"]) / 2 == pytest.approx(1.96 * overall["se"], rel=0.25)


def test_it_holds_no_text_or_author_and_its_names_are_legal(folder):
    everything = "".join(path.read_text(encoding="utf-8") for path in folder.iterdir())
    assert not [author for author in POSTS["author"].unique() if author in everything]
    assert not [text for text in POSTS["text"].unique()[:300] if text[:30] in everything]
    assert "@boss" not in everything
    assert "'=cost" in (folder / "codebook.csv").read_text(encoding="utf-8")
    described = pl.read_csv(folder / "columns.csv")
    for file in json.loads((folder / "versions.json").read_text(encoding="utf-8"))["data"]:
        names = pl.read_csv(folder / file, n_rows=0).columns
        assert names == described.filter(file=file)["name"].to_list()
        assert all(re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name) for name in names)
    types = dict(described.filter(file="why.csv").select("name", "type").rows())
    assert (types["likes_total"], types["district"], types["chance"]) == (
        "integer",
        "text",
        "number",
    )


def test_ordinary_exports_have_the_same_chances(project, folder, tmp_path):
    project.export(tmp_path / "all.parquet")
    table = pl.read_parquet(tmp_path / "all.parquet")
    design = pl.read_csv(folder / "opinion.csv", infer_schema_length=None)
    assert table["Opinion_audit_chance"].to_list() == pytest.approx(design["chance"].to_list())
    assert table["Tags_audit_unit"].to_list() == design["duplicate_group"].to_list()


def test_what_could_identify_people_or_lose_files_is_refused(project, tmp_path):
    for column in ("author", "text", "id"):
        with pytest.raises(HubbubError, match="could identify people"):
            project.export_replication(tmp_path / "new", columns=[column])
    assert not (tmp_path / "new").exists()
    project.export_replication(tmp_path / "folder", by="author")
    assert "author is left out" in (tmp_path / "folder" / "remarks.txt").read_text("utf-8")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(HubbubError, match="holds other things"):
        project.export_replication(tmp_path)


def test_weights_smoothing_erasures_and_later_posts_are_rebuilt_too(tmp_path):
    with Project(tmp_path / "town.hubbub", encoder=None) as project:
        project.add_posts(POSTS[:700].drop("tags"), **ROLES)
        project.add_task("Opinion", CLASSES).use_predictions("llm")
        with pytest.raises(HubbubError, match="Finish an audit first"):
            project.export_replication(tmp_path / "out")
        audit = project.audit()
        audit.draw(80, seed=1, count="authors")
        with project.store.writing():
            while question := audit.next_post():
                audit.answer(last := question.post, POSTS["meant"][last])
        project.export_replication(tmp_path / "out", regress="for ~ hour")
        project.erase(posts=[last], duplicates=False)
        project.add_posts(POSTS[700:760].drop("tags"), **ROLES)
        options = {"count": "authors", "smooth": True, "by": ["week", "district"]}
        assert "Partly audited" in " ".join(project.export_replication(tmp_path / "out", **options))
    assert not (tmp_path / "out" / "regressions.csv").exists()
    assert run(sys.executable, tmp_path / "out" / "replicate.py", folder=tmp_path / "out")[0] < 1e-4


def test_a_group_of_one_excluded_audit_post_is_not_named(tmp_path):
    posts = POSTS.drop("tags").unique("text", keep="first", maintain_order=True)[:120]
    posts = posts.with_columns(district=posts["district"].scatter(0, "Zqhamlet"))
    with Project(tmp_path / "town.hubbub", encoder=None) as project:
        project.add_posts(posts, **ROLES)
        project.add_task("Opinion", CLASSES).use_predictions("llm")
        audit = project.audit()
        audit.draw(90, seed=1)
        with project.store.writing():
            while question := audit.next_post():
                audit.answer(question.post, posts["meant"][question.post])
        project.exclude(post=0)
        project.export_replication(tmp_path / "out", by=["district", ["month", "district"]])
    assert pl.read_csv(tmp_path / "out" / "opinion.csv")["stand_in"][0] == 1
    assert not [path for path in (tmp_path / "out").iterdir() if b"Zqhamlet" in path.read_bytes()]
    assert run(sys.executable, tmp_path / "out" / "replicate.py", folder=tmp_path / "out")[0] < 1e-4


def test_a_pool_of_some_posts_is_rebuilt_exactly_without_the_others(tmp_path):
    with Project(tmp_path / "town.hubbub", encoder=None) as project:
        project.add_posts(POSTS.drop("tags"), **ROLES)
        task = project.add_task("Opinion", CLASSES, where=Filter(search="charge"))
        task.import_words({"against": ["afford"], "for": ["cleaner"], "other": ["published"]})
        audit = project.audit()
        audit.draw(40, seed=1)
        with project.store.writing():
            while question := audit.next_post():
                audit.answer(question.post, POSTS["meant"][question.post])
        project.export_replication(tmp_path / "out", by="district")
    assert run(sys.executable, tmp_path / "out" / "replicate.py", folder=tmp_path / "out")[0] < 1e-4


def test_stretches_change_no_file(project, tmp_path, monkeypatch):
    project.export_replication(tmp_path / "whole")
    monkeypatch.setattr(replication, "_ROWS_AT_ONCE", 300)
    project.export_replication(tmp_path / "parts")
    files = sorted((tmp_path / "whole").glob("*.csv"))
    assert len(files) > 8
    for file in files:
        assert_frame_equal(pl.read_csv(tmp_path / "parts" / file.name), pl.read_csv(file))
