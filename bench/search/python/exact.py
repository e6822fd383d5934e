"""The exact peers. Each takes the rows, and returns a search that selects and orders the top K."""

from collections.abc import Callable

import faiss
import numpy as np
import usearch.index

K = 10
PCA_TRAINING_ROWS = 10_000

Search = Callable[[np.ndarray], np.ndarray]


def with_numpy(rows: np.ndarray) -> Search:
    def search(queries: np.ndarray) -> np.ndarray:
        scores = (rows @ queries[0])[None] if len(queries) == 1 else queries @ rows.T
        best = np.argpartition(scores, -K, axis=1)[:, -K:]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        return np.take_along_axis(best, order, axis=1)

    return search


def with_faiss(rows: np.ndarray) -> Search:
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return lambda queries: index.search(queries, K)[1]


def with_panorama(rows: np.ndarray) -> Search:
    # Panorama prunes best after PCA. That keeps L2 distances, which order unit vectors as cosines do.
    dimensions = rows.shape[1]
    index = faiss.index_factory(dimensions, f"PCA{dimensions},FlatL2Panorama8")
    index.train(rows[:PCA_TRAINING_ROWS])
    index.add(rows)
    return lambda queries: index.search(queries, K)[1]


def with_usearch(rows: np.ndarray) -> Search:
    metric = usearch.index.MetricKind.IP
    return lambda queries: usearch.index.search(rows, queries, K, metric, exact=True).keys.reshape(-1, K)


EXACT_PEERS: dict[str, Callable[[np.ndarray], Search]] = {
    "NumPy": with_numpy,
    "Faiss": with_faiss,
    "Faiss Panorama": with_panorama,
    "USearch exact": with_usearch,
}
