#pragma once

// A few numbers by which a saved model tells the functor that it was trained on from any other.

#include "../base/random.hpp"
#include "kernel_expansion.hpp"

namespace rbfsvm::detail {

/// For each probe row, the sum of the sizes of its features, or of its kernel values against the other
/// support vectors, and their sum with fixed random factors.
template <class Scalar>
list<double> fingerprint(const decision_function<Scalar>& function) {
  list<double> sums;
  const auto add = [&](const auto& row) {
    double size = 0;
    double mixed = 0;
    for (Index k = 0; k < row.size; ++k) {
      const auto value = static_cast<double>(row.values[k]);
      size += std::abs(value);
      mixed += value * random_source(static_cast<std::uint64_t>(row.column(k))).uniform();
    }
    sums.append({size, mixed});
  };
  if (const auto* weighted = function.weighted()) {
    const samples<Scalar> z = weighted->map()->transform(weighted->probes());
    for (Index i = 0; i < z.rows(); ++i) add(z.row(i));
    return sums;
  }
  const samples<Scalar>& support = function.expansion()->support();
  const functor_matrix<Scalar> matrix(function.expansion()->kernel(), support, &support);
  const auto columns = matrix.columns(indices(support.rows()));
  list<double> values(support.rows());
  for (const int i : spread_over(support.rows(), probe_count)) {
    fill(*columns, {&i, 1}, [&](Index) { return values.data(); });
    // A narrow kernel's own entry would drown the others.
    const double own = std::exchange(values[i], 0);
    add(row_view<double>{&own, nullptr, 1});
    add(row_view<double>{values.data(), nullptr, values.size()});
  }
  return sums;
}

/// `error` is relative. It allows for another compiler, which may round the functor differently.
inline bool same_fingerprint(const list<double>& saved, const list<double>& found, double error) {
  constexpr double underflow = 1e-30;  // of float
  bool same = saved.size() == found.size();
  for (Index k = 0; same && k < saved.size(); ++k)
    same = std::abs(saved[k] - found[k]) <= error * saved[k - k % 2] + underflow;
  return same;
}

}  // namespace rbfsvm::detail
