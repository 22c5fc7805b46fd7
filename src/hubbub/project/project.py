"""A project: a folder of posts, and of everything that people have said about them."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from hubbub.arguments import checked
from hubbub.bulk.cascade import Cascade
from hubbub.files.cells import stack
from hubbub.files.writers.outputs import Written
from hubbub.files.writers.table import write_table
from hubbub.models.methods import DEFAULT_METHOD, encoder_of, method_named
from hubbub.progress import Progress, quietly
from hubbub.project import erasure, explore, importing, listing
from hubbub.project.askers import languages_of, set_languages
from hubbub.project.collection import Collection, steady
from hubbub.project.drift import Drift, drift
from hubbub.project.encoders import REMEMBERED, choose_encoder
from hubbub.project.frozen import freeze
from hubbub.project.labels import exchange
from hubbub.project.targets.task import SENTIMENTS, TargetTask
from hubbub.project.task import Task
from hubbub.project.tree import Tree
from hubbub.store import editing, exclusions, frozen, periods, restoring
from hubbub.store.database import Store
from hubbub.store.editing import TaskPlan
from hubbub.store.erasure import Erasure
from hubbub.store.filters import Filter
from hubbub.store.folder import make_folder
from hubbub.store.history import ImportReport
from hubbub.store.joining import ColumnsReport
from hubbub.store.outline import find_task, named, read_outline, read_outlines
from hubbub.store.parts import seal_parts
from hubbub.store.posts import Posts

if TYPE_CHECKING:
    from hubbub.project.audit.audit import Audit
    from hubbub.project.reporting.exhibits.regression import RegressionTable
    from hubbub.project.status import TaskStatus
    from hubbub.project.themes import ProjectThemes

EVERYTHING = Filter()


@steady
@checked
class Project:
    """Opens the project at `path`, or starts one there. It can do whatever the workbench does.

    >>> project = Project("airline.hubbub")
    >>> project.add_posts("airline.csv")
    >>> task = project.add_task("Sentiment", ["negative", "neutral", "positive"])
    >>> task.label_word("delayed", "negative")
    >>> project.export("results.xlsx")

    `who` is recorded with each label. `encoder` is a sentence encoder's hub name or folder, "none"
    or "default"; the project remembers it. With `background`, teaching doesn't wait for the
    encoder. Several threads and processes can use one project at once.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        who: str | None = None,
        encoder: str | None = REMEMBERED,
        background: bool = False,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        make_folder(self.path)
        self.store = Store(self.path / "project.sqlite")
        self.who = who or getpass.getuser()
        with ExitStack() as on_failure:
            on_failure.callback(self.store.close)
            self.collection = Collection(
                self.store, choose_encoder(self.store, encoder), background
            )
            self.tree = Tree(self.collection)
            seal_parts(self.store)
            erasure.resume(self.tree)
            on_failure.pop_all()

    def __repr__(self) -> str:
        return f"<Project {self.name}: {len(self):,} posts, {len(self.tasks)} tasks>"

    def __len__(self) -> int:
        return len(self.posts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.tree.close()
        self.store.close()

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".hubbub")

    # Posts

    @property
    def posts(self) -> Posts:
        return self.collection.posts

    def text(self, post: int) -> str:
        return self.posts.text(post)

    def add_posts(
        self,
        source: Any,
        progress: Progress = quietly,
        *,
        keep_both: bool = False,
        **choices: str | bool | None,
    ) -> ImportReport:
        """Import a file, folder or data frame. Choices, such as `text="body"`, override guesses.

        A row that is a post already here corrects that post's cells. With `keep_both`, one that
        disagrees with it is kept beside it instead, as for a second coder's file.
        """
        return importing.add_posts(self.tree, source, choices, keep_both, progress)

    def imports(self) -> list[dict[str, Any]]:
        """Each import's report, with its number as `file` and how it was read. Newest first."""
        return importing.imports(self.tree)

    def change_import(self, file: int | str, **choices: str | bool | None) -> list[str]:
        """Read an import with another `text`, `time`, `id`, `author`, `zone` or order of dates.

        Name it by its number, from 1, or by its file's name. Labels stay. Returns what changed.
        """
        return importing.change_import(self.tree, file, choices)

    def add_columns(
        self,
        source: Any,
        on: str = "id",
        columns: Sequence[str] | None = None,
        **choices: str | bool | None,
    ) -> ColumnsReport:
        """Join a file's or frame's columns to the posts, and report gaps and unmatched ids.

        Its column `on` is matched with the posts' column of that name, or else with their ids.
        """
        return importing.add_columns(self.tree, source, on, columns, choices)

    def drift(self) -> list[Drift]:
        """For each task, how added posts that it has not been taught on compare with the rest."""
        return [found for task in self.tasks if (found := drift(task.teaching))]

    def exclude(
        self, *, post: int | None = None, author: str | None = None, file: int | str | None = None
    ) -> None:
        """Leave out of every pool an author, a post and its duplicates, or what an import added.

        Name an import by its number, from 1, or by its file's name. Exports keep the rows.
        """
        post = None if post is None else self.posts.checked(post)
        exclusions.exclude(self.store, author or None, post, file)

    def include(
        self, *, post: int | None = None, author: str | None = None, file: int | str | None = None
    ) -> None:
        """Take back an `exclude`."""
        post = None if post is None else self.posts.checked(post)
        exclusions.include(self.store, author, post, file)

    def preview_erasure(
        self, *, posts: Iterable[int] = (), authors: Iterable[str] = (), duplicates: bool = False
    ) -> Erasure:
        """Count what `erase` would take, and what it would leave. Changes nothing."""
        return erasure.preview(self.collection, posts, authors, duplicates)

    def erase(
        self,
        *,
        posts: Iterable[int] = (),
        authors: Iterable[str] = (),
        duplicates: bool | None = None,
    ) -> int:
        """Remove posts, or all of an author's, for good; their retweets too, with `duplicates`.

        Other people's retweets hold the same words. If you don't say, they stay, and it warns.
        """
        return erasure.erase(self.tree, posts, authors, duplicates)

    # Exploring

    def matching(self, where: Filter = EVERYTHING) -> np.ndarray:
        """A mask of the posts that meet a filter. Excluded posts never do."""
        return self.tree.matching(where)

    def search(self, where: Filter | str = EVERYTHING, n: int = 20, skip: int = 0) -> pl.DataFrame:
        """Matching texts, in a scattered order: post, text, time, author and copies."""
        where = Filter(search=where) if isinstance(where, str) else where
        return self.posts.table(listing.matching(self.tree, where, n, skip).posts)

    def timeline(self, where: Filter = EVERYTHING, period: str | None = None) -> pl.DataFrame:
        """Posts in each minute, hour, day, week, month or year, in the filter's time zone."""
        return periods.timeline(self.posts, self.matching(where), period, where.zone)

    def common_words(self, where: Filter = EVERYTHING, n: int = 20) -> pl.DataFrame:
        """The n commonest words, hashtags and handles."""
        return explore.common_words(self.posts, self.matching(where), n)

    def distinctive_words(
        self, where: Filter, among: Filter = EVERYTHING, n: int = 20
    ) -> pl.DataFrame:
        """The words that set some posts apart from the others."""
        chosen = self.matching(where)
        return explore.distinctive_words(self.posts, chosen, self.matching(among) & ~chosen, n)

    def repeated_texts(self, where: Filter = EVERYTHING, n: int = 10) -> pl.DataFrame:
        return listing.most_repeated(self.tree, where, n)

    def busiest_authors(self, where: Filter = EVERYTHING, n: int = 10) -> pl.DataFrame:
        return explore.busiest_authors(self.posts, self.matching(where), n)

    def common_values(self, column: str, where: Filter = EVERYTHING, n: int = 20) -> pl.DataFrame:
        return explore.common_values(self.posts.coded(column), self.matching(where), n)

    def themes(
        self,
        where: Filter | str = EVERYTHING,
        n: int = 20,
        seed: int = 0,
        *,
        progress: Progress = quietly,
    ) -> "ProjectThemes":
        """Sort the matching posts into n themes by what they say. See `find_themes`."""
        where = Filter(search=where) if isinstance(where, str) else where
        from hubbub.project.themes import ProjectThemes

        return ProjectThemes(self.tree, where, n, seed, progress, self.who)

    def languages(self, *, who: str | None = None) -> list[str] | None:
        """The codes of the languages that you read; None for any."""
        return languages_of(self.store, who or self.who)

    def set_languages(self, languages: Iterable[str] | None, *, who: str | None = None) -> None:
        """In every task, be asked only about posts in these, such as ["en", "es"]."""
        set_languages(self.collection, who or self.who, languages)

    # Tasks

    @property
    def tasks(self) -> list[Task]:
        """Those that classify posts. Each is followed by those below it."""
        return [task for task in self.all_tasks if isinstance(task, Task)]

    @property
    def target_tasks(self) -> list[TargetTask]:
        return [task for task in self.all_tasks if isinstance(task, TargetTask)]

    @property
    def all_tasks(self) -> list[Task | TargetTask]:
        return [self.task_numbered(each.id, self.who) for each in read_outlines(self.store)]

    def task_numbered(self, task_id: int, who: str) -> Any:
        kind = read_outline(self.store, task_id).kind
        return (TargetTask if kind == "targets" else Task)(self.tree, task_id, who)

    def task(self, name: "str | Task | None" = None, *, who: str | None = None) -> Task:
        """The task of this name; with no name, the only one."""
        if isinstance(name, Task):
            return name
        return Task(self.tree, find_task(self.store, name).id, who or self.who)

    def add_task(
        self,
        name: str,
        classes: Sequence[str] | Mapping[str, str],
        *,
        where: Filter = EVERYTHING,
        method: str = DEFAULT_METHOD,
        multilabel: bool = False,
        accurate: bool | None = None,
    ) -> Task:
        """`classes` are names, or {name: definition}. With `multilabel`, a post has any number.

        For a cascade, take a class of another task: `where=Filter(classes={"Relevance": "yes"})`.
        Unless `accurate` says otherwise, it is accurate if its pool has up to 100,000 texts.
        """
        encoder_of(method_named(method), self.collection.encoder, bool(accurate))
        plan = TaskPlan(name, classes, where, method, multilabel=multilabel, accurate=accurate)
        return Task(self.tree, self.tree.add_task(plan), self.who)

    def targets(self, name: str | None = None, *, who: str | None = None) -> TargetTask:
        """The task of targets of this name; with no name, the only one."""
        return TargetTask(self.tree, find_task(self.store, name, "targets").id, who or self.who)

    def add_targets(
        self,
        name: str,
        classes: Sequence[str] | Mapping[str, str] = SENTIMENTS,
        *,
        where: Filter = EVERYTHING,
    ) -> TargetTask:
        """Start a task that marks what each post praises or blames."""
        plan = TaskPlan(name, classes, where, kind="targets")
        return TargetTask(self.tree, self.tree.add_task(plan), self.who)

    def restore_task(self, name: str) -> Task | TargetTask:
        """Of several with this name, the fullest. If its name is in use, it gets a number."""
        task_id = restoring.fullest(restoring.removed_tasks(self.store), name, "task")
        editing.restore_task(self.store, task_id)
        return self.task_numbered(task_id, self.who)

    def freeze(
        self,
        name: str,
        task: str | Task | TargetTask | None = None,
        *,
        below: bool = True,
        exist_ok: bool = False,
    ) -> Cascade:
        """Keep a task's model as it is now, with the tasks above it and the taught ones below.

        With `exist_ok`, a name may be used again if nothing has changed since.
        """
        if not isinstance(task, Task | TargetTask):
            tops = [each for each in read_outlines(self.store) if task or not each.parent_task]
            task = self.task_numbered(named(tops, task).id, self.who)
        return freeze(name, task, self.all_tasks if below else [], exist_ok)

    def frozen(self, name: str) -> Cascade:
        return frozen.thaw(self.store, name)

    # Audits and figures

    def audit(self, task: str | Task | None = None) -> "Audit":
        """The blind audit of the cascade that the task belongs to."""
        from hubbub.project.audit.audit import Audit

        task = self.task(task)
        return Audit(self.tree, task.id, task.who)

    def shares(self, task: str | Task | None = None, **options: Any) -> pl.DataFrame:
        """Each class's share with its interval. See `figures.shares` for `by`, `weight`..."""
        from hubbub.project.figures.figures import shares

        return shares(self.tree, self.task(task).id, **options)

    def difference(
        self, task: str | Task, first: Filter, second: Filter, **options: Any
    ) -> pl.DataFrame:
        """How each class's share differs between two periods or groups, with its interval."""
        from hubbub.project.figures.figures import difference

        return difference(self.tree, self.task(task).id, first, second, **options)

    def co_occurrence(
        self,
        task: str | Task | None = None,
        classes: Sequence[str] | None = None,
        *,
        where: Filter | None = None,
        count: str = "posts",
        weight: str | None = None,
        confidence: float = 0.95,
    ) -> pl.DataFrame:
        """How often a multi-label task's classes come together. See `exhibits.pairs`."""
        from hubbub.project.figures.figures import Figures
        from hubbub.project.reporting.exhibits.pairs import co_occurrence

        figures = Figures(self.tree, self.task(task).id, count, confidence, where, weight=weight)
        return co_occurrence(figures, classes)

    def status(
        self, task: str | Task | None = None, *, margin: float | None = None
    ) -> "list[TaskStatus]":
        """For one task or each: its audit, shares and drift, and why it `needs` a person if so."""
        from hubbub.project.status import task_status

        tasks = self.tasks if task is None else [self.task(task)]
        return [task_status(each, margin) for each in tasks]

    def regress(
        self,
        task: str | Task | None,
        formula: str,
        *,
        family: str = "logistic",
        cluster: str | None = None,
        where: Filter | None = None,
        zone: str = "UTC",
        count: str = "posts",
        weight: str | None = None,
        confidence: float = 0.95,
    ) -> "RegressionTable":
        """A "logistic" or "linear" model of a class, such as "against ~ party + hour".

        It is corrected by the audit. `cluster` is a column, "author", "text" or a period. The table
        also has `methods`, a paragraph for a paper, and `save_chart(path)`.
        """
        from hubbub.project.figures.figures import Figures
        from hubbub.project.figures.regression import Model
        from hubbub.project.reporting.exhibits.regression import regression_table
        from hubbub.project.reporting.plan import Planned

        figures = Figures(self.tree, self.task(task).id, count, confidence, where, weight=weight)
        return regression_table(Planned(figures, zone), Model(formula, family, cluster))

    def report(
        self, path: str | Path, *, title: str = "", task: str | Task | None = None, **options: Any
    ) -> list[str]:
        """Write one HTML file, and return remarks on what to beware of. See `write_report`."""
        from hubbub.project.reporting.writing import write_report

        task_id = None if task is None else self.task(task).id
        return write_report(
            self.tree, path, title=title.strip() or self.name, task_id=task_id, **options
        )

    # In and out

    def export(
        self,
        path: str | Path,
        where: Filter | None = None,
        *,
        columns: Sequence[str] | None = None,
        without: Sequence[str] = (),
        raw: bool = False,
        progress: Progress = quietly,
    ) -> Written:
        """Write every original column, `text` and each task's results. Returns the rows written.

        With `where`, only the posts that count and meet it. Name the only `columns` to write, or
        those to go `without`.
        """
        path = self.collection.check_output(path)
        from hubbub.project.exporting import exporting

        with exporting(self.tree, self.all_tasks, where, columns, without, progress) as batches:
            return write_table(batches, path, raw=raw)

    def to_frame(
        self,
        where: Filter | None = None,
        *,
        columns: Sequence[str] | None = None,
        without: Sequence[str] = (),
    ) -> pl.DataFrame:
        """What `export` would write, as a Polars frame."""
        from hubbub.project.exporting import exporting

        with exporting(self.tree, self.all_tasks, where, columns, without, quietly) as batches:
            return stack(list(batches) or [pl.DataFrame()])

    def export_replication(
        self,
        folder: str | Path,
        *,
        task: str | Task | None = None,
        columns: str | Sequence[str] = (),
        **options: Any,
    ) -> list[str]:
        """Write the audit's design and answers, with no text or author, and scripts that rebuild
        the figures of `report` with these `options`. `columns` are covariates. Returns remarks.
        """
        from hubbub.project.reporting.replication import write_replication

        task_id = None if task is None else self.task(task).id
        return write_replication(self.tree, folder, columns, task_id=task_id, **options)

    def export_labels(self, path: str | Path, *, raw: bool = False) -> Written:
        """Write the tasks, classes and teaching labels, for `import_labels`."""
        table = exchange.project_labels(self.tree, self.all_tasks)
        return write_table([table], self.collection.check_output(path), raw=raw)

    def import_labels(self, path: str | Path) -> exchange.Restored:
        """Take in what `export_labels` wrote, and say how many were added and left out."""
        return exchange.restore_labels(self.tree, path, self.who)
