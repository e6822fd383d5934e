"""Runs the peers for bench/search/peers.ts: one JSON request on each line in, one JSON answer on each line out."""

import json
import sys
import time
from pathlib import Path

import hnsw
import numpy as np
from exact import EXACT_PEERS, Search


class Peers:
    def __init__(self) -> None:
        self.searches: dict[str, Search] = {}
        self.turn = 0

    def load(self, folder: str, dimensions: int, count: int) -> None:
        self.searches.clear()
        self.folder = Path(folder)
        self.rows = np.fromfile(self.folder / "rows.f32", np.float32, count * dimensions).reshape(count, dimensions)
        self.queries = np.fromfile(self.folder / "queries.f32", np.float32).reshape(-1, dimensions)

    def graph(self, library: str) -> dict[str, float]:
        graph, cost = hnsw.build(library, self.rows, self.folder)
        self.searches[library] = graph.search
        return cost | hnsw.tune(graph, self.rows, self.queries)

    def nearest(self, peer: str, count: int) -> list[list[int]]:
        return self.search_of(peer)(self.queries[:count]).tolist()

    def time(self, peer: str, batch: int, durationMs: float) -> dict[str, float]:
        search = self.search_of(peer)
        search(self.queries[:batch])
        seconds: list[float] = []
        deadline = time.perf_counter() + durationMs / 1000
        while not seconds or time.perf_counter() < deadline:
            self.turn += 1
            first = self.turn % (len(self.queries) // batch) * batch
            started = time.perf_counter()
            search(self.queries[first : first + batch])
            seconds.append(time.perf_counter() - started)
        median = float(np.median(seconds))
        return {"p50Ms": 1000 * median, "perSecond": batch / median}

    def search_of(self, peer: str) -> Search:
        if peer not in self.searches:
            self.searches[peer] = EXACT_PEERS[peer](self.rows)
        return self.searches[peer]


if __name__ == "__main__":
    peers = Peers()
    for line in sys.stdin:
        method, arguments = json.loads(line)
        print(json.dumps(getattr(peers, method)(**arguments)), flush=True)
