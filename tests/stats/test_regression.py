import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from hubbub import HubbubError
from hubbub.stats.formula import Formula
from hubbub.stats.regression import Covariates, NoFiniteFit, regress
from hubbub.stats.sample import Sample
from hubbub.stats.shares import class_shares

POSTS = 4000
YES, EITHER = np.array([False, True]), np.array([True, True])
FAMILIES = {"logistic": sm.families.Binomial(), "linear": sm.families.Gaussian()}


def population(seed=0, cluster_sd=0.0):
    """The model calls a third of one group's noes yes, which hides that group's true effect."""
    rng = np.random.default_rng(seed)
    clusters = np.arange(POSTS) % 80
    group, x = clusters % 2, rng.normal(size=POSTS)
    logits = -0.3 - 0.8 * group + 0.5 * x + rng.normal(0, cluster_sd, 80)[clusters]
    truth = (rng.random(POSTS) < expit(logits)).astype(int)
    said = (truth ^ (rng.random(POSTS) < 0.05)) | (group & (rng.random(POSTS) < 0.3))
    return np.column_stack([np.ones(POSTS), group, x]), truth, np.eye(2)[said], clusters


def audit(probabilities, truth, chances, seed=0):
    chances = np.broadcast_to(chances, len(truth))
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(truth)) < chances)
    return Sample(probabilities, rows, truth[rows], chances[rows], np.zeros(len(truth), bool))


def covariates(design, clusters=None):
    rows, patterns = np.unique(design, axis=0, return_inverse=True)
    return Covariates(rows, patterns, np.arange(len(design)), np.ones(len(design)), clusters)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("clustered", [False, True])
def test_with_every_post_labelled_it_is_the_ordinary_regression(family, clustered):
    design, truth, said, clusters = population(cluster_sd=0.7)
    own = covariates(design, clusters if clustered else None)
    found = regress(audit(said, truth, 1.0), own, YES, EITHER, family)
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
    reference = sm.GLM(truth, design, FAMILIES[family]).fit(
        **(errors if clustered else {"cov_type": "HC0"})
    )
    assert found.estimate == pytest.approx(reference.params, abs=1e-6)
    assert found.se == pytest.approx(reference.bse, rel=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_intervals_cover_where_regressing_on_predictions_fails(family):
    design, truth, said, _ = population()
    target = sm.GLM(truth, design, FAMILIES[family]).fit().params
    naive = sm.GLM(said[:, 1], design, FAMILIES[family]).fit().conf_int()
    assert not naive[1, 0] < target[1] < naive[1, 1]
    chances, own = np.where(said[:, 1] > 0, 0.1, 0.05), covariates(design)
    fits = [regress(audit(said, truth, chances, s), own, YES, EITHER, family) for s in range(200)]
    assert np.mean([(f.low < target) & (target < f.high) for f in fits], axis=0).min() >= 0.93
    estimates, se = np.array([f.estimate for f in fits]), np.mean([f.se for f in fits], axis=0)
    assert (np.abs(estimates.mean(axis=0) - target) < 0.25 * se).all()
    assert (se < 1.25 * estimates.std(axis=0)).all()


def test_clustered_errors_cover_over_fresh_clusters_and_plain_ones_do_not():
    held = []
    for seed in range(150):
        design, truth, said, clusters = population(seed, cluster_sd=1.5)
        design = np.column_stack([design[:, 0], clusters // 2 % 2])  # It has no effect.
        sample = audit(said, truth, 0.15, seed)
        fits = [regress(sample, covariates(design, each), YES, EITHER) for each in (clusters, None)]
        held.append([fit.low[1] < 0 < fit.high[1] for fit in fits])
    clustered, plain = np.mean(held, axis=0)
    assert clustered >= 0.92 and plain < 0.8


def test_in_a_cascade_it_is_of_the_posts_that_truly_get_there():
    design, truth, said, _ = population()
    rng = np.random.default_rng(1)
    inside = rng.random(POSTS) < expit(1 + design[:, 2])
    passed = (inside ^ (rng.random(POSTS) < 0.1))[:, None]
    outcomes, probabilities = np.where(inside, truth, 2), np.hstack([said * passed, ~passed])
    target = sm.GLM(truth[inside], design[inside], FAMILIES["logistic"]).fit().params
    own, masks = covariates(design), (np.arange(3) == 1, np.arange(3) < 2)
    fits = [regress(audit(probabilities, outcomes, 0.1, s), own, *masks) for s in range(100)]
    assert np.mean([(f.low < target) & (target < f.high) for f in fits]) >= 0.93
    assert np.mean([f.estimate for f in fits], axis=0) == pytest.approx(target, abs=0.06)


def test_a_regression_on_groups_gives_back_their_shares():
    design, truth, said, _ = population()
    sample, groups = audit(said, truth, 0.08), np.eye(2)[design[:, 1].astype(int)]
    shares = [class_shares(sample.domain(own), np.eye(2)).estimate[1] for own in groups.T]
    found = regress(sample, covariates(groups), YES, EITHER)
    assert expit(found.estimate) == pytest.approx(shares, abs=1e-6)


def test_a_group_with_none_of_the_class_has_no_log_odds():
    design, truth, said, _ = population()
    truth[design[:, 1] == 1] = 0
    with pytest.raises(NoFiniteFit) as caught:
        regress(audit(said, truth, 1.0), covariates(design), YES, EITHER)
    assert caught.value.term == 1


TABLE = pl.DataFrame(
    {
        "party": np.random.default_rng(0).choice(["Red", "Blue", "Green"], 60),
        "likes": np.arange(60) % 7,
        "the hour": np.arange(60) % 4,
        "one": 1,
    }
).with_columns(colour=pl.col("party"))


def design_of(text):
    formula = Formula(text)
    return formula.design(formula.values(TABLE), len(TABLE))


@pytest.mark.parametrize(
    ("ours", "patsy"),
    [
        ("party * likes", "party * likes"),
        ("0 + party + log1p(likes)", "0 + party + np.log1p(likes)"),
        ("C(party, Treatment('Red')) + I(likes**2)", "C(party, Treatment('Red')) + I(likes**2)"),
        ("C(`the hour`)", "C(Q('the hour'))"),
        ("1", "1"),
    ],
)
def test_designs_are_those_of_statsmodels(ours, patsy):
    design, reference = design_of(ours), smf.ols(f"one ~ {patsy}", TABLE.to_pandas()).exog
    columns = sorted(map(tuple, design.matrix[design.patterns].T))
    assert np.array(columns) == pytest.approx(np.array(sorted(map(tuple, reference.T))))


@pytest.mark.parametrize("text", ["party * likes", "likes * party"])
def test_a_level_times_a_number_is_no_level(text):
    design = design_of(text)
    assert design.is_level.tolist() == ["party" in x and "likes" not in x for x in design.names]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("party +* likes", "Could not read"),
        ("the hour", "backticks"),
        ("party ~ likes", "Could not read"),
        ("log(likes", "Could not read"),
        ("party + 'a", "Could not read|can't hold"),
        ("", "Could not read"),
        ("print(likes)", "can't hold print"),
        ("{likes + 1}", "can't hold"),
        ("log(likes)", "use log1p"),
        ("log(party)", "needs numbers"),
        ("party + colour", r"colour\[T.Green\] follows from"),
        ("one", "same for all"),
        ("C(party, Treatment('Pink'))", "No post has party = Pink"),
        ("(party + likes)**40", "no power above"),
    ],
)
def test_a_bad_formula_says_what_is_wrong(text, message):
    with pytest.raises(HubbubError, match=message):
        design_of(text)
