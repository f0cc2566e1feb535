"""Time the models of `std` beside their peers, and print the results as a Markdown table."""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import BENCH, REPEATS, Database, Process, execute
from report import at_least, at_most, print_table, seconds

MOST_COMPILE_SECONDS = 2

# For each dataset: its rows `Q`, their numeric features `F`, and any categorical ones `C`.
PREAMBLES = {
    "retailer": """
        table inventory; table item; table weather; table location; table census
        let Q = join(inventory, item, weather, location, census)
        let C = ["category", "subcategory"]
        let keys = ["locn", "dateid", "ksn", "zip"]
        let F = [f for f in fields(Q) if f not in concat(keys, C, ["units"])]""",
    "favorita": """
        table sales; table items; table transactions; table stores; table oil; table holidays
        let Q = join(sales, items, transactions, stores, oil, holidays)
        let C = ["family", "class", "city", "state", "type", "cluster", "holiday_type"]
        let F = ["onpromotion", "perishable", "txns", "oilprice", "transferred"]""",
    "clusters": "table points; let Q = points; let F = fields(Q)",
    "labelled": 'table examples; let Q = examples; let F = [f for f in fields(Q) if f != "y"]',
    "graph": "table edges",
}


@dataclass(frozen=True)
class Job:
    name: str
    module: str
    # It gives the figure that the peers call their quality.
    expression: str
    # The speed-up over the best peer that is required, if any.
    speed_ups: dict[Database, float | None]
    tolerance: float = 1e-6
    # Work that the peers do before the clock starts. Its time is subtracted.
    untimed: str | None = None


RETAILER, FAVORITA = Database("retailer", 10), Database("favorita", 10)
SMALL_RETAILER, SMALL_FAVORITA = Database("retailer", 2), Database("favorita", 2)
LABELLED = Database("labelled", 2)
SAMPLE_MODEL = 'let model = boost.fit([x for i, x in enumerate(Q) if i % 20 == 0], F, "units")\n'
JOBS = [
    Job(
        "one-hot",
        "linear",
        'linear.fit(Q, concat(F, C), "units", ridge = 1.0, categorical = C).rmse',
        {RETAILER: 2, FAVORITA: 2},
    ),
    Job("tree", "tree", 'tree.fit(Q, F, "units").rmse', {RETAILER: 15, FAVORITA: 4}, 0.01),
    Job(
        "boosting",
        "boost",
        'boost.fit(Q, F, "units").rmse',
        {SMALL_RETAILER: 2.5, SMALL_FAVORITA: 1.3},
        0.01,
    ),
    Job(
        "forest",
        "forest",
        'forest.fit(Q, F, "units", trees = 20, depth = 8, min_leaf = 20).rmse',
        {SMALL_RETAILER: None},
        0.02,
    ),
    Job(
        "prediction",
        "boost",
        SAMPLE_MODEL + "sqrt(mean((boost.predict(model, x) - x.units) ** 2 for x in Q))",
        {SMALL_RETAILER: None},
        0.02,
        untimed=SAMPLE_MODEL + "model.rmse",
    ),
    Job(
        "k-means",
        "kmeans",
        "kmeans.fit(Q, F, centres = [[x[f] for f in F] for x in take(Q, 500)], steps = 10).inertia",
        {Database("clusters", 0.2): 1.2},
    ),
    Job("logistic", "logistic", 'logistic.fit(Q, F, "y").deviance', {LABELLED: 2}),
    Job("PCA", "pca", "sum(pca.fit(Q, F, 10).variances)", {LABELLED: None}),
    Job(
        "PageRank",
        "graph",
        "norm(values(graph.pagerank(edges, steps = 20, tolerance = 0.0)))",
        {Database("graph", 10): 2},
    ),
]


def run_rw(rw: Path, job: Job, expression: str, database: Database) -> list[Process]:
    with tempfile.NamedTemporaryFile("w", suffix=".rw") as program:
        print(
            f"use std.{job.module}", PREAMBLES[database.dataset], expression, sep="\n", file=program
        )
        program.flush()
        options = [f"--data={database.folder()}", "--format=json", "--timings"]
        return [execute(rw, "run", program.name, *options) for _ in range(REPEATS)]


def least_execute(runs: list[Process]) -> float:
    return min(run.phase("execute") for run in runs)


def compare(rw: Path, job: Job, database: Database) -> tuple[list[str], float]:
    """A row of the table, and the seconds that compiling took."""
    print(f"{database}: {job.name}", file=sys.stderr)
    runs = run_rw(rw, job, job.expression, database)
    own, quality = least_execute(runs), float(runs[0].output)
    if job.untimed:
        own -= least_execute(run_rw(rw, job, job.untimed, database))
    printed = execute(sys.executable, BENCH / "model_peers.py", job.name, database.folder()).output
    peers = [json.loads(line) for line in printed.splitlines()]
    if not math.isclose(quality, peers[0]["quality"], rel_tol=job.tolerance):
        sys.exit(f"{job.name}, {database}: rw gives {quality}, against {peers[0]}")
    against = "; ".join(f"{peer['peer']}: {seconds(peer['seconds'])}" for peer in peers)
    ratio, target = min(peer["seconds"] for peer in peers) / own, job.speed_ups[database]
    verdict = at_least(ratio, target) if target else [f"{ratio:.1f}× faster", "", ""]
    row = [f"{job.name}, {database}", seconds(own), against, *verdict]
    compiling = min(run.phase("optimize") + run.phase("codegen") for run in runs)
    return [*row, f"{quality / peers[0]['quality'] - 1:+.2%}"], compiling


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    parser.add_argument("--only", action="append", choices=[job.name for job in JOBS])
    args = parser.parse_args()
    chosen = [job for job in JOBS if not args.only or job.name in args.only]
    results = [compare(args.rw.resolve(), job, data) for job in chosen for data in job.speed_ups]
    longest, row = max((compiling, row[0]) for row, compiling in results)
    compiling = [f"longest optimize + codegen: {row}", seconds(longest), ""]
    print_table(
        ["measure", "rw", "against", "result", "target", "met", "quality, beside the first peer's"],
        [
            *(row for row, _ in results),
            [*compiling, *at_most(longest, MOST_COMPILE_SECONDS, " s"), ""],
        ],
    )


if __name__ == "__main__":
    main()
