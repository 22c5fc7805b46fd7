"""The Import page asks with controls, and pages show what a post quotes."""

import json
import re

import pytest
import xlsxwriter
from playwright.sync_api import expect

from hubbub import Project


def test_each_question_has_its_own_control(page, serve, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "ferry.xlsx") as book:
        for name in ("May", "June"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["date", "time", "text"])
            sheet.write_row(1, 0, ["01/06/2024", "09:10 BST", f"late again in {name}"])
    page.goto(serve("ferry.xlsx", "--encoder", "none").link)
    start = page.get_by_role("button", name="Import", exact=True)
    page.get_by_label("Sheet with the posts").select_option("June")
    expect(page.get_by_text("late again in June")).to_be_visible()
    expect(start).to_be_disabled()
    assert "--" not in page.locator("main").inner_text()
    page.get_by_role("button", name="Day first").click()
    page.get_by_label("Zone of these times").select_option("Europe/London")
    expect(page.get_by_text("1 Jun 2024, 08:10, UTC")).to_be_visible()
    expect(page.get_by_label(re.compile("^Time")).locator(":checked")).to_have_text("date + time")
    start.click()
    expect(page.get_by_text("Added 1 post")).to_be_visible()
    expect(page.get_by_text("date + time").first).to_be_visible()


def test_choices_outlast_a_reload(page, serve, tmp_path):
    (tmp_path / "ferry.csv").write_text("date,text\n24/03/16 09:10,the ferry was late again\n")
    page.goto(serve("ferry.csv", "--encoder", "none").link)
    page.get_by_role("button", name="Year first").click()
    expect(page.get_by_text("16 Mar 2024, 09:10")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("16 Mar 2024, 09:10 to")).to_be_visible()
    page.get_by_role("button", name="Change…").click()
    page.get_by_label("Dates").select_option("day")
    page.get_by_role("dialog").locator("button.primary").click()
    expect(page.get_by_text("24 Mar 2016, 09:10 to")).to_be_visible()


def test_a_question_far_down_the_file_is_asked_too(page, serve, tmp_path):
    rows = "13/06/2024 09:10,the ferry was late again\n" * 30_000 + "06/14/2024 09:10,so late\n"
    page.goto(serve("new.hubbub", "--encoder", "none").link)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    content = ("date,text\n" + rows).encode()
    chooser.value.set_files({"name": "posts.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("button", name="Day first")).to_be_visible()
    assert "--" not in page.locator("main").inner_text()


def test_a_quoted_post_is_shown_beside_the_post(page, serve, tmp_path):
    tweet = {"id_str": "9", "created_at": "Fri Mar 15 14:30:00 +0000 2024", "text": "So true"}
    quoted = tweet | {"user": {"screen_name": "bo"}, "text": "<b>Ferries</b> are late &amp; cold"}
    tweet |= {"user": {"screen_name": "ana"}, "quoted_status": quoted}
    (tmp_path / "tweets.json").write_text(json.dumps(tweet))
    with Project(tmp_path / "ferry.hubbub", encoder=None) as project:
        project.add_posts(tmp_path / "tweets.json")
        project.add_task("Mood", ["good", "bad"])
    page.goto(serve("ferry.hubbub").link)
    for name in ("Explore", "Teach"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(
            page.locator("article .quoted" if name == "Teach" else ".found-posts .quoted").first
        ).to_have_text("Quotes bo<b>Ferries</b> are late & cold")


@pytest.mark.parametrize(("is_ticked", "labels"), [(True, ["late", "rude"]), (False, ["rude"])])
def test_two_coders_files_dropped_together_are_both_kept(page, serve, tmp_path, is_ticked, labels):
    page.goto(serve("new.hubbub", "--encoder", "none").link)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    row = "id,text,label\n100000001,the ferry was late and the crew rude,{}\n".format
    chooser.value.set_files(
        [
            {"name": f"{label}.csv", "mimeType": "text/csv", "buffer": row(label).encode()}
            for label in ("late", "rude")
        ]
    )
    start = page.get_by_role("button", name="Import", exact=True)
    expect(start).to_have_count(2)
    start.first.click()
    expect(page.get_by_text("Added 1 post from late.csv")).to_be_visible()
    expect(page.get_by_label("keep both")).to_be_checked()
    page.get_by_label("keep both").set_checked(is_ticked)
    start.click()
    expect(page.get_by_role("heading", name="from rude.csv")).to_be_visible()
    with Project(tmp_path / "new.hubbub") as project:
        assert project.posts.column("label").to_list() == labels
