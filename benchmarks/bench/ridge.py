"""Ridge regression, the Matérn kernels, and a kernel called as a functor."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from . import ours
from .approximate import PEER_MAPS
from .data import Array, Context, Workload
from .exact import SCALARS, our_model
from .measure import PeakMemory, Table, best_time, finished, timed

LAMBDA = 0.1


def run(model: Any, w: Workload) -> tuple[float, float, Array]:
    """The seconds and MiB of a fit, and its predictions."""
    model.fit(w.x[:100], w.y[:100])
    memory = PeakMemory()
    seconds = best_time(lambda: model.fit(w.x, w.y), long=4)
    return seconds, memory.mib(), model.predict(w.test_x)


def ridge(context: Context) -> None:
    """Ridge regression against KernelRidge, and on features against Ridge."""
    whole = context.workloads("cadata", kind="svr")[0]
    whole = whole.stored(np.float64, dense=True)
    table = Table(
        f"Ridge regression on {whole.name}, in double",
        *("Rows", "Seconds", "KernelRidge", "Speed-up", "Peak MiB", "Largest difference / spread"),
    )
    for rows in sorted({min(rows, len(whole.y)) for rows in (100, 1000, 4000, len(whole.y))}):
        w = whole.head(rows)
        own = finished(partial(run, our_model(w, "ridge", ridge=LAMBDA, no_bias=1), w))
        theirs = finished(partial(run, KernelRidge(alpha=LAMBDA, kernel="rbf", gamma=w.gamma), w))
        difference = np.abs(own[2] - theirs[2]).max() / w.y.std()
        memory = f"{own[1]:.0f} / {theirs[1]:.0f}"
        table.row(f"{rows:,}", own[0], theirs[0], table.ratio(theirs[0], own[0]), memory, f"{difference:.0e}")
    table.summary(1, 1)

    size = 100 if context.quick else 1000
    table = Table(
        f"Ridge regression on {size:,} features",
        *("Map", "Seconds", "scikit-learn", "Speed-up", "Mean squared error"),
    )
    for kernel, peer in PEER_MAPS.items():
        own = finished(partial(run, our_model(whole, "ridge", ridge=LAMBDA, kernel=kernel, size=size), whole))
        steps = (peer(gamma=whole.gamma, n_components=size, random_state=0), Ridge(alpha=LAMBDA))
        theirs = finished(partial(run, make_pipeline(*steps), whole))
        errors = f"{whole.score(own[2]):.4f} / {whole.score(theirs[2]):.4f}"
        table.row(kernel, own[0], theirs[0], table.ratio(theirs[0], own[0]), errors)
    table.summary(4, 4)


def large_ridge(context: Context) -> None:
    """Ridge regression on 200,000 generated rows of 8 columns."""
    rows = 5000 if context.quick else 200_000
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (rows + 1000, 8))
    y = np.sin(3 * x[:, 0]) + x[:, 1] * x[:, 2] + x.mean(axis=1) + 0.1 * random.normal(size=len(x))
    w = Workload("generated", x[:rows], y[:rows], x[rows:], y[rows:], 1, 3 / 8)
    seconds, mib, predicted = finished(partial(run, our_model(w, "ridge", ridge=1), w))
    table = Table("Large ridge regression", "Rows", "Seconds", "Peak MiB", "Mean squared error")
    table.row(f"{rows:,}", seconds, mib, w.score(predicted))


def matern(context: Context) -> None:
    """The cost of a fit for each kernel entry, with Matérn kernels against the RBF kernel."""
    table = Table(
        "Matérn kernels, in float: nanoseconds of a fit for each entry",
        *("Workload", "RBF", "ν = 1/2", "ν = 3/2", "ν = 5/2"),
    )

    def cost(w: Workload, **more: Any) -> float:
        model = our_model(w, **more)
        x = w.x.astype(np.float32)
        seconds = best_time(lambda: model.fit(x, w.y), long=2)
        return float(1e9 * seconds / ours.numbers("bench_entries", 1, model.trained)[0])

    for w in context.workloads("svmguide1", "ijcnn1", "letter", "usps", "magic", kind="svc"):
        rbf = finished(partial(cost, w))
        own = [finished(partial(cost, w, kernel="matern", variant=twice)) for twice in (1, 3, 5)]
        table.row(w.name, rbf, *(f"{each:.3g} ({table.ratio(rbf, each)})" for each in own))
    table.summary(0.5, 0.5)


def functor(context: Context) -> None:
    """rbf(a, b) against the same written in Eigen."""
    table = Table("The RBF kernel as a functor: nanoseconds, and speed-up over Eigen", "d", *SCALARS)
    rows = 100 if context.quick else 300
    for d in (4, 22, 256):
        cells = []
        for dtype in SCALARS.values():
            x = np.random.default_rng(0).normal(size=(rows, d)).astype(dtype)
            call = partial(ours.numbers, "bench_functor", 1, ours.recipe(0.5 / d), ours.view(x))
            own, theirs = timed(partial(call, 0)), timed(partial(call, 1))
            cells.append(f"{1e9 * own / rows**2:.3g} ({table.ratio(theirs, own)})")
        table.row(d, *cells)
    table.summary(1, 1)
