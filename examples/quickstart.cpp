#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

int main() {
  // Points in a square, one a row. Those inside a circle are class 1.
  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(2000, 2);
  const Eigen::VectorXi y = (x.rowwise().norm().array() < 0.7F).cast<int>();

  const auto kernel = rbfsvm::rbf_kernel<float>::from_gamma(2);
  const auto [model, report] = rbfsvm::train_svc(kernel, x, y, {.c = 10});

  std::cout << "accuracy " << rbfsvm::metrics::accuracy()(y, model.predict(x)) << '\n'
            << "support vectors " << model.support_vectors().rows() << '\n'
            << "KKT gap " << report.gap << '\n'
            << "class of the centre " << model.predict_one(Eigen::RowVector2f(0, 0)) << '\n';
}
