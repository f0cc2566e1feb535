"""Time rw without each stage of its optimiser, and print the results as a Markdown table."""

import argparse
import json
import math
import sys
from pathlib import Path

from measure import BENCH, REPEATS, TOLERANCE, Database, execute
from report import print_table, seconds

DATABASE, STEPS = Database("retailer", 1), 100
MOST_SECONDS = 30
STAGES = [
    *["simplify", "normalise", "schedule", "factorise", "memoise"],
    *["specialise", "aggregate", "hoist", "layout"],
]
RULES = ["push_down", "dictionary_to_array", "runs", "threads"]


def measure(rw: Path, disabled: list[str]) -> tuple[float, dict[str, float]] | None:
    """The time from memory and the result, unless the run takes too long."""
    print(f"{DATABASE}: without {disabled}", file=sys.stderr)
    program = BENCH / "programs" / f"{DATABASE.dataset}_descent.rw"
    options = [f"--data={DATABASE.folder()}", f"--set=steps={STEPS}", "--format=json", "--timings"]
    options += [f"--disable={name}" for name in disabled]
    try:
        runs = [execute(rw, "run", program, *options, limit=MOST_SECONDS)]
    except TimeoutError:
        return None
    if runs[0].seconds < MOST_SECONDS / REPEATS:
        runs += [execute(rw, "run", program, *options) for _ in range(REPEATS - 1)]
    best = min(run.phase("execute") for run in runs)
    return best, json.loads(runs[0].output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    rw = parser.parse_args().rw.resolve()
    best, expected = measure(rw, []) or sys.exit("the whole optimiser takes too long")
    rows = [["nothing", seconds(best), ""]]
    for name in STAGES + RULES:
        label = f"`{name}`" if name in STAGES else f"the rule `{name}`"
        if measured := measure(rw, [name]):
            time, theta = measured
            if not all(math.isclose(theta[f], expected[f], rel_tol=TOLERANCE) for f in expected):
                sys.exit(f"without {name}, rw gives {theta}, against {expected}")
            rows.append([label, seconds(time), f"{time / best:,.1f}×"])
        else:
            rows.append([label, f"over {MOST_SECONDS} s", f"over {MOST_SECONDS / best:,.0f}×"])
    print_table(["disabled", "from memory", "slower by"], rows)


if __name__ == "__main__":
    main()
