#pragma once

// Samples as the tile loop wants them: centred, scaled, in its precision T, and dense or sparse according to
// their values rather than their storage.

#include "../data/columns.hpp"
#include "tile.hpp"

namespace rbfsvm::detail {

/// One prepared sample. It is either `dense`, or a `head` and a `tail` of non-zeros.
template <class T>
struct point {
  const T* dense = nullptr;
  slice<entry<T>> head;  ///< in frequent columns, keyed by slot
  slice<entry<T>> tail;  ///< in rare columns, keyed by column
  T half_norm = 0;       ///< half the squared length
};

/// The squared length at which a point stops being representable. A longer one is stored as zeros with this
/// length, so that it is far from every ordinary point.
template <class T>
inline constexpr double norm_limit = sizeof(T) == 4 ? 1e30 : 1e300;

/// How samples become points. Each frequent column has a slot in the panels; the others are matched through
/// lists. All points that meet in a tile come from one frame.
class frame {
 public:
  frame() = default;

  /// Every column below `width` gets a slot; the others count only in the length.
  frame(Index width, bool dense, origin centre, double scale)
      : centre_(std::move(centre)), scale_(scale), width_(width), slots_(width), dense_(dense) {
    if (!dense) return;
    dense_centre_.resize(width);
    for (Index c = 0; c < centre_.columns.size() && centre_.columns[c] < width; ++c) {
      dense_centre_[centre_.columns[c]] = centre_.values[c];
    }
  }

  /// The layout that suits `rows` samples with these totals.
  static frame fitted(const list<column_total>& totals, Index rows, Index width, origin centre,
                      double scale) {
    const double filled = fill_per_row(totals, rows, centre);
    if (static_cast<double>(width) <= 16 * filled) {
      return {width, suits_dense(filled, width), std::move(centre), scale};
    }
    frame result(width, false, std::move(centre), scale);
    result.has_tail_ = true;
    // A line of a panel costs about as much as a list that is 1/32 full, while the panel stays in the cache.
    tally share = 32;
    const auto is_frequent = [&](const column_total& total) { return share * total.nonzeros >= rows; };
    while (share > 4 && std::count_if(totals.begin(), totals.end(), is_frequent) > 384) share /= 2;
    for (const column_total& total : totals) {
      if (is_frequent(total)) result.frequent_.add(total.column);
    }
    result.slots_ = result.frequent_.size();
    return result;
  }

  /// Only these columns get slots, in this order.
  static frame on_columns(const list<int>& columns, Index width, origin centre, double scale) {
    frame result(width, false, std::move(centre), scale);
    for (const int column : columns) result.frequent_.add(column);
    result.has_tail_ = true;
    result.slots_ = columns.size();
    return result;
  }

  /// The mean number of non-zeros in a centred row.
  static double fill_per_row(const list<column_total>& totals, Index rows, const origin& centre) {
    auto filled = static_cast<double>(centre.columns.size());
    for (const column_total& total : totals) {
      if (std::binary_search(centre.columns.begin(), centre.columns.end(), total.column)) continue;
      filled += static_cast<double>(total.nonzeros) / static_cast<double>(rows);
    }
    return filled;
  }

  /// A sparse multiply-add costs two to five dense ones.
  static bool suits_dense(double filled, Index width) { return static_cast<double>(width) <= 5 * filled; }

  [[nodiscard]] bool dense() const { return dense_; }
  [[nodiscard]] bool has_tail() const { return has_tail_; }
  [[nodiscard]] Index slot_count() const { return slots_; }

  /// Prepares a sample in `slot_count()` values.
  template <class T, class Scalar>
  [[gnu::noinline]] point<T> make_dense(const row_view<Scalar>& sample, T* values) const {
    const double* centre = dense_centre_.data();
    double beyond = 0;
    Index shared = 0;
    if (!sample.sparse) {
      shared = std::min(sample.size, slots_);
      vectorised([&, scale = scale_]<int Bytes>() RBFSVM_INLINE {
        for_lanes<double, Bytes>(0, shared, [&]<class V>(Index j) RBFSVM_INLINE {
          V value;
          V from;
          load(value, sample.values + j);
          load(from, centre + j);
          value = (value - from) * scale;
          store(values + j, value);
        });
      });
    }
    for (Index j = shared; j < slots_; ++j) values[j] = static_cast<T>(-centre[j] * scale_);
    for (Index k = shared; k < sample.size; ++k) {
      const int j = sample.column(k);
      const auto value = static_cast<double>(sample.values[k]);
      if (j < slots_) {
        values[j] = static_cast<T>((value - centre[j]) * scale_);
      } else {
        beyond += value * scale_ * value * scale_;
      }
    }
    const double norm = inner_product(values, values, slots_) + beyond;
    if (norm < norm_limit<T>) return {values, {}, {}, static_cast<T>(norm / 2)};
    std::fill_n(values, slots_, T{0});
    return {values, {}, {}, static_cast<T>(norm_limit<T> / 2)};
  }

  /// The entries that `make_sparse` may write.
  template <class Scalar>
  [[nodiscard]] Index capacity(const row_view<Scalar>& sample) const {
    const auto zeros = sample.sparse ? 0 : std::count(sample.values, sample.values + sample.size, Scalar{0});
    return sample.size - static_cast<Index>(zeros) + centre_.columns.size();
  }

  template <class T, class Scalar>
  point<T> make_sparse(const row_view<Scalar>& sample, entry<T>* entries, Index capacity) const {
    Index head = 0;
    Index tail = capacity;
    double norm = 0;
    centre_.for_each_offset(sample, [&](int column, double offset) {
      const auto value = static_cast<T>(offset * scale_);
      norm += static_cast<double>(value) * static_cast<double>(value);
      if (column >= width_) return;
      const int slot = has_tail_ ? frequent_.find(column) : column;
      entries[slot >= 0 ? head++ : --tail] = {slot >= 0 ? slot : column, value};
    });
    if (!(norm < norm_limit<T>)) return {nullptr, {}, {}, static_cast<T>(norm_limit<T> / 2)};
    return {nullptr, {entries, head}, {entries + tail, capacity - tail}, static_cast<T>(norm / 2)};
  }

  template <class T, class Scalar>
  point<T> make(const row_view<Scalar>& sample, scratch& memory) const {
    if (dense_) return make_dense(sample, memory.get<T>(slots_));
    const Index room = capacity(sample);
    return make_sparse(sample, memory.get<entry<T>>(room), room);
  }

 private:
  origin centre_;
  list<double> dense_centre_;
  column_numbers frequent_;
  double scale_ = 1;
  Index width_ = 0;
  Index slots_ = 0;
  bool dense_ = true;
  bool has_tail_ = false;
};

/// All the samples of a matrix as points.
template <class T>
class point_set {
 public:
  point_set() = default;

  template <class Scalar>
  [[gnu::noinline]] point_set(const frame& layout, const samples<Scalar>& x)
      : size_(x.rows()), slots_(layout.slot_count()), half_norms_(size_) {
    list<Index> starts(layout.dense() ? 0 : size_ + 1);
    if (layout.dense()) {
      values_ = buffer<T>(area(size_, slots_));
    } else {
      for (Index i = 0; i < size_; ++i) starts[i + 1] = starts[i] + layout.capacity(x.row(i));
      entries_ = buffer<entry<T>>(starts.back());
      sparse_ = buffer<point<T>>(size_);
    }
    const double work = times(16, x.stored()) + times(128, size_);
    parallel_blocks(size_, 512, work, [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i) {
        if (!layout.dense())
          sparse_[i] = layout.make_sparse(x.row(i), &entries_[starts[i]], starts[i + 1] - starts[i]);
        half_norms_[i] =
            (layout.dense() ? layout.make_dense(x.row(i), &values_[i * slots_]) : sparse_[i]).half_norm;
      }
    });
    depth_ = layout.dense()
                 ? static_cast<double>(slots_)
                 : static_cast<double>(starts.back()) / static_cast<double>(std::max<Index>(size_, 1));
  }

  [[nodiscard]] Index size() const { return size_; }
  /// The mean number of terms in a dot product.
  [[nodiscard]] double depth() const { return depth_; }

  /// The largest squared length, or infinity if a point is not representable.
  [[nodiscard]] double largest_norm() const {
    const T half = size_ == 0 ? 0 : *std::max_element(half_norms_.data(), half_norms_.data() + size_);
    return half < static_cast<T>(norm_limit<T> / 2) ? 2 * static_cast<double>(half) : HUGE_VAL;
  }

  [[nodiscard]] bool dense() const { return sparse_.data() == nullptr; }
  [[nodiscard]] const T* values(Index i) const { return &values_[i * slots_]; }
  [[nodiscard]] T half_norm(Index i) const { return half_norms_[i]; }

  point<T> operator[](Index i) const {
    return dense() ? point<T>{values(i), {}, {}, half_norms_[i]} : sparse_[i];
  }

 private:
  Index size_ = 0;
  Index slots_ = 0;
  double depth_ = 0;
  buffer<T> half_norms_;
  buffer<T> values_;
  buffer<entry<T>> entries_;
  buffer<point<T>> sparse_;
};

}  // namespace rbfsvm::detail
