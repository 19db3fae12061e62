#!/usr/bin/env bash
# A program that only loads a model and predicts takes no solver from rbfsvm::compiled.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

solver_symbols() { nm -C "$(command -v "$1")" | grep -cE 'smo<|newton_solver|exact_solver' || true; }
[ "$(solver_symbols quickstart)" -gt 0 ]
[ "$(solver_symbols load_sklearn)" = 0 ]
