"""Prunes the published tokenizer to the pieces that English requests use, which is most of the model's size."""

import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from model import PUBLISHED
from tokenizers import Tokenizer

SIZE = 31_000
START, SEPARATOR, UNKNOWN = 1, 2, 3
# In the tokenizer's log-probabilities: a piece of the training texts counts as this much more common.
SEEN_BONUS = 2.0


def prune(texts: list[str], path: Path) -> list[int]:
    """Writes the smaller tokenizer, and returns the published ids of its pieces."""
    published = hf_hub_download(PUBLISHED["student"], "tokenizer.json")
    seen = {piece for encoding in Tokenizer.from_file(published).encode_batch(texts) for piece in encoding.ids}
    definition = json.loads(Path(published).read_text("utf-8"))
    pieces = definition["model"]["vocab"]

    def worth(index: int) -> float:
        piece, score = pieces[index]
        letters = piece.lstrip("▁")
        if len(letters) <= 1 and all(ord(letter) < 0x180 or letter in "–—‘’“”€…×→" for letter in letters):
            return 0
        return score + SEEN_BONUS * (index in seen) if letters.isascii() or index in seen else -100

    ordinary = [index for index in range(UNKNOWN + 1, len(pieces)) if not pieces[index][0].startswith("<0x")]
    kept = [*range(UNKNOWN + 1), *sorted(sorted(ordinary, key=worth, reverse=True)[: SIZE - UNKNOWN - 1])]
    # A text that spells "[SEP]" must not be able to produce the marker itself.
    markers = [[f"\0{piece}", -100.0] for piece, _ in pieces[: UNKNOWN + 1]]
    definition["model"]["vocab"] = markers + [[pieces[at][0], round(pieces[at][1], 3)] for at in kept[UNKNOWN + 1 :]]
    spaces = {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "}
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    normalizer = {"type": "Sequence", "normalizers": [{"type": "NFKC"}, spaces, strip]}
    definition |= {"normalizer": normalizer, "added_tokens": [], "post_processor": None}
    path.write_text(json.dumps(definition, ensure_ascii=False, separators=(",", ":")), "utf-8")
    return kept


def encode(tokenizer: Tokenizer, a: str, b: str) -> tuple[list[int], list[int]]:
    """The ids of a pair, and a 1 for each token that the other text lacks. The package builds the same input."""
    first, second = tokenizer.encode(a).ids, tokenizer.encode(b).ids
    unshared = [0, *(int(token not in second) for token in first), 0, *(int(token not in first) for token in second), 0]
    return [START, *first, SEPARATOR, *second, SEPARATOR], unshared
