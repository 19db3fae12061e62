#!/usr/bin/env bash
# Builds the quickstart outside the checkout in every way that the README offers, and each header alone.
set -euo pipefail
trap 'echo "failed at line $LINENO" >&2' ERR
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
build "$root/build" -DRBFSVM_TESTS=ON -- compare rbfsvm_cli >/dev/null
cd "$work"
cp "$root/examples/quickstart.cpp" "$root/tests/consumer/CMakeLists.txt" .
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

cmake --install "$root/build" --prefix installed >/dev/null
cpack --config "$root/build/CPackConfig.cmake" -B archive >/dev/null
tar -xf archive/rbfsvm-*.tar.gz
git init -q -b main repository
cp -r "$root"/{CMakeLists.txt,cmake,include} repository
git -C repository add .
git -C repository -c user.name=test -c user.email=test@example.invalid commit -qm snapshot

trains() { "$1" | grep -c 'accuracy 0.99' >/dev/null; }
with_cmake() {
  cmake -S . -B "$1" -DSOURCE=quickstart.cpp -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}" >/dev/null
  cmake --build "$1" >/dev/null
  trains "$1/consumer"
  # One file is compiled, with no flags of ours but the standard and OpenMP.
  [ "$(grep -c '"command"' "$1/compile_commands.json")" = 1 ]
  [ "$(grep '"command"' "$1/compile_commands.json" | grep -oE ' -[^ ]+' | grep -vE '^ -(I|isystem|o|c|std=)' | tr -d ' ')" = -fopenmp ]
  [ ! -e "$1/CTestTestfile.cmake" ]
  [ "$(find "$1" -name '*.cpp.o' | wc -l)" = 1 ]
}
with_compiler() { g++ "${warnings[@]}" quickstart.cpp -o "$1" "${@:2}" && trains "./$1"; }

with_cmake by-install -DCMAKE_PREFIX_PATH="$work/installed" &
with_cmake by-archive -DCMAKE_PREFIX_PATH="$(echo "$work"/rbfsvm-*)"
wait $!
with_cmake by-fetch -DREPOSITORY="file://$work/repository" &
read -ra flags <<<"$(PKG_CONFIG_PATH=installed/share/pkgconfig pkg-config --cflags --libs rbfsvm)"
with_compiler by-pkg-config -isystem /usr/include/eigen3 "${flags[@]}"
wait $!
# rbfsvm::compiled is built in the consumer's tree, from an installed copy too.
cmake -S . -B by-core -DSOURCE=quickstart.cpp -DLIBRARY=compiled -DCMAKE_PREFIX_PATH="$work/installed" >/dev/null
cmake --build by-core --parallel "$jobs" >/dev/null
trains by-core/consumer
with_compiler bare -std=c++23 -O2 -Iinstalled/include -isystem /usr/include/eigen3 &
with_compiler bare-openmp -std=c++23 -O2 -fopenmp -Iinstalled/include -isystem /usr/include/eigen3
wait $!
installed/bin/compare --seeds 1 >/dev/null 2>&1
[ -s compare-results/boundaries.png ]

if g++ -std=c++23 -ffast-math -fsyntax-only -isystem /usr/include/eigen3 -x c++ installed/include/rbfsvm/rbfsvm.hpp 2>refusal; then false; fi
grep -q 'cannot detect NaN' refusal

find installed/include -name '*.hpp' ! -path '*/mpi*' | sed 's/.*/#include "&"/' | split -l 1 - header-
printf '%s\n' header-* | xargs -n 1 -P "$jobs" g++ -std=c++23 "${warnings[@]}" -fsyntax-only -I. -isystem /usr/include/eigen3 -x c++

echo "Every way of building works"
