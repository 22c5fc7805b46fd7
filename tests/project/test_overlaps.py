"""An import that lands while other work runs, and whatever is then done to its posts."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context
from unittest import mock

import polars as pl
import pytest
from fastapi.testclient import TestClient

from hubbub import Project
from hubbub.project import collection
from hubbub.project.collection import steady_posts
from hubbub.store.parts import PostsChangedError, list_parts
from hubbub.web.app import create_app

MORE = pl.DataFrame({"text": [f"I can't afford a new post, number {n}" for n in range(500)]})
READINGS = {
    "results": lambda project: project.task().results().rows(),
    "search": lambda project: project.search("afford").rows(),
    "shares": lambda project: project.shares().rows(),
    "status": lambda project: repr(project.status()),
    "drift": lambda project: project.drift(),
    "frame": lambda project: project.to_frame().rows(),
    "targets": lambda project: project.targets().by_target().rows(),
    "erasure": lambda project: str(project.preview_erasure(posts=[3])),
}


@pytest.fixture
def targets(project):
    targets = project.add_targets("Targets")
    targets.mark(0, [(0, len(project.text(0).split()[0]), "negative")])
    return targets


def meanwhile(work, *arguments, **options):
    """As another request does it, with posts of its own."""
    return Context().run(work, *arguments, **options)


@contextmanager
def last_import_lands():
    """The newest part is missing from the first look at the posts, and from no other."""

    def parts(store):
        return list_parts(store)[:-1] if looks.call_count == 1 else list_parts(store)

    with mock.patch.object(collection, "list_parts", side_effect=parts) as looks:
        yield


def test_work_keeps_to_its_posts_while_another_process_imports(project, task):
    size = len(project)
    with steady_posts(), Project(project.path) as other:
        pool = task.pool()
        other.add_posts(pl.DataFrame({"text": ["one more"]}))
        other.exclude(post=size)
        assert len(task.state().assigned) == len(pool) == size
    assert len(task.pool()) == size + 1


def test_the_tree_answers_while_another_process_imports(project, task, serve):
    api = serve(project.path).api
    api.get("tree").raise_for_status()
    with ThreadPoolExecutor(1) as thread:
        imports = [
            thread.submit(project.add_posts, pl.DataFrame({"text": [f"post number {n}"]}))
            for n in range(25)
        ]
        while not imports[-1].done():
            api.get("tree").raise_for_status()


@pytest.mark.parametrize("kind", ["task", "targets"])
def test_a_round_that_waited_is_given_though_another_holds_newer_posts(project, kind, request):
    task, size = request.getfixturevalue(kind), len(project)
    with steady_posts():
        task.pool()
        meanwhile(project.add_posts, MORE)
        meanwhile(task.next_round, [size + 1], "quick")
        offered = task.next_round([], "slow")
    posts = offered.posts if kind == "task" else [offer.post for offer in offered]
    assert len(posts) == {"task": 8, "targets": 6}[kind]
    assert max(posts) < size


@pytest.mark.parametrize("then", ["label", "exclude", "erase"])
def test_what_is_done_to_newer_posts_changes_no_work_under_way(project, task, targets, then):
    names = ("results", "search", "shares", "frame", "targets", "erasure")
    before, size = {name: READINGS[name](project) for name in names}, len(project)
    actions = {
        "label": lambda: task.label_post(size, "for"),
        "exclude": lambda: project.exclude(post=size),
        "erase": lambda: project.erase(posts=[size]),
    }
    with steady_posts():
        task.pool()
        meanwhile(project.add_posts, MORE)
        meanwhile(actions[then])
        for name in names:
            assert READINGS[name](project) == before[name], name
    with Project(project.path) as reopened:
        assert task.results().equals(reopened.task().results())


def test_work_under_way_gives_up_when_newer_posts_are_drawn(project, task):
    """It can't tell which of its own posts are their duplicates, and so must be hidden."""
    with steady_posts():
        task.pool()
        meanwhile(project.add_posts, MORE)
        meanwhile(project.audit().draw, 60, seed=1)
        for work in (task.next_round, project.shares, project.audit().next_post, project.to_frame):
            with pytest.raises(PostsChangedError):
                work()
    assert len(task.next_posts(8)) == 8


def test_an_answer_that_a_draw_overtook_is_saved_when_sent_again(project, task):
    project.add_posts(MORE)
    project.audit().draw(60, seed=1)
    (post,) = project.collection.in_sight(range(100))[:1]
    answer = {"request": "one", "action": "label", "post": post, "label": 1}
    client = TestClient(create_app(project, "secret"), "http://localhost")
    with last_import_lands():
        replies = [client.post("/api/tasks/1/answers?token=secret", json=answer) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [409, 200]
    assert task.labels().filter(kind="post")["post"].to_list() == [post]


def test_a_call_gives_what_it_would_have_before_the_import(project, task, targets, finish_audit):
    finish_audit()
    before = {name: read(project) for name, read in READINGS.items()}
    project.add_posts(MORE)
    for name, read in READINGS.items():
        with last_import_lands():
            assert read(project) == before[name], name


def test_a_draw_is_from_one_set_of_posts(project, task, tmp_path):
    with Project(shutil.copytree(project.path, tmp_path / "copy.hubbub")) as copy:
        copy.audit().draw(30, seed=1)
        expected = copy.collection.audited().tolist()
    project.add_posts(MORE)
    with last_import_lands():
        project.audit().draw(30, seed=1)
    assert project.collection.audited().tolist() == expected
