"""A file for each figure that is shown of a task. To add a figure, add a file like this one:

    def exhibits(planned: Planned) -> Iterator[Exhibit]:
        table = planned.figures.shares("weekday").group_by("class").agg(pl.max("estimate"))
        rows = [[name, share_text(share)] for name, share in table.rows()]
        yield Exhibit("Peaks", "Each class on its best weekday.", table, ["Class", "Share"], rows)

    FIGURE = FigureKind("Peaks", exhibits, applies=lambda planned: bool(planned.figures.findings))

The report, its folder of figures and the Report page then have it. One that shows any text or
author must heed `planned.figures.anonymous`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules

from hubbub.project.reporting.plan import Planned
from hubbub.report.exhibit import Exhibit


@dataclass(frozen=True)
class FigureKind:
    heading: str
    exhibits: Callable[[Planned], Iterable[Exhibit]]  # None, if there is nothing to show.
    applies: Callable[[Planned], bool] = lambda planned: True
    place: int = 50  # The lowest comes first.
    has_panel: bool = True  # False if the workbench shows it in a way of its own.
    is_slow: bool = False  # On very many posts, its panel then waits to be asked.


def figures_for(planned: Planned) -> dict[str, FigureKind]:
    """Those that apply, in order, by the names of their files."""
    names = [module.name for module in iter_modules(__path__)]
    every = {name: import_module(f"{__name__}.{name}").FIGURE for name in names}
    names.sort(key=lambda name: every[name].place)
    return {name: every[name] for name in names if every[name].applies(planned)}
