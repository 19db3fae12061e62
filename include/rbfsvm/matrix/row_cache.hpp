#pragma once

#include "../solver/monitor.hpp"
#include "kernel_matrix.hpp"

namespace rbfsvm::detail {

/// The kernel matrix of one problem's variables. Where an entry costs more to compute than to fetch, it keeps
/// whole rows until its memory is full. A kept entry has the bits of a computed one, so results do not depend
/// on the memory.
template <class T>
class row_cache {
 public:
  /// The square part of the matrix that belongs to some of the variables.
  struct part {
    list<int> chosen;
    /// Packed when the first entry has to be computed.
    std::unique_ptr<column_set<T>> packed = nullptr;
    /// A part much smaller than the whole keeps copies of its own rows, which then lie close together.
    list<T*> kept = {};
    std::unique_ptr<page_pool::loan> memory = nullptr;
    double bytes = 0;
  };

  row_cache(const kernel_matrix<T>& matrix, slice<int> samples, const resources& means)
      : matrix_(matrix), samples_(samples), means_(means), all_{indices(samples.size())} {
    const bool small = samples.size() <= rows_in_cache;
    if (matrix.cost() >= (small ? 1.5 * fetch_cost : worth_keeping))
      make_room(all_, means.memory_bytes * 0.875);
  }

  [[nodiscard]] part& all() { return all_; }
  [[nodiscard]] Index evaluations() const { return evaluations_; }
  [[nodiscard]] const kernel_matrix<T>& matrix() const { return matrix_; }

  /// Each level of nesting has at most half the rows, and so has half the memory.
  [[nodiscard]] part subset(const part& of, slice<int> places) {
    part result{gather(of.chosen, places)};
    const double share = static_cast<double>(places.size()) / static_cast<double>(samples_.size());
    if (all_.memory && share <= 0.25 && samples_.size() > 4096)
      make_room(result, means_.memory_bytes * share / 4);
    return result;
  }

  /// out[r][j] = the entry (places[r], places[j]) of `of`, in whole panels.
  void gram(const part& of, const list<int>& places, strided<T> out) {
    part block{gather(of.chosen, places)};
    // While most of a block moves, it is cheaper to keep its rows first than to compute it on its own.
    if (4 * last_moves_ > 3 * places.size()) keep_whole_rows(block.chosen);
    with_entries(of, places, block, places, [&](const column_set<T>& set, slice<int> rows) {
      const Index down = divide_up(rows.size(), tile_height);
      const double work = static_cast<double>(rows.size() * rows.size()) * set.cost();
      parallel_for(down * divide_up(set.size(), set.strip()), work, [&](Index task) {
        const Index top = task % down * tile_height;
        const Index first = task / down * set.strip();
        set.tile(rows.part(top, tile_height), first, std::min(set.strip(), set.size() - first),
                 out.from(top, first));
      });
    });
  }

  /// sums[j] += the sum over r of weights[r] * the entry (places[r], j) of `of`.
  void add(part& of, slice<int> places, slice<double> weights, double* sums) {
    last_moves_ = places.size() <= 1024 ? places.size() : 0;
    if (places.empty()) return;
    keep_whole_rows(gather(of.chosen, places));
    if (&of != &all_) copy_rows(of, places);
    with_entries(of, places, of, {},
                 [&](const column_set<T>& set, slice<int> rows) { accumulate(set, rows, weights, sums); });
  }

 private:
  /// In dense multiply-adds. Keeping must also repay the first touch of the memory.
  static constexpr double fetch_cost = 40;
  static constexpr double worth_keeping = 150;
  /// A matrix of this size stays in the processor's last cache, and repays keeping sooner.
  static constexpr Index rows_in_cache = 2048;

  /// Rows of `home` against `columns`, which are the `picks` of `home`, or without picks all of it.
  /// Its tiles are as tall as those of computed columns, so sums over them round alike.
  class mixed_columns final : public column_set<T> {
   public:
    mixed_columns(const row_cache& cache, const part& home, const part& columns, slice<int> picks)
        : column_set<T>(columns.chosen.size(), std::max(2 * panel_width, cache.all_.packed->strip()),
                        columns.packed ? cache.matrix_.cost() : fetch_cost),
          cache_(cache),
          home_(home),
          columns_(columns),
          picks_(picks) {}

    void tile(slice<int> rows, Index first, Index count, strided<T> out) const override {
      int missing[tile_height];
      Index misses = 0;
      for (const int i : rows) {
        if (cache_.all_.kept[home_.chosen[i]] == nullptr)
          missing[misses++] = cache_.samples_[home_.chosen[i]];
      }
      if (misses > 0) columns_.packed->tile({missing, misses}, first, count, out);
      const Index padded = round_up(count, panel_width);
      for (Index r = rows.size() - 1; r >= misses; --r) {  // from the bottom, to spread the computed rows
        const T* whole = cache_.all_.kept[home_.chosen[rows[r]]];
        const T* own = home_.kept.empty() ? nullptr : home_.kept[rows[r]];
        if (whole == nullptr) {
          std::copy_n(out[--misses], padded, out[r]);
          continue;
        }
        if (own != nullptr && picks_.empty()) {
          std::copy_n(own + first, count, out[r]);
        } else {
          pick(own != nullptr ? own : whole, own != nullptr ? &picks_[first] : &columns_.chosen[first], count,
               out[r]);
        }
        std::fill(out[r] + count, out[r] + padded, T{0});
      }
    }

   private:
    const row_cache& cache_;
    const part& home_;
    const part& columns_;
    slice<int> picks_;
  };

  static void pick(const T* from, const int* places, Index count, T* to) {
#pragma GCC unroll 4
    for (Index j = 0; j < count; ++j) to[j] = from[places[j]];
  }

  void make_room(part& of, double bytes) {
    of.kept.resize(of.chosen.size());
    of.memory = std::make_unique<page_pool::loan>(&means_.pages);
    of.bytes = bytes;
  }

  /// Memory for another row, or null.
  static T* new_row(part& of) {
    of.bytes -= static_cast<double>(round_up(of.chosen.size() * Index{sizeof(T)}, 64));
    return of.bytes >= 0 ? of.memory->template take<T>(of.chosen.size(), true) : nullptr;
  }

  [[nodiscard]] Index unkept(const part& of, slice<int> places) const {
    return std::count_if(places.begin(), places.end(),
                         [&](int i) { return !all_.memory || all_.kept[of.chosen[i]] == nullptr; });
  }

  const column_set<T>& packed(part& of) {
    if (!of.packed) of.packed = matrix_.columns(gather(samples_, of.chosen));
    return *of.packed;
  }

  /// Calls `use(set, rows)` with a source of the entries, and the numbers that it has for these places.
  void with_entries(const part& home, slice<int> places, part& columns, slice<int> picks,
                    function_ref<void(const column_set<T>&, slice<int>)> use) {
    const Index misses = unkept(home, places);
    evaluations_ += misses * columns.chosen.size();
    if (misses > 0) packed(columns);
    if (misses == places.size()) return use(*columns.packed, gather(samples_, gather(home.chosen, places)));
    use(mixed_columns(*this, home, columns, picks), places);
  }

  /// A row that a part needs will be needed whole when the part is done.
  void keep_whole_rows(const list<int>& variables) {
    list<int> fresh;
    list<T*> lines;
    for (const int i : variables) {
      T* line = all_.bytes > 0 && all_.kept[i] == nullptr ? new_row(all_) : nullptr;
      if (line == nullptr) continue;
      all_.kept[i] = lines.push_back(line);
      fresh.push_back(samples_[i]);
    }
    if (!fresh.empty()) fill(packed(all_), fresh, [&](Index r) { return lines[r]; });
    evaluations_ += fresh.size() * samples_.size();
  }

  void copy_rows(part& of, slice<int> places) {
    for (const int i : places) {
      const T* whole = of.bytes > 0 && of.kept[i] == nullptr ? all_.kept[of.chosen[i]] : nullptr;
      T* line = whole != nullptr ? new_row(of) : nullptr;
      if (line == nullptr) continue;
      pick(whole, of.chosen.data(), of.chosen.size(), line);
      of.kept[i] = line;
    }
  }

  const kernel_matrix<T>& matrix_;
  slice<int> samples_;
  const resources& means_;
  part all_;
  Index last_moves_ = 0;
  Index evaluations_ = 0;
};

}  // namespace rbfsvm::detail
