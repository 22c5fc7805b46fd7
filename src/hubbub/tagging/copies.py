"""One post's marks, carried to its duplicates and retweets, where the words sit elsewhere."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from hubbub.tagging.spans import Span
from hubbub.text.tokens import token_spans


def carried(spans: Sequence[Span], text: str, copy: str) -> list[Span]:
    """The same targets in `copy`. One whose words it lacks, as a cut retweet may, is left out.

    >>> carried([Span(9, 13, "positive")], "Love the crew", "RT @sam: love the CREW!")
    [Span(start=18, end=22, label='positive', confidence=1.0)]
    """
    if copy == text or not spans:
        return list(spans)
    ours, theirs = token_spans(text), token_spans(copy)
    our_words, their_words = ([word for word, _, _ in tokens] for tokens in (ours, theirs))
    blocks = SequenceMatcher(None, our_words, their_words, autojunk=False).get_matching_blocks()
    twins = {ours[a + i]: theirs[b + i] for a, b, size in blocks for i in range(size)}
    found = []
    for span in spans:
        covered = [token for token in ours if token[1] < span.end and span.start < token[2]]
        lost = "".join(token[0] for token in covered if token not in twins)
        shared = [token for token in covered if token in twins]
        if shared and not any(map(str.isalnum, lost)):
            first, last = shared[0], shared[-1]
            # A mark may start or end inside a word, as "United" does in "United's".
            start = twins[first][1] + max(span.start - first[1], 0)
            end = twins[last][2] - max(last[2] - span.end, 0)
            if start < end:
                found.append(span._replace(start=start, end=end))
    return found
