"""The exact kernel against oneDAL and LIBSVM."""

import math
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn import svm as libsvm
from sklearn.model_selection import GridSearchCV
from sklearnex import svm as onedal

from . import kkt, ours
from .data import Context, Workload
from .measure import PeakMemory, Table, best_time, fastest, figure, finished, isolated, timed

SCALARS = {"float": np.float32, "double": np.float64}
PEER_CLASSES = {"svc": "SVC", "nu-svc": "NuSVC", "one-class": "OneClassSVM", "svr": "SVR", "nu-svr": "NuSVR"}


@dataclass
class Result:
    who: str
    train: float
    predict: float
    score: float
    mib: float
    gap: float
    objective: float

    def shown_score(self) -> str:
        return f"{self.score:.4f}" if self.score < 1 else f"{self.score:.3f}"


def our_model(w: Workload, kind: str = "", **more: Any) -> ours.Model:
    return ours.Model(ours.recipe(w.gamma, kind or w.kind, c=w.c, **more))


def peer_model(library: Any, w: Workload, kind: str = "", **more: Any) -> Any:
    kind = kind or w.kind
    cost = {} if kind in ("nu-svc", "one-class") else {"C": w.c}
    return getattr(library, PEER_CLASSES[kind])(gamma=w.gamma, cache_size=4000, **cost, **more)


def contest(who: str, model: Any, w: Workload, limit: float = math.inf) -> Result:
    small = w.head(300)
    model.fit(small.x, small.y).predict(small.x)  # starts the threads and loads the code
    memory = PeakMemory()
    train = best_time(lambda: model.fit(w.x, w.y), limit)
    mib = memory.mib()
    predict = best_time(lambda: model.predict(w.test_x))
    return Result(who, train, predict, w.score(model.predict(w.test_x)), mib, *kkt.certify(model, w))


def storages(w: Workload, scalar: str) -> Iterator[Workload]:
    if w.can_be_dense:
        yield w.stored(SCALARS[scalar], dense=True)
    if sparse.issparse(w.x):
        yield w.stored(SCALARS[scalar], dense=False)


def peer_results(w: Workload, reference: float) -> dict[str, list[Result]]:
    """For each scalar, the peers that finish in time and within 0.1 points of the certified score."""
    found: dict[str, list[Result]] = {"float": [], "double": []}
    entrants = [
        (onedal, "oneDAL", ["float"]),
        (onedal, "oneDAL", ["double"]),
        (libsvm, "LIBSVM", list(found)),
    ]
    for library, who, scalars in entrants:
        for data in storages(w, scalars[-1]):
            limit = max(min((r.train for r in found[s]), default=math.inf) for s in scalars) + 0.5
            result = isolated(partial(contest, who, peer_model(library, w), data, limit))
            if result and abs(result.score - reference) <= (0.1 if w.kind == "svc" else 1e-3 * reference):
                for scalar in scalars:
                    found[scalar].append(result)
    return found


def training(context: Context) -> None:
    """Exact training and batch prediction, with memory, accuracy and the KKT gap."""
    table = Table(
        "Exact training",
        "Workload",
        "Scalar",
        "Seconds",
        "Fastest peer",
        "Seconds",
        "Speed-up",
        "Score, ours / theirs",
        "KKT gap",
        "Peak MiB",
        "Our objective",
    )
    predictions = []
    for w in context.workloads():
        mine = {
            scalar: finished(
                partial(contest, "rbfsvm", our_model(w), w.stored(dtype, not sparse.issparse(w.x)))
            )
            for scalar, dtype in SCALARS.items()
        }
        for scalar, peers in peer_results(w, mine["double"].score).items():
            a, b = mine[scalar], min(peers, key=lambda r: r.train)
            table.row(
                w.name,
                scalar,
                a.train,
                b.who,
                b.train,
                table.ratio(b.train, a.train, f"In {scalar}"),
                f"{a.shown_score()} / {b.shown_score()}",
                f"{a.gap:.1e} / {b.gap:.1e}",
                f"{a.mib:.0f} / {b.mib:.0f}",
                f"{a.objective:.3f}",
            )
            predictions.append((w.name, scalar, a.predict, min(r.predict for r in peers)))
    table.summary(8, 2)
    chart([name for name, *_ in predictions[::2]], table.ratios)
    table = Table("Batch prediction", "Workload", "Scalar", "Milliseconds", "Fastest peer", "Speed-up")
    for name, scalar, own, theirs in predictions:
        table.row(name, scalar, 1e3 * own, 1e3 * theirs, table.ratio(theirs, own, f"In {scalar}"))
    table.summary(6, 1.3)


def chart(names: list[str], ratios: dict[str, list[float]]) -> None:
    def text(name: str) -> str:
        return '"' + "".join(f"\\{byte:03o}" for byte in name.encode()) + '"'

    rows = "\n".join(f"{a} {b}" for a, b in zip(*ratios.values(), strict=True))
    script = f"""set terminal pngcairo noenhanced size 1000,440 font 'sans,11'
$ratios << END\n{rows}\nEND
set xtics scale 0 rotate by -20 ({", ".join(f"{text(name)} {k}" for k, name in enumerate(names))})
set style data histograms; set style fill solid; set grid ytics; set yrange [0:]; set key top left
set ylabel 'training speed, times the fastest peer'
plot $ratios using 1 title 'float' lc rgb '#0072b2', '' using 2 title 'double' lc rgb '#e69f00', \\
  1 dt 2 lc rgb 'black' title 'fastest peer'"""
    picture = subprocess.run(["gnuplot"], input=script.encode(), capture_output=True, check=True)
    (ours.PROGRAMS.parent / "training.png").write_bytes(picture.stdout)


def peer_fits(w: Workload, kind: str = "", **more: Any) -> list[Callable[[], object]]:
    dense = w.stored(np.float64, w.can_be_dense)
    libraries = [libsvm] if kind == "one-class" else [onedal, libsvm]
    return [partial(peer_model(library, w, kind, **more).fit, dense.x, w.y) for library in libraries]


def types(context: Context) -> None:
    """The other SVM types, and calibration."""
    table = Table("Other types, in double", "Work", "Workload", "Seconds", "Fastest peer", "Speed-up")
    classes = context.workloads("svmguide1", "ijcnn1", "usps", kind="svc")
    jobs = [(kind, w) for kind in ("nu-svc", "one-class", "calibration") for w in classes]
    for name, w in jobs + [("nu-svr", w) for w in context.workloads("cadata", kind="svr")]:
        if name == "calibration":
            model, peers = our_model(w, calibrate=1), peer_fits(w, probability=True)
        else:
            nu = 0.5 if name == "nu-svr" else 0.1
            model, peers = our_model(w, name, nu=nu), peer_fits(w, name, nu=nu)
        own, theirs = timed(partial(model.fit, w.x, w.y)), fastest(peers)
        table.row(name, w.name, own, theirs, table.ratio(theirs, own))
    table.summary(5, 2)


def untuned(context: Context) -> None:
    """Parameters and data far from the tuned ones."""
    table = Table("Away from the tuned parameters, in double", "Case", "Seconds", "Fastest peer", "Speed-up")
    random = np.random.default_rng(0)
    for w in (w.head(6000) for w in context.workloads("ijcnn1", "a9a", "usps", kind="svc")):
        dense = w.stored(np.float64, dense=True).x if w.can_be_dense else w.x
        cases = {f"C = {c:g}": replace(w, c=c) for c in (0.01, 1e4)}
        cases |= {f"γ × {factor:g}": replace(w, gamma=w.gamma * factor) for factor in (0.01, 100)}
        rare = (w.y == w.y.max()) & (random.random(len(w.y)) < 60 / np.sum(w.y == w.y.max()))
        cases["1% positive"] = replace(w, y=rare.astype(float))
        if w.can_be_dense:
            units = 10 ** random.uniform(-1, 3, dense.shape[1])
            cases["unscaled"] = replace(w, x=(dense + 1) * units, gamma=1 / dense.shape[1])
            order = np.argsort(np.argsort(dense @ random.normal(size=dense.shape[1])))
            cases["100 classes"] = replace(w, y=(order * 100 // len(order)).astype(float))
        for name, case in cases.items():
            own = timed(partial(our_model(case).fit, case.x, case.y))
            theirs = fastest(reversed(peer_fits(case)))
            table.row(f"{w.name}, {name}", own, theirs, table.ratio(theirs, own))
    table.summary(1, 1)


def lambdas(context: Context) -> None:
    """The RBF kernel written as a lambda."""
    table = Table("The kernel as a lambda, in double", "Workload", "Seconds", "LIBSVM", "Speed-up")
    for w in context.workloads("svmguide1", "ijcnn1", "letter", "usps", "skin", kind="svc"):
        dense = w.stored(np.float64, dense=True)
        own = timed(partial(our_model(w, kernel="lambda").fit, dense.x, w.y))
        theirs = timed(peer_fits(w)[-1])
        table.row(w.name, own, theirs, table.ratio(theirs, own))
    table.summary(1.3, 1.3)


def threads(context: Context) -> None:
    """Two threads against one."""
    table = Table("Two threads against one, in float", "Workload", "One thread", "Two", "Speed-up")
    for w in context.workloads("ijcnn1", "a9a", "w8a", "magic", "covtype-tenth", kind="svc"):
        x = w.x.astype(np.float32)
        one, two = (timed(partial(our_model(w, threads=count).fit, x, w.y)) for count in (1, 2))
        table.row(w.name, one, two, table.ratio(one, two))
    table.summary(1.75, 1.5)


def products(context: Context) -> None:
    """A fit's time in products of the kernel matrix with its coefficients, and a process's first fit."""
    table = Table(
        "A fit, in float",
        *("Workload", "Seconds", "One product", "Products", "First call, by columns"),
    )

    def run(w: Workload) -> tuple[float, float]:
        model = our_model(w)
        return best_time(lambda: model.fit(w.x, w.y), long=3), best_time(lambda: model.predict(w.x))

    def first(w: Workload) -> float:
        x = w.x if sparse.issparse(w.x) else np.asfortranarray(w.x)
        name = "bench_train_and_free" if sparse.issparse(x) else "bench_train_on_columns"
        return best_time(partial(ours.call, name, our_model(w).how, ours.view(x), w.y), long=0)

    for given in context.workloads():
        if given.kind == "svr" or len(np.unique(given.y)) == 2:
            w = given.stored(np.float32, dense=not sparse.issparse(given.x))
            fit, product = finished(partial(run, w))
            table.ratio(product, fit, "A product's share")
            table.row(w.name, fit, product, fit / product, finished(partial(first, w)))
    table.summary(1 / 4, 0)


def search(context: Context) -> None:
    """A 5-fold search over 110 cells."""
    table = Table(
        "Grid search", "Workload", "Seconds", "GridSearchCV", "Speed-up", "Best accuracy, ours / theirs"
    )
    grid = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}

    def own_search(w: Workload) -> tuple[float, float]:
        best = np.zeros(3)
        return best_time(lambda: ours.call("bench_search", ours.view(w.x), w.y, 0, best)), best[0]

    def their_search(w: Workload) -> tuple[float, float]:
        with joblib.parallel_config("multiprocessing"):
            model = GridSearchCV(libsvm.SVC(), grid, n_jobs=2)
            return best_time(lambda: model.fit(w.x, w.y)), model.best_score_

    for w in context.workloads("svmguide1", "letter", kind="svc")[: 1 if context.quick else None]:
        part = w.head(200 if context.quick else 3000 if len(w.y) > 4000 else 4000).stored(
            np.float64, dense=True
        )
        (own, a), (theirs, b) = finished(partial(own_search, part)), finished(partial(their_search, part))
        table.row(w.name, own, theirs, table.ratio(theirs, own), f"{figure(100 * a)} / {figure(100 * b)}")
    table.summary(15, 15)


def stages(context: Context) -> None:
    """The staged search against the full grid, on 5,000 rows and on all."""
    table = Table("Staged search", "Workload", "Rows", "Seconds", "Full grid", "Speed-up", "Test accuracy")

    def run(w: Workload, staged: int) -> tuple[float, float]:
        best = np.zeros(3)
        seconds = best_time(lambda: ours.call("bench_search", ours.view(w.x), w.y, staged, best))
        model = ours.Model(ours.recipe(best[2], c=best[1])).fit(w.x, w.y)
        return seconds, w.score(model.predict(w.test_x))

    sampled = context.workloads(
        "magic", "ijcnn1", "letter", "a9a", "w8a", "skin", "covtype-tenth", kind="svc"
    )
    whole = [] if context.quick else context.workloads("magic", "ijcnn1", kind="svc")
    for w in [w.head(500 if context.quick else 5000) for w in sampled] + whole:
        part = w.stored(np.float32, dense=not sparse.issparse(w.x))
        (own, a), (full, b) = finished(partial(run, part, 1)), finished(partial(run, part, 0))
        table.row(w.name, len(w.y), own, full, table.ratio(full, own), f"{a:.2f} / {b:.2f}")
    table.summary(4, 1)
