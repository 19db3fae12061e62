#pragma once

// The linear equations of one Newton step, by Cholesky's factorisation or by conjugate gradients.

#include "../../base/random.hpp"
#include "../kkt.hpp"
#include "../monitor.hpp"
#include "feature_rows.hpp"

namespace rbfsvm::detail {

/// Whether Newton's equations are factorised. With many or sparse features, conjugate gradients are cheaper.
inline bool suits_factorisation(Index features, double fill, double memory_bytes) {
  const auto size = static_cast<double>(features);
  constexpr double always = 1024;  // its factorisation takes milliseconds
  constexpr double never = 8192;   // and this one's, seconds
  constexpr double sparsest = 8;   // features for each stored value
  const double bytes = 2 * sizeof(double) * size * size;
  return size <= always || (size <= never && size <= sparsest * fill && bytes <= memory_bytes / 2);
}

/// Newton's equations (I + s Z'Z) d = r, where Z holds the rows of the curved variables. A row is its
/// features and then a 1 in its group's bias column. The biases are not penalised, so I has zeros for them.
template <class Scalar>
class newton_system {
 public:
  newton_system(const problem& task, feature_rows<Scalar>& z, bool factorise, const cluster& ranks)
      : task_(task), z_(z), ranks_(ranks), size_(z.features() + max_groups), factorise_(factorise) {
    if (!factorise) return;
    gram_ = padded_matrix<double>(size_, size_);
    factor_ = padded_matrix<double>(size_, size_);
    batch_ = padded_matrix<double>(batch_rows, size_);
  }

  [[nodiscard]] tally evaluations() const { return evaluations_; }

  /// Makes `curved` the rows of Z. Where they are many times the features, a sample stands for them: the step
  /// is then a little worse and much cheaper. Successive samples overlap as far as they can.
  void choose(list<int> curved) {
    const double count = ranks_.total(static_cast<double>(curved.size()));
    share_ = std::min(1.0, sample_size_ / count);
    if (share_ < 1)
      curved.erase_if([&](int i) { return random_source(static_cast<std::uint64_t>(i)).uniform() > share_; });
    curved_ = std::move(curved);
  }

  /// For when a step overshot, as it does along directions that the sample missed.
  void sample_more() { sample_size_ *= share_ < 1 ? 2 : 1; }

  /// Calls `use` on the variables whose rows `solve` may read.
  void for_each_needed(function_ref<void(int)> use) const {
    for (const int i : curved_) use(i);
    for (const int i : in_gram_) use(i);
  }

  /// A group's sum counts as right within `sum_slack`.
  Eigen::VectorXd solve(double s, Eigen::VectorXd r, double sum_slack) {
    s /= share_;
    // A group with no curved variable is given the curvature of one; the line search does the rest.
    Eigen::VectorXd identity = Eigen::VectorXd::Ones(size_);
    const Index first_group = count_below(curved_, task_.start.split);
    identity[size_ - 2] = ranks_.total(static_cast<double>(first_group)) > 0 ? 0 : s;
    identity[size_ - 1] = ranks_.total(static_cast<double>(curved_.size() - first_group)) > 0 ? 0 : s;
    // While its sum is off, its bias moves alone: it may have far to go, and the weights would hold it back.
    for (Index bias = size_ - max_groups; bias < size_; ++bias) {
      if (identity[bias] != 0 && std::abs(r[bias]) > sum_slack)
        return Eigen::VectorXd::Unit(size_, bias) * (r[bias] / s);
    }
    if (!factorise_) return conjugate_gradients(s, identity, std::move(r));
    update_gram();
    // Rounding can outweigh I when s is huge. A ridge then makes the step shorter, but still downhill.
    for (double ridge = 0;; ridge = std::max(100 * ridge, 1e-15)) {
      std::copy_n(gram_[0], gram_.stored(), factor_[0]);
      ranks_.sum(factor_[0], factor_.stored());
      double trace = 0;
      for (Index i = 0; i < size_; ++i) trace += factor_[i][i];
      for (Index i = 0; i < size_; ++i) factor_[i][i] += identity[i] / s + ridge * trace;
      if (ranks_.most(cholesky(factor_) ? 0 : 1) == 0) break;
      if (ridge > 1) fail<convergence_error>({"the features overflow in Newton's equations; scale them"});
    }
    cholesky_solve(factor_, r.data());
    ranks_.share(r.data(), size_);  // processors of different widths round differently
    return r / s;
  }

 private:
  static constexpr Index batch_rows = 256;
  /// Newton's method needs only a rough direction.
  static constexpr double residual_left = 0.01;
  static constexpr int max_conjugate_steps = 500;

  /// Adds and removes rows, if that is less work than starting again.
  void update_gram() {
    list<int> entering;
    list<int> leaving;
    std::set_difference(curved_.begin(), curved_.end(), in_gram_.begin(), in_gram_.end(),
                        std::back_inserter(entering));
    std::set_difference(in_gram_.begin(), in_gram_.end(), curved_.begin(), curved_.end(),
                        std::back_inserter(leaving));
    const bool afresh = entering.size() + leaving.size() >= curved_.size();
    if (afresh) gram_.clear();
    add_to_gram(afresh ? curved_ : entering, 1);
    if (!afresh) add_to_gram(leaving, -1);
    in_gram_ = curved_;
  }

  void add_to_gram(const list<int>& chosen, double sign) {
    Index filled = 0;
    const auto flush = [&] {
      add_gram<double>(gram_.view(), sign, batch_.view(), std::exchange(filled, 0), size_);
    };
    z_.visit(gather(task_.rows, chosen), [&](slice<int> places, slice<row_view<Scalar>> rows) {
      for (Index k = 0; k < rows.size(); ++k) {
        double* line = batch_[filled++];
        std::fill_n(line, size_, 0.0);
        add_row(line, 1, rows[k]);
        line[size_ - max_groups + task_.start.group_of(chosen[places[k]])] = 1;
        if (filled == batch_rows) flush();
      }
    });
    flush();
    evaluations_ += chosen.size();
  }

  /// Z'Z x
  Eigen::VectorXd apply_gram(const list<int>& rows, const Eigen::VectorXd& x) {
    Eigen::VectorXd result = Eigen::VectorXd::Zero(size_);
    list<double> scores;
    z_.visit(rows, [&](slice<int> places, slice<row_view<Scalar>> z) {
      scores.resize(z.size());
      multiply_rows(z, x.data(), scores.data());
      for (Index k = 0; k < z.size(); ++k) {
        const Index bias = size_ - max_groups + task_.start.group_of(curved_[places[k]]);
        result[bias] += scores[k] += x[bias];
      }
      add_rows(result.data(), z_.features(), z, scores.data());
    });
    ranks_.sum(result.data(), size_);
    evaluations_ += 2 * rows.size();
    return result;
  }

  Eigen::VectorXd conjugate_gradients(double s, const Eigen::VectorXd& identity, Eigen::VectorXd r) {
    const list<int> rows = gather(task_.rows, curved_);
    Eigen::VectorXd x = Eigen::VectorXd::Zero(size_);
    Eigen::VectorXd direction = r;
    double norm = r.squaredNorm();
    const double enough = norm * residual_left * residual_left;
    for (int step = 0; step < max_conjugate_steps && norm > enough; ++step) {
      const Eigen::VectorXd image = identity.cwiseProduct(direction) + s * apply_gram(rows, direction);
      const double length = norm / direction.dot(image);
      if (!(length > 0) || std::isinf(length)) break;
      x += length * direction;
      r -= length * image;
      const double earlier = std::exchange(norm, r.squaredNorm());
      direction = r + norm / earlier * direction;
    }
    return x;
  }

  const problem& task_;
  feature_rows<Scalar>& z_;
  const cluster& ranks_;
  Index size_;
  bool factorise_;
  list<int> curved_;
  /// Enough rows to span the features.
  double sample_size_ = std::max(8 * static_cast<double>(size_), 4096.0);
  double share_ = 1;
  list<int> in_gram_;
  padded_matrix<double> gram_;  ///< Z'Z over this rank's rows
  padded_matrix<double> factor_;
  padded_matrix<double> batch_;
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
