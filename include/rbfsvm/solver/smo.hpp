#pragma once

#include "../compute/threads.hpp"
#include "problem.hpp"

namespace rbfsvm::detail {

/// Positions in a working set fit in this many bits.
inline constexpr int working_set_bits = 10;
inline constexpr Index max_working_set = Index{1} << working_set_bits;

/// Sequential minimal optimisation with second-order choice of the pair (Fan, Chen and Lin, 2005), on
/// variables few enough for their whole Gram matrix to be at hand. Values move in double. Pulls are kept in
/// T, relative to the gap at the start, so float can narrow that gap a thousandfold.
template <class T>
class smo {
 public:
  /// The rows of `gram` are finite up to whole panels.
  smo(variables& v, strided<const T> gram) : v_(v), gram_(gram), padded_(round_up(v.size(), 16)) {
    const extremes e = measure(v);
    unit_ = e.gap();
    for (int group = 0; group < max_groups; ++group) {
      std::fill_n(cannot_rise_[group], padded_, -barred);
      std::fill_n(cannot_fall_[group], padded_, -barred);
    }
    std::fill_n(pull_, padded_, T{0});
    std::fill_n(diagonal_, padded_, T{0});
    for (Index i = 0; i < v.size(); ++i) {
      pull_[i] = static_cast<T>(std::clamp((v.pull[i] - e.middle(v.group_of(i))) / unit_, -1e9, 1e9));
      diagonal_[i] = gram[i][i];
      least_curvature_ = std::max(least_curvature_, static_cast<T>(1e-12) * std::abs(diagonal_[i]));
      mark_bounds(i);
    }
  }

  /// Moves the values until the gap is below `target`, or for `limit` steps. Returns the steps taken.
  Index run(double target, Index limit) {
    const auto goal = static_cast<T>(target / unit_);
    const int groups = v_.split < v_.size() ? 2 : 1;
    return vectorised([&]<int Bytes>() RBFSVM_INLINE {
      Index steps = 0;
      move last{gram_[0], gram_[0], 0};
      for (int group = 0, idle = 0; idle < groups && steps < limit; group = groups - 1 - group) {
        const int i = apply_and_find_hardest<Bytes>(last, group);
        const int j = cannot_rise_[group][i] == 0 ? find_partner<Bytes>(i, group, goal) : -1;
        last.length = 0;
        idle = j < 0 ? idle + 1 : 0;
        if (j < 0) continue;
        last = step(i, j);
        ++steps;
      }
      return steps;
    });
  }

 private:
  /// Added to a pull, this takes its variable out of the running.
  static constexpr T barred = static_cast<T>(1e15);

  struct move {
    const T* rising;
    const T* falling;
    T length;
  };

  RBFSVM_INLINE void mark_bounds(Index i) {
    cannot_rise_[v_.group_of(i)][i] = v_.value[i] < v_.upper[i] ? 0 : -barred;
    cannot_fall_[v_.group_of(i)][i] = v_.value[i] > v_.lower[i] ? 0 : -barred;
  }

  template <int Bytes>
  RBFSVM_INLINE int apply_and_find_hardest(const move last, int group) {
    using V = typename simd<T, Bytes>::vector;
    V hardest = V{} - 2 * barred;
    const T* cannot_rise = cannot_rise_[group];
    const Index padded = padded_;
    for (Index k = 0; k < padded; k += simd<T, Bytes>::lanes) {
      V pull;
      V rising;
      V falling;
      V penalty;
      load(pull, pull_ + k);
      load(rising, last.rising + k);
      load(falling, last.falling + k);
      load(penalty, cannot_rise + k);
      pull -= last.length * (rising - falling);
      store(pull_ + k, pull);
      pull += penalty;
      tag_with_position<working_set_bits>(pull, k);
      raise_to(hardest, pull);
    }
    return tagged_position<working_set_bits>(largest_lane(hardest));
  }

  /// The variable whose fall gains most with the rise of i, or -1 if none is `goal` below it.
  template <int Bytes>
  RBFSVM_INLINE int find_partner(int i, int group, T goal) const {
    using V = typename simd<T, Bytes>::vector;
    const V floor = V{} + least_curvature_;
    const T* row = gram_[i];
    const T own_pull = pull_[i];
    const T own_diagonal = diagonal_[i];
    V best = V{} - 1;
    V widest = V{};
    for (Index k = 0; k < padded_; k += simd<T, Bytes>::lanes) {
      V excess;
      V penalty;
      V curvature;
      V shared;
      load(excess, pull_ + k);
      load(penalty, cannot_fall_[group] + k);
      load(curvature, diagonal_ + k);
      load(shared, row + k);
      excess = own_pull - excess + penalty;
      curvature += own_diagonal - 2 * shared;
      raise_to(curvature, floor);
      raise_to(widest, excess);
      V gain = excess > 0 ? excess * excess / curvature : V{} - 1;
      tag_with_position<working_set_bits>(gain, k);
      raise_to(best, gain);
    }
    return largest_lane(widest) > goal ? tagged_position<working_set_bits>(largest_lane(best)) : -1;
  }

  RBFSVM_INLINE move step(int i, int j) {
    const T curvature = std::max(diagonal_[j] + (diagonal_[i] - 2 * gram_[i][j]), least_curvature_);
    const double rise = v_.upper[i] - v_.value[i];
    const double fall = v_.value[j] - v_.lower[j];
    const double length =
        std::min({static_cast<double>((pull_[i] - pull_[j]) / curvature) * unit_, rise, fall});
    // Values that reach a bound land exactly on it, also where the sum would miss by its rounding.
    const double enough = length * (1 + 1e-14);
    v_.value[i] = rise <= enough ? v_.upper[i] : std::min(v_.value[i] + length, v_.upper[i]);
    v_.value[j] = fall <= enough ? v_.lower[j] : std::max(v_.value[j] - length, v_.lower[j]);
    mark_bounds(i);
    mark_bounds(j);
    return {gram_[i], gram_[j], static_cast<T>(length / unit_)};
  }

  alignas(64) T pull_[max_working_set];
  alignas(64) T diagonal_[max_working_set];
  alignas(64) T cannot_rise_[max_groups][max_working_set];
  alignas(64) T cannot_fall_[max_groups][max_working_set];
  variables& v_;
  strided<const T> gram_;
  Index padded_;
  double unit_ = 1;
  T least_curvature_ = static_cast<T>(1e-18);
};

}  // namespace rbfsvm::detail
