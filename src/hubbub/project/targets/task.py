"""A task that marks what each post of its pool praises or blames."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from hubbub.arguments import checked
from hubbub.errors import HubbubError
from hubbub.files.writers.outputs import Written
from hubbub.files.writers.table import write_table
from hubbub.progress import Progress, quietly
from hubbub.project import encoders
from hubbub.project.collection import steady
from hubbub.project.labels import existing
from hubbub.project.targets import mentions, tagging
from hubbub.project.task import BaseTask
from hubbub.store import aliases
from hubbub.store.label_log import Step
from hubbub.tagging.span_tagger import SpanTagger
from hubbub.tagging.spans import Span, checked_spans

SENTIMENTS = ("negative", "neutral", "positive")
FRESH_POSTS = 6


class Offer(NamedTuple):
    post: int
    spans: list[Span]
    is_own: bool  # Whether someone marked them, even if they have since undone it.


@steady
@checked
class TargetTask(BaseTask):
    """Comes from `Project.add_targets` or `Project.targets`.

    >>> task = project.add_targets("Targets")
    >>> task.mark(17, [(5, 13, "positive"), (20, 27, "negative")])  # Love the crew, hate the app
    >>> task.merge_targets(["@united"], into="United Airlines")
    >>> task.by_target()

    Offsets count code points. Every count is the tagger's own, uncorrected.
    """

    # Teaching

    def mark(self, post: int, spans: Sequence[Any]) -> None:
        """Give all of a post's targets, as (start, end, class). None at all is an answer too."""
        checked = checked_spans(spans, self.collection.posts.text(post))
        marks = [(start, end, self._class(name).id) for start, end, name, _ in checked]
        self.teaching.mark(post, marks, Step(self.who))

    def next_posts(self, n: int = 10, exclude: Iterable[int] = ()) -> list[int]:
        """The posts that the tagger is least sure of."""
        rows = list(map(self.collection.posts.checked, exclude))
        return tagging.next_posts(self.teaching, max(n, 0), rows, self.who)

    def suggest(self, posts: Sequence[int]) -> list[list[Span]]:
        """Each post's likely targets. A listed name that the tagger passed over has no label."""
        rows = list(map(self.collection.posts.checked, posts))
        shown = self.collection.in_sight(rows)
        texts = list(map(self.collection.posts.text, shown))
        found = dict(zip(shown, tagging.suggestions(self.teaching, texts), strict=True))
        return [found.get(post, []) for post in rows]

    def next_round(self, showing: Sequence[int] = (), asker: str = "") -> list[Offer]:
        """The posts that the asker is `showing`, and then fresh ones that no other asker holds."""
        handouts, rows = self.teaching.handouts, list(map(self.collection.posts.checked, showing))
        rows += self.next_posts(FRESH_POSTS, rows + handouts.to_others(asker or self.who))
        handouts.hand(asker or self.who, rows)
        own = tagging.own_marks(self.teaching, rows)
        return [
            Offer(post, own.get(post, spans), post in own)
            for post, spans in zip(rows, self.suggest(rows), strict=True)
        ]

    def import_spans(self, path: str | Path, *, replace: bool = False) -> tuple[int, int]:
        """Mark posts from a file of spans. Returns how many, and how many can't be marked.

        Those are not here, or were drawn for an audit. Posts that were marked one by one keep their
        marks, unless you `replace` them.
        """
        taken = existing.spans_from_file(self.teaching, path, self.who, replace)
        return taken.added, taken.absent

    # Names

    @property
    def aliases(self) -> dict[str, str]:
        """Each listed name, and the target that it means."""
        return tagging.aliases_of(self.teaching)

    def add_names(self, names: Sequence[str] | Mapping[str, Sequence[str]]) -> None:
        """Targets to look out for: their names, or {name: other ways of writing it}."""
        with self.collection.store.writing():
            for name in names:
                self.merge_targets(names[name] if isinstance(names, Mapping) else [], into=name)

    def merge_targets(self, names: Iterable[str], into: str) -> None:
        aliases.merge(self.collection.store, self.id, names, into)

    def separate_target(self, target: str) -> None:
        """Forget a listed target, and so take apart whatever was merged into it."""
        aliases.forget(self.collection.store, self.id, target)

    # Results

    @property
    def accurate(self) -> bool:
        """Whether the pool is tagged by the tagger that uses the encoder, or by the fast one."""
        if not self.outline.accurate:
            return False
        had_encoder = tagging.has_had_encoder(self.teaching)
        return had_encoder or mentions.current_mentions(self.teaching) is None

    def set_accurate(self, accurate: bool) -> None:
        encoders.set_accurate(self.collection, self.outline, accurate)

    def set_method(self, method: str) -> None:
        """The accurate tagger is "default", and the other "fast"."""
        if method not in ("default", "fast"):
            raise HubbubError(f"There is no tagger {method!r}. Try: default, fast.")
        self.set_accurate(method == "default")

    @property
    def is_taught(self) -> bool:
        return any(tagging.marked(self.teaching).values())

    def tagger(self) -> SpanTagger:
        return mentions.fitted(self.teaching, accurate=self.outline.accurate)

    def seconds_to_tag(self, *, accurate: bool) -> float:
        return mentions.seconds_to_tag(self.teaching, accurate=accurate)

    def mentions(
        self, *, accurate: bool | None = None, progress: Progress = quietly
    ) -> pl.DataFrame:
        """Every target in the pool: post, start, end, text, target, label and confidence.

        The pool is tagged again only if something has changed. `accurate` is remembered.
        """
        if accurate is not None:
            self.set_accurate(accurate)
        self.teaching.wait()
        if self.collection.encoder and not tagging.has_had_encoder(self.teaching):
            self.tagger()  # If the encoder has come within reach, the last tagging is out of date.
        current = mentions.current_mentions(self.teaching)
        return mentions.tag_pool(self.teaching, progress) if current is None else current

    def by_target(self) -> pl.DataFrame:
        """For each target and class: the `posts` that say so, of its `target_posts`."""
        return mentions.by_target(self.mentions(), self.classes)

    def over_time(
        self, target: str | None = None, period: str | None = None, zone: str = "UTC"
    ) -> pl.DataFrame:
        """Posts of each class in each period, about one target or about any."""
        return mentions.over_time(self.teaching, self.mentions(), target, period, zone)

    def export(
        self, path: str | Path, *, raw: bool = False, progress: Progress = quietly
    ) -> Written:
        """Write a row for each target found. Returns how many."""
        path = self.collection.check_output(path)
        table = mentions.beside_posts(self.mentions(progress=progress), self.collection.posts)
        return write_table([table], path, raw=raw)
