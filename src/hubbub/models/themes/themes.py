"""`find_themes`, and what can be done with the themes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from hubbub.encoders.checkpoint import DEFAULT_ENCODER, Folder
from hubbub.errors import HubbubError
from hubbub.models.arrays import unit
from hubbub.models.pool import Pool
from hubbub.models.themes.atlas import Atlas, InSight
from hubbub.models.themes.clusters import clusters_of
from hubbub.models.themes.phrases import Telling, listed
from hubbub.progress import Progress, quietly
from hubbub.text.column import as_texts
from hubbub.text.corpus import read_corpus
from hubbub.text.search import search as searched

if TYPE_CHECKING:
    import polars as pl

NO_THEME = -1
MOST_THEMES = 200
PHRASES, NAME_PHRASES, TYPICAL_POSTS = 10, 3, 5
FEWEST_TAUGHT, MOST_TAUGHT, LEAST_PRECISION = 3, 8, 0.5  # Phrases, for each class of a codebook.
OTHER = "other"
_FEWEST_WORDS = 3  # In a typical post, where there is a choice.
_TOO_ALIKE = 0.75  # Typical posts are no nearer to each other than this.
Groups = Mapping[str, int | Iterable[int]]


@dataclass(frozen=True)
class Theme:
    """`size` counts duplicates, and is uncorrected: only an audit says how many are about it."""

    name: str
    phrases: list[str]
    typical: list[int]  # Positions of posts, the most typical first.
    size: int
    share: float


class DraftClass(NamedTuple):
    name: str
    definition: str
    words: list[str]


class Themes(Sequence[Theme]):
    """Themes, numbered from 0. `labels` has each post's number; -1 outside a project's filter.

    It never changes: `split`, `merged` and `regrouped` give new ones, without reading again.
    """

    def __init__(self, atlas: Atlas, n: int) -> None:
        self._atlas, pool = atlas, atlas.pool
        self.labels = self._divided(pool.is_inside, checked_count(n))

    def __len__(self) -> int:
        return len(self._themes)

    def __getitem__(self, number: Any) -> Any:
        return self._themes[number]

    def __iter__(self) -> Iterator[Theme]:
        return iter(self._themes)

    def __repr__(self) -> str:
        lines = [f"{at:4} {theme.share:6.1%}  {theme.name}" for at, theme in enumerate(self)]
        return "\n".join([f"{len(self)} themes, with uncorrected shares:", *lines])

    @property
    def encoder(self) -> str | None:
        return self._atlas.encoder.name if self._atlas.encoder else None

    def table(self) -> "pl.DataFrame":
        """A row for each theme, with its typical posts' texts."""
        import polars as pl

        texts = self._atlas.pool.texts
        columns = {
            "theme": range(len(self)),
            "name": [theme.name for theme in self],
            "posts": [theme.size for theme in self],
            "uncorrected_share": [theme.share for theme in self],
            "phrases": [theme.phrases for theme in self],
            "typical": [[texts[post].as_py() for post in theme.typical] for theme in self],
        }
        lists = dict.fromkeys(("phrases", "typical"), pl.List(pl.String))
        return pl.DataFrame(columns, schema_overrides=lists)

    def regrouped(self, n: int) -> Self:
        """The same posts in more themes, or fewer."""
        return self._relabelled(self._divided(self._atlas.pool.is_inside, checked_count(n)))

    def split(self, theme: int, n: int = 2) -> Self:
        """With n themes in place of that one. The others keep their posts."""
        parts = self._divided(self._mask([theme]), checked_count(n))
        if not parts.max():
            raise HubbubError("That theme's posts are too few, or too alike, to be split.")
        others = self.labels + parts.max() * (self.labels > theme)
        return self._relabelled(np.where(parts == NO_THEME, others, theme + parts))

    def merged(self, themes: Iterable[int]) -> Self:
        """With one theme in place of these, where the first of them was."""
        numbers, themes = np.arange(len(self)), self._checked(themes)
        numbers[themes] = min(themes)
        numbers = np.append(np.unique(numbers, return_inverse=True)[1], NO_THEME)
        return self._relabelled(numbers[self.labels])

    def members(self, theme: int) -> np.ndarray:
        """The positions of a theme's posts."""
        return np.flatnonzero(self._mask([theme]))

    def examples(self, theme: int) -> list[int]:
        """The theme's posts in the sample, in the sample's random order."""
        rows = self._atlas.rows
        return self._atlas.in_sight(rows[self._mask([theme])[rows]])

    def like(self, post: int, n: int = 10) -> list[int]:
        """The n distinct posts that are most like that one."""
        if not isinstance(post, int | np.integer) or not 0 <= post < len(self.labels):
            raise HubbubError(f"There is no post {post!r:.40}: give its position, from 0.")
        return self._atlas.alike(int(post))[:n]

    def codebook(self, groups: Groups, other: str | None = OTHER) -> list[DraftClass]:
        """A class for each {name: a theme or several}, with a draft definition and words to teach.

        The themes that are left over make one more class, called `other`, unless that is None.
        """
        if not isinstance(groups, Mapping) or not groups:
            raise HubbubError('Name at least one class, with its themes: {"Bags": [0, 4]}.')
        numbers = {name: self._checked(themes) for name, themes in groups.items()}
        taken = [theme for themes in numbers.values() for theme in themes]
        if len(set(taken)) < len(taken):
            raise HubbubError("A theme is in two classes. Keep it in one, or split it first.")
        rest = [theme for theme in range(len(self)) if theme not in taken]
        classes = []
        for name, themes in numbers.items():
            phrases = [telling.phrase for telling in self._telling(themes)[:6]]
            definition = f"Posts about {listed(phrases)}." if phrases else ""
            classes.append(DraftClass(name, definition, self._words(themes)))
        if other is not None and other not in groups and rest:
            # Each of them gives a word or two: together they have nothing in common.
            turns = zip_longest(*(self._words([theme]) for theme in rest))
            words = [word for turn in turns for word in turn if word][: 2 * MOST_TAUGHT]
            classes.append(DraftClass(other, "Posts about anything else.", words))
        uses = Counter(word for entry in classes for word in entry.words)
        return [entry._replace(words=[x for x in entry.words if uses[x] == 1]) for entry in classes]

    @cached_property
    def _themes(self) -> list[Theme]:
        sizes = np.bincount(self.labels + 1)[1:].tolist()
        themes, rows = [], self._atlas.rows
        is_shown = np.isin(rows, self._atlas.in_sight(rows))
        for number, size in enumerate(sizes):
            phrases = [telling.phrase for telling in self._telling([number])]
            name = ", ".join(phrases[:NAME_PHRASES]) or "(no words)"
            typical = self._typical(number, is_shown)
            themes.append(Theme(name, phrases, typical, size, size / sum(sizes)))
        return themes

    def _divided(self, chosen: np.ndarray, n: int) -> np.ndarray:
        """Numbers from 0, largest theme first, for a mask of posts; NO_THEME for the others.

        The sample is clustered, and the other posts go where their words say.
        """
        atlas, pool = self._atlas, self._atlas.pool
        members = np.flatnonzero(chosen[atlas.rows])
        clusters = clusters_of(atlas, members, n)
        labels = np.full(len(chosen), NO_THEME, np.int16)
        labels[atlas.rows[members]] = clusters
        unread = pool.distinct[chosen[pool.distinct] & (labels[pool.distinct] == NO_THEME)]
        if len(unread):
            labels[unread] = atlas.imitation(members, clusters).likeliest(pool, unread)[0]
        rows = np.flatnonzero(chosen)
        found = labels[pool.standing_for(rows)]
        labels[rows] = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
        return labels

    def _relabelled(self, labels: np.ndarray) -> Self:
        themes = copy(self)
        themes.labels = labels.astype(np.int16)
        vars(themes).pop("_themes", None)
        return themes

    def _typical(self, theme: int, is_shown: np.ndarray) -> list[int]:
        """Near the theme's centre, and not near each other."""
        rows = self._atlas.rows
        members = np.flatnonzero((self.labels[rows] == theme) & is_shown)
        is_worded = self._atlas.word_counts[members] >= _FEWEST_WORDS
        members = members[is_worded] if is_worded.sum() >= TYPICAL_POSTS else members
        vectors, picks = self._atlas.vectors[members], list[int]()
        for at in np.argsort(-vectors @ unit(vectors.sum(axis=0)), kind="stable")[:100].tolist():
            if len(picks) < TYPICAL_POSTS and (vectors[picks] @ vectors[at] < _TOO_ALIKE).all():
                picks.append(at)
        return rows[members[picks]].tolist()

    def _telling(self, themes: list[int]) -> list[Telling]:
        return self._atlas.phrases.telling(np.isin(self.labels[self._atlas.rows], themes), PHRASES)

    def _words(self, themes: list[int]) -> list[str]:
        """Those of which most holders are in these themes; if they are few, the next surest."""
        telling = self._telling(themes)
        precisions = sorted((precision for _, precision in telling), reverse=True)
        least = min([LEAST_PRECISION, *precisions[FEWEST_TAUGHT - 1 : FEWEST_TAUGHT]])
        return [phrase for phrase, precision in telling if precision >= least][:MOST_TAUGHT]

    def _mask(self, themes: Iterable[int]) -> np.ndarray:
        return np.isin(self.labels, self._checked(themes))

    def _checked(self, themes: int | Iterable[int]) -> list[int]:
        numbers = list(themes) if isinstance(themes, Iterable) else [themes]
        last = int(self.labels.max())
        if not numbers or any(type(x) is bool or x not in range(last + 1) for x in numbers):
            raise HubbubError(f"Name themes by their numbers, 0 to {last}, not {themes!r:.60}.")
        return [int(number) for number in numbers]


def find_themes(
    texts: Any,
    n: int = 20,
    seed: int = 0,
    *,
    search: str = "",
    encoder: Folder = DEFAULT_ENCODER,
    cache: Folder = None,
    progress: Progress = quietly,
) -> Themes:
    """Sort posts into n themes by what they say. The same posts and seed give the same themes.

    With a `search`, the posts that it doesn't find get -1. `encoder` and `cache` are as in
    `TextClassifier`.

    >>> texts = ["lost my bag", "bag lost again", "my bag is lost", "on hold", "on hold again"]
    >>> themes = find_themes(texts, n=2, encoder=None)
    >>> themes.labels.tolist(), themes[1].name
    ([0, 0, 0, 1, 1], 'on hold')
    """
    n, texts = checked_count(n), as_texts(texts)
    corpus = read_corpus(texts)
    pool = Pool(texts, seed, corpus, rows=searched(corpus, search, texts) if search else None)
    return Themes(read_atlas(pool, encoder, cache, progress), n)


def read_atlas(
    pool: Pool,
    encoder: Folder,
    cache: Folder,
    progress: Progress,
    in_sight: InSight = np.ndarray.tolist,
) -> Atlas:
    if not len(pool.distinct):
        raise HubbubError("There are no posts to find themes in.")
    return Atlas(pool, encoder, cache, progress, in_sight)


def checked_count(n: Any) -> int:
    if not isinstance(n, int | np.integer) or not 1 <= n <= MOST_THEMES:
        raise HubbubError(f"Ask for a number of themes from 1 to {MOST_THEMES}, not {n!r:.40}.")
    return int(n)
