"""The Audit and Report pages, in a real browser."""

import json

import polars as pl
import pytest
from playwright.sync_api import expect

from hubbub.project.audit.coders import answers
from hubbub.report.wording import share_text
from hubbub.store.filters import Filter

CARD = "article.audit-card"


def press(page, key):
    """Answer the question on show, and return its post and task."""
    card = page.locator(CARD)
    post, task = card.get_attribute("data-post"), card.get_attribute("data-task")
    page.keyboard.press(key)
    expect(page.locator(f'{CARD}[data-post="{post}"][data-task="{task}"]')).to_have_count(0)
    return int(post), int(task)


@pytest.fixture
def as_person(new_page):
    def start(name, link):
        page = new_page()
        page.add_init_script(f"localStorage.setItem('hubbub:who', {json.dumps(name)})")
        page.goto(link)
        return page

    return start


def test_a_cascade_is_audited_blind_from_the_keyboard(project, task, serve, page):
    tone = project.add_task(
        "Tone", ["<b>angry</b>", "calm"], where=Filter(classes={"Opinion": "against"})
    )
    tone.import_words({"<b>angry</b>": ["scam"], "calm": ["afford"]})
    page.goto(f"{serve(project.path).link}#/audit/{tone.id}")
    page.get_by_label("Posts to label").fill("6")
    with page.expect_response("**/audit/queue") as queue:
        page.get_by_role("button", name="Draw the sample").click()
    card = queue.value.json()["cards"][0]
    assert set(card) == {"post", "text", "time", "author", "copies", "stages", "given", "excluded"}
    assert card["given"] == {}

    first, _ = press(page, "1")
    expect(page.get_by_role("button", name="<b>angry</b>")).to_be_visible()
    assert press(page, "2") == (first, tone.id)
    expect(page.get_by_text("1 of 6 done")).to_be_visible()
    press(page, "u")
    assert press(page, "1") == (first, tone.id)
    assert [press(page, key)[1] for key in "c2323"] == [task.id] * 5

    expect(page.get_by_role("heading", name="Shares and accuracy")).to_be_visible()
    labels = ["against", "<b>angry</b>", "can't tell", "for", "other", "for", "other"]
    assert answers(project.tree, [1])["label"].to_list() == labels
    page.keyboard.press("u")
    expect(page.get_by_text("5 of 6 done")).to_be_visible()
    page.get_by_role("button", name="Stop early").click()
    page.get_by_role("button", name="Stop here").click()
    expect(page.get_by_text("It rests on 5 audit labels")).to_be_visible()


def test_answers_given_while_the_server_is_away_are_kept(project, task, serve, page):
    project.audit(task).draw(3)
    page.goto(f"{serve(project.path).link}#/audit")
    page.locator(CARD).wait_for()
    page.context.set_offline(True)
    for key in "123":
        press(page, key)
    expect(page.locator("#trouble")).to_contain_text("3 answers not saved")
    page.context.set_offline(False)
    expect(page.get_by_text("It rests on 3 audit labels")).to_be_visible()
    assert answers(project.tree, [1])["label"].to_list() == [
        "against",
        "for",
        "other",
    ]


def test_two_people_share_a_batch_and_settle_a_disagreement(project, task, serve, as_person):
    project.audit(task).draw(12)
    link = f"{serve(project.path).link}#/audit"
    one = as_person("one", link)
    one.locator(CARD).wait_for()
    two = as_person("two", link)
    assert press(one, "1") != press(two, "1")
    for page in (one, two):
        expect(page.locator("#saved")).to_have_text("Saved")
    audit = project.audit(project.task(who="one"))
    while question := audit.next_post():
        audit.answer(question.post, "against")

    two.reload()
    two.get_by_role("button", name="Label as second coder").click()
    press(two, "1")
    disputed, _ = press(two, "2")
    two.get_by_role("button", name="Finish").click()
    expect(two.get_by_role("row", name="Opinion 2 50%")).to_be_visible()
    two.locator(f'.dispute[data-post="{disputed}"]').get_by_role("button", name="other").click()
    expect(two.get_by_text("1 settled")).to_be_visible()
    assert audit.disagreements()[0].settlement == "other"


def test_a_changed_definition_asks_again_until_vouched_for(
    project, task, serve, page, finish_audit
):
    finish_audit(10)
    task.define_class("for", "Welcomes the charge.")
    page.goto(f"{serve(project.path).link}#/report")
    expect(page.locator(".notice")).to_contain_text("The audit is stale")
    page.get_by_role("link", name="Go on with the audit").click()
    expect(page.locator(CARD)).to_contain_text("Welcomes the charge.")
    page.get_by_role("button", name="Only the wording changed").click()
    page.get_by_role("button", name="Keep them").click()
    expect(page.get_by_text("It rests on 10 audit labels")).to_be_visible()

    page.get_by_label("Draw from").select_option("column:district")
    page.locator("select", has_text="Harbour").select_option("Harbour")
    page.get_by_label("Posts to label").fill("4")
    page.get_by_role("button", name="Draw more").click()
    expect(page.get_by_text("10 of 14 done")).to_be_visible()
    unit = project.posts.with_duplicates([project.audit(task).next_post().post])
    assert "Harbour" in project.posts.column("district").filter(unit)


def test_the_report_page_shows_and_downloads_the_figures(
    project, task, serve, page, tmp_path, finish_audit
):
    finish_audit(80)
    page.goto(f"{serve(project.path).link}#/report")
    against = project.shares(task).row(0, named=True)
    text = share_text(against["estimate"], against["low"], against["high"])
    expect(page.get_by_role("region", name="Overall").locator("svg")).to_contain_text(text)
    over_time = page.get_by_role("region", name="Over time")
    expect(over_time.locator("svg")).to_contain_text("Mar")
    assert over_time.locator("g.mark-symbol").first.bounding_box()["width"] > 100

    by_group = page.get_by_role("region", name="By group")
    by_group.get_by_label("Column").select_option("column:district")
    expect(by_group.locator("svg")).to_contain_text("Harbour")
    with page.expect_download() as download:
        by_group.get_by_role("button", name="CSV").click()
    expected = project.shares(task, by="district")["posts"]
    assert pl.read_csv(download.value.path())["posts"].equals(expected)

    page.get_by_label("What to compare").select_option("date")
    page.get_by_label("First day of the later period").fill("2025-03-21")
    expect(page.get_by_role("columnheader", name="before 21 Mar 2025")).to_be_visible()
    page.get_by_role("button", name="Download the report").click()
    page.get_by_label("Leave out post text").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    download.value.save_as(report := tmp_path / "report.html")

    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(page.locator("#summary")).to_contain_text(text)
    expect(page.get_by_role("columnheader", name="before 21 Mar 2025")).to_be_visible()
    assert page.locator("blockquote").count() == 0
    assert page.evaluate("[...document.images].map((i) => i.naturalWidth > 500)") == [True] * 3
    with page.expect_download() as download:
        page.get_by_role("link", name="SVG").first.click()
    assert download.value.path().read_bytes().startswith(b"<svg")


def test_the_report_page_follows_its_filter_and_remembers_its_choices(project, task, serve, page):
    page.goto(f"{serve(project.path).link}#/report")
    period = page.get_by_label("Period", exact=True).locator("option").first
    expect(period).to_have_text("By day (best fit)")
    page.get_by_label("What to compare").select_option("column:district")
    page.get_by_label("Second value").select_option("Harbour")
    page.get_by_label("From", exact=True).fill("2025-03-21")
    page.get_by_label("to", exact=True).fill("2025-03-21")
    expect(period).to_have_text("By hour (best fit)")
    page.reload()
    expect(page.get_by_role("columnheader", name="Harbour").last).to_be_visible()
    expect(page.get_by_label("Second value")).to_have_value("Harbour")


def test_empty_pages_say_what_to_do_next(project, serve, page):
    link = serve(project.path).link
    page.goto(f"{link}#/audit")
    expect(page.get_by_role("link", name="Start a task")).to_be_visible()
    project.add_task("Opinion", ["against", "for"])
    page.get_by_role("link", name="Report").click()
    expect(page.get_by_role("link", name="Teach it")).to_be_visible()
    page.get_by_role("link", name="Audit").click()
    expect(page.locator(".notice")).to_contain_text("Not taught yet")


def test_every_quick_press_of_undo_counts(project, task, serve, page):
    project.audit().draw(10, seed=0)
    page.goto(f"{serve(project.path).link}#/audit")
    page.locator(f"{CARD}[data-post]").wait_for()
    page.keyboard.type("123123uuuu")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.get_by_text("2 of 10 done")).to_be_visible()
    assert answers(project.tree, [1])["label"].to_list() == ["against", "for"]
    page.keyboard.type("rr")
    expect(page.get_by_text("4 of 10 done")).to_be_visible()
    assert answers(project.tree, [1])["label"].to_list()[2:] == ["other", "against"]


def test_stopping_early_asks_for_what_another_page_held(project, task, serve, as_person):
    project.audit(task).draw(40)
    link = f"{serve(project.path).link}#/audit"
    holder = as_person("Ana", link)
    held = holder.locator(CARD).get_attribute("data-post")
    page = as_person("Ben", link)
    for _ in range(3):
        press(page, "1")
    page.get_by_role("button", name="Stop early").click()
    expect(page.get_by_role("dialog")).to_contain_text("6 of those kept still need an answer")
    page.get_by_role("button", name="Stop here").click()
    expect(page.locator(CARD)).to_have_attribute("data-post", held)
    for _ in range(6):
        press(page, "2")
    expect(page.get_by_role("heading", name="Shares and accuracy")).to_be_visible()
    assert project.audit(task).status().labels == 9


def test_the_last_posts_go_to_one_first_coder(project, task, serve, as_person):
    project.audit(task).draw(2)
    link = f"{serve(project.path).link}#/audit"
    ana = as_person("Ana", link)
    post = ana.locator(CARD).get_attribute("data-post")
    ben = as_person("Ben", link)
    expect(ben.get_by_text("Another coder has the last 2 posts")).to_be_visible()
    ben.get_by_role("button", name="Answer them myself").click()
    expect(ben.locator(CARD)).to_have_attribute("data-post", post)
    press(ana, "1")
    expect(ana.locator("#saved")).to_have_text("Saved")
    press(ben, "2")
    expect(ben.get_by_text("Ana had just answered that post")).to_be_visible()
    assert project.audit(task).agreement()["posts"][0] == 0


def test_a_second_coder_stays_one_and_their_work_is_safe(project, task, serve, as_person):
    first = project.audit(project.task(who="ana"))
    first.draw(3)
    for _ in range(2):
        first.answer(first.next_post().post, "against")
    link = f"{serve(project.path).link}#/audit"
    ben = as_person("Ben", link)
    ben.get_by_role("button", name="Be the second coder").click()
    expect(ben.get_by_text("0 of 2 done, as second coder")).to_be_visible()
    press(ben, "1")
    ben.reload()
    expect(ben.get_by_text("1 of 2 done, as second coder")).to_be_visible()
    press(ben, "1")
    expect(ben.get_by_text("You have caught up")).to_be_visible()
    first.answer(first.next_post().post, "against")
    ben.locator(CARD).wait_for()
    press(ben, "2")

    ana = as_person("Ana", link)
    for page in (ben, ana):
        expect(page.get_by_role("button", name="against ana (first)")).to_be_visible()
        page.keyboard.press("u")
        expect(page.get_by_text("nothing of yours to undo")).to_be_visible()
    assert ana.get_by_role("button", name="Label as second coder").count() == 0
    assert first.agreement()["posts"][0] == 3

    ana.locator(".dispute").get_by_role("button", name="other").click()
    expect(ana.get_by_text("Ana settled it as other.")).to_be_visible()
    ben.get_by_role("button", name="for Ben").click()
    expect(ben.get_by_text("Ana has already settled this post as other")).to_be_visible()
    expect(ben.get_by_text("Ana settled it as other.")).to_be_visible()
    ben.get_by_role("button", name="for Ben").click()
    expect(ben.get_by_text("Ana settled it as other. Ben then settled it as for.")).to_be_visible()


def test_an_open_report_follows_a_change_made_elsewhere(project, task, serve, page, finish_audit):
    finish_audit(40)
    page.goto(f"{serve(project.path).link}#/report")
    expect(page.locator(".standing")).to_have_text("Audited on 40 posts")
    page.locator("svg.marks").nth(1).wait_for()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_response("**/report"):
        project.add_task("Another", ["yes", "no"])
    with page.expect_response("**/version"):
        pass
    assert not [url for url in asked if url.endswith("/shares")]

    task.define_class("for", "Welcomes the charge.")
    expect(page.locator(".standing")).to_have_text("Uncorrected")
    expect(page.locator(".notice")).to_contain_text("The audit is stale")
    expect(page.get_by_role("region", name="Overall")).to_contain_text("Uncorrected")


def test_the_audit_page_keeps_its_choices_in_its_address(project, serve, page, finish_audit):
    finish_audit(40)
    page.goto(f"{serve(project.path).link}#/audit")
    page.get_by_role("button", name="against, predicted against").click()
    page.get_by_label("Posts to label").fill("77")
    page.get_by_label("Spread").select_option("column:district")
    page.reload()
    right = project.audit().judged_posts().filter(actual="against", predicted="against")
    expect(page.locator(".judged li")).to_have_count(len(right))
    expect(page.get_by_label("Posts to label")).to_have_value("77")
    expect(page.get_by_label("Spread")).to_have_value("column:district")
