"""The `hubbub` command. Commands import the core only when they run, so that help is instant."""

import gc
import signal
import sys
import warnings

import typer

from hubbub.cli import (
    evaluate,
    experiment,
    findings,
    heap,
    projects,
    report,
    simulate,
    tagger,
    themes,
    training,
    workbench,
)
from hubbub.cli.showing import printable, remark
from hubbub.errors import HubbubError

app = typer.Typer(
    help="Teach a classifier in fifteen minutes, and publish shares with honest error bars.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(workbench.demo)
app.command("open")(workbench.open_workbench)
app.command("import")(projects.import_files)
app.command("add-columns")(projects.add_columns)
app.command()(projects.export)
app.command()(report.report)
app.command()(findings.status)
app.command()(findings.shares)
app.command()(findings.regress)
app.command()(findings.predictions)
app.command()(projects.freeze)
app.command()(projects.erase)
app.command()(themes.themes)
app.command()(training.train)
app.command()(training.predict)
app.command()(evaluate.evaluate)
app.command()(experiment.experiment)
app.command()(simulate.simulate)
app.add_typer(tagger.app, name="tagger")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.showwarning = lambda message, *where: remark(message)  # With no line of our source.
    # Imports make no garbage, and looking for it among their objects is a third of a small run.
    gc.set_threshold(1_000_000)
    heap.share_one_heap()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # To leave no .part.
    globs_itself = sys.argv[1:2] in (["train"], ["predict"])  # An output can hold a * there.
    try:
        app(prog_name="hubbub", windows_expand_args=not globs_itself)
    except (HubbubError, OSError) as error:
        sys.exit(printable(f"Error: {error}"))
    finally:
        gc.freeze()  # Or Python looks once more on its way out.
