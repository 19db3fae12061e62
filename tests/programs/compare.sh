#!/usr/bin/env bash
# Runs `compare` as a user would.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

echo "the generated problem"
compare --out demo >table 2>/dev/null
[ "$(head -n 1 demo/results.csv)" = kernel,features,kernel_rmse,accuracy,agreement,train_seconds,predict_seconds,model_bytes,operations,standard_error ]
grep '^exact' demo/results.csv | cut -d, -f4 | at_least 0.9
grep '^fourier,1024' demo/results.csv | cut -d, -f5 | at_least 0.97
[ "$(grep '^baseline' demo/results.csv | cut -d, -f4)" = 0.5 ]
grep '^reduced,64' demo/results.csv | cut -d, -f4 | at_least 0.97
for picture in error accuracy time cost boundaries; do is_png demo/$picture.png; done
eval "$(tail -n 1 table)" >/dev/null
rbfsvm predict demo/spirals.csv demo/recommended.model demo.out | at_least 90

echo "odd names stay text"
odd="it's \`touch pwned\` \$(touch pwned) \"@x_1^2\".csv"
sed "1s/^[a-z]*/\`touch pwned\`/; s/disc/\`touch pwned\`/" "$shapes" >"$odd"
compare "$odd" --out "|odd 'folder'" --seeds 1 --exact-rows 20 --label-column 2 --header >table 2>/dev/null
grep -q 'subsample of 20' table
grep -q 'cross-validated in five folds' table
is_png "|odd 'folder'/boundaries.png"
eval "$(tail -n 1 table)" >/dev/null
[ -s "|odd 'folder'/recommended.model" ]
[ ! -e pwned ]

echo "the recommended command trains the model of the table, and the advice repeats"
awk '{ sub(/^1:/, "", $2); sub(/^2:/, "", $3); print $1, "1:" 100 * $2, "2:" $3 + 7 }' circle.txt >wide.txt
head -n 400 wide.txt >wide.train
tail -n 200 wide.txt >wide.test
for width in "" "--scale -g 1 -c 1"; do
  # shellcheck disable=SC2086
  for threads in 1 2; do compare wide.train wide.test --seeds 1 --threads $threads $width 2>/dev/null | tail -n 2 >advice.$threads; done
  cmp advice.1 advice.2
  eval "$(tail -n 1 advice.1)" >/dev/null
  name=$(sed -nE '1s/^Recommendation: ([a-z]+)(, degree [0-9]+)?(, ([0-9]+) [a-z]+)?.*/\1,\4/p' advice.1 | sed 's/,$/,0/')
  right=$(rbfsvm predict wide.test compare-results/recommended.model wide.out | sed 's/.*(\([0-9]*\)\/.*/\1/')
  grep -m 1 "^$name," compare-results/results.csv | awk -F, -v right="$right" '{ exit (200 * $4 - right) ^ 2 > 1.1 }'
done

echo "regression, and other metrics"
awk 'BEGIN { print "hour,count"; for (i = 0; i < 150; i++) printf "%.2f,%d\n", i / 9, 40 + 30 * sin(i / 9) + 2 * sin(i * i) }' >counts.csv
refused 'look like measurements' compare counts.csv
compare -s 3 --metric r2 --seeds 1 counts.csv >table 2>/dev/null
head -n 1 compare-results/results.csv | has 'kernel_rmse,rmse,.*,r2,standard_error'
awk -F, '$1 == "exact" { exact = $4 } $1 == "baseline" { mean = $4 } END { exit !(exact < 2 && mean > 15) }' compare-results/results.csv
eval "$(tail -n 1 table)" >/dev/null
compare --metric auc --seeds 1 -c 1 -g 2 - <circle.txt 2>/dev/null | grep '^baseline' | has 50.00

refused excludes compare -g 1 --sigma 1
refused 'No such file' compare absent.txt
refused 'is for regression' compare --metric rmse circle.txt
