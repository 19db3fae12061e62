// Float, double or the functor, and the paths through the kernel matrix.

#include "support.hpp"

TEMPLATE_TEST_CASE("RBF values survive cancellation on every path", "[kernels][quick]", float, double) {
  using T = TestType;
  const double base = sizeof(T) == 4 ? 4096 : 1e9;
  const auto k = rbf_kernel<T>::from_gamma(1);
  Eigen::MatrixX<T> wide = Eigen::MatrixX<T>::Zero(9, 300);
  wide.col(7).head(2) = column<T>({base, base + 1});
  for (const auto& x :
       {column<T>({base, base + 1}), column<T>({base, base + 1, -base, -base - 1, -base, 0}), wide}) {
    const sparse_matrix<T> sparse = as_sparse(x);
    for (const T value : {k(x.row(0), x.row(1)), k(sparse.row(0), sparse.row(1)), gram(k, x)(0, 1),
                          gram(k, sparse, sparse)(1, 0)}) {
      CHECK(std::abs(static_cast<double>(value) - std::exp(-1.0)) <= accuracy<T>);
    }
    CHECK(gram(k, x, x).maxCoeff() <= 1);
    CHECK((gram(k, x).diagonal().array() == 1).all());
  }
}

TEMPLATE_TEST_CASE("RBF values are right at any width and dimension", "[kernels]", float, double) {
  using T = TestType;
  const Index d = GENERATE(2, 30, 784);
  Eigen::MatrixX<T> x = normal_rows<T>(120, d).array().sign();  // equal terms round alike, the worst case
  x.bottomRows(60) = x.topRows(60) + static_cast<T>(0.01) * normal_rows<T>(60, d, 2);
  for (const double width : {0.01, 1.0, 30.0, 1e4}) {
    const auto k = rbf_kernel<T>::from_gamma(width / static_cast<double>(d));
    CHECK(DISTANCE(gram(k, x, x), naive_rbf(k, x)) <= accuracy<T>);
  }
}

TEST_CASE("float matches double at a large C", "[svc][quick]") {
  const Eigen::MatrixXf x = normal_rows<float>(200, 1);
  const MatrixXd wide = x.cast<double>();
  const VectorXi y = noisy_labels(x, 2, 1);
  const auto narrow_fit = train_svc(rbf_kernel<float>::from_gamma(1e-3), x, y, {.c = 1e5});
  const auto wide_fit = train_svc(rbf_kernel<>::from_gamma(1e-3F), wide, y, {.c = 1e5});
  CHECK(std::abs(narrow_fit.report.objective / wide_fit.report.objective - 1) < 1e-6);
  CHECK(distance(narrow_fit.model.decision_values(x), wide_fit.model.decision_values(wide)) < 0.01);
}

TEMPLATE_TEST_CASE("a user's dot_form gives the functor's values far from the origin", "[matrix][quick]",
                   float, double) {
  using T = TestType;
  Eigen::MatrixX<T> x = normal_rows<T>(GENERATE(60, 450), 3);
  const VectorXi y = noisy_labels(x);
  x.col(1).array() += static_cast<T>(GENERATE(0.0, 30.0, 1e4, 1e8));
  const auto check = [&](const auto& k) {
    const MatrixXd truth = pair_by_pair(k, x);
    CHECK(DISTANCE(gram(k, x), truth) <= accuracy<T>);
    const auto trained = train_svc(k, x, y).model;
    const VectorXd values = all_coefficients(trained, x.rows());
    CHECK(gap_of(trained, truth, y, 1) <= 1e-3);
    CHECK(distance(trained.decision_values(x), (truth * values).array() + trained.biases()[0]) <=
          accuracy<T> * values.lpNorm<1>());
    CHECK(trained.predict_one(x.row(3)) == trained.predict(x)[3]);
  };
  check(cauchy_kernel<true>());
  check(cauchy_kernel<false>());
}

TEST_CASE("float Nystroem features do not magnify their rounding", "[matrix][quick]") {
  const auto x = normal_rows<float>(2000, 6);
  const nystroem_kernel map(rbf_kernel<float>::from_gamma(GENERATE(1.7e-4, 0.01, 0.3)), x, {.features = 128});
  const auto fit = train_svc(map, x, noisy_labels(x), {.c = 32768, .route = training_route::features});
  const MatrixXd z = map.transform(x).cast<double>();
  const auto& answer = fit.report.solution->outputs[0];
  VectorXd weights = VectorXd::Zero(z.cols());
  for (Index k = 0; k < answer.rows.size(); ++k)
    weights += answer.solved.value[k] * z.row(answer.rows[k]).transpose();
  CHECK(distance(fit.model.decision_values(x), (z * weights).array() + fit.model.biases()[0]) < 0.01);
}

namespace {

/// The RBF kernel, counting the entries that the tile loop finishes in each precision.
struct counting_rbf {
  rbf_kernel<> rbf;
  std::array<Index, 2>* entries;

  double operator()(const dense_row<double>& a, const dense_row<double>& b) const { return rbf(a, b); }

  struct form : rbf_kernel<>::form {
    std::array<Index, 2>* entries;

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& mean_norm) const {
      rbf_kernel<>::form::finish(value, mean_norm);
      (*entries)[sizeof(value[0]) / 8] += Index{sizeof(V)} / Index{sizeof(value[0])};
    }
  };
  [[nodiscard]] form dot_form() const { return {rbf.dot_form(), entries}; }
};

struct counted_fit {
  Index in_float;
  Index in_double;
  std::int64_t asked;
  VectorXd values;
};

counted_fit count_entries(const MatrixXd& x, double gamma, double memory_mib = 1024) {
  std::array<Index, 2> entries{};
  const auto fit = train_svc(counting_rbf{rbf_kernel<>::from_gamma(gamma), &entries}, x, noisy_labels(x),
                             {.memory_mib = memory_mib, .threads = 1});
  return {entries[0], entries[1], fit.report.kernel_evaluations, all_coefficients(fit.model, x.rows())};
}

}  // namespace

TEST_CASE("the cache keeps dear rows, and changes no bit", "[matrix]") {
  const MatrixXd x = normal_rows(1500, 140);
  const counted_fit kept = count_entries(x, 0.004);
  const counted_fit computed = count_entries(x, 0.004, 0.001);
  CHECK(kept.in_float < computed.in_float / 2);
  CHECK(kept.in_float < 1500 * 1700);  // each row once, in whole panels, and the first blocks
  CHECK(kept.values == computed.values);
}

TEST_CASE("the descent runs in float, and its correction in double", "[matrix]") {
  const counted_fit fit = count_entries(normal_rows(1500, 3), 1);
  const Index support = (fit.values.array() != 0).count();
  CHECK(fit.in_double >= support * support / 2);
  CHECK(fit.in_double < fit.in_float / 2);
}

TEST_CASE("a narrow kernel skips most tiles, and a wide one none", "[matrix]") {
  const MatrixXd x = normal_rows(12'000, 2).array().tanh();
  const counted_fit narrow = count_entries(x, 150);
  const counted_fit wide = count_entries(x, 0.5);
  CHECK(narrow.in_float + narrow.in_double < narrow.asked / 2);
  CHECK(wide.in_float + wide.in_double >= wide.asked);
}

TEST_CASE("rows that repeat, and a regressor's two variables, share their entries", "[matrix]") {
  const MatrixXd x = normal_rows(600, 3);
  const VectorXd y = noisy_targets(x);
  const auto weighted = train_svr(half_rbf, x, y, {.c = 8});
  const auto repeated = train_svr(half_rbf, x.replicate(8, 1), y.replicate(8, 1));
  CHECK(score_distance(weighted, repeated, x) < 0.01);
  CHECK(repeated.report.kernel_evaluations <
        2 * 4800 * 4800);  // the 9,600 variables have twice as many entries
  const detail::distinct_numbers numbers(detail::list<int>{7, 3, 7, 0, 3});
  CHECK((numbers.items == detail::list<int>{7, 3, 0} && numbers.places == detail::list<int>{0, 1, 0, 2, 1}));
  CHECK(detail::first_copies(detail::to_samples(column({1, 0.0, 2, -0.0, 1}))) ==
        detail::list<int>{0, 1, 2, 1, 0});
}

TEST_CASE("prediction with a narrow kernel skips most support vectors", "[matrix]") {
  const MatrixXd centres = normal_rows(20'000, 2).array().tanh();
  const VectorXd coefficients = normal_rows(centres.rows(), 1, 2);
  MatrixXd x = normal_rows(300, 2, 3);
  x.row(7) *= 1e100;
  std::array<Index, 2> entries{};
  const auto rbf = rbf_kernel<>::from_gamma(400);
  const auto network = make_model(counting_rbf{rbf, &entries}, centres, coefficients, std::array{0});
  const VectorXd expected = naive_rbf(400, x, centres) * coefficients;
  CHECK(distance(network.decision_values(x, 1), expected) < 1e-10);
  for (Index i = 0; i < x.rows(); ++i) {
    std::array<double, 1> score{};
    network.decision_values_one(x.row(i), score);
    CHECK(std::abs(score[0] - expected[i]) < 1e-10);
  }
  CHECK(entries[1] < 2 * x.rows() * centres.rows() / 5);
  x.row(7).setZero();
  const auto in_float = make_model(rbf, centres.cast<float>(), coefficients, std::array{0});
  CHECK(distance(in_float.decision_values(x.cast<float>()), naive_rbf(400, x, centres) * coefficients) <
        0.01);
}
