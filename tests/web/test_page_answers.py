"""An answer lands where it was meant, whatever is pressed next and whichever tab it is in."""

import json
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from hubbub.project.audit.coders import answers

CARD = ".queue .card[data-post]"
TWELVE = {
    f"kind of complaint {n}": f"What counts as number {n}, and what does not. " * 3
    for n in range(1, 13)
}


def current(page):
    return int(page.locator(CARD).get_attribute("data-post"))


def expect_post(page, post):
    expect(page.locator(CARD)).to_have_attribute("data-post", str(post))


def labels(page, task):
    expect(page.locator("#saved")).to_have_text("Saved")
    return dict(task.labels().filter(pl.col("kind") != "word").select("post", "label").rows())


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def test_twelve_classes(new_page, serve, project):
    task, names = project.add_task("Complaints", TWELVE), list(TWELVE)
    words = "afford scam cleaner safer published weekday cameras town bus air council mayor"
    task.import_words({name: [word] for name, word in zip(names, words.split(), strict=True)})
    page = new_page(viewport={"width": 1440, "height": 900})
    page.route("**/round", lambda route: None, times=1)
    page.goto(serve(project.path).link)
    expect(page.locator(".column")).to_have_count(12)
    assert "Label a post" not in page.locator("main").inner_text()  # It is only loading.
    page.reload()
    first = current(page)
    expect(page.locator(f"{CARD} .definition").last).to_contain_text("number 12")
    for part in page.locator(f".column, {CARD}").all():
        expect(part).to_be_in_viewport(ratio=1)

    page.keyboard.type("1s")  # The 1 could have begun a 12.
    given = labels(page, task)
    assert (list(given.values()), given[first]) == ([names[0], None], names[0])
    third = current(page)
    page.keyboard.type("1u")
    expect_post(page, third)
    page.wait_for_timeout(800)
    assert labels(page, task) == given
    page.keyboard.type("12")
    assert labels(page, task) == given | {third: names[11]}


def test_two_tabs_undo_and_redo_their_own_and_notice_removals(page, serve, project, task):
    other, link = page.context.new_page(), serve(project.path).link
    for tab in (page, other):
        tab.goto(link)
    mine, theirs = current(page), current(other)
    page.keyboard.press("1")
    labels(page, task)
    other.keyboard.press("2")
    labels(other, task)
    page.reload()
    current(page)
    page.keyboard.type("u3")  # Which post comes back is not known yet, so the 3 is for none.
    expect_post(page, mine)
    assert labels(page, task) in ({theirs: "for"}, {theirs: "for", mine: "other"})
    page.keyboard.type("1u")
    page.keyboard.press("Control+Shift+z")
    assert labels(page, task) == {theirs: "for", mine: "against"}
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()
    expect(page.get_by_text("2 posts · 9 words")).to_be_visible()

    task.remove_class("other")
    other.keyboard.press("3")
    expect(other.locator(".toast")).to_contain_text("The class other has been removed")
    expect(other.locator("#saved")).to_have_text("Not saved")
    expect(other.locator(".column")).to_have_count(2)
    current(other)
    project.add_task("Another", ["a", "b"])
    task.remove()
    other.keyboard.press("1")
    expect(other.get_by_role("heading", name="This task has been removed")).to_be_visible()
    expect(other.locator("#saved")).to_have_text("Not saved")
    assert len(task.labels().filter(kind="post")) == 2


def test_lists_columns_and_settings_lose_no_label(page, serve, project, task, made_up):
    posts = task.next_posts(30)
    with project.store.writing():
        for post in posts:
            task.label_post(post, "for")
    server = serve(project.path)
    page.goto(server.link)
    click(page, "Labelled")
    page.get_by_label("Class", exact=True).select_option(label="for")
    page.reload()  # The list is in the address.
    expect(page.get_by_label("Class", exact=True)).to_have_value(str(task.outline.classes[1].id))
    expect(page.locator(".listed .card")).to_have_count(20)
    page.keyboard.type("s1111")
    assert list(labels(page, task).values()) == ["for"] * 26 + ["against"] * 4
    click(page, "Show more")
    expect(page.locator(".listed .card")).to_have_count(30)
    shown = page.locator(".listed .card").evaluate_all("all => all.map(c => +c.dataset.post)")
    assert sorted(shown) == sorted(posts)

    own = labels(page, task)
    click(page, "Settings")
    expect(page.get_by_label("Published method")).to_be_hidden()
    page.get_by_text("Bring in labels or words").click()
    page.get_by_label("Add labels from a column").select_option("district")
    click(page, "Save")
    expect(page.get_by_role("dialog").last).to_contain_text("the label on 30 posts")
    click(page, "Keep mine")
    expect(page.locator(".column")).to_have_count(3 + made_up["district"].n_unique())
    assert labels(page, task).items() > own.items()
    click(page, "Undo")
    expect(page.locator(".column")).to_have_count(3)
    assert labels(page, task) == own

    page.get_by_label("Edit the class for").click()
    page.get_by_label("Name", exact=True).fill("takes a side")
    page.get_by_label("Merge into").select_option(label="against")
    click(page, "Save")
    expect(page.locator(".column")).to_have_count(2)
    assert task.classes == ["takes a side", "other"]
    task.add_class("for")
    task.remove_class("for")
    click(page, "+ Class")
    expect(page.get_by_role("button", name="Restore for (0 labels)")).to_be_visible()
    click(page, re.compile(r"Restore for \(3\d labels"))
    expect(page.locator(".column")).to_have_count(3)
    assert labels(page, task)[posts[0]] == "for"

    click(page, "Suggested")
    current(page)
    server.kill()
    page.keyboard.type("s" * 14)
    expect(page.locator(".queue")).to_contain_text("Waiting for Hubbub")


def test_targets_are_undone_redone_corrected_and_cleared(page, serve, project):
    targets = project.add_targets("Targets")
    page.goto(f"{serve(project.path).link}#/targets")

    def marks():
        given = labels(page, targets).items()
        return {post: spans and [name for *_, name in json.loads(spans)] for post, spans in given}

    def mark_first_word(key):
        page.locator(".card .word").first.click()
        page.keyboard.press(key)

    first = current(page)
    page.keyboard.press("Enter")
    second = current(page)
    mark_first_word("3")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    page.keyboard.press("Enter")
    click(page, "Undo")
    expect_post(page, second)
    expect(page.locator(f"{CARD} mark")).to_have_attribute("data-tag", "positive")
    page.keyboard.press("Enter")  # Not another undo.
    assert marks() == {first: [], second: ["positive"]}

    page.reload()
    current(page)
    page.get_by_role("button", name="Undo").press("Enter")
    expect_post(page, second)
    expect(page.locator(f"{CARD} mark")).to_have_attribute("data-tag", "positive")
    click(page, "Redo")
    expect(page.locator(CARD)).not_to_have_attribute("data-post", str(second))
    skipped = current(page)
    page.keyboard.press("s")
    assert marks() == {first: [], second: ["positive"], skipped: None}

    click(page, "Marked")
    expect(page.locator(".listed .card")).to_have_count(2)
    mark_first_word("1")
    assert marks()[second] == ["negative"]
    click(page, "Skipped")
    page.reload()
    expect(page.locator(".listed .card")).to_have_attribute("data-post", str(skipped))
    click(page, "Clear")
    expect(page.get_by_text("Nothing here yet")).to_be_visible()
    assert skipped not in marks()

    page.get_by_label("Edit the class negative").click()
    page.get_by_label("Name", exact=True).fill("blame")
    page.keyboard.press("Enter")
    page.get_by_label("Edit the class blame").wait_for()
    targets.set_accurate(False)  # As "Tag every post" does, behind the page's back.
    click(page, "Settings")
    page.get_by_label("Task name").fill("Praise and blame")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Praise and blame")
    assert (targets.accurate, marks()[second]) == (False, ["blame"])


def test_an_audit_s_undo_keeps_to_its_tab_and_can_be_redone(page, serve, project, task):
    project.audit().draw(60, seed=0)
    other, link = page.context.new_page(), f"{serve(project.path).link}#/audit"

    def press(tab, keys):
        tab.locator(".audit-card[data-post]").wait_for()
        tab.keyboard.type(keys)
        expect(tab.locator("#saved")).to_have_text("Saved")
        return answers(project.tree, [task.id])["label"].sort().to_list()

    for tab in (page, other):
        tab.goto(link)
        tab.locator(".audit-card[data-post]").wait_for()
    press(page, "1")
    press(other, "2")
    assert press(page, "uu") == ["for"]
    expect(page.locator(".toast")).to_contain_text("nothing more to undo")
    page.reload()
    assert press(page, "r") == ["against", "for"]


@pytest.mark.parametrize("kind", ["teach", "targets"])
def test_an_erased_post_leaves_the_queue_and_no_undo_brings_it_back(page, serve, project, kind):
    project.add_task("Opinion", ["against", "for"])
    project.add_targets("Targets")
    page.goto(f"{serve(project.path).link}#/{kind}")
    answered = current(page)
    page.keyboard.press("1" if kind == "teach" else "Enter")
    expect(page.locator(".teach-head")).to_contain_text("1 post")
    showing = current(page)
    project.erase(posts=[answered, showing], duplicates=True)

    page.keyboard.press("1" if kind == "teach" else "Enter")
    expect(page.get_by_text("This post has been erased")).to_be_visible()
    following = current(page)
    for _ in range(2):
        with page.expect_response("**/round"):
            page.keyboard.press("u")
        expect_post(page, following)
    assert following not in (answered, showing)
