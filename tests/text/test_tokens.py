import html
import subprocess
import sys
import unicodedata
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.text.corpus import read_corpus
from hubbub.text.kernels.interpreted import ReluctantKernel
from hubbub.text.ngrams import count_ngrams, find_ngrams
from hubbub.text.pieces import Pieces
from hubbub.text.tokens import token_spans, words_of
from hubbub.text.vocabulary import Kind, Vocabulary

FAMILY = "👨\u200d👩\u200d👧"
ENGLAND = "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
PIECES = [
    *"aAbeoz0139 \n.,:;-_'’#@&<>/()^!…ßİςé\u0301\u200d\ufe0f\u20e3\u00ad我กำ😀🏽🇬ﬁ\0\ud83d",
    *["http://", "www.", ".com", "&amp;", "&#", "&lt;", "oooo", "rt ", "longerthaneleven"],
]
posts = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Late AGAIN, @United #Fail", "late again , @united #fail"),
        ("#one#two #1 c# @5 .@sam_1's", "#one #two # 1 c # @ 5 . @sam_1 ' s"),
        (
            "me@mail.com thanks@united @united.Thanks",
            "me @ mail . com thanks @united @united . thanks",
        ),
        ("@sam.bsky.social, @sam@mas.to", "@sam.bsky.social , @sam@mas.to"),
        ("see HTTPS://t.co/A?b=1&amp;c. (www.a.org) bit.ly/x", "see <link> . ( <link> ) <link>"),
        ("late.http://t.co/x😀 and/or 1.5/10", "late . <link> 😀 and / or 1.5 / 10"),
        ("wow.pic.twitter.com/x pic.twitter.com/y", "wow . <link> <link>"),
        ("wowpic.twitter.com/x #ahttp://t.co/y bhttps://z", "wow <link> #a <link> b <link>"),
        ("Don’t don't don`t DON´T 'quoted'", "don't don't don't don't ' quoted '"),
        ("so soo sooo SOOOOOO 100000 @aaaaa", "so soo sooo sooo 100000 @aaaaa"),
        ("what?! no!!!!! well… hm.....", "what ? ! no !!! well ... hm ..."),
        ("$1,000.50 at 10:30, 2nd", "$ 1,000.50 at 10:30 , 2nd"),
        (
            "ok:) :-( ;D :))))) :P :/ ^_^ -.- (: <3333 </3",
            "ok :) :-( ;d :))) :p :/ ^_^ -.- (: <333 </3",
        ),
        ("note:Please a:(b) x<30 score:3", "note : please a : ( b ) x < 30 score : 3"),
        ("a&amp;b &amp;lt;3 &#39; &#x1F600; &eacute; &bad; R&D", "a & b <3 ' 😀 é & bad ; r & d"),
        ("&#55357;&#56832; don&#146;t", "😀 don't"),
        (f"{FAMILY}{ENGLAND}👍🏽👍🇬🇧🇫🇷 ❤️❤ 1️⃣2️⃣", f"{FAMILY} {ENGLAND} 👍🏽 👍 🇬🇧 🇫🇷 ❤ ❤ 1⃣ 2⃣"),
        ("İSTANBUL Straße ΟΔΟΣ οδος ПРИВЕТ", "istanbul strasse οδοσ οδοσ привет"),
        ("cafe\u0301 café ＣＡＦＥ 𝐛𝐨𝐥𝐝 ﬁne ＃tag", "café café cafe bold fine #tag"),
        (
            "soft\u00adware \u200fمرحـــبا\u200e می\u200cروم a\u00a0b ٢٠",
            "software مرحبا میروم a b 20",
        ),
        ("हिन्दी में, مَرْحَبًا 한국어 ㅋㅋㅋㅋ", "हिन्दी में , مَرْحَبًا 한국어 ㅋㅋㅋ"),
        ("我爱iPhone了 #東京 น้ำดี ｶﾞ", "我 爱 iphone 了 #東京 น้ำ ดี ガ"),
        ("e\u0301" * 5 + " i\u0307z", "ééé iz"),
        (" \t\n\0", ""),
    ],
)
def test_words(text, expected):
    assert words_of(text) == expected.split()


def test_kinds_follow_from_the_words_alone():
    examples = {
        Kind.WORD: "late 2nd don't 我 é",
        Kind.HASHTAG: "#fail #東京",
        Kind.HANDLE: "@sam",
        Kind.LINK: "http://t.co/x",
        Kind.EMOJI: f"😀 🇬🇧 1️⃣ {FAMILY}",
        Kind.EMOTICON: ":) :D <3 ^_^ xD",
        Kind.NUMBER: "7 1,000.5",
        Kind.PUNCTUATION: "!!! . # @ « €",
    }
    for kind, text in examples.items():
        assert set(Vocabulary(words_of(text)).kinds) == {kind}


def test_spans_are_in_code_points_of_the_original():
    text = f"{FAMILY} Cafe\u0301&amp;ﬁne\ud83d http://t.co/x…"
    found = [text[start:end] for _, start, end in token_spans(text)]
    assert found == [FAMILY, "Cafe\u0301", "&amp;", "ﬁne", "http://t.co/x", "…"]


@quick
@given(posts)
def test_spans_are_in_order_and_leave_no_letter_out(text):
    spans = token_spans(text)
    assert all(word and 0 <= start < end <= len(text) for word, start, end in spans)
    assert [start for _, start, _ in spans] == sorted(start for _, start, _ in spans)
    covered = {at for _, start, end in spans for at in range(start, end)}
    if "&" not in text:
        assert {at for at, c in enumerate(text) if c.isascii() and c.isalnum()} <= covered


@quick
@given(st.lists(posts, max_size=6))
def test_a_post_reads_the_same_in_a_corpus_and_alone(texts):
    corpus = read_corpus(texts)
    words = corpus.vocabulary.words.to_pylist()
    assert len(set(words)) == len(words) == len(corpus.vocabulary.kinds)
    for row, text in enumerate(texts):
        assert [words[token] for token in corpus.take([row]).tokens] == words_of(text)


@quick
@given(st.text("abéÉñüçøåßλΩждệ한국 <&'\"!", max_size=30))
def test_case_composition_and_escaping_change_nothing(text):
    expected = words_of(text)
    assert words_of(text.upper()) == expected
    assert words_of(unicodedata.normalize("NFD", text)) == expected
    assert words_of(html.escape(text).encode("ascii", "xmlcharrefreplace").decode()) == expected


@pytest.mark.parametrize(
    "piece", ["a.", "a-", "@a.", "&", "&amp;", "\u0301", "😀\u200d", "#1", "1_", "^_"]
)
def test_a_very_long_post_of_one_piece_is_read(piece):
    corpus = read_corpus([piece * 200_000, "after"])
    assert corpus.vocabulary.words[int(corpus.tokens[-1])].as_py() == "after"
    assert corpus.starts[2] - corpus.starts[1] == 1


def test_every_ascii_character_at_every_position():
    texts = [
        f"{'Q W ' * 5}"[:at] + f" A{chr(c)}Z{' ' * 16}" for at in range(16) for c in range(128)
    ]
    for text in texts:
        found = "".join(words_of(text)).replace("'", "`")
        assert found == "".join(c for c in text.lower() if " " < c < "\x7f").replace("'", "`")
    corpus = read_corpus(texts)
    words = corpus.vocabulary.words.take(corpus.tokens).to_pylist()
    assert words == [word for text in texts for word in words_of(text)]


@pytest.mark.parametrize("text", ["late, @a_ #b: 5 !! :) x", "é @c.com a@d. (e) 1,0 www.a.co f"])
def test_words_are_the_same_wherever_a_window_ends(text):
    for lead in range(1, 70):
        assert words_of(f"{('ab' * 35)[:lead]} {text}")[1:] == words_of(text)
        assert words_of(" " * lead + text) == words_of(text)


def test_reading_text_imports_nothing_slow():
    script = (
        "import sys; from hubbub.text import corpus, duplicates, ngrams; texts = ['a b'] * 100;"
        "posts = corpus.read_corpus(texts); duplicates.duplicate_groups(texts, posts);"
        "ngrams.find_ngrams(posts, 2); print({'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@quick
@given(st.lists(posts, max_size=5))
def test_kernels_give_the_same_whether_compiled_or_interpreted(texts):
    def results(run):
        with mock.patch.object(ReluctantKernel, "__call__", run):
            corpus = read_corpus(texts)
            ngrams, layers = find_ngrams(corpus, 2)
            counts = count_ngrams(layers, corpus.starts, len(ngrams))
            cut = Pieces.of([b" a", b"o", b"oo", "é".encode(), b" <link>"]).cut(corpus.vocabulary)
            arrays = corpus.tokens, counts.toarray(), cut.indices, cut.indptr
            spans = [token_spans(text) for text in texts]
            return ngrams.names().to_pylist(), [array.tolist() for array in arrays], spans

    compiled = results(lambda kernel, *arguments: kernel.compiled(*arguments))
    assert results(ReluctantKernel.interpreted) == compiled
