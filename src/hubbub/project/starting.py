"""Starting a task from what the user has already, in one step: if that is refused, no task is left.

The page takes two steps, so that the classes typed into its form outlast a refusal.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hubbub.files.labels.classes import class_key
from hubbub.files.labels.word_lists import read_words
from hubbub.project.labels.existing import (
    Taken,
    classes_of_column,
    labels_from_column,
    labels_from_words,
)
from hubbub.project.outside.choosing import use_columns
from hubbub.project.tree import Tree
from hubbub.store.editing import TaskPlan
from hubbub.store.filters import Filter
from hubbub.store.outline import Outline, find_task, read_outlines


def teach_from(
    tree: Tree,
    name: str | None,
    column: str | None,
    words: Path | None,
    multilabel: bool | None,
    who: str,
    replace: bool,
) -> tuple[Outline, Taken]:
    """Teach a task a column of labels, a file of word lists, or both. It is made if it is new."""
    store = tree.collection.store
    existing = [class_key(each.name) for each in read_outlines(store) if each.kind == "classes"]
    name = name or column
    if not name and words and not existing:
        name = words.stem
    with store.writing():
        if name and class_key(name) not in existing:
            if column:
                classes, multilabel = classes_of_column(tree.collection.posts, column, multilabel)
            else:
                classes = list(read_words(words)) if words else []
            tree.add_task(TaskPlan(name, classes, Filter(), multilabel=bool(multilabel)))
        outline = find_task(store, name)
        teaching = tree.teaching(outline.id)
        posts = labels_from_column(teaching, column, who, replace) if column else Taken(0, 0)
        listed = labels_from_words(teaching, words or {}, who, replace)
    return outline, Taken(posts.added + listed.added, posts.kept + listed.kept)


def add_outside_task(
    tree: Tree,
    task: str,
    classes: Sequence[str],
    multilabel: bool,
    columns: str | Mapping[str, str],
    model_name: str | None,
    spellings: Mapping[str, str],
    who: str,
) -> None:
    """A task whose predictions are another model's, as in `Task.use_predictions`."""
    plan = TaskPlan(task, classes, Filter(), multilabel=multilabel)
    with tree.collection.store.writing():
        teaching = tree.teaching(tree.add_task(plan))
        use_columns(teaching, columns, model_name, spellings, who)
