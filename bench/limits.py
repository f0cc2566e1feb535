"""Time the compilation of programs over a very wide table and over a join of many tables."""

import argparse
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from measure import execute
from report import print_table, seconds

COLUMNS, TABLES, ROWS = 2000, 20, 100
DESCENT = """var theta = {f: 0.0 for f in F}
for _ in range(5) {
  theta = {f: theta[f] - 1e-9 * sum((sum(theta[g] * x[g] for g in F) - x.k0) * x[f] for x in Q)
           for f in F}
}
theta"""
WIDE = {
    "sum, mean and variance": "{f: (sum(x[f] for x in Q), mean(x[f] for x in Q),"
    " variance(x[f] for x in Q)) for f in F}",
    "covariance": "let m = {f: mean(x[f] for x in Q) for f in F}\n"
    "norm([norm([sum((x[f] - m[f]) * (x[g] - m[g]) for x in Q) for g in F]) for f in F])",
    "descent": DESCENT,
    "`select`": "select(Q, F)",
    "`drop_nulls`": "table gaps\ndrop_nulls(gaps)",
    "`join`": "table keys\njoin(Q, keys)",
}
JOINED = {
    "sum": f"sum({' * '.join(f'x.v{table}' for table in range(TABLES))} for x in Q)",
    "group-by": "sum({(x.k3, x.k17): x.v1 + x.v19} for x in Q)",
    "descent": DESCENT,
}
# How many tables hang off each table.
SHAPES = {"star": TABLES, "chain": 1, "snowflake": 3}


def write_table(path: Path, keys: Iterable[int], values: Iterable[int], gaps: bool = False) -> None:
    key_names, value_names = [f"k{key}" for key in keys], [f"v{value}" for value in values]
    lines = [key_names + value_names]
    for row in range(ROWS):
        value = "" if gaps and row == 0 else str(row + 0.5)
        lines.append([str(row)] * len(key_names) + [value] * len(value_names))
    path.write_text("".join(",".join(line) + "\n" for line in lines))


def programs(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The data, the task and the text of each program. Its tables are in the folder meanwhile."""
    write_table(folder / "wide.csv", [0], range(COLUMNS))
    write_table(folder / "gaps.csv", [0], range(COLUMNS), gaps=True)
    write_table(folder / "keys.csv", [0], [COLUMNS])
    features = 'let F = [f for f in fields(Q) if starts_with(f, "v")]'
    for task, text in WIDE.items():
        yield f"{COLUMNS:,} columns", task, f"table wide\nlet Q = wide\n{features}\n{text}"
    names = [f"t{table}" for table in range(TABLES)]
    join = "".join(f"table {name}\n" for name in names) + f"let Q = join({', '.join(names)})"
    for shape, branching in SHAPES.items():
        for table, name in enumerate(names):
            children = range(TABLES)[branching * table + 1 :][:branching]
            write_table(folder / f"{name}.csv", [table, *children], [table])
        for task, text in JOINED.items():
            yield f"a {shape} of {TABLES} tables", task, f"{join}\n{features}\n{text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    rw = parser.parse_args().rw.resolve()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "main.rw"
        for data, task, text in programs(Path(folder)):
            program.write_text(text)
            options = [f"--data={folder}", "--backend=llvm", "--format=json", "--timings"]
            run = execute(rw, "run", program, *options)
            rows.append([data, task, seconds(run.phase("optimize")), seconds(run.phase("codegen"))])
    print_table(["data", "task", "optimize", "codegen"], rows)


if __name__ == "__main__":
    main()
