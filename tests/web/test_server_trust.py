"""No label that the server acknowledged is ever lost."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
import polars as pl
import pytest

from hubbub import Project

IMPORT_ROWS = 20_000


def label(client, post, class_id, request):
    body = {"request": request, "action": "label", "post": post, "label": class_id}
    return client.post("tasks/1/answers", json=body)


def logged(path):
    with Project(path) as project:
        assert project.store.value("PRAGMA integrity_check") == "ok"
        lines = "SELECT request, post, class FROM labels JOIN steps ON steps.id = step"
        return {request: (post, class_id) for request, post, class_id in project.store.rows(lines)}


def test_a_label_sent_twice_is_recorded_once(serve, project, task):
    server = serve(project.path)
    for class_id, request in ((1, "first"), (2, "second"), (1, "first")):
        label(server.api, 0, class_id, request).raise_for_status()
    for _ in range(2):
        server.api.post("tasks/1/answers", json={"request": "undo", "action": "undo"})
    assert task.results()["Opinion_label"][0] == "against"


def test_kills_during_labelling_import_and_export_lose_nothing(serve, project, task, pytestconfig):
    chance, saved, base = random.Random(0), {}, len(project)

    def keep_labelling(server, turn, working):
        with suppress(httpx.TransportError), server.client() as client:
            for n in itertools.count():
                post, class_id = n % base, 1 + (n + turn) % 3
                label(client, post, class_id, f"{turn} {n}").raise_for_status()
                saved[f"{turn} {n}"] = (post, class_id)
                working.set()

    for turn in range(pytestconfig.getoption("--kills")):
        server, working = serve(project.path), threading.Event()
        with ThreadPoolExecutor() as pool:
            labelling = pool.submit(keep_labelling, server, turn, working)
            assert working.wait(120)
            if turn % 2:
                server.api.post("exports", json={"format": chance.choice(["csv", "parquet"])})
            else:
                rows = "".join(f"{turn}-{n},post number {n % 500}\n" for n in range(IMPORT_ROWS))
                sent = server.api.put("uploads?name=more.csv", content=f"id,text\n{rows}").json()
                server.api.post(f"uploads/{sent['upload']}/posts", json={})
            time.sleep(chance.random() ** 2)
            server.kill()
            labelling.result()
        assert saved.items() <= logged(project.path).items()
        with Project(project.path) as reopened:
            assert (len(reopened) - base) % IMPORT_ROWS == 0  # All of a file, or none.
            assert len(reopened.posts.texts) == len(reopened.posts.groups) == len(reopened)


def test_a_full_disk_refuses_labels_and_loses_none(serve, project, task):
    """The limit on a file's size fails writes just as a full disk does, and needs no privilege."""
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("this system can't limit another process's files")
    server, saved = serve(project.path), {}
    label(server.api, 0, 1, "warm").raise_for_status()
    _, no_limit = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    room = project.store.path.stat().st_size + 8192
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, no_limit))
    for post in range(1000):
        if not (reply := label(server.api, post, 2, f"post {post}")).is_success:
            break
        saved[f"post {post}"] = (post, 2)
    assert reply.status_code == 503
    assert "Could not save" in reply.json()["error"]
    assert saved.items() <= logged(project.path).items()
    assert f"post {post}" not in logged(project.path)

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (no_limit, no_limit))
    label(server.api, post, 2, f"post {post}").raise_for_status()
    assert logged(project.path)[f"post {post}"] == (post, 2)


def test_ten_people_and_a_command_work_at_once(serve, hubbub, project, task, made_up, tmp_path):
    server = serve(project.path)
    pl.DataFrame({"text": [f"one more post, number {n}" for n in range(500)]}).write_csv(
        tmp_path / "more.csv"
    )
    commands_done = threading.Event()

    def coder(name):
        given = []
        with server.client(name) as client:
            while len(given) < 6 or (not commands_done.wait(0.5) and len(given) < 60):
                offered = client.post("tasks/1/round", json={"page": name})
                assert offered.is_success, offered.text
                for card in offered.json()["fresh"][:3]:
                    label(
                        client, card["post"], 1 + len(given) % 3, f"{name} {len(given)}"
                    ).raise_for_status()
                    given.append((card["post"], name))
        return given

    with ThreadPoolExecutor(10) as pool:
        coders = [pool.submit(coder, f"coder {n}") for n in range(10)]
        try:
            hubbub("import", project.path, "more.csv")
            hubbub("export", project.path, "-o", "out.csv")
        finally:
            commands_done.set()
    given = [pair for each in coders for pair in each.result()]
    assert len(np.unique(project.posts.groups[[post for post, _ in given]])) == len(given)
    assert sorted(task.labels().filter(kind="post").select("post", "labelled_by").rows()) == sorted(
        given
    )
    assert len(pl.read_csv(tmp_path / "out.csv")) == len(made_up) + 500
