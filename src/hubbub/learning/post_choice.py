"""Choosing the next posts from a pool of any size, in a time that doesn't grow with it."""

from dataclasses import replace

import numpy as np

from hubbub.learning import queries
from hubbub.models.arrays import lowest
from hubbub.models.fit import Fit, Study
from hubbub.models.lesson import Lesson
from hubbub.models.pool import Pool

SCAN_POSTS, SCAN_WORDS = 4000, 100_000  # How much of the rest of the pool a round looks through.
THIN = 100  # A class with fewer posts than this left in the sample is looked for outside it.
# A class is hunted for while it has less than this part of an even share of the labels.
STARVED, STARVED_IF_RARE = 0.1, 0.4
FIRST_POSTS = 20  # Until so many are labelled, a definition alone starts no hunt.
MOST_ASKED = 100
RARE = 0.005  # Of the pool, by the model's reckoning.


def random_posts(pool: Pool, closed: np.ndarray, among: np.ndarray, n: int) -> np.ndarray:
    """The next n posts in the seed's order that are `among` a mask, and not `closed`."""
    rows = pool.sample[among[pool.sample] & ~np.isin(pool.sample, closed)]
    if len(rows) < n:
        rows = pool.shuffled(pool.distinct[among[pool.distinct]], n + len(closed))
        rows = rows[~np.isin(rows, closed)]
    return rows[:n]


def chosen_posts(
    query: str,
    model: Fit,
    study: Study,
    lesson: Lesson,
    closed: np.ndarray,
    among: np.ndarray,
    asked: np.ndarray,
    n: int,
) -> np.ndarray:
    """Up to n rows that are not `closed`, and are unlike those that are being `asked` about."""
    pool, link = study.pool, lesson.link
    is_open = among[pool.sample] & ~np.isin(pool.sample, closed)
    rows, scores = pool.sample[is_open], model.sample_scores[is_open]
    predicted = link.members(scores).sum(axis=0)
    is_rare, is_thin = predicted < RARE * len(rows), predicted < max(THIN, n)
    starved = _starved(lesson, is_rare) if query == queries.DEFAULT_QUERY else []
    is_thin[starved] = True
    if is_thin.any() and len(pool.sample) < len(pool.distinct):
        others = _beyond_the_sample(pool, lesson, closed)
        others = others[among[others]]
        other_scores = model.asker.scores(pool.corpus.take(others))
        # The sample's posts are better known, so others join only for the sake of a thin class.
        is_wanted = link.members(other_scores) @ is_thin
        for label in starved:
            is_wanted[lowest(-link.lead(other_scores, label), n)] = True
        rows = np.concatenate([rows, others[is_wanted]])
        scores = np.concatenate([scores, other_scores[is_wanted]])

    if query == "entropy":
        picks = queries.by_entropy(scores, n, link)
    elif query == "margin":
        picks = queries.by_margin(scores, n, link)
    elif query == queries.DEFAULT_QUERY:
        gaps = link.margins(scores)
        near = lowest(gaps, max(queries.CANDIDATES, n))
        vectors = study.space().features(np.r_[rows[near], asked[:MOST_ASKED]])[0].meaning
        picks = near[queries.by_information(gaps[near], vectors, n)]
        picks = _with_hunts(picks, scores, starved, lesson)
    else:
        near = queries.by_entropy(scores, queries.SURELY_AMONG * n, link)
        evidence = queries.evidence(model.asker, pool.corpus.take(rows[near]))
        picks = near[lowest(-evidence if query == "most-surely" else evidence, n)]
    rows = rows[picks]
    if len(rows) < n:
        rows = np.concatenate([rows, random_posts(pool, np.r_[closed, rows], among, n - len(rows))])
    return rows


def _starved(lesson: Lesson, is_rare: np.ndarray) -> list[int]:
    """The classes that have been described but have few posts, the fewest first."""
    counts = lesson.indicators.sum(axis=0)
    is_early = len(lesson.rows) < FIRST_POSTS
    is_taught = (replace(lesson, definitions={}) if is_early else lesson).is_taught
    few = np.clip(np.where(is_rare, STARVED_IF_RARE, STARVED) * counts.mean(), 1, 20)
    fewest_first = np.argsort(counts, kind="stable").tolist()
    return [label for label in fewest_first if counts[label] < few[label] and is_taught[label]]


def _with_hunts(
    picks: np.ndarray, scores: np.ndarray, starved: list[int], lesson: Lesson
) -> np.ndarray:
    """Give every other turn to the likeliest post of a starved class."""
    if not starved:
        return picks
    leads, taught = (lesson.link.lead(scores, c) for c in starved), len(lesson.rows)
    likeliest = [iter(lowest(-lead, len(picks)).tolist()) for lead in leads]
    usual, batch = iter(picks.tolist()), dict[int, None]()
    for turn in range(taught, taught + len(picks)):
        source = usual if turn % 2 else likeliest[turn // 2 % len(starved)]
        batch[next(pick for pick in source if pick not in batch)] = None
    return np.array(list(batch), np.int64)


def _beyond_the_sample(pool: Pool, lesson: Lesson, closed: np.ndarray) -> np.ndarray:
    """Posts that hold labelled words, and a slice of the pool that moves on with each label."""
    typical = max(len(pool.sample_corpus.tokens) // len(pool.sample), 1)
    slices = -(-len(pool.distinct) // max(min(SCAN_POSTS, SCAN_WORDS // typical), 1))
    scanned = pool.distinct[len(closed) % slices :: slices]
    rows = np.unique(np.concatenate([scanned, *map(pool.holders, lesson.words)]))
    return rows[(pool.places(rows) < 0) & ~np.isin(rows, closed)]
