"""The append-only log of audit answers, and the definitions under which each was given."""

import json
from collections.abc import Collection
from typing import Literal, NamedTuple

from hubbub.store.database import Store, now
from hubbub.store.outline import Outline

AuditAction = Literal["answer", "settle"]


class Said(NamedTuple):
    """A class, or stored ticks; with neither, "can't tell"."""

    class_id: int | None = None
    ticks: str | None = None


class AnswerLine(NamedTuple):
    id: int
    task: int
    post: int
    action: AuditAction
    class_id: int | None  # With no ticks either, it is "can't tell".
    scheme: int
    who: str
    at: str
    second: bool  # As in the schema.
    ticks: str | None
    request: str | None  # If a page gave it.


_LINES = (
    "SELECT id, task, post, action, class, scheme, who, at, second, ticks, request "
    "FROM audit_answers"
)


def standing_lines(store: Store, tasks: Collection[int]) -> list[AnswerLine]:
    """Those that have not been undone, oldest first."""
    rows = store.rows(
        f"{_LINES} WHERE task IN (SELECT value FROM json_each(?)) AND action <> 'undo' "
        "AND id NOT IN (SELECT undoes FROM audit_answers WHERE undoes IS NOT NULL) ORDER BY id",
        json.dumps(list(tasks)),
    )
    return [AnswerLine(*row) for row in rows]


def record(
    store: Store,
    outline: Outline,
    action: AuditAction,
    post: int,
    said: Said,
    who: str,
    second: bool,
    request: str | None,
) -> None:
    with store.writing():
        store.write(
            "INSERT INTO audit_answers (task, post, action, class, scheme, who, at, second, "
            "request, ticks) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(outline.id, post, action, said.class_id, _scheme(store, outline), who, now()),
            *(second, request, said.ticks),
        )


def undo(store: Store, line: AnswerLine, who: str, request: str | None) -> None:
    store.write(
        "INSERT INTO audit_answers (task, post, action, who, at, request, undoes) "
        "VALUES (?, ?, 'undo', ?, ?, ?, ?)",
        *(line.task, line.post, who, now(), request, line.id),
    )


def undone_by(store: Store, request: str | None) -> AnswerLine | None:
    undoes = "SELECT undoes FROM audit_answers WHERE request = ?"
    rows = store.rows(f"{_LINES} WHERE id = ({undoes})", request)
    return AnswerLine(*rows[0]) if rows else None


def whole_log(store: Store, tasks: Collection[int]) -> list[tuple[str, AnswerLine, bool]]:
    """Oldest first: who acted, the line that they gave or took back, and if they took it back."""
    among, ids = "WHERE task IN (SELECT value FROM json_each(?)) ORDER BY id", json.dumps([*tasks])
    lines = {row[0]: AnswerLine(*row) for row in store.rows(f"{_LINES} {among}", ids)}
    rows = store.rows(f"SELECT id, who, undoes FROM audit_answers {among}", ids)
    return [(who, lines[undoes or key], undoes is not None) for key, who, undoes in rows]


def post_of_request(store: Store, request: str | None) -> int | None:
    """None unless the request is in the log already."""
    return store.value("SELECT post FROM audit_answers WHERE request = ?", request)


def current_schemes(store: Store, outline: Outline) -> set[int]:
    """Those that offered every class of today, defined as it is today, and those vouched for."""
    today = definitions(outline).items()
    rows = store.rows("SELECT id, definitions FROM audit_schemes")
    alike = {scheme for scheme, text in rows if today <= json.loads(text).items()}
    vouches = store.rows("SELECT scheme, as_scheme FROM audit_vouches WHERE task = ?", outline.id)
    return alike | {scheme for scheme, as_scheme in vouches if as_scheme in alike}


def vouch(store: Store, outline: Outline, schemes: Collection[int], who: str) -> None:
    with store.writing():
        for scheme in schemes:
            store.write(
                "INSERT INTO audit_vouches VALUES (?, ?, ?, ?, ?)",
                *(outline.id, scheme, _scheme(store, outline), who, now()),
            )


def vouched_schemes(store: Store, task_id: int) -> set[int]:
    rows = store.rows("SELECT scheme FROM audit_vouches WHERE task = ?", task_id)
    return {scheme for (scheme,) in rows}


def definitions(outline: Outline) -> dict[str, str]:
    return {str(entry.id): " ".join(entry.definition.split()) for entry in outline.classes}


def _scheme(store: Store, outline: Outline) -> int:
    text = json.dumps(definitions(outline))
    store.write("INSERT OR IGNORE INTO audit_schemes (definitions) VALUES (?)", text)
    return store.value("SELECT id FROM audit_schemes WHERE definitions = ?", text)
