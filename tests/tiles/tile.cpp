// The vectorised loops against plain ones. This file is also built for each vector width, and at -O0.

#include <rbfsvm/base/random.hpp>
#include <rbfsvm/tiles/linear_algebra.hpp>
#include <rbfsvm/tiles/panels.hpp>

#include "catch.hpp"

using namespace rbfsvm;          // NOLINT(google-build-using-namespace)
using namespace rbfsvm::detail;  // NOLINT(google-build-using-namespace)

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

TEMPLATE_TEST_CASE("products are right at every height and density", "[tile][quick]", float, double) {
  using T = TestType;
  const Index rows = GENERATE(5, 8, 9, 70);
  const double density = GENERATE(0.05, 1.0);
  const Index depth = 600;
  const Index cols = 150;
  random_source random(5);
  padded_matrix<T> a(rows, depth);
  padded_matrix<T> b(depth, cols);
  for (Index i = 0; i < rows; ++i)
    std::generate_n(a[i], depth,
                    [&] { return random.uniform() < density ? static_cast<T>(random.normal()) : 0; });
  for (Index k = 0; k < depth; ++k)
    std::generate_n(b[k], cols, [&] { return static_cast<T>(random.normal()); });
  left_factor<T> factor(a.view());
  factor.skip_zeros(rows, depth, depth);
  CHECK(factor.is_sparse() == (density < 1));
  padded_matrix<double> c(rows, cols);
  add_product<T>(c.view(), a.view(), b.view(), {.rows = rows, .cols = cols, .depth = depth, .factor = -1});
  double worst = 0;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      double size = std::numeric_limits<double>::min();
      for (Index k = 0; k < depth; ++k) {
        const double term = static_cast<double>(a[i][k]) * static_cast<double>(b[k][j]);
        c[i][j] += term;
        size += std::abs(term);
      }
      worst = std::max(worst, std::abs(c[i][j]) / size);
    }
  }
  // Rounding is relative to the sum of the terms' sizes.
  CHECK(worst < 4 * static_cast<double>(std::numeric_limits<T>::epsilon()));
}
