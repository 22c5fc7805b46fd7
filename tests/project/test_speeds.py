"""A task's two speeds, and its codebook."""

import shutil
import threading

import numpy as np
import polars as pl
import pytest

from hubbub import Filter, HubbubError, Project
from hubbub.encoders.sentence import Encoder
from hubbub.models.default import space
from hubbub.progress import watching_waits
from hubbub.project import encoders

CLASSES = ["against", "for", "other"]


@pytest.fixture
def opened(tmp_path, made_up, tiny):
    """Opens the same project each time. It has the made-up posts, one of them twice."""
    projects = []

    def open_project(**options):
        projects.append(project := Project(tmp_path / "town.hubbub", encoder=tiny, **options))
        if not len(project):
            project.add_posts(pl.concat([made_up, made_up[:1]]), text="text", id="id")
        return project

    yield open_project
    for project in projects:
        project.close()


@pytest.fixture
def read(monkeypatch):
    given, post_vectors = [], Encoder.post_vectors

    def noting(encoder, texts, *more, **options):
        given.extend(texts)
        return post_vectors(encoder, texts, *more, **options)

    monkeypatch.setattr(Encoder, "post_vectors", noting)
    return given


def teach(task, made_up, posts=range(40)):
    for post in posts:
        task.label_post(post, made_up["meant"][post])
    return task


def test_a_new_task_is_accurate_while_its_pool_is_small(opened, made_up, monkeypatch):
    project = opened()
    top = teach(project.add_task("Small", CLASSES), made_up)
    assert top.accurate and not project.add_task("Chosen", CLASSES, accurate=False).accurate
    assert not project.add_task("Published", CLASSES, method="nb").accurate
    with pytest.raises(HubbubError, match="needs an encoder"):
        project.add_task("Both", CLASSES, method="nb", accurate=True)
    monkeypatch.setattr(encoders, "MOST_TEXTS", 900)
    assert project.add_task("Below", CLASSES, where=Filter(classes={"Small": "for"})).accurate
    large = project.add_task("Large", CLASSES)
    assert not large.accurate and 0 <= large.reading_seconds() < 60
    large.set_accurate(True)
    project.close()
    assert [task.name for task in opened().tasks if task.accurate] == ["Small", "Below", "Large"]


def test_exports_frozen_models_and_the_report_agree_on_the_speed(opened, made_up, tmp_path):
    project = opened()
    task = teach(project.add_task("Opinion", CLASSES), made_up)
    exported = {}
    for name in ("accurate", "fast"):
        task.set_accurate(name == "accurate")
        table = project.to_frame().drop_nulls("Opinion_p_for")
        frozen = project.freeze(name, task).results(table["text"])
        assert np.allclose(frozen["Opinion_p_for"], table["Opinion_p_for"], atol=2e-4)
        exported[name] = table["Opinion_p_for"]
        project.report(tmp_path / "report.html")
        assert f"in its {name} mode" in (tmp_path / "report.html").read_text("utf-8")
    assert not exported["accurate"].equals(exported["fast"])


def test_the_encoder_reads_no_post_outside_the_pool(opened, made_up, read):
    project = opened()
    task = project.add_task("Opinion", CLASSES, where=Filter(columns={"district": ["Harbour"]}))
    task.import_words({"against": ["scam"], "for": ["cleaner"]})
    assert task.reading_seconds() > 0
    assert len(task.probabilities()) == len(project) and sum(task.counts().values())
    assert read and set(read) <= set(made_up.filter(district="Harbour")["text"])


def test_teaching_never_waits_and_an_export_does(opened, made_up, read, monkeypatch):
    monkeypatch.setattr("hubbub.models.pool.SAMPLE_POSTS", 300)
    monkeypatch.setattr("hubbub.models.pool.FEWEST_POSTS", 300)
    may_go_on, post_vectors = threading.Event(), Encoder.post_vectors

    def slowly(encoder, texts, *more):
        assert len(read) < 300 or may_go_on.wait(60)
        return post_vectors(encoder, texts, *more)

    monkeypatch.setattr(Encoder, "post_vectors", slowly)
    project = opened(background=True)
    task = teach(project.add_task("Opinion", CLASSES), made_up)
    waits = []

    def watch(what, fraction):
        waits.append(what)
        if task.teaching.encoder_at_work().total > 300 and not may_go_on.is_set():
            assert "accurate" not in task.next_round().predictor.about
            may_go_on.set()

    with watching_waits(lambda *now: may_go_on.is_set() or watch(*now)):
        behind = project.to_frame()
    assert "reading the posts" in waits[-1] and task.scorer().about["accurate"]
    project.close()
    read.clear()
    again = opened()  # With no page, and after a restart.
    teach(again.add_task("Another", CLASSES), made_up, range(40, 60)).counts()
    assert again.to_frame().select(behind.columns).equals(behind) and not read


def test_an_export_of_one_class_is_chosen_by_the_final_model(opened, made_up, monkeypatch):
    may_go_on, post_vectors = threading.Event(), Encoder.post_vectors
    monkeypatch.setattr(
        Encoder, "post_vectors", lambda *given: may_go_on.wait(60) and post_vectors(*given)
    )
    project = opened(background=True)
    task = teach(project.add_task("Opinion", CLASSES), made_up)
    with watching_waits(lambda *now: may_go_on.set()):
        written = project.to_frame(Filter(classes={"Opinion": "for"}))["Opinion"]
    assert written.to_list() == ["for"] * task.counts()["for"]


def test_a_codebook_is_a_first_model(opened):
    project = opened()
    task = project.add_task("Opinion", CLASSES)
    assert not task.is_taught
    task.define_class("against", "Calls the charge a scam.")
    assert task.is_taught and all(task.next_words(3).values()) and min(task.counts().values())
    task.set_method("nb")
    assert not task.is_taught


def test_tasks_share_the_imitation_and_a_later_command_finds_it(opened, made_up, monkeypatch):
    solved, solve_ridge = [], space.solve_ridge
    monkeypatch.setattr(
        space, "solve_ridge", lambda *given: solved.append(1) or solve_ridge(*given)
    )
    project, spaces = opened(), set()
    for name in ("One", "Two"):
        with teach(project.add_task(name, CLASSES), made_up).teaching.learner() as learner:
            spaces.add(learner._preparation.study().space())
    before, once = project.task("Two").probabilities(), len(solved)
    project.close()
    shutil.rmtree(project.collection.cache / "model-2")
    assert np.array_equal(opened().task("Two").probabilities(), before)
    assert len(spaces) == 1 and len(solved) == once > 0


def test_a_new_speed_or_class_name_is_another_model_to_an_audit(opened, made_up):
    project = opened()
    task = teach(project.add_task("Opinion", dict.fromkeys(CLASSES, "Of the charge.")), made_up)
    audit = project.audit(task)
    audit.draw(20, seed=1)
    while question := audit.next_post():
        audit.answer(question.post, made_up["meant"][question.post])
    assert not audit.status().taught_since
    task.set_accurate(False)
    assert audit.status().taught_since
    task.set_accurate(True)
    assert not audit.status().taught_since
    task.rename_class("for", "in favour")
    assert audit.status().taught_since
