import base64
import io
import json
import re
import statistics
from datetime import datetime
from html import unescape
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import polars as pl
import pytest
import vl_convert

from hubbub import HubbubError, Project
from hubbub.files.charts import RED
from hubbub.project.figures.basis import gather_basis, gather_posts
from hubbub.project.figures.figures import Figures
from hubbub.report.charts import answer_colours, group_chart, overall_chart
from hubbub.report.methods import methods
from hubbub.report.wording import change_text, share_text
from hubbub.store.filters import Filter

MARKUP = "<img src=x onerror=alert(1)>"


def read(path):
    """The page's words, and the files inside it by name."""
    page = path.read_text(encoding="utf-8")
    links = re.findall(r'href="data:[^"]*;base64,([^"]*)" download="([^"]*)"', page)
    words = unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL))
    return " ".join(words.split()), {name: base64.b64decode(data) for data, name in links}


def test_the_report_holds_its_figures_charts_and_a_true_account(
    project, task, tmp_path, finish_audit
):
    task.define_class("for", "Welcomes the charge.")
    finish_audit()
    task.label_word("tax", "against")
    sides = Filter(until="2025-03-21"), Filter(since="2025-03-21")
    path, folder = tmp_path / "report.html", tmp_path / "figures"
    project.report(path, by=["week", "district"], compare=sides, figures=folder)
    words, files = read(path)
    against = project.shares(task).row(0, named=True)
    change = project.difference(task, *sides).row(0, named=True)
    for expected in (
        share_text(against["estimate"], against["low"], against["high"]),
        change_text(change["estimate"], change["low"], change["high"]),
        "Out of 1,500 posts",
        "Welcomes the charge.",
        "taught with 9 labelled words by the audit's last draw",
        "60 distinct texts were drawn at random",
        "labelled by 1 coder",
        "After the last draw teaching of “Opinion” went on",
    ):
        assert expected in words
    assert "Uncorrected" not in words
    assert "second coder" not in words
    assert not re.search(r'(src|href)="(?!data:|#)|<script|url\(', path.read_text(encoding="utf-8"))

    assert files == {file.name: file.read_bytes() for file in folder.iterdir()}
    assert sum(name.endswith(".svg") for name in files) == 3
    districts = pl.read_csv(files["03-opinion-by-district.csv"])
    expected = project.shares(task, by="district")
    assert districts["low"].to_list() == pytest.approx(expected["low"].to_list(), abs=1e-5)
    assert "Harbour" in "".join(
        ElementTree.fromstring(files["03-opinion-by-district.svg"]).itertext()
    )


def test_without_a_whole_audit_every_figure_is_called_uncorrected(project, task, tmp_path):
    project.audit(task).draw(10)
    project.add_task("Untaught", ["a", "b"])
    remarks = project.report(path := tmp_path / "report.html")
    words, files = read(path)
    assert remarks[0] == "Untaught is left out: it, or a task above it, has not been taught."
    assert remarks[1].startswith("Opinion: Uncorrected. The audit is unfinished")
    assert "has an audit that is not finished" in words
    assert not re.search(r"\d% \(", words)
    assert "drawn at random" not in words
    assert all(b"ncorrected" in content for content in files.values())


def test_an_anonymous_report_has_no_text_and_no_author(
    project, task, made_up, tmp_path, finish_audit
):
    task.label_word("@resident_1", "for")
    task.define_class("other", "Such as adverts from @deals_bot.")
    regulars = made_up["author"].unique().sort().to_list()[:400]
    task.set_pool(Filter(columns={"author": regulars}))
    finish_audit()
    path = tmp_path / "report.html"

    def everything(**options):
        project.report(path, by=["author", "text", "district"], **options)
        words, files = read(path)
        return words + "".join(content.decode() for content in files.values())

    def quotes(page):
        return [text for text in made_up["text"] if len(text) > 30 and text[:30] in page]

    plain, anonymous = everything(), everything(anonymous=True)
    assert quotes(plain)
    assert "resident_" in plain
    assert not quotes(anonymous)
    assert not re.search("resident_|deals_bot", anonymous)
    assert "Harbour" in anonymous
    assert "#scrapthecharge" in anonymous
    assert "The breakdown by author is left out" in anonymous


def test_markup_and_formulas_stay_text(tmp_path):
    texts = [f"{MARKUP} {word} post number {i} </p>" for i in range(20) for word in ("up", "down")]
    posts = pl.DataFrame({"text": texts, MARKUP: ["=1+1", f"\x01{MARKUP}'\""] * 20})
    with Project(tmp_path / "a&b.hubbub", encoder=None) as project:
        project.add_posts(posts, text="text")
        task = project.add_task(f"../{MARKUP}", {MARKUP: MARKUP, "=cmd()": "{{ 7 * 7 }}"})
        task.import_words({MARKUP: ["up"], "=cmd()": ["down"]})
        project.report(path := tmp_path / "report.html", by=MARKUP, figures=tmp_path / "out")
    words, files = read(path)
    assert "<img src=x" not in path.read_text(encoding="utf-8")
    assert f"{MARKUP} up post" in words
    assert "{{ 7 * 7 }}" in words
    assert {file.name for file in (tmp_path / "out").iterdir()} == set(files)
    for name, content in files.items():
        if name.endswith(".svg"):
            assert not any("img" in node.tag for node in ElementTree.fromstring(content).iter())
        else:
            cells = pl.read_csv(io.BytesIO(content), infer_schema=False).select("group", "class")
            assert not any(cell.startswith("=") for row in cells.rows() for cell in row)


def test_a_stage_that_no_post_reaches_is_reported_as_empty(project, task, tmp_path, finish_audit):
    where = Filter(search="zeppelin", classes={"Opinion": "for"})
    project.add_task("Why", ["air", "noise"], where=where).label_word("air", "air")
    project.report(path := tmp_path / "report.html", by="district")
    assert "No posts get this far." in read(path)[0]
    finish_audit(20)
    project.report(path, by="district")
    assert "No posts get this far." in read(path)[0]


def test_bad_requests_write_nothing(project, tmp_path):
    path = tmp_path / "report.html"
    with pytest.raises(HubbubError, match="nothing to report"):
        project.report(path)
    with pytest.raises(HubbubError, match=r"\.html"):
        project.report(tmp_path / "report.csv")
    with pytest.raises(HubbubError, match="neither a period"):
        project.report(path, by="fortnight")
    with pytest.raises(HubbubError, match="time zone"):
        project.report(path, zone="Mars")
    assert not path.exists()


def test_the_command_writes_a_report(project, task, hubbub, tmp_path):
    options = "--by", "author", "--by", "day", "--zone", "Asia/Tokyo", "--split", "2025-03-21"
    options += "--title", "After the vote"
    done = hubbub("report", project.path, "-o", "out.html", "--anonymous", *options)
    assert "author is left out" in done.stderr
    words, files = read(tmp_path / "out.html")
    assert words.startswith("After the vote")
    assert "before 21 Mar 2025 (Asia/Tokyo)" in words
    assert "02-opinion-by-day-asia-tokyo.svg" in files


@pytest.mark.parametrize(
    ("figures", "text"),
    [
        ((0.41, 0.362, 0.458), "41% (36–46)"),
        ((0.412, 0.405, 0.42), "41.2% (40.5–42.0)"),
        ((0.003, 0.0, 0.03), "0.3% (0.0–3.0)"),
        ((0.41, None, None), "41%"),
        ((None, 0, 1), "–"),
    ],
)
def test_shares_read_as_people_write_them(figures, text):
    assert share_text(*figures) == text


def test_a_filter_narrows_the_shares_and_is_named(project, task, made_up, tmp_path):
    where = Filter(columns={"district": "Harbour"})
    project.report(tmp_path / "r.html", where=where, figures=tmp_path / "figures")
    overall = pl.read_csv(next((tmp_path / "figures").glob("*overall.csv")))
    assert set(overall["denominator"]) == {(made_up["district"] == "Harbour").sum()}
    assert "posts where district is Harbour" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_class_keeps_its_colour(project):
    def colours():
        return [entry.colour for entry in task.outline.classes]

    task = project.add_task("Opinion", ["cost", "against", "trust"])
    before = colours()
    assert before[1] == RED
    task.rename_class("against", "opposed")
    task.rename_class("trust", "for")
    task.remove_class("cost")
    task.add_class("negative")
    task.restore_class("cost")
    assert colours()[:3] == before
    assert len(set(colours())) == 4


def test_a_day_stands_on_its_tick(project, task, tmp_path):
    where = Filter(since="2025-03-20", until="2025-03-23")
    project.report(path := tmp_path / "report.html", by="day", where=where)
    chart = ElementTree.fromstring(read(path)[1]["02-opinion-by-day-utc.svg"])

    def places(kind):
        marks = next(node for node in chart.iter() if kind in node.get("class", ""))
        return [float(re.match(r"translate\(([^,]+)", mark.get("transform"))[1]) for mark in marks]

    assert len(places("mark-symbol")) == 3
    assert places("mark-symbol") == pytest.approx(places("role-axis-tick"), abs=1)


def test_a_filtered_report_says_what_its_own_figures_rest_on(project, task, tmp_path, finish_audit):
    finish_audit(120)
    where = Filter(columns={"district": "Harbour"})
    project.report(path := tmp_path / "report.html", where=where, by="week")
    words, labels = read(path)[0], project.shares(task, where=where)["labels"][0]
    weeks = project.shares(task, by="week", where=where).unique("group")["labels"]
    for expected in (
        f"Audited on {labels} posts",
        f"rest on {labels} audited texts, of the 120 in its whole pool",
        "shares are of posts where district is Harbour",
        "over 1,500 posts: all posts. It rests on 120 audit labels. It is not narrowed",
        f"A typical week has {statistics.median_low(weeks)} audit label",
    ):
        assert expected in words
    assert "Audited on 120" not in words
    hours = project.shares(task, by="day").filter(basis="audited")
    assert (hours["high"] - hours["low"]).max() <= 0.6


def methods_of(project, task, zone="UTC"):
    figures = Figures(project.tree, task.id)
    bases = [gather_basis(Figures(project.tree, each.id), zone) for each in task.lineage]
    return " ".join(methods(gather_posts(figures.collection), bases, zone))


def test_the_methods_say_what_happened_and_no_more(project, task, finish_audit):
    below = Filter(classes={"Opinion": "against"})
    tone = project.add_task("Tone", ["angry", "calm"], where=below)
    tone.label_word("scam", "angry")
    task.import_labels("meant")
    project.add_posts(pl.DataFrame({"text": ["a post with no time"]}))
    audit = project.audit(task)
    audit.draw(20)
    while question := audit.next_post():
        audit.answer(question.post, question.classes[0])
    task.label_word("tax", "against")
    drawn = datetime.fromisoformat(audit.status().as_of)
    for zone in ("Pacific/Kiritimati", "Etc/GMT+12"):  # They never share a date.
        text = methods_of(project, tone, zone)
        assert f"drawn at random on {drawn.astimezone(ZoneInfo(zone)):%-d %b %Y}" in text
    assert "1,501 posts, 1,500 of them dated" in text
    assert "(all imported from a file or column)" in text
    assert "teaching of “Opinion” went on" in text
    assert "teaching of “Tone”" not in text


def test_the_methods_describe_no_classifier_where_there_is_none(project):
    task = project.add_task("Opinion", ["against", "for"])
    audit = project.audit(task)
    audit.draw(10)
    while question := audit.next_post():
        audit.answer(question.post, "for")
    assert methods_of(project, task).count("classifier") == 1
    assert "no classifier had been taught" in methods_of(project, task)


def test_the_methods_name_the_encoder(tmp_path, made_up, tiny):
    with Project(tmp_path / "p.hubbub", encoder=str(tiny)) as project:
        project.add_posts(made_up[:200], text="text")
        task = project.add_task("Opinion", ["against", "for"])
        task.import_words({"against": ["afford"], "for": ["cleaner"]})
        assert f"with the sentence encoder {tiny.name}) was" in methods_of(project, task)


def test_an_anonymous_report_judges_a_column_by_what_it_holds(tmp_path):
    who = [n % 40 for n in range(400)]
    posts = pl.DataFrame(
        {
            "text": [f"{'good' if n % 3 else 'bad'} day number {n}" for n in range(400)],
            "author": [f"a{n}" for n in who],
            "shown": [f"Person {n}" for n in who],
            "user_town": ["Hamlet" if n == 0 else "York" if n % 2 else "Leeds" for n in who],
        }
    )
    with Project(tmp_path / "p.hubbub", encoder=None) as project:
        project.add_posts(posts, text="text", author="author")
        project.add_task("Mood", ["up", "down"]).import_words({"up": ["good"], "down": ["bad"]})
        path = tmp_path / "report.html"
        remarks = project.report(path, by=["shown", "user_town"], anonymous=True)
        words, files = read(path)
        project.report(path, where=Filter(columns={"user_town": "Hamlet"}), anonymous=True)
    everything = words + read(path)[0] + "".join(each.decode() for each in files.values())
    assert remarks[0] == "The breakdown by shown is left out: it could identify people."
    assert not re.search("Person|Hamlet", everything)
    assert "York" in words


def test_scripts_are_told_of_drift_and_of_unaudited_posts(project, hubbub, tmp_path, finish_audit):
    finish_audit(20)
    floods = [f"flood warning {n}: the river has burst, sandbags at depot {n}" for n in range(200)]
    pl.DataFrame({"text": floods}).write_csv(tmp_path / "floods.csv")
    (drift,) = json.loads(hubbub("import", project.path, "floods.csv", "--json").stdout)["drift"]
    assert (drift["task"], drift["posts"], drift["drifted"]) == ("Opinion", 200, True)
    done = hubbub("report", project.path, "-o", "out.html", "--json")
    assert "Opinion: Partly audited. 200 posts" in json.loads(done.stdout)["remarks"][0]


def test_an_anonymous_report_withholds_a_range_of_authors_numbers(project, task, made_up, tmp_path):
    number, likes = 700 + pl.col("author").rank("dense"), pl.int_range(pl.len()) % 90
    project.add_columns(made_up.select("id", user_id=number, likes=likes))
    where = Filter(ranges={"user_id": (713, 713), "likes": (0, None)})
    project.report(path := tmp_path / "shared.html", where=where, anonymous=True)
    page = path.read_text(encoding="utf-8")
    assert "user_id is [withheld], likes is at least 0" in page and "user_id is 713" not in page


def test_charts_have_room_for_wide_intervals_and_long_names(project, task, finish_audit):
    finish_audit(3)
    shares, colours = project.shares(), answer_colours(task.outline)
    assert set(shares["basis"]) == {"too few labels"}
    scale = overall_chart(shares, colours, 800)["layer"][0]["encoding"]["x"]["scale"]
    assert scale["domain"][1] > shares["high"].max()
    name = "Harbour and Common West"
    spec = group_chart(shares.with_columns(group=pl.lit(name)), colours, 800)
    assert f">{name}<" in vl_convert.vegalite_to_svg(spec)


def test_an_audited_figure_of_a_search_says_when_it_holds(project, task, tmp_path, finish_audit):
    path, searched = tmp_path / "report.html", Filter(search="charge")
    proviso = "only if the search's words were not picked from the audit's posts"
    assert proviso not in " ".join(project.report(path, where=searched))  # Nothing is audited.
    finish_audit()
    assert proviso in " ".join(project.report(path, where=searched))
    words, files = read(path)
    assert words.count(proviso) == 2  # Above the figures, and in the methods.
    assert {b"picked" in chart for name, chart in files.items() if name.endswith(".svg")} == {True}
    table = project.regress(task, "against ~ 1", where=searched)
    assert proviso in table.methods and proviso in table.exhibit.caption
    project.audit().draw(10)
    assert "rest on its earlier batches" in project.regress(task, "against ~ 1").methods
    project.report(path, compare=(searched, Filter(search="-charge")))
    assert read(path)[0].count(proviso) == 1
    project.report(path, where=Filter(since="2025-03-21"))
    assert proviso not in read(path)[0]


def test_shares_from_words_alone_say_why_they_look_equal(project, tmp_path):
    task = project.add_task("Subject", ["air", "other"])
    task.label_word("air", "air")
    project.report(tmp_path / "words.html", task=task.name)
    task.label_post(0, "other")
    project.report(tmp_path / "posts.html", task=task.name)
    said = [
        "No post is labelled" in (tmp_path / f"{n}.html").read_text("utf-8")
        for n in ("words", "posts")
    ]
    assert said == [True, False]
