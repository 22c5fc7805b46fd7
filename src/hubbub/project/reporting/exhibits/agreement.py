"""How far a second coder agreed with the first."""

from collections.abc import Iterator

from hubbub.plurals import counted
from hubbub.project.reporting.exhibits import FigureKind
from hubbub.project.reporting.plan import Planned
from hubbub.report.exhibit import Exhibit


def exhibits(planned: Planned) -> Iterator[Exhibit]:
    sample, title = planned.basis.sample, f"{planned.basis.task} agreement"
    if sample is None or not sample.agreement.posts:
        return
    whole = sample.agreement
    agreed = f"{whole.agreed:,} of {counted(whole.posts, 'post')}"
    scale = "1 is full agreement and 0 is chance"
    if not sample.by_class:
        alpha = f": Krippendorff's alpha is {_alpha(whole.alpha)}, where {scale}"
        alpha = "" if whole.alpha is None else alpha
        yield Exhibit(title, f"A second coder agreed on {agreed}{alpha}.")
        return
    yield Exhibit(
        title,
        f"A second coder gave {agreed} exactly the same classes. In Krippendorff's alpha, {scale}.",
        header=["Class", "Posts agreed", "Alpha"],
        rows=[
            [name, f"{own.agreed:,}", _alpha(own.alpha)] for name, own in sample.by_class.items()
        ],
    )


FIGURE = FigureKind("How far the coders agree", exhibits, place=90, has_panel=False)


def _alpha(alpha: float | None) -> str:
    return "–" if alpha is None else f"{alpha:.2f}"
