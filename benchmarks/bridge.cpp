// rbfsvm and LIBSVM's C library behind C functions, so that one Python program times them beside the other
// peers. bench/ours.py declares the same structs. Each function returns null, or the message of its error.

#include <libsvm/svm.h>

#include <rbfsvm/rbfsvm.hpp>

#define EXPORTED extern "C" [[gnu::visibility("default")]] const char*

using Eigen::Index;

/// A NumPy array or a SciPy CSR matrix.
struct matrix {
  Index rows;
  Index cols;
  Index scalar_bytes;
  const void* values;
  const int* starts;
  const int* columns;
};

struct recipe {
  Index type;    ///< an svm_type
  Index kernel;  ///< 0 exact, 1 Taylor, 2 Fourier, 3 Nystroem, 4 a lambda, 5 Matern
  Index size;    ///< the degree, or the features
  Index seed;
  Index variant;  ///< the choice of landmarks or of draws; twice the smoothness
  Index threads;
  Index calibrate;
  Index no_bias;
  double c;
  double gamma;
  double nu;
  double memory_mib;
  double ridge;  ///< lambda
};

struct trained {
  std::variant<rbfsvm::model<float>, rbfsvm::model<double>> model;
  rbfsvm::training_report report = {};
};

struct peer_data {
  std::vector<svm_node> nodes;
  std::vector<svm_node*> rows;
};

namespace {

template <class Work>
const char* guarded(const Work& work) {
  static std::string message;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return (message = error.what()).c_str();
  }
}

template <class T>
rbfsvm::samples<T> view(const matrix& x) {
  const auto* values = static_cast<const T*>(x.values);
  if (x.starts != nullptr) return {x.rows, x.cols, x.starts, x.columns, values};
  return rbfsvm::samples<T>(rbfsvm::dense_view<T>(values, x.rows, x.cols));
}

template <class Work>
const char* with_samples(const matrix& x, const Work& work) {
  return guarded([&] { x.scalar_bytes == 4 ? work(view<float>(x)) : work(view<double>(x)); });
}

template <class T, class Use>
auto with_map(const recipe& how, const rbfsvm::samples<T>& x, const Use& use) {
  const auto exact = rbfsvm::rbf_kernel<T>::from_gamma(how.gamma);
  const auto seed = static_cast<std::uint64_t>(how.seed);
  if (how.kernel == 1) return use(rbfsvm::taylor_kernel(exact, x, {.degree = static_cast<int>(how.size)}));
  if (how.kernel == 2)
    return use(rbfsvm::fourier_kernel(exact, x,
                                      {how.size, seed, static_cast<rbfsvm::frequency_draws>(how.variant)}));
  return use(
      rbfsvm::nystroem_kernel(exact, x, {how.size, seed, static_cast<rbfsvm::landmark_choice>(how.variant)}));
}

template <class T>
trained train(const recipe& how, const rbfsvm::samples<T>& x, const Eigen::VectorXd& y) {
  const auto kept = [](const auto& fit) { return trained{rbfsvm::model<T>(fit.model), fit.report}; };
  const auto exact = rbfsvm::rbf_kernel<T>::from_gamma(how.gamma);
  if (how.type == 1) return kept(train_nu_svc(exact, x, y, {.nu = how.nu}));
  if (how.type == 2) return kept(train_one_class(exact, x, {.nu = how.nu}));
  const auto threads = static_cast<int>(how.threads);
  if (how.type == 3) return kept(train_svr(exact, x, y, {.c = how.c, .threads = threads}));
  if (how.type == 4) return kept(train_nu_svr(exact, x, y, {.c = how.c, .nu = how.nu}));
  const auto on = [&](const auto& kernel) {
    return how.type == 5 ? kept(train_ridge(kernel, x, y, {how.ridge, how.no_bias == 0}))
                         : kept(train_svc(kernel, x, y,
                                          {.c = how.c, .memory_mib = how.memory_mib, .threads = threads}));
  };
  if (how.kernel == 5)
    return on(rbfsvm::matern_kernel<T>::from_gamma(how.gamma, static_cast<double>(how.variant) / 2));
  if (how.kernel == 4)
    return on([gamma = exact.gamma()](const auto& a, const auto& b) {
      return std::exp(-gamma * (a - b).squaredNorm());
    });
  if (how.kernel > 0) return with_map(how, x, on);
  if (how.calibrate == 0) return on(exact);
  const auto fit = [&](const auto& rows, const auto& labels) {
    return train_svc(exact, rows, labels, {.c = how.c}).model;
  };
  return {calibrate(fit(x, y), fit, x, y)};
}

template <class Work>
const char* with_model(const trained* handle, const Work& work) {
  return guarded([&] { std::visit(work, handle->model); });
}

}  // namespace

EXPORTED bench_train(const recipe* how, const matrix* x, const double* y, trained** out) {
  return with_samples(
      *x, [&](const auto& rows) { *out = new trained(train(*how, rows, Eigen::VectorXd::Map(y, x->rows))); });
}

EXPORTED bench_train_and_free(const recipe* how, const matrix* x, const double* y) {
  return with_samples(*x, [&](const auto& rows) { train(*how, rows, Eigen::VectorXd::Map(y, x->rows)); });
}

/// From a matrix in Eigen's usual layout, column after column.
EXPORTED bench_train_on_columns(const recipe* how, const matrix* x, const double* y) {
  return with_samples(*x, [&]<class T>(const rbfsvm::samples<T>&) {
    const auto columns = Eigen::MatrixX<T>::Map(static_cast<const T*>(x->values), x->rows, x->cols);
    const auto exact = rbfsvm::rbf_kernel<T>::from_gamma(how->gamma);
    const auto targets = Eigen::VectorXd::Map(y, x->rows);
    how->type == 3 ? train_svr(exact, columns, targets, {.c = how->c})
                   : train_svc(exact, columns, targets, {.c = how->c});
  });
}

EXPORTED bench_entries(const trained* handle, double* out) {
  *out = static_cast<double>(handle->report.kernel_evaluations);
  return nullptr;
}

/// The sum of the RBF kernel over all pairs of dense rows: by the library's functor, or by Eigen.
EXPORTED bench_functor(const recipe* how, const matrix* x, Index by_hand, double* out) {
  return with_samples(*x, [&]<class T>(const rbfsvm::samples<T>&) {
    const rbfsvm::dense_view<T> rows(static_cast<const T*>(x->values), x->rows, x->cols);
    const auto exact = rbfsvm::rbf_kernel<T>::from_gamma(how->gamma);
    const auto sum_of = [&](const auto& kernel) {
      double sum = 0;
      for (Index i = 0; i < rows.rows(); ++i) {
        for (Index j = 0; j < rows.rows(); ++j) sum += static_cast<double>(kernel(rows.row(i), rows.row(j)));
      }
      return sum;
    };
    const auto own = [gamma = exact.gamma()](const auto& a, const auto& b) {
      return std::exp(-gamma * (a - b).squaredNorm());
    };
    *out = by_hand != 0 ? sum_of(own) : sum_of(exact);
  });
}

EXPORTED bench_free(trained* handle) {
  delete handle;
  return nullptr;
}

EXPORTED bench_predict(const trained* handle, const matrix* x, double* out) {
  return with_model(handle, [&]<class T>(const rbfsvm::model<T>& model) {
    Eigen::VectorXd::Map(out, x->rows) = model.predict(view<T>(*x));
  });
}

EXPORTED bench_predict_each(const trained* handle, const matrix* x, double* out) {
  return with_model(handle, [&]<class T>(const rbfsvm::model<T>& model) {
    const auto* values = static_cast<const T*>(x->values);
    const rbfsvm::dense_view<T> dense(values, x->rows, x->cols);
    for (Index i = 0; i < x->rows; ++i) {
      out[i] = x->starts == nullptr
                   ? model.predict_one(dense.row(i))
                   : model.predict_one(rbfsvm::sparse_view<T>(x->rows, x->cols, x->starts[x->rows], x->starts,
                                                              x->columns, values)
                                           .row(i));
    }
  });
}

/// Calls `take(training row, output, coefficient)` on each coefficient.
EXPORTED bench_coefficients(const trained* handle, void (*take)(Index, Index, double)) {
  return with_model(handle, [&](const auto& model) {
    const Eigen::VectorXi rows = model.support_indices();
    const auto coefficients = model.coefficients();
    for (Index i = 0; i < rows.size(); ++i) {
      for (rbfsvm::sparse_matrix<double>::InnerIterator entry(coefficients, i); entry; ++entry)
        take(rows[i], entry.col(), entry.value());
    }
  });
}

/// With 0 centres, the smallest model within the usual loss. `report` gets its centres, its bytes, the
/// original's, and the original's first bias.
EXPORTED bench_reduce(const trained* handle, const matrix* x, const double* y, Index centres, double* report,
                      trained** out) {
  return with_model(handle, [&]<class T>(const rbfsvm::model<T>& model) {
    const auto result = reduce(model, view<T>(*x), Eigen::VectorXd::Map(y, x->rows),
                               {.centres = centres > 0 ? std::optional(centres) : std::nullopt});
    Eigen::Vector4d::Map(report) << static_cast<double>(result.report.centres),
        static_cast<double>(result.report.bytes), static_cast<double>(result.report.original_bytes),
        model.biases()[0];
    *out = new trained{result.model};
  });
}

EXPORTED bench_export(const trained* handle, const char* path) {
  return with_model(handle, [&](const auto& model) { save_libsvm_model(model, path); });
}

// These three give one entry of their result, so that it is used and can be checked.

EXPORTED bench_gram(const recipe* how, const matrix* x, const matrix* y, double* out) {
  return with_samples(*x, [&]<class T>(const rbfsvm::samples<T>& rows) {
    *out = gram(rbfsvm::rbf_kernel<T>::from_gamma(how->gamma), rows, view<T>(*y))(0, 0);
  });
}

/// Also gives the seconds of the transform alone, without building the map.
EXPORTED bench_transform(const recipe* how, const matrix* x, double* out) {
  return with_samples(*x, [&](const auto& rows) {
    with_map(*how, rows, [&](const auto& map) {
      const auto start = std::chrono::steady_clock::now();
      out[0] = map.transform(rows)(0, 0);
      out[1] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    });
  });
}

EXPORTED bench_read(const char* path, Index csv, double* out) {
  return guarded([&] { *out = csv != 0 ? rbfsvm::read_csv(path).y[0] : rbfsvm::read_libsvm(path).y[0]; });
}

/// The map's features of `rows`, row after row, padded with zeros to `size` columns.
EXPORTED bench_features(const recipe* how, const matrix* x, const matrix* rows, double* out) {
  return with_samples(*x, [&]<class T>(const rbfsvm::samples<T>& data) {
    with_map(*how, data, [&](const auto& map) {
      rbfsvm::dense_matrix<double>::Map(out, rows->rows, how->size).leftCols(map.features()) =
          map.transform(view<T>(*rows)).template cast<double>();
    });
  });
}

/// The best accuracy on the usual grid, and its C and gamma.
EXPORTED bench_search(const matrix* x, const double* y, Index staged, double* out) {
  return with_samples(*x, [&]<class T>(const rbfsvm::samples<T>& data) {
    const auto fit = [](const auto& rows, const auto& labels, const rbfsvm::grid_point& p) {
      return train_svc(rbfsvm::rbf_kernel<T>::from_gamma(p.gamma), rows, labels,
                       {.c = p.c, .warm_start = p.warm_start});
    };
    const Eigen::VectorXd labels = Eigen::VectorXd::Map(y, x->rows);
    const auto best = (staged != 0 ? staged_search(fit, data, labels) : grid_search(fit, data, labels)).best;
    Eigen::Vector3d::Map(out) << best.score, best.point.c, best.point.gamma;
  });
}

/// Writes a LIBSVM file of points with a noisy, curved boundary.
EXPORTED bench_generate(const char* path, Index rows, Index cols) {
  return guarded([&] {
    rbfsvm::atomic_file file(path);
    rbfsvm::random_source random(1);
    Eigen::VectorXd x(cols);
    for (Index i = 0; i < rows; ++i) {
      for (double& value : x) value = std::round(2e6 * random.uniform() - 1e6) / 1e6;
      std::string line = std::sin(3 * x[0]) + x[1] * x[2] + x.mean() + 0.1 * random.normal() > 0 ? "1" : "-1";
      for (Index j = 0; j < cols; ++j) line += " " + std::to_string(j + 1) + ":" + std::to_string(x[j]);
      file.write(line + "\n");
    }
    file.commit();
  });
}

EXPORTED libsvm_rows(const matrix* x, peer_data** out) {
  return guarded([&] {
    const rbfsvm::sparse_matrix<double> rows = view<double>(*x).sparse();
    auto data = std::make_unique<peer_data>();
    data->nodes.reserve(static_cast<std::size_t>(rows.nonZeros() + rows.rows()));
    for (Index i = 0; i < rows.rows(); ++i) {
      data->rows.push_back(data->nodes.data() + data->nodes.size());
      for (rbfsvm::sparse_matrix<double>::InnerIterator entry(rows, i); entry; ++entry)
        data->nodes.push_back({entry.index() + 1, entry.value()});
      data->nodes.push_back({-1, 0});
    }
    *out = data.release();
  });
}

EXPORTED libsvm_train(const recipe* how, peer_data* data, double* y) {
  const svm_problem problem{static_cast<int>(data->rows.size()), y, data->rows.data()};
  const svm_parameter parameters{C_SVC, RBF,     0,       how->gamma, 0,   4000, 1e-3, how->c,
                                 0,     nullptr, nullptr, 0.5,        0.1, 1,    0};
  svm_set_print_string_function([](const char*) {});
  svm_model* model = svm_train(&problem, &parameters);
  svm_free_and_destroy_model(&model);
  return nullptr;
}

EXPORTED libsvm_load(const char* path, svm_model** out) {
  *out = svm_load_model(path);
  return *out != nullptr ? nullptr : "LIBSVM cannot read the model";
}

EXPORTED libsvm_predict_each(const svm_model* model, const peer_data* data, double* out) {
  for (const svm_node* row : data->rows) *out++ = svm_predict(model, row);
  return nullptr;
}
