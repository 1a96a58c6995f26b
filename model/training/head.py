"""The head while it learns."""

import torch
from torch.nn.functional import linear, normalize

from mathtag.model.parts import head
from mathtag.model.parts.head import COSINE_SCALE


class Head(torch.nn.Module):
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, cosine: bool) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(weight)
        self.bias = torch.nn.Parameter(bias)
        self.cosine = cosine

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        if self.cosine:
            return linear(COSINE_SCALE * normalize(vectors), normalize(self.weight), self.bias)
        return linear(vectors, self.weight, self.bias)

    def finished(self) -> head.Head:
        return head.Head(self.weight.detach().cpu().numpy(), self.bias.detach().cpu().numpy(), self.cosine)
