#pragma once

// A functor of any type behind one interface, so that everything that uses it is compiled once.

#include <optional>

#include "../base/access.hpp"
#include "description.hpp"
#include "dot_form.hpp"

namespace rbfsvm::detail {

template <class Scalar>
class erased_kernel {
 public:
  virtual ~erased_kernel() = default;

  [[nodiscard]] const kernel_parameters& parameters() const { return parameters_; }
  [[nodiscard]] kernel_kind kind() const { return parameters_.description.kind; }

  /// `x` in the storage that the functor takes, to be compared with samples that have `width` columns.
  [[nodiscard]] virtual samples<Scalar> adapt(const samples<Scalar>& x, Index width) const = 0;
  /// out[j] = k(a, row chosen[j] of b). Both are adapted, and sparse rows have `width` columns.
  virtual void evaluate(const row_view<Scalar>& a, const samples<Scalar>& b, slice<int> chosen, Index width,
                        double* out) const = 0;

  /// The fast path, if there is one. The three members after this need it.
  [[nodiscard]] virtual std::optional<dot_geometry> geometry() const = 0;
  [[nodiscard]] virtual double sensitivity(double norm) const = 0;
  virtual void finish(const dot_tile<float>& tile) const = 0;
  virtual void finish(const dot_tile<double>& tile) const = 0;

  /// Turns each squared distance r^2 into k'(r) / r. False if the kernel does not know its slope.
  virtual bool slopes(list<double>& squares) const = 0;

  /// Whether the two are known to give the same values. That takes the fast path, and an `operator==`.
  [[nodiscard]] virtual bool equals(const erased_kernel& other) const = 0;

  /// The same for kernels of the same type, and for no others.
  [[nodiscard]] virtual const void* type() const = 0;

 protected:
  kernel_parameters parameters_;
};

template <class Scalar>
using kernel_pointer = std::shared_ptr<const erased_kernel<Scalar>>;

/// The library's own kernels and maps.
template <class K>
concept describes_itself = requires(const K& k) { access::kernel_record(k); };

/// Those with a closed form evaluate rows of any storage in double.
template <class K, class Scalar>
concept takes_any_row =
    describes_itself<K> && requires(const K& k, const row_view<Scalar>& row) { k.in_double(row, row); };

/// Calls `use` with `row` as the Eigen type that functors are passed.
template <bool Sparse, class Scalar, class Use>
void with_eigen_row(const row_view<Scalar>& row, Index width, const Use& use) {
  if constexpr (Sparse) {
    const int starts[] = {0, static_cast<int>(row.size)};
    const sparse_view<Scalar> matrix(1, width, row.size, starts, row.columns, row.values);
    use(matrix.row(0));
  } else {
    use(dense_row<Scalar>(row.values, row.size));
  }
}

/// `x` dense or sparse, as a functor or a feature map needs it.
template <class Scalar>
samples<Scalar> in_storage(const samples<Scalar>& x, bool sparse, Index width) {
  if (sparse) return x.is_sparse() ? x : samples<Scalar>(x.sparse());
  if (!x.is_sparse()) return x;
  for (Index i = 0; i < x.rows(); ++i) {
    const auto row = x.row(i);
    if (row.size == 0 || row.columns[row.size - 1] < width) continue;
    fail({"x has a value in column ", row.columns[row.size - 1], ", but this functor takes dense rows of ",
          width, " columns; train it on sparse samples"});
  }
  return samples<Scalar>(x.dense(width));
}

template <class Scalar, class K, bool Sparse>
class kernel_holder final : public erased_kernel<Scalar> {
 public:
  explicit kernel_holder(K kernel) : kernel_(std::move(kernel)) {
    if constexpr (describes_itself<K>) this->parameters_ = access::kernel_record(kernel_);
  }

  [[nodiscard]] const K& functor() const { return kernel_; }

  [[nodiscard]] samples<Scalar> adapt(const samples<Scalar>& x, Index width) const override {
    if constexpr (takes_any_row<K, Scalar>) {
      return x;
    } else {
      return in_storage(x, Sparse, width);
    }
  }

  void evaluate(const row_view<Scalar>& a, const samples<Scalar>& b, slice<int> chosen, Index width,
                double* out) const override {
    if constexpr (takes_any_row<K, Scalar>) {
      for (const int j : chosen) *out++ = kernel_.in_double(a, b.row(j));
    } else {
      with_eigen_row<Sparse>(a, width, [&](const auto& left) {
        for (const int j : chosen) {
          with_eigen_row<Sparse>(b.row(j), width, [&](const auto& right) {
            if constexpr (requires { kernel_.in_double(left, right); }) {
              *out++ = kernel_.in_double(left, right);
            } else {
              *out++ = static_cast<double>(kernel_(left, right));
            }
          });
        }
      });
    }
  }

  [[nodiscard]] std::optional<dot_geometry> geometry() const override {
    if constexpr (has_dot_form<K>) return kernel_.dot_form().geometry();
    return std::nullopt;
  }

  [[nodiscard]] double sensitivity(double norm) const override {
    if constexpr (requires { kernel_.dot_form().sensitivity(norm); })
      return kernel_.dot_form().sensitivity(norm);
    fail({"a dot_form that is not radial needs the member sensitivity(norm)"});
  }

  void finish(const dot_tile<float>& tile) const override {
    if constexpr (has_dot_form<K>) finish_tile(kernel_.dot_form(), tile);
  }

  void finish(const dot_tile<double>& tile) const override {
    if constexpr (has_dot_form<K>) finish_tile(kernel_.dot_form(), tile);
  }

  bool slopes(list<double>& squares) const override {
    constexpr bool can = requires { access::slope_at(kernel_, 0.0); };
    if constexpr (can) {
      for (double& square : squares) square = access::slope_at(kernel_, square);
    }
    return can;
  }

  [[nodiscard]] bool equals(const erased_kernel<Scalar>& other) const override {
    if constexpr (has_dot_form<K> && std::equality_comparable<K>) {
      return other.type() == type() && static_cast<const kernel_holder&>(other).kernel_ == kernel_;
    }
    return false;
  }

  [[nodiscard]] const void* type() const override {
    static char tag = 0;  // not constant, or a linker might merge the tags
    return &tag;
  }

 private:
  K kernel_;
};

template <class X, class K>
inline constexpr bool gets_sparse_rows = sparse_eigen<X> && !takes_any_row<std::decay_t<K>, scalar_of<X, K>>;

template <class Scalar, class K, bool Sparse>
kernel_pointer<Scalar> hold(const K& kernel) {
  return shared_as<erased_kernel<Scalar>, kernel_holder<Scalar, K, Sparse>>(kernel);
}

/// A copy of `kernel` for samples of the matrix type X.
template <class X, class K>
kernel_pointer<scalar_of<X, K>> erase_kernel(const K& kernel) {
  static_assert(
      has_dot_form<K> || !requires { kernel.dot_form(); },
      "dot_form() must give a form with geometry(), which is a dot_geometry");
  return hold<scalar_of<X, K>, std::decay_t<K>, gets_sparse_rows<X, K>>(kernel);
}

}  // namespace rbfsvm::detail
