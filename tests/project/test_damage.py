"""Damage is noticed, and the same project gives the same figures or says why not."""

import os
import random
import shutil
import sqlite3
from contextlib import contextmanager
from unittest import mock

import polars as pl
import pytest

from hubbub import HubbubError, Project, load
from hubbub.encoders.checkpoint import DEFAULT_ENCODER


def test_every_flipped_bit_is_noticed(project):
    (path,) = project.path.glob("posts/*.parquet")
    whole, chance = path.read_bytes(), random.Random(0)
    for _ in range(30):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        with pytest.raises(HubbubError, match="damaged"), Project(project.path) as reopened:
            reopened.to_frame()
    path.write_bytes(whole)
    assert len(project.to_frame()) == len(project)


@pytest.mark.parametrize("kept", [0, 100, 20_000])
def test_a_database_cut_short_is_no_new_project(project, task, kept):
    project.close()
    parts = list(project.path.glob("posts/*.parquet"))
    os.truncate(project.store.path, kept)
    with pytest.raises(HubbubError, match=r"project\.sqlite"), Project(project.path) as reopened:
        reopened.add_posts(pl.DataFrame({"text": ["one more"]}))
    assert all(path.exists() for path in parts)


def test_parts_without_a_checksum_are_given_one(project):
    database = sqlite3.connect(project.store.path)
    with database:
        database.execute("UPDATE parts SET checksum = NULL, other_text = NULL")
    database.close()
    was = project.posts.parts[0]
    with Project(project.path) as reopened:
        assert (was.checksum, bool(reopened.posts.parts[0].checksum)) == (None, True)


@contextmanager
def files_of_at_most(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with mock.patch("sys.dont_write_bytecode", True):  # Python would leave a .pyc cut short.
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    "action", ["import", "erase", "change", "columns", "csv", "parquet", "xlsx"]
)
def test_a_full_disk_changes_nothing(project, made_up, tmp_path, action):
    actions = {
        "import": lambda: project.add_posts(made_up.select(text=pl.col("text") + " more")),
        "erase": lambda: project.erase(posts=[0]),
        "change": lambda: project.change_import(1, author="district"),
        "columns": lambda: project.add_columns(made_up.select("id", again="text")),
    }
    project.preview_erasure(posts=[0])
    before, files = project.to_frame(), set(tmp_path.rglob("*"))
    with pytest.raises(HubbubError, match="Could not"), files_of_at_most(5000):
        actions.get(action, lambda: project.export(tmp_path / f"out.{action}"))()
    assert project.to_frame().equals(before)
    assert set(tmp_path.rglob("*")) == files


def test_a_task_gives_no_figure_without_its_encoder(project, task, tiny, tmp_path):
    shutil.copytree(tiny, encoder := tmp_path / "encoder")
    with Project(project.path, encoder=encoder) as taught:
        counts = taught.task().counts()
        taught.add_targets("Targets").mark(0, [(0, 3, "negative")])
        taught.targets().tagger()
    encoder.rename(tmp_path / "away")

    for background in (False, True):
        with Project(project.path, background=background) as without:
            for figure in (without.task().counts, without.to_frame, without.targets().mentions):
                with pytest.raises(HubbubError, match="was taught with it"):
                    figure()
    (tmp_path / "away").rename(encoder)
    with Project(project.path) as again:
        assert again.task().counts() == counts
        assert again.targets().accurate


def test_the_encoder_can_be_put_back_to_the_default(project, hubbub, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(HubbubError, match="encoder"):
        Project(project.path, encoder=tmp_path / "empty")
    with Project(project.path) as reopened:
        assert reopened.collection.encoder is None
    hubbub("import", project.path, "--encoder", "default")
    with Project(project.path) as reopened:
        assert reopened.collection.encoder == DEFAULT_ENCODER


def test_a_stale_model_is_never_saved_unawares(project, task, hubbub, tmp_path):
    freeze = ("freeze", project.path, "March", "-o", "march.model")
    project.freeze("March")
    hubbub(*freeze)
    was = load(tmp_path / "march.model").predict(["buses"])
    task.label_word("buses", "for" if was[0] != "for" else "against")
    assert "not today's" in hubbub(*freeze, fails=True).stderr
    hubbub(*freeze, "--as-it-was")
    assert load(tmp_path / "march.model").predict(["buses"]) == was
