#pragma once

// Training samples, whether they are in memory or can only be read again and again.

#include "input.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class sample_stream {
 public:
  virtual ~sample_stream() = default;

  [[nodiscard]] virtual Index rows() const = 0;
  [[nodiscard]] virtual Index cols() const = 0;
  [[nodiscard]] virtual bool in_memory() const { return false; }
  /// A few rows, on which a kernel is checked and measured.
  [[nodiscard]] virtual samples<Scalar> few_rows() const = 0;
  /// Passes on the chosen rows, which ascend and may repeat, in order and at most `block` at a time.
  virtual void read(slice<int> chosen, Index block, function_ref<void(const samples<Scalar>&)> use) const = 0;

  [[nodiscard]] samples<Scalar> select(slice<int> chosen) const {
    if (chosen.empty()) return few_rows().select(chosen);
    samples<Scalar> result;
    read(chosen, max_index, [&](const samples<Scalar>& x) { result = x; });
    return result;
  }
  [[nodiscard]] virtual samples<Scalar> all() const { return select(indices(rows())); }

 protected:
  static constexpr Index few = 16;
};

template <class Scalar>
class samples_in_memory final : public sample_stream<Scalar> {
 public:
  explicit samples_in_memory(samples<Scalar> x) : x_(std::move(x)) {}

  [[nodiscard]] Index rows() const override { return x_.rows(); }
  [[nodiscard]] Index cols() const override { return x_.cols(); }
  [[nodiscard]] bool in_memory() const override { return true; }
  [[nodiscard]] samples<Scalar> few_rows() const override {
    return x_.select(spread_over(rows(), this->few));
  }
  [[nodiscard]] samples<Scalar> all() const override { return x_; }

  void read(slice<int> chosen, Index block, function_ref<void(const samples<Scalar>&)> use) const override {
    for (Index first = 0; first < chosen.size(); first += block) use(x_.select(chosen.part(first, block)));
  }

 private:
  samples<Scalar> x_;
};

}  // namespace rbfsvm::detail
