#pragma once

// Training on a feature map, by Newton's method on its features or by the exact solver on its kernel. The
// model keeps weights, unless the kernel has a closed form and its support vectors are smaller.

#include "../kernels/linear.hpp"
#include "../model/weights.hpp"
#include "../solver/linear/newton.hpp"
#include "../solver/linear/recomputed_features.hpp"
#include "feature_size.hpp"
#include "kernel_route.hpp"

namespace rbfsvm::detail {

/// Solves by the `first` route, or by the `second` where that one does not converge.
inline dual_solution either_route(monitor& progress, function_ref<dual_solution()> first,
                                  function_ref<dual_solution()> second) {
  try {
    return first();
  } catch (const convergence_error&) {
    progress.restart();
    return second();
  }
}

template <class Scalar>
class map_route {
 public:
  map_route(map_pointer<Scalar> map, const sample_stream<Scalar>& x, const common_options& options,
            const cluster& ranks)
      : map_(std::move(map)),
        x_(x),
        size_(*map_, x, options.memory_bytes(), ranks),
        budget_(std::max(options.memory_bytes(), least_budget)) {
    if (options.route == training_route::exact && !(x.in_memory() && ranks.alone()))
      fail({"the exact route needs all rows in one machine's memory; leave route automatic"});
  }

  [[nodiscard]] Index dimension() const { return map_->dimension(); }
  [[nodiscard]] double magnitude() const { return size_.length * size_.length; }
  [[nodiscard]] const feature_size& size() const { return size_; }

  [[nodiscard]] dual_solution solve(const training_job& job) const {
    dual_solution answer = solve_by_best_route(job);
    // The rounding of the features must not carry a row over a one-class boundary.
    if (job.form.type == svm_type::one_class)
      answer.outputs[0].bias += value_allowance<Scalar> * std::abs(answer.outputs[0].bias);
    return answer;
  }

  [[nodiscard]] trained_function<Scalar> function(dual_solution& answer, double allowance) const {
    if (answer.weights.size() == 0 && has_closed_form())
      return expansion_of(map_->kernel(), x_, answer, allowance);
    if (answer.weights.size() == 0)
      answer.weights.setZero(map_->features(), answer.outputs.size());  // stopped
    return {function_of_weights(map_, std::move(answer.weights), allowance, x_.few_rows())};
  }

  /// The features are computed once for all problems if they fit.
  [[nodiscard]] dual_solution solve_by_newton(const training_job& job) const {
    const auto rows = static_cast<double>(x_.rows());
    const double room = job.options.memory_bytes() - size_.newton_bytes();
    const bool stored =
        x_.in_memory() && size_.row_bytes * rows <= room && size_.fill * rows < 0.7 * max_index;
    const double problem_bytes = size_.newton_bytes() + 100 * static_cast<double>(job.form.largest_problem());
    const memory_plan memory(job, stored ? size_.row_bytes * rows : job.options.memory_bytes(),
                             problem_bytes);
    std::unique_ptr<feature_rows<Scalar>> z;
    if (stored) z = std::make_unique<stored_features<Scalar>>(map_->transform(x_.all()));
    if (!stored)
      z = std::make_unique<recomputed_features<Scalar>>(map_, x_, size_.row_bytes, std::max(room, 0.0));
    dual_solution answer{solve_each(job, memory.at_once(),
                                    [&](const problem& task) {
                                      return newton_solver<Scalar>(task, *z, {size_.length, size_.factorise},
                                                                   job.progress, job.ranks)
                                          .solve();
                                    }),
                         training_route::features};
    answer.weights.setZero(map_->features(), answer.outputs.size());
    for (Index k = 0; k < answer.outputs.size(); ++k) {
      output& out = answer.outputs[k];
      if (out.solved.weights.size() > 0)
        answer.weights.col(k) = std::exchange(out.solved.weights, {}) / out.margin;
    }
    if (has_closed_form() && x_.in_memory() && job.ranks.alone() &&
        is_smaller_than_weights({answer.outputs, x_.rows()}) && forms_agree(answer, job) &&
        !job.progress.stopped())
      answer.weights = {};
    return answer;
  }

 private:
  [[nodiscard]] dual_solution solve_by_best_route(const training_job& job) const {
    const auto exactly = [&] { return solve_exactly(job); };
    const auto by_newton = [&] { return solve_by_newton(job); };
    const double newton_bytes = std::max(size_.newton_bytes(), size_.model_bytes(job.form.sizes.size()));
    const double exact_bytes = bytes_to_solve_exactly(job);
    const bool newton_fits = newton_bytes <= budget_;
    const bool exact_fits = exact_bytes <= job.options.memory_bytes();
    const training_route asked = job.options.route;
    if (asked == training_route::exact)
      return exact_fits ? exactly() : refuse("the exact route", exact_bytes, job);
    if (asked == training_route::features || !exact_fits)
      return newton_fits ? by_newton() : refuse("training", newton_bytes, job);
    if (!newton_fits) return exactly();
    if (x_.in_memory() && size_.favours_exact(job.form.sizes, entry_cost())) return exactly();
    return either_route(job.progress, by_newton, exactly);
  }

  /// Whether the closed form and the rounded features give the same scores. Large coefficients part them, and
  /// then the model keeps the form that was solved.
  [[nodiscard]] bool forms_agree(const dual_solution& answer, const training_job& job) const {
    constexpr double feature_rounding = 4 * std::numeric_limits<Scalar>::epsilon();
    return std::all_of(answer.outputs.begin(), answer.outputs.end(), [&](const output& out) {
      const list<double>& b = out.solved.value;
      const double length = std::sqrt(inner_product(b.data(), b.data(), b.size())) / out.margin;
      return precise_enough(feature_rounding * magnitude() * length, job.form.allowance);
    });
  }

  [[nodiscard]] bool has_closed_form() const {
    return map_->kernel()->geometry().has_value() && map_->kernel()->kind() != kernel_kind::linear;
  }

  [[nodiscard]] double sample_bytes() const {
    const samples<Scalar> few = x_.in_memory() ? x_.all() : x_.few_rows();
    return static_cast<double>(few.bytes()) / static_cast<double>(std::max<Index>(few.rows(), 1));
  }

  /// In dense multiply-adds.
  [[nodiscard]] double entry_cost() const {
    return has_closed_form()
               ? 60 + 2 * static_cast<double>(x_.all().stored()) / static_cast<double>(x_.rows())
               : size_.fill;
  }

  /// A stream would have to be loaded, and prepared in both precisions.
  [[nodiscard]] double bytes_to_solve_exactly(const training_job& job) const {
    if (!job.ranks.alone()) return HUGE_VAL;
    const double loaded = x_.in_memory() ? 0 : 4 * sample_bytes() * static_cast<double>(x_.rows());
    if (has_closed_form()) return loaded;
    const double model = size_.model_bytes(job.form.sizes.size());
    return loaded + std::max(size_.exact_bytes(job.form.largest_problem()), model > budget_ ? model : 0);
  }

  [[nodiscard]] dual_solution refuse(std::string_view what, double bytes, const training_job& job) const {
    fail({what, " on ", size_.features, " features, with ", job.form.sizes.size(),
          job.form.sizes.size() > 1 ? " pairs of classes" : " output", ", needs a memory_mib (--memory) of ",
          static_cast<Index>(std::min(bytes / mebibyte + 1, 1e18)),
          "; raise it, or use fewer features or the exact kernel"});
  }

  [[nodiscard]] bool is_smaller_than_weights(const support_set& support) const {
    return sample_bytes() * static_cast<double>(support.rows.size()) +
               8 * static_cast<double>(support.coefficients.stored()) <
           8 * size_.features * static_cast<double>(support.coefficients.cols());
  }

  [[nodiscard]] dual_solution solve_exactly(const training_job& job) const {
    const samples<Scalar> x = x_.all();
    const auto features_of = [&](slice<int> rows) { return map_->transform(x.select(rows)); };
    if (has_closed_form()) {
      dual_solution answer = solve_on_samples(map_->kernel(), x, job);
      const support_set support(answer.outputs, x.rows());
      if (!job.progress.stopped() && !is_smaller_than_weights(support) && forms_agree(answer, job))
        answer.weights = support.weights<Scalar>(map_->features(), features_of);
      return answer;
    }
    // If the features of all rows do not fit, each problem computes its own.
    const bool stored = size_.exact_bytes(x.rows()) <= job.options.memory_bytes();
    const double own_bytes = stored ? 0 : size_.exact_bytes(job.form.largest_problem());
    const memory_plan memory(job, stored ? size_.exact_bytes(x.rows()) : own_bytes,
                             own_bytes + exact_problem_bytes(job.form, size_.fill));
    const auto linear = erase_kernel<samples<Scalar>>(linear_kernel<Scalar>());
    const samples<Scalar> z = stored ? map_->transform(x) : samples<Scalar>();
    const auto on_own_features = [&](const problem& task) {
      const samples<Scalar> own = features_of(task.rows);
      return detail::solve_exactly({task.start, indices(own.rows()), task.tolerance},
                                   training_matrix::of(linear, own, own.rows()), memory.cache_bytes(),
                                   job.progress);
    };
    dual_solution answer{stored ? solve_on_kernel(linear, z, job, memory)
                                : solve_each(job, memory.at_once(), on_own_features)};
    answer.weights =
        support_set(answer.outputs, x.rows()).weights<Scalar>(map_->features(), [&](slice<int> rows) {
          return stored ? z.select(rows) : features_of(rows);
        });
    return answer;
  }

  map_pointer<Scalar> map_;
  const sample_stream<Scalar>& x_;
  feature_size size_;
  double budget_;
};

}  // namespace rbfsvm::detail
