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

/// Boxes lie side by side in bundles of this many, and a mask has a bit for each.
inline constexpr Index bundle_size = 16;
using box_mask = unsigned;

inline bool holds_box(box_mask mask, Index box) { return ((mask >> (box % bundle_size)) & 1U) != 0; }

/// The bounding box of each run of chosen points.
template <class T>
class boxes {
 public:
  boxes() = default;

  boxes(const point_set<T>& points, Index slot_count, slice<int> chosen)
      : boxes(slot_count, divide_up(chosen.size(), panel_width)) {
    parallel_blocks(chosen.size(), bundle_size * panel_width, 32 * times(chosen.size(), slots_),
                    [&](Index first, Index count) {
                      for (Index j = first; j < first + count; ++j)
                        include(j / panel_width, points.values(chosen[j]), points.values(chosen[j]), 1);
                    });
  }

  /// A box around each bundle.
  [[nodiscard]] boxes around() const {
    boxes outer(slots_, divide_up(count_, bundle_size));
    for (Index box = 0; box < count_; ++box)
      outer.include(box / bundle_size, &low_[start(box)], &high_[start(box)], bundle_size);
    return outer;
  }

  [[nodiscard]] Index size() const { return count_; }

  /// The boxes of a bundle that are within the squared distance `reach` of x.
  [[nodiscard]] box_mask within(T reach, const T* x, Index bundle) const {
    const T* low = &low_[start(bundle * bundle_size)];
    const T* high = &high_[start(bundle * bundle_size)];
    return vectorised([=, slot_count = slots_]<int Bytes>() RBFSVM_INLINE {
      using V = typename simd<T, Bytes>::vector;
      constexpr Index lanes = simd<T, Bytes>::lanes;
      V sums[bundle_size / lanes] = {};
      for (Index slot = 0; slot < slot_count; ++slot) {
        V value;
        broadcast(value, x[slot]);
#pragma GCC unroll 8
        for (Index k = 0; k < bundle_size; k += lanes) {
          V nearest;
          V bound;
          load(nearest, low + slot * bundle_size + k);
          load(bound, high + slot * bundle_size + k);
          raise_to(nearest, value);
          lower_to(nearest, bound);
          nearest -= value;
          sums[k / lanes] += nearest * nearest;
        }
      }
      T squares[bundle_size];
      copy_bits(squares, sums);
      box_mask mask = 0;
#pragma GCC unroll 16
      for (Index k = 0; k < bundle_size; ++k) mask |= static_cast<box_mask>(squares[k] <= reach) << k;
      return mask;
    });
  }

 private:
  /// Each starts empty, and so far from everything.
  boxes(Index slot_count, Index count)
      : slots_(slot_count),
        count_(count),
        low_(round_up(count, bundle_size) * slot_count, std::numeric_limits<T>::max()),
        high_(low_.size(), std::numeric_limits<T>::lowest()) {}

  [[nodiscard]] Index start(Index box) const {
    return box / bundle_size * bundle_size * slots_ + box % bundle_size;
  }

  void include(Index box, const T* low, const T* high, Index stride) {
    for (Index j = 0, at = start(box); j < slots_; ++j, at += bundle_size) {
      low_[at] = std::min(low_[at], low[j * stride]);
      high_[at] = std::max(high_[at], high[j * stride]);
    }
  }

  Index slots_ = 0;
  Index count_ = 0;
  list<T> low_;
  list<T> high_;
};

/// Boxes around the panels of some points, and around groups of those.
template <class T>
struct box_tree {
  boxes<T> strips;
  boxes<T> groups;

  box_tree() = default;
  box_tree(const point_set<T>& points, Index slot_count, slice<int> chosen)
      : strips(points, slot_count, chosen), groups(strips.around()) {}
};

}  // namespace rbfsvm::detail
