"""A replication folder: tables that R and Stata read as they are, and scripts that use them."""

import json
import platform
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hubbub.atomic import atomic_path
from hubbub.errors import HubbubError
from hubbub.files.escaping import escape, escape_cells
from hubbub.stats.recalibration import Moments
from hubbub.stats.stretches import Table

LONGEST_NAME = 32  # Stata's limit.
_ROWS_AT_ONCE = 1 << 15
MANIFEST = "versions.json"
LIBRARIES = ("hubbub", "numpy", "scipy", "polars", "patsy")
SCRIPTS = {
    "replicate.py": "replicate.py.txt",
    "replicate.R": "replicate.R",
    "README.txt": "README.txt",
}
_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|using|with|byte|int|long|float|double|strl"
    r"|str\d+|(fit|loo|p|own)_.*"  # The last are prefixes that the scripts look for.
)


def legal_name(name: str, taken: Iterable[str] = (), longest: int = LONGEST_NAME) -> str:
    """A name for a column or a file that R, Stata and every file system take as it is.

    >>> legal_name("Région d'origine"), legal_name("2nd", ["x_2nd"]), legal_name("for")
    ('region_d_origine', 'x_2nd_2', 'x_for')
    """
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    stem = "_".join(re.findall(r"[a-z0-9]+", plain)) or "x"
    if stem[0].isdigit() or _RESERVED.fullmatch(stem):
        stem = f"x_{stem}"
    taken, number, free = set(taken), 1, stem[:longest]
    while free in taken:
        number += 1
        free = f"{stem[: longest - len(str(number)) - 1]}_{number}"
    return free


def outcome_names(names: Iterable[str]) -> list[str]:
    """In a column's name they follow a prefix, so they can be reserved words or numbers.

    >>> outcome_names(["for", "can't tell", "反对"])
    ['for', 'can_t_tell', 'class_3']
    """
    found: list[str] = []
    for name in names:
        legal = legal_name(f"a {name}", [f"a_{each}" for each in found], LONGEST_NAME - 2)
        found.append(legal[2:] or f"class_{len(found) + 1}")
    return found


@dataclass
class DataFile:
    """A table of posts, and what each of its columns means."""

    stem: str
    rows: np.ndarray  # The posts' numbers in the project.
    outcomes: list[str]  # The last two are "can't tell" and "never gets to this task".
    models: list[str]  # The prefixes of the columns of probabilities.
    lost: float  # The share of the posts that no answer stands for.
    moments: Moments | None  # Of the models, also over posts that the file leaves out.
    columns: dict[str, pl.Series] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # (rows, outcomes) by prefix.
    meanings: dict[str, str] = field(default_factory=dict)  # Of every column, in order.

    @property
    def name(self) -> str:
        return f"{self.stem}.csv"

    def add(self, name: str, values: Any, meaning: str) -> str:
        """Returns the legal name that it got. A column that is there already is not added again."""
        series = pl.Series(values)
        series = series.cast(pl.Int8) if series.dtype == pl.Boolean else series
        name = legal_name(name)
        if name in self.columns and _are_alike(self.columns[name], series):
            self.columns[name] = series if series.dtype == pl.Enum else self.columns[name]
            return name
        name = legal_name(name, self.columns)
        self.columns[name], self.meanings[name] = series, meaning
        return name

    def add_table(self, prefix: str, table: Table, meaning: str) -> None:
        """A column for each outcome. They are only ever worked out a stretch at a time."""
        self.tables[prefix] = table
        self.meanings |= dict.fromkeys(self._names(prefix), meaning)

    def _stretch(self, rows: slice) -> pl.DataFrame:
        columns = [column[rows].alias(name) for name, column in self.columns.items()]
        for prefix, table in self.tables.items():
            values = pl.DataFrame(table[rows], self._names(prefix), orient="row")
            columns += values.fill_nan(None).get_columns()
        return pl.DataFrame(columns).select(list(self.meanings))

    def stretches(self) -> Iterator[pl.DataFrame]:
        for start in range(0, max(len(self.rows), 1), _ROWS_AT_ONCE):
            yield self._stretch(slice(start, start + _ROWS_AT_ONCE))

    def _names(self, prefix: str) -> list[str]:
        return [f"{prefix}_{outcome}" for outcome in self.outcomes]

    def described(self) -> Iterable[dict[str, Any]]:
        for column in self._stretch(slice(0, 1)):
            name = column.name
            kind, levels = column.dtype, None
            if isinstance(kind, pl.Enum):
                levels = kind.categories.to_list()
            yield {
                "file": self.name,
                "name": name,
                "type": "integer" if kind.is_integer() else "number" if kind.is_float() else "text",
                "meaning": self.meanings[name],
                "reference": levels and levels[0],
                "levels": levels and json.dumps(escape_cells(levels), ensure_ascii=False),
            }


def _are_alike(old: pl.Series, new: pl.Series) -> bool:
    """The same values; and where both have levels, in the same order."""
    if old.dtype.is_numeric() != new.dtype.is_numeric():
        return False
    if isinstance(old.dtype, pl.Enum) and isinstance(new.dtype, pl.Enum):
        return old.equals(new, check_dtypes=True)
    common = pl.Float64 if old.dtype.is_numeric() else pl.String
    return old.cast(common).equals(new.cast(common))


def r_term(term: str) -> str:
    """What R calls a coefficient, where its levels are as the data files have them.

    >>> r_term("party[T.Green]:hour"), r_term("Intercept")
    ('partyGreen:hour', '(Intercept)')
    """
    if term == "Intercept":
        return "(Intercept)"
    return re.sub(r"\[(?:T\.)?(.*?)\](?=:|$)", lambda level: escape_cells([level[1]])[0], term)


def check_folder(folder: Path) -> list[str]:
    """The files of the earlier replication that is there, if any. Any other content is refused."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return []
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        return [Path(name).name for name in manifest["hubbub_files"]]
    except (OSError, ValueError, KeyError, TypeError):
        raise HubbubError(f"{folder} holds other things. Name a new or an empty folder.") from None


def write_folder(
    folder: Path,
    data: list[DataFile],
    tables: dict[str, list[dict[str, Any]]],
    texts: dict[str, list[str]],
) -> list[str]:
    """`tables` have the rows, and `texts` the paragraphs, of small files. Returns all names."""
    earlier, own = check_folder(folder), files("hubbub.report") / "replication_files"
    tables = tables | {"columns": [row for file in data for row in file.described()]}
    contents: dict[str, Iterable[pl.DataFrame] | str] = {
        **{file.name: file.stretches() for file in data},
        **{
            f"{n}.csv": [pl.DataFrame(rows, infer_schema_length=None)]
            for n, rows in tables.items()
            if rows
        },
        **{name: (own / source).read_text(encoding="utf-8") for name, source in SCRIPTS.items()},
        **{f"{name}.txt": "\n\n".join(text) + "\n" for name, text in texts.items() if text},
    }
    manifest = {
        "written": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **{n: version(n) for n in LIBRARIES}},
        "data": {
            file.name: {
                name: getattr(file, name) for name in ("outcomes", "models", "lost", "moments")
            }
            for file in data
        },
        "hubbub_files": [MANIFEST, *contents],
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HubbubError(f"Could not make the folder {folder}: {error.strerror}.") from error
    # The manifest comes first, so that a folder left half written can be written again.
    for name, content in ({MANIFEST: json.dumps(manifest, indent=1)} | contents).items():
        with atomic_path(folder / name) as temporary:
            if isinstance(content, str):
                temporary.write_text(content, encoding="utf-8")
            else:
                _write_csv(content, temporary)
    for name in set(earlier) - {MANIFEST, *contents}:
        (folder / name).unlink(missing_ok=True)
    return [MANIFEST, *contents]


def _write_csv(parts: Iterable[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for place, part in enumerate(parts):
            plain = part.with_columns(pl.col(pl.Enum).cast(pl.String))
            escaped = plain.with_columns(escape(pl.col(pl.String)).name.keep())
            escaped.write_csv(file, include_header=place == 0)
