// Model files and range files.

#include <future>

#include "support.hpp"

namespace {

template <class T, class Label>
void check_round_trip(const model<T, Label>& saved, const std::type_identity_t<Eigen::MatrixX<T>>& x) {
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

TEST_CASE("models saved in every format still open", "[files][quick]") {
  const std::filesystem::path folder = RBFSVM_TEST_DATA;
  const auto rows = read_csv(folder / "shapes.csv");
  for (const std::string name : {"1-exact", "1-fourier", "1-taylor", "2-nystroem", "2-reduced"}) {
    CAPTURE(name);
    const auto loaded = load_model(folder / ("format-" + name + ".model"));
    const auto expected = read_csv(folder / ("format-" + name + ".csv"), {.label_column = 0});
    const schema known = loaded.schema();
    CHECK((known.label_names == rows.label_names && known.feature_names == rows.feature_names &&
           known.label_column == 1 && loaded.notes().empty()));
    CHECK(loaded.predict(read_csv(folder / "shapes.csv", known).x) == expected.y);
    CHECK(distance(loaded.probabilities(rows.x), expected.x) < 1e-9);
    CHECK(from_bytes(to_bytes(loaded)).schema() == known);
  }
  const auto zero_based = load_model(folder / "format-1-zero-based.model");
  CHECK((zero_based.schema().zero_based && zero_based.kernel().map == map_kind::nystroem));
  CHECK(zero_based.predict(Eigen::Matrix2d::Identity()) == column({1, -1}));
  const auto ridge = load_model(folder / "format-2-ridge.model");
  CHECK((ridge.type() == svm_type::ridge && ridge.kernel().smoothness == 2.5 && ridge.kernel().gamma == 0.5));
  CHECK(distance(ridge.predict((MatrixXd(3, 2) << 0, 0, 1, 0, 0, 2).finished()), column({1, 5, -2})) < 1e-9);
}

namespace {

/// The coordinates and their sines, at some frequency.
struct sine_map {
  double frequency;

  static Index features() { return 4; }
  [[nodiscard]] MatrixXd transform(const MatrixXd& x) const {
    return (MatrixXd(x.rows(), 4) << x, (frequency * x).array().sin()).finished();
  }
  double operator()(const Eigen::RowVectorXd& a, const Eigen::RowVectorXd& b) const {
    return transform(a).row(0).dot(transform(b).row(0));
  }
};

}  // namespace

TEST_CASE("a model on the user's functor loads with that functor alone", "[files][quick]") {
  const MatrixXd x = normal_rows(90, 2);
  const VectorXi y = noisy_labels(x, 3);
  const temporary_folder folder;
  const auto path = folder.path / "model";
  const auto check = [&](const auto& trained, const auto& right, const auto& wrong) {
    save_model(trained, path);
    CHECK(load_model<double>(path, right).decision_values(x) == trained.decision_values(x));
    CHECK(to_bytes(load_model(path, right)) == file_text(path));
    CHECK_FILE_ERROR("other values", load_model<double>(path, wrong));
    CHECK_FILE_ERROR("pass that", load_model(path));
  };
  const auto gaussian = [](double gamma) {
    return [gamma](const auto& a, const auto& b) { return std::exp(-gamma * (a - b).squaredNorm()); };
  };
  check(train_svc(gaussian(1), x, y).model, gaussian(1), gaussian(1.001));
  check(train_svc(gaussian(1000), x, y).model, gaussian(1000), gaussian(1100));
  check(train_svc(nystroem_kernel(gaussian(1), x, {.features = 20}), x, y).model, gaussian(1), laplacian);
  check(train_svc(cauchy_kernel(), x, y).model, cauchy_kernel(), laplacian);
  check(train_svc(sine_map{2}, x, y).model, sine_map{2}, sine_map{2.01});

  const auto on_sparse_rows = [](const auto& a, const auto& b) {
    return a.dot(b) + 0 * static_cast<double>(a.nonZeros());
  };
  const sparse_matrix<double> wide = as_sparse(normal_rows(40, 300, 1, 0.02));
  const auto trained = train_svc(on_sparse_rows, wide, noisy_labels(normal_rows(40, 1))).model;
  CHECK(from_bytes<sparse_matrix<double>>(to_bytes(trained), on_sparse_rows).decision_values(wide) ==
        trained.decision_values(wide));
}

TEST_CASE("a LIBSVM model with probabilities predicts by its vote", "[files][quick]") {
  const auto loaded = from_libsvm(
      "svm_type c_svc\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nlabel 1 0\nprobA -1\nprobB "
      "3\nnr_sv 1 0\nSV\n1 1:1\n");
  CHECK(loaded.probabilities(column({1}))(0, 1) < 0.5);
  CHECK((loaded.predict_one(column({1})) == 1 && from_bytes(to_bytes(loaded)).predict_one(column({1})) == 1));
}

TEST_CASE("threads share a file source", "[files][threads][quick]") {
  const auto file = open_csv(std::filesystem::path(RBFSVM_TEST_DATA) / "shapes.csv");
  const fourier_kernel map(half_rbf, 2, {.features = 20});
  auto other = std::async(std::launch::async, [&] { return train_svc(map, file.rows).model.weights(); });
  CHECK(train_svc(map, file.rows).model.weights() == other.get());
  CHECK(file.schema == read_csv(std::filesystem::path(RBFSVM_TEST_DATA) / "shapes.csv").schema);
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
  CHECK_REFUSED("weights", to_libsvm(compress(trained, fourier_kernel(half_rbf, 2))));
  CHECK_REFUSED("landmarks", to_libsvm(compress(trained, nystroem_kernel(half_rbf, rows, {.features = 9}))));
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
