#pragma once

// Computes Fourier features with the tile loop. Angles are in units of pi. w.x is computed as w.(x - centre)
// + w.centre, which is accurate near the centre.

#include <functional>
#include <numbers>

#include "../base/vector_math.hpp"
#include "../matrix/precision.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class waves {
 public:
  explicit waves(kernel_parameters parameters)
      : parameters_(std::move(parameters)),
        frame_(dimension(), parameters_.dense, parameters_.centre, std::numbers::inv_pi),
        in_double_(pack<double>()) {
    const auto& w = std::get<samples<Scalar>>(parameters_.frequencies);
    for (Index j = 0; j < w.rows() && parameters_.description.kind == kernel_kind::matern; ++j)
      gamma_ = std::max(
          gamma_, gammas_.push_back(dot(w.row(j), w.row(j)) / times(2, std::max<Index>(dimension(), 1))));
    if constexpr (std::same_as<Scalar, float>) in_float_ = pack<float>();
  }

  [[nodiscard]] const kernel_parameters& parameters() const { return parameters_; }

  /// Each row takes float or double by its own distance from the centre, so its features do not depend on
  /// the other rows.
  void write(const samples<Scalar>& x, strided<Scalar> out) const {
    list<int> distant = indices(x.rows());
    if constexpr (std::same_as<Scalar, float>) {
      const point_set<float> points(frame_, x);
      const auto is_near = [&](int i) { return suits_float(points.half_norm(i)); };
      list<int> central = distant;
      central.erase_if(std::not_fn(is_near));
      distant.erase_if(is_near);
      write_rows(in_float_, points, central, out);
    }
    if (!distant.empty()) write_rows(in_double_, point_set<double>(frame_, x), distant, out);
    for (Index i = 0; i < x.rows() && x.cols() > dimension(); ++i) damp_extra_columns(x.row(i), out[i]);
  }

  /// The same for one sample, in `memory` alone.
  void write(const row_view<Scalar>& sample, scratch& memory, Scalar* out) const {
    const auto write_in = [&]<class T>(const packed<T>& w) {
      tile_rows<T> row;
      row.add(frame_.make<T>(sample, memory));
      if (std::same_as<T, float> && !suits_float(row.half_norm[0])) return false;
      write_tile(w, row, tile_lines(1), memory.get<T>(2 * panel_width), {out, 0});
      return true;
    };
    if (!(std::same_as<Scalar, float> && write_in(in_float_))) write_in(in_double_);
    damp_extra_columns(sample, out);
  }

 private:
  template <class T>
  struct packed {
    panels<T> frequencies;
    list<T> offsets;  ///< the angles at the centre
  };

  [[nodiscard]] Index dimension() const { return parameters_.dimension; }

  [[nodiscard]] bool suits_float(double half_norm) const {
    constexpr double error_of_radian = 1e-6;
    const double radians = 2 * std::numbers::pi * std::sqrt(gamma_ * half_norm);  // of a typical angle
    return 4 * half_norm < norm_limit<float> &&
           precise_enough(error_of_radian * radians, value_allowance<float>);
  }

  template <class T>
  [[nodiscard]] packed<T> pack() const {
    const auto& w = std::get<samples<Scalar>>(parameters_.frequencies);
    const frame plain(dimension(), parameters_.dense, {}, 1);
    packed<T> result{{plain, point_set<T>(plain, w), indices(w.rows())},
                     list<T>(round_up(w.rows(), panel_width))};
    for (Index j = 0; j < w.rows(); ++j) {
      const double phase = 2 * j + 1 == features_ ? parameters_.phase : 0;
      const double angle = dot(w.row(j), parameters_.centre.row()) + phase;
      result.offsets[j] = static_cast<T>(std::remainder(angle * std::numbers::inv_pi, 2));
    }
    return result;
  }

  template <class T>
  void write_rows(const packed<T>& w, const point_set<T>& points, slice<int> chosen,
                  strided<Scalar> out) const {
    const buffer<T> tiles(2 * std::min(tile_height, chosen.size()) * panel_width);
    for (Index top = 0; top < chosen.size(); top += tile_height) {
      tile_rows<T> rows;
      rows.add(points, chosen.part(top, tile_height));
      write_tile(w, rows, chosen.part(top, tile_height), tiles.data(), out);
    }
  }

  /// `cosines` has room for two tiles of these rows, which go to the `places` of `out`.
  template <class T>
  void write_tile(const packed<T>& w, const tile_rows<T>& rows, slice<int> places, T* cosines,
                  strided<Scalar> out) const {
    const Index pairs = features_ / 2;
    T* sines = cosines + rows.size * panel_width;
    for (Index left = 0; left < w.frequencies.size(); left += panel_width) {
      w.frequencies.multiply(rows, left, panel_width, {cosines, panel_width});
      to_waves(cosines, sines, rows.size, &w.offsets[left]);
      const Index count = std::min(panel_width, pairs - left);
      for (Index r = 0; r < rows.size; ++r) {
        Scalar* z = out[places[r]];
        std::copy_n(cosines + r * panel_width, count, z + left);
        std::copy_n(sines + r * panel_width, count, z + pairs + left);
        if (count < panel_width && features_ % 2 == 1)
          z[2 * pairs] = static_cast<Scalar>(cosines[r * panel_width + count]);
      }
    }
  }

  /// Turns the dot products in `cosines` into features.
  template <class T>
  void to_waves(T* cosines, T* sines, Index rows, const T* offsets) const {
    const auto amplitude = static_cast<T>(std::sqrt(2 / static_cast<double>(features_)));
    vectorised([=]<int Bytes>() RBFSVM_INLINE {
      for (Index k = 0; k < rows * panel_width; k += simd<T, Bytes>::lanes) {
        typename simd<T, Bytes>::vector angle;
        typename simd<T, Bytes>::vector offset;
        typename simd<T, Bytes>::vector sine;
        typename simd<T, Bytes>::vector cosine;
        load(angle, cosines + k);
        load(offset, offsets + k % panel_width);
        angle += offset;
        sin_cos_pi(sine, cosine, angle);
        sine *= amplitude;
        cosine *= amplitude;
        store(sines + k, sine);
        store(cosines + k, cosine);
      }
    });
  }

  /// Columns past the dimension have no frequencies. They multiply the exact kernel, against any sample that
  /// lacks them, by exp(-gamma |extra|^2), and so they do here.
  void damp_extra_columns(const row_view<Scalar>& row, Scalar* z) const {
    double extra = 0;
    for (Index k = row.size - 1; k >= 0 && row.column(k) >= dimension(); --k)
      extra += std::pow(row.values[k], 2);
    if (extra > 0 && gammas_.empty())
      Eigen::RowVectorX<Scalar>::Map(z, features_) *= static_cast<Scalar>(std::exp(-gamma_ * extra));
    for (Index k = 0, pairs = features_ / 2; extra > 0 && !gammas_.empty() && k < features_; ++k)
      z[k] *= static_cast<Scalar>(std::exp(-gammas_[k < pairs ? k : k - pairs] * extra));
  }

  kernel_parameters parameters_;
  /// A Matern kernel is a mixture of RBF kernels, and a frequency's length tells the gamma of its own.
  list<double> gammas_;
  double gamma_ = parameters_.description.gamma;  ///< or the largest of those
  Index features_ = parameters_.description.features;
  frame frame_;
  packed<double> in_double_;
  packed<float> in_float_;
};

}  // namespace rbfsvm::detail
