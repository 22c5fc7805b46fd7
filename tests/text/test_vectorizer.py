import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from hubbub import NBSVM, HubbubError, NaiveBayes, Vectorizer
from hubbub.text.corpus import read_corpus


def made_up_posts(count, seed):
    random = np.random.default_rng(seed)
    numbers = random.zipf(1.5, (count, 16)).tolist()
    return [" ".join(f"w{n}" for n in row[: random.integers(17)]) for row in numbers]


def assert_like_scikit_learn(settings, posts):
    train, test = made_up_posts(posts, 0), made_up_posts(posts, 1)
    ours, theirs = Vectorizer(**settings), CountVectorizer(**settings)
    matrix, expected = ours.fit_transform(train), theirs.fit_transform(train)
    matrix.check_format()
    assert sorted(ours.vocabulary_) == theirs.get_feature_names_out().tolist()
    order = [theirs.vocabulary_[name] for name in ours.get_feature_names_out()]
    assert (matrix != expected[:, order]).nnz == 0
    copy = pickle.loads(pickle.dumps(ours))
    assert (copy.transform(test) != theirs.transform(test)[:, order]).nnz == 0


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2), (2, 3)])
@pytest.mark.parametrize(
    "settings",
    [{}, {"binary": True}, {"min_df": 3, "max_df": 0.3}, {"max_df": 1}, {"stop_words": ["w2"]}],
)
def test_counts_equal_scikit_learns(ngram_range, settings):
    assert_like_scikit_learn({"ngram_range": ngram_range, **settings}, 200)


def test_counts_equal_scikit_learns_across_threads():
    assert_like_scikit_learn({"ngram_range": (1, 2)}, 55_000)


def test_dropping_kinds_of_word():
    def names(**settings):
        return Vectorizer(**settings).fit(["The 2 bags, the :("]).get_feature_names_out().tolist()

    assert names() == ["the", "2", "bags", ",", ":("]
    assert names(punctuation=False, numbers=False) == ["the", "bags", ":("]
    assert names(stop_words="english") == names(stop_words=["THE"]) == ["2", "bags", ",", ":("]
    assert names(max_features=1) == ["the"]


def test_an_unknown_word_breaks_an_ngram():
    vectorizer = Vectorizer(ngram_range=(2, 2)).fit(["on hold"])
    counts = vectorizer.transform(["on new hold", "", "on", "hold", "on hold"])
    assert counts.toarray().ravel().tolist() == [0, 0, 0, 0, 1]
    assert vectorizer.transform([]).shape == (0, 1)


def test_a_given_corpus_is_left_as_it_was():
    corpus = read_corpus(["late late again", "again"])
    Vectorizer().fit(corpus).transform(corpus)
    assert corpus.tokens.tolist() == [0, 0, 1, 1]


def test_part_of_a_corpus_gives_only_its_own_words():
    corpus = read_corpus(["a b", "b c"])
    vectorizer = Vectorizer().fit(corpus.take([1]))
    assert vectorizer.vocabulary_ == {"b": 0, "c": 1}
    assert vectorizer.transform(corpus).toarray().tolist() == [[1, 0], [1, 1]]
    assert vectorizer.fit(["d"]).vocabulary_ == {"d": 0}


@pytest.mark.parametrize("model", [NaiveBayes(steps=("em", "fm")), NBSVM()])
def test_in_a_pipeline_and_a_grid_search(model):
    texts, labels = ["not good", "good not bad", "not good at all", "so not bad"] * 3, [0, 1] * 6
    grid = {"vectorizer__ngram_range": [(1, 1), (1, 2)]}
    search = GridSearchCV(clone(make_pipeline(Vectorizer(), model)), grid, cv=3).fit(texts, labels)
    assert search.predict(["not good at all", "so not bad"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {"ngram_range": (2, 1)},
        {"ngram_range": 2},
        {"min_df": 1.5},
        {"min_df": 9},
        {"stop_words": "x"},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(HubbubError, match=next(iter(settings))):
        Vectorizer(**settings).fit(["a b"])


def test_unfitted():
    assert not hasattr(Vectorizer(), "vocabulary_")
    with pytest.raises(NotFittedError):
        Vectorizer().transform(["a"])
