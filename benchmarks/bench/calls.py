"""Single calls: small fits, one prediction, kernel matrices, readers and whole programs."""

import subprocess
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel

from . import ours
from .data import Context, Workload
from .exact import SCALARS, our_model
from .measure import Table, best_time, finished, timed


def small(context: Context) -> None:
    """Training on 50 to 1,000 rows, against svm_train."""
    sizes = (50, 200, 1000)
    table = Table(
        "Small problems, in double: milliseconds, and speed-up over svm_train",
        "Workload",
        *(f"{n} rows" for n in sizes),
    )

    def both(w: Workload) -> tuple[float, float]:
        model = our_model(w)
        rows = ours.handle("libsvm_rows", ours.view(w.x))
        own = partial(ours.call, "bench_train_and_free", model.how, ours.view(w.x), w.y)
        return best_time(own), best_time(partial(ours.call, "libsvm_train", model.how, rows, w.y))

    for w in context.workloads("svmguide1", "ijcnn1", "a9a", "letter", "usps", "sector", kind="svc"):
        times = [finished(partial(both, w.head(rows))) for rows in sizes]
        table.row(w.name, *(f"{1e3 * own:.3g} ({table.ratio(theirs, own)})" for own, theirs in times))
    table.summary(3, 1)


def one(context: Context) -> None:
    """predict_one against svm_predict, on the same model."""
    table = Table("One prediction: microseconds, and speed-up", "Workload", "svm_predict", *SCALARS)

    def all_three(w: Workload) -> list[float]:
        times = []
        rows = w.test_x[:100]
        for dtype in SCALARS.values():
            model, x = our_model(w).fit(w.x.astype(dtype), w.y), rows.astype(dtype)
            each = partial(ours.numbers, "bench_predict_each", 100, model.trained, ours.view(x))
            times.append(best_time(each))
        ours.call("bench_export", model.trained, context.scratch / "one.model")
        peer = ours.handle("libsvm_load", context.scratch / "one.model")
        theirs = partial(
            ours.numbers, "libsvm_predict_each", 100, peer, ours.handle("libsvm_rows", ours.view(rows))
        )
        assert np.allclose(theirs(), each())
        return [1e6 * seconds / rows.shape[0] for seconds in (best_time(theirs), *times)]

    for w in context.workloads():
        theirs, *own = finished(partial(all_three, w))
        cells = (f"{t:.3g} ({table.ratio(theirs, t, f'In {s}')})" for s, t in zip(SCALARS, own, strict=True))
        table.row(w.name, theirs, *cells)
    table.summary(8, 3)


def gram(context: Context) -> None:
    """Kernel matrices against scikit-learn's and oneDAL's, and against a bare matrix product."""
    from onedal.primitives import rbf_kernel as onedal_kernel

    sizes = (100, 1000) if context.quick else (100, 1000, 10000)
    table = Table(
        "gram: milliseconds, and speed-up over the faster peer",
        "d",
        "Scalar",
        *(f"{n:,} rows" for n in sizes),
    )
    shares = []

    def warm(action: Callable[[], object]) -> float:
        # The first touch of a large result's memory can take longer than filling it, so all repeat.
        return finished(partial(best_time, action, long=10))

    for d in (4, 16, 128, 784):
        for scalar, dtype in SCALARS.items():
            cells = []
            for rows in sizes:
                x, y = np.random.default_rng(0).normal(size=(2, rows, d)).astype(dtype)
                own = warm(
                    partial(ours.numbers, "bench_gram", 1, ours.recipe(0.5 / d), ours.view(x), ours.view(y))
                )
                theirs = min(warm(partial(peer, x, y, gamma=0.5 / d)) for peer in (onedal_kernel, rbf_kernel))
                cells.append(f"{1e3 * own:.3g} ({table.ratio(theirs, own)})")
            table.row(d, scalar, *cells)
            if d == 784:
                shares.append(f"{100 * warm(partial(np.matmul, x, y.T)) / own:.0f}% in {scalar}")
    table.summary(4, 2)
    print(f"\nAt d = 784, `gram` has {' and '.join(shares)} of the speed of OpenBLAS's product.")


def readers(context: Context) -> None:
    """Reading files."""
    table = Table("Reading files", "File", "Milliseconds", "Peer", "Speed-up")
    for w in context.workloads("svmguide1", "a9a", "usps", "sector", "covtype-tenth"):
        jobs = [("LIBSVM", context.path(w.name), load_svmlight_file)]
        if not sparse.issparse(w.x):
            path = context.scratch / "table.csv"
            header = ",".join([*(f"x{j}" for j in range(w.x.shape[1])), "label"])
            np.savetxt(path, np.column_stack([w.x, w.y]), "%.7g", ",", header=header, comments="")
            jobs.append(("CSV", path, partial(np.loadtxt, delimiter=",", skiprows=1)))
        for form, path, peer in jobs:
            own = timed(partial(ours.numbers, "bench_read", 1, path, int(form == "CSV")))
            theirs = timed(partial(peer, path))
            table.row(f"{w.name}, {form}", 1e3 * own, 1e3 * theirs, table.ratio(theirs, own))
    table.summary(5, 2)


def programs(context: Context) -> None:
    """Whole processes, against svm-train and svm-predict."""
    table = Table("Whole programs", "Workload", "Command", "Seconds", "LIBSVM", "Speed-up")
    program, scratch = ours.PROGRAMS / "rbfsvm", context.scratch
    for w in context.workloads("svmguide1", "ijcnn1", "w8a", "letter", "usps", "skin", "cadata"):
        data = context.path(w.name)
        options = ["-q", "-s", str(ours.TYPES.index(w.kind)), "-c", str(w.c), "-g", str(w.gamma)]
        test = ["-q", data.with_suffix(".test")]
        commands = {
            "train": ([*options, data, scratch / "a"], [*options, "-m", "4000", data, scratch / "b"]),
            "predict": ([*test, scratch / "a", scratch / "out"], [*test, scratch / "b", scratch / "out"]),
        }
        for name, (mine, peers) in commands.items():
            own = best_time(partial(subprocess.check_call, [str(part) for part in (program, name, *mine)]))
            theirs = best_time(
                partial(subprocess.check_call, [str(part) for part in (f"svm-{name}", *peers)])
            )
            table.row(w.name, name, own, theirs, table.ratio(theirs, own))
    table.summary(10, 2)
