"""The workloads: LIBSVM files in a folder, or generated ones."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_files

Array = np.ndarray[Any, Any]
Matrix = Any  # an Array or a CSR matrix

# C and gamma of the public sets that docs/performance.md describes.
PARAMETERS = {
    "svmguide1": (2, 2),
    "ijcnn1": (32, 2),
    "a9a": (32, 2**-7),
    "w8a": (8, 0.05),
    "letter": (16, 2),
    "usps": (10, 0.01),
    "skin": (10, 50),
    "cadata": (10, 8),
    "sector": (10, 1),
    "covtype-tenth": (32, 32),
    "magic": (100, 8),
    "cpusmall": (100, 2),
    "usps-bits": (8, 2**-6),
    "coats": (10, 0.02),
    "fashion": (10, 0.01),
    "covtype": (32, 32),
}


@dataclass(frozen=True)
class Workload:
    name: str
    x: Matrix
    y: Array
    test_x: Matrix
    test_y: Array
    c: float
    gamma: float

    @property
    def kind(self) -> str:
        return "svc" if np.all(self.y == np.round(self.y)) and self.name != "cpusmall" else "svr"

    @property
    def can_be_dense(self) -> bool:
        return bool(self.x.shape[1] <= 2000)

    def stored(self, dtype: Any, dense: bool) -> "Workload":
        def convert(x: Matrix) -> Matrix:
            converted = sparse.csr_matrix(x, dtype=dtype)
            return converted.toarray() if dense else converted

        return replace(self, x=convert(self.x), test_x=convert(self.test_x))

    def head(self, rows: int) -> "Workload":
        """A seeded sample of the training rows."""
        chosen = np.sort(np.random.default_rng(0).permutation(len(self.y))[:rows])
        return replace(self, x=self.x[chosen], y=self.y[chosen])

    def score(self, predicted: Array) -> float:
        """The accuracy in percent, or the mean squared error."""
        if self.kind == "svr":
            return float(np.mean((predicted - self.test_y) ** 2))
        return float(100 * np.mean(predicted == self.test_y))


@cache
def load(path: Path) -> Workload:
    """Read NAME.train and NAME.test. Sets less than a fifth full stay sparse."""
    x, y, test_x, test_y = load_svmlight_files([path, path.with_suffix(".test")])
    for part in (x, test_x):
        part.indices, part.indptr = part.indices.astype(np.int32), part.indptr.astype(np.int32)
    variance = x.multiply(x).sum() / x.shape[0] - np.square(x.mean(axis=0)).sum()
    c, gamma = PARAMETERS.get(path.stem, (10, 1 / variance))
    found = Workload(path.stem, sparse.csr_matrix(x), y, sparse.csr_matrix(test_x), test_y, c, gamma)
    return found.stored(np.float64, dense=5 * x.nnz > x.shape[0] * x.shape[1])


def generate(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    shapes = {"few": (4, 1.0, 2), "many": (100, 1.0, 5), "sparse": (300, 0.04, 2), "curve": (6, 1.0, 0)}
    for name, (cols, density, classes) in shapes.items():
        x = random.normal(size=(2 * rows, cols)) * (random.random((2 * rows, cols)) < density)
        y = np.sin(2 * x[:, 0]) + x.sum(axis=1) / np.sqrt(cols * density)
        y += 0.2 * random.normal(size=2 * rows)
        if classes:
            y = np.argsort(np.argsort(y)) * classes // len(y)
        for suffix, part in ((".train", slice(rows)), (".test", slice(rows, None))):
            path = str(folder / (name + suffix))
            dump_svmlight_file(x[part].round(5), y[part], path, zero_based=False)


@dataclass(frozen=True)
class Context:
    folder: Path
    scratch: Path
    quick: bool
    chosen: tuple[str, ...]

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.train"

    def names(self) -> list[str]:
        known = list(PARAMETERS)
        found = sorted(path.stem for path in self.folder.glob("*.train") if path.stem != "covtype")
        return sorted(found, key=lambda name: known.index(name) if name in known else len(known))

    def workloads(self, *wanted: str, kind: str = "") -> list[Workload]:
        """Those that are wanted, or if the folder has none of them, all that it has."""
        names = [name for name in wanted if self.path(name).exists()] or self.names()
        names = [name for name in names if name in self.chosen or not self.chosen]
        found = [w for w in map(load, map(self.path, names)) if kind in ("", w.kind)]
        return [w.head(2000) for w in found] if self.quick else found
