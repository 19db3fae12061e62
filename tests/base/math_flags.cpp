// Succeeds if a kernel value is right and NaN is refused. scripts/matrix compiles it with unsafe flags.

#include <iostream>
#include <rbfsvm/kernels/gram.hpp>
#include <rbfsvm/kernels/rbf.hpp>

int main() {
  Eigen::MatrixXd x = Eigen::VectorXd::LinSpaced(100, 0, 99);
  try {
    const auto kernel = rbfsvm::rbf_kernel<double>::from_gamma(1);
    if (std::abs(rbfsvm::gram(kernel, x)(0, 1) - 0.36787944117144233) > 1e-12) return 1;
    x(50, 0) = std::stod("nan");
    std::cout << rbfsvm::gram(kernel, x)(50, 0) << '\n';
  } catch (const std::invalid_argument& error) {
    std::cout << error.what() << '\n';
    return std::string_view(error.what()).find("row 50") == std::string_view::npos ? 1 : 0;
  }
  return 1;
}
