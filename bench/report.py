"""Time rw beside its peers, and print the results as Markdown tables."""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from measure import Database, PeerRun, RwRun, check_agreement, run_peer, run_rw

STEPS, FEW_STEPS = 1000, 10
USUAL_PEER = "Polars + NumPy"
PEERS = ["pandas + scikit-learn", USUAL_PEER, "DuckDB, factorised", "NumPy, factorised"]
RETAILER = Database("retailer", 10)
SMALL_RETAILER = Database("retailer", 1)
# The speed-up over the best peer that is required.
SPEED_UPS = {RETAILER: 5, Database("retailer", 10, shuffled=True): 3, Database("favorita", 10): 3}


@dataclass(frozen=True)
class Comparison:
    rw: RwRun
    peers: dict[str, PeerRun]


def seconds(value: float) -> str:
    return f"{value:.3g} s"


def gigabytes(value: float) -> str:
    return f"{value:.2f} GB"


def at_least(ratio: float, target: float) -> list[str]:
    return [f"{ratio:.1f}× faster", f"at least {target}×", "yes" if ratio >= target else "**no**"]


def at_most(value: float, target: float, unit: str) -> list[str]:
    return [f"{value:.2f}{unit}", f"at most {target}{unit}", "yes" if value <= target else "**no**"]


def target_rows(results: dict[Database, Comparison], small: RwRun, few: RwRun) -> list[list[str]]:
    rows = []
    for database, result in results.items():
        best, name = min((peer.train, name) for name, peer in result.peers.items())
        rows.append(
            [f"linear regression, {database}", seconds(result.rw.execute)]
            + [f"{name}: {seconds(best)}", *at_least(best / result.rw.execute, SPEED_UPS[database])]
        )
    rw, usual = results[RETAILER].rw, results[RETAILER].peers[USUAL_PEER]
    return [
        *rows,
        ["optimize + codegen", seconds(rw.compile), "", *at_most(rw.compile, 0.5, " s")],
        ["whole process, from Parquet", seconds(rw.whole), f"{USUAL_PEER}: {seconds(usual.whole)}"]
        + at_least(usual.whole / rw.whole, 2.5),
        ["peak memory", gigabytes(rw.peak_gb), f"{USUAL_PEER}: {gigabytes(usual.peak_gb)}"]
        + at_most(rw.peak_gb, 0.6, " GB"),
        ["ten times the rows, time", seconds(rw.execute), f"1M rows: {seconds(small.execute)}"]
        + at_most(rw.execute / small.execute, 12, "×"),
        [
            "ten times the rows, memory",
            gigabytes(rw.peak_gb),
            f"1M rows: {gigabytes(small.peak_gb)}",
        ]
        + at_most(rw.peak_gb / small.peak_gb, 12, "×"),
        [f"{STEPS:,} steps", seconds(rw.execute), f"{FEW_STEPS} steps: {seconds(few.execute)}"]
        + at_most(rw.execute / few.execute, 1.5, "×"),
    ]


def tool_rows(results: dict[Database, Comparison]) -> Iterable[list[str]]:
    for database, result in results.items():
        figures = {name: (p.train, p.whole, p.peak_gb) for name, p in result.peers.items()}
        figures["rw"] = (result.rw.execute, result.rw.whole, result.rw.peak_gb)
        for tool, (train, whole, peak_gb) in figures.items():
            yield [str(database), tool, seconds(train), seconds(whole), gigabytes(peak_gb)]


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print()


def compare(rw: Path, database: Database, peers: list[str]) -> Comparison:
    result = Comparison(run_rw(rw, database, STEPS), {p: run_peer(p, database) for p in peers})
    check_agreement(database, result.rw, result.peers)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    rw = parser.parse_args().rw.resolve()

    small = compare(rw, SMALL_RETAILER, [USUAL_PEER]).rw
    few = run_rw(rw, RETAILER, FEW_STEPS)
    results = {database: compare(rw, database, PEERS) for database in SPEED_UPS}
    check_agreement(RETAILER, few, results[RETAILER].peers)

    print(f"Rows that name no data are for {RETAILER}. All results agree.\n")
    header = ["measure", "rw", "against", "result", "target", "met"]
    print_table(header, target_rows(results, small, few))
    print_table(["data", "tool", "from memory", "from Parquet", "peak memory"], tool_rows(results))


if __name__ == "__main__":
    main()
