#include "support.hpp"

namespace {

/// In the textbook's terms.
double textbook_matern(double nu, double r) {
  const double s = std::sqrt(2 * nu) * r;
  return (nu == 0.5 ? 1 : nu == 1.5 ? 1 + s : 1 + s + 5 * r * r / 3) * std::exp(-s);
}

template <class T>
MatrixXd by_distance(const Eigen::MatrixX<T>& x, const std::function<double(double)>& function) {
  const MatrixXd& wide = x.template cast<double>();
  return MatrixXd::NullaryExpr(
      x.rows(), x.rows(), [&](Index i, Index j) { return function((wide.row(i) - wide.row(j)).norm()); });
}

/// Two clusters `apart`, in which rows repeat or nearly do.
template <class T>
Eigen::MatrixX<T> close_pairs(double apart) {
  MatrixXd x = normal_rows(90, 3);
  for (Index i = 0; i < 30; ++i) x.row(60 + i) = x.row(i).array() + (i < 4 ? 0 : std::pow(0.5, i));
  for (Index i = 0; i < x.rows(); i += 3) x.row(i).array() += apart;
  return x.cast<T>();
}

const auto wendland = [](auto r) {
  const auto rest = fmax(1 - r, 0);
  return rest * rest * rest * rest * (1 + 4 * r);
};

}  // namespace

TEMPLATE_TEST_CASE("radial kernels are right on close pairs, however far out", "[kernels][quick]", float,
                   double) {
  using T = TestType;
  const Eigen::MatrixX<T> x = close_pairs<T>(GENERATE(0, 10, 1e5));
  const auto check = [&](const auto& k, const std::function<double(double)>& function) {
    CHECK(DISTANCE(gram(k, x, x), by_distance(x, function)) <= accuracy<T> * function(0));
  };
  for (const double nu : {0.5, 1.5, 2.5})
    check(matern_kernel<T>::from_length(2, nu), [&](double r) { return textbook_matern(nu, r / 2); });
  check(radial_kernel(wendland, 3),
        [](double r) { return r < 3 ? std::pow(1 - r / 3, 4) * (1 + 4 * r / 3) : 0; });
  const auto rough = [](double r) { return 500 * std::exp(-std::sqrt(r)); };
  check(radial_kernel(rough), rough);
  const auto waving = [](double r) { return r > 0 ? std::sin(3 * r) / (3 * r) : 1; };
  check(radial_kernel(waving), waving);
}

TEST_CASE("a radial function gets the tile loop, and skips what its tail allows", "[kernels]") {
  const MatrixXd x = normal_rows(5000, 2);
  const auto is_local = [&](const auto& k) {
    return detail::training_matrix::of(detail::erase_kernel<MatrixXd>(k), detail::to_samples(x), x.rows())
        .in_float->is_local(x.rows());
  };
  const radial_kernel narrow(wendland, 0.5);
  CHECK(is_local(narrow));
  CHECK(is_local(matern_kernel<>::from_length(0.05, 1.5)));
  CHECK(!is_local(radial_kernel([](auto r) { return 1 / (1 + r * r); }, 0.02)));
  const VectorXi y = noisy_labels(x);
  const auto trained = train_svc(narrow, x, y).model;
  CHECK(gap_of(trained, pair_by_pair(narrow, x), y, 1) <= 1e-3);
  CHECK(distance(from_bytes<double>(to_bytes(trained), narrow).decision_values(x),
                 trained.decision_values(x)) == 0);
}

TEST_CASE("Matern models converge, and are saved whole", "[kernels][quick]") {
  const double nu = GENERATE(0.5, 1.5, 2.5);
  const Eigen::MatrixXf x = normal_rows<float>(500, 3);
  const VectorXi y = noisy_labels(x);
  const auto k = matern_kernel<float>::from_length(2, nu);
  const auto exact = train_svc(k, x, y, {.c = 10}).model;
  CHECK(gap_of(exact, by_distance(x, [&](double r) { return textbook_matern(nu, r / 2); }), y, 10) <= 1e-3);
  for (const auto& trained : {exact, train_svc(fourier_kernel(k, x, {.features = 33}), x, y).model}) {
    const auto loaded = from_bytes<float>(to_bytes(trained));
    CHECK((loaded.kernel() == trained.kernel() && loaded.kernel().kind == kernel_kind::matern &&
           loaded.kernel().smoothness == nu));
    CHECK(distance(loaded.decision_values(x), trained.decision_values(x)) == 0);
  }
}

TEST_CASE("Fourier features of a Matern kernel are unbiased", "[kernels]") {
  const auto k = matern_kernel<>::from_length(2, GENERATE(0.5, 1.5, 2.5));
  const MatrixXd x = normal_rows(10, 3);
  constexpr Index features = 200'000;  // a mean of half as many cosines, each of variance below 1
  CHECK(distance(gram(fourier_kernel(k, x, {.features = features}), x), gram(k, x)) <
        4 / std::sqrt(features / 2));
}

TEST_CASE("what is no radial kernel is refused", "[kernels][quick]") {
  const MatrixXd x = normal_rows(5, 2);
  CHECK_REFUSED("smoothness", matern_kernel<>::from_length(1, 2));
  CHECK_REFUSED("length", matern_kernel<>::from_length(0, 1.5));
  CHECK_REFUSED("fall with the distance", gram(radial_kernel([](double r) { return r; }), x));
  CHECK_REFUSED("finite", gram(radial_kernel([](double r) { return std::sin(r) / r; }), x));
}

TEST_CASE("gradients agree with finite differences", "[kernels][quick]") {
  const MatrixXd x = measurements(60).first;
  const scaler scaling = scaler::standard(x);
  const MatrixXd z = scaling.transform(x);
  const MatrixXd where = x.topRows(9).array() + 0.1;
  const auto check = [&](const model<double>& fitted, Index output) {
    const auto trained = fitted.with_scaler(scaling);
    const MatrixXd found = gradients(trained, where, output);
    for (Index c = 0; c < x.cols(); ++c) {
      const MatrixXd step = 1e-5 * MatrixXd::Ones(where.rows(), 1) * Eigen::RowVectorXd::Unit(x.cols(), c);
      const VectorXd rise =
          (trained.decision_values(where + step) - trained.decision_values(where - step)).col(output);
      CHECK(distance(found.col(c), rise / 2e-5) < 1e-7);
    }
    CHECK(distance(gradients(trained, as_sparse(where), output), found) < 1e-12);
    CHECK(gradients(trained, x).allFinite());
  };
  const VectorXd y = noisy_targets(z);
  check(train_ridge(half_rbf, z, y).model, 0);
  check(model<double>(train_svc(half_rbf, z, noisy_labels(z, 3)).model), 2);
  check(train_ridge(nystroem_kernel(half_rbf, z, {.features = 9}), z, z).model, 3);
  for (const double nu : {0.5, 1.5, 2.5})
    check(train_ridge(matern_kernel<>::from_length(2, nu), z, y).model, 0);
  check(train_ridge(radial_kernel(wendland, 4), z, y).model, 0);
  CHECK_REFUSED("gradients", gradients(train_ridge(laplacian, z, y).model, z));
  CHECK_REFUSED("output", gradients(train_ridge(half_rbf, z, y).model, z, 1));
}
