#pragma once

// From one sample of the caller's to a checked row, without allocating.

#include <memory_resource>

#include "input.hpp"

namespace rbfsvm::detail {

/// Memory for the work on one sample, which is freed all at once. What does not fit in `start` is allocated.
class scratch {
 public:
  scratch() = default;
  scratch(void* start, std::size_t bytes) : memory_(start, bytes, std::pmr::new_delete_resource()) {}

  template <class T>
  [[gnu::noinline]] T* get(Index count) {
    return static_cast<T*>(memory_.allocate(static_cast<std::size_t>(count) * sizeof(T), 64));
  }

  void release() { memory_.release(); }

 private:
  std::pmr::monotonic_buffer_resource memory_{1024, std::pmr::new_delete_resource()};
};

/// Walks the stored entries of an Eigen row or column vector, dense or sparse, in order.
template <class X>
class cursor {
 public:
  explicit cursor(const X& x) : values_(x), size_(x.size()), is_row_(x.rows() == 1) {}
  explicit operator bool() const { return next_ < size_; }
  [[nodiscard]] Index index() const { return next_; }
  [[nodiscard]] typename X::Scalar value() const {
    return is_row_ ? values_.coeff(Index{0}, next_) : values_.coeff(next_, Index{0});
  }
  void operator++() { ++next_; }

 private:
  Eigen::internal::evaluator<X> values_;  ///< a product has no coefficients of its own
  Index size_;
  bool is_row_;
  Index next_ = 0;
};

template <sparse_eigen X>
class cursor<X> : public Eigen::InnerIterator<X> {
 public:
  explicit cursor(const X& x) : Eigen::InnerIterator<X>(x, 0) {
    if (x.outerSize() != 1) fail({"a sparse sample must be one row; pass x.row(i)"});
  }
};

template <class T>
class cursor<row_view<T>> {
 public:
  explicit cursor(const row_view<T>& row) : row_(row) {}
  explicit operator bool() const { return next_ < row_.size; }
  [[nodiscard]] Index index() const { return row_.column(next_); }
  [[nodiscard]] T value() const { return row_.values[next_]; }
  void operator++() { ++next_; }

 private:
  row_view<T> row_;
  Index next_ = 0;
};

template <class X>
void check_is_vector(const X& x) {
  if (x.rows() == 1 || x.cols() == 1) return;
  fail({"a sample must be one row, but is ", x.rows(), " by ", x.cols(), "; pass x.row(i)"});
}

/// One sample as a checked row of T, copied into `memory`.
template <class T, number_range X>
  requires(!eigen_matrix<X>)
row_view<T> to_row(const X& x, scratch& memory) {
  T* values = memory.get<T>(size_of(x));
  std::transform(std::begin(x), std::end(x), values, [](auto value) { return static_cast<T>(value); });
  const row_view<T> row{values, nullptr, size_of(x)};
  check_row(row, "the sample", 0);
  return row;
}

template <class T, eigen_matrix X>
row_view<T> to_row(const X& x, scratch& memory) {
  check_is_vector(x);
  Index size = x.size();
  if constexpr (sparse_eigen<X>) {
    size = 0;
    for (cursor<X> entry(x); entry; ++entry) ++size;
  }
  T* values = memory.get<T>(size);
  int* columns = sparse_eigen<X> ? memory.get<int>(size) : nullptr;
  Index k = 0;
  for (cursor<X> entry(x); entry; ++entry, ++k) {
    values[k] = static_cast<T>(entry.value());
    if constexpr (sparse_eigen<X>) columns[k] = checked_index(entry.index(), x.size(), "the sample", 0);
  }
  const row_view<T> row{values, columns, size, sparse_eigen<X>};
  check_row(row, "the sample", 0);
  return row;
}

}  // namespace rbfsvm::detail
