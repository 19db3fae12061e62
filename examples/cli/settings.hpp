#pragma once

// What the commands are asked to do.

#include "../support/output.hpp"
#include "../support/summary.hpp"

namespace cli {

using Eigen::Index;
using support::refuse_if;
using support::sentence;
using model = rbfsvm::model<double>;
using fit_result = rbfsvm::fit_result<double>;
using samples = rbfsvm::samples<double>;

using table = support::table<double>;
using rbfsvm::kernel_kind;

inline constexpr std::array type_names{"svc", "nu-svc", "one-class", "svr", "nu-svr", "ridge"};
inline constexpr std::array kernel_names{"linear",      "polynomial", "rbf",   "sigmoid",
                                         "precomputed", "matern",     "custom"};

/// What to train. The defaults are svm-train's.
struct recipe {
  rbfsvm::svm_type type = rbfsvm::svm_type::svc;
  kernel_kind kernel = kernel_kind::rbf;
  int degree = 3;
  double coef0 = 0;
  double smoothness = 1.5;
  bool no_bias = false;
  rbfsvm::grid_point point{.gamma = 0};
  std::optional<double> tolerance;
  double memory_mib = 1024;
  std::map<double, double> class_weights;
  bool balanced = false;
  std::string scale = "none";
  std::optional<int> taylor;
  std::optional<Index> fourier;
  std::optional<Index> nystroem;
  std::optional<Index> reduced;
  std::uint64_t seed = 0;
  std::function<void(const rbfsvm::training_progress&)> progress;

  [[nodiscard]] bool is_radial() const { return kernel == kernel_kind::rbf || kernel == kernel_kind::matern; }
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
  bool names_type = false;
  bool names_cost = false;
  bool names_ridge_option = false;
  bool names_smoothness = false;
  std::optional<double> false_alarms;
  rbfsvm::grid_options grid{.c = {}, .gamma = {}, .epsilon = {}, .nu = {}};
  std::string metric;
  std::string plot;
  std::string table;
};

struct prediction_job {
  support::data_reader reader;
  std::string data;
  std::string model;
  std::string output;
  std::string range;
  int probability = 0;
  bool decision_values = false;
  bool confusion = false;
  bool csv = false;
  bool quiet = false;
  bool force = false;
};

struct reduction_job {
  support::data_reader reader;
  std::string data;
  std::string model;
  std::string output;
  rbfsvm::reduce_options options;
  bool quiet = false;
  bool force = false;
};

struct export_job {
  std::string name = "model";
  std::string model;
  std::string output;
  bool force = false;
};

struct loaded_model {
  model trained;
  std::optional<rbfsvm::scale_ranges> ranges = {};

  /// svm-scale may know more columns than the model, or fewer.
  [[nodiscard]] samples scaled(const samples& x) const {
    if (!ranges) return x;
    const samples rows = ranges->features.widened(x.cols()).transform(x);
    return rows.cols() > trained.dimension() ? samples(rows.sparse()) : rows;
  }
};

loaded_model open_model(const std::string& path, support::data_reader& reader, bool libsvm_data = false,
                        const std::string& range = "");

/// For a recipe that scales.
inline rbfsvm::scaler scaler_for(const recipe& how, const rbfsvm::column_summary& columns) {
  return how.scale == "standard" ? rbfsvm::scaler::standard(columns) : rbfsvm::scaler::min_max(columns);
}

fit_result fit(recipe how, const samples& x, const Eigen::VectorXd& y);
template <class Matrix>
fit_result fit_streamed(const recipe& how, const rbfsvm::row_source<Matrix>& rows);

/// A fold may be left with one class, which it then always predicts.
fit_result fit_fold(const recipe& how, const samples& x, const Eigen::VectorXd& y);

// The steps that `train` and `tune` share.
table load(training_job& job);
model calibrated(const training_job& job, const model& trained, const table& data);
void save(const training_job& job, const model& trained);

/// In either format.
bool is_model(std::string_view start);

void train(training_job& job);
void tune(training_job& job);
void predict(prediction_job& job);
void inspect(const std::string& path);
void reduce(reduction_job& job);
void export_to_c(const export_job& job);

}  // namespace cli
