"""Trains the verifier, and writes data/verifier/weights.json. src/gate/verifier/verifier.ts runs the same model.

    pip install torch
    tsx scripts/gate/export-doubts.ts | python3 scripts/gate/train_verifier.py

It prints what each profile would serve, by cross-validation: on questions that the scoring model never saw.
"""

import json
import sys
import zlib
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor, nn

OUTPUT = Path(__file__).parents[2] / "data/verifier/weights.json"
UNITS = {"stray": 32, "form": 8, "move": 8, "frame": 12}
FOLDS = 4
STEPS = 150
DROPOUT = 0.2
DECAY = 6e-4
WORD_DECAY = 1.5e-4
DERIVED_WEIGHT = 0.25
LONE_SWAP_POWER = 3
FEWEST_GROUPS = 3  # A word gets a cost of its own once it strays in this many questions.
# Not fitted to the training set: rules were written against its near misses, so it would set them too low.
ENOUGH = {"strict": 0.85, "balanced": 0.35}


class Batch:
    """The doubts of many pairs, by kind: features, the pair that each belongs to, and its word's number."""

    def __init__(self, rows: list[dict], words: dict[str, int]) -> None:
        self.size = len(rows)
        self.kinds: dict[str, tuple[Tensor, Tensor, Tensor]] = {}
        for kind in UNITS:
            found = [(at, doubt) for at, row in enumerate(rows) for doubt in row["doubts"] if doubt["kind"] == kind]
            self.kinds[kind] = (
                torch.tensor([doubt["features"] for _, doubt in found], dtype=torch.float32),
                torch.tensor([at for at, _ in found]),
                torch.tensor([words.get(doubt.get("word"), 0) for _, doubt in found]),
            )
        unknown = [any(doubt.get("closed") and doubt["word"] not in words for doubt in row["doubts"]) for row in rows]
        self.barred = torch.tensor(unknown)


class Model(nn.Module):
    def __init__(self, batch: Batch, words: dict[str, int]) -> None:
        super().__init__()
        self.words = words
        self.costs = nn.Embedding(len(words) + 1, 1, padding_idx=0)
        nn.init.zeros_(self.costs.weight)
        self.networks = nn.ModuleDict()
        for kind, units in UNITS.items():
            width = batch.kinds[kind][0].shape[1]
            self.networks[kind] = nn.Sequential(
                nn.Linear(width, units), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(units, 1)
            )
            nn.init.constant_(self.networks[kind][-1].bias, -2)

    def forward(self, batch: Batch) -> Tensor:
        """The logarithm of each pair's confidence."""
        total = torch.zeros(batch.size)
        for kind, (features, pairs, words) in batch.kinds.items():
            harm = self.networks[kind](features) + self.costs(words)
            total = total.index_add(0, pairs, nn.functional.logsigmoid(-harm[:, 0]))
        return total


def train(rows: list[dict]) -> Model:
    torch.manual_seed(0)
    groups = defaultdict(set)
    for row in rows:
        for doubt in row["doubts"]:
            if "word" in doubt:
                groups[doubt["word"]].add(row["group"])
    common = sorted(word for word, seen in groups.items() if len(seen) >= FEWEST_GROUPS)
    words = {word: at + 1 for at, word in enumerate(common)}
    batch = Batch(rows, words)
    model = Model(batch, words)
    reuse = torch.tensor([row["label"] == "reuse" for row in rows])
    weights = torch.tensor([DERIVED_WEIGHT if row["set"] == "derived" else 1 for row in rows])
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        log_same = model(batch)
        losses = torch.where(reuse, -log_same, -torch.log(1e-4 - torch.expm1(log_same)))
        size = sum(value.square().sum() for name, value in model.networks.named_parameters() if "weight" in name)
        loss = (losses * weights).sum() / weights.sum() + DECAY * size + WORD_DECAY * model.costs.weight.square().sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return model.eval().requires_grad_(False)


def cross_validate(rows: list[dict]) -> None:
    """Gives each row a confidence from a model that was trained without the row's group."""
    for fold in range(FOLDS):
        inside = [row for row in rows if zlib.crc32(row["group"].encode()) % FOLDS == fold]
        model = train([row for row in rows if zlib.crc32(row["group"].encode()) % FOLDS != fold])
        batch = Batch(inside, model.words)
        for row, confidence in zip(inside, model(batch).exp().masked_fill(batch.barred, 0).tolist(), strict=True):
            row["confidence"] = confidence


def score(row: dict, profile: str) -> float:
    if "confidence" not in row:
        return float(row["serve"])
    confidence = row["confidence"] ** (LONE_SWAP_POWER if row["swap"] else 1)
    return confidence if row["close"] or (profile == "balanced" and not row["instructions"]) else 0


def report(rows: list[dict]) -> None:
    for profile, least in ENOUGH.items():
        served = defaultdict(list)
        for row in rows:
            served[row["set"], row["label"]].append(score(row, profile) > least)
        print(
            profile,
            least,
            *(f"\n  {name} {label} {sum(hits)}/{len(hits)}" for (name, label), hits in sorted(served.items())),
        )


def rounded(values: Tensor) -> list:
    return values.double().round(decimals=4).tolist()


def export(model: Model) -> dict:
    networks = {
        kind: {
            "hidden": rounded(torch.cat([layers[0].weight, layers[0].bias[:, None]], 1)),
            "output": rounded(layers[-1].weight[0]),
            "bias": rounded(layers[-1].bias)[0],
        }
        for kind, layers in model.networks.items()
    }
    return {
        "enough": ENOUGH,
        "words": dict(zip(model.words, rounded(model.costs.weight[1:, 0]), strict=True)),
        "networks": networks,
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    pairs = [json.loads(line) for line in sys.stdin]
    asked = [row for row in pairs if row["doubts"]]
    cross_validate(asked)
    report(pairs)
    OUTPUT.write_text(json.dumps(export(train(asked)), separators=(",", ":")) + "\n")
