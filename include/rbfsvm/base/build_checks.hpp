#pragma once

// Builds in which the library would be wrong, or crash, are refused: when compiling, when linking, or at the
// first call.

#include "../concepts.hpp"
#include "../errors.hpp"

#ifdef __EMSCRIPTEN__
#include <emscripten/stack.h>
#endif

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "rbfsvm cannot detect NaN or round correctly under -ffast-math. Add -fno-fast-math for this file."
#endif

// Eigen chooses its allocator by -march and by AddressSanitizer, and the linker keeps one copy of each inline
// function. So two source files that differ there free each other's memory wrongly, even if they share no
// object. An ELF linker rejects a symbol that is thread-local in one file and not in another, and prints its
// name.
#ifdef __ELF__
namespace rbfsvm {
#if EIGEN_DEFAULT_ALIGN_BYTES >= 32
thread_local
#endif
    inline char files_differ_in_march_so_define_EIGEN_MAX_ALIGN_BYTES_as_64_in_all __attribute__((used));
#if EIGEN_DEFAULT_ALIGN_BYTES >= 64
thread_local
#endif
    inline char files_differ_in_avx512_so_define_EIGEN_MAX_ALIGN_BYTES_as_64_in_all __attribute__((used));
#if EIGEN_MALLOC_ALREADY_ALIGNED
thread_local
#endif
    inline char files_differ_in_allocator_so_define_EIGEN_MAX_ALIGN_BYTES_as_64_in_all __attribute__((used));
}  // namespace rbfsvm
#endif

namespace rbfsvm::detail {

inline void require_sound_build() {
#ifdef __EMSCRIPTEN__
  // Its default of 64 KiB overflows in silence.
  expect(emscripten_stack_get_base() - emscripten_stack_get_end() >= 128 << 10,
         "the stack is too small; link with -sSTACK_SIZE=256KB");
#endif
  // Clang has flags that rewrite arithmetic and define no macro, so what they do is tried.
  const volatile double fraction = 0.25;
  const volatile double nan = std::numeric_limits<double>::quiet_NaN();
  const volatile double infinity = std::numeric_limits<double>::infinity();
  const double shifted = fraction + 0x1p53;
  if (shifted - 0x1p53 == 0 && std::isnan(nan) && std::isinf(infinity)) return;
  fail({"this file was compiled with flags, such as -funsafe-math-optimizations or -fno-honor-nans, ",
        "under which it cannot detect NaN or round correctly; add -fno-fast-math"});
}

/// Every call that does arithmetic starts with this or with a check of its samples.
inline double require_positive(std::string_view name, double value) {
  require_sound_build();
  if (!(value > 0) || !std::isfinite(value)) fail({name, " must be positive and finite, but is ", value});
  return value;
}

}  // namespace rbfsvm::detail
