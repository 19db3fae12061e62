#pragma once

// Z'Z over a changing set of variables, where a row of Z is a variable's features and then a 1 in its group's
// bias column. It only steers Newton's steps, so its products are taken in float while their error allows.
// The bias columns are always in double, so that a step makes the groups' sums right to their rounding.

#include "../problem.hpp"
#include "feature_rows.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class feature_gram {
 public:
  /// `row_length` is that of typical features.
  feature_gram(const problem& task, feature_rows<Scalar>& z, double row_length)
      : task_(task),
        z_(z),
        features_(z.features()),
        row_length_(row_length),
        sums_(features_ + max_groups, features_ + max_groups) {}

  /// The upper triangle.
  [[nodiscard]] const padded_matrix<double>& sums() const { return sums_; }
  [[nodiscard]] const list<int>& members() const { return members_; }
  [[nodiscard]] tally evaluations() const { return evaluations_; }

  /// Makes it that of `wanted`, within about `allowance` in any direction. It adds and removes rows, if that
  /// is less work than starting again.
  void update(const list<int>& wanted, double allowance) {
    list<int> entering;
    list<int> leaving;
    std::ranges::set_difference(wanted, members_, std::back_inserter(entering));
    std::ranges::set_difference(members_, wanted, std::back_inserter(leaving));
    if (entering.size() + leaving.size() >= wanted.size() || error_ > allowance) {
      sums_.clear();
      error_ = 0;
      entering = wanted;
      leaving.clear();
    }
    const auto count = static_cast<double>(entering.size() + leaving.size());
    // A batch is off by the rounding of its trace at most, and batches add up as the root of their number.
    const double added = std::numeric_limits<float>::epsilon() / 2 * row_length_ * row_length_ *
                         std::sqrt(count * std::min<double>(count, batch_rows<float>));
    // Half of the allowance is left for later, when it will be smaller.
    const bool rough = std::hypot(error_, added) < allowance / 2;
    if (rough) error_ = std::hypot(error_, added);
    rough ? add<float>(entering, leaving) : add<double>(entering, leaving);
    members_ = wanted;
  }

 private:
  template <class T>
  static constexpr Index batch_rows = 2048 / sizeof(T);

  template <class T>
  void add(const list<int>& entering, const list<int>& leaving) {
    padded_matrix<T> batch(std::min(batch_rows<T>, std::max(entering.size(), leaving.size())), features_);
    add(entering, 1, batch);
    add(leaving, -1, batch);
  }

  template <class T>
  void add(const list<int>& chosen, double sign, padded_matrix<T>& batch) {
    padded_matrix<double> totals(max_groups, features_ + max_groups);
    Index filled = 0;
    const auto flush = [&] {
      if (filled > 0) add_gram<T>(sums_.view(), sign, batch.view(), std::exchange(filled, 0), features_);
    };
    z_.visit(gather(task_.rows, chosen), [&](slice<int> places, slice<row_view<Scalar>> rows) {
      for (Index done = 0; done < rows.size();) {
        const Index count = std::min(rows.size() - done, batch.rows() - filled);
        parallel_blocks(count, 16, 8 * times(count, features_), [&](Index first, Index some) {
          for (Index k = first; k < first + some; ++k) write_row(batch[filled + k], rows[done + k]);
        });
        for (Index k = done; k < done + count; ++k) {
          const int group = task_.start.group_of(chosen[places[k]]);
          add_row(totals[group], sign, rows[k]);
          totals[group][features_ + group] += sign;
        }
        done += count;
        filled += count;
        if (filled == batch.rows()) flush();
      }
    });
    flush();
    for (Index group = 0; group < max_groups; ++group) {
      for (Index i = 0; i <= features_ + group; ++i) sums_[i][features_ + group] += totals[group][i];
    }
    evaluations_ += chosen.size();
  }

  template <class T>
  void write_row(T* line, const row_view<Scalar>& features) const {
    const Index dense = features.sparse ? 0 : features.size;
    copy_above(line, features.values, dense, std::same_as<T, float> ? negligible_share<T> * row_length_ : 0);
    std::fill(line + dense, line + features_, T{0});
    for (Index k = dense; k < features.size; ++k)
      line[features.columns[k]] = static_cast<T>(features.values[k]);
  }

  const problem& task_;
  feature_rows<Scalar>& z_;
  Index features_;
  double row_length_;
  padded_matrix<double> sums_;
  list<int> members_;
  double error_ = 0;
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
