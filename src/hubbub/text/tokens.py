"""The tokenizer: fold the text, split it, and tidy each distinct word once."""

import unicodedata
from itertools import pairwise

import numpy as np

from hubbub.text.column import (
    TextColumn,
    as_texts,
    buffers_between,
    buffers_of,
    encoded,
    from_buffers,
    rough_offsets,
)
from hubbub.text.kernels.characters import CLASSES, DIGIT, MARK, READINGS, character_at, learn
from hubbub.text.kernels.compiled import PADDING, byte_at, eight_at, put_eight, spans_of, with_room
from hubbub.text.kernels.folding import UNTRACED, fold, room_to_fold
from hubbub.text.kernels.interpreted import ReluctantKernel
from hubbub.text.kernels.splitting import split
from hubbub.text.kernels.token_places import token_places
from hubbub.text.kernels.word_table import WordTable, padded

_BLOCK = 1 << 17  # Bytes read at a time: few enough that each pass finds them in the cache.
_LONGEST_RUN = 3  # "sooooo" is "sooo", which is still not "so".
_AT, _LESS, _NEW_LINE = b"@<\n"


def token_spans(text: str) -> list[tuple[str, int, int]]:
    """Each token's word, and its start and end in `text`.

    >>> token_spans("Sooooo late &amp; rude")
    [('sooo', 0, 6), ('late', 7, 11), ('&', 12, 17), ('rude', 18, 22)]
    """
    places = token_places(*buffers_of(as_texts([text]))).in_text.tolist()
    return [(word, start, end) for word, (start, end) in zip(words_of(text), places, strict=True)]


def words_of(text: str) -> list[str]:
    """The text's tokens, as a vocabulary holds them.

    >>> words_of("@United DON’T :( http://t.co/x")
    ['@united', "don't", ':(', '<link>']
    """
    tokens, _, distinct = read_words([text], 0, rough_offsets([text]))
    words = from_buffers(*distinct).to_pylist()
    return [words[token] for token in tokens.tolist()]


def read_words(
    column: TextColumn, start: int, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Tokenize on this thread the posts from row `start`, whose `rough_offsets` are given.

    Returns the tokens, the number of tokens up to each post's end, and the buffers of the words
    that the tokens point to. Two of those can be equal, having differed until tidied.
    """
    size = int(offsets[-1] - offsets[0])
    table = WordTable.for_text(size)
    tokens, counts = np.empty(size // 3 + 8, np.int32), np.empty(len(offsets) - 1, np.int64)
    total = room = 0
    for first, last in spans_of(offsets, size // _BLOCK):
        data, block = buffers_between(column, start + first, start + last)
        if room < (needed := room_to_fold(block)):
            room = needed + needed // 8
            folded, bounds = np.empty(room, np.uint8), np.empty(2 * room, np.int64)
        post_ends = fold(data, block, folded)
        count = split(folded, post_ends, CLASSES, bounds, UNTRACED, counts[first:last])
        tokens = with_room(tokens, total, count)
        table.add(folded, bounds[: 2 * count], 2, out=tokens[total : total + count])
        if total:
            counts[first:last] += total
        total += count
    return tokens[:total], counts, tidy(*table.buffers(), 1)


def tidy(text: np.ndarray, bounds: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Shorten stretched words and compose accents. Takes and gives words as a WordTable does."""
    count = (len(bounds) + step - 2) // step
    data, offsets = np.empty(len(text) + PADDING, np.uint8), np.zeros(count + 1, np.int64)
    marked, lines = np.empty(count, np.int64), np.empty(len(data) + count, np.uint8)
    size = _shorten(text, bounds, step, CLASSES, data, offsets, marked, lines)
    if not size:
        return data, offsets
    loose = str(lines[:size].data, "utf-8")
    composed = unicodedata.normalize("NFC", loose.replace("i\u0307", "i"))
    if composed == loose:
        return data, offsets
    pairs = zip(
        marked[: loose.count("\n")].tolist(),
        loose.split("\n"),
        composed.split("\n")[:-1],
        strict=False,
    )
    changed = {word: new for word, old, new in pairs if new != old}
    learn([code for code in map(ord, set("".join(changed.values()))) if not READINGS[code]])
    # Composing can make a new run, as in a stretched "é".
    new_data, new_offsets = tidy(*padded(*encoded(list(changed.values()))), 1)
    pieces, sizes, copied = [], np.diff(offsets), 0
    for word, (start, end) in zip(changed, pairwise(new_offsets), strict=True):
        pieces += [data[copied : offsets[word]], new_data[start:end]]
        sizes[word], copied = end - start, offsets[word + 1]
    pieces.append(data[copied : offsets[-1] + PADDING])
    return np.concatenate(pieces), np.append(0, sizes.cumsum())


@ReluctantKernel
def _shorten(
    text: np.ndarray,
    bounds: np.ndarray,
    step: int,
    classes: np.ndarray,
    data: np.ndarray,
    offsets: np.ndarray,
    marked: np.ndarray,
    lines: np.ndarray,
) -> int:
    """Copy the words without their long runs.

    Those that hold a combining mark are listed in `marked` and written to `lines`, whose size is
    returned.
    """
    size = found = written = 0
    for word in range(len(marked)):
        at, end = bounds[step * word], bounds[step * word + 1]
        is_handle, is_heart = byte_at(text, at) == _AT, byte_at(text, at) == _LESS
        previous, run, has_mark = -1, 0, False
        while at < end:
            code, after = character_at(text, at)
            kind = byte_at(classes, code)
            run = run + 1 if code == previous else 1
            if run <= _LONGEST_RUN or is_handle or (kind == DIGIT and not is_heart):
                put_eight(data, size, eight_at(text, at))
                size += after - at
            has_mark |= kind == MARK
            previous, at = code, after
        offsets[word + 1] = size
        if has_mark:
            marked[found] = word
            for byte in range(offsets[word], size):
                lines[written] = data[byte]
                written += 1
            lines[written] = _NEW_LINE
            found, written = found + 1, written + 1
    return written
