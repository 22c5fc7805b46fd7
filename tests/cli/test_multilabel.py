import json

import polars as pl
import pytest
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from ..complaints import CLASSES, complaints


def test_a_column_of_lists_trains_predicts_and_evaluates(hubbub, tmp_path):
    texts, lists = complaints(500, silent=0.2)
    table = pl.DataFrame({"text": texts, "topics": [" ".join(own) or "[]" for own in lists]})
    table[:300].write_csv(tmp_path / "old.csv")
    table[300:].write_csv(tmp_path / "new.csv")
    options = ("--label", "topics", "--json")
    trained = hubbub("train", "old.csv", *options, "--encoder", "none", "-o", "m.model")
    assert json.loads(trained.stdout)["classes"] == CLASSES
    assert "several labels" in trained.stderr

    hubbub("predict", "m.model", "new.csv", "-o", "out.csv")
    out = pl.read_csv(tmp_path / "out.csv")
    marks, chances = ([f"{prefix}_{name}" for name in CLASSES] for prefix in ("is", "p"))
    assert out.columns == ["text", "topics", "prediction", *marks, *chances]
    as_matrix = MultiLabelBinarizer(classes=CLASSES).fit_transform
    truth, said = as_matrix(lists[300:]), out[marks].to_numpy()
    assert (as_matrix(map(json.loads, out["prediction"])) == said).all()

    figures = json.loads(hubbub("evaluate", "m.model", "new.csv", *options).stdout)
    f1 = figures["macro_f1"]
    assert f1["estimate"] == pytest.approx(f1_score(truth, said, average="macro"))
    assert 0.6 < f1["low"] < f1["estimate"] < f1["high"] < 1
    assert figures["accuracy"]["estimate"] == pytest.approx(accuracy_score(truth, said))
    crossed = hubbub("evaluate", "old.csv", "--label", "topics", "--method", "nb", "--folds", "3")
    assert "every class right" in crossed.stdout and "wrongly given" in crossed.stdout


def test_an_outside_models_lists_make_a_task(hubbub, tmp_path):
    texts, lists = complaints(60)
    said = [json.dumps(own) for own in lists]
    pl.DataFrame({"text": texts, "llm": said}).write_csv(tmp_path / "posts.csv")
    hubbub("import", "p", "posts.csv", "--text", "text", "--encoder", "none")
    classes = [word for name in CLASSES for word in ("--class", name)]
    hubbub("predictions", "p", "llm", "--task", "About", "--multilabel", *classes)
    hubbub("export", "p", "-o", "out.csv")
    out = pl.read_csv(tmp_path / "out.csv")
    assert [set(json.loads(own)) for own in out["About"]] == list(map(set, lists))
