import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from hubbub import Filter, HubbubError, Project
from hubbub.report.wording import share_text
from hubbub.stats.agreement import krippendorff_alpha

from ..complaints import CLASSES, WORDS, complaints

TEXTS, LISTS = complaints(1500, silent=0.3)  # So the model's own counts are far too low.
TRUTH = MultiLabelBinarizer(classes=CLASSES).fit_transform(LISTS).astype(bool)
IS_NORTH = np.arange(1500) % 3 == 0


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "ferry.hubbub", who="first", encoder=None) as project:
        route = np.where(IS_NORTH, "north", "south")
        project.add_posts(pl.DataFrame({"text": TEXTS, "route": route}))
        project.add_task("Complaints", CLASSES, multilabel=True).import_words(WORDS)
        yield project


def audited(project, size, answer=lambda question: LISTS[question.post]):
    audit, asked = project.audit("Complaints"), []
    audit.draw(size, seed=3)
    with project.store.writing():
        while question := audit.next_post():
            asked.append(question)
            audit.answer(question.post, answer(question))
    return audit, asked


def covers(table, truth, name=""):
    low, high = (table[f"{name}{end}"].to_numpy() for end in ("low", "high"))
    return (low <= truth) & (truth <= high)


def test_one_reading_of_each_post_corrects_every_figure(project, tmp_path, hubbub):
    said = project.task().results().select(f"Complaints_is_{name}" for name in CLASSES).to_numpy()
    assert project.shares()["estimate"].to_numpy() == pytest.approx(said.mean(axis=0))
    audit, asked = audited(project, 250)
    assert len({question.post for question in asked}) == len(asked) == 250

    shares = project.shares()
    assert shares["class"].to_list() == CLASSES and set(shares["basis"]) == {"audited"}
    assert covers(shares, TRUTH.mean(axis=0)).all() and not covers(shares, said.mean(axis=0)).all()
    assert shares["uncorrected"].to_numpy() == pytest.approx(said.mean(axis=0))
    by_route = np.r_[TRUTH[IS_NORTH].mean(axis=0), TRUTH[~IS_NORTH].mean(axis=0)]
    for smooth in (False, True):
        table = project.shares(by="route", smooth=smooth).sort("group", maintain_order=True)
        assert covers(table, by_route).sum() >= 7
    sides = (Filter(columns={"route": [name]}) for name in ("north", "south"))
    assert covers(project.difference("Complaints", *sides), by_route[4:] - by_route[:4]).sum() >= 3
    assert covers(audit.accuracy(), f1_score(TRUTH, said, average=None), "f1_").sum() >= 3
    slope = project.regress(None, "late ~ route", family="linear")[1]
    assert covers(slope, by_route[6] - by_route[2]).all()
    assert audit.confusion().filter(pl.col("class") == "bag")["share"].sum() == pytest.approx(1)

    pairs, others = project.co_occurrence(), ~np.eye(4, dtype=bool)
    both = TRUTH.T.astype(int) @ TRUTH
    assert covers(pairs, both[others] / len(TRUTH)).sum() >= 10
    assert covers(pairs, (both / both.diagonal()[:, None])[others], "within_").sum() >= 10

    printed = hubbub("shares", project.path, "--pairs").stdout
    assert share_text(*pairs.select("within", "within_low", "within_high").row(0)) in printed

    project.report(tmp_path / "report.html", by="route")
    page = (tmp_path / "report.html").read_text()
    assert "Classes that come together" in page and "several classes or none" in page

    remarks = project.export_replication(tmp_path / "replication")
    assert "Complaints: the scripts don't rebuild “Classes that come together”." in remarks

    assert "not fully audited" not in printed
    project.add_posts(pl.DataFrame({"text": [f"a later post, number {n}" for n in range(50)]}))
    assert "not fully audited" in hubbub("shares", project.path, "--pairs").stdout


def test_an_audit_of_every_post_gives_the_truth_down_a_cascade(project):
    north = Filter(columns={"route": ["north"]})
    project.task().set_pool(north)
    below = project.add_task("Bags", ["lost", "torn"], where=Filter(classes={"Complaints": "bag"}))
    below.import_words({"lost": ["suitcase"], "torn": ["luggage"]})

    def answer(question):
        if not question.multilabel:
            return "lost" if question.post % 2 else "torn"
        return None if question.post < 30 else LISTS[question.post]

    _, asked = audited(project, 500, answer)
    told = TRUTH & (np.arange(1500) >= 30)[:, None]
    bags = np.flatnonzero(told[:, 0] & IS_NORTH)
    assert sorted(each.post for each in asked if each.task == "Bags") == bags.tolist()
    shares = project.shares("Complaints")
    assert shares["class"][-1] == "can't tell"
    assert shares["estimate"].to_numpy() == pytest.approx([*told[IS_NORTH].mean(axis=0), 0.02])
    lost = project.shares("Bags").row(0, named=True)
    assert (lost["estimate"], lost["denominator"]) == pytest.approx(((bags % 2).mean(), len(bags)))
    assert "Complaints is bag" in lost["of"]
    pair = project.co_occurrence("Complaints", ["late", "bag"]).row(0, named=True)
    assert pair["within"] == pytest.approx(told[bags, 2].mean())


def test_coders_are_compared_class_by_class(project, tmp_path):
    audit, asked = audited(project, 60)
    second = project.audit(project.task(who="second"))
    while question := second.next_post(second=True):
        second.answer(question.post, [name for name in LISTS[question.post] if name != "food"])
    food = TRUTH[[question.post for question in asked], 1]
    agreement = audit.agreement()
    assert agreement["class"].to_list() == [None, *CLASSES]
    assert agreement["agreed"].to_list() == [60 - food.sum(), 60, 60 - food.sum(), 60, 60]
    alpha = krippendorff_alpha(np.column_stack([food, 0 * food]))
    assert agreement["alpha"][1:].to_list() == pytest.approx([1, alpha, 1, 1])

    before, dispute = project.shares()["estimate"][1], audit.disagreements()[0]
    assert dispute.answers["first"] == LISTS[dispute.post]
    audit.settle(dispute.post, dispute.answers["second"])
    assert project.shares()["estimate"][1] < before
    project.export(tmp_path / "out.csv")
    labels = pl.read_csv(tmp_path / "out.csv")["Complaints_audit_label"]
    assert labels.count() == 60 and "food" not in labels[dispute.post]
    project.report(tmp_path / "report.html")
    assert re.search(r"to 1.00 by class", (tmp_path / "report.html").read_text())


def test_merged_classes_keep_their_answers_and_a_new_class_needs_new_ones(project):
    audit, _ = audited(project, 150)
    task = project.task()
    task.merge_class("food", "staff")
    assert covers(project.shares()[2], (TRUTH[:, 1] | TRUTH[:, 3]).mean()).all()
    task.add_class("seat")
    audit.keep_answers()  # Nobody was asked about seats, whatever anyone vouches.
    assert (audit.status().state, audit.status().can_keep) == ("stale", False)
    assert set(project.shares()["basis"]) == {"uncorrected"}
    with pytest.raises(HubbubError, match="yes or no to each class"):
        audit.answer(audit.next_post().post, {"seat": True})


def test_an_audit_outlasts_an_erasure_an_exclusion_and_another_file(project, tmp_path):
    _, asked = audited(project, 200)
    project.erase(posts=[asked[0].post])
    project.exclude(post=asked[1].post)
    late = Filter(classes={"Complaints": "late"})
    among_late = TRUTH[project.matching(late)].mean(axis=0)
    assert covers(project.shares(where=late), among_late).sum() >= 3

    texts, lists = complaints(100, seed=1)
    project.add_posts(pl.DataFrame({"text": texts}))
    everyone = np.vstack([TRUTH, MultiLabelBinarizer(classes=CLASSES).fit_transform(lists)])
    shares = project.shares()
    assert (
        set(shares["basis"]) == {"partly audited"} and covers(shares, everyone.mean(axis=0)).all()
    )
    project.export(tmp_path / "out.parquet")
    chances = pl.read_parquet(tmp_path / "out.parquet")["Complaints_audit_chance"]
    assert chances[-100:].sum() == 0 < chances[0]
