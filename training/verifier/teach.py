"""Draws more pairs than anyone has labelled, and has the teacher score them for the student."""

import argparse
import itertools
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import torch
from pairs import Group, Pair, draw_pass, every_group, is_validation, read_rows, roughen
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from train import HAS_BFLOAT16, TAUGHT, load_round, score

SHARES = {"labelled": 0.36, "siblings": 0.28, "substitutions": 0.25, "neighbours": 0.05, "requests": 0.06}
# Where a pair has a label, the teacher's logit is moved this far toward it.
LABEL_PULL = 1.0
WORD = re.compile(r"\b[a-z]{3,}\b")
ALTERNATIVES = 12

# Two texts, and their label if it is known.
Drawn = tuple[str, str, bool | None]


def siblings(groups: list[Group], chance: random.Random) -> Iterator[Drawn]:
    """Two texts that were written for one question. Two near misses of it may or may not match each other."""
    while True:
        first, second = chance.sample(chance.choice(groups).pairs, 2)
        yield first.b, second.b, (first.reuse and second.reuse) if first.reuse or second.reuse else None


def related_words(tokenizer: Tokenizer, vectors: Tensor) -> dict[str, list[str]]:
    """Words whose vectors are near are synonyms, siblings or opposites, which is what a small model confuses."""
    ids = sorted(at for piece, at in tokenizer.get_vocab().items() if piece[0] == "▁" and WORD.fullmatch(piece[1:]))
    words = [tokenizer.id_to_token(at)[1:] for at in ids]
    rows = functional.normalize(vectors[ids] - vectors[ids].mean(0))
    nearest = torch.cat([(part @ rows.T).topk(ALTERNATIVES).indices for part in rows.split(2000)]).tolist()
    return {
        word: [words[at] for at in near if words[at][:4] != word[:4] and words[at][-1:] in ending(word)]
        for word, near in zip(words, nearest, strict=True)
    }


def ending(word: str) -> str:
    """The last letters that keep a word's inflection."""
    return word[-1] if word.endswith(("s", "ed", "ing")) else "abcefhijklmnopqrtuvwxyz"


def substitutions(groups: list[Group], related: dict[str, list[str]], chance: random.Random) -> Iterator[Drawn]:
    """A text against itself or a rewording, with one word exchanged for a related one."""
    while True:
        question, pairs = chance.choice(groups)
        a, b = chance.choices([question, *(pair.b for pair in pairs if pair.reuse)], k=2)
        places = [word for word in WORD.finditer(b) if related.get(word[0])]
        if places:
            word = chance.choices(places, [min(len(word[0]), 6) ** 3 for word in places])[0]
            options = related[word[0]]
            other = chance.choices(options, [1 / rank for rank in range(1, len(options) + 1)])[0]
            yield a, b[: word.start()] + other + b[word.end() :], None


def neighbours(texts: list[str], labels: list[str], chance: random.Random) -> Iterator[Drawn]:
    """Texts that share many words. Those with different labels are near misses."""
    counts = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    nearest = NearestNeighbors(n_neighbors=3, metric="cosine").fit(counts).kneighbors(return_distance=False)
    while True:
        at = chance.randrange(len(texts))
        other = chance.choice(nearest[at])
        yield texts[at], texts[other], None if labels[at] == labels[other] else False


def teach(name: str, work: Path, requests: Path, count: int, into: str) -> None:
    chance = random.Random(into)
    model, tokenizer = load_round(name, work)
    groups = [group for group in every_group() if not is_validation(group)]
    questions = [group.question for group in groups]
    # The other rows are left for measuring.
    public = read_rows(requests)[::2]
    sources = {
        "labelled": (pair[:3] for pair in draw_pass(chance.sample(groups, len(groups)), chance)),
        "siblings": siblings([group for group in groups if len(group.pairs) > 1], chance),
        "substitutions": substitutions(groups, related_words(tokenizer, model.words.weight), chance),
        "neighbours": neighbours(questions, [""] * len(questions), chance),
        "requests": neighbours([row["text"] for row in public], [row["intent"] for row in public], chance),
    }
    drawn = [row for source, share in SHARES.items() for row in itertools.islice(sources[source], int(count * share))]
    drawn = [row for row in dict.fromkeys(drawn) if row[0] != row[1]]
    chance.shuffle(drawn)
    if HAS_BFLOAT16:
        for part in model.layers.modules():
            if isinstance(part, torch.nn.Linear):
                part.bfloat16()
    with (work / f"{into}.jsonl").open("w", encoding="utf-8") as file:
        for start in range(0, len(drawn), 4000):
            part = drawn[start : start + 4000]
            pairs = [Pair(*chance.sample([roughen(a, chance), roughen(b, chance)], 2), False) for a, b, _ in part]
            logits = score(model, tokenizer, pairs, both_ways=False).tolist()
            for pair, (_, _, label), logit in zip(pairs, part, logits, strict=True):
                taught = round(logit + {None: 0, True: LABEL_PULL, False: -LABEL_PULL}[label], 2)
                print(json.dumps(pair._replace(reuse=taught > 0, taught=taught)._asdict()), file=file, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", help="the teacher's last round")
    parser.add_argument("work", type=Path, help="the folder of the checkpoints")
    parser.add_argument("--requests", type=Path, required=True, help="HWU64 as JSON Lines of text and intent")
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--into", choices=TAUGHT, required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    teach(arguments.round, arguments.work, arguments.requests, arguments.count, arguments.into)
