// dlib's reduced-set method behind a C function. It starts from a model that is trained already.

#include <dlib/svm.h>

namespace {

using sample = dlib::matrix<double, 0, 1>;
using kernel = dlib::radial_basis_kernel<sample>;

struct given_model {
  using kernel_type = kernel;
  using scalar_type = double;
  using sample_type = sample;
  using mem_manager_type = kernel::mem_manager_type;
  using trained_function_type = dlib::decision_function<kernel>;

  trained_function_type function;

  template <class X, class Y>
  [[nodiscard]] trained_function_type train(const X& /*x*/, const Y& /*y*/) const {
    return function;
  }
};

std::vector<sample> rows_of(const double* values, long rows, long cols) {
  std::vector<sample> result;
  for (long i = 0; i < rows; ++i) result.emplace_back(dlib::mat(values + i * cols, cols));
  return result;
}

}  // namespace

/// `sizes` are the columns, and the rows of `support`, `x` and `test`, and the centres. `out` gets the test
/// scores.
extern "C" [[gnu::visibility("default")]] const char* dlib_reduce(const long* sizes, const double* support,
                                                                  const double* coefficients,
                                                                  const double* bias_and_gamma,
                                                                  const double* x, const double* y,
                                                                  const double* test, double* out) {
  given_model exact;
  exact.function = {dlib::mat(coefficients, sizes[1]), -bias_and_gamma[0], kernel(bias_and_gamma[1]),
                    dlib::mat(rows_of(support, sizes[1], sizes[0]))};
  const auto reduced =
      dlib::reduced2(exact, sizes[4]).train(rows_of(x, sizes[2], sizes[0]), std::vector(y, y + sizes[2]));
  for (const sample& row : rows_of(test, sizes[3], sizes[0])) *out++ = reduced(row);
  return nullptr;
}
