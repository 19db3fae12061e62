#pragma once

// Monomials are numbered by degree. Those of one degree are ordered by their last variable, then by its
// power, then by the rest. So the monomials in the first i variables come first, and each monomial is an
// earlier one times a power of its last variable.

#include "../matrix/erased_map.hpp"

namespace rbfsvm::detail {

/// C(variables + degree, degree): the monomials of at most this degree. Exact up to 2^53 / degree.
inline double monomial_count(Index variables, int degree) {
  double count = 1;
  for (int j = 1; j <= degree; ++j) count = count * static_cast<double>(variables + j) / j;
  return count;
}

/// `count` features: factor * values[k], with the number numbers[k] + shift.
struct monomial_run {
  const double* values;
  const int* numbers;
  int count;
  double factor;
  int shift;
};

/// Lists the non-zero features exp(-|x|^2 / 2) x^a / sqrt(a!) of a row x, over the multi-indices a. The row
/// is measured from `centre` and multiplied by `scale`.
class gaussian_monomials {
 public:
  gaussian_monomials(const origin& centre, double scale, Index dimension, int degree)
      : centre_(centre),
        scale_(scale),
        dimension_(dimension),
        degree_(degree),
        degree_starts_(degree + 1),
        roots_(degree + 1) {
    for (int j = 1; j <= degree; ++j) {
      degree_starts_[j] = static_cast<int>(monomial_count(dimension, j - 1));
      roots_[j] = 1 / std::sqrt(j);
    }
  }

  [[nodiscard]] Index features() const { return static_cast<Index>(monomial_count(dimension_, degree_)); }
  /// The features that the current row has.
  [[nodiscard]] Index stored() const { return static_cast<Index>(monomial_count(size_, degree_)); }

  template <class T>
  void set_row(const row_view<T>& row) {
    const Index stride = degree_ + 1;
    const Index room = (row.size + centre_.columns.size()) * stride;
    if (variables_.size() < room) variables_.resize(room);
    variable* v = variables_.data();
    double norm = 0;
    centre_.for_each_offset(row, [&](int column, double offset) {
      const double value = offset * scale_;
      norm += value * value;
      if (column >= dimension_) return;
      v[0] = {1, 1, 1};
      for (int j = 1; j <= degree_; ++j) {
        v[j].factor = v[j - 1].factor * value * roots_[j];
        const double before = v[j - 1].before * (column + j - 1.0) * roots_[j] * roots_[j];
        v[j].before = static_cast<int>(before + 0.5);  // NOLINT(bugprone-incorrect-roundings): never negative
      }
      v += stride;
    });
    // A row so far away that its powers could overflow has no features to speak of.
    size_ = norm < 1400 ? static_cast<Index>(v - variables_.data()) / stride : 0;
    damping_ = norm < 1400 ? std::exp(-norm / 2) : 0;
  }

  /// Calls `use(run)` on the current row's features, by ascending number.
  template <class Use>
  void for_each_run(const Use& use) {
    if (const auto room = static_cast<Index>(monomial_count(size_, degree_ - 1)); values_.size() < room) {
      values_.resize(room);
      numbers_.resize(room);
    }
    values_[0] = damping_;
    // The lower degrees are kept, because the higher ones are made from them.
    int next = 1;
    for (int j = 1; j < degree_; ++j) {
      runs_of_degree(j, next, [&](const monomial_run& run) {
        for (int k = 0; k < run.count; ++k, ++next) {
          values_[next] = run.values[k] * run.factor;
          numbers_[next] = run.numbers[k] + run.shift;
        }
      });
    }
    use(monomial_run{values_.data(), numbers_.data(), next, 1, 0});
    if (degree_ > 0) runs_of_degree(degree_, next, use);
  }

 private:
  /// What is known of one variable at one degree j.
  struct variable {
    double factor;      ///< x^j / sqrt(j!)
    int before;         ///< the monomials of degree j in the earlier variables
    int stored_before;  ///< those of them that are non-zero in this row
  };

  template <class Use>
  void runs_of_degree(int j, int place, const Use& use) {
    places_[j] = place;
    int stored = 0;
    for (Index i = 0; i < size_; ++i) {
      variable* v = &variables_[i * (degree_ + 1)];
      int number = degree_starts_[j] + v[j].before;
      v[j].stored_before = stored;
      for (int power = 1; power <= j; ++power) {
        const int rest = j - power;
        use(monomial_run{values_.data() + places_[rest], numbers_.data() + places_[rest],
                         v[rest].stored_before, v[power].factor, number - degree_starts_[rest]});
        stored += v[rest].stored_before;
        number += v[rest].before;
      }
    }
  }

  const origin& centre_;
  double scale_;
  Index dimension_;
  int degree_;
  list<int> degree_starts_;
  list<double> roots_;
  list<int> places_ = list<int>(degree_ + 1);  ///< where each degree starts in `values_`
  list<variable> variables_;
  Index size_ = 0;
  double damping_ = 0;
  list<double> values_;
  list<int> numbers_;
};

/// The features of every row, in whichever storage is smaller.
template <class T>
samples<T> all_monomials(const samples<T>& x, gaussian_monomials counter) {
  list<tally> starts(x.rows() + 1);
  for (Index i = 0; i < x.rows(); ++i) {
    counter.set_row(x.row(i));
    starts[i + 1] = starts[i] + counter.stored();
  }
  const Index features = counter.features();
  const bool dense = 2 * starts.back() > tally{x.rows()} * features;
  if (dense) check_feature_values(x.rows(), features);
  auto full = large_matrix<dense_matrix<T>>(dense ? x.rows() : 0, features);
  sparse_matrix<T> sparse(dense ? 0 : x.rows(), features);
  if (!dense) {
    sparse.resizeNonZeros(static_cast<Index>(
        require_range("the number of non-zero Taylor features (transform fewer rows at a time)",
                      starts.back(), 0, max_index)));
    std::copy(starts.begin(), starts.end(), sparse.outerIndexPtr());
  }
  parallel_blocks(x.rows(), 256, heavy_work, [&](Index first, Index count) {
    gaussian_monomials expansion = counter;
    for (Index i = first; i < first + count; ++i) {
      T* values = dense ? &full(i, 0) : sparse.valuePtr() + starts[i];
      int* numbers = dense ? nullptr : sparse.innerIndexPtr() + starts[i];
      if (dense) std::fill_n(values, features, T{0});
      expansion.set_row(x.row(i));
      expansion.for_each_run([&](const monomial_run& run) {
        for (int k = 0; k < run.count; ++k) {
          if (!dense) *numbers++ = run.numbers[k] + run.shift;
          (dense ? values[run.numbers[k] + run.shift] : *values++) =
              static_cast<T>(run.values[k] * run.factor);
        }
      });
    }
  });
  return dense ? samples<T>(std::move(full)) : samples<T>(std::move(sparse));
}

}  // namespace rbfsvm::detail
