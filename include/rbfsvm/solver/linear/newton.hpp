#pragma once

// The solver for explicit features, K = Z Z', in time linear in the rows: an augmented Lagrangian method with
// semismooth Newton steps.
//
// With weights w, a bias for each group, and the gradient u = p - Z w - bias, the proposal for the values is
// clip(value + s u). In a round, Newton steps find the w and biases for which w = Z' proposal and the groups'
// sums are right. Then the proposal becomes the value, and s grows. Only variables whose proposal is not
// clipped add curvature. Every step is a sum over rows, so the rows can be streamed, or spread over ranks.

#include "newton_system.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class newton_solver {
 public:
  newton_solver(const problem& task, feature_rows<Scalar>& z, const feature_shape& shape, monitor& progress,
                const cluster& ranks)
      : task_(task),
        z_(z),
        progress_(progress),
        ranks_(ranks),
        system_(task, z, shape, ranks),
        lower_(task.start.lower),
        upper_(task.start.upper),
        value_(task.start.value),
        gradient_(task.start.gradient),
        proposal_(value_.size()),
        active_(indices(value_.size())),
        features_(z.features()),
        w_(Eigen::VectorXd::Zero(features_ + max_groups)),
        sum_(w_),
        row_length_(shape.length) {
    for (Index i = 0; i < value_.size(); ++i) {
      totals_[task.start.group_of(i)] += value_[i];
      mean_range_ += upper_[i] - lower_[i];
    }
    ranks.sum(totals_.data(), max_groups);
    mean_range_ = ranks.total(mean_range_) / count_;
  }

  solution solve() {
    const bool whole = unless_interrupted([&] { run_rounds(); });
    solution result = conclusion();
    if (!whole) result.forget_measures();
    return result;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<double>::epsilon();
  static constexpr int max_rounds = 100;
  static constexpr int max_steps_in_round = 60;
  /// The gap of the proposal, and twice what the residual of w can add to it, stay within the tolerance.
  static constexpr double overshoot = 0.9;
  static constexpr double residual_share = 0.04;
  /// How far a group's sum may be off, in mean ranges: a little above what rounding leaves.
  static constexpr double sum_error = 1e-9;
  static constexpr double sum_error_of_variable = 1e-13;
  /// s doubles each round, until a tolerance in the gradient is this many ranges in the proposal.
  static constexpr double stiffest = 1e3;
  /// A gap that grows by this factor when all variables return shows that some were shrunk too early. s then
  /// falls back, but to no less than `least_growth` times its first value.
  static constexpr double surprise = 4;
  static constexpr double least_growth = 8;
  /// Rockafellar's rule: the error of a round need only be this small beside the move that it makes.
  static constexpr double round_error = 0.1;
  /// A step shorter than this shows that the sample of curved rows missed a direction.
  static constexpr double short_step = 0.4;
  /// The line search ends at this share of its first slope.
  static constexpr double flat_enough = 0.01;

  struct round_result {
    bool finished;     ///< the active variables have converged
    bool at_rounding;  ///< w is nearer to the answer than Z' value can come in double
    double movement;   ///< the root mean square of the change in their gradients
  };

  void run_rounds() {
    bool finished = true;  // w goes with the values
    if (ranks_.most(std::any_of(value_.begin(), value_.end(), [](double b) { return b != 0; })) > 0) {
      recount_weights();
      refresh_gradients();
    }
    double gap = gap_at(value_);
    const double first_s = s_ = mean_range_ / gap;
    for (int round = 0; (gap > task_.tolerance || !finished) && proceed(std::max(gap, task_.tolerance));
         ++round) {
      if (round == max_rounds)
        fail_to_converge(gap, task_.tolerance,
                         finished || gap > task_.tolerance ? "Newton's method has taken too many steps"
                                                           : "the weights do not settle");
      const round_result result = find_weights();
      finished = result.finished;
      for (const int i : active_) value_[i] = proposal_[i];
      const double earlier = gap_at(value_);
      if (finished && !result.at_rounding) recount_weights();
      if (finished || active_.size() < value_.size()) refresh_gradients();
      gap = gap_at(value_);
      const double reach = std::max(gap, finished ? 0 : 2 * task_.tolerance);
      const bool surprised = gap > surprise * std::max(earlier, task_.tolerance);
      if (surprised) caution_ *= 2;
      s_ = std::min(2 * s_, surprised ? std::max(surprise * mean_range_ / gap, least_growth * first_s)
                                      : stiffest * mean_range_ / task_.tolerance);
      if (reach > task_.tolerance) shrink(caution_ * std::max(result.movement, reach));
    }
  }

  bool proceed(double gap) {
    progress_.proceed(gap, task_.tolerance);
    return progress_.agree(ranks_);
  }

  [[nodiscard]] Index bias_of(Index i) const { return features_ + task_.start.group_of(i); }
  [[nodiscard]] double clipped(Index i, double gradient) const {
    return std::clamp(value_[i] + s_ * gradient, lower_[i], upper_[i]);
  }

  /// How far a variable's gradient can change before its proposal leaves its bound.
  [[nodiscard]] double slack(Index i) const {
    return std::max((lower_[i] - value_[i]) / s_ - gradient_[i], gradient_[i] - (upper_[i] - value_[i]) / s_);
  }

  [[nodiscard]] double gap_at(const list<double>& values) const {
    violations found;
    for (const int i : active_) {
      extremes& e = found.group[task_.start.group_of(i)];
      e.up = std::max(e.up, values[i] < upper_[i] ? gradient_[i] : -HUGE_VAL);
      e.low = std::min(e.low, values[i] > lower_[i] ? gradient_[i] : HUGE_VAL);
    }
    return found.across(ranks_).gap();
  }

  [[nodiscard]] Eigen::VectorXd summed() const {
    Eigen::VectorXd all = sum_;
    ranks_.sum(all.data(), all.size());
    return all;
  }

  /// Z w + bias for the active variables.
  list<double> scores(const Eigen::VectorXd& w) {
    list<double> result(active_.size());
    z_.multiply(gather(task_.rows, active_), w.data(), result.data());
    for (Index k = 0; k < active_.size(); ++k) result[k] += w[bias_of(active_[k])];
    evaluations_ += active_.size();
    return result;
  }

  /// Makes `wanted(i)` the proposal of each active variable, and keeps sum_ = Z' proposal.
  template <class Wanted>
  void propose(const Wanted& wanted, bool from_features = false) {
    list<int> rows;
    list<double> changes;
    for (const int i : active_) {
      const double before = std::exchange(proposal_[i], wanted(i));
      if (before == proposal_[i]) continue;
      rows.push_back(task_.rows[i]);
      sum_[bias_of(i)] += changes.push_back(proposal_[i] - before);
    }
    z_.add_to(sum_.data(), rows, changes, from_features);
    evaluations_ += rows.size();
  }

  /// Computes the weights afresh from the values, so that no rounding or shortcut lingers.
  void recount_weights() {
    active_ = indices(value_.size());
    std::fill(proposal_.begin(), proposal_.end(), 0.0);
    sum_.setZero();
    propose([&](int i) { return value_[i]; }, true);
    w_.head(features_) = summed().head(features_);
  }

  /// Follows every variable again.
  void refresh_gradients() {
    active_ = indices(value_.size());
    gradient_ = scores(w_);
    for (const int i : active_) gradient_[i] = task_.start.gradient[i] - gradient_[i];
  }

  /// Stops following the variables that are further than `margin` from moving.
  void shrink(double margin) {
    active_.erase_if([&](int i) { return slack(i) > margin && clipped(i, gradient_[i]) == value_[i]; });
  }

  /// Asks that the features of the curved rows be kept, then those of the rows nearest to being so.
  void prefer_nearest() {
    if (z_.capacity() == max_index) return;
    list<int> nearest = active_;
    if (nearest.size() > z_.capacity()) {
      list<float> urgency(value_.size());
      for (const int i : active_) urgency[i] = static_cast<float>(slack(i));
      system_.for_each_needed([&](int i) { urgency[i] = -HUGE_VALF; });
      std::nth_element(nearest.begin(), nearest.begin() + z_.capacity(), nearest.end(),
                       [&](int a, int b) { return std::pair(urgency[a], a) < std::pair(urgency[b], b); });
      nearest.resize(z_.capacity());
    }
    z_.prefer(gather(task_.rows, nearest));
  }

  /// One round of Newton steps, on the active variables.
  round_result find_weights() {
    const list<double> first_gradients = gather(gradient_, active_);
    bool finished = false;
    const double sum_slack = mean_range_ * (sum_error + sum_error_of_variable * count_);
    bool at_rounding = false;
    bool close_enough = false;
    for (int step = 0;; ++step) {
      list<int> curved;
      double moved = 0;
      double total = 0;
      for (const int i : active_) {
        const double wanted = clipped(i, gradient_[i]);
        if (lower_[i] < wanted && wanted < upper_[i]) curved.push_back(i);
        total += std::abs(wanted);
        moved += (wanted - value_[i]) * (wanted - value_[i]);
      }
      system_.choose(std::move(curved));
      prefer_nearest();
      propose([&](int i) { return clipped(i, gradient_[i]); });
      Eigen::VectorXd downhill = summed();
      downhill.head(features_) -= w_.head(features_);
      downhill.tail<max_groups>() -= totals_;
      // Once the proposal would do as the answer, its equations are solved to the end.
      const double gap = gap_at(proposal_);
      const bool last = gap < overshoot * task_.tolerance;
      const double enough = residual_share * task_.tolerance / row_length_;
      const double rounding =
          std::min(epsilon * row_length_ * ranks_.total(total), residual_share * task_.tolerance);
      at_rounding = rounding > enough;
      finished = last && downhill.head(features_).norm() < std::max(enough, rounding) &&
                 downhill.tail<max_groups>().norm() < sum_slack;
      if (finished || (close_enough && !last) || step == max_steps_in_round ||
          !proceed(std::max(gap, task_.tolerance)))
        break;

      const Eigen::VectorXd direction = system_.solve(s_, downhill, sum_slack / 2, last);
      const double promised = direction.dot(downhill);
      const list<double> change = scores(direction);
      const double length = line_search(change, direction.head(features_).squaredNorm(), promised);
      w_ += length * direction;
      for (Index k = 0; k < active_.size(); ++k) gradient_[active_[k]] -= length * change[k];

      close_enough = promised <= round_error * ranks_.total(moved) / s_;
      if (length < short_step) system_.sample_more();
      ++steps_;
    }
    double movement = 0;
    for (Index k = 0; k < active_.size(); ++k)
      movement += std::pow(gradient_[active_[k]] - first_gradients[k], 2);
    return {
        finished, at_rounding,
        std::sqrt(ranks_.total(movement) / std::max(ranks_.total(static_cast<double>(active_.size())), 1.0))};
  }

  /// About where the objective stops falling along a step. Its slope is piecewise linear and rises from
  /// -promised.
  [[nodiscard]] double line_search(const list<double>& change, double stiffness, double promised) const {
    const auto slope_at = [&](double t) {
      double sum = 0;
      for (Index k = 0; k < active_.size(); ++k)
        sum +=
            change[k] * (proposal_[active_[k]] - clipped(active_[k], gradient_[active_[k]] - t * change[k]));
      return t * stiffness + ranks_.total(sum) - promised;
    };
    std::array<double, 2> below{0, -promised};  // a length and the slope there
    std::array<double, 2> above{HUGE_VAL, 0};
    double t = 1;
    for (int k = 0; k < 100; ++k) {
      const double slope = slope_at(t);
      if (!(std::abs(slope) > flat_enough * promised) || !(promised > 0)) break;
      (slope < 0 ? below : above) = {t, slope};
      const double share = k % 2 == 0 ? below[1] / (below[1] - above[1]) : 0.5;  // the secant, then bisection
      t = std::isinf(above[0]) ? 2 * t : below[0] + share * (above[0] - below[0]);
    }
    return t;
  }

  solution conclusion() {
    for (Index i = 0; i < value_.size(); ++i) gradient_[i] += w_[bias_of(i)];
    proposal_ = list<double>();
    active_ = list<int>();
    solution result = conclude({lower_, upper_, std::move(value_), std::move(gradient_), task_.start.split},
                               task_.start.gradient, ranks_);
    // A fit that was stopped has better weights and biases than its values would give.
    if (progress_.stopped()) result.multiplier = {w_[features_], w_[features_ + 1]};
    result.weights = w_.head(features_);
    result.iterations = steps_;
    result.evaluations = evaluations_ + system_.evaluations();
    return result;
  }

  const problem& task_;
  feature_rows<Scalar>& z_;
  monitor& progress_;
  const cluster& ranks_;
  newton_system<Scalar> system_;
  const list<double>& lower_;
  const list<double>& upper_;
  list<double> value_;
  list<double> gradient_;  ///< up to date for the active variables
  list<double> proposal_;
  list<int> active_;
  Index features_;
  Eigen::VectorXd w_;    ///< the weights, then the biases
  Eigen::VectorXd sum_;  ///< of this rank's proposals times their rows, in the same layout
  Eigen::Vector2d totals_ = Eigen::Vector2d::Zero();
  double count_ = ranks_.total(static_cast<double>(value_.size()));
  double mean_range_ = 0;
  double row_length_;
  double s_ = 1;
  double caution_ = 3;  ///< the margin for shrinking, in gaps or movements of the last round
  Index steps_ = 0;
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
