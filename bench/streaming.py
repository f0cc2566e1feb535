"""Measure the memory and time of a regression over a streamed table, and print a Markdown table."""

import argparse
from pathlib import Path

from measure import Database, run_rw
from report import at_most, print_table, seconds

DATABASE = Database("retailer", 100)
STEPS = 1000
MOST_GB = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    run = run_rw(parser.parse_args().rw.resolve(), DATABASE, STEPS)
    memory = at_most(run.peak_gb, MOST_GB, " GB")
    header = ["measure", "whole run", "peak memory", "target", "met"]
    print_table(header, [[f"{DATABASE}, from Parquet", seconds(run.whole), *memory]])


if __name__ == "__main__":
    main()
