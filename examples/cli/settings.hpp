#pragma once

// What the commands are asked to do.

#include "../support/data.hpp"
#include "../support/output.hpp"

namespace cli {

using Eigen::Index;
using support::refuse_if;
using support::sentence;
using model = rbfsvm::model<double>;
using fit_result = rbfsvm::fit_result<double>;
using samples = rbfsvm::samples<double>;

/// In the order of svm-train's -t.
enum class kernel_type { linear, polynomial, rbf, sigmoid, precomputed };

/// What to train. The defaults are svm-train's.
struct recipe {
  rbfsvm::svm_type type = rbfsvm::svm_type::svc;
  kernel_type kernel = kernel_type::rbf;
  int degree = 3;
  double coef0 = 0;
  rbfsvm::grid_point point{.gamma = 0};
  double tolerance = 1e-3;
  double memory_mib = 1024;
  std::map<double, double> class_weights;
  bool balanced = false;
  std::string scale = "none";
  std::optional<int> taylor;
  std::optional<Index> fourier;
  std::optional<Index> nystroem;
  std::uint64_t seed = 0;
  std::function<void(const rbfsvm::training_progress&)> progress;
};

/// The arguments of `train` and `tune`.
struct training_job {
  recipe how;
  support::data_reader reader;
  std::string data;
  std::string output;
  std::vector<std::string> weights;  ///< LABEL=WEIGHT
  std::string format = "rbfsvm";
  int probability = 0;
  int folds = 0;
  bool quiet = false;
  bool force = false;
  bool stream = false;
  rbfsvm::grid_options grid{.c = {}, .gamma = {}, .epsilon = {}, .nu = {}};
  std::string metric;
  std::string plot;
};

struct prediction_job {
  support::data_reader reader;
  std::string data;
  std::string model;
  std::string output;
  std::string range;
  int probability = 0;
  bool quiet = false;
  bool force = false;
};

fit_result fit(recipe how, const samples& x, const Eigen::VectorXd& y);
template <class Matrix>
fit_result fit_streamed(const recipe& how, const rbfsvm::row_source<Matrix>& rows);

/// In either format.
bool is_model(std::string_view start);

void train(training_job& job);
void tune(training_job& job);
void predict(prediction_job& job);

}  // namespace cli
