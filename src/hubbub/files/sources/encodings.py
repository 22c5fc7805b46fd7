"""Turn bytes in any usual encoding into UTF-8, which is all that the readers know."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

import polars as pl

from hubbub.files.reading import Question, Report, Unanswered

USUAL = [
    *("cp1252", "cp1250", "cp1254", "cp1257", "iso8859-2", "mac-roman"),
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
]
_CUT_EMOJI = re.compile(rb"\xf0\x9f[\x80-\xbf]?(?![\x80-\xbf])")
HINT = "Name its encoding with --encoding, such as utf-8, windows-1252 or utf-16."


def codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Refuses codecs that are not for text, such as "hex".
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise Unanswered(Question("encoding", f'"{encoding}" is not an encoding.', HINT)) from None


def encoding_label(encoding: str) -> str:
    """The name that people know, such as Windows-1252 for cp1252."""
    return re.sub(r"^CP(?=125\d)", "Windows-", encoding.upper())


def guess_encoding(data: bytes, name: str) -> str:
    # Tools that cut posts short leave half characters, and for chardet one rules out UTF-8.
    text = data.decode(errors="ignore")
    whole = len(text) - len(text.encode("ascii", "ignore"))
    lost = len(_CUT_EMOJI.sub(b"", data)) - len(text.encode())
    if lost <= whole and 10 * data.count(b"\0") <= len(data):
        return "utf-8"
    import chardet

    # Among many lines of ASCII, the few that tell would be overlooked.
    sample = data if b"\0" in data else re.sub(rb"(?m)^[\0-\t\v-\x7f]*+\n", b"", data)
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=USUAL)
    # Windows-1252 is by far the commonest, and in a few words chardet may take café for cafй.
    best = max(
        found, key=lambda each: each["confidence"] + 0.01 * ("1252" in str(each["encoding"]))
    )
    if not best["encoding"]:
        asks = f"{name} does not look like text. Hubbub reads CSV, xlsx, Parquet, JSON and text."
        raise Unanswered(Question("encoding", asks, HINT))
    return codec_name(best["encoding"])


def as_utf8(blocks: Iterator[bytes], encoding: str, name: str, report: Report) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("replace" if encoding == "utf-8" else "strict")
    for block in chain(blocks, [b""]):
        if encoding == "utf-8" and not decoder.getstate()[0] and _is_utf8(block):
            yield block
            continue
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            asks = f"{name} is not all in {encoding_label(encoding)}."
            raise Unanswered(Question("encoding", asks, HINT)) from error
        if (lost := text.count("\ufffd") - block.count("\ufffd".encode())) > 0:
            report.note("character", "could not be read as UTF-8 and became \ufffd", count=lost)
        yield text.encode()


def _is_utf8(data: bytes) -> bool:
    try:
        pl.Series([data]).cast(pl.String)  # Many times quicker than decoding and encoding again.
    except pl.exceptions.PolarsError:
        return False
    return True
