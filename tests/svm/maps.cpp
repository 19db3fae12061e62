// Training on feature maps: the routes, the memory budget, sources, and compression.

#include "support.hpp"

namespace {

/// A user's map that counts the rows that it transforms, and must never be called pair by pair.
struct counting_map {
  std::shared_ptr<std::atomic<Index>> rows = std::make_shared<std::atomic<Index>>(0);

  static Index features() { return 4; }
  [[nodiscard]] MatrixXd transform(const MatrixXd& x) const {
    *rows += x.rows();
    MatrixXd z(x.rows(), 4);
    z << x, x.array().sin().matrix();
    return z;
  }
  double operator()(const dense_row<double>& /*a*/, const dense_row<double>& /*b*/) const {
    throw std::logic_error("pair by pair");
  }
};

using dense_source = row_source<dense_matrix<double>>;

dense_source in_blocks(const MatrixXd& x, const VectorXd& y) {
  return dense_source([=](const dense_source::sink& add) {
    for (Index first = 0; first < x.rows(); first += 170) {
      const Index count = std::min<Index>(170, x.rows() - first);
      add(MatrixXd(x.middleRows(first, count)), VectorXd(y.segment(first, count)));
    }
  });
}

}  // namespace

TEST_CASE("both routes give the same model of every type", "[maps][quick]") {
  const MatrixXd x = normal_rows(300, 3);
  const VectorXi y = noisy_labels(x, 3, 1);
  const VectorXd targets = noisy_targets(x);
  // A nu-SVC reports it over its squared margin, which a gap fixes only as well as it does the scores.
  const auto objective_of = [](const training_report& report) {
    double sum = 0;
    for (const auto& out : report.solution->outputs) sum += out.solved.quadratic / 2 - out.solved.linear;
    return report.solution->type == svm_type::nu_svc ? sum : report.objective;
  };
  const auto compare = [&](const auto& train, auto options) {
    options.tolerance = 1e-7;
    options.route = training_route::exact;
    const auto by_kernel = train(options);
    options.route = training_route::features;
    const auto by_features = train(options);
    CHECK((by_kernel.report.route == training_route::exact &&
           by_features.report.route == training_route::features));
    CHECK(by_features.report.gap <= 1e-7);
    CHECK(std::abs(objective_of(by_features.report) / objective_of(by_kernel.report) - 1) < 1e-6);
    CHECK(score_distance(by_kernel, by_features, x) < 1e-4);
  };
  const auto with = [&](const auto& map) {
    compare([&](const auto& o) { return train_svc(map, x, y, o); }, svc_options{.c = 10, .balanced = true});
    compare([&](const auto& o) { return train_nu_svc(map, x, y, o); }, nu_svc_options{.nu = 0.8});
    compare([&](const auto& o) { return train_svr(map, x, targets, o); }, svr_options{});
    compare([&](const auto& o) { return train_nu_svr(map, x, targets, o); }, nu_svr_options{});
    compare([&](const auto& o) { return train_one_class(map, x, o); }, one_class_options{});
  };
  with(fourier_kernel(half_rbf, x, {.features = 100}));
  with(nystroem_kernel(half_rbf, x, {.features = 40}));
  with(taylor_kernel(half_rbf, x, {.degree = 3}));
}

TEST_CASE("Nystroem on all rows is the exact SVM", "[maps][quick]") {
  const MatrixXd x = normal_rows(150, 3);
  const VectorXi y = noisy_labels(x);
  const auto route = GENERATE(training_route::exact, training_route::features);
  CHECK(score_distance(train_svc(half_rbf, x, y, {.c = 5, .tolerance = 1e-8}),
                       train_svc(nystroem_kernel(half_rbf, x, {.features = 150}), x, y,
                                 {.c = 5, .tolerance = 1e-8, .route = route}),
                       normal_rows(50, 3, 8)) < 1e-5);
}

TEST_CASE("a model keeps whichever is smaller", "[maps][quick]") {
  const MatrixXd x = normal_rows(100, 30) / 6;
  const VectorXi y = noisy_labels(x);
  CHECK_FALSE(train_svc(taylor_kernel(half_rbf, x, {.degree = 2}), x, y).model.has_support_vectors());
  const auto deep = train_svc(taylor_kernel(half_rbf, x, {.degree = 30}), x, y, {.tolerance = 1e-8});
  CHECK(deep.model.has_support_vectors());
  CHECK(score_distance(deep, train_svc(half_rbf, x, y, {.tolerance = 1e-8}), x) < 1e-6);
}

TEST_CASE("a user's map is computed once, in batches", "[maps][quick]") {
  const MatrixXd x = normal_rows(900, 2);
  const VectorXi y = noisy_labels(x, 4);
  const counting_map map;
  const auto fit = train_svc(map, x, y, {.route = GENERATE(training_route::exact, training_route::features)});
  CHECK(*map.rows <= 900 + 16);  // a few rows show the size of the features
  const MatrixXd expected =
      (map.transform(x) * fit.model.weights()).rowwise() + fit.model.biases().transpose();
  CHECK(distance(fit.model.decision_values(x), expected) < 1e-10);
  CHECK(fit.model.predict_one(x.row(5)) == fit.model.predict(x)[5]);
}

TEST_CASE("class pairs compute their own features when all do not fit", "[maps][quick]") {
  const MatrixXd x = normal_rows(600, 3);
  const VectorXi y = noisy_labels(x, 6);
  const fourier_kernel map(half_rbf, x, {.features = 300});
  const auto tight = train_svc(map, x, y, {.tolerance = 1e-7, .memory_mib = 3});
  CHECK(tight.report.route == training_route::exact);
  CHECK(score_distance(tight, train_svc(map, x, y, {.tolerance = 1e-7}), x) < 1e-5);
}

TEST_CASE("a small budget or a source gives the same model", "[maps][stream]") {
  const MatrixXd x = normal_rows(5000, 3);
  const VectorXd y = noisy_labels(x, 3).cast<double>();
  const VectorXd targets = noisy_targets(x);
  const auto with = [&](const auto& map) {
    const auto whole = train_svc(map, x, y, {.tolerance = 1e-6});
    const double budget = GENERATE(0.01, 1.5);
    CHECK(score_distance(whole, train_svc(map, x, y, {.tolerance = 1e-6, .memory_mib = budget}), x) < 1e-4);
    CHECK(score_distance(whole, train_svc(map, in_blocks(x, y), {.tolerance = 1e-6, .memory_mib = budget}),
                         x) < 1e-4);
    CHECK(score_distance(train_svr(map, x, targets, {.tolerance = 1e-6}),
                         train_svr(map, in_blocks(x, targets), {.tolerance = 1e-6, .memory_mib = budget}),
                         x) < 1e-4);
  };
  with(fourier_kernel(half_rbf, x, {.features = 100}));
  with(nystroem_kernel(half_rbf, x, {.features = 100}));
}

TEST_CASE("a file is parsed once, and must not change", "[stream][quick]") {
  const temporary_folder folder;
  const auto path = folder.path / "rows.txt";
  std::ofstream(path) << "pear 1:1 3:2\napple\npear 2:5\n";
  const auto file = open_libsvm(path);
  const auto written = std::filesystem::last_write_time(path);
  std::ofstream(path) << "other text";
  std::filesystem::last_write_time(path, written);
  CHECK(file.rows.labels() == Eigen::Vector3d(1, 0, 1));
  CHECK(MatrixXd(file.rows.sample(3)) == MatrixXd{{1, 0, 2}, {0, 0, 0}, {0, 5, 0}});
  std::filesystem::last_write_time(path, written + std::chrono::hours(1));
  CHECK_FILE_ERROR("has changed", file.rows.sample(3));
}

TEST_CASE("sources", "[stream][quick]") {
  const MatrixXd x = 5 * normal_rows(400, 2);
  const VectorXd y = noisy_labels(x).cast<double>();
  const temporary_folder folder;
  {
    std::ofstream libsvm(folder.path / "rows.txt");
    std::ofstream csv(folder.path / "rows.csv");
    for (auto* out : {&libsvm, &csv}) out->precision(17);
    csv << "a,b,kind\n";
    for (Index i = 0; i < 400; ++i) {
      libsvm << y[i] << " 1:" << x(i, 0) << " 2:" << x(i, 1) << '\n';
      csv << x(i, 0) << ',' << x(i, 1) << ',' << (y[i] > 0 ? "yes" : "no") << '\n';
    }
  }
  const scaler scaling = scaler::standard(x);
  const MatrixXd scaled = scaling.transform(x);
  const fourier_kernel map(half_rbf, 2, {.features = 30});
  const auto expected = train_svc(map, scaled, y, {.tolerance = 1e-7});
  const auto libsvm = open_libsvm(folder.path / "rows.txt");
  CHECK(open_libsvm(folder.path / "rows.txt", {.columns = 77}).rows.cols() == 77);
  CHECK(libsvm.rows.labels() == y.cast<double>());
  const auto csv = open_csv(folder.path / "rows.csv");
  CHECK((csv.label_names == std::vector<std::string>{"no", "yes"} &&
         csv.feature_names == std::vector<std::string>{"a", "b"}));
  CHECK(score_distance(
            expected,
            train_svc(map, libsvm.rows.scaled(scaler::standard(libsvm.rows.columns())), {.tolerance = 1e-7}),
            scaled) < 1e-5);
  CHECK(score_distance(expected, train_svc(map, csv.rows.scaled(scaling), {.tolerance = 1e-7}), scaled) <
        1e-5);
  CHECK(MatrixXd(csv.rows.sample(1000)) == x);
  CHECK(libsvm.rows.sample(7).rows() == 7);

  Index passes = 0;
  const dense_source changing([&](const dense_source::sink& add) {
    add(MatrixXd(x.topRows(400 - passes)), VectorXd(y.head(400 - passes))), ++passes;
  });
  CHECK_REFUSED("must not change", train_svc(map, changing));
  CHECK_REFUSED("exact route", train_svc(map, csv.rows, {.route = training_route::exact}));
  CHECK_REFUSED("columns", train_svc(fourier_kernel(half_rbf, 3), csv.rows));
  CHECK_REFUSED("memory_mib", train_svc(map, x, y, {.memory_mib = 0.1, .route = training_route::exact}));
}

TEST_CASE("what cannot keep to the budget takes the other route, or is refused at once", "[maps]") {
  const MatrixXd x = normal_rows(2000, 2);
  const VectorXi thousand = VectorXi::NullaryExpr(2000, [](Index i) { return static_cast<int>(i / 2); });
  CHECK_REFUSED("memory_mib", train_svc(fourier_kernel(half_rbf, x, {.features = 256}), x, thousand));

  // Fifty million features, of which these rows have a few.
  const sparse_matrix<double> wide = as_sparse<double>(0.3 * normal_rows(20, 10'000, 1, 0.001));
  const VectorXd y = VectorXd::LinSpaced(20, 0, 1).array().round();
  const row_source<sparse_matrix<double>> source([&](const auto& add) { add(wide, y); });
  const taylor_kernel map(half_rbf, wide);
  const auto streamed = train_svc(map, source, {.memory_mib = 64});
  CHECK((streamed.report.route == training_route::exact && streamed.model.has_support_vectors()));
  CHECK(streamed.model.decision_values(wide) == train_svc(map, wide, y).model.decision_values(wide));
  CHECK_REFUSED("memory_mib", train_svc(map, wide, y, {.memory_mib = 64, .route = training_route::features}));
}

TEMPLATE_TEST_CASE("one outlier does not spoil an approximation for the other rows", "[maps]", float,
                   double) {
  using T = TestType;
  const Eigen::MatrixX<T> clean = normal_rows<T>(600, 2);
  const VectorXi y = (clean.col(0).array() + clean.col(1).array().square() > T{0.75}).template cast<int>();
  Eigen::MatrixX<T> x = clean;
  x(0, 0) = static_cast<T>(GENERATE(99'999.0, 1e30));
  const auto exact = rbf_kernel<T>::from_gamma(0.1);
  const auto accuracy_on = [&](const auto& k) {
    return metrics::accuracy()(y, train_svc(k, x, y, {.c = 10}).model.predict(clean));
  };
  CHECK(accuracy_on(fourier_kernel(exact, x, {.features = 200})) > 0.97);
  CHECK(accuracy_on(taylor_kernel(exact, x, {.degree = 4})) > 0.97);
  const auto reduced = reduce(train_svc(exact, x, y, {.c = 10}).model, x, y, {.centres = 10}).model;
  CHECK(metrics::accuracy()(y, reduced.predict(clean)) > 0.97);
}
