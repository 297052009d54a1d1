"""The copy model in torch: a tagger that marks spans, and a translator that generates or points at them."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from waysay.nl2ltl.grammar import END, POINTER
from waysay.nl2ltl.tokens import MAX_SLOTS, TAGS

WIDTH = 256
HEADS = 8
HOPS = 2
_NEVER = -1e4
# Twice as fast as float32 where the processor has it, and many times slower where it is emulated.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Encoder(nn.Module):
    """A pretrained encoder's layers, over word vectors to which a learned mark is added."""

    def __init__(self, pretrained: Any, marks: int):
        super().__init__()
        self.positions = copy.deepcopy(pretrained.embeddings.position_embeddings)
        self.norm = copy.deepcopy(pretrained.embeddings.LayerNorm)
        self.layers = copy.deepcopy(pretrained.encoder)
        self.marks = nn.Embedding(marks, pretrained.config.hidden_size)
        with torch.no_grad():
            self.marks.weight.normal_(std=0.03)[0] = 0
            self.marks.weight += pretrained.embeddings.token_type_embeddings.weight[0]

    def forward(self, vectors: Tensor, marks: Tensor, padding: Tensor | None = None) -> Tensor:
        positions = self.positions(torch.arange(vectors.shape[1], device=vectors.device))
        states = self.norm(vectors + self.marks(marks) + positions)
        # Commands are so short that plain attention is quicker than the fused kernels.
        with torch.autocast("cpu", enabled=self.training and _HAS_BFLOAT16), sdpa_kernel(SDPBackend.MATH):
            return self.layers(states, attention_mask=padding)[0]


class Tagger(nn.Module):
    """Says of each token whether it starts or continues a place, a quantity or unsupported words."""

    def __init__(self, pretrained: Any):
        super().__init__()
        self.encoder = Encoder(pretrained, marks=2)
        self.head = nn.Linear(pretrained.config.hidden_size, len(TAGS))

    def forward(self, vectors: Tensor, marks: Tensor, padding: Tensor | None = None) -> Tensor:
        return self.head(self.encoder(vectors, marks, padding)).log_softmax(-1)


class Reader(nn.Module):
    """Encodes a masked command into all that the decoder needs."""

    def __init__(self, pretrained: Any):
        super().__init__()
        self.encoder = Encoder(pretrained, marks=1 + MAX_SLOTS)
        size = pretrained.config.hidden_size
        self.to_memory = nn.Linear(size, 2 * HOPS * WIDTH)
        self.to_slots = nn.Linear(size, WIDTH)

    def forward(self, vectors: Tensor, marks: Tensor, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return attention keys and values, and a summary of the command followed by one of each slot."""
        states = self.encoder(vectors, marks, padding)
        memory = self.to_memory(states).reshape(states.shape[0], -1, 2 * HOPS, HEADS, WIDTH // HEADS)
        mentions = (marks[:, None, :] == torch.arange(1, 1 + MAX_SLOTS, device=marks.device)[:, None]).float()
        slots = mentions @ states / mentions.sum(-1, keepdim=True).clamp(min=1)
        return memory.permute(2, 0, 3, 1, 4), self.to_slots(torch.cat([states[:, :1], slots], 1))


class Decoder(nn.Module):
    """One step of writing terms. It is told which slots are still unused, so that none is forgotten."""

    def __init__(self) -> None:
        super().__init__()
        self.symbols = nn.Embedding(POINTER, WIDTH)
        self.from_input = nn.Linear(2 * WIDTH, 3 * WIDTH)
        self.from_state = nn.Linear(WIDTH, 3 * WIDTH)
        self.queries = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(HOPS))
        self.updates = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(HOPS)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(HOPS))
        self.generate = nn.Linear(WIDTH, POINTER)
        self.point = nn.Linear(WIDTH, WIDTH + 3)

    def forward(
        self,
        memory: Tensor,
        summaries: Tensor,
        present: Tensor,
        symbol: Tensor,
        state: Tensor,
        used: Tensor,
        padding: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Take the last symbol; return the next one's log-probabilities, the state and the slots used."""
        slots = summaries[:, 1:]
        pointed = (
            symbol[:, None] == torch.arange(POINTER, POINTER + MAX_SLOTS, device=symbol.device)
        ).float()
        used = torch.maximum(used, pointed)
        unused = present - used
        first_unused = unused * (unused.cumsum(-1) == 1)
        last = self.symbols(symbol.clamp(max=POINTER - 1)) * (symbol < POINTER)[:, None]
        last = last + (pointed[:, None] @ slots)[:, 0] + summaries[:, 0] * (symbol == END)[:, None]
        pending = (first_unused[:, None] @ slots)[:, 0]

        # A GRU cell, spelt out in linear layers so that it exports as int8.
        x_reset, x_keep, x_new = self.from_input(torch.cat([last, pending], -1)).split(WIDTH, -1)
        h_reset, h_keep, h_new = self.from_state(state).split(WIDTH, -1)
        new = torch.tanh(x_new + torch.sigmoid(x_reset + h_reset) * h_new)
        state = new + torch.sigmoid(x_keep + h_keep) * (state - new)

        output = state + pending
        for hop in range(HOPS):
            query = self.queries[hop](output).reshape(-1, HEADS, 1, WIDTH // HEADS)
            seen = functional.scaled_dot_product_attention(
                query, memory[2 * hop], memory[2 * hop + 1], padding
            )
            output = self.norms[hop](
                output + self.updates[hop](torch.cat([output, seen.reshape(-1, WIDTH)], -1))
            )

        keys = torch.cat([slots / WIDTH**0.5, torch.stack([used, first_unused, pointed], -1)], -1)
        pointers = (keys @ self.point(output)[:, :, None])[:, :, 0] + _NEVER * (1 - present)
        return torch.cat([self.generate(output), pointers], -1).log_softmax(-1), state, used


class CopyModel(nn.Module):
    """The whole model. Word vectors are shared and frozen, which keeps unseen words meaningful."""

    def __init__(self, pretrained: Any):
        super().__init__()
        self.config = pretrained.config
        self.register_buffer("words", pretrained.embeddings.word_embeddings.weight.detach().clone())
        self.tagger = Tagger(pretrained)
        self.reader = Reader(pretrained)
        self.decoder = Decoder()

    def forward(self, tagging: tuple[Tensor, ...], translating: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        """Return the summed losses on a batch to tag and a batch to translate. Padding is negative.

        A batch to translate has one target for each command, or several and their weights.
        """
        ids, marks, tags = tagging
        scores = self.tagger(*self._inputs(ids, marks))
        tag_loss = functional.nll_loss(scores.flatten(0, 1), tags.flatten(), ignore_index=-1, reduction="sum")
        if translating[2].ndim == 2:
            return tag_loss, -self.log_likelihood(*translating).sum()
        return tag_loss, -self.weighted_log_likelihoods(*translating).logsumexp(1).sum()

    def weighted_log_likelihoods(
        self, ids: Tensor, marks: Tensor, targets: Tensor, weights: Tensor
    ) -> Tensor:
        """Return log(weight * probability) for each command's candidates. An empty one has probability 1."""
        commands, _ = real = (targets[:, :, 0] >= 0).nonzero(as_tuple=True)
        longest = int((targets >= 0).sum(-1).max())
        scores = self.log_likelihood(ids, marks, targets[real][:, :longest], commands)
        return weights.clamp(min=0).log().index_put(real, scores, accumulate=True)

    def log_likelihood(
        self, ids: Tensor, marks: Tensor, targets: Tensor, commands: Tensor | None = None
    ) -> Tensor:
        """Return the log-probability of each row of target symbols, given its masked command.

        `commands` says which command each row is for, so that one with several rows is read only once.
        """
        vectors, marks, padding = self._inputs(ids, marks)
        memory, summaries = self.reader(vectors, marks, padding)
        if commands is not None:
            memory = memory.index_select(1, commands)
            summaries, marks, padding = summaries[commands], marks[commands], padding[commands]
        keys_and_values = memory.contiguous().unbind()
        present = (torch.arange(MAX_SLOTS, device=ids.device) < marks.amax(1, keepdim=True)).float()
        symbol = torch.full_like(targets[:, 0], END)
        state, used = summaries.new_zeros(len(targets), WIDTH), torch.zeros_like(present)
        total = summaries.new_zeros(len(targets))
        for target in targets.unbind(1):
            scores, state, used = self.decoder(
                keys_and_values, summaries, present, symbol, state, used, padding
            )
            symbol = target.clamp(min=0)
            total = total + scores.gather(1, symbol[:, None])[:, 0] * (target >= 0)
        return total

    def _inputs(self, ids: Tensor, marks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.words[ids.clamp(min=0)], marks.clamp(min=0), _NEVER * (ids < 0).float()[:, None, None]
