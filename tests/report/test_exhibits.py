import sys
import textwrap

import polars as pl
import pytest
from fastapi.testclient import TestClient

from hubbub.project.reporting import exhibits
from hubbub.report.wording import share_text
from hubbub.web.app import create_app

from .test_report import read

IMPORTS = """
from collections.abc import Iterator
import polars as pl
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report.exhibit import Exhibit
from hubbub.report.wording import share_text
"""


@pytest.fixture
def peaks(tmp_path, monkeypatch):
    """The figure in the package's docstring, as one more of its files."""
    code = textwrap.dedent("\n\n".join(exhibits.__doc__.split("\n\n")[1:-1]))
    (tmp_path / "peaks.py").write_text(IMPORTS + code)
    monkeypatch.setattr(exhibits, "__path__", [*exhibits.__path__, str(tmp_path)])
    yield
    sys.modules.pop(f"{exhibits.__name__}.peaks")


def test_one_new_file_puts_a_figure_everywhere(peaks, project, task, finish_audit, tmp_path):
    api = TestClient(create_app(project, "secret"), "http://localhost")
    api.headers["Authorization"] = "Bearer secret"
    route = f"/api/tasks/{task.id}/report"
    assert api.post(route, json={}).json()["panels"] == []  # It needs an audit.
    assert "no figure called 'peaks'" in api.post(f"{route}/figures/peaks", json={}).text

    finish_audit()
    best = project.shares(by="weekday").filter(pl.col("class") == "for")["estimate"].max()
    project.report(tmp_path / "report.html", figures=tmp_path / "figures")
    words, _ = read(tmp_path / "report.html")
    assert "Peaks Each class on its best weekday. Class Share" in words
    assert f"for {share_text(best)}" in words.partition("Peaks")[2]
    saved = next((tmp_path / "figures").glob("*-peaks.csv"))
    assert dict(pl.read_csv(saved).rows())["for"] == pytest.approx(best, abs=1e-5)

    assert [panel["name"] for panel in api.post(route, json={}).json()["panels"]] == ["peaks"]
    (shown,) = api.post(f"{route}/figures/peaks", json={}).json()
    assert ["for", share_text(best)] in shown["rows"] and shown["formats"] == ["csv"]
    asked = {"title": shown["title"], "format": "svg"}
    assert "to save as SVG" in api.post(f"{route}/figures/peaks/file", json=asked).text
