import pickle
import random
import subprocess
import sys
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from safetensors.numpy import load_file

from hubbub import HMMTagger, HubbubError, SpanTagger, load
from hubbub.encoders import checkpoint, token_vectors
from hubbub.encoders.graph import bert_graph
from hubbub.files.labels.conll import read_conll
from hubbub.model_file import write_model
from hubbub.tagging.scores import score_tags
from hubbub.text.column import as_texts, buffers_of
from hubbub.text.kernels.token_places import token_places
from hubbub.text.tokens import token_spans

THINGS = ["crew", "app", "seat", "cabin food", "lounge", "gate agent"]


def examples(things=THINGS):
    texts, spans = ["Boarding now", "on my way home 🙂"], [[], []]
    for thing in things:
        for verb, label in [("Love", "positive"), ("Hate", "negative")]:
            texts.append(f"{verb} the {thing} today")
            spans.append([(9, 9 + len(thing), label)])
    return texts * 3, spans * 3


@pytest.fixture(params=["hmm", "hmm2", "fast"])
def tagger(request):
    return {"hmm": HMMTagger(), "hmm2": HMMTagger(2), "fast": SpanTagger(None)}[request.param]


def test_offsets_are_code_points_of_the_raw_text(tagger):
    text = "👩‍👩‍👧 שלום &amp; Love the Café crew"
    start = text.index("Café")
    tagger.fit_texts([text, "ok"], [[(start + 1, len(text) - 2, "positive")], []])
    found = tagger.find(["", None, text])
    assert found.columns == ["post", "start", "end", "text", "label", "confidence"]
    assert found.drop("confidence").rows() == [(2, start, len(text), "Café crew", "positive")]
    assert 0 < found["confidence"][0] <= 1


def test_any_column_and_any_batching_give_the_same_spans(tagger, monkeypatch):
    texts, spans = examples()
    expected, done = tagger.fit_texts(texts, spans).find(texts), []
    assert len(expected) >= 36
    monkeypatch.setattr(type(tagger), "_batch_bytes", lambda self: 50)
    for column in (pl.Series(texts), pd.Series(texts), pa.array(["x", *texts])[1:]):
        assert tagger.find(column, done.append).equals(expected)
    assert done[0] < done[-1] == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("texts", [["nothing here"], [""], ["", " "]])
def test_no_span_at_all(tagger, texts):
    tagger.fit_texts(texts, [[] for _ in texts])
    assert tagger.find(["Love the crew"]).is_empty()
    assert tagger.find([]).schema == tagger.find([""]).schema
    assert (tagger.predict([[], ["a"]]), tagger.predict([])) == ([[], ["O"]], [])


def test_a_hundred_thousand_tokens_in_one_sentence(tagger):
    words, tags = ["love", "the", "cabin", "food"], ["O", "O", "B-good", "I-good"]
    tagger.fit([words * 3] * 5, [tags * 3] * 5)
    assert tagger.predict([words * 25_000]) == [tags * 25_000]
    assert tagger.find([" ".join(words * 25_000)])["confidence"].min() > 0.5


def test_other_ways_of_writing_tags(tagger):
    words = [["a", "b", "c", "d"]] * 5
    assert tagger.fit(words, [["I", "I", "O", "B"]] * 5).predict(words[:1]) == [
        ["B", "I", "O", "B"]
    ]
    tagger.fit(words, [["B-x", "E-x", "O", "S-x-y"]] * 5)
    assert tagger.predict(words[:1]) == [["B-x", "I-x", "O", "B-x-y"]]


def test_odd_tokens_keep_their_places(tagger):
    tagger.fit([["a", "crew"]] * 5, [["O", "B-x"]] * 5)
    for odd in ["", "a\0b", "\ud83d", "a b", None]:
        assert [tags[-2:] for tags in tagger.predict([[odd, "a", "crew"], []])] == [
            ["O", "B-x"],
            [],
        ]


def test_overlapping_spans_go_to_the_first(tagger):
    tagger.fit_texts(["aa bb cc dd"] * 5, [[(3, 8, "y"), (0, 2, "z"), (0, 5, "x")]] * 5)
    assert tagger.find(["aa bb cc dd"]).select("text", "label").rows() == [
        ("aa bb", "x"),
        ("cc", "y"),
    ]


def test_mistakes_are_explained(tagger):
    for call, message in [
        (lambda: tagger.predict([["a"]]), "learned nothing"),
        (lambda: tagger.fit(["a b"], [["O", "O"]]), "list of tokens"),
        (lambda: tagger.fit([["a"]], [["O", "O"]]), "1 tokens but 2 tags"),
        (lambda: tagger.fit([["a"]], [["NOUN"]]), "not a BIO tag"),
        (lambda: tagger.fit([], []), "nothing to learn"),
        (lambda: tagger.fit_texts(["a"], []), "one for each"),
        (lambda: tagger.fit_texts(["a"], [[(0, 2, "x")]]), "Post 0.*not within"),
        (lambda: tagger.fit_texts(["a"], [(0, 1, "x")]), "a start, an end and a label"),
        (lambda: tagger.fit_texts(["a"], [None]), "empty list"),
        (lambda: tagger.fit([["a"]] * 101, [[f"B-{n}"] for n in range(101)]), "limit is 100"),
    ]:
        with pytest.raises(HubbubError, match=message):
            call()


def test_saved_and_pickled_taggers_are_the_same(tagger, tmp_path):
    texts, spans = examples()
    tagger.fit_texts(texts, spans).save(tmp_path / "t.model")
    for copy in (load(tmp_path / "t.model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.find(texts).equals(tagger.find(texts))


def test_a_file_whose_arrays_do_not_fit_is_refused(tagger, tmp_path):
    meta, arrays = tagger.fit_texts(*examples()).to_parts()
    damaged = [(meta | {"labels": labels}, arrays) for labels in (["one"], "ab", [1, 2])]
    for name, array in arrays.items():
        wrong = [array[:-1], array[..., :-1], array[None], array.astype(np.int8)]
        wrong.append(np.full_like(array, np.nan if array.dtype.kind == "f" else -1))
        damaged += [(meta, arrays | {name: each}) for each in wrong]
    for parts in damaged:
        write_model(tmp_path / "t.model", tagger.KIND, *parts)
        with pytest.raises(HubbubError, match="damaged"):
            load(tmp_path / "t.model")


def test_the_fast_tagger_generalises_and_knows_what_it_doubts():
    tagger = SpanTagger(None).fit_texts(*examples())
    found = tagger.find(["Hate the website today", "Love the pilot today"])
    assert found.select("text", "label").rows() == [("website", "negative"), ("pilot", "positive")]
    empty, taught, unsure = tagger.doubt(["", "Love the crew today", "Saw the crew today"])
    assert empty == 0 < taught < unsure
    assert SpanTagger(None, threshold=1).fit_texts(*examples()).find(examples()[0]).is_empty()


def test_the_fast_tagger_runs_without_heavy_imports(tmp_path):
    SpanTagger(None).fit_texts(*examples()).save(tmp_path / "t.model")
    script = (
        "import sys, hubbub; assert len(hubbub.load('t.model').find(['Love the crew']));"
        "assert not {'sklearn', 'onnxruntime', 'tokenizers', 'simplemma'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_bulk_places_are_the_tokenizers():
    pieces = [
        "a",
        "Sooo",
        " ",
        "  ",
        "&amp;",
        "é",
        "e\u0301",
        "😀",
        "👍🏽",
        "\u200b",
        "\u00ad",
        "ß",
    ]
    pieces += ["…", "http://t.co/x", "@b", "#", "שלום", "中文", "\n", ":)", "'", "\ufe0f", "ﬁ"]
    choose = random.Random(0)
    texts = ["".join(choose.choices(pieces, k=choose.randrange(60))) for _ in range(1500)]
    places = token_places(*buffers_of(as_texts(texts)))
    for post, text in enumerate(texts):
        found = places.in_text[places.bounds[post] : places.bounds[post + 1]].tolist()
        assert found == [[start, end] for _, start, end in token_spans(text)]
    joined = token_places(*buffers_of(as_texts(["㈱ a", "", "b"]))).without_overlaps()
    assert joined.in_text.tolist() == [[0, 1], [2, 3], [0, 1]]
    assert joined.bounds.tolist() == [0, 2, 2, 3]


def test_scores_agree_with_seqeval():
    from seqeval.metrics import classification_report, f1_score

    choose, names = random.Random(0), ["O", "O", "B-a", "I-a", "B-b-c", "I-b-c", "E-a", "S-a"]
    true = [choose.choices(names, k=choose.randrange(1, 9)) for _ in range(400)]
    predicted = [[choose.choice([tag, tag, choose.choice(names)]) for tag in row] for row in true]
    scores, report = (
        score_tags(true, predicted),
        classification_report(true, predicted, output_dict=True),
    )
    for name, score in {"micro avg": scores.typed, **scores.labels}.items():
        assert score[:4] == pytest.approx(tuple(report[name].values()))
    untyped = score_tags([["B-a", "I-a", "B-a"]], [["B-b", "I-b", "O"]])
    assert untyped.span.f1 == f1_score([["B-x", "I-x", "B-x"]], [["B-x", "I-x", "O"]])
    assert untyped.typed.f1 == 0


def test_quality_on_a_fold_of_real_reviews(shared_data):
    sentences, tags = read_conll(shared_data / "tagging" / "rest14" / "train.conll")
    for tagger, least in [(SpanTagger(None), 0.5), (HMMTagger(), 0.37)]:
        predicted = tagger.fit(sentences[700:], tags[700:]).predict(sentences[:700])
        assert score_tags(tags[:700], predicted).typed.f1 > least


@pytest.fixture(scope="module")
def accurate():
    if not checkpoint.find_encoder(checkpoint.ENGLISH_ENCODER):
        pytest.skip("the sentence encoder has not been downloaded")
    return SpanTagger().fit_texts(*examples())


def test_the_accurate_tagger_is_saved_and_holds_the_fast_one(accurate, tmp_path):
    texts = ["Hate the website today", "", "\u200b 😀", "Love the crew today. " * 60]
    found = accurate.find(texts)
    assert found.row(0)[3:5] == ("website", "negative")
    assert found.filter(post=3)["end"].max() > 1200  # Past the encoder's window.
    accurate.save(tmp_path / "t.model")
    assert load(tmp_path / "t.model").encoder_ == checkpoint.ENGLISH_ENCODER
    assert load(tmp_path / "t.model").find(texts).equals(found)
    assert accurate.find([""]).is_empty()
    fast = SpanTagger(None).fit_texts(*examples()).find(texts)
    assert accurate.without_encoder().find(texts).equals(fast)
    assert not found.equals(fast)


def test_a_refit_reads_only_new_posts(accurate, monkeypatch):
    read, original = [], token_vectors.TokenReader._read
    monkeypatch.setattr(
        token_vectors.TokenReader, "_read", lambda *given: read.extend(given[1]) or original(*given)
    )
    texts, spans = examples()
    SpanTagger().fit_texts([*texts, "A new one"], [*spans, []])
    assert read == [("A", "new", "one")]


def test_another_encoder_is_neither_fetched_nor_mistaken_for_the_right_one(accurate):
    meta, arrays = accurate.to_parts()
    with pytest.raises(HubbubError, match="not on this computer"):
        SpanTagger.from_parts(meta | {"encoder": "someone/else"}, arrays).find(["a"])
    with pytest.raises(HubbubError, match="has changed: it was revision 0"):
        SpanTagger.from_parts(meta | {"encoder_revision": "0"}, arrays).find(["a"])
    with pytest.raises(HubbubError, match="has changed"):
        SpanTagger.from_parts(meta, arrays | {"probe": -arrays["probe"]}).find(["a"])


def test_a_tagger_with_no_revision_keeps_the_onnx_graph_that_it_was_taught_on(tiny):
    weights, config = tiny / "model.safetensors", checkpoint.require_encoder(tiny).config
    graph = bert_graph(config | {"num_hidden_layers": 1}, load_file(weights).get)
    (tiny / "model.onnx").write_bytes(graph)
    aside = weights.rename(tiny / "aside")
    tagger, texts = SpanTagger(tiny).fit_texts(*examples()), examples()[0]
    (meta, arrays), found = tagger.to_parts(), tagger.find(texts)
    aside.rename(weights)
    del meta["encoder_revision"]
    assert SpanTagger.from_parts(meta, arrays).find(texts).equals(found)


def test_with_no_network_it_says_so_and_records_that(monkeypatch):
    def refuse(*arguments):
        raise ConnectionError

    monkeypatch.setattr(checkpoint, "find_encoder", lambda name: None)
    monkeypatch.setattr(checkpoint, "_download", refuse)
    with pytest.warns(UserWarning, match="without"):
        tagger = SpanTagger().fit_texts(*examples())
    assert tagger.encoder_ is tagger.to_parts()[0]["encoder"] is None
    assert tagger.find(["Love the crew today"])["text"].to_list() == ["crew"]


def test_features_are_what_saved_models_hold():
    """If this fails, older files would tag wrongly: raise the model file's FORMAT_VERSION."""
    keys = (
        SpanTagger(None)
        .fit([["Café", "http://t.co/x", "99"]], [["B", "O", "O"]])
        .to_parts()[1]["keys"]
    )
    assert (len(keys), zlib.crc32(keys.tobytes())) == (118, 1536338177)
