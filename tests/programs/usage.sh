#!/usr/bin/env bash
# Runs `rbfsvm` as a user would.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

echo "train and predict"
rbfsvm train -q -c 10 -g 2 circle.txt circle.model
rbfsvm predict circle.txt circle.model exact.out | has -F '(586/600)' # as svm-train and svm-predict give
[ "$(wc -l <exact.out)" = 600 ]
for options in "--nystroem 50" "--fourier 200" "--taylor 8" "--nystroem 50 --stream --scale" "-s 1 -n 0.2" "-t 1 -d 2 -r 1" \
  "--scale=standard -b 1" "--scale standard" "--format libsvm -w1 1.1 -w-1 1.2" "--type nu-svc --nu 0.2 --balanced"; do
  # shellcheck disable=SC2086
  rbfsvm train -q -c 10 -g 2 $options circle.txt other.model
  rbfsvm predict circle.txt other.model other.out | at_least 95
done
rbfsvm train -c 10 -g 2 -v 5 circle.txt | at_least 95
rbfsvm train -q -s 3 -g 2 circle.txt other.model
rbfsvm predict circle.txt other.model other.out | tail -n 1 | at_least 0.7
rbfsvm train -q -w-1 1000 -c 0.001 circle.txt other.model
rbfsvm predict -q circle.txt other.model other.out
[ "$(sort -u other.out)" = -1 ]
rbfsvm predict -q <(cat circle.txt) circle.model /dev/stdout | cmp - exact.out
printf '1 0:1 1:1 2:0\n-1 0:2 1:0 2:1\n' >gram.txt
rbfsvm train -q -t 4 gram.txt other.model
rbfsvm predict gram.txt other.model other.out | at_least 100

echo "streaming leaves no temporary file, and needs none"
streamed=(rbfsvm train -q -c 10 -g 2 --nystroem 20 --stream circle.txt)
mkdir temporary
TMPDIR=temporary "${streamed[@]}" spooled.model
rmdir temporary
TMPDIR=temporary "${streamed[@]}" other.model
cmp spooled.model other.model
(ulimit -f 10 && "${streamed[@]}" other.model)
cmp spooled.model other.model

echo "the index base stays with the model"
circle 600 0 >zero.txt
rbfsvm train -q -c 10 -g 2 zero.txt zero.model
rbfsvm predict -q zero.txt zero.model zero.out
cmp zero.out exact.out
[ "$(echo '1 1:0.1' | rbfsvm predict -q /dev/stdin zero.model /dev/stdout)" = 1 ]
refused --zero-based rbfsvm predict zero.txt circle.model zero.out
cmp zero.out exact.out

echo "CSV and tuning"
rbfsvm tune -b 1 "$shapes" shapes.model 2>/dev/null | grep Best | at_least 0.9
is_png shapes.model.png
rbfsvm predict "$shapes" shapes.model shapes.out | at_least 90
awk -F, '{ print $3 ";" $1 }' "$shapes" | rbfsvm predict /dev/stdin shapes.model unlabelled.out
cmp shapes.out unlabelled.out
rbfsvm predict -q -b 1 "$shapes" shapes.model shapes.out
[ "$(head -n 1 shapes.out)" = "labels disc ring square" ]
sed 's/disc/=1+1/' "$shapes" >formula.txt
rbfsvm train -q formula.txt other.model
rbfsvm predict -q formula.txt other.model other.csv
grep -qF "\"'=1+1\"" other.csv
# This gnuplot prints the title that the real one would draw.
mkdir spy
printf '#!/bin/sh\ntee script | %s\nsed -n "s/^set multiplot layout [0-9,]* title /print /p" script | %s 2>title\n' "$(command -v gnuplot)"{,} >spy/gnuplot
chmod +x spy/gnuplot
name='v1.2-07 `id` "é" $1@x\3.csv'
cp "$shapes" "$name"
best=$(PATH=$PWD/spy:$PATH rbfsvm tune -c 0.5,0.25 -g 1 "$name" other.model 2>/dev/null | grep Best)
[ "$(cat title)" = "$name. $best" ]
# The units of the targets change a regressor's search in nothing but its own units.
for unit in 1 1048576; do
  awk -v unit=$unit 'BEGIN { for (i = 0; i < 60; i++) printf "%.17g 1:%d\n", unit * (2 * sin(i / 5) + sin(i * i)), i }' >wave.txt
  rbfsvm tune -q -s 3 wave.txt wave.model 2>/dev/null
  rbfsvm predict -q wave.txt wave.model /dev/stdout | awk -v unit=$unit '{ printf "%.5f\n", $1 / unit }' >wave.$unit
done
cmp wave.1 wave.1048576

echo "ridge"
awk '{ $1 = sin(3 * substr($2, 3)) + substr($3, 3); print }' circle.txt >smooth.txt
for options in "--lambda 0" "--lambda 1e-3 --no-bias" "--lambda 1e-3 --nystroem 60 --stream" "--lambda 1e-3 --format libsvm" "--lambda 0 -t matern"; do
  # shellcheck disable=SC2086
  rbfsvm train -q --type ridge -g 2 $options smooth.txt other.model
  rbfsvm predict smooth.txt other.model other.out | tail -n 1 | at_least 0.999
done
rbfsvm inspect other.model | has 'matern, gamma = 2, smoothness 1.5'
rbfsvm tune --type ridge wave.txt wave.model 2>/dev/null | has 'lambda = '
is_png wave.model.png
refused '--type ridge' rbfsvm train --lambda 1 smooth.txt never.model
refused '--lambda' rbfsvm train --type ridge -c 1 smooth.txt never.model

echo "errors"
refused 'text labels' rbfsvm train --format libsvm "$shapes" never.model
refused 'both an input and the output' rbfsvm train circle.txt circle.txt
refused 'No such file' rbfsvm train circle.txt absent/never.model
refused 'no probabilities' rbfsvm predict -b 1 circle.txt circle.model never.out
refused 'line 601' rbfsvm predict <(cat circle.txt; echo '1 oops') circle.model never.out
refused 'not a key' rbfsvm predict circle.txt exact.out never.out
refused 'c must be positive' rbfsvm train -c 0 circle.txt never.model
refused 'for regression use -s 3' rbfsvm train wave.txt never.model
refused 'novel rows labelled -1' rbfsvm tune -s 2 wave.txt never.model
rbfsvm train --help | has Examples

echo "Ctrl-C"
circle 200000 1 | awk '{ $1 = NR % 2; print }' >noise.txt
status=0
timeout -s INT -k 5 0.5 rbfsvm train -c 1e4 -g 1000 noise.txt never.model || status=$?
[ $status = 124 ]
[ -z "$(find . -name 'never.*' -o -name '*.partial')" ]
