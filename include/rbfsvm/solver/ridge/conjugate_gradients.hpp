#pragma once

// Ridge regression on a kernel: (K + D) a + bias = y, where D = lambda / weights, and a sums to 0 if there is
// a bias. Preconditioned conjugate gradients solve it for all targets with one product a step. As in the
// exact solver, a descent may run in float, and the residual is then computed afresh in double.

#include "../../base/budget.hpp"
#include "../../matrix/precision.hpp"
#include "preconditioner.hpp"
#include "problem.hpp"

namespace rbfsvm::detail {

/// sums[t] += factor * K values[t] for each target t, where K is the matrix among `rows`.
template <class T>
void add_products(const column_set<T>& columns, slice<int> rows, const padded_matrix<double>& values,
                  double factor, padded_matrix<double>& sums) {
  list<double> scaled(values[0], values[0] + values.stored());
  scale_by(scaled.data(), factor, scaled.size());
  if (values.rows() == 1)
    return (columns.skips() ? accumulate<T> : accumulate_square<T>)(columns, rows,
                                                                    {scaled.data(), rows.size()}, sums[0]);
  const list<T> in_t(scaled.begin(), scaled.end());
  parallel_blocks(rows.size(), columns.strip(), work_of(columns, rows), [&](Index first, Index count) {
    for_each_tile(columns, rows, first, count, [&](Index top, Index height, strided<T> tile) {
      add_product<T>(sums.view().from(0, first), {&in_t[top], values.view().stride}, tile,
                     {.rows = values.rows(), .cols = count, .depth = height});
    });
  });
}

class ridge_solver {
 public:
  ridge_solver(const ridge_problem& task, const training_matrix& matrix, double memory_bytes,
               monitor& progress)
      : task_(task),
        matrix_(*matrix.in_double),
        in_float_(matrix.in_float.get()),
        memory_bytes_(memory_bytes),
        progress_(progress) {
    start(0);
  }

  /// It is there to be taken also if `solve` is interrupted.
  ridge_solution answer() && { return std::move(answer_); }

  void solve() {
    const double magnitude = matrix_.magnitude();
    const double least = std::numeric_limits<double>::epsilon() * magnitude * static_cast<double>(size_ + 64);
    // A lambda that stands for interpolation rises, if it must, until double can solve the equations.
    const bool interpolates = task_.lambda <= 1e-8 * std::min(magnitude, 1.0);
    double jitter = least;
    if (interpolates) start(jitter);
    Index rank = affordable(std::sqrt(first_products * product_cost() / static_cast<double>(size_)));
    for (outcome ended; (ended = solve_at(rank, least)) != outcome::done;) {
      if (ended == outcome::slow ? higher(rank) == rank : !interpolates || jitter > 1e-5 * magnitude)
        give_up(ended);
      if (ended == outcome::slow) {
        rank = higher(rank);
      } else {
        start(jitter *= std::clamp(ended == outcome::rounding ? 2 * answer_.residual / task_.tolerance : 0,
                                   10.0, 100.0));
      }
    }
  }

 private:
  enum class outcome { done, slow, rounding, indefinite };

  /// The first preconditioner costs as much as this many products.
  static constexpr double first_products = 4;
  /// A descent goes a little past the tolerance, so that the correction usually leaves nothing to do.
  static constexpr double overshoot = 0.7;
  /// With the best preconditioner that fits, this many steps must at least halve the residual.
  static constexpr Index patience = 200;

  [[nodiscard]] double product_cost() const { return times(size_, size_) / 2 * matrix_.cost(); }

  /// The whole matrix is taken if it costs little more.
  [[nodiscard]] Index affordable(double rank) const {
    if (5 * rank >= static_cast<double>(size_) && preconditioner::bytes(size_, size_) <= memory_bytes_)
      return size_;
    auto chosen = static_cast<Index>(std::min(rank, static_cast<double>(size_) / 2));
    while (chosen > 1 && preconditioner::bytes(size_, chosen) > memory_bytes_) chosen -= 1 + chosen / 64;
    return std::max<Index>(chosen, 1);
  }

  /// The next rank to try, or the same if little more fits.
  [[nodiscard]] Index higher(Index rank) const {
    const Index next = affordable(2.0 * static_cast<double>(rank));
    return 4 * tally{next} > 5 * tally{rank} ? next : rank;
  }

  [[noreturn]] void give_up(outcome ended) const {
    fail_to_solve(
        answer_.residual, task_.tolerance,
        ended == outcome::slow ? "it has taken too many steps; raise lambda or memory_mib"
        : ended == outcome::indefinite
            ? "the kernel is not positive definite on these rows, or its values drown lambda; scale the "
              "features, raise lambda, or use another kernel"
            : "the rest is lost in the rounding of double; scale the features, or raise lambda or the "
              "tolerance");
  }

  [[nodiscard]] padded_matrix<double> zeros() const { return {task_.targets.rows(), size_}; }

  void start(double jitter) {
    for (Index i = 0; i < size_; ++i) diagonal_[i] = std::max(task_.lambda / task_.weights[i], jitter);
    answer_.lambda = std::max(task_.lambda, jitter);
    answer_.values = zeros();
    correct(nullptr);
  }

  /// Descends and corrects in turn, until that has cost as much as a better preconditioner would.
  outcome solve_at(Index rank, double least_diagonal) {
    if (answer_.residual <= task_.tolerance || !progress_.proceed(answer_.residual, task_.tolerance))
      return outcome::done;
    const reservation granted(memory_bytes_, preconditioner::bytes(size_, rank));
    list<double> floored = diagonal_;
    for (double& entry : floored) entry = std::max(entry, least_diagonal);
    const double least = *std::min_element(floored.begin(), floored.end());
    const preconditioner inverse(matrix_, task_.rows, std::move(floored), rank);
    answer_.evaluations += inverse.evaluations();
    if (!inverse.is_definite()) return outcome::indefinite;
    const bool last = inverse.is_complete() || higher(rank) == rank;
    const tally limit = answer_.iterations +
                        static_cast<tally>(preconditioner::cost(size_, higher(rank)) / product_cost()) + 4;
    // Float is worth a correction if a descent gains two digits before it meets its rounding.
    bool in_float =
        in_float_ != nullptr && !inverse.is_complete() && noise(*in_float_, std::sqrt(size_) / least) < 0.01;
    const auto columns = matrix_.columns(task_.rows);
    for (;;) {
      const double before = answer_.residual;
      const tally end = last ? answer_.iterations + patience : limit;
      if (!(in_float ? descend(*in_float_, inverse, end) : descend(matrix_, inverse, end)))
        return outcome::indefinite;
      correct(columns.get());
      if (answer_.residual <= task_.tolerance || progress_.stopped()) return outcome::done;
      const bool gained = answer_.residual < before / 2;
      if (answer_.iterations >= end && !(last && gained))
        return inverse.is_complete() ? outcome::rounding : outcome::slow;
      if (!gained && !std::exchange(in_float, false)) return outcome::rounding;
    }
  }

  /// What the matrix's rounding adds to the residual, along a move of this length.
  template <class T>
  static double noise(const kernel_matrix<T>& matrix, double length) {
    return typical_rounding * matrix.rounding() * length;
  }

  /// Steps until the residual meets the tolerance or the rounding. False if it finds a direction of negative
  /// curvature.
  template <class T>
  bool descend(const kernel_matrix<T>& matrix, const preconditioner& inverse, tally end) {
    const Index targets = task_.targets.rows();
    const auto columns = matrix.columns(task_.rows);
    const list<double> along_bias =
        task_.bias ? inverse.solve(list<double>(size_, 1.0).data()) : list<double>();
    const double bias_sum = std::accumulate(along_bias.begin(), along_bias.end(), 0.0);
    padded_matrix<double> directions = zeros();
    padded_matrix<double> images = zeros();
    padded_matrix<double> moves = zeros();
    list<double> energies(targets);
    for (double left = HUGE_VAL;
         left > std::max(overshoot * task_.tolerance, noise(matrix, longest(moves))) &&
         answer_.iterations < end;) {
      parallel_for(targets, heavy_work, [&](Index t) {
        list<double> z = inverse.solve(residuals_[t]);
        if (task_.bias)
          add_scaled(z.data(), -std::accumulate(z.begin(), z.end(), 0.0) / bias_sum, along_bias.data(),
                     size_);
        const double earlier = std::exchange(energies[t], inner_product(z.data(), residuals_[t], size_));
        scale_by(directions[t], earlier > 0 ? energies[t] / earlier : 0, size_);
        add_scaled(directions[t], 1.0, z.data(), size_);
      });
      images.clear();
      add_system(*columns, directions, 1, images);
      ++answer_.iterations;
      answer_.residual = HUGE_VAL;  // until it is corrected
      for (Index t = 0; t < targets; ++t) {
        const double curvature = inner_product(directions[t], images[t], size_);
        if (curvature < 0) return false;
        const double length = curvature > 0 ? energies[t] / curvature : 0;
        add_scaled(answer_.values[t], length, directions[t], size_);
        add_scaled(moves[t], length, directions[t], size_);
        add_scaled(residuals_[t], -length, images[t], size_);
      }
      left = settle_biases();
      if (!progress_.proceed(std::max(left, task_.tolerance), task_.tolerance)) break;
    }
    return true;
  }

  /// sums += factor * (K + D) values
  template <class T>
  void add_system(const column_set<T>& columns, const padded_matrix<double>& values, double factor,
                  padded_matrix<double>& sums) {
    add_products(columns, task_.rows, values, factor, sums);
    answer_.evaluations += tally{size_} * size_ / (values.rows() == 1 ? 2 : 1);
    for (Index t = 0; t < values.rows(); ++t) {
      for (Index i = 0; i < size_; ++i) sums[t][i] += factor * diagonal_[i] * values[t][i];
    }
  }

  /// Computes the residuals afresh. Without `columns`, the values are 0.
  void correct(const column_set<double>* columns) {
    std::copy_n(task_.targets[0], residuals_.stored(), residuals_[0]);
    if (columns != nullptr) add_system(*columns, answer_.values, -1, residuals_);
    answer_.biases = list<double>(residuals_.rows());
    answer_.residual = settle_biases() + noise(matrix_, longest(answer_.values));
  }

  /// Moves each mean residual into its bias. Returns the largest root mean square that is left.
  double settle_biases() {
    const list<double>& weights = task_.weights;
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double largest = 0;
    for (Index t = 0; t < residuals_.rows(); ++t) {
      const double mean = task_.bias ? inner_product(weights.data(), residuals_[t], size_) / total : 0;
      answer_.biases[t] += mean;
      double squares = 0;
      for (Index i = 0; i < size_; ++i) squares += weights[i] * std::pow(residuals_[t][i] -= mean, 2);
      largest = std::isnan(squares) ? HUGE_VAL : std::max(largest, std::sqrt(squares / total));
    }
    return largest;
  }

  [[nodiscard]] double longest(const padded_matrix<double>& rows) const {
    double largest = 0;
    for (Index t = 0; t < rows.rows(); ++t)
      largest = std::max(largest, inner_product(rows[t], rows[t], size_));
    return std::sqrt(largest);
  }

  const ridge_problem& task_;
  const kernel_matrix<double>& matrix_;
  const kernel_matrix<float>* in_float_;
  double memory_bytes_;
  monitor& progress_;
  Index size_ = task_.rows.size();
  list<double> diagonal_ = list<double>(size_);
  padded_matrix<double> residuals_ = zeros();
  ridge_solution answer_;
};

}  // namespace rbfsvm::detail
