"""What a figure rests on: the one record from which every word said of it is made.

project/figures/basis.py fills it in. `statements` makes badges, captions and cautions of it,
and `methods` the methods text, so that none can say what another doesn't.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

AUDITED, PARTLY = "audited", "partly audited"
TOO_FEW, UNCORRECTED = "too few labels", "uncorrected"
SMOOTHED = "smoothed: holds on average"


@dataclass(frozen=True)
class AuditStatus:
    """How far an audit has got. `state` is about one task, and is "audited" only once all that was
    drawn counts. During a top-up it is "unfinished", and figures rest on the earlier batches.
    """

    state: Literal["none", "unfinished", "stale", "audited"]
    drawn: int
    left: int  # Posts that still need an answer, anywhere in the cascade.
    stale: list[str]  # Tasks whose classes have changed since they were answered.
    can_keep: bool  # Whether `keep_answers` would bring any answers back.
    labels: int = 0  # Posts that this task's figures rest on.
    unaudited: int = 0  # Posts that had no chance to be drawn, such as those added since.
    as_of: str | None = None  # When the last batch that counts was drawn; None if none does.
    has_accuracy: bool = False
    taught_since: bool = False  # Whether today's model differs from the one that was measured.

    def __str__(self) -> str:
        audited = f"{self.labels:,} {'post has' if self.labels == 1 else 'posts have'} been audited"
        if self.state == "none":
            return "There is no audit yet."
        if self.state == "stale":
            names = " and ".join(self.stale)
            return f"The audit is stale: the classes of {names} have changed since it was labelled."
        if self.state == "unfinished" and self.as_of:
            return f"{audited}, and a further batch is unfinished, with {self.left:,} left."
        if self.state == "unfinished":
            return f"The audit is unfinished: {self.left:,} of its {self.drawn:,} posts are left."
        if self.unaudited:
            return f"{audited}; {self.unaudited:,} had no chance of being drawn."
        return f"{audited}."


@dataclass(frozen=True)
class ModelNote:
    """One task's model at one moment."""

    title: str
    encoder: str | None  # The one that it used.
    posts: int  # Labelled in teaching,
    imported: int  # of which these came from a file or a column.
    words: int
    accurate: bool = False  # The encoder read the posts that the fast model was unsure of.
    definitions: bool = False  # It learned from the codebook too.
    # If the predictions are an outside model's, the fields above are of Hubbub's own beside it.
    outside: str | None = None
    predicted: int = 0  # The pool's posts that the outside model predicts,
    gaps: int = 0  # and the rest, for which Hubbub's model learnt from those.
    rival: Literal["taught", "student"] | None = None  # A student also learnt the outside labels.


@dataclass(frozen=True)
class AccuracyBasis:
    model: ModelNote | None  # None if the draw did not record it.
    own_posts: int  # Those that Hubbub's own model was measured on, beside an outside one.
    at: str  # The draw at which that model was taken.
    labels: int  # Audit posts that it is judged by.
    seen: int  # Audit posts that its teacher had seen, which count only for themselves.
    pool: str  # The posts that the task is about, before any task above has sorted them.
    posts: int  # Those of them that it is of,
    taught: int  # those left out for having a teaching label,
    beyond: int  # and those left out for having had no chance to be drawn.
    changes: dict[str, list[str]]  # Since the draw, by task: "teaching", "method"...


@dataclass(frozen=True)
class BatchNote:
    at: str
    size: int
    planned: int
    spread: str | None
    only_from: str | None
    aim: str | None


@dataclass(frozen=True)
class AgreementNote:
    posts: int
    agreed: int
    unsettled: int
    alpha: float | None


@dataclass(frozen=True)
class SampleNote:
    """The batches that count for one task."""

    batches: list[BatchNote]
    waiting: int  # Posts of a later batch, which is unfinished.
    coders: set[str]  # For counting: no report names them.
    has_model: bool  # At the last of them.
    is_mixed: bool  # Whether an outside model and Hubbub's own both served, here or above.
    model: ModelNote | None  # None also if the draw did not record it.
    is_retaught: bool  # Whether this task's model changed between batches.
    is_all_taught: bool  # Whether every post that could be drawn had a teaching label.
    changes: list[str]  # To this task's model since the last of them.
    cant_tell: int
    stand_ins: int  # Drawn posts that then left the pool, and still stand for their like.
    lost: int  # Drawn posts that were then erased, whose like may be anything.
    dropped: int  # Drawn posts that left the pool along with their like.
    is_vouched: bool
    agreement: AgreementNote
    by_class: dict[str, AgreementNote]  # In a multi-label task.


@dataclass(frozen=True)
class Basis:
    """Of one task's figures on some of its posts, often all."""

    path: list[str]  # The tasks from the top of its cascade down to this one.
    cascade: int  # The same for tasks that share an audit.
    of: str  # What the denominator counts, such as "posts where airline is Delta".
    is_filtered: bool  # Whether that is less than the task's pool.
    status: AuditStatus
    zone: str  # Of every date that is said.
    is_searched: bool = False  # Whether the figures' own filter has a search.
    count: str = "posts"
    weight: str | None = None
    uncounted: int = 0  # Posts with no author or no weight, where those are counted.
    is_smoothed: bool = False  # Whether its breakdowns are.
    multilabel: bool = False
    kind: str = UNCORRECTED  # Of the overall figure: AUDITED, PARTLY...
    denominator: int = 0
    labels: int = 0  # Audit posts among these posts.
    unaudited: int = 0
    model: ModelNote | None = None  # Today's, if the figures are its own counts.
    sample: SampleNote | None = None
    accuracy: AccuracyBasis | None = None

    @property
    def task(self) -> str:
        return self.path[-1]


@dataclass(frozen=True)
class PostsNote:
    """A project's posts."""

    included: int
    texts: int
    excluded: int
    erased: int
    uncounted: int  # Rows that repeat another, or hold no readable post.
    untimed: int
    span: tuple[datetime, datetime] | None
    are_made_up: bool
