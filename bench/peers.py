"""Time one established way to fit least squares over the join of a generated database.

Prints one JSON object. `train` is the seconds from tables in memory, in the peer's own form, to the
fitted model, on all cores. `whole` adds reading the files. Both are the best of three. `rmse` is
the training error, and `gram` holds the sums of products of `columns`, if the peer forms them.
"""

import argparse
import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
from pathlib import Path
from time import perf_counter
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import Ridge

Array = NDArray[Any]
Frames = dict[str, pl.DataFrame]
Database = duckdb.DuckDBPyConnection

LABEL = "units"
RIDGE = 1.0
REPEATS = 3
CHUNK_ROWS = 500_000


@dataclass(frozen=True)
class Schema:
    """The fact table joins the item table on one key, and the context tables on two others."""

    fact: str
    item: str
    item_key: str
    context: list[str]
    context_keys: list[str]
    # The columns that are taken as categorical.
    categorical: tuple[str, ...] = ()

    @property
    def tables(self) -> list[str]:
        return [self.fact, self.item, *self.context]


SCHEMAS = {
    "retailer": Schema(
        fact="inventory",
        item="item",
        item_key="ksn",
        context=["weather", "location", "census"],
        context_keys=["locn", "dateid"],
    ),
    "favorita": Schema(
        fact="sales",
        item="items",
        item_key="item",
        context=["transactions", "stores", "oil", "holidays"],
        context_keys=["date", "store"],
    ),
}

# Describes a fitted model. It is called after the clock stops.
Report = Callable[[], dict[str, Any]]


def load_polars(folder: Path, schema: Schema) -> Frames:
    """Keys, continuous columns, and categorical ones as dense codes."""
    keys = pl.selectors.by_name(schema.item_key, *schema.context_keys, "zip", require_all=False)
    codes = pl.selectors.by_name(*schema.categorical, require_all=False).rank("dense") - 1
    wanted = [keys | pl.selectors.float(), codes]
    return {
        name: pl.scan_parquet(folder / f"{name}.parquet").select(wanted).collect().rechunk()
        for name in schema.tables
    }


def load_pandas(folder: Path, schema: Schema) -> dict[str, pd.DataFrame]:
    return {name: frame.to_pandas() for name, frame in load_polars(folder, schema).items()}


def load_duckdb(folder: Path, schema: Schema) -> Database:
    db = duckdb.connect()
    db.execute("set enable_progress_bar = false")
    for name in schema.tables:
        db.read_parquet(str(folder / f"{name}.parquet")).create(name)
    return db


def join(*frames: pl.DataFrame) -> pl.DataFrame:
    return reduce(lambda a, b: a.join(b, on=[c for c in a.columns if c in b]), frames)


def join_all(frames: Frames, schema: Schema) -> pl.DataFrame:
    context = join(*(frames[name] for name in schema.context))
    return join(frames[schema.fact], frames[schema.item], context)


def with_one_hot(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """A continuous column for each level."""
    present = [name for name in schema.categorical if name in frame]
    return frame.to_dummies(present).cast({pl.UInt8: pl.Float64}) if present else frame


def features_of(frame: pl.DataFrame) -> list[str]:
    return frame.select(pl.col(pl.Float64).exclude(LABEL)).columns


def ridge(gram: Array, features: list[str]) -> Report:
    """Solve from the Gram matrix of the constant 1, the label and the features."""
    centred = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0]
    xx, xy, yy = centred[1:, 1:], centred[0, 1:], centred[0, 0]
    w = np.linalg.solve(xx + RIDGE * np.eye(len(xx)), xy)
    return lambda: {
        "rmse": float(np.sqrt((yy - 2 * w @ xy + w @ xx @ w) / gram[0, 0])),
        "columns": ["intercept", LABEL, *features],
        "gram": gram.tolist(),
    }


def pandas_sklearn(frames: dict[str, pd.DataFrame], schema: Schema) -> Report:
    context = reduce(pd.merge, (frames[name] for name in schema.context))
    joined = frames[schema.fact].merge(frames[schema.item]).merge(context)
    y, x = joined.pop(LABEL), joined.select_dtypes("float64")
    model = Ridge(RIDGE).fit(x, y)
    return lambda: {"rmse": float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))}


def polars_numpy(frames: Frames, schema: Schema) -> Report:
    joined = join_all(frames, schema)
    features = features_of(joined)
    dense = joined.select(pl.lit(1.0), LABEL, *features)
    chunks = (chunk.to_numpy() for chunk in dense.iter_slices(CHUNK_ROWS // 10))
    return ridge(np.sum([x.T @ x for x in chunks], axis=0), features)


def sql_features(db: Database, tables: list[str]) -> list[str]:
    columns = [column for table in tables for column in db.table(table).description]
    return [name for name, kind, *_ in columns if str(kind) == "DOUBLE" and name != LABEL]


def sql_sums(features: list[str]) -> list[str]:
    """The upper triangle, row by row, of the Gram matrix of 1, the label and the features."""
    columns = [LABEL, *features]
    products = [f"{a} * {b}" for a, b in combinations_with_replacement(columns, 2)]
    return ["count(*)::double", *(f"sum({term})" for term in [*columns, *products])]


def symmetric(upper: Array) -> Array:
    size = int(np.sqrt(2 * len(upper)))
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size)] = upper
    return matrix + np.triu(matrix, 1).T


def duckdb_factorised(db: Database, schema: Schema) -> Report:
    """Sum the fact and item moments per context key, and only then join the context tables."""
    inner = sql_features(db, [schema.fact, schema.item])
    outer = sql_features(db, schema.context)
    sums = {f"s{i}": term for i, term in enumerate(sql_sums(inner))}
    keys = ", ".join(schema.context_keys)
    columns = db.execute(f"""
        with grouped as (
            select {keys}, {", ".join(f"{term} as {name}" for name, term in sums.items())}
            from {schema.fact} natural join {schema.item} group by {keys})
        select {", ".join([*sums, *outer])}
        from grouped natural join {" natural join ".join(schema.context)}""").fetchnumpy()
    moments, x = (np.array([columns[name] for name in names]) for names in (list(sums), outer))
    cross = x @ moments[: 2 + len(inner)].T
    inner_gram = symmetric(moments.sum(axis=1))
    gram = np.block([[inner_gram, cross.T], [cross, (x * moments[0]) @ x.T]])
    return ridge(gram, inner + outer)


def numpy_factorised(frames: Frames, schema: Schema) -> Report:
    """Sum the fact rows per context key and per item, using the dense keys as array indices."""
    fact = frames[schema.fact]
    item = with_one_hot(frames[schema.item].sort(schema.item_key), schema)
    context = with_one_hot(join(*(frames[name] for name in schema.context)), schema)
    own_names, item_names, context_names = map(features_of, (fact, item, context))
    item_x, context_x = item[item_names].to_numpy(), context[context_names].to_numpy()
    item_rows = sparse.csr_array(item_x) if schema.categorical else item_x
    major, minor = schema.context_keys
    stride = int(context[minor].to_numpy().max()) + 1

    def key_of(frame: pl.DataFrame) -> Array:
        return np.asarray(frame[major].to_numpy() * stride + frame[minor].to_numpy())

    context_key = key_of(context)
    matches = np.bincount(context_key).astype(np.float64)
    many_to_many = matches.max() > 1

    def aggregate(chunk: pl.DataFrame) -> list[Array]:
        key, item_id = key_of(chunk), chunk[schema.item_key].to_numpy()
        z = [np.ones(chunk.height), *(chunk[name].to_numpy() for name in [LABEL, *own_names])]
        weighted = [matches[key] * column for column in z] if many_to_many else z
        pairs = sparse.coo_array((z[0], (key, item_id)), (len(matches), item.height))
        item_sums = pairs @ item_rows
        return [
            np.array([[np.einsum("i,i", a, b) for a in weighted] for b in z]),
            np.array([np.bincount(item_id, column, item.height) for column in weighted]),
            np.array([np.bincount(key, column, len(matches)) for column in z]),
            item_sums.toarray() if schema.categorical else item_sums.reshape(len(matches), -1),
        ]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        parts = pool.map(aggregate, fact.iter_slices(CHUNK_ROWS))
        zz, by_item, by_key, items_by_key = reduce(lambda a, b: list(map(np.add, a, b)), parts)
    by_row = by_key[:, context_key]
    zi, zc, ic = by_item @ item_x, by_row @ context_x, items_by_key[context_key].T @ context_x
    ii, cc = (item_x.T * by_item[0]) @ item_x, (context_x.T * by_row[0]) @ context_x
    gram = np.block([[zz, zi, zc], [zi.T, ii, ic], [zc.T, ic.T, cc]])
    return ridge(gram, own_names + item_names + context_names)


Peer = tuple[Callable[[Path, Schema], Any], Callable[[Any, Schema], Report]]

PEERS: dict[str, Peer] = {
    "pandas + scikit-learn": (load_pandas, pandas_sklearn),
    "Polars + NumPy": (load_polars, polars_numpy),
    "DuckDB, factorised": (load_duckdb, duckdb_factorised),
    "NumPy, factorised": (load_polars, numpy_factorised),
}


def measure_once(peer: Peer, folder: Path, schema: Schema) -> dict[str, Any]:
    load, train = peer
    start = perf_counter()
    tables = load(folder, schema)
    loaded = perf_counter()
    report = train(tables, schema)
    end = perf_counter()
    return {"train": end - loaded, "whole": end - start, **report()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("dataset", choices=SCHEMAS)
    parser.add_argument("folder", type=Path, help="a folder written by generate.py")
    args = parser.parse_args()
    peer, schema = PEERS[args.peer], SCHEMAS[args.dataset]
    runs = [measure_once(peer, args.folder, schema) for _ in range(REPEATS)]
    best = {key: min(run[key] for run in runs) for key in ("train", "whole")}
    print(json.dumps(runs[0] | best))


if __name__ == "__main__":
    main()
