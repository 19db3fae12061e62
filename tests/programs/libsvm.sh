#!/usr/bin/env bash
# `rbfsvm` in the place of LIBSVM's programs.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

command -v svm-predict >/dev/null || { echo "LIBSVM's programs are not installed" && exit 77; }

# same_labels OPTION... DATA MODEL: both programs predict the same.
same_labels() {
  svm-predict -q "$@" theirs.out
  rbfsvm predict -q "$@" ours.out
  cmp <(cut -d' ' -f1 ours.out) <(cut -d' ' -f1 theirs.out)
}

echo "models pass both ways"
svm-scale -s range circle.txt >scaled.txt
for type in 0 1 2; do
  svm-train -q -s $type scaled.txt theirs.model
  svm-predict -q scaled.txt theirs.model theirs.out
  rbfsvm predict -q scaled.txt theirs.model ours.out
  cmp ours.out theirs.out
  [ $type = 2 ] || { rbfsvm predict -q --range range circle.txt theirs.model ours.out && cmp ours.out theirs.out; }
  rbfsvm train -q -s $type --format libsvm scaled.txt ours.model
  svm-predict -q scaled.txt ours.model theirs.out
  rbfsvm predict -q scaled.txt ours.model ours.out
  cmp ours.out theirs.out
done

echo "the vote, and the most probable class"
awk '{ $1 = NR % 7 < 2 ? NR % 3 + 2 : $1; print }' circle.txt >noisy.txt
svm-train -q -b 1 noisy.txt theirs.model
same_labels -b 1 noisy.txt theirs.model
tail -n +2 theirs.out | cut -d' ' -f1 >likeliest.out
same_labels noisy.txt theirs.model
if cmp -s likeliest.out theirs.out; then false; fi

echo "svm-train's arguments"
mkdir folder
cp circle.txt folder/inner.txt
for shrinking in 0 1; do
  rbfsvm train -q -h $shrinking folder/inner.txt
  rm inner.txt.model
done
rbfsvm train -q -w7 3 circle.txt ours.model 2>errors
grep -q 'no label 7' errors
(cat circle.txt; echo '5 1:3 2:3') >lone.txt
rbfsvm train -q -c 10 -v 5 lone.txt | at_least 90
rbfsvm train -q -c 10 -b 1 lone.txt ours.model
rbfsvm predict -b 1 lone.txt ours.model ours.out | at_least 90
rbfsvm train -q -t 1 -d 010 -g 0.5 --format libsvm circle.txt ours.model
grep -qx 'degree 10' ours.model
rbfsvm train -q --fourier 010 circle.txt padded.model
rbfsvm train -q --fourier 10 circle.txt ours.model
cmp padded.model ours.model

echo "a precomputed kernel's rows in any order, or some of them"
head -n 60 circle.txt | tr ':' ' ' | awk '{ y[NR] = $1; a[NR] = $3; b[NR] = $5 } END { for (i = 1; i <= NR; i++) {
  printf "%d 0:%d", y[i], i
  for (j = 1; j <= NR; j++) printf " %d:%.9f", j, exp(-(a[i] - a[j]) ^ 2 - (b[i] - b[j]) ^ 2)
  print "" } }' >gram.txt
tac gram.txt >reversed.txt
awk 'NR % 3' gram.txt >subset.txt
for rows in reversed.txt subset.txt; do
  svm-train -q -t 4 -c 10 $rows theirs.model
  svm-predict -q gram.txt theirs.model theirs.out
  rbfsvm train -q -t 4 -c 10 $rows ours.model
  rbfsvm predict -q gram.txt ours.model ours.out
  cmp ours.out theirs.out
done

echo "a range file that is wider than the model"
sed 's/$/ 3:1/; 1s/3:1/3:0/; 2s/3:1/3:2/' circle.txt >three.txt
svm-scale -s range three.txt >scaled.txt
tail -n +3 scaled.txt >narrow.txt
svm-train -q narrow.txt theirs.model
svm-predict -q scaled.txt theirs.model theirs.out
rbfsvm predict -q --range range three.txt theirs.model ours.out
cmp ours.out theirs.out

if command -v svm-grid >/dev/null && command -v python3 >/dev/null; then
  echo "grid.py"
  for extra in "" "-h 0"; do
    # shellcheck disable=SC2086
    timeout 60 python3 "$(command -v svm-grid)" -svmtrain "$(command -v rbfsvm)" -gnuplot null -out null -log2c 1,5,2 -log2g -1,1,2 $extra circle.txt |
      tail -n 1 | cut -d' ' -f3 | at_least 95
  done
fi
