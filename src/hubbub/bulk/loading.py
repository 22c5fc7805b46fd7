"""Rebuild any kind of model from its file."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from hubbub.errors import HubbubError
from hubbub.model_file import MISFITS, damaged, read_model

# For each kind of model, the module and the class whose `from_parts` rebuilds it.
KINDS = {
    "classifier": ("hubbub.models.scorer", "Scorer"),
    "accurate_classifier": ("hubbub.models.accurate", "AccurateScorer"),
    "cascade": ("hubbub.bulk.cascade", "Cascade"),
    "hmm_tagger": ("hubbub.tagging.hmm", "HMMTagger"),
    "span_tagger": ("hubbub.tagging.span_tagger", "SpanTagger"),
}


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Only an accurate one needs its encoder, and only to predict.

    model = load("sentiment.model")
    model.predict(["two hours on hold"])
    """
    kind, meta, arrays = read_model(path)
    if kind not in KINDS:
        raise HubbubError(f"{path} holds an unknown kind of model, {kind!r}. Upgrade Hubbub.")
    try:
        return rebuilt(kind, meta, arrays)
    except MISFITS as error:
        raise damaged(path) from error


def rebuilt(kind: str, meta: Mapping[str, Any], arrays: Mapping[str, Any]) -> Any:
    """The reverse of a model's `to_parts`. Raises one of `MISFITS` if they don't fit."""
    module, name = KINDS[kind]
    return getattr(import_module(module), name).from_parts(meta, arrays)
