#pragma once

#include "../kernels/erased_map.hpp"

// Monomials are numbered by degree. Those of one degree are ordered by their last variable, then by its power,
// then by the rest. So the monomials in the first i variables come first, and each monomial is an earlier one
// times a power of its last variable.

namespace rbfsvm::detail {

/// C(variables + degree, degree): the monomials of at most this degree. Exact up to 2^53 / degree.
inline double monomial_count(Index variables, int degree) {
  double count = 1;
  for (int j = 1; j <= degree; ++j) count = count * static_cast<double>(variables + j) / j;
  return count;
}

/// Lists the non-zero values of first * x^a / sqrt(a!) over the multi-indices a of a sparse row x.
class monomial_expansion {
 public:
  monomial_expansion(Index dimension, int degree) : degree_(degree), degree_starts_(degree + 1), roots_(degree + 1) {
    for (int j = 1; j <= degree; ++j) {
      degree_starts_[j] = static_cast<int>(monomial_count(dimension, j - 1));
      roots_[j] = 1 / std::sqrt(j);
    }
  }

  /// Writes C(row.size() + degree, degree) values, and their numbers in ascending order.
  void expand(slice<entry<double>> row, double first, double* values, int* numbers) {
    const Index stride = degree_ + 1;
    prepare(row, stride);
    values[0] = first;
    numbers[0] = 0;
    int next = 1;
    for (int j = 1; j <= degree_; ++j) {
      written_[j] = next;
      for (Index i = 0; i < row.size(); ++i) {
        const variable* v = &variables_[i * stride];
        int number = degree_starts_[j] + v[j].before;
        variables_[i * stride + j].stored_before = next - written_[j];
        for (int power = 1; power <= j; ++power) {
          const variable& rest = v[j - power];
          const int from = written_[j - power];
          const int shift = number - degree_starts_[j - power];
          const double factor = v[power].factor;
          const int count = rest.stored_before;
          for (int k = 0; k < count; ++k) {
            values[next + k] = values[from + k] * factor;
            numbers[next + k] = numbers[from + k] + shift;
          }
          next += count;
          number += rest.before;
        }
      }
    }
  }

 private:
  /// What is known of one variable at one degree j.
  struct variable {
    double factor;      ///< x^j / sqrt(j!)
    int before;         ///< the monomials of degree j in the earlier variables
    int stored_before;  ///< those of them that are non-zero in this row
  };

  void prepare(slice<entry<double>> row, Index stride) {
    variables_.resize(row.size() * stride);
    for (Index i = 0; i < row.size(); ++i) {
      variable* v = &variables_[i * stride];
      v[0] = {1, 1, 1};
      for (int j = 1; j <= degree_; ++j) {
        v[j].factor = v[j - 1].factor * row[i].value * roots_[j];
        const double before = v[j - 1].before * (row[i].key + j - 1.0) * roots_[j] * roots_[j];
        v[j].before = static_cast<int>(before + 0.5);  // NOLINT(bugprone-incorrect-roundings): never negative
      }
    }
  }

  int degree_;
  list<int> degree_starts_;
  list<double> roots_;
  list<int> written_ = list<int>(degree_ + 1);
  list<variable> variables_;
};

/// exp(-|x|^2 / 2) x^a / sqrt(a!) for each row x, measured from `centre` and multiplied by `scale`.
template <class T>
samples<T> gaussian_monomials(const samples<T>& x, const origin& centre, double scale, Index dimension, int degree, int threads) {
  // Returns the first feature. It is 0 where the row is so far away that its powers could overflow.
  const auto offsets_of = [&](Index i, list<entry<double>>& row) {
    row.clear();
    double norm = 0;
    centre.for_each_offset(x.row(i), [&](int column, double offset) {
      norm += offset * scale * offset * scale;
      if (column < dimension) row.push_back({column, offset * scale});
    });
    if (norm < 1400) return std::exp(-norm / 2);
    row.clear();
    return 0.0;
  };
  const auto features = static_cast<Index>(monomial_count(dimension, degree));
  list<Index> starts(x.rows() + 1);
  list<entry<double>> counted;
  for (Index i = 0; i < x.rows(); ++i) {
    offsets_of(i, counted);
    starts[i + 1] = starts[i] + static_cast<Index>(monomial_count(counted.size(), degree));
  }
  const bool dense = 2 * starts.back() > x.rows() * features;
  if (dense) check_feature_values(x.rows(), features);
  auto full = large_matrix<dense_matrix<T>>(dense ? x.rows() : 0, features);
  sparse_matrix<T> sparse(dense ? 0 : x.rows(), features);
  if (!dense) {
    sparse.resizeNonZeros(require_range("the number of non-zero Taylor features (transform fewer rows at a time)", starts.back(), 0, max_index));
    std::copy(starts.begin(), starts.end(), sparse.outerIndexPtr());
  }
  parallel_blocks(x.rows(), 256, threads, [&](Index first, Index count) {
    monomial_expansion expansion(dimension, degree);
    list<entry<double>> row;
    list<double> values;
    list<int> numbers;
    for (Index i = first; i < first + count; ++i) {
      const Index size = starts[i + 1] - starts[i];
      values.resize(std::max(size, values.size()));
      numbers.resize(dense ? values.size() : 0);
      const double damping = offsets_of(i, row);
      expansion.expand(row, damping, values.data(), dense ? numbers.data() : sparse.innerIndexPtr() + starts[i]);
      if (dense) {
        full.row(i).setZero();
        for (Index k = 0; k < size; ++k) full(i, numbers[k]) = static_cast<T>(values[k]);
      } else {
        Eigen::Map<Eigen::RowVectorX<T>>(sparse.valuePtr() + starts[i], size) = dense_row<double>(values.data(), size).cast<T>();
      }
    }
  });
  return dense ? samples<T>(std::move(full)) : samples<T>(std::move(sparse));
}

}  // namespace rbfsvm::detail
