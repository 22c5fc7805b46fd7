"""Random imports, corrections, labels, marks, exclusions, erasures, audits, freezes and exports.

After each, the project must hold what a few dictionaries say that it should, and nothing erased.
"""

import json
import random
import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
import pytest

from hubbub import HubbubError, Project
from hubbub.project.audit.coders import answers

AUTHORS = [f"zq{name}" for name in ("ann", "bob", "cyd", "dee", "eve", "fay", "gus", "hal")]
CLASSES = ["red", "blue"]
SHAPES = [  # What each kind of file calls the id, time, author and text.
    ("id", "time", "author", "text"),
    ("tweet_id", "date", "user", "body"),
    (None, "time", "author", "text"),
]


@dataclass(frozen=True)
class Post:
    number: int
    author: str
    words: str  # Posts with the same words are duplicates.
    original: "Post | None" = None

    @property
    def text(self):
        return f"RT @{self.original.author}: {self.words}" if self.original else self.words

    @property
    def time(self):
        return datetime(2024, 3, 14, 9, 1, 7) + timedelta(minutes=61 * self.number)

    @property
    def target(self):
        """The first of its words, which in a retweet is further on."""
        start = self.text.index(self.words)
        return [start, start + len(self.words.split()[0]), colour(self.text)]

    def row(self, shape, author_as=str):
        values = (str(10**12 + self.number), str(self.time), author_as(self.author), self.text)
        row = {name: value for name, value in zip(shape, values, strict=True) if name}
        return row | {"phone": f"tel{self.number:03}x"}


def all_posts(chance):
    posts = []
    for number in range(60):
        author, kind = chance.choice(AUTHORS), chance.random()
        written = [post for post in posts if "secret" in post.words and not post.original]
        if kind < 0.25 and written:
            original = chance.choice(written)
            posts.append(Post(number, author, original.words, original))
        else:
            words = "thanks" if kind > 0.8 else f"secret{number:03}x is {chance.choice(CLASSES)}"
            posts.append(Post(number, author, words))
    return posts


def colour(text):
    return "red" if text.endswith("red") else "blue"


class Study:
    """A project, beside a plain model of it."""

    def __init__(self, folder, seed):
        self.folder, self.chance = folder, random.Random(seed)
        self.everyone = all_posts(self.chance)
        self.project = Project(folder / "p.hubbub", who="first", encoder=None)
        self.project.add_task("Colour", CLASSES)
        self.project.add_targets("Targets", CLASSES)
        self.marking = random.Random(seed)  # Marks come between the other actions.
        self.marks = []  # The keys of the posts whose first word was marked, oldest first.
        self.rows = []  # By key: each row's post, or None once erased.
        self.notes = {}  # By post: its latest cell in the column "note".
        self.labels = {}  # By words.
        self.excluded_authors, self.excluded_words = set(), set()
        self.erased, self.erased_authors = set(), set()
        self.files, self.frozen = [], []
        self.answers = {}  # The audit's, by key.
        self.drawn = set()  # Keys: of the posts drawn, and of the copies that they then had.

    def living(self):
        return [key for key, post in enumerate(self.rows) if post]

    def words_of(self, keys):
        return {self.rows[key].words for key in keys if self.rows[key]}

    def standing_marks(self):
        return {self.rows[key].words: key for key in self.marks}

    def is_barred(self, post):
        return any(
            each and (each in self.erased or each.author in self.erased_authors)
            for each in (post, post.original)
        )

    def bring(self, path, shape, posts, notes):
        spelling = (
            self.chance.choice([str, str.upper, "@{}".format]) if self.erased_authors else str
        )
        rows = [
            post.row(shape, spelling if post.author in self.erased_authors else str)
            | {"note": note}
            for post, note in zip(posts, notes, strict=True)
        ]
        pl.DataFrame(rows).write_csv(path)
        names = dict(zip(("id", "time", "author", "text"), shape, strict=True))
        report = self.project.add_posts(path, **names | {"id": names["id"] or ""})
        size, taken = len(self.rows), set()
        for post, note in zip(posts, notes, strict=True):
            keys = [key for key in range(size) if self.rows[key] == post and key not in taken]
            if not keys and self.is_barred(post):
                continue
            if not keys:
                keys = [len(self.rows)]
                self.rows.append(post)
            taken.add(keys[0])
            self.notes[post] = note
        assert report.added == len(self.rows) - size
        assert report.read == report.added + report.repeated + report.erased

    # What can happen

    def import_new(self):
        shape = self.chance.choice(SHAPES)
        posts = self.chance.sample(self.everyone, self.chance.randint(3, 15))
        posts += posts[:1] * (bool(shape[0]) and self.chance.random() < 0.4)
        self.files.append((self.folder / f"{len(self.files)}.csv", shape, posts))
        self.import_again(self.files[-1])

    def import_again(self, file=None):
        path, shape, posts = file or self.chance.choice(self.files)
        posts = self.chance.sample(posts, len(posts))
        version = self.chance.randrange(1000)
        self.bring(path, shape, posts, [f"n{post.number}v{version}" for post in posts])

    def import_own_export(self):
        path = (
            self.folder / f"export{self.chance.random()}.{self.chance.choice(['csv', 'parquet'])}"
        )
        self.project.export(path)
        if self.chance.random() < 0.5:
            self.erase_post()
        report = self.project.add_posts(path)
        assert (report.added, report.changes) == (0, [])
        with pytest.raises(HubbubError, match="inputs"):
            self.project.export(path)

    def change_zone_and_back(self):
        file = self.chance.choice([each["file"] for each in self.project.imports()])
        self.project.change_import(file, zone="Asia/Tokyo")
        self.project.change_import(file, zone="UTC")

    def add_columns(self):
        posts = {self.rows[key] for key in self.chance.sample(self.living(), 1)}
        rows = [{"phone": post.row(SHAPES[0])["phone"], "note": "joined"} for post in posts]
        self.project.add_columns(pl.DataFrame(rows), on="phone")
        self.notes |= dict.fromkeys(posts, "joined")

    def label(self):
        key, name = self.chance.choice(self.living()), self.chance.choice(CLASSES)
        if self.project.collection.hidden()[key]:
            with pytest.raises(HubbubError, match="audit"):
                self.project.task().label_post(key, name)
            return
        assert self.rows[key].words not in self.words_of(self.drawn)
        self.project.task().label_post(key, name)
        self.labels[self.rows[key].words] = name

    def mark(self):
        post = self.rows[key := self.marking.choice(self.living())]
        if self.project.collection.hidden()[key]:
            with pytest.raises(HubbubError, match="audit"):
                self.project.targets().mark(key, [post.target])
            return
        self.project.targets().mark(key, [post.target])
        self.marks.append(key)

    def audit(self):
        """Finish any batch that is open; or draw one, and perhaps leave it half answered."""
        audit, most = self.project.audit(), 100
        if not audit.status().left:
            try:
                audit.draw(self.chance.choice([3, 6, 100]), seed=1)
            except HubbubError as error:
                assert "There is nothing" in str(error)
            most = self.chance.choice([2, 100])
            words = self.words_of(audit.sheet().posts)
            self.drawn |= {key for key in self.living() if self.rows[key].words in words}
        while most and (question := audit.next_post()):
            self.answers[question.post] = colour(question.text)
            audit.answer(question.post, self.answers[question.post])
            most -= 1

    def exclude(self):
        post = self.rows[key := self.chance.choice(self.living())]
        if self.chance.random() < 0.5:
            self.project.exclude(post=key)
            self.excluded_words.add(post.words)
        else:
            self.project.exclude(author=post.author)
            self.excluded_authors.add(post.author)

    def erase_post(self):
        post = self.rows[key := self.chance.choice(self.living())]
        duplicates = self.chance.random() < 0.5
        going = {each for each in self.rows if each and each.words == post.words}
        self.erase(going if duplicates else {post}, posts=[key], duplicates=duplicates)

    def erase_author(self):
        name, duplicates = (
            self.rows[self.chance.choice(self.living())].author,
            self.chance.random() < 0.5,
        )
        here = set(filter(None, self.rows))
        going = {post for post in here if post.author == name}
        going |= {p for p in here if duplicates and p.original and p.original.author == name}
        self.erased_authors.add(name)
        self.erase(going, authors=[f"@{name.title()}"], duplicates=duplicates)

    def erase(self, going, **wanted):
        rows = sum(post in going for post in self.rows)
        assert self.project.preview_erasure(**wanted).total == rows
        assert self.project.erase(**wanted) == rows
        self.erased |= going
        staying = [key for key in self.living() if self.rows[key] not in going]
        for key in self.standing_marks().values():  # A mark passes to a copy, or else a retweet.
            heirs = [each for each in staying if self.rows[each].words == self.rows[key].words]
            heirs.sort(key=lambda each: self.rows[each].text != self.rows[key].text)
            self.marks += [] if key in staying else heirs[:1]
        self.marks = [key for key in self.marks if key in staying]
        self.rows = [None if post in going else post for post in self.rows]
        left = {post.words for post in self.rows if post}
        self.excluded_words &= left
        self.labels = {words: name for words, name in self.labels.items() if words in left}

    def freeze(self):
        if self.labels and self.project.matching().any():
            self.frozen.append(f"model {len(self.frozen)}")
            self.project.freeze(self.frozen[-1], "Colour")
            if self.marks:
                self.project.freeze(f"tagger {len(self.frozen)}", "Targets")

    def reopen(self):
        self.project.close()
        if self.chance.random() < 0.5:
            shutil.rmtree(self.project.path / "cache", ignore_errors=True)
        self.project = Project(self.project.path, who="first")

    # What must be true

    def check(self, everything_in):
        project, keys = self.project, self.living()
        posts = [self.rows[key] for key in keys]
        out = project.to_frame()
        assert out["text"].to_list() == [post.text for post in posts]
        assert out["phone"].to_list() == [post.row(SHAPES[0])["phone"] for post in posts]
        assert project.posts.times.dt.replace_time_zone(None).gather(keys).to_list() == [
            post.time for post in posts
        ]
        assert out["Colour_label"].to_list() == [self.labels.get(post.words) for post in posts]
        for post in set(posts):  # Of a post's rows, the latest file corrected at least one.
            assert self.notes[post] in set(out["note"].filter([each == post for each in posts]))

        counted = [
            key
            for key, post in zip(keys, posts, strict=True)
            if self.rows.index(post) == key
            and post.author not in self.excluded_authors
            and post.words not in self.excluded_words
        ]
        assert project.matching().nonzero()[0].tolist() == counted
        assert sum(project.task().counts().values()) == len(counted) or not self.labels

        self.check_audit(counted)
        self.check_targets(counted)

        held, shown = everything_in(project), " ".join(f"{p.author} {p.text}" for p in posts)
        secrets = [f"tel{post.number:03}x" for post in self.erased] + list(self.erased_authors)
        secrets += [post.words.split()[0] for post in self.erased if "secret" in post.words]
        assert [each for each in secrets if each not in shown and each.encode() in held] == []
        for name in self.frozen:
            assert project.frozen(name).predict(["it is red"])[0] in CLASSES

    def check_targets(self, counted):
        targets, marks = self.project.targets(), self.standing_marks()
        given = {
            post: json.loads(spans) for post, spans in targets.labels()["post", "label"].rows()
        }
        assert given == {key: [self.rows[key].target] for key in marks.values()}
        if not marks:
            return
        found = {}
        for row in targets.mentions().iter_rows(named=True):
            assert row["post"] in counted
            assert self.rows[row["post"]].text[row["start"] : row["end"]] == row["text"]
            found.setdefault(row["post"], []).append([row["start"], row["end"], row["label"]])
        for key in counted:  # Copies and retweets carry the mark, at their own offsets.
            assert self.rows[key].words not in marks or found[key] == [self.rows[key].target]

    def check_audit(self, counted):
        project = self.project
        given = answers(project.tree, [project.task().id]).select("post", "label")
        assert dict(given.rows()) == {k: said for k, said in self.answers.items() if self.rows[k]}
        hidden, words = project.collection.hidden(), self.words_of(self.drawn)
        assert all(hidden[key] for key in self.living() if self.rows[key].words in words)
        if not (counted and project.audit().status().as_of):
            return
        red = project.shares().row(0, named=True)
        assert red["denominator"] == len(counted)
        if red["low"] is not None and red["high"] - red["low"] < 1e-6:  # It claims a census.
            truth = [colour(self.rows[key].text) == "red" for key in counted]
            assert red["estimate"] == pytest.approx(sum(truth) / len(truth))


ACTIONS = ["import_new"] * 4 + ["label"] * 3 + ["import_again"] * 2 + ["audit"] * 4
ACTIONS += ["import_own_export", "change_zone_and_back", "add_columns", "exclude"]
ACTIONS += ["erase_post", "erase_author", "freeze", "reopen"]


@pytest.mark.parametrize("seed", [0, 1, 16, 17, 25, 34, 142])
def test_any_sequence_keeps_every_promise(tmp_path, everything_in, seed):
    study, done = Study(tmp_path, seed), []
    try:
        for _ in range(25):
            done.append(study.chance.choice(ACTIONS) if len(study.living()) > 3 else "import_new")
            getattr(study, done[-1])()
            if study.living() and study.marking.random() < 0.4:
                done.append("mark")
                study.mark()
            study.check(everything_in)
    except AssertionError as error:
        error.add_note(f"after {done}")
        raise
    finally:
        study.project.close()
