import numpy as np
import pytest
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from hubbub import NBSVM, HubbubError, NaiveBayes


def made_up_counts(shares, posts=300):
    random = np.random.default_rng(0)
    rates = 0.3 * random.dirichlet(np.ones(60), len(shares)) + random.dirichlet(np.ones(60))
    labels = random.choice(len(shares), posts, p=shares)
    return random.poisson(15 * rates[labels]), labels


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("settings", [{}, {"loss": "logistic"}, {"features": "tfidf"}])
def test_scikit_learns_checks(settings):
    check_estimator(NBSVM(**settings))


@pytest.mark.parametrize("posts", [40, 400], ids=["fewer posts than words", "more"])
@pytest.mark.parametrize(("beta", "C"), [(0, 1), (0.25, 1), (1, 1), (1, 0.05)])
def test_each_class_follows_the_paper(beta, C, posts):
    X, y = made_up_counts([0.5, 0.3, 0.2], posts=posts)
    model, presence = NBSVM(beta=beta, C=C).fit(X, y), np.sign(X)
    for label in range(3):
        p, q = 1 + presence[y == label].sum(0), 1 + presence[y != label].sum(0)
        r = np.log((p / p.sum()) / (q / q.sum()))
        w = LinearSVC(C=C, fit_intercept=False, tol=1e-8).fit(presence * r, y == label).coef_[0]
        expected = (presence * r) @ ((1 - beta) * np.abs(w).mean() + beta * w)
        np.testing.assert_allclose(model.decision_function(X)[:, label], expected, atol=0.02)


@pytest.mark.filterwarnings("error")  # Such as that a solver is on its way out.
def test_nb_lr_follows_the_usual_recipe():
    X, y = made_up_counts([0.7, 0.3])
    tfidf = TfidfTransformer(sublinear_tf=True).fit_transform(X).toarray()
    p, q = ((1 + tfidf[y == label].sum(0)) / (1 + (y == label).sum()) for label in (1, 0))
    scaled = 2 * tfidf * np.log(p / q)  # Twice the features is C = 4.
    expected = LogisticRegression(tol=1e-8).fit(scaled, y).predict_proba(scaled)
    model = NBSVM(loss="logistic", features="tfidf").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=0.001)
    assert not hasattr(NBSVM(), "predict_proba")


@pytest.mark.parametrize("features", ["presence", "tfidf"])
def test_unlabelled_rows_and_their_words_take_no_part(features):
    X, y = made_up_counts([0.7, 0.3])
    wider = np.block([[X, np.zeros((300, 5))], [np.ones((2, 65))]])
    model = NBSVM(features=features).fit(wider, [*y, None, None])
    expected = NBSVM(features=features).fit(X, y).decision_function(X)
    np.testing.assert_allclose(model.decision_function(np.hstack([X, np.ones((300, 5))])), expected)


@pytest.mark.parametrize("rare", [0, 1])
def test_the_remedies_for_a_rare_class(rare):
    X, y = made_up_counts([0.05, 0.95] if rare == 0 else [0.95, 0.05], 6000)

    def measure(metric, **settings):
        model = NBSVM(loss="logistic", features="tfidf", **settings).fit(X[:3000], y[:3000])
        return metric(y[3000:], model.predict(X[3000:]), pos_label=rare)

    assert measure(f1_score, threshold="f1") > measure(f1_score) + 0.05
    assert measure(recall_score, class_weight="balanced") > measure(recall_score) + 0.2
    assert measure(recall_score, skew=1) > measure(recall_score) + 0.2


def test_a_threshold_for_each_of_many_classes():
    X, y = made_up_counts([0.6, 0.3, 0.1])
    tuned, plain = NBSVM(threshold="f1").fit(X, y), NBSVM().fit(X, y)
    assert len(set(tuned.threshold_)) == 3
    np.testing.assert_allclose(
        tuned.decision_function(X) + tuned.threshold_, plain.decision_function(X)
    )


def test_texts_are_refused_with_advice():
    with pytest.raises(HubbubError, match="Vectorizer"):
        NBSVM().fit(["late", "kind"], [0, 1])


@pytest.mark.parametrize("model", [NBSVM(), NBSVM(features="tfidf"), NaiveBayes(binary=True)])
def test_a_cell_that_is_stored_twice_is_read_as_its_sum(model):
    parts = [1, 1, 1, 1, 2, 1, 1], [0, 0, 2, 1, 1, 2, 0], [0, 3, 6, 7]
    twice, labels = csr_matrix(parts, shape=(3, 3)), ["late", "kind", "late"]
    scores = "predict_proba" if isinstance(model, NaiveBayes) else "decision_function"
    expected = getattr(model.fit(twice.toarray(), labels), scores)(twice.toarray())
    np.testing.assert_allclose(getattr(model.fit(twice, labels), scores)(twice), expected)
    assert twice.nnz == 7
