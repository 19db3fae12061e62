#!/usr/bin/env bash
# The memory budget holds for a whole command, on any number of threads.
# shellcheck source=tests/programs/common.sh
source "$(dirname "$0")/common.sh"

[ -x /usr/bin/time ] || { echo "GNU time is not installed" && exit 77; }

# within MIB COMMAND...: the command's peak memory. Its status is the command's.
within() {
  local status=0
  /usr/bin/time -q -f %M -o peak "${@:2}" || status=$?
  echo "$(($(cat peak) / 1024)) MiB: ${*:2}"
  [ "$(cat peak)" -le $(($1 * 1024)) ] || { : >errors && return 1; }
  return $status
}
# noise ROWS COLUMNS CLASSES
noise() {
  awk -v rows="$1" -v columns="$2" -v classes="$3" 'BEGIN { for (i = 0; i < rows; i++) { printf "%d", i % classes
    for (j = 1; j <= columns; j++) printf " %d:%.4f", j, sin(i * i * j * 0.37 + j); print "" } }'
}

noise 3000 100 2 >dense.txt
within 200 rbfsvm tune --threads 32 -m 32 -c 1,4 -g 0.01,0.02,0.04,0.08 dense.txt tuned.model
[ -s tuned.model ]

noise 2000 5 1000 >classes.txt
refused --memory within 100 rbfsvm train --nystroem 256 classes.txt many.model
rbfsvm train -q classes.txt many.model
within 700 rbfsvm predict --threads 32 classes.txt many.model many.out
[ -s many.out ]

awk 'BEGIN { for (i = 0; i < 20; i++) print i % 2, i + 1 ":1", 5000 + i ":0.5", "10000:0.1" }' >wide.txt
within 100 rbfsvm train --stream --taylor 2 -m 64 wide.txt wide.model

circle 2200 1 >circle.txt
within 150 rbfsvm train --fourier 20000 -m 64 circle.txt fourier.model
[ -s fourier.model ]
