"""Time how long rw and DuckDB take to load the same files, and print a Markdown table."""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import duckdb
from measure import BENCH, REPEATS, TOLERANCE, execute
from report import at_least, print_table, seconds

ROWS = 5_000_000
FORMATS = {"parquet": "Parquet", "csv": "CSV"}


@dataclass(frozen=True)
class Column:
    """How row `i` is generated in SQL, and a number that depends on it, in rw and in SQL."""

    value: str
    in_rw: str
    in_sql: str


def number(value: str) -> Column:
    return Column(value, "real(r.{} ?? 0)" if "null" in value else "real(r.{})", "{}")


def text(value: str) -> Column:
    cell = '(r.{} ?? "")' if "null" in value else "r.{}"
    return Column(value, f'(if {cell} > "m5" then 1 else 0)', "({} > 'm5')::int")


def moment(value: str) -> Column:
    return Column(value, "real(day(r.{}))", "day({})")


def sometimes(value: str) -> str:
    return f"if(hash(i, 'gap') % 5 = 0, null, {value})"


SMALL, LARGE = "(hash(i, 1) % 1000)::int", "(hash(i, 2) % 1000000000000)::bigint"
PRICE, FRACTION = "(hash(i, 3) % 100000) / 100", "(hash(i, 4) % 1000000007) / 1000000007"
FEW, MANY = "'m' || (hash(i, 5) % 50) || ' street'", "'m' || hash(i, 6)"
SPEECH = """'m' || (hash(i, 7) % 50) || ', the "long" one'"""
SECOND = "timestamp '2000-01-01' + to_seconds((hash(i, 8) % 1000000000)::bigint)"
DAY = "date '2000-01-01' + (hash(i, 9) % 9000)::int"
QUOTED = "quoted cells"
TABLES = {
    "numbers": [number(value) for value in (SMALL, LARGE, PRICE, FRACTION)],
    "text with few values": [text(FEW)],
    "text with many values": [text(MANY)],
    "missing values": [number(sometimes(SMALL)), number(sometimes(PRICE)), text(sometimes(FEW))],
    "timestamps": [moment(SECOND), moment(DAY)],
    QUOTED: [number(SMALL), number(PRICE), text(FEW), text(SPEECH)],
}


def file_of(table: str, ending: str) -> Path:
    """Where a table is, once it has been generated."""
    path = BENCH / "data" / f"loading-{table.replace(' ', '-')}.{ending}"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        columns = ", ".join(f"{column.value} c{at}" for at, column in enumerate(TABLES[table]))
        rows = f"select {columns} from range({ROWS}) positions(i)"
        quoting = ", force_quote *" if table == QUOTED else ""
        duckdb.execute(f"copy ({rows}) to ? (format {ending}{quoting})", [str(draft)])
        draft.rename(path)
    return path


def load_in_rw(rw: Path, path: Path, columns: list[Column]) -> tuple[float, list[float]]:
    terms = [column.in_rw.format(f"c{at}") for at, column in enumerate(columns)]
    # Reading the rows backwards is no plain scan, so the columns are held whole, as in DuckDB.
    sums = [f"real(sum({term} for i in range(n) let r = t[n - 1 - i]))" for term in terms]
    with tempfile.NamedTemporaryFile("w", suffix=".rw") as program:
        program.write(f"table t\nlet n = len(t)\n[{', '.join(sums)}]\n")
        program.flush()
        options = [f"--table=t={path}", "--format=json", "--timings"]
        runs = [execute(rw, "run", program.name, *options) for _ in range(REPEATS)]
    return min(run.phase("load") for run in runs), json.loads(runs[0].output)


def load_in_duckdb(path: Path, columns: list[Column]) -> tuple[float, list[float]]:
    sums = [f"sum({column.in_sql.format(f'c{at}')})::double" for at, column in enumerate(columns)]
    times = []
    for _ in range(REPEATS):
        with duckdb.connect() as database:
            start = perf_counter()
            database.execute(f"create table t as from read_{path.suffix[1:]}(?)", [str(path)])
            times.append(perf_counter() - start)
            result = database.execute(f"select {', '.join(sums)} from t").fetchall()[0]
    return min(times), list(result)


def compare(rw: Path, table: str, ending: str) -> list[str]:
    path = file_of(table, ending)
    own, result = load_in_rw(rw, path, TABLES[table])
    peer, expected = load_in_duckdb(path, TABLES[table])
    pairs = zip(result, expected, strict=True)
    if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in pairs):
        sys.exit(f"{path}: rw gives {result}, but DuckDB gives {expected}")
    measure = f"loading {FORMATS[ending]}, {table}, {ROWS // 10**6}M rows"
    return [measure, seconds(own), f"DuckDB: {seconds(peer)}", *at_least(peer / own, 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rw", type=Path, help="a release build of rw")
    parser.add_argument("--only", choices=FORMATS, help="one format, instead of both")
    arguments = parser.parse_args()
    rw, endings = arguments.rw.resolve(), [arguments.only] if arguments.only else FORMATS
    files = [(table, ending) for ending in endings for table in TABLES]
    rows = [
        compare(rw, table, ending) for table, ending in files if ending == "csv" or table != QUOTED
    ]
    print_table(["measure", "rw", "against", "result", "target", "met"], rows)


if __name__ == "__main__":
    main()
