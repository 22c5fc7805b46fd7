import polars as pl
import pytest

from hubbub import HubbubError, Project
from hubbub.files.writers.table import write_table
from hubbub.project.audit.coders import answers


@pytest.fixture
def audited(project, task):
    task.label_post(3, "for")
    audit = project.audit(task)
    audit.draw(20, seed=1)
    for _ in range(5):
        audit.answer(audit.next_post().post, "against")
    return project


@pytest.fixture
def other(tmp_path):
    with Project(tmp_path / "other.hubbub", encoder=None) as other:
        yield other


def test_a_file_of_labels_comes_in_without_its_audit_answers(audited, other, made_up, tmp_path):
    audited.export_labels(tmp_path / "labels.csv")
    other.add_posts(made_up)
    restored = other.import_labels(tmp_path / "labels.csv")
    assert restored == (10, 0, 5) and "5 audit answers were left out" in str(restored)
    other.export_labels(tmp_path / "again.csv")
    assert pl.read_csv(tmp_path / "again.csv").filter(kind="post")["post"].to_list() == [3]


def test_a_file_of_audit_answers_is_refused(audited, other, made_up, tmp_path):
    write_table([answers(audited.tree, [1])], tmp_path / "audit.xlsx")
    other.add_posts(made_up)
    with pytest.raises(HubbubError, match="only audit answers"):
        other.import_labels(tmp_path / "audit.xlsx")
    assert not other.tasks


@pytest.mark.parametrize(
    ("export", "column"), [("export", "Opinion_audit_label"), ("export_labels", "label")]
)
def test_a_column_of_audit_answers_teaches_nothing(audited, other, tmp_path, export, column):
    getattr(audited, export)(tmp_path / "out.csv")
    other.add_posts(tmp_path / "out.csv", text="text", id="")
    task = other.add_task("Again", ["against", "for"])
    with pytest.raises(HubbubError, match="holds audit answers"):
        task.import_labels(column)


def test_the_command_reads_a_word_list_by_the_tasks_classes(fresh, write, hubbub):
    fresh.add_posts(write("posts.csv", "text\ngood crew\nbad seat\n"))
    task = fresh.add_task("Mood", ["praise", "blame"])
    hubbub("import", fresh.path, "--words", write("words.csv", "good,praise\nbad,blame\n"))
    assert task.labels().select("text", "label").rows() == [("good", "praise"), ("bad", "blame")]
