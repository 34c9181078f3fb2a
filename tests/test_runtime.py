import json
import pickle

import pytest
import torch
import transformers
from torch import nn
from toy import FAST, assert_same_result, corpus, triples
from transformers import AutoModel, Trainer, TrainingArguments, pipeline

import gance_hf
from gance_hf.extraction import Extractor, precision_for
from gance_hf.layers import int8, packing
from gance_hf.layers.indexing import padded, padded_tokens, select_rows
from gance_hf.precision import resolve_precision
from gance_hf.training import int8_check

CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not int8.has_int8_kernels(CPU), reason="int8 needs an x86 CPU")
SIZES = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
OWN_SETTINGS = {"modernbert": {"local_attention": 8}, "deberta-v2": {"relative_attention": True, "pos_att_type": "c2p"}}


def tiny(family):
    torch.manual_seed(0)
    settings = {"pad_token_id": 1, "initializer_range": 0.1, **SIZES, **OWN_SETTINGS.get(family, {})}
    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **settings)).eval()


@pytest.mark.parametrize("family", packing._PACKABLE)
@torch.no_grad()
def test_packed_windows_equal_separate_ones(family):
    model = tiny(family)
    windows = [torch.randint(2, 50, (length,)).tolist() for length in (20, 7, 7, 3, 7)]
    separate = [model(torch.tensor([ids])).last_hidden_state[0] for ids in windows]
    packing.pack_if_possible(model)
    positions = padded([range(len(ids)) for ids in windows], value=0)
    inputs, places = packing.model_inputs(model, **padded_tokens(windows, 1), positions=positions)
    assert inputs["input_ids"].shape == (1, 44)
    packed = select_rows(model(**inputs).last_hidden_state, places).view(5, 20, -1)
    for found, wanted in zip(packed, separate, strict=True):
        torch.testing.assert_close(found[: len(wanted)], wanted, atol=1e-4, rtol=0)


@needs_int8
@pytest.mark.parametrize("family", [*packing._PACKABLE, "albert", "deberta-v2", "mpnet"])
@torch.no_grad()
def test_int8_stays_near_fp32_in_any_family(family):
    model, (probe, ids) = tiny(family), torch.randint(2, 50, (2, 8, 20))
    exact = model(ids).last_hidden_state
    int8.quantise(model, probe)
    assert not any(isinstance(module, nn.Linear) for module in model.modules())
    assert 0 < (model(ids).last_hidden_state - exact).norm() < 0.04 * exact.norm()


@needs_int8
def test_int8_copes_with_outliers_and_ignores_batch_mates():
    torch.manual_seed(0)
    spread = torch.ones(256).index_fill(0, torch.tensor([3, 77]), 100)
    sample, vectors = torch.randn(2, 200, 256) * spread + 5 * spread
    weight, bias = torch.randn(64, 256) / spread, torch.randn(64)
    product, exact = int8.Int8Product(weight, bias, sample), nn.functional.linear(vectors, weight, bias)
    assert (product(vectors) - exact).norm() < 0.02 * (exact - exact.mean(0)).norm()
    assert torch.equal(product(torch.cat([1000 * sample, vectors[:1]]))[-1], product(vectors[:1])[0])


@needs_int8
def test_int8_does_not_saturate_at_the_largest_weights_and_inputs():
    torch.manual_seed(0)
    product = int8.Int8Product(torch.ones(16, 64), torch.zeros(16), torch.randn(5000, 64))
    torch.testing.assert_close(product(torch.full((40, 64), 9.0)), torch.full((40, 16), 9.0 * 64), rtol=0.02, atol=0)


@pytest.mark.parametrize(
    ("capabilities", "safe", "expected"),
    [
        ({}, True, "fp32"),
        ({"avx2": True}, False, "fp32"),
        ({"avx2": True, "avx512_bf16": True}, False, "bf16"),
        pytest.param({"avx2": True}, True, "int8", marks=needs_int8),
        pytest.param({"avx2": True, "avx512_bf16": True}, True, "int8", marks=needs_int8),
    ],
)
def test_auto_follows_the_hardware_and_the_check(monkeypatch, capabilities, safe, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert resolve_precision("auto", CPU, safe) == expected


def test_int8_is_refused_where_it_cannot_run(backbone, tmp_path):
    with pytest.raises(gance_hf.UsageError, match="x86"):
        resolve_precision("int8", torch.device("cuda"))
    with pytest.raises(gance_hf.UsageError, match="bf16, not 'int8'"):
        gance_hf.train(corpus(20), output_dir=tmp_path / "model", encoder=backbone, precision="int8")


@needs_int8
@pytest.mark.parametrize("spoils", [False, True])
def test_auto_takes_int8_only_for_weights_that_passed_the_check(checkpoint, tmp_path, monkeypatch, spoils):
    monkeypatch.setattr(int8_check, "_LEAST_WIDTH", 0)
    if spoils:
        product = int8.Int8Product.__call__
        monkeypatch.setattr(int8.Int8Product, "__call__", lambda self, vectors: -9 * product(self, vectors))
    dev = corpus(40, seed=1)
    result = gance_hf.train(corpus(200), dev, output_dir=tmp_path / "m", checkpoint=checkpoint, **FAST | {"epochs": 2})
    extract = pipeline("joint-extraction", model=str(result.output_dir))
    assert (precision_for(extract.model) == "int8") != spoils
    assert gance_hf.score(extract(dev), dev) == result.scores
    assert result.scores["relations_strict"]["micro"]["f1"] > 0.8
    assert str(tmp_path) not in json.dumps(json.loads((tmp_path / "m" / "config.json").read_text()))
    with torch.no_grad():
        extract.model.encoder.projection.weight.mul_(1.01)
    assert precision_for(extract.model) != "int8"


@needs_int8
def test_an_int8_pipeline_ignores_batch_mates_and_can_be_pickled(checkpoint, extract):
    fast, texts = pipeline("joint-extraction", model=checkpoint, precision="int8"), [r["text"] for r in corpus(30)]
    for text, batched in zip(texts, fast(texts), strict=True):
        assert_same_result(batched, fast(text))
        assert triples(batched) == triples(extract(text))
    assert pickle.loads(pickle.dumps(fast))(texts) == fast(texts)
    assert not int8.is_quantised(fast.model)


def test_packed_rows_come_in_few_lengths_and_waste_little():
    rounded = {tokens: tokens + packing._filler(tokens) for tokens in range(1, 1025)}
    assert len(set(rounded.values())) < 120
    assert all(tokens <= length <= 1.07 * tokens for tokens, length in rounded.items())


def test_the_precision_that_a_trainer_left_on_a_model_does_not_reach_extraction(checkpoint, extract, tmp_path):
    trained = pipeline("joint-extraction", model=checkpoint, precision="fp32")
    arguments = TrainingArguments(tmp_path, bf16=True, use_cpu=True, max_steps=1, learning_rate=0, save_strategy="no")
    examples = trained.processor.training_examples(corpus(8), trained.model.config)
    Trainer(trained.model, arguments, trained.processor.collate, examples).train()
    assert_same_result(trained("Nokia employs Euler in Ohio."), extract("Nokia employs Euler in Ohio."), 1e-6)


@pytest.mark.parametrize("fused", [False, True])
def test_a_pipeline_follows_a_model_that_is_trained_further(checkpoint, fused):
    used, text = pipeline("joint-extraction", model=checkpoint, precision="bf16"), "Nokia employs Euler in Ohio."
    before = used(text)
    used.model(**used.processor.collate(used.processor.training_examples(corpus(8), used.model.config))).loss.backward()
    torch.optim.AdamW(used.model.parameters(), 1e-2, fused=fused).step()
    assert before != used(text) == pipeline(used.task, used.model, processor=used.processor, precision="bf16")(text)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_model_loaded_in_half_precision_extracts_and_is_saved_as_it_is(checkpoint, dtype, precision, tmp_path):
    half = pipeline("joint-extraction", model=checkpoint, dtype=dtype, precision=precision)
    assert triples(half("Kepler lives in Lima.")) == {("Kepler", "lives_in", "Lima")}
    half.save_pretrained(tmp_path)
    assert {weights.dtype for weights in AutoModel.from_pretrained(tmp_path).parameters()} == {dtype}


def test_a_model_loaded_in_bf16_shares_its_backbone_s_matrices_with_bf16_extraction(checkpoint):
    half = pipeline("joint-extraction", model=checkpoint, dtype=torch.bfloat16)
    copy = Extractor(half.model, half.processor, "bf16").runtime.model
    original, used = (
        {layer.weight.data_ptr() for layer in model.encoder.backbone.modules() if isinstance(layer, torch.nn.Linear)}
        for model in (half.model, copy)
    )
    assert len(used) > 1
    assert used == original


@needs_int8
def test_compiling_and_the_caller_s_autocast_change_no_result(checkpoint):
    plain, compiled = (pipeline("joint-extraction", model=checkpoint, precision="int8") for _ in range(2))
    compiled.model = torch.compile(compiled.model, backend="eager")
    with torch.autocast("cpu"):
        found = compiled("Kepler lives in Lima.")
    assert found == plain("Kepler lives in Lima.")
