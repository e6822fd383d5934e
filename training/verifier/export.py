"""Writes a checkpoint as the int8 ONNX model that ships, with its tokenizer. See README.md."""

import argparse
import shutil
from pathlib import Path

import torch
from model import LAYERS, WINDOW, Verifier
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from train import load_round


class Int8Rows(nn.Module):
    """A table whose rows have a scale each, which loses far less than one scale for all."""

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.register_buffer("scales", rows.abs().amax(-1, keepdim=True) / 127)
        self.register_buffer("rows", (rows / self.scales).round().to(torch.int8))

    def forward(self, places: Tensor) -> Tensor:
        return self.rows[places].float() * self.scales[places]


@torch.no_grad()
def for_inference(model: Verifier) -> Verifier:
    """The projections of the relative positions no longer change, so they become tables."""
    every = torch.arange(2 * WINDOW - 1)
    model.tables = nn.ModuleList(nn.ModuleList(map(Int8Rows, model.positions(depth, every))) for depth in range(LAYERS))
    model.positions = lambda depth, used: tuple(table(used) for table in model.tables[depth])
    model.words = Int8Rows(model.words.weight)
    return model.eval()


def export(work: Path, name: str, folder: Path) -> None:
    model = for_inference(load_round(name, work)[0])
    names = ["input_ids", "attention_mask", "token_type_ids"]
    torch.onnx.export(
        model,
        tuple(torch.ones(2, 9, dtype=torch.long) for _ in names),
        work / "float.onnx",
        input_names=names,
        output_names=["logit"],
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names} | {"logit": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )
    # Seven bits of weight keep the sums from overflowing on CPUs without VNNI, so that every CPU gives one verdict.
    options = {"per_channel": True, "reduce_range": True, "op_types_to_quantize": ["MatMul"]}
    quantize_dynamic(work / "float.onnx", folder / "model.onnx", **options)
    shutil.copy(work / f"{name}.json", folder / "tokenizer.json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", help="a key of rounds.json")
    parser.add_argument("work", type=Path, help="the folder of the checkpoints")
    parser.add_argument("--into", type=Path, default=Path("data/verifier"))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    export(arguments.work, arguments.round, arguments.into)
