"""Which of the audit log's answers count today, and whose they are."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hubbub.files.labels.classes import class_key
from hubbub.project.audit.levels import Answer, Level
from hubbub.store.audit_log import AnswerLine, current_schemes


def coder_key(who: str) -> str:
    """Ana and ana are one coder."""
    return class_key(who)


@dataclass
class Codings:
    """One task's answers that count today, by post and then by `coder_key`."""

    level: Level
    given: dict[int, dict[str, AnswerLine]] = field(default_factory=dict)  # First coder first.
    settlements: dict[int, dict[str, AnswerLine]] = field(default_factory=dict)  # The last counts.
    outdated: list[AnswerLine] = field(default_factory=list)  # Given under other classes.
    schemes: set[int] = field(default_factory=set)  # Those that count today.

    def answer(self, line: AnswerLine) -> Answer:
        return self.level.read(line)  # type: ignore[return-value]

    def first(self, post: int) -> AnswerLine | None:
        return next(iter(self.given.get(post, {}).values()), None)

    def settlement(self, post: int) -> AnswerLine | None:
        return next(reversed(self.settlements.get(post, {}).values()), None)

    def counting(self) -> dict[int, AnswerLine]:
        """The line that figures rest on: the settlement, or else the first coder's answer."""
        lines = (
            self.settlement(post) or self.first(post) for post in self.given | self.settlements
        )
        return {line.post: line for line in lines if line}

    def final(self) -> dict[int, Answer]:
        return {post: self.answer(line) for post, line in self.counting().items()}

    def of(self, who: str) -> dict[int, Answer]:
        key = coder_key(who)
        return {post: self.answer(by[key]) for post, by in self.given.items() if key in by}

    def stale(self) -> set[int]:
        """The posts that were answered only under other classes."""
        return {line.post for line in self.outdated} - self.given.keys() - self.settlements.keys()

    def stale_schemes(self) -> set[int]:
        """Those whose answers could be kept. Ticks that say nothing of a class can't be."""
        stale = self.stale()
        lines = [line for line in self.outdated if line.post in stale]
        unfit = {line.scheme for line in lines if line.ticks and self.level.read(line) is None}
        return {line.scheme for line in lines} - unfit - self.schemes


def read_codings(level: Level, lines: Iterable[AnswerLine]) -> Codings:
    """A merged class's answers follow it. A removed class's, and stale ones, no longer count."""
    codings = Codings(level, schemes=current_schemes(level.collection.store, level.outline))
    for line in (line for line in lines if line.task == level.id):
        key = coder_key(line.who)
        if line.scheme not in codings.schemes or level.read(line) is None:
            codings.outdated.append(line)
        elif line.action == "settle":
            settlements = codings.settlements.setdefault(line.post, {})
            settlements.pop(key, None)
            settlements[key] = line
        else:
            answers = codings.given.setdefault(line.post, {})
            # Two who share the first coding can meet on a post. That is no test of agreement.
            is_overlap = not line.second and answers and key not in answers
            if not is_overlap:
                answers[key] = line
    return codings
