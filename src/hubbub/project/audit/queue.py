"""The audit's queue: which posts a coder is asked about next, and taking in what they answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hubbub.errors import HubbubError
from hubbub.project.askers import Handouts
from hubbub.project.audit.codings import Codings, coder_key, read_codings
from hubbub.project.audit.levels import UNKNOWN, Level, as_words
from hubbub.project.audit.sheet import Sheet
from hubbub.store import audit_log, audits
from hubbub.store.audit_log import AnswerLine, Said


@dataclass(frozen=True)
class AuditCard:
    """One drawn post. It holds nothing from any model, nor a second coder anyone else's answer."""

    post: int
    shown: int  # The copy to show.
    levels: list[int]  # The tasks that it could reach.
    given: dict[int, Any]  # Its answers so far, by task: a position, or a list of ticks.
    asking: int  # The first task that wants one.


@dataclass(frozen=True)
class Turn:
    cards: list[AuditCard]
    left: int
    done: int
    with_others: int  # Of those left, how many another coder holds.


def next_turn(
    sheet: Sheet,
    who: str,
    size: int,
    *,
    second: bool = False,
    page: str = "",
    holding: Sequence[int] = (),
    exclude: Collection[int] = (),
    take_over: bool = False,
) -> Turn:
    """In the order of the draw, after those that the `page` is `holding`.

    A post that another first coder holds is not handed out, unless this one means to `take_over`.
    """
    given = sheet.answers_of(who) if second else sheet.final
    waiting = sheet.for_second_coder(who) if second else sheet.unfinished(given)
    collection = sheet.collection
    coders, pages = collection.memo.get(
        f"handouts {sheet.root.id}", (), lambda: (Handouts(collection), Handouts(collection))
    )
    key, posts = coder_key(who), sheet.posts
    is_theirs = np.isin(posts, [] if second else coders.to_others(key)) & ~np.isin(posts, holding)
    on_a_screen = np.isin(posts, [] if second else pages.to_others(f"{key} {page}"))
    turns = np.full(len(posts), len(holding))
    for turn, post in enumerate(holding):
        turns[posts == post] = turn
    order = np.lexsort((is_theirs, on_a_screen, turns))
    is_offered = waiting & ~np.isin(posts, list(exclude)) & (take_over | ~is_theirs)
    places = order[is_offered[order]][:size]
    handed = [] if second else posts[places].tolist()
    coders.hand(key, handed)
    pages.hand(f"{key} {page}", handed)

    wanted = {task: sheet.wanted(level, given) for task, level in sheet.levels.items()}
    cards = []
    for place in places:
        levels = [task for task, shown in sheet.shown.items() if shown[place] >= 0]
        so_far = {task: given[task][place] for task in levels}
        so_far = {task: own.tolist() for task, own in so_far.items() if (own != UNKNOWN).all()}
        asking = next(task for task in levels if wanted[task][place])
        shown = int(sheet.shown[asking][place])
        cards.append(AuditCard(int(posts[place]), shown, levels, so_far, asking))
    is_done = ~waiting
    if second:
        answers = sheet.codings[sheet.root.id].given
        is_done &= np.isin(posts, [post for post, by in answers.items() if key in list(by)[1:]])
    return Turn(cards, int(waiting.sum()), int(is_done.sum()), int((waiting & is_theirs).sum()))


def record(
    level: Level,
    action: audit_log.AuditAction,
    post: int,
    said: Said,
    who: str,
    *,
    second: bool = False,
    overrule: bool = False,
    request: str | None = None,
) -> None:
    """It never waits for a model. A `request` that is already in the log adds nothing."""
    store, outline = level.collection.store, level.outline
    post = level.collection.posts.checked(post)
    if outline.multilabel and level.read(said) is None:
        raise HubbubError(
            f"An answer must say yes or no to each class that {outline.name} has now."
        )
    if level.read(said) is None:
        raise HubbubError(f"{outline.name} no longer has that class.")
    with store.writing():
        if audit_log.post_of_request(store, request) is not None:
            return
        if not audits.is_drawn(store, level.lineage[0].id, post):
            raise HubbubError(
                f"Post {post} was not drawn for this audit, or its batch was stopped before it."
            )
        if action == "settle" and not overrule:
            _refuse_if_settled(level, post, said, who)
        audit_log.record(store, outline, action, post, said, who, second, request)


def forestalled_by(level: Level, post: int, who: str) -> str | None:
    """The other first coder, if their answer to this post came before this one's."""
    first = _codings(level).first(post)
    return first.who if first and coder_key(first.who) != coder_key(who) else None


@dataclass(frozen=True)
class Tab:
    """What a browser tab's undo is meant for, so that it never takes another tab's answer.

    That is the request `of`; or with none, the last answer that is older than the tab or that came
    from no page.
    """

    of: str | None = None
    opened: int | None = None  # The log's last line at that time.

    def reaches(self, line: AnswerLine) -> bool:
        if self.of is not None:
            return line.request == self.of
        return self.opened is None or line.id <= self.opened or line.request is None


ANY_TAB = Tab()


def undoable(sheet: Sheet, who: str, second: bool, tab: Tab = ANY_TAB) -> AnswerLine | None:
    """The line that this person's undo would take back.

    A post that two have coded keeps its first answer. The second goes only while its coder is still
    at work as `second`, and so has not seen the first.
    """
    line = _last_line(sheet, who, tab)
    if line is None or line.action == "settle":
        return line
    codings = sheet.codings[line.task]
    given = codings.given.get(line.post, {})
    if len(given) < 2 or line not in given.values():
        return line
    is_open = line != codings.first(line.post) and line.post not in codings.settlements
    return line if second and is_open else None


def undo(
    sheet: Sheet, who: str, second: bool, request: str | None, tab: Tab = ANY_TAB
) -> int | None:
    """Returns the post, or None if this person has answered nothing."""
    store = sheet.collection.store
    if (post := audit_log.post_of_request(store, request)) is not None:
        return post
    if line := undoable(sheet, who, second, tab):
        audit_log.undo(store, line, who, request)
        return line.post
    if _last_line(sheet, who, tab):
        raise HubbubError(
            "Your last answer is on a post that two coders have answered, so it stays. "
            "To change what counts, settle the post."
        )
    return None


def redo(sheet: Sheet, who: str, request: str, of: str | None) -> int | None:
    """Give again what this person took back by the request `of`. Returns the post."""
    line = audit_log.undone_by(sheet.collection.store, of)
    if line is None or coder_key(line.who) != coder_key(who) or line.task not in sheet.levels:
        return None
    return _give_again(sheet, line, who, request)


def redo_last(sheet: Sheet, who: str) -> int | None:
    """The same for their last undo, unless they have answered otherwise since."""
    undone: list[AnswerLine] = []
    for by, line, is_undo in audit_log.whole_log(sheet.collection.store, sheet.levels):
        if coder_key(by) != coder_key(who):
            continue
        if is_undo:
            undone.append(line)
        elif undone and _gist(undone.pop()) != _gist(line):
            undone.clear()
    return _give_again(sheet, undone[-1], who, None) if undone else None


def _gist(line: AnswerLine) -> tuple:
    return line.task, line.post, line.action, line.class_id, line.ticks


def _give_again(sheet: Sheet, line: AnswerLine, who: str, request: str | None) -> int:
    level, said = sheet.levels[line.task], Said(line.class_id, line.ticks)
    record(level, line.action, line.post, said, who, second=line.second, request=request)
    return line.post


def _last_line(sheet: Sheet, who: str, tab: Tab) -> AnswerLine | None:
    own = (line for line in reversed(sheet.lines) if coder_key(line.who) == coder_key(who))
    return next(filter(tab.reaches, own), None)


def _codings(level: Level) -> Codings:
    return read_codings(level, audit_log.standing_lines(level.collection.store, [level.id]))


def _refuse_if_settled(level: Level, post: int, said: Said, who: str) -> None:
    codings = _codings(level)
    standing = codings.settlement(post)
    if standing is None or coder_key(standing.who) == coder_key(who):
        return
    if level.read(standing) != level.read(said):
        settlement = level.named(codings.answer(standing))
        raise HubbubError(
            f"{standing.who} has already settled this post as "
            f"{as_words(settlement)}. That stands, unless you overrule it."
        )
