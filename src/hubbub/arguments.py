"""Refusing an argument of the wrong kind, such as a frame's column where its name is wanted.

The annotations say what each parameter takes, so no method has a check of its own to remember.
"""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, tzinfo
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from hubbub.errors import HubbubError

T = TypeVar("T", bound=Callable)

# For each annotation: the types that will do, and what to call them.
_KINDS: dict[Any, tuple[Any, str]] = {
    str: (str, "one name or word"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: ((Integral, np.bool_), "True or False"),
    Path: (os.PathLike, "a path"),
    Callable: (Callable, "a function"),
    Mapping: (Mapping, "a dict"),
    NoneType: (NoneType, "None"),
}
_LISTS = (Sequence, Iterable, list, tuple)
_WRITTEN = (Real, np.bool_, os.PathLike, date, tzinfo)  # As text, these mean the same.
_NONE = inspect.Parameter.empty


def checked(function: T) -> T:
    """Decorates a function, or a class: its constructor and each of its public methods.

    None stands for the default, unless the parameter takes None.
    """
    if isinstance(function, type):
        return cast(T, with_each_method(function, checked))
    signature = inspect.signature(function)

    @cache
    def kinds(name: str) -> Sequence[Any]:
        written = signature.parameters[name].annotation
        return _options(
            eval(written, function.__globals__) if isinstance(written, str) else written
        )

    @wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        bound = signature.bind(*arguments, **options)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind == parameter.VAR_KEYWORD:
                value.update({key: _taken(key, each, kinds(name)) for key, each in value.items()})
            elif value is None and NoneType not in kinds(name) and parameter.default is not _NONE:
                bound.arguments[name] = parameter.default
            else:
                bound.arguments[name] = _taken(name, value, kinds(name))
        return function(*bound.args, **bound.kwargs)

    return cast(T, call)


def with_each_method(owner: T, decorator: Callable[[Any], Any]) -> T:
    """Decorates a class's constructor and its public methods."""
    for name, method in list(vars(owner).items()):
        if inspect.isfunction(method) and (name == "__init__" or not name.startswith("_")):
            setattr(owner, name, decorator(method))
    return owner


def _options(annotation: Any) -> Sequence[Any]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]


def _taken(name: str, value: Any, options: Sequence[Any]) -> Any:
    """A column will do as a list, a number as a name, and one name as a list of names."""
    wanted, is_several = [], isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    for option in options:
        kind = get_origin(option) or option
        if kind in (Any, _NONE):
            return value
        if kind in _LISTS and is_several:
            items = np.atleast_1d(value).tolist() if isinstance(value, np.ndarray) else value
            return [
                _taken(f"Each of {name}", each, _options(get_args(option)[0])) for each in items
            ]
        types, words = ((), "a list") if kind in _LISTS else _KINDS.get(kind, (kind, ""))
        if isinstance(value, types):
            return value
        wanted.append(words or f"a {kind.__name__}")
    if str in options and isinstance(value, _WRITTEN):
        return str(value)
    if isinstance(value, str) and any(get_args(option) == (str,) for option in options):
        return [value]
    is_short = isinstance(value, str | Real | None)
    given = f"{value!r:.40}" if is_short else f"a {type(value).__name__}"
    raise HubbubError(f"{name} must be {' or '.join(wanted)}, not {given}.")
