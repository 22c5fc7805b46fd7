"""Weights, breakdowns, smoothing, outside models and regressions, through a real project."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.metrics import confusion_matrix

from hubbub import Filter, HubbubError, Project
from hubbub.project.demo import demo_posts

CLASSES = ["against", "for", "other"]


def made_up(size):
    """The outside model is wrong on a tenth of the posts, and in Harbour it leans against."""
    rng, posts = np.random.default_rng(0), demo_posts(size)
    wrong = pl.col("meant").replace(CLASSES, CLASSES[1:] + CLASSES[:1])
    leans = (pl.col("district") == "Harbour") & pl.Series(rng.random(size) < 0.3)
    llm = pl.when(leans).then(pl.lit("against")).when(pl.Series(rng.random(size) < 0.1))
    return posts.with_columns(
        llm=llm.then(wrong).otherwise("meant"), likes=np.minimum(rng.zipf(1.7, size) - 1, 50_000)
    )


def start(folder, posts):
    project = Project(folder / "town.hubbub", who="first", encoder=None)
    project.add_posts(posts, text="text", time="time", id="id", author="author")
    project.add_task("Opinion", CLASSES).use_predictions("llm", name="Big Model 2")
    return project


def answer_all(project, posts, size, **options):
    audit = project.audit("Opinion")
    audit.draw(size, seed=1, **options)
    with project.store.writing():
        while question := audit.next_post():
            audit.answer(question.post, posts["meant"][question.post])
    return audit


def as_answered(project, posts):
    """A text's copies share its answer."""
    return posts.with_columns(meant=posts["meant"].gather(project.posts.groups))


@pytest.fixture(scope="module")
def census(tmp_path_factory):
    """Every post is audited, so every figure must be exact."""
    posts = made_up(400)
    with start(tmp_path_factory.mktemp("census"), posts) as project:
        answer_all(project, posts, 400)
        yield project, as_answered(project, posts)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    posts = made_up(3000)
    with start(tmp_path_factory.mktemp("study"), posts) as project:
        answer_all(project, posts, 250, weight="likes")
        yield project, as_answered(project, posts)


def against(shares):
    return shares.filter(pl.col("class") == "against")


IS_AGAINST = pl.col("meant") == "against"


def test_weights_and_authors_are_counted_within_each_group(census):
    project, posts = census
    by_likes = (IS_AGAINST * pl.col("likes")).sum() / pl.sum("likes")
    found = against(project.shares(by="district", weight="likes"))
    expected = dict(posts.group_by("district").agg(by_likes).rows())
    assert dict(found.select("group", "estimate").rows()) == pytest.approx(expected)
    assert found["of"][0] == "likes, summed over all posts"
    assert found["denominator"].sum() == posts["likes"].sum()

    each = posts.group_by("district", "author").agg(share=IS_AGAINST.mean())
    found = against(project.shares(by="district", count="authors"))
    expected = dict(each.group_by("district").agg(pl.mean("share")).rows())
    assert dict(found.select("group", "estimate").rows()) == pytest.approx(expected)
    assert found["denominator"].sum() == len(each)


def test_a_weighted_figure_says_which_posts_its_few_labels_are_among(tmp_path):
    posts = made_up(600).with_columns(likes=(pl.int_range(600) % 90 == 0).cast(int))
    with start(tmp_path, posts) as project:
        answer_all(project, posts, 60)
        labels = project.shares(weight="likes")["labels"][0]
        project.report(path := tmp_path / "report.html", weight="likes")
    assert 1 < labels < 60
    assert f"With {labels} audit labels among the posts with any likes" in path.read_text("utf-8")


def test_two_breakdowns_cross(census):
    project, posts = census
    found = against(project.shares(by=["week", "district"]))
    week = pl.col("time").dt.truncate("1w").alias("week")
    expected = posts.group_by(week, "district").agg(true=IS_AGAINST.mean(), size=pl.len())
    both = found.join(expected, on=["week", "district"])
    assert len(both) == len(expected) == found["group"].n_unique()
    assert both["estimate"].to_list() == pytest.approx(both["true"].to_list())
    assert (both["denominator"] == both["size"]).all()
    assert project.shares(by="week*district").equals(project.shares(by=["week", "district"]))


def test_weekdays_hours_and_ranges_come_in_order(census):
    project, posts = census
    local = posts["time"].dt.convert_time_zone("Asia/Tokyo")
    days = against(project.shares(by="weekday", zone="Asia/Tokyo"))
    assert days["group"][[0, 6]].to_list() == ["Monday", "Sunday"]
    assert days["denominator"].to_list() == np.bincount(local.dt.weekday())[1:].tolist()
    hours = against(project.shares(by="hour_of_day", zone="Asia/Tokyo"))
    assert hours["group"].to_list() == [f"{hour:02}:00" for hour in local.dt.hour().unique().sort()]
    ranges = against(project.shares(by="likes"))
    assert 3 <= len(ranges) <= 5 and ranges["group"][0] == "0"
    assert ranges["denominator"].min() > 10 and ranges["denominator"].sum() == 400
    own = against(project.shares(by="likes:10,1"))
    assert own["group"].to_list() == ["0", "1–9", "10 or more"]
    assert own["denominator"][2] == (posts["likes"] >= 10).sum()
    assert len(against(project.shares(by="values:likes"))) == posts["likes"].n_unique()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "district"}, "must hold amounts, but it has other values, such as '"),
        ({"weight": "nowhere"}, "no column 'nowhere'"),
        ({"weight": "likes", "count": "authors"}, "Either weigh"),
        ({"count": "people"}, "count is"),
        ({"by": ["day", "district", "llm"]}, "cross two"),
        ({"by": "likes:few"}, "Could not read the ranges"),
    ],
)
def test_bad_options_are_explained(census, options, message):
    with pytest.raises(HubbubError, match=message):
        census[0].shares(**options)


def test_a_draw_aimed_at_likes_takes_the_most_liked_and_can_still_reach_all(study):
    project, posts = study
    assert project.collection.hidden()[posts["likes"].arg_sort(descending=True)[:5]].all()
    assert project.audit().status().unaudited == 0
    found = against(project.shares(weight="likes")).row(0, named=True)
    truth = posts.filter(IS_AGAINST)["likes"].sum() / posts["likes"].sum()
    assert found["low"] <= truth <= found["high"] < found["low"] + 0.1


def test_smoothing_is_narrower_and_says_what_it_is(study, tmp_path):
    project, posts = study
    own, smooth = (against(project.shares(by="day", smooth=flag)) for flag in (False, True))
    truth = posts.group_by(pl.col("time").dt.date()).agg(IS_AGAINST.mean()).sort("time")["meant"]
    assert (smooth["high"] - smooth["low"]).mean() < 0.7 * (own["high"] - own["low"]).mean()
    assert ((smooth["low"] <= truth) & (truth <= smooth["high"])).mean() > 0.9
    assert smooth["basis"].mode().to_list() == ["smoothed: holds on average"]
    assert project.shares(smooth=True).equals(project.shares())
    project.report(tmp_path / "r.html", by=["day", ["week", "district"]], smooth=True)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "hold on average over the days, not for each" in page and "by week and district" in page
    assert "aimed also at shares of likes" in page and "the outside model “Big Model 2”" in page


def test_hubbubs_own_model_is_measured_only_where_it_never_saw_the_outside_label(study, tmp_path):
    with pytest.raises(HubbubError, match="learnt the outside label of every one"):
        study[0].audit().accuracy(own=True)
    posts = made_up(900).with_columns(llm=pl.when(pl.int_range(900) < 400).then("llm"))
    with start(tmp_path, posts) as project:
        audit = answer_all(project, posts, 100)
        outside, own = audit.accuracy(), audit.accuracy(own=True)
        unseen = project.posts.groups >= 400
        assert (outside["posts"][0], own["posts"][0]) == (900, unseen.sum())
        assert own["labels"].sum() == unseen[audit.sheet().posts].sum()
        assert "outside model" not in own["model"][0]
        project.export_replication(tmp_path / "study")
        project.report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"over the {unseen.sum()} posts whose outside label it never saw" in page


def test_the_outside_model_is_measured(study):
    audit = study[0].audit()
    outside = audit.accuracy()
    assert outside["model"][0] == "the outside model “Big Model 2”"
    matrix = audit.confusion()
    precision = pl.col("posts").filter(pl.col("actual") == pl.col("predicted")) / pl.sum("posts")
    found = matrix.group_by("predicted", maintain_order=True).agg(precision.first())["posts"]
    assert found.to_list() == pytest.approx(outside["precision"].to_list(), abs=0.003)
    cells = audit.judged_posts().group_by("actual", "predicted").len()
    assert set(cells.rows()) == set(matrix.filter(pl.col("labels") > 0)[:, [0, 1, 4]].rows())


def test_the_confusion_matrix_of_a_census_is_scikit_learns(census):
    project, posts = census
    said = posts["llm"].gather(project.posts.groups)
    expected = confusion_matrix(posts["meant"], said, labels=CLASSES)
    assert project.audit().confusion()["posts"].to_list() == expected.ravel().tolist()


def test_changing_the_column_cannot_touch_a_drawn_audit(tmp_path):
    posts = made_up(800)
    with start(tmp_path, posts) as project:
        audit = answer_all(project, posts, 80)
        shares, accuracy = project.shares(by="district"), audit.accuracy()["f1"]
        assert not audit.status().taught_since
        project.add_columns(posts.select("id", llm="meant"), on="id")
        assert project.task().counts()["for"] == (posts["meant"] == "for").sum()
        assert project.shares(by="district").equals(shares)
        assert audit.accuracy()["f1"].equals(accuracy) and audit.status().taught_since
        answer_all(project, posts, 40)  # Only these can measure the new column.
        assert audit.accuracy()["labels"].sum() == 40


def test_predictions_for_new_posts_are_no_new_model(tmp_path):
    posts = made_up(800)
    with start(tmp_path, posts[:600]) as project:
        audit = answer_all(project, posts, 80)
        project.add_posts(posts[600:], text="text", time="time", id="id", author="author")
        assert not audit.status().taught_since
        smooth = against(project.shares(by="district", smooth=True))
        assert (smooth["basis"] == "partly audited").all()
        assert (smooth["high"] - smooth["low"] > smooth["unaudited"] / smooth["denominator"]).all()
        assert (
            "no chance of being drawn are left out" in project.regress(None, "for ~ hour").methods
        )


@pytest.mark.parametrize("family", ["logistic", "linear"])
def test_a_regression_on_a_census_is_statsmodelss(census, family):
    project, posts = census
    found = project.regress(
        "Opinion", "against ~ district + hour + log1p(likes)", family=family, cluster="author"
    )
    frame = posts.with_columns(y=IS_AGAINST.cast(int), hour=pl.col("time").dt.hour()).to_pandas()
    kind = sm.families.Binomial() if family == "logistic" else sm.families.Gaussian()
    reference = smf.glm("y ~ district + hour + np.log1p(likes)", frame, family=kind).fit(
        cov_type="cluster", cov_kwds={"groups": frame["author"].factorize()[0]}
    )
    assert found["term"].to_list() == [name.removeprefix("np.") for name in reference.params.index]
    assert found["estimate"].to_list() == pytest.approx(reference.params.tolist(), abs=1e-5)
    assert found["se"].to_list() == pytest.approx(reference.bse.tolist(), rel=0.02)


def test_a_regression_has_a_plot_and_methods(study, tmp_path):
    project, _ = study
    found = project.regress("Opinion", "against ~ district + hour", cluster="author")
    assert found.columns == ["term", "estimate", "se", "low", "high", "p_value", "basis"]
    for words in ("logistic regression of “against”", "Big Model 2", "250 randomly", "by author"):
        assert words in found.methods
    found.save_chart(tmp_path / "plot.svg")
    assert "district: " in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    remarks = project.report(tmp_path / "r.html", regress="against ~ district", anonymous=True)
    assert not remarks and "Odds ratio" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("against ~ author", {}, r"Too few audit labels in [\d,]+ levels of author: \w+ has 0"),
        ("against ~ llm * weekday * district", {}, "Too few audit labels in .* of .* × "),
        ("against ~ distrct", {}, "Did you mean 'district'"),
        ("angry ~ district", {}, "has no class 'angry'"),
        ("district", {}, "A formula is a class"),
        ("against ~ hour", {"family": "probit"}, "family is"),
        ("against ~ hour", {"cluster": "year"}, "can't cluster"),
        ("against ~ hour", {"where": Filter(search="zzzz")}, "speaks for no posts"),
    ],
)
def test_a_regression_that_cannot_be_fitted_says_why(study, formula, options, message):
    with pytest.raises(HubbubError, match=message):
        study[0].regress("Opinion", formula, **options)


def test_a_level_with_none_of_the_class_has_no_log_odds(census):
    with pytest.raises(HubbubError, match=r"too few labels for meant.*no bound"):
        census[0].regress("Opinion", "against ~ meant")


def test_a_regression_needs_an_audit(project, task):
    with pytest.raises(HubbubError, match="needs a finished audit"):
        project.regress(task, "against ~ district")


def test_the_labels_needed_for_a_weighted_share_are_about_right(tmp_path):
    # A coin decides each class, so that no model can learn it from the words.
    rng = np.random.default_rng(1)
    posts = made_up(2500).with_columns(meant=rng.choice(CLASSES, 2500), likes=rng.zipf(2, 2500))
    with start(tmp_path, posts) as project:
        audit = answer_all(project, posts, 100)
        assert "not aimed at likes" in project.report(tmp_path / "r.html", weight="likes")[-1]
        answer_all(project, posts, audit.labels_needed(0.05, weight="likes"), weight="likes")
        found = project.shares(weight="likes")
        assert ((found["high"] - found["low"]) / 2).max() == pytest.approx(0.05, rel=0.25)


def test_a_level_with_next_to_none_of_the_class_gets_a_caution(fresh):
    rng = np.random.default_rng(0)
    topic = np.array(["a", "b", "c"])[np.arange(600) % 3]
    truth = np.where((rng.random(600) < 0.4) & (topic != "c"), "yes", "no")
    said = np.where((topic == "c") & (rng.random(600) < 0.1), "yes", truth)
    texts = [" ".join(rng.choice(list("abcdefghij"), 12)) + f" w{n}" for n in range(600)]
    fresh.add_posts(pl.DataFrame({"text": texts, "topic": topic, "llm": said}), text="text")
    fresh.add_task("Kind", ["yes", "no"]).use_predictions("llm")
    audit = fresh.audit()
    audit.draw(120, seed=5)
    with fresh.store.writing():
        while question := audit.next_post():
            audit.answer(question.post, str(truth[question.post]))
    found = fresh.regress("Kind", "yes ~ topic")
    assert found["se"][2] > 2
    assert found["basis"].to_list() == ["audited", "audited", "too few labels"]
    assert "too few labels to say anything of topic[T.c]:" in found.exhibit.cautions[0]
    assert not fresh.regress("Kind", "yes ~ topic", family="linear").exhibit.cautions


def test_an_author_is_one_person_however_the_name_is_written(tmp_path):
    posts = made_up(400)
    shouted = pl.when(pl.int_range(pl.len()) % 2 == 0).then(
        "@" + pl.col("author").str.to_uppercase()
    )
    found = []
    for name, table in [
        ("a", posts),
        ("b", posts.with_columns(author=shouted.otherwise("author"))),
    ]:
        with start(tmp_path / name, table) as project:
            project.exclude(author=posts["author"][0])
            answer_all(project, posts, 150)
            fitted = project.regress("Opinion", "against ~ hour", cluster="author")
            shares = pl.concat([project.shares(count="authors"), project.shares(by="author")])
            found.append((shares.drop("group"), fitted, project.matching().sum()))
            hers = Filter(columns={"author": [posts["author"][1].title()]})
            is_hers = (posts["author"] == posts["author"][1]).to_list()
            assert project.matching(hers).tolist() == is_hers
            task = project.add_task("Hers", CLASSES, where=hers)
            task.label_word("scam", "against")
            later = table.with_columns(pl.col("author").str.to_titlecase())
            said = project.freeze("Hers", task).results(later["text"], later)
            assert said["prediction"].is_not_null().to_list() == is_hers
    assert found[0][0].equals(found[1][0]) and found[0][1].equals(found[1][1])
    assert found[0][2] == found[1][2] == (posts["author"] != posts["author"][0]).sum()


def test_spaces_round_a_cell_make_no_other_group(tmp_path):
    posts = made_up(300)
    padded = pl.when(pl.int_range(pl.len()) % 3 == 0).then(pl.col("district") + " ")
    with start(tmp_path, posts.with_columns(district=padded.otherwise("district"))) as project:
        assert set(project.shares(by="district")["group"]) == set(posts["district"])
        harbour = Filter(columns={"district": ["Harbour"]})
        assert project.matching(harbour).tolist() == (posts["district"] == "Harbour").to_list()
