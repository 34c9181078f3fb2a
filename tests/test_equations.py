"""Each of the papers' equations, as a plain loop over one sentence, against its module on a padded batch."""

import math
from itertools import product

import pytest
import torch
from torch.nn.functional import layer_norm
from torch.testing import assert_close

from gance_hf import GanceConfig
from gance_hf.decoders.base import Gold
from gance_hf.decoders.selection import SelectionDecoder
from gance_hf.decoders.span_pointer import pointed_spans, pointer_loss
from gance_hf.layers.characters import CharacterEncoder
from gance_hf.layers.gate import LabelGate
from gance_hf.layers.indexing import padded_twice
from gance_hf.layers.layer_mix import LayerMix
from gance_hf.layers.recurrent import BiRnn
from gance_hf.layers.selection import SelectionScorer
from gance_hf.layers.self_attention import SelfAttention
from gance_hf.layers.separable import XceptionBlock
from gance_hf.layers.uncertainty import UncertaintyWeighting

WIDTH, LENGTH = 8, 4
MASK = torch.arange(6) < torch.tensor([[LENGTH], [6]])


@pytest.fixture
def words():
    torch.manual_seed(0)
    with torch.no_grad():
        yield torch.randn(2, 6, WIDTH)


def assert_equal(found, wanted):
    assert_close(found[0, :LENGTH], torch.stack(wanted), atol=1e-5, rtol=1e-4)


def test_equations_1_to_3_bilstm(words):
    def read(lstm, vectors):
        state = cell = torch.zeros(3)
        for vector in vectors:
            gates = lstm.weight_ih_l0 @ vector + lstm.bias_ih_l0 + lstm.weight_hh_l0 @ state + lstm.bias_hh_l0
            admit, keep, candidate, emit = gates.chunk(4)
            cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
            state = emit.sigmoid() * cell.tanh()
        return state

    layer, sentence = BiRnn(WIDTH, 6), words[0, :LENGTH]
    wanted = [
        torch.cat([read(layer.forwards, sentence[: t + 1]), read(layer.backwards, sentence[t:].flip(0))])
        for t in range(LENGTH)
    ]
    assert_equal(layer(words, MASK), wanted)


@pytest.mark.parametrize("residual", [False, True])
def test_equations_4_to_8_attention(words, residual):
    layer, sentence = SelfAttention(WIDTH, heads=2, head_size=3, residual=residual), words[0, :LENGTH]
    queries, keys, values = (matrix.chunk(2) for matrix in layer.query_key_value.weight.chunk(3))
    wanted = []
    for word in sentence:
        heads = []
        for query, key, value in zip(queries, keys, values, strict=True):
            shares = torch.stack([(query @ word) @ (key @ other) / math.sqrt(3) for other in sentence]).softmax(0)
            heads.append(sum(share * (value @ other) for share, other in zip(shares, sentence, strict=True)))
        attended = layer.output.weight @ torch.cat(heads)
        wanted.append(layer_norm(word + attended, [WIDTH]) if residual else attended)
    assert_equal(layer(words, MASK), wanted)


def test_equations_9_and_10_gate(words):
    gate, labels = LabelGate(WIDTH), torch.randn_like(words)
    wanted = []
    for word, label in zip(words[0, :LENGTH], labels[0, :LENGTH], strict=True):
        alpha = (gate.from_words.weight @ word + gate.from_labels.weight @ label + gate.from_words.bias).sigmoid()
        wanted.append(alpha * word + (1 - alpha) * label)
    assert_equal(gate(words, labels), wanted)


def test_equation_14_selection(words):
    scorer = SelectionScorer(WIDTH, 3)
    scorer.tail.normal_()
    table = scorer(words)
    for i, j, r in product(range(LENGTH), range(LENGTH), range(3)):
        inner = scorer.head @ words[0, i] + scorer.tail @ words[0, j] + scorer.bias
        assert_close(table[0, i, j, r], scorer.classifier.weight[r] @ inner.tanh() + scorer.classifier.bias[r])


def test_equations_20_and_21_uncertainty(words):
    losses, sigmas = [3.0, 0.2], [2.0, 0.1]
    printed, bounded = UncertaintyWeighting(2), UncertaintyWeighting(2, max_weight=2)
    for weighting in (printed, bounded):
        weighting.log_sigma.copy_(torch.tensor(sigmas).log())
    wanted = sum(loss / (2 * sigma**2) + math.log(sigma) for loss, sigma in zip(losses, sigmas, strict=True))
    assert printed(torch.tensor(losses)).item() == pytest.approx(wanted)
    assert printed.weights().tolist() == pytest.approx([0.125, 50])
    assert bounded.weights().tolist() == pytest.approx([0.125, 2])
    with torch.enable_grad():
        bounded(torch.tensor([3.0, 3.0])).backward()
    assert bounded.log_sigma.grad[1] < 0  # a weight at its bound can fall again


@pytest.mark.parametrize("off", [None, "token_attention", "label_gate", "fusion_attention"])
def test_equations_8_to_19_as_the_decoder_joins_them(words, off):
    settings = {"hidden_size": WIDTH, "uncertainty_weighting": False} | ({off: False} if off else {})
    decoder = SelectionDecoder(GanceConfig(entity_types=["A", "B"], relation_types=["r", "s"], **settings)).eval()
    entities, tags = [(0, 2, 1), (3, 4, 0)], torch.tensor([[3, 4, 0, 1]])
    sentence, mask = words[:1, :LENGTH], MASK[:1, :LENGTH]

    tokens = sentence if off == "token_attention" else decoder.token_attention(sentence, mask)
    labels = decoder.label_projection(decoder.labels[0](tags))
    fused = tokens + labels if off == "label_gate" else decoder.gate(tokens, labels)
    chances = decoder.scorer(fused if off == "fusion_attention" else decoder.fusion_attention(fused, mask)).sigmoid()[0]
    wanted = decoder.tagger.crfs[0].negative_log_likelihood(decoder.tagger.emissions[0](tokens), tags, mask)[0]
    for cell in product(range(LENGTH), range(LENGTH), range(2)):
        wanted -= (chances[cell] if cell == (1, 3, 1) else 1 - chances[cell]).log()

    assert_close(decoder.loss(words[:1], MASK[:1], [Gold(entities, [(0, 1, 1)], [])]), wanted)
    ((_, relations),) = decoder.decode(words[:1], MASK[:1], 0, [entities])
    assert relations[0, 1, 1] == pytest.approx(chances[1, 3, 1].item(), abs=1e-6)


def test_the_mix_of_layers(words):
    mix, layers = LayerMix(3), torch.randn(3, *words.shape)
    mix.logits.normal_()
    mix.scale.fill_(1.5)
    shares = mix.logits.exp() / mix.logits.exp().sum()
    assert_equal(mix(layers), [1.5 * sum(shares[j] * layers[j, 0, k] for j in range(3)) for k in range(LENGTH)])


def test_the_character_encoder(words):
    encoder, spellings = CharacterEncoder(5), [b"a", b"word", "é中".encode(), b"of"]
    wanted = []
    for word in spellings:
        vectors = [torch.zeros(32), *(encoder.bytes.weight[byte] for byte in word), torch.zeros(32)]
        kernel, bias = encoder.convolution.weight, encoder.convolution.bias
        places = [bias + sum(kernel[..., k] @ vectors[at + k] for k in range(3)) for at in range(len(word))]
        wanted.append(torch.stack(places).amax(0).relu())
    assert_equal(encoder(padded_twice([[list(word) for word in spellings], [list(b"a longer word")] * 6])), wanted)


def test_the_xception_block(words):
    block, features = XceptionBlock(WIDTH), list(words[0, :LENGTH])
    for depthwise, pointwise in zip(block.depthwise, block.pointwise, strict=True):
        framed = [torch.zeros(WIDTH), *(vector.relu() for vector in features), torch.zeros(WIDTH)]
        mixed = [sum(depthwise.weight[:, 0, k] * framed[at + k] for k in range(3)) for at in range(LENGTH)]
        features = [layer_norm(pointwise(vector), [WIDTH]) for vector in mixed]
    assert_equal(block(words, MASK), [word + feature for word, feature in zip(words[0], features, strict=False)])


def test_each_start_takes_the_nearest_end(words):
    logits = 9 * torch.randn(2, 6, 5, 2).sign() + torch.randn(2, 6, 5, 2)
    wanted = {}
    for row, start, kind in product(range(2), range(6), range(5)):
        ends = [end for end in range(start, int(MASK[row].sum())) if logits[row, end, kind, 1] > 0]
        if logits[row, start, kind, 0] > 0 and ends:
            both = logits[row, start, kind, 0].sigmoid() * logits[row, ends[0], kind, 1].sigmoid()
            wanted[row, start, ends[0] + 1, kind] = math.sqrt(both)
    assert len(wanted) > 5
    assert pointed_spans(logits, MASK) == pytest.approx(wanted)


def test_the_pointer_s_likelihood_leaves_out_undecided_flags(words):
    logits = torch.randn(1, 6, 2, 2)
    raised, undecided = {(1, 0, 0), (2, 0, 1)}, {(3, 0, 1)}
    wanted = -sum(
        (logits[0][flag] if flag in raised else -logits[0][flag]).sigmoid().log()
        for flag in product(range(LENGTH), range(2), range(2))
        if flag not in undecided
    )
    assert_close(pointer_loss(logits, MASK[:1], [(0, 1, 3, 0)], [(0, 1, 4, 0)]), wanted)
