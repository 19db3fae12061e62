#pragma once

// Cross-validation of every cell of a grid of parameters.

#include "scoreboard.hpp"

namespace rbfsvm {
namespace detail {

/// The cells of a grid, by their places along C, gamma, epsilon and nu. A falling lambda may stand for C. The
/// first two axes go on past their ends, each with the ratio of its last step.
class lattice {
 public:
  using place = std::array<int, 4>;
  enum axis { c, gamma, epsilon, nu };

  explicit lattice(const grid_options& options)
      : by_lambda_(!options.lambda.empty()),
        axes_{by_lambda_ ? sorted("lambda", options.lambda) : sorted("c", options.c),
              sorted("gamma", options.gamma), sorted("epsilon", options.epsilon), sorted("nu", options.nu)} {
    if (by_lambda_) std::reverse(axes_[c].begin(), axes_[c].end());
  }

  [[nodiscard]] int length(std::size_t along) const { return static_cast<int>(axes_[along].size()); }

  /// With C varying fastest.
  template <class Use>
  void for_each(const Use& use) const {
    for (place at{}; at[nu] < length(nu);) {
      use(at);
      for (std::size_t k = c; ++at[k] == length(k) && k != nu; ++k) at[k] = 0;
    }
  }

  [[nodiscard]] bool reaches(const place& at) const {
    constexpr int furthest = 4;  // steps past an end
    for (std::size_t k = c; k <= nu; ++k) {
      const int reach =
          k <= gamma && length(k) > 1 && std::min(axes_[k][0], axes_[k].back()) > 0 ? furthest : 0;
      if (at[k] < -reach || at[k] >= length(k) + reach) return false;
    }
    return true;
  }

  [[nodiscard]] grid_point operator[](const place& at) const {
    grid_point point{1, value(gamma, at[gamma]), value(epsilon, at[epsilon]), value(nu, at[nu])};
    (by_lambda_ ? point.lambda : point.c) = value(c, at[c]);
    return point;
  }

 private:
  static list<double> sorted(std::string_view name, const std::vector<double>& values) {
    if (values.empty()) fail({"the grid has no values for ", name});
    list<double> result;
    for (const double value : values) result.push_back(require_finite(name, value));
    sort_distinct(result);
    return result;
  }

  [[nodiscard]] double value(axis along, int i) const {
    const list<double>& values = axes_[along];
    const int end = std::clamp(i, 0, length(along) - 1);
    return i == end ? values[i]
                    : values[end] * std::pow(values[end] / values[i < 0 ? 1 : end - 1], std::abs(i - end));
  }

  bool by_lambda_;
  std::array<list<double>, 4> axes_;
};

/// Fits the best cell on all rows.
template <class Y, class Fit, class Data>
auto conclude_search(const Fit& fit, const Data& data, const grid_cell& best, const list<grid_cell>& table,
                     const grid_options& options) {
  const bool cancelled = options.stop.stop_requested();
  if (std::isnan(best.score) && !cancelled)
    fail({"no cell of the grid has a score. The first says: ", best.error});
  bool on_edge = false;
  for (const auto axis :
       {&grid_point::c, &grid_point::gamma, &grid_point::epsilon, &grid_point::nu, &grid_point::lambda}) {
    const auto any = [&](double sign) {
      return std::any_of(table.begin(), table.end(), [&](const grid_cell& cell) {
        return sign * (cell.point.*axis - best.point.*axis) > 0;
      });
    };
    on_edge = on_edge || any(1) != any(-1);
  }
  grid_point point = best.point;
  point.stop = options.stop;
  auto refitted = [&] {
    auto trained = model_of(data.whole().train(fit, point));
    if constexpr (std::is_arithmetic_v<label_of<Y>>) {
      return trained;
    } else {
      return with_labels<label_of<Y>>(trained, data.names());
    }
  }();
  return grid_result<decltype(refitted)>{std::move(refitted), best, on_edge, table,
                                         options.stop.stop_requested()};
}

}  // namespace detail

/// Cross-validates every cell of a grid, in parallel, and fits the best one on all rows.
/// `fit(x, y, point)` is as for `cross_validate`, with a `grid_point`. A fit that throws fails only its cell.
template <class Fit, sample_matrix X, label_range Y>
auto grid_search(const Fit& fit, const X& x, const Y& y, const grid_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, options.metric.on_classes);
  const detail::lattice grid(options);
  detail::list<grid_point> points;
  grid.for_each([&](const auto& at) { points.push_back(grid[at]); });
  detail::scoreboard board(fit, data, options);
  board.add(points, [&](double share) {
    if (options.progress) options.progress(share);
  });
  return detail::conclude_search<Y>(fit, data, board.best(), board.cells(), options);
}

}  // namespace rbfsvm
