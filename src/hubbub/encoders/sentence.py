"""The sentence encoder, which turns posts into vectors on this machine."""

import html
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hubbub.cache import Arrays, cached
from hubbub.encoders.checkpoint import Checkpoint, loading
from hubbub.stamps import code_stamp
from hubbub.text.addresses import addresses_blanked, unaddressed
from hubbub.text.kernels.compiled import in_threads, threads_for

MOST_TOKENS = 128
_MOST_CHARACTERS = 12 * MOST_TOKENS
_BATCH_PIECES = 256  # Enough to pay for fetching the weights, and few enough to stay in the cache.
_LOADING = threading.Lock()
Keep = Callable[[list[int], list[np.ndarray]], None]


class Encoder:
    """Safe in threads. A post's vector never depends on the posts that are read with it.

    `shape` is a vector's: (layers, width). The last layer is pooled as the model's authors say,
    and any other by its mean. Each is then scaled to unit length.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        from tokenizers import Tokenizer, Truncation

        self.checkpoint, self._session = checkpoint, _start_session(checkpoint)
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        outputs = self._session.get_outputs()
        by_token = [entry.name for entry in outputs if len(entry.shape) == 3]
        self._outputs, self.has_token_states = by_token or [outputs[0].name], bool(by_token)
        # A published graph may scale a whole batch at once, so it is given one post at a time.
        self._batch_pieces = 1 if checkpoint.weights.suffix == ".onnx" else _BATCH_PIECES
        self._truncation = Truncation(max_length=MOST_TOKENS)
        self.tokenizer = Tokenizer.from_file(str(checkpoint.tokenizer)).compile()
        frame = self._cut(checkpoint.prompt.strip())
        self.opening, self.closing = frame[:-1], frame[-1:]  # The pieces around a post's own.
        layers = self.states(np.zeros((1, 1), np.int64))
        self.shape = len(layers), layers[0].shape[-1]

    def post_vectors(self, texts: Sequence[str], spare_cores: int = 0) -> np.ndarray:
        """float16 (posts, layers, width)."""
        pieces = [self._pieces(text) for text in texts]
        vectors = np.empty((len(texts), *self.shape), np.float16)

        def keep(rows: list[int], layers: list[np.ndarray]) -> None:
            vectors[rows] = _unit(self._weighted(layers).sum(axis=1))

        self.read_all(pieces, keep, spare_cores)
        return vectors

    def read_all(self, pieces: Sequence[list[int]], keep: Keep, spare_cores: int = 0) -> None:
        """Hand `keep` some positions in `pieces` and their `states`, from several threads."""
        batches = _batches([len(each) for each in pieces], self._batch_pieces)
        waiting = iter(batches)

        def read() -> None:
            try:
                for rows in waiting:
                    keep(rows, self.states(np.array([pieces[row] for row in rows])))
            finally:
                deque(waiting, 0)  # After Ctrl+C or a failure, the other threads stop too.

        threads = min(len(batches), threads_for(os.cpu_count() or 1) - spare_cores)
        in_threads(read, [()] * max(threads, 1))

    def word_shares(self, text: str, ends: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """A post's vector in parts that add up to it, for words that end at these characters.

        Returns the words' (words, layers, width), and the rest: the prompt's and the markers'.
        """
        pieces = self._pieces(text)
        shares = self._weighted(self.states(np.array([pieces])))[0]
        shares /= np.linalg.norm(shares.sum(axis=0), axis=-1, keepdims=True) + 1e-9
        # The tokenizer gives no offsets, so count the pieces as far as each word's end.
        reached, said = [len(self.opening)], addresses_blanked(text[:_MOST_CHARACTERS])
        for end in ends:
            is_read = end <= _MOST_CHARACTERS and reached[-1] < len(pieces) - 1
            so_far = self._pieces(said[:end]) if is_read else pieces
            reached.append(max(len(so_far) - 1, reached[-1]))
        totals = np.concatenate([0 * shares[:1], shares.cumsum(axis=0)])
        words = np.diff(totals[np.minimum(reached, len(shares) - 1)], axis=0)
        return words, totals[-1] - words.sum(axis=0)

    def states(self, pieces: np.ndarray) -> list[np.ndarray]:
        """Each layer's output (posts, pieces, width), for ids of shape (posts, pieces)."""
        ids = np.asarray(pieces, np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        layers = self._session.run(self._outputs, {name: given[name] for name in self._inputs})
        return [layer.reshape(len(ids), -1, layer.shape[-1]) for layer in layers]

    def _pieces(self, text: str) -> list[int]:
        return self._cut(self.checkpoint.prompt + plain(text)) or [0]

    def _cut(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, padding=None, truncation=self._truncation).ids)

    def _weighted(self, layers: list[np.ndarray]) -> np.ndarray:
        """(posts, pieces, layers, width): states times their weights, so that pooling is a sum."""
        states = np.stack(layers, axis=2)
        last, pooling = states[:, :, -1], self.checkpoint.pooling
        if not self.checkpoint.pools_prompt and self.checkpoint.prompt and pooling != "cls":
            last[:, : min(len(self.opening), last.shape[1] - 1)] = 0
        places = np.arange(last.shape[1])[:, None]
        if pooling == "cls":
            last *= places == 0
        elif pooling == "lasttoken":
            last *= places == places[-1]
        elif pooling == "max":
            last *= places == last.argmax(axis=1, keepdims=True)
        elif pooling == "weightedmean":
            last *= places + 1
        return states


def load_encoder(checkpoint: Checkpoint) -> Encoder:
    """The last one loaded is kept, and shared."""
    with _LOADING, loading(checkpoint.name):
        return _load_encoder(checkpoint)


_load_encoder = lru_cache(maxsize=1)(Encoder)


def plain(text: str) -> str:
    """As much as an encoder reads, less what would distract it: entities, handles and links."""
    return unaddressed(html.unescape(text[:_MOST_CHARACTERS]))


def _batches(lengths: list[int], most_pieces: int) -> list[list[int]]:
    """Positions of equal length, longest first so that the threads finish together."""
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        count = min(-(-len(rows) * length // most_pieces), len(rows))
        batches += [rows[first::count] for first in range(count)]
    return batches


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def _start_session(checkpoint: Checkpoint) -> Any:
    # Only this, and only before the import, stops ONNX Runtime from making an id for the device.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # In case the program had imported it already.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    if checkpoint.weights.suffix == ".onnx":
        graph: str | bytes = str(checkpoint.weights)
    else:
        graph = _built_graph(checkpoint)
        # The optimiser would fuse its normalisations into a kernel that takes six times as long.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # Few batches have the same shape.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _built_graph(checkpoint: Checkpoint) -> bytes:
    """Kept beside the hub's downloads: importing onnx and building it take most of a second."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    def build() -> Iterator[Arrays]:
        from hubbub.encoders.graph import bert_graph, weight_reader

        graph = bert_graph(checkpoint.config, weight_reader(checkpoint.weights))
        yield {"graph": np.frombuffer(graph, np.uint8)}

    folder = Path(HF_ASSETS_CACHE, "hubbub", "graphs", checkpoint.digest)
    inputs = f"{code_stamp('encoders/graph.py')} {checkpoint.config}"
    return cached(folder, inputs, build)["graph"].tobytes()
