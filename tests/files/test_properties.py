"""Whatever is written comes back, wherever a block happens to end; nothing else crashes."""

import csv
import io
import json
from contextlib import suppress
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.errors import HubbubError
from hubbub.files.columns.times import TimeReader
from hubbub.files.posts import Choices, open_posts
from hubbub.files.readers.formats import file_reader
from hubbub.files.reading import Report
from hubbub.files.sources.source import Source
from hubbub.files.writers.table import write_table

seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)
awkward = st.sampled_from([*",;\t|\"'\r\n \\=@-é🚆\0\ufeff", "\r\n", "ab", "NA", "text", "007"])
texts = st.lists(awkward | st.characters(codec="utf-8"), max_size=8).map("".join)
pairs = st.lists(st.tuples(texts, texts), min_size=1, max_size=8)
block_sizes = st.integers(1, 60)


def pieces(data, name, size):
    reader = file_reader(Source(name, lambda: io.BytesIO(data), len(data)), Choices())
    return [
        (line, *row)
        for rows, lines in reader.pieces(Report(), size)
        for line, row in zip(lines, rows.rows(), strict=True)
    ]


@seeded
@given(
    pairs,
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    block_sizes,
)
def test_csv_agrees_with_pythons_own(rows, separator, quoting, encoding, size):
    written, expected = io.StringIO(), []
    writer = csv.writer(written, delimiter=separator, quoting=quoting)
    writer.writerow(["id", "text", "note"])
    for number, row in enumerate(rows):
        expected.append((written.getvalue().count("\n") + 1, str(number), *row))
        writer.writerow([number, *row])
    found = pieces(written.getvalue().encode(encoding), "posts.csv", size)
    assert [tuple(cell or "" for cell in row) for row in found] == expected


@seeded
@given(pairs, st.sampled_from([None, 1, "lines"]), st.booleans(), block_sizes)
def test_json_agrees_with_pythons_own(rows, layout, escaped, size):
    posts = [{"text": text, "note": note} for text, note in rows]
    if layout == "lines":
        written = "\n".join(json.dumps(post, ensure_ascii=escaped) for post in posts)
    else:
        written = json.dumps(posts, indent=layout, ensure_ascii=escaped)
    assert [row[1:] for row in pieces(written.encode(), "posts.json", size)] == rows


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
@settings(seeded, max_examples=seeded.max_examples // 2)
@given(pairs, texts)
def test_any_export_reads_back(tmp_path_factory, suffix, rows, name):
    table = pl.DataFrame(rows, ["text", name.replace("\0", "") + "?a"], orient="row").with_columns(
        label=pl.lit("x")
    )
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    write_table([table], path)
    assert open_posts(path).table().rows.to_dicts() == table.to_dicts()


@seeded
@given(
    st.lists(
        st.sampled_from(
            [b'{"text":', b"[", b"]", b"}", b'"', b",", b"\n", b"\r", b"text", b"1/2/03"]
        )
        | st.binary(max_size=3),
        max_size=30,
    ),
    st.sampled_from(["csv", "json", "txt"]),
)
def test_any_bytes_give_posts_or_a_message(tmp_path_factory, parts, suffix):
    path = tmp_path_factory.getbasetemp() / f"bytes.{suffix}"
    path.write_bytes(b"".join(parts))
    with suppress(HubbubError):
        file = open_posts(path)
        table = file.table()
        assert table.rows.height == table.posts["text"].count() == file.report.kept


@seeded
@given(
    st.lists(st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%Y.%m.%d %H:%M:%S +00:00"]),
)
def test_times_agree_with_pythons_own(times, spelling):
    found = TimeReader(order="day_first").read(
        pl.Series([time.strftime(spelling) for time in times])
    )
    assert found.dt.replace_time_zone(None).to_list() == [
        time.replace(microsecond=0) for time in times
    ]


@seeded
@given(
    st.lists(
        st.lists(
            st.sampled_from(
                [
                    *"/-.:, @+T",
                    "2024",
                    "03",
                    "15",
                    "99999999999",
                    "14:30",
                    "pm",
                    "Mar",
                    "²",
                    "٣",
                    *(
                        "2024-03-15",
                        "0000",
                        "9999",
                        "BST",
                        "+99:99",
                        "Pacific Time",
                        "Europe/Paris",
                    ),
                ]
            ),
            max_size=8,
        ).map("".join),
        min_size=1,
        max_size=30,
    )
)
def test_any_cell_gives_a_time_or_none(cells):
    times = TimeReader("Europe/London").read(pl.Series(cells, dtype=pl.String))
    assert all(time is None or 1000 <= time.year < 3000 for time in times)
