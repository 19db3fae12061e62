#pragma once

// The certificate of the exact solver: it recomputes in double the part of the gradient that could matter,
// and knows how far the rest may be off.

#include "../../matrix/products.hpp"
#include "selection.hpp"

namespace rbfsvm::detail {

class corrector {
 public:
  /// `rounding` is the error of an entry in the descent.
  corrector(const problem& task, const kernel_matrix<double>& matrix, double rounding)
      : task_(task),
        matrix_(matrix),
        rounding_(rounding),
        zeros_(task.rows.size()),
        anchor_(zeros_),
        gradient_(task.start.gradient),
        followed_(task.rows.size()) {
    // A product that was handed on from fit to fit is computed afresh once its error has grown.
    constexpr double growth_allowed = 4;
    const known_product& known = task.known;
    if (!known.value.empty() && known.error <= growth_allowed * error_of_move(zeros_, task.start.value)) {
      known_ = &known;
      anchor_ = known.value;
      followed_ = known.corrected;
      for (Index i = 0; i < anchor_.size(); ++i) gradient_[i] -= followed_[i] != 0 ? known.product[i] : 0;
    }
    error_ = first_error_ = (known_ != nullptr ? known.error : 0) + error_of_move(anchor_, task.start.value);
  }

  /// The problem's first values, with the gradient at `anchor()`.
  [[nodiscard]] variables start() const {
    variables v = task_.start;
    for (Index i = 0; known_ != nullptr && i < v.size(); ++i) v.gradient[i] -= known_->product[i];
    return v;
  }

  /// The values at the last correction.
  [[nodiscard]] const list<double>& anchor() const { return anchor_; }
  /// How far the rounding of double may have moved the gap of a corrected gradient.
  [[nodiscard]] double uncertainty() const { return uncertainty_; }
  [[nodiscard]] tally evaluations() const { return evaluations_; }

  /// Corrects the gradient of each variable that could violate, and of the support vectors for the
  /// objective's sake. After a descent in double there is usually no need.
  void correct(variables& v, bool from_float) {
    error_ = std::max(error_, first_error_ + error_of_move(task_.start.value, v.value));
    path_ = std::hypot(path_, distance(v.value, anchor_));
    uncertainty_ = matrix_.rounding() * std::max(path_, distance(v.value, zeros_));
    if (!from_float && error_ <= negligible * task_.tolerance) return;
    subtract(v, anchor_, where(v.size(), [&](int i) { return followed_[i] != 0; }));

    anchor_ = v.value;
    // Together, because a row's variables share their entries.
    list<int> wanted(v.size());
    for (const int i : active_set(v, measure(v), error_)) wanted[i] = 1;
    follow(v, where(v.size(), [&](int i) { return v.value[i] != 0 || wanted[i] != 0; }));
    while (follow(v, active_set(v, measure(v), error_))) {
    }
  }

  /// The multipliers at v, from the gradient of as few variables as takes a moment. Free ones tell the most.
  [[nodiscard, gnu::cold]] solution estimate(const variables& v) const {
    const scoped to_the_end(context.overdue, nullptr);
    constexpr double moment = 2e8;  // multiply-adds
    const moves moved(v, indices(v.size()), zeros_);
    const auto count = static_cast<Index>(
        std::clamp(moment / (matrix_.cost() * static_cast<double>(moved.places.size()) + 1), 2.0, 64.0));
    const list<int> free = v.free();
    list<int> chosen = gather(free, spread_over(free.size(), count));
    chosen.append(spread_over(v.size(), count));
    sort_distinct(chosen);
    variables few = task_.start.subset(chosen);
    few.value = gather(v.value, chosen);
    add_rows(matrix_, gather(task_.rows, moved.places), moved.falls, gather(task_.rows, chosen), HUGE_VAL,
             few.gradient.data());
    solution result = conclude(few, few.gradient);
    result.value = v.value;
    result.forget_measures();
    return result;
  }

  /// K b at v, for the next fit.
  [[nodiscard]] known_product product(variables v) const {
    for (Index i = 0; i < v.size(); ++i) v.gradient[i] = task_.start.gradient[i] - v.gradient[i];
    list<int> corrected = v.value == anchor_ ? followed_ : list<int>(v.size());
    return {std::move(v.value), std::move(v.gradient), std::move(corrected), error_};
  }

 private:
  /// A share of the tolerance.
  static constexpr double negligible = 1e-4;

  /// The most that the descent's rounding can do to the gradient along this move.
  [[nodiscard]] double error_of_move(const list<double>& from, const list<double>& to) const {
    double sum = 0;
    for (Index i = 0; i < to.size(); ++i) sum += std::abs(to[i] - from[i]);
    return rounding_ * sum;
  }

  /// Computes the gradient of those that are not followed yet. False if there are none.
  bool follow(variables& v, const list<int>& wanted) {
    const list<int> fresh = gather(
        wanted, where(wanted.size(), [&](int k) { return std::exchange(followed_[wanted[k]], 1) == 0; }));
    subtract(v, zeros_, fresh);
    return !fresh.empty();
  }

  /// Takes K (value - before) from the gradient of `chosen`, and copies that into v.
  void subtract(variables& v, const list<double>& before, const list<int>& chosen) {
    if (chosen.empty()) return;
    const moves moved(v, indices(v.size()), before);
    list<double> sums = gather(gradient_, chosen);
    evaluations_ += add_rows(matrix_, gather(task_.rows, moved.places), moved.falls,
                             gather(task_.rows, chosen), negligible * task_.tolerance, sums.data());
    scatter(sums, chosen, gradient_);
    scatter(sums, chosen, v.gradient);
  }

  const problem& task_;
  const kernel_matrix<double>& matrix_;
  double rounding_;
  const known_product* known_ = nullptr;
  list<double> zeros_;
  list<double> anchor_;
  list<double> gradient_;  ///< in double at the anchor, where it is followed, and elsewhere at 0
  list<int> followed_;     ///< 1 where each correction keeps the gradient right
  double path_ = 0;        ///< the corrections' errors add up as the root of the sum of their squares
  double uncertainty_ = 0;
  double first_error_ = 0;
  double error_ = 0;  ///< of the gradient where it is not followed
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
