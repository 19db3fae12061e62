// Scoring one row allocates nothing. This program counts by replacing operator new, and has Eigen assert as
// well.

#define EIGEN_RUNTIME_NO_MALLOC
#undef NDEBUG
#include <cstdlib>
#include <rbfsvm/rbfsvm.hpp>

namespace {
std::atomic<long> allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  const auto step = static_cast<std::size_t>(alignment);
  return std::aligned_alloc(step, (size / step + 1) * step);
}
[[gnu::noinline]] void* operator new(std::size_t size) { return operator new(size, std::align_val_t{16}); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/,
                                       std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

int main() {
  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(256, 2000);
  const Eigen::VectorXi y =
      Eigen::VectorXi::NullaryExpr(256, [](Eigen::Index i) { return static_cast<int>(i % 64); });
  const rbfsvm::sparse_matrix<float> sparse = x.sparseView(1, 0.99F);
  const auto kernel = rbfsvm::rbf_kernel<float>::from_gamma(0.01);
  const auto dense_model = rbfsvm::train_svc(kernel, x, y, {.c = 10}).model;
  const auto sparse_model = rbfsvm::train_svc(kernel, sparse, y, {.c = 100}).model;
  const auto scaled_model = dense_model.with_scaler(rbfsvm::scaler::min_max(x));
  const Eigen::MatrixXd few = x.leftCols(6).cast<double>();
  const Eigen::VectorXi three = y.array().min(2);
  const auto exact = rbfsvm::rbf_kernel<double>::from_gamma(0.3);
  const auto plain = rbfsvm::train_svc(exact, few, three).model.with_calibration({{3, {1, 0}}});
  const std::array on_maps{compress(plain, rbfsvm::fourier_kernel(exact, few, {.features = 4096})),
                           compress(plain, rbfsvm::taylor_kernel(exact, few, {.degree = 5})),
                           compress(plain, rbfsvm::nystroem_kernel(exact, few, {.features = 50}))};
  std::vector<Eigen::MatrixXd> expected;
  for (const auto& on_map : on_maps)
    expected.insert(expected.end(), {on_map.decision_values(few), on_map.probabilities(few)});
  const long before = allocations;
  Eigen::internal::set_is_malloc_allowed(false);
  bool right = dense_model.predict_one(x.row(5)) == 5 && sparse_model.predict_one(sparse.row(6)) == 6 &&
               scaled_model.predict_one(x.row(7)) == 7;
  for (std::size_t k = 0; k < on_maps.size(); ++k) {
    Eigen::RowVector3d out;
    on_maps[k].decision_values_one(few.row(9), out);
    right = right && out.isApprox(expected[2 * k].row(9));
    on_maps[k].probabilities_one(few.row(9), out);
    right = right && out.isApprox(expected[2 * k + 1].row(9));
  }
  return right && before > 0 && allocations == before ? 0 : 1;
}
