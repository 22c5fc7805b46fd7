"""Which column is which, and what times and ids mean."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

import pandas as pd
import polars as pl
import pytest

from hubbub.errors import HubbubError
from hubbub.files.posts import Choices, Roles, open_posts
from hubbub.files.reading import Unanswered

PROSE = ["the train was late again today", "what a lovely quiet journey home"]
MOMENT = datetime(2024, 3, 15, 14, 30, tzinfo=UTC)


def dated(times, **choices):
    return open_posts(pl.DataFrame({"text": "post", "date": times}), Choices(**choices))


def times_of(times, **choices):
    return dated(times, **choices).table().posts["time"].to_list()


def test_roles_are_guessed_from_names_and_contents():
    frame = pl.DataFrame(
        {
            "Tweet ID": ["1", "2"],
            "comments": ["3", "0"],
            "What they wrote": PROSE,
            "user_created_at": "2010-01-01",
            "Sent": "2024-03-15 10:00",
            "Screen Name": ["ana", " "],
            "Sentiment": ["bad", "good"],
        }
    )
    file = open_posts(frame)
    assert file.roles == Roles("What they wrote", "Sent", "Tweet ID", "Screen Name")
    assert (file.questions, file.label_column) == ([], "Sentiment")
    assert file.table().posts["author"].to_list() == ["ana", None]
    assert open_posts(frame, Choices(time="", id="", author="sentiment")).roles == Roles(
        "What they wrote", None, None, "Sentiment"
    )


def test_an_unsafe_text_column_is_a_question():
    frame = pl.DataFrame({"question": PROSE, "answer": PROSE[::-1]})
    file = open_posts(frame)
    assert [question.choice for question in file.questions] == ["text"]
    assert file.preview(1).shape == (1, 2)
    with pytest.raises(HubbubError, match=r'"question", "answer".*--text'):
        file.batches()
    assert open_posts(frame, Choices(text="answer")).table().posts["text"][0] == PROSE[1]
    with pytest.raises(HubbubError, match='no column "reply"'):
        open_posts(frame, Choices(text="reply")).table()


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-03-15T14:30:00Z",
        "2024-03-15T14:30:00.000Z",
        "2024-03-15 14:30",
        "2024/03/15 14:30:00",
        "2024-03-15 20:00:00+05:30",
        "2024-03-15 06:30:00 -0800",
        "2024-03-15 15:30:00+01",
        "2024-03-15 14:30:00 UTC",
        "Fri Mar 15 14:30:00 +0000 2024",
        "Fri, 15 Mar 2024 14:30:00 GMT",
        "Fri Mar 15 2024 15:30:00 GMT+0100 (Central European Time)",
        "March 15th, 2024 at 2:30 PM",
        "2:30 PM · Mar 15, 2024",
        "15-Mar-24 14:30",
        "15 März 2024 15:30 CET",
        "15/03/2024 14:30",
        "3/15/24 2:30 p.m.",
        "15.03.2024, 14:30:00",
        "2024年3月15日 14:30",
        " 1710513000 ",
        "20240315T143000Z",
        "2024-03-15 10:30:00 EDT",
        "15 de marzo de 2024 14:30",
        "1710513000.0",
        1710513000,
        1710513000000,
        1710513000000000000,
        20240315143000,
        45366.6041666667,
        datetime(2024, 3, 15, 14, 30),
        MOMENT,
    ],
)
def test_the_usual_spellings_of_a_time(spelling):
    assert times_of([spelling]) == [MOMENT]


def test_spellings_may_be_mixed_and_unreadable_ones_are_noted():
    file = dated(
        ["2024-03-15T14:30:00Z", "soon", "", "15 Mar 2024 14:30", "2024-02-30", None]
        + ["1710513000"] * 2
    )
    assert file.table().posts["time"].to_list() == [
        MOMENT,
        None,
        None,
        MOMENT,
        None,
        None,
        MOMENT,
        MOMENT,
    ]
    assert file.report.notes == ["2 times could not be read, first on line 2"]


@pytest.mark.parametrize("written", [str, datetime.date, lambda time: time, datetime.ctime])
def test_a_stand_in_for_an_unknown_time_is_no_time(written):
    times = [datetime(2024, 3, 15), datetime(9999, 12, 31), datetime(1, 1, 1)]
    table = pl.DataFrame({"text": [*PROSE, "so so"], "date": [written(time) for time in times]})
    posts = open_posts(table, Choices(time="date")).table().posts
    assert posts["time"].dt.year().to_list() == [2024, None, None]


def test_the_zone_applies_only_to_times_without_one():
    times = ["2024-03-15 15:30", "2024-03-15T14:30:00Z", "1710513000"]
    assert times_of(times, zone="Europe/Paris") == [MOMENT] * 3
    assert times_of([date(2024, 3, 15)], zone="Asia/Tokyo") == [
        datetime(2024, 3, 15, 1, tzinfo=UTC)
    ]
    clocks_change = times_of(["2024-03-31 02:30", "2024-10-27 02:30"], zone="Europe/Paris")
    assert [time.strftime("%H:%M") for time in clocks_change] == ["01:30", "00:30"]
    with pytest.raises(HubbubError, match="Which zone"):
        times_of(["2024-03-15 20:00 IST"])
    assert times_of(["2024-03-15 20:00 IST"], zone="Asia/Kolkata") == [MOMENT]


@pytest.mark.parametrize("dates", [["01/02/2024"], ["13/02/2024", "02/14/2024"], ["24-02-15"]])
def test_day_and_month_are_never_guessed(dates):
    file = dated(dates)
    assert [question.choice for question in file.questions] == ["day_first"]
    last = "--year-first" if dates == ["24-02-15"] else "--month-first"
    with pytest.raises(HubbubError, match=f"Say --day-first.* or {last}, or --time"):
        file.table()
    assert file.table(needs=["text"]).posts["time"].is_null().all()


@pytest.mark.parametrize(
    "written",
    ["24/03/16", "24-03-16 9:30", "24.03.16", "24/3/16", "24. 3. 16.", "24. márc. 16."],
)
def test_a_short_date_that_may_start_with_its_year_is_asked_about(written):
    with pytest.raises(HubbubError, match="the day, the month or the year come first"):
        times_of([written])
    assert times_of([written], year_first=True)[0].date() == date(2024, 3, 16)
    assert times_of([written], day_first=True)[0].date() == date(2016, 3, 24)


@pytest.mark.parametrize(
    "written", ["24년 3월 16일", "24年3月16日", "2024. 3. 16.", "16. 3. 2024.", "16-Mar-24"]
)
def test_a_date_that_shows_where_its_year_is_needs_no_question(written):
    assert times_of([written])[0].date() == date(2024, 3, 16)


@pytest.mark.parametrize("year", [1999, 2009, 2012, 2024])
@pytest.mark.parametrize("days", [1, 7, 31, 400])
@pytest.mark.parametrize(
    ("spelling", "answer"),
    [
        ("%d/%m/%y", {"day_first": True}),
        ("%m/%d/%y", {"day_first": False}),
        ("%y/%m/%d", {"year_first": True}),
    ],
)
def test_short_dates_are_read_rightly_or_asked_about(year, days, spelling, answer):
    dates = [date(year, 3, 8) + timedelta(n) for n in range(days)]
    written = [each.strftime(spelling) for each in dates]
    assert [time.date() for time in times_of(written, **answer)] == dates
    if days > 30 and "day_first" in answer:
        assert [time.date() for time in times_of(written)] == dates
        return
    with suppress(Unanswered):
        assert [time.date() for time in times_of(written)] == dates


def test_a_year_can_be_said_to_come_before_a_months_name():
    assert times_of(["24-Mar-16"], year_first=True)[0].date() == date(2024, 3, 16)


def test_dates_further_down_show_that_the_year_is_last():
    times = times_of(["14/03/24 09:00"] * 150_000 + ["01/04/24 09:00"])
    assert (times[0].date(), times[-1].date()) == (date(2024, 3, 14), date(2024, 4, 1))


def test_short_dotted_dates_are_found_under_any_name():
    file = open_posts(pl.DataFrame({"text": ["늦었어요"], "올린 날": ["24. 3. 16."]}))
    assert [question.choice for question in file.questions] == ["day_first"]


def test_the_order_comes_from_the_user_or_from_any_date_in_the_file():
    assert times_of(["01/02/2024"], day_first=True)[0].month == 2
    assert times_of(["01/02/2024"], day_first=False)[0].month == 1
    assert times_of(["01/02/2024"] * 150_000 + ["13/02/2024"])[0].month == 2
    assert (
        times_of(["01/01/2024"] * 100_000 + ["01/02/2024"] * 100_000 + ["13/02/2024"])[
            100_000
        ].month
        == 2
    )
    with pytest.raises(HubbubError, match="both"):
        times_of(["13/02/2024"] * 150_000 + ["02/13/2024"])


def test_ids_that_a_spreadsheet_rounded_are_not_used():
    ids = ["1234567890123456789", "007", "1.2E+18", "1,23457E+18", "12e45", ""]
    file = open_posts(pl.DataFrame({"id": ids, "text": list("abcdef")}))
    table = file.table()
    assert table.posts["id"].to_list() == [ids[0], "007", None, None, "12e45", None]
    assert table.rows["id"].to_list() == ids
    assert file.report.notes[0].startswith("2 ids had been rounded")
    for rounded in ([1.2345678901234568e18, 1.3e18], ["570306133677760000", "570301130888122000"]):
        assert (
            open_posts(pl.DataFrame({"id": rounded, "text": PROSE})).table().posts["id"].count()
            == 0
        )


def test_an_id_shared_by_different_texts_is_not_a_posts_id():
    assert open_posts(pl.DataFrame({"id": [7, 7], "text": PROSE})).roles.id is None


def test_parquet_and_frames_keep_their_types(tmp_path):
    frame = pl.DataFrame(
        {"id": [2**62 + 1, 2], "text": ["a", None], "tags": [["x"], []], "time": MOMENT}
    )
    frame.write_parquet(tmp_path / "posts.parquet")
    for source in (
        tmp_path / "posts.parquet",
        frame,
        frame.lazy(),
        frame.to_pandas().set_index("id"),
    ):
        table = open_posts(source).table()
        assert table.rows.equals(frame)
        assert table.posts.rows() == [
            ("a", MOMENT, str(2**62 + 1), None, 1),
            ("", MOMENT, "2", None, 2),
        ]


def test_a_pandas_column_of_mixed_objects():
    frame = pd.DataFrame({"text": ["late", 42, float("nan")], 0: [1, 2, 3]})
    assert open_posts(frame).table().rows.rows() == [("late", 1), ("42", 2), (None, 3)]
