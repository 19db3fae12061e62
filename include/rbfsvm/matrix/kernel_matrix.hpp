#pragma once

// The narrow interface through which solvers and models see any kernel.

#include "../tiles/boxes.hpp"
#include "../tiles/panels.hpp"

namespace rbfsvm::detail {

/// The share of a matrix's `rounding()` by which an entry is usually off.
inline constexpr double typical_rounding = 1.0 / 16;

/// Some columns of a kernel matrix, ready to be evaluated against any of its rows.
template <class T>
class column_set {
 public:
  /// `cost` is that of one entry, in dense multiply-adds.
  column_set(Index size, Index strip, double cost) : size_(size), strip_(strip), cost_(cost) {}
  virtual ~column_set() = default;

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index strip() const { return strip_; }
  [[nodiscard]] double cost() const { return cost_; }

  /// out[r][j] = k(rows[r], column first + j). `first` is a multiple of the strip, there are at most
  /// `tile_height` rows, and the rows of `out` are written up to a whole number of panels.
  virtual void tile(slice<int> rows, Index first, Index count, strided<T> out) const = 0;

  /// Whether `boxes_near` can do anything.
  [[nodiscard]] virtual bool skips() const { return false; }
  /// Of a bundle of strips, or of groups of strips, those in which the entries of `row` are not negligible.
  [[nodiscard]] virtual box_mask boxes_near(int /*row*/, Index /*bundle*/, bool /*of_groups*/) const {
    return ~box_mask{0};
  }

 private:
  Index size_;
  Index strip_;
  double cost_;
};

/// The kernel values between two sets of samples, in the precision T.
template <class T>
class kernel_matrix {
 public:
  virtual ~kernel_matrix() = default;

  [[nodiscard]] virtual std::unique_ptr<column_set<T>> columns(slice<int> chosen) const = 0;
  /// A generous estimate of an entry's absolute error.
  [[nodiscard]] virtual double rounding() const = 0;
  /// About the largest entry of a square matrix.
  [[nodiscard]] virtual double magnitude() const = 0;
  /// The cost of one entry, in dense multiply-adds.
  [[nodiscard]] virtual double cost() const = 0;
  /// Whether most entries among this many samples can be skipped, if near ones are adjacent.
  [[nodiscard]] virtual bool is_local(Index /*size*/) const { return false; }
  /// Sorts places in `chosen` into such an order.
  virtual void sort_by_position(slice<int> /*chosen*/, int* /*first*/, int* /*last*/) const {}
};

}  // namespace rbfsvm::detail
