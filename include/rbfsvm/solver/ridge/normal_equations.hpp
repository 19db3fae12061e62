#pragma once

// Ridge regression on explicit features: (Z'Z + lambda I) w = Z'y. One pass sums the Gram matrix of the rows
// [features, 1, targets], which holds both sides, so the rows can be streamed or spread over ranks.

#include "../../data/sample_stream.hpp"
#include "../../matrix/erased_map.hpp"
#include "problem.hpp"

namespace rbfsvm::detail {

class normal_equations {
 public:
  /// Two matrices, and a batch of rows as features and again as lines.
  static double bytes(Index features, Index targets) {
    return 16 * times(features + targets + 128, features + targets + batch_rows);
  }

  normal_equations(const ridge_problem& task, Index features, const cluster& ranks)
      : task_(task),
        ranks_(ranks),
        features_(features),
        origin_(features),
        gram_(features + 1 + task.targets.rows(), features + 1 + task.targets.rows()) {}

  /// A fit that is stopped keeps the rows that it has seen.
  template <class Scalar>
  void add_rows(const erased_map<Scalar>& map, const sample_stream<Scalar>& x, monitor& progress) {
    if (task_.bias && x.rows() > 0) take_medians(map.transform(x.few_rows()));
    ranks_.share(origin_.data(), features_);
    const padded_matrix<double> batch(std::min(batch_rows, task_.rows.size()), gram_.cols());
    unless_interrupted([&] {
      if (task_.rows.empty()) return;
      x.read(task_.rows, batch_rows, [&](const samples<Scalar>& block) {
        if (!progress.advance(static_cast<double>(seen_) / static_cast<double>(task_.rows.size())))
          throw interrupted();
        const scoped to_the_end(context.overdue, nullptr);
        parallel_blocks(block.rows(), 2 * panel_width, heavy_work, [&](Index first, Index count) {
          const samples<Scalar> z = map.transform(block.middle_rows(first, count));
          for (Index r = 0; r < count; ++r) write_line(z.row(r), seen_ + first + r, batch[first + r]);
        });
        add_gram<double>(gram_.view(), 1, batch.view(), block.rows(), gram_.cols());
        seen_ += block.rows();
      });
    });
    progress.agree(ranks_);
    ranks_.sum(gram_[0], gram_.stored());
  }

  /// Where lambda is lost in the rounding of a diagonal entry, a small share of that entry stands in for it.
  [[nodiscard]] ridge_solution solve() const {
    const Index size = features_ + 1;
    ridge_solution answer{.values = {task_.targets.rows(), size},
                          .biases = list<double>(task_.targets.rows()),
                          .iterations = 1,
                          .evaluations = static_cast<tally>(ranks_.total(static_cast<double>(seen_)))};
    padded_matrix<double> factor(size, size);
    list<double> ridges(size);
    for (double share = 1e-13; !(answer.residual <= task_.tolerance); share *= 100) {
      if (share > 1e-6)
        fail_to_solve(
            answer.residual, task_.tolerance,
            "the rest is lost in the rounding of double; scale the features, or raise the tolerance");
      for (Index i = 0; i < size; ++i) {
        ridges[i] = gram_[i][i] == 0 ? 1 : i < features_ ? std::max(task_.lambda, share * gram_[i][i]) : 0;
        if (gram_[i][i] != 0) answer.lambda = std::max({answer.lambda, task_.lambda, ridges[i]});
        std::copy_n(gram_[i], size, factor[i]);
        factor[i][i] += ridges[i];
      }
      if (ranks_.most(cholesky(factor) ? 0 : 1) != 0) continue;
      list<double> residuals(task_.targets.rows());
      parallel_for(residuals.size(), heavy_work,
                   [&](Index t) { residuals[t] = solve_target(t, factor, ridges, answer.values[t]); });
      answer.residual = ranks_.most(largest_magnitude(residuals));
    }
    ranks_.share(answer.values[0],
                 answer.values.stored());  // processors of different widths round differently
    for (Index t = 0; t < answer.biases.size(); ++t)
      answer.biases[t] =
          answer.values[t][features_] - inner_product(answer.values[t], origin_.data(), features_);
    ranks_.share(answer.biases.data(), answer.biases.size());
    return answer;
  }

 private:
  static constexpr Index batch_rows = 1024;

  /// Features are measured from these, or their means would cancel most digits.
  template <class Scalar>
  void take_medians(const samples<Scalar>& z) {
    list<double> column(z.rows());
    for (Index j = 0; j < features_; ++j) {
      for (Index i = 0; i < z.rows(); ++i) column[i] = value_at(z.row(i), j);
      std::sort(column.begin(), column.end());
      origin_[j] = column[z.rows() / 2];
    }
  }

  template <class Scalar>
  void write_line(const row_view<Scalar>& z, Index i, double* line) const {
    std::fill_n(line, features_, 0.0);
    add_row(line, 1, z);
    add_scaled(line, -1.0, origin_.data(), features_);
    line[features_] = task_.bias ? 1 : 0;
    for (Index t = 0; t < task_.targets.rows(); ++t) line[features_ + 1 + t] = task_.targets[t][i];
    if (task_.weights[i] != 1) scale_by(line, std::sqrt(task_.weights[i]), gram_.cols());
  }

  /// Returns the length of the residual, relative to that of the right side or to its rounding.
  double solve_target(Index t, const padded_matrix<double>& factor, const list<double>& ridges,
                      double* w) const {
    const Index size = features_ + 1;
    list<double> r(size);
    double trace = 0;
    for (Index i = 0; i < size; ++i) {
      w[i] = r[i] = gram_[i][size + t];
      trace += gram_[i][i];
    }
    const double given = inner_product(w, w, size) + 1e-16 * trace * gram_[size + t][size + t];
    cholesky_solve(factor, w);
    for (Index i = 0; i < size; ++i) {
      r[i] -= ridges[i] * w[i] + inner_product(gram_[i] + i, w + i, size - i);
      add_scaled(r.data() + i + 1, -w[i], gram_[i] + i + 1, size - i - 1);
    }
    const double left = inner_product(r.data(), r.data(), size);
    return left == 0 ? 0 : std::isfinite(left) ? std::sqrt(left / given) : HUGE_VAL;
  }

  const ridge_problem& task_;
  const cluster& ranks_;
  Index features_;
  list<double> origin_;
  padded_matrix<double> gram_;  ///< its upper triangle
  Index seen_ = 0;
};

}  // namespace rbfsvm::detail
