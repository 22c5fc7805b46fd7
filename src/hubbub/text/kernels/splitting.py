"""The tokenizer's second pass: where the tokens of folded text start and end.

Each `_end` function takes a position and returns the end of the token there, or the same position
if there is no such token. A blank follows each post, so looking ahead never reaches the next one.
"""

import numpy as np

from hubbub.text.kernels.characters import (
    DIGIT,
    EMOJI,
    EMOJI_PART,
    FLAG_HALF,
    IN_NUMBER,
    JOINER,
    KEYCAP,
    LETTER,
    MARK,
    SPACE,
    SYMBOL,
    UNSPACED,
    character_at,
    class_at,
    in_word,
    is_digit,
    is_plain,
    set_of,
)
from hubbub.text.kernels.compiled import (
    TOP_BITS,
    WINDOW,
    between,
    bits_before,
    bits_between,
    byte_at,
    bytes_before,
    eight_at,
    helper,
    inlined,
    put_eight,
)
from hubbub.text.kernels.emoticons import STARTS_FACE, emoticon_end
from hubbub.text.kernels.interpreted import ReluctantKernel

LINK = "<link>"  # What every link is read as. No text gives this token in another way.

_BLANK, _HASH, _AT, _DOT, _COLON, _SLASH, _HYPHEN, _UNDERSCORE = b" #@.:/-_"
_APOSTROPHE, _BACKTICK, _ZERO, _NINE, _A, _Z, _BANG, _TILDE = b"'`09az!~"
_LONGEST_REACH = WINDOW - 2  # A mark is judged by the byte after it, and the top bit is the sign.
_LONGEST_HOST = 64  # Bounds the look-ahead, so that "a.a.a.a…" takes linear time.


def _packed(text: str) -> int:
    return int.from_bytes(text.encode(), "little")


_LINK, _LINK_SIZE = _packed(LINK), len(LINK)
_HTTP, _HTTPS, _WWW = _packed("http:/"), _packed("https:/"), _packed("www.")
_PICTURE = _packed("pic.twit")
_HANDLE_DOMAINS = tuple(_packed(name) for name in ["social", "com", "org", "net", "app", "dev"])
_NOT_IN_LINK = set_of('"<>')
_NOT_LAST_IN_LINK = set_of(".,;:!?'()[]")


@ReluctantKernel
def split(
    text: np.ndarray,
    post_ends: np.ndarray,
    classes: np.ndarray,
    words: np.ndarray,
    token_ends: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Find the tokens of folded text, and return their number.

    Token i's word is text[words[2 * i] : words[2 * i + 1]]. It stood for the text up to
    token_ends[i], which is further for a link; that array can be empty, if it is not wanted.
    counts[post] is the number of tokens up to the post's end.
    """
    at, count = int(np.int64(1)), 0  # Typed, or every helper is compiled again for the constant.
    for post in range(len(post_ends)):
        post_end = post_ends[post]
        while at < post_end:
            if byte_at(text, at) < 0x80:
                starts, ends, reach = _simple_tokens(text, at, post_end)
                while ends:
                    start, end = at + bits_before(starts), at + bits_before(ends)
                    count = _note(words, token_ends, count, start, end, end)
                    starts, ends = starts & starts - 1, ends & ends - 1
                step = min(bits_before(starts), reach)
                at += step
                if at >= post_end or (step > 0 and reach == _LONGEST_REACH):
                    continue
            kind, after = class_at(text, at, classes)
            if kind in (SPACE, JOINER):
                at = after
                continue
            if kind >= DIGIT:
                end = _link_end(text, at, _ascii_end(text, at), classes)
                if end > at:
                    put_eight(text, at, eight_at(text, at) & -1 << 8 * _LINK_SIZE | _LINK)
                    word_end = at + _LINK_SIZE
                else:
                    word_end = end = _before_link(text, at, _word_end(text, at, classes))
            elif kind == SYMBOL:
                word_end = end = _before_link(text, at, _symbol_end(text, at, classes))
            else:
                word_end = end = _cluster_end(text, at, classes)
            count = _note(words, token_ends, count, at, word_end, end)
            at = end + (byte_at(text, end) == _BLANK)
        counts[post] = count
    return count


@inlined
def _simple_tokens(text: np.ndarray, at: int, post_end: int) -> tuple[int, int, int]:
    """Bits for where tokens start and end, as far from `at` as they are simple, and that distance.

    Simple are ASCII words and tags, and single marks before a blank, as in "@rail late, again".
    Most tokens are, and finding them a window at a time spares the processor many wrong guesses.
    """
    letters, blanks = bits_between(text, at, _A, _Z), bits_between(text, at, _BLANK, _BLANK)
    signs = bits_between(text, at, _AT, _AT) | bits_between(text, at, _HASH, _HASH)
    opens_tag = signs & (blanks << 1 | 1) & letters >> 1
    plain = letters | bits_between(text, at, _ZERO, _NINE) | opens_tag
    in_tag = plain | bits_between(text, at, _UNDERSCORE, _UNDERSCORE)
    marks = bits_between(text, at, _BANG, _TILDE) & ~in_tag & blanks >> 1
    reach = min(bits_before(~(plain | blanks | marks)), post_end + 1 - at, _LONGEST_REACH)
    starts, ends = plain & ~(plain << 1) | marks, plain << 1 & ~plain | marks << 1
    return starts, ends & (1 << reach) - 1, reach


@inlined
def _note(
    words: np.ndarray, token_ends: np.ndarray, count: int, start: int, word_end: int, end: int
) -> int:
    words[np.uint64(2 * count)], words[np.uint64(2 * count + 1)] = start, word_end
    if len(token_ends):
        token_ends[count] = end
    return count + 1


@inlined
def _ascii_end(text: np.ndarray, at: int) -> int:
    """Past the ASCII letters and digits, eight at a time."""
    while True:
        eight = eight_at(text, at)
        others = ~(between(eight, _A, _Z) | between(eight, _ZERO, _NINE)) & TOP_BITS
        if others:
            return at + bytes_before(others)
        at += 8


@inlined
def _word_end(text: np.ndarray, start: int, classes: np.ndarray) -> int:
    """Letters, marks and digits, with what joins them in "don't", "so_so" and "1,000.5"."""
    at = start
    while True:
        at = _ascii_end(text, at)
        kind, after = class_at(text, at, classes)
        byte = byte_at(text, at)
        if kind == KEYCAP and is_digit(byte_at(text, at - 1)):
            return after if at == start + 1 else at - 1
        if kind < MARK:
            if byte in (_APOSTROPHE, _BACKTICK) and class_at(text, after, classes)[0] == LETTER:
                text[at] = _APOSTROPHE
            elif byte == _UNDERSCORE:
                if not in_word(text, after, classes):
                    return at
            elif not (
                IN_NUMBER[byte]
                and is_digit(byte_at(text, at - 1))
                and is_digit(byte_at(text, after))
            ):
                return at
        at = after


@inlined
def _before_link(text: np.ndarray, start: int, end: int) -> int:
    """Where a token ends if a link is stuck to it, as in "latehttp://t.co/x"."""
    if byte_at(text, end) in (_COLON, _DOT):
        for at in range(max(start + 1, end - 5), end - 2):
            if _opens_link(eight_at(text, at)):
                return at
    return end


@inlined
def _opens_link(eight: int) -> bool:
    return eight & (1 << 48) - 1 == _HTTP or eight & (1 << 56) - 1 == _HTTPS or eight == _PICTURE


@helper
def _host_end(text: np.ndarray, start: int) -> tuple[int, int, int]:
    """The end of a name such as "pic.twitter.com", its number of dots, and its last part."""
    at, dots, last = _ascii_end(text, start), 0, start
    while at - start < _LONGEST_HOST and is_plain(byte_at(text, at + 1)):
        if _opens_link(eight_at(text, at + 1)):
            break
        if byte_at(text, at) == _DOT:
            dots, last = dots + 1, at + 1
        elif byte_at(text, at) != _HYPHEN:
            break
        at = _ascii_end(text, at + 1)
    return at, dots, last


@inlined
def _link_end(text: np.ndarray, start: int, letters_end: int, classes: np.ndarray) -> int:
    """A link starts with "http://", "https://" or "www.", or is a host and a path: "bit.ly/x"."""
    eight, following = eight_at(text, start), byte_at(text, letters_end)
    if _opens_link(eight):
        least = start + _LINK_SIZE
    elif following in (_DOT, _HYPHEN):
        if _before_link(text, start, letters_end) < letters_end:
            return start
        least, dots, last = _host_end(text, start)
        has_path = byte_at(text, least) == _SLASH and is_plain(byte_at(text, least + 1))
        is_domain = dots > 0 and 2 <= least - last <= 3 and byte_at(text, last) >= _A
        if has_path and is_domain:
            least += 2
        elif dots < 2 or eight & 0xFFFFFFFF != _WWW:
            return start
    else:
        return start
    at = least
    while True:
        at = _ascii_end(text, at)
        kind, after = class_at(text, at, classes)
        if kind == SPACE or _NOT_IN_LINK[byte_at(text, at)] or (after > at + 1 and kind < MARK):
            break
        at = after
    while at > least and _NOT_LAST_IN_LINK[byte_at(text, at - 1)]:
        at -= 1
    return at


@helper
def _cluster_end(text: np.ndarray, start: int, classes: np.ndarray) -> int:
    """One character with its marks, or one emoji with its tone and all that is joined to it."""
    first, at = class_at(text, start, classes)
    kind, after = class_at(text, at, classes)
    if first == FLAG_HALF:
        return after if kind == FLAG_HALF else at
    while True:
        if first == EMOJI and kind == JOINER:
            kind, after = class_at(text, after, classes)
            if kind != EMOJI:
                return at
        elif kind != (EMOJI_PART if first == EMOJI else MARK):
            return at
        at = after
        kind, after = class_at(text, at, classes)


@inlined
def _symbol_end(text: np.ndarray, start: int, classes: np.ndarray) -> int:
    """A hashtag, a handle, an emoticon, or else a run of one punctuation mark."""
    symbol, at = character_at(text, start)
    if symbol in (_HASH, _AT):
        end = _tag_end(text, start, classes)
        return end if end > start else at
    if symbol < 0x80 and STARTS_FACE[symbol]:
        end = emoticon_end(text, start, classes)
        if end > start:
            return end
    while True:
        following, after = character_at(text, at)
        if following != symbol:
            return at
        at = after


@inlined
def _tag_end(text: np.ndarray, start: int, classes: np.ndarray) -> int:
    is_hashtag = byte_at(text, start) == _HASH
    kind, after = class_at(text, start + 1, classes)
    if kind == KEYCAP and is_hashtag:
        return after
    at, has_letter = start + 1, False
    while kind >= (UNSPACED if is_hashtag else MARK) or byte_at(text, at) == _UNDERSCORE:
        has_letter |= kind in (LETTER, UNSPACED)
        at = _ascii_end(text, after) if has_letter else after
        kind, after = class_at(text, at, classes)
    if not has_letter:
        return start  # "#1" and "@5" are numbers.
    if is_hashtag or byte_at(text, at) not in (_DOT, _HYPHEN, _AT):
        return at
    if byte_at(text, at) == _AT:  # Mastodon's @name@host.
        end, dots, _ = _host_end(text, at + 1)
        return end if dots else at
    end, dots, last = _host_end(text, start + 1)
    if dots and is_plain(byte_at(text, start - 1)):
        return start  # An e-mail address.
    domain = eight_at(text, last) & (1 << 8 * min(end - last, 7)) - 1
    return end if dots and domain in _HANDLE_DOMAINS else at  # Bluesky's @name.bsky.social.
