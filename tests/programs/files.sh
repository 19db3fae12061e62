#!/usr/bin/env bash
# No command loses a file, and none learns the wrong column of one.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

rbfsvm train -q circle.txt circle.model

echo "files of another kind are kept"
cp circle.txt test.txt
cp "$shapes" table.csv
cp circle.model copy.model
refused --force rbfsvm train circle.txt test.txt
refused --force rbfsvm tune circle.txt test.txt
refused --force rbfsvm tune --plot test.txt circle.txt never.model
for kept in test.txt table.csv copy.model; do refused --force rbfsvm predict circle.txt circle.model $kept; done
cmp circle.txt test.txt
cmp "$shapes" table.csv
cmp circle.model copy.model
rbfsvm train -q --force circle.txt test.txt
cmp circle.model test.txt
ln -s never.model link
for plot in never.model ./never.model link; do refused 'two outputs' rbfsvm tune --plot $plot circle.txt never.model; done

echo "an open stream, a read-only file, and a full disk"
echo first >log
rbfsvm predict -q circle.txt circle.model /dev/stdout >>log
[ "$(head -n 1 log) $(wc -l <log)" = "first 601" ]
echo 1 >locked.out
chmod a-w locked.out
refused locked.out rbfsvm predict circle.txt circle.model locked.out
[ "$(cat locked.out)" = 1 ]
if (ulimit -c 0 -f 1 && rbfsvm train -q circle.txt never.model) 2>/dev/null; then false; fi
[ -z "$(find . -name 'never.*' -o -name '*.partial')" ]

echo "the label's column"
# table LINE...: writes table.csv.
table() { printf '%s\n' "$@" >table.csv; }
table cement,age,strength 540.5,28,79.99 332.5,7,40.27 198.6,28,44.3 266.1,7,47.03
refused '-s 3' rbfsvm train table.csv never.model
rbfsvm train -s 3 table.csv other.model | has strength
table Gender,Age,Salary,Purchased Male,19,19000,0 Female,35,20000,1 Female,26,43000,0 Male,27,57000,1
refused Gender rbfsvm train table.csv never.model
grep -q Purchased errors
table area,class,price 50.5,1,100.5 70.2,2,180.25 65.1,1,150.75 90.3,2,230.5
refused "'class'" rbfsvm train -s 3 table.csv never.model
grep -q price errors
table 1,0,255,0 7,3,12,0 1,200,14,0 7,80,90,0
refused 'column 1' rbfsvm train table.csv never.model
grep -q 'column 4' errors
table 0.1,0.9,1 0.8,0.2,0 0.2,0.7,1 0.9,0.1,0
rbfsvm train -q table.csv other.model
table 101,0.1,0.9
refused 'not a class' rbfsvm predict table.csv other.model never.out

echo "separators"
table mpg,origin,name '18,usa,ford torino' '15,usa,buick skylark 320' '31,japan,datsun 710'
rbfsvm train --label-column origin --ignore name table.csv other.model | has -F "'japan' (1), 'usa' (2)"
table $'class\ttime\tsize' $'1\t10:30\t0.5' $'2\t11:45\t0.7'
rbfsvm train -q --ignore time table.csv other.model
table $'1\t10:30' $'2\t11:45'
rbfsvm train --separator tab --label-column 1 table.csv other.model | has 'one-hot: column 2'

echo "a column that never varied"
sed 's/$/ 3:7/' circle.txt >constant.txt
echo '1 1:0.5 2:0.5 3:7000' >far.txt
rbfsvm train -q --scale standard constant.txt other.model
rbfsvm predict -q far.txt other.model other.out 2>&1 | has 'ignored 1 value'
rbfsvm train -q -s 2 -n 0.01 --scale standard constant.txt other.model
[ "$(rbfsvm predict -q far.txt other.model /dev/stdout)" = -1 ]

echo "the user's gnuplot settings"
rbfsvm tune -q -c 1,2 -g 1,2 --plot plain.png circle.txt other.model 2>/dev/null
echo 'set datafile separator ","' >.gnuplot
HOME=$PWD rbfsvm tune -q -c 1,2 -g 1,2 --plot set.png circle.txt other.model 2>/dev/null
cmp plain.png set.png
