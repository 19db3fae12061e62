#!/usr/bin/env bash
# Fuzzes one parser under a memory cap.   usage: run.sh BUILD_FOLDER PARSER SECONDS
set -euo pipefail
data=$(dirname "$0")/../fixtures
corpus=$1/corpus-$2
mkdir -p "$corpus"
case $2 in
  libsvm) printf '+1 qid:3 1:0.5 7:-2e3 # note\r\n-1 2:1\n' >"$corpus/seed" ;;
  csv) cp "$data/shapes.csv" "$corpus" && printf 'sep=;\nTitle\n"a";"b ""c""";label\n1,5;2;x\n3;4,25;"y"\n' >"$corpus/seed" ;;
  model) cp "$data"/*.model "$corpus" ;;
  ranges) printf 'y\n0 1\n1 3\nx\n-1 1\n1 0 4\n3 2 3\n' >"$corpus/seed" ;;
  libsvm_model)
    printf 'svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 1\ncoef0 1\nnr_class 3\ntotal_sv 3\nrho 1 0 -1\nlabel 7 2 5\n' >"$corpus/classes"
    printf 'probA -1 -1 -1\nprobB 0 0 0\nnr_sv 1 1 1\nSV\n1 2 1:1 \n-1 3 2:1 \n-2 -3 1:-1 900:1 \n' >>"$corpus/classes"
    printf 'svm_type one_class\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 1\nrho 1\nprob_density_marks 0 1 2 3 4 5 6 7 8 9\nSV\n1 1:1\n' >"$corpus/novelty"
    ;;
esac
RBFSVM_PARSER=$2 "$1/bin/fuzz_parsers" "$corpus" -max_total_time="$3" -rss_limit_mb=1024 -malloc_limit_mb=256 -timeout=10 \
  -artifact_prefix="$1/$2-" >"$1/$2.log" 2>&1 || { tail -n 40 "$1/$2.log" && exit 1; }
echo "$2: $(tail -n 1 "$1/$2.log")"
