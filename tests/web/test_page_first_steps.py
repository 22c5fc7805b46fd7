"""A new user loses nothing that they typed, and is never left before a blank or moving page."""

import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
from playwright.sync_api import expect


def test_choosing_a_column_keeps_the_classes_that_were_typed(page, serve, project, made_up):
    project.add_columns(made_up.select("id", llm=pl.col("meant")), on="id")
    page.goto(serve(project.path).link)
    page.get_by_label("Class 1").fill("For")
    page.get_by_label("Definition 1").fill("Wants the charge.")
    page.get_by_text("Start from a column").click()
    expect(page.get_by_label("They are another model's")).to_be_hidden()
    page.get_by_label("Labels from a column").select_option("district")
    expect(page.get_by_label("Task name")).to_have_value("district")
    page.get_by_label("Labels from a column").select_option("llm")
    expect(page.get_by_label("Task name")).to_have_value("llm")
    expect(page.get_by_label("Class 2")).to_have_value("against")
    page.get_by_label("They are another model's").check()
    page.get_by_role("button", name="Start teaching").click()
    expect(page.get_by_role("button", name="Draw the sample")).to_be_visible()
    task = project.task("llm")
    assert list(task.classes) == ["For", "against", "other"]
    assert task.definitions["For"] == "Wants the charge."


def test_a_slow_first_load_says_that_it_is_working(page, serve, project, task):
    page.route("**/explore/posts", lambda route: None)
    page.route("**/report/figures/shares", lambda route: None)
    link, said = serve(project.path).link, "each => getComputedStyle(each, '::before').content"
    blanks = {"explore": '[aria-busy][aria-label="Posts"]', "report": "[aria-busy].exhibits"}
    for name, blank in blanks.items():
        page.goto(f"{link}#/{name}")
        assert "Working" in page.locator(blank).first.evaluate(said)


def test_the_buttons_stay_put_when_the_encoder_has_finished(page, serve, project, task):
    encoder = {"state": "downloading", "done": 1, "total": 4}

    def with_encoder(route):
        found = route.fetch().json()
        route.fulfill(json=found | {"encoder": found["encoder"] | encoder})

    page.route("**/round", with_encoder)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(serve(project.path).link)
    badge, card = page.get_by_text("Fetching the sentence encoder"), page.locator(".queue .card")
    expect(badge).to_be_visible()
    top = card.first.bounding_box()["y"]
    encoder.clear()
    expect(badge).to_have_count(0)
    assert card.first.bounding_box()["y"] == top


def test_the_server_answers_while_the_chart_library_is_bundled(serve, project):
    server, waits = serve(project.path), []
    server.api.get("project")
    with ThreadPoolExecutor() as threads, server.client() as other:
        library = threads.submit(other.get, "vega.js")
        while not library.done():
            started = time.perf_counter()
            server.api.get("project")
            waits.append(time.perf_counter() - started)
    assert "vegaEmbed" in library.result().text
    assert max(waits) < sum(waits) / 2
