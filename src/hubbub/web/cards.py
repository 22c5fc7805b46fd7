"""Posts as the pages show them: the text in pieces, so that no script has to count offsets."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from hubbub.models.predictor import Explanation, TextPredictor
from hubbub.project.task import Task
from hubbub.report.wording import readable
from hubbub.store.posts import Posts
from hubbub.store.ticks import tick_reader
from hubbub.text.tokens import token_spans

MOST_PIECES = 1500  # The rest of a very long post is shown as plain text.
QUOTE_CHARACTERS = 1000
# As Hubbub's platforms, rtweet and 4CAT name them.
QUOTE_COLUMNS = {
    "quoted_text": ("quoted_text", "quote_body"),
    "quoted_author": ("quoted_author", "quoted_screen_name", "quote_author"),
}
REASONS = 4
WEAKEST_REASON = 0.05  # Any less is shown as 0.0.


def bare_cards(posts: Posts, rows: Sequence[int] | np.ndarray) -> list[dict[str, Any]]:
    """Each post's text and details, and the post that it quotes, where its file has that."""
    cards = posts.table(rows).to_dicts()
    for field, names in QUOTE_COLUMNS.items():
        for name in set(names).intersection(posts.columns):
            values, codes, _ = posts.coded(name)
            for card, value in zip(
                cards, values.gather(codes[np.asarray(rows, np.int64)]), strict=True
            ):
                if value:
                    card[field] = readable(value[:QUOTE_CHARACTERS])
    return cards


def plain_cards(
    posts: Posts, rows: Sequence[int] | np.ndarray, found: Collection[str] = ()
) -> list[dict[str, Any]]:
    """`found` are words to mark."""
    cards = bare_cards(posts, rows)
    for card in cards:
        text = card.pop("text")
        card["pieces"] = _pieces(text, token_spans(text), found)
    return cards


def taught_cards(
    task: Task,
    scorer: TextPredictor | None,
    rows: Sequence[int] | np.ndarray,
    found: Collection[str] = (),
) -> list[dict[str, Any]]:
    """With each post's label, and what the model thinks of it and why.

    A page can ask for a post that has since been drawn for an audit, as after an undo: it is plain.
    """
    posts, outline, standing = task.collection.posts, task.outline, task.teaching.standing()
    cards, in_sight = bare_cards(posts, rows), set(task.collection.in_sight(rows))
    read_ticks = tick_reader(outline)
    for card in cards:
        if label := standing.posts.get(int(posts.groups[card["post"]])):
            entry = outline.counted_as(label.class_id)
            card["label"] = entry.id if entry else None
            if label.ticks is not None:
                card["label"] = read_ticks(label.ticks)
            card |= {"skipped": label.action == "skip", "who": label.who}
        text = card.pop("text")
        if scorer is None or card["post"] not in in_sight:
            card["pieces"] = _pieces(text, token_spans(text), found)
        else:
            card |= _explained(text, scorer.explain(text), outline.multilabel, found)
    return cards


def _explained(
    text: str, explanation: Explanation, multilabel: bool, found: Collection[str]
) -> dict[str, Any]:
    """Each word's pull is its part in the likeliest class's lead over the next, or over "no"."""
    first, second = np.argsort(-explanation.scores, kind="stable")[:2].tolist()
    lead = np.zeros(len(explanation.scores))
    lead[[first, second]] = 1, 0 if multilabel else -1
    spans = [(word, start, end) for word, start, end, _ in explanation.words]
    pulls = [float(weights @ lead) for *_, weights in explanation.words]
    totals: dict[str, float] = {}
    written: dict[str, str] = {}
    for (word, start, end), pull in zip(spans, pulls, strict=True):
        totals[word] = totals.get(word, 0) + pull
        written.setdefault(word, readable(text[start:end]))
    strongest = sorted(totals, key=lambda word: -abs(totals[word]))[:REASONS]
    strongest = [word for word in strongest if abs(totals[word]) >= WEAKEST_REASON]
    marks = {word: (pull, first if pull > 0 else second) for word, pull in totals.items()}
    return {
        "pieces": _pieces(text, spans, found, _toward_each(explanation) if multilabel else marks),
        "probabilities": explanation.probabilities.tolist(),
        "why": {
            "first": first,
            "second": None if multilabel else second,
            "lead": float(explanation.scores @ lead),
            "words": [[written[word], totals[word]] for word in strongest],
            "others": sum(pulls) - sum(totals[word] for word in strongest),
            "start": float(explanation.bias @ lead),
        },
    }


def _toward_each(explanation: Explanation) -> dict[str, tuple[float, int]]:
    """For each word, the predicted class that it most speaks for, and how strongly."""
    totals: dict[str, np.ndarray] = {}
    for word, _, _, weights in explanation.words:
        totals[word] = totals.get(word, 0) + weights * (explanation.scores > 0)
    return {word: (max(float(own.max()), 0), int(own.argmax())) for word, own in totals.items()}


def _pieces(
    text: str,
    spans: Sequence[tuple[str, int, int]],
    found: Collection[str],
    marks: Mapping[str, tuple[float, int]] | None = None,
) -> list[Any]:
    """Strings between words, and each word as {text, found, pull, toward}. They make the post."""
    pieces: list[Any] = []
    done = 0
    for word, start, end in spans[:MOST_PIECES]:
        if end > done:  # One character, such as ½, can be several words.
            start = max(start, done)
            pull, toward = marks[word] if marks else (0, 0)
            piece = {"text": readable(text[start:end]), "found": word in found}
            pieces += [readable(text[done:start]), piece | {"pull": pull, "toward": toward}]
            done = end
    return [piece for piece in [*pieces, readable(text[done:])] if piece]
