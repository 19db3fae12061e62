// A whole two-class SVM in one file: plain SMO on any type that satisfies rbfsvm::kernel. The library's
// solver finds the same answer, and everything else in it is there for speed.

#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

namespace small {

using Eigen::Index;

/// The score of a sample s is the sum over i of coefficients[i] * k(x.row(i), s), plus the bias.
struct solution {
  Eigen::VectorXd coefficients;
  double bias = 0;
};

/// Maximises y'b - b'Kb / 2, where b[i] lies between 0 and c * y[i], b sums to 0, and y[i] is 1 or -1.
template <rbfsvm::kernel K>
solution train(const K& kernel, const Eigen::MatrixXd& x, const Eigen::VectorXd& y, double c,
               double tolerance = 1e-3) {
  const Eigen::MatrixXd k = rbfsvm::gram(kernel, x);
  const Eigen::VectorXd lower = (c * y).cwiseMin(0);
  const Eigen::VectorXd upper = (c * y).cwiseMax(0);
  Eigen::VectorXd b = Eigen::VectorXd::Zero(y.size());
  Eigen::VectorXd gradient = y;  // y - K b

  for (;;) {
    // The maximal violating pair: of the variables that can rise, i has the largest gradient, and of those
    // that can fall, j has the least.
    Index i = 0;
    Index j = 0;
    const double up = (b.array() < upper.array()).select(gradient, -HUGE_VAL).maxCoeff(&i);
    const double low = (b.array() > lower.array()).select(gradient, HUGE_VAL).minCoeff(&j);

    // The KKT conditions hold when no such pair gains. The bias then lies between the two gradients.
    if (up - low <= tolerance) return {b, (up + low) / 2};

    // Raising b[i] and lowering b[j] alike keeps the sum. Go to the top of the parabola, or to the nearer
    // bound.
    const double curvature = std::max(k(i, i) + k(j, j) - 2 * k(i, j), 1e-12);
    const double rise = upper[i] - b[i];
    const double fall = b[j] - lower[j];
    const double step = std::min({(up - low) / curvature, rise, fall});
    b[i] = step == rise ? upper[i] : b[i] + step;
    b[j] = step == fall ? lower[j] : b[j] - step;
    gradient -= step * (k.col(i) - k.col(j));
  }
}

/// Positive for the class 1.
template <rbfsvm::kernel K>
Eigen::VectorXd scores(const K& kernel, const Eigen::MatrixXd& x, const solution& trained,
                       const Eigen::MatrixXd& samples) {
  return (rbfsvm::gram(kernel, samples, x) * trained.coefficients).array() + trained.bias;
}

}  // namespace small

#ifndef SMALL_SOLVER_WITHOUT_MAIN  // the tests use the solver above as an oracle

int main() {
  // Points in a square. Those inside a circle are the class 1.
  const auto labels = [](const Eigen::MatrixXd& points) -> Eigen::VectorXd {
    return (0.7 - points.rowwise().norm().array()).sign();
  };
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(500, 2);
  const Eigen::MatrixXd test = Eigen::MatrixXd::Random(1000, 2);

  const auto try_out = [&](const char* name, const auto& kernel) {
    const Eigen::VectorXd ours = small::scores(kernel, x, small::train(kernel, x, labels(x), 10), test);
    const Eigen::VectorXd library =
        rbfsvm::train_svc(kernel, x, labels(x), {.c = 10}).model.decision_values(test);
    std::cout << name << ": accuracy " << rbfsvm::metrics::accuracy()(labels(test), ours.cwiseSign())
              << ", scores within " << (ours - library).cwiseAbs().maxCoeff() << " of the library's\n";
  };

  const auto exact = rbfsvm::rbf_kernel<double>::from_gamma(1);
  try_out("exact", exact);
  try_out("Taylor", rbfsvm::taylor_kernel(exact, x, {.degree = 6}));
  try_out("Fourier", rbfsvm::fourier_kernel(exact, x, {.features = 200}));
}

#endif
