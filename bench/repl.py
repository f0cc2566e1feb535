"""Time the start of rw's shell and its answers, and print the results as a Markdown table."""

import argparse
import os
import pty
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

from report import at_most, print_table

REPEATS = 21
ROWS = 1_000_000
START_MS, ANSWER_MS = 100, 50
PROMPT = b"rw> "
SMALL = "sum(i * i for i in range(100))"
COSTLY = "let slow = sum(sin(i * r.units) for r in sales for i in range(100_000))"


def until_prompt(terminal: int, after: bytes = b"") -> None:
    printed = b""
    while after not in printed or PROMPT not in printed[printed.index(after) :]:
        printed += os.read(terminal, 1 << 16)
    if b"Error" in printed:
        sys.exit(printed.decode())


@contextmanager
def shell(rw: Path, folder: Path) -> Iterator[int]:
    """The terminal of a shell that has shown its first prompt."""
    terminal, own = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "RW_CACHE": "off", "XDG_STATE_HOME": str(folder)}
    with subprocess.Popen(
        [rw], stdin=own, stdout=own, stderr=own, cwd=folder, env=environment, start_new_session=True
    ) as process:
        os.close(own)
        try:
            until_prompt(terminal)
            yield terminal
        finally:
            process.kill()
            os.close(terminal)


def start(rw: Path, folder: Path) -> float:
    began = perf_counter()
    with shell(rw, folder):
        return perf_counter() - began


def answer(terminal: int, line: str) -> float:
    began = perf_counter()
    os.write(terminal, f"{line}\r".encode())
    until_prompt(terminal, after=b"\n")
    return perf_counter() - began


def first_answer(rw: Path, folder: Path) -> float:
    with shell(rw, folder) as terminal:
        return answer(terminal, SMALL)


def row(measure: str, times: list[float], target: int) -> list[str]:
    return [measure, *at_most(statistics.median(times) * 1e3, target, " ms")]


def measure(rw: Path, folder: Path) -> Iterator[list[str]]:
    repeats = range(REPEATS)
    yield row("start", [start(rw, folder) for _ in repeats], START_MS)
    yield row("a small expression", [first_answer(rw, folder) for _ in repeats], ANSWER_MS)
    with shell(rw, folder) as terminal:
        answer(terminal, ":load sales.csv")
        answer(terminal, COSTLY)
        for name, line in [
            ("the same, after loading 1M rows and a costly definition", SMALL),
            ("the first rows of that table", "sales"),
            ("a sum over its first 100 rows", "sum(r.units for r in sales[:100])"),
        ]:
            yield row(name, [answer(terminal, line) for _ in repeats], ANSWER_MS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    rw = parser.parse_args().rw.resolve()
    draws = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        rows = (f"{draws.randrange(100)},{draws.randrange(20)}\n" for _ in range(ROWS))
        Path(folder, "sales.csv").write_text("store,units\n" + "".join(rows))
        print_table(["measure", "median", "target", "met"], list(measure(rw, Path(folder))))


if __name__ == "__main__":
    main()
