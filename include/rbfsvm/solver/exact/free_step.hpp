#pragma once

// A Newton step on free variables, with the others held. Where their Gram matrix is nearly singular, as it is
// at a large C, this does the work of many thousands of SMO steps. O(variables^3).
//
// The equations are one symmetric tableau: the Gram matrix, bordered by each group's members and by the
// gradient. Sweeping the variables (Goodnight, 1979) turns the gradient into the step. Each constraint, a
// group's sum or a bound that is met on the way, is then one more elimination.

#include "../../base/memory.hpp"
#include "../kkt.hpp"

namespace rbfsvm::detail {

class free_step {
 public:
  /// `diagonal` is the largest in the Gram matrix, and `rounding` the error of an entry.
  free_step(variables& all, slice<int> free, double diagonal, double rounding)
      : all_(all),
        free_(free),
        v_(all.subset(free)),
        scale_(1 / diagonal),
        ridge_(std::max(rounding / diagonal / 2, least_ridge)),
        gradients_(free.size() + max_groups),
        cells_((gradients_ + 2) * ((gradients_ | 7) + 1)),
        tableau_{cells_.data(), (gradients_ | 7) + 1} {
    std::fill(tableau_[0], tableau_[gradients_ + 1], 0.0);
  }

  void set_gradient(Index k, double gradient) { v_.gradient[k] = gradient; }
  void set_entry(Index k, Index j, double entry) { tableau_[k][j] = entry * scale_; }

  /// How far each free variable would fall.
  list<double> find() {
    const strided<double> a = tableau_;
    for (Index i = 0; i < v_.size(); ++i) {
      const Index border = v_.size() + v_.group_of(i);
      a[i][i] += ridge_;
      a[i][border] = a[border][i] = 1;
      a[i][gradients_] = a[gradients_][i] = v_.gradient[i] * scale_;
    }
    for (int k = 0; k < v_.size(); ++k) {
      if (!(a[k][k] > ridge_ / 2)) continue;  // an indefinite kernel's variable stays where it is
      eliminate(k, 1);
      moving_.push_back(k);
    }
    for (Index border = v_.size(); border < gradients_; ++border) {
      if (a[border][border] < 0) eliminate(border, 0);
    }
    for (double rest = 1; advance(rest);) {
    }
    list<double> falls(v_.size());
    for (Index k = 0; k < v_.size(); ++k) falls[k] = all_.value[free_[k]] - v_.value[k];
    return falls;
  }

  /// Moves the values if that lowers the objective, given what it would add to the gradient of every
  /// variable.
  bool take_if_downhill(const list<double>& changes) {
    double gain = 0;
    for (Index k = 0; k < v_.size(); ++k)
      gain += (v_.value[k] - all_.value[free_[k]]) * (v_.gradient[k] + changes[free_[k]] / 2);
    for (Index k = 0; k < v_.size() && gain > 0; ++k) all_.value[free_[k]] = v_.value[k];
    return gain > 0;
  }

 private:
  /// Relative to the diagonal. With less, the sweep would lose every digit of double.
  static constexpr double least_ridge = 1e-11;

  /// Pivots on k. With `keep` 1 that is a sweep, and with 0 it leaves zeros in row and column k.
  [[gnu::noinline]] void eliminate(Index k, double keep) {
    const strided<double> a = tableau_;
    const double pivot = a[k][k];
    double* line = a[gradients_ + 1];
    std::copy_n(a[k], a.stride, line);
    line[k] -= keep;
    vectorised([=, rows = gradients_ + 1, inverse = 1 / pivot]<int Bytes>() RBFSVM_INLINE {
      for (Index j = 0; j < a.stride; j += simd<double, Bytes>::lanes) {
        typename simd<double, Bytes>::vector part;
        load(part, line + j);
        part *= inverse;
#pragma GCC unroll 2
        for (Index i = 0; i < rows; ++i) {
          typename simd<double, Bytes>::vector cell;
          load(cell, a[i] + j);
          cell -= line[i] * part;
          store(a[i] + j, cell);
        }
      }
    });
    a[k][k] = -keep / pivot;
  }

  /// Goes the `rest` of the step's length, or as far as a bound. True if that leaves a part of it.
  bool advance(double& rest) {
    const double* step = tableau_[gradients_];
    double sums[max_groups] = {};  // 0 but for rounding, which must not change the groups' sums
    double counts[max_groups] = {};
    for (const int i : moving_) {
      sums[v_.group_of(i)] += step[i];
      ++counts[v_.group_of(i)];
    }
    const double means[] = {sums[0] / std::max(counts[0], 1.0), sums[1] / std::max(counts[1], 1.0)};
    const auto pace = [&](int i) { return step[i] - means[v_.group_of(i)]; };
    const auto bound = [&](int i) { return (pace(i) > 0 ? v_.upper : v_.lower)[i]; };
    double length = rest;
    int stopped = -1;
    for (const int i : moving_) {
      if (!(std::abs(bound(i) - v_.value[i]) < length * std::abs(pace(i)))) continue;
      length = (bound(i) - v_.value[i]) / pace(i);
      stopped = i;
    }
    for (const int i : moving_) {
      v_.value[i] =
          i == stopped ? bound(i) : std::clamp(v_.value[i] + length * pace(i), v_.lower[i], v_.upper[i]);
    }
    if (stopped < 0 || !(tableau_[stopped][stopped] < 0)) return false;
    rest -= length;
    moving_.erase_if([&](int i) { return i == stopped; });
    eliminate(stopped, 0);
    return true;
  }

  variables& all_;
  slice<int> free_;
  variables v_;
  double scale_;
  double ridge_;     ///< keeps the step from following the rounding of the entries
  Index gradients_;  ///< the row of the gradients, which becomes the step
  buffer<double> cells_;
  strided<double> tableau_;  ///< whole vectors wide, with a spare last row
  list<int> moving_;
};

}  // namespace rbfsvm::detail
