import polars as pl
import pytest

from hubbub import Filter, HubbubError, Project, load

TABLE = pl.DataFrame(
    {
        "text": ["late flight", "#flight fine a.org/x", "flight #flight", "lost bag", "@flight ok"],
        "airline": ["United", "US Airways", "Delta", "Delta", "United"],
        "likes": ["0", "12", "1,500", "", "2.5K"],
        "time": [f"2024-03-0{day} 12:00" for day in range(1, 6)],
    }
)


@pytest.fixture
def small(tmp_path):
    with Project(tmp_path / "p.hubbub", encoder=None) as project:
        project.add_posts(TABLE, text="text", time="time")
        yield project


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (
            Filter(columns={"airline": "united "}),
            "No post has airline 'united '. Did you mean 'United'",
        ),
        (Filter(columns={"airline": "Detla"}), "Did you mean 'Delta'"),
        (Filter(columns={"airline": "Qantas"}), "It has 'United', 'US Airways', 'Delta'"),
        (Filter(columns={"airline": []}), "at least one value"),
        (Filter(since="2024-03-04", until="2024-03-02"), "ends before it starts"),
        (Filter(ranges={"likes": (9, 1)}), "ends before it starts"),
        (Filter(ranges={"airline": (1, 9)}), "holds no numbers"),
        (Filter("(late"), "not closed"),
    ],
)
def test_a_filter_that_can_find_nothing_says_why(small, where, message):
    task = small.add_task("Mood", ["a", "b"])
    for use in (small.matching, task.set_pool, lambda w: small.add_task("B", ["a", "b"], where=w)):
        with pytest.raises(HubbubError, match=message):
            use(where)


def test_one_missing_value_among_others_is_a_warning(small):
    with pytest.warns(UserWarning, match="Did you mean 'Delta'"):
        assert small.matching(Filter(columns={"airline": ["United", "delta"]})).sum() == 2


def test_ranges_and_links_hold_in_a_pool_and_its_frozen_model(small, tmp_path):
    where = Filter("-a.org", ranges={"likes": (12, None)})
    assert str(where) == "matching -a.org, likes is at least 12"
    assert small.matching(Filter(ranges={"likes": (0, 1500)})).tolist() == [1, 1, 1, 0, 0]
    task = small.add_task("Mood", ["a", "b"], where=where)
    task.import_words({"a": ["flight"], "b": ["bag"]})
    assert (task.where, task.pool().tolist()) == (where, [0, 0, 1, 0, 1])
    small.freeze("model").save(tmp_path / "m.model")
    predicted = load(tmp_path / "m.model").predict(TABLE["text"], TABLE)
    assert [each is not None for each in predicted] == task.pool().tolist()
    with pytest.raises(HubbubError, match="least and its most"):
        Filter(ranges={"likes": 10})


def test_a_common_word_has_the_count_of_a_search_for_it(small):
    counts = dict(small.common_words().select("word", "posts").rows())
    assert counts["flight"] == 4
    assert counts == {word: small.matching(Filter(word)).sum() for word in counts}


def test_a_long_list_of_values_is_counted_in_words():
    assert str(Filter(columns={"n": range(12)})).endswith("9 or 10 or 11")
    assert str(Filter(columns={"n": range(1500)})).endswith("9 or 10 or one of 1,489 others")
