#pragma once

// Training on a kernel matrix, with the exact solver. The model keeps the support vectors.

#include "../data/sample_stream.hpp"
#include "../kernels/precomputed.hpp"
#include "../matrix/kernel_check.hpp"
#include "../solver/exact/solve.hpp"
#include "solve_each.hpp"

namespace rbfsvm::detail {

/// A problem's variables, its Gram block, and its samples packed in both precisions.
inline double exact_problem_bytes(const formulation& form, double stored_in_row) {
  const auto variables = static_cast<double>(form.largest_problem());
  const auto block = static_cast<double>(working_set_size(form.largest_problem(), 0));
  const double last_block = std::min<double>(variables, max_block_size);
  return variables * (200 + 12 * stored_in_row) +
         std::max(sizeof(double) * block * block, sizeof(float) * last_block * last_block);
}

template <class Scalar>
training_matrix matrix_for(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x, Index variables) {
  if (kernel->kind() != kernel_kind::precomputed) return training_matrix::of(kernel, x, variables);
  return {unique_as<kernel_matrix<double>, stored_matrix<Scalar>>(x)};
}

template <class Scalar>
list<output> solve_on_kernel(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x,
                             const training_job& job, const memory_plan& memory,
                             const chain_link& link = {}) {
  const training_matrix matrix = matrix_for(kernel, x, job.form.largest_problem());
  const auto solve = [&](const problem& task) {
    return solve_exactly(task, matrix, memory.cache_bytes(), job.progress);
  };
  return solve_each(job, memory.at_once(), solve, link);
}

template <class Scalar>
dual_solution solve_on_samples(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x,
                               const training_job& job) {
  const double stored =
      kernel->geometry() ? static_cast<double>(x.stored()) / static_cast<double>(x.rows()) : 0;
  const memory_plan memory(job, 0, exact_problem_bytes(job.form, stored));
  const chain_link link = chain_link::of(kernel, x, job.form, job.options);
  return {.outputs = solve_on_kernel(kernel, x, job, memory, link), .source = link.source};
}

/// A decision function, and the training rows that it keeps.
template <class Scalar>
struct trained_function {
  function_pointer<Scalar> function;
  list<int> support_indices = {};
};

template <class Scalar>
samples<Scalar> support_vectors(const erased_kernel<Scalar>& kernel, const sample_stream<Scalar>& x,
                                const list<int>& rows) {
  return kernel.kind() == kernel_kind::precomputed ? row_numbers<Scalar>(rows) : x.select(rows);
}

template <class Scalar>
trained_function<Scalar> expansion_of(const kernel_pointer<Scalar>& kernel, const sample_stream<Scalar>& x,
                                      const dual_solution& answer, double allowance) {
  support_set support(answer.outputs, x.rows());
  const samples<Scalar> vectors = support_vectors(*kernel, x, support.rows);
  return {make_expansion(kernel, vectors, support.coefficients, allowance), std::move(support.rows)};
}

template <class Scalar>
class kernel_route {
 public:
  kernel_route(const kernel_pointer<Scalar>& kernel, const sample_stream<Scalar>& x,
               const common_options& options, const cluster& /*ranks*/)
      : kernel_(kernel), x_(x) {
    if (options.route == training_route::features)
      fail({"route asks for features, but the kernel is not a feature map"});
    if (kernel_->kind() == kernel_kind::rbf || kernel_->kind() == kernel_kind::sigmoid) return;
    const samples<Scalar> all = x.all();
    const bool stored = kernel_->kind() == kernel_kind::precomputed;
    if (stored) check_gram(all);
    const kernel_sample tried =
        stored ? kernel_sample(stored_matrix<Scalar>(all), spread_over(all.rows(), kernel_sample::size))
               : kernel_sample::of(kernel_, all);
    tried.require_symmetry();
    if (kernel_->kind() != kernel_kind::polynomial) tried.require_similarity();
    magnitude_ = tried.magnitude();
  }

  [[nodiscard]] Index dimension() const { return x_.cols(); }
  /// About the size of the kernel's values.
  [[nodiscard]] double magnitude() const { return magnitude_; }

  [[nodiscard]] dual_solution solve(const training_job& job) const {
    return solve_on_samples(kernel_, x_.all(), job);
  }

  [[nodiscard]] trained_function<Scalar> function(dual_solution& answer, double allowance) const {
    return expansion_of(kernel_, x_, answer, allowance);
  }

 private:
  const kernel_pointer<Scalar>& kernel_;
  const sample_stream<Scalar>& x_;
  double magnitude_ = 1;
};

}  // namespace rbfsvm::detail
