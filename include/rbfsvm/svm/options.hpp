#pragma once

// What the training functions take and return.

#include <limits>
#include <map>
#include <memory>

#include "../base/budget.hpp"
#include "../model/model.hpp"
#include "../solver/monitor.hpp"

namespace rbfsvm {

/// How a feature map is trained. Any other kernel takes the exact solver.
enum class training_route {
  automatic,  ///< whichever is expected to be faster
  exact,      ///< the exact solver on the map's kernel
  features,   ///< a solver on the features, in time linear in the rows
};

namespace detail {
struct dual_solution;
}

/// The coefficients of an earlier fit, from its report.
using warm_start_point = std::shared_ptr<const detail::dual_solution>;

/// The members that every fit has, and every SVM type, in their public order. They are macros because
/// designated initialisers cannot name the members of a base class.
#define RBFSVM_FIT_OPTIONS                                                                    \
  /** One for each row, or none. Weight 2 is the row repeated, and 0 is the row left out. */  \
  weight_vector sample_weights = {};                                                          \
  /** For kernel rows or features, beyond a few copies of the input. */                       \
  double memory_mib = 1024;                                                                   \
  /** 0 is OpenMP's default. */                                                               \
  int threads = 0;                                                                            \
  /** Called up to 20 times a second, from any training thread but never from two at once. */ \
  std::function<void(const training_progress&)> progress = {};                                \
  /** These two end training early with an unfinished model, which the report says. */        \
  stop_signal stop = {};                                                                      \
  double time_limit_seconds = std::numeric_limits<double>::infinity();                        \
  training_route route = training_route::automatic;
#define RBFSVM_TRAINING_OPTIONS                                        \
  /** The largest KKT violation that counts as converged. */           \
  double tolerance = 1e-3;                                             \
  RBFSVM_FIT_OPTIONS                                                   \
  /** `report.solution` of a fit of the same type on the same rows. */ \
  warm_start_point warm_start = {};

struct svc_options {
  double c = 1;
  RBFSVM_TRAINING_OPTIONS
  /// By label. They multiply the sample weights.
  std::map<double, double> class_weights = {};
  /// Multiplies each class's weight so that all classes weigh the same in total.
  bool balanced = false;
};

struct nu_svc_options {
  double nu = 0.5;
  RBFSVM_TRAINING_OPTIONS
  std::map<double, double> class_weights = {};
  bool balanced = false;
};

struct svr_options {
  double c = 1;
  double epsilon = 0.1;
  RBFSVM_TRAINING_OPTIONS
};

struct nu_svr_options {
  double c = 1;
  double nu = 0.5;
  RBFSVM_TRAINING_OPTIONS
};

struct one_class_options {
  double nu = 0.5;
  RBFSVM_TRAINING_OPTIONS
};

struct ridge_options {
  /// 0 interpolates.
  double lambda = 1;
  /// It is not penalised.
  bool bias = true;
  /// The largest relative residual that counts as converged.
  double tolerance = 1e-6;
  RBFSVM_FIT_OPTIONS
};

namespace detail {

struct common_options {
  RBFSVM_TRAINING_OPTIONS
  bool sums_to_zero = true;  ///< of the coefficients

  [[nodiscard]] double memory_bytes() const { return memory_mib * mebibyte; }
};

template <class Options>
common_options common_part(const Options& o) {
  require_positive("tolerance", o.tolerance);
  require_positive("memory_mib", o.memory_mib);
  if (!(o.time_limit_seconds >= 0))
    fail({"time_limit_seconds must not be negative, but is ", o.time_limit_seconds});
  common_options common{o.tolerance, o.sample_weights, o.memory_mib,         o.threads,
                        o.progress,  o.stop,           o.time_limit_seconds, o.route};
  if constexpr (requires { o.warm_start; }) common.warm_start = o.warm_start;
  common.sums_to_zero = !std::same_as<Options, one_class_options>;
  return common;
}

}  // namespace detail

#undef RBFSVM_TRAINING_OPTIONS
#undef RBFSVM_FIT_OPTIONS

/// Over several class pairs, `gap` is the largest and the other numbers are sums.
struct training_report {
  training_status status = training_status::converged;
  double gap = 0;                       ///< the largest KKT violation, in double
  double objective = 0;                 ///< of the dual problem, as LIBSVM prints it
  std::int64_t iterations = 0;          ///< SMO steps, or Newton steps
  std::int64_t kernel_evaluations = 0;  ///< kernel entries computed, or rows of features used
  double seconds = 0;
  training_route route = training_route::exact;
  warm_start_point solution = {};
  /// Of a ridge fit, which has no gap or objective: the relative residual of its equations, in double, and
  /// their lambda. That is above the option only if rounding called for it.
  double residual = 0;
  double lambda = 0;

  [[nodiscard]] bool converged() const { return status == training_status::converged; }
};

template <real T, class Label = double>
struct fit_result {
  rbfsvm::model<T, Label> model;
  training_report report;
};

/// A nu-SVC found no margin between these two classes.
struct margin_error : convergence_error {
  margin_error(const std::string& message, double first, double second)
      : convergence_error(message), labels{first, second} {}

  std::array<double, 2> labels;
};

}  // namespace rbfsvm
