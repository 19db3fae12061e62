#pragma once

// A feature map of any type behind one interface.

#include "erased_kernel.hpp"

namespace rbfsvm::detail {

inline void check_feature_values(Index rows, Index features) {
  if (features <= max_matrix_values / std::max<Index>(rows, 1)) return;
  fail({rows, " rows of ", features, " features are more than the ", max_matrix_values,
        " values that one matrix may hold; transform fewer rows at a time, or use fewer features"});
}

/// out += z * weights
template <class T>
void add_weighted(const row_view<T>& z, const dense_matrix<double>& weights, double* out) {
  if (weights.cols() == 1) {
    *out += row_product(z, weights.data());
    return;
  }
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    for (Index k = 0; k < z.size; ++k)
      add_scaled<Bytes>(out, static_cast<double>(z.values[k]), weights.data() + z.column(k) * weights.cols(),
                        weights.cols());
  });
}

/// Features that are whitening * kernel(landmarks, x), for a lower triangular `whitening` that lives as long
/// as the map.
template <class Scalar>
struct landmark_form {
  kernel_pointer<Scalar> kernel;
  samples<Scalar> landmarks;
  strided<const double> whitening;

  /// Adds whitening' w to `coefficients`, because z(x).w = k(landmarks, x).(whitening' w).
  void fold(const double* w, double* coefficients) const {
    for (Index i = 0; i < landmarks.rows(); ++i) add_scaled(coefficients, w[i], whitening[i], i + 1);
  }
};

template <class Scalar>
class erased_map {
 public:
  virtual ~erased_map() = default;

  [[nodiscard]] virtual Index features() const = 0;
  /// The width of the samples.
  [[nodiscard]] virtual Index dimension() const = 0;

  /// The features of checked samples, row after row.
  [[nodiscard]] virtual samples<Scalar> transform(const samples<Scalar>& x) const = 0;
  /// Adds features * weights of one sample to `out`, without allocating. False if the map cannot.
  virtual bool score(const row_view<Scalar>& sample, const dense_matrix<double>& weights, scratch& memory,
                     double* out) const = 0;
  /// The size of the numbers that define it, if it tells.
  [[nodiscard]] virtual tally bytes() const = 0;
  /// The map as a kernel.
  [[nodiscard]] virtual kernel_pointer<Scalar> kernel() const = 0;
  [[nodiscard]] virtual std::optional<landmark_form<Scalar>> landmarks() const = 0;
};

template <class Scalar>
using map_pointer = std::shared_ptr<const erased_map<Scalar>>;

/// A dense feature matrix, of which `write(block, out)` fills some rows at a time.
template <class Scalar>
samples<Scalar> dense_features(const samples<Scalar>& x, Index features,
                               function_ref<void(const samples<Scalar>&, strided<Scalar>)> write) {
  check_feature_values(x.rows(), features);
  auto z = large_matrix<dense_matrix<Scalar>>(x.rows(), features);
  parallel_blocks(x.rows(), 192, heavy_work, [&](Index first, Index count) {
    write(x.middle_rows(first, count), {z.data() + first * features, features});
  });
  return samples<Scalar>(std::move(z));
}

template <class K, class X>
class map_holder final : public erased_map<typename X::Scalar> {
  using Scalar = typename X::Scalar;

 public:
  map_holder(const K& map, Index width)
      : kernel_(erase_kernel<X>(map)),
        map_(static_cast<const kernel_holder<Scalar, K, gets_sparse_rows<X, K>>&>(*kernel_).functor()),
        width_(width) {
    require_range("the feature count", static_cast<Index>(map_.features()), 1,
                  std::numeric_limits<Index>::max());
  }

  [[nodiscard]] Index features() const override { return static_cast<Index>(map_.features()); }
  [[nodiscard]] Index dimension() const override { return width_; }
  [[nodiscard]] kernel_pointer<Scalar> kernel() const override { return kernel_; }

  bool score(const row_view<Scalar>& sample, const dense_matrix<double>& weights, scratch& memory,
             double* out) const override {
    constexpr bool can = requires { access::score_features(map_, sample, weights, memory, out); };
    if constexpr (can) access::score_features(map_, sample, weights, memory, out);
    return can;
  }

  [[nodiscard]] tally bytes() const override {
    if constexpr (requires { map_.bytes(); }) return static_cast<tally>(map_.bytes());
    return 0;
  }

  [[nodiscard]] std::optional<landmark_form<Scalar>> landmarks() const override {
    if constexpr (requires { access::landmark_form(map_); }) return access::landmark_form(map_);
    return std::nullopt;
  }

  [[nodiscard]] samples<Scalar> transform(const samples<Scalar>& x) const override {
    if constexpr (requires { access::features_of(map_, x); }) {
      return access::features_of(map_, x);
    } else if constexpr (sparse_eigen<std::remove_cvref_t<decltype(map_.transform(
                             std::declval<const view_of<X, K>&>()))>>) {
      constexpr Index block = 1024;
      list<samples<Scalar>> parts(divide_up(x.rows(), block));
      parallel_blocks(x.rows(), block, heavy_work, [&](Index first, Index count) {
        parts[first / block] = call(x.middle_rows(first, count));
      });
      return samples<Scalar>(stack<sparse_matrix<Scalar>>(parts, features()));
    } else {
      return dense_features<Scalar>(x, features(), [&](const samples<Scalar>& block, strided<Scalar> out) {
        const samples<Scalar> z = call(block);
        std::copy_n(z.row(0).values, z.stored(), out.data);
      });
    }
  }

 private:
  /// The user's `transform` on a block, checked.
  [[nodiscard]] samples<Scalar> call(const samples<Scalar>& block) const {
    const auto keep = [&](const auto& z) {
      if (z.rows() != block.rows() || z.cols() != features()) {
        fail({"transform returned ", z.rows(), " by ", z.cols(), " features for ", block.rows(),
              " rows, but features() is ", features()});
      }
      return checked_samples(z.template cast<Scalar>(), "a block of features").owned();
    };
    if constexpr (sparse_eigen<X>) {
      const sparse_matrix<Scalar> x = block.sparse(std::max(width_, block.cols()));
      return keep(map_.transform(sparse_view<Scalar>(x.rows(), x.cols(), x.nonZeros(), x.outerIndexPtr(),
                                                     x.innerIndexPtr(), x.valuePtr())));
    } else {
      const samples<Scalar> x = in_storage(block, false, width_);
      return keep(map_.transform(dense_view<Scalar>(x.row(0).values, x.rows(), x.cols())));
    }
  }

  kernel_pointer<Scalar> kernel_;
  const K& map_;
  Index width_;
};

/// A copy of `map` for samples of the matrix type X that have `width` columns.
template <class X, class K>
map_pointer<scalar_of<X, K>> erase_map(const K& map, Index width) {
  using Scalar = scalar_of<X, K>;
  if constexpr (requires { typename K::Scalar; }) {
    static_assert(std::same_as<typename K::Scalar, Scalar>,
                  "a feature map and its samples must have the same scalar type");
  }
  return std::make_shared<map_holder<K, matrix_like<X, K>>>(map, width);
}

/// The kernel of one of the library's dense feature maps, on two Eigen rows.
template <class Map, class A, class B>
typename Map::Scalar product_of_features(const Map& map, const A& a, const B& b) {
  const auto features = [&](const auto& sample) {
    scratch memory;
    std::array<int, 2> starts{};
    const auto row = to_row<typename Map::Scalar>(sample, memory);
    check_width(row.sparse, row.size, map.dimension(), "the sample");
    return access::features_of(map, as_samples(row, map.dimension(), starts));
  };
  return static_cast<typename Map::Scalar>(
      inner_product(features(a).row(0).values, features(b).row(0).values, map.features()));
}

/// The features of x as a column-major matrix.
template <class Scalar, class Map>
column_matrix<Scalar> column_major_features(const Map& map, const samples<Scalar>& x) {
  check_width(x.is_sparse(), x.cols(), map.dimension());
  check_feature_values(x.rows(), map.features());
  auto z = large_matrix<column_matrix<Scalar>>(x.rows(), map.features());
  const Index block = std::clamp<Index>((Index{1} << 22) / map.features(), 1, 192);
  parallel_blocks(x.rows(), block, heavy_work, [&](Index first, Index count) {
    const samples<Scalar> part =
        in_storage(access::features_of(map, x.middle_rows(first, count)), false, z.cols());
    transpose<Scalar>({part.row(0).values, z.cols()}, count, z.cols(), {z.data() + first, z.rows()});
  });
  return z;
}

}  // namespace rbfsvm::detail
