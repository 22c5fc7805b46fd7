import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HUBBUB = [sys.executable, "-m", "hubbub"]
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")
PATIENCE = 120  # Seconds. The first run after an install compiles the kernels.
TINY_WORDS = ["[UNK]", "the", "charge", "air", "clean", "a", "is", "to", "and", "i"]
TINY_CONFIG = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip")
    parser.addoption("--kills", type=int, default=4, help="how often to kill the server")


def pytest_configure(config):
    os.environ["HF_ASSETS_CACHE"] = str(config.rootpath / ".pytest_cache" / "assets")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    # The research data can't be shipped or installed, so a checkout may be without it.
    lacks_data = "shared_data" in item.fixturenames and not SHARED_DATA.is_dir()
    is_excused = lacks_data or hasattr(report, "wasxfail")
    if report.skipped and item.config.getoption("--no-skips") and not is_excused:
        report.outcome, report.longrepr = "failed", f"No test may skip: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def lock_order(monkeypatch):
    """No test may take a task's lock inside a transaction: every save would wait for its model."""
    from hubbub.project.teaching import Teaching

    current = Teaching.current

    def checked(teaching, *arguments, **options):
        store = teaching.collection.store
        assert not (store.lock._is_owned() and store._connection.in_transaction)
        return current(teaching, *arguments, **options)

    monkeypatch.setattr(Teaching, "current", checked)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the research data, ../shared/data, is not beside this checkout")
    return SHARED_DATA


@pytest.fixture(scope="session")
def made_up():
    """The demo's posts: id, time, author, district, text, and the class that each is `meant` as."""
    from hubbub.project.demo import demo_posts

    return demo_posts(1500)


@pytest.fixture
def tiny(tmp_path):
    """The folder of an encoder: a tiny BERT with random weights."""
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models, pre_tokenizers

    sizes = {"word": len(TINY_WORDS), "position": 128, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings": (size, 16) for name, size in sizes.items()}
    shapes["embeddings.LayerNorm"] = (16,)
    for layer in range(3):
        parts = ["attention.self.query", "attention.self.key", "attention.self.value"]
        own = dict.fromkeys([*parts, "attention.output.dense"], (16, 16))
        own |= {"intermediate.dense": (32, 16), "output.dense": (16, 32)}
        own |= dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (16,))
        shapes |= {f"encoder.layer.{layer}.{name}": shape for name, shape in own.items()}
    random, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.15, shape).astype(np.float32)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float32)

    (folder := tmp_path / "tiny").mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(TINY_CONFIG))
    ids = {word: i for i, word in enumerate(TINY_WORDS)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def project(tmp_path, made_up):
    """A project of made-up posts, with no task and no encoder."""
    from hubbub import Project

    with Project(tmp_path / "town.hubbub", who="first", encoder=None) as project:
        project.add_posts(made_up, text="text", time="time", id="id", author="author")
        yield project


@pytest.fixture
def task(project):
    """A task on `project`, taught a few words."""
    task = project.add_task("Opinion", ["against", "for", "other"])
    words = {
        "against": ["#ScrapTheCharge", "afford", "scam"],
        "for": ["#CleanAirNow", "cleaner", "safer"],
        "other": ["published", "weekday", "cameras"],
    }
    task.import_words(words)
    return task


@pytest.fixture
def finish_audit(project, task, made_up):
    """finish_audit(size) audits `task`, and answers as each post was meant."""

    def finish(size=60):
        audit = project.audit(task)
        audit.draw(size, seed=2)
        with project.store.writing():
            while question := audit.next_post():
                audit.answer(question.post, made_up["meant"][question.post])

    return finish


@pytest.fixture
def hubbub(tmp_path):
    """Runs the real command in tmp_path, and checks its exit status."""

    def run(*arguments, fails=False, **options):
        command = [*HUBBUB, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=600, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run


class Server:
    """A real `hubbub` process. `link` is for a browser; `api` is an httpx client with the token."""

    def __init__(self, arguments, folder, **options):
        port = [] if "--port" in arguments else ["--port", "0"]
        command = [*HUBBUB, *map(str, arguments), "--no-browser", *port]
        self.process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", **options
        )
        line = self.process.stdout.readline()
        found = re.search(r"(http\S+?:(\d+))/\?token=(\w+)\S*", line)
        assert found, f"the server did not start: {line}"
        self.link, self.address, self.port, self.token = found[0], *found.groups()
        self.api = self.client()

    def client(self, who=""):
        headers = {"Authorization": f"Bearer {self.token}", "X-Hubbub-Who": who}
        base = f"{self.address}/api/"
        return httpx.Client(base_url=base, headers=headers, timeout=PATIENCE, trust_env=False)

    def finish(self, started):
        """Wait for the job that a response started, and return its last state."""
        path = f"jobs/{started.raise_for_status().json()['job']}"
        while (job := self.api.get(path).json())["state"] == "running":
            pass
        return {**job, "path": path}

    def quit(self):
        self.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.api.close()


@pytest.fixture
def serve(tmp_path):
    """serve(project.path) opens a workbench; serve(command="demo") runs another command."""
    servers = []

    def start(*arguments, command="open", **options):
        servers.append(Server([command, *arguments], tmp_path, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.kill()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        pytest.skip("Chromium is not on PATH; install it, or set CHROMIUM to its executable")
    expect.set_options(timeout=PATIENCE * 250)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser, serve):
    """Each page is another person's browser. A script's error or a chart's warning fails it.

    It takes `serve` so that pages close first: one whose server is killed fails to load its charts.
    """
    contexts, errors = [], []

    def start(**options):
        size = {"width": 1366, "height": 768}
        contexts.append(browser.new_context(**{"viewport": size, "timezone_id": "UTC", **options}))
        contexts[-1].set_default_timeout(PATIENCE * 250)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda said: said.text.startswith("WARN") and errors.append(said.text))
        return page

    yield start
    for context in contexts:
        context.close()
    assert not errors, json.dumps(errors, indent=1)


@pytest.fixture
def page(new_page):
    return new_page()
