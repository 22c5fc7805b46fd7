"""All that is said beside a figure, on a page or in a file. Each is made from its `Basis` alone."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hubbub.plurals import counted
from hubbub.report.basis import (
    AUDITED,
    PARTLY,
    TOO_FEW,
    UNCORRECTED,
    AccuracyBasis,
    Basis,
    ModelNote,
    PostsNote,
)
from hubbub.report.wording import day_text, listed

# Each word taken from an audit post brings that post in, and with it far more than its due weight.
IF_SEARCH_IS_BLIND = (
    "These figures hold only if the search's words were not picked from the audit's posts."
)
_OWN_COUNTS = (
    "These are the model's own counts: they have no interval, and may be off by many points."
)
_NO_POSTS = (
    "No post is labelled yet. Words and definitions can't say how common a class is, so these "
    "counts may be far nearer to equal than the truth."
)


def badge(basis: Basis) -> str:
    if basis.kind == AUDITED:
        return f"Audited on {counted(basis.labels, 'post')}"
    return basis.kind.capitalize()


def notices(basis: Basis) -> list[str]:
    """What a reader must know before quoting any of the task's shares."""
    status, sample = basis.status, basis.sample
    if sample is None:
        model = basis.model
        has_no_posts = model is not None and not (model.posts or model.outside)
        return [f"Uncorrected. {status} {_OWN_COUNTS}", *[_NO_POSTS] * has_no_posts]
    said = []
    if basis.kind == UNCORRECTED:
        said.append(f"Uncorrected. The audit could draw none of these posts. {_OWN_COUNTS}")
    elif basis.unaudited:
        said.append(
            f"Partly audited. {counted(basis.unaudited, 'post')} had no chance of being drawn for "
            "the audit, so intervals allow them to be in any class."
        )
    if basis.is_searched and basis.kind != UNCORRECTED:
        said.append(IF_SEARCH_IS_BLIND)
    if basis.kind == TOO_FEW:
        labels = counted(basis.labels, "audit label")
        posts = f"the posts with any {basis.weight}" if basis.weight else "these posts"
        said.append(f"Too few labels. With {labels} among {posts}, the intervals say little.")
    return said + audit_notices(basis)


def audit_notices(basis: Basis) -> list[str]:
    """Those that are of the audit itself, and so of any kind of figure that rests on it."""
    status, sample, said = basis.status, basis.sample, []
    if sample is None:
        return []
    if basis.weight and basis.weight not in [batch.aim for batch in sample.batches]:
        said.append(
            f"The audit was not aimed at {basis.weight}, so intervals may be wide. An aimed top-up "
            "narrows them quickly."
        )
    if status.state != "audited":
        said.append(f"{status} These figures rest on its earlier batches.")
    elif status.left:
        left = counted(status.left, "post")
        said.append(f"The audit has {left} left to answer, but only for other tasks.")
    if sample.lost:
        said.append(f"{erasures(sample.lost)}.")
    return said


def untaught(task: str) -> str:
    return f"{task} is left out: it, or a task above it, has not been taught."


def remarks(bases: Sequence[Basis]) -> list[str]:
    """Each task's notices, for whoever doesn't open the file that they are in."""
    return [f"{basis.task}: {text}" for basis in bases for text in notices(basis)]


def rests_on(basis: Basis, kinds: Collection[str], intervals: str, marked: str = "") -> str:
    """For a caption, which goes wherever its chart does. `kinds` are those of its figures.

    `intervals` says how they are shown, and `marked` how those that aren't fully audited are.
    """
    if set(kinds) <= {UNCORRECTED}:
        return "Uncorrected: the model's own counts, which may be off by many points."
    said = [f"Corrected by a blind audit of {counted(basis.labels, 'post')}.", intervals]
    if set(kinds) & {PARTLY, UNCORRECTED}:
        said.append(f"{marked or 'These figures'} are not fully audited.")
    if basis.is_searched:
        said.append(IF_SEARCH_IS_BLIND)
    return " ".join(said)


def uncounted(basis: Basis) -> str | None:
    if not basis.uncounted:
        return None
    lacking = f"no {basis.weight}, or less than 0," if basis.weight else "no author"
    return f"Posts with {lacking} count for nothing; there are {basis.uncounted:,}."


def erasures(lost: int) -> str:
    return (
        f"{counted(lost, 'drawn post')} {'was' if lost == 1 else 'were'} later erased, so "
        f"intervals allow the posts that {'it' if lost == 1 else 'they'} stood for to be anything"
    )


def out_of(basis: Basis) -> str:
    """The denominator in words. At the foot of a cascade it is an estimate, so it is rounded."""
    what, size = basis.of.removeprefix("all "), basis.denominator
    if len(basis.path) == 1:
        return f"Out of {size:,} {what}"
    if basis.kind == UNCORRECTED:
        return f"Out of {size:,} {what}, by the model's count"
    return f"Out of an estimated {round(size, min(3 - len(str(size)), 0)):,} {what}"


def model_name(model: ModelNote | None, own: bool = False) -> str:
    """With `own`, Hubbub's model beside an outside one."""
    if model is None:
        return "a classifier whose method was not recorded"
    if model.outside and not own:
        filled = f" (with Hubbub's own for its {counted(model.gaps, 'gap')})" if model.gaps else ""
        return f"the outside model “{model.outside}”{filled}"
    if model.encoder is None:
        return model.title
    folder = Path(model.encoder)  # The rest of its path is no reader's business.
    encoder = folder.name if folder.is_absolute() else model.encoder
    speed = "accurate" if model.accurate else "fast"
    return f"{model.title} in its {speed} mode (with the sentence encoder {encoder})"


def lesson(model: ModelNote) -> str:
    """Such as "120 labelled posts and 9 labelled words"."""
    posts = counted(model.posts, "labelled post")
    if model.imported:
        many = "all" if model.imported == model.posts else f"{model.imported:,} of them"
        posts += f" ({many} imported from a file or column)"
    words = counted(model.words, "labelled word")
    parts = [posts] * bool(model.posts) + [words] * bool(model.words)
    return listed(parts + ["the classes' definitions"] * model.definitions) or "nothing"


def rival_text(model: ModelNote) -> str:
    """Hubbub's model beside an outside one, with what it learnt from."""
    taught = [lesson(model)] if model.posts or model.words else []
    sources = ["the outside model's labels"] * (model.rival != "taught") + taught
    return f"{model_name(model, own=True)}, which learnt from {listed(sources)}"


def measured_on(accuracy: AccuracyBasis, own: bool = False) -> str:
    """Which posts an accuracy is of."""
    less = []
    if accuracy.taught:
        less.append(
            f"{accuracy.taught:,} {'whose label it learnt' if own else 'with a teaching label'}"
        )
    if accuracy.beyond:
        less.append(f"{accuracy.beyond:,} that were added later or had no chance of being drawn")
    return accuracy.pool + (f", less {listed(less)}" if less else "")


def accuracy_caption(basis: Basis) -> str:
    """Which model, on which posts and by which labels; or why there is no accuracy."""
    if basis.sample is None:
        return f"{basis.status} Accuracy needs a batch that has been drawn and answered in full."
    if (accuracy := basis.accuracy) is None:
        if basis.sample.has_model and basis.sample.is_all_taught:
            return "Accuracy was not measured: every post that could be drawn had a teaching label."
        return (
            "Accuracy was not measured: this task, or one above it, had not been taught when the "
            "audit was drawn. Teach it, then draw another batch."
        )
    text = (
        f"Accuracy is of {model_name(accuracy.model)}, as it was on "
        f"{day_text(accuracy.at, basis.zone)}, over {counted(accuracy.posts, 'post')}: "
        f"{measured_on(accuracy)}. It rests on {counted(accuracy.labels, 'audit label')}"
    )
    if accuracy.seen:
        text += (
            f"; the {accuracy.seen:,} drawn before that model was made count only for themselves, "
            "since whoever made it had seen them"
        )
    text += "."
    if accuracy.model and accuracy.model.rival:
        text += _beside(accuracy, accuracy.model)
    elif accuracy.own_posts:
        text += (
            " Beside it was measured the same with Hubbub's own model in place of the outside one "
            f"above, over {counted(accuracy.own_posts, 'post')} whose label neither had learnt."
        )
    if basis.weight or basis.count == "authors":
        text += " It counts posts, unlike the shares."
    if basis.is_filtered:
        text += " It is not narrowed to the posts that the shares are of."
    if accuracy.changes:
        text += f" Today's model is another: {changes_text(accuracy.changes)}."
    return text


def _beside(accuracy: AccuracyBasis, model: ModelNote) -> str:
    if not accuracy.own_posts:
        return (
            " Hubbub's own model learnt the outside label of every one, so none can measure it. "
            "To compare the two, teach it yourself before the next batch."
        )
    text = f" Beside it was measured {rival_text(model)}"
    if accuracy.own_posts < accuracy.posts:
        text += f", over the {counted(accuracy.own_posts, 'post')} whose outside label it never saw"
    return text + "."


def changes_text(changes: dict[str, list[str]]) -> str:
    said = []
    for task, kinds in changes.items():
        if "teaching" in kinds:
            said.append(f"teaching of “{task}” went on")
        if choices := [kind for kind in kinds if kind != "teaching"]:
            said.append(f"the {listed(choices)} of “{task}” changed")
    return listed(said)


def span_text(posts: PostsNote, zone: str) -> str | None:
    """From the first post's day to the last's."""
    return posts.span and " to ".join(dict.fromkeys(day_text(end, zone) for end in posts.span))


def lead(posts: PostsNote, zone: str) -> str:
    text = counted(posts.included, "post")
    if span := span_text(posts, zone):
        dated = f"{posts.included - posts.untimed:,} of them " if posts.untimed else ""
        text += f", {dated}dated {span} ({zone})"
    return text
