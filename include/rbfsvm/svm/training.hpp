#pragma once

#include "../kernels/gram.hpp"
#include "../kernels/precomputed.hpp"
#include "../model/model.hpp"
#include "../solver/exact/solve.hpp"
#include "warm_start.hpp"

// Solves the problems of any SVM type on any kernel, and assembles the model.

namespace rbfsvm::detail {

/// One call of a training function.
class training_run {
 public:
  training_run(formulation form, common_options options, Index rows, const cluster& ranks)
      : form_(std::move(form)),
        options_(std::move(options)),
        rows_(rows),
        ranks_(ranks),
        watch_(options_.progress, options_.stop, options_.time_limit_seconds) {
    require_positive("tolerance", options_.tolerance);
    require_positive("memory_mib", options_.memory_mib);
    if (!(options_.time_limit_seconds >= 0))
      fail({"time_limit_seconds must not be negative, but is ", options_.time_limit_seconds});
    if (options_.warm_start) check_warm_start(*options_.warm_start, form_, rows);
    watch_.expect(form_.sizes.size());
  }

  [[nodiscard]] const formulation& form() const { return form_; }
  [[nodiscard]] const common_options& options() const { return options_; }
  [[nodiscard]] const cluster& ranks() const { return ranks_; }

  [[nodiscard]] double memory_bytes() const { return options_.memory_mib * 1024 * 1024; }
  [[nodiscard]] const list<output>& outputs() const { return outputs_; }
  [[nodiscard]] Index largest_problem() const {
    return *std::max_element(form_.sizes.begin(), form_.sizes.end());
  }
  /// Float may move a score by this much.
  [[nodiscard]] double allowance() const { return score_allowance * form_.score_scale; }

  /// In a chain of warm starts, a fit keeps its products for the next, and uses those of the last if its
  /// kernel matrix is the same.
  template <class Scalar>
  void link_to_chain(const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x) {
    constexpr double bytes_for_variable = 24;
    const double variables = std::accumulate(form_.sizes.begin(), form_.sizes.end(), 0.0);
    if (!options_.warm_start || !kernel->equals(*kernel) ||
        variables * bytes_for_variable > memory_bytes() / 8)
      return;
    const auto* earlier = std::any_cast<kernel_and_samples<Scalar>>(&options_.warm_start->source);
    same_matrix_ = earlier != nullptr && earlier->kernel->equals(*kernel) && identical(earlier->x, x);
    source_ = same_matrix_ ? *earlier : kernel_and_samples<Scalar>{kernel, x.owned()};
  }

  /// Solves every problem, up to `most_at_once` side by side, with `memory_bytes` between them.
  void solve(function_ref<solution(const problem&, double, monitor&)> solver, double memory_bytes,
             Index most_at_once) {
    const Index count = form_.sizes.size();
    const Index at_once = std::min({count, Index{thread_count()}, most_at_once});

    outputs_.resize(count);
    run_tasks(grain::problem, count, at_once, [&](Index k) {
      problem task = form_.pose(k);
      if (const auto& earlier = options_.warm_start; earlier && !earlier->outputs.empty()) {
        const double factor = start_near(task, earlier->outputs[k], form_.c / earlier->c, ranks_);
        if (same_matrix_) hand_on_product(task, earlier->outputs[k], factor);
      }
      try {
        outputs_[k] = form_.solve(task, [&](const problem& posed) {
          return solver(posed, 0.875 * memory_bytes / static_cast<double>(at_once), watch_);
        });
      } catch (...) {
        watch_.abandon();
        throw;
      }
      drop_zeros(outputs_[k], task);
      if (source_.has_value()) {
        outputs_[k].known_rows = std::move(task.rows);
      } else {
        outputs_[k].solved.known = {};
      }
      watch_.finished(outputs_[k].solved.gap / outputs_[k].margin);
    });
  }

  /// The rows with a non-zero value, ascending, and their coefficients in each output.
  [[nodiscard]] std::pair<list<int>, samples<double>> support() const {
    list<Index> starts(rows_ + 2);
    for (const output& out : outputs_) {
      for (const int row : out.rows) ++starts[row + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const buffer<entry<double>> entries(starts.back());
    for (int k = 0; k < outputs_.size(); ++k) {
      const output& out = outputs_[k];
      for (Index i = 0; i < out.rows.size(); ++i)
        entries[starts[out.rows[i] + 1]++] = {k, out.solved.value[i] / out.margin};
    }
    list<int> chosen;
    sparse_builder<double> coefficients;
    for (int row = 0; row < rows_; ++row) {
      if (starts[row] == starts[row + 1]) continue;
      chosen.push_back(row);
      for (Index k = starts[row]; k < starts[row + 1]; ++k) {
        // A regressor's row may have both its variables off zero.
        if (k + 1 < starts[row + 1] && entries[k + 1].key == entries[k].key) {
          entries[k + 1].value += entries[k].value;
        } else {
          coefficients.add(entries[k].key, entries[k].value);
        }
      }
      coefficients.end_row();
    }
    return {std::move(chosen), coefficients.finish(outputs_.size())};
  }

  template <class Scalar>
  fit_result<Scalar> finish(function_pointer<Scalar> function, list<int> support_indices, Index dimension,
                            training_route route) {
    model_parts<Scalar> parts{.type = form_.type,
                              .function = std::move(function),
                              .dimension = dimension,
                              .support_indices = std::move(support_indices),
                              .classes = form_.classes,
                              .precedence = indices(form_.classes.size())};
    training_report report{.status = watch_.status(), .route = route};
    for (output& out : outputs_) {
      parts.biases.push_back(out.bias);
      report.gap = std::max(report.gap, out.solved.gap / out.margin);
      report.objective += (out.solved.quadratic / 2 - out.solved.linear) / (out.margin * out.margin);
      report.iterations += out.solved.iterations;
      report.kernel_evaluations += out.solved.evaluations;
      out.solved.weights = Eigen::VectorXd();
    }
    report.solution = std::make_shared<dual_solution>(
        dual_solution{form_.type, rows_, form_.c, std::move(outputs_), std::move(source_)});
    report.seconds = watch_.seconds();
    return {model<Scalar>(std::move(parts)), std::move(report)};
  }

 private:
  static void drop_zeros(output& out, const problem& task) {
    const list<int> places = where(task.rows.size(), [&](int i) { return out.solved.value[i] != 0; });
    out.rows = gather(task.rows, places);
    out.solved.value = gather(out.solved.value, places);
  }

  formulation form_;
  common_options options_;
  Index rows_;
  const cluster& ranks_;
  monitor watch_;
  list<output> outputs_;
  std::any source_;
  bool same_matrix_ = false;
};

inline void solve_on_matrix(training_run& run, const training_matrix& matrix, double memory_bytes) {
  run.solve([&](const problem& task, double bytes,
                monitor& progress) { return solve_exactly(task, matrix, bytes, progress); },
            memory_bytes, max_index);
}

template <class Scalar>
void solve_on_kernel(training_run& run, const kernel_pointer<Scalar>& kernel, const samples<Scalar>& x,
                     double memory_bytes) {
  solve_on_matrix(run, training_matrix::of(kernel, x, run.largest_problem()), memory_bytes);
}

/// The model that keeps the support vectors among `x`.
template <class Scalar>
fit_result<Scalar> finish_with_support(training_run& run, const kernel_pointer<Scalar>& kernel,
                                       const samples<Scalar>& x, Index dimension, training_route route) {
  auto [rows, coefficients] = run.support();
  const auto function =
      std::make_shared<kernel_expansion<Scalar>>(kernel, x.select(rows), coefficients, run.allowance());
  return run.finish<Scalar>(function, std::move(rows), dimension, route);
}

}  // namespace rbfsvm::detail
