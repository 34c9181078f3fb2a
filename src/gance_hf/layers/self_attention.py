"""Multi-head self-attention over words."""

from torch import Tensor, nn


class SelfAttention(nn.Module):
    """Equations 4 to 8 and 11 of GANCE, scaled by the head's width.

    With `residual`, the input is added to the result and the sum is normalised. Without, it is the form as printed.
    """

    def __init__(self, hidden: int, heads: int, head_size: int, residual: bool = True) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(hidden, 3 * heads * head_size, bias=False)
        self.output = nn.Linear(heads * head_size, hidden, bias=False)
        self.norm = nn.LayerNorm(hidden) if residual else None

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        # (batch, heads, words, head size) each
        query, key, value = self.query_key_value(words).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heads = nn.functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        attended = self.output(heads.transpose(1, 2).flatten(2))  # (batch, words, hidden)
        return attended if self.norm is None else self.norm(words + attended)
