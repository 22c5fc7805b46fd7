"""The tokenizer's first pass: decode HTML entities, and fold case and the forms of characters."""

from html.entities import name2codepoint

import numpy as np

from hubbub.text.kernels import characters
from hubbub.text.kernels.characters import EMOJI, EMOJI_PART, LAST_CODE, character_at
from hubbub.text.kernels.compiled import (
    PADDING,
    TOP_BITS,
    WINDOW,
    between,
    byte_at,
    bytes_before,
    eight_at,
    helper,
    put_eight,
)
from hubbub.text.kernels.interpreted import ReluctantKernel

_BLANK, _AMPERSAND, _HASH, _SEMICOLON = b" &#;"
_ZERO, _NINE, _UPPER_A, _UPPER_Z, _A, _F, _X = b"09AZafx"
_CASE_BITS = 0x2020202020202020
_ZERO_WIDTH_JOINER = 0x200D
_ENTITIES = {**name2codepoint, "apos": 39, "AMP": 38, "LT": 60, "GT": 62, "QUOT": 34}
_ENTITY_NAMES = np.array([int.from_bytes(name.encode()) for name in _ENTITIES], np.int64)
_ENTITY_CODES = np.array(list(_ENTITIES.values()), np.int64)
UNTRACED = np.empty(0, np.int64)


def room_to_fold(offsets: np.ndarray) -> int:
    return characters.MOST_GROWTH * int(offsets[-1] - offsets[0]) + len(offsets) + PADDING + WINDOW


def fold(
    data: np.ndarray, offsets: np.ndarray, folded: np.ndarray, origins: np.ndarray = UNTRACED
) -> np.ndarray:
    """Write the posts into `folded`, with a blank around each, and return where each one ends.

    `origins`, if given, gets the position in `data` that each byte of `folded` came from.
    """
    ends = np.empty(len(offsets) - 1, np.int64)
    unmet = np.empty(4096, np.int64)
    tables = characters.READINGS, characters.CLASSES
    while count := _fold(data, offsets, *tables, folded, ends, origins, unmet):
        characters.learn(list(set(unmet[:count].tolist())))
    return ends


@ReluctantKernel
def _fold(
    data: np.ndarray,
    offsets: np.ndarray,
    readings: np.ndarray,
    classes: np.ndarray,
    folded: np.ndarray,
    ends: np.ndarray,
    origins: np.ndarray,
    unmet: np.ndarray,
) -> int:
    """Returns how many characters it put in `unmet`. The output stands only if there are none."""
    last_eight = -1 if len(origins) else len(data) - 8
    folded[0] = _BLANK
    size, count, emoji_end = 1, 0, 0
    for post in range(len(ends)):
        at, end = offsets[post], offsets[post + 1]
        while at < end:
            if at <= last_eight:
                eight = eight_at(data, at)
                capitals = between(eight, _UPPER_A, _UPPER_Z)
                put_eight(folded, size, eight | capitals >> 2 & _CASE_BITS)
                special = eight & TOP_BITS | between(eight, _AMPERSAND, _AMPERSAND)
                if special == 0 and at + 8 <= end:
                    at += 8
                    size += 8
                    continue
                plain = min(bytes_before(special), end - at)
                at += plain
                size += plain
                if at == end:
                    break
            code, after = character_at(data, at)
            while code == _AMPERSAND:  # More than once for "&amp;lt;".
                code, entity_end = _entity(data, after, end)
                if entity_end == after:
                    break
                after = entity_end
            if 0xD800 <= code < 0xDC00 and after < end and byte_at(data, after) == _AMPERSAND:
                low, entity_end = _entity(data, after + 1, end)  # An emoji escaped in two halves.
                if 0xDC00 <= low < 0xE000:
                    code, after = 0x10000 + (code - 0xD800 << 10) + low - 0xDC00, entity_end
            reading = readings[code]
            if reading == 0:
                unmet[count] = code
                count += 1
                if count == len(unmet):
                    return count
            elif code != _ZERO_WIDTH_JOINER or size == emoji_end:
                length = (reading >> 56) - 1
                put_eight(folded, size, reading)
                if len(origins):
                    for byte in range(size, size + length):
                        origins[byte] = at
                size += length
                if EMOJI <= byte_at(classes, code) <= EMOJI_PART:
                    emoji_end = size
            at = after
        ends[post] = size
        folded[size] = _BLANK
        size += 1
    put_eight(folded, size, 0)
    return count


@helper
def _entity(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The character named from `start`, just after an ampersand, and the end of its name."""
    stop, name = start, 0
    while stop < end and stop - start < 9 and byte_at(data, stop) != _SEMICOLON:
        name = name << 8 | byte_at(data, stop)
        stop += 1
    if stop == end or stop - start < 2 or byte_at(data, stop) != _SEMICOLON:
        return _AMPERSAND, start
    if byte_at(data, start) != _HASH:
        for entity in range(len(_ENTITY_NAMES)):
            if _ENTITY_NAMES[entity] == name and stop - start <= 8:
                return _ENTITY_CODES[entity], stop + 1
        return _AMPERSAND, start
    is_hex = byte_at(data, start + 1) | 0x20 == _X
    code = 0
    for at in range(start + 1 + is_hex, stop):
        digit = byte_at(data, at)
        if _ZERO <= digit <= _NINE:
            code = code * (16 if is_hex else 10) + digit - _ZERO
        elif is_hex and _A <= digit | 0x20 <= _F:
            code = code * 16 + (digit | 0x20) - _A + 10
        else:
            return _AMPERSAND, start
    return (code if code <= LAST_CODE else 0xFFFD), stop + 1
