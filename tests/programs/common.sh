# What the tests of the programs share. Each is run as: bash TEST.sh BIN_FOLDER
# shellcheck shell=bash disable=SC2034
set -euo pipefail
PATH=$(cd "$1" && pwd):$PATH
shapes=$(cd "$(dirname "$0")/.." && pwd)/fixtures/shapes.csv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed at line $LINENO" >&2' ERR
cd "$work"

# refused TEXT COMMAND...: the command fails, and says TEXT on standard error.
refused() {
  if "${@:2}" >/dev/null 2>errors; then echo "not refused: ${*:2}" >&2 && return 1; fi
  grep -qF -- "$1" errors || { cat errors >&2 && return 1; }
}
# at_least LIMIT: the first number on standard input reaches it.
at_least() { grep -oE '[0-9]+(\.[0-9]+)?' | awk -v limit="$1" 'NR == 1 { ok = $1 >= limit } END { exit !ok }'; }
# has [OPTION] TEXT: standard input has it. Unlike grep -q, this reads to the end, so the writer finishes.
has() { grep "$@" >/dev/null; }
is_png() { [ "$(head -c 4 "$1" | tail -c 3)" = PNG ]; }
# circle ROWS FIRST_INDEX: LIBSVM rows, labelled by whether they lie inside a circle.
circle() {
  awk -v rows="$1" -v base="$2" 'BEGIN { for (i = 0; i < rows; i++) { a = sin(i * 1.7); b = cos(i * 2.3)
    printf "%d %d:%.6f %d:%.6f\n", a * a + b * b < 0.9 ? 1 : -1, base, a, base + 1, b } }'
}
circle 600 1 >circle.txt
