#pragma once

// The linear kernel as a feature map: a sample's features are its own columns, measured from a centre.

#include "../kernels/linear.hpp"
#include "../matrix/erased_map.hpp"

namespace rbfsvm::detail {

template <class T>
struct linear_map {
  using Scalar = T;

  Index dimension;
  origin centre = {};

  bool operator==(const linear_map&) const = default;

  [[nodiscard]] Index features() const { return dimension; }
  [[nodiscard]] kernel_parameters kernel_record() const { return {{kernel_kind::linear}, dimension}; }

  [[nodiscard]] double in_double(const row_view<T>& a, const row_view<T>& b) const {
    return dot(a, b) - dot(a, centre.row()) - dot(b, centre.row()) + dot(centre.row(), centre.row());
  }

  template <class From>
  [[nodiscard]] samples<T> features_of(const samples<From>& x) const {
    sparse_builder<T> z;
    for (Index i = 0; i < x.rows(); ++i) {
      centre.for_each_offset(x.row(i), [&](int column, double offset) {
        if (column < dimension) z.add(column, static_cast<T>(offset));
      });
      z.end_row();
    }
    return in_storage(z.finish(dimension), x.is_sparse(), dimension);
  }

  void score_features(const row_view<T>& sample, const dense_matrix<double>& weights, scratch& /*memory*/,
                      double* out) const {
    centre.for_each_offset(sample, [&](int column, double offset) {
      if (column < dimension) add_weighted(row_view<double>{&offset, &column, 1, true}, weights, out);
    });
  }

  struct form : linear_kernel<T>::form {
    const origin* centre;

    [[nodiscard]] dot_geometry geometry() const { return {.centre = centre}; }
  };
  [[nodiscard]] form dot_form() const { return {{}, &centre}; }
};

}  // namespace rbfsvm::detail
