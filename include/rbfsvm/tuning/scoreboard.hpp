#pragma once

// Cross-validates cells of a search, side by side, and keeps the best.

#include "cross_validation.hpp"
#include "grid.hpp"

namespace rbfsvm::detail {

/// The cells that have been tried on one set of folds.
template <class Fit, class Data>
class scoreboard {
 public:
  scoreboard(const Fit& fit, Data data, const grid_options& options)
      : fit_(fit), data_(std::move(data)), options_(options), weights_(data_.held_weights()) {}

  [[nodiscard]] const list<grid_cell>& cells() const { return cells_; }
  [[nodiscard]] const grid_cell& best() const { return cells_[best_]; }
  [[nodiscard]] int folds() const { return data_.folds(); }
  [[nodiscard]] Index best_place() const { return best_; }

  /// How much better a scores than b. NaN if either has failed.
  [[nodiscard]] double lead(const grid_cell& a, const grid_cell& b) const {
    return options_.metric.higher_is_better ? a.score - b.score : b.score - a.score;
  }

  /// The standard error of the best score.
  [[nodiscard]] double noise() const {
    return std::isnan(best().score)
               ? 0
               : options_.metric.standard_error(data_.labels(), best_predictions_, weights_);
  }

  /// Adjacent points that differ in C alone form a chain, in which each fit starts from the one before.
  /// `progress` is told the share of the fits that are done.
  void add(const list<grid_point>& points, function_ref<void(double)> progress) {
    const Index first = cells_.size();
    list<Index> chains;
    for (const grid_point& p : points) {
      const grid_point& last = cells_.size() > first ? cells_.back().point : p;
      if (chains.empty() || p.gamma != last.gamma || p.epsilon != last.epsilon || p.nu != last.nu)
        chains.push_back(cells_.size());
      cells_.push_back({.point = p, .rows = data_.size()});
    }
    chains.push_back(cells_.size());
    pending_.resize(cells_.size());
    Index done = 0;
    data_.run((chains.size() - 1) * data_.folds(), options_.memory_mib, [&](Index task) {
      const auto number = static_cast<int>(task % data_.folds());
      const Index chain = task / data_.folds();
      if (options_.stop.stop_requested()) return;
      const auto part = data_[number];
      warm_start_point earlier = shared_as<dual_solution>();
      for (Index k = chains[chain]; k < chains[chain + 1]; ++k) {
        const attempt result = try_fold(part, cells_[k].point, earlier);
        if (options_.stop.stop_requested()) return;
        const std::lock_guard lock(guard_);
        record(k, number, part.held, result);
        progress(static_cast<double>(++done) / times(points.size(), data_.folds()));
      }
    });
  }

 private:
  struct attempt {
    list<double> predictions = {};
    tally iterations = 0;
    std::string error = {};
  };

  struct pending {
    list<double> predictions;
    int folds_done = 0;
    int failed_fold = std::numeric_limits<int>::max();
  };

  /// By score, and on a tie by the smaller C or the larger lambda, then in the order of the table.
  [[nodiscard]] bool precedes(const grid_cell& a, const grid_cell& b) const {
    const auto order = [](const grid_point& p) {
      return std::array{p.c, -p.lambda, p.nu, p.epsilon, p.gamma};
    };
    return std::isnan(b.score) || lead(a, b) > 0 || (lead(a, b) == 0 && order(a.point) < order(b.point));
  }

  attempt try_fold(const typename Data::part& part, grid_point point, warm_start_point& earlier) const {
    attempt result;
    point.warm_start = earlier;
    point.stop = options_.stop;
    try {
      const auto fitted = part.train(fit_, point);
      if constexpr (requires { fitted.report; }) {
        if (!fitted.report.converged()) fail({"the fit was stopped before it converged"});
        earlier = fitted.report.solution;
        result.iterations = fitted.report.iterations;
      }
      result.predictions = predict_held_out(model_of(fitted), part, options_.metric);
    } catch (const unsuitable_metric&) {
      throw;
    } catch (const std::exception& failure) {
      result.error = failure.what();
    }
    return result;
  }

  /// The outcome does not depend on the order of the calls.
  void record(Index k, int fold, const list<int>& held, const attempt& result) {
    grid_cell& cell = cells_[k];
    pending& state = pending_[k];
    state.predictions.resize(weights_.size());
    cell.iterations += result.iterations;
    if (!result.predictions.empty()) {
      scatter(result.predictions, held, state.predictions);
    } else if (fold < state.failed_fold) {
      state.failed_fold = fold;
      cell.error = result.error;
    }
    if (++state.folds_done < data_.folds()) return;
    list<double> predictions = std::exchange(state.predictions, {});
    if (state.failed_fold < data_.folds()) return;
    cell.score = options_.metric(data_.labels(), predictions, weights_);
    if (std::isnan(cell.score) || (k != best_ && !precedes(cell, best()))) return;
    best_ = k;
    best_predictions_ = std::move(predictions);
  }

  const Fit& fit_;
  Data data_;
  const grid_options& options_;
  list<double> weights_;
  list<grid_cell> cells_;
  list<pending> pending_;
  Index best_ = 0;
  list<double> best_predictions_;
  std::mutex guard_;
};

}  // namespace rbfsvm::detail
