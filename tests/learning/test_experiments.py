import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_recall_fscore_support

from hubbub import HubbubError, TextClassifier
from hubbub.learning.experiments import LabelledPosts, cross_validate, run_grid, summarise
from hubbub.stats.metrics import class_f1, confusion, evaluation


def test_figures_equal_scikit_learns():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 200))
    figures = evaluation(confusion(truth, predicted, 4), list("abcd"))
    expected = precision_recall_fscore_support(truth, predicted)
    for measure, values in zip(["precision", "recall", "f1"], expected, strict=False):
        assert [row[measure]["estimate"] for row in figures["classes"][:3]] == pytest.approx(values)
        assert figures["classes"][3][measure] is None
    assert figures["macro_f1"]["estimate"] == pytest.approx(expected[2].mean())


def test_intervals_cover_and_are_never_a_point():
    shares, random = np.array([[0.8, 0.05], [0.06, 0.09]]), np.random.default_rng(0)
    covered = []
    for matrix in random.multinomial(100, shares.ravel(), 300).reshape(-1, 2, 2):
        figures = evaluation(matrix, ["common", "rare"])
        rare, macro = figures["classes"][1]["f1"], figures["macro_f1"]
        pairs = (rare, class_f1(shares)[1]), (macro, class_f1(shares).mean())
        covered.append([figure["low"] <= truth <= figure["high"] for figure, truth in pairs])
    assert np.mean(covered, axis=0).min() > 0.92
    perfect = evaluation(np.diag([10, 10]), ["a", "b"])
    assert max(perfect["macro_f1"]["low"], perfect["classes"][0]["f1"]["low"]) < 0.9


def test_no_post_is_tested_on_its_own_retweet():
    texts = [f"{prefix}word{n}" for n in range(200) for prefix in ("", "RT @sam: ")]
    labels = np.random.default_rng(0).choice(["a", "b"], 200).repeat(2)
    matrix = cross_validate(LabelledPosts.read(texts, labels), "svm", folds=4)
    assert matrix.sum() == 400
    assert matrix.trace() < 260


def test_the_grid(made_up):
    labels = made_up["meant"].to_list()[:600] + [None] * 900
    posts = LabelledPosts.read(made_up["text"], labels)
    grid = posts, ["nb", "nb-fm"], [10, 300], [0, 10**6]
    table = run_grid(*grid, repeats=2, folds=3, jobs=1)
    assert table.equals(run_grid(*grid, repeats=2, folds=3, jobs=2))
    runs = table.group_by("method", "labelled", "unlabelled", "repeat")
    assert runs.agg(tested=(pl.col("tp") + pl.col("fn")).sum())["tested"].to_list() == [600] * 16
    assert 700 < table["unlabelled"].max() < 1200
    means = summarise(table).group_by("labelled").agg(pl.col("f1").mean()).sort("labelled")
    assert means["f1"][1] > means["f1"][0] + 0.1
    with pytest.raises(HubbubError, match="folds"):
        run_grid(*grid, folds=1000)


def test_evaluate_a_model_and_a_method(hubbub, made_up, tmp_path):
    test = made_up[1000:]
    test.write_csv(tmp_path / "test.csv")
    model = TextClassifier(method="nb").fit(made_up["text"][:100], made_up["meant"][:100])
    model.save(tmp_path / "nb.model")
    done = hubbub("evaluate", "nb.model", "test.csv", "--label", "meant", "--json")
    unseen = test.filter(~pl.col("text").is_in(made_up["text"][:100].to_list()))
    assert len(unseen) < len(test)
    accuracy = np.mean(model.predict(unseen["text"]) == unseen["meant"].to_numpy())
    assert json.loads(done.stdout)["accuracy"]["estimate"] == pytest.approx(accuracy)
    done = hubbub("evaluate", "test.csv", "--label", "meant", "--folds", 2, "--encoder", "none")
    assert "default on 500 labelled posts" in done.stdout
    assert "labelled \\ predicted" in done.stdout
    done = hubbub("evaluate", "nb.model", "test.csv", "--label", "district", fails=True)
    assert "one of the model's classes" in done.stderr


def test_experiment_writes_a_table_and_curves(hubbub, made_up, tmp_path):
    made_up.write_csv(tmp_path / "posts.csv")
    sizes = "--labelled-sizes", "20,100", "--unlabelled-sizes", "5000", "--repeats", 2, "--folds", 2
    done = hubbub(
        "experiment", "posts.csv", "--label", "meant", "-o", "out.csv", "--jobs", 1, *sizes
    )
    assert "larger sizes were cut" in done.stderr
    assert pl.read_csv(tmp_path / "out.csv").height == 5 * 2 * 2 * made_up["meant"].n_unique()
    assert "nb-fm" in (tmp_path / "out.svg").read_text("utf-8")


def test_the_posts_that_taught_a_model_are_no_test_of_it(hubbub, made_up, tmp_path):
    posts = made_up.unique("text", maintain_order=True)[:300]
    posts[:200].write_csv(tmp_path / "train.csv")
    posts.write_parquet(tmp_path / "all.parquet")
    trained = hubbub("train", "train.csv", "--label", "meant", "--method", "nb", "-o", "nb.model")
    assert not trained.stderr
    done = hubbub("evaluate", "nb.model", "train.csv", "--label", "meant")
    assert done.stdout.startswith("Not a test") and "trained on these very posts" in done.stderr
    done = hubbub("evaluate", "nb.model", "all.parquet", "--label", "meant", "--json")
    figures = json.loads(done.stdout)
    assert (figures["posts"], figures["trained_on"]) == (100, 200)
    assert "Left out 200 posts" in done.stderr


def test_training_on_a_few_rows_says_so(hubbub):
    rows = "text,label\nlate again,bad\nrude crew,bad\nthanks,good\n"
    done = hubbub("train", "-", "--label", "label", "--method", "nb", "-o", "m.model", input=rows)
    assert "Too few labelled posts and words to trust: good (1), bad (2)." in done.stderr


def test_a_grid_of_several_labels_counts_each_class_on_its_own():
    cues = ["late", "bag", "crew"]
    lists = [[cue for bit, cue in enumerate(cues) if post >> bit & 1] for post in range(240)]
    texts = [f"{' '.join(own)} post{post}" for post, own in enumerate(lists)]
    posts = LabelledPosts.read([*texts, "late but unlabelled"], [*lists, None])
    table = run_grid(posts, ["svm"], [3, 150], [0], repeats=1, folds=3, jobs=1)
    assert (table["tp"] + table["fn"]).to_list() == [120] * 6
    few, many = summarise(table)["f1"]
    assert few < many == 1
