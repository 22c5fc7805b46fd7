"""`hubbub simulate`: replay teaching on a labelled file, and plot quality against minutes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hubbub.cli import options
from hubbub.cli.showing import aligned, outcome, progress_bar
from hubbub.errors import HubbubError
from hubbub.models.methods import DEFAULT_METHOD
from hubbub.plurals import counted

_QUERIES = "default, random, entropy, margin, most-surely or least-surely"


def simulate(
    file: Annotated[Path, Argument(metavar="FILE", help="Posts; those with no label count too.")],
    label: Annotated[str, Option(metavar="COLUMN", help="The column of labels.")],
    text: options.Text = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Such as default or nb-fm. Once for each.")
    ] = None,
    query: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"One of {_QUERIES}. Once for each.")
    ] = None,
    batch: Annotated[
        list[int] | None,
        Option(metavar="N", min=1, help="Posts asked for at a time. Once for each. Else 10."),
    ] = None,
    minutes: Annotated[
        float, Option(metavar="N", min=1, max=6000, help="The analyst's time in each run.")
    ] = 15,
    repeats: Annotated[int, Option(metavar="N", min=1, help="Each has new test posts.")] = 3,
    words: Annotated[
        bool, Option("--words/--no-words", help="Whether the analyst labels words too.")
    ] = True,
    errors: Annotated[
        float, Option(metavar="SHARE", min=0, max=1, help="How often the analyst is wrong.")
    ] = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A table of every run's scores.")
    ] = None,
    chart: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .svg, .png or .pdf. Else OUT's name, or simulation.svg."),
    ] = None,
    encoder: options.Encoder = None,
    accurate: options.Accurate = False,
    seed: Annotated[int, Option(metavar="N", min=0, help="Chooses the test posts.")] = 0,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Replay teaching on a labelled file, and plot quality against an analyst's minutes."""
    from hubbub.cli.reading import read_labelled
    from hubbub.files.charts import check_chart_path, save_chart
    from hubbub.files.posts import Choices
    from hubbub.files.writers.outputs import check_output, check_target
    from hubbub.files.writers.table import write_table
    from hubbub.learning import simulate as simulation

    if str(output) == "-":
        raise HubbubError("Name a file for the table. For scripts, --json prints its summary.")
    chart = chart or (output.parent / f"{output.stem}.svg" if output else Path("simulation.svg"))
    check_chart_path(chart)
    check_target(chart, [file])
    if output:
        check_output(output, [file])
    choices = Choices(text=text, encoding=encoding, separator=separator, sheet=sheet)
    texts, labels = read_labelled(file, label, choices)

    compared = method or [DEFAULT_METHOD], query or ["default"], batch or [10]
    settings = options.encoder_option(encoder)
    settings["accurate"] = accurate
    settings |= {"minutes": minutes, "repeats": repeats, "words": words, "errors": errors}
    with progress_bar("Teaching") as progress:
        table = simulation.simulate(
            texts, labels.to_list(), *compared, seed=seed, progress=progress, **settings
        )
    summary = simulation.summarise(table)
    if output:
        write_table([table], output, inputs=[file])
    save_chart(simulation.teaching_curves(summary), chart)

    shown = summary["minutes"].unique(maintain_order=True).to_list()[1::2]
    rows = [[*simulation.SETTINGS, *(f"{mark:g} min" for mark in shown)]]
    for setting, curve in summary.group_by(simulation.SETTINGS, maintain_order=True):
        rows.append([*setting, *(f"{score:.3f}" for score in curve["macro_f1"][1::2])])
    saved = f"{output} and {chart}" if output else chart
    outcome(
        f"Macro-F1, the mean of {counted(repeats, 'run')}:\n{aligned(rows)}\nWrote {saved}.",
        {"summary": summary.to_dicts(), "output": output, "chart": chart},
        as_json,
    )
