"""A task's last final model, left in the cache so that the next command needn't fit it again."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from hubbub.bulk.loading import load
from hubbub.errors import HubbubError
from hubbub.memo import Memo
from hubbub.models.predictor import TextPredictor
from hubbub.project.collection import Collection
from hubbub.project.encoders import note_encoder
from hubbub.project.state import Moment
from hubbub.stamps import code_stamp
from hubbub.store.encoders import taught_with
from hubbub.store.parts import Part, list_parts


class KeptModel:
    """Its file is named for all that it was made from. It is used under its `Teaching`'s lock."""

    def __init__(self, collection: Collection, task_id: int) -> None:
        self.collection, self._folder = collection, collection.cache / f"model-{task_id}"
        self._memo = Memo()
        self._latest: tuple[Moment, tuple, TextPredictor] | None = None

    def of(self, now: Moment) -> TextPredictor | None:
        """The model that a learner would come to, if it is there."""
        if self.collection.background:  # A page needs the learner anyway.
            return None
        sources = self._sources(now)
        return self._memo.get("model", (now, sources), lambda: self._read(now, sources))

    def remember(self, now: Moment, model: TextPredictor) -> None:
        """It is written on closing, so that no label waits for that."""
        self._latest = now, self._sources(now), model

    def close(self) -> None:
        latest, self._latest, self._memo = self._latest, None, Memo()
        if latest:
            with suppress(OSError, HubbubError):  # A full disk only costs the next command time.
                self._write(*latest)

    def _sources(self, now: Moment) -> tuple[list[Part], str | None, tuple]:
        collection = self.collection
        encoder = taught_with(collection.store, now.outline.id)
        return collection.posts.parts, collection.encoder, encoder

    def _path(self, now: Moment, sources: tuple) -> Path:
        parts, *encoders = sources
        code = code_stamp("text", "encoders", "models", "learning", "project")
        made_from = (code, [part.path.stem for part in parts], encoders, now.outline, now.taught)
        digest = hashlib.sha256(ascii(made_from).encode())
        digest.update(np.packbits(now.pool).data)
        return self._folder / f"{digest.hexdigest()}.model"

    def _read(self, now: Moment, sources: tuple) -> TextPredictor | None:
        try:
            model = load(self._path(now, sources))
        except HubbubError:
            return None
        if encoder := model.about.get("encoder"):
            note_encoder(self.collection.store, now.outline, encoder)
        return model.reading_from(self.collection.cache)

    def _write(self, now: Moment, sources: tuple, model: TextPredictor) -> None:
        """Not if the posts have changed: its words could be those of a post that was erased."""
        store, path = self.collection.store, self._path(now, sources)
        if list_parts(store) != sources[0]:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        for earlier in self._folder.iterdir():
            earlier.unlink()
        model.save(path)
        if list_parts(store) != sources[0]:  # Another process erased one meanwhile.
            path.unlink()
