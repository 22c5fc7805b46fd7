"""Importing again takes corrections, and each post counts once."""

from datetime import UTC, datetime

import polars as pl
import pytest

from hubbub import HubbubError, Project
from hubbub.files.posts import Choices
from hubbub.project.importing import choices_for

SHAPES = {"ids": ["id", "time", "author"], "times": ["time", "author"], "bare": []}


@pytest.fixture
def rows(made_up):
    return made_up.head(200).with_columns(pl.col("time").cast(pl.String).str.head(19))


@pytest.mark.parametrize("name", ["a.csv", "a corrected.csv"])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=list(SHAPES))
def test_new_labels_and_a_new_column_are_taken(fresh, write, rows, shape, name):
    rows = rows.unique("text", maintain_order=True).head(100)
    at = pl.int_range(pl.len())
    label = pl.when(at < 10).then(pl.lit("wrong")).when(at < 30).then("meant")
    fresh.add_posts(write("a.csv", rows.select(*shape, "text", label=label)))
    edited = rows.select(*shape, "text", "district", label="meant").reverse()

    report = fresh.add_posts(write(name, edited))
    assert (report.added, report.repeated, len(fresh)) == (0, 100, 100)
    assert 'Column "label": 70 cells filled in and 10 cells changed' in report.changes
    assert 'New column "district": 100 cells filled in' in report.changes
    assert fresh.to_frame(columns=edited.columns).equals(edited.reverse().cast(pl.String))


def test_what_a_spreadsheet_does_in_saving_is_no_correction(fresh, write):
    before = "id,date,text,zip,user_number,label\n"
    before += "1234567890123456789,2024-03-14 09:10:27,first post,00501,9876543210987654321,\n"
    before += "1234567890123456999,2024-03-15 09:11:45,second post,00502,5,\n"
    after = "id,date,text,zip,user_number,label\n"
    after += "1.23457E+18,3/14/2024 9:10,first post,501,9.87654E+18,good\n"
    after += "1.23457E+18,3/15/2024 9:11,second post,502,5,bad\n"
    fresh.add_posts(write("a.csv", before))
    was = fresh.to_frame().drop("label")
    assert fresh.add_posts(write("a.csv", after)).changes == ['Column "label": 2 cells filled in']
    assert fresh.to_frame().drop("label").equals(was)


def test_only_a_later_version_of_a_file_empties_a_cell(fresh, write, tmp_path):
    fresh.add_posts(write("a.csv", "id,text,label\n1,one,x\n2,two,y\n"))
    fresh.add_posts(write("b.csv", "id,text,label\n2,two,z\n1,one,\n"))
    assert fresh.posts.column("label").to_list() == ["x", "z"]
    fresh.add_posts(write("a.csv", "id,text,label\n1,one,\n2,two,z\n"))
    assert fresh.posts.column("label").to_list() == [None, "z"]
    fresh.add_columns(pl.DataFrame({"id": [1], "label": ["y"]}))
    assert fresh.add_posts(tmp_path / "a.csv").changes == []  # Nobody has edited it since.


@pytest.mark.parametrize("how", ["change", "again", "edited", "excluded"])
@pytest.mark.parametrize("shape", [["id"], []], ids=["ids", "times"])
def test_a_wrong_author_and_zone_are_put_right(fresh, write, rows, shape, how):
    rows = rows.select(*shape, "time", "author", "district", "text")
    path = write("a.csv", rows)
    fresh.add_posts(path, author="district")
    task = fresh.add_task("Topic", ["a", "b"])
    task.label_post(7, "b")
    was = fresh.posts.times
    if how == "excluded":
        fresh.exclude(file=1)
    if how == "edited":
        path = write("b.csv", rows.with_columns(note=pl.lit("seen")))
    right = {"author": "author", "zone": "Asia/Kolkata"}

    if how == "change":
        changes = fresh.change_import("a.csv", **right)
    else:
        changes = fresh.add_posts(path, **right).changes
    assert "a.csv: the author of 200 posts changed" in changes
    assert (len(fresh), fresh.matching().sum()) == (200, 200)
    assert fresh.posts.authors.equals(rows["author"])
    assert (was - fresh.posts.times).dt.total_minutes().unique().to_list() == [330]
    assert task.labels().select("post", "label").rows() == [(7, "b")]
    assert fresh.change_import(1, **right) == []


def test_an_order_of_dates_replaces_the_one_before(fresh, write, hubbub):
    def day():
        return str(fresh.posts.table([0])["time"][0].date())

    path = write("a.csv", "id,date,text\n12345678,11/03/09,so late\n")
    hubbub("import", fresh.path, path, "--year-first")
    assert day() == "2011-03-09"
    fresh.change_import("a.csv", day_first=True)
    assert day() == "2009-03-11"
    fresh.change_import("a.csv", year_first=True)
    assert day() == "2011-03-09"
    fresh.add_posts(path, day_first=False)
    assert day() == "2009-11-03"


def test_a_grown_file_is_read_as_it_was_last_time(fresh, write):
    lines = "date,text\n2024-03-14 09:10,one\n"
    fresh.add_posts(write("a.csv", lines), zone="Europe/Paris")
    report = fresh.add_posts(write("a.csv", lines + "2024-03-15 09:10,two\n"))
    assert "Europe/Paris" in str(report)
    assert fresh.posts.times.to_list() == [
        datetime(2024, 3, d, 8, 10, tzinfo=UTC) for d in (14, 15)
    ]


def test_a_wrong_text_or_encoding_is_put_right(fresh, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        "title,body\nun,très déçu\ndeux,ça va\n".encode("cp1252")
    )
    fresh.add_posts(path, text="title", encoding="cp1251")
    fresh.add_posts(path, text="body", encoding="cp1252")
    assert fresh.posts.texts.to_pylist() == ["très déçu", "ça va"]
    fresh.add_targets("Targets").mark(0, [(0, 4, "negative")])
    with pytest.raises(HubbubError, match="marked"):
        fresh.change_import(1, text="title")


@pytest.mark.parametrize(
    ("file", "choices", "message"),
    [
        (3, {"zone": "UTC"}, "which import"),
        (1, {"author": "nobody"}, "no column"),
        (1, {"zone": "Mars"}, "zone"),
        (1, {"sheet": "B"}, "again"),
    ],
)
def test_a_bad_change_changes_nothing(project, file, choices, message):
    before = project.posts
    with pytest.raises(HubbubError, match=message):
        project.change_import(file, **choices)
    assert project.posts is before


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_a_mixed_projects_own_export_changes_nothing(fresh, write, rows, tmp_path, suffix):
    fresh.add_posts(write("a.csv", rows[:80].select("id", "time", "author", "text")))
    other = rows[80:160].select(tweet_id="id", date="time", user="author", body="text")
    fresh.add_posts(write("b.csv", other), zone="Asia/Tokyo")
    fresh.add_posts(rows[160:].select(comment="text", text="district"), text="comment")
    task = fresh.add_task("Topic", ["a", "b"])
    task.label_post(0, "a")
    task.label_word("the", "b")
    fresh.exclude(file=3)
    fresh.export(path := tmp_path / f"out.{suffix}")
    fresh.erase(posts=[5, 100, 170])
    before = fresh.to_frame()

    report = fresh.add_posts(path)
    assert (report.added, report.repeated, report.erased, report.changes) == (0, 197, 3, [])
    assert fresh.to_frame().equals(before)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=list(SHAPES))
def test_each_row_of_a_post_keeps_its_cells_however_an_export_is_cut(fresh, write, rows, shape):
    posts = rows[:40].select(*shape, "text")
    fresh.add_posts(write("ann.csv", posts.with_columns(code=pl.lit("a"))))
    bobs = posts.with_columns(code=pl.lit("b"), note=pl.lit("unsure"))
    fresh.add_posts(write("bob.csv", bobs), keep_both=True)
    before = fresh.to_frame()
    for export in (before.reverse(), before.filter(code="b")):
        report = fresh.add_posts(write("out.csv", export))
        assert (report.added, report.changes) == (0, [])
    assert fresh.to_frame().equals(before)


def test_a_sorted_file_with_a_row_for_each_coder_corrects_only_what_was_edited(fresh, write, rows):
    posts = rows[:40].select("id", "text")
    coded = pl.concat(posts.with_columns(coder=pl.lit(c), code=pl.lit(c)) for c in "ab")
    fresh.add_posts(write("coded.csv", coded))
    coded[45, "code"] = "mended"
    fresh.add_posts(write("coded.csv", coded.reverse()))
    assert fresh.to_frame().select(coded.columns).equals(coded)


@pytest.fixture
def tweets(rows):
    return rows[:40].select("time", "author", "text", id=pl.format("10000000{}", "id"))


def test_a_post_whose_text_was_cleaned_takes_the_other_cells(fresh, write, tweets):
    fresh.add_posts(write("a.csv", tweets))
    cleaned = tweets.with_columns(pl.col("text") + " [link]", code=pl.lit("a"))
    report = fresh.add_posts(write("a.csv", cleaned))
    assert report.notes == ["Rows with another text for a post, which keeps its own: 40"]
    assert fresh.to_frame()[["text", "code"]].rows() == [(text, "a") for text in tweets["text"]]
    others = cleaned.with_columns(time=pl.lit("2020-01-01 09:30:00"))
    assert fresh.add_posts(write("b.csv", others)).added == 40


def test_a_garbled_text_in_a_file_without_ids_doubles_no_post(fresh, write, tweets):
    posts = tweets.drop("id")
    fresh.add_posts(write("a.csv", posts))
    posts[3, "text"] = "so late ??"
    assert fresh.add_posts(write("a.csv", posts)).added == 0
    assert fresh.text(3) == tweets["text"][3]
    assert fresh.add_posts(write("b.csv", posts[3])).added == 1


def test_a_new_text_counts_if_the_old_one_does_not(fresh, write, tweets):
    fresh.add_posts(write("gone.csv", tweets[:10].with_columns(text=pl.lit("[deleted]"))))
    fresh.add_posts(write("dirty.csv", tweets[10:].with_columns(pl.col("text") + " <br>")))
    fresh.exclude(file="dirty.csv")
    fresh.add_posts(write("clean.csv", tweets))
    assert fresh.to_frame().filter(fresh.matching())["text"].equals(tweets["text"])


def test_rows_added_to_an_export_bring_none_of_hubbubs_columns(project, task, write):
    before = project.to_frame()
    grown = pl.concat([before, pl.DataFrame({"text": ["one more post"]})], how="diagonal")
    assert project.add_posts(write("out.csv", grown)).added == 1
    assert project.to_frame().columns == before.columns


def test_a_label_edited_in_an_export_without_the_class_comes_back(project, task, write):
    task.label_post(3, "for")
    edited = project.to_frame().drop("Opinion")
    edited[3, "Opinion_label"] = "other"
    project.add_posts(write("out.csv", edited))
    assert project.posts.column("Opinion_label")[3] == "other"


def test_labels_filled_in_on_an_export_come_back(project, task, write):
    edited = project.to_frame()
    edited[3, "Opinion_label"] = "other"
    project.add_posts(write("out.csv", edited))
    assert [name for name in project.posts.columns if "Opinion" in name] == [
        "Opinion",
        "Opinion_label",
    ]
    assert task.import_labels("Opinion_label") == 1


@pytest.mark.parametrize("shape", SHAPES.values(), ids=list(SHAPES))
def test_a_file_for_each_coder_counts_once_and_keeps_every_cell(fresh, write, rows, shape):
    for coder in ("ann", "bob"):
        path = write(f"coded/{coder}.csv", rows.select(*shape, "text", label=pl.lit(coder)))
    fresh.add_posts(path.parent)
    write("coded/abe.csv", rows.select(*shape, "text", label=pl.lit("abe")))
    assert fresh.add_posts(path.parent).added == 200
    task = fresh.add_task("Topic", ["a", "b"])
    task.label_word("the", "a")

    assert sum(task.counts().values()) == fresh.matching().sum() == 200
    out = fresh.to_frame()
    assert out["label"].to_list() == ["ann"] * 200 + ["bob"] * 200 + ["abe"] * 200
    assert out["not_counted"].to_list() == [None] * 200 + ["repeat"] * 400
    assert out["Topic"][:200].equals(out["Topic"][400:])


def test_coders_files_named_together_keep_every_cell(hubbub, write, tmp_path):
    for coder in ("ann", "bob"):
        write(f"{coder}.csv", f"text,label\none,{coder}\ntwo,same\n")
    for _ in range(2):
        hubbub("import", "p", "ann.csv", "bob.csv", "--encoder", "none")
        write("bob.csv", "text,label\none,mended\ntwo,same\n")
    with Project(tmp_path / "p.hubbub") as project:
        assert project.posts.column("label").to_list() == ["ann", "same", "mended"]
        assert project.matching().tolist() == [True, True, False]


def test_equal_texts_are_not_repeats_by_themselves(fresh, write):
    write(
        "two/a.csv", "id,date,text\n1,2024-03-14 09:10,thanks\n,2024-03-14 09:10,thanks\n,,cold\n"
    )
    path = write("two/b.csv", "id,date,text\n1,2024-04-20 11:15,thanks\n,,cold\n,,hot\n")
    fresh.add_posts(path.parent)
    assert fresh.matching().all()


def test_rows_with_no_readable_post_are_in_no_figure(fresh, write):
    report = fresh.add_posts(
        write("a.csv", "id,text\n1,fine words\n2,[deleted]\n3,\n4,[removed]\n")
    )
    assert "Rows with no readable post, which are in no figure: 3" in report.notes
    assert fresh.matching().tolist() == [True, False, False, False]
    assert fresh.to_frame()["not_counted"].to_list() == [None, "no text", "no text", "no text"]


def test_an_excluded_import_stands_in_for_no_later_post(fresh, write):
    fresh.add_posts(write("a.csv", "id,text\n1,one\n2,two\n"))
    fresh.exclude(file=1)
    fresh.add_posts(write("b.csv", "id,text\n2,two\n3,three\n"))
    assert sorted(fresh.search()["text"]) == ["three", "two"]
    fresh.include(file=1)
    assert fresh.matching().sum() == 3


def test_added_columns_report_gaps_and_unmatched_ids(fresh, write):
    fresh.add_posts(write("a.csv", "tweet_id,text\n1,one\n2,two\n3,three\n1,one\n"))
    given = pl.DataFrame(
        {"id": [2.0, 1.0, 9.0, None], "llm": [None, "x", "y", "z"], "p": [0.5, 0.25, 1, 1]}
    )
    report = fresh.add_columns(given)
    assert (report.matched, report.unmatched_ids, report.without_id) == (2, ["9"], 1)
    assert (report.posts_without_row, report.gaps) == (1, {"llm": 1, "p": 0})
    assert fresh.to_frame(columns=["llm", "p"]).rows() == [
        ("x", 0.25),
        (None, 0.5),
        (None, None),
        ("x", 0.25),
    ]

    again = fresh.add_columns(write("b.csv", "tweet_id,text,llm\n1,junk,w\n"), on="tweet_id")
    assert again.changes == ['Column "llm": 2 cells changed']
    assert fresh.posts.column("text").to_list() == ["one", "two", "three", "one"]


@pytest.mark.parametrize(
    ("csv", "message"),
    [
        ("id,llm\n2,x\n2,y\n", "rows that differ for the id 2"),
        ("id,llm\n1,x\n", "Different posts have the id 1"),
        ("id,llm\nt_2,x\n", "No id in b.csv is a post's"),
        ("key,llm\n2,x\n", "no column 'id'"),
        ("id\n2\n", "no column to add"),
    ],
)
def test_a_join_that_would_be_a_guess_is_refused(fresh, write, csv, message):
    fresh.add_posts(write("a.csv", "id,text\n1,one\n2,two\n1,another\n"), id="id")
    with pytest.raises(HubbubError, match=message):
        fresh.add_columns(write("b.csv", csv))
    assert fresh.posts.columns == ["id", "text"]


def test_the_commands_take_corrections(hubbub, write, tmp_path):
    write("a.csv", "id,text,by,label\n1,one post,ann,x\n2,two posts,bob,y\n3,three posts,cy,\n")
    hubbub("import", "p", "a.csv", "--label", "label", "--encoder", "none")
    write("a.csv", "id,text,by,label\n1,one post,ann,y\n2,two posts,bob,y\n3,three posts,cy,x\n")
    said = hubbub("import", "p", "a.csv", "--label", "label").stdout
    assert "1 cell filled in and 1 cell changed" in said
    assert "2 new labels" in said
    assert "author of 3 posts" in hubbub("import", "p", "--change", "1", "--author", "by").stdout
    write("llm.csv", "id,llm\n1,x\n7,y\n")
    assert "Unmatched ids: 1, such as 7" in hubbub("add-columns", "p", "llm.csv").stdout
    out = hubbub("export", "p", "-o", "-", "--column", "label_label", "--column", "llm", "--raw")
    assert out.stdout.split() == ["label_label,llm", "y,x", "y,", "x,"]


def test_an_export_that_another_program_saved_doubles_nothing(fresh, write, tmp_path):
    texts = ["@united late", "=so late", "two\r\nlines", "@united gone"]
    fresh.add_posts(pl.DataFrame({"text": texts, "author": ["@a", "@b", "@c", "@d"]}))
    fresh.export(tmp_path / "out.csv")
    fresh.erase(authors=["d"])
    saved = pl.read_csv(tmp_path / "out.csv").with_columns(pl.col("text").str.replace("\r", ""))
    report = fresh.add_posts(write("saved.csv", saved.with_columns(label=pl.lit("x"))))
    assert (report.added, report.changes) == (0, ['New column "label": 3 cells filled in'])
    assert fresh.to_frame()["text"].to_list() == texts[:3]


def test_the_preview_shows_the_choices_that_will_be_carried_over(fresh, write, serve):
    lines = "text,author,by\nfirst post,a,b\n"
    fresh.add_posts(write("a.csv", lines), author="by")
    api = serve(fresh.path).api
    key = api.put("uploads?name=a.csv", content=lines + "second post,c,d\n").json()["upload"]
    assert api.post(f"uploads/{key}/preview", json={}).json()["roles"]["author"] == "by"


def test_an_excluded_file_counts_again_only_if_it_is_read_differently(fresh, write):
    path = write("a.csv", "text,author,by\nfirst post,a,b\n")
    fresh.add_posts(path, author="by")
    for counted in (1, 0):
        fresh.exclude(file=1)
        fresh.add_posts(path)
        assert (fresh.matching().sum(), fresh.posts.authors[0]) == (counted, "a")


def test_a_bare_thanks_in_a_file_of_another_shape_is_another_post(tmp_path):
    def add(columns, *rows):
        frame = pl.DataFrame(rows, columns, orient="row")
        return project.add_posts(
            frame, **dict(zip(("id", "time", "author", "text"), columns, strict=True))
        )

    shared = ("100000001", "2024-03-14 09:01:07", "bob", "a post that both collections have")
    with Project(tmp_path / "p.hubbub", encoder=None) as project:
        first = ("100000002", "2024-03-14 11:02:07", "ann", "thanks")
        add(["tweet_id", "date", "user", "body"], shared, first)
        add(["id", "time", "author", "text"], shared)  # Which gives the first file these columns.
        second = ("100000003", "2024-03-15 17:03:07", "ann", "thanks")
        report = add(["id", "time", "author", "text"], shared, second)
        assert (report.added, report.repeated) == (1, 1)
        assert project.posts.texts.to_pylist().count("thanks") == 2


@pytest.mark.parametrize(
    ("held", "given", "kept"),
    [
        ("2134", "02134", "02134"),
        (2134, "02134", "02134"),
        ("447700900123", "+447700900123", "+447700900123"),
        ("1234567890123450000", "1234567890123456789", "1234567890123456789"),
        ("1234567890123450000", "1234567890123449856", "1234567890123449856"),
        ("1.23457E+18", "1234567890123456789", "1234567890123456789"),
        ("1234567890123456789", "1234567890123450000", "1234567890123456789"),
        ("1234567890123456789", "1234567890123456768", "1234567890123456789"),  # As R writes it.
        (
            "1234567890123456789",
            "1234567890123456800",
            "1234567890123456789",
        ),  # As JavaScript does.
        ("1234567890123456800", "1234567890123456789", "1234567890123456789"),
        ("0.1", "0.10000000000000001", "0.1"),
    ],
)
def test_mending_a_spreadsheets_damage_is_a_correction(fresh, write, held, given, kept):
    fresh.add_posts(pl.DataFrame({"id": ["a"], "text": ["first post"], "code": [held]}))
    fresh.add_columns(write("codes.csv", f"id,code\na,{given}\n"))
    assert fresh.to_frame()["code"].to_list() == [kept]


def test_a_users_column_that_is_named_like_an_exports_comes_back(project, task, write):
    names = [f"{task.name}_{ending}" for ending in ("is_sarcastic", "audit_notes", "p_value")]
    before = project.posts.columns
    edited = project.to_frame().with_columns(**dict.fromkeys(names, 1))
    task.rename_class("for", "in favour")
    project.add_posts(write("edited.csv", edited))
    assert project.posts.columns == [*before, *names]


def test_an_export_with_two_texts_is_previewed_as_it_is_read(fresh, write):
    csv = "text,text_hubbub,date\na title,the post itself,2024-03-15 09:00\n"
    fresh.add_posts(write("a.csv", csv), zone="Asia/Tokyo")
    grown = write("a.csv", csv + "another,a later post,2024-03-16 09:00\n")
    shown = choices_for(fresh.tree, grown, Choices())
    assert (shown.text, shown.zone) == ("text_hubbub", "Asia/Tokyo")
    fresh.add_posts(grown)
    assert (fresh.text(1), fresh.posts.times[1]) == (
        "a later post",
        datetime(2024, 3, 16, tzinfo=UTC),
    )


def test_the_text_column_stays_though_only_its_duplicates_could_be_drawn(fresh, write, rows):
    for name, part in [("a.csv", rows[:50]), ("b.csv", rows[50:100])]:
        fresh.add_posts(write(name, part.with_columns(title=rows["text"][:50])), text="title")
    fresh.audit(fresh.add_task("Opinion", ["against", "for"])).draw(20)
    with pytest.raises(HubbubError, match="have been audited"):
        fresh.change_import("b.csv", text="text")
    fresh.add_posts(write("c.csv", rows[100:].with_columns(title="district")), text="title")
    assert "the text of 100 posts changed" in fresh.change_import("c.csv", text="text")[0]
