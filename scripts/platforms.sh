# The platforms of scripts/matrix. Source it after common.sh.
# Each platform_NAME installs what it needs, and sets the `compiler`, its `flags`, the `link` flags, further `cmake`
# options, and the `emulator` that runs a program.
# shellcheck shell=bash disable=SC2034,SC2154

platforms=(libcxx windows arm arm32 int_index wasm wasm_simd no_rtti)

# Debian's header-only packages, away from the C library's headers, for compilers that have their own.
foreign_headers() {
  local prefix=$root/build-tools/headers
  need catch2
  mkdir -p "$prefix"
  (cd /usr && cp -ru --parents include/{catch2,CLI,eigen3} lib/cmake/Catch2 lib/libCatch2WithMain.a share/cmake/CLI11 share/eigen3 "$prefix")
  cmake+=(-DCatch2_DIR="$prefix/lib/cmake/Catch2" -DCLI11_DIR="$prefix/share/cmake/CLI11" -DEigen3_DIR="$prefix/share/eigen3/cmake")
}

# libcxx ARCHITECTURE: Clang with Debian's libc++ for it, which is unpacked and not installed.
libcxx() {
  local prefix=$root/build-tools/libcxx-$1
  need clang-22
  if [ ! -e "$prefix/complete" ]; then
    local apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State::Lists=$prefix/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
    mkdir -p "$prefix/lists/partial"
    (cd "$prefix" && "${apt[@]}" update && "${apt[@]}" download {libc++,libc++abi,libunwind}-22-dev 2>/dev/null)
    for package in "$prefix"/*.deb; do dpkg -x "$package" "$prefix"; done
    touch "$prefix/complete"
  fi
  prefix+=/usr/lib/llvm-22
  compiler=clang++-22
  flags="-nostdinc++ -isystem $prefix/include/c++/v1"
  link="-nostdlib++ -L$prefix/lib"
  cmake+=(-DRBFSVM_OPENMP=OFF -DCMAKE_CXX_STANDARD_LIBRARIES="-l:libc++.a -l:libc++abi.a -l:libunwind.a")
}

platform_libcxx() {
  libcxx "$(dpkg --print-architecture)"
  flags+=" -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_DEBUG"
}

# cross_gcc PLATFORM TRIPLET: conda-forge's newest GCC for another platform.
cross_gcc() {
  conda_environment "$1" "gxx_impl_$1>=15"
  foreign_headers
  compiler=$root/build-tools/$1/bin/$2-g++
}

platform_windows() {
  cross_gcc win-64 x86_64-w64-mingw32
  link=-static
  cmake+=(-DCMAKE_SYSTEM_NAME=Windows -DOpenMP_gomp_LIBRARY="$($compiler -print-file-name=libgomp.a)"
    -DOpenMP_pthread_LIBRARY="$($compiler -print-file-name=libpthread.a)")
  emulator="env WINEDEBUG=-all WINEPREFIX=$root/build-tools/wine LC_ALL=C.UTF-8 wine"
  suffix=.exe
}

platform_arm() {
  cross_gcc linux-aarch64 aarch64-conda-linux-gnu
  flags=-Wno-psabi
  cmake+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64)
  emulator="qemu-aarch64 -L $($compiler -print-sysroot) -E LD_LIBRARY_PATH=$(dirname "$($compiler -print-file-name=libgomp.so.1)")"
}

platform_arm32() {
  need gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
  foreign_headers
  libcxx armhf
  flags+=" --target=arm-linux-gnueabihf -D_FILE_OFFSET_BITS=64"
  cmake+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=arm)
  emulator="qemu-arm -L /usr/arm-linux-gnueabihf"
}

platform_int_index() {
  flags="-DEIGEN_DEFAULT_DENSE_INDEX_TYPE=int -fsanitize=signed-integer-overflow -fno-sanitize-recover=all"
  tags='[quick],[sizes]'
}

platform_wasm() {
  conda_environment emscripten "emscripten>=4" "nodejs>=26"
  foreign_headers
  PATH=$root/build-tools/emscripten/bin:$PATH
  compiler=em++
  flags=-fwasm-exceptions
  link="-sSTACK_SIZE=256KB -sALLOW_MEMORY_GROWTH -sNODERAWFS -sEXIT_RUNTIME"
  cmake+=(-DCMAKE_TOOLCHAIN_FILE="$(find "$root/build-tools/emscripten/" -name Emscripten.cmake -print -quit)" -DRBFSVM_OPENMP=OFF)
  emulator=node
  suffix=.js
  tags='[quick]~[threads]'
}
platform_wasm_simd() { platform_wasm && flags+=" -msimd128"; }

platform_no_rtti() { flags=-fno-rtti; }

# on PLATFORM COMMAND...: runs the command with the platform's settings.
on() (
  platform=$1 compiler=g++ flags='' link='' cmake=() emulator='' suffix='' tags='[quick]'
  "platform_$1"
  "${@:2}"
)
