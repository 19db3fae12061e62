#pragma once

#include "problem.hpp"

// Trains and measures each kernel.

namespace compare {

struct measurement {
  double kernel_rmse = 0;
  double accuracy = 0;
  double agreement = 0;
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
  std::string skipped = {};  ///< the reason

  [[nodiscard]] std::string name() const {
    return degree > 0 ? sentence({kernel, ", degree ", degree}) : kernel;
  }

  [[nodiscard]] double mean(double measurement::*what) const {
    double sum = 0;
    for (const measurement& run : runs) sum += run.*what;
    return sum / static_cast<double>(runs.size());
  }

  /// The standard deviation over the seeds.
  [[nodiscard]] double spread(double measurement::*what) const {
    double sum = 0;
    for (const measurement& run : runs) sum += std::pow(run.*what - mean(what), 2);
    return runs.size() > 1 ? std::sqrt(sum / static_cast<double>(runs.size() - 1)) : 0;
  }
};

class experiment {
 public:
  experiment(const problem& data, const settings& given) : data_(data), given_(given) {}

  std::vector<candidate> run() {
    run_exact();
    const auto& x = data_.train.x;
    for (const int degree : x.cols() <= 4 ? std::vector{1, 2, 4, 8, 12} : std::vector{1, 2, 3, 4}) {
      const rbfsvm::taylor_kernel map(data_.exact, x, {.degree = degree});
      try_map({"taylor", map.features(), degree}, 1,
              [&](std::uint64_t) { return rbfsvm::taylor_kernel(data_.exact, x, {.degree = degree}); });
    }
    for (const Index size : {16, 64, 256, 1024}) {
      try_map({"fourier", size}, given_.seeds, [&](std::uint64_t seed) {
        return rbfsvm::fourier_kernel(data_.exact, x, {.features = size, .seed = seed});
      });
    }
    for (const Index size : {16, 64, 256, 1024}) {
      candidate next{"nystroem", size};
      if (const candidate& last = results_.back(); last.kernel == next.kernel && 5 * last.features < size) {
        next.skipped = sentence({last.features, " landmarks already span these rows"});
      }
      try_map(next, given_.seeds, [&](std::uint64_t seed) {
        return rbfsvm::nystroem_kernel(data_.exact, x, {.features = size, .seed = seed});
      });
    }
    return results_;
  }

 private:
  void run_exact() {
    table rows = data_.train;
    if (rows.x.rows() > given_.exact_rows) {
      rows = sample_of(rows, given_.exact_rows);
      std::cout << "The exact kernel is trained on a subsample of " << rows.x.rows()
                << " rows (--exact-rows).\n";
    }
    candidate exact{"exact"};
    measure(exact, "exact", rows, HUGE_VAL, [&] { return data_.exact; });
    results_.push_back(exact);
  }

  /// A size that fails or runs out of time is skipped, and so are the larger ones of its kind.
  template <class Make>
  void try_map(candidate next, int seeds, const Make& make) {
    const candidate& last = results_.back();
    if (last.kernel == next.kernel && !last.skipped.empty()) next.skipped = last.skipped;
    const std::string title = sentence({next.name(), ", ", next.features, " features"});
    try {
      for (int seed = 0; seed < seeds && next.skipped.empty(); ++seed) {
        measure(next, title, data_.train, given_.seconds,
                [&] { return make(static_cast<std::uint64_t>(seed)); });
      }
    } catch (const std::invalid_argument& error) {
      next.skipped = error.what();
    } catch (const rbfsvm::convergence_error& error) {
      next.skipped = error.what();
    }
    results_.push_back(std::move(next));
  }

  template <class Make>
  void measure(candidate& result, const std::string& title, const table& rows, double seconds,
               const Make& make) {
    if (result.runs.empty() && isatty(STDERR_FILENO) == 0) std::cerr << "training " << title << '\n';
    support::progress_bar bar(title);
    auto start = std::chrono::steady_clock::now();
    const auto lap = [&] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                           std::exchange(start, std::chrono::steady_clock::now()))
          .count();
    };
    const auto kernel = make();
    const auto fit =
        rbfsvm::train_svc(kernel, rows.x, rows.y,
                          {.c = given_.c,
                           .progress = [&](const rbfsvm::training_progress& now) { bar.show(now.fraction); },
                           .time_limit_seconds = seconds});
    measurement run{.train_seconds = lap()};
    if (!fit.report.converged()) {
      result.skipped = sentence({"training takes more than ", seconds, " seconds (--seconds)"});
      return;
    }
    const Eigen::VectorXd predicted = fit.model.predict(data_.test.x);
    run.predict_seconds = lap();
    if (results_.empty()) exact_predictions_ = predicted;
    run.accuracy = rbfsvm::metrics::accuracy()(data_.test.y, predicted);
    run.agreement = rbfsvm::metrics::accuracy()(exact_predictions_, predicted);
    run.kernel_rmse = rbfsvm::approximation_error(kernel, data_.exact, data_.train.x).rms;
    run.model_bytes = static_cast<double>(fit.model.bytes());
    result.runs.push_back(run);
    if (!result.model.empty()) return;
    result.model = fit.model;
    if constexpr (requires { kernel.features(); }) result.features = kernel.features();
  }

  const problem& data_;
  const settings& given_;
  std::vector<candidate> results_;
  Eigen::VectorXd exact_predictions_;
};

}  // namespace compare
