"""Run rw and its peers, each in a process of its own, and check that they agree."""

import json
import math
import os
import select
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np

BENCH = Path(__file__).parent
REPEATS = 3
TOLERANCE = 1e-7
# Where these are set, they keep NumPy from its fastest kernels.
SLOWING_VARIABLES = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


@dataclass(frozen=True)
class Database:
    dataset: str
    millions: float
    shuffled: bool = False

    def __str__(self) -> str:
        return f"{self.dataset} {self.millions:g}M{', shuffled' if self.shuffled else ''}"

    def folder(self) -> Path:
        """Where its tables are, once they have been generated."""
        folder = BENCH / "data" / str(self).replace(",", "").replace(" ", "-")
        if not folder.exists():
            # An interrupted generator must leave nothing that passes for a database.
            draft = folder.with_name(f"{folder.name}.draft")
            options = [f"--rows={self.millions * 1e6:.0f}", *(["--shuffle"] * self.shuffled)]
            execute(sys.executable, BENCH / "generate.py", self.dataset, draft, *options)
            draft.rename(folder)
        return folder


@dataclass(frozen=True)
class Process:
    output: str
    errors: str
    seconds: float
    peak_gb: float

    def phase(self, name: str) -> float:
        """The seconds that `rw run --timings` gives for a phase."""
        return float(json.loads(self.errors.splitlines()[-1])[name])


@dataclass(frozen=True)
class PeerRun:
    """The fields that peers.py prints, and its peak memory."""

    train: float
    whole: float
    rmse: float
    peak_gb: float
    columns: list[str] | None = None
    gram: list[list[float]] | None = None


@dataclass(frozen=True)
class RwRun:
    """The least of each time, and the most memory, in a few runs."""

    steps: int
    theta: dict[str, float]
    compile: float
    execute: float
    whole: float
    peak_gb: float


def execute(*command: str | Path, limit: float | None = None) -> Process:
    """Raises TimeoutError if the process takes more seconds than the limit."""
    environment = {name: os.environ[name] for name in os.environ.keys() - SLOWING_VARIABLES}
    # Every run must pay for compiling.
    environment["RW_CACHE"] = "off"
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        with os.fdopen(os.pidfd_open(child.pid)) as ending:
            if not select.select([ending], [], [], limit)[0]:
                child.kill()
                child.wait()
                raise TimeoutError
        _, status, usage = os.wait4(child.pid, 0)
        seconds = perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(
                f"{' '.join(map(str, command))} ended with {child.returncode}:\n{errors.read()}"
            )
        return Process(output.read(), errors.read(), seconds, usage.ru_maxrss * 1024 / 1e9)


def run_peer(peer: str, database: Database) -> PeerRun:
    print(f"{database}: {peer}", file=sys.stderr)
    process = execute(sys.executable, BENCH / "peers.py", peer, database.dataset, database.folder())
    return PeerRun(**json.loads(process.output), peak_gb=process.peak_gb)


def run_rw(rw: Path, database: Database, steps: int) -> RwRun:
    print(f"{database}: rw, {steps} steps", file=sys.stderr)
    program = BENCH / "programs" / f"{database.dataset}_descent.rw"
    options = [f"--data={database.folder()}", f"--set=steps={steps}", "--format=json", "--timings"]
    runs = [execute(rw, "run", program, *options) for _ in range(REPEATS)]
    return RwRun(
        steps=steps,
        theta=json.loads(runs[0].output),
        compile=min(run.phase("optimize") + run.phase("codegen") for run in runs),
        execute=min(run.phase("execute") for run in runs),
        whole=min(run.seconds for run in runs),
        peak_gb=max(run.peak_gb for run in runs),
    )


def descend(columns: list[str], gram: list[list[float]], steps: int) -> dict[str, float]:
    """The steps of the rw programs, taken on a Gram matrix whose second column is the label."""
    rows = np.delete(gram, 1, axis=0)
    xx, xy = np.delete(rows, 1, axis=1), rows[:, 1]
    rate = 1 / (len(xx) * np.diag(xx))
    theta = np.zeros(len(xx))
    for _ in range(steps):
        theta = theta - rate * (xx @ theta - xy)
    return dict(zip([columns[0], *columns[2:]], theta.tolist(), strict=True))


def check_agreement(database: Database, rw: RwRun, peers: dict[str, PeerRun]) -> None:
    """The peers solve exactly, so they must agree on the error, and rw with each Gram matrix."""
    least_error = min(peer.rmse for peer in peers.values())
    for name, peer in peers.items():
        if not math.isclose(peer.rmse, least_error, rel_tol=TOLERANCE):
            sys.exit(f"{database}: {name} has an RMSE of {peer.rmse}, against {least_error}")
        if peer.columns is None or peer.gram is None:
            continue
        theta = descend(peer.columns, peer.gram, rw.steps)
        if theta.keys() != rw.theta.keys() or not all(
            math.isclose(weight, float(rw.theta[feature]), rel_tol=TOLERANCE)
            for feature, weight in theta.items()
        ):
            sys.exit(f"{database}: rw gives {rw.theta}, but {name} gives {theta}")
