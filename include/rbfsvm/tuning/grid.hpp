#pragma once

// What a search takes and returns.

#include "../data/missing.hpp"
#include "../svm/options.hpp"
#include "metrics.hpp"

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

  /// That of the search. Pass it on too, or a fit that has begun will run to its end.
  stop_signal stop = {};
  double lambda = 1;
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
  /// These four are as in `validation_options`.
  double memory_mib = 0;
  weight_vector sample_weights = {};
  bool lone_classes = false;
  std::vector<missing_value> missing = {};

  /// Ends the search early, which its result says.
  stop_signal stop = {};
  /// For ridge regression. If there are any, they take the place of `c`, from the largest down.
  std::vector<double> lambda = {};
};

struct grid_cell {
  grid_point point;
  double score = std::numeric_limits<double>::quiet_NaN();
  /// Why a fit of this cell failed, or empty.
  std::string error = {};

  Index rows = 0;               ///< on which it was cross-validated
  std::int64_t iterations = 0;  ///< of its fits together, if they have reports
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
  /// Every cell, each axis ascending: C varies fastest, then gamma, epsilon and nu. A staged search has those
  /// that it tried, stage after stage.
  std::vector<grid_cell> table;

  /// The search was stopped. `best` is the best so far, if any, and the model is unfinished.
  bool cancelled = false;
};

/// The usual cells for a type of SVM on the RBF kernel and scaled features, with its usual metric. A
/// regressor's C and epsilon are in the units of its targets, so those follow `spread`, the targets' standard
/// deviation.
inline grid_options usual_grid(svm_type type, double spread = 1) {
  grid_options grid;
  if (type == svm_type::nu_svc || type == svm_type::one_class) grid.c = {1};
  if (grid.c.size() == 1 || type == svm_type::nu_svr) grid.nu = {0.05, 0.1, 0.2, 0.3, 0.5, 0.7};
  if (!is_regressor(type)) return grid;
  grid.metric = metrics::rmse();
  if (type == svm_type::ridge) grid.lambda = powers_of_two(-17, 3);
  if (type == svm_type::ridge) return grid;
  const int unit = detail::require_finite("the spread of y", spread) > 0 ? std::ilogb(spread) : 0;
  grid.c = powers_of_two(unit - 5, unit + 9);  // more takes long, and rarely wins
  if (type == svm_type::svr) grid.epsilon = powers_of_two(unit - 5, unit - 1);
  return grid;
}

}  // namespace rbfsvm
