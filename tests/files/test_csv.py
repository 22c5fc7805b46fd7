import bz2
import gzip
import io
import lzma
import sys

import polars as pl
import pytest

from hubbub.errors import HubbubError
from hubbub.files import limits
from hubbub.files.posts import Choices, open_posts
from hubbub.files.sources.compression import zstd

CLEAN = 'id,text,label\n007,"Late, again",bad\n008,Très bon café à bord,good\n009,NA,null\n'
ROWS = [
    ("007", "Late, again", "bad"),
    ("008", "Très bon café à bord", "good"),
    ("009", "NA", "null"),
]


@pytest.fixture
def opened(tmp_path):
    def open_as(content, name="posts.csv", **choices):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_posts(tmp_path / name, Choices(**choices))

    return open_as


def separated(separator):
    return "".join(separator.join(row) + "\n" for row in [("id", "text", "label"), *ROWS])


SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "tabs": separated("\t"),
    "semicolons": separated(";"),
    "bars": separated("|"),
    "sep line": "sep=;\n" + separated(";"),
    "spaces after commas": separated(", ").replace("Late, again", '"Late, again"'),
    "title": "Posts about trains, March\n\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded title": "Export,,\nMade by,Ana,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("bad\n", "bad\n\n  \n,,\n") + ",,\n\n",
    **{
        name: CLEAN.encode(name)
        for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
    },
    "gz": gzip.compress(CLEAN.encode()),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zst": zstd.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(opened, way):
    file = opened(SAME_TABLE[way])
    rows = file.table().rows
    assert (rows.columns, rows.rows()) == (["id", "text", "label"], ROWS)
    assert (file.report.read, file.report.kept, file.fraction) == (3, 3, 1)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "¿Por qué el señor llegó tarde mañana?"),
        ("cp1250", "Pociąg znów się spóźnił, żałuję że kupiłem bilet"),
        ("cp1251", "Поезд опять опоздал на два часа"),
        ("gb18030", "火车又晚点了两个小时，谢谢你们的服务"),
    ],
)
def test_an_encoding_may_show_only_far_down_the_file(opened, encoding, text):
    content = "text;n\n" + "plain words here;1\n" * 60_000 + f"{text};2\n"
    assert opened(content.encode(encoding)).table().posts["text"][-1] == text


def test_the_kind_and_choices_of_encoding_and_separator(opened):
    assert opened(separated(";").encode("cp1252")).kind == "CSV, semicolons, Windows-1252"
    file = opened("text~n\nÅngström~1\n".encode("cp865"), encoding="cp865", separator="~")
    assert file.table().rows.rows() == [("Ångström", "1")]
    for choice in ({"encoding": "klingon"}, {"separator": "ab"}):
        with pytest.raises(HubbubError, match=f"--{next(iter(choice))}"):
            opened(CLEAN, **choice)
    with pytest.raises(HubbubError, match="not a time zone"):
        opened(CLEAN, zone="Mars/Base")


def test_short_chinese_is_not_taken_for_broken_utf8(opened):
    lines = ["我不支持这个政策", "为什么要收费", "什么时候实施", "没钱", "支持", "学校"]
    file = opened("\n".join(["text", *lines]).encode("gbk"))
    assert file.table().posts["text"].to_list() == lines


@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_character_cut_short_does_not_change_the_encoding(opened, length):
    file = opened("text\ncafé\ncut ".encode() + "😂".encode()[:length] + b"\n")
    assert file.table().posts["text"].to_list() == ["café", "cut \ufffd"]
    assert "could not be read as UTF-8" in file.report.notes[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('a 5" screen', 'a 5" screen'),
        ('"Never" she said', '"Never" she said'),
        ('"never closed', '"never closed'),
        ('"She said "no", and left"', 'She said "no", and left'),
        ('"She said "no" twice"', 'She said "no" twice'),
        ('"two\r\nlines, ""quoted"""', 'two\r\nlines, "quoted"'),
        ('"She said \\"no\\", and left"', 'She said "no", and left'),
        ('"ends in \\"', "ends in \\"),
        ("no quotes, at all, here", "no quotes, at all, here"),
        ("no quotes\n\nat all", "no quotes\n\nat all"),
        ("lone\rreturn", "lone\rreturn"),
    ],
)
def test_a_stray_quote_costs_no_row(opened, written, meant):
    file = opened(f'id,text,label\n1,first,a\n2,{written},b\n3,third,a\n4,"last, one",b\n')
    assert file.table().posts["text"].to_list() == ["first", meant, "third", "last, one"]


def test_two_stray_quotes_never_silently_swallow_rows(opened):
    texts = ["plain", '"opens here', "middle", "more", 'a screen of 5"', "last"]
    table = "id,text,label\n" + "".join(f"{n},{text},a\n" for n, text in enumerate(texts))
    assert opened(table.replace(",", "\t")).table().posts["text"].to_list() == texts
    file = opened(table)  # With commas this is valid CSV, so it is read by the rules.
    assert file.table().rows.height == 3
    assert file.report.notes == [
        "1 row had lines inside quotes that look like other rows, on line 3"
    ]


@pytest.mark.parametrize("header", ['"","x"', ",x", '"x"'])
def test_row_numbers_from_r_and_pandas(opened, header):
    rows = opened(f'{header}\n"1","the train is late"\n"2","it is lovely"\n').table().rows
    assert (rows.columns, rows.height) == (["", "x"], 2)


def test_a_row_of_totals_is_no_post(opened):
    file = opened(CLEAN + "Total,,3\n")
    assert file.table().rows.rows() == ROWS
    assert file.report.rejections == [(5, "it is a row of totals")]


def test_files_joined_end_to_end(opened):
    file = opened(CLEAN.encode("utf-8-sig") * 2)
    assert file.table().rows.rows() == ROWS * 2
    assert file.report.rejections == [(5, "it repeats the header")]


def test_rejections_and_notes_give_lines(opened):
    file = opened('Title\n\nid,text,label\n1,"two\nlines",a\n\n2,no,quotes,b\n3,short\n4,,a\n')
    assert file.table().posts.select("line", "text").rows() == [
        (4, "two\nlines"),
        (8, "short"),
        (9, ""),
    ]
    report = file.report
    assert (report.read, report.kept, report.rejected) == (4, 3, 1)
    assert report.rejections[0][0] == 7 and "4 cells" in report.rejections[0][1]
    assert "1 row had no text, on line 9" in report.notes


def test_a_table_with_no_header_keeps_its_first_row(opened):
    file = opened(
        "0,1467810369,Mon Apr 06 22:19:45 PDT 2009,my train is late again\n"
        "4,1467810672,Mon Apr 06 22:19:49 PDT 2009,what a lovely day it is\n"
    )
    posts = file.table().posts
    assert posts["text"].to_list() == ["my train is late again", "what a lovely day it is"]
    assert str(posts["time"][0]) == "2009-04-07 05:19:45+00:00"


@pytest.mark.parametrize("name", ["posts.txt", "posts"])
def test_one_post_a_line(opened, name):
    lines = ["Late, again", '"Sorry", they said', "[deleted]", "Well, well"]
    assert opened("\r\n\r\n".join(lines), name).table().posts["text"].to_list() == lines


def test_one_column_keeps_its_commas(opened):
    file = opened('text\nlate, again\n"slow, too"\nwell, well\n')
    assert file.table().posts["text"].to_list() == ["late, again", "slow, too", "well, well"]


def test_odd_column_names_are_kept(opened):
    file = opened(",Text ,^a.*$,*,n,n\n0,hello there,a,b,1,2\n")
    assert file.table().rows.columns == ["", "Text ", "^a.*$", "*", "n", "n_6"]
    assert file.roles.text == "Text "


def test_standard_input(monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode())))
    monkeypatch.setattr(sys, "stdin", piped)
    assert open_posts("-").table().rows.rows() == ROWS


def test_a_long_file_comes_in_batches_with_true_lines(opened):
    count = 250_000
    file = opened("id,text\n" + "".join(f'{n},"post\n{n}"\n' for n in range(count)))
    batches = list(file.batches())
    assert max(batch.rows.height for batch in batches) <= 100_000
    lines = pl.concat(batch.posts["line"] for batch in batches)
    assert lines.to_list() == list(range(2, 2 * count + 2, 2))


def test_zstandard_with_the_long_window_of_reddit_dumps(opened):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert opened(packer.compress(CLEAN.encode()) + packer.flush()).table().rows.rows() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
        (bz2.compress(CLEAN.encode())[:-12], "cut short"),
        (zstd.compress(CLEAN.encode())[:-12], "cut short"),
        (b"%PDF-1.7", "is a PDF"),
        (b"PAR1\x15\x00\x00", "not a complete Parquet"),
        (b"PK\x03\x04 and no more", "cut short"),
        (bytes(range(256)) * 9, "does not look like text"),
        (b"a," * 3000 + b"\n", "columns, which is the limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_gets_a_clear_message(opened, content, message):
    with pytest.raises(HubbubError, match=message):
        opened(content).table()


def test_a_missing_file(tmp_path):
    with pytest.raises(HubbubError, match=r"Could not read .*nowhere\.csv"):
        open_posts(tmp_path / "nowhere.csv")


def test_limits_on_length_and_unpacked_size(opened, monkeypatch):
    file = opened("text,n\n" + "é" * 1_000_000 + ",1\n" + "a" * 1_000_001 + ",2\n")
    assert file.table().rows["n"].to_list() == ["1"]
    assert file.report.rejections == [(3, "its text is longer than 1,000,000 characters")]
    with pytest.raises(HubbubError, match=r"Line 3 .* longer than 16 MB"):
        opened("text,n\nshort,1\n" + "a" * 17 * limits.MB).table()
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with pytest.raises(HubbubError, match="unpacks to more than"):
        opened(zstd.compress(b"text\n" + b"again\n" * 1_000_000)).table()
