#pragma once

// With a narrow radial kernel most of the matrix is negligible. If near points are adjacent, a box around
// each run of them shows which tiles can be skipped. All of this is for dense points.

#include "points.hpp"

namespace rbfsvm::detail {

/// Sorts `places` so that near points[chosen[place]] are adjacent, by splitting the coordinate that varies
/// most at its mean, again and again.
template <class T>
void sort_by_position(const point_set<T>& points, Index slot_count, slice<int> chosen, int* first, int* last,
                      int depth = 0) {
  const auto size = static_cast<Index>(last - first);
  if (size <= panel_width || depth > 60) return;
  list<T> sums(slot_count);
  list<T> spreads(slot_count);
  const list<int> sample = spread_over(size, std::clamp<Index>(size / 8, 16, 256));
  for (const int k : sample) {
    const T* x = points.values(chosen[first[k]]);
    for (Index j = 0; j < slot_count; ++j) {
      sums[j] += x[j];
      spreads[j] += x[j] * x[j];
    }
  }
  const auto count = static_cast<T>(sample.size());
  for (Index j = 0; j < slot_count; ++j) spreads[j] -= sums[j] * sums[j] / count;
  const auto slot = static_cast<Index>(std::max_element(spreads.begin(), spreads.end()) - spreads.begin());
  const T mean = sums[slot] / count;
  int* middle = first;
  for (int* next = first; next != last; ++next) {  // a partition without branches, which would be guesses
    const bool below = points.values(chosen[*next])[slot] < mean;
    std::iter_swap(middle, next);
    middle += static_cast<int>(below);
  }
  if (middle == first || middle == last) middle = first + size / 2;
  sort_by_position(points, slot_count, chosen, first, middle, depth + 1);
  sort_by_position(points, slot_count, chosen, middle, last, depth + 1);
}

/// The bounding box of each run of chosen points.
template <class T>
class boxes {
 public:
  boxes() = default;

  boxes(const point_set<T>& points, Index slot_count, slice<int> chosen)
      : boxes(slot_count, panel_width, divide_up(chosen.size(), panel_width)) {
    for (Index j = 0; j < chosen.size(); ++j)
      include(j / run_, points.values(chosen[j]), points.values(chosen[j]));
  }

  /// Boxes around runs of `count` smaller ones.
  boxes(const boxes& inner, Index count)
      : boxes(inner.slots_, inner.run_ * count, divide_up(inner.low_.size() / inner.slots_, count)) {
    for (Index k = 0; k < inner.low_.size() / slots_; ++k)
      include(k / count, &inner.low_[k * slots_], &inner.high_[k * slots_]);
  }

  /// Keeps the `places` whose points[rows[place]] are within a squared distance `reach` of the box that holds
  /// column `first`.
  void keep_near(const point_set<T>& points, slice<int> rows, Index first, T reach, list<int>& places) const {
    const T* low = &low_[first / run_ * slots_];
    const T* high = &high_[first / run_ * slots_];
    places.resize(vectorised([&]<int Bytes>() RBFSVM_INLINE {
      Index kept = 0;
      for (const int place : places) {
        const T* x = points.values(rows[place]);
        typename simd<T, Bytes>::vector sums{};
        T sum = 0;
        for_lanes<T, Bytes>(0, slots_, [&]<class V>(Index k) RBFSVM_INLINE {
          V value;
          V nearest;
          V bound;
          load(value, x + k);
          load(nearest, low + k);
          load(bound, high + k);
          raise_to(nearest, value);
          lower_to(nearest, bound);
          value -= nearest;
          if constexpr (sizeof(V) == Bytes) {
            sums += value * value;
          } else {
            sum += value[0] * value[0];
          }
        });
        places[kept] = place;
        kept += static_cast<Index>(sum + sum_of_lanes(sums) <= reach);
      }
      return kept;
    }));
  }

 private:
  boxes(Index slot_count, Index run, Index count)
      : slots_(slot_count),
        run_(run),
        low_(count * slot_count, std::numeric_limits<T>::max()),
        high_(count * slot_count, std::numeric_limits<T>::lowest()) {}

  void include(Index box, const T* low, const T* high) {
    for (Index j = 0; j < slots_; ++j) {
      low_[box * slots_ + j] = std::min(low_[box * slots_ + j], low[j]);
      high_[box * slots_ + j] = std::max(high_[box * slots_ + j], high[j]);
    }
  }

  Index slots_ = 0;
  Index run_ = 1;
  list<T> low_;
  list<T> high_;
};

}  // namespace rbfsvm::detail
