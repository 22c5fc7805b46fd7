import sqlite3

import numpy as np
import polars as pl
import pytest

from hubbub import HubbubError, Project
from hubbub.project import listing
from hubbub.project.audit.coders import answers
from hubbub.project.demo import demo_posts
from hubbub.store.filters import Filter

VOTE = "2025-03-21"


@pytest.fixture
def meant(project):
    """The class that each post was written as, by the first of its duplicates."""
    return lambda post: project.posts.column("meant")[int(project.posts.groups[post])]


@pytest.fixture
def cascade(project, meant):
    """Opinion or other, then for or against; and what a perfect coder says at each stage."""
    top = project.add_task("Kind", ["opinion", "other"])
    top.import_words({"opinion": ["#ScrapTheCharge", "#CleanAirNow"], "other": ["published"]})
    side = project.add_task("Side", ["against", "for"], where=Filter(classes={"Kind": "opinion"}))
    side.import_words({"against": ["afford", "scam"], "for": ["cleaner", "safer"]})

    def coder(question):
        said = meant(question.post)
        return "opinion" if question.task == "Kind" and said != "other" else said

    return side, coder


def label(audit, coder, most=10**6, **options):
    """Answer up to `most` questions, and return them."""
    asked = []
    while len(asked) < most and (question := audit.next_post(**options)):
        audit.answer(question.post, coder(question))
        asked.append(question)
    return asked


@pytest.fixture
def audit(project, task, meant):
    audit = project.audit(task)
    audit.draw(80, seed=1)
    with project.store.writing():
        label(audit, lambda question: meant(question.post))
    return audit


def true_shares(project, classes, rows=slice(None)):
    truth = project.posts.column("meant").gather(project.posts.groups).to_numpy()[rows]
    counts = np.array([(truth == name).sum() for name in classes])
    return counts / counts.sum()


def covers(table, truth):
    return ((table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy())).all()


def test_counts_are_marked_uncorrected_until_a_batch_is_whole(project, task, meant):
    before = project.shares(task)
    assert before["posts"].to_list() == list(task.counts().values())
    assert not before["corrected"].any()
    assert before["low"].null_count() == 3
    audit = project.audit(task)
    assert audit.draw(60, seed=1) == 60
    label(audit, lambda question: meant(question.post), 59)
    assert project.shares(task).equals(before)
    with pytest.raises(HubbubError, match="1 of its 60"):
        audit.accuracy()
    with pytest.raises(HubbubError, match="still need an answer"):
        audit.draw(10)
    label(audit, lambda question: meant(question.post))
    after = project.shares(task)
    assert after["corrected"].all()
    assert after.select("denominator", "of", "labels").row(0) == (1500, "all posts", 60)
    assert after["estimate"].sum() == pytest.approx(1)
    assert covers(after, true_shares(project, task.classes))


def test_a_census_of_a_cascade_gives_the_exact_figures(project, cascade, meant):
    side, coder = cascade
    early = Filter(until="2025-03-05")
    side.parent.set_pool(early)
    rows = np.flatnonzero(project.matching(early))
    audit = project.audit(side)
    assert audit.draw(5000) == len(set(project.posts.groups[rows]))
    with project.store.writing():  # One sync, not hundreds.
        asked = label(audit, coder)
    assert {meant(each.post) for each in asked if each.task == "Side"} == {"against", "for"}
    table = project.shares(side)
    for column in ("estimate", "low", "high"):
        assert table[column].to_list() == pytest.approx(true_shares(project, side.classes, rows))
    truth = np.array([meant(row) for row in rows])
    assert table["denominator"][0] == (truth != "other").sum()
    assert table["of"][0] == "posts before 5 Mar 2025 (UTC), Kind is opinion"
    # Recall is end to end: what the first stage rejected counts as missed.
    found = side.state().assigned[project.posts.groups[rows]] == 0
    against = audit.accuracy().row(0, named=True)
    assert against["recall"] == pytest.approx(found[truth == "against"].mean())
    assert against["precision"] == pytest.approx((truth[found] == "against").mean())
    side.label_word("tax", "against")
    assert audit.draw(10) == 0  # Nothing is left, but the newer model is measured.
    assert not audit.accuracy()["taught_since"].any()
    texts = project.shares(side, count="texts")
    firsts = np.unique(project.posts.groups[rows])
    assert texts["estimate"].to_list() == pytest.approx(true_shares(project, side.classes, firsts))


def test_a_taught_post_can_be_drawn_and_a_drawn_one_is_never_taught_or_shown(project, task, meant):
    taught = task.next_posts(30)
    for post in taught:
        task.label_post(post, meant(post))
    project.audit(task).draw(700)
    drawn = project.collection.audited()
    hidden = project.posts.with_duplicates(drawn)
    assert hidden[taught].any()
    for post in np.array(taught)[~hidden[taught]][:3].tolist():
        task.label_post(post, "other" if meant(post) != "other" else "for")
    assert not hidden[[post for post, *_ in task.doubts(30)]].any()
    assert not hidden[listing.answered(task.teaching, None, 100, []).posts].any()
    assert not project.posts.with_duplicates(drawn)[task.next_posts(50)].any()
    copy = next(row for row in range(1500) if project.posts.groups[row] in set(drawn) - {row})
    with pytest.raises(HubbubError, match="audit"):
        project.add_task("Another", ["a", "b"]).label_post(copy, "a")
    project.erase(posts=[int(project.posts.groups[copy])])
    assert project.posts.with_duplicates(project.collection.audited())[copy]


def test_later_teaching_moves_no_figure_and_is_owned_up_to(project, task, audit):
    shares, accuracy = project.shares(task), audit.accuracy()
    for post in task.next_posts(20):
        task.label_post(post, "other")
    assert project.shares(task).equals(shares)
    assert audit.accuracy().drop("taught_since").equals(accuracy.drop("taught_since"))
    assert [accuracy["taught_since"][0], audit.accuracy()["taught_since"][0]] == [False, True]


def test_cant_tell_is_an_outcome_and_undo_appends(project, task, audit):
    post = audit.undo()
    assert audit.next_post().post == post
    audit.answer(post, None)
    assert audit.next_post() is None
    table = project.shares(task)
    assert table["class"].to_list() == ["against", "for", "other", "can't tell"]
    assert table["estimate"].sum() == pytest.approx(1)
    assert answers(project.tree, [1]).select("post", "label", "who").row(-1) == (
        post,
        "can't tell",
        "first",
    )
    assert project.store.value("SELECT count(*) FROM audit_answers") == 82
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        project.store.write("DELETE FROM audit_answers")
    with pytest.raises(HubbubError, match="not drawn"):
        audit.answer(
            next(row for row in range(1500) if row not in project.collection.audited()), "for"
        )


def test_a_batch_cut_short_is_the_smaller_batch(project, task, meant):
    audit, coder = project.audit(task), lambda question: meant(question.post)
    audit.draw(40)
    smaller = project.collection.audited()
    assert audit.cut_short() == 0
    assert audit.status().state == "none"
    audit.draw(400)
    label(audit, coder, 40)
    assert audit.cut_short() == 40
    assert project.collection.audited().tolist() == smaller.tolist()
    assert project.shares(task)["corrected"].all()


def test_added_posts_are_unaudited_until_a_top_up(project, task, audit, meant):
    before = project.shares(task)
    later = demo_posts(700, seed=5).with_columns(
        pl.col("time").dt.offset_by("3mo"), id="b" + pl.col("id")
    )
    project.add_posts(later, text="text", time="time", id="id", author="author")
    overall, months = project.shares(task), project.shares(task, by="month")
    assert overall.select("basis", "corrected", "unaudited").row(0) == (
        "partly audited",
        False,
        700,
    )
    assert (overall["high"] - overall["low"] > 700 / 2200).all()
    assert (months["corrected"] == (months["group"].dt.month() < 6)).all()
    assert months.filter(~pl.col("corrected"))["low"].is_null().all()
    assert project.shares(task, where=Filter(until="2025-05-01"))["low"].equals(before["low"])
    posts, of = audit.accuracy().select("posts", "of").row(0)
    assert (posts, of[:24]) == (1500, "all posts, less 700 that")
    assert 10 <= audit.labels_needed(0.12) <= 40

    audit.draw(40)
    assert project.shares(task).equals(overall)  # The top-up counts only once it is whole.
    assert (audit.status().state, audit.status().labels) == ("unfinished", 80)
    asked = label(audit, lambda question: meant(question.post))
    assert np.mean([each.post >= 1500 for each in asked]) > 0.6
    assert project.shares(task)["corrected"].all()
    assert covers(project.shares(task, confidence=0.999), true_shares(project, task.classes))


def test_groups_get_their_own_labels_and_a_top_up_narrows_one(project, task, audit, meant):
    def harbour():
        table = project.shares(task, by="district")
        assert table.unique("group")["denominator"].sum() == 1500
        return table.filter(group="Harbour")

    before, where = harbour(), Filter(columns={"district": "Harbour"})
    assert audit.labels_needed(0.1, by="district") > audit.labels_needed(0.1, where=where) > 0
    audit.draw(60, where=where)
    label(audit, lambda question: meant(question.post))
    after = harbour()
    assert after["labels"][0] == before["labels"][0] + 60
    assert (after["high"] - after["low"] < before["high"] - before["low"]).all()
    assert covers(after, true_shares(project, task.classes, project.matching(where)))
    hours = project.shares(task, by="hour", zone="Asia/Kolkata")
    assert hours["group"].dt.minute().max() == 0
    empty = hours.filter(basis="too few labels")
    assert len(empty)
    assert (empty["high"] - empty["low"]).mean() > 0.8


def test_a_difference_is_the_second_share_less_the_first(project, task, audit):
    sides = Filter(until=VOTE), Filter(since=VOTE)
    table = project.difference(task, *sides)
    before, after = (project.shares(task, where=side)["estimate"] for side in sides)
    assert table["estimate"].to_list() == pytest.approx((after - before).to_list())
    first, second = (true_shares(project, task.classes, project.matching(s)) for s in sides)
    assert covers(table, second - first)
    with pytest.raises(HubbubError, match="nothing to compare"):
        project.difference(task, Filter(until="2001-01-01"), sides[1])


def test_renaming_and_merging_keep_the_audit(project, task, audit):
    before = project.shares(task)
    task.rename_class("for", "in favour")
    assert project.shares(task)["low"].equals(before["low"])
    task.merge_class("in favour", "against")
    merged = project.shares(task)
    assert merged["corrected"].all()
    assert merged["estimate"][0] == pytest.approx(before["estimate"][:2].sum(), abs=0.04)
    assert audit.accuracy()["class"].to_list() == ["against", "other"]
    task.restore_class("in favour")
    assert project.shares(task)["low"].equals(before["low"])


def test_a_removed_class_has_only_its_own_posts_asked_again(project, task, audit, meant):
    task.remove_class("for")
    assert audit.status().state == "stale"
    assert not project.shares(task)["corrected"].any()
    assert {meant(each.post) for each in label(audit, lambda question: "other")} == {"for"}
    assert project.shares(task)["corrected"].all()
    assert audit.accuracy()["recall"].null_count() == 0


@pytest.mark.parametrize("change", ["define", "add"])
def test_changed_classes_make_the_audit_stale_unless_vouched_for(project, task, audit, change):
    if change == "define":
        task.define_class("for", "Welcomes the charge.")
    else:
        task.add_class("undecided")
    assert (audit.status().state, audit.status().left) == ("stale", 80)
    assert not project.shares(task)["corrected"].any()
    assert answers(project.tree, [1])["stale"].all()
    audit.keep_answers()
    assert project.shares(task)["corrected"].all()
    assert audit.accuracy()["class"].to_list() == task.classes


def test_a_task_added_below_is_asked_of_the_posts_already_drawn(project, task, audit, meant):
    tone = project.add_task("Tone", ["angry", "calm"], where=Filter(classes={"Opinion": "against"}))
    assert project.shares(task)["corrected"].all()
    asked = label(project.audit(tone), lambda question: "angry" if question.post % 3 else "calm")
    assert {(each.task, meant(each.post)) for each in asked} == {("Tone", "against")}
    assert project.shares(tone)["corrected"].all()
    with pytest.raises(HubbubError, match="had not been taught"):
        project.audit(tone).accuracy()


def test_a_parent_labelled_throughout_is_still_asked(project, cascade, meant):
    side, coder = cascade
    side.parent.set_pool(Filter(until="2025-03-05"))
    for post in np.flatnonzero(side.parent.pool()):
        side.parent.label_post(post, "other" if meant(post) == "other" else "opinion")
    audit = project.audit(side)
    audit.draw(20)
    assert [each.task for each in label(audit, coder)].count("Kind") == 20


def test_a_second_coder_works_blind_and_disagreements_are_settled(project, task, audit, meant):
    before = project.shares(task)
    second = project.audit(project.task(who="second"))
    assert second.next_post() is None
    assert audit.next_post(second=True) is None
    asked = label(second, lambda question: meant(question.post), 25, second=True)
    assert audit.agreement()["alpha"][0] == 1
    wrong = label(second, lambda question: None, 5, second=True)
    assert len({each.post for each in asked + wrong}) == 30
    agreement = audit.agreement().row(0, named=True)
    assert (agreement["posts"], agreement["agreed"], agreement["unsettled"]) == (30, 25, 5)
    assert 0.6 < agreement["alpha"] < 0.9
    disputed = audit.disagreements()[0]
    assert disputed.answers == {"first": meant(disputed.post), "second": "can't tell"}
    assert project.shares(task).equals(before)

    audit.settle(disputed.post, None)
    assert audit.disagreements()[0].settlement == "can't tell"
    assert audit.agreement().select("unsettled", "alpha").row(0) == (4, agreement["alpha"])
    assert "can't tell" in project.shares(task)["class"]
    counted = answers(project.tree, [1]).filter("counts")
    assert len(counted) == 80
    assert counted.filter(post=disputed.post)["kind"].to_list() == ["settle"]


def test_a_post_excluded_for_being_drawn_still_stands_for_its_like(project, task, meant):
    audit = project.audit(task)
    audit.draw(150, seed=4)
    lone = [post for post in audit.sheet().posts.tolist() if project.posts.copies[post] == 1]
    spam = [post for post in lone if meant(post) == "other"]
    with project.store.writing():
        for post in spam:
            project.exclude(post=post)
        asked = label(audit, lambda question: meant(question.post))
    assert len(spam) > 15
    assert len(asked) == 150
    table = project.shares(task)
    assert table["denominator"][0] == 1500 - len(spam)
    assert covers(table, true_shares(project, task.classes, project.matching()))


@pytest.mark.parametrize("by", ["search", "column"])
@pytest.mark.parametrize("top_up", [False, True])
def test_a_pool_narrowed_to_be_rid_of_drawn_posts_gives_no_bias(fresh, by, top_up):
    numbers = np.arange(6000)
    is_spam, is_north = numbers % 5 < 2, numbers % 3 > 0
    names = np.array([f"item{number}x" for number in numbers])
    fresh.add_posts(
        pl.DataFrame({"text": names, "name": names, "north": is_north.astype(int)}), text="text"
    )
    task = fresh.add_task("Kind", ["spam", "ham"])
    audit = fresh.audit(task)
    audit.draw(200, seed=3)
    drawn = audit.sheet().posts
    unwanted = names[drawn[is_spam[drawn]]]
    # A broad rule beside it, which owes nothing to the draw.
    columns, search = {"north": ["1"]}, " ".join(f"-{name}" for name in unwanted)
    if by == "column":
        columns, search = columns | {"name": np.setdiff1d(names, unwanted)}, ""
    task.set_pool(Filter(search=search, columns=columns))

    def coder(question):
        return "spam" if is_spam[question.post] else "ham"

    with fresh.store.writing():
        assert {each.post for each in label(audit, coder)} == set(drawn[is_north[drawn]])
    if top_up:
        audit.draw(100)
        with fresh.store.writing():
            label(audit, coder)
    spam, pool = fresh.shares(task).row(0, named=True), task.pool()
    assert (spam["basis"], spam["denominator"]) == ("audited", pool.sum())
    assert fresh.shares(task, by="north")["estimate"][0] == pytest.approx(spam["estimate"])
    assert 0.25 < spam["low"] < is_spam[pool].mean() < spam["high"]


def test_undrawn_posts_that_go_with_drawn_ones_may_be_of_any_class(fresh):
    numbers = np.arange(3000)
    texts = [f"item{number}x word{number // 6}x" for number in numbers]
    fresh.add_posts(pl.DataFrame({"text": texts}), text="text")
    task, is_spam = fresh.add_task("Kind", ["spam", "ham"]), numbers % 2 == 0
    audit = fresh.audit(task)
    audit.draw(200, seed=3)
    with fresh.store.writing():
        label(audit, lambda question: "spam" if is_spam[question.post] else "ham")
    drawn, before = audit.sheet().posts, fresh.shares(task).row(0, named=True)
    task.set_pool(Filter(search=" ".join(f"-word{n // 6}x" for n in drawn[is_spam[drawn]][:60])))
    after = fresh.shares(task).row(0, named=True)
    assert after["low"] < is_spam[task.pool()].mean() < after["high"]
    assert after["high"] - after["low"] > before["high"] - before["low"] + 0.04


def test_a_narrow_filter_from_before_the_draw_lets_nothing_stand_in(project, cascade):
    side, _ = cascade
    side.set_pool(Filter(search="-scam", classes={"Kind": "opinion"}))
    audit = project.audit(side)
    audit.draw(30, seed=1)
    assert not audit.level().frame.all()
    assert not audit.sheet().picked_out[side.id].any()


def test_a_file_excluded_after_the_draw_is_not_asked_about(project, task, meant):
    project.add_posts(pl.DataFrame({"text": [f"buy item {n} now" for n in range(500)]}))
    audit = project.audit(task)
    audit.draw(60, seed=1)
    project.exclude(file=2)
    asked = label(audit, lambda question: meant(question.post))
    assert 20 < len(asked) < 60
    assert project.shares(task).select("labels", "basis").row(0) == (len(asked), "audited")


def test_erasing_drawn_posts_widens_the_interval_for_their_like(project, task, meant):
    audit = project.audit(task)
    audit.draw(150, seed=4)
    spam = [post for post in audit.sheet().posts.tolist() if meant(post) == "other"]
    project.erase(posts=spam, duplicates=True)
    with project.store.writing():
        assert len(label(audit, lambda question: meant(question.post))) == 150 - len(spam)
    other = project.shares(task).row(2, named=True)
    assert other["high"] > true_shares(project, task.classes, project.matching())[2] > 0.1


def test_imported_labels_are_predictions_and_not_truth(project, made_up, meant):
    wrong = made_up.select(id="b" + pl.col("id"), text="text", meant="meant", llm=pl.lit("for"))
    with Project(project.path.with_name("llm"), encoder=None) as other:
        other.add_posts(wrong, text="text", id="id")
        task = other.add_task("Opinion", ["against", "for", "other"], method="nb")
        task.import_labels("llm")
        audit = other.audit(task)
        assert audit.draw(100, seed=1) == 100
        with other.store.writing():
            label(audit, lambda question: meant(question.post))
        assert covers(other.shares(task, confidence=0.999), true_shares(project, task.classes))
        with pytest.raises(HubbubError, match="had a teaching label"):
            audit.accuracy()


def test_a_model_is_not_judged_by_posts_that_its_teacher_had_seen(project, task, audit, meant):
    before = audit.accuracy()
    task.label_word("council", "other")
    audit.draw(10)
    label(audit, lambda question: meant(question.post))
    after = audit.accuracy()
    assert (before["labels"].sum(), after["labels"].sum()) == (80, 10)
    assert (after["f1_high"] - after["f1_low"] > before["f1_high"] - before["f1_low"]).all()
    assert project.shares(task)["labels"][0] == 90
    audit.draw(10)  # The same model, so both batches judge it.
    label(audit, lambda question: meant(question.post))
    assert audit.accuracy()["labels"].sum() == 20


def test_accuracy_names_the_model_that_it_measured(project, task, audit, meant):
    task.set_method("nb")
    assert audit.accuracy().select("model", "taught_since").row(0) == (
        "Hubbub's default classifier",
        True,
    )
    audit.draw(10, where=Filter(columns={"district": "Harbour"}))  # It can't speak for all posts.
    label(audit, lambda question: meant(question.post))
    assert audit.accuracy()["model"][0] == "Hubbub's default classifier"
    audit.draw(10)
    label(audit, lambda question: meant(question.post))
    model, taught_since, posts = audit.accuracy().select("model", "taught_since", "posts").row(0)
    assert ("“nb”" in model, taught_since, posts) == (True, False, 1500)


def test_stopping_early_keeps_every_answer_and_asks_for_the_gaps(project, task, meant):
    audit = project.audit(task)
    audit.draw(100)
    held = audit.sheet().posts[3:6].tolist()
    label(audit, lambda question: meant(question.post), 20, exclude=held)
    assert audit.cut_short() == 23
    assert audit.status().state == "unfinished"
    assert [each.post for each in label(audit, lambda question: meant(question.post))] == held
    assert project.shares(task)["labels"][0] == 23


def test_first_coders_who_meet_on_a_post_are_no_second_opinion(project, task):
    ana, ben = (project.audit(project.task(who=who)) for who in ("Ana", "Ben"))
    ana.draw(2)
    first, last = ana.next_post().post, ben.next_post().post
    ana.answer(first, "for")
    assert ana.next_post().post == last != first
    ben.answer(last, "for")
    ana.answer(last, "against")
    assert ana.agreement()["posts"][0] == 0
    assert answers(project.tree, [1])["counts"].to_list() == [True, True, False]
    assert project.audit(project.task(who="ana")).next_post(second=True).post == last


def test_a_double_coded_answer_stays_and_a_settlement_is_not_overruled_unawares(project, task):
    ana, ben = (project.audit(project.task(who=who)) for who in ("Ana", "Ben"))
    ana.draw(1)
    (question,) = label(ana, lambda question: "for")
    label(ben, lambda question: "against", second=True)
    with pytest.raises(HubbubError, match="two coders"):
        ana.undo()
    ana.settle(question.post, "other")
    with pytest.raises(HubbubError, match="Ana has already settled this post as other"):
        ben.settle(question.post, "against")
    ben.settle(question.post, "against", overrule=True)
    assert ana.disagreements()[0].settlements == {"Ana": "other", "Ben": "against"}
    assert ben.undo() == question.post
    assert ana.disagreements()[0].settlement == "other"


def test_bad_requests_are_explained(project, task):
    with pytest.raises(HubbubError, match="neither a period"):
        project.shares(task, by="fortnight")
    with pytest.raises(HubbubError, match="duplicates once"):
        project.shares(task, count="people")
    with pytest.raises(HubbubError, match="from 1 to"):
        project.audit(task).draw(0)
    with pytest.raises(HubbubError, match="nothing to draw"):
        project.audit(task).draw(10, where=Filter(search="zeppelin"))
    with pytest.raises(HubbubError, match="no labels yet"):
        project.shares(project.add_task("New", ["a", "b"]))
    assert project.shares(task, by="day", where=Filter(search="zeppelin")).is_empty()


def test_only_a_change_to_its_own_labels_makes_a_model_another(project, task, audit):
    post = task.next_posts(1)[0]
    task.skip_post(post)
    project.add_task("Elsewhere", ["a", "b"]).label_post(post, "a")
    assert not audit.status().taught_since
    task.undo()
    assert not audit.status().taught_since
    task.undo()  # The words that it was taught before the draw.
    assert audit.status().taught_since


def test_redo_gives_back_each_undo_until_another_answer(project, task, audit):
    before = answers(project.tree, [task.id]).select("post", "label")
    assert audit.redo() is None
    last, earlier = audit.undo(), audit.undo()
    assert project.audit(project.task("Opinion", who="another")).redo() is None
    assert [project.audit(task).redo() for _ in range(3)] == [earlier, last, None]
    assert answers(project.tree, [task.id]).select("post", "label").equals(before)
    audit.undo()
    audit.answer(audit.undo(), None)
    assert audit.redo() is None
