// Counts that pass 32 bits. scripts/matrix runs these with a 32-bit Eigen::Index too.

#include "support.hpp"

TEST_CASE("limits follow the index type", "[sizes][quick]") {
  CHECK(detail::spread_over(2'000'000'000, 4) ==
        detail::list<int>{0, 500'000'000, 1'000'000'000, 1'500'000'000});
  CHECK(detail::divide_up(max_index, 64) == 1 << 25);
  const Index rows = sizeof(Index) == 4 ? 47'000 : 66'000;
  CHECK_REFUSED("compute it in blocks", gram(unit_rbf, MatrixXd::Zero(rows, 1)));
  CHECK(taylor_kernel(unit_rbf, 784, {.degree = 40}).features() == std::numeric_limits<Index>::max());
  CHECK_REFUSED("fewer features", fourier_kernel(unit_rbf, 1 << 16, {.features = 1 << 17}));
}

TEST_CASE("work is counted past 32 bits", "[sizes]") {
  const auto x = normal_rows<float>(120'000, 2);
  const auto fit = train_one_class(rbf_kernel<float>::from_gamma(0.1), x);
  CHECK((fit.report.converged() && fit.report.kernel_evaluations > std::int64_t{1} << 32));
}
