"""What an audit's labels are enough for: the periods to chart, and how many more a margin needs."""

from hubbub.errors import HubbubError
from hubbub.project.audit.findings import Findings
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.groups import By
from hubbub.project.figures.selection import Counting
from hubbub.stats import sampling
from hubbub.store.periods import PERIODS, timeline

MOST_PERIODS = 120
LABELS_A_PERIOD = 15


def labels_needed(figures: Figures, margin: float, by: By, zone: str) -> int:
    if not 0.001 <= margin < 1:
        raise HubbubError(f"A margin is a fraction, such as 0.03 for ±3 points, not {margin}.")
    level, findings, chosen = figures.level, figures.findings, figures.chosen
    groups = figures.groups(by, zone)

    distinct = figures.selection(chosen, groups, Counting("texts"))
    texts = distinct.totals(distinct.posts).astype(int).tolist()
    if findings is None:
        # Only the posts that get this far down the cascade narrow its shares.
        passing = 1.0
        if figures.has_figures and level.parent:
            passing = max(level.state().pool.sum() / max(level.frame.sum(), 1), 0.01)
        return sum(sampling.labels_needed(margin * passing**0.5, 1, 0, size) for size in texts)

    # The audited posts' own margin says what a label is worth. One widened for the rest doesn't.
    audited = dict(figures.each_group(figures.selection(chosen & findings.covered, groups)))
    every = figures.selection(chosen, groups)
    posts, unaudited = every.totals(every.posts).tolist(), every.totals(every.unaudited).tolist()
    needed = 0
    for group, size in enumerate(texts):
        if (found := audited.get(group)) is None:
            needed += sampling.labels_needed(margin, 1, 0, size) if posts[group] else 0
            continue
        now = float((found.ratio.high - found.ratio.low).max() / 2)
        share = unaudited[group] / posts[group]
        more = sampling.labels_needed(margin, now, found.labels, size)
        if more and figures.counting.weight and by is None:  # Aiming does far better than that.
            more = _labels_for_weights(figures, findings, margin)
        if share and now * (1 - share) + share / 2 > margin:
            more = max(more, sampling.labels_for_unaudited(margin, now, found.labels, share))
        needed += min(more, max(size - found.labels, 0))
    return needed


def _labels_for_weights(figures: Figures, findings: Findings, margin: float) -> int:
    plain = Figures(figures.tree, figures.level.id, among=figures.among)
    counted, weighed = (
        each.selection(figures.chosen & findings.covered) for each in (plain, figures)
    )
    ((_, found),) = plain.each_group(counted)
    posts, weights = (each.by_unit.weights.sum(axis=0) for each in (counted, weighed))
    now, units = float((found.ratio.high - found.ratio.low).max() / 2), posts > 0
    arrays = posts[units], weights[units], findings.chances[units]
    return sampling.labels_for_weights(margin, now, *arrays)


def fitting_period(figures: Figures, zone: str) -> str | None:
    """The shortest period that the audit has enough labels for; None if the posts have no times."""
    posts, chosen = figures.collection.posts, figures.chosen
    shortest = timeline(posts, chosen, None, zone)["period"].first()
    if shortest is None:
        return None
    most = MOST_PERIODS
    if figures.findings:
        labels = (figures.findings.outcomes != figures.level.outside).sum()
        if figures.among:
            labels = min(labels, max(figures.overall["labels"], default=0))
        most = min(most, labels // LABELS_A_PERIOD)
    periods = list(PERIODS)[list(PERIODS).index(str(shortest)) :]
    fitting = periods[0]
    for period in periods:
        filled = (timeline(posts, chosen, period, zone)["posts"] > 0).sum()
        if filled < 3:  # Two points are no trend, so wide intervals are the lesser evil.
            break
        fitting = period
        if filled <= most:
            break
    return fitting
