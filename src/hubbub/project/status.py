"""How a task stands, for a job that runs by itself and must know when to call a person."""

from dataclasses import dataclass
from typing import Any

from hubbub.project.drift import Drift, drift
from hubbub.project.figures.figures import Figures
from hubbub.project.figures.planning import labels_needed
from hubbub.project.outside.column import PredictionsReport
from hubbub.project.task import Task
from hubbub.report.basis import AuditStatus

USUAL_MARGIN = 0.05


@dataclass(frozen=True)
class TaskStatus:
    task: str
    audit: AuditStatus
    shares: list[dict[str, Any]]  # The rows of `Project.shares`.
    margin: float
    labels_needed: int  # For that margin.
    drift: Drift | None
    outside: PredictionsReport | None
    needs: list[str]  # Why a person is needed, if one is.


def task_status(task: Task, margin: float | None) -> TaskStatus:
    """Without a `margin`, any unaudited post needs a person. With one, only a wider interval."""
    figures, wanted = Figures(task.tree, task.id), USUAL_MARGIN if margin is None else margin
    audit, moved, needs = figures.status, drift(task.teaching), []
    labels = labels_needed(figures, wanted, None, "UTC")
    if audit.state != "audited":
        needs.append(str(audit))
    elif margin is None and audit.unaudited:
        needs.append(f"Top up the audit, for the posts that had no chance: {audit.unaudited:,}.")
    elif margin is not None and labels:
        needs.append(f"Top up the audit by about {labels:,}, for ±{100 * margin:g} points.")
    if moved and moved.drifted:
        needs.append(str(moved))
    shares = figures.overall.to_dicts() if figures.has_figures else []
    outside = task.predictions_report()
    return TaskStatus(task.name, audit, shares, wanted, labels, moved, outside, needs)
