"""What follows from the spans marked in a task: its taggers, and the posts to ask about."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from hubbub.encoders.checkpoint import find_encoder
from hubbub.encoders.job import encoder_for
from hubbub.project.askers import readable_by
from hubbub.project.encoders import note_encoder, task_encoder
from hubbub.project.explore import distinct
from hubbub.project.targets.aliases import NameFinder
from hubbub.project.teaching import Teaching
from hubbub.store.aliases import read_aliases
from hubbub.store.encoders import taught_with
from hubbub.store.label_log import marked_spans, undone_marks
from hubbub.tagging.span_tagger import SpanTagger
from hubbub.tagging.spans import Span
from hubbub.text.search import holding_term

CANDIDATES = 1500
# Enter accepts what is suggested, so a wrong suggestion costs more than a missing one.
LEAST_CONFIDENCE, MOST_SUGGESTED = 0.4, 4
MOST_POSTS_REFITTED = 500
MOST_NAMES_SOUGHT = 50  # Each costs a pass over the pool.
Marked = dict[int, list[Span]]


def marked(teaching: Teaching) -> Marked:
    """Each marked post's spans."""
    outline, standing = teaching.outline, teaching.standing()
    return teaching.memo.get(
        "marked",
        (outline.classes, outline.retired, standing),
        lambda: {
            label.post: marked_spans(label, outline)
            for label in standing.posts.values()
            if label.post is not None and label.spans is not None
        },
    )


def own_marks(teaching: Teaching, posts: list[int]) -> Marked:
    """What someone marked in any of these posts, even if they have since undone it."""
    outline, standing = teaching.outline, marked(teaching)
    undone = undone_marks(teaching.collection.store, teaching.id, posts)
    found = {post: marked_spans(label, outline) for post, label in undone.items()}
    return found | {post: standing[post] for post in posts if post in standing}


def aliases_of(teaching: Teaching) -> dict[str, str]:
    """Each listed name, and the target that it means."""
    return read_aliases(teaching.collection.store, teaching.id)


def has_had_encoder(teaching: Teaching) -> bool:
    """Until it has, the accurate tagger is only the fast one."""
    return taught_with(teaching.collection.store, teaching.id)[0] is not None


def tagger(teaching: Teaching, *, accurate: bool) -> SpanTagger | None:
    """None until some target has been marked."""
    examples, posts = marked(teaching), teaching.collection.posts
    if not any(examples.values()):
        return None

    def fit() -> SpanTagger:
        store, chosen = teaching.collection.store, teaching.collection.encoder
        fresh = SpanTagger(
            task_encoder(store, teaching.outline, chosen, True) if accurate else None
        )
        fresh.fit_texts(posts.table(list(examples))["text"], list(examples.values()))
        if fresh.encoder_:
            note_encoder(store, teaching.outline, fresh.encoder_)
        return fresh

    return teaching.memo.get(f"tagger, accurate: {accurate}", (examples,), fit)


def next_posts(teaching: Teaching, n: int, exclude: Iterable[int], who: str) -> list[int]:
    """The least certain of a fresh sample. Posts that hold a listed name take every other turn."""
    posts, pool = teaching.collection.posts, teaching.pool()
    if (readable := readable_by(teaching.collection, who)) is not None:
        pool = pool & readable
    hidden = teaching.collection.hidden_texts()
    answered = [label.post for label in teaching.standing().posts.values()]
    closed = np.unique(posts.groups[np.array([*answered, *exclude, *hidden], np.int64)])
    names = list(aliases_of(teaching))[-MOST_NAMES_SOUGHT:]

    def sources() -> list[np.ndarray]:
        named = np.zeros(len(posts), bool)
        for name in names:
            named |= holding_term(posts.corpus, name)
        return [distinct(posts, pool & named), distinct(posts, pool & ~named)]

    random, model, queues = (
        np.random.default_rng(len(answered)),
        tagger(teaching, accurate=False),
        [],
    )
    for rows in teaching.memo.get("sources", (posts, pool, names), sources):
        rows = random.choice(rows, min(len(rows), CANDIDATES + len(closed)), replace=False)
        rows = rows[~np.isin(posts.groups[rows], closed)][:CANDIDATES]
        if model is not None and len(rows):
            rows = rows[np.argsort(-model.doubt(posts.table(rows)["text"]), kind="stable")]
        queues.append(rows[:n].tolist())
    turns = sorted(
        (turn, source, post)
        for source, queue in enumerate(queues)
        for turn, post in enumerate(queue)
    )
    chosen = {int(posts.groups[post]): post for *_, post in turns}
    return list(chosen.values())[:n]


def _suggesting_tagger(teaching: Teaching) -> SpanTagger | None:
    """The accurate one, unless the analyst would wait for a download or a long fit."""
    encoder, rows = teaching.collection.encoder, list(marked(teaching))
    if not encoder or not 0 < len(rows) <= MOST_POSTS_REFITTED:
        return tagger(teaching, accurate=False)
    texts = teaching.collection.posts.table(rows)["text"].to_list()
    return tagger(teaching, accurate=find_encoder(encoder_for(encoder, texts)) is not None)


def suggestions(teaching: Teaching, texts: list[str]) -> list[list[Span]]:
    """For each text, what the tagger finds, and any listed name that it misses, with no label."""
    found: list[list[Span]] = [[] for _ in texts]
    if texts and (model := _suggesting_tagger(teaching)):
        spans = with_words(model.find(texts)).filter(pl.col("confidence") >= LEAST_CONFIDENCE)
        surest = spans.filter(
            pl.col("confidence").rank("ordinal", descending=True).over("post") <= MOST_SUGGESTED
        )
        for post, *span in surest.drop("text").iter_rows():
            found[post].append(Span(*span))
    finder = NameFinder(aliases_of(teaching))
    for text, own in zip(texts, found, strict=True):
        for start, end in finder.places(text):
            if not any(span.start < end and start < span.end for span in own):
                own.append(Span(start, end, "", 0.0))
    return [sorted(own) for own in found]


def with_words(found: pl.DataFrame) -> pl.DataFrame:
    """A tagger that has seen few posts takes any odd token for a target, such as a dash."""
    return found.filter(pl.col("text").str.replace_all(r"&\w+;", "").str.contains(r"\pL"))
