"""The sentence encoder. A tiny BERT with random weights stands in, but for the last test."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from hubbub import ActiveLearner, HubbubError, TextClassifier, load
from hubbub.encoders.checkpoint import (
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    EncoderError,
    find_encoder,
    require_encoder,
)
from hubbub.encoders.graph import bert_graph
from hubbub.encoders.job import EncoderJob
from hubbub.encoders.sentence import load_encoder


def plain_bert(weights, ids):
    """Each layer's states, in floating point."""

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": 0}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
    x = normalise(x, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(3)):
        heads = (linear(x, f"{layer}.attention.self.{name}") for name in ("query", "key", "value"))
        heads = zip(*(np.hsplit(each, 2) for each in heads), strict=True)
        mixed = np.hstack([softmax(q @ k.T / 8**0.5, axis=1) @ v for q, k, v in heads])
        output = f"{layer}.attention.output"
        x = normalise(x + linear(mixed, f"{output}.dense"), output)
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + erf(wide / 2**0.5)) / 2
        yield (x := normalise(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output"))


def read(folder, text):
    return load_encoder(require_encoder(folder)).post_vectors([text])[0]


def test_the_graph_is_bert(tiny):
    means = np.mean(list(plain_bert(load_file(tiny / "model.safetensors"), [1, 2, 6, 4]))[1:], 1)
    vectors = read(tiny, "the charge is clean")
    assert np.allclose(vectors, means / np.linalg.norm(means, axis=1, keepdims=True), atol=0.02)


def test_a_later_process_finds_the_graph_unless_the_settings_changed(tiny, tmp_path):
    script = (
        "import sys; from hubbub.encoders import checkpoint, sentence;"
        "encoder = sentence.load_encoder(checkpoint.require_encoder(sys.argv[1]));"
        "print('onnx' in sys.modules, encoder.post_vectors(['the air']).tobytes().hex())"
    )

    def run(assets):
        settings = os.environ | {"HF_ASSETS_CACHE": str(tmp_path / assets)}
        command = [sys.executable, "-c", script, tiny]
        return subprocess.check_output(command, env=settings, text=True).split()

    (tmp_path / "a file").touch()
    _, vector = run("assets")
    assert run("assets") == ["False", vector]
    assert run("a file") == ["True", vector]
    config = json.loads((tiny / "config.json").read_bytes()) | {"num_attention_heads": 1}
    (tiny / "config.json").write_text(json.dumps(config), "utf-8")
    assert run("assets")[1] != vector


def test_an_onnx_folder_is_an_encoder(tiny, made_up, tmp_path):
    weights = tiny / "model.safetensors"
    (tiny / "model.onnx").write_bytes(
        bert_graph(require_encoder(tiny).config, load_file(weights).get)
    )
    weights.unlink()
    texts, labels = [*made_up["text"][:200], ""], [*made_up["meant"][:200], None]
    model = TextClassifier(encoder=tiny).fit(texts, labels)
    model.save(tmp_path / "a.model")
    (tiny / "model.onnx").unlink()
    assert load(tmp_path / "a.model").about["encoder"] == str(tiny)
    assert np.mean(load(tmp_path / "a.model").predict(texts) == np.array(labels)) > 0.7
    with pytest.raises(HubbubError, match="Could not load the encoder"):
        model.fit(texts, labels)


@pytest.mark.parametrize(
    ("settings", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode_max_tokens": True}, lambda x: x.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda x: np.arange(1, 6) @ x),
        ({}, lambda x: x.mean(axis=0)),
    ],
)
def test_pooling_and_prompt_are_the_models_own(tiny, settings, pool):
    (tiny / "1_Pooling").mkdir()
    (tiny / "1_Pooling" / "config.json").write_text(json.dumps(settings))
    prompts = {"prompts": {"other": "a ", "mine": "to "}, "default_prompt_name": "mine"}
    (tiny / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    *_, last = plain_bert(load_file(tiny / "model.safetensors"), [7, 1, 2, 6, 4])
    expected = pool(last) / np.linalg.norm(pool(last))
    assert np.allclose(read(tiny, "the charge is clean")[-1], expected, atol=0.03)


def test_older_tensor_names_are_read(tiny):
    before, renamed = read(tiny, "clean air"), {}
    for name, tensor in load_file(tiny / "model.safetensors").items():
        name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        renamed[f"bert.{name}"] = tensor
    save_file(renamed, tiny / "model.safetensors")
    assert np.array_equal(read(tiny, "clean air"), before)


def test_a_missing_or_changed_encoder_is_an_error(tiny, tmp_path):
    revision = require_encoder(tiny).revision
    assert require_encoder(shutil.copytree(tiny, tmp_path / "copy"), revision).revision == revision
    weights = load_file(tiny / "model.safetensors")
    weights["embeddings.LayerNorm.bias"][0] += 1
    save_file(weights, tiny / "model.safetensors")
    with pytest.raises(EncoderError, match=f"has changed: it was revision {revision}"):
        require_encoder(tiny, revision)
    (tiny / "model.safetensors").write_text("not weights")
    with pytest.raises(EncoderError, match="Could not load the encoder"):
        read(tiny, "air")
    shutil.rmtree(tiny)
    with pytest.raises(EncoderError, match="not"):
        require_encoder(tiny, revision)


def test_onnx_runtime_leaves_nothing_in_the_home_folder(tiny, tmp_path):
    script = f"import hubbub; hubbub.TextClassifier(encoder={str(tiny)!r}).fit(['a', 'i'], [0, 1])"
    (home := tmp_path / "home").mkdir()
    # ONNX Runtime keeps quiet by itself in CI, so start from a bare environment.
    kept = ("PATH", "PYTHONPATH", "SYSTEMROOT", "NUMBA_CACHE_DIR")
    settings = {name: os.environ[name] for name in kept if name in os.environ}
    subprocess.run([sys.executable, "-c", script], env=settings | {"HOME": str(home)}, check=True)
    assert not [path for path in home.rglob("*") if "onnx" in str(path.relative_to(home)).lower()]


def test_in_the_background_teaching_starts_first_and_ends_with_the_same_model(tiny, made_up):
    texts, truth = made_up["text"], made_up["meant"].to_list()
    classes, labels = sorted(set(truth)), dict(enumerate(truth[:40]))
    eager, patient = (
        ActiveLearner(texts, classes, encoder=tiny, background=x) for x in (True, False)
    )
    assert len(eager.next_posts(10)) == 10 and eager.encoder_status.state == "reading"
    for learner in eager, patient:
        learner.set_labels(classes, labels, {"scam": classes[0]})
        learner.next_posts(10)
    while eager.encoder_status.state == "reading":
        time.sleep(0.05)
    assert eager.encoder_status.state == patient.encoder_status.state == "ready"
    assert np.array_equal(eager.predict_proba(texts), patient.predict_proba(texts))


def test_closing_stops_the_background_work(tiny, made_up):
    learner = ActiveLearner(made_up["text"], ["a", "b"], encoder=tiny, background=True)
    learner.close()
    assert learner.encoder_status.state == "off" and len(learner.next_posts(3)) == 3


def test_with_no_network_it_says_so_and_learns_without(tmp_path):
    script = (
        "import hubbub; model = hubbub.TextClassifier().fit(['late', 'kind'], ['bad', 'good']); "
        "print(model.predict(['so late'])[0], model.scorer_.about['encoder'])"
    )
    with socket.socket() as deaf:  # Bound but not listening, so it refuses every connection.
        deaf.bind(("127.0.0.1", 0))
        settings = {"HF_HUB_CACHE": str(tmp_path), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )
    assert done.stdout.split() == ["bad", "None"]
    assert "no post is sent" in done.stderr and "learning without it" in done.stderr


@pytest.mark.filterwarnings("ignore:Could not load")
def test_the_default_encoder_knows_a_paraphrase():
    texts = ["They lost my suitcase", "My luggage has gone missing", "They won my vote"]
    vectors = EncoderJob("auto").vectors(texts)
    if vectors is None:
        pytest.skip("the sentence encoder could not be downloaded")
    first, paraphrase, other = vectors.reshape(3, -1).astype(np.float32)
    assert vectors.shape == (3, 3, 384) and first @ paraphrase > first @ other


def test_a_pool_that_is_not_mostly_english_gets_the_multilingual_encoder(tiny, monkeypatch):
    asked, stand_in = [], require_encoder(tiny)
    monkeypatch.setattr(
        "hubbub.encoders.job.fetch_encoder", lambda name, _: asked.append(name) or stand_in
    )
    english = [f"My flight left {n} hours late again" for n in range(10)]
    spanish = [f"Mi vuelo salió con {n} horas de retraso" for n in range(10)]
    for texts in (english + spanish[:3], english + spanish):
        TextClassifier().fit(texts, words={"a": ["late"], "b": ["horas"]})
    TextClassifier(encoder="mine").fit(spanish, words={"a": ["late"], "b": ["horas"]})
    assert asked == [ENGLISH_ENCODER, MULTILINGUAL_ENCODER, "mine"]


@pytest.fixture
def english():
    return find_encoder(ENGLISH_ENCODER) or pytest.skip("the encoder has not been downloaded")


def test_a_folder_loads_as_its_hub_name_does(english, tmp_path):
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        shutil.copy(english.weights.with_name(file), tmp_path)
    copy = require_encoder(tmp_path, english.revision)
    assert (copy.prompt, copy.digest) == ("query: ", english.digest)


def test_a_posts_vector_does_not_depend_on_its_neighbours(english, made_up):
    encoder, texts = load_encoder(english), [*made_up["text"][:60], "", "😀" * 40]
    alone = [encoder.post_vectors([text])[0] for text in texts]
    assert np.array_equal(encoder.post_vectors(texts), alone)


def test_the_words_shares_add_up_to_the_posts_vector(english):
    encoder = load_encoder(english)
    for text in ["Unbelievably late &amp; rude 😀", "late " * 400, ""]:
        ends = [word.end() for word in re.finditer(r"\S+", text)]
        words, rest = encoder.word_shares(text, ends)
        assert np.allclose(words.sum(axis=0) + rest, encoder.post_vectors([text])[0], atol=1e-3)
        assert words.any(axis=(1, 2)).tolist() == [at < 124 for at in range(len(ends))]


def test_handles_and_links_are_not_read_and_get_no_share(english):
    encoder, text = load_encoder(english), "RT @sam: late again @united https://t.co/x"
    assert np.array_equal(*encoder.post_vectors([text, "late again"]))
    words, _ = encoder.word_shares(text, [word.end() for word in re.finditer(r"\S+", text)])
    assert words.any(axis=(1, 2)).tolist() == [False, False, True, True, False, False]
