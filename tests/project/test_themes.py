import json
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import polars as pl
import pytest

from hubbub import Filter, HubbubError


def test_themes_are_of_the_filtered_posts_and_add_up_over_time(project):
    project.exclude(post=3)
    where = Filter("charge", columns={"district": "Harbour"}, zone="Asia/Tokyo")
    themes = project.themes(where, n=3)
    assert np.array_equal(themes.labels >= 0, project.matching(where))
    course = themes.timeline("week")
    weeks = course.group_by("start", maintain_order=True).agg(pl.sum("posts", "share"))
    assert weeks["posts"].equals(project.timeline(where, "week")["posts"])
    assert np.allclose(weeks.filter(pl.col("posts") > 0)["share"], 1)
    sizes = course.group_by("theme", maintain_order=True).agg(pl.sum("posts"))["posts"]
    assert sizes.to_list() == [theme.size for theme in themes]
    with pytest.raises(HubbubError, match="no posts"):
        project.themes("nowhere-to-be-found")


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_task_starts_from_words_and_definitions_and_no_post(project, task, multilabel):
    where = Filter(classes={"Opinion": "against"})
    themes = project.themes(where, n=5)
    started = themes.start_task("Why", {"a": [0, 1], "b": 2}, multilabel=multilabel)
    assert started.classes == ["a", "b", "other"][: 3 - multilabel] and started.parent.id == task.id
    assert started.definitions["b"].startswith(f"Posts about {themes[2].phrases[0]}")
    taught = started.state().taught
    assert not taught.posts and len(taught.words) > 5
    chances = started.probabilities()[:, 1]
    assert chances[themes.labels == 2].mean() > chances[themes.labels == 0].mean() + 0.1
    with pytest.raises(HubbubError):
        themes.start_task("Why", {"a": 0, "b": 1})
    assert len(project.tasks) == 2


def test_starting_a_task_does_not_lock_the_store_while_it_waits_for_a_model(
    project, task, monkeypatch
):
    monkeypatch.setattr("hubbub.project.encoders.MOST_TEXTS", 10)  # So the class must be counted.
    themes = project.themes(Filter(classes={"Opinion": "against"}), n=3)
    themes.codebook({"a": 0})
    with ThreadPoolExecutor() as threads, task.teaching.learner():  # As during a round.
        started = threads.submit(themes.start_task, "Why", {"a": 0})
        assert not wait([started], 1).done
        assert project.store.lock.acquire(timeout=2)
        project.store.lock.release()
    assert started.result().parent.id == task.id


def test_audit_posts_are_never_examples_and_erased_ones_are_gone(project, task):
    project.audit(task).draw(400, seed=1)
    hidden, themes = project.collection.hidden(), project.themes(n=4)
    shown = [*themes.like(0, 200), *themes.examples(0), *(x for t in themes for x in t.typical)]
    assert not hidden[shown].any() and themes.labels[hidden].min() >= 0
    project.erase(posts=[gone := themes[0].typical[0]])
    assert project.themes(n=4).labels[gone] == -1


def test_the_command_takes_a_file_or_a_project(hubbub, project, task, made_up, tmp_path):
    made_up.write_csv(tmp_path / "town.csv")
    options = "-n", 3, "--search", "charge", "--json"
    of_file = hubbub("themes", "town.csv", *options, "--encoder", "none", "-o", "themes.csv")
    assert json.loads(of_file.stdout) == json.loads(hubbub("themes", project.path, *options).stdout)
    written = pl.read_csv(tmp_path / "themes.csv")
    assert written["post"].to_list() == np.flatnonzero(project.matching(Filter("charge"))).tolist()
    listed = hubbub("themes", project.path, "--class", "Opinion=for", "-n", 2).stdout
    assert listed.startswith(f"2 themes in {task.counts()['for']:,} posts. Sizes are uncorrected.")
    assert "one of the inputs" in hubbub("themes", "town.csv", "-o", "town.csv", fails=True).stderr
