"""What a search asks for. One that could be read in two ways is refused, with how to write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from hubbub.errors import HubbubError
from hubbub.text.tokens import words_of

MOST_TERMS = 200
DEEPEST = 20

_PIECE = re.compile(
    r"""
      ["“„«”](?P<phrase>[^"“”»]*)["“”»]?
    | ['‘](?P<single>[^'’]+)['’](?=[\s)]|$)
    | (?P<face>(?:[:;=]['^o-]?(?:\)+|\(+|[|*])|\(['-]?[:;])(?=[\s)]|$))
    | (?P<sign>[()] | \|\|? | && | (?:OR|AND|NOT)(?=[\s()"“]|$) | [-−–](?=[^\s)>-]))
    | \+?(?P<word>(?:[^\s()|"“”]|\([^\s()]*\))+)  # Brackets within a word, as in some links.
    """,
    re.VERBOSE,
)
_SIGNS = {"|": "OR", "||": "OR", "&&": "AND", "-": "NOT", "−": "NOT", "–": "NOT"}
_FIELD = re.compile(
    r"(from|to|lang|since|until|filter|url|site|author|subreddit):\w", re.IGNORECASE
)
_STOPS, _OPENERS = ".,;:!?…'’、。，！？؟،।", "¿¡"


@dataclass(frozen=True)
class Term:
    """A word, a phrase or a link. With `is_prefix`, its end may run on."""

    text: str
    is_prefix: bool = False


@dataclass(frozen=True)
class Without:
    part: "Query"


@dataclass(frozen=True)
class Either:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Every:
    parts: tuple["Query", ...]


Query = Term | Without | Either | Every


def parse(query: str) -> Every:
    """OR binds more tightly than a space or AND, so `a b OR c` needs a, and one of b and c.

    >>> parse("late, -delay*")
    Every(parts=(Term(text='late', is_prefix=False), Without(part=Term(text='delay', is_prefix=True))))
    """  # noqa: E501
    pieces = list(_pieces(query))[::-1]
    if sum(isinstance(piece, Term) for piece in pieces) > MOST_TERMS:
        raise HubbubError(f"A search can have up to {MOST_TERMS} terms.")
    whole = _every(pieces, 0)
    if pieces:
        raise HubbubError('A bracket is closed that was never opened. To find one, write ")".')
    return whole


def repaired(query: str) -> str:
    """A search from a saved file as one that parses: if it doesn't, stray signs are text."""
    try:
        parse(query)
    except HubbubError:
        terms = []
        for minus, phrase, word in re.findall(r'(-?)(?:["“„«]([^"“”»]*)["“”»]?|(\S+))', query):
            text = re.sub('["“”»]', " ", phrase or word)
            if word != "AND" and words_of(text):
                terms.append(word if word == "OR" else f'{minus}"{text}"')
        return re.sub(r"^(OR ?)+|( OR)+$|(?<= OR)( OR)+", "", " ".join(terms))
    return query


def replaced_in_terms(query: str, passage: str, stand_in: str) -> str:
    """As `str.replace`, but in each term by itself, so that quotes, brackets and signs stay.

    >>> replaced_in_terms('a OR b "c d"', 'b "c', "x")
    'a OR x "x d"'
    """
    terms = [
        piece.span(piece.lastgroup or 0) for piece in _PIECE.finditer(query) if not piece["sign"]
    ]
    passages = [found.span() for found in re.finditer(re.escape(passage), query)]
    for (first, last), (start, end) in sorted(product(terms, passages), reverse=True):
        if (start := max(start, first)) < (end := min(end, last)):
            query = query[:start] + stand_in + query[end:]
    return query


def wanted_terms(query: Query) -> Iterator[Term]:
    """Those that a post is found for holding, and not for lacking."""
    if isinstance(query, Term):
        yield query
    elif not isinstance(query, Without):
        for part in query.parts:
            yield from wanted_terms(part)


def search_hint(query: str) -> str | None:
    """For a search that is valid, but may not be what was meant."""
    words = [piece["word"] for piece in _PIECE.finditer(query)]
    for word in words[1:-1]:
        if word in ("or", "and"):
            return f"This needs the word “{word}” too. To join terms, write {word.upper()}."
    return None


def _pieces(query: str) -> Iterator[Term | str]:
    for piece in _PIECE.finditer(query):
        if sign := piece["sign"]:
            yield _SIGNS.get(sign, sign)
        elif face := piece["face"]:
            yield Term(face)
        else:
            text = _tidied(piece["word"]) if piece["word"] else piece["phrase"] or piece["single"]
            if text and words_of(text):
                stem = text.rstrip("* ")
                yield Term(stem, text.rstrip().endswith("*")) if stem else Term(text)


def _tidied(word: str) -> str:
    """Outside quotes, the punctuation of a sentence is no part of a word."""
    if _FIELD.match(word):
        raise HubbubError(
            f"A search reads only the text, so {word} won't do: filter by a column or by date. "
            f'To find those very words, write "{word}".'
        )
    if "*" in word.rstrip(f"*{_STOPS}"):
        raise HubbubError(
            f'A * works only at the end of a word, as in delay*. To find one, write "{word}".'
        )
    return word.rstrip(_STOPS).lstrip(_OPENERS) or word


def _every(pieces: list[Term | str], depth: int) -> Every:
    """Takes pieces from the end of the list, up to a closing bracket."""
    parts: list[Query] = []
    while pieces and pieces[-1] != ")":
        if parts and pieces[-1] == "AND":
            pieces.pop()
        alternatives = [_one(pieces, depth)]
        while pieces and pieces[-1] == "OR":
            pieces.pop()
            alternatives.append(_one(pieces, depth))
        parts.append(Either(tuple(alternatives)) if alternatives[1:] else alternatives[0])
    return Every(tuple(parts))


def _one(pieces: list[Term | str], depth: int) -> Query:
    if depth > DEEPEST:
        raise HubbubError(f"A search's brackets can be up to {DEEPEST} deep.")
    piece = pieces.pop() if pieces else None
    if isinstance(piece, Term):
        return piece
    if piece == "NOT":
        return Without(_one(pieces, depth + 1))
    if piece != "(":
        raise HubbubError(
            'AND and OR need a term on each side, and NOT one after. To find the word, write "OR".'
        )
    inside = _every(pieces, depth + 1)
    if not pieces or not inside.parts:
        raise HubbubError('A bracket is empty or not closed. To find one, write "(".')
    pieces.pop()
    return inside
