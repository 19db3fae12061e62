#pragma once

#include "../compute/kernel_matrix.hpp"
#include "selection.hpp"

namespace rbfsvm::detail {

/// Pulls in double for some variables, as of the values at the last correction.
class corrector {
 public:
  /// Gives v the pulls that go with `values()`, which are those of `known`, or 0.
  corrector(const problem& task, const known_product& known, variables& v,
            const kernel_matrix<double>& matrix, int threads)
      : task_(task),
        matrix_(matrix),
        threads_(threads),
        zeros_(task.rows.size()),
        values_(known.value.empty() ? zeros_ : known.value),
        pulls_(task.start.pull),
        known_(task.rows.size()) {
    for (int i = 0; i < known.value.size(); ++i) {
      v.pull[i] -= known.product[i];
      if (!known.exact || known.value[i] == 0) continue;
      pulls_[i] = v.pull[i];
      known_[i] = 1;
      followed_.push_back(i);
    }
  }

  [[nodiscard]] const list<double>& values() const { return values_; }
  [[nodiscard]] Index evaluations() const { return evaluations_; }

  /// Makes exact the pull of each variable that could violate, given that no pull is off by more than
  /// `doubt`. Support vectors are included for the objective's sake.
  void correct(variables& v, double doubt) {
    subtract(v, values_, followed_);
    values_ = v.value;
    list<int> fresh;
    for (int i = 0; i < v.size(); ++i) {
      if (v.value[i] != 0 && std::exchange(known_[i], 1) == 0) fresh.push_back(i);
    }
    for (bool first = true; first || !fresh.empty(); first = false) {
      subtract(v, zeros_, fresh);
      followed_.insert(followed_.end(), fresh.begin(), fresh.end());
      fresh.clear();
      for (const int i : unsettled(v, measure(v), doubt)) {
        if (std::exchange(known_[i], 1) == 0) fresh.push_back(i);
      }
    }
    std::sort(followed_.begin(), followed_.end());
  }

 private:
  /// Takes K (value - before) from the pulls of `chosen`, and copies them into v.
  void subtract(variables& v, const list<double>& before, const list<int>& chosen) {
    if (chosen.empty()) return;
    list<int> moved;
    list<double> falls;
    for (Index i = 0; i < v.size(); ++i) {
      if (v.value[i] == before[i]) continue;
      moved.push_back(task_.rows[i]);
      falls.push_back(before[i] - v.value[i]);
    }
    list<double> sums = gather(pulls_, chosen);
    accumulate(*matrix_.columns(gather(task_.rows, chosen), threads_), moved, falls, sums.data(), threads_);
    for (Index k = 0; k < chosen.size(); ++k) v.pull[chosen[k]] = pulls_[chosen[k]] = sums[k];
    evaluations_ += moved.size() * chosen.size();
  }

  const problem& task_;
  const kernel_matrix<double>& matrix_;
  int threads_;
  list<double> zeros_;
  list<double> values_;
  list<double> pulls_;
  list<int> known_;
  list<int> followed_;
  Index evaluations_ = 0;
};

}  // namespace rbfsvm::detail
