// The listings of the manual, in one program. It writes its files into the folder that it is given.

#include <fstream>
#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

namespace {

void approximate(const Eigen::MatrixXd& x, const Eigen::VectorXi& y) {
  const auto exact = rbfsvm::rbf_kernel<double>::from_data(x);
  const rbfsvm::taylor_kernel taylor(exact, x, {.degree = 4});
  const rbfsvm::fourier_kernel fourier(exact, x, {.features = 512, .seed = 1});
  const rbfsvm::nystroem_kernel nystroem(exact, x, {.features = 64, .seed = 1});

  const double k = taylor(x.row(0), x.row(1));         // every kernel is a functor
  const Eigen::MatrixXd g = rbfsvm::gram(fourier, x);  // or gram(kernel, x, other)
  const Eigen::MatrixXd z = nystroem.transform(x);     // z z' is gram(nystroem, x)
  std::cout << k << ' ' << g(0, 1) << ' ' << z.row(0).dot(z.row(1)) << '\n';

  const double rms = rbfsvm::approximation_error(fourier, exact, x).rms;
  const auto sized = rbfsvm::smallest_nystroem(exact, x, {.rms = 1e-4});

  const auto full = rbfsvm::train_svc(exact, x, y).model;
  const auto compact = rbfsvm::compress(full, sized);
  const double same_labels = rbfsvm::agreement(full, compact, x).labels;
  std::cout << rms << ' ' << sized.features() << ' ' << same_labels << '\n';

  const auto reduced = rbfsvm::reduce(full, x, y, {.centres = 8});  // or .max_loss, or .max_bytes
  const rbfsvm::c_header header = rbfsvm::to_c_header(reduced.model, "circle");
  std::cout << reduced.report.agreement << ' ' << header.table_bytes << '\n';
}

void train(const Eigen::MatrixXd& x, const Eigen::VectorXi& y) {
  const auto kernel = rbfsvm::rbf_kernel<double>::from_gamma(2);
  const Eigen::VectorXd targets = x.rowwise().norm();
  const auto svc = rbfsvm::train_svc(kernel, x, y, {.c = 10, .balanced = true});
  const auto nu_svc = rbfsvm::train_nu_svc(kernel, x, y, {.nu = 0.2});
  const auto svr = rbfsvm::train_svr(kernel, x, targets, {.c = 10, .epsilon = 0.01});
  const auto nu_svr = rbfsvm::train_nu_svr(kernel, x, targets, {.c = 10, .nu = 0.2});
  const auto novelty = rbfsvm::train_one_class(kernel, x, {.nu = 0.05});

  const auto next = rbfsvm::train_svc(kernel, x, y, {.c = 20, .warm_start = svc.report.solution});
  const auto stored = rbfsvm::train_svc(rbfsvm::precomputed_kernel{}, rbfsvm::gram(kernel, x), y);
  for (const auto& report :
       {svc.report, nu_svc.report, svr.report, nu_svr.report, novelty.report, next.report, stored.report}) {
    std::cout << report.objective << '\n';
  }

  const Eigen::MatrixXd centres = x.topRows(2);
  const auto network = rbfsvm::make_model(kernel, centres, Eigen::Vector2d(1, -1), Eigen::VectorXd::Zero(1),
                                          {.type = rbfsvm::svm_type::svr});
  const double gamma = network.kernel().gamma;
  std::cout << gamma << ' ' << network.predict_one(x.row(0)) << '\n';
}

void regress(const Eigen::MatrixXd& x) {
  const Eigen::VectorXd targets = x.rowwise().norm();
  const auto kernel = rbfsvm::rbf_kernel<double>::from_gamma(2);
  const auto [ridge, report] = rbfsvm::train_ridge(kernel, x, targets, {.lambda = 0.1});

  const auto matern = rbfsvm::matern_kernel<double>::from_length(0.5, 2.5);
  const auto surface = rbfsvm::train_ridge(matern, x, targets, {.lambda = 0}).model;  // interpolates
  const Eigen::MatrixXd slopes = rbfsvm::gradients(surface, x);

  const rbfsvm::nystroem_kernel centres(kernel, x, {.features = 20});  // by k-means
  const auto network = rbfsvm::train_ridge(centres, x, targets, {.lambda = 1e-6}).model;
  std::cout << report.residual << ' ' << ridge.predict_one(x.row(0)) << ' ' << slopes.row(0) << ' '
            << network.predict_one(x.row(0)) << '\n';
}

void tune(const Eigen::MatrixXd& x, const Eigen::VectorXi& y, const std::filesystem::path& folder) {
  const auto fit = [](const auto& rows, const auto& labels, const rbfsvm::grid_point& point) {
    const auto scaling = rbfsvm::scaler::standard(rows);
    const auto kernel = rbfsvm::rbf_kernel<double>::from_gamma(point.gamma);
    auto result = rbfsvm::train_svc(kernel, scaling.transform(rows), labels,
                                    {.c = point.c, .warm_start = point.warm_start});
    result.model = result.model.with_scaler(scaling);  // it now takes raw rows
    return result;
  };
  const auto search = rbfsvm::grid_search(fit, x, y);

  const auto fit_best = [&](const auto& rows, const auto& labels) {
    return fit(rows, labels, search.best.point);
  };
  const double auc = rbfsvm::cross_validate(fit_best, x, y, {.metric = rbfsvm::metrics::auc()}).score;

  const auto calibrated = rbfsvm::calibrate(search.model, fit_best, x, y);
  const Eigen::MatrixXd probabilities = calibrated.probabilities(x);

  rbfsvm::save_model(calibrated, folder / "circle.model");
  const rbfsvm::model<double> loaded = rbfsvm::load_model<double>(folder / "circle.model");
  std::cout << auc << ' ' << probabilities.row(0) << ' ' << loaded.predict_one(x.row(0)) << '\n';
}

void read(const std::filesystem::path& path) {
  const auto exact = rbfsvm::rbf_kernel<double>::from_gamma(2);
  Eigen::Index right = 0;

  const auto training = rbfsvm::read_csv<double>(path);
  const auto model = rbfsvm::train_svc(exact, training.x, training.y).model.with_schema(training.schema);
  const auto test = rbfsvm::read_csv<double>(path, model.schema());

  rbfsvm::read_batches<double>(path, model.schema(), [&](const auto& batch) {
    right += (model.predict(batch.x).array() == batch.y.array()).count();
  });
  std::cout << right << " of " << test.x.rows() << '\n';
}

void stream(const std::filesystem::path& path) {
  const auto file = rbfsvm::open_csv<double>(path);  // or open_libsvm
  const auto exact = rbfsvm::rbf_kernel<double>::from_data(file.rows.columns());
  const rbfsvm::nystroem_kernel map(exact, file.rows.sample(10'000), {.features = 32});
  const auto fit = rbfsvm::train_svc(map, file.rows, {.c = 10, .memory_mib = 256});

  using source = rbfsvm::row_source<rbfsvm::dense_matrix<double>>;
  const source own([](const source::sink& add) {
    for (int block = 0; block < 10; ++block) {  // the same rows on every pass
      Eigen::MatrixXd x(100, 2);
      x << Eigen::VectorXd::LinSpaced(100, -1, 1), Eigen::VectorXd::Constant(100, block / 10.0);
      add(x, (x.rowwise().norm().array() < 0.7).cast<int>());
    }
  });
  std::cout << fit.report.objective << ' ' << rbfsvm::train_svc(map, own).report.objective << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(500, 2);
  const Eigen::VectorXi y = (x.rowwise().norm().array() < 0.7).cast<int>();
  approximate(x, y);
  train(x, y);
  regress(x);
  tune(x, y, folder);
  Eigen::MatrixXd table(x.rows(), 3);
  table << x, y.cast<double>();
  std::ofstream(folder / "circle.csv")
      << table.format(Eigen::IOFormat(Eigen::FullPrecision, Eigen::DontAlignCols, ","));
  read(folder / "circle.csv");
  stream(folder / "circle.csv");
}
