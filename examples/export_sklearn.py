"""Export a fitted scikit-learn scaler and SVM in LIBSVM's formats, which rbfsvm reads.

usage: export_sklearn.py FOLDER

Run as a program, it exports an SVC, an SVR and a OneClassSVM on generated data, each with
its scores, for load_sklearn.cpp to check. Import `export` for your own models.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM


def words(values: Iterable[float]) -> str:
    return " ".join(f"{value:.17g}" for value in values)


def export(scaler: StandardScaler | MinMaxScaler, svm: SVC | SVR | OneClassSVM, stem: Path) -> None:
    """Write STEM.range and STEM.model."""
    if getattr(scaler, "clip", False):
        raise ValueError("a range file cannot hold a scaler that clips")
    classifier = isinstance(svm, SVC)
    if classifier and not np.issubdtype(svm.classes_.dtype, np.number):
        raise ValueError("LIBSVM's labels are integers; encode the labels first")
    # Both scalers are affine, so the values that they send to 0 and to 1 define them.
    ends = scaler.inverse_transform(np.outer([0.0, 1.0], np.ones(scaler.n_features_in_))).T
    ranges = [f"{j} {words(pair)}" for j, pair in enumerate(ends, 1)]
    stem.with_suffix(".range").write_text("\n".join(["x", "0 1", *ranges, ""]))

    kind = "c_svc" if classifier else "epsilon_svr" if isinstance(svm, SVR) else "one_class"
    # With two classes, scikit-learn shows LIBSVM's numbers with the opposite sign.
    sign = -1 if classifier and len(svm.classes_) == 2 else 1
    coefficients = sign * sparse.csr_matrix(svm.dual_coef_).toarray().T
    lines = [
        f"svm_type {kind}",
        f"kernel_type {'polynomial' if svm.kernel == 'poly' else svm.kernel}",
        f"degree {svm.degree}\ngamma {svm._gamma:.17g}\ncoef0 {svm.coef0:.17g}",
        f"nr_class {coefficients.shape[1] + 1}\ntotal_sv {len(coefficients)}",
        f"rho {words(-sign * svm.intercept_)}",
    ]
    if classifier:
        lines += [f"label {words(svm.classes_)}", f"nr_sv {words(svm.n_support_)}"]
    lines.append("SV")
    for own, row in zip(coefficients, sparse.csr_matrix(svm.support_vectors_), strict=True):
        items = (f"{j + 1}:{value:.17g}" for j, value in zip(row.indices, row.data, strict=True))
        lines.append(" ".join([words(own), *items]))
    stem.with_suffix(".model").write_text("\n".join([*lines, ""]))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    x = np.random.default_rng(0).normal([0, 50, -3], [1, 20, 0.1], (300, 3))
    target = np.sin(2 * x[:, 0]) + x[:, 1] / 50
    jobs = {
        "svc": (StandardScaler(), SVC(C=10), target > 1),
        "svr": (MinMaxScaler(), SVR(C=10), target),
        "one_class": (StandardScaler(), OneClassSVM(nu=0.1), target),
    }
    for name, (scaler, svm, y) in jobs.items():
        scaled = scaler.fit_transform(x)
        svm.fit(scaled, y.astype(float))
        export(scaler, svm, folder / name)
        scores = svm.predict(scaled) if isinstance(svm, SVR) else svm.decision_function(scaled)
        np.savetxt(folder / f"{name}.csv", np.column_stack([x, scores]), delimiter=",")


if __name__ == "__main__":
    main()
