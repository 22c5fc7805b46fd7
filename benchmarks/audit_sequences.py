"""Seeded sequences of an analyst's actions on a real project, for benchmarks/audit_coverage.py.

Every post's true class is known, so whatever Hubbub then shows as audited can be checked.
"""

import shutil
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from hubbub import Filter, Project
from hubbub.project.audit import queue
from hubbub.project.figures.figures import Figures
from hubbub.store.audit_log import Said
from hubbub.text.tokens import words_of

OUTSIDE = "irrelevant"  # In a set that has this label, a task above rejects such posts.
RETWEETS = 300


@dataclass
class World:
    """A taught project to copy, and the truth about its posts and about a file still to add."""

    folder: Path
    later: pl.DataFrame
    classes: list[str]  # The task starts without the last, whose posts count as the first.
    truth: np.ndarray
    columns: dict[str, np.ndarray]


def make_world(table, folder):
    """`table` has `text`, `label`, `source` and `period`. Its rarest source is added later."""
    classes = [name for name, _ in Counter(table["label"]).most_common() if name != OUTSIDE]
    last = Counter(table["source"]).most_common()[-1][0]
    first, later = table.remove(source=last), table.filter(source=last)
    viral = first.filter(label=classes[-1]).head(1)
    first = pl.concat([first, *[viral] * RETWEETS])
    table = pl.concat([first, later]).with_columns(id=pl.int_range(pl.len()))
    with Project(folder / "whole", encoder=None) as whole:
        whole.add_posts(table, text="text", id="id")
        truth = table["label"].to_numpy()[whole.posts.groups]
    # As a vendor's or an LLM's are, its errors lean one way.
    random = np.random.default_rng(0)
    vendor = np.where(random.random(len(truth)) < 0.2, classes[1], truth)
    vendor = np.where(vendor == classes[-1], classes[0], vendor)
    has_label = (random.random(len(truth)) < 0.9) & (vendor != OUTSIDE)
    table = table.with_columns(vendor=pl.when(has_label).then(pl.Series(vendor.tolist())))
    columns = {name: table[name].to_numpy() for name in ("source", "period")}
    world = World(folder / "taught", table[len(first) :], classes, truth, columns)
    with Project(world.folder, encoder=None) as project:
        project.add_posts(table[: len(first)], text="text", id="id")
        below = Filter()
        if OUTSIDE in truth:
            project.add_task("Above", ["relevant", OUTSIDE], method="nb")
            below = Filter(classes={"Above": "relevant"})
        project.add_task("Task", classes[:-1], where=below, method="nb")
        analyst = Analyst(world, project, random)
        analyst.teach(200)
        analyst.task.label_post(len(first) - 1, classes[0])
        analyst.task.state()
    return world


class Analyst:
    def __init__(self, world, project, random):
        self.world, self.project, self.random = world, project, random
        self.task, self.audit = project.task("Task"), project.audit("Task")
        self.said = []  # At each draw, every post's class.

    def truth(self):
        truth, classes = self.world.truth[: len(self.project)], self.world.classes
        return np.where(np.isin(truth, [*self.task.classes, OUTSIDE]), truth, classes[0])

    def teach(self, size=60):
        truth, parent = self.truth(), self.task.parent
        free = np.flatnonzero(self.project.matching() & ~self.project.collection.hidden())
        with self.project.store.writing():
            for post in self.random.choice(free, size, replace=False).tolist():
                if parent:
                    parent.label_post(post, OUTSIDE if truth[post] == OUTSIDE else "relevant")
                if truth[post] != OUTSIDE:
                    self.task.label_post(post, truth[post])

    def teach_from_audit(self):
        """The rarest words of the audit posts that the model got wrong."""
        truth, assigned = self.truth(), self.task.state().assigned
        names, words = np.array(self.task.classes), {}
        texts = [words_of(text) for text in self.project.posts.texts.to_pylist()[::4]]
        counts = Counter(word for text in texts for word in text)
        for post in self.audit.sheet().posts.tolist():
            if truth[post] != OUTSIDE and names[assigned[post]] != truth[post]:
                own = [word for word in words_of(self.project.text(post)) if word.isalpha()]
                words |= dict.fromkeys(sorted(own, key=counts.__getitem__)[:1], truth[post])
        with self.project.store.writing():
            for word, label in list(words.items())[:40]:
                self.task.label_word(word, label)

    def import_labels(self):
        self.task.import_labels("vendor")

    def add_file(self):
        if len(self.project) < len(self.world.truth):
            self.project.add_posts(self.world.later, text="text", id="id")

    def add_class(self):
        if self.task.classes != self.world.classes:
            self.task.add_class(self.world.classes[-1])
            self.answer()

    def change_method(self):
        self.task.set_method("nb-sfe" if self.task.outline.method == "nb" else "nb")

    def draw(self, size, where=None):
        seed = int(self.random.integers(1 << 31))
        self.audit.draw(size, where=where, seed=seed)
        self.said.append(self.task.state().assigned[self.project.posts.groups])

    def answer(self, places=None):
        """Whatever is asked; or only the posts at these places in the queue."""
        truth, sheet = self.truth(), self.audit.sheet()
        waiting = sheet.posts[sheet.unfinished(sheet.final)]
        with self.project.store.writing():
            for post in (waiting if places is None else waiting[places]).tolist():
                for level in sheet.levels.values():
                    if level.id == self.task.id and truth[post] == OUTSIDE:
                        break
                    is_above = level.id != self.task.id and truth[post] != OUTSIDE
                    entry = level.outline.find("relevant" if is_above else truth[post])
                    queue.record(level, "answer", post, Said(entry.id), "coder")

    def audit_some(self, size=None, where=None):
        self.draw(size or int(self.random.choice([100, 200, 300])), where)
        self.answer()

    def audit_few(self):
        self.audit_some(20)

    def top_up(self):
        self.audit_some(int(self.random.choice([10, 40, 100])))

    def audit_one_source(self):
        sources = self.world.columns["source"][: len(self.project)]
        self.audit_some(150, Filter(columns={"source": str(self.random.choice(sources[:500]))}))

    def stop_early(self):
        """With a gap, which another page was holding."""
        self.draw(300)
        start, answered = self.random.integers(1, 10), self.random.integers(60, 150)
        self.answer(np.delete(np.arange(answered), np.arange(start, start + 6)))
        self.audit.cut_short()
        self.answer()

    def spam(self):
        """Draw, and give the drawn posts that look like spam: some of one class."""
        self.draw(200)
        sheet = self.audit.sheet()
        posts = sheet.posts[sheet.unfinished(sheet.final)]
        is_spam = self.truth()[posts] == self.world.classes[1]
        return posts[is_spam & (self.random.random(len(posts)) < 0.4)].tolist()

    def exclude_drawn(self):
        self.exclude(self.spam())

    def exclude_unseen(self):
        """By a list that owes nothing to the draw."""
        posts = np.flatnonzero(self.truth() == self.world.classes[1])
        self.exclude(self.random.choice(posts, min(100, len(posts)), replace=False).tolist())

    def exclude(self, posts):
        with self.project.store.writing():
            for post in posts:
                self.project.exclude(post=post)
        self.answer()

    def filter_out_drawn(self):
        """By the rarest word of each, after a broad rule."""
        texts = [words_of(text) for text in self.project.posts.texts.to_pylist()]
        counts = Counter(word for text in texts for word in text)
        words = [sorted(filter(str.isalpha, texts[post]), key=counts.get) for post in self.spam()]
        search = " ".join(f'-"{word}"' for word in ["you", *(own[0] for own in words if own)])
        self.task.set_pool(replace(self.task.where, search=search))
        self.answer()

    def erase_drawn(self):
        self.project.erase(posts=self.spam(), duplicates=True)
        self.answer()

    def at_random(self):
        steps = [self.teach, self.teach_from_audit, self.import_labels, self.add_file]
        steps += [self.add_class, self.change_method, self.top_up, self.audit_one_source]
        steps += [self.stop_early, self.exclude_drawn, self.exclude_unseen]
        chosen = [self.audit_some, *self.random.choice(steps, 4, replace=False)]
        for step in [*self.random.permutation(chosen), *[self.top_up] * self.random.integers(2)]:
            step()

    def checks(self):
        """(kind of figure, which one, whether its interval holds the truth, its width)."""
        truth, included = self.truth(), self.project.matching(self.task.outline.where)
        inside = included & (truth != OUTSIDE)
        figures = Figures(self.project.tree, self.task.id)
        for by in (None, "source", "period"):
            for row in figures.shares(by).filter(basis="audited").iter_rows(named=True):
                among = inside & (
                    by is None or self.world.columns[by][: len(truth)] == row["group"]
                )
                if among.any():
                    share = (truth[among] == row["class"]).mean()
                    name = by, row["group"], row["class"]
                    yield _check("groups" if by else "shares", name, share, row["low"], row["high"])
        if (trial := figures.trial) is None:
            return
        table, said = self.audit.accuracy(), self.said[trial.place]
        among = np.flatnonzero(trial.posts)
        assert table["posts"][0] == len(among)
        for position, row in enumerate(table.iter_rows(named=True)):
            put, real = said[among] == position, truth[among] == row["class"]
            sizes = {
                "precision": put.sum(),
                "recall": real.sum(),
                "f1": (put.sum() + real.sum()) / 2,
            }
            for name, size in sizes.items():
                if size and row[name] is not None:
                    limits = row[f"{name}_low"], row[f"{name}_high"]
                    yield _check(
                        "accuracy", (name, row["class"]), (put & real).sum() / size, *limits
                    )


def _check(kind, name, truth, low, high):
    return kind, str(name), bool(low - 1e-9 <= truth <= high + 1e-9), high - low


SEQUENCES = {
    "teach, audit, teach": "teach audit_some teach",
    "import noisy labels, audit": "import_labels audit_some",
    "audit, add the viral post's class, answer again": "audit_some add_class",
    "audit, teach from its posts, top up": "audit_some teach_from_audit top_up",
    "exclude drawn posts": "exclude_drawn",
    "audit, exclude by a list, top up": "audit_some exclude_unseen top_up",
    "erase drawn posts": "erase_drawn",
    "audit 20, then 150 of one source": "audit_few audit_one_source",
    "audit, add a file": "audit_some add_file",
    "audit, add a file, teach, top up": "audit_some add_file teach top_up",
    "audit, change the method, top up": "audit_some change_method top_up",
    "stop early with a gap": "stop_early",
    "five or six of these at random": "at_random",
    "narrow the pool to be rid of drawn posts": "filter_out_drawn",
}


def run(world, sequence, seed):
    copy = world.folder.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(world.folder, copy)
    with Project(copy) as project:
        analyst = Analyst(world, project, np.random.default_rng(seed))
        for step in SEQUENCES[sequence].split():
            getattr(analyst, step)()
        return list(analyst.checks())


def trials(world, sequence, runs):
    """A row for each figure shown as audited, in each run."""
    salt = list(SEQUENCES).index(sequence)
    rows = [row for seed in range(runs) for row in run(world, sequence, [salt, seed])]
    return pl.DataFrame(rows, ["kind", "figure", "covered", "width"], orient="row")
