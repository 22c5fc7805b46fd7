"""Erased means gone, and nothing else goes."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import polars as pl
import pytest

from hubbub import Filter, HubbubError, Project, cache

MAPS = Path("/proc/self/maps")
SECRET = "zqsecret words that only one person ever wrote down"


def tweet(number, name, text, **more):
    user = {"screen_name": name, "description": f"about {name}"}
    when = f"Thu Apr 30 21:{number % 60:02}:02 +0000 2015"
    return {"id_str": str(10**12 + number), "created_at": when, "text": text, "user": user, **more}


def retweet(number, name, original):
    text = f"RT @{original['user']['screen_name']}: {original['text']}"
    return tweet(number, name, text, retweeted_status=original)


HIS, FAMOUS = tweet(1, "ZqMan", SECRET), tweet(2, "famous", "everyone loves this famous line")
UNSEEN = tweet(3, "ZqMan", "zqsecret of which the file has only retweets")
QUOTE = tweet(4, "critic", "what nonsense", quoted_status=HIS)
STREAM = [
    HIS,
    retweet(10, "ZqMan", FAMOUS),
    retweet(11, "fan", FAMOUS),
    retweet(12, "fan", HIS),
    retweet(13, "other", UNSEEN),
    QUOTE,
    retweet(14, "other", QUOTE),
    HIS,
]


def lines(tweets):
    return "".join(json.dumps(each) + "\n" for each in tweets)


def test_an_author_goes_with_their_retweets_and_quotes(fresh, write, everything_in):
    fresh.add_posts(write("a.jsonl", lines(STREAM)))
    found = fresh.preview_erasure(authors=["@zqman"], duplicates=True)
    assert (found.posts, found.retweets, found.copies, found.quoting) == (3, 2, 0, 2)
    assert len(fresh.to_frame()) == 8

    assert fresh.erase(authors=["@zqman"], duplicates=True) == found.total == 5
    left = fresh.to_frame()
    assert left["screen_name"].to_list() == ["fan", "critic", "other"]
    assert json.loads(left["retweeted_status"][0]) == FAMOUS
    assert json.loads(left["retweeted_status"][2]) == QUOTE | {"quoted_status": None}
    assert fresh.add_posts(write("a.jsonl", lines(STREAM))).changes == []
    assert b"zqman" not in everything_in(fresh)
    assert b"zqsecret" not in everything_in(fresh)


@pytest.mark.parametrize(
    "choices", [{}, {"id": ""}, {"author": ""}, {"id": "", "author": "", "time": ""}], ids=str
)
@pytest.mark.parametrize("erasing", [{"authors": ["ZqMan"]}, {"posts": [0]}], ids=str)
def test_nothing_brings_an_erased_post_back(fresh, write, everything_in, erasing, choices):
    fresh.add_posts(write("a.jsonl", lines([HIS, FAMOUS])))
    fresh.erase(**erasing)
    later = [HIS, retweet(20, "late", HIS), tweet(21, "late", f"RT @zqman: {SECRET}"), QUOTE]
    report = fresh.add_posts(write("b.jsonl", lines(later)), **choices)
    assert (report.added, report.erased) == (1, 3)
    assert b"zqsecret" not in everything_in(fresh)


@pytest.mark.parametrize(
    "quoting",
    [
        {"quoted_id": "1000000000001", "quoted_author": None, "quoted_text": SECRET[:20]},
        {"quoted_status.user.screen_name": "zqman", "quoted_status.text": "zqsecret too"},
        {"quoted_text": SECRET, "quoted_screen_name": "ZqMan"},
        {
            "referenced_tweets": json.dumps(
                [{"type": "quoted", "id": "1000000000001", "text": SECRET}]
            )
        },
        {"quoted_status": str(HIS)},
    ],
    ids=["id", "flattened", "name", "list", "python"],
)
def test_a_quoted_post_goes_however_it_is_laid_out(fresh, write, everything_in, quoting):
    fresh.add_posts(write("a.jsonl", lines([HIS])))
    row = {"text": "what nonsense", "quote_count": 4, **quoting}
    fresh.add_posts(pl.DataFrame([row]), text="text", author="", id="")
    fresh.erase(authors=["zqman"])
    assert b"zqsecret" not in everything_in(fresh)
    assert fresh.to_frame(columns=["text", "quote_count"]).rows() == [("what nonsense", 4)]


def test_the_twitter_stream(fresh, shared_data):
    fresh.add_posts(shared_data / "exports" / "twitter_v1_stream.json.gz")
    rows = fresh.to_frame().with_columns(
        of=pl.col("retweeted_status").str.json_path_match("$.user.screen_name")
    )
    both = rows.filter(pl.col("of").is_in(rows.drop_nulls("of")["screen_name"].implode()))
    name = both["of"].mode().min()
    stays = rows.filter(pl.col("screen_name") != name, pl.col("of").ne_missing(name))
    fresh.erase(authors=[name], duplicates=True)
    assert fresh.to_frame()["id_str"].equals(stays["id_str"])


def test_one_bare_copy_is_not_mistaken_for_another(fresh, write, everything_in):
    path = write("a.csv", "text,phone\nthanks,zq555\nthanks,1\ncold,2\n")
    fresh.add_posts(path)
    fresh.erase(posts=[0])
    report = fresh.add_posts(write("a.csv", path.read_text() + "warm,3\n"))
    assert (report.erased, report.repeated, report.added) == (1, 2, 1)
    assert b"zq555" not in everything_in(fresh)
    assert fresh.add_posts(write("b.csv", "text\nthanks\nhot\n")).added == 2


def test_an_erased_author_is_found_when_the_author_column_is_put_right(fresh, write):
    fresh.add_posts(write("a.csv", "text,author\none,zqman\ntwo,kept\n"))
    fresh.erase(authors=["zqman"])
    fresh.add_posts(write("b.csv", "text,by\nthree,@ZqMan\nfour,kept\n"), author="")
    fresh.change_import(2, author="by")
    assert fresh.to_frame()["text"].to_list() == ["two", "four"]


def test_an_excluded_text_stays_excluded_when_its_first_poster_is_erased(fresh):
    spam = "buy these wonderful cheap watches from our shop today and be happy for ever"
    texts = [spam, f"RT @a: {spam}", f"RT @a: {spam[:60]}…", spam, "a real post"]
    fresh.add_posts(pl.DataFrame({"text": texts, "author": list("abcde")}))
    fresh.exclude(post=0)
    fresh.erase(authors=["a", "d"], duplicates=False)
    assert fresh.matching().tolist() == [False] * 4 + [True]


def test_filters_and_frozen_models_forget(project, task, made_up, everything_in):
    his = {"text": [SECRET, "zqsecret again"], "author": ["zqman"] * 2}
    project.add_posts(pl.DataFrame(his))
    task.label_post(len(made_up), "for")
    task.set_pool(Filter(columns={"author": ["zqman", *made_up["author"].unique()]}))
    project.add_task("His", ["a", "b"], where=Filter(search="@zqman OR charge"))
    targets = project.add_targets("Targets", where=Filter(classes={"Opinion": "for"}))
    targets.add_names(["@ZqMan"])
    task.import_words({"for": ["@zqman", SECRET[:28]]})
    targets.mark(len(made_up), [(0, 8, "negative")])
    before = project.freeze("March", task).predict(made_up["text"], made_up)
    assert b"zqsecret" in everything_in(project)

    project.erase(authors=["zqman"])
    assert b"zqsecret" not in everything_in(project)
    assert b"zqman" not in everything_in(project)
    assert task.pool().sum() == len(made_up)
    assert len(task.labels()) == 9
    assert (project.frozen("March").predict(made_up["text"], made_up) == before).mean() > 0.99


def test_an_interrupted_erasure_is_finished_at_the_next_opening(
    fresh, write, everything_in, monkeypatch, hubbub
):
    fresh.add_posts(write("a.jsonl", lines([HIS, FAMOUS])))
    fresh.search("zqsecret")

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "rmtree", interrupt)
        fresh.erase(authors=["ZqMan"])
    assert b"zqsecret" in everything_in(fresh)
    Project(fresh.path).close()
    assert b"zqsecret" not in everything_in(fresh)
    assert "Erased 0" in hubbub("erase", fresh.path, "--author", "ZqMan", "--yes").stdout
    assert "No post" in hubbub("erase", fresh.path, "--author", "ZqMen", "--yes", fails=True).stderr


def test_the_command_shows_what_will_go_before_it_asks(fresh, write, hubbub):
    fresh.add_posts(write("a.jsonl", lines(STREAM)))
    said = hubbub("erase", fresh.path, "--author", "zqman", input="n\n", fails=True).stderr
    assert "Posts to erase: 3" in said
    assert "which stay, with the same words: 2" in said
    assert len(fresh.to_frame()) == len(STREAM)


@pytest.mark.parametrize("when", [0.5, 1.0])
def test_an_export_that_an_erasure_overtakes_is_not_written(fresh, tmp_path, when):
    for text in ("one", SECRET):
        fresh.add_posts(pl.DataFrame({"text": [text]}))

    def meanwhile(fraction):
        if fraction == when:
            with Project(fresh.path) as other:
                other.erase(posts=[1])

    with pytest.raises(HubbubError, match="erased or corrected while this ran"):
        fresh.export(tmp_path / "out.csv", progress=meanwhile)
    assert not list(tmp_path.glob("*out*"))


def test_the_token_and_uploads_outlast_an_erasure_but_downloads_do_not(project, serve):
    server = serve(project.path)
    key = server.api.put("uploads?name=a.csv", content=b"text\nhello there\n").json()["upload"]
    export = server.finish(server.api.post("exports", json={"format": "csv"}))
    server.api.post("erased", json={"posts": [0]}).raise_for_status()
    assert server.api.get(f"{export['path']}/file").status_code == 400
    assert server.finish(server.api.post(f"uploads/{key}/posts", json={}))["result"]["added"] == 1
    server.api.put("uploads?name=b.csv", content=b"text\nleft behind\n")
    server.kill()
    project.erase(posts=[1])
    assert not list(project.path.glob("uploads/*"))
    assert serve(project.path).token == server.token


def test_a_copy_takes_over_marks_and_a_removed_tasks_labels(fresh):
    fresh.add_posts(pl.DataFrame({"text": ["love the app", "RT @a: love the app", "love the app"]}))
    fresh.add_targets("Targets").mark(0, [(9, 12, "positive")])
    fresh.add_task("Topic", ["a", "b"]).label_post(0, "b")
    fresh.task().remove()
    fresh.erase(posts=[0])
    assert fresh.targets().labels()["post"].to_list() == [2]
    assert fresh.restore_task("Topic").labels().select("post", "label").rows() == [(1, "b")]


def test_definitions_and_ranges_forget_and_the_audit_stands(
    project, task, finish_audit, everything_in
):
    task.define_class("for", "Posts about air, ZqMan or buses.")
    finish_audit(10)
    his = {"text": ["zqman here", "hello"], "author": ["zqman", "kept"], "user": [987654321, 5]}
    project.add_posts(pl.DataFrame(his))
    one = project.add_task("His", ["a", "b"], where=Filter(ranges={"user": (987654321,) * 2}))
    many = project.add_task("Many", ["a", "b"], where=Filter(ranges={"user": (100, None)}))
    project.freeze("March", task)

    project.erase(authors=["zqman"])
    assert b"zqman" not in everything_in(project)
    assert b"987654321" not in everything_in(project)
    assert task.definitions["for"] == "Posts about air, @erased or buses."
    assert project.audit(task).next_post() is None
    assert not one.pool().any() and many.outline.where.ranges == {"user": (100, None)}


@pytest.mark.parametrize("wanted", [{"posts": [0]}, {"authors": ["ann"]}])
def test_retweets_that_were_left_are_told_of_and_can_be_erased_later(fresh, everything_in, wanted):
    texts = ["my secret plan", "RT @ann: my secret plan", "something else"]
    fresh.add_posts(pl.DataFrame({"text": texts, "author": ["ann", "bob", "cy"]}), text="text")
    with pytest.warns(
        UserWarning, match=r"words: 1. .* erase\(posts=\[1\], duplicates=True\)"
    ) as told:
        assert fresh.erase(**wanted) == 1
    assert told[0].filename == __file__
    assert fresh.erase(posts=[1], duplicates=True) == 1
    assert b"secret" not in everything_in(fresh)


def test_a_row_number_that_two_files_share_erases_neither_post(fresh, write, hubbub):
    fresh.add_posts(write("a.csv", "id,text\n17,first file\n17,first file\n18,kept\n"))
    fresh.add_posts(write("b.csv", "id,text\n18,second file\n"))
    refused = hubbub("erase", fresh.path, "--id", "17", "--id", "18", "--yes", fails=True)
    assert "Different posts have the id '18'" in refused.stderr
    assert "Erased 2" in hubbub("erase", fresh.path, "--id", "17", "--yes").stdout
    assert fresh.to_frame()["text"].to_list() == ["kept", "second file"]


def test_definitions_and_searches_lose_what_they_quote_of_an_erased_post(fresh, everything_in):
    shared = "one person ever wrote"
    fresh.add_posts(pl.DataFrame({"text": [SECRET, f"and {shared} this"]}))
    quoting = f'Such as “zqsecret words that only”, or "{shared}".'
    task = fresh.add_task("Topic", {"a": f"For example: {SECRET}", "b": quoting})
    pool = Filter(search='"zqsecret words that only" OR this')
    searched = fresh.add_task("Found", ["a", "b"], where=pool)

    fresh.erase(posts=[0])
    assert b"zqsecret" not in everything_in(fresh)
    assert task.definitions == {
        "a": "For example: @erased",
        "b": f'Such as “@erased”, or "{shared}".',
    }
    assert searched.pool().tolist() == [False, True]


@pytest.mark.parametrize(
    "search",
    [
        '"zebulon stole my deposit" OR "rent is"',
        '"rent is" OR "zebulon stole my deposit"',
        '"rent is" -"zebulon stole my deposit"',
        '(I told them "zebulon stole my deposit" and) OR rent',
        '(I told them "zebulon stole my bike") OR rent',
        '"and nobody cares at all" OR "rent is"',
        '"they say it is fine" OR rent',
    ],
)
def test_a_search_that_loses_a_passage_finds_the_same_other_posts(fresh, everything_in, search):
    erased = 'I told them "zebulon stole my deposit" and nobody cares at all. "They say it is fine"'
    fresh.add_posts(pl.DataFrame({"text": [erased, "they say it is fine", "rent is high"]}))
    task = fresh.add_task("Found", ["a", "b"], where=Filter(search=search))
    before = task.pool().tolist()
    fresh.erase(posts=[0])
    assert task.pool().tolist() == [False, *before[1:]]
    assert b"zebulon" not in everything_in(fresh)


@pytest.mark.skipif(not MAPS.exists(), reason="this system doesn't list a process's mapped files")
def test_no_file_of_the_cache_is_mapped_when_it_is_deleted(project, task, finish_audit):
    """Windows would refuse to delete it."""
    mapped = []

    def clear(folder, clear=cache.clear):
        mapped.append([line for line in MAPS.read_text().splitlines() if str(folder) in line])
        return clear(folder)

    task.next_round()
    project.add_targets("Targets").mark(0, [(0, 3, "negative")])
    project.targets().by_target()
    project.themes(n=3)
    finish_audit()
    project.shares(by="district")
    project.add_task("Why", ["cost", "other"], where=Filter(classes={"Opinion": "against"})).pool()
    project.add_task("Outside", task.classes).use_predictions("meant")
    project.to_frame()
    with mock.patch.object(cache, "clear", clear):
        project.erase(posts=[5], duplicates=False)
    assert mapped == [[]]


def test_a_download_that_is_in_use_leaves_the_erasure_unfinished(fresh, monkeypatch, everything_in):
    fresh.add_posts(pl.DataFrame({"text": [SECRET, "kept"]}))
    (folder := fresh.path / "cache" / "downloads").mkdir(parents=True)
    (folder / "open.csv").write_text(SECRET)

    def as_on_windows(path, unlink=os.unlink, **where):
        if str(path).endswith("open.csv"):
            raise PermissionError
        unlink(path, **where)

    with monkeypatch.context() as patch, pytest.raises(HubbubError, match="in use"):
        patch.setattr(os, "unlink", as_on_windows)
        fresh.erase(posts=[0])
    Project(fresh.path).close()
    assert b"zqsecret" not in everything_in(fresh)


@pytest.mark.parametrize(
    ("definition", "left"),
    [
        ("Like 'my landlord zebulon kept', say.", "Like '@erased', say."),
        ("‘landlord zebulon kept the’ or ‘bad seat’", "‘@erased’ or ‘bad seat’"),
        ('"I think my landlord... zebulon kept the deposit"', '"@erased... @erased"'),
        ("As when my landlord zebulon kept the deposit for ever.", "As when @erased."),
        ("比如房东扣了我的押金不还", "比如@erased"),
        ("Whoever kept the deposit for a year.", "Whoever kept the deposit for a year."),
    ],
)
def test_a_passage_goes_however_it_is_quoted_and_a_chance_phrase_stays(fresh, definition, left):
    texts = [
        "I think my landlord zebulon kept the deposit for ever",
        "房东扣了我的押金不还",
        "kept",
    ]
    fresh.add_posts(pl.DataFrame({"text": texts}))
    task = fresh.add_task("Topic", {"a": definition, "b": ""})
    fresh.erase(posts=[0, 1])
    assert task.definitions["a"] == left


def test_a_long_id_takes_other_versions_of_a_post_and_nobody_elses(fresh, write, hubbub):
    rows = "post_0003,ann,my post\npost_0003,ann,my post (edited)\npost_0003,annie,my post\n"
    fresh.add_posts(write("a.csv", f"id,author,text\n{rows}"), id="id")
    fresh.add_posts(write("b.csv", "id,author,text\npost_0003,bob,of another wave\n"), id="id")
    refused = hubbub("erase", fresh.path, "--id", "post_0003", "--yes", fails=True)
    assert "Different posts" in refused.stderr
    fresh.erase(posts=[0], duplicates=False)
    assert fresh.to_frame()["text"].to_list() == ["of another wave"]
