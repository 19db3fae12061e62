#pragma once

// The linear equations of one Newton step, by Cholesky's factorisation or by conjugate gradients.

#include "../../base/random.hpp"
#include "../kkt.hpp"
#include "../monitor.hpp"
#include "feature_gram.hpp"

namespace rbfsvm::detail {

/// What is known of the features beforehand.
struct feature_shape {
  double length = 0;  ///< of a typical row
  bool factorise = false;
};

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
  newton_system(const problem& task, feature_rows<Scalar>& z, const feature_shape& shape,
                const cluster& ranks)
      : task_(task), z_(z), ranks_(ranks), size_(z.features() + max_groups) {
    if (!shape.factorise) return;
    gram_.emplace(task, z, shape.length);
    factor_ = padded_matrix<double>(size_, size_);
  }

  [[nodiscard]] tally evaluations() const { return evaluations_ + (gram_ ? gram_->evaluations() : 0); }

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
    if (!gram_) return;
    for (const int i : gram_->members()) use(i);
  }

  /// A group's sum counts as right within `sum_slack`. Unless `exactly`, the matrix may be taken in float.
  Eigen::VectorXd solve(double s, Eigen::VectorXd r, double sum_slack, bool exactly) {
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
    if (!gram_) return conjugate_gradients(s, identity, std::move(r));
    gram_->update(curved_, exactly ? 0 : 1 / s);
    // Rounding can outweigh I when s is huge. A ridge then makes the step shorter, but still downhill.
    for (double ridge = 0; !factorise(identity / s, ridge); ridge = std::max(100 * ridge, 1e-15)) {
      if (ridge > 1) fail<convergence_error>({"the features overflow in Newton's equations; scale them"});
      gram_->update(curved_, 0);
    }
    cholesky_solve(factor_, r.data());
    ranks_.share(r.data(), size_);  // processors of different widths round differently
    return r / s;
  }

 private:
  /// Newton's method needs only a rough direction.
  static constexpr double residual_left = 0.01;
  static constexpr int max_conjugate_steps = 500;

  /// Of Z'Z + diagonal, with `ridge` times its trace added to that too. False if it is not positive definite.
  bool factorise(const Eigen::VectorXd& diagonal, double ridge) {
    parallel_blocks(size_, panel_width, 4 * times(size_, size_), [&](Index first, Index count) {
      for (Index i = first; i < first + count; ++i)
        std::copy_n(gram_->sums()[i] + first, size_ - first, factor_[i] + first);
    });
    ranks_.sum(factor_[0], factor_.stored());
    double trace = 0;
    for (Index i = 0; i < size_; ++i) trace += factor_[i][i];
    for (Index i = 0; i < size_; ++i) factor_[i][i] += diagonal[i] + ridge * trace;
    return ranks_.most(cholesky(factor_) ? 0 : 1) == 0;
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
  list<int> curved_;
  /// Enough rows to span the features.
  double sample_size_ = std::max(8 * static_cast<double>(size_), 4096.0);
  double share_ = 1;
  std::optional<feature_gram<Scalar>> gram_;  ///< of this rank's rows, if the equations are factorised
  padded_matrix<double> factor_;
  tally evaluations_ = 0;
};

}  // namespace rbfsvm::detail
