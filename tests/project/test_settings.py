"""A task's settings reach each place that says whether its model is still the same one."""

from dataclasses import fields

import pytest

from hubbub import Filter, HubbubError, Project, load
from hubbub.store.outline import Outline

CHANGES = {
    "method": lambda task: task.set_method("nb"),
    "accurate": lambda task: task.set_accurate(True),
    "classes": lambda task: task.define_class("for", "Welcomes the charge."),
    "retired": lambda task: task.merge_class("other", "for"),
    "where": lambda task: task.set_pool(Filter("charge")),
    "parent_class": lambda task: task.set_pool(Filter(classes={"Above": "no"})),
}
FIXED_OR_IDLE = {"id", "kind", "multilabel", "name", "removed", "parent_task"}
FROZEN, LEFT_BEHIND = {"search", "columns", "ranges", "classes"}, {"since", "until", "zone"}


def test_every_setting_is_accounted_for():
    """A new one goes in `CHANGES`, or in a frozen task, unless it can't change a prediction."""
    assert {field.name for field in fields(Outline)} == {*CHANGES, *FIXED_OR_IDLE}
    assert {field.name for field in fields(Filter)} == FROZEN | LEFT_BEHIND


@pytest.mark.parametrize("setting", CHANGES)
def test_a_change_is_another_model(setting, made_up, tiny, tmp_path):
    def opened():
        return Project(tmp_path / "town.hubbub", encoder=tiny)

    with opened() as project:
        project.add_posts(made_up[:300], text="text")
        project.add_task("Above", ["yes", "no"], accurate=False).import_words(
            {"yes": ["charge"], "no": ["coffee"]}
        )
        below = Filter(classes={"Above": "yes"})
        task = project.add_task("Opinion", ["against", "for", "other"], where=below, accurate=False)
        task.import_words({"against": ["tax"], "for": ["air"], "other": ["phone"]})
        project.freeze("first", "Opinion")
        audit = project.audit("Opinion")
        audit.draw(20)
        while question := audit.next_post():
            audit.answer(question.post, question.classes[0])
        assert not audit.status().taught_since
        before = task.probabilities()

    with opened() as project:  # The last model is in the cache.
        task = project.task("Opinion")
        project.freeze("first", "Opinion", exist_ok=True)
        CHANGES[setting](task)
        assert task.probabilities().tobytes() != before.tobytes()
        with pytest.raises(HubbubError, match="not today's"):
            project.freeze("first", "Opinion", exist_ok=True)
        if setting not in ("where", "parent_class"):  # An audit follows its pool in another way.
            status = project.audit("Opinion").status()
            assert status.taught_since or status.stale
        project.freeze("second", "Opinion").save(tmp_path / "second.model")
        assert load(tmp_path / "second.model").stages[-1].model.about == task.scorer().about
