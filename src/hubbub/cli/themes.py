"""`hubbub themes`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hubbub.cli import options
from hubbub.cli.showing import outcome, progress_bar
from hubbub.errors import HubbubError
from hubbub.files.writers.outputs import check_target

_WIDEST_POST = 140  # Characters.


def themes(
    source: Annotated[
        Path, Argument(metavar="FILE|PROJECT", help="A file of posts, or a project's folder.")
    ],
    n: Annotated[int, Option("--themes", "-n", metavar="N", help="How many to find.")] = 20,
    search: Annotated[
        str, Option(metavar="QUERY", help="Only the posts that this search finds.")
    ] = "",
    of_class: Annotated[
        str | None, Option("--class", metavar="TASK=CLASS", help="Only a project's posts in it.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT", help="Also write each post's text and theme."),
    ] = None,
    text: options.Text = None,
    encoder: options.Encoder = None,
    seed: int = 0,
    raw: options.Raw = False,
    as_json: options.Json = False,
) -> None:
    """Sort posts into themes, to find what the classes should be."""
    import polars as pl

    from hubbub.files.writers.table import write_table
    from hubbub.store.folder import is_project

    if output is not None:
        check_target(output, [source] if source.is_file() else [])
    if is_project(source) or (not source.exists() and is_project(options.project_path(source))):
        if text is not None or encoder is not None:
            raise HubbubError("A project has its own --text and --encoder: see `hubbub import`.")
        found, table, texts = _of_project(source, n, seed, search, of_class, output)
    elif of_class is not None:
        raise HubbubError("--class is for a project. A file's posts have no classes yet.")
    else:
        found, table, texts = _of_file(source, n, seed, search, text, encoder)

    if output is not None:
        posts = pl.DataFrame({"text": texts, "theme": found.labels}).with_row_index("post")
        posts = posts.filter(pl.col("theme") >= 0)
        posts = posts.with_columns(theme_name=table["name"].gather(posts["theme"]))
        write_table([posts], output, raw=raw)
    if str(output) != "-":
        outcome(_listed(table), {"encoder": found.encoder, "themes": table.to_dicts()}, as_json)


def _of_project(
    folder: Path, n: int, seed: int, search: str, of_class: str | None, output: Path | None
) -> tuple[Any, Any, Any]:
    from hubbub.store.filters import Filter

    task, _, name = (of_class or "").rpartition("=")
    with options.existing_project(folder) as project, progress_bar("Reading posts") as progress:
        if output is not None:
            project.collection.check_output(output)
        classes = {project.task(task or None).name: name} if of_class else {}
        found = project.themes(Filter(search, classes=classes), n, seed, progress=progress)
        return found, found.table(), project.posts.texts


def _of_file(
    path: Path, n: int, seed: int, query: str, text: str | None, encoder: str | None
) -> tuple[Any, Any, Any]:
    from hubbub.cli.reading import read_texts
    from hubbub.models.themes.themes import find_themes

    texts, named = read_texts(path, text), options.encoder_option(encoder)
    with progress_bar("Reading posts") as progress:
        found = find_themes(texts, n, seed, search=query, progress=progress, **named)
    return found, found.table(), texts


def _listed(table: Any) -> str:
    lines = [f"{len(table)} themes in {table['posts'].sum():,} posts. Sizes are uncorrected."]
    for number, _, posts, share, phrases, typical in table.iter_rows():
        lines += ["", f"{number:>3}  {', '.join(phrases[:7])}  ({posts:,} posts, {share:.0%})"]
        for post in typical[:2]:
            post = " ".join(post.split())
            lines.append(f"       {post[:_WIDEST_POST]}{'…' * (len(post) > _WIDEST_POST)}")
    return "\n".join(lines)
