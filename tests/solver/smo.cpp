// The steps within one Gram block. This file is also built for each vector width, and at -O0.

#include <rbfsvm/base/random.hpp>
#include <rbfsvm/solver/exact/selection.hpp>
#include <rbfsvm/solver/exact/smo.hpp>

#include "catch.hpp"

using namespace rbfsvm;          // NOLINT(google-build-using-namespace)
using namespace rbfsvm::detail;  // NOLINT(google-build-using-namespace)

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
