"""`TextClassifier`, and the mathematics of the default model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse import random as random_sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

from hubbub import HubbubError, TextClassifier, load
from hubbub.encoders.checkpoint import require_encoder
from hubbub.learning.experiments import LabelledPosts
from hubbub.learning.simulate import simulate
from hubbub.models.default import members
from hubbub.models.default.one_class import calibrate, offsets_for
from hubbub.models.default.space import Features, Space
from hubbub.models.lesson import Lesson
from hubbub.models.lsa import lsa_axes
from hubbub.models.pool import Pool
from hubbub.models.ridge import solve_ridge
from hubbub.models.scorer import Scorer
from hubbub.project.demo import demo_posts

TEXTS = ["late again", "rude and late", "thanks, crew!", "lovely crew", "two hours on hold", ""]


def fit(*arguments, **words):
    return TextClassifier(encoder=None).fit(*arguments, **words)


@pytest.mark.parametrize("rows", [50, 500])
def test_ridge_equals_scikit_learn_s(rows):
    random = np.random.default_rng(0)
    sparse = random_sparse(rows, 300, 0.03, "csr", np.float32, random_state=0)
    dense, targets = random.normal(size=(rows, 5)).astype(np.float32), random.normal(size=(rows, 2))
    precisions = random.integers(0, 3, (rows, 3))
    dual = solve_ridge([(sparse, 1.0), (dense, 0.04)], targets, precisions, tolerance=1e-6)
    features = np.hstack([sparse.toarray(), 0.2 * dense])
    for model in range(3):
        reference = Ridge(fit_intercept=False).fit(features, targets, precisions[:, model])
        assert np.allclose(features.T @ dual[:, model], reference.coef_.T, atol=1e-3)


def test_topics_are_the_principal_axes():
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(300, 20)) @ random.normal(size=(20, 200))).astype(np.float32)
    topics = (matrix - matrix.mean(axis=0)) @ lsa_axes(csr_matrix(matrix))
    expected = np.linalg.svd(matrix - matrix.mean(axis=0), compute_uv=False)[:20] / 305**0.25
    assert np.allclose(np.linalg.norm(topics, axis=0)[::-1][:20], expected, rtol=1e-2)


def test_weights_fold_into_tables_that_score_alike(made_up, tiny):
    pool, random = Pool(made_up["text"], 0, rows=np.arange(300)), np.random.default_rng(0)
    space = Space(pool, random.normal(size=(len(pool.sample), 2, 8)), require_encoder(tiny))
    later = np.arange(300, 400)[pool.places(np.arange(300, 400)) < 0]
    described = space.features(later)[0]
    parts = described.wording, described.gist, described.meaning
    weights = Features(*(random.normal(size=(x.shape[1], 2)).astype(np.float32) for x in parts))
    scores = Scorer("ab", *space.as_tables(weights, pool.corpus)).scores(pool.corpus.take(later))
    assert np.allclose(scores, described.times(weights), atol=1e-3)


def test_calibration_finds_the_true_scale_and_shares():
    random = np.random.default_rng(0)
    scores = random.normal(scale=0.3, size=(1, 4000, 3)).astype(np.float32)
    chances = softmax(5 * scores[0] + [2, 0, -1], axis=1)
    labels = (random.random((4000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    one_each = Lesson(list("abc"), np.arange(3), np.arange(3))
    scales, offsets = calibrate(scores[:, :0], scores, labels, one_each)
    predicted = (scales[0] * scores[0] + offsets).argmax(axis=1)
    assert scales[0] == pytest.approx(5, rel=0.1)
    assert np.allclose(np.bincount(predicted), np.bincount(labels), atol=80)
    sureness = softmax(scales[0] * scores[0] + offsets, axis=1).max(axis=1)
    assert sureness.mean() == pytest.approx(np.mean(predicted == labels), abs=0.08)
    shifted = softmax(scores[0] + offsets_for(scores[0], np.array([0.7, 0.2, 0.1])), axis=1)
    assert np.allclose(shifted.mean(axis=0), [0.7, 0.2, 0.1], atol=0.005)


@pytest.mark.parametrize("names", [("a", "b"), (-1, 7), (False, True), (0.5, 1.5)])
@pytest.mark.parametrize("column", [list, pd.Series, pl.Series])
def test_labels_keep_their_type(names, column, tmp_path):
    first, second = names
    fit(column(TEXTS), column([first, first, second, second, None, None])).save(tmp_path / "m")
    assert load(tmp_path / "m").predict(["so late", "great crew"]).tolist() == [first, second]


def test_words_alone_teach():
    model = fit(TEXTS, words={"bad": ["Terrible", "ON HOLD"], "good": ["wonderful"]})
    assert model.predict(["terrible!", "still on hold", "wonderful"]).tolist() == [
        "bad",
        "bad",
        "good",
    ]


@pytest.mark.parametrize(
    ("labels", "words", "message"),
    [
        (["a"] * 6, None, "two classes"),
        (["a", "b"], None, "6 texts but 2 labels"),
        ([1, "1"] * 3, None, "different types"),
        (None, {"a": "late", "b": "crew"}, "a list of words"),
        (None, {"a": ["late"], "b": ["LATE"]}, "under two classes"),
        (None, {"a": [" "], "b": ["crew"]}, "not a word"),
    ],
)
def test_bad_input_is_explained(labels, words, message):
    with pytest.raises(HubbubError, match=message):
        fit(TEXTS, labels, words)


@pytest.mark.parametrize("dtype", [object, "string", "category", "Int64", float])
def test_a_gap_in_a_pandas_column_is_an_unlabelled_post_everywhere(made_up, dtype):
    texts, meant = made_up["text"].to_list()[:300], made_up["meant"].to_list()[:300]
    names = meant if dtype in (object, "string", "category") else [len(x) for x in meant]
    plain = [name if row % 3 else None for row, name in enumerate(names)]
    column = pd.Series(plain, dtype=dtype)
    model = fit(texts, column)
    right = [a == b for a, b in zip(model.predict(texts), plain, strict=True) if b is not None]
    assert model.score(texts, column) == np.mean(right)
    assert (LabelledPosts.read(texts, column).labels < 0).tolist() == [x is None for x in plain]
    options = {"methods": ["nb"], "minutes": 2, "repeats": 1}
    assert simulate(texts, column, **options).equals(simulate(texts, plain, **options))


def test_it_cross_validates_with_unlabelled_rows(made_up):
    labels = [name if row % 2 else None for row, name in enumerate(made_up["meant"][:300])]
    texts = made_up["text"].to_list()[:300]
    scores = cross_val_score(TextClassifier(encoder=None), texts, labels, cv=2, error_score="raise")
    assert min(scores) > 0.6


def test_it_works_in_a_grid_search(made_up):
    grid = GridSearchCV(TextClassifier(encoder=None), {"method": ["default", "nb"]}, cv=2)
    grid.fit(made_up["text"].to_list()[:300], made_up["meant"].to_list()[:300])
    assert min(grid.cv_results_["mean_test_score"]) > 0.6


def test_many_noisy_labels_are_trusted_less(monkeypatch):
    posts = demo_posts(6000).unique("text", maintain_order=True)
    train, test, random = posts[:3000], posts[3000:], np.random.default_rng(0)
    noisy = np.where(random.random(3000) < 0.7, train["meant"].shuffle(0), train["meant"])
    chosen = fit(train["text"], noisy).score(test["text"], test["meant"])
    monkeypatch.setattr(members, "PRECISION_FACTORS", (1,))
    assert chosen > fit(train["text"], noisy).score(test["text"], test["meant"]) + 0.02


def test_with_many_labels_it_is_level_with_nbsvm(shared_data):
    table = pl.read_csv(shared_data / "posts" / "rt_s.csv.gz").sample(7000, seed=1, shuffle=True)
    train, test = table[:5000], table[5000:]
    ours, nbsvm = (
        TextClassifier(method, None).fit(train["text"], train["label"])
        for method in ("default", "nbsvm")
    )
    assert ours.score(test["text"], test["label"]) > nbsvm.score(test["text"], test["label"]) - 0.01
    chances = ours.predict_proba(test["text"])
    assert np.array_equal(ours.classes_[chances.argmax(axis=1)], ours.predict(test["text"]))
    accuracy = ours.score(test["text"], test["label"])
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


@pytest.mark.parametrize("method", ["default", "nb", "nb-em", "logistic"])
def test_a_post_counts_for_its_sample_weight(made_up, method):
    posts = made_up.unique("text", maintain_order=True)[:300]
    texts, labels = posts["text"].to_list(), posts["meant"].to_list()[:100] + [None] * 200

    def fitted(labels, weights):
        model = TextClassifier(method, None).fit(texts, labels, sample_weight=weights)
        return model.predict_proba(texts)

    plain = fitted(labels, None)
    assert np.allclose(fitted(labels, np.ones(300)), plain, atol=1e-5)
    unlabelled = fitted([None] * 20 + labels[20:], None)
    assert np.allclose(fitted(labels, np.arange(300) >= 20), unlabelled, atol=1e-5)
    wrong = ["for" if labels[0] == "other" else "other", *labels[1:]]
    column = sorted(set(labels[:100])).index(wrong[0])
    light, heavy = (fitted(wrong, [weight] + [1] * 299)[0, column] for weight in (0.1, 10))
    assert light < heavy


@pytest.mark.parametrize("weights", [[1, 1], [-1] * 6, [0] * 6, "heavy", [np.nan] * 6])
def test_a_bad_sample_weight_is_explained(weights):
    with pytest.raises(HubbubError, match="sample_weight"):
        fit(TEXTS, ["a", "b"] * 3, sample_weight=weights)
