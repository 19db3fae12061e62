#!/usr/bin/env bash
# The programs of another platform, in the folder FOREIGN and under EMULATOR, beside this one's.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"
foreign() { $EMULATOR "$FOREIGN/$1$SUFFIX" "${@:2}"; }

mkdir 'données'
cp "$shapes" 'données/形.csv'
for options in "-b 1" "--fourier 64" "--nystroem 16" "--taylor 3"; do
  # shellcheck disable=SC2086
  foreign rbfsvm train -q --scale $options 'données/形.csv' 'données/形.model'
  # shellcheck disable=SC2086
  rbfsvm train -q --scale $options "$shapes" native.model
  for model in 'données/形.model' native.model; do
    rbfsvm predict "$shapes" $model native.out | at_least 90
    foreign rbfsvm predict -q "$shapes" $model 'données/形.out'
    cmp native.out 'données/形.out'
  done
done
refused '無.csv' foreign rbfsvm train '無.csv' never.model
refused 'both an input and the output' foreign rbfsvm train circle.txt circle.txt
refused --force foreign rbfsvm train circle.txt 'données/形.csv'

# The platform may have no gnuplot, but the table comes first.
foreign compare 'données/形.csv' --seeds 1 --out 'résultats' >table 2>errors || grep -q gnuplot errors
grep -q '^exact' 'résultats/results.csv'
[ -z "$(find . -name '*.partial')" ]
echo "The programs work, and their models pass both ways"
