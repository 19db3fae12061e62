#pragma once

#include <rbfsvm/rbfsvm.hpp>

#include "catch.hpp"
#include "files.hpp"

// Generated data, and slow oracles that share no code with the library.

using namespace rbfsvm;  // NOLINT(google-build-using-namespace)
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::VectorXi;

template <class T = double>
Eigen::MatrixX<T> normal_rows(Index rows, Index cols, std::uint64_t seed = 1, double density = 1) {
  random_source random(seed);
  Eigen::MatrixX<T> x(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j)
      x(i, j) = random.uniform() < density ? static_cast<T>(random.normal()) : 0;
  }
  return x;
}

template <class T = double>
Eigen::MatrixX<T> column(std::initializer_list<double> values) {
  return Eigen::Map<const VectorXd>(values.begin(), std::ssize(values)).cast<T>();
}

template <class T>
sparse_matrix<T> as_sparse(const Eigen::MatrixX<T>& x) {
  return x.sparseView(0, 0);
}

/// A smooth function of the rows, with noise.
template <class T>
VectorXd noisy_targets(const Eigen::MatrixX<T>& x, double noise = 0.3) {
  const auto& wide = x.template cast<double>();
  return (2 * wide.col(0)).array().sin().matrix() + wide.rowwise().sum() / std::sqrt(x.cols()) +
         noise * normal_rows(x.rows(), 1, 99);
}

/// Classes 0, 1, ... of equal size, by the order of `noisy_targets`.
template <class T>
VectorXi noisy_labels(const Eigen::MatrixX<T>& x, int classes = 2, double noise = 0.3) {
  const VectorXd targets = noisy_targets(x, noise);
  detail::list<int> order = detail::indices(x.rows());
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return targets[a] < targets[b]; });
  VectorXi y(x.rows());
  for (Index k = 0; k < y.size(); ++k) y[order[k]] = static_cast<int>(k * classes / y.size());
  return y;
}

inline double distance(const MatrixXd& a, const MatrixXd& b) {
  REQUIRE((a.rows() == b.rows() && a.cols() == b.cols()));
  return a.size() == 0 ? 0 : (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

/// `distance` for matrices of any scalar and storage.
#define DISTANCE(a, b) distance(MatrixXd((a).template cast<double>()), MatrixXd((b).template cast<double>()))

inline MatrixXd naive_rbf(double gamma, const MatrixXd& a, const MatrixXd& b) {
  MatrixXd k(a.rows(), b.rows());
  for (Index j = 0; j < b.rows(); ++j)
    k.col(j) = (-gamma * (a.rowwise() - b.row(j)).rowwise().squaredNorm()).array().exp();
  return k;
}

template <class T>
MatrixXd naive_rbf(const rbf_kernel<T>& kernel, const Eigen::MatrixX<T>& x) {
  return naive_rbf(static_cast<double>(kernel.gamma()), x.template cast<double>(), x.template cast<double>());
}

/// One output's coefficient for each training row.
template <class Model>
VectorXd all_coefficients(const Model& trained, Index rows, Index output = 0) {
  VectorXd values = VectorXd::Zero(rows);
  const VectorXi support = trained.support_indices();
  const auto coefficients = trained.coefficients();
  for (Index i = 0; i < support.size(); ++i) values[support[i]] = coefficients.coeff(i, output);
  return values;
}

/// The largest KKT violation among some variables.
class kkt_check {
 public:
  void add(double value, double bound, double gradient) {
    const double lower = std::min(bound, 0.0);
    const double upper = std::max(bound, 0.0);
    const double slack = 1e-12 * std::abs(bound);
    feasible_ = feasible_ && value >= lower - slack && value <= upper + slack;
    if (value < upper - slack) steepest_rise_ = std::max(steepest_rise_, -gradient);
    if (value > lower + slack) steepest_fall_ = std::max(steepest_fall_, gradient);
  }

  [[nodiscard]] double gap() const {
    return feasible_ ? std::max(0.0, steepest_rise_ + steepest_fall_) : HUGE_VAL;
  }

 private:
  bool feasible_ = true;
  double steepest_rise_ = -HUGE_VAL;
  double steepest_fall_ = -HUGE_VAL;
};

/// For C-SVC, with signs +1 and -1, and 0 for rows outside the pair.
inline double svc_gap(const MatrixXd& k, const VectorXd& values, const VectorXd& signs,
                      const VectorXd& bounds) {
  const VectorXd gradient = k * values - signs;
  kkt_check check;
  for (Index i = 0; i < values.size(); ++i) check.add(values[i], signs[i] * bounds[i], gradient[i]);
  return std::abs(values.sum()) <= 1e-9 * (1 + values.lpNorm<1>()) ? check.gap() : HUGE_VAL;
}

inline VectorXd signs_of(const VectorXi& y, int negative = 0, int positive = 1) {
  return (y.array() == positive).cast<double>() - (y.array() == negative).cast<double>();
}

inline const auto unit_rbf = rbf_kernel<>::from_gamma(1);
inline const auto half_rbf = rbf_kernel<>::from_gamma(0.5);
inline const auto fit_svc = [](const auto& x, const auto& y) { return train_svc(half_rbf, x, y); };
inline const auto laplacian = [](const auto& a, const auto& b) {
  return std::exp(-(a - b).cwiseAbs().sum());
};

/// The promised error of a kernel value.
template <class T>
constexpr double accuracy = sizeof(T) == 4 ? 1e-5 : 1e-12;

template <class A, class B>
double score_distance(const A& a, const B& b, const MatrixXd& x) {
  return distance(a.model.decision_values(x), b.model.decision_values(x));
}

template <class Model>
double gap_of(const Model& trained, const MatrixXd& k, const VectorXi& y, double c) {
  return svc_gap(k, all_coefficients(trained, y.size()), signs_of(y), VectorXd::Constant(y.size(), c));
}

/// The manual's kernel with a fast path. `Bounded` only changes what it claims.
template <bool Bounded = true>
struct cauchy_kernel {
  template <class A, class B>
  double operator()(const A& a, const B& b) const {
    return 1 / (1 + static_cast<double>((a - b).squaredNorm()));
  }

  struct form {
    static dot_geometry geometry() { return {.bounded = Bounded}; }
    static double sensitivity(double norm) { return 4 * norm; }

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& mean_norm) const {
      value = 1 / (1 + 2 * (mean_norm - value));
    }
  };
  static form dot_form() { return {}; }
};

/// The functor's own value for each pair.
template <class K, class T>
MatrixXd pair_by_pair(const K& k, const Eigen::MatrixX<T>& x) {
  return MatrixXd::NullaryExpr(x.rows(), x.rows(),
                               [&](Index i, Index j) { return static_cast<double>(k(x.row(i), x.row(j))); });
}

/// Columns of the sizes that a table of measurements has, and targets that depend on them.
inline std::pair<MatrixXd, VectorXd> measurements(Index rows) {
  const MatrixXd standard = normal_rows(rows, 5, 11);
  const Eigen::RowVectorXd spread = (Eigen::RowVectorXd(5) << 10, 15, 40, 4, 0.5).finished();
  const Eigen::RowVectorXd mean = (Eigen::RowVectorXd(5) << 50, 120, 200, 27, 0.5).finished();
  return {((standard * spread.asDiagonal()).rowwise() + mean).array().round(),
          120 + 10 * noisy_targets(standard).array()};
}
