#pragma once

// Cross-validation of every cell of a grid of parameters.

#include "cross_validation.hpp"

namespace rbfsvm {

/// 2^first, 2^(first + step), ... up to 2^last.
inline std::vector<double> powers_of_two(int first, int last, int step = 2) {
  std::vector<double> values;
  detail::require_range("step", step, 1, 1000);
  for (int power = detail::require_range("first", first, -1000, 1000); power <= std::min(last, 1000);
       power += step)
    values.push_back(std::ldexp(1.0, power));
  return values;
}

struct grid_point {
  double c = 1;
  double gamma = 1;
  double epsilon = 0.1;
  double nu = 0.5;
  /// The fit at the next smaller C on the same rows. Pass it on to save work.
  warm_start_point warm_start = {};
};

struct grid_options {
  std::vector<double> c = powers_of_two(-5, 15);
  std::vector<double> gamma = powers_of_two(-15, 3);
  std::vector<double> epsilon = {0.1};
  std::vector<double> nu = {0.5};
  int folds = 5;
  std::uint64_t seed = 0;
  rbfsvm::metric metric = metrics::accuracy();
  int threads = 0;
  bool precomputed = false;
  /// Told the share of the fits that are done, from any thread but never from two at once.
  std::function<void(double)> progress = {};
  /// These three are as in `validation_options`.
  double memory_mib = 0;
  Eigen::VectorXd sample_weights = {};
  bool lone_classes = false;
};

struct grid_cell {
  grid_point point;
  double score = std::numeric_limits<double>::quiet_NaN();
  /// Why a fit of this cell failed, or empty.
  std::string error = {};
};

template <class Model>
struct grid_result {
  /// Fitted on all rows at the best cell.
  Model model;
  /// Of those with the best score, the one with the smallest C, then the smallest gamma.
  grid_cell best;
  /// The best cell has the least or the greatest of several values on some axis, so a wider grid may do
  /// better.
  bool best_on_edge = false;
  /// Every cell, each axis ascending: C varies fastest, then gamma, epsilon and nu.
  std::vector<grid_cell> table;
};

namespace detail {

inline list<double> grid_axis(std::string_view name, const std::vector<double>& values) {
  if (values.empty()) fail({"the grid has no values for ", name});
  list<double> axis;
  for (const double value : values) axis.push_back(require_finite(name, value));
  sort_distinct(axis);
  return axis;
}

/// The cells of a search and what is known of them.
class grid {
 public:
  grid(const grid_options& options, Index rows, int folds)
      : options_(options),
        rows_(rows),
        folds_(folds),
        axes_{grid_axis("c", options.c), grid_axis("gamma", options.gamma),
              grid_axis("epsilon", options.epsilon), grid_axis("nu", options.nu)} {
    for (const double nu : axes_[3]) {
      for (const double epsilon : axes_[2]) {
        for (const double gamma : axes_[1]) {
          for (const double c : axes_[0]) cells_.push_back({{c, gamma, epsilon, nu}});
        }
      }
    }
    pending_.resize(cells_.size());
  }

  /// A chain is the cells that differ in C alone.
  [[nodiscard]] Index chain_length() const { return axes_[0].size(); }
  [[nodiscard]] Index chains() const { return cells_.size() / chain_length(); }
  [[nodiscard]] const list<grid_cell>& cells() const { return cells_; }

  /// Runs one fold of a cell. `predict` writes the fold's part of the cell's predictions.
  void run(Index cell, int fold, const dense_row<double>& truth,
           function_ref<void(Eigen::VectorXd&)> predict) {
    pending& state = pending_[cell];
    std::call_once(*state.sized, [&] { state.predictions.resize(rows_); });
    std::string error;
    try {
      predict(state.predictions);
    } catch (const unsuitable_metric&) {
      throw;
    } catch (const std::exception& failure) {
      error = failure.what();
    }
    const std::lock_guard lock(guard_);
    if (!error.empty() && fold < state.failed_fold) {
      state.failed_fold = fold;
      cells_[cell].error = error;
    }
    if (++state.folds_done == folds_) {
      if (cells_[cell].error.empty())
        cells_[cell].score = options_.metric(truth, state.predictions, options_.sample_weights);
      state.predictions.resize(0);
    }
    if (options_.progress)
      options_.progress(static_cast<double>(++fits_done_) / static_cast<double>(cells_.size() * folds_));
  }

  [[nodiscard]] const grid_cell& best() const {
    const auto order = [&](const grid_cell& cell) {
      return std::tuple(std::isnan(cell.score), options_.metric.higher_is_better ? -cell.score : cell.score,
                        cell.point.c);
    };
    const grid_cell& found = *std::min_element(
        cells_.begin(), cells_.end(), [&](const auto& a, const auto& b) { return order(a) < order(b); });
    if (std::isnan(found.score)) fail({"no cell of the grid has a score. The first says: ", found.error});
    return found;
  }

  [[nodiscard]] bool on_edge(const grid_point& point) const {
    const std::array values{point.c, point.gamma, point.epsilon, point.nu};
    return !std::equal(values.begin(), values.end(), axes_.begin(),
                       [](double value, const list<double>& axis) {
                         return axis.size() == 1 || (value != axis[0] && value != axis.back());
                       });
  }

 private:
  struct pending {
    std::unique_ptr<std::once_flag> sized = std::make_unique<std::once_flag>();
    Eigen::VectorXd predictions;
    int folds_done = 0;
    int failed_fold = std::numeric_limits<int>::max();
  };

  const grid_options& options_;
  Index rows_;
  int folds_;
  std::array<list<double>, 4> axes_;
  list<grid_cell> cells_;
  list<pending> pending_;
  Index fits_done_ = 0;
  std::mutex guard_;
};

}  // namespace detail

/// Cross-validates every cell of a grid, in parallel, and fits the best one on all rows.
/// `fit(x, y, point)` is as for `cross_validate`, with a `grid_point`. A fit that throws fails only its cell.
template <class Fit, sample_matrix X, class Y>
auto grid_search(const Fit& fit, const X& x, const Eigen::DenseBase<Y>& y, const grid_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, options.metric.on_classes);
  detail::grid grid(options, x.rows(), data.folds());
  const Index tasks = grid.chains() * data.folds();
  data.run(tasks, options.memory_mib, [&](Index task) {
    const auto number = static_cast<int>(task % data.folds());
    const auto part = data[number];
    warm_start_point earlier = std::make_shared<detail::dual_solution>();
    for (Index k = 0; k < grid.chain_length(); ++k) {
      const Index cell = task / data.folds() * grid.chain_length() + k;
      grid.run(cell, number, data.truth(), [&](Eigen::VectorXd& predictions) {
        grid_point point = grid.cells()[cell].point;
        point.warm_start = earlier;
        const auto fitted = part.train(fit, point);
        if constexpr (requires { fitted.report; }) {
          if (!fitted.report.converged()) detail::fail({"the fit was stopped before it converged"});
          earlier = fitted.report.solution;
        }
        detail::predict_held_out(detail::model_of(fitted), part, options.metric, predictions);
      });
    }
  });
  const grid_cell& best = grid.best();
  auto refitted = detail::model_of(data.whole().train(fit, best.point));
  return grid_result<decltype(refitted)>{
      std::move(refitted), best, grid.on_edge(best.point), {grid.cells().begin(), grid.cells().end()}};
}

}  // namespace rbfsvm
