"""Fine-tunes the verifier, one round at a time. README.md in this folder gives the commands."""

import argparse
import json
import math
import random
import time
from pathlib import Path

import torch
from model import WINDOW, Verifier, published_model
from pairs import HERE, Pair, draw_pass, every_group, groups_of, is_validation, misspell, read_rows
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from vocabulary import encode, prune

BATCH_TOKENS = 1024
WARM_UP_STEPS = 40
# Some labels are wrong, and the model should not be made certain of them.
SMOOTHING = 0.01
# The teacher's logits are softened by this, so that the student also learns how sure it is of the clear cases.
TEMPERATURE = 2.0

# These files are written by teach.py, into the work folder.
TAUGHT = ["taught-1", "taught-2", "taught-3"]
# It is three times as fast, where the CPU has it.
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()

Batch = tuple[list[int], Tensor, Tensor, Tensor]


def batches_of(pairs: list[Pair], tokenizer: Tokenizer) -> list[Batch]:
    """Pairs of like length go together. Those past the window are left out, as the package refuses them."""
    encoded = [(at, *encode(tokenizer, pair.a, pair.b)) for at, pair in enumerate(pairs)]
    rows = sorted((row for row in encoded if len(row[1]) <= WINDOW), key=lambda row: len(row[1]))
    batches = []
    while rows:
        count = max(8, BATCH_TOKENS // len(rows[-1][1]))
        taken, rows = rows[-count:], rows[:-count]
        width = len(taken[-1][1])
        ids, unshared = (torch.tensor([row[at] + [0] * (width - len(row[at])) for row in taken]) for at in (1, 2))
        batches.append(([row[0] for row in taken], ids, (ids > 0).long(), unshared))
    return batches


def run(model: Verifier, inputs: list[Tensor]) -> Tensor:
    with torch.autocast("cpu", enabled=HAS_BFLOAT16):
        return model(*inputs)


@torch.inference_mode()
def score(model: Verifier, tokenizer: Tokenizer, pairs: list[Pair], both_ways: bool = True) -> Tensor:
    """The lesser logit of the two orders."""
    logits = torch.full((len(pairs),), -20.0)
    for places, *inputs in batches_of(pairs, tokenizer):
        logits[places] = run(model, inputs)
    if not both_ways:
        return logits
    return logits.minimum(score(model, tokenizer, [Pair(b, a, reuse) for a, b, reuse, _ in pairs], False))


def reuse_at_errors(logits: Tensor, pairs: list[Pair]) -> str:
    reuse = torch.tensor([pair.reuse for pair in pairs])
    thresholds = {error: logits[~reuse].quantile(1 - error) for error in (0.005, 0.01, 0.03)}
    return ", ".join(f"{(logits[reuse] > at).float().mean():.1%} at {error:.1%}" for error, at in thresholds.items())


def load_model(size: str, kept: list[int], checkpoint: Path | None) -> Verifier:
    """Word vectors are not trained, so a checkpoint fits any pruning of the vocabulary."""
    model = published_model(size, kept)
    if checkpoint:
        model.load_state_dict(torch.load(checkpoint) | {"words.weight": model.words.weight})
    return model


def target_of(pair: Pair) -> tuple[float, float]:
    """The logit to aim for, and the temperature at which it counts."""
    if pair.taught is not None:
        return pair.taught, TEMPERATURE
    return (1 if pair.reuse else -1) * math.log(1 / SMOOTHING - 1), 1


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    aims, heat = targets.unbind(-1)
    return functional.binary_cross_entropy_with_logits(logits / heat, (aims / heat).sigmoid(), weight=heat**2)


def plan_of(name: str) -> dict:
    return json.loads((HERE / "rounds.json").read_text("utf-8"))[name]


def load_round(name: str, work: Path) -> tuple[Verifier, Tokenizer]:
    model = load_model(plan_of(name)["size"], json.loads((work / f"{name}.kept").read_text()), work / f"{name}.pt")
    return model, Tokenizer.from_file(str(work / f"{name}.json"))


def train_round(name: str, work: Path, paws: Path) -> None:
    plan = plan_of(name)
    chance = random.Random(name)
    torch.manual_seed(1)
    passes = [
        [group for file in files if file not in TAUGHT for group in groups_of(file, paws)] for files in plan["passes"]
    ]
    kept = prune([text for group in every_group() for pair in group.pairs for text in pair[:2]], work / f"{name}.json")
    (work / f"{name}.kept").write_text(json.dumps(kept))
    model = load_model(plan["size"], kept, work / f"{plan['after']}.pt" if "after" in plan else None)
    tokenizer = Tokenizer.from_file(str(work / f"{name}.json"))

    words = {piece[1:] for piece in tokenizer.get_vocab() if piece[0] == "▁"}
    steps: list[tuple[Batch, Tensor]] = []
    for files, groups in zip(plan["passes"], passes, strict=True):
        pairs = draw_pass([group for group in groups if not is_validation(group)], chance)
        pairs += [Pair(**row) for file in files if file in TAUGHT for row in read_rows(work / f"{file}.jsonl")]
        pairs = [misspell(pair, words, chance) for pair in pairs]
        chance.shuffle(pairs)
        batches = batches_of(pairs, tokenizer)
        chance.shuffle(batches)
        steps += [(batch, torch.tensor([target_of(pairs[at]) for at in batch[0]])) for batch in batches]

    body = [weights for name, weights in model.named_parameters() if weights.requires_grad and "unshared" not in name]
    parts = [{"params": body, "lr": 1.0}, {"params": model.unshared.parameters(), "lr": 20.0}]
    optimiser = torch.optim.AdamW(parts, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    first, last = plan["learningRate"]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, (step + 1) / WARM_UP_STEPS) * (first + (last - first) * step / len(steps))
    )
    started, losses = time.time(), []
    for step, ((_, *inputs), targets) in enumerate(steps, 1):
        loss = loss_of(run(model, inputs), targets)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 100 == 0 or step == len(steps):
            print(
                f"step {step}/{len(steps)}, loss {sum(losses[-100:]) / 100:.3f}, {time.time() - started:.0f} s",
                flush=True,
            )
            torch.save(model.state_dict(), work / f"{name}.pt")
    validation = [pair for group in every_group() if is_validation(group) for pair in group.pairs]
    print(f"validation, reused at each error: {reuse_at_errors(score(model, tokenizer, validation), validation)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", help="a key of rounds.json")
    parser.add_argument("work", type=Path, help="a folder for the checkpoints")
    parser.add_argument("--paws", type=Path, required=True, help="PAWS as JSON Lines of a, b and label")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    arguments.work.mkdir(parents=True, exist_ok=True)
    train_round(arguments.round, arguments.work, arguments.paws)
