"""A linear-chain CRF over BIO tags."""

import torch
from torch import Tensor, nn

from .indexing import reversed_rows, select_rows

OUTSIDE = 0
_FORBIDDEN = -1e4
_MOST_DOUBLING_TERMS = 2**25


def begin_tag(entity_type: int) -> int:
    return 2 * entity_type + 1


def inside_tag(entity_type: int) -> int:
    return 2 * entity_type + 2


class BioCrf(nn.Module):
    """Equations 12, 13 and 17 of GANCE. Tags are O, then B and I of each type; I follows only B or I of its type.

    All methods take `emissions` of shape (batch, words, tags) and a `mask` of shape (batch, words) that is true on a
    non-empty prefix of each row.
    """

    def __init__(self, entity_types: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(2 * entity_types + 1, 2 * entity_types + 1))  # (from, to)

    def first_weights(self) -> dict[str, Tensor]:
        return {"transitions": torch.zeros_like(self.transitions)}

    def negative_log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """Return the loss of each row's `tags`, of shape (batch,)."""
        emissions, transitions = self._constrained(emissions)
        emitted = emissions.gather(2, tags[..., None])[..., 0]
        moved = transitions.flatten().gather(0, (tags[:, :-1] * len(transitions) + tags[:, 1:]).flatten())
        gold = (emitted * mask).sum(1) + (moved.view_as(mask[:, 1:]) * mask[:, 1:]).sum(1)
        return select_rows(_reaching(emissions, transitions), mask.sum(1, keepdim=True) - 1)[:, 0].logsumexp(1) - gold

    def best_tags(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """Return the most likely tags (Viterbi), with O at padding."""
        emissions, transitions = self._constrained(emissions)
        score = emissions[:, 0]
        stay = torch.arange(len(transitions), device=score.device)
        origins = []
        for emission, is_word in list(zip(emissions.unbind(1), mask[..., None].unbind(1), strict=True))[1:]:
            best, origin = (score.unsqueeze(2) + transitions).max(1)
            score = torch.where(is_word, best + emission, score)
            origins.append(torch.where(is_word, origin, stay))
        path = [score.argmax(1, keepdim=True)]
        for origin in reversed(origins):
            path.append(origin.gather(1, path[-1]))
        return torch.cat(path[::-1], dim=1) * mask

    def best_spans(self, emissions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the entities of the most likely tags, as rows of (batch row, start, end, type), and their scores.

        A score is the probability, summed over all tag sequences, of exactly that span with that type.
        """
        tags = self.best_tags(emissions, mask)
        continuing = tags + tags % 2  # the I tag that would prolong the entity at each word
        is_last = (tags != OUTSIDE) & (nn.functional.pad(tags[:, 1:], (0, 1)) != continuing)
        rows, start = (tags % 2).nonzero(as_tuple=True)
        last = is_last.nonzero(as_tuple=True)[1]

        emissions, transitions = self._constrained(emissions)
        forward, backward = _from_both_ends(emissions, transitions, mask)
        marginal = (forward + backward - emissions).log_softmax(2)
        # log P(next tag | this word's tag): given the text, the tags form a Markov chain.
        following = (transitions[tags] + backward.roll(-1, dims=1)).log_softmax(2)
        step = following.gather(2, tags.roll(-1, dims=1)[..., None])[..., 0]
        before = nn.functional.pad(step[:, :-1], (1, 0)).cumsum(1)
        goes_on = following.gather(2, continuing[..., None])[..., 0].exp() * nn.functional.pad(mask[:, 1:], (0, 1))
        prefix = marginal[rows, start, tags[rows, start]] + before[rows, last] - before[rows, start]
        scores = prefix.exp() * (1 - goes_on[rows, last])
        return torch.stack([rows, start, last + 1, tags[rows, start] // 2], dim=1), scores.clamp(0, 1)

    def _constrained(self, emissions: Tensor) -> tuple[Tensor, Tensor]:
        tags = torch.arange(len(self.transitions), device=emissions.device)
        inside = (tags > 0) & (tags % 2 == 0)
        other_type = (tags + tags % 2)[:, None] != tags
        first_word = torch.arange(emissions.shape[1], device=emissions.device)[:, None] == 0
        return (
            emissions.float().masked_fill(first_word & inside, _FORBIDDEN),
            self.transitions.float().masked_fill(inside & other_type, _FORBIDDEN),
        )


def _reaching(emissions: Tensor, transitions: Tensor) -> Tensor:
    """Log-sum of the paths that reach each word with each tag, its emission included. At padding it means nothing."""
    if emissions.device.type != "cpu" and emissions.numel() * emissions.shape[2] ** 2 <= _MOST_DOUBLING_TERMS:
        return _reaching_by_doubling(emissions, transitions)
    first, *others = emissions.unbind(1)
    scores = [first]
    for emission in others:
        scores.append((scores[-1].unsqueeze(2) + transitions).logsumexp(1) + emission)
    return torch.stack(scores, dim=1)


def _reaching_by_doubling(emissions: Tensor, transitions: Tensor) -> Tensor:
    """As `_reaching`, with more arithmetic in far fewer steps. A GPU spends its time on starting each step."""
    paths = transitions.unsqueeze(-3) + emissions[:, 1:, None]  # (batch, words - 1, from, to), over `reach` words
    reach = 1
    while reach < paths.shape[1]:
        joined = (paths[:, :-reach, :, :, None] + paths[:, reach:, None]).logsumexp(3)
        paths, reach = torch.cat([paths[:, :reach], joined], dim=1), 2 * reach
    return torch.cat([emissions[:, :1], (emissions[:, :1, :, None] + paths).logsumexp(2)], dim=1)


def _from_both_ends(emissions: Tensor, transitions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return `_reaching` from the first word and from the last. One loop serves both, since its steps are tiny."""
    both_ways = torch.stack([transitions, transitions.T]).repeat_interleave(len(emissions), dim=0)
    forward, backward = _reaching(torch.cat([emissions, reversed_rows(emissions, mask)]), both_ways).chunk(2)
    return forward, reversed_rows(backward, mask)
