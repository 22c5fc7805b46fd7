"""Sparse rows as bare arrays. A SciPy matrix takes longer to make than a post takes to score."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hubbub.text.kernels.compiled import kernel, read_only

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class SparseRows(NamedTuple):
    """The parts of a CSR matrix, under SciPy's names."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    width: int

    def matrix(self) -> "csr_matrix":
        from scipy.sparse import csr_matrix

        # Built so to skip checks and copies.
        matrix = csr_matrix((len(self.indptr) - 1, self.width), dtype=self.data.dtype)
        matrix.data, matrix.indices, matrix.indptr = self[:3]
        return matrix

    def times(self, weights: np.ndarray) -> np.ndarray:
        """The float32 product with an array of shape (width, n)."""
        product = np.zeros((len(self.indptr) - 1, weights.shape[1]), np.float32)
        return add_product(product, self, weights)


def add_product(
    total: np.ndarray, matrix: "SparseRows | csr_matrix", weights: np.ndarray
) -> np.ndarray:
    """Add `matrix @ weights` to `total`, in place and at twice SciPy's speed, and return it."""
    _multiply(matrix.data, matrix.indices, matrix.indptr, read_only(weights, np.float32), total)
    return total


@kernel
def _multiply(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        start, end = indptr[row], indptr[row + 1]
        rest = end - (end - start) % 4
        for at in range(start, rest, 4):  # Four at a time, so that `out` is written less often.
            a, b, c, d = data[at], data[at + 1], data[at + 2], data[at + 3]
            i, j = np.uint64(indices[at]), np.uint64(indices[at + 1])
            k, m = np.uint64(indices[at + 2]), np.uint64(indices[at + 3])
            for n in range(out.shape[1]):
                # One by one, so that leaving out a weight of zero changes no bit of the sum.
                partial = out[row, n] + a * weights[i, n] + b * weights[j, n]
                out[row, n] = partial + c * weights[k, n] + d * weights[m, n]
        for at in range(rest, end):
            a, i = data[at], np.uint64(indices[at])
            for n in range(out.shape[1]):
                out[row, n] += a * weights[i, n]
