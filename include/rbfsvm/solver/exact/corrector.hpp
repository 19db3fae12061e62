#pragma once

#include "../../matrix/products.hpp"
#include "selection.hpp"

namespace rbfsvm::detail {

/// Pulls in double for some variables, as of the values at the last correction.
class corrector {
 public:
  /// Gives v the pulls that go with `values()`, which are those of `known`, or 0.
  corrector(const problem& task, const known_product& known, variables& v,
            const kernel_matrix<double>& matrix)
      : task_(task),
        matrix_(matrix),
        zeros_(task.rows.size()),
        values_(known.value.empty() ? zeros_ : known.value),
        pulls_(task.start.pull),
        followed_(known.value.empty() ? list<int>(task.rows.size()) : known.exact) {
    for (int i = 0; i < known.value.size(); ++i) {
      v.pull[i] -= known.product[i];
      if (followed_[i] != 0) pulls_[i] = v.pull[i];
    }
  }

  [[nodiscard]] const list<double>& values() const { return values_; }
  [[nodiscard]] const list<int>& followed() const { return followed_; }
  [[nodiscard]] Index evaluations() const { return evaluations_; }

  /// Makes exact the pull of each variable that could violate, given that no pull is off by more than
  /// `doubt`. Support vectors are included for the objective's sake.
  void correct(variables& v, double doubt) {
    subtract(v, values_, where(v.size(), [&](int i) { return followed_[i] != 0; }));
    values_ = v.value;
    follow(v, where(v.size(), [&](int i) { return v.value[i] != 0; }));
    while (follow(v, unsettled(v, measure(v), doubt))) {
    }
  }

 private:
  /// Computes the pulls of those that are not followed yet. False if there are none.
  bool follow(variables& v, const list<int>& wanted) {
    const list<int> fresh = gather(
        wanted, where(wanted.size(), [&](int k) { return std::exchange(followed_[wanted[k]], 1) == 0; }));
    subtract(v, zeros_, fresh);
    return !fresh.empty();
  }

  /// Takes K (value - before) from the pulls of `chosen`, and copies them into v.
  void subtract(variables& v, const list<double>& before, const list<int>& chosen) {
    if (chosen.empty()) return;
    const moves moved(v, indices(v.size()), before);
    list<double> sums = gather(pulls_, chosen);
    evaluations_ += add_rows(matrix_, gather(task_.rows, moved.places), moved.falls,
                             gather(task_.rows, chosen), sums.data());
    for (Index k = 0; k < chosen.size(); ++k) v.pull[chosen[k]] = pulls_[chosen[k]] = sums[k];
  }

  const problem& task_;
  const kernel_matrix<double>& matrix_;
  list<double> zeros_;
  list<double> values_;
  list<double> pulls_;
  list<int> followed_;  ///< 1 where the pull is kept exact
  Index evaluations_ = 0;
};

}  // namespace rbfsvm::detail
