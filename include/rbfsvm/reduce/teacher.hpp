#pragma once

// A large model as the teacher of a small one (Bucilua, Caruana and Niculescu-Mizil, 2006): it labels the
// given rows, and many more that are made from them.

#include "../features/landmarks.hpp"
#include "../kernels/rbf.hpp"
#include "../model/model.hpp"

namespace rbfsvm::detail {

/// A network has an output for each of many classes, and otherwise one.
template <class T>
Index class_outputs(const model_parts<T>& parts) {
  return parts.classes.size() > 2 ? parts.classes.size() : 1;
}

/// A model's outputs for scaled rows, as a network should learn them. A classifier's and a one-class model's
/// are probabilities, so that only the scores near a boundary matter.
template <class T>
class teacher {
 public:
  /// `rows` tell the size of the scores.
  teacher(model_parts<T> parts, const samples<T>& rows) : parts_(std::move(parts)) {
    parts_.scaling.reset();
    if (parts_.outputs() == 0) return;
    const dense_matrix<double> some = scores(rows.select(spread_over(rows.rows(), 2048)));
    if (is_regressor(parts_.type)) {
      offset_ = some.mean();
      unit_ = std::sqrt((some.array() - offset_).square().mean());
    } else {
      list<double> sizes(some.rows());
      for (Index i = 0; i < some.rows(); ++i)
        sizes[i] = outputs() > 1 ? 2 * std::abs(some.row(i).maxCoeff()) : std::abs(some(i, 0));
      std::sort(sizes.begin(), sizes.end());
      // A classifier's margin is 1, unless C is tiny. Most of a one-class model's rows may lie on its
      // boundary.
      unit_ = is_classifier(parts_.type) ? std::min(sizes[sizes.size() / 2], 1.0)
                                         : std::max(sizes[sizes.size() / 2], -parts_.biases[0] / 20);
    }
    if (!(unit_ > 0)) unit_ = 1;
  }

  [[nodiscard]] const model_parts<T>& parts() const { return parts_; }
  [[nodiscard]] Index outputs() const { return class_outputs(parts_); }
  /// A margin, or the spread of a regressor's outputs.
  [[nodiscard]] double unit() const { return unit_; }
  /// A score is offset() + gain() * a network's output. The more rivals a class has, the more it must lead.
  [[nodiscard]] double offset() const { return offset_; }
  [[nodiscard]] double gain() const {
    return is_regressor(parts_.type) ? unit_ : unit_ / (1.5 * std::log2(std::max<Index>(outputs(), 2)) - 0.5);
  }

  /// A class among many scores half of its lead over its strongest rival.
  [[nodiscard]] dense_matrix<double> scores(const samples<T>& x) const {
    dense_matrix<double> result = dense_matrix<double>::Constant(x.rows(), outputs(), HUGE_VAL);
    score_rows(parts_, x, [&](Index first, Index count, strided<double> found) {
      for (Index r = 0; r < count; ++r) {
        double* own = &result(first + r, 0);
        *own = outputs() == 1 ? found[0][r] : *own;
        for_each_class_pair(outputs(), [&](Index, Index i, Index j) {
          const double half = pair_score(parts_, found.data + r, found.stride, i, j) / 2;
          own[i] = std::min(own[i], -half);
          own[j] = std::min(own[j], half);
        });
      }
    });
    return result;
  }

  [[nodiscard]] dense_matrix<float> targets(const samples<T>& x) const {
    // A score of 1 is surer between classes that lie far apart, and only a calibration tells by how much.
    if (outputs() > 1 && outputs() <= most_coupled && !parts_.probabilities.sigmoids.empty() &&
        !parts_.probabilities.as_libsvm)
      return model_from(parts_).probabilities(x).template cast<float>();
    dense_matrix<float> result = ((scores(x).array() - offset_) / gain()).template cast<float>();
    for (Index i = 0; i < x.rows() && !is_regressor(parts_.type); ++i) softmax(&result(i, 0), outputs());
    return result;
  }

 private:
  /// Coupling the probabilities of more classes would take longer than teaching.
  static constexpr Index most_coupled = 100;

  model_parts<T> parts_;
  double offset_ = 0;
  double unit_ = 1;
};

/// `count` rows, drawn mostly from those near a boundary, and as many from a rare class as from a common one.
/// `targets` are the teacher's.
inline list<int> draw_anchors(const dense_matrix<float>& targets, bool are_probabilities, Index count,
                              random_source& random) {
  constexpr double enough_doubt = 0.02;
  list<double> totals(targets.rows(), 1.0);
  list<Index> classes(targets.rows());
  list<double> of_class(targets.cols() + 1);
  for (Index i = 0; i < targets.rows() && are_probabilities; ++i) {
    const double top = targets.row(i).maxCoeff(&classes[i]);
    if (targets.cols() == 1) classes[i] = static_cast<Index>(top > 0.5);
    of_class[classes[i]] += totals[i] =
        std::clamp(std::min(1 - top, targets.cols() > 1 ? 1 : top), 1e-6, enough_doubt);
  }
  for (Index i = 0; i < targets.rows() && are_probabilities; ++i) totals[i] /= of_class[classes[i]];
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  list<int> anchors(count);
  for (int& row : anchors) row = static_cast<int>(count_below(totals, random.uniform() * totals.back()));
  return anchors;
}

inline constexpr Index neighbour_count = 8;

/// For each of the `chosen` rows, its nearest among a sample of the rows.
template <class T>
list<list<int>> neighbours_of(const samples<T>& x, const list<int>& chosen, random_source& random) {
  const double row_work = 50 + static_cast<double>(x.stored()) / static_cast<double>(x.rows());
  const auto affordable = static_cast<Index>(std::min(1e6 / row_work, 8192.0)) + 2 * neighbour_count;
  const list<int> candidates = random.choose(std::min(x.rows(), affordable), x.rows());
  const auto kernel = erase_kernel<dense_matrix<T>>(rbf_kernel<double>::from_data(x.select(candidates)));
  const kernel_table<T, T> table(kernel, x.select(candidates));
  list<list<int>> found(chosen.size());
  parallel_blocks(chosen.size(), panel_width, heavy_work, [&](Index first, Index count) {
    const samples<T> rows = x.select(slice<int>(chosen).part(first, count));
    const buffer<T> nearness(candidates.size() * count);
    table.write(&rows, {nearness.data(), count});
    for (Index r = 0; r < count; ++r) {
      list<int> order = indices(candidates.size());
      const Index size = std::min(neighbour_count, order.size());
      std::partial_sort(order.begin(), order.begin() + size, order.end(), [&](Index a, Index b) {
        return std::pair(nearness[a * count + r], b) > std::pair(nearness[b * count + r], a);
      });
      found[first + r] = gather(candidates, slice<int>(order).part(0, size));
    }
  });
  return found;
}

/// The rows of x, and then one for each anchor. That moves along the line to a neighbour, and by a part of
/// the difference between two more. Some move by that of any two rows, which teaches what lies beyond the
/// data.
template <class T>
samples<T> with_made_up_rows(const samples<T>& x, const list<int>& anchors, random_source& random) {
  constexpr double share_of_leaps = 0.15;
  list<int> distinct = anchors;
  sort_distinct(distinct);
  const list<list<int>> neighbours = neighbours_of(x, distinct, random);
  auto dense = large_matrix<dense_matrix<T>>(x.is_sparse() ? 0 : x.rows() + anchors.size(), x.cols());
  sparse_builder<T> sparse;
  list<std::pair<int, double>> entries;
  Index next = 0;
  const auto add_sum = [&](std::initializer_list<std::pair<Index, double>> terms) {
    if (!x.is_sparse()) {
      list<double> sum(x.cols());
      for (const auto& [i, factor] : terms) add_row(sum.data(), factor, x.row(i));
      std::transform(sum.begin(), sum.end(), dense.data() + next++ * x.cols(),
                     [](double value) { return static_cast<T>(value); });
      return;
    }
    entries.clear();
    for (const auto& [i, factor] : terms) {
      const row_view<T> row = x.row(i);
      for (Index k = 0; k < row.size; ++k)
        entries.emplace_back(row.columns[k], factor * static_cast<double>(row.values[k]));
    }
    std::sort(entries.begin(), entries.end());
    for (Index k = 0; k < entries.size(); ++k) {
      const bool last = k + 1 == entries.size() || entries[k + 1].first != entries[k].first;
      if (!last) entries[k + 1].second += entries[k].second;
      if (last) sparse.add(entries[k].first, static_cast<T>(entries[k].second));
    }
    sparse.end_row();
  };
  for (Index i = 0; i < x.rows(); ++i) add_sum({{i, 1}});
  for (const int anchor : anchors) {
    checkpoint();
    const list<int>& close = neighbours[count_below(distinct, anchor)];
    const bool leaps = random.uniform() < share_of_leaps;
    const auto any = [&](bool anywhere) -> Index {
      return anywhere ? random.below(x.rows()) : close[random.below(close.size())];
    };
    const double along = 0.75 * random.uniform() - 0.25;
    const double aside = (leaps ? 1 : 0.5) * random.uniform();
    add_sum({{anchor, 1 - along}, {any(false), along}, {any(leaps), aside}, {any(leaps), -aside}});
  }
  return x.is_sparse() ? sparse.finish(x.cols()) : samples<T>(std::move(dense));
}

}  // namespace rbfsvm::detail
