#pragma once

#include "../compute/kernel_matrix.hpp"

namespace rbfsvm::detail {

/// The kernel matrix of one problem's variables. Where an entry costs more to compute than to fetch, it keeps
/// whole rows until its memory is full. A kept entry has the bits of a computed one, so results do not depend
/// on the memory.
template <class T>
class row_cache {
 public:
  /// The columns of some variables. They are packed when the first entry has to be computed.
  struct columns {
    list<int> chosen;
    std::unique_ptr<column_set<T>> packed = nullptr;
  };

  row_cache(const kernel_matrix<T>& matrix, slice<int> samples, double memory_bytes, int threads)
      : matrix_(matrix), samples_(samples), threads_(threads), all_{indices(samples.size())} {
    if (matrix.cost() < worth_keeping) return;
    room_ = static_cast<Index>(std::min(memory_bytes / sizeof(T) / static_cast<double>(samples.size()), 1e9));
    kept_.resize(samples.size());
  }

  [[nodiscard]] columns& all() { return all_; }
  [[nodiscard]] Index evaluations() const { return evaluations_; }
  [[nodiscard]] const kernel_matrix<T>& matrix() const { return matrix_; }

  /// out[r][j] = k(chosen[r], chosen[j]), in whole panels.
  void gram(const list<int>& chosen, strided<T> out) {
    columns own{chosen};
    with_entries(own, chosen, [&](const column_set<T>& set, slice<int> rows) {
      for_each_strip(set, rows.size(), threads_, [&](Index first, Index count) {
        for (Index top = 0; top < rows.size(); top += tile_height) {
          set.tile(rows.part(top, tile_height), first, count, out.from(top, first));
        }
      });
    });
  }

  /// sums[j] += the sum over r of weights[r] * k(variable rows[r], column j)
  void add(columns& to, slice<int> rows, slice<double> weights, double* sums) {
    if (rows.empty()) return;
    keep(rows);
    with_entries(to, rows, [&](const column_set<T>& set, slice<int> r) { accumulate(set, r, weights, sums, threads_); });
  }

 private:
  /// In dense multiply-adds. Keeping must also repay the first touch of the memory.
  static constexpr double fetch_cost = 40;
  static constexpr double worth_keeping = 150;

  /// Serves kept rows from memory and computes the others.
  class mixed_columns final : public column_set<T> {
   public:
    mixed_columns(const row_cache& cache, const columns& of)
        : column_set<T>(of.chosen.size(), std::max(4 * panel_width, cache.all_.packed->strip()), fetch_cost), cache_(cache), of_(of) {}

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      int missing[tile_height];
      Index misses = 0;
      for (const int i : rows) {
        if (cache_.kept_[i] == nullptr) missing[misses++] = cache_.samples_[i];
      }
      if (misses > 0) of_.packed->tile({missing, misses}, first, count, out);
      const Index padded = round_up(count, panel_width);
      for (Index r = rows.size() - 1; r >= misses; --r) {  // from the bottom, to spread the computed rows
        const T* kept = cache_.kept_[rows[r]];
        if (kept == nullptr) {
          std::copy_n(out[--misses], padded, out[r]);
          continue;
        }
        if (&of_ == &cache_.all_) {
          std::copy_n(kept + first, count, out[r]);
        } else {
          for (Index j = 0; j < count; ++j) out[r][j] = kept[of_.chosen[first + j]];
        }
        std::fill(out[r] + count, out[r] + padded, T{0});
      }
    }

   private:
    const row_cache& cache_;
    const columns& of_;
  };

  const column_set<T>& packed(columns& of) {
    if (!of.packed) of.packed = matrix_.columns(gather(samples_, of.chosen), threads_);
    return *of.packed;
  }

  /// Calls `use(set, rows)` with a source of the entries and the numbers that it has for `rows`.
  void with_entries(columns& of, slice<int> rows, function_ref<void(const column_set<T>&, slice<int>)> use) {
    const Index misses = storage_.empty() ? rows.size() : std::count_if(rows.begin(), rows.end(), [&](int i) { return kept_[i] == nullptr; });
    evaluations_ += misses * of.chosen.size();
    if (misses > 0) packed(of);
    if (storage_.empty()) return use(*of.packed, gather(samples_, rows));
    use(mixed_columns(*this, of), rows);
  }

  void keep(slice<int> rows) {
    list<int> fresh;
    for (Index r = 0; r < rows.size() && fresh.size() < room_; ++r) {
      if (kept_[rows[r]] == nullptr) fresh.push_back(rows[r]);
    }
    if (fresh.empty()) return;
    const strided<T> lines{storage_.emplace_back(fresh.size() * samples_.size()).data(), samples_.size()};
    fill(packed(all_), gather(samples_, fresh), [&](Index r) { return lines[r]; }, threads_);
    for (Index r = 0; r < fresh.size(); ++r) kept_[fresh[r]] = lines[r];
    room_ -= fresh.size();
    evaluations_ += fresh.size() * samples_.size();
  }

  const kernel_matrix<T>& matrix_;
  slice<int> samples_;
  int threads_;
  columns all_;
  list<const T*> kept_;
  std::vector<buffer<T>> storage_;
  Index room_ = 0;  ///< in rows
  Index evaluations_ = 0;
};

}  // namespace rbfsvm::detail
