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
      degree_starts_[j] = static_cast<int>(std::min<double>(monomial_count(dimension, j - 1), max_index));
      roots_[j] = 1 / std::sqrt(j);
    }
  }

  [[nodiscard]] Index features() const { return static_cast<Index>(monomial_count(dimension_, degree_)); }
  /// The features that a row has.
  template <class T>
  [[nodiscard]] Index stored(const row_view<T>& row) const {
    return static_cast<Index>(monomial_count(measure(row, [](int, double) {}).variables, degree_));
  }

  /// Calls `use(run)` on the row's features, by ascending number.
  template <class T, class Use>
  void for_each_run(const row_view<T>& row, scratch& memory, const Use& use) const {
    const Index stride = degree_ + 1;
    auto* variables = memory.get<variable>(std::min(row.size + centre_.columns.size(), dimension_) * stride);
    variable* v = variables;
    const auto [size, damping] = measure(row, [&](int column, double value) {
      v[0] = {1, 1, 1};
      for (int j = 1; j <= degree_; ++j) {
        v[j].factor = v[j - 1].factor * value * roots_[j];
        const double before = v[j - 1].before * (column + j - 1.0) * roots_[j] * roots_[j];
        v[j].before = static_cast<int>(before + 0.5);  // NOLINT(bugprone-incorrect-roundings): never negative
      }
      v += stride;
    });
    // The lower degrees are kept, because the higher ones are made from them.
    const auto room = static_cast<Index>(monomial_count(size, degree_ - 1));
    const expansion terms{variables, size, memory.get<double>(room), memory.get<int>(room),
                          memory.get<int>(stride)};
    terms.values[0] = damping;
    terms.numbers[0] = terms.places[0] = 0;
    int next = 1;
    for (int j = 1; j < degree_; ++j) {
      runs_of_degree(terms, j, next, [&](const monomial_run& run) {
        for (int k = 0; k < run.count; ++k, ++next) {
          terms.values[next] = run.values[k] * run.factor;
          terms.numbers[next] = run.numbers[k] + run.shift;
        }
      });
    }
    use(monomial_run{terms.values, terms.numbers, next, 1, 0});
    if (degree_ > 0) runs_of_degree(terms, degree_, next, use);
  }

 private:
  /// What is known of one variable at one degree j.
  struct variable {
    double factor;      ///< x^j / sqrt(j!)
    int before;         ///< the monomials of degree j in the earlier variables
    int stored_before;  ///< those of them that are non-zero in this row
  };

  /// One row's non-zero variables, and its monomials so far.
  struct expansion {
    variable* variables;
    Index size;
    double* values;
    int* numbers;
    int* places;  ///< where each degree starts in `values`
  };

  struct extent {
    Index variables = 0;
    double damping = 0;
  };

  /// Calls `use(column, value)` on each non-zero variable.
  template <class T, class Use>
  extent measure(const row_view<T>& row, const Use& use) const {
    Index count = 0;
    double norm = 0;
    centre_.for_each_offset(row, [&](int column, double offset) {
      norm += offset * scale_ * offset * scale_;
      if (column >= dimension_) return;
      use(column, offset * scale_);
      ++count;
    });
    // A row so far away that its powers could overflow has no features to speak of.
    return norm < 1400 ? extent{count, std::exp(-norm / 2)} : extent{};
  }

  template <class Use>
  void runs_of_degree(const expansion& terms, int j, int place, const Use& use) const {
    terms.places[j] = place;
    int stored = 0;
    for (Index i = 0; i < terms.size; ++i) {
      variable* v = terms.variables + i * (degree_ + 1);
      int number = degree_starts_[j] + v[j].before;
      v[j].stored_before = stored;
      for (int power = 1; power <= j; ++power) {
        const int rest = j - power;
        use(monomial_run{terms.values + terms.places[rest], terms.numbers + terms.places[rest],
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
};

/// The features of every row, in whichever storage is smaller.
template <class T>
samples<T> all_monomials(const samples<T>& x, const gaussian_monomials& monomials) {
  list<tally> starts(x.rows() + 1);
  for (Index i = 0; i < x.rows(); ++i) starts[i + 1] = starts[i] + monomials.stored(x.row(i));
  const Index features = monomials.features();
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
    alignas(64) std::byte stack[1 << 14];
    for (Index i = first; i < first + count; ++i) {
      T* values = dense ? &full(i, 0) : sparse.valuePtr() + starts[i];
      int* numbers = dense ? nullptr : sparse.innerIndexPtr() + starts[i];
      if (dense) std::fill_n(values, features, T{0});
      scratch memory(stack, sizeof(stack));
      monomials.for_each_run(x.row(i), memory, [&](const monomial_run& run) {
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
