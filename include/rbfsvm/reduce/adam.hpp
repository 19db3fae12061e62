#pragma once

// The optimiser of a network.

#include "../base/vector_math.hpp"
#include "../tiles/linear_algebra.hpp"

namespace rbfsvm::detail {

/// Parameters that follow their gradients by Adam (Kingma and Ba, 2015). Each moves by about the rate in a
/// step, however large its gradient.
class adam {
 public:
  adam(Index rows, Index cols) : values_(rows, cols), means_(rows, cols), squares_(rows, cols) {}

  [[nodiscard]] const padded_matrix<float>& values() const { return values_; }
  float* operator[](Index row) const { return values_[row]; }

  /// Moves the panel of `row` that starts at `left`.
  void follow(const float* gradient, Index row, Index left, float rate) const {
    float* values = values_[row] + left;
    float* means = means_[row] + left;
    float* squares = squares_[row] + left;
    vectorised([=]<int Bytes>() RBFSVM_INLINE {
      for_lanes<float, Bytes>(0, panel_width, [&]<class V>(Index j) RBFSVM_INLINE {
        V slope;
        V value;
        V mean;
        V square;
        load(slope, gradient + j);
        load(value, values + j);
        load(mean, means + j);
        load(square, squares + j);
        // The small terms keep both averages from becoming subnormal, which is slow.
        mean += 0.1F * (slope - mean) + 1e-20F;
        square += 0.005F * (slope * slope - square) + 1e-14F;
        V scale;
        rough_inverse_root(scale, square);
        value -= rate * mean * scale;
        store(values + j, value);
        store(means + j, mean);
        store(squares + j, square);
      });
    });
  }

 private:
  padded_matrix<float> values_;
  padded_matrix<float> means_;
  padded_matrix<float> squares_;
};

}  // namespace rbfsvm::detail
