"""What export_sklearn.py writes predicts as scikit-learn does.   usage: sklearn_export.py BIN_FOLDER"""

import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC, NuSVR, OneClassSVM

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
from export_sklearn import export  # noqa: E402

PROGRAM = Path(sys.argv.pop(1)) / "rbfsvm"
X = np.random.default_rng(0).normal([0, 50, -3], [1, 20, 0.1], (200, 3))
TARGET = np.sin(2 * X[:, 0]) + X[:, 1] / 50
CLASSES = np.digitize(TARGET, [0.5, 1.3])


class Export(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scaler = StandardScaler().fit(X)
        self.scaled = self.scaler.transform(X)
        rows = (f"0 1:{a:.17g} 2:{b:.17g} 3:{c:.17g}\n" for a, b, c in X)
        (self.folder / "rows").write_text("".join(rows))

    def predict(self, stem, *options):
        files = [self.folder / "rows", f"{stem}.model", "/dev/stdout"]
        command = [PROGRAM, "predict", "-q", *options, "--range", f"{stem}.range", *files]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        return np.loadtxt(lines, comments="labels")

    def test_each_type_under_its_own_stem(self):
        jobs = [(SVC(), CLASSES), (NuSVC(nu=0.3), CLASSES), (SVR(), TARGET), (NuSVR(), TARGET)]
        jobs.append((OneClassSVM(), None))
        for k, (svm, y) in enumerate(jobs):
            export(self.scaler, svm.fit(self.scaled, y), self.folder / f"a0.{k}")
        for k, (svm, _) in enumerate(jobs):
            ours = self.predict(self.folder / f"a0.{k}")
            np.testing.assert_allclose(ours, svm.predict(self.scaled), atol=1e-9)

    def test_probabilities(self):
        # With two classes scikit-learn runs the coupling too, which stops at an error of 0.005 / 2.
        for y, error in [(CLASSES, 1e-9), (CLASSES > 0, 5e-3)]:
            svm = SVC(probability=True, random_state=0).fit(self.scaled, y)
            export(self.scaler, svm, self.folder / "p")
            ours = self.predict(self.folder / "p", "-b", "1")[:, 1:]
            np.testing.assert_allclose(ours, svm.predict_proba(self.scaled), atol=error)

    def test_refusals(self):
        plain = SVC().fit(X, CLASSES)
        for scaler, svm in [
            (self.scaler, SVC(break_ties=True).fit(X, CLASSES)),
            (self.scaler, SVC().fit(X, CLASSES.astype(str))),
            (self.scaler, SVC(kernel="precomputed").fit(X @ X.T / 1e4, CLASSES)),
            (self.scaler, LinearSVC().fit(X, CLASSES)),
            (QuantileTransformer(n_quantiles=10).fit(X), plain),
            (MinMaxScaler(clip=True).fit(X), plain),
        ]:
            with self.assertRaises((ValueError, TypeError)):
                export(scaler, svm, self.folder / "never")
        self.assertEqual(list(self.folder.glob("never*")), [])


unittest.main()
