#pragma once

// A small RBF network in place of a large RBF model.

#include "distil.hpp"
#include "recalibrate.hpp"
#include "trial.hpp"

namespace rbfsvm {

/// The first three are limits, and any may be combined. With none, the loss may be 0.5, or 2 for a regressor.
struct reduce_options {
  std::optional<Index> centres = {};
  /// In points of accuracy, or in percent of a regressor's mean squared error.
  std::optional<double> max_loss = {};
  /// Of the saved file.
  std::optional<std::int64_t> max_bytes = {};
  std::uint64_t seed = 0;
  /// For made-up rows, beyond a few copies of the input.
  double memory_mib = 1024;
  int threads = 0;
  /// Told a rough share of the work that is done.
  std::function<void(double)> progress = {};
  stop_signal stop = {};
};

struct reduce_report {
  Index centres = 0;       ///< or the original's support vectors
  std::int64_t bytes = 0;  ///< of the saved file
  std::int64_t original_bytes = 0;
  /// The share of equal predictions, or a regressor's RMS difference.
  double agreement = 0;
  /// The accuracy, or the RMSE. A one-class model is scored against the original's answers.
  double score = 0;
  double original_score = 0;
  /// The three above are from a trial on this many held-out rows, or if it is 0, from all the given rows.
  Index held_out_rows = 0;
  /// False if the model is the original, because nothing smaller would do, or after a cancellation.
  bool reduced = false;
  /// False if the loss could not be kept to within the size.
  bool budget_met = true;
  bool cancelled = false;
};

template <real T, class Label = double>
struct reduce_result {
  rbfsvm::model<T, Label> model;
  reduce_report report;
};

namespace detail {

template <class T>
class reduction {
 public:
  reduction(const model_parts<T>& original, const samples<T>& x, const list<double>& y,
            const reduce_options& options)
      : original_(original),
        unscaled_(original),
        options_(options),
        rows_(original.scaling ? access::scale_rows(*original.scaling, x) : x),
        y_(y) {
    unscaled_.scaling.reset();
    report_.centres =
        original.function->expansion() != nullptr ? original.function->expansion()->support().rows() : 0;
    report_.bytes = report_.original_bytes = std::ssize(write_model(original));
    original_fits_ = report_.bytes <= options.max_bytes.value_or(report_.bytes) &&
                     (!options.centres || (report_.centres > 0 && report_.centres <= *options.centres));
  }

  reduce_result<T> run() {
    const auto stopped = [&] { return options_.stop.stop_requested(); };
    const function_ref<bool()> overdue = stopped;
    const scoped watching(context.overdue, options_.stop.stop_possible() ? &overdue : context.overdue);
    model_parts<T> result = original_;
    report_.cancelled = !unless_interrupted([&] {
      const Index count = choose_count();
      if (count > 0) result = teach(count);
      if (report_.held_out_rows == 0) measure(result);
    });
    if (report_.cancelled) {
      report_.budget_met = false;
      return {model_from(original_), report_};
    }
    report_.reduced = result.function != original_.function;
    report_.centres = report_.reduced ? result.function->expansion()->support().rows() : report_.centres;
    report_.bytes = std::ssize(write_model(result));
    if (options_.progress) options_.progress(1);
    return {model_from(std::move(result)), report_};
  }

 private:
  /// Trials get this share of the work of the last network, so that one is usually better than its trial.
  static constexpr double trial_effort = 0.25;

  /// The centres to learn, or 0 to keep the original.
  Index choose_count() {
    const bool sized = options_.centres || options_.max_bytes;
    if (original_.classes.size() == 1 || (sized && original_fits_ && !options_.max_loss)) return 0;
    const Index most = most_centres();
    if (most == 0 && !original_fits_) {
      if (options_.max_bytes && *options_.max_bytes < file_size(1))
        fail({"max_bytes is ", *options_.max_bytes, ", but the smallest such model takes ",
              std::min(file_size(1), report_.bytes)});
      report_.budget_met = false;
    }
    if (most == 0 || (sized && !options_.max_loss)) return most;
    return search(most, options_.max_loss.value_or(is_regressor(original_.type) ? 2 : 0.5));
  }

  [[nodiscard]] tally file_size(Index count) const {
    const Index outputs = class_outputs(original_);
    const samples<T> centres = layout_.centres<T>(dense_matrix<double>::Ones(count, layout_.columns.size()));
    return std::ssize(
        write_model(with_network(original_, 1, centres, dense_matrix<double>::Constant(count, outputs, 0.1),
                                 list<double>(outputs), unit_)));
  }

  /// Also settles the layout. Wide rows give up their rarest columns if a few centres would not fit
  /// otherwise.
  Index most_centres() {
    const tally room = std::min(report_.bytes - 1, options_.max_bytes.value_or(report_.bytes));
    const tally few = std::min<Index>(options_.centres.value_or(8), 8);
    layout_ = centre_layout::of(
        rows_, original_.dimension,
        static_cast<Index>(std::clamp<tally>(room / few / tally{sizeof(T) + sizeof(int)}, 1, 1 << 17)));
    if (layout_.columns.empty()) return 0;
    const tally each = file_size(2) - file_size(1);
    // Each centre needs rows to learn from, and room for four floats in each slot while it does.
    const auto trainable = static_cast<tally>(std::min(options_.memory_mib, 1e9) * mebibyte / 16) /
                               (layout_.columns.size() + network::batch_size) +
                           1;
    return static_cast<Index>(
        std::max<tally>(std::min<tally>({(room - file_size(1) + each) / each,
                                         options_.centres.value_or(rows_.rows()), trainable}),
                        0));
  }

  /// Bisects, on a scale of ratios, for the fewest centres within the loss.
  Index search(Index most, double max_loss) {
    const trial<T> test(unscaled_, rows_, y_, options_.memory_mib, options_.seed, options_.stop);
    distiller<T> school(test.reference(), test.rows(), layout_, trial_effort, options_.memory_mib * mebibyte,
                        options_.seed);
    report_.held_out_rows = test.truth().size();
    // A model that saves less than half is not worth any loss, unless a size calls for it.
    if (original_fits_) most = std::max<Index>(most / 2, 1);
    Index failed = 0;
    Index passed = 0;
    for (Index count = std::max<Index>(most / 16, 1); count > failed && count != passed;) {
      const list<double> predicted =
          test.predictions(school.teach(count, [&](double share) { tell(share / 12); }));
      done_ = std::min(done_ + 1.0 / 12, 0.5);
      // The many small sizes must pass by a margin, or the search would end at one that was lucky.
      const bool passes = test.loss(predicted, 8 * count < most) <= max_loss;
      if (passes || passed == 0) compare(test.truth(), test.expected(), predicted);
      (passes ? passed : failed) = count;
      if (passed > 0 && 2 * passed <= 3 * failed + 2) break;
      count = passed == 0   ? std::min(4 * count, most)
              : failed == 0 ? std::max<Index>(count / 4, 1)
                            : static_cast<Index>(std::ceil(std::sqrt(times(failed, passed))));
    }
    if (passed > 0) return passed;
    report_.budget_met = original_fits_;
    if (original_fits_) compare(test.truth(), test.expected(), test.expected());
    return original_fits_ ? 0 : most;
  }

  model_parts<T> teach(Index count) {
    distiller<T> school(unscaled_, rows_, layout_, 1, options_.memory_mib * mebibyte, options_.seed);
    model_parts<T> student = school.teach(count, [&](double share) { tell(share * (1 - done_)); });
    const samples<T>& among = original_.type == svm_type::one_class ? rows_ : school.pool();
    student.probabilities =
        matching_calibration(unscaled_, student, among.select(spread_over(among.rows(), 4096)), unit_);
    student.scaling = original_.scaling;
    check_parts(student);
    return student;
  }

  void measure(model_parts<T> result) {
    result.scaling.reset();
    compare(y_, to_numbers(model_from(unscaled_).predict(rows_), "a prediction"),
            to_numbers(model_from(result).predict(rows_), "a prediction"));
  }

  void compare(const list<double>& truth, const list<double>& expected, const list<double>& predicted) {
    const metric usual = is_regressor(original_.type) ? metrics::rmse() : metrics::accuracy();
    report_.agreement = usual(expected, predicted);
    report_.score = usual(truth, predicted);
    report_.original_score = usual(truth, expected);
  }

  void tell(double more) {
    if (options_.progress && done_ + more > told_) options_.progress(told_ = done_ + more);
  }

  const model_parts<T>& original_;
  model_parts<T> unscaled_;  ///< the same, for rows that are scaled already
  const reduce_options& options_;
  samples<T> rows_;
  const list<double>& y_;
  bool original_fits_ = true;
  double unit_ = teacher<T>(original_, rows_).unit();
  centre_layout layout_;
  reduce_report report_;
  double done_ = 0;
  double told_ = 0;
};

template <class T>
reduce_result<T> reduce_model(const model_parts<T>& original, const samples<T>& x, list<double> y,
                              const reduce_options& options) {
  if (original.function->description().kind != kernel_kind::rbf)
    fail({"only a model on the RBF kernel, or on an approximation of it, can be reduced"});
  if (original.has_many_targets()) fail({"only a model with one target can be reduced"});
  if (options.centres) require_range("centres", *options.centres, 1, max_index);
  if (options.max_bytes) require_positive("max_bytes", static_cast<double>(*options.max_bytes));
  if (options.max_loss && require_finite("max_loss", *options.max_loss) < 0)
    fail({"max_loss must not be negative, but is ", *options.max_loss});
  require_positive("memory_mib", options.memory_mib);
  if (x.rows() < 2)
    fail({"x has ", x.rows(), " rows; give those that the model was trained on, or many like them"});
  original.check_sample_width(x.is_sparse(), x.cols(), "x");
  if (original.type == svm_type::one_class) y = to_numbers(model_from(original).predict(x), "a prediction");
  if (y.empty()) fail({"only a one-class model can be reduced without y"});
  for (Index i = 0; i < y.size() && is_classifier(original.type); ++i) {
    if (!std::binary_search(original.classes.begin(), original.classes.end(), y[i]))
      fail({"y has a label in row ", i, " that is none of the model's classes"});
  }
  return reduction<T>(original, x, y, options).run();
}

}  // namespace detail

/// An RBF network with few centres that predicts as `original` does. The centres are learned, from the rows x
/// and from the original's answers; y only measures the result. It is never larger than the original.
template <real T, class Label, sample_matrix X, label_range Y>
reduce_result<T, Label> reduce(const model<T, Label>& original, const X& x, const Y& y,
                               const reduce_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const auto& parts = detail::access::parts(original);
  const auto rows = detail::checked_samples<T>(x);
  const auto found =
      detail::reduce_model(parts, rows, detail::to_labels(y, rows.rows(), parts.source.label_names), options);
  return {model<T, Label>(found.model), found.report};
}

/// For a one-class model.
template <real T, class Label, sample_matrix X>
reduce_result<T, Label> reduce(const model<T, Label>& original, const X& x,
                               const reduce_options& options = {}) {
  const detail::thread_limit limit(options.threads);
  const auto found =
      detail::reduce_model(detail::access::parts(original), detail::checked_samples<T>(x), {}, options);
  return {model<T, Label>(found.model), found.report};
}

}  // namespace rbfsvm
