import json

from playwright.sync_api import expect

from hubbub import Filter
from hubbub.project.audit import coders

TWELVE = {
    f"complaint {letter}": "A definition of about the length that people write, in a line or two."
    for letter in "abcdefghijkl"
}


def press(page, *keys):
    """Returns the post that was on show."""
    post = int(page.locator(".queue .card[data-post]").get_attribute("data-post"))
    for key in keys:
        page.keyboard.press(key)
    return post


def saved(page, task):
    expect(page.locator("#saved")).to_have_text("Saved")
    rows = task.labels().filter(kind="post").select("post", "label").rows()
    return {post: "".join(name[-1] for name in json.loads(label)) for post, label in rows}


def test_keys_tick_twelve_classes_on_one_screen(new_page, serve, project):
    task = project.add_task("Complaints", TWELVE, multilabel=True)
    words = "afford scam cleaner safer published weekday cameras bus charge air town school"
    task.import_words({name: [word] for name, word in zip(TWELVE, words.split(), strict=True)})
    page = new_page(viewport={"width": 1440, "height": 900})
    page.goto(serve(project.path).link)
    answers = {
        press(page, "1", "2", "Enter"): "ab",
        press(page, "0", "b", "3", "3", "Enter"): "jl",
        press(page, "Enter"): "",
        press(page, "4", "n"): "",
    }
    last = press(page, "5", "Enter")
    page.keyboard.press("u")  # It comes back with its ticks, and a round doesn't clear them.
    expect(page.get_by_text("4 posts · 12 words")).to_be_visible()
    page.locator(".queue").get_by_role("button", name="complaint f").click()
    assert press(page, "Enter") == last
    assert saved(page, task) == answers | {last: "ef"}
    assert page.evaluate("document.documentElement.scrollHeight") <= 900

    page.get_by_role("button", name="Labelled").click()
    expect(page.locator(".card.active [aria-pressed=true]")).to_have_count(2)
    for key in ("5", "a", "Enter"):
        page.keyboard.press(key)
    assert saved(page, task) == answers | {last: "fk"}
    first = next(iter(answers))  # A click on another card takes the keys there.
    page.locator(f'.card[data-post="{first}"]').get_by_role("button", name="complaint c").click()
    page.keyboard.press("Enter")
    assert saved(page, task) == answers | {last: "fk", first: "abc"}


def test_an_audit_follows_ticks_down_a_cascade_and_settles_them(page, serve, project):
    task = project.add_task("Topics", ["cost", "air"], multilabel=True)
    project.add_task("Tone", ["calm", "angry"], where=Filter(classes={"Topics": "air"}))
    audit = project.audit(task)
    audit.draw(3)
    page.goto(f"{serve(project.path).link}#/audit/{task.id}")
    card, posts = page.locator(".audit-card[data-post]"), []
    for keys in (["1", "2", "Enter", "2"], ["1", "Enter"], ["c"]):
        posts.append(int(card.get_attribute("data-post")))
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_text("Shares and accuracy")).to_be_visible()
    given = coders.answers(project.tree, [task.id])["label"].to_list()
    assert given == ['["cost", "air"]', "angry", '["cost"]', "can't tell"]

    project.audit(project.task("Topics", who="second")).answer(posts[1], [], task)
    page.reload()
    page.locator(".dispute").wait_for(state="attached")
    page.locator("details:has(.dispute)").evaluate("(details) => (details.open = true)")
    page.locator(".dispute").get_by_role("button", name="cost").click()
    page.get_by_role("button", name="Settle as ticked").click()
    expect(page.get_by_text("settled it as none of these")).to_be_visible()
    assert audit.disagreements()[0].settlement == []


def test_explore_filters_by_several_classes_of_a_task(page, serve, project):
    task = project.add_task("Topics", ["cost", "air"], multilabel=True)
    for post, names in enumerate([["cost"], ["air"], ["cost", "air"]] * 4):
        task.label_post(post, names)

    def expect_posts(*names):
        found = project.matching(Filter(classes={"Topics": names})).sum()
        expect(page.locator(".filter .chip")).to_have_count(len(names))
        expect(page.get_by_role("heading", level=1)).to_have_text(f"{found:,} posts")

    page.goto(f"{serve(project.path).link}#/explore")
    for name in task.classes:
        page.get_by_label("Filter by class").select_option(label=f"Topics › {name}")
    page.reload()
    expect_posts("cost", "air")
    page.get_by_label("Remove the filter Topics › cost").click()
    expect_posts("air")
