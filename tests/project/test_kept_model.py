"""A later command finds a task's model in the cache, but only if it would have fitted the same."""

import shutil

import numpy as np
import polars as pl
import pytest

from hubbub import Project
from hubbub.learning.learner import ActiveLearner

CLASSES = ["against", "for", "other"]


@pytest.fixture
def opened(tmp_path, tiny):
    return lambda **options: Project(tmp_path / "town.hubbub", **{"encoder": tiny, **options})


@pytest.fixture
def learners(monkeypatch):
    made, start = [], ActiveLearner.__init__
    monkeypatch.setattr(
        ActiveLearner, "__init__", lambda *given, **named: made.append(1) or start(*given, **named)
    )
    return made


def taught(project, made_up, **options):
    project.add_posts(made_up, text="text", id="id")
    task = project.add_task("Opinion", CLASSES, **options)
    for post in range(40):
        meant = made_up["meant"][post]
        task.label_post(post, [meant] if options.get("multilabel") else meant)
    return task


def probabilities(opened, **options):
    with opened(**options) as project:
        return project.task().probabilities()


def kept(tmp_path):
    return list(tmp_path.glob("town.hubbub/cache/model-*/*"))


@pytest.mark.parametrize(
    "options",
    [{"accurate": True}, {"accurate": False}, {"multilabel": True}, {"method": "nbsvm"}],
    ids=str,
)
def test_a_later_command_fits_nothing(opened, made_up, learners, options):
    with opened() as project:
        before = taught(project, made_up, **options).probabilities()
    learners.clear()
    assert np.array_equal(probabilities(opened), before)
    assert not learners


def test_the_workbench_leaves_its_last_rounds_model(opened, made_up, learners):
    with opened(background=True) as project:
        task = taught(project, made_up)
        task.teaching.wait()
        task.teaching.round([], "page", "first")
    learners.clear()
    probabilities(opened)
    assert not learners


CHANGES = {
    "label": lambda project: project.task().label_post(50, "for"),
    "word": lambda project: project.task().label_word("bus", "for"),
    "method": lambda project: project.task().set_method("nb"),
    "speed": lambda project: project.task().set_accurate(False),
    "posts": lambda project: project.add_posts(pl.DataFrame({"text": ["one more on the bus"]})),
    "exclusion": lambda project: project.exclude(post=60),
}


@pytest.mark.parametrize("change", [*CHANGES, "encoder", "damage"])
def test_a_change_gives_what_a_fresh_fit_does(opened, made_up, learners, tmp_path, change):
    with opened() as project:
        taught(project, made_up).probabilities()
    with opened() as project:
        CHANGES.get(change, len)(project)
    if change == "damage":
        kept(tmp_path)[0].write_bytes(kept(tmp_path)[0].read_bytes()[:-1] + b"?")
    options = {"encoder": None} if change == "encoder" else {}
    learners.clear()
    after = probabilities(opened, **options)
    assert learners and len(kept(tmp_path)) == 1
    shutil.rmtree(kept(tmp_path)[0].parent)
    assert np.array_equal(probabilities(opened, **options), after)


def test_no_model_outlasts_an_erasure_even_in_another_process(opened, made_up, tmp_path):
    with opened() as project:
        taught(project, made_up).probabilities()
    with opened(background=True) as workbench, opened() as project:
        workbench.task().probabilities()
        assert kept(tmp_path)
        project.erase(posts=[3])
    assert not kept(tmp_path)
