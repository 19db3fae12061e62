// Seeded problems of every type on every kernel, with what makes problems hard, against the KKT conditions.

#include "support.hpp"

namespace {

using long_matrix = Eigen::MatrixX<long double>;

enum class family { rbf, linear, polynomial, sigmoid, cauchy, lambda, taylor, fourier, nystroem, count };

class hard_problem {
 public:
  explicit hard_problem(std::uint64_t seed)
      : type(static_cast<svm_type>(seed % 5)),
        kernel(static_cast<family>(seed / 5 % static_cast<int>(family::count))),
        random_(seed) {
    const Index rows = 20 + random_.below(chance(0.15) ? 700 : 100);
    x_ = normal_rows(rows, 1 + random_.below(6), seed);
    y_ = is_classifier(type) ? VectorXd(2 * noisy_labels(x_).cast<double>().array() - 1) : noisy_targets(x_);
    for (Index j = 0; j < x_.cols(); ++j) {
      if (chance(0.15)) x_.col(j) *= power_of_ten(-3, 4);
      if (chance(0.15)) x_.col(j).array() += power_of_ten(0, 8) * x_.col(j).cwiseAbs().maxCoeff() / 100;
    }
    x_ = x_.cast<float>().cast<double>();
    gamma_ = static_cast<float>(power_of_ten(-3, 1.5) * rbf_kernel<>::from_data(x_).gamma());
    c = power_of_ten(-3, 7);
    weights_ = VectorXd::Ones(rows);
    if (chance(0.3))
      weights_ = VectorXd::NullaryExpr(rows, [&] { return chance(0.1) ? 0 : power_of_ten(-1, 1); });
    const double unit = chance(0.3) ? power_of_ten(-12, 12) : 1;
    weights_ *= unit;
    c_ = c / unit;
    nu_ = is_classifier(type) ? 0.4 + 0.2 * random_.uniform() : power_of_ten(-2.5, -0.1);
    if (is_classifier(type))
      nu_ *= 1 - std::abs(weights_.dot(y_)) / weights_.sum();  // the most that is feasible
    route_ = chance(0.5) ? training_route::automatic : training_route::features;
    in_float = chance(0.5);
  }

  svm_type type;
  family kernel;
  double c;
  bool in_float;

  template <class T>
  void check() const {
    const Eigen::MatrixX<T> x = x_.cast<T>();
    const auto rbf = rbf_kernel<T>::from_gamma(gamma_);
    const long_matrix wide = x_.cast<long double>();
    const long_matrix dots = wide * wide.transpose();
    const double scale = 1 / static_cast<double>(dots.maxCoeff());
    const auto on_functor = [&](const auto& k) {
      check_fit(train(k, x), x, pair_by_pair(k, x).template cast<long double>());
    };
    const auto on_map = [&](const auto& map) {
      const long_matrix z = map.transform(x).template cast<long double>();
      check_fit(train(map, x, route_), x, z * z.transpose());
    };
    switch (kernel) {
      case family::rbf:
        return check_fit(train(rbf, x), x, naive_rbf(gamma_, x_, x_).cast<long double>());
      case family::linear: {  // where the coefficients sum to 0, centring changes nothing but the rounding
        const long_matrix centred = wide.rowwise() - wide.row(0);
        return check_fit(train(linear_kernel<T>(), x), x,
                         type == svm_type::one_class ? dots : long_matrix(centred * centred.transpose()));
      }
      case family::polynomial:
        return check_fit(train(polynomial_kernel<T>({3, 100 * scale, 1}), x), x,
                         ((100 * scale) * dots.array() + 1).cube().matrix());
      case family::sigmoid:
        return check_fit(train(sigmoid_kernel<T>({scale, -0.5}), x), x,
                         (scale * dots.array() - 0.5L).tanh().matrix());
      case family::cauchy:  // the functor in float is no oracle for tiles in double
        return check_fit(train(cauchy_kernel(), x_), x_,
                         pair_by_pair(cauchy_kernel(), x_).cast<long double>());
      case family::lambda:
        return on_functor([gamma = gamma_](const auto& a, const auto& b) {
          return static_cast<T>(std::exp(-std::sqrt(gamma) * (a - b).template cast<double>().norm()));
        });
      case family::taylor: {
        const taylor_kernel map(rbf, x, {.degree = 3});
        const fit_result<T> fit = train(map, x, route_);
        const long_matrix z = map.transform(x).template cast<long double>();
        if (fit.report.route == training_route::features) return check_fit(fit, x, z * z.transpose());
        const taylor_kernel<double> closed(rbf_kernel<>::from_gamma(gamma_), x_,
                                           {.degree = 3, .centre = map.centre().template cast<double>()});
        return check_fit(fit, x, pair_by_pair(closed, x_).template cast<long double>());
      }
      case family::fourier:
        return on_map(fourier_kernel(rbf, x, {.features = 40}));
      default:
        return on_map(nystroem_kernel(rbf, x, {.features = 30}));
    }
  }

 private:
  bool chance(double p) { return random_.uniform() < p; }
  double power_of_ten(double low, double high) {
    return std::pow(10, low + (high - low) * random_.uniform());
  }

  template <class K, class T>
  [[nodiscard]] fit_result<T> train(const K& k, const Eigen::MatrixX<T>& x, training_route route = {}) const {
    if (type == svm_type::svc)
      return train_svc(k, x, y_, {.c = c_, .sample_weights = weights_, .route = route});
    if (type == svm_type::nu_svc)
      return train_nu_svc(k, x, y_, {.nu = nu_, .sample_weights = weights_, .route = route});
    if (type == svm_type::svr)
      return train_svr(k, x, y_, {.c = c_, .sample_weights = weights_, .route = route});
    if (type == svm_type::nu_svr)
      return train_nu_svr(k, x, y_, {.c = c_, .nu = nu_, .sample_weights = weights_, .route = route});
    const auto fit = train_one_class(k, x, {.nu = nu_, .sample_weights = weights_, .route = route});
    return {model<T>(fit.model), fit.report};
  }

  /// `sides` has each row's positive and negative variable, and `sums` the kernel's part of its score.
  [[nodiscard]] double gap(const MatrixXd& sides, const VectorXd& sums) const {
    const double total = sides.cwiseAbs().sum() / (nu_ * weights_.sum());
    const double bound = type == svm_type::nu_svc || type == svm_type::one_class ? total : c_;
    const double tube = type == svm_type::svr ? 0.1 : 0;
    std::array<kkt_check, 2> groups;
    for (Index i = 0; i < y_.size(); ++i) {
      for (const int sign : {1, -1}) {
        if ((is_classifier(type) && y_[i] != sign) || (type == svm_type::one_class && sign < 0)) continue;
        const bool second = sign < 0 && (type == svm_type::nu_svc || type == svm_type::nu_svr);
        const double target = type == svm_type::one_class ? 0 : y_[i];
        groups[second ? 1 : 0].add(sides(i, sign < 0 ? 1 : 0), sign * bound * weights_[i],
                                   sums[i] - target + sign * tube);
      }
    }
    return std::max(groups[0].gap(), groups[1].gap());
  }

  template <class T>
  void check_fit(const fit_result<T>& fit, const Eigen::MatrixX<T>& x, const long_matrix& k) const {
    const auto& answer = fit.report.solution->outputs[0];
    MatrixXd sides = MatrixXd::Zero(x.rows(), 2);
    for (Index i = 0; i < answer.rows.size(); ++i)
      sides(answer.rows[i], answer.solved.value[i] < 0 ? 1 : 0) = answer.solved.value[i] / answer.margin;
    CHECK((fit.report.converged() && fit.report.gap <= 1e-3));
    // The model's own scores meet the conditions, to the promised share of their scale on either side.
    const VectorXd scores = fit.model.decision_values(x);
    // A one-class model has no margin. Features in float are promised to 1e-5, so its scores to that of its
    // bias.
    const double spread = is_regressor(type) ? std::sqrt((y_.array() - y_.mean()).square().mean())
                          : type == svm_type::one_class && sizeof(T) == 4 && kernel >= family::taylor
                              ? std::max(1.0, 1e-3 * std::abs(answer.bias))
                              : 1;
    CHECK(gap(sides, scores) <= 1e-3 + 2 * 0.01 * spread);
    if (type == svm_type::one_class)
      CHECK(weights_.dot((scores.array() <= 0).cast<double>().matrix()) <= nu_ * weights_.sum() * (1 + 1e-9));
    // Weights are the answer where coefficients could not hold it.
    if (fit.report.route == training_route::features && kernel == family::linear) return;
    const Eigen::VectorX<long double> sums = k * sides.cast<long double>().rowwise().sum();
    const double of_weights = fit.report.route == training_route::features ? 1e-4 : 0;
    CHECK(gap(sides, sums.cast<double>()) <= fit.report.gap + 1e-7 + of_weights);
  }

  random_source random_;
  MatrixXd x_;
  VectorXd y_;
  VectorXd weights_;
  double gamma_;
  double c_;
  double nu_;
  training_route route_;
};

}  // namespace

TEST_CASE("hard problems meet the KKT conditions, or say why they cannot", "[svm][property]") {
  const char* wanted = std::getenv("RBFSVM_PROBLEMS");  // NOLINT(concurrency-mt-unsafe)
  const auto problems = wanted != nullptr ? std::stoull(wanted) : 900;
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < problems; ++seed) {
    const hard_problem p(seed);
    CAPTURE(seed, p.type, p.kernel, p.c, p.in_float);
    try {
      p.in_float ? p.check<float>() : p.check<double>();
    } catch (const margin_error&) {
      ++refused;
    } catch (const convergence_error& error) {
      // Only the unbounded kernels have values that double cannot hold beside such a C.
      INFO(error.what());
      CHECK((p.kernel == family::polynomial || p.kernel == family::linear));
      check_mentions(error.what(), "scale the features");
      ++refused;
    }
  }
  CHECK(refused <= problems / 10);
}

TEST_CASE("Newton's last steps leave the sums right to their rounding", "[svm][property]") {
  const hard_problem p(GENERATE(2101U, 2196U, 2331U, 9661U));  // nu-SVCs on features
  p.in_float ? p.check<float>() : p.check<double>();
}
