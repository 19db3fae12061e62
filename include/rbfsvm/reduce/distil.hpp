#pragma once

// From a teacher to a small model: make examples, start the centres by k-means, descend, and assemble.

#include "../io/model_writer.hpp"
#include "network.hpp"
#include "teacher.hpp"

namespace rbfsvm::detail {

/// The columns in which centres may lie.
struct centre_layout {
  Index width = 0;
  list<int> columns = {};  ///< ascending
  origin mean = {};
  bool dense_points = true;

  /// All the columns of dense rows. Of sparse ones, up to `most` that are the most often used.
  template <class T>
  static centre_layout of(const samples<T>& rows, Index width, Index most) {
    list<column_total> totals = column_totals(rows);
    totals.erase_if([&](const column_total& total) { return total.column >= width; });
    centre_layout layout{.width = width, .mean = centre_of(rows, totals)};
    layout.dense_points = frame::suits_dense(frame::fill_per_row(totals, rows.rows(), layout.mean), width);
    std::stable_sort(totals.begin(), totals.end(),
                     [](const column_total& a, const column_total& b) { return a.nonzeros > b.nonzeros; });
    totals.resize(std::min(totals.size(), std::max(most, layout.mean.columns.size())));
    for (const column_total& total : totals) layout.columns.push_back(total.column);
    sort_distinct(layout.columns);
    if (layout.dense_points) layout.columns = indices(width);
    return layout;
  }

  [[nodiscard]] frame scaled(double scale) const {
    return dense_points ? frame(width, true, mean, scale) : frame::on_columns(columns, width, mean, scale);
  }

  /// `values` has a column for each of `columns`. The result is in the smaller storage.
  template <class T>
  [[nodiscard]] samples<T> centres(const dense_matrix<double>& values) const {
    sparse_builder<T> rows;
    for (Index j = 0; j < values.rows(); ++j) {
      for (Index k = 0; k < columns.size(); ++k) rows.add(columns[k], static_cast<T>(values(j, k)));
      rows.end_row();
    }
    return in_storage(rows.finish(width), bytes_of<T>(width - columns.size()) > bytes_of<int>(columns.size()),
                      width);
  }
};

/// `like` with this network for its function. The weights are rounded to float, unless they are out of its
/// range.
template <class T>
model_parts<T> with_network(model_parts<T> like, double gamma, const samples<T>& centres,
                            dense_matrix<double> weights, list<double> biases, double unit) {
  if (unit > 1e-20 && unit < 1e20) weights = weights.cast<float>().cast<double>();
  like.by_class = weights.cols() > 1 && is_classifier(like.type);
  like.function = make_expansion(erase_kernel<dense_matrix<T>>(rbf_kernel<double>::from_gamma(gamma)),
                                 centres, samples<double>(std::move(weights)), score_allowance * unit);
  like.biases = std::move(biases);
  like.support_indices = {};
  like.probabilities.as_libsvm = false;
  auto& sigmoids = like.probabilities.sigmoids;
  if (!sigmoids.empty()) sigmoids = {{1, 0}};
  return like;
}

/// The examples of one teacher, from which networks of any size can be taught.
template <class T>
class distiller {
 public:
  /// `effort` is a share of the usual work, which is that of scoring the rows twenty times: a few exact fits.
  distiller(const model_parts<T>& original, const samples<T>& rows, const centre_layout& layout,
            double effort, double memory_bytes, std::uint64_t seed)
      : teacher_(original, rows), layout_(layout), effort_(effort), seed_(seed), given_rows_(rows.rows()) {
    const double depth = static_cast<double>(rows.stored()) / static_cast<double>(rows.rows());
    terms_ = static_cast<double>(original.function->expansion() != nullptr
                                     ? original.function->expansion()->support().rows()
                                     : original.function->description().features);
    const double teacher_work = terms_ * (depth + 20);
    work_ = effort * std::max(least_work, 20 * static_cast<double>(rows.rows()) * teacher_work);
    const double row_bytes =
        depth * (rows.is_sparse() ? 4 * 40 : 12) + 16 * static_cast<double>(teacher_.outputs()) + 64;
    const double wanted = std::clamp(16 * static_cast<double>(rows.rows()), 8192.0, 5e5);
    // The values of all the rows are numbered by int.
    const double row_values =
        layout.dense_points ? std::max(static_cast<double>(layout.width), 4 * depth) : 8 * depth;
    const double room = max_index / (row_values + 1) - static_cast<double>(rows.rows()) - 1;
    if (room < 0)
      fail({"x has ", rows.stored(),
            " values, which is too many to reduce a model on; pass a sample of its rows"});
    const double made_up =
        std::min({wanted, 0.7 * work_ / (teacher_work + 1), memory_bytes / row_bytes, room});
    random_source random(seed);
    const dense_matrix<float> known = teacher_.targets(rows);
    pool_ = with_made_up_rows(
        rows, draw_anchors(known, learns_boundary(), static_cast<Index>(made_up) + 1, random), random);
    data_ = {.slot_count = layout.columns.size(),
             .targets = dense_matrix<float>(pool_.rows(), known.cols()),
             .are_probabilities = learns_boundary()};
    data_.targets << known, teacher_.targets(pool_.middle_rows(given_rows_, pool_.rows() - given_rows_));
  }

  [[nodiscard]] const samples<T>& pool() const { return pool_; }

  /// A model on scaled rows. `progress` is told the share of the steps that are done.
  model_parts<T> teach(Index count, function_ref<void(double)> progress) {
    random_source random(seed_ + 1);
    const samples<T> some =
        pool_.select(random.choose(std::min(pool_.rows(), 16 * count + 256), pool_.rows()));
    const samples<T> start = k_means<double>(some, some.middle_rows(0, std::min(count, some.rows())));
    const double scale = 1 / first_width(start, some);
    const frame view = layout_.scaled(scale);
    data_.points = {};
    data_.points = point_set<float>(view, pool_);
    // Far from every centre only the bias is left, and a one-class model must call that novel.
    const double far_score = std::clamp(teacher_.parts().biases[0] / teacher_.gain(), -8.0, -1.0);
    network student(data_, point_set<float>(view, start),
                    teacher_.parts().type == svm_type::one_class ? std::optional(far_score) : std::nullopt);
    const double passes = static_cast<double>(pool_.rows()) / network::batch_size;
    const double enough = effort_ * std::max(std::min(60 * passes, 25'000.0), 10 * passes);
    // The work suits a twentieth of the teacher's size. A larger network gets more, or it would learn less.
    const double more = std::sqrt(std::clamp(times(20, count) / terms_, 1.0, 20.0));
    const auto steps = static_cast<Index>(std::max(std::min(enough, more * work_ / student.work()), 500.0));
    list<int> batch(network::batch_size);
    for (Index step = 1; step <= steps; ++step) {
      // A quarter of each batch is kept for the given rows, however many were made up.
      for (Index k = 0; k < batch.size(); ++k)
        batch[k] = static_cast<int>(random.below(k % 4 == 0 ? given_rows_ : pool_.rows()));
      const double done = static_cast<double>(step) / static_cast<double>(steps);
      student.step(batch, static_cast<float>(std::min(20 * done, 1 - done)));  // warm up, and cool down
      if (step % 64 == 0) progress(done);
    }
    return assemble(student, start.rows(), scale);
  }

 private:
  /// Multiply-adds that are worth spending however quick the teacher was to train: a few seconds.
  static constexpr double least_work = 5e11;

  [[nodiscard]] bool learns_boundary() const { return !is_regressor(teacher_.parts().type); }

  /// The distance at which a centre's activation has fallen by 30%, so that it is about a half on its own
  /// rows.
  [[nodiscard]] double first_width(const samples<T>& centres, const samples<T>& rows) const {
    const list<int> chosen = spread_over(rows.rows(), 64);
    list<double> squares(chosen.size(), HUGE_VAL);
    parallel_for(chosen.size(), heavy_work, [&](Index k) {
      for (Index j = 0; j < centres.rows(); ++j)
        squares[k] = std::min(squares[k], squared_distance(centres.row(j), rows.row(chosen[k])));
    });
    std::sort(squares.begin(), squares.end());
    const double usual = squares[squares.size() * 2 / 3];
    return std::sqrt(usual > 0 ? usual / 2 : 1 / teacher_.parts().function->description().gamma);
  }

  [[nodiscard]] model_parts<T> assemble(const network& student, Index count, double scale) const {
    dense_matrix<double> centres(count, data_.slot_count);
    dense_matrix<double> weights(count, teacher_.outputs());
    list<double> biases(teacher_.outputs());
    for (Index slot = 0; slot < data_.slot_count; ++slot) {
      const double mean = value_at(layout_.mean.row(), layout_.columns[slot]);
      for (Index j = 0; j < count; ++j) centres(j, slot) = mean + student.centre(j, slot) / scale;
    }
    for (Index k = 0; k < biases.size(); ++k) {
      biases[k] = teacher_.offset() + teacher_.gain() * student.bias(k);
      for (Index j = 0; j < count; ++j) weights(j, k) = teacher_.gain() * student.weight(j, k);
    }
    const double gamma = student.sharpness() * scale * scale * std::numbers::ln2 / 2;
    return with_network(teacher_.parts(), gamma, layout_.centres<T>(centres), weights, biases,
                        teacher_.unit());
  }

  teacher<T> teacher_;
  const centre_layout& layout_;
  double effort_;
  std::uint64_t seed_;
  Index given_rows_;
  double terms_ = 0;  ///< the teacher's support vectors or features
  double work_ = 0;
  samples<T> pool_;
  examples data_;
};

}  // namespace rbfsvm::detail
