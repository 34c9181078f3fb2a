import json
import shutil

import h5py
import numpy as np
import pytest
import torch
from toy import SHARED_DATA, assert_same_result, corpus, needs_shared_data
from transformers import pipeline

import gance_hf
from gance_hf.encoders.backbones import load_backbone
from gance_hf.encoders.elmo import ElmoModel
from gance_hf.encoders.elmo_files import read_options
from gance_hf.layers.indexing import PADDING, padded_twice

pytestmark = needs_shared_data
FOLDER = SHARED_DATA / "elmo"


@pytest.fixture(scope="module")
def elmo():
    return load_backbone(FOLDER).requires_grad_(False)


def spelt(sentences):
    word_bytes = padded_twice([[list(word.encode()) for word in sentence.split()] for sentence in sentences])
    return word_bytes, word_bytes[..., 0] != PADDING


def reference(stream, number):
    """The top layer, of shape (direction, words, width)."""
    with h5py.File(FOLDER / f"lm_embeddings_{stream}.hdf5") as arrays:
        return arrays[str(number)][...]


def test_a_batch_matches_allennlp(elmo):
    streams = json.loads((FOLDER / "sentences.json").read_bytes())
    top = elmo(*spelt([stream[0] for stream in streams]))[-1]
    for row in range(3):
        wanted = np.concatenate(reference(row, 0), axis=1)
        np.testing.assert_allclose(top[row, : len(wanted)], wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("stream", range(3))
@pytest.mark.parametrize("direction", range(2))
def test_all_sentences_match_allennlp_when_read_as_one_stream(elmo, stream, direction):
    """The reference carries its state from each sentence to the next, which is the same as joining them."""
    sentences = list(enumerate(json.loads((FOLDER / "sentences.json").read_bytes())[stream]))
    sentences = sentences[::-1] if direction else sentences
    framed = [elmo.framed_words(*spelt([sentence]))[0] for _, sentence in sentences]
    words = torch.cat(framed, dim=1)
    top = elmo.language_model(words, torch.ones(words.shape[:2], dtype=torch.bool))[-1][0].chunk(2, dim=1)[direction]
    for (number, _), found in zip(sentences, top.split([part.shape[1] for part in framed]), strict=True):
        np.testing.assert_allclose(found[1:-1], reference(stream, number)[direction], atol=1e-4, rtol=0)


def test_the_character_encoder_matches_allennlp(elmo):
    words = (FOLDER / "vocab_test.txt").read_text(encoding="utf-8").split()
    with h5py.File(FOLDER / "elmo_token_embeddings.hdf5") as arrays:
        wanted = arrays["embedding"][...]
    ordinary = [number for number, word in enumerate(words) if word not in ("<S>", "</S>")]
    found = elmo.framed_words(*spelt([" ".join(words[number] for number in ordinary)]))[0][0]
    np.testing.assert_allclose(found, wanted[[words.index("<S>"), *ordinary, words.index("</S>")]], atol=1e-4, rtol=0)


def test_it_builds_from_the_full_model_s_options():
    with torch.device("meta"):
        model = ElmoModel(read_options(FOLDER / "elmo_2x4096_512_2048cnn_2xhighway_options.json"))
    assert model.config.hidden_size == 1024
    assert round(model.num_parameters() / 1e6, 1) == 93.6  # as AllenNLP lists it


def test_a_model_on_elmo_trains_and_reloads_without_its_files(tmp_path):
    for name in ("options.json", "lm_weights.hdf5"):
        shutil.copy(FOLDER / name, tmp_path)
    settings = {"preset": "gance", "encoder": tmp_path / "lm_weights.hdf5", "epochs": 10, "batch_tokens": 48}
    settings["model_settings"] = {"dropout": 0.1, "lstm_layers": 1}
    result = gance_hf.train(corpus(100), corpus(20, seed=1), output_dir=tmp_path / "model", **settings)
    (tmp_path / "lm_weights.hdf5").unlink()
    assert str(tmp_path) not in (result.output_dir / "config.json").read_text()
    extract = pipeline("joint-extraction", model=str(result.output_dir))
    assert torch.equal(extract.model.encoder.backbone.projection.weight, load_backbone(FOLDER).projection.weight)
    assert gance_hf.score(extract(corpus(20, seed=1)), corpus(20, seed=1)) == result.scores
    assert_same_result(extract("Euler lives in Oslo."), extract(["Euler lives in Oslo.", "x" * 5000])[0])


def test_files_that_do_not_fit_are_refused(tmp_path):
    shutil.copy(FOLDER / "lm_weights.hdf5", tmp_path)
    options = json.loads((FOLDER / "options.json").read_bytes())
    changes = [({"dim": 8}, "not hold"), ({"n_layers": 1}, "not hold"), ({"dim": "64"}, "not ELMo's options")]
    cases = [(options | {"lstm": options["lstm"] | change}, message) for change, message in changes]
    for content, message in [({}, "lacks 'char_cnn'"), ([], "not ELMo's options"), *cases]:
        (tmp_path / "options.json").write_text(json.dumps(content))
        with pytest.raises(gance_hf.UsageError, match=message):
            gance_hf.build_model(corpus(5), preset="gance", encoder=tmp_path)
    with pytest.raises(gance_hf.UsageError, match="only the gance preset"):
        gance_hf.build_model(corpus(5), encoder=FOLDER)
