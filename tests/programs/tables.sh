#!/usr/bin/env bash
# Tables with categories, missing values and ids, through `rbfsvm`.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

awk 'BEGIN { print "id,kind,size,colour"; for (i = 1; i <= 90; i++) { big = sin(i) > 0; red = i % 3 == 0
  print "=p" i "," (i == 5 ? "" : big && red ? "apple" : "pear") "," (i % 20 == 0 ? "NA" : sin(i)) "," (red ? "red" : "green") } }' >fruit.csv

echo "what was read"
refused 'could each be the label' rbfsvm tune fruit.csv never.model
if grep -E '[a-z]_[a-z]|::' errors; then false; fi
rbfsvm tune -b 1 --label-column kind fruit.csv fruit.model >said 2>/dev/null
for fact in "89 rows, 3 features, labels from column 2 ('kind')" "one-hot: column 4 ('colour') with 2" "4 in column 3 ('size')" \
  "column 1 ('id')" "1 rows with no label" "'apple' (1"; do grep -qF "$fact" said; done
[ "$(head -n 1 fruit.model.csv)" = rows,c,gamma,epsilon,nu,lambda,accuracy,error ]
rbfsvm tune -q -c 1,10,100 -g 1,2 --label-column 2 --table - fruit.csv other.model 2>/dev/null | cut -d, -f2,3 | xargs | has -x 'c,gamma 1,1 10,1 100,1 1,2 10,2 100,2'
rbfsvm inspect fruit.model >said
for fact in "Type: svc" "rbf, gamma" "'colour=red'" "Classes: 'apple', 'pear'" "Probabilities: yes"; do grep -qF "$fact" said; done

echo "predictions keep their ids, and rows with no label"
for _ in first again; do rbfsvm predict --confusion --decision-values -b 1 fruit.csv fruit.model fruit.out.csv >said 2>/dev/null; done
at_least 94 <said
grep -qE "^'apple' +1[0-9] +[0-9] +1[0-9] " said
[ "$(head -n 1 fruit.out.csv)" = id,prediction,apple,pear,pear/apple ]
[ "$(wc -l <fruit.out.csv)" = 91 ]
sed -n 4p fruit.out.csv | has "^\"'=p3\","
printf 'colour,size\nblue,0.9\n' | rbfsvm predict - fruit.model - 2>errors | has -xE 'apple|pear'
grep -q 'never saw' errors

echo "standard input and output"
rbfsvm train - - <circle.txt 2>said | rbfsvm predict circle.txt - - 2>accuracy >piped.out
grep -q '600 rows' said
at_least 90 <accuracy
[ "$(wc -l <piped.out)" = 600 ]

echo "warnings"
rbfsvm train -q -g 1e7 circle.txt other.model 2>&1 | has 'nearly the identity.*try -g 0.99,'
rbfsvm train -q -g 1e-7 circle.txt other.model 2>&1 | has 'nearly constant'
[ -z "$(rbfsvm train -q circle.txt other.model 2>&1)" ]
awk '{ $1 = int(30 * sin(NR) ^ 9) + int(NR / 590) * NR; print }' circle.txt >counts.txt
rbfsvm train -q counts.txt other.model 2>&1 | has 'look like measurements'
gzip -k circle.txt
refused gzip rbfsvm train circle.txt.gz never.model

echo "false alarms"
rbfsvm train -q -s 2 --false-alarms 0.05 -g 5 circle.txt other.model
[ "$(rbfsvm predict -q circle.txt other.model - | grep -c -- -1)" -le 45 ]
