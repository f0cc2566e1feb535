"""Time one library on one job of dependent reductions, and print its best time and its result.

The time is the best of three runs after a first, from values in the library's own memory.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

import jax
import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

Values = NDArray[np.float64]
Run = Callable[[], Any]
REPEATS = 3

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call]


def softmax_as_written(x: jax.Array) -> tuple[jax.Array, jax.Array]:
    return jax.nn.softmax(x).min(), jax.nn.logsumexp(x)


def softmax_simplified(x: jax.Array) -> tuple[jax.Array, jax.Array]:
    log_total = jax.nn.logsumexp(x)
    return jax.numpy.exp(x.min() - log_total), log_total


def variance_by_loops(x: Values) -> tuple[float, float]:
    mean, squares, cubes = x.mean(), 0.0, 0.0
    for i in numba.prange(len(x)):
        squares += (x[i] - mean) ** 2
        cubes += (x[i] - mean) ** 3
    return squares / len(x), cubes / len(x) / (squares / len(x)) ** 1.5


def on_jax(formula: Callable[[jax.Array], Any]) -> Callable[[Values], Run]:
    def prepare(values: Values) -> Run:
        x, compiled = jax.device_put(values), jax.jit(formula)
        return lambda: [float(result) for result in compiled(x)]

    return prepare


def variance_on_numba(values: Values) -> Run:
    compiled = numba.njit(parallel=True, fastmath=True)(variance_by_loops)
    return lambda: compiled(values)


def variance_on_polars(values: Values) -> Run:
    x = pl.col("x")
    query = pl.LazyFrame({"x": values}).select(variance=x.var(ddof=0), skewness=x.skew())
    return lambda: query.collect(engine="streaming").row(0)


PEERS: dict[str, dict[str, Callable[[Values], Run]]] = {
    "softmax": {
        "JAX, as written": on_jax(softmax_as_written),
        "JAX, simplified by hand": on_jax(softmax_simplified),
    },
    "variance": {"Polars": variance_on_polars, "Numba": variance_on_numba},
}


def seconds_of(run: Run) -> float:
    start = perf_counter()
    run()
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=PEERS)
    parser.add_argument("table", type=Path, help="a Parquet file with a column x")
    args = parser.parse_args()
    values = pl.read_parquet(args.table)["x"].to_numpy()
    for peer, prepare in PEERS[args.job].items():
        run = prepare(values)
        result = list(run())
        seconds = min(seconds_of(run) for _ in range(REPEATS))
        print(json.dumps({"peer": peer, "seconds": seconds, "result": result}))


if __name__ == "__main__":
    main()
