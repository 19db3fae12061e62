// The vectorised loops against plain ones. This file is also built for each vector width, and at -O0.

#include <rbfsvm/base/random.hpp>
#include <rbfsvm/base/vector_math.hpp>
#include <rbfsvm/solver/exact/selection.hpp>
#include <rbfsvm/solver/exact/smo.hpp>
#include <rbfsvm/tiles/linear_algebra.hpp>

#include "catch.hpp"

using namespace rbfsvm;          // NOLINT(google-build-using-namespace)
using namespace rbfsvm::detail;  // NOLINT(google-build-using-namespace)

TEMPLATE_TEST_CASE("elementary functions are right in every lane", "[tile][quick]", float, double) {
  using T = TestType;
  constexpr Index count = 2048;
  list<T> x(count);
  for (Index i = 0; i < count; ++i) x[i] = static_cast<T>(-0.0371 * static_cast<double>(i));
  x[1] = 3;
  x[2] = static_cast<T>(-1e30);
  list<T> powers(count);
  list<T> sines(count);
  list<T> cosines(count);
  vectorised([&]<int Bytes>() RBFSVM_INLINE {
    for (Index i = 0; i < count; i += simd<T, Bytes>::lanes) {
      typename simd<T, Bytes>::vector value;
      typename simd<T, Bytes>::vector sine;
      typename simd<T, Bytes>::vector cosine;
      load(value, &x[i]);
      sin_cos_pi(sine, cosine, value);
      exp2_of_negative(value);
      store(&powers[i], value);
      store(&sines[i], sine);
      store(&cosines[i], cosine);
    }
  });
  CHECK((powers[0] == 1 && powers[1] == 1 && powers[2] == 0));
  long double worst = 0;
  for (Index i = 3; i < count; ++i) {
    const long double value = x[i];
    const long double angle = std::remainder(value, 2.0L) * std::numbers::pi_v<long double>;
    worst = std::max({worst, std::abs(powers[i] / std::exp2(value) - 1), std::abs(sines[i] - std::sin(angle)),
                      std::abs(cosines[i] - std::cos(angle))});
  }
  CHECK(worst < 4 * std::numeric_limits<T>::epsilon());
}

TEMPLATE_TEST_CASE("tiles hold dot products in every layout", "[tile][quick]", float, double) {
  using T = TestType;
  const auto shape = GENERATE(std::pair(7, 1.0), std::pair(60, 0.12), std::pair(400, 0.02));
  random_source random(3);
  dense_matrix<T> x(77, shape.first);
  for (Index k = 0; k < x.size(); ++k)
    x.data()[k] = k % x.cols() == 0 || random.uniform() < shape.second ? static_cast<T>(random.normal()) : 0;
  const samples<T> rows = to_samples(x);
  const frame layout = frame::fitted(column_totals(rows), x.rows(), x.cols(), {}, 1);
  CHECK(layout.dense() == (shape.first == 7));
  CHECK(layout.has_tail() == (shape.first == 400));
  const point_set<T> points(layout, rows);
  tile_rows<T> tile;
  tile.add(points, indices(20));
  dense_matrix<T> dots(20, 128);
  panels<T>(layout, points, indices(77)).multiply(tile, 0, 77, {dots.data(), 128});
  double worst = 0;
  for (Index i = 0; i < 20; ++i) {
    for (Index j = 0; j < 128; ++j)
      worst =
          std::max(worst, std::abs(static_cast<double>(dots(i, j)) - (j < 77 ? dot(x.row(i), x.row(j)) : 0)));
  }
  CHECK(worst < 100 * std::numeric_limits<T>::epsilon());
}

TEST_CASE("Cholesky solves and inverts", "[tile][quick]") {
  const Index n = GENERATE(1, 64, 135);
  random_source random(4);
  padded_matrix<double> rows(n + 20, n);
  for (Index i = 0; i < rows.rows(); ++i) std::generate_n(rows[i], n, [&] { return random.normal(); });
  padded_matrix<double> r(n, n);
  add_gram<double>(r.view(), 1, rows.view(), rows.rows(), n);
  REQUIRE(cholesky(r));
  list<double> x(n, 1.0);
  cholesky_solve(r, x.data());
  list<double> image(n);
  for (Index i = 0; i < rows.rows(); ++i)
    add_scaled(image.data(), std::inner_product(x.begin(), x.end(), rows[i], 0.0), rows[i], n);
  const auto inverse = triangular_inverse(r);
  double worst = 0;
  for (Index i = 0; i < n; ++i) {
    worst = std::max(worst, std::abs(image[i] - 1));
    for (Index j = i; j < n; ++j) {
      double sum = i == j ? -1 : 0;
      for (Index k = i; k <= j; ++k) sum += r[i][k] * inverse[k][j];
      worst = std::max(worst, std::abs(sum));
    }
  }
  CHECK(worst < 1e-10);
  padded_matrix<double> zero(n, n);
  CHECK_FALSE(cholesky(zero));
}

TEMPLATE_TEST_CASE("SMO reaches the optimum of a separable problem", "[tile][quick]", float, double) {
  // With K = I, the optimum is the gradient less a constant, clipped. These gradients are symmetric, so that
  // is 0.
  constexpr Index n = 37;
  gram_block<TestType> gram;
  const strided<TestType> entries = gram.blank(n);
  variables v{list<double>(n, -1.0), list<double>(n, 1.0), list<double>(n), list<double>(n), n};
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < panel_width; ++j) entries[i][j] = i == j ? 1 : 0;
    v.gradient[i] = 0.1 * static_cast<double>(i - 18);
  }
  CHECK(std::abs(measure(v).gap() - 3.6) < 1e-12);
  const list<int> working = next_working_set(v, measure(v), {}, 16);
  CHECK((working[0] == 0 && working.back() == n - 1 && working.size() <= 16));
  smo<TestType>(v, gram, 0).run(1e-4, 10'000);
  for (Index i = 0; i < n; ++i) CHECK(std::abs(v.value[i] - std::clamp(v.gradient[i], -1.0, 1.0)) < 2e-4);
}

TEST_CASE("a step on the free variables levels their gradients, and keeps the bounds and the sums",
          "[tile][quick]") {
  constexpr Index n = 21;
  random_source random(3);
  const Eigen::MatrixXd z = Eigen::MatrixXd::NullaryExpr(n, 2 * n, [&] { return random.normal() / 10; });
  const Eigen::MatrixXd k = z.lazyProduct(z.transpose());
  variables v{list<double>(n, -1.0), list<double>(n, 1.0), list<double>(n), list<double>(n),
              GENERATE(n + 0, 8)};
  for (double& gradient : v.gradient) gradient = random.normal() / 3;
  const list<int> free = v.free();
  free_step step(v, free, 1, 0);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) step.set_entry(i, j, k(i, j));
  }
  const list<double> falls = step.find();
  const Eigen::VectorXd changes = k.lazyProduct(Eigen::VectorXd::Map(falls.data(), n));
  CHECK_FALSE(step.take_if_downhill(list<double>(n, std::nan(""))));
  CHECK(step.take_if_downhill({changes.begin(), changes.end()}));
  const auto values = Eigen::VectorXd::Map(v.value.data(), n);
  const Eigen::VectorXd gradients = Eigen::VectorXd::Map(v.gradient.data(), n) - k.lazyProduct(values);
  CHECK(values.lpNorm<Eigen::Infinity>() == 1);
  CHECK(std::abs(values.head(v.split).sum()) + std::abs(values.tail(n - v.split).sum()) < 1e-13);
  Index compared = 0;
  for (Index i = 1; i < n; ++i) {
    for (Index j = v.begin(v.group_of(i)); j < i && v.is_free(i); ++j) {
      compared += static_cast<Index>(v.is_free(j));
      CHECK((!v.is_free(j) || std::abs(gradients[i] - gradients[j]) < 1e-9));
    }
  }
  CHECK(compared > n);
}
