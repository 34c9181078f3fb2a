from itertools import pairwise, product

import pytest
import torch

from gance_hf.layers.crf import BioCrf, _reaching, _reaching_by_doubling
from gance_hf.layers.indexing import range_max
from gance_hf.layers.pair_attention import SharedEntityAttention

TAGS = ["O", "B0", "I0", "B1", "I1"]


def valid_paths(length):
    for path in product(range(len(TAGS)), repeat=length):
        names = ["O", *(TAGS[tag] for tag in path)]
        if all(tag[0] != "I" or before[1:] == tag[1:] for before, tag in pairwise(names)):
            yield path


def spans_of(path):
    spans = []
    for position, tag in enumerate(TAGS[tag] for tag in path):
        if tag[0] == "B":
            spans.append((position, position + 1, int(tag[1])))
        elif tag[0] == "I":
            spans[-1] = (spans[-1][0], position + 1, spans[-1][2])
    return spans


@pytest.mark.parametrize("words", [1, 2, 3, 8, 9, 10, 40])
@pytest.mark.parametrize("rows", [(), (3,)])
def test_the_gpu_s_way_through_the_crf_gives_the_same_sums(words, rows):
    torch.manual_seed(0)
    emissions, transitions = 5 * torch.randn(3, words, 5), torch.randn(*rows, 5, 5)
    torch.testing.assert_close(_reaching_by_doubling(emissions, transitions), _reaching(emissions, transitions))


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_crf_equals_enumeration(seed):
    torch.manual_seed(seed)
    crf, emissions, lengths = BioCrf(2), torch.randn(3, 5, 5), [5, 3, 1]
    crf.transitions.normal_()
    mask = torch.arange(5) < torch.tensor(lengths)[:, None]
    tags = crf.best_tags(emissions, mask)
    losses = crf.negative_log_likelihood(emissions, tags, mask)
    spans, scores = crf.best_spans(emissions, mask)
    for row, length in enumerate(lengths):
        paths = list(valid_paths(length))
        totals = [
            emissions[row, range(length), p].sum() + sum(crf.transitions[step] for step in pairwise(p)) for p in paths
        ]
        chances = torch.stack(totals).softmax(0).tolist()
        best = paths[chances.index(max(chances))]
        assert tuple(tags[row, :length].tolist()) == best
        assert (-losses[row]).exp().item() == pytest.approx(max(chances), rel=1e-4)
        found = {tuple(s[1:]): p for s, p in zip(spans.tolist(), scores.tolist(), strict=True) if s[0] == row}
        marginals = {s: sum(c for c, p in zip(chances, paths, strict=True) if s in spans_of(p)) for s in spans_of(best)}
        assert found == pytest.approx(marginals, rel=1e-4)


@pytest.mark.parametrize("length", [1, 2, 7, 8, 19])
def test_range_max_equals_a_loop(length):
    vectors = torch.randn(2, length, 3, generator=torch.Generator().manual_seed(0))
    ranges = list(product(range(length + 1), repeat=2))
    start, end = torch.tensor([ranges] * 2).unbind(2)
    wanted = [vectors[:, a:b].amax(1) if a < b else torch.zeros(2, 3) for a, b in ranges]
    assert torch.equal(range_max(vectors, start, end), torch.stack(wanted, dim=1))


def test_a_pair_attends_to_exactly_the_pairs_that_share_an_entity():
    torch.manual_seed(0)
    pairs = torch.randn(1, 5, 5, 8, requires_grad=True)
    SharedEntityAttention(8)(pairs, torch.tensor([[True] * 4 + [False]]))[0, 0, 1].sum().backward()
    seen = {tuple(pair) for pair in pairs.grad[0].abs().sum(2).nonzero().tolist()}
    assert seen == {pair for pair in product(range(4), repeat=2) if {0, 1} & set(pair)}
