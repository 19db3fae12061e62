# What the project's scripts share. Source it from bash.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_packages=(make libeigen3-dev libcli11-dev gnuplot-nox)
clang_packages=(clang-22 libomp-22-dev libclang-rt-22-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
jobs=$(getconf _NPROCESSORS_ONLN)

# Open MPI is given leave to start more ranks than there are cores, and to run in a container as root.
export OMPI_MCA_rmaps_base_oversubscribe=1
if [ "$(id -u)" = 0 ]; then export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; fi

# need PACKAGE...: installs the Debian packages that are missing. Elsewhere it names them.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of the Debian packages: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    if [ "$package" = gnuplot-nox ] && command -v gnuplot >/dev/null; then continue; fi
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing the missing packages: ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_environment NAME PACKAGE...: installs packages from conda-forge in build-tools/NAME, once.
conda_environment() {
  local prefix=$root/build-tools/$1
  [ ! -e "$prefix/complete" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install from conda-forge: ${*:2}" >&2
    return 1
  fi
  echo "Installing from conda-forge: ${*:2}" >&2
  micromamba create -y -q -p "$prefix" -c conda-forge "${@:2}" >&2
  touch "$prefix/complete"
}

# build FOLDER CMAKE_OPTION... -- TARGET...
build() {
  local folder=$1 options=()
  shift
  while [ "$1" != -- ]; do options+=("$1") && shift; done
  cmake -S "$root" -B "$folder" --log-level=WARNING -DRBFSVM_TESTS=OFF ${options[@]+"${options[@]}"} >/dev/null
  cmake --build "$folder" --parallel "$jobs" --target "${@:2}"
}
