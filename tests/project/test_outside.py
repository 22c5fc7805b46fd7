import numpy as np
import polars as pl
import pytest

from hubbub import Filter, HubbubError, Project
from hubbub.cli.findings import predictions
from hubbub.encoders.sentence import Encoder
from hubbub.project.demo import demo_posts
from hubbub.store.encoders import taught_with

CLASSES = ["against", "for", "other"]
POSTS = demo_posts(1500).unique("text", keep="first", maintain_order=True)
ROW = pl.int_range(pl.len())


@pytest.fixture
def task_with(tmp_path):
    projects = []

    def start(posts=POSTS, **columns):
        projects.append(Project(tmp_path / f"{len(projects)}.hubbub", encoder=None))
        projects[-1].add_posts(posts.with_columns(**columns), text="text")
        return projects[-1], projects[-1].add_task("Opinion", CLASSES)

    yield start
    for project in projects:
        project.close()


def test_a_column_of_classes_is_the_tasks_predictions(task_with):
    project, task = task_with(llm=pl.col("meant").str.to_uppercase() + " ")
    report = task.use_predictions("llm")
    assert (report.predicted, report.empty, report.unread) == (len(POSTS), 0, 0)
    assert task.results()["Opinion"].to_list() == POSTS["meant"].to_list()
    assert task.labels().is_empty()
    below = project.add_task("Why", ["a", "b"], where=Filter(classes={"Opinion": "for"}))
    assert below.pool().tolist() == (POSTS["meant"] == "for").to_list()
    assert Project(project.path).task("Opinion").counts() == task.counts()
    assert task.use_predictions(None) is None and not task.is_taught


def test_gaps_and_strays_are_reported_and_not_guessed(task_with):
    cells = (
        pl.when(ROW < 30).then(pl.lit("agianst")).when(ROW < 40).then(pl.lit('["for", "other"]'))
    )
    _, task = task_with(llm=cells.when(ROW >= 100).then("meant"))
    report = task.use_predictions("llm")
    assert report.predicted + report.empty + report.unread == report.posts
    gaps = ~task.state().predictions.outside.given
    assert report.unread == gaps[:40].sum() > 20 and report.empty == gaps[40:].sum() > 30
    assert (report.strays[0].value, report.strays[0].nearest) == ("agianst", "against")
    assert "'agianst'" in str(report) and "perhaps against" in str(report)
    assert task.use_predictions("llm", spellings={"agianst": "against"}).unread <= 10
    assert task.results()["Opinion"][:30].unique().to_list() == ["against"]


def test_columns_of_probabilities_are_scaled_and_one_class_can_have_the_rest(task_with):
    odd = pl.when(ROW == 0).then(pl.lit("oops")).otherwise(pl.lit("0,2"))
    _, task = task_with(a=pl.lit(0.6), f=odd, o=pl.lit("80%"))
    report = task.use_predictions({"against": "a", "for": "f"})
    assert task.probabilities()[5] == pytest.approx([0.6, 0.2, 0.2])
    assert report.unread + report.predicted == len(POSTS)
    task.use_predictions({"against": "a", "for": "f", "other": "o"})
    assert task.probabilities()[5] == pytest.approx(np.array([0.6, 0.2, 0.8]) / 1.6)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("nowhere", "no column 'nowhere'"),
        ("district", "No post has a class of Opinion in district, which has 'Harbour'"),
        ({"against": "big", "for": "big"}, "column of its own"),
        ({"against": "big"}, "no column of probabilities: for, other"),
        ({"against": "big", "for": "district"}, "probability from 0 to 1"),
        ({"nobody": "big"}, "no class 'nobody'"),
        ("Opinion_audit_label", "audit answers"),
        (["meant"], "a dict or None, not a list"),
    ],
)
def test_a_choice_that_cannot_work_changes_nothing(task_with, columns, message):
    posts = POSTS.with_columns(district=pl.lit("Harbour"))
    _, task = task_with(posts, big=pl.lit(85), Opinion_audit_label=pl.col("meant"))
    with pytest.raises(HubbubError, match=message):
        task.use_predictions(columns)
    assert not task.is_taught


def test_hubbub_learns_from_a_partial_column_and_carries_it_further(task_with):
    project, task = task_with(llm=pl.when(ROW < 300).then("meant"))
    task.use_predictions("llm")
    results = task.results()["Opinion"].cast(pl.String)
    assert (results == POSTS["meant"])[:300].all()
    assert (results == POSTS["meant"])[300:].mean() > 0.8
    frozen = project.freeze("carried", task).stages[0].model
    assert (frozen.predict(POSTS["text"][300:]) == POSTS["meant"][300:].to_numpy()).mean() > 0.8


def test_the_column_follows_renames_merges_and_new_files(task_with):
    project, task = task_with(POSTS[:500], llm=pl.col("meant"))
    task.use_predictions("llm")
    task.rename_class("against", "opposed")
    task.merge_class("other", "for")
    project.add_posts(POSTS[500:].with_columns(llm="meant"), text="text")
    against = (POSTS["meant"] == "against").sum()
    assert task.counts() == {"opposed": against, "for": len(POSTS) - against}
    assert task.predictions_report().predicted == len(POSTS)


def test_disagreements_find_the_outside_models_mistakes(task_with):
    wrong = pl.col("meant").replace(CLASSES, CLASSES[1:] + CLASSES[:1])
    project, task = task_with(llm=pl.when(ROW % 10 == 0).then(wrong).otherwise("meant"))
    with pytest.raises(HubbubError, match="no outside model"):
        task.disagreements()
    task.use_predictions("llm")
    found = task.disagreements(20)
    assert (found["outside"] != found["own"]).all()
    assert (found["post"] % 10 == 0).mean() > 0.6
    task.label_post(found["post"][0], found["own"][0])
    project.audit(task).draw(200)
    later = task.disagreements(1000)["post"].to_numpy()
    assert found["post"][0] not in later and not task.state().hidden[later].any()


def test_an_accurate_task_fills_its_gaps_and_is_audited(tmp_path, tiny):
    with Project(tmp_path / "town.hubbub", encoder=str(tiny), background=True) as project:
        project.add_posts(
            POSTS[:400].with_columns(llm=pl.when(ROW < 250).then("meant")), text="text"
        )
        task = project.add_task("Opinion", dict.fromkeys(CLASSES, "About it."), accurate=True)
        task.use_predictions("llm")
        assert (task.results()["Opinion"].cast(pl.String) == POSTS["meant"][:400]).mean() > 0.85
        audit = project.audit()
        audit.draw(20)
        while question := audit.next_post():
            audit.answer(question.post, POSTS["meant"][question.post])
        assert "gaps" in audit.accuracy()["model"][0]
        assert "sentence encoder" in audit.accuracy(own=True)["model"][0]


def test_a_multi_label_task_takes_lists_and_gives_every_finding(task_with):
    tags = {"money": "afford|pay|cost|£", "air": "air|clean|breath"}
    has = {name: POSTS["text"].str.contains(f"(?i){words}") for name, words in tags.items()}
    truth = [[name for name in tags if has[name][row]] for row in range(len(POSTS))]
    said = [
        str(own if row % 10 else ["Air"]) if row < 700 else None for row, own in enumerate(truth)
    ]
    project, _ = task_with(llm=pl.Series(said), likes=ROW % 30)
    task = project.add_task("Topics", list(tags), multilabel=True)
    assert task.use_predictions("llm").unread == 0
    assert ((task.probabilities()[700:, 0] > 0.5) == has["money"][700:].to_numpy()).mean() > 0.85
    assert (task.disagreements(10)["post"] % 10 == 0).mean() > 0.5

    audit = project.audit(task)
    audit.draw(150, seed=1, weight="likes")
    with project.store.writing():
        while question := audit.next_post():
            audit.answer(question.post, truth[question.post])
    frame = POSTS.with_columns(**has, likes=ROW % 30)
    found = project.shares(task, by="district", weight="likes", smooth=True)
    true = frame.unpivot(list(tags), index=["district", "likes"]).group_by("district", "variable")
    true = true.agg(true=(pl.col("value") * pl.col("likes")).sum() / pl.sum("likes"))
    both = found.join(true, left_on=["group", "class"], right_on=["district", "variable"])
    assert len(both) == 8 and both.select(pl.col("true").is_between("low", "high").sum()).item() > 6
    intercept = project.regress(task, "air ~ 1", family="linear").row(0, named=True)
    assert intercept["low"] < has["air"].mean() < intercept["high"]
    assert audit.confusion()["class"].unique(maintain_order=True).to_list() == list(tags)


def test_drift_is_of_the_files_that_hubbub_has_to_predict(task_with):
    project, task = task_with(llm=pl.col("meant"))
    task.use_predictions("llm")
    rng, words = (
        np.random.default_rng(0),
        ["goal", "keeper", "striker", "derby", "penalty", "pitch"],
    )
    football = pl.DataFrame({"text": [" ".join(rng.choice(words, 8)) for _ in range(200)]})
    project.add_posts(football[:100].with_columns(llm=pl.lit("other")))
    assert project.status()[0].drift is None
    project.add_posts(football[100:])
    (status,) = project.status()
    assert status.drift.drifted and str(status.drift) in status.needs
    assert status.outside.empty == 100


def test_a_model_frozen_from_another_column_is_not_passed_off_as_todays(task_with):
    project, task = task_with(llm="meant", other=pl.col("meant").reverse())
    task.use_predictions("llm")
    project.freeze("March", task)
    project.freeze("March", task, exist_ok=True)
    task.use_predictions("other")
    with pytest.raises(HubbubError, match="not today's"):
        project.freeze("March", task, exist_ok=True)


def test_an_erasure_neither_makes_the_outside_model_another_nor_hides_a_change(
    project, task, finish_audit, made_up
):
    task.use_predictions("meant")
    finish_audit(30)
    first, second, third = np.flatnonzero(~project.collection.hidden())[:3].tolist()
    project.erase(posts=[first])
    assert not project.audit(task).status().taught_since
    project.add_columns(made_up[third].select("id", meant=pl.lit("unsure")))
    project.erase(posts=[second])
    assert project.audit(task).status().taught_since


def test_a_student_ties_its_task_to_its_encoder(tmp_path, tiny):
    with Project(tmp_path / "p.hubbub", encoder=tiny) as project:
        project.add_posts(POSTS.head(300), text="text")
        task = project.add_task("Opinion", CLASSES, accurate=False)
        task.use_predictions("meant")  # With no gap and no label, only the student is ever fitted.
        used = task.scorer().about["encoder"]
        assert taught_with(project.store, task.id)[0] == used is not None


def test_the_command_asks_for_no_model_while_it_holds_the_store(task_with):
    project, task = task_with(llm=pl.col("meant"))
    task.import_labels("meant")
    project.add_task("Below", CLASSES, where=Filter(classes={"Opinion": "for"}))
    predictions(project.path, ["llm"], task="Below")  # The fixture `lock_order` is the judge.
    assert project.task("Below").predictions_report().predicted == task.counts()["for"]


def test_an_erasure_takes_a_meaning_whose_cell_has_since_been_corrected(task_with, everything_in):
    secret = "zqsecret words that only one person ever wrote"
    posts = POSTS[:30].with_columns(text=pl.when(ROW == 0).then(pl.lit(secret)).otherwise("text"))
    project, task = task_with(
        posts, llm=pl.when(ROW == 0).then("For, as: " + pl.col("text")).otherwise("meant")
    )
    task.use_predictions("llm", spellings={f"For, as: {secret}": "for"})
    project.add_columns(posts.select("id", llm="meant"))
    project.erase(posts=[0])
    assert b"zqsecret" not in everything_in(project)


def test_an_erasure_takes_a_cell_that_was_given_a_meaning(
    project, task, finish_audit, made_up, everything_in
):
    post, stray = 5, "As it says zqsecret, I would call this: for"
    llm = pl.when(post == ROW).then(pl.lit(stray)).when(ROW < 9).then(pl.lit("pro"))
    project.add_columns(made_up.select("id", llm=llm.otherwise("meant")))
    task.use_predictions("llm", spellings={stray: "for", "pro": "for"})
    finish_audit(30)
    project.erase(posts=[post, post + 1], duplicates=False)
    assert b"zqsecret" not in everything_in(project)
    assert task.predictions_report().unread == 0
    assert not project.audit(task).status().taught_since


def test_a_multi_label_tasks_columns_follow_its_classes(task_with):
    lists = pl.when(ROW % 2 == 0).then(pl.lit('["late", "bag"]')).otherwise(pl.lit('["food"]'))
    project, _ = task_with(POSTS[:40], llm=lists, p=pl.lit(0.3), q=pl.lit(0.3), r=pl.lit(0.9))
    listed = project.add_task("Listed", ["late", "bag", "food"], multilabel=True)
    listed.use_predictions("llm")
    listed.remove_class("bag")
    assert listed.predictions_report().predicted == 40
    assert listed.counts() == {"late": 20, "food": 20}
    listed.add_class("bag")
    assert listed.counts()["bag"] == 20

    rated = project.add_task("Rated", ["late", "bag", "food"], multilabel=True)
    rated.use_predictions({"late": "p", "bag": "q", "food": "r"})
    rated.merge_class("bag", "late")
    rated.add_class("crew")
    assert rated.counts() == {"late": 0, "food": 40, "crew": 0}
    assert "It gives no post the class late or crew." in str(rated.predictions_report())


def test_a_draw_has_the_encoder_read_nothing_outside_the_pool(tmp_path, tiny, monkeypatch):
    read, post_vectors = [], Encoder.post_vectors

    def noting(self, texts, *arguments, **options):
        read.extend(texts)
        return post_vectors(self, texts, *arguments, **options)

    monkeypatch.setattr(Encoder, "post_vectors", noting)
    with Project(tmp_path / "town.hubbub", encoder=str(tiny)) as project:
        project.add_posts(POSTS[:600].with_columns(early=ROW < 200), text="text")
        pool = Filter(columns={"early": ["true"]})
        task = project.add_task("Opinion", CLASSES, where=pool, accurate=True)
        task.use_predictions("meant")
        project.audit().draw(20)
    assert read and set(read) <= set(POSTS["text"][:200])
