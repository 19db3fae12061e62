#pragma once

// Features that do not fit in memory.

#include "../../data/sample_stream.hpp"
#include "../../matrix/erased_map.hpp"
#include "../../matrix/precision.hpp"
#include "feature_rows.hpp"

namespace rbfsvm::detail {

/// Keeps the features of the preferred rows, within its memory, and computes the others in blocks. A map on
/// landmarks multiplies those others through its kernel, which is far cheaper than making their features.
template <class Scalar>
class recomputed_features final : public feature_rows<Scalar> {
  using visitor = typename feature_rows<Scalar>::visitor;

 public:
  recomputed_features(map_pointer<Scalar> map, const sample_stream<Scalar>& x, double row_bytes,
                      double memory_bytes)
      : map_(std::move(map)),
        x_(x),
        shelf_(x.rows(), unwanted),
        block_(static_cast<Index>(std::clamp(memory_bytes / 16 / row_bytes, least_block(row_bytes), 4096.0))),
        room_bytes_(std::max(memory_bytes - static_cast<double>(block_) * row_bytes, 0.0)),
        capacity_(static_cast<Index>(std::min(room_bytes_ / (row_bytes + overhead_bytes), 2e9))) {}

  /// Fewer rows at a time would waste most of a tile, so they are taken only if they are very long.
  static double least_block(double row_bytes) {
    return std::clamp(std::floor(0x1p22 / row_bytes), 1.0, 64.0);
  }

  [[nodiscard]] Index features() const override { return map_->features(); }
  [[nodiscard]] Index capacity() const override { return capacity_; }

  void prefer(slice<int> rows) override {
    list<int> shelf(shelf_.size(), unwanted);
    list<kept_row> kept;
    kept_bytes_ = 0;
    for (const int i : rows.part(0, capacity_)) {
      if (shelf[i] != unwanted) continue;
      shelf[i] = shelf_[i] >= 0 ? static_cast<int>(kept.size()) : wanted;
      if (shelf_[i] >= 0) kept_bytes_ += kept.push_back(std::move(kept_[shelf_[i]])).bytes();
    }
    shelf_ = std::move(shelf);
    kept_ = std::move(kept);
  }

  void visit(slice<int> rows, visitor use) override {
    list<int> missing;
    list<int> places;
    list<row_view<Scalar>> views;
    for (int k = 0; k < rows.size(); ++k) {
      const int place = shelf_[rows[k]];
      (place >= 0 ? places : missing).push_back(k);
      if (place >= 0) views.push_back(kept_[place].view());
      if (places.size() < this->visit_size && k + 1 < rows.size()) continue;
      use(places, views);
      places.clear();
      views.clear();
    }
    read(rows, missing, block_, [&](slice<int> part, const samples<Scalar>& x) {
      const samples<Scalar> z = map_->transform(x);
      views.resize(z.rows());
      for (Index k = 0; k < z.rows(); ++k) keep_if_wanted(rows[part[k]], views[k] = z.row(k));
      use(part, views);
    });
  }

  void multiply(slice<int> rows, const double* w, double* out) override {
    if (!landmarks_) return feature_rows<Scalar>::multiply(rows, w, out);
    auto [kept, others] = split(rows);
    list<double> scores(kept.size());
    feature_rows<Scalar>::multiply(gather(rows, kept), w, scores.data());
    for (Index k = 0; k < kept.size(); ++k) out[kept[k]] = scores[k];
    if (others.empty()) return;
    list<double> folded(features());
    landmarks_->fold(w, folded.data());
    const auto points =
        reference_within<double>(landmarks_->kernel, landmarks_->landmarks, value_allowance<double>, true);
    read(rows, others, shortcut_block, [&](slice<int> part, const samples<Scalar>& x) {
      parallel_blocks(x.rows(), 4 * panel_width, heavy_work, [&](Index first, Index count) {
        const samples<Scalar> block = x.middle_rows(first, count);
        list<double> sums(count);
        const auto matrix = matrix_in_double(points, landmarks_->kernel, landmarks_->landmarks, &block);
        accumulate(*matrix->columns(indices(count)), indices(features()), folded, sums.data());
        for (Index j = 0; j < count; ++j) out[part[first + j]] = sums[j];
      });
    });
  }

  void add_to(double* sum, slice<int> rows, slice<double> factors, bool from_features) override {
    if (!landmarks_ || from_features) return feature_rows<Scalar>::add_to(sum, rows, factors, from_features);
    auto [kept, others] = split(rows);
    feature_rows<Scalar>::add_to(sum, gather(rows, kept), gather(factors, kept), from_features);
    if (others.empty()) return;
    list<double> totals(features());
    read(rows, others, shortcut_block, [&](slice<int> part, const samples<Scalar>& x) {
      const auto matrix = matrix_in_double(landmarks_->kernel, x, &landmarks_->landmarks);
      accumulate(*matrix->columns(indices(features())), indices(x.rows()), gather(factors, part),
                 totals.data());
    });
    for (Index i = 0; i < features(); ++i)
      sum[i] += inner_product(landmarks_->whitening[i], totals.data(), i + 1);
  }

 private:
  static constexpr int unwanted = -2;
  static constexpr int wanted = -1;
  static constexpr double overhead_bytes = 96;
  static constexpr Index shortcut_block = 8192;

  struct kept_row {
    list<Scalar> values;
    list<int> columns;
    bool sparse;

    [[nodiscard]] row_view<Scalar> view() const {
      return {values.data(), columns.data(), values.size(), sparse};
    }
    [[nodiscard]] double bytes() const {
      return static_cast<double>(values.size() * Index{sizeof(Scalar)} +
                                 columns.size() * Index{sizeof(int)}) +
             overhead_bytes;
    }
  };

  /// The places of the rows that are kept, and of the others.
  [[nodiscard]] std::pair<list<int>, list<int>> split(slice<int> rows) const {
    std::pair<list<int>, list<int>> places;
    for (int k = 0; k < rows.size(); ++k) (shelf_[rows[k]] < 0 ? places.second : places.first).push_back(k);
    return places;
  }

  void keep_if_wanted(int row, const row_view<Scalar>& z) {
    if (shelf_[row] != wanted || kept_bytes_ > room_bytes_) return;
    shelf_[row] = static_cast<int>(kept_.size());
    kept_.push_back(
        {{z.values, z.values + z.size}, {z.columns, z.columns + (z.sparse ? z.size : 0)}, z.sparse});
    kept_bytes_ += kept_.back().bytes();
  }

  /// Reads the samples rows[places[0]], rows[places[1]], ... in one pass, in the order in which they are
  /// stored.
  void read(slice<int> rows, list<int>& places, Index block,
            function_ref<void(slice<int>, const samples<Scalar>&)> use) const {
    if (places.empty()) return;
    const auto earlier = [&](int a, int b) { return rows[a] < rows[b]; };
    // Variables come in a run for each sign, so one merge usually sorts them.
    const auto middle = std::is_sorted_until(places.begin(), places.end(), earlier);
    if (!std::is_sorted(middle, places.end(), earlier)) std::stable_sort(middle, places.end(), earlier);
    std::inplace_merge(places.begin(), middle, places.end(), earlier);
    Index done = 0;
    x_.read(gather(rows, places), block, [&](const samples<Scalar>& x) {
      use(slice<int>(places).part(done, x.rows()), x);
      done += x.rows();
    });
  }

  map_pointer<Scalar> map_;
  std::optional<landmark_form<Scalar>> landmarks_ = map_->landmarks();
  const sample_stream<Scalar>& x_;
  list<int> shelf_;  ///< for each row, its place in `kept_`, or whether it is wanted there
  list<kept_row> kept_;
  Index block_;
  double room_bytes_;
  Index capacity_;
  double kept_bytes_ = 0;
};

}  // namespace rbfsvm::detail
