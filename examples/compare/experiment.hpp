#pragma once

#include "problem.hpp"

// Trains and measures each kernel.

namespace compare {

struct measurement {
  double kernel_rmse = 0;
  double score = 0;  ///< by the chosen metric
  double standard_error = 0;
  double usual_score = 0;  ///< the accuracy, or the RMSE
  double agreement = 0;
  double operations = 0;  ///< in the prediction of one row
  double train_seconds = 0;
  double predict_seconds = 0;
  double model_bytes = 0;
};

/// One kernel at one size.
struct candidate {
  std::string kernel;
  Index features = 0;                  ///< 0 for the exact kernel
  int degree = 0;                      ///< Taylor's
  std::vector<measurement> runs = {};  ///< one for each seed
  rbfsvm::model<float> model = {};
  std::string skipped = {};         ///< the reason
  Index asked_features = features;  ///< Nystroem may give fewer

  [[nodiscard]] std::string name() const {
    return degree > 0 ? sentence({kernel, ", degree ", degree}) : kernel;
  }

  [[nodiscard]] std::string title() const {
    return features > 0 ? sentence({name(), ", ", features, kernel == "reduced" ? " centres" : " features"})
                        : name();
  }

  [[nodiscard]] double mean(double measurement::* what) const {
    double sum = 0;
    for (const measurement& run : runs) sum += run.*what;
    return sum / static_cast<double>(runs.size());
  }

  /// The standard deviation over the seeds.
  [[nodiscard]] double spread(double measurement::* what) const {
    double sum = 0;
    for (const measurement& run : runs) sum += std::pow(run.*what - mean(what), 2);
    return runs.size() > 1 ? std::sqrt(sum / static_cast<double>(runs.size() - 1)) : 0;
  }
};

/// About how many multiply-adds a model needs for one row like these. Unlike a time, it is the same in every
/// run.
inline double operations_of(const rbfsvm::model<float>& trained, const rbfsvm::samples<float>& x) {
  constexpr double function = 20;  // an exponential, or a sine and a cosine
  const double values = static_cast<double>(x.stored()) / static_cast<double>(x.rows());
  if (trained.has_support_vectors()) {
    const auto centres = static_cast<double>(trained.support_vectors().rows());
    const bool reduced =
        trained.kernel().map == rbfsvm::map_kind::none && trained.support_indices().size() == 0;
    const Index classes = trained.classes().size();
    return centres * (values + function) + (reduced && classes > 2
                                                ? centres * static_cast<double>(classes)
                                                : static_cast<double>(trained.coefficients().nonZeros()));
  }
  const rbfsvm::kernel_description kernel = trained.kernel();
  const auto outputs = static_cast<double>(trained.biases().size());
  if (kernel.map == rbfsvm::map_kind::fourier)
    return static_cast<double>(kernel.features) * ((values + function) / 2 + outputs);
  constexpr double monomial = 16;  // they are not vectorised
  double monomials = 1;
  for (int j = 1; j <= kernel.degree; ++j) monomials *= (values + j) / j;
  return monomials * (monomial + outputs);
}

class experiment {
 public:
  experiment(const problem& data, const settings& given) : data_(data), given_(given) {}

  /// The exact kernel comes first, and the baseline last.
  std::vector<candidate> run() {
    using rows = rbfsvm::samples<float>;
    const auto exact = data_.exact();
    const rows& first = data_.splits[0].train.x;
    if (first.rows() > given_.exact_rows)
      std::cout << "The exact kernel is trained on a subsample of " << given_.exact_rows
                << " rows (--exact-rows).\n";
    candidate reference{"exact"};
    measure_kernel(reference, 0, [&](const rows&, std::uint64_t) { return exact; });
    results_.push_back(reference);
    for (const int degree : first.cols() <= 4 ? std::vector{1, 2, 4, 8, 12} : std::vector{1, 2, 3, 4}) {
      const auto make = [&](const rows& x, std::uint64_t) {
        return rbfsvm::taylor_kernel(exact, x, {.degree = degree});
      };
      candidate next{"taylor", make(first, 0).features(), degree};
      if (next.features > (first.rows() > given_.exact_rows ? 5000 : 1'000'000))
        next.skipped = "it would be no cheaper than the exact kernel";
      try_map(next, 1, make);
    }
    for (const Index size : {16, 64, 256, 1024}) {
      try_map({"fourier", size}, given_.seeds, [&](const rows& x, std::uint64_t seed) {
        return rbfsvm::fourier_kernel(exact, x, {.features = size, .seed = seed});
      });
    }
    for (const Index size : {16, 64, 256, 1024}) {
      candidate next{"nystroem", size};
      if (const candidate& last = results_.back(); last.kernel == next.kernel && 5 * last.features < size)
        next.skipped = sentence({last.features, " landmarks already span these rows"});
      try_map(next, given_.seeds, [&](const rows& x, std::uint64_t seed) {
        return rbfsvm::nystroem_kernel(exact, x, {.features = size, .seed = seed});
      });
    }
    for (const Index size : {4, 16, 64, 256}) {
      if (2 * size > exact_models_[0].support_vectors().rows() ||
          (size == 4 && exact_models_[0].support_vectors().rows() >= 512))
        continue;
      candidate next{"reduced", size};
      measure(next, [&](const table& part, std::size_t split, support::progress_bar& bar) {
        return reduce(exact_models_[split], part, size, bar);
      });
      results_.push_back(next);
    }
    results_.push_back(baseline());
    return results_;
  }

 private:
  /// The predictions for the test rows of all splits, and what the metric takes in their place.
  struct answers {
    std::vector<double> predictions;
    std::vector<double> measured;
  };

  [[nodiscard]] measurement scored(const answers& given, measurement run) const {
    run.score = data_.metric(data_.truth, given.measured);
    run.standard_error = data_.metric.standard_error(data_.truth, given.measured);
    const rbfsvm::metric usual = support::metric_named("", data_.regression);
    run.usual_score = usual(data_.truth, given.predictions);
    run.agreement = usual(exact_predictions_, given.predictions);
    return run;
  }

  /// The commonest class, or the mean.
  [[nodiscard]] candidate baseline() const {
    answers all;
    for (const split& part : data_.splits) {
      const auto sizes = support::class_sizes(part.train.y);
      const auto commonest = std::max_element(
          sizes.begin(), sizes.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
      all.predictions.resize(all.predictions.size() + static_cast<std::size_t>(part.test.y.size()),
                             data_.regression ? part.train.y.mean() : commonest->first);
    }
    all.measured = data_.metric.on_scores ? std::vector<double>(all.predictions.size()) : all.predictions;
    return {.kernel = "baseline", .runs = {scored(all, {})}};
  }

  /// A size that fails or runs out of time is skipped, and so are the larger ones of its kind.
  template <class Make>
  void try_map(candidate next, int seeds, const Make& make) {
    const candidate& last = results_.back();
    if (last.kernel == next.kernel && !last.skipped.empty()) next.skipped = last.skipped;
    try {
      for (int k = 0; k < seeds && next.skipped.empty(); ++k)
        measure_kernel(next, given_.seed + static_cast<std::uint64_t>(k), make);
    } catch (const std::invalid_argument& error) {
      next.skipped = support::in_options(error.what());
    } catch (const rbfsvm::convergence_error& error) {
      next.skipped = support::in_options(error.what());
    }
    results_.push_back(std::move(next));
  }

  template <class Kernel>
  rbfsvm::fit_result<float> train(const Kernel& kernel, const table& rows, support::progress_bar& bar) const {
    const auto complete = [&](auto options) {
      options.tolerance = data_.tolerance;
      options.progress = [&](const rbfsvm::training_progress& now) { bar.show(now.fraction); };
      if (!results_.empty()) options.time_limit_seconds = given_.seconds;
      return options;
    };
    return data_.regression ? train_svr(kernel, rows.x, rows.y,
                                        complete(rbfsvm::svr_options{data_.point.c, data_.point.epsilon}))
                            : train_svc(kernel, rows.x, rows.y, complete(rbfsvm::svc_options{data_.point.c}));
  }

  /// Empty if the time ran out.
  [[nodiscard]] rbfsvm::model<float> reduce(const rbfsvm::model<float>& exact, const table& rows,
                                            Index centres, support::progress_bar& bar) const {
    const auto start = std::chrono::steady_clock::now();
    const auto result = rbfsvm::reduce(
        exact, rows.x, rows.y,
        {.centres = centres,
         .seed = given_.seed,
         .progress = [&](double share) { bar.show(share); },
         .stop =
             [&] {
               return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >
                      given_.seconds;
             }});
    return result.report.cancelled ? rbfsvm::model<float>() : result.model;
  }

  template <class Make>
  void measure_kernel(candidate& result, std::uint64_t seed, const Make& make) {
    measure(result, [&](const table& rows, std::size_t, support::progress_bar& bar) {
      const auto fit = train(make(rows.x, seed), rows, bar);
      return fit.report.converged() ? fit.model : rbfsvm::model<float>();
    });
    if (!result.skipped.empty()) return;
    const rbfsvm::samples<float>& x = data_.splits[0].train.x;
    result.runs.back().kernel_rmse = rbfsvm::approximation_error(make(x, seed), data_.exact(), x).rms;
    result.features = result.model.kernel().features;
  }

  /// Adds a run over all splits. Its times and sizes are those of one model.
  void measure(candidate& result, const std::function<rbfsvm::model<float>(const table&, std::size_t split,
                                                                           support::progress_bar&)>& fit) {
    if (result.runs.empty() && isatty(STDERR_FILENO) == 0) std::cerr << "training " << result.title() << '\n';
    support::progress_bar bar(result.title());
    const double share = 1 / static_cast<double>(data_.splits.size());
    measurement run;
    answers all;
    for (const split& part : data_.splits) {
      const table rows = results_.empty() && part.train.x.rows() > given_.exact_rows
                             ? sample_of(part.train, given_.exact_rows)
                             : part.train;
      auto start = std::chrono::steady_clock::now();
      const auto lap = [&] {
        const auto earlier = std::exchange(start, std::chrono::steady_clock::now());
        return std::chrono::duration<double>(start - earlier).count();
      };
      const rbfsvm::model<float> trained =
          fit(rows, static_cast<std::size_t>(&part - data_.splits.data()), bar);
      run.train_seconds += share * lap();
      if (trained.empty()) {
        result.skipped = sentence({"training takes more than ", given_.seconds, " seconds (--seconds)"});
        return;
      }
      const Eigen::VectorXd predicted = trained.predict(part.test.x);
      run.predict_seconds += share * lap();
      const Eigen::VectorXd measured =
          data_.metric.on_scores ? Eigen::VectorXd(trained.decision_values(part.test.x)) : predicted;
      all.predictions.insert(all.predictions.end(), predicted.begin(), predicted.end());
      all.measured.insert(all.measured.end(), measured.begin(), measured.end());
      run.model_bytes += share * static_cast<double>(trained.bytes());
      run.operations += share * operations_of(trained, rows.x);
      if (results_.empty()) exact_models_.push_back(trained);
      if (result.model.empty()) result.model = trained;
    }
    if (results_.empty()) exact_predictions_ = all.predictions;
    result.runs.push_back(scored(all, run));
  }

  const problem& data_;
  const settings& given_;
  std::vector<candidate> results_;
  std::vector<double> exact_predictions_;
  std::vector<rbfsvm::model<float>> exact_models_;  ///< of each split
};

}  // namespace compare
