import re

import polars as pl
from playwright.sync_api import expect

from hubbub import Filter, Project, load


def expect_posts(page, number):
    expect(page.get_by_role("heading", level=1)).to_have_text(
        f"{number:,} post{'' if number == 1 else 's'}"
    )


def test_search_filter_open_a_spike_and_make_a_task_of_it(page, serve, project, made_up):
    page.goto(f"{serve(project.path).link}#/explore")
    expect_posts(page, len(made_up))
    expect(page.get_by_text("Shaded: 1 day with none")).to_be_visible()
    page.get_by_label("Search").fill("charge")
    page.get_by_label("Filter by column").select_option("district")
    page.get_by_label("Harbour").check()
    page.get_by_role("button", name="Filter", exact=True).click()
    where = Filter("charge", columns={"district": "Harbour"})
    expect_posts(page, project.matching(where).sum())

    busiest = project.timeline(where).sort("posts", descending=True, maintain_order=True)
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)
    bars = page.locator(".timeline .layer_1_marks path").all()
    tallest = max((bar.bounding_box() for bar in bars), key=lambda box: round(box["height"]))
    page.mouse.click(tallest["x"] + tallest["width"] / 2, tallest["y"] + 5)
    expect_posts(page, busiest["posts"][0])
    expect(page.locator("#vg-tooltip-element")).to_be_hidden()  # It was of the whole day.

    page.get_by_role("button", name="New task on these").click()
    page.get_by_label("Task name").fill("Spike")
    page.get_by_label("Class 1").fill("yes")
    page.get_by_label("Class 2").fill("no")
    page.get_by_role("button", name="Start teaching").click()
    page.locator(".queue .card[data-post]").wait_for()
    assert project.task("Spike").pool().sum() == busiest["posts"][0]


def test_a_search_may_overtake_the_first_load(page, serve, project):
    page.route("**/api/explore/words", lambda route: None, times=1)  # Never answered.
    with page.expect_request("**/api/explore/words"):
        page.goto(f"{serve(project.path).link}#/explore")
    page.get_by_label("Search").fill("charge")
    page.get_by_label("Search").press("Enter")
    expect_posts(page, project.matching(Filter("charge")).sum())
    expect(page.get_by_role("heading", name="Common words")).to_be_visible()


def test_spam_is_excluded_and_a_post_erased(page, serve, project, made_up):
    page.goto(f"{serve(project.path).link}#/explore")
    page.get_by_label("Exclude deals_bot").click()
    kept = made_up.filter(pl.col("author") != "deals_bot").height
    expect_posts(page, kept)
    page.get_by_label("Exclude or erase").first.click()
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_role("button", name="Erase", exact=True).click()
    expect_posts(page, kept - 1)


def test_the_tree_shows_counts_and_freezes_a_model(page, serve, project, task):
    child = project.add_task("Why", ["cost", "trust"], where=Filter(classes={"Opinion": "against"}))
    child.label_word("afford", "cost")
    page.goto(f"{serve(project.path).link}#/tasks")
    expect(page.locator(".below")).to_contain_text(f"{task.counts()['against']:,} posts")
    page.get_by_role("button", name="Freeze").first.click()
    page.get_by_role("dialog").get_by_role("button", name="Freeze").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile("^Download")).click()
    assert [stage.name for stage in load(download.value.path()).stages] == ["Opinion", "Why"]


def test_a_first_import_says_what_became_of_the_file(page, serve):
    page.goto(serve("new.hubbub", "--encoder", "none").link)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    rows = b"text\nthe bus is late\nthe tram is early\n"
    chooser.value.set_files({"name": "posts.csv", "mimeType": "text/csv", "buffer": rows})
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 2 posts")).to_be_visible()
    page.get_by_role("button", name="Exclude").click()
    expect(page.get_by_role("row", name="posts.csv excluded")).to_be_visible()


def test_an_unsafe_guess_is_asked_about_before_importing(page, serve, tmp_path):
    rows = [
        f"0{day}/03/2024;asks about bus {day} again;says that bus {day} is late" for day in (1, 2)
    ]
    (tmp_path / "survey.csv").write_text("\n".join(["date;first;second", *rows]), encoding="utf-8")
    page.goto(serve("survey.csv").link)
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_label(re.compile("^Text")).select_option("second")
    page.get_by_role("button", name="Day first").click()
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Added 2 posts")).to_be_visible()
    with Project(tmp_path / "survey.hubbub") as project:
        assert project.text(1) == "says that bus 2 is late"
        assert project.posts.times.dt.month().to_list() == [3, 3]
    assert (tmp_path / "survey.csv").exists()


def test_counts_can_be_trusted_and_the_address_holds_the_filter(page, serve, tmp_path):
    texts = [f"flight number {n} is late" for n in range(400)]
    texts[:4] = ["Buy now", "buy now!", "RT @a: Buy now", "long\n" * 12 + "#flight the end"]
    table = {
        "text": texts,
        "time": [f"2024-03-{4 + n % 20:02} 12:00" for n in range(400)],
        "author": [f"user{n}" for n in range(400)],
        "likes": range(400),
    }
    with Project(tmp_path / "p.hubbub", encoder=None) as project:
        project.add_posts(pl.DataFrame(table), text="text", time="time", author="author")
    page.goto(f"{serve(project.path).link}#/explore")
    search, problem = page.get_by_label("Search"), page.locator("main").get_by_role("alert")
    page.get_by_role("button", name="flight 397").click()
    expect_posts(page, 397)
    page.go_back()
    expect_posts(page, 400)

    page.get_by_label("From", exact=True).fill("2024-03-09")
    page.get_by_label("to", exact=True).fill("2024-03-08")
    expect(problem).to_contain_text("ends before it starts")
    expect(page.get_by_role("button", name="Export these")).to_be_disabled()
    page.get_by_label("to", exact=True).fill("2024-03-13")
    page.get_by_label("Period").select_option("week")
    page.reload()
    expect_posts(page, 100)
    page.get_by_role("button", name="Busiest week").click()  # Monday to Wednesday.
    expect_posts(page, 60)
    page.go_back()
    expect_posts(page, 100)
    expect(page.get_by_label("Period")).to_have_value("week")
    bar = page.locator(".timeline .layer_1_marks path").first
    for theme, colour in {"light": "rgb(68, 80, 204)", "dark": "rgb(154, 165, 255)"}.items():
        page.emulate_media(color_scheme=theme)
        expect(bar).to_have_css("fill", colour)
    page.get_by_label("Remove the filter").click()

    page.get_by_label("Filter by column").select_option("likes")
    expect(page.get_by_role("dialog")).to_contain_text("300 of 400 values")
    page.get_by_label("At most").fill("1")
    page.keyboard.press("Enter")
    expect_posts(page, 2)
    page.get_by_label("Exclude Buy now").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 posts, by 3 people")
    page.keyboard.press("Escape")
    page.get_by_label("Exclude or erase").click()
    expect(page.get_by_role("dialog")).to_contain_text("3 posts, by 3 people")
    page.keyboard.press("Escape")
    page.get_by_label("Remove the filter likes: at most 1").click()

    search.fill("(long OR")
    expect(problem).to_contain_text("each side")
    expect(page.locator(".found-posts")).to_be_hidden()
    search.fill("long or late")
    expect(page.get_by_text("To join terms, write OR")).to_be_visible()
    search.fill("long,")
    expect_posts(page, 1)
    page.get_by_role("button", name="Read on").click()
    assert page.locator(".post-text").evaluate("text => text.scrollHeight <= text.clientHeight")
