"""Export a fitted scikit-learn scaler and SVM in LIBSVM's formats, which rbfsvm reads.

usage: export_sklearn.py FOLDER

Run as a program, it exports each of the five types on generated data, each with
its scores, for load_sklearn.cpp to check. Import `export` for your own models.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias, get_args

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

Scaler: TypeAlias = StandardScaler | MinMaxScaler | MaxAbsScaler | RobustScaler
Machine: TypeAlias = SVC | NuSVC | SVR | NuSVR | OneClassSVM
KINDS = [
    (SVC, "c_svc"),
    (NuSVC, "nu_svc"),
    (SVR, "epsilon_svr"),
    (NuSVR, "nu_svr"),
    (OneClassSVM, "one_class"),
]


def words(values: Iterable[float]) -> str:
    return " ".join(f"{value:.17g}" for value in values)


def kind_of(svm: Machine) -> str:
    for known, kind in KINDS:
        if isinstance(svm, known):
            return kind
    raise TypeError(f"{type(svm).__name__} is not one of scikit-learn's five kernel SVMs")


def ranges_of(scaler: Scaler) -> list[str]:
    """An affine map is defined by the values that it sends to 0 and to 1."""
    if type(scaler) not in get_args(Scaler) or getattr(scaler, "clip", False):
        raise ValueError(f"a range file holds only affine scalers that do not clip, unlike {scaler}")
    ends = scaler.inverse_transform(np.outer([0.0, 1.0], np.ones(scaler.n_features_in_))).T
    if np.any(ends[:, 1] - ends[:, 0] <= 1e-9 * np.abs(ends[:, 0])):
        raise ValueError("a column is so narrow beside its offset that a range file would lose its digits")
    return ["x", "0 1", *(f"{j} {words(pair)}" for j, pair in enumerate(ends, 1))]


def class_lines(svm: SVC | NuSVC) -> list[str]:
    labels = svm.classes_
    if labels.dtype.kind not in "biuf" or np.any(np.abs(labels.astype(float)) >= 2**31):
        raise ValueError("LIBSVM's labels are integers of 32 bits; encode the labels first")
    if svm.break_ties and len(labels) > 2:
        raise ValueError("LIBSVM's models break ties by the order of the classes; set break_ties=False")
    lines = [f"label {words(labels)}", f"nr_sv {words(svm.n_support_)}"]
    if len(svm._probA):
        lines += [f"probA {words(svm._probA)}", f"probB {words(svm._probB)}"]
    return lines


def export(scaler: Scaler, svm: Machine, stem: Path) -> None:
    """Write STEM.range and STEM.model, or raise an exception if they would not predict the same."""
    kind = kind_of(svm)
    if svm.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        raise ValueError(f"LIBSVM's format cannot hold the kernel {svm.kernel}")
    ranges = ranges_of(scaler)
    classifier = kind.endswith("svc")
    # With two classes, scikit-learn shows LIBSVM's numbers with the opposite sign.
    sign = -1 if classifier and len(svm.classes_) == 2 else 1
    coefficients = sign * sparse.csr_matrix(svm.dual_coef_).toarray().T
    lines = [
        f"svm_type {kind}",
        f"kernel_type {'polynomial' if svm.kernel == 'poly' else svm.kernel}",
        f"degree {svm.degree}\ngamma {svm._gamma:.17g}\ncoef0 {svm.coef0:.17g}",
        f"nr_class {coefficients.shape[1] + 1}\ntotal_sv {len(coefficients)}",
        f"rho {words(-sign * svm.intercept_)}",
        *(class_lines(svm) if classifier else []),
    ]
    lines.append("SV")
    for own, row in zip(coefficients, sparse.csr_matrix(svm.support_vectors_), strict=True):
        items = (f"{j + 1}:{value:.17g}" for j, value in zip(row.indices, row.data, strict=True))
        lines.append(" ".join([words(own), *items]))
    Path(f"{stem}.range").write_text("\n".join([*ranges, ""]))
    Path(f"{stem}.model").write_text("\n".join([*lines, ""]))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    x = np.random.default_rng(0).normal([0, 50, -3], [1, 20, 0.1], (300, 3))
    target = np.sin(2 * x[:, 0]) + x[:, 1] / 50
    jobs = {
        "svc": (StandardScaler(), SVC(C=10), target > 1),
        "nu_svc": (RobustScaler(), NuSVC(nu=0.3), target > 1),
        "nu_svr": (MaxAbsScaler(), NuSVR(), target),
        "svr": (MinMaxScaler(), SVR(C=10), target),
        "one_class": (StandardScaler(), OneClassSVM(nu=0.1), target),
    }
    for name, (scaler, svm, y) in jobs.items():
        scaled = scaler.fit_transform(x)
        svm.fit(scaled, y.astype(float))
        export(scaler, svm, folder / name)
        scores = svm.predict(scaled) if isinstance(svm, SVR | NuSVR) else svm.decision_function(scaled)
        np.savetxt(folder / f"{name}.csv", np.column_stack([x, scores]), delimiter=",")


if __name__ == "__main__":
    main()
