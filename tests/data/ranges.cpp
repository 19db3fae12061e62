// Standard containers as samples, labels and weights.

#include <deque>
#include <span>

#include "support.hpp"

namespace {

enum class grade : std::uint8_t { low = 3, middle = 5, high = 200 };

template <class Row>
std::vector<Row> rows_of(const MatrixXd& x) {
  std::vector<Row> rows;
  for (Index i = 0; i < x.rows(); ++i) rows.push_back({x(i, 0), x(i, 1)});
  return rows;
}

}  // namespace

TEST_CASE("any range of rows gives the Eigen matrix's model", "[data][quick]") {
  const MatrixXd x = normal_rows(90, 2);
  const VectorXi y = noisy_labels(x, 3);
  const auto arrays = rows_of<std::array<double, 2>>(x);
  auto vectors = rows_of<std::vector<double>>(x);
  const std::vector<std::span<const double>> spans(vectors.begin(), vectors.end());
  const auto expected = train_svc(unit_rbf, x, y).model;
  const auto trained = train_svc(unit_rbf, std::span(arrays), std::deque(y.begin(), y.end())).model;
  CHECK((trained.decision_values(vectors) == expected.decision_values(x) &&
         trained.predict(spans) == expected.predict(x)));
  CHECK((trained.predict_one(arrays[4]) == expected.predict(x)[4] &&
         trained.predict_one(spans[5]) == expected.predict(x)[5]));
  CHECK(gram(nystroem_kernel(laplacian, arrays, {.features = 9}), spans) ==
        gram(nystroem_kernel(laplacian, x, {.features = 9}), x));
  CHECK(taylor_kernel(unit_rbf, vectors).transform(arrays) == taylor_kernel(unit_rbf, x).transform(x));
  CHECK(scaler::standard(vectors).transform(spans) == scaler::standard(x).transform(x));
  CHECK(train_svr(unit_rbf, arrays, std::vector<double>(y.begin(), y.end()),
                  {.sample_weights = std::vector<int>(90, 2)})
            .model.predict(x) == train_svr(unit_rbf, x, y, {.c = 2}).model.predict(x));
  vectors[7].push_back(1);
  CHECK_REFUSED("3 values in row 7", trained.predict(vectors));
  CHECK_REFUSED("3 columns", trained.predict_one(vectors[7]));
  CHECK_REFUSED("no rows", train_one_class(unit_rbf, std::vector<std::vector<double>>()));
}

TEST_CASE("integers are taken in the kernel's scalar", "[data][quick]") {
  const Eigen::MatrixX<std::uint8_t> pixels =
      (40 * normal_rows(60, 3).array() + 128).min(255).max(0).cast<std::uint8_t>();
  const Eigen::MatrixXf x = pixels.cast<float>();
  const VectorXi y = noisy_labels(normal_rows(60, 3));
  const auto kernel = rbf_kernel<float>::from_data(pixels);
  const model<float, int> trained = train_svc(kernel, pixels, y).model;
  CHECK(trained.decision_values(pixels) == train_svc(kernel, x, y).model.decision_values(x));
  CHECK(trained.predict_one(pixels.row(3)) == trained.predict(x)[3]);
  const fourier_kernel map(kernel, pixels, {.features = 20});
  CHECK(train_svc(map, pixels, y).model.weights() == train_svc(map, x, y).model.weights());
}

TEST_CASE("a model gives back the caller's own labels", "[data][quick]") {
  const MatrixXd x = normal_rows(90, 2);
  const VectorXi y = noisy_labels(x, 3);
  const VectorXi expected = train_svc(half_rbf, x, y).model.predict(x);
  const auto as = []<class Label>(const VectorXi& numbers, const std::array<Label, 3>& labels) {
    return std::vector<Label>(detail::gather(labels.data(), {numbers.data(), numbers.size()}));
  };
  const std::array grades{grade::low, grade::middle, grade::high};
  CHECK(train_svc(half_rbf, x, as(y, grades)).model.predict(x) == as(expected, grades));
  const std::array<std::string, 3> names{"ant", "bee", "cat"};
  const auto trained = train_svc(half_rbf, x, as(y, std::array{"ant", "bee", "cat"})).model;
  CHECK((trained.predict(x) == as(expected, names) && trained.classes().back() == "cat"));
  CHECK(from_bytes<double, std::string>(to_bytes(trained)).predict_one(x.row(8)) == as(expected, names)[8]);
  CHECK(metrics::accuracy()(as(y, names), trained.predict(x)) == metrics::accuracy()(y, expected));
  CHECK(cross_validate(fit_svc, x, as(y, names)).score == cross_validate(fit_svc, x, y).score);
  CHECK(calibrate(trained, fit_svc, x, as(y, names)).probabilities(x) ==
        calibrate(fit_svc(x, y).model, fit_svc, x, y).probabilities(x));
  CHECK_REFUSED("cannot be std::string", from_bytes<double, std::string>(to_bytes(fit_svc(x, y).model)));
  CHECK_REFUSED("cannot be std::string", trained.with_schema({}));
  CHECK(train_svc(unit_rbf, column({0, 1}), std::vector{false, true}).model.predict_one(std::array{0.9}));
}
