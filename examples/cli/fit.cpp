// From a recipe to the library call.

#include "settings.hpp"

namespace cli {
namespace {

/// `x` is samples with their labels, or a source alone.
template <class Kernel, class Rows, class... Labels>
fit_result train_type(const recipe& how, const Kernel& kernel, const Rows& x, const Labels&... y) {
  const auto complete = [&](auto options) {
    options.tolerance = how.tolerance.value_or(options.tolerance);
    options.memory_mib = how.memory_mib;
    options.progress = how.progress;
    if constexpr (requires { options.warm_start; }) options.warm_start = how.point.warm_start;
    return options;
  };
  const rbfsvm::grid_point& p = how.point;
  switch (how.type) {
    case rbfsvm::svm_type::svc:
      return train_svc(kernel, x, y...,
                       complete(rbfsvm::svc_options{
                           .c = p.c, .class_weights = how.class_weights, .balanced = how.balanced}));
    case rbfsvm::svm_type::nu_svc:
      return train_nu_svc(kernel, x, y...,
                          complete(rbfsvm::nu_svc_options{
                              .nu = p.nu, .class_weights = how.class_weights, .balanced = how.balanced}));
    case rbfsvm::svm_type::svr:
      return train_svr(kernel, x, y..., complete(rbfsvm::svr_options{.c = p.c, .epsilon = p.epsilon}));
    case rbfsvm::svm_type::nu_svr:
      return train_nu_svr(kernel, x, y..., complete(rbfsvm::nu_svr_options{.c = p.c, .nu = p.nu}));
    case rbfsvm::svm_type::ridge:
      return train_ridge(kernel, x, y..., complete(rbfsvm::ridge_options{p.lambda, !how.no_bias}));
    default:
      const auto novelty = train_one_class(kernel, x, complete(rbfsvm::one_class_options{.nu = p.nu}));
      return {model(novelty.model), novelty.report};
  }
}

rbfsvm::matern_kernel<double> matern_of(const recipe& how) {
  return rbfsvm::matern_kernel<double>::from_gamma(how.point.gamma, how.smoothness);
}

template <class Use>
fit_result with_exact_kernel(const recipe& how, const Use& use) {
  switch (how.kernel) {
    case kernel_kind::linear:
      return use(rbfsvm::linear_kernel());
    case kernel_kind::polynomial:
      return use(rbfsvm::polynomial_kernel({how.degree, how.point.gamma, how.coef0}));
    case kernel_kind::sigmoid:
      return use(rbfsvm::sigmoid_kernel({how.point.gamma, how.coef0}));
    case kernel_kind::matern:
      return use(matern_of(how));
    default:
      return use(rbfsvm::rbf_kernel<double>::from_gamma(how.point.gamma));
  }
}

/// Trains on the recipe's approximation, built from `sample`.
template <class... Data>
fit_result train_approximation(const recipe& how, const samples& sample, const Data&... data) {
  if (how.nystroem) {
    return with_exact_kernel(how, [&](const auto& exact) {
      return train_type(how,
                        rbfsvm::nystroem_kernel(exact, sample, {.features = *how.nystroem, .seed = how.seed}),
                        data...);
    });
  }
  const auto exact = rbfsvm::rbf_kernel<double>::from_gamma(how.point.gamma);
  if (how.taylor)
    return train_type(how, rbfsvm::taylor_kernel(exact, sample, {.degree = *how.taylor}), data...);
  const rbfsvm::fourier_options size{.features = how.fourier.value_or(0), .seed = how.seed};
  if (how.kernel == kernel_kind::matern)
    return train_type(how, rbfsvm::fourier_kernel(matern_of(how), sample, size), data...);
  return train_type(how, rbfsvm::fourier_kernel(exact, sample, size), data...);
}

/// Calls `train(scaling)` with the scaler that the recipe asks for, if any, and puts it into the model.
template <class Summarise, class Train>
fit_result with_scaling(const recipe& how, const Summarise& summarise, const Train& train) {
  if (how.scale == "none") return train(nullptr);
  const rbfsvm::scaler scaling = scaler_for(how, summarise());
  fit_result result = train(&scaling);
  result.model = result.model.with_scaler(scaling);
  return result;
}

}  // namespace

fit_result fit(recipe how, const samples& x, const Eigen::VectorXd& y) {
  // A fold lacks a class that has a single row.
  std::erase_if(how.class_weights, [&](const auto& item) { return !(y.array() == item.first).any(); });
  if (how.kernel == kernel_kind::precomputed) return train_type(how, rbfsvm::precomputed_kernel(), x, y);
  fit_result result = with_scaling(
      how, [&] { return rbfsvm::column_summary::of(x); },
      [&](const rbfsvm::scaler* scaling) {
        const samples rows = scaling != nullptr ? scaling->transform(x) : x;
        if (how.taylor || how.fourier || how.nystroem) return train_approximation(how, rows, rows, y);
        return with_exact_kernel(how, [&](const auto& kernel) { return train_type(how, kernel, rows, y); });
      });
  if (!how.reduced) return result;
  const rbfsvm::reduce_options size{.centres = how.reduced, .seed = how.seed, .memory_mib = how.memory_mib};
  result.model = how.type == rbfsvm::svm_type::one_class ? rbfsvm::reduce(result.model, x, size).model
                                                         : rbfsvm::reduce(result.model, x, y, size).model;
  return result;
}

fit_result fit_fold(const recipe& how, const samples& x, const Eigen::VectorXd& y) {
  if (!is_classifier(how.type) || y.minCoeff() < y.maxCoeff()) return fit(how, x, y);
  return {rbfsvm::make_model(rbfsvm::rbf_kernel<>::from_gamma(1), x.middle_rows(0, 0), Eigen::MatrixXd(),
                             Eigen::VectorXd(), {how.type, {y[0]}}),
          {}};
}

template <class Matrix>
fit_result fit_streamed(const recipe& how, const rbfsvm::row_source<Matrix>& rows) {
  return with_scaling(
      how, [&] { return rows.columns(); },
      [&](const rbfsvm::scaler* scaling) {
        const auto source = scaling != nullptr ? rows.scaled(*scaling) : rows;
        const samples sample(source.sample(
            16 * std::clamp<Index>(how.nystroem.value_or(0), 1024, rbfsvm::max_landmarks), how.seed));
        return train_approximation(how, sample, source);
      });
}

template fit_result fit_streamed(const recipe&, const rbfsvm::row_source<rbfsvm::dense_matrix<double>>&);
template fit_result fit_streamed(const recipe&, const rbfsvm::row_source<rbfsvm::sparse_matrix<double>>&);

}  // namespace cli
