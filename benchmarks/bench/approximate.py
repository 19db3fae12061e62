"""Feature maps against scikit-learn's."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from . import ours
from .data import Array, Context, Workload
from .exact import SCALARS, our_model
from .measure import Table, best_time, finished, timed

PEER_MAPS = {"fourier": RBFSampler, "nystroem": Nystroem}
SETS = ("a9a", "ijcnn1", "covtype-tenth")


def kernel_error(w: Workload, z: Array) -> float:
    difference = z @ z.T - rbf_kernel(w.test_x[: len(z)].astype(np.float64), gamma=w.gamma)
    return float(np.sqrt(np.mean(difference[np.triu_indices(len(z), 1)] ** 2)))


def our_run(w: Workload, kernel: str, size: int, variant: int, seed: int) -> tuple[float, float, float]:
    """Seconds to build the map and train, the accuracy, and the kernel's RMS error on test rows."""
    model = our_model(w, kernel=kernel, size=size, seed=seed, variant=variant)
    start = time.perf_counter()
    model.fit(w.x, w.y)
    seconds = time.perf_counter() - start
    rows = w.test_x[:1000]
    z = ours.numbers("bench_features", rows.shape[0] * size, model.how, ours.view(w.x), ours.view(rows))
    return seconds, w.score(model.predict(w.test_x)), kernel_error(w, z.reshape(-1, size))


def their_run(w: Workload, kernel: str, size: int, seed: int) -> tuple[float, float, float]:
    features = PEER_MAPS[kernel](gamma=w.gamma, n_components=size, random_state=seed)
    model = make_pipeline(features, LinearSVC(C=w.c, loss="hinge", tol=0.1, random_state=seed))
    start = time.perf_counter()
    model.fit(w.x, w.y)
    seconds = time.perf_counter() - start
    return seconds, w.score(model.predict(w.test_x)), kernel_error(w, features.transform(w.test_x[:1000]))


def over_seeds(run: Callable[[int], tuple[float, float, float]], context: Context) -> list[float]:
    runs = [finished(partial(run, seed)) for seed in range(1 if context.quick else 3)]
    return [float(mean) for mean in np.mean(runs, axis=0)]


def maps(context: Context) -> None:
    """Building a map and training, against RBFSampler or Nystroem and LinearSVC."""
    size = 100 if context.quick else 1000
    table = Table(
        f"Training on {size:,} features, in double",
        "Workload",
        "Map",
        "Seconds",
        "scikit-learn",
        "Speed-up",
        "Accuracy, ours / theirs",
        "Kernel error",
    )
    for w in context.workloads(*SETS, kind="svc"):
        for kernel in PEER_MAPS:
            a = over_seeds(partial(our_run, w, kernel, size, 0), context)
            b = over_seeds(partial(their_run, w, kernel, size), context)
            table.row(
                w.name,
                kernel,
                a[0],
                b[0],
                table.ratio(b[0], a[0]),
                f"{a[1]:.2f} / {b[1]:.2f}",
                f"{a[2]:.2e} / {b[2]:.2e}",
            )
    table.summary(10, 4)


def variants(context: Context) -> None:
    """The choices of landmarks and of frequencies."""
    choices = [("nystroem", k, name) for k, name in enumerate(["k-means", "uniform", "pivoted Cholesky"])]
    choices += [("fourier", k, name) for k, name in enumerate(["orthogonal", "independent"])]
    table = Table(
        "Variants with 256 features: seconds, accuracy and kernel error",
        "Workload",
        *(name for *_, name in choices),
    )
    for w in context.workloads(*SETS, "usps", kind="svc"):
        runs = (
            over_seeds(partial(our_run, w, kernel, 256, variant), context) for kernel, variant, _ in choices
        )
        table.row(w.name, *(f"{seconds:.2f}, {score:.2f}, {error:.1e}" for seconds, score, error in runs))


def transform(context: Context) -> None:
    """transform against scikit-learn's."""
    rows, size = (1000, 200) if context.quick else (10000, 1000)
    table = Table(
        f"transform of {rows:,} rows to {size:,} features: milliseconds, and speed-up",
        "d",
        "Scalar",
        *PEER_MAPS,
    )

    def own_seconds(how: ours.Recipe, x: Array) -> float:
        return float(min(ours.numbers("bench_transform", 2, how, ours.view(x))[1] for _ in range(4)))

    for d in (16, 128, 784):
        for scalar, dtype in SCALARS.items():
            x = np.random.default_rng(0).normal(size=(rows, d)).astype(dtype)
            cells = []
            for kernel, peer in PEER_MAPS.items():
                own = finished(
                    partial(
                        own_seconds,
                        ours.recipe(0.5 / d, kernel=kernel, size=size, variant=int(kernel == "nystroem")),
                        x,
                    )
                )
                theirs = timed(partial(peer(gamma=0.5 / d, n_components=size).fit(x).transform, x))
                cells.append(f"{1e3 * own:.3g} ({table.ratio(theirs, own)})")
            table.row(d, scalar, *cells)
    table.summary(2, 2)


def prediction(context: Context) -> None:
    """Small approximate models against our exact one."""
    table = Table(
        "Prediction with approximate models, in float",
        "Workload",
        "Model",
        "Accuracy",
        "Milliseconds",
        "Speed-up over exact",
    )

    def run(w: Workload, kernel: str, size: int) -> tuple[float, float]:
        model = our_model(w, kernel=kernel, size=size).fit(w.x, w.y)
        return w.score(model.predict(w.test_x)), best_time(lambda: model.predict(w.test_x))

    for w in context.workloads("a9a", kind="svc")[:1]:
        data = w.stored(np.float32, dense=False)
        score, exact = finished(partial(run, data, "exact", 0))
        table.row(w.name, "exact", f"{score:.2f}", 1e3 * exact, "")
        for kernel, size in (("fourier", 500), ("taylor", 2)):
            score, own = finished(partial(run, data, kernel, size))
            table.row(w.name, f"{kernel} {size}", f"{score:.2f}", 1e3 * own, table.ratio(exact, own))
    table.summary(10, 10)
