#pragma once

// All that Newton's method sees of the features: products with their rows.

#include "../../data/pairwise.hpp"
#include "../../tiles/linear_algebra.hpp"

namespace rbfsvm::detail {

/// out[k] = rows[k] . w
template <class Scalar>
void multiply_rows(slice<row_view<Scalar>> rows, const double* w, double* out) {
  const double work = rows.empty() ? 0 : 8 * times(rows.size(), rows[0].size);
  parallel_blocks(rows.size(), 128, work, [&](Index first, Index count) {
    for (Index k = first; k < first + count; ++k) out[k] = row_product(rows[k], w);
  });
}

/// sum += the sum over k of factors[k] * rows[k], for rows of `features` columns.
template <class Scalar>
void add_rows(double* sum, Index features, slice<row_view<Scalar>> rows, const double* factors) {
  tally stored = 0;
  for (const auto& row : rows) stored += row.size;
  // Blocks have their own sums where they are long enough to pay for them, and join in a fixed order.
  const auto blocks =
      static_cast<Index>(std::clamp<tally>(stored / std::max<tally>(tally{32} * features, 50'000), 1, 16));
  const Index size = std::max<Index>(divide_up(rows.size(), blocks), 1);
  list<double> partial((blocks - 1) * features);
  parallel_blocks(rows.size(), size, heavy_work, [&](Index first, Index count) {
    double* target = first == 0 ? sum : &partial[(first / size - 1) * features];
    for (Index k = first; k < first + count; ++k) {
      if (factors[k] != 0) add_row(target, factors[k], rows[k]);
    }
  });
  for (Index block = 1; block < blocks; ++block)
    add_scaled(sum, 1.0, &partial[(block - 1) * features], features);
}

/// The features of the training samples, whether they are stored or computed again.
/// A list of rows may be in any order, and may repeat a row.
template <class Scalar>
class feature_rows {
 public:
  /// Receives the features of some rows, and their places in the list.
  using visitor = function_ref<void(slice<int> places, slice<row_view<Scalar>> features)>;

  virtual ~feature_rows() = default;

  [[nodiscard]] virtual Index features() const = 0;
  /// How many rows can be visited again and again at little cost.
  [[nodiscard]] virtual Index capacity() const = 0;
  /// Says which rows those should be.
  virtual void prefer(slice<int> /*rows*/) {}

  virtual void visit(slice<int> rows, visitor use) = 0;

  /// out[k] = (row rows[k]) . w
  virtual void multiply(slice<int> rows, const double* w, double* out) {
    visit(rows, [&](slice<int> places, slice<row_view<Scalar>> z) {
      list<double> scores(z.size());
      multiply_rows(z, w, scores.data());
      for (Index k = 0; k < z.size(); ++k) out[places[k]] = scores[k];
    });
  }

  /// sum += the sum over k of factors[k] * (row rows[k]). Unless `from_features`, it may round differently
  /// from the features themselves.
  virtual void add_to(double* sum, slice<int> rows, slice<double> factors, bool /*from_features*/) {
    visit(rows, [&](slice<int> places, slice<row_view<Scalar>> z) {
      add_rows(sum, features(), z, gather(factors, places).data());
    });
  }

 protected:
  /// The rows that a visitor gets at a time.
  static constexpr Index visit_size = 4096;
};

template <class Scalar>
class stored_features final : public feature_rows<Scalar> {
 public:
  explicit stored_features(samples<Scalar> z) : z_(std::move(z)) {}

  [[nodiscard]] Index features() const override { return z_.cols(); }
  [[nodiscard]] Index capacity() const override { return max_index; }

  void visit(slice<int> rows, typename feature_rows<Scalar>::visitor use) override {
    for (Index first = 0; first < rows.size(); first += this->visit_size) {
      list<int> places(std::min(this->visit_size, rows.size() - first));
      std::iota(places.begin(), places.end(), static_cast<int>(first));
      list<row_view<Scalar>> views(places.size());
      for (Index k = 0; k < places.size(); ++k) views[k] = z_.row(rows[first + k]);
      use(places, views);
    }
  }

 private:
  samples<Scalar> z_;
};

}  // namespace rbfsvm::detail
