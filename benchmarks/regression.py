"""Do a corrected regression's 95% intervals hold, and how wide are they beside the alternatives?

    python benchmarks/regression.py --cache FOLDER

Every case audits a fully labelled set with 300 labels, many times. The truth is the regression on
all its true labels. Coverage is given for the worst coefficient and on average. A width is Hubbub's
median over the other's, averaged over the coefficients. ppi-python gets a simple random sample, as
it assumes, and both its intervals and Hubbub's are first stretched or shrunk to cover exactly 95%.
"Mixed" is what a project does: it mixes in a model of its own, taught the outside model's labels.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import statsmodels.api as sm
from audit_pools import Teacher
from common import print_table
from findings_pools import STUDIES, outside_model, study
from patsy import dmatrix

from hubbub import TextClassifier
from hubbub.project.outside.column import MOST_LEARNT
from hubbub.stats.regression import Covariates, NoFiniteFit, regress

LABELS = 300
# The set, the outcome's column, the covariates, and the posts on which the outside model errs more.
CASES = [
    ("airline", 0, "airline + hour", pl.col("airline").is_in(["Delta", "Southwest"])),
    ("sanders", 2, "topic + np.log(length)", pl.col("topic") == "apple"),
    ("xlmt_sentiment", 0, "language", pl.col("language").is_in(["arabic", "hindi", "german"])),
    ("airline reasons", 4, "hour + np.log(length)", pl.col("hour") < 8),
]


def plain_fit(design, outcome, family, weights=None):
    """Estimates and limits from statsmodels, with sandwich errors."""
    kind = sm.families.Binomial() if family == "logistic" else sm.families.Gaussian()
    fit = sm.GLM(outcome.astype(float), design, kind, var_weights=weights).fit(cov_type="HC0")
    return np.vstack([fit.params, fit.conf_int().T])


def ppi_fit(design, outcome, predicted, family, seed):
    import ppi_py

    drawn = np.zeros(len(design), bool)
    drawn[np.random.default_rng(seed).choice(len(design), LABELS, replace=False)] = True
    interval = ppi_py.ppi_logistic_ci if family == "logistic" else ppi_py.ppi_ols_ci
    given = design[drawn], outcome[drawn], predicted[drawn], design[~drawn], predicted[~drawn]
    low, high = interval(*given, alpha=0.05)
    return np.stack([(low + high) / 2, low, high])


def covered(fits, truth):
    return 100 * ((fits[:, 1] <= truth) & (truth <= fits[:, 2])).mean(axis=0)


def width(fits):
    return np.median(fits[:, 2] - fits[:, 1], axis=0)


def width_at_95(fits, truth):
    stretch = np.abs(fits[:, 0] - truth) / ((fits[:, 2] - fits[:, 1]) / 2)
    return width(fits) * np.quantile(stretch, 0.95)


def compare(case, outcome, terms, family, audits, with_ppi, peers):
    design = np.asarray(dmatrix(terms, case.posts.to_pandas()))
    units, trial = case.units, case.members.sum(axis=0) > 0
    success = np.arange(len(trial)) == outcome
    rows, patterns = np.unique(design, axis=0, return_inverse=True)
    covariates = Covariates(rows, patterns, units, np.ones(len(units)))
    predictions = case.models[0] if case.models else case.probabilities
    actual, said = case.truth[units], predictions.argmax(axis=1)[units]
    truth = plain_fit(design[trial[actual]], success[actual[trial[actual]]], family)[0]
    naive = plain_fit(design[trial[said]], success[said[trial[said]]], family)

    importance, ours, alone = case.importance(), [], []
    for seed in range(audits):
        sample = case.audit(seed, LABELS, importance)
        try:
            found = regress(sample, covariates, success, trial, family)
        except NoFiniteFit:
            continue
        ours.append([found.estimate, found.low, found.high])
        chances = np.zeros(len(case.truth))
        chances[sample.audited] = sample.inclusion
        seen = np.flatnonzero((chances[units] > 0) & trial[actual])
        if seed < 50:  # Enough for a median width.
            weights = 1 / chances[units[seen]]
            alone.append(plain_fit(design[seen], success[actual[seen]], family, weights))
    ours, alone = np.array(ours), np.array(alone)
    row = [
        f"{covered(ours, truth).min():.1f} / {covered(ours, truth).mean():.1f}",
        audits - len(ours),
        f"{covered(naive[None], truth).sum() / 100:.0f} of {len(truth)}",
        f"{(width(ours) / width(alone)).mean():.2f}",
    ]
    if case.cascade or not with_ppi:  # ppi-python has no estimated denominators.
        return [*row, "", ""]
    given = design, 1.0 * success[actual], predictions[units, outcome], family
    if family not in peers:
        peers[family] = np.array([ppi_fit(*given, seed) for seed in range(with_ppi)])
    theirs = peers[family]
    ratio = (width_at_95(ours, truth) / width_at_95(theirs, truth)).mean()
    ppi_covered = covered(theirs, truth)
    return [*row, f"{ppi_covered.min():.1f} / {ppi_covered.mean():.1f}", f"{ratio:.2f}"]


def with_student(outside):
    texts = outside.posts.unique("unit", keep="first").sort("unit")["text"]
    is_learnt = np.random.default_rng(0).permutation(len(texts)) < MOST_LEARNT
    labels = np.where(is_learnt, outside.probabilities.argmax(axis=1), None)
    own = TextClassifier(encoder=None).fit(texts, labels).predict_proba(texts)
    mixed = outside.with_model((own + outside.probabilities) / 2)
    mixed.models = [outside.probabilities, own]
    return mixed


def rows(studies, audits, with_ppi):
    for name, outcome, terms, is_hard in CASES:
        outside, peers = outside_model(studies(name), outcome, is_hard), {}
        mixed = with_student(outside)
        runs = [
            ("outside", outside, "logistic"),
            ("mixed", mixed, "logistic"),
            ("mixed", mixed, "linear"),
        ]
        for model, case, family in runs:
            found = compare(case, outcome, terms, family, audits, with_ppi, peers)
            yield [name, model, family, *found]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audits", type=int, default=400)
    parser.add_argument("--ppi", type=int, default=200, help="audits for ppi-python; 0 for none")
    parser.add_argument("--cache", type=Path, help="a folder to keep taught probabilities in")
    args = parser.parse_args()
    teacher = Teacher("hubbub:ActiveLearner", 0, args.cache)
    warnings.simplefilter("ignore")  # The peers warn of their own deprecations at every call.
    header = ["set", "model", "family", "coverage", "refused", "predictions alone cover"]
    header += ["width over labels alone", "ppi-python's coverage", "width over ppi-python's"]
    found = rows(lambda name: study(teacher, *STUDIES[name]), args.audits, args.ppi)
    print_table(header, list(found))


if __name__ == "__main__":
    main()
