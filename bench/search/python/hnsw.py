"""The approximate peers, in float32 and with each library's default graph settings."""

import json
import time
from pathlib import Path

import hnswlib
import numpy as np
import usearch.index
from exact import K

WANTED_RECALL = 0.99
EXPANSIONS = [10, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096]


class USearchGraph:
    def __init__(self, dimensions: int, capacity: int, saved: Path | None) -> None:
        self.index = usearch.index.Index(ndim=dimensions, metric="ip", dtype="f32")
        if saved:
            self.index.load(saved)

    def add(self, ids: np.ndarray, rows: np.ndarray) -> None:
        self.index.add(ids, rows)

    def save(self, path: Path) -> None:
        self.index.save(path)

    def set_expansion(self, expansion: int) -> None:
        self.index.expansion_search = expansion

    def search(self, queries: np.ndarray) -> np.ndarray:
        return self.index.search(queries, K, threads=1 if len(queries) == 1 else 0).keys.reshape(-1, K)


class HnswlibGraph:
    def __init__(self, dimensions: int, capacity: int, saved: Path | None) -> None:
        self.index = hnswlib.Index("ip", dimensions)
        if saved:
            self.index.load_index(str(saved), max_elements=capacity)
        else:
            self.index.init_index(capacity)

    def add(self, ids: np.ndarray, rows: np.ndarray) -> None:
        self.index.add_items(rows, ids)

    def save(self, path: Path) -> None:
        self.index.save_index(str(path))

    def set_expansion(self, expansion: int) -> None:
        self.index.set_ef(expansion)

    def search(self, queries: np.ndarray) -> np.ndarray:
        return self.index.knn_query(queries, K)[0]


Graph = USearchGraph | HnswlibGraph
GRAPHS: dict[str, type[Graph]] = {"USearch": USearchGraph, "hnswlib": HnswlibGraph}


def build(library: str, rows: np.ndarray, folder: Path) -> tuple[Graph, dict[str, float]]:
    """Grows the largest graph saved in the folder to hold these rows, and saves it: building takes minutes."""
    ledger = folder / f"{library}.json"
    seconds: dict[str, float] = json.loads(ledger.read_text()) if ledger.exists() else {"0": 0}
    held = max(int(count) for count in seconds if int(count) <= len(rows))
    graph = GRAPHS[library](rows.shape[1], len(rows), folder / f"{library}-{held}" if held else None)
    saved = folder / f"{library}-{len(rows)}"
    if held < len(rows):
        started = time.perf_counter()
        graph.add(np.arange(held, len(rows)), rows[held:])
        seconds[str(len(rows))] = seconds[str(held)] + time.perf_counter() - started
        graph.save(saved)
        ledger.write_text(json.dumps(seconds))
    return graph, {"buildSeconds": seconds[str(len(rows))], "bytes": saved.stat().st_size}


def tune(graph: Graph, rows: np.ndarray, queries: np.ndarray) -> dict[str, float]:
    """Leaves the graph at the smallest expansion that reaches the wanted recall, or else at the largest."""
    scores = queries @ rows.T
    truth = -np.sort(np.partition(-scores, K, axis=1)[:, :K], axis=1)
    for expansion in EXPANSIONS:
        graph.set_expansion(expansion)
        # Judged by score, so that finding one of two equal rows is no miss.
        found = np.take_along_axis(scores, graph.search(queries).astype(np.int64), axis=1) + 1e-6
        recall = float((found >= truth[:, -1:]).mean())
        if recall >= WANTED_RECALL:
            break
    top3_differ = int((found[:, :3] < truth[:, 2:3]).any(axis=1).sum())
    return {"expansion": expansion, "recall": recall, "top3Differ": top3_differ}
