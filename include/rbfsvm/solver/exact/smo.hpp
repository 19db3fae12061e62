#pragma once

// Sequential minimal optimisation with second-order choice of the pair (Fan, Chen and Lin, 2005), on
// variables few enough for their Gram block to be at hand. Values move in double. The gradient is kept in T,
// relative to the gap at the start, so float can narrow that gap a thousandfold.

#include "../../matrix/gram_block.hpp"
#include "free_step.hpp"

namespace rbfsvm::detail {

template <class T>
class smo {
 public:
  /// `rounding` is the error of an entry.
  smo(variables& v, gram_block<T>& gram, double rounding)
      : v_(v), gram_(gram), padded_(round_up(v.size(), 16)), rounding_(rounding) {
    const violations found = measure(v);
    unit_ = found.gap();
    for (int group = 0; group < max_groups; ++group) {
      std::fill_n(cannot_rise_[group], padded_, -barred);
      std::fill_n(cannot_fall_[group], padded_, -barred);
    }
    std::fill_n(gradient_, padded_, T{0});
    // Until its row is computed, a variable is taken to have the first one's diagonal.
    std::fill_n(diagonal_, padded_, *row(0));
    for (Index i = 0; i < v.size(); ++i) {
      gradient_[i] = static_cast<T>(
          std::clamp((v.gradient[i] - found.group[v.group_of(i)].middle()) / unit_, -steepest, steepest));
      if (gram[i] != nullptr) note_diagonal(i);
      mark_bounds(i);
    }
  }

  /// Moves the values until the gap is below `target`, or for `limit` steps. Returns the steps taken.
  Index run(double target, Index limit) {
    Index steps = 0;
    // Newton steps are taken when the SMO steps since the last have cost about as much.
    for (Index since = 0; steps < limit;) {
      const list<int> free = v_.free();
      const Index due = std::min(steps_worth_newton(free.size()) - since, limit - steps);
      if (due <= 0) {
        move_together(free);
        since = 0;
        continue;
      }
      const Index burst = std::clamp<Index>(due, shortest_burst, longest_burst);
      const Index taken = take_steps(static_cast<T>(target / unit_), burst);
      steps += taken;
      since += taken;
      if (taken < burst) break;
    }
    return steps;
  }

 private:
  /// Enough for a position in a block.
  static constexpr int position_bits = std::bit_width(static_cast<unsigned>(max_block_size - 1));
  /// Added to a gradient, `barred` takes its variable out of the running, because none is steeper than
  /// `steepest`.
  static constexpr T barred = static_cast<T>(1e15);
  static constexpr double steepest = 1e9;
  /// Steps between two counts of the free variables, which cost about one step.
  static constexpr Index shortest_burst = 16;
  static constexpr Index longest_burst = 256;
  /// Stands in for a curvature that is not positive, relative to the diagonal: LIBSVM's tau.
  static constexpr T tau = static_cast<T>(1e-12);

  struct move {
    const T* rising;
    const T* falling;
    T length;
  };

  void note_diagonal(Index i) {
    diagonal_[i] = gram_[i][i];
    largest_diagonal_ = std::max(largest_diagonal_, std::abs(diagonal_[i]));
  }

  [[nodiscard]] T least_curvature() const { return tau * largest_diagonal_; }

  [[gnu::cold]] void fetch(slice<int> rows) {
    gram_.compute(rows);
    for (const int i : rows) note_diagonal(i);
  }

  RBFSVM_INLINE const T* row(int i) {
    if (gram_[i] == nullptr) [[unlikely]]
      fetch({&i, 1});
    return gram_[i];
  }

  /// The ratio of the two costs, which are in cycles and fitted to timings.
  [[nodiscard]] Index steps_worth_newton(Index free) const {
    const Index newton = free * free * (free + 16) / 6 + free * padded_ / 4 + 2000;
    return std::max<Index>(3 * newton / 2 / (padded_ * Index{sizeof(T)} / 10 + 130), free / 2 + 16);
  }

  void move_together(const list<int>& free) {
    fetch(free);
    free_step newton(v_, free, static_cast<double>(largest_diagonal_), rounding_);
    for (Index k = 0; k < free.size(); ++k) {
      newton.set_gradient(k, static_cast<double>(gradient_[free[k]]) * unit_);
      for (Index j = 0; j < free.size(); ++j)
        newton.set_entry(k, j, static_cast<double>(gram_[free[k]][free[j]]));
    }
    const list<double> falls = newton.find();
    list<double> changes(v_.size());
    gram_.add_rows(free, falls, changes.data());
    if (!newton.take_if_downhill(changes)) return;
    for (Index i = 0; i < v_.size(); ++i)
      gradient_[i] = static_cast<T>(static_cast<double>(gradient_[i]) + changes[i] / unit_);
    for (const int i : free) mark_bounds(i);
  }

  /// Fewer than `limit` if the gap falls below `goal`.
  Index take_steps(T goal, Index limit) {
    const int groups = v_.groups();
    return vectorised([&]<int Bytes>() RBFSVM_INLINE {
      Index steps = 0;
      move last{gram_[0], gram_[0], 0};
      for (int group = 0, idle = 0; idle < groups; group = groups - 1 - group) {
        const int i = apply_and_find_rising<Bytes>(last, group);
        if (steps == limit) break;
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

  RBFSVM_INLINE void mark_bounds(Index i) {
    cannot_rise_[v_.group_of(i)][i] = v_.value[i] < v_.upper[i] ? 0 : -barred;
    cannot_fall_[v_.group_of(i)][i] = v_.value[i] > v_.lower[i] ? 0 : -barred;
  }

  template <int Bytes>
  RBFSVM_INLINE int apply_and_find_rising(const move last, int group) {
    using V = typename simd<T, Bytes>::vector;
    V up = V{} - 2 * barred;
    const T* cannot_rise = cannot_rise_[group];
    const Index padded = padded_;
    for (Index k = 0; k < padded; k += simd<T, Bytes>::lanes) {
      V gradient;
      V rising;
      V falling;
      V penalty;
      load(gradient, gradient_ + k);
      load(rising, last.rising + k);
      load(falling, last.falling + k);
      load(penalty, cannot_rise + k);
      gradient -= last.length * (rising - falling);
      store(gradient_ + k, gradient);
      gradient += penalty;
      tag_with_position<position_bits>(gradient, k);
      raise_to(up, gradient);
    }
    return tagged_position<position_bits>(largest_lane(up));
  }

  /// The variable whose fall gains most with the rise of i, or -1 if none is `goal` below it.
  template <int Bytes>
  RBFSVM_INLINE int find_partner(int i, int group, T goal) {
    using V = typename simd<T, Bytes>::vector;
    const T* own_row = row(i);
    const V floor = V{} + least_curvature();
    const T own_gradient = gradient_[i];
    const T own_diagonal = diagonal_[i];
    V best = V{} - 1;
    V widest = V{};
    for (Index k = 0; k < padded_; k += simd<T, Bytes>::lanes) {
      V excess;
      V penalty;
      V curvature;
      V shared;
      load(excess, gradient_ + k);
      load(penalty, cannot_fall_[group] + k);
      load(curvature, diagonal_ + k);
      load(shared, own_row + k);
      excess = own_gradient - excess + penalty;
      curvature += own_diagonal - 2 * shared;
      raise_to(curvature, floor);
      raise_to(widest, excess);
      V gain = excess > 0 ? excess * excess / curvature : V{} - 1;
      tag_with_position<position_bits>(gain, k);
      raise_to(best, gain);
    }
    return largest_lane(widest) > goal ? tagged_position<position_bits>(largest_lane(best)) : -1;
  }

  RBFSVM_INLINE move step(int i, int j) {
    const T* falling = row(j);
    const T curvature = std::max(diagonal_[j] + (diagonal_[i] - 2 * gram_[i][j]), least_curvature());
    const double rise = v_.upper[i] - v_.value[i];
    const double fall = v_.value[j] - v_.lower[j];
    const double length =
        std::min({static_cast<double>((gradient_[i] - gradient_[j]) / curvature) * unit_, rise, fall});
    // Values that reach a bound land exactly on it, also where the sum would miss by its rounding.
    const double enough = length * (1 + 1e-14);
    v_.value[i] = rise <= enough ? v_.upper[i] : std::min(v_.value[i] + length, v_.upper[i]);
    v_.value[j] = fall <= enough ? v_.lower[j] : std::max(v_.value[j] - length, v_.lower[j]);
    mark_bounds(i);
    mark_bounds(j);
    return {gram_[i], falling, static_cast<T>(length / unit_)};
  }

  alignas(64) T gradient_[max_block_size];
  alignas(64) T diagonal_[max_block_size];
  alignas(64) T cannot_rise_[max_groups][max_block_size];
  alignas(64) T cannot_fall_[max_groups][max_block_size];
  variables& v_;
  gram_block<T>& gram_;
  Index padded_;
  double rounding_;
  double unit_ = 1;
  T largest_diagonal_ = static_cast<T>(1e-6);
};

}  // namespace rbfsvm::detail
