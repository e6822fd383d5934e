"""Reads the labelled pairs, splits them by question, and draws one pass of training examples."""

import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
VALIDATION_PERCENT = 3
PAWS_ROWS = 3000
MISSPELT_SHARE = 0.08


class Pair(NamedTuple):
    a: str
    b: str
    reuse: bool
    # The teacher's logit, which stands in for the label.
    taught: float | None = None


class Group(NamedTuple):
    """One question, and the texts that were labelled against it."""

    question: str
    pairs: list[Pair]


def read_rows(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line.strip()]


def groups_of(name: str, paws: Path | None = None) -> list[Group]:
    """A file under pairs/, or the first rows of PAWS."""
    rows = read_rows(paws)[:PAWS_ROWS] if paws and name == "paws" else read_rows(HERE / "pairs" / f"{name}.jsonl")
    by_question: dict[str, list[Pair]] = defaultdict(list)
    for row in rows:
        by_question[row["a"]].append(Pair(row["a"], row["b"], row["label"] == "reuse"))
    return [Group(question, pairs) for question, pairs in by_question.items()]


def every_group() -> list[Group]:
    return [group for path in sorted((HERE / "pairs").glob("*.jsonl")) for group in groups_of(path.stem)]


def is_validation(group: Group) -> bool:
    """By a hash of the question, so that it stays on its side when files are added."""
    return zlib.crc32(group.question.lower().strip(" ?.!").encode()) % 100 < VALIDATION_PERCENT


def overlap(a: str, b: str) -> float:
    first, second = set(a.lower().split()), set(b.lower().split())
    return len(first & second) / len(first | second)


def roughen(text: str, chance: random.Random) -> str:
    """People leave out capitals and the closing mark, and neither may predict the label."""
    if chance.random() < 0.15:
        text = text.rstrip("?.") or text
    if chance.random() < 0.1 and text.split()[0] in {"How", "What", "Can", "Is", "Why", "When", "Where", "Do", "My"}:
        text = text[0].lower() + text[1:]
    if chance.random() < 0.06:
        text = text.upper() if chance.random() < 0.1 else text.lower()
    return text


def draw_pass(groups: list[Group], chance: random.Random) -> list[Pair]:
    """Each labelled text once, against its question or one of that question's rewordings, in either order."""
    drawn = []
    for question, pairs in groups:
        rewordings = [pair.b for pair in pairs if pair.reuse]
        for _, text, reuse, _ in pairs:
            others = [question, *(other for other in rewordings if other != text)]
            closest = max(others, key=lambda other: overlap(other, text))  # noqa: B023
            partner = chance.choices([question, closest, chance.choice(others)], [4, 1, 3] if reuse else [3, 4, 1])[0]
            a, b = chance.sample([roughen(partner, chance), roughen(text, chance)], 2)
            drawn.append(Pair(a, b, reuse))
    return drawn


def misspell(pair: Pair, words: Container[str], chance: random.Random) -> Pair:
    """Now and then, a slip of the finger in an ordinary word. It keeps the label, since it makes no other word."""
    found = [word for word in re.finditer(r"(?<!\S)[a-z]{5,}(?![^\s?.,])", pair.b) if word[0] in words]
    if not found or chance.random() > MISSPELT_SHARE:
        return pair
    word = chance.choice(found)
    at = chance.randrange(1, len(word[0]) - 2)
    head, (first, second), tail = word[0][:at], word[0][at : at + 2], word[0][at + 2 :]
    slip = head + chance.choice([second + first, second, first + first + second]) + tail
    if slip in words:
        return pair
    a, b = chance.sample([pair.a, pair.b[: word.start()] + slip + pair.b[word.end() :]], 2)
    return pair._replace(a=a, b=b)
