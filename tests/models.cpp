// Tuning, probabilities and model files.

#include "support.hpp"

namespace {

const auto exact = rbf_kernel<>::from_gamma(0.5);
const auto fit_svc = [](const auto& x, const auto& y) { return train_svc(exact, x, y); };

template <class T, class Label>
void check_round_trip(const model<T, Label>& saved, const Eigen::MatrixX<T>& x) {
  const std::string bytes = to_bytes(saved);
  const model<T> loaded = from_bytes<T>(bytes);
  CHECK(loaded.decision_values(x) == saved.decision_values(x));
  CHECK(loaded.predict(x) == saved.predict(x).template cast<double>());
  CHECK(to_bytes(loaded) == bytes);
  CHECK(distance(from_bytes<double>(bytes).decision_values(MatrixXd(x.template cast<double>())),
                 saved.decision_values(x)) < 1e-3);
}

model<double> from_libsvm(const std::string& text) {
  std::istringstream in(text);
  return load_libsvm_model(in);
}

template <class Model>
std::string to_libsvm(const Model& trained) {
  std::ostringstream out;
  save_libsvm_model(trained, out);
  return out.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("metrics", "[tuning][quick]") {
  const VectorXd truth = column({0, 0, 0, 1, 1});
  const VectorXd predicted = column({0, 0, 1, 1, 0});
  const auto near = [](double a, double b) { return std::abs(a - b) < 1e-12; };
  CHECK(near(metrics::accuracy()(truth, predicted), 0.6));
  CHECK(near(metrics::balanced_accuracy()(truth, predicted), 7.0 / 12));
  CHECK(near(metrics::f1()(truth, predicted), 0.5));
  CHECK(near(metrics::f1()(column({0, 1, 2}), column({0, 1, 1})), 5.0 / 9));
  CHECK(near(metrics::auc()(truth, column({0.1, 0.4, 0.5, 0.4, 0.9})), 0.75));
  CHECK(near(metrics::rmse()(truth, predicted), std::sqrt(0.4)));
  CHECK(near(metrics::r_squared()(truth, predicted), 1 - 2 / 1.2));
  CHECK_REFUSED("one prediction for each", metrics::accuracy()(truth, column({1})));
}

TEST_CASE("cross-validation holds out each row once, by class", "[tuning][quick]") {
  const MatrixXd x = normal_rows(100, 2);
  const VectorXi y = (noisy_labels(x, 5).array() == 4).cast<int>();
  std::mutex guard;
  VectorXi uses = VectorXi::Zero(100);
  VectorXd expected(100);
  bool stratified = true;
  const auto fit = [&](const dense_matrix<double>& rows, const VectorXi& labels, const VectorXi& numbers) {
    auto trained = train_svc(exact, rows, labels).model;
    const std::lock_guard lock(guard);
    stratified = stratified && labels.sum() == 16 && rows == x(numbers, Eigen::indexing::all);
    for (int i = 0; i < 100; ++i) {
      if (std::binary_search(numbers.begin(), numbers.end(), i)) continue;
      ++uses[i];
      expected[i] = trained.predict_one(x.row(i));
    }
    return trained;
  };
  const auto result = cross_validate(fit, x, y);
  CHECK((stratified && uses == VectorXi::Ones(100) && result.predictions == expected));
  CHECK((result.score == metrics::accuracy()(y, expected) &&
         std::abs(result.fold_scores.mean() - result.score) < 1e-12));

  const auto scores = [&](std::uint64_t seed, int threads) {
    return cross_validate(fit_svc, x, y, {.seed = seed, .metric = metrics::auc(), .threads = threads})
        .predictions;
  };
  CHECK((scores(1, 1) == scores(1, 2) && scores(1, 1) != scores(2, 1)));
  const auto on_gram = [](const auto& k, const auto& labels) {
    return train_svc(precomputed_kernel(), k, labels);
  };
  CHECK(distance(cross_validate(on_gram, gram(exact, x), y,
                                {.seed = 1, .metric = metrics::auc(), .precomputed = true})
                     .predictions,
                 scores(1, 1)) < 0.01);
  CHECK_REFUSED("class 1 has one row",
                cross_validate(fit_svc, normal_rows(5, 1), VectorXi(column({0, 0, 0, 0, 1}).cast<int>())));
  CHECK_REFUSED(
      "rmse", cross_validate(
                  [](const auto& rows, const auto& labels) { return train_svr(exact, rows, labels); }, x, y));
}

TEST_CASE("grid search", "[tuning][quick]") {
  const MatrixXd x = normal_rows(120, 2);
  const VectorXd targets = noisy_targets(x, 0.1);
  const auto fit = [](const auto& rows, const auto& values, const grid_point& p) {
    if (p.gamma > 1000) throw std::runtime_error("too narrow");
    return train_svr(rbf_kernel<>::from_gamma(p.gamma), rows, values,
                     {.c = p.c, .epsilon = p.epsilon, .tolerance = 1e-6, .warm_start = p.warm_start});
  };
  const auto result = grid_search(
      fit, x, targets, {.c = {10, 0.01, 1000}, .gamma = {1e-3, 0.5, 100, 1e4}, .metric = metrics::rmse()});
  REQUIRE(result.table.size() == 12);
  CHECK((result.best.point.c == 10 && result.best.point.gamma == 0.5 && !result.best_on_edge));
  for (const grid_cell& cell : result.table) {
    if (cell.point.gamma > 1000) {
      CHECK((cell.error == "too narrow" && std::isnan(cell.score)));
      continue;
    }
    const auto alone = [&](const auto& rows, const auto& values) { return fit(rows, values, cell.point); };
    CHECK(std::abs(cell.score - cross_validate(alone, x, targets, {.metric = metrics::rmse()}).score) < 1e-4);
  }
  CHECK(distance(result.model.predict(x), fit(x, targets, result.best.point).model.predict(x)) < 1e-4);
  CHECK(grid_search(fit, x, targets, {.c = {0.01, 0.1}, .gamma = {0.5}, .metric = metrics::r_squared()})
            .best_on_edge);
  CHECK_REFUSED("too narrow", grid_search(fit, x, targets, {.gamma = {1e4}, .metric = metrics::rmse()}));
}

TEST_CASE("calibration", "[tuning][quick]") {
  const int classes = GENERATE(2, 4);
  const MatrixXd x = normal_rows(2400, 2);
  const VectorXi y = noisy_labels(x, classes, 0.7);
  const MatrixXd seen = x.topRows(600);
  const VectorXi labels = y.head(600);
  const auto plain = fit_svc(seen, labels).model;
  const auto calibrated = calibrate(plain, fit_svc, seen, labels);
  CHECK(calibrated.decision_values(x) == plain.decision_values(x));
  CHECK(calibrated.without_calibration().predict(x) == plain.predict(x));
  const MatrixXd p = calibrated.probabilities(x);
  CHECK((distance(p.rowwise().sum(), VectorXd::Ones(2400)) < 1e-12 && p.minCoeff() >= 0));
  VectorXi likeliest(2400);
  for (Index i = 0; i < 2400; ++i) p.row(i).maxCoeff(&likeliest[i]);
  CHECK(calibrated.predict(x) == likeliest);
  // Confidence matches accuracy on unseen rows, to four standard errors of 600.
  CHECK(std::abs(p.bottomRows(1800).rowwise().maxCoeff().mean() -
                 metrics::accuracy()(y.tail(1800), likeliest.tail(1800))) < 4 * 0.5 / std::sqrt(600));
  CHECK(calibrate(plain, fit_svc, seen, labels, {.threads = 1}).probabilities(x) == p);
}

TEST_CASE("probabilities rise with the score, or are refused", "[tuning][quick]") {
  const MatrixXd x = column({0, 1, 5, 6});
  const VectorXi y = Eigen::Vector4i(0, 0, 1, 1);
  const auto plain = fit_svc(x, y).model;
  const std::string message = refusal([&] {
    const MatrixXd p = calibrate(plain, fit_svc, x, y).probabilities(x);
    CHECK(p(3, 1) > p(0, 1));
    return 0;
  });
  CHECK((message == "(nothing was thrown)" || message.find("do not rise") != std::string::npos));

  // Pairwise probabilities that come from one distribution couple back to it.
  const Eigen::Vector3d scores(std::log(0.3 / 0.2), std::log(0.5 / 0.2), std::log(0.5 / 0.3));
  const auto coupled =
      make_model(exact, MatrixXd(0, 1), MatrixXd(0, 3), scores).with_calibration({{3, {1, 0}}});
  CHECK(distance(coupled.probabilities(column({0})), Eigen::RowVector3d(0.2, 0.3, 0.5)) < 1e-12);
}

TEMPLATE_TEST_CASE("every model comes back bit for bit", "[files][quick]", float, double) {
  using T = TestType;
  const auto x = normal_rows<T>(90, 4, 1, 0.6);
  const VectorXi y = noisy_labels(x, 3);
  const auto rbf = rbf_kernel<T>::from_gamma(0.3);
  const auto trained = train_svc(rbf, x, y).model;
  check_round_trip(trained, x);
  check_round_trip(train_svc(rbf, as_sparse(x), y).model, x);
  check_round_trip(train_svr(polynomial_kernel<T>({2, 0.1, 1}), x, noisy_targets(x)).model, x);
  check_round_trip(train_one_class(sigmoid_kernel<T>({0.1, 0.2}), x).model, x);
  check_round_trip(train_svc(linear_kernel<T>(), x, y).model.with_scaler(scaler::standard(x)), x);
  check_round_trip(train_svc(precomputed_kernel(), gram(rbf, x), y).model, gram(rbf, x));
  check_round_trip(compress(trained, fourier_kernel(rbf, x, {.features = 33})), x);
  check_round_trip(compress(trained, nystroem_kernel(rbf, x, {.features = 20})), x);
  check_round_trip(compress(trained, taylor_kernel(rbf, x, {.degree = 3})), x);
  check_round_trip(train_svc(taylor_kernel(rbf, x, {.degree = 20}), x, y).model, x);
}

TEST_CASE("a model carries its scaler, names and calibration through a file", "[files][quick]") {
  const MatrixXd x = (100 * normal_rows(90, 2)).array() + 500;
  const scaler scaling = scaler::min_max(x);
  const MatrixXd scaled = scaling.transform(x);
  const VectorXi y = noisy_labels(scaled, 3, 0.1);
  const auto inner = calibrate(fit_svc(scaled, y).model, fit_svc, scaled, y);
  const auto saved = inner.with_scaler(scaling)
                         .with_label_names({"low", "mid, \"so so\"", "high"})
                         .with_notes({{"source", "test"}});
  const temporary_folder folder;
  const auto path = folder.path / "model";
  save_model(saved, path);
  const auto loaded = load_model(path);
  CHECK((loaded.probabilities(x) == inner.probabilities(scaled) &&
         loaded.label_names() == saved.label_names() && loaded.notes() == saved.notes()));
  CHECK(loaded.predict_one(x.row(4)) == inner.predict(scaled)[4]);
  std::stringstream stream;
  save_model(saved, stream);
  CHECK(to_bytes(load_model(stream)) == file_text(path));

  CHECK_FILE_ERROR("missing", save_model(saved, folder.path / "missing" / "model"));
  if (std::filesystem::exists("/dev/full")) CHECK_FILE_ERROR("No space", save_model(saved, "/dev/full"));

  atomic_file(path).write("never committed");
  CHECK(file_text(path) == to_bytes(saved));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("a damaged model file is an error", "[files][quick]") {
  const MatrixXd x = normal_rows(12, 2);
  const std::string bytes = to_bytes(fit_svc(x, noisy_labels(x, 3)).model);
  Index accepted = 0;
  for (std::size_t k = 0; k < bytes.size(); ++k) {
    std::string damaged = bytes;
    damaged[k] = static_cast<char>(damaged[k] ^ 0x40);
    for (const std::string& bad : {bytes.substr(0, k), damaged})
      accepted += static_cast<Index>(refusal<file_error>([&] { return from_bytes(bad); }).front() == '(');
    // With a right checksum, a change must give a working model or an error.
    const std::uint64_t sum = detail::checksum(std::string_view(damaged).substr(0, bytes.size() - 8));
    std::memcpy(&damaged[bytes.size() - 8], &sum, 8);
    refusal<std::exception>([&] { return from_bytes(damaged).predict(x); });
  }
  CHECK(accepted == 0);
  CHECK_FILE_ERROR("upgrade", from_bytes(replaced(bytes, "\n\x02", "\n\x03")));
}

TEST_CASE("models saved in format 1 still open", "[files][quick]") {
  const std::filesystem::path folder = RBFSVM_TEST_DATA;
  const auto rows = read_csv(folder / "shapes.csv");
  for (const std::string name : {"exact", "fourier", "taylor"}) {
    const auto loaded = load_model(folder / ("format-1-" + name + ".model"));
    const auto expected = read_csv(folder / ("format-1-" + name + ".csv"), {.label_column = 0});
    CHECK(loaded.label_names() == rows.label_names);
    CHECK(loaded.predict(rows.x) == expected.y);
    CHECK(distance(loaded.probabilities(rows.x), expected.x) < 1e-9);
  }
}

TEST_CASE("LIBSVM's model format", "[files][quick]") {
  const std::string text =
      "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0.5 0 -1\nlabel 7 2 5\nnr_sv 1 1 "
      "1\nSV\n"
      "1 2 1:1 \n-1 3 2:1 \n-2 -3 1:-1 2:-1 \n";
  const auto loaded = from_libsvm(text);
  const MatrixXd x = Eigen::RowVector2d(2, 1);
  // The file's pairs (7, 2), (7, 5) and (2, 5) score 0.5, 10 and 13.
  CHECK(loaded.decision_values(x) == Eigen::RowVector3d(-13, 0.5, 10));
  CHECK(to_libsvm(loaded) == text);
  // 7 beats 2, 5 beats 7, 2 beats 5. A tie goes to the first label of the file.
  CHECK(from_libsvm(replaced(text, "rho 0.5 0 -1", "rho -1 1 -1")).predict_one(Eigen::RowVector2d(0, 0)) ==
        7);
  CHECK(loaded.class_order() == Eigen::Vector3i(2, 0, 1));
  CHECK(loaded.predict(MatrixXd(Eigen::RowVector3d(2, 1, 9)))[0] == 7);
  CHECK(from_libsvm(
            "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 1\ntotal_sv 0\nrho\nlabel 4\nnr_sv 0\nSV\n")
            .predict(normal_rows(20, 2)) == VectorXd::Constant(20, 4));

  for (std::size_t k = 0; k + 3 < text.size(); ++k) {
    if (text[k > 0 ? k - 1 : 0] != ' ' || k < text.size() - 18)
      CHECK_FILE_ERROR("the stream", from_libsvm(text.substr(0, k)));
  }
  CHECK_FILE_ERROR("total_sv", from_libsvm(replaced(text, "total_sv 3", "total_sv 2000000000")));
  CHECK_FILE_ERROR("nr_class", from_libsvm(replaced(text, "nr_class 3", "nr_class 2000000000")));
  CHECK_FILE_ERROR("line 5: rho has 2 values", from_libsvm(replaced(text, " 0 -1", " 0")));
  CHECK_FILE_ERROR("repeat", from_libsvm(replaced(text, "7 2 5", "7 2 7")));
  CHECK_FILE_ERROR("more support vectors", from_libsvm(text + "1 1 1:1\n"));
  CHECK_FILE_ERROR("precomputed", from_libsvm(replaced(text, "linear", "precomputed")));

  const MatrixXd rows = normal_rows(60, 2);
  const auto trained = fit_svc(rows, noisy_labels(rows, 3)).model;
  CHECK_REFUSED("a scaler", to_libsvm(trained.with_scaler(scaler::standard(rows))));
  CHECK_REFUSED("text labels", to_libsvm(trained.with_label_names({"a", "b", "c"})));
  CHECK_REFUSED("weights", to_libsvm(compress(trained, fourier_kernel(exact, 2))));
  CHECK_REFUSED("landmarks", to_libsvm(compress(trained, nystroem_kernel(exact, rows, {.features = 9}))));
}

TEST_CASE("svm-scale's range files", "[files][quick]") {
  const auto read = [](const char* text) {
    std::istringstream in(text);
    return read_scale_ranges(in);
  };
  const scale_ranges ranges = read("y\r\n0 1\r\n10 30\r\nx\r\n-1 1\r\n1 0 4\r\n3 2 3\r\n");
  CHECK(ranges.features.transform(MatrixXd(Eigen::RowVector3d(1, 9, 4))) == Eigen::RowVector3d(-0.5, 0, 3));
  CHECK(ranges.target.value_or(column_scale{})(15) == 0.25);
  CHECK_FILE_ERROR("line 3", read("x\n-1 1\n1 0\n"));
  CHECK_FILE_ERROR("out of order", read("x\n-1 1\n2 0 1\n1 0 1\n"));
}
