import sqlite3

import polars as pl
import pytest

from hubbub import HubbubError, Project


@pytest.fixture
def fresh(tmp_path):
    with Project(tmp_path / "fresh.hubbub", encoder=None) as project:
        yield project


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def exported(project, tmp_path):
    project.export(tmp_path / "out.parquet")
    return pl.read_parquet(tmp_path / "out.parquet")


def contents(project):
    return {path.name: path.read_bytes() for path in project.path.glob("posts/*.parquet")}


def test_every_column_comes_back_as_it_went_in(fresh, tmp_path):
    csv = (
        "id,body,zip,^note$\n1234567890123456789,first post here,00501,NA\n007,=1+1 is two,,null\n"
    )
    fresh.add_posts(write(tmp_path / "a.csv", csv), text="body")
    assert exported(fresh, tmp_path).to_dict(as_series=False) == {
        "id": ["1234567890123456789", "007"],
        "body": ["first post here", "=1+1 is two"],
        "zip": ["00501", None],
        "^note$": ["NA", "null"],
        "text": ["first post here", "=1+1 is two"],
    }


def test_files_with_different_columns_share_a_project(fresh, tmp_path):
    fresh.add_posts(write(tmp_path / "a.csv", "text,lang\nhello there,en\n"))
    fresh.add_posts(write(tmp_path / "b.jsonl", '{"text": "salut toi", "likes": 3}\n'))
    assert exported(fresh, tmp_path).rows() == [("hello there", "en", None), ("salut toi", None, 3)]
    assert fresh.posts.column("likes").to_list() == [None, "3"]


@pytest.mark.parametrize(
    "csv", ["id,text\n1,same\n1,same\n2,other\n", "text\nsame\nsame\nother\n"], ids=["ids", "bare"]
)
def test_a_file_imported_twice_adds_nothing_but_its_own_repeats_count(fresh, tmp_path, csv):
    path = write(tmp_path / "a.csv", csv)
    assert fresh.add_posts(path).added == 3
    again = fresh.add_posts(path)
    assert (again.read, again.added, again.repeated, len(fresh)) == (3, 0, 3, 3)


def test_overlapping_collections_add_only_their_new_posts(fresh, tmp_path):
    fresh.add_posts(write(tmp_path / "a.csv", "id,text,likes\n1,one,0\n2,two,0\n"))
    fresh.add_posts(write(tmp_path / "b.csv", "id,text,likes\n2,two,9\n3,three,0\n1,not one,0\n"))
    assert fresh.posts.texts.to_pylist() == ["one", "two", "three", "not one"]


def test_a_common_phrase_in_two_files_is_two_posts(fresh, tmp_path):
    fresh.add_posts(write(tmp_path / "north.csv", "text\nthanks\ncold today\n"))
    assert fresh.add_posts(write(tmp_path / "south.csv", "text\nthanks\nhot today\n")).added == 2
    assert fresh.add_posts(tmp_path / "south.csv").added == 0


def test_a_file_that_has_grown_adds_its_new_rows(fresh, tmp_path):
    fresh.add_posts(write(tmp_path / "a.csv", "text\nthanks\ncold today\n"))
    assert (
        fresh.add_posts(write(tmp_path / "a.csv", "text\nthanks\ncold today\nthanks\n")).added == 1
    )


def test_ids_rounded_by_a_spreadsheet_merge_no_rows(fresh, tmp_path):
    fresh.add_posts(write(tmp_path / "a.csv", "id,text\n1.2E+18,same\n1.2E+18,same\n1.2E+18,a\n"))
    fresh.add_posts(write(tmp_path / "b.csv", "id,text\n1.2E+18,same\n1.2E+18,b\n"))
    assert len(fresh) == 5


def test_the_report_names_rejected_lines(fresh, tmp_path):
    report = fresh.add_posts(
        write(tmp_path / "a.jsonl", '{"text": "a b"}\n{"text": \n{"text": "c"}\n')
    )
    assert (report.read, report.added, report.rejected) == (3, 2, 1)
    assert "line 2" in str(report)


def test_a_cancelled_import_leaves_the_project_as_it_was(project):
    before, size = contents(project), len(project)

    def cancel(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        project.add_posts(pl.DataFrame({"text": ["one more"]}), cancel)
    assert (contents(project), len(project)) == (before, size)


@pytest.mark.parametrize("damage", ["delete", "truncate", "flip", "empty"])
@pytest.mark.parametrize("name", ["tokens.bin", "index.json"])
def test_a_deleted_or_damaged_cache_is_rebuilt(project, task, damage, name):
    before = task.results()
    path = project.collection.cache / "corpus" / name
    whole = path.read_bytes()
    middle = len(whole) // 2
    flipped = (
        whole[:middle] + bytes(b ^ 0x7F for b in whole[middle : middle + 64]) + whole[middle + 64 :]
    )
    path.write_bytes({"truncate": whole[:middle], "flip": flipped}.get(damage, b""))
    if damage == "delete":
        path.unlink()
    with Project(project.path) as reopened:
        assert reopened.task().results().equals(before)


def test_a_project_from_a_newer_hubbub_is_refused(project):
    database = sqlite3.connect(project.store.path)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(HubbubError, match="newer Hubbub"):
        Project(project.path)


def test_a_folder_of_other_things_is_not_made_a_project(tmp_path):
    write(tmp_path / "thesis.txt", "precious")
    with pytest.raises(HubbubError, match="not a Hubbub project"):
        Project(tmp_path)


def test_an_export_never_overwrites_an_input(fresh, tmp_path):
    path = write(tmp_path / "a.csv", "text\nhello there\n")
    fresh.add_posts(path)
    with pytest.raises(HubbubError, match="inputs"):
        fresh.export(path)
    assert path.read_text(encoding="utf-8") == "text\nhello there\n"


def test_an_erased_author_is_gone_from_every_file_and_stays_gone(fresh, tmp_path):
    rows = "id,author,text,phone\n1,zq_author,zqsecret words,zq555\n2,other,RT @a: kept words,1\n"
    path = write(tmp_path / "a.csv", rows + "3,zq_author,kept words,zq555\n4,other,more words,2\n")
    fresh.add_posts(path)
    task = fresh.add_task("Topic", ["a", "b"])
    task.label_post(0, "a")
    task.label_post(2, "b")
    fresh.exclude(author="zq_author")
    task.counts()

    assert fresh.erase(authors=["zq_author"]) == 2
    assert fresh.add_posts(path).erased == 2
    assert fresh.task().labels().select("post", "label").rows() == [(1, "b")]
    assert exported(fresh, tmp_path)["id"].to_list() == ["2", "4"]
    for file in (file for file in fresh.path.rglob("*") if file.is_file()):
        is_part = file.suffix == ".parquet"
        held = pl.read_parquet(file).write_csv().encode() if is_part else file.read_bytes()
        assert not any(secret in held for secret in (b"zqsecret", b"zq_author", b"zq555")), file


def test_an_author_is_excluded_however_their_name_is_typed(fresh):
    authors = ["Deals_Bot", "sam", "pam"]
    fresh.add_posts(pl.DataFrame({"text": ["buy", "late", "cold"], "author": authors}))
    fresh.exclude(author="@deals_bot")
    fresh.exclude(author="sam")
    fresh.add_posts(pl.DataFrame({"text": ["from another tool"], "author": ["@Sam"]}))
    assert fresh.matching().tolist() == [False, False, True, False]
    fresh.include(author="DEALS_BOT")
    with pytest.warns(UserWarning, match="No post has the author 'dealsbot'"):
        fresh.exclude(author="dealsbot")
    assert fresh.matching().tolist() == [True, False, True, False]


def test_a_whole_file_can_be_set_aside(project, task, made_up):
    project.add_posts(pl.DataFrame({"text": ["the wrong file", "altogether"]}))
    project.exclude(file=2)
    assert sum(task.counts().values()) == len(made_up)
    project.include(file=2)
    assert sum(task.counts().values()) == len(made_up) + 2
