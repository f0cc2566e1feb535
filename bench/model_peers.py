"""Time the established libraries at one of the jobs of `std`. Prints a JSON line for each.

`seconds` is the best of three runs, from tables in memory in the library's own form, on all cores.
`quality` is what rw's result is checked against.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import lightgbm
import numpy as np
import polars as pl
import xgboost
from peers import LABEL, SCHEMAS, Array, Frames, Schema, join_all, load_polars, numpy_factorised
from scipy import sparse, special
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

REPEATS = 3
# No further run starts after this many seconds.
PATIENCE = 12
BINS = 255
CATEGORICAL = {
    "retailer": ("category", "subcategory"),
    "favorita": ("family", "class", "city", "state", "type", "cluster", "holiday_type"),
}

Predict = Callable[[Array], Any]


@dataclass(frozen=True)
class Trial:
    """The timed work, and the untimed scoring of what it gives."""

    run: Callable[[], Any]
    score: Callable[[Any], Any]


@dataclass(frozen=True)
class Ensemble:
    trees: int
    depth: int
    rate: float
    is_forest: bool = False


TREE, BOOSTING = Ensemble(1, 4, 1.0), Ensemble(100, 6, 0.1)
FOREST = Ensemble(20, 8, 1.0, is_forest=True)


def dataset_of(folder: Path) -> str:
    return folder.name.partition("-")[0]


def one_hot(folder: Path) -> Trial:
    schema = replace(SCHEMAS[dataset_of(folder)], categorical=CATEGORICAL[dataset_of(folder)])
    frames = load_polars(folder, schema)
    return Trial(lambda: numpy_factorised(frames, schema), lambda report: report()["rmse"])


def fit_lightgbm(job: Ensemble, x: Array, y: Array) -> Predict:
    params: dict[str, Any] = {"max_depth": job.depth, "num_leaves": 2**job.depth, "verbose": -1}
    params |= {"objective": "regression", "learning_rate": job.rate, "max_bin": BINS}
    if job.is_forest:
        params |= {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.632}
        params |= {"feature_fraction_bynode": 0.5}
    return lightgbm.train(params, lightgbm.Dataset(x, y), job.trees).predict


def fit_xgboost(job: Ensemble, x: Array, y: Array) -> Predict:
    params = {"tree_method": "hist", "max_depth": job.depth, "eta": job.rate, "max_bin": BINS}
    data = xgboost.QuantileDMatrix(x, y, max_bin=BINS)
    return xgboost.train(params, data, job.trees).inplace_predict


Fit = Callable[[Ensemble, Array, Array], Predict]


def joined_matrix(frames: Frames, schema: Schema) -> tuple[Array, Array]:
    """In single precision, which halves the cost and is all that splits need."""
    single = {name: frame.cast({pl.Float64: pl.Float32}) for name, frame in frames.items()}
    joined = join_all(single, schema)
    return joined.select(pl.col(pl.Float32).exclude(LABEL)).to_numpy(), joined[LABEL].to_numpy()


def rmse(predicted: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((predicted - y.astype(np.float64)) ** 2)))


def trees(fit: Fit, job: Ensemble, folder: Path) -> Trial:
    schema = SCHEMAS[dataset_of(folder)]
    frames = load_polars(folder, schema)

    def run() -> Callable[[], float]:
        x, y = joined_matrix(frames, schema)
        predict = fit(job, x, y)
        return lambda: rmse(predict(x), y)

    return Trial(run, lambda score: score())


def prediction(fit: Fit, folder: Path) -> Trial:
    """The model is trained, untimed, on one row in twenty."""
    schema = SCHEMAS[dataset_of(folder)]
    frames = load_polars(folder, schema)
    x, y = joined_matrix(frames, schema)
    predict = fit(BOOSTING, x[::20], y[::20])

    def run() -> float:
        x, y = joined_matrix(frames, schema)
        return rmse(predict(x), y)

    return Trial(run, float)


def matrix(path: Path, pattern: str) -> Array:
    return pl.read_parquet(path).select(pl.col(f"^{pattern}$")).to_numpy(order="c").copy()


def kmeans(algorithm: str, folder: Path) -> Trial:
    x = matrix(folder / "points.parquet", r"x\d+")
    model = KMeans(500, init=x[:500], max_iter=10, tol=0, algorithm=algorithm)
    return Trial(lambda: model.fit(x), lambda fitted: fitted.inertia_)


def logistic(solver: str, folder: Path) -> Trial:
    x, y = (matrix(folder / "examples.parquet", pattern) for pattern in (r"x\d+", "y"))
    model = LogisticRegression(C=np.inf, solver=solver, tol=1e-6, max_iter=1000)
    signs = 2 * y.ravel() - 1
    return Trial(
        lambda: model.fit(x, y.ravel()),
        lambda fitted: -2 * special.log_expit(fitted.decision_function(x) * signs).sum(),
    )


def pca(folder: Path) -> Trial:
    x = matrix(folder / "examples.parquet", r"x\d+")
    return Trial(lambda: PCA(10).fit(x), lambda fitted: fitted.explained_variance_.sum())


def pagerank(folder: Path) -> Trial:
    """The nodes are numbered from 0 before the clock starts, which rw has to do for itself."""
    ends = matrix(folder / "edges.parquet", "(src|dst)")
    nodes, numbers = np.unique(ends, return_inverse=True)
    n, (src, dst) = len(nodes), numbers.T.astype(np.int32, order="C")

    def run() -> Array:
        share = 0.85 / np.bincount(src, minlength=n).clip(1)
        links = sparse.csr_array((share[src], (dst, src)), shape=(n, n))
        rank = np.full(n, 1 / n)
        for _ in range(20):
            rank = links @ rank
            rank += (1 - rank.sum()) / n
        return rank

    return Trial(run, np.linalg.norm)


LIBRARIES: dict[str, Fit] = {"Polars + LightGBM": fit_lightgbm, "Polars + XGBoost": fit_xgboost}
JOBS: dict[str, dict[str, Callable[[Path], Trial]]] = {
    "one-hot": {"NumPy, factorised": one_hot},
    "tree": {name: partial(trees, fit, TREE) for name, fit in LIBRARIES.items()},
    "boosting": {name: partial(trees, fit, BOOSTING) for name, fit in LIBRARIES.items()},
    "forest": {"Polars + LightGBM": partial(trees, fit_lightgbm, FOREST)},
    "prediction": {name: partial(prediction, fit) for name, fit in LIBRARIES.items()},
    "k-means": {f"scikit-learn, {name}": partial(kmeans, name) for name in ("lloyd", "elkan")},
    "logistic": {
        f"scikit-learn, {name}": partial(logistic, name) for name in ("lbfgs", "newton-cholesky")
    },
    "PCA": {"scikit-learn": pca},
    "PageRank": {"SciPy": pagerank},
}


def measure(trial: Trial) -> dict[str, float]:
    times: list[float] = []
    while True:
        start = perf_counter()
        result = trial.run()
        times.append(perf_counter() - start)
        if len(times) == REPEATS or sum(times) > PATIENCE:
            return {"seconds": min(times), "quality": float(trial.score(result))}
        # It may hold the join, which would crowd the next run.
        del result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("folder", type=Path, help="a folder that generate.py wrote for measure.py")
    args = parser.parse_args()
    for peer, trial in JOBS[args.job].items():
        print(json.dumps({"peer": peer, **measure(trial(args.folder))}), flush=True)


if __name__ == "__main__":
    main()
