"""Masked language modeling on an encoder."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForMaskedLM

from mathtag.model.encoders.torch_encoder import Encoder, Tokens, load_network

MASK_SHARE = 0.15


class Guesses(NamedTuple):
    logits: torch.Tensor
    """Masked tokens by vocabulary."""
    targets: torch.Tensor
    vectors: torch.Tensor
    """Each masked text's sentence vector."""


def mask_tokens(ids: torch.Tensor, tokenizer: Any, generator: torch.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """BERT's masking: choose 15% of the tokens; of those, hide 80%, swap 10% and leave 10%."""
    chance, fate = torch.rand((2, *ids.shape), generator=generator).to(ids.device)
    swaps = torch.randint(len(tokenizer), ids.shape, generator=generator).to(ids.device)
    chosen = (chance < MASK_SHARE) & ~torch.isin(ids, torch.tensor(tokenizer.all_special_ids, device=ids.device))
    masked = torch.where(chosen & (fate < 0.8), tokenizer.mask_token_id, ids)
    return torch.where(chosen & (fate >= 0.9), swaps, masked), chosen


class MaskedModel:
    """A copy of a pretrained encoder, with its MLM head."""

    def __init__(self, name: str, encoder: Encoder) -> None:
        self.encoder = encoder
        self.network, loading = load_network(AutoModelForMaskedLM, name, output_loading_info=True)
        self.network.to(encoder.device)
        self.head_is_new = bool(loading["missing_keys"])
        self.body = self.network.base_model
        in_body = set(map(id, self.body.parameters()))
        self.head_parameters = [parameter for parameter in self.network.parameters() if id(parameter) not in in_body]

    @torch.no_grad()
    def start_head(self, rows: Sequence[Tokens]) -> None:
        """Make a new head guess by word frequency, so that its first steps need not learn that."""
        decoder = self.network.get_output_embeddings()
        if decoder.bias is not None:
            counts = torch.bincount(torch.tensor([token for row in rows for token in row]), minlength=len(decoder.bias))
            decoder.bias.copy_(((counts + 0.01) / counts.sum()).log())

    def guess(self, rows: Sequence[Tokens], generator: torch.Generator) -> Guesses:
        ids, attention = self.encoder.pad(rows)
        masked, chosen = mask_tokens(ids, self.encoder.tokenizer, generator)
        # Scoring the vocabulary at every position would cost as much as a small encoder itself.
        hook = self.network.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: (inputs[0][chosen],))
        try:
            output = self.network(input_ids=masked, attention_mask=attention, output_hidden_states=True)
        finally:
            hook.remove()
        return Guesses(output.logits, ids[chosen], self.encoder.pool(output.hidden_states[-1], attention))

    @torch.no_grad()
    def accuracy(self, rows: Sequence[Tokens], seed: int) -> float | None:
        """The share of masked tokens guessed right. A seed always masks the same ones."""
        self.network.eval()
        generator = torch.Generator().manual_seed(seed)
        right = total = 0
        for group in self.encoder.passes(rows):
            guesses = self.guess([rows[index] for index in group], generator)
            right += int((guesses.logits.argmax(1) == guesses.targets).sum())
            total += len(guesses.targets)
        return right / total if total else None
