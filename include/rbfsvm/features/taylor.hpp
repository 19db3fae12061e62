#pragma once

// The RBF kernel by its truncated Taylor series.

#include "../kernels/gram.hpp"
#include "../kernels/polynomial.hpp"
#include "../kernels/rbf.hpp"
#include "monomials.hpp"

namespace rbfsvm {

struct taylor_options {
  int degree = 2;
  /// The point to expand about. If it is empty, a kernel built from samples takes the mean of each column
  /// that is not mostly zero, or the median if it has outliers; one built from a dimension takes the origin.
  Eigen::VectorXd centre = {};
};

/// The RBF kernel with its series cut after `degree` (Cotter, Keshet and Srebro, 2011). With a and b measured
/// from the centre and multiplied by sqrt(2 gamma),
///   k(a, b) = exp(-|a|^2 / 2) exp(-|b|^2 / 2) sum over j <= degree of (a.b)^j / j!.
/// The functor and `gram` use this closed form, in O(d + degree). `transform` has one feature per monomial.
template <real T = double>
class taylor_kernel {
 public:
  using Scalar = T;

  taylor_kernel(const rbf_kernel<T>& exact, Index dimension, const taylor_options& options = {})
      : taylor_kernel(exact, dimension, options.degree, given_centre(options.centre, dimension)) {}

  template <sample_matrix X>
  taylor_kernel(const rbf_kernel<T>& exact, const X& x, const taylor_options& options = {})
      : taylor_kernel(
            exact, detail::width_of(x), options.degree,
            options.centre.size() > 0 ? given_centre(options.centre, detail::width_of(x)) : centre_from(x)) {}

  [[nodiscard]] const rbf_kernel<T>& exact() const { return exact_; }
  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] int degree() const { return degree_; }
  [[nodiscard]] Index bytes() const { return centre_->values.size() * Index{sizeof(double) + sizeof(int)}; }

  [[nodiscard]] Eigen::SparseVector<double> centre() const {
    Eigen::SparseVector<double> result(dimension_);
    for (Index c = 0; c < centre_->columns.size(); ++c)
      result.insertBack(centre_->columns[c]) = centre_->values[c];
    return result;
  }

  /// C(dimension + degree, degree), or the largest Index if it is more than that.
  [[nodiscard]] Index features() const {
    const double count = detail::monomial_count(dimension_, degree_);
    return count < static_cast<double>(std::numeric_limits<Index>::max()) ? static_cast<Index>(count)
                                                                          : std::numeric_limits<Index>::max();
  }

  template <class A, class B>
  T operator()(const A& a, const B& b) const {
    return static_cast<T>(in_double(a, b));
  }

  template <class A, class B>
  [[nodiscard]] double in_double(const A& a, const B& b) const {
    const auto [product, left, right] = measure(a, b);
    double term = std::exp(-(left + right) / 2);
    double sum = term;
    for (int j = 1; j <= degree_ && term != 0; ++j) sum += term *= product / j;
    return sum;
  }

  /// A bound on |exact(a, b) - k(a, b)|: (2 gamma |a| |b|)^(degree + 1) / (degree + 1)!, but at most 2.
  template <class A, class B>
  [[nodiscard]] double error_bound(const A& a, const B& b) const {
    const auto sums = measure(a, b);
    const double reach = std::sqrt(sums.left) * std::sqrt(sums.right);
    double bound = 1;
    for (int j = 1; j <= degree_ + 1; ++j) bound *= reach / j;
    return std::min(bound, 2.0);
  }

  /// The features, by degree. Sparse samples give sparse features: C(s + degree, degree) of them for a row
  /// with s non-zeros after centring, at one multiplication each.
  template <sample_matrix X>
  [[nodiscard]] auto transform(const X& x, int threads = 0) const {
    const detail::thread_limit limit(threads);

    const samples<T> data = detail::checked_samples<T>(x);
    check_feature_count();
    if constexpr (detail::sparse_eigen<X>) {
      return features_of(data).sparse();
    } else {
      return detail::column_major_features(*this, data);
    }
  }

  struct form {
    dot_geometry shape;
    int degree;

    [[nodiscard]] dot_geometry geometry() const { return shape; }
    [[nodiscard]] double sensitivity(double norm) const { return 2 * norm + degree; }

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& mean_norm) const {
      using lane = detail::lane_of<V>;
      const V product = value;
      V term = mean_norm * static_cast<lane>(-std::numbers::log2e);
      detail::exp2_up_to<0>(term);
      value = term;
      for (int j = 1; j <= degree; ++j) {
        term *= product * static_cast<lane>(reciprocals[static_cast<std::size_t>(j)]);
        value += term;
      }
    }
  };
  [[nodiscard]] form dot_form() const {
    return {{.scale = scale_, .bounded = true, .centre = centre_.get(), .width = dimension_}, degree_};
  }

 private:
  friend struct detail::access;

  taylor_kernel(const rbf_kernel<T>& exact, Index dimension, int degree, detail::origin centre)
      : exact_(exact),
        dimension_(detail::require_range("the dimension", dimension, 0, max_index)),
        degree_(detail::require_range("degree", degree, 0, max_degree)),
        scale_(std::sqrt(2 * static_cast<double>(exact.gamma()))),
        centre_(std::make_shared<detail::origin>(std::move(centre))),
        monomials_(std::make_shared<detail::gaussian_monomials>(*centre_, scale_, dimension_, degree_)) {}

  [[nodiscard]] detail::kernel_parameters kernel_record() const {
    return {{kernel_kind::rbf, map_kind::taylor, static_cast<double>(exact_.gamma()), degree_, 0, features()},
            dimension_,
            *centre_};
  }

  /// The features in whichever storage is smaller.
  [[nodiscard]] samples<T> features_of(const samples<T>& x) const {
    check_feature_count();
    return detail::all_monomials(x, *monomials_);
  }

  void score_features(const detail::row_view<T>& sample, const dense_matrix<double>& weights,
                      detail::scratch& memory, double* out) const {
    const Index outputs = weights.cols();
    const double* w = weights.data();
    double sum = 0;
    monomials_->for_each_run(sample, memory, [&](const detail::monomial_run& run) {
      double part = 0;
      for (int k = 0; k < run.count && outputs == 1; ++k)
        part += run.values[k] * w[run.numbers[k] + run.shift];
      sum += run.factor * part;
      for (int k = 0; k < run.count && outputs > 1; ++k)
        detail::add_scaled(out, run.factor * run.values[k], w + (run.numbers[k] + run.shift) * outputs,
                           outputs);
    });
    *out += sum;
  }

  static constexpr auto reciprocals = [] {
    std::array<double, max_degree + 1> result{};
    for (std::size_t j = 1; j < result.size(); ++j) result[j] = 1 / static_cast<double>(j);
    return result;
  }();

  struct pair_sums {
    double product = 0;
    double left = 0;
    double right = 0;
  };

  /// a.b, |a|^2 and |b|^2 after centring and scaling. Columns past the dimension have no features, so they
  /// count in the lengths alone.
  template <class A, class B>
  [[nodiscard]] pair_sums measure(const A& a, const B& b) const {
    if constexpr (detail::eigen_matrix<A>)
      detail::check_width(detail::sparse_eigen<A>, a.size(), dimension_, "the sample");
    pair_sums sums;
    const auto add = [&](Index column, double left, double right) {
      if (column < dimension_) sums.product += left * scale_ * right * scale_;
      sums.left += left * scale_ * left * scale_;
      sums.right += right * scale_ * right * scale_;
    };
    const auto centre = centre_->row();
    detail::cursor<detail::row_view<double>> next(centre);
    const auto skip_to = [&](Index column) {
      for (; next && next.index() < column; ++next) add(next.index(), -next.value(), -next.value());
    };
    detail::for_each_pair(a, b, [&](Index column, double left, double right) {
      skip_to(column);
      const bool centred = next && next.index() == column;
      add(column, left - (centred ? next.value() : 0), right - (centred ? next.value() : 0));
      if (centred) ++next;
    });
    skip_to(dimension_);
    detail::require_finite("the squared length of a sample", sums.left + sums.right);
    return sums;
  }

  void check_feature_count() const {
    if (detail::monomial_count(dimension_, degree_) <= max_index) return;
    detail::fail(
        {"Taylor degree ", degree_, " in ", dimension_, " dimensions has ",
         detail::monomial_count(dimension_, degree_), " features, more than the ", max_index,
         " that transform can make; use a lower degree, the closed form (gram and training), or Fourier or "
         "Nystroem features"});
  }

  template <class X>
  static detail::origin centre_from(const X& x) {
    const detail::thread_limit serial(1);
    return detail::centre_of(detail::checked_samples(x));
  }

  static detail::origin given_centre(const Eigen::VectorXd& point, Index dimension) {
    if (point.size() > 0) detail::check_width(false, point.size(), dimension, "centre");
    detail::origin centre;
    for (int j = 0; j < point.size(); ++j) {
      if (detail::require_finite("centre", point[j]) == 0) continue;
      centre.columns.push_back(j);
      centre.values.push_back(point[j]);
    }
    return centre;
  }

  rbf_kernel<T> exact_;
  Index dimension_;
  int degree_;
  double scale_;
  std::shared_ptr<const detail::origin> centre_;
  std::shared_ptr<const detail::gaussian_monomials> monomials_;
};

}  // namespace rbfsvm
