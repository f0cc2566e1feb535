"""Time rw's fused reductions beside their peers, and print the results as a Markdown table."""

import argparse
import json
import math
import sys
from pathlib import Path

import numpy as np
import polars as pl
from measure import BENCH, REPEATS, TOLERANCE, execute
from report import at_least, print_table, seconds

ROWS = 100_000_000
# The speed-up over the best peer that is required.
SPEED_UPS = {"softmax": 2.5, "variance": 1.2}
UNFUSED = ["--disable=repair_by_scaling", "--disable=carry_moments"]


def table() -> Path:
    """Where the values are, once they have been generated."""
    path = BENCH / "data" / "values-100M.parquet"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        pl.DataFrame({"x": np.random.default_rng(0).gumbel(size=ROWS)}).write_parquet(draft)
        draft.rename(path)
    return path


def compare(rw: Path, job: str) -> list[str]:
    options = [f"--table=values={table()}", "--format=json", "--timings"]
    command: list[str | Path] = [rw, "run", BENCH / "programs" / f"{job}.rw"]
    runs = [execute(*command, *options) for _ in range(REPEATS)]
    unfused = [execute(*command, *options, *UNFUSED) for _ in range(REPEATS)]
    own = min(run.phase("execute") for run in runs)
    gain = min(run.phase("execute") for run in unfused) / own
    result = json.loads(runs[0].output).values()
    printed = execute(sys.executable, BENCH / "reduction_peers.py", job, table()).output
    peers = [json.loads(line) for line in printed.splitlines()]
    for peer in peers:
        pairs = zip(result, peer["result"], strict=True)
        if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in pairs):
            sys.exit(f"{job}: rw gives {list(result)}, but {peer['peer']} gives {peer['result']}")
    against = "; ".join(f"{peer['peer']}: {seconds(peer['seconds'])}" for peer in peers)
    best = min(peer["seconds"] for peer in peers)
    row = [f"{job}, 100M values", seconds(own), against, *at_least(best / own, SPEED_UPS[job])]
    return [*row, f"{gain:.2f}×"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    rw = parser.parse_args().rw.resolve()
    header = ["measure", "rw", "against", "result", "target", "met", "unfused over fused"]
    print_table(header, [compare(rw, job) for job in SPEED_UPS])


if __name__ == "__main__":
    main()
