#pragma once

// A search that spends its time where the best cell may be. The whole grid is tried on a sample. Each later
// stage has three times the rows: it tries the leaders of the stage before, and climbs from the best of them.
// Work is counted in the solver's iterations, never in seconds, so the result repeats.

#include "grid_search.hpp"

namespace rbfsvm {
namespace detail {

/// The rows of each stage, ascending. The first has enough to tell the cells apart, also if classes are many
/// or rare.
template <class Data>
list<Index> stage_sizes(const Data& data) {
  const auto all = static_cast<double>(data.size());
  const auto runs = data.runs();
  double least = std::max(500.0, 20 * static_cast<double>(runs.size()));
  for (const slice<int> run : runs) {
    constexpr double minority_rows = 40;
    if (runs.size() > 1)
      least = std::max(least, minority_rows * all / (all - static_cast<double>(run.size())));
  }
  list<Index> sizes{data.size()};
  while (static_cast<double>(sizes.back()) >= 3 * least) sizes.push_back(sizes.back() / 3);
  std::reverse(sizes.begin(), sizes.end());
  return sizes;
}

template <class Fit, class Data>
class stage {
  using place = lattice::place;

 public:
  /// `progress` is told a rough share of the stage.
  stage(const Fit& fit, Data data, const grid_options& options, std::function<void(double)> progress)
      : grid_(options), board_(fit, std::move(data), options), progress_(std::move(progress)) {}

  [[nodiscard]] const grid_cell& best() const { return board_.best(); }

  [[nodiscard]] list<grid_cell> table() const {
    list<grid_cell> cells;
    for (const auto& tried : tried_) cells.push_back(board_.cells()[tried.second]);
    return cells;
  }

  /// The plane of gamma and C, or nu if there is no C, from the smallest C up. A line is given up once it is
  /// both slow and poor.
  void sweep() {
    list<place> next;
    const int first_wave = (grid_.length(lattice::c) + 2) / 2;
    const auto is_middle = [&](const place& at, lattice::axis along) {
      return at[along] == grid_.length(along) / 2;
    };
    grid_.for_each([&](const place& at) {
      if (at[lattice::c] < first_wave && is_middle(at, lattice::epsilon) &&
          (grid_.length(lattice::c) == 1 || is_middle(at, lattice::nu)))
        next.push_back(at);
    });
    for (int end = first_wave; !next.empty(); end += 2) {
      const list<place> wave = std::exchange(next, {});
      add(wave);
      for (const place& at : wave) {
        if (at[lattice::c] != end - 1 || !is_worth_more(at)) continue;
        for (int c = end; c < std::min(end + 2, grid_.length(lattice::c)); ++c)
          next.push_back(moved(at, {c - at[lattice::c]}));
      }
    }
  }

  /// The leaders of an earlier stage, one for each of the `count` best gammas. A sample flatters wide
  /// kernels, so the narrowest that is still in the running comes too.
  void follow(const stage& earlier, Index count) {
    list<place> ranked = earlier.places_;
    ranked.erase_if([&](const place& at) { return earlier.rules_out(at); });
    std::stable_sort(ranked.begin(), ranked.end(),
                     [&](const place& a, const place& b) { return earlier.merit(a) > earlier.merit(b); });
    list<place> leaders;
    int narrowest = std::numeric_limits<int>::min();
    for (const place& at : ranked) narrowest = std::max(narrowest, at[lattice::gamma]);
    for (const place& at : ranked) {
      const auto same_gamma = [&](const place& other) { return other[lattice::gamma] == at[lattice::gamma]; };
      if ((leaders.size() < count || at[lattice::gamma] == narrowest) &&
          std::none_of(leaders.begin(), leaders.end(), same_gamma))
        leaders.push_back(at);
    }
    add(leaders);
  }

  /// Tries the neighbours of the best cell, past the grid's edge too, while that gains anything to speak of.
  void climb(const stage* earlier) {
    // Good cells lie along a ridge on which C rises as gamma falls.
    constexpr place steps[] = {{1},     {-1},      {0, 1},     {0, -1},      {1, -1},
                               {-1, 1}, {0, 0, 1}, {0, 0, -1}, {0, 0, 0, 1}, {0, 0, 0, -1}};
    for (bool gained = true; gained;) {
      const grid_cell before = best();
      list<place> next;
      for (const place& step : steps) {
        const place at = moved(places_[board_.best_place()], step);
        const bool harder = step[lattice::gamma] > 0 || step == place{1};
        if (harder && is_laborious(before)) continue;
        if (grid_.reaches(at) && find(at) == nullptr && !(earlier != nullptr && earlier->rules_out(at)))
          next.push_back(at);
      }
      add(next);
      gained = board_.lead(best(), before) > noise_ / 4;
    }
  }

 private:
  /// A cell is slow if it takes this many times the iterations of the best.
  static constexpr tally slow = 4;

  /// How many standard errors a cell may be behind, and still win on more rows. Those favour narrower
  /// kernels.
  static constexpr double slack_of_slow = 0.5;
  static constexpr double slack_of_narrower = 4;
  static constexpr double usual_slack = 1;

  /// The order of a grid's table.
  struct by_last_axis {
    bool operator()(const place& a, const place& b) const {
      return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
    }
  };

  static place moved(place at, const place& step) {
    for (std::size_t k = 0; k < at.size(); ++k) at[k] += step[k];
    return at;
  }

  [[nodiscard]] const grid_cell* find(const place& at) const {
    const auto found = tried_.find(at);
    return found == tried_.end() ? nullptr : &board_.cells()[found->second];
  }

  [[nodiscard]] bool is_slow(const grid_cell& cell) const {
    return cell.iterations > slow * best().iterations;
  }

  /// Of cells that noise cannot tell apart, the quicker go on: a hundred times the work costs a standard
  /// error.
  [[nodiscard]] double merit(const place& at) const {
    return board_.lead(*find(at), best()) -
           noise_ * std::log10(static_cast<double>(find(at)->iterations + 1)) / 2;
  }

  /// Past this, a step up in C or gamma takes ten times as long again, and gains little.
  [[nodiscard]] bool is_laborious(const grid_cell& cell) const {
    constexpr double for_row = 100;  // iterations in one fit
    constexpr double moment = 2e6;
    return static_cast<double>(cell.iterations) >
           std::max(for_row * times(cell.rows, board_.folds()), moment);
  }

  /// Whether a larger C is worth trying: this one is quick, or near the best, or on its way there.
  [[nodiscard]] bool is_worth_more(const place& at) const {
    const grid_cell& cell = *find(at);
    const grid_cell* smaller = find(moved(at, {-1}));
    const double trend = smaller != nullptr ? std::max(board_.lead(cell, *smaller), 0.0) : 0;
    return !std::isnan(cell.score) && (!is_slow(cell) || board_.lead(best(), cell) - 2 * trend <= noise_);
  }

  /// Whether a cell has shown here that it will not win on more rows, or not by enough to repay its work.
  [[nodiscard]] bool rules_out(const place& at) const {
    const grid_cell* cell = find(at);
    if (cell == nullptr) return false;
    const bool narrower = cell->point.gamma > best().point.gamma && cell->point.c <= best().point.c &&
                          cell->point.lambda >= best().point.lambda;
    const double slack = narrower ? slack_of_narrower : is_slow(*cell) ? slack_of_slow : usual_slack;
    return !(board_.lead(best(), *cell) <= slack * noise_);
  }

  void add(list<place> wave) {
    if (wave.empty()) return;
    std::sort(wave.begin(), wave.end(), by_last_axis());
    list<grid_point> points;
    for (const place& at : wave) {
      tried_.emplace(at, places_.size());
      points.push_back(grid_[places_.push_back(at)]);
    }
    const double left = std::exchange(left_, left_ * 0.6);  // the number of waves is not known
    board_.add(points, [&](double share) { progress_(1 - left + share * (left - left_)); });
    noise_ = board_.noise();
  }

  lattice grid_;
  scoreboard<Fit, Data> board_;
  std::function<void(double)> progress_;
  list<place> places_;  ///< of the board's cells
  std::map<place, Index, by_last_axis> tried_;
  double noise_ = 0;
  double left_ = 1;
};

}  // namespace detail

/// As `grid_search`, but in stages, so that it tries only promising cells on all rows. It may go past the
/// ends of `c` and `gamma`. The best score is that of the last stage.
template <class Fit, sample_matrix X, label_range Y>
auto staged_search(const Fit& fit, const X& x, const Y& y, const grid_options& options = {}) {
  using stage = detail::stage<Fit, detail::folded_data<X, Y>>;
  constexpr Index enough_held = 10'000;  // rows; more would hardly change the order of the cells
  const detail::thread_limit limit(options.threads);
  const detail::folded_data<X, Y> data(x, y, options, options.metric.on_classes);
  const detail::list<Index> sizes = detail::stage_sizes(data);
  detail::list<grid_cell> table;
  std::unique_ptr<stage> earlier;
  for (Index k = 0; k < sizes.size(); ++k) {
    auto now =
        std::make_unique<stage>(fit, data.sample(sizes[k], enough_held), options, [&, k](double share) {
          if (options.progress)
            options.progress((static_cast<double>(k) + share) / static_cast<double>(sizes.size()));
        });
    earlier ? now->follow(*earlier, k + 1 < sizes.size() ? 4 : 2) : now->sweep();
    now->climb(earlier.get());
    table.append(now->table());
    const bool scored = !std::isnan(now->best().score);
    if (scored || !earlier || !options.stop.stop_requested()) earlier = std::move(now);
    if (!scored || options.stop.stop_requested()) break;
  }
  if (options.progress && !options.stop.stop_requested()) options.progress(1);
  return detail::conclude_search<Y>(fit, data, earlier->best(), table, options);
}

}  // namespace rbfsvm
