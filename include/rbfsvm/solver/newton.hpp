#pragma once

#include "decomposition.hpp"
#include "newton_system.hpp"

// The solver for explicit features, K = Z Z', in time linear in the rows: an augmented Lagrangian method with
// semismooth Newton steps.
//
// With weights w, a bias for each group and pulls u = -(Z w + bias + linear), the proposal for the values is
// clip(value + s u). Newton steps find the w and biases for which w = Z' proposal and the sums are right.
// Then the proposal becomes the value, and s grows. Only variables whose proposal is not clipped add
// curvature. Every step is a sum over rows, so the rows can be streamed, or spread over machines.

namespace rbfsvm::detail {

template <class Scalar>
class newton_solver {
 public:
  newton_solver(const problem& task, feature_rows<Scalar>& z, bool factorise, const resources& means, const collective& everyone)
      : task_(task), z_(z), means_(means), everyone_(everyone), system_(task, z, factorise, means.threads, everyone),
        v_(task.start), proposal_(v_.size()), size_(z.features() + max_groups),
        w_(Eigen::VectorXd::Zero(size_)), sum_(w_) {
    for (Index i = 0; i < v_.size(); ++i) totals_[v_.group_of(i)] += v_.value[i];
    everyone.sum(totals_.data(), max_groups);
  }

  solution solve() {
    static const double grow = knob("GROW", 3), s0 = knob("S0", 0.5), delta = knob("DELTA", 0.1), verbose = knob("V", 0);
    active_ = indices(v_.size());
    account(v_.value);
    w_.head(z_.features()) = summed().head(z_.features());
    refresh_pulls();
    double gap = everyone_.combined(measure(v_)).gap();
    double range = 0;
    for (Index i = 0; i < v_.size(); ++i) range += v_.upper[i] - v_.lower[i];
    s_ = 2 * s0 * everyone_.total(range) / everyone_.total(static_cast<double>(v_.size())) / gap;
    for (int round = 0; gap > task_.tolerance && proceed(gap); ++round) {
      if (round == max_rounds) fail_to_converge(gap, task_.tolerance, "Newton's method has taken too many steps");
      const bool exact = find_weights(delta);
      if (verbose) std::printf("round %d s %g steps %ld curved %ld active %ld gap %g t %.3f\n", round, s_, steps_, curved_count_, active_.size(), gap, means_.watch.seconds());
      v_.value = proposal_;
      if (exact) {
        w_.head(z_.features()) = summed().head(z_.features());
        refresh_pulls();
      }
      gap = everyone_.combined(measure(v_)).gap();
      if (!exact) gap = std::max(gap, 2 * task_.tolerance);
      s_ *= grow;
    }
    for (Index i = 0; i < v_.size(); ++i) v_.pull[i] += bias(w_, i);
    solution result = conclude(task_, v_, everyone_);
    result.weights = w_.head(z_.features());
    result.iterations = steps_;
    result.evaluations = evaluations_ + system_.evaluations();
    return result;
  }

 private:
  static constexpr int max_rounds = 60;

  bool proceed(double gap) {
    means_.watch.proceed(gap, task_.tolerance);
    const double status = everyone_.most(static_cast<double>(means_.watch.status()));
    if (status != 0) means_.watch.abandon(static_cast<training_status>(static_cast<int>(status)));
    return status == 0;
  }

  [[nodiscard]] double bias(const Eigen::VectorXd& w, Index i) const { return w[size_ - max_groups + v_.group_of(i)]; }
  [[nodiscard]] double clipped(Index i, double pull) const { return std::clamp(v_.value[i] + s_ * pull, v_.lower[i], v_.upper[i]); }

  [[nodiscard]] Eigen::VectorXd summed() const {
    Eigen::VectorXd all = sum_;
    everyone_.sum(all.data(), size_);
    return all;
  }

  /// Z w + bias for the active variables.
  list<double> scores(const Eigen::VectorXd& w) {
    list<double> result(active_.size());
    z_.multiply(gather(task_.rows, active_), w.data(), result.data(), means_.threads);
    for (Index k = 0; k < active_.size(); ++k) result[k] += bias(w, active_[k]);
    evaluations_ += active_.size();
    return result;
  }

  void refresh_pulls() {
    active_ = indices(v_.size());
    const list<double> all = scores(w_);
    for (Index i = 0; i < v_.size(); ++i) v_.pull[i] = task_.start.pull[i] - all[i];
  }

  /// Makes `wanted` the proposal of the active variables, and keeps sum_ = Z' proposal.
  void account(const list<double>& wanted) {
    list<int> rows;
    list<double> changes;
    for (Index k = 0; k < active_.size(); ++k) {
      const int i = active_[k];
      const double change = wanted[k] - std::exchange(proposal_[i], wanted[k]);
      if (change == 0) continue;
      rows.push_back(task_.rows[i]);
      changes.push_back(change);
      sum_[size_ - max_groups + v_.group_of(i)] += change;
    }
    z_.visit(rows, means_.threads, [&](slice<int> places, slice<row_view<Scalar>> z) {
      add_rows(sum_.data(), z_.features(), z, gather(changes, places).data(), means_.threads);
    });
    evaluations_ += rows.size();
  }

  bool find_weights(double delta) {
    for (int step = 0; step < 100; ++step) {
      list<double> wanted(active_.size());
      list<int> curved;
      double moved = 0;
      for (Index k = 0; k < active_.size(); ++k) {
        const int i = active_[k];
        wanted[k] = clipped(i, v_.pull[i]);
        if (v_.lower[i] < wanted[k] && wanted[k] < v_.upper[i]) curved.push_back(i);
        moved += (wanted[k] - v_.value[i]) * (wanted[k] - v_.value[i]);
      }
      account(wanted);
      Eigen::VectorXd downhill = summed();
      downhill.head(z_.features()) -= w_.head(z_.features());
      downhill.tail<max_groups>() -= totals_;
      curved_count_ = curved.size();
      std::swap(v_.value, proposal_);
      const double gap = everyone_.combined(measure(v_)).gap();
      std::swap(v_.value, proposal_);
      const bool last = gap < task_.tolerance * 0.9;
      if (last && downhill.head(z_.features()).norm() < task_.tolerance * 0.05 && downhill.tail<max_groups>().norm() < 1e-8) return true;
      system_.update(std::move(curved));
      const Eigen::VectorXd direction = system_.solve(s_, downhill);
      const double decrement = direction.dot(downhill);
      ++steps_;
      const list<double> q = scores(direction);
      const double t = line_search(direction, q, decrement);
      static const double verbose = knob("V", 0);
      if (verbose > 1) std::printf("   curved %ld dec %g moved %g t %g gap %g\n", curved_count_, decrement, moved / s_, t, gap);
      w_ += t * direction;
      for (Index k = 0; k < active_.size(); ++k) v_.pull[active_[k]] -= t * q[k];
      if (!last && decrement <= delta * everyone_.total(moved) / s_) {
        for (Index k = 0; k < active_.size(); ++k) wanted[k] = clipped(active_[k], v_.pull[active_[k]]);
        account(wanted);
        return false;
      }
    }
    return false;
  }

  double line_search(const Eigen::VectorXd& direction, const list<double>& q, double decrement) const {
    const double stiffness = direction.head(z_.features()).squaredNorm();
    const auto slope = [&](double t) {
      double sum = 0;
      for (Index k = 0; k < active_.size(); ++k) {
        const int i = active_[k];
        sum += q[k] * (proposal_[i] - clipped(i, v_.pull[i] - t * q[k]));
      }
      return t * stiffness + everyone_.total(sum) - decrement;
    };
    double low = 0;
    double low_slope = -decrement;
    double high = 1;
    double high_slope = slope(1);
    for (int k = 0; k < 40 && high_slope < -0.01 * decrement; ++k) {
      low = high;
      low_slope = high_slope;
      high_slope = slope(high *= 2);
    }
    double t = high;
    double t_slope = high_slope;
    for (int k = 0; k < 60 && std::abs(t_slope) > 0.01 * decrement; ++k) {
      t = k % 2 == 0 ? low + (high - low) * low_slope / (low_slope - high_slope) : (low + high) / 2;
      t_slope = slope(t);
      (t_slope < 0 ? low : high) = t;
      (t_slope < 0 ? low_slope : high_slope) = t_slope;
    }
    return t;
  }

  const problem& task_;
  feature_rows<Scalar>& z_;
  const resources& means_;
  const collective& everyone_;
  newton_system<Scalar> system_;
  variables v_;
  list<double> proposal_;
  list<int> active_;
  Index size_;
  Eigen::VectorXd w_;    ///< the weights, then the biases
  Eigen::VectorXd sum_;  ///< over this machine's rows
  Eigen::Vector2d totals_ = Eigen::Vector2d::Zero();
  double s_ = 1;
  Index steps_ = 0;
  Index curved_count_ = 0;
  Index evaluations_ = 0;
};

template <class Scalar>
solution solve_by_newton(const problem& task, feature_rows<Scalar>& z, bool factorise, const resources& means, const collective& everyone) {
 return newton_solver<Scalar>(task, z, factorise, means, everyone).solve();
}

}  // namespace rbfsvm::detail
