#pragma once

// Training on the linear kernel. Where the coefficients sum to 0, moving the origin changes only the bias, so
// the samples are centred. Where columns are so large that no coefficients in double could express the
// answer, Newton's method finds the weights instead.

#include "../features/linear_map.hpp"
#include "map_route.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class linear_route {
 public:
  linear_route(kernel_pointer<Scalar> plain, const sample_stream<Scalar>& x, const common_options& options,
               const cluster& ranks)
      : plain_(std::move(plain)),
        x_(x),
        centre_(options.sums_to_zero ? centre_of(x.all()) : origin()),
        map_(as_map(centre_)),
        features_(map_, x, options, ranks) {}

  [[nodiscard]] Index dimension() const { return x_.cols(); }
  [[nodiscard]] double magnitude() const { return features_.magnitude(); }

  [[nodiscard]] dual_solution solve(const training_job& job) const {
    const auto exactly = [&] { return solve_on_samples(map_->kernel(), x_.all(), job); };
    const auto by_newton = [&] { return features_.solve_by_newton(job); };
    const training_route asked = job.options.route;
    dual_solution answer = asked == training_route::features ? features_.solve(job)
                           : asked == training_route::exact || !features_.size().factorise ? exactly()
                           : magnitude() > largest_for_exact ? by_newton()
                                                             : either_route(job.progress, exactly, by_newton);
    move_origin(answer, job.form.allowance);
    return answer;
  }

  [[nodiscard]] trained_function<Scalar> function(dual_solution& answer, double allowance) const {
    if (answer.weights.size() == 0) return expansion_of(plain_, x_, answer, allowance);
    return {function_of_weights(as_map({}), std::move(answer.weights), allowance, x_.few_rows())};
  }

 private:
  /// Beside such kernel values, columns of ordinary size keep too few digits for SMO to follow.
  static constexpr double largest_for_exact = 1e8;

  [[nodiscard]] map_pointer<Scalar> as_map(const origin& centre) const {
    return erase_map<samples<Scalar>>(linear_map<Scalar>{std::max<Index>(x_.cols(), 1), centre}, x_.cols());
  }

  /// Large coefficients cancel, so the offsets must not be rounded to the samples' scalar.
  [[nodiscard]] column_matrix<double> weights_in_double(const list<output>& outputs) const {
    const linear_map<double> map{map_->features(), centre_};
    return support_set(outputs, x_.rows()).weights<double>(map.features(), [&](slice<int> rows) {
      return map.features_of(x_.select(rows));
    });
  }

  /// w.(x - centre) = w.x - w.centre. Support vectors that are too far from 0 to give right scores become
  /// weights.
  void move_origin(dual_solution& answer, double allowance) const {
    const samples<Scalar> x = x_.all();
    const double offset = dot(centre_.row(), centre_.row());
    list<double> shares(x.rows());  // (x - centre).centre
    for (Index i = 0; i < x.rows(); ++i) {
      for_each_pair(x.row(i), centre_.row(),
                    [&](Index, double value, double from) { shares[i] += (value - from) * from; });
    }
    for (const output& out : answer.outputs) {
      double sum = 0;
      for (const double value : out.solved.value) sum += std::abs(value) / out.margin;
      const double error = std::numeric_limits<double>::epsilon() / 2 * offset * sum;
      if (answer.weights.size() == 0 && !precise_enough(error, allowance))
        answer.weights = weights_in_double(answer.outputs);
    }
    for (Index k = 0; k < answer.outputs.size(); ++k) {
      output& out = answer.outputs[k];
      out.bias -= answer.weights.size() > 0 ? row_product(centre_.row(), &answer.weights(0, k))
                                            : inner_product(gather(shares, out.rows).data(),
                                                            out.solved.value.data(), out.rows.size()) /
                                                  out.margin;
    }
  }

  kernel_pointer<Scalar> plain_;
  const sample_stream<Scalar>& x_;
  origin centre_;
  map_pointer<Scalar> map_;
  map_route<Scalar> features_;
};

}  // namespace rbfsvm::detail
