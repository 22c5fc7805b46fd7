"""From a formula such as "party * hour + log1p(likes)" and a table of posts to a design matrix.

Patsy parses the formula and codes its terms. It would run each of them as Python, and a formula may
come from a shared page, so the few functions that are allowed are applied here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from tokenize import TokenError

import numpy as np
import polars as pl

from hubbub.errors import HubbubError

FUNCTIONS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "log": pl.Series.log,
    "log10": pl.Series.log10,
    "log1p": pl.Series.log1p,
    "sqrt": pl.Series.sqrt,
}
LONGEST_FORMULA, MOST_STARS, MOST_COEFFICIENTS = 500, 8, 200
_COLUMN = r"(?P<column>[\w.]+|`[^`]+`)"
_REFERENCE = r"(?:, Treatment\((?:\w+ ?= ?)?(?P<reference>'.*'|\".*\"|[\d.]+)\))?"
_FORMS = [
    re.compile(_COLUMN),
    re.compile(rf"(?:np\.)?(?P<function>{'|'.join(FUNCTIONS)})\({_COLUMN}\)"),
    re.compile(rf"(?P<function>C)\({_COLUMN}{_REFERENCE}\)"),
    re.compile(rf"(?P<function>I)\({_COLUMN} \*\* (?P<power>[23])\)"),
]


@dataclass(frozen=True)
class Variable:
    """A column, or a function of one."""

    name: str  # As the table of coefficients has it.
    column: str
    function: str | None = None
    power: str | None = None
    reference: str | None = None  # The level that the others are compared with.

    def of(self, column: pl.Series) -> pl.Series:
        """Numbers as Float64, and categories as an Enum whose first level is the reference."""
        if self.function == "C" or not (self.function or column.dtype.is_numeric()):
            return self._categories(column)
        if not column.dtype.is_numeric():
            raise HubbubError(f"{self.name} needs numbers, and {self.column} holds other values.")
        values = column.cast(pl.Float64)
        if self.function:
            values = values ** int(self.power) if self.power else FUNCTIONS[self.function](values)
        if bad := (~values.is_finite()).sum():
            raise HubbubError(
                f"{self.name} has no finite value for {bad:,} posts. "
                f"For counts that can be 0, use log1p({self.column})."
            )
        return values.alias(self.name)

    def _categories(self, column: pl.Series) -> pl.Series:
        levels = column.drop_nulls().unique().sort().cast(pl.String).to_list()
        if self.reference is not None:
            if self.reference not in levels:
                raise HubbubError(f"No post has {self.column} = {self.reference}.")
            levels.insert(0, levels.pop(levels.index(self.reference)))
        return column.cast(pl.String).cast(pl.Enum(levels)).alias(self.name)


@dataclass(frozen=True)
class Design:
    matrix: np.ndarray  # (patterns, coefficients)
    patterns: np.ndarray  # (posts,) each post's row of the matrix.
    names: list[str]  # Of the coefficients, such as "party[T.Green]".
    is_level: np.ndarray  # (coefficients,) whether it is of categories alone, and so has no unit.


class Formula:
    """A formula's right-hand side. Each of `terms` is a tuple of variables; () is the intercept.

    >>> Formula("party * log1p(likes)").columns
    ['party', 'likes']
    """

    def __init__(self, text: str) -> None:
        self.terms = [tuple(map(_variable, term)) for term in _parse(text)]
        self.variables = list(dict.fromkeys(each for term in self.terms for each in term))
        self.columns = list(dict.fromkeys(each.column for each in self.variables))

    def values(self, table: pl.DataFrame) -> pl.DataFrame:
        """A column for each variable, from a table of the `columns` that has no gaps."""
        values = pl.DataFrame([each.of(table[each.column]) for each in self.variables])
        for column in values:
            if column.n_unique() == 1:
                raise HubbubError(f"{column.name} is the same for all these posts. Leave it out.")
        return values

    def levels(self, values: pl.DataFrame) -> list[list[str]]:
        """The sets of variables whose combinations each need labels: categories, and yes or no."""
        kinds = {each.name for each in values if each.dtype == pl.Enum or each.n_unique() == 2}
        sets = (tuple(each.name for each in term if each.name in kinds) for term in self.terms)
        return [list(names) for names in dict.fromkeys(sets) if names]

    def design(self, values: pl.DataFrame, posts: int) -> Design:
        from patsy import LookupFactor, ModelDesc, Term, dmatrix

        if not self.variables:
            return Design(
                np.ones((1, 1)), np.zeros(posts, np.intp), ["Intercept"], np.zeros(1, bool)
            )
        self._check_size(values)
        distinct, patterns = _patterns(values)
        # Patsy reads categories row by row, so it gets each mix of them once, with every number 1.
        numbers = [each.name for each in values if each.dtype.is_numeric()]
        mixes, mix_of = _patterns(distinct.with_columns(**dict.fromkeys(numbers, 1.0)))
        factors = {
            each.name: LookupFactor(each.name, True, levels=tuple(each.dtype.categories))
            if isinstance(each.dtype, pl.Enum)
            else LookupFactor(each.name)
            for each in distinct
        }
        terms = [Term([factors[each.name] for each in term]) for term in self.terms]
        coded = dmatrix(ModelDesc([], terms), {each.name: each.to_numpy() for each in mixes})
        matrix, names = np.asarray(coded)[mix_of], coded.design_info.column_names
        is_level = np.zeros(len(names), bool)
        for term, columns in zip(self.terms, map(coded.design_info.slice, terms), strict=True):
            amounts = [each.name for each in term if each.name in numbers]
            is_level[columns] = bool(term) and not amounts
            for name in amounts:
                matrix[:, columns] *= distinct[name].to_numpy()[:, None]
        _check_rank(matrix, names)
        return Design(matrix, patterns, names, is_level)

    def _check_size(self, values: pl.DataFrame) -> None:
        widths = {each.name: each.n_unique() - 1 for each in values if each.dtype == pl.Enum}
        size = sum(np.prod([widths.get(each.name, 1.0) for each in term]) for term in self.terms)
        if size > MOST_COEFFICIENTS:
            raise HubbubError(
                f"This formula has {size:,.0f} coefficients; the most is {MOST_COEFFICIENTS}."
            )


def _patterns(values: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """The distinct rows, and each row's place among them."""
    distinct = values.unique(maintain_order=True)
    numbered = distinct.with_row_index("\0")
    places = values.join(numbered, values.columns, "left", maintain_order="left")["\0"]
    return distinct, places.to_numpy().astype(np.intp)


def _parse(text: str) -> list[list[str]]:
    """Each term's factors, as written."""
    from patsy import ModelDesc, PatsyError  # Slow to import where pandas is installed.

    powers = re.findall(r"(?:\*\*|\^)\W*(\d+)", text)
    stars = len(re.findall(r"\*+|\^", text))
    if len(text) > LONGEST_FORMULA or stars > MOST_STARS or set(powers) - {"2", "3"}:
        raise HubbubError(
            f"A formula has at most {LONGEST_FORMULA} characters and {MOST_STARS} products, "
            "and no power above 3."
        )
    quoted = re.findall("`[^`]+`", text)  # Patsy knows no backticks, so such names are numbered.
    numbered = re.sub("`[^`]+`", lambda name: f"__{quoted.index(name[0])}__", text)
    try:
        terms = ModelDesc.from_formula(f"~ {numbered}").rhs_termlist
    except (PatsyError, SyntaxError, TokenError, RecursionError):
        terms = []
    if not terms:
        raise HubbubError(f"Could not read the formula at {text!r}. Join columns with +, * or :.")
    names = {f"__{number}__": name for number, name in enumerate(quoted)}

    def written(code: str) -> str:
        return re.sub(r"__\d+__", lambda found: names.get(found[0], found[0]), code)

    return [[written(factor.code) for factor in term.factors] for term in terms]


def _variable(code: str) -> Variable:
    for found in filter(None, (form.fullmatch(code) for form in _FORMS)):
        parts = found.groupdict()
        column = parts.pop("column").strip("`")
        if (reference := parts.pop("reference", None)) is not None:
            return Variable(f"C({column})", column, "C", reference=reference.strip("'\""))
        return Variable(code if parts else column, column, **parts)
    raise HubbubError(
        f"A formula can't hold {code}. It takes columns, between backticks if they have spaces; "
        f"{', '.join(FUNCTIONS)}; I(x**2); and C(x) or C(x, Treatment('level')) for categories."
    )


def _check_rank(matrix: np.ndarray, names: list[str]) -> None:
    lengths = np.linalg.norm(matrix, axis=0)
    # What is left of each column, once those before it have explained what they can.
    left = np.zeros(len(names))
    left[: len(matrix)] = np.abs(np.diag(np.linalg.qr(matrix, "r")))
    if len(redundant := np.flatnonzero(left <= 1e-7 * lengths)):
        raise HubbubError(
            f"{names[redundant[0]]} follows from the terms before it, or no post has it, so its "
            "effect can't be told apart. Leave out one of those columns."
        )
