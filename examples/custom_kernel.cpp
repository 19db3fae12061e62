// Ways to bring your own kernel: a lambda, a function of the distance, a functor with the fast path, and a
// feature map.

#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

// k(a, b) = 1 / (1 - a.b / 4), for short rows. The tile loop can evaluate any function of a.b and the
// lengths.
struct vovk_kernel {
  template <class A, class B>
  double operator()(const A& a, const B& b) const {
    return 1 / (1 - a.dot(b) / 4);
  }

  struct form {
    static rbfsvm::dot_geometry geometry() { return {.scale = 0.5}; }
    static double sensitivity(double norm) { return norm / ((1 - norm) * (1 - norm)); }

    template <class V>
    RBFSVM_INLINE void finish(V& value, const V& /*mean_norm*/) const {
      value = 1 / (1 - value);
    }
  };
  static form dot_form() { return {}; }
};

// The coordinates and their squares. Training on a feature map takes time linear in the rows.
struct squares_map {
  Eigen::Index dimension;

  [[nodiscard]] Eigen::Index features() const { return 2 * dimension; }

  [[nodiscard]] Eigen::MatrixXd transform(const Eigen::MatrixXd& x) const {
    Eigen::MatrixXd z(x.rows(), features());
    z << x, x.array().square().matrix();
    return z;
  }

  double operator()(const Eigen::RowVectorXd& a, const Eigen::RowVectorXd& b) const {
    return transform(a).row(0).dot(transform(b).row(0));
  }
};
static_assert(rbfsvm::feature_map<squares_map>);

int main() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(2000, 2);
  const Eigen::VectorXi y = (x.rowwise().norm().array() < 0.7).cast<int>();
  const auto try_out = [&](const char* name, const auto& kernel) {
    const auto fit = rbfsvm::train_svc(kernel, x, y, {.c = 10});
    std::cout << name << ": accuracy " << rbfsvm::metrics::accuracy()(y, fit.model.predict(x)) << '\n';
  };

  const auto laplacian = [](const auto& a, const auto& b) { return std::exp(-(a - b).cwiseAbs().sum()); };
  try_out("Laplacian", laplacian);
  const rbfsvm::radial_kernel cauchy([](auto r) { return 1 / (1 + r * r); }, 0.5);
  try_out("Cauchy", cauchy);
  try_out("Vovk", vovk_kernel{});
  try_out("squares", squares_map{2});

  const std::string bytes = rbfsvm::to_bytes(rbfsvm::train_svc(laplacian, x, y).model);
  const auto loaded = rbfsvm::from_bytes<double>(bytes, laplacian);  // or load_model
  std::cout << "loaded: accuracy " << rbfsvm::metrics::accuracy()(y, loaded.predict(x)) << '\n';
}
