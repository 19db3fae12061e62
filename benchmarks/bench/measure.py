"""Timing, isolation and tables."""

import ctypes
import math
import multiprocessing
import re
import signal
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path


def best_time(action: Callable[[], object], limit: float = math.inf, long: float = 1) -> float:
    """The best of a warm-up and three runs or more. A run of over `long` seconds is made once.

    Past `limit` seconds the process dies, so call it with one only under `isolated`.
    """
    times: list[float] = []
    while not times or (min(times) < long and (len(times) < 4 or sum(times) < 0.2)):
        signal.setitimer(signal.ITIMER_REAL, 0 if math.isinf(limit) else limit)
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times)


def isolated[T](work: Callable[[], T]) -> T | None:
    """Run in a fresh process, so that no contestant's threads or memory touch another's.

    The result is None if it ran out of time.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(work()))
    process.start()
    sender.close()
    try:
        result: T = receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGALRM:
            return None
        raise RuntimeError(f"a measurement failed with status {process.exitcode}") from None
    process.join()
    return result


def finished[T](work: Callable[[], T]) -> T:
    result = isolated(work)
    assert result is not None
    return result


def timed(action: Callable[[], object], limit: float = math.inf) -> float:
    """`best_time` in a fresh process, or infinity past the limit."""
    return isolated(lambda: best_time(action, limit)) or math.inf


def fastest(actions: Iterable[Callable[[], object]], limit: float = math.inf) -> float:
    """The best time of several contestants. One is stopped when it can no longer win."""
    best = math.inf
    for action in actions:
        best = min(best, timed(action, min(limit, best + 0.5)))
    return best


def resident_mib(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) / 1024


class PeakMemory:
    """The most that the process has held beyond what it held at the start."""

    def __init__(self) -> None:
        ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be used again unseen
        Path("/proc/self/clear_refs").write_text("5")
        self.start = resident_mib("VmRSS")

    def mib(self) -> float:
        return resident_mib("VmHWM") - self.start


def figure(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


class Table:
    """A Markdown table that is printed a row at a time."""

    def __init__(self, title: str, *columns: str) -> None:
        self.ratios: dict[str, list[float]] = {}
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(figure, cells)) + " |", flush=True)

    def ratio(self, theirs: float, ours: float, series: str = "Speed-up") -> str:
        self.ratios.setdefault(series, []).append(theirs / ours)
        return figure(theirs / ours) + "×"

    def summary(self, mean_target: float, least_target: float) -> None:
        for series, ratios in self.ratios.items():
            mean, least = statistics.geometric_mean(ratios), min(ratios)
            verdict = "met" if mean >= mean_target and least >= least_target else "missed"
            print(
                f"\n{series}: geometric mean {figure(mean)}×, least {figure(least)}×."
                f" The target of {mean_target:g}× and {least_target:g}× is {verdict}."
            )
