"""Named arrays as one value in SQLite: an .npz file, compressed with zlib."""

import io
from collections.abc import Mapping

import numpy as np
from isal import isal_zlib


def packed(arrays: Mapping[str, np.ndarray]) -> bytes:
    with io.BytesIO() as file:
        np.savez(file, allow_pickle=False, **arrays)
        return isal_zlib.compress(file.getbuffer())  # NumPy's own would take ten times as long.


def unpacked(blob: bytes) -> Mapping[str, np.ndarray]:
    """Each array is read when it is asked for."""
    return np.load(io.BytesIO(isal_zlib.decompress(blob)), allow_pickle=False)
