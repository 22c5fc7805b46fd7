"""An exact hash table of byte strings, which numbers them in the order that they are first seen.

A slot is two int64s. A word of up to eleven bytes is in the slot itself, with its length and its
id, so most look-ups touch one cache line. A longer word leaves its hash there, and is compared
byte for byte with the stored text.

Words are given as a padded byte buffer and `bounds`. With `step` 1 those are Arrow's offsets, and
with `step` 2 a start and an end for each word.
"""

import numpy as np

from hubbub.text.kernels import compiled
from hubbub.text.kernels.compiled import (
    LOOKAHEAD,
    PADDING,
    eight_at,
    helper,
    home_slot,
    inlined,
    kernel,
    prefetch,
    put_eight,
    read_only,
    stir,
)

_LONGEST_INLINE = 11
_LONG = 127  # In place of the length of a longer word.
_ID_BITS = 0xFFFFFFFF
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)] + [-1], np.int64)


class WordTable:
    def __init__(self, words: int, size: int) -> None:
        """Start with room for so many words of so many bytes in all."""
        self.count = 0
        self._factor = compiled.HASH_FACTOR
        # Not `zeros`, whose pages would each fault twice: when first read, and when written.
        self._slots = np.full(4 * (words + 1), 0, np.int64)
        self._offsets = np.zeros(words + 2, np.int64)
        self._data = np.empty(size + PADDING, np.uint8)

    @classmethod
    def for_text(cls, size: int) -> "WordTable":
        """With room for the words that so many bytes of posts are likely to hold."""
        words = min(size // 2, 16 * int(size**0.6)) + 1  # A vocabulary grows by Heaps' law.
        return cls(words, min(size, 16 * words))

    def buffers(self) -> tuple[np.ndarray, np.ndarray]:
        """The words' padded bytes, and their offsets."""
        return self._data[: self._offsets[self.count] + PADDING], self._offsets[: self.count + 1]

    def find(self, text: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Each word's id, or -1."""
        ids = np.empty(len(bounds) - 1, np.int32)
        self._look_up(text, bounds, 1, ids, False)
        return ids

    def add(
        self, text: np.ndarray, bounds: np.ndarray, step: int = 1, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Each word's id, which is a new one for a new word."""
        ids = np.empty((len(bounds) + step - 2) // step, np.int32) if out is None else out
        done = self._look_up(text, bounds, step, ids, True)
        while done < len(ids):
            self._grow(int(bounds[step * done + 1] - bounds[step * done]))
            done += self._look_up(text, bounds[step * done :], step, ids[done:], True)
        return ids

    def _look_up(
        self, text: np.ndarray, bounds: np.ndarray, step: int, ids: np.ndarray, adding: bool
    ) -> int:
        table = self._slots, self._data, self._offsets, self._factor, self.count
        waiting = np.empty(3 * LOOKAHEAD, np.int64)
        done, self.count = _look_up(*table, text, read_only(bounds), step, ids, adding, waiting)
        return done

    def _grow(self, next_size: int) -> None:
        data, offsets = self.buffers()
        if len(data) + next_size > len(self._data):
            self._data = np.empty(4 * (len(data) + next_size), np.uint8)
            self._data[: len(data)] = data
        else:
            WordTable.__init__(self, 3 * self.count + 16, len(self._data))
            self.add(data, offsets)


def padded(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A copy of Arrow's buffers that a table can read."""
    size = offsets[-1] - offsets[0]
    text = np.empty(size + PADDING, np.uint8)
    text[:size] = data[offsets[0] : offsets[-1]]
    return text, offsets - offsets[0] if offsets[0] else offsets


@kernel
def _look_up(
    slots: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
    factor: int,
    count: int,
    text: np.ndarray,
    bounds: np.ndarray,
    step: int,
    ids: np.ndarray,
    adding: bool,
    waiting: np.ndarray,
) -> tuple[int, int]:
    """Fill `ids` until the table is full. Returns how many it did, and the new count of words.

    Each key waits its turn in the ring `waiting` while its slot is fetched from memory.
    """
    capacity = len(slots) // 2
    for ahead in range(len(ids) + LOOKAHEAD):
        word, place = ahead - LOOKAHEAD, 3 * (ahead & LOOKAHEAD - 1)
        head, tail, slot = waiting[place], waiting[place + 1], waiting[place + 2]
        if ahead < len(ids):
            new_head, new_tail = _key(
                text, bounds[np.uint64(step * ahead)], bounds[np.uint64(step * ahead + 1)], factor
            )
            home = home_slot(new_head ^ new_tail * factor, factor, capacity)
            waiting[place], waiting[place + 1], waiting[place + 2] = new_head, new_tail, home
            prefetch(slots, 2 * home)
        if word < 0:
            continue
        while True:
            slot &= _ID_BITS  # Like the unsigned indices, this spares a test for negatives.
            entry = slots[2 * slot + 1]
            found = (entry & _ID_BITS) - 1
            if entry >> 32 == tail and slots[2 * slot] == head and found >= 0:
                if tail != _LONG:
                    break
                start, end = bounds[step * word], bounds[step * word + 1]
                if _same(text, start, end, data, offsets[found], offsets[found + 1]):
                    break
            elif found < 0:
                break
            slot = slot + 1 if slot + 1 < capacity else 0
        if found < 0 and adding:
            start, size = bounds[step * word], bounds[step * word + 1] - bounds[step * word]
            stored = offsets[count]
            if count + 2 >= len(offsets) or stored + size + PADDING > len(data):
                return word, count
            for byte in range(0, size, 8):
                put_eight(data, stored + byte, eight_at(text, start + byte))
            found, count = count, count + 1
            offsets[count] = stored + size
            slots[2 * slot], slots[2 * slot + 1] = head, tail << 32 | count
        ids[word] = found
    return len(ids), count


@inlined
def _key(text: np.ndarray, start: int, end: int, factor: int) -> tuple[int, int]:
    """A word's first eight bytes, then its next three and its length. Or its hash, then _LONG."""
    size = end - start
    if size <= _LONGEST_INLINE:
        first = size if size < 8 else 8
        head = eight_at(text, start) & _FIRST_BYTES[np.uint64(first)]
        rest = eight_at(text, start + 8) & _FIRST_BYTES[np.uint64(size - first)]
        return head, (rest << 7) | size
    mixed = size
    while start < end - 8:
        mixed = stir(mixed ^ eight_at(text, start), factor)
        start += 8
    return stir(mixed ^ eight_at(text, end - 8), factor), _LONG


@helper
def _same(text: np.ndarray, at: int, end: int, data: np.ndarray, other: int, stop: int) -> bool:
    """Whether two words of eight bytes or more are equal."""
    if end - at != stop - other:
        return False
    while at < end - 8:
        if eight_at(text, at) != eight_at(data, other):
            return False
        at, other = at + 8, other + 8
    return eight_at(text, end - 8) == eight_at(data, stop - 8)
