"""DeBERTa-v3, written for short pairs: it projects only the relative positions that a batch uses."""

import json
import math

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

# The small model ships. The large one only labels pairs for it.
PUBLISHED = {"student": "cross-encoder/nli-deberta-v3-xsmall", "teacher": "cross-encoder/nli-deberta-v3-base"}
HEAD_WIDTH, LAYERS, BUCKETS = 64, 12, 256
WINDOW = 192
# The lowest layers stay as they were published, which saves a fifth of the training time.
FROZEN_LAYERS = 3


def bucket_of(distance: int) -> int:
    """Near distances have a bucket each, and far ones share."""
    half = BUCKETS // 2
    if abs(distance) <= half:
        return distance
    far = math.ceil(math.log(abs(distance) / half) / math.log(511 / half) * (half - 1)) + half
    return int(math.copysign(far, distance))


def split_heads(rows: Tensor) -> Tensor:
    return rows.unflatten(-1, (-1, HEAD_WIDTH)).transpose(-2, -3)


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-7), nn.LayerNorm(width, 1e-7)

    def forward(self, hidden: Tensor, positions: tuple[Tensor, Tensor], lookup: Tensor, padding: Tensor) -> Tensor:
        query, key, value = (split_heads(project(hidden)) for project in (self.query, self.key, self.value))
        position_query, position_key = (split_heads(rows).transpose(-1, -2) for rows in positions)
        scores = query @ key.transpose(-1, -2)
        scores = scores + (query @ position_key).gather(-1, lookup)
        scores = scores + (key @ position_query).gather(-1, lookup.transpose(-1, -2)).transpose(-1, -2)
        attention = (scores / math.sqrt(3 * HEAD_WIDTH) + padding).softmax(-1)
        hidden = self.norm1(hidden + self.mix((attention @ value).transpose(1, 2).flatten(2)))
        return self.norm2(hidden + self.down(functional.gelu(self.up(hidden))))


class Verifier(nn.Module):
    """Gives the logit that one answer serves both texts. `token_type_ids` marks tokens that the other text lacks."""

    def __init__(self, vocabulary_size: int, width: int) -> None:
        super().__init__()
        self.heads = width // HEAD_WIDTH
        self.words = nn.Embedding(vocabulary_size, width)
        self.norm = nn.LayerNorm(width, 1e-7)
        self.unshared = nn.Embedding(2, width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(LAYERS))
        self.pool, self.classify = nn.Linear(width, width), nn.Linear(width, 3)
        # One row for each distance from 1 - WINDOW to WINDOW - 1.
        self.register_buffer("distances", torch.zeros(2 * WINDOW - 1, width))

    def positions(self, depth: int, used: Tensor) -> tuple[Tensor, Tensor]:
        rows = self.distances[used]
        return self.layers[depth].query(rows), self.layers[depth].key(rows)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Tensor:
        batch, length = input_ids.shape
        places = torch.arange(length)
        used = torch.arange(WINDOW - length, WINDOW + length - 1)
        lookup = (places[:, None] - places[None, :] + length - 1).expand(batch, self.heads, length, length)
        padding = (attention_mask[:, None, None, :].float() - 1) * 1e4
        hidden = self.norm(self.words(input_ids))
        for depth, layer in enumerate(self.layers):
            if depth == FROZEN_LAYERS:
                hidden = hidden + self.unshared(token_type_ids)
            hidden = layer(hidden, self.positions(depth, used), lookup, padding)
        with torch.autocast("cpu", enabled=False):
            contradiction, entailment, neutral = self.classify(functional.gelu(self.pool(hidden[:, 0]))).unbind(-1)
        return entailment - torch.stack([contradiction, neutral], -1).logsumexp(-1)


LAYER_NAMES = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm2": "output.LayerNorm",
}


def published_model(size: str, kept_ids: list[int]) -> Verifier:
    """The published weights, with only the kept rows of the vocabulary."""
    theirs = load_file(hf_hub_download(PUBLISHED[size], "model.safetensors"))
    with open(hf_hub_download(PUBLISHED[size], "config.json"), encoding="utf-8") as file:
        assert json.load(file)["id2label"]["1"] == "entailment"
    names = {"norm": "deberta.embeddings.LayerNorm", "pool": "pooler.dense", "classify": "classifier"}
    for depth in range(LAYERS):
        names |= {f"layers.{depth}.{own}": f"deberta.encoder.layer.{depth}.{name}" for own, name in LAYER_NAMES.items()}
    ours = {f"{own}.{part}": theirs[f"{name}.{part}"] for own, name in names.items() for part in ("weight", "bias")}
    width = len(ours["norm.weight"])
    norm = [theirs[f"deberta.encoder.LayerNorm.{part}"] for part in ("weight", "bias")]
    buckets = functional.layer_norm(theirs["deberta.encoder.rel_embeddings.weight"], (width,), *norm, 1e-7)
    ours["distances"] = buckets[[BUCKETS + bucket_of(distance) for distance in range(1 - WINDOW, WINDOW)]]
    ours["words.weight"] = theirs["deberta.embeddings.word_embeddings.weight"][kept_ids]
    ours["unshared.weight"] = torch.zeros(2, width)
    model = Verifier(len(kept_ids), width)
    model.load_state_dict(ours)
    for frozen in (model.words, model.norm, *model.layers[:FROZEN_LAYERS]):
        frozen.requires_grad_(False)
    return model
