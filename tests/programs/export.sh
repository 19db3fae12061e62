#!/usr/bin/env bash
# Reduces models, exports every kind to C, and runs that beside the library.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

cat >main.c <<'END'
#include "it.h"
#include <stdio.h>
int main(void) {
  static it_input x[it_FEATURES];
  double value = 0;
  for (long c = 0; scanf("%lf", &value) == 1; c %= it_FEATURES) {
    x[c++] = (it_input)value;
    if (c < it_FEATURES) continue;
    printf("%.9g", (double)it_predict(x));
#ifdef CALIBRATED
    it_real p[it_CLASSES];
    it_probabilities(x, p);
    for (int k = 0; k < it_CLASSES; ++k) printf(" %.9g", (double)p[k]);
#endif
    putchar('\n');
  }
  return !it_self_test();
}
END
strict=(-pedantic -Wall -Wextra -Wconversion -Wshadow -Werror)

# agrees DATA MODEL [-b 1]: the C gives the library's answers on all rows, but for one that is on a boundary.
agrees() {
  rbfsvm export --name it "$2" it.h >said
  rbfsvm predict -q "${@:3}" "$1" "$2" - | grep -v labels >library.out
  if [ "$(head -c 8 "$2" | tr -d '\0')" = svm_type ]; then # such a model predicts by its vote
    rbfsvm predict -q "$1" "$2" - | paste - <(cut -d ' ' -f 2- library.out) >votes.out && mv votes.out library.out
  fi
  cc -std=c99 "${strict[@]}" ${3:+-DCALIBRATED} main.c -o it -lm
  for compiler in clang-22 arm-none-eabi-gcc; do
    if command -v $compiler >/dev/null; then $compiler -std=c99 "${strict[@]}" -Wdouble-promotion -O2 -fsyntax-only -x c <(echo '#include "it.h"') -I.; fi
  done
  awk -v width="$(sed -n 's/^#define it_FEATURES //p' it.h)" '{ delete x; for (k = 2; k <= NF; k++) { split($k, cell, ":"); x[cell[1]] = cell[2] }
    for (c = 1; c <= width; c++) printf "%s ", c in x ? x[c] : 0; print "" }' "$1" | ./it >c.out
  [ "$(wc -l <c.out)" = "$(wc -l <"$1")" ]
  paste c.out library.out | awk '{ for (k = 1; k <= NF / 2; k++) if (($k - $(k + NF / 2)) ^ 2 > 1e-5) { wrong++; break } } END { exit wrong > 1 }'
}

awk '{ $1 = int(2 * (substr($2, 3) ^ 2 + substr($3, 3) ^ 2)) * 3 - 5; print }' circle.txt | sort -n >rings.txt
awk '{ $1 = sin(3 * substr($2, 3)) + substr($3, 3); print }' circle.txt >wave.txt
awk '{ print $0, 3 + NR % 40 ":1", 43 + NR * 7 % 300 ":0.5" }' rings.txt >sparse.txt
head -n 80 circle.txt | awk '{ y[NR] = $1; a[NR] = substr($2, 3) } END { for (i = 1; i <= NR; i++) { printf "%d", y[i]
  for (j = 1; j <= NR; j++) printf " %d:%.9f", j, exp(-(a[i] - a[j]) ^ 2); print "" } }' >gram.txt
while read -r data options; do
  echo "$data $options"
  # shellcheck disable=SC2086
  rbfsvm train -q $options "$data" it.model 2>/dev/null
  if [[ $options == *"-b 1"* ]]; then agrees "$data" it.model -b 1; else agrees "$data" it.model; fi
done <<END
circle.txt -b 1 --scale
rings.txt -g 2
rings.txt -b 1 -s 1 -n 0.1
rings.txt -b 1 --format libsvm
rings.txt -t 0
rings.txt -t 1 -r 1
rings.txt -t 3 -g 0.1
rings.txt --taylor 3
rings.txt --taylor 40
rings.txt --fourier 33 --scale standard
rings.txt --nystroem 20
rings.txt --reduced 10 -b 1
wave.txt -s 3
wave.txt -s 4 --fourier 64
wave.txt --type ridge --lambda 0.01 --scale
wave.txt --type ridge --lambda 0 -t matern --smoothness 2.5
wave.txt --type ridge -t matern --fourier 65
wave.txt --type ridge --reduced 12
rings.txt -t matern
sparse.txt -t matern --smoothness 0.5
circle.txt -s 2 -n 0.1
sparse.txt -g 0.3 -c 10
sparse.txt -g 0.1 --taylor 1
END
sed 's/^[^ ]*/& 0:1/' gram.txt | awk '{ $2 = "0:" NR; print }' >numbered.txt
rbfsvm train -q -t 4 numbered.txt it.model
rbfsvm export --name it it.model it.h >said
cc -std=c99 "${strict[@]}" main.c -o it -lm
sed 's/^[^ ]*//; s/[0-9]*://g' gram.txt | ./it | cmp - <(rbfsvm predict -q numbered.txt it.model -)

echo "reduce, and a calibrated result"
rbfsvm train -q -b 1 -g 2 -c 10 rings.txt large.model
rbfsvm reduce --max-bytes 1KiB rings.txt large.model small.model | has 'centres in'
[ "$(wc -c <small.model)" -le 1024 ]
rbfsvm predict rings.txt small.model small.out | at_least 95
agrees rings.txt small.model -b 1
grep -q 'computes in float' it.h
c++ -fno-exceptions "${strict[@]}" -fsyntax-only -x c++ main.c
rbfsvm reduce rings.txt large.model small.model | has 'held-out rows'
refused --max-bytes rbfsvm reduce --max-bytes 50 rings.txt large.model never.model
refused --force rbfsvm export large.model rings.txt

echo "double where float would not do"
rbfsvm train -q -s 3 -c 1e7 -p 0.001 -g 0.01 wave.txt it.model
agrees wave.txt it.model
grep -q 'computes in double' said
awk '{ printf "%s 1:%.6f %s\n", $1, substr($2, 3) + 1.7e9, $3 }' circle.txt >times.txt
rbfsvm train -q times.txt it.model
agrees times.txt it.model
grep -q 'const double' said

echo "the self-test notices a changed table"
sed -i '/it_biases\[\]/{n;s/.*/77};/}' it.h
cc main.c -o it -lm
if ./it </dev/null; then false; fi

echo "names stay text"
odd='*/ "é" \ ??/ %s @$'
sed "1s|^[a-z]*|a */ #error|; s|disc|$(printf %s "$odd" | sed 's/\\/\\\\/')|" "$shapes" >odd.csv
rbfsvm train -q odd.csv it.model
rbfsvm export --name it it.model it.h >said
printf '#include "it.h"\n#include <stdio.h>\nint main(void) { puts(it_label_name(0)); }\n' | cc -std=c99 "${strict[@]}" -x c - -o it -lm
[ "$(./it)" = "$odd" ]
refused letter rbfsvm export --name 'a b' it.model never.h
