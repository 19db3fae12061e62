# The platforms of scripts/matrix. Source it after common.sh.
# Each platform_NAME installs what it needs, and sets the `compiler`, its `flags`, the `link` flags, further `cmake`
# options, and the `emulator` that runs a program.
# shellcheck shell=bash disable=SC2034,SC2154

platforms=(libcxx16 libcxx19 libcxx_hardened windows arm32 int_index wasm wasm_simd no_rtti)

# Debian's header-only packages, away from the C library's headers, for compilers that have their own.
foreign_headers() {
  local prefix=$root/build-tools/headers
  need catch2
  mkdir -p "$prefix"
  (cd /usr && cp -ru --parents include/{catch2,CLI,eigen3} lib/cmake/Catch2 lib/libCatch2WithMain.a share/cmake/CLI11 share/eigen3 "$prefix")
  cmake+=(-DCatch2_DIR="$prefix/lib/cmake/Catch2" -DCLI11_DIR="$prefix/share/cmake/CLI11" -DEigen3_DIR="$prefix/share/eigen3/cmake")
}

# Debian's versions of libc++ conflict with each other, so they are unpacked and not installed.
libcxx() {
  local prefix=$root/build-tools/libcxx$1
  need "clang-$1"
  if [ ! -e "$prefix/complete" ]; then
    mkdir -p "$prefix"
    (cd "$prefix" && apt-get download -qq {libc++,libc++abi,libunwind}-"$1"-dev {libc++1,libc++abi1,libunwind}-"$1" 2>/dev/null)
    for package in "$prefix"/*.deb; do dpkg -x "$package" "$prefix"; done
    touch "$prefix/complete"
  fi
  prefix+=/usr/lib/llvm-$1
  compiler=clang++-$1
  flags="-nostdinc++ -isystem $prefix/include/c++/v1"
  link="-stdlib=libc++ -Wno-unused-command-line-argument -L$prefix/lib -Wl,--disable-new-dtags,-rpath,$prefix/lib"
  cmake+=(-DRBFSVM_OPENMP=OFF)
}
platform_libcxx16() { libcxx 16 && flags+=" -D_LIBCPP_ENABLE_ASSERTIONS=1"; }
platform_libcxx19() { libcxx 19; }
platform_libcxx_hardened() { libcxx 19 && flags+=" -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_DEBUG"; }

platform_windows() {
  need g++-mingw-w64-x86-64-posix
  foreign_headers
  compiler=x86_64-w64-mingw32-g++-posix
  link=-static
  cmake+=(-DCMAKE_SYSTEM_NAME=Windows -DOpenMP_gomp_LIBRARY="$($compiler -print-file-name=libgomp.a)")
  emulator="env WINEDEBUG=-all WINEPREFIX=$root/build-tools/wine LC_ALL=C.UTF-8 wine"
  suffix=.exe
}

platform_arm32() {
  need g++-arm-linux-gnueabihf
  foreign_headers
  compiler=arm-linux-gnueabihf-g++
  flags="-Wno-psabi -D_FILE_OFFSET_BITS=64"
  cmake+=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=arm)
  emulator="qemu-arm -L /usr/arm-linux-gnueabihf"
}

platform_int_index() {
  flags="-DEIGEN_DEFAULT_DENSE_INDEX_TYPE=int -fsanitize=signed-integer-overflow -fno-sanitize-recover=all"
  tags='[quick],[sizes]'
}

platform_wasm() {
  conda_environment emscripten "emscripten>=4"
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
