"""Reduced models against their originals, and against dlib's."""

from functools import partial

import numpy as np
from scipy import sparse

from . import ours
from .data import Array, Context, Workload
from .measure import Table, best_time, figure, finished, isolated

SETS = ("ijcnn1", "a9a", "w8a", "usps", "letter", "magic", "coats", "cadata", "cpusmall")


class Pair:
    """An exact model in float, and a reduced one with a share of its support vectors, or the usual loss."""

    def __init__(self, given: Workload, share: float) -> None:
        self.w = w = given.stored(np.float32, dense=not sparse.issparse(given.x))
        self.exact = ours.Model(ours.recipe(w.gamma, w.kind, c=w.c))
        self.fit_seconds = best_time(lambda: self.exact.fit(w.x, w.y))
        self.support = len({row for row, _, _ in self.exact.coefficients()})
        self.reduced = ours.Model(self.exact.how)
        self.resize(max(1, int(share * self.support)) if share else 0)

    def resize(self, centres: int) -> None:
        report = np.zeros(4)

        def reduce() -> None:
            arguments = (self.exact.trained, ours.view(self.w.x), self.w.y, centres, report)
            self.reduced.trained = ours.handle("bench_reduce", *arguments)

        self.seconds = best_time(reduce, long=0)
        self.centres, self.bytes, self.exact_bytes, self.bias = report

    def score(self, model: ours.Model) -> float:
        return self.w.score(model.predict(self.w.test_x))

    def prediction_seconds(self, model: ours.Model, call: str = "bench_predict") -> float:
        x = self.w.test_x
        return best_time(lambda: ours.numbers(call, x.shape[0], model.trained, ours.view(x)))

    def scores(self) -> str:
        return f"{self.score(self.reduced):.4g} / {self.score(self.exact):.4g}"

    def speed_up(self, call: str) -> str:
        return (
            figure(self.prediction_seconds(self.exact, call) / self.prediction_seconds(self.reduced, call))
            + "×"
        )


def by_dlib(
    given: Workload, terms: list[tuple[int, int, float]], bias: float, centres: int, limit: float
) -> str:
    w = given.stored(np.float64, dense=True)
    support = w.x[[row for row, _, _ in terms]]
    sizes = np.array([w.x.shape[1], len(terms), len(w.y), len(w.test_y), centres])
    signs = np.where(w.y == w.y.max(), 1.0, -1.0)
    model = (support, np.array([value for _, _, value in terms]), np.array([bias, w.gamma]))
    scores: Array = np.zeros(len(w.test_y))
    seconds = best_time(
        lambda: ours.call("dlib_reduce", sizes, *model, w.x, signs, w.test_x, scores), limit, 0
    )
    return f"{w.score(np.where(scores > 0, w.y.max(), w.y.min())):.4g} in {figure(seconds)} s"


def reduced(context: Context) -> None:
    """Models with a twentieth as many centres as support vectors."""
    sizes = ("Workload", "Centres", "Score, reduced / exact", "Seconds", "Exact fit")
    table = Table(
        "Reduced models, in float", *sizes, "File smaller", "Batch faster", "One row faster", "dlib"
    )

    def run(w: Workload) -> tuple[list[object], list[tuple[int, int, float]], float]:
        pair = Pair(w, 1 / 20)
        cells = [int(pair.centres), pair.scores(), pair.seconds, pair.fit_seconds]
        cells += [
            figure(pair.exact_bytes / pair.bytes) + "×",
            *map(pair.speed_up, ("bench_predict", "bench_predict_each")),
        ]
        return cells, pair.exact.coefficients(), pair.bias

    for w in context.workloads(*SETS):
        cells, terms, bias = finished(partial(run, w))
        centres, _, seconds = cells[:3]
        assert isinstance(centres, int) and isinstance(seconds, float)
        peer = "-"
        if len(np.unique(w.y)) == 2:
            limit = 5.5 * seconds
            peer = isolated(partial(by_dlib, w, terms, bias, centres, limit)) or f"stopped at {limit:.0f} s"
        table.row(w.name, *cells, peer)


def smallest(context: Context) -> None:
    """The models that reduce chooses by itself."""
    table = Table(
        "Within the usual loss",
        "Workload",
        "Centres",
        "KiB",
        "Exact KiB",
        "Score, reduced / exact",
        "Seconds",
    )

    def run(w: Workload) -> list[object]:
        pair = Pair(w, 0)
        return [int(pair.centres), pair.bytes / 1024, pair.exact_bytes / 1024, pair.scores(), pair.seconds]

    for w in context.workloads(*SETS):
        table.row(w.name, *finished(partial(run, w)))


def frontier(context: Context) -> None:
    """Accuracy against prediction time, on covtype or the first workload."""
    table = Table(
        "Accuracy against prediction time", "Centres", "Score", "Microseconds a row", "Seconds to make"
    )

    def run(w: Workload) -> bool:
        pair = Pair(w, 1 / 200)

        def add(centres: int, model: ours.Model, seconds: float) -> None:
            table.row(
                centres,
                f"{pair.score(model):.4g}",
                1e6 * pair.prediction_seconds(model) / len(w.test_y),
                seconds,
            )

        add(pair.support, pair.exact, pair.fit_seconds)
        add(int(pair.centres), pair.reduced, pair.seconds)
        pair.resize(max(1, pair.support // 50))
        add(int(pair.centres), pair.reduced, pair.seconds)
        return True

    finished(partial(run, context.workloads("covtype")[0]))
