#pragma once

// Points packed side by side for the tile loop, and the walk over their tiles.

#include "points.hpp"

namespace rbfsvm::detail {

/// Tiles start at multiples of this many columns. Lists of rare columns pay only over a long run of points.
inline Index strip_of(const frame& layout) { return layout.has_tail() ? 8 * panel_width : panel_width; }

/// The rows of one tile, in the form that the tile loop reads.
template <class T>
struct tile_rows {
  Index size = 0;
  const T* dense[tile_height];
  slice<entry<T>> head[tile_height];
  slice<entry<T>> tail[tile_height];
  T half_norm[tile_height];

  void add(const point<T>& row) {
    dense[size] = row.dense;
    head[size] = row.head;
    tail[size] = row.tail;
    half_norm[size++] = row.half_norm;
  }

  void add(const point_set<T>& points, slice<int> chosen) {
    if (!points.dense()) {
      for (const int i : chosen) add(points[i]);
      return;
    }
    Index next = size;
    for (const int i : chosen) {
      dense[next] = points.values(i);
      half_norm[next++] = points.half_norm(i);
    }
    size = next;
  }
};

/// For each rare column, the points of a strip that have a value in it. Columns are hashed into buckets,
/// which are stored one after another, so a look-up is one read of a small table and a short run.
template <class T>
class postings {
 public:
  postings() = default;

  postings(const point_set<T>& points, slice<int> chosen) {
    Index count = 0;
    for (const int i : chosen) count += points[i].tail.size();
    mask_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::min<Index>(count, 1 << 28))) - 1);
    starts_.resize(mask_ + 3);
    for (const int i : chosen) {
      for (const entry<T>& e : points[i].tail) ++starts_[bucket(e.key) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_ = buffer<posting>(count);
    for (int j = 0; j < chosen.size(); ++j) {
      for (const entry<T>& e : points[chosen[j]].tail)
        entries_[starts_[bucket(e.key) + 1]++] = {e.key, j, e.value};
    }
  }

  /// dots[j] += tail . (the tail of point j)
  void add_products(slice<entry<T>> tail, T* dots) const {
    // The runs are listed first and without branches, so that their reads from memory overlap.
    constexpr Index batch = 128;
    struct run {
      const posting* first;
      const posting* last;
      entry<T> with;
    } runs[batch];
    for (Index start = 0; start < tail.size(); start += batch) {
      Index count = 0;
      for (const entry<T>& e : tail.part(start, batch)) {
        runs[count] = {entries_.data() + starts_[bucket(e.key)], entries_.data() + starts_[bucket(e.key) + 1],
                       e};
        __builtin_prefetch(runs[count].first);
        count += static_cast<Index>(runs[count].first != runs[count].last);
      }
      for (const auto [first, last, with] : slice<run>(runs, count)) {
        for (const posting* p = first; p != last; ++p) {
          if (p->column == with.key) dots[p->point] += with.value * p->value;
        }
      }
    }
  }

 private:
  struct posting {
    int column;
    int point;
    T value;
  };

  /// Columns below the number of buckets never share one.
  [[nodiscard]] int bucket(int column) const {
    return (column ^ static_cast<int>(static_cast<unsigned>(column & ~mask_) * 0x9e3779b9U >> 12)) & mask_;
  }

  int mask_ = 0;
  list<int> starts_;
  buffer<posting> entries_;
};

/// Chosen points, packed as the columns of tiles. The last panel is padded with zeros.
template <class T>
class panels {
 public:
  panels() = default;

  [[gnu::noinline]] panels(const frame& layout, const point_set<T>& points, slice<int> chosen)
      : size_(chosen.size()),
        slots_(layout.slot_count()),
        dense_(layout.dense()),
        streams_(times(size_, slots_) > cached_values),
        strip_(strip_of(layout)),
        values_(area(round_up(size_, panel_width), slots_)),
        half_norms_(round_up(size_, panel_width)),
        live_(dense_ ? divide_up(size_, panel_width) * slots_ : 0),
        live_counts_(divide_up(size_, panel_width)),
        tails_(layout.has_tail() ? divide_up(size_, strip_) : 0) {
    const double work = 32.0 * static_cast<double>(size_) * (points.depth() + 4);
    parallel_blocks(size_, 8 * panel_width, work, [&](Index first, Index count) {
      for (Index j = first; j < first + count; j += panel_width) pack(points, chosen.part(j, panel_width), j);
      if (!tails_.empty()) tails_[first / strip_] = postings<T>(points, chosen.part(first, count));
    });
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const T* half_norms() const { return half_norms_.data(); }

  /// out[r][j] = rows[r] . (point first + j), for j below `count` rounded up to whole panels.
  [[gnu::noinline]] void multiply(const tile_rows<T>& rows, Index first, Index count, strided<T> out) const {
    for (Index j = 0; j < count; j += panel_width) {
      const Index panel = (first + j) / panel_width;
      const strided<const T> lines{&values_[(first + j) * slots_], panel_width};
      if (dense_) {
        const T* next = streams_ && first + j + panel_width < size_ ? lines[slots_] : nullptr;
        dense_tile<T>({rows.dense, rows.size}, {lines, {&live_[panel * slots_], live_counts_[panel]}, next},
                      out.from(0, j));
      } else {
        sparse_tile<T>({rows.head, rows.size}, lines, out.from(0, j));
      }
    }
    for (Index j = 0; j < count && !tails_.empty(); j += strip_) {
      for (Index r = 0; r < rows.size; ++r)
        tails_[(first + j) / strip_].add_products(rows.tail[r], out[r] + j);
    }
  }

 private:
  /// More than these come from memory on each pass, so the next panel is fetched while one is in use.
  static constexpr double cached_values = 1e6;

  void pack(const point_set<T>& points, slice<int> chosen, Index first) {
    const strided<T> lines{&values_[first * slots_], panel_width};
    if (!dense_ || chosen.size() < panel_width) std::fill_n(lines.data, slots_ * panel_width, T{0});
    std::fill_n(&half_norms_[first], panel_width, T{0});
    const T* rows[panel_width];
    for (Index j = 0; j < chosen.size(); ++j) {
      const point<T> p = points[chosen[j]];
      rows[j] = p.dense;
      half_norms_[first + j] = p.half_norm;
      for (const entry<T>& e : p.head) lines[e.key][j] = e.value;
    }
    if (!dense_) return;
    transpose_rows<T>([&](Index j) { return rows[j]; }, chosen.size(), slots_, lines);
    // Lines that are all zero, such as those of an absent category, are left out.
    int* live = &live_[first / panel_width * slots_];
    Index& count = live_counts_[first / panel_width];
    for (int slot = 0; slot < slots_; ++slot) {
      if (std::all_of(lines[slot], lines[slot] + chosen.size(), [](T value) { return value == 0; })) continue;
      if (count < slot) std::copy_n(lines[slot], panel_width, lines[count]);
      live[count++] = slot;
    }
  }

  Index size_ = 0;
  Index slots_ = 0;
  bool dense_ = true;
  bool streams_ = false;
  Index strip_ = panel_width;
  buffer<T> values_;
  buffer<T> half_norms_;
  buffer<int> live_;
  list<Index> live_counts_;
  list<postings<T>> tails_;
};

}  // namespace rbfsvm::detail
