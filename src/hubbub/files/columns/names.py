"""The names that people and tools give to columns, the likeliest first."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

TEXT = [
    *("text", "fulltext", "tweettext", "posttext", "commenttext", "messagetext", "reviewtext"),
    *("rawcontent", "textoriginal", "tweet", "body", "content", "message", "post", "comment"),
    *("commentbody", "selftext", "review", "sentence", "caption", "tweets", "posts", "comments"),
    *("texts", "response", "utterance", "document", "texte", "texto", "testo", "tekst", "текст"),
    *("commentaire", "comentario", "kommentar", "beitrag", "nachricht", "mensaje"),
    *("statusmessage", "postmessage", "内容", "正文", "本文", "내용"),
]
SURELY_TEXT = TEXT[:6]
TIME = [
    *("createdat", "createdutc", "tweetcreated", "tweetcreatedat", "createdtime", "createtime"),
    *("created", "publishedat", "postedat", "tweetedat", "datetime", "timestamp", "date", "time"),
    *("published", "posted", "postdate", "timestampms", "datum", "fecha", "zeit", "data", "дата"),
    *("day", "时间", "時間", "日期", "日時", "날짜"),
]
ID = [
    *("idstr", "tweetid", "statusid", "id", "commentid", "postid", "messageid", "reviewid"),
    *("responseid", "respondentid", "textid", "docid", "cid", "uri", "guid", "uuid"),
]
WHO = ["user", "owner", "sender", "from", "account", "commenter", "reviewer", "speaker", "creator"]
WHO += ["autor", "auteur", "автор", "作者"]
AUTHOR = ["author", "screenname", "handle", "username", "uniqueid", "acct", "用户名", "昵称", *WHO]
AUTHOR += ["displayname", "name", "nickname", "id"]
LABEL = ["label", "labels", "class", "sentiment", "category", "stance", "polarity", "target"]
KNOWN = frozenset(TEXT + TIME + ID + AUTHOR + LABEL + ["userid", "authorid"])

# Searched for in a name's `words`, these say that a column is not about the post itself.
ACCOUNT = re.compile(r"\b(?:user|author|owner|account|acct|from|sender|profile|page|channel)|用户")
OTHER_POST = re.compile(r"\b(?:quote|retweet|repost|parent|in reply|reply to|referenced)|转发|原始")


@lru_cache(4096)
def plain(name: str) -> str:
    """ "Created At ", "created_at" and "createdAt" are one name."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"\([^()]*\)|[\W_]", "", name)


@lru_cache(4096)
def words(name: str) -> str:
    """A name in lower case, with a space between its words.

    >>> words("authorMeta.createTime_UTC")
    'author meta create time utc'
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


@lru_cache(4096)
def is_id(name: str) -> bool:
    return plain(name) in ID or bool(re.search(r"\bid(?: str)?$", words(name)))


def ranked(columns: list[str], known: list[str]) -> list[str]:
    """The columns that bear a known name, best first. "post.text" comes after "text"."""
    ranks = {}
    for column in columns:
        parent, _, leaf = column.rpartition(".")
        name = plain(column)
        if name in known:
            ranks[column] = (0, known.index(name))
        elif OTHER_POST.search(words(column)):
            continue
        elif plain(leaf) in known and not ACCOUNT.search(words(parent)):
            ranks[column] = (column.count("."), known.index(plain(leaf)))
        elif not name.isascii() and name.endswith(tuple(known)):  # Chinese has no gaps.
            ranks[column] = (1, next(at for at, each in enumerate(known) if name.endswith(each)))
    return sorted(ranks, key=ranks.__getitem__)


def find_column(wanted: str, columns: list[str]) -> str | None:
    """The column of that name, forgiving case and spaces where only one can be meant."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if plain(column) == plain(wanted) != ""]
    return alike[0] if len(alike) == 1 else None


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(f'"{column[:60]}"' for column in columns[:40])
    return shown + (f" and {len(columns) - 40} more" if len(columns) > 40 else "")
