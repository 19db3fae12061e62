#pragma once

// Large buffers, aligned for the widest vectors.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "list.hpp"
#include "simd.hpp"

namespace rbfsvm::detail {

/// Asks for huge pages under memory that is about to be written for the first time. With ordinary pages,
/// the faults take longer than computing a kernel matrix.
[[gnu::noinline]] inline void prefer_huge_pages([[maybe_unused]] void* memory,
                                                [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr) {
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  }
#endif
}

/// An uninitialised Eigen matrix that may be large.
template <class Matrix>
Matrix large_matrix(Index rows, Index cols) {
  const auto size = static_cast<std::size_t>(area(rows, cols));
  Matrix result(rows, cols);
  prefer_huge_pages(result.data(), size * sizeof(*result.data()));
  return result;
}

/// As std::make_unique and std::make_shared, but the pointer is to `Base` from the start. That spares the
/// compiler some fifty functions for each type.
template <class Base, class T, class... Arguments>
std::unique_ptr<Base> unique_as(Arguments&&... arguments) {
  return std::unique_ptr<Base>(new T(std::forward<Arguments>(arguments)...));
}

template <class Base, class T = Base, class... Arguments>
std::shared_ptr<const Base> shared_as(Arguments&&... arguments) {
  return std::shared_ptr<const Base>(new T(std::forward<Arguments>(arguments)...));
}

/// Uninitialised scalars that start on a cache line.
template <class T>
class buffer {
 public:
  buffer() = default;
  [[gnu::noinline]] explicit buffer(Index size) {
    if (bytes_of<T>(size) > std::numeric_limits<std::ptrdiff_t>::max()) throw std::bad_alloc();
    std::size_t bytes = static_cast<std::size_t>(size) * sizeof(T);
    std::size_t room = bytes + line;
    storage_.reset(new std::byte[room]);
    void* start = storage_.get();
    data_ = static_cast<T*>(std::align(line, bytes, start, room));
    prefer_huge_pages(data_, bytes);
  }

  [[nodiscard]] T* data() const { return data_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  static constexpr std::size_t line = 64;
  std::unique_ptr<std::byte[]> storage_;
  T* data_ = nullptr;
};

/// A matrix with rows `stride` apart.
template <class T>
struct strided {
  T* data;
  Index stride;

  T* operator[](Index row) const { return data + row * stride; }
  /// The part that starts at (row, column).
  [[nodiscard]] strided from(Index row, Index column) const { return {(*this)[row] + column, stride}; }
  operator strided<const T>() const { return {data, stride}; }  // NOLINT(google-explicit-constructor)
};

/// Transposes a square of 16 bytes a side, which every processor does in registers, by interleaving its rows.
template <class V, int Side>
RBFSVM_INLINE inline void transpose_square(V (&rows)[Side]) {
  if constexpr (Side == 2) {
    const auto [a, b] = rows;
    rows[0] = V{a[0], b[0]};
    rows[1] = V{a[1], b[1]};
  } else {
#pragma GCC unroll 2
    for (int round = 0; round < 2; ++round) {
      const auto [a, b, c, d] = rows;
      rows[0] = V{a[0], c[0], a[1], c[1]};
      rows[1] = V{a[2], c[2], a[3], c[3]};
      rows[2] = V{b[0], d[0], b[1], d[1]};
      rows[3] = V{b[2], d[2], b[3], d[3]};
    }
  }
}

/// to[j][i] = row_of(i)[j], for i below `rows` and j below `cols`.
template <class T, class RowOf>
void transpose_rows(const RowOf& row_of, Index rows, Index cols, strided<T> to) {
  constexpr int side = 16 / sizeof(T);
  const Index whole_rows = rows / side * side;
  const Index whole_cols = cols / side * side;
  for (Index top = 0; top < whole_rows; top += 64) {
    for (Index j = 0; j < whole_cols; j += side) {
      for (Index i = top; i < std::min(top + 64, whole_rows); i += side) {
        typename simd<T, 16>::vector square[side];
#pragma GCC unroll 4
        for (int k = 0; k < side; ++k) load(square[k], row_of(i + k) + j);
        transpose_square(square);
#pragma GCC unroll 4
        for (int k = 0; k < side; ++k) store(to[j + k] + i, square[k]);
      }
    }
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = i < whole_rows ? whole_cols : 0; j < cols; ++j) to[j][i] = row_of(i)[j];
  }
}

template <class T>
void transpose(strided<const T> from, Index rows, Index cols, strided<T> to) {
  transpose_rows([&](Index i) { return from[i]; }, rows, cols, to);
}

}  // namespace rbfsvm::detail
