"""Saying which columns hold a task's outside predictions. It asks for no model, so it can be part
of a transaction.
"""

from collections.abc import Mapping

from hubbub.project.labels.existing import refuse_audit_answers
from hubbub.project.outside.column import check_readable, choose_model
from hubbub.project.teaching import Teaching
from hubbub.store.outside import set_outside_model


def use_columns(
    teaching: Teaching,
    columns: str | Mapping[str, str] | None,
    name: str | None,
    spellings: Mapping[str, str],
    who: str,
) -> None:
    """As `Task.use_predictions` has them."""
    collection, outline, model = teaching.collection, teaching.outline, None
    if columns is not None:
        model = choose_model(outline, columns, name, spellings)
        for column in model.columns:
            refuse_audit_answers(collection.posts, column)
        check_readable(collection.posts, outline, model)
    set_outside_model(collection.store, outline.id, model, who)
