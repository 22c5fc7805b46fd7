import json
import subprocess
import sys

import polars as pl
import pytest

from hubbub import Project

ROLES = {"text": "text", "time": "time", "id": "id", "author": "author"}
CLASSES = ["--class", "against", "--class", "for", "--class", "other"]


def status(path, *options):
    command = [sys.executable, "-m", "hubbub", "status", str(path), "--json", *options]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    return done.returncode, json.loads(done.stdout)


def test_a_weekly_job_from_an_outside_column_to_a_replication_folder(hubbub, tmp_path, made_up):
    said = pl.when(pl.int_range(pl.len()) % 9 == 0).then(pl.lit("Anti")).otherwise("meant")
    posts, path = (
        made_up.with_columns(llm=said, likes=pl.int_range(pl.len()) % 40),
        tmp_path / "t.hubbub",
    )
    with Project(path, encoder=None) as project:
        project.add_posts(posts[:1200], **ROLES)
    assert "'Anti'" in hubbub("predictions", "t", "llm", "--task", "Opinion", *CLASSES).stdout
    found = hubbub("predictions", "t", "llm", "--spelling", "anti=against", "--json").stdout
    assert json.loads(found)["predicted"] == 1200
    code, found = status(path)
    assert code == 3 and found["tasks"][0]["needs"] == ["There is no audit yet."]

    with Project(path) as project:
        audit = project.audit()
        audit.draw(150, seed=1)
        with project.store.writing():
            while question := audit.next_post():
                audit.answer(question.post, posts["meant"][question.post])
        expected = project.shares(by=["week", "district"], weight="likes", smooth=True)
        fit = project.regress(None, "for ~ district", cluster="author")
    assert "audit posts" in hubbub("status", "t", "--errors").stdout
    options = ["--by", "week", "--by", "district", "--weight", "likes", "--smooth"]
    rows = json.loads(hubbub("shares", "t", *options, "--json").stdout)
    assert [row["estimate"] for row in rows] == pytest.approx(expected["estimate"].to_list())
    table = hubbub("shares", "t", "--where", "district=Harbour", "--where", "likes>=5").stdout
    assert "district is Harbour" in table and "% (" in table
    found = hubbub("regress", "t", "for ~ district", "--cluster", "author", "--json").stdout
    assert json.loads(found) == {"coefficients": fit.to_dicts(), "methods": fit.methods}
    options = ["--column", "likes", "--regress", "for ~ hour", "--split", "2025-03-21"]
    hubbub("export", "t", "--replication", "out", *options)
    assert {"regressions.csv", "differences.csv"} <= {f.name for f in (tmp_path / "out").iterdir()}

    with Project(path) as project:
        project.add_posts(posts[1200:], **ROLES)
    code, found = status(path)
    assert code == 3 and found["tasks"][0]["audit"]["unaudited"] == 300
    assert status(path, "--margin", "0.25")[0] == 0
