"""Replies that come late, and people who don't wait for them."""

import time

import pytest
from playwright.sync_api import expect

from hubbub.project.audit.coders import answers

CARD = ".queue .card[data-post]"


class Held:
    """Keeps back the next request that matches, until it is released."""

    def __init__(self, page, pattern):
        self.page, self.routes = page, []
        page.route(pattern, lambda route: self.routes.append(route), times=1)

    def wait(self):
        deadline = time.monotonic() + 120
        while not self.routes:
            assert time.monotonic() < deadline, "the request was never made"
            self.page.evaluate("0")  # Lets Playwright call the handler.

    def release(self):
        self.wait()
        self.routes[0].continue_()


def post_labels(task):
    return task.labels().filter(kind="post").select("post", "label").rows()


@pytest.fixture
def first_post(page, serve, project, task):
    """Opens the Teach page."""
    page.goto(serve(project.path).link)
    return int(page.locator(CARD).get_attribute("data-post"))


def test_the_key_after_an_undo_is_for_the_post_taken_back(page, task, first_post):
    saving = Held(page, "**/answers")
    page.keyboard.type("1u2")
    saving.release()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert post_labels(task) == [(first_post, "for")]
    expect(page.get_by_text("1 post · 9 words")).to_be_visible()
    expect(page.locator(CARD)).not_to_have_attribute("data-post", str(first_post))


def test_a_double_click_labels_one_post(page, task, first_post):
    page.locator(".choice").first.dblclick()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert post_labels(task) == [(first_post, "against")]


def test_keys_label_nothing_while_a_list_is_on_its_way(page, task, first_post):
    page.get_by_label("Search the posts").fill("charge")
    page.locator(".listed .card").first.wait_for()
    page.get_by_role("button", name="Suggested").click()
    listing = Held(page, "**/labelled?*")
    page.get_by_role("button", name="Labelled").click()
    page.keyboard.press("1")
    listing.release()
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    assert post_labels(task) == []


def test_a_list_takes_in_labels_that_were_still_being_saved(page, first_post):
    saving = Held(page, "**/answers")
    page.keyboard.press("1")
    page.get_by_role("button", name="Labelled").click()
    saving.release()
    expect(page.locator(".listed .card")).to_have_attribute("data-post", str(first_post))


def test_removing_a_word_leaves_the_number_keys_working(page, task, first_post):
    page.get_by_label("Remove afford").click()
    expect(page.get_by_text("0 posts · 8 words")).to_be_visible()
    page.keyboard.press("1")
    expect(page.get_by_text("1 post · 8 words")).to_be_visible()


def test_a_round_that_is_lost_is_asked_for_again(page, first_post):
    page.route("**/round", lambda route: route.abort())
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("isn't answering")
    page.unroute("**/round")
    expect(page.get_by_text("1 post · 9 words")).to_be_visible()
    expect(page.locator("#trouble")).to_be_hidden()


def test_a_tab_goes_on_when_another_sends_its_answers(page, project, task, first_post):
    project.audit().draw(5, seed=0)
    page.get_by_role("link", name="Audit", exact=True).click()
    page.locator(".audit-card[data-post]").wait_for()
    saving = Held(page, "**/answers")
    page.keyboard.type("12u")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#saved")).to_have_text("Saved")
    saving.release()
    expect(page.get_by_text("1 of 5 done")).to_be_visible()
    assert answers(project.tree, [1])["label"].to_list() == ["against"]


def test_a_second_undo_may_overtake_the_first(page, serve, project, task):
    project.audit().draw(5, seed=0)
    page.goto(f"{serve(project.path).link}#/audit")
    page.locator(".audit-card[data-post]").wait_for()
    with page.expect_response("**/audit/queue"):
        page.keyboard.type("123")
    expect(page.locator("#saved")).to_have_text("Saved")
    asking = Held(page, "**/audit/queue")
    page.keyboard.press("u")
    asking.wait()
    page.keyboard.press("u")
    expect(page.get_by_text("1 of 5 done")).to_be_visible()


def test_a_form_is_sent_once_and_keeps_its_error(page, serve, project):
    page.goto(serve(project.path).link)
    page.get_by_label("Task name").fill("Opinion")
    page.keyboard.press("Enter")
    expect(page.locator("form").get_by_role("alert")).to_contain_text("at least two classes")
    page.get_by_label("Class 1").fill("yes")
    page.get_by_label("Class 2").fill("no")
    sent, creating = [], Held(page, "**/api/tasks")
    page.on("request", lambda request: sent.append(request.url))
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    creating.release()
    page.locator(CARD).wait_for()
    assert sum(url.endswith("/api/tasks") for url in sent) == 1


def test_a_change_is_shown_though_its_dialog_was_closed_meanwhile(page, first_post):
    page.get_by_label("Edit the class for").click()
    page.get_by_label("Name", exact=True).fill("in favour")
    renaming = Held(page, "**/classes/*")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    renaming.release()
    expect(page.get_by_label("Edit the class in favour")).to_be_visible()


@pytest.mark.parametrize("name", ["Explore", "Report"])
def test_a_refused_search_can_be_put_right_after_leaving(page, first_post, name):
    search = page.get_by_label("Search", exact=True)
    page.get_by_role("link", name=name, exact=True).click()
    search.fill(" ".join(f"w{i}" for i in range(300)))
    expect(page.locator("main p", has_text="200").first).to_be_visible()
    page.get_by_role("link", name="Teach", exact=True).click()
    page.locator(CARD).wait_for()
    page.get_by_role("link", name=name, exact=True).click()
    search.fill("")
    expect(page.get_by_text("1,500 posts").first).to_be_visible()


def test_a_round_that_an_import_overtook_is_asked_for_again(page, task, first_post):
    overtaken = {"status": 409, "json": {"error": "Try it again."}}
    page.route("**/round", lambda route: route.fulfill(**overtaken), times=1)
    page.keyboard.type("1")
    expect(page.get_by_text("1 post · 9 words")).to_be_visible()
    expect(page.locator(".toast")).to_have_count(0)
