"""The layer from a text's vector to a score for each standard."""

import torch
from torch.nn.functional import linear, normalize

COSINE_SCALE = 20.0


class Head(torch.nn.Module):
    """One row of weights a standard. A cosine head compares directions; the other is BERT's softmax layer."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, cosine: bool) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(weight)
        self.bias = torch.nn.Parameter(bias)
        self.cosine = cosine

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        if self.cosine:
            return linear(COSINE_SCALE * normalize(vectors), normalize(self.weight), self.bias)
        return linear(vectors, self.weight, self.bias)
