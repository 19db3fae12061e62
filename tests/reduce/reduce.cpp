// Small models from large ones.

#include "support.hpp"

namespace {

struct halves {
  MatrixXd x = normal_rows(3000, 4);
  MatrixXd train = x.topRows(1500);
  MatrixXd test = x.bottomRows(1500);
};

template <class Model, class X, class Y>
double accuracy_of(const Model& trained, const X& x, const Y& y) {
  return metrics::accuracy()(y, trained.predict(x));
}

}  // namespace

TEST_CASE("a few centres predict as hundreds of support vectors do", "[reduce]") {
  const halves data;
  const int classes = GENERATE(2, 5);
  const VectorXi y = noisy_labels(data.x, classes);
  const auto large = train_svc(rbf_kernel<>::from_gamma(0.2), data.train, y.head(1500)).model;
  const auto [reduced, report] = reduce(large, data.train, y.head(1500), {.centres = 20});
  CHECK(large.support_vectors().rows() > 300);
  CHECK((report.reduced && report.budget_met && report.centres == 20 &&
         reduced.support_vectors().rows() == 20));
  CHECK(report.bytes == std::ssize(to_bytes(reduced)));
  CHECK(10 * report.bytes < report.original_bytes);
  CHECK(report.score == accuracy_of(reduced, data.train, y.head(1500)));
  CHECK(accuracy_of(reduced, data.test, y.tail(1500)) > accuracy_of(large, data.test, y.tail(1500)) - 0.01);

  const MatrixXd scores = reduced.decision_values(data.test);
  const MatrixXd kernel = naive_rbf(reduced.kernel().gamma, data.test, reduced.support_vectors().dense());
  CHECK(distance(scores, (kernel * reduced.coefficients()).rowwise() + reduced.biases().transpose()) < 1e-9);
  VectorXd one(scores.cols());
  reduced.decision_values_one(data.test.row(7), one);
  CHECK(distance(one, scores.row(7).transpose()) < 1e-9);
  CHECK(from_bytes(to_bytes(reduced)).decision_values(data.test) == scores);
  const auto by_votes = make_model(rbf_kernel<>::from_gamma(reduced.kernel().gamma),
                                   reduced.support_vectors(), reduced.coefficients(), reduced.biases());
  CHECK(by_votes.predict(data.test).cast<int>() == reduced.predict(data.test));
}

TEST_CASE("the size of a reduced model grows with the classes, not their pairs", "[reduce]") {
  const MatrixXd x = normal_rows(400, 2);
  const VectorXi y = noisy_labels(x, 40, 0);
  const auto large =
      train_svc(unit_rbf, x, y).model.with_calibration({std::vector<platt_sigmoid>(780, {2, 0})});
  CHECK(reduce(large, x, y, {.centres = 4}).report.bytes < 2000);
}

TEST_CASE("a reduced model keeps the scaler, the names and the probabilities", "[reduce]") {
  const halves data;
  const int classes = GENERATE(2, 3);
  const MatrixXd raw = (data.x.array() * 1e4 + 1e9).matrix();
  std::vector<std::string> names;
  const VectorXi numbers = noisy_labels(data.x, classes);
  for (const int label : numbers.head(1500)) names.emplace_back(1, static_cast<char>('a' + label));
  const auto large = tune_svc(raw.topRows(1500), names, {.probabilities = true, .c = 2, .gamma = 2}).model;
  auto reduced = reduce(large, raw.topRows(1500), names, {.centres = 20}).model;
  CHECK((reduced.classes() == large.classes() && reduced.scaling() && reduced.is_calibrated()));
  const MatrixXd p = reduced.probabilities(raw.bottomRows(1500));
  const auto log_loss = [&](const auto& trained) {
    const MatrixXd given = trained.probabilities(raw.bottomRows(1500));
    double sum = 0;
    for (Index i = 0; i < 1500; ++i) sum -= std::log(given(i, numbers[1500 + i]));
    return sum / 1500;
  };
  CHECK(log_loss(reduced) < 1.05 * log_loss(large));
  CHECK(from_bytes(to_bytes(reduced)).probabilities(raw.bottomRows(1500)) == p);
  const auto again =
      calibrate(reduced, [&](const auto&, const auto&) { return reduced; }, raw.topRows(1500), names);
  CHECK((std::ssize(again.calibration().sigmoids) == again.biases().size() &&
         log_loss(again) < 1.05 * log_loss(large)));
  names[3] = "ab";
  CHECK_REFUSED("row 3", reduce(large, raw.topRows(1500), names));
}

TEST_CASE("regressors and one-class models are reduced in their own units", "[reduce]") {
  const halves data;
  const MatrixXd far = (data.x.array() * 100 + 1e6).matrix();
  const auto kernel = rbf_kernel<>::from_gamma(2e-5);
  const VectorXd y = (noisy_targets(data.x).array() * 1e3 + 5e4).matrix();
  const auto large = train_svr(kernel, far.topRows(1500), y.head(1500), {.c = 1e3, .epsilon = 100}).model;
  const auto [reduced, report] = reduce(large, far.topRows(1500), y.head(1500));
  CHECK((report.reduced && report.held_out_rows == 300 && 5 * report.bytes < report.original_bytes));
  const auto error = [&](const auto& trained) {
    return metrics::rmse()(y.tail(1500), trained.predict(far.bottomRows(1500)));
  };
  CHECK(error(reduced) < 1.03 * error(large));

  const auto novelty = train_one_class(kernel, far.topRows(1500), {.nu = 0.1}).model;
  const auto guard = reduce(novelty, far.topRows(1500), {.centres = 15}).model;
  CHECK(agreement(novelty, guard, far.bottomRows(1500)).labels > 0.97);
  CHECK(guard.predict_one(Eigen::RowVector4d::Zero()) == -1);
}

TEST_CASE("a loss is measured fairly though the model knows its training rows by heart", "[reduce]") {
  const halves data;
  const VectorXi y = noisy_labels(data.x, 2, 0.6);
  const auto large = train_svc(rbf_kernel<>::from_gamma(3), data.train, y.head(1500), {.c = 100}).model;
  const auto [reduced, report] = reduce(large, data.train, y.head(1500));
  CHECK(accuracy_of(large, data.train, y.head(1500)) > 0.99);
  CHECK((report.original_score < 0.9 && report.score >= report.original_score - 0.005));
  CHECK(5 * report.bytes < report.original_bytes);
  CHECK(accuracy_of(reduced, data.test, y.tail(1500)) > accuracy_of(large, data.test, y.tail(1500)) - 0.005);
}

TEST_CASE("wide sparse rows and a rare class are reduced as they are", "[reduce]") {
  const MatrixXd words = normal_rows(2000, 200, 1, 0.04).cwiseAbs();
  const VectorXi y = (words.leftCols(3).rowwise().sum().array() > 1.5).cast<int>();
  sparse_matrix<double> x = as_sparse(words);
  x.conservativeResize(2000, 1'000'000'000);
  const auto large = train_svc(rbf_kernel<>::from_gamma(0.03), x, y, {.c = 10}).model;
  const auto [reduced, report] = reduce(large, x, y, {.centres = 4});
  CHECK(y.sum() < 60);
  CHECK((report.reduced && report.bytes < report.original_bytes));
  CHECK(metrics::balanced_accuracy()(y, reduced.predict(x)) > 0.95);
}

TEST_CASE("reduce keeps to its limits, repeats, and can be cancelled", "[reduce][quick]") {
  const Eigen::MatrixXf x = normal_rows<float>(100, 2);
  const VectorXi y = noisy_labels(x, 3);
  const auto large = train_svc(rbf_kernel<float>::from_gamma(1), x, y).model;
  reduce_options options{.max_bytes = 600, .memory_mib = 0.05, .threads = 1};
  const auto first = reduce(large, x, y, options);
  CHECK((first.report.bytes <= 600 && first.report.bytes > 580));
  std::vector<double> told;
  options.threads = 3;
  options.progress = [&](double share) { told.push_back(share); };
  CHECK(to_bytes(reduce(large, x, y, options).model) == to_bytes(first.model));
  CHECK((told.size() > 2 && std::is_sorted(told.begin(), told.end()) && told.back() == 1));

  told.clear();
  options.stop = [&] { return !told.empty(); };
  const auto stopped = reduce(large, x, y, options);
  CHECK((stopped.report.cancelled && !stopped.report.reduced && told.size() == 1));
  CHECK(to_bytes(stopped.model) == to_bytes(large));
  CHECK(to_bytes(reduce(large, x, y, {.centres = 1000}).model) == to_bytes(large));
  CHECK(!reduce(large, x, y, {.centres = 1, .max_loss = 0, .memory_mib = 0.05}).report.budget_met);

  CHECK_REFUSED("smallest such model", reduce(large, x, y, {.max_bytes = 100}));
  CHECK_REFUSED("centres", reduce(large, x, y, {.centres = 0}));
  CHECK_REFUSED("without y", reduce(large, x));
  CHECK_REFUSED("none of the model's classes", reduce(large, x, y.array() + 1));
  CHECK_REFUSED("RBF", reduce(train_svc(linear_kernel<float>(), x, y).model, x, y));
}
