"""Running the encoder for someone who watches it: its progress, stopping it, and when it can't."""

import os
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from hubbub.encoders.checkpoint import (
    DEFAULT_ENCODER,
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    Checkpoint,
    EncoderError,
    Folder,
    download_notice,
    fetch_encoder,
)
from hubbub.encoders.vectors import VectorStore, vector_store
from hubbub.errors import HubbubError
from hubbub.progress import READING, Progress, report_wait
from hubbub.text.languages import is_mostly_english

Result = TypeVar("Result")


@dataclass(frozen=True)
class EncoderStatus:
    """`state` is "off", "downloading", "reading", "ready" or "unavailable".

    `done` and `total` count bytes while downloading, and posts while reading.
    """

    state: str
    done: int = 0
    total: int = 0
    message: str = ""

    def report(self) -> None:
        """Tell whoever is watching this thread's job what it is waiting for."""
        what = "Fetching the sentence encoder" if self.state == "downloading" else READING
        report_wait(what, self.done / max(self.total, 1))


class Stopped(HubbubError):
    """The job was told to stop."""


def encoder_for(name: str, texts: Sequence[str]) -> str:
    """The encoder that was named, or else the one that suits the language of these posts."""
    if name != DEFAULT_ENCODER:
        return name
    return ENGLISH_ENCODER if is_mostly_english(texts) else MULTILINGUAL_ENCODER


class EncoderJob:
    """Another thread may read `status` and set `stop`. `cache` is a folder to keep vectors in.

    The first texts settle the default encoder's `name`. `checkpoint` and `store` are None until
    the encoder has been found or fetched.
    """

    def __init__(self, name: Folder, cache: Folder = None, spare_cores: int = 0) -> None:
        self.name = None if name is None else os.fspath(name)
        self.status = EncoderStatus("off" if name is None else "reading")
        self.stop = threading.Event()
        self.checkpoint: Checkpoint | None = None
        self.store: VectorStore | None = None
        self.cache, self._spare_cores = cache, spare_cores
        self._is_named = self.name != DEFAULT_ENCODER

    def vectors(self, texts: Sequence[str]) -> np.ndarray | None:
        """(texts, layers, width), or None if there is to be no encoder."""
        progress = self._reading(
            len(texts), "The sentence encoder is reading a sample of the posts."
        )
        return self.run(lambda store: store.vectors(texts, progress, self._spare_cores), texts)

    def run(self, work: Callable[[VectorStore], Result], texts: Sequence[str]) -> Result | None:
        """Call `work` with the store of the encoder for these texts, downloaded if need be.

        The default encoder may be out of reach, which gives a warning and the state "unavailable".
        One that was named must work, or it is an `EncoderError`.
        """
        if self.name is None or not len(texts):
            return None
        try:
            if self.store is None:
                self.name = encoder_for(self.name, texts)
                self.checkpoint = fetch_encoder(self.name, self._downloading)
                self.store = vector_store(self.checkpoint, self.cache)
            return work(self.store)
        except EncoderError as error:
            self.checkpoint = self.store = None
            if self._is_named:
                self.give_up(str(error))
                raise
            self.give_up(
                f"{error} Hubbub is learning without it, which takes more labels, and tries again "
                "next time."
            )
            warnings.warn(self.status.message, stacklevel=2)
            return None

    def give_up(self, message: str) -> None:
        self.status = EncoderStatus("unavailable", message=message)

    def _downloading(self, done: int, total: int) -> None:
        self._report(EncoderStatus("downloading", done, total, download_notice(str(self.name))))

    def _reading(self, total: int, message: str) -> Progress:
        return lambda done: self._report(
            EncoderStatus("reading", round(done * total), total, message)
        )

    def _report(self, status: EncoderStatus) -> None:
        if self.stop.is_set():
            raise Stopped
        self.status = status
        status.report()
