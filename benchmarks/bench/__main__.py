"""Times rbfsvm beside its peers and prints Markdown tables. Start it with benchmarks/run."""

import argparse
import tempfile
import warnings
from pathlib import Path

from . import approximate, calls, exact, large, reduced, ridge
from .data import Context, generate

ALL = [
    *(exact.training, exact.types, exact.untuned, exact.lambdas, exact.threads),
    *(exact.products, exact.search, exact.stages),
    *(calls.small, calls.one, calls.gram, calls.readers, calls.programs),
    *(approximate.maps, approximate.variants, approximate.transform, approximate.prediction),
    *(reduced.reduced, reduced.smallest, reduced.frontier),
    *(ridge.ridge, ridge.large_ridge, ridge.matern, ridge.functor),
    *(large.large, large.stream, large.mpi),
]
SUITES = {suite.__name__: suite for suite in ALL}


def main() -> None:
    listing = "\n".join(f"  {name:11} {suite.__doc__}" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        "benchmarks/run",
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("folder", nargs="?", type=Path, help="of NAME.train and NAME.test in LIBSVM format")
    parser.add_argument("--quick", action="store_true", help="at most 2,000 rows, and small sizes")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, metavar="SUITE")
    parser.add_argument("--sets", nargs="+", default=[], metavar="NAME", help="only these of the folder")
    parser.add_argument("--avx2", action="store_true", help="hold rbfsvm, MKL, OpenBLAS and NumPy to AVX2")
    given = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers' notices would break up the tables
    with tempfile.TemporaryDirectory() as scratch:
        context = Context(given.folder or Path(scratch), Path(scratch), given.quick, tuple(given.sets))
        if not given.folder:
            generate(context.folder, 1000 if given.quick else 10000)
        if not context.names():
            parser.error(f"{context.folder} has no NAME.train file")
        for name in given.only:
            SUITES[name](context)


main()
