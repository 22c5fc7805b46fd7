import json

import polars as pl
import pytest

from hubbub import Filter, HubbubError, Project, load
from hubbub.web.routes.answers import Showing
from hubbub.web.routes.targets import next_round

THINGS = ["crew", "app", "lounge", "seats", "@united", "United Airlines", "food", "wifi"]
OPENINGS = ["", "👩🏽‍🚀 ", "مرحبا ", "Honestly, ", "Well ", "So ", "Today I ", "Tonight we "]


def example(number):
    """A post that loves one thing and hates another, and its spans."""
    loved, hated = THINGS[number % 8], THINGS[(number + 1 + number // 64) % 8]
    text = f"{OPENINGS[number // 8 % 8]}love the {loved}, hate the {hated} so much"
    first, second = text.index(f"the {loved},") + 4, text.rindex(f"the {hated} ") + 4
    return text, [
        (first, first + len(loved), "positive"),
        (second, second + len(hated), "negative"),
    ]


EXAMPLES = [example(number) for number in range(320)]


@pytest.fixture
def project(tmp_path):
    days = [f"2024-03-{1 + number % 20:02}T12:00:00Z" for number in range(len(EXAMPLES))]
    with Project(tmp_path / "flights.hubbub", encoder=None) as project:
        project.add_posts(pl.DataFrame({"text": [text for text, _ in EXAMPLES], "time": days}))
        yield project


@pytest.fixture
def targets(project):
    targets = project.add_targets("Targets")
    for _ in range(5):
        for post in targets.next_posts(8):
            targets.mark(post, EXAMPLES[post][1])
    return targets


def test_the_tagger_learns_and_its_offsets_are_code_points(targets):
    found = targets.mentions()
    expected = {(post, *span) for post, (_, spans) in enumerate(EXAMPLES) for span in spans}
    assert len(expected & set(found.select("post", "start", "end", "label").rows())) > 0.95 * len(
        expected
    )
    for post, start, end, text in found.select("post", "start", "end", "text").rows():
        assert EXAMPLES[post][0][start:end] == text


def test_a_marked_post_keeps_its_marks_and_counts_follow_at_once(targets):
    post = targets.next_posts(1)[0]
    assert post in targets.mentions()["post"]
    targets.mark(post, [])
    assert post not in targets.mentions()["post"]
    targets.undo()
    assert post in targets.mentions()["post"]


def test_aliases_merge_and_come_apart(targets):
    def posts_about(target):
        return targets.by_target().filter(target=target, label="negative")["posts"].sum()

    handle, name = posts_about("@united"), posts_about("United Airlines")
    assert min(handle, name) > 30
    targets.merge_targets(["#United"], into="United Airlines")
    assert (posts_about("@united"), posts_about("United Airlines")) == (0, handle + name)
    over_time = targets.over_time("united airlines", "day")
    assert over_time.filter(label="negative")["posts"].sum() == handle + name
    assert len(over_time) == 20 * 3
    assert targets.over_time("@united", "day").equals(over_time)
    targets.separate_target("united airlines")
    assert posts_about("@united") == handle


def test_asking_for_posts_checks_what_it_is_given(targets):
    assert targets.next_posts(-1) == []
    with pytest.raises(HubbubError, match="no post 999"):
        targets.next_posts(3, exclude=[999])


def test_a_task_of_targets_is_not_said_to_be_missing(project, targets):
    with pytest.raises(HubbubError, match="Targets is a task of targets"):
        project.shares("targets")


def test_an_erased_posts_marks_pass_to_the_retweet_that_holds_them(tmp_path):
    text = "Love the crew on this very long flight to the coast, but hate the app"
    retweets = [f"RT @sam: {text[:-10]}…", f"RT @sam: {text}"]
    with Project(tmp_path / "p.hubbub", encoder=None) as project:
        project.add_posts(pl.DataFrame({"text": [text, *retweets], "author": ["sam", "al", "bo"]}))
        targets = project.add_targets("Targets")
        targets.mark(0, [(9, 13, "positive"), (len(text) - 3, len(text), "negative")])
        project.erase(authors=["sam"], duplicates=False)
        assert targets.labels()["post"].to_list() == [2]
        assert targets.mentions().select("post", "text", "label").rows() == [
            (1, "crew", "positive"),
            (2, "crew", "positive"),
            (2, "app", "negative"),
        ]


def test_listed_names_come_first_and_ready_marked(project):
    targets = project.add_targets("Targets")
    targets.add_names(["wifi"])
    (post,) = targets.next_posts(1)
    (span,) = targets.suggest([post])[0]
    assert (project.text(post)[span.start : span.end], span.label) == ("wifi", "")


@pytest.mark.parametrize("spans", [[(0, 999, "positive")], [(0, 4, "positive"), (2, 6, "neutral")]])
def test_impossible_spans_are_refused(project, spans):
    with pytest.raises(HubbubError, match=r"not within|overlap"):
        project.add_targets("Targets").mark(0, spans)


def test_spans_come_in_from_a_file_and_move_between_projects(project, tmp_path):
    lines = [{"text": text, "label": spans} for text, spans in [*EXAMPLES[:20], ("not here", [])]]
    (tmp_path / "spans.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    targets = project.add_targets("Targets")
    assert targets.import_spans(tmp_path / "spans.jsonl") == (20, 1)
    targets.add_names({"United Airlines": ["@united"]})
    project.export_labels(tmp_path / "labels.csv")
    with Project(tmp_path / "other.hubbub", encoder=None) as other:
        other.add_posts(pl.DataFrame({"text": [text for text, _ in EXAMPLES]}))
        assert other.import_labels(tmp_path / "labels.csv") == (20, 0, 0)
        assert other.targets().labels().equals(targets.labels())
        assert other.targets().aliases == targets.aliases


def test_targets_sit_in_a_cascade_through_export_and_freezing(project, targets, tmp_path):
    topic = project.add_task("When", ["night", "day"])
    topic.import_words({"night": ["tonight"], "day": ["today", "honestly", "well"]})
    targets.set_pool(Filter(classes={"When": "night"}))
    project.export(tmp_path / "out.parquet")
    out = pl.read_parquet(tmp_path / "out.parquet")
    assert out["Targets"].is_not_null().equals(out["When"] == "night", check_names=False)
    assert targets.export(tmp_path / "targets.csv") == sum(
        len(json.loads(cell)) for cell in out["Targets"].drop_nulls()
    )

    project.freeze("March").save(tmp_path / "march.model")
    results = load(tmp_path / "march.model").results(
        ["Tonight we love the crew, hate the app so much"]
    )
    spans = [(span["text"], span["label"]) for span in json.loads(results["Targets"][0])]
    assert (results["prediction"][0], spans) == (
        "night",
        [("crew", "positive"), ("app", "negative")],
    )


def test_the_report_counts_by_target_and_withholds_handles_when_anonymous(
    project, targets, tmp_path
):
    project.report(tmp_path / "open.html", figures=tmp_path / "figures")
    project.report(tmp_path / "shared.html", anonymous=True)
    named, shared = (
        (tmp_path / f"{n}.html").read_text(encoding="utf-8") for n in ("open", "shared")
    )
    assert all(words in named for words in ("Uncorrected", "@united", "lounge", "40 marked posts"))
    assert ("@united" in shared, "lounge" in shared) == (False, True)
    figures = pl.read_csv(next((tmp_path / "figures").glob("*by-target.csv")))
    assert figures["posts"].to_list() == targets.by_target()["posts"].to_list()
    assert "'@united" in figures["target"]  # It stays text in a spreadsheet.


@pytest.mark.parametrize(
    "where", [Filter(search="tonight"), Filter(until="2024-03-06"), Filter(search="nowhere")]
)
def test_a_report_on_some_posts_counts_only_their_targets(project, targets, tmp_path, where):
    project.report(tmp_path / "some.html", where=where, figures=tmp_path / "figures")
    rows = project.matching(where).nonzero()[0].tolist()
    found = targets.mentions().filter(pl.col("post").is_in(rows))
    tables = [pl.read_csv(path) for path in (tmp_path / "figures").glob("*.csv")]
    assert len(tables) == (2 if rows else 0)
    for table in tables:
        keys = {"post", "label", "target"} if "target" in table else {"post", "label"}
        assert table["posts"].sum() == found.select(*keys).n_unique()
        assert set(table["pool_posts"]) == {len(rows)}


def test_a_held_post_that_is_drawn_for_an_audit_loses_its_suggestions(project, targets):
    held = targets.next_posts(12)
    task = project.add_task("Mood", ["good", "bad"])
    task.import_words({"good": ["crew"], "bad": ["wifi"]})
    project.audit(task).draw(150, seed=1)
    hidden = project.collection.hidden()[held]
    cards = next_round(targets, Showing(posts=held, page="a"))["showing"]
    assert {bool(card["spans"]) for card, no in zip(cards, hidden, strict=True) if no} == {False}
    assert any(card["spans"] for card in cards)
