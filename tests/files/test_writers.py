import csv
import os
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest

from hubbub.errors import HubbubError
from hubbub.files.cells import with_results
from hubbub.files.posts import open_posts
from hubbub.files.writers import xlsx
from hubbub.files.writers.table import write_table

TEXTS = [
    "=1+1",
    "@ana hi",
    "-so",
    "+1",
    "'=kept",
    "'tis",
    " =x",
    "\tx",
    'a,"b"\r\nc',
    "é🚆",
    "NA",
    "<r>a</r>",
    "_x0041_",
    "{=A1}",
]
TABLE = pl.DataFrame(
    {"id": [f"0{n}234567890123456789" for n in range(len(TEXTS))], "text": TEXTS, "=n": "-1.5"}
)
FORMATS = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "csv.gz", "jsonl.bz2", "TSV.ZST"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_export_reads_back_unchanged(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    assert write_table([TABLE[:3], TABLE[:0], TABLE[3:]], path) == TABLE.height
    assert open_posts(path).table().rows.equals(TABLE)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", FORMATS[:6])
def test_batches_that_differ_lose_no_cell(tmp_path, suffix):
    batches = [
        pl.DataFrame({"text": "a", "n": 2**60 + 1}),
        pl.DataFrame({"new": "x", "n": "two", "text": "b"}),
    ]
    write_table(iter(batches), tmp_path / f"out.{suffix}")
    rows = open_posts(tmp_path / f"out.{suffix}").table().rows
    assert rows.rows() == [("a", str(2**60 + 1), None), ("b", "two", "x")]


def test_csv_is_safe_in_a_spreadsheet_unless_raw(tmp_path):
    def cells(**options):
        write_table([TABLE], tmp_path / "out.csv", **options)
        with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))

    header, *rows = cells()
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert header == ["id", "text", "'=n"] and rows[0][2] == "-1.5"
    assert [row[1] for row in rows[:8]] == [
        "'=1+1",
        "'@ana hi",
        "'-so",
        "'+1",
        "''=kept",
        "'tis",
        "' =x",
        "'\tx",
    ]
    assert [row[1] for row in cells(raw=True)[1:]] == TEXTS
    assert open_posts(tmp_path / "out.csv").table().rows.equals(TABLE)


@pytest.mark.parametrize("header", [["text"], ["id", "text"], ["text", "Created At"]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_strangers_apostrophe_stays(tmp_path, header, quoting):
    with (tmp_path / "in.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=quoting, lineterminator="\n")
        writer.writerows([header, ["'@ana' she said"] * len(header)])
    assert open_posts(tmp_path / "in.csv").table().posts["text"][0] == "'@ana' she said"


def test_standard_output(capsysbinary):
    write_table([pl.DataFrame({"text": "é", "p": 0.5})], "-", raw=True)
    assert capsysbinary.readouterr().out == "text,p\né,0.5\n".encode()


def test_times_and_lists_in_text_formats(tmp_path):
    table = pl.DataFrame({"text": "a", "at": datetime(2024, 3, 15, tzinfo=UTC), "tags": [["é"]]})
    for suffix in ("csv", "jsonl", "xlsx"):
        write_table([table], tmp_path / f"out.{suffix}")
        assert open_posts(tmp_path / f"out.{suffix}").table().rows.rows() == [
            ("a", "2024-03-15T00:00:00Z", '["é"]')
        ]


def test_xlsx_is_exact_and_carries_on_over_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 2)
    table = pl.DataFrame(
        {
            "text": ["=1+1"] * 5,
            "p": 0.1 + 0.2,
            "big": 2**62 + 1,
            "ok": True,
            "day": date(2024, 3, 15),
        }
    )
    write_table([table], tmp_path / "out.xlsx")
    assert open_posts(tmp_path / "out.xlsx").table().rows.equals(table.cast({"big": pl.String}))
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet3.xml")
    with pytest.raises(HubbubError, match=r'Row 2 has more in "text"'):
        write_table([pl.DataFrame({"text": ["é" * 32_767, "🚆" * 16_384]})], tmp_path / "long.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["out.xlsx"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.doc", "which format"),
        ("out.xlsx.gz", "which format"),
        ("no/out.csv", "no folder"),
        ("in.csv", "one of the inputs"),
        ("same.csv", "one of the inputs"),
    ],
)
def test_a_bad_path_is_refused_before_any_work(tmp_path, name, message):
    (tmp_path / "in.csv").write_bytes(b"kept")
    os.link(tmp_path / "in.csv", tmp_path / "same.csv")
    batches = iter([TABLE])
    with pytest.raises(HubbubError, match=message):
        write_table(batches, tmp_path / name, inputs=[tmp_path / "in.csv", TABLE])
    assert next(batches) is TABLE


@pytest.mark.parametrize("suffix", FORMATS[:6])
def test_an_interrupted_export_leaves_the_old_file(tmp_path, suffix):
    def batches():
        yield TABLE
        raise KeyboardInterrupt

    (path := tmp_path / f"out.{suffix}").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_table(batches(), path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


FULL_DISK = """
import resource, sys, polars as pl
from hubbub.errors import HubbubError
from hubbub.files.writers.table import write_table
table = pl.select(text=pl.int_range(3000).hash().cast(pl.String))
sys.dont_write_bytecode = True
for room in (500, 20_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    for path in sys.argv[1:]:
        try:
            write_table([table], path)
        except HubbubError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit a process's file size")
def test_a_full_disk_leaves_the_old_file(tmp_path):
    paths = [tmp_path / f"out.{suffix}" for suffix in FORMATS]
    for path in paths:
        path.write_bytes(b"old")
    done = subprocess.run(
        [sys.executable, "-B", "-c", FULL_DISK, *paths], capture_output=True, text=True
    )
    assert (done.stdout.count("Could not write"), done.stderr) == (2 * len(paths), "")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"] * len(paths)


def test_results_never_replace_an_original_column():
    rows = pl.DataFrame(
        {"": [0], "text": [None], "prediction": "old", "prediction_hubbub": "older"}
    )
    joined = with_results(rows, pl.DataFrame({"text": [""], "prediction": "new", "p": 0.5}))
    assert joined.to_dicts() == [rows.to_dicts()[0] | {"prediction_hubbub_2": "new", "p": 0.5}]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.csv.zst", "out.parquet"])
def test_columns_that_come_late_leave_earlier_rows_as_they_were(tmp_path, name):
    texts = ['two\nlines, "quoted"\n', "=1+1", "plain", "last"]
    batches = [
        pl.DataFrame({"text": texts[:2], "likes": [None, None]}),
        pl.DataFrame({"likes": [7], "text": texts[2:3], "place": ["Leeds"]}),
        pl.DataFrame({"text": texts[3:], "late": ["yes"]}),
    ]
    assert write_table(batches, tmp_path / name) == 4
    rows = open_posts(tmp_path / name, needs=["text"]).table().rows
    assert rows.columns == ["text", "likes", "place", "late"]
    assert rows["text"].to_list() == texts
    assert rows["likes"].to_list() == [None, None, 7 if name == "out.parquet" else "7", None]
    assert rows["late"].to_list() == [None, None, None, "yes"]
    assert [path.name for path in tmp_path.iterdir()] == [name]
