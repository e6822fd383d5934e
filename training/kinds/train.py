"""Trains the heads that tell a request's kind, and writes them to data/kinds/. See README.md in this folder."""

import argparse
import base64
import hashlib
import json
import random
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy
import torch
from torch import Tensor, nn
from torch.nn import functional

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
KINDS = ["stable", "volatile", "variety", "verbatim"]
BUCKETS, DIMENSIONS, HIDDEN = 2**16, 384, 256
# Questions written for the verifier. Nearly all are stable, and they show how varied stable requests are.
UNLABELLED = ["technical", "everyday", "twins-technical", "twins-everyday"]
UNLABELLED_ROWS = 16_000
# Corrections are few, and each stands for many requests.
CORRECTION_WEIGHT = 5.0
STEP = 2**-10
# The shares of the validation set's stable rows that may be kept out of the cache, and from rewordings.
STABLE_LOST = {"request": (0.04, 0.015), "instruction": (0.0, 0.02)}
# An instruction decides for every request under it, so it takes more to keep them all out of the cache.
LEAST_THRESHOLDS = {"request": (0.1, 0.1), "instruction": (0.8, 0.3)}


class Rows(NamedTuple):
    buckets: Tensor  # sparse, one row for each text
    vectors: Tensor
    kind: Tensor
    weight: Tensor

    def take(self, places: Tensor) -> "Rows":
        return Rows(self.buckets.index_select(0, places).coalesce(), *(part[places] for part in self[1:]))


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def featurise(rows: list[dict], work: Path) -> list[dict]:
    """Runs the package's own code over the rows, unless it has done so before."""
    text = "\n".join(json.dumps(row) for row in rows)
    code = (ROOT / "src/models/request-kind-features.ts").read_text("utf-8")
    source = work / f"{hashlib.sha256((code + text).encode()).hexdigest()[:16]}.jsonl"
    target = source.with_suffix(".features")
    if not target.exists():
        source.write_text(text, "utf-8")
        subprocess.run(["npx", "tsx", HERE / "features.ts", source, target], check=True, cwd=ROOT)
    return read_lines(target)


def by_role(rows: list[dict]) -> dict[str, list[dict]]:
    """A system prompt imposes a kind if all its rows have it. Those rows say nothing about their own texts."""
    under: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        under[row.get("system", "")].append(row["kind"])
    requests = [
        row for row in rows if "system" not in row or len(set(under[row["system"]])) > 1 or row["kind"] == "stable"
    ]
    instructions = [
        {"text": system, "kind": "verbatim" if set(kinds) == {"verbatim"} else "stable", "role": "instruction"}
        for system, kinds in under.items()
        if system and (len(set(kinds)) > 1 or kinds[0] in ("stable", "verbatim"))
    ]
    return {"request": [{"text": row["text"], "kind": row["kind"]} for row in requests], "instruction": instructions}


def tensors(rows: list[dict]) -> Rows:
    cells = [(at, bucket, len(row["features"]) ** -0.5) for at, row in enumerate(rows) for bucket in row["features"]]
    lines, buckets, values = zip(*cells, strict=True)
    raw = b"".join(base64.b64decode(row["vector"]) for row in rows)
    return Rows(
        torch.sparse_coo_tensor([lines, buckets], values, (len(rows), BUCKETS), check_invariants=False).coalesce(),
        functional.normalize(torch.tensor(numpy.frombuffer(raw, "<f4").reshape(-1, DIMENSIONS))),
        torch.tensor([KINDS.index(row["kind"]) for row in rows]),
        torch.tensor([row.get("weight", 1.0) for row in rows]),
    )


class Head(nn.Module):
    def __init__(self, with_vectors: bool) -> None:
        super().__init__()
        self.with_vectors = with_vectors
        self.bias = nn.Parameter(torch.zeros(len(KINDS)))
        self.buckets = nn.Parameter(torch.zeros(BUCKETS, len(KINDS)))
        self.hidden = nn.Linear(DIMENSIONS, HIDDEN)
        self.output = nn.Linear(HIDDEN, len(KINDS), bias=False)

    def parts(self, rows: Rows) -> list[Tensor]:
        kept = functional.dropout(rows.buckets.values(), 0.4, self.training)
        buckets = torch.sparse_coo_tensor(rows.buckets.indices(), kept, rows.buckets.shape, check_invariants=False)
        text = torch.sparse.mm(buckets, self.buckets) + self.bias
        if not self.with_vectors:
            return [text]
        hidden = self.hidden(functional.dropout(rows.vectors, 0.25, self.training)).relu()
        return [text, self.output(functional.dropout(hidden, 0.4, self.training))]

    @torch.no_grad()
    def chances(self, rows: Rows) -> Tensor:
        return sum(self.eval().parts(rows)).softmax(-1)


def fit(rows: Rows, with_vectors: bool) -> Head:
    torch.manual_seed(1)
    head = Head(with_vectors)
    dense = [*head.hidden.parameters(), head.output.weight, head.bias]
    groups = [{"params": [head.buckets], "lr": 0.08}, {"params": dense, "lr": 0.01}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, eps=1e-5)
    batches = [rows.take(places) for places in torch.randperm(len(rows.kind)).chunk(48)] * 16
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    for batch in batches:
        # Each part learns to decide alone, so that neither leans on the other's memory of the training rows.
        losses = [functional.cross_entropy(part, batch.kind, reduction="none") for part in head.parts(batch)]
        optimiser.zero_grad()
        (sum(losses) * batch.weight).mean().backward()
        optimiser.step()
        schedule.step()
    return head


def thresholds_of(role: str, stable: Tensor) -> Tensor:
    chances = zip([stable[:, 1:3].sum(-1), stable[:, 3]], STABLE_LOST[role], LEAST_THRESHOLDS[role], strict=True)
    return torch.stack([chance.quantile(1 - lost).clamp(least, max(least, 0.6)) for chance, lost, least in chances])


def decide(chances: Tensor, thresholds: Tensor) -> Tensor:
    unrepeatable = chances[:, 1:3].sum(-1)
    refused = (unrepeatable > thresholds[0]) & (unrepeatable > chances[:, 3])
    return torch.where(refused, 1 + chances[:, 1:3].argmax(-1), 3 * (chances[:, 3] > thresholds[1]))


def save(name: str, head: Head, thresholds: Tensor) -> str:
    parts = [thresholds, head.bias, head.buckets]
    if head.with_vectors:
        parts += [head.hidden.weight, head.hidden.bias, head.output.weight]
    content = b"".join(
        (part.detach() / STEP).round().clamp(-32767, 32767).numpy().astype("<i2").tobytes() for part in parts
    )
    (ROOT / "data/kinds" / f"{name}.bin").write_bytes(content)
    return f"{hashlib.sha256(content).hexdigest()}  {name}.bin\n"


def training_rows(work: Path) -> dict[str, list[dict]]:
    files = [by_role(read_lines(path)) for path in sorted((HERE / "rows").glob("*.jsonl"))]
    files.append(
        {
            "request": [row | {"weight": CORRECTION_WEIGHT} for row in read_lines(HERE / "corrections.jsonl")],
            "instruction": [],
        }
    )
    rows = {role: [row for file in files if file[role] for row in featurise(file[role], work)] for role in STABLE_LOST}
    for name in ("instructions", "personas"):
        rows["instruction"] += featurise(
            [row | {"role": "instruction"} for row in read_lines(HERE / f"{name}.jsonl")], work
        )
    # The turn before a request is read as an instruction too, and most turns are none.
    turns = [row | {"weight": 0.1} for row in rows["request"][::4] if row["kind"] != "verbatim"]
    rows["instruction"] += [row | {"kind": "stable"} for row in turns]

    pairs = [row for name in UNLABELLED for row in read_lines(ROOT / f"training/verifier/pairs/{name}.jsonl")]
    texts = random.Random(1).sample(sorted({row["b"] for row in pairs}), UNLABELLED_ROWS)
    extra = featurise([{"text": text, "kind": "stable", "weight": 0.5} for text in texts], work)
    # A first head weeds out the few that are not stable.
    chances = fit(tensors(rows["request"]), True).chances(tensors(extra))[:, 0]
    rows["request"] += [row for row, chance in zip(extra, chances, strict=True) if chance > 0.03]
    return rows


def report(name: str, rows: list[dict], decided: Tensor, work: Path) -> None:
    verdicts = [(row["kind"], KINDS[verdict], row["text"][:200]) for row, verdict in zip(rows, decided, strict=True)]
    print(f"{name}: validation rows by label, then by verdict")
    for kind in KINDS:
        print(f"  {kind:9}", [sum(verdict[:2] == (kind, other) for verdict in verdicts) for other in KINDS])
    mistakes = sorted(f"{kind} as {verdict}: {text!r}\n" for kind, verdict, text in verdicts if kind != verdict)
    (work / f"{name}-mistakes.txt").write_text("".join(mistakes), "utf-8")


def main(work: Path) -> None:
    sums = ""
    held_back = by_role(read_lines(HERE / "validation.jsonl"))
    for role, rows in training_rows(work).items():
        checked = featurise(held_back[role], work)
        training, validation = tensors(rows), tensors(checked)
        for source in ("text", "vector"):
            head = fit(training, source == "vector")
            chances = head.chances(validation)
            thresholds = thresholds_of(role, chances[validation.kind == 0])
            report(f"{role}-{source}", checked, decide(chances, thresholds), work)
            sums += save(f"{role}-{source}", head, thresholds)
    (ROOT / "data/kinds/SHA256SUMS").write_text(sums)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the features, and for the list of mistakes")
    folder = parser.parse_args().work
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    main(folder)
