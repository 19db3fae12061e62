#pragma once

// Computes Nystroem features with the tile loop, in the precision T: whitening * k(landmarks, x).

#include "../matrix/erased_map.hpp"
#include "../matrix/kernel_table.hpp"
#include "../tiles/linear_algebra.hpp"

namespace rbfsvm::detail {

template <class T, class Scalar>
class whitened_kernel {
 public:
  /// The whitening is the transpose of `upper`.
  whitened_kernel(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& landmarks,
                  const padded_matrix<double>& upper)
      : table_(kernel, landmarks),
        whitening_(upper.rows(), upper.rows()),
        factor_(whitening_.view()),
        lines_(indices(upper.rows())),
        negligible_(negligible_share<T> / (upper[0][0] * upper[0][0])) {
    const Index size = upper.rows();
    list<double> column(size);
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) column[j] = upper[j][i];
      copy_above(whitening_[i], column.data(), i + 1, negligible_share<T> * upper[0][0]);
    }
    factor_.skip_zeros(size, size, size / 2);
  }

  [[nodiscard]] const padded_matrix<T>& whitening() const { return whitening_; }

  void write(const samples<Scalar>& x, strided<Scalar> out) const {
    // The kernel values come out as lines of a panel, so each feature is a row of the tile.
    constexpr Index height = 24;
    const Index features = lines_.size();
    const buffer<T> values((features + height) * panel_width);
    const strided<T> tile{&values[features * panel_width], panel_width};
    const buffer<Scalar> narrow(std::same_as<T, Scalar> ? 0 : height * panel_width);
    for (Index first = 0; first < x.rows(); first += panel_width) {
      const samples<Scalar> block = x.middle_rows(first, std::min(panel_width, x.rows() - first));
      if (block.rows() < panel_width) std::fill_n(values.data(), features * panel_width, T{0});
      table_.write(&block, {values.data(), panel_width});
      copy_above(values.data(), values.data(), features * panel_width, negligible_);
      for (Index top = 0; top < features; top += height) {
        checkpoint();
        const Index count = std::min(height, features - top);
        factor_.multiply(top, count, 0, {{values.data(), panel_width}, {lines_.data(), top + count}}, tile);
        if constexpr (std::same_as<T, Scalar>) {
          transpose<Scalar>(tile, count, block.rows(), out.from(first, top));
        } else {
          std::copy_n(tile.data, count * panel_width, narrow.data());
          transpose<Scalar>({narrow.data(), panel_width}, count, block.rows(), out.from(first, top));
        }
      }
    }
  }

 private:
  kernel_table<T, Scalar> table_;
  padded_matrix<T> whitening_;
  left_factor<T> factor_;  ///< views the whitening
  list<int> lines_;
  double negligible_;  ///< of a kernel value
};

}  // namespace rbfsvm::detail
