"""Builds data/verifier/vectors.bin: a sentence model's vector for each word that the lexicon gives a row.

pip install torch transformers
python3 scripts/gate/build_vectors.py
"""

import gzip
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

DATA = Path(__file__).parents[2] / "data"
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 96
VECTOR_COLUMN = 11
BATCH = 256


def listed_words() -> list[str]:
    rows = [
        line.split("\t")
        for line in gzip.decompress((DATA / "lexicon/english.tsv.gz").read_bytes()).decode().splitlines()
    ]
    return [row[0].replace("_", " ") for row in rows if len(row) > VECTOR_COLUMN]


@torch.inference_mode()
def embed(words: list[str], name: str) -> torch.Tensor:
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    vectors = torch.zeros(len(words), model.config.hidden_size)
    lengths = torch.tensor([len(ids) for ids in tokenizer(words)["input_ids"]])
    for rows in lengths.argsort(stable=True).split(BATCH):
        batch = tokenizer([words[row] for row in rows], padding=True, return_tensors="pt")
        vectors[rows] = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(vectors)


def compress(vectors: torch.Tensor) -> torch.Tensor:
    """The leading principal components, scaled to fill a signed byte."""
    centred = vectors - vectors.mean(0)
    components = torch.linalg.svd(centred, full_matrices=False).Vh[:DIMENSIONS]
    return (torch.nn.functional.normalize(centred @ components.T) * 200).round().clamp(-127, 127).to(torch.int8)


if __name__ == "__main__":
    (DATA / "verifier/vectors.bin").write_bytes(compress(embed(listed_words(), MODEL)).numpy().tobytes())
