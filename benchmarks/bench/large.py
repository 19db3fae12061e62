"""Large data: growth with the rows, the memory budget, streaming and MPI."""

import os
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from . import ours
from .data import Context, Workload
from .exact import our_model
from .measure import PeakMemory, Table, finished


def largest(context: Context) -> Workload:
    w = max(context.workloads("covtype", kind="svc"), key=lambda w: len(w.y))
    return w.stored(np.float32, not sparse.issparse(w.x))


def run(w: Workload, **more: Any) -> tuple[float, float, str]:
    memory = PeakMemory()
    start = time.perf_counter()
    model = our_model(w, **more).fit(w.x, w.y)
    return time.perf_counter() - start, memory.mib(), f"{w.score(model.predict(w.test_x)):.3f}"


def large(context: Context) -> None:
    """The largest workload: exact, by rows, and under a budget."""
    w = largest(context)
    table = Table(
        f"{w.name}, in float",
        "Model",
        "Rows",
        "Budget, MiB",
        "Seconds",
        "Peak MiB beyond the input",
        "Accuracy",
    )
    table.row("exact", f"{len(w.y):,}", 1024, *finished(partial(run, w)))
    size = 50 if context.quick else 1000
    for kernel in ("fourier", "nystroem"):
        for part in (w.head(len(w.y) // 9), w):
            table.row(
                f"{kernel} {size}",
                f"{len(part.y):,}",
                1024,
                *finished(partial(run, part, kernel=kernel, size=size)),
            )
    for budget in (1024, 16384):
        result = finished(partial(run, w, kernel="nystroem", size=4 * size, memory_mib=budget))
        table.row(f"nystroem {4 * size}", f"{len(w.y):,}", budget, *result)


def stream(context: Context) -> None:
    """rbfsvm train --stream on generated files."""
    table = Table("Streaming 20 columns to 200 Nyström features", "Rows", "File, MiB", "Seconds", "Peak MiB")
    path = context.scratch / "stream.txt"
    for rows in (10**4, 10**5) if context.quick else (10**6, 10**7):
        ours.call("bench_generate", path, rows, 20)
        options = ["-q", "--stream", "--nystroem", "200", "-m", "256"]
        command = [str(ours.PROGRAMS / "rbfsvm"), "train", *options, str(path), str(context.scratch / "a")]
        seconds, kib = subprocess.run(
            ["time", "-f", "%e %M", *command], capture_output=True, check=True
        ).stderr.split()
        table.row(f"{rows:,}", path.stat().st_size / 2**20, float(seconds), float(kib) / 1024)
    path.unlink()


def mpi(context: Context) -> None:
    """train_mpi on 1, 2 and 3 ranks of one thread."""
    w = largest(context)
    table = Table(f"MPI: {w.name} with 300 Nyström features", "Ranks", "Objective", "Newton steps", "Seconds")
    lines = context.path(w.name).read_text().splitlines(keepends=True)
    for ranks in (1, 2, 3):
        files = [context.scratch / f"part{rank}" for rank in range(ranks)]
        for rank, file in enumerate(files):
            file.write_text("".join(lines[rank::ranks]))
        options = ["-c", str(w.c), "-g", str(w.gamma), "--features", "300"]
        command: list[str | Path] = [
            "mpirun",
            "--oversubscribe",
            "-n",
            str(ranks),
            ours.PROGRAMS / "train_mpi",
            *options,
            *files,
        ]
        printed = subprocess.check_output(
            command, env={**os.environ, "OMP_NUM_THREADS": "1"}, text=True
        ).split()
        table.row(ranks, printed[1], printed[3], float(printed[5]))
