import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numba import config

from hubbub.errors import HubbubError
from hubbub.text.column import as_texts
from hubbub.text.corpus import Corpus, join_corpora, read_corpus
from hubbub.text.duplicates import duplicate_groups
from hubbub.text.kernels import compiled
from hubbub.text.ngrams import find_ngrams
from hubbub.text.vocabulary import Vocabulary


def made_up_posts(count, words=3000, seed=0):
    random = np.random.default_rng(seed)
    stems = ["w", "wörd", "averylongbeginning"]
    names = np.array([f"{stems[number % 3]}{number}" for number in range(words)])
    drawn = names[random.zipf(1.2, (count, 12)) % words]
    return [" ".join(row[: random.integers(13)]) for row in drawn.tolist()]


def spelt(corpus):
    words = np.array(corpus.vocabulary.words.to_pylist(), object)[corpus.tokens]
    return [" ".join(post) for post in np.split(words, corpus.starts[1:-1])]


@pytest.mark.parametrize("repeats", [1, 100])
@pytest.mark.parametrize(
    "column",
    [
        list,
        tuple,
        iter,
        lambda values: [float("nan") if value is None else value for value in values],
        lambda values: [pd.NA if value is None else value for value in values],
        lambda values: np.array(values, object),
        lambda values: np.array([value or "" for value in values]),
        pd.Series,
        lambda values: pd.Series(values, dtype=object),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.Series(values, dtype="string[python]"),
        pl.Series,
        lambda values: pl.Series(values, dtype=pl.Categorical),
        pa.array,
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pa.array(["before", *values], pa.large_string())[1:],
    ],
)
def test_every_kind_of_column_reads_alike(column, repeats):
    texts = ["café", None, "b c"] * repeats
    assert as_texts(column(texts)).type == pa.large_string()
    assert spelt(read_corpus(column(texts))) == ["café", "", "b c"] * repeats


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "Put it in a list"),
        (["a", 3], "row 1 holds the int 3"),
        (["a"] * 100 + [["b"]], "row 100 holds the list"),
        (pl.Series([1.5]), "row 0 holds the float"),
        (pd.DataFrame({"text": ["a"]}), "Choose the column"),
        (None, "not NoneType"),
    ],
)
def test_what_is_not_a_column_of_texts_is_refused(texts, message):
    with pytest.raises(HubbubError, match=message):
        as_texts(texts)


def test_half_an_emoji_and_empty_input():
    assert spelt(read_corpus(["cut \ud83d"] * 100)) == ["cut"] * 100
    for texts in ([], [""], [None, " "]):
        corpus = read_corpus(texts)
        assert (len(corpus), len(corpus.tokens), len(corpus.vocabulary.kinds)) == (len(texts), 0, 0)
        assert len(duplicate_groups(texts, corpus)) == len(texts)
        assert len(find_ngrams(corpus, 2)[0]) == 0


def test_ids_depend_on_neither_threads_nor_batches(monkeypatch):
    texts = made_up_posts(20_000, words=200_000)
    corpora = [join_corpora([read_corpus(texts[at : at + 900]) for at in range(0, 20_000, 900)])]
    monkeypatch.setattr("hubbub.text.corpus._LONGEST_RUN", 50_000)
    for threads in (1, 5):
        monkeypatch.setattr(config, "NUMBA_NUM_THREADS", threads)
        corpora.append(read_corpus(texts))
    for corpus in corpora:
        assert corpus.vocabulary.words.to_pylist() == list(dict.fromkeys(" ".join(texts).split()))
        assert spelt(corpus) == texts


def test_nothing_is_merged_when_every_hash_collides(monkeypatch):
    texts = made_up_posts(300)
    expected = find_ngrams(read_corpus(texts), 3)[0].names()
    monkeypatch.setattr(compiled, "HASH_FACTOR", 0)
    corpus = read_corpus(texts)
    assert spelt(corpus) == texts
    assert find_ngrams(corpus, 3)[0].names() == expected
    assert corpus.vocabulary.find(["averylongbeginning1", "w1"]).tolist() == [-1, -1]


def test_tables_grow_when_every_word_is_new():
    texts = [
        " ".join(f"{row}x{word}{'yz' * (row % 20)}" for word in range(50)) for row in range(4000)
    ]
    corpus = read_corpus(texts)
    assert np.array_equal(corpus.tokens, np.arange(200_000))
    assert spelt(corpus) == texts
    assert len(find_ngrams(corpus, 2)[0].pairs) == 4000 * 49


def test_vocabulary_finds_exactly():
    words = ["", "a", "a\0", "abcdefgh", "abcdefghijk", "abcdefghijkl", "abcdefghijkm", "é"]
    vocabulary = pickle.loads(pickle.dumps(Vocabulary(words)))
    assert vocabulary.find([*words, "b", "abcdefghij"]).tolist() == [*range(8), -1, -1]
    assert vocabulary.find(vocabulary.words[5:]).tolist() == [5, 6, 7]
    with pytest.raises(HubbubError, match="twice"):
        Vocabulary(["a", "a"]).find(["a"])


def test_a_corpus_works_from_mapped_files(tmp_path):
    texts = ["on hold again", "hold on", "on", "hold", "", "still on hold"]
    read, paths = read_corpus(texts), [tmp_path / "tokens.npy", tmp_path / "starts.npy"]
    np.save(paths[0], read.tokens)
    np.save(paths[1], read.starts)
    corpus = Corpus(read.vocabulary, *(np.load(path, mmap_mode="r") for path in paths))

    def holders(*words):
        return np.flatnonzero(corpus.holding(corpus.vocabulary.find(words))).tolist()

    assert holders("on") == [0, 1, 2, 5]
    assert holders("on", "hold") == [0, 5]
    assert holders("on", "time") == holders() == []
    assert spelt(corpus.take([5, 4, 0, -1])) == [texts[5], "", texts[0], texts[5]]
    assert spelt(corpus.take(corpus.holding([2]))) == [texts[0]]
    assert len(corpus.take([])) == 0


def test_a_long_list_is_read_as_its_column_is_however_its_sample_misleads():
    texts = [None, "Très late 😀 " * 30, "again"] * 3000  # Only the first of each three is sampled.
    for rows in (texts, texts[1:]):
        listed, whole = read_corpus(rows), read_corpus(pa.array(rows))
        assert listed.vocabulary.words == whole.vocabulary.words
        assert np.array_equal(listed.tokens, whole.tokens)
        assert np.array_equal(listed.starts, whole.starts)
    with pytest.raises(HubbubError, match="row 8999 holds the int 7"):
        read_corpus([*texts[1:], 7])
