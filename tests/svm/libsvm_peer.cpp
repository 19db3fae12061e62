// Comparisons with LIBSVM's own library.

#include <libsvm/svm.h>

#include "support.hpp"

namespace {

using peer_model = std::unique_ptr<svm_model, void (*)(svm_model*)>;

peer_model own(svm_model* peer) {
  REQUIRE(peer != nullptr);
  return {peer, [](svm_model* done) { svm_free_and_destroy_model(&done); }};
}

struct peer_rows {
  std::vector<std::vector<svm_node>> nodes;
  std::vector<svm_node*> rows;

  explicit peer_rows(const MatrixXd& x) {
    for (Index i = 0; i < x.rows(); ++i) {
      auto& row = nodes.emplace_back();
      for (int j = 0; j < x.cols(); ++j) {
        if (x(i, j) != 0) row.push_back({j + 1, x(i, j)});
      }
      row.push_back({-1, 0});
      rows.push_back(row.data());
    }
  }
};

/// Checks that `ours` gives the peer's labels, scores and probabilities.
void check_same_answers(const model<double>& ours, const svm_model& peer, const MatrixXd& x) {
  const peer_rows rows(x);
  const bool classifier = is_classifier(ours.type());
  const VectorXd labels = ours.without_calibration().predict(x);
  const MatrixXd scores = ours.decision_values(x);
  const bool calibrated = classifier && ours.is_calibrated();
  const MatrixXd probabilities = calibrated ? ours.probabilities(x) : MatrixXd();
  const VectorXd classes = ours.classes();
  const auto number = [&](Index a) {
    return std::find(classes.begin(), classes.end(), peer.label[a]) - classes.begin();
  };
  double label_error = 0;
  double score_error = 0;
  double probability_error = 0;
  for (Index i = 0; i < x.rows(); ++i) {
    VectorXd theirs(scores.cols() + peer.nr_class);
    const svm_node* row = rows.rows[static_cast<std::size_t>(i)];
    label_error = std::max(label_error, std::abs(svm_predict_values(&peer, row, theirs.data()) - labels[i]) /
                                            std::max(1.0, std::abs(labels[i])));
    detail::for_each_class_pair(peer.nr_class, [&](Index pair, Index a, Index b) {
      const auto [k, sign] = classifier ? detail::output_of(number(a), number(b), peer.nr_class)
                                        : std::pair<Index, double>(0, 1);
      score_error = std::max(
          score_error, std::abs(sign * scores(i, k) - theirs[pair]) / std::max(1.0, std::abs(theirs[pair])));
    });
    if (!calibrated) continue;
    svm_predict_probability(&peer, row, theirs.data());
    for (Index a = 0; a < peer.nr_class; ++a)
      probability_error = std::max(probability_error, std::abs(probabilities(i, number(a)) - theirs[a]));
  }
  CHECK(label_error <= 1e-6);
  CHECK(score_error <= 1e-6);
  CHECK(probability_error <= (peer.nr_class == 2 || ours.calibration().as_libsvm ? 1e-5 : 5e-3));
}

/// A random problem of any type, with what makes problems hard.
struct random_problem {
  svm_type type;
  MatrixXd x;
  VectorXd y;
  VectorXd weights;
  double gamma;
  double c;
  double nu;
  bool sparse;
  bool in_float;
  bool warm;  ///< reached through a chain of warm starts

  explicit random_problem(std::uint64_t seed) {
    random_source random(seed);
    const auto chance = [&](double p) { return random.uniform() < p; };
    const auto power_of_ten = [&](double low, double high) {
      return std::pow(10, low + (high - low) * random.uniform());
    };
    type = static_cast<svm_type>(seed % 5);
    const Index rows = 6 + random.below(chance(0.05) ? 600 : 80);
    x = normal_rows(rows, 1 + random.below(chance(0.2) ? 60 : 6), seed, chance(0.3) ? 0.2 : 1);
    y = is_classifier(type) ? VectorXd(2 * noisy_labels(x).cast<double>().array() - 1) : noisy_targets(x);
    for (Index k = chance(0.3) ? rows / 4 : 0; k > 0; --k)
      x.row(random.below(rows)) = x.row(random.below(rows)).eval();
    if (chance(0.2)) x.col(0).setConstant(3);
    const double scale = chance(0.3) ? power_of_ten(-6, 6) : 1;
    x = (scale * (x.array() + (chance(0.2) ? 1000 : 0))).cast<float>().cast<double>();
    gamma = static_cast<float>(power_of_ten(-3, 3) / (scale * scale * static_cast<double>(x.cols())));
    c = power_of_ten(-3, 3);
    nu = 0.05 + 0.5 * random.uniform();
    weights = VectorXd::Ones(rows);
    for (Index i = chance(0.3) ? rows / 3 : 0; i > 0; --i) weights[i] = static_cast<double>(random.below(3));
    sparse = chance(0.5);
    in_float = chance(0.5);
    warm = chance(0.3);
  }

  /// Each row's coefficient, and the report.
  template <class T>
  [[nodiscard]] std::pair<VectorXd, training_report> train() const {
    warm_start_point start;
    for (double share = 0.01; warm && share < 1; share *= 5)
      start = train<T>(share * c, start).second.solution;
    return train<T>(c, start);
  }

  template <class T>
  [[nodiscard]] std::pair<VectorXd, training_report> train(double cost, const warm_start_point& start) const {
    const auto k = rbf_kernel<T>::from_gamma(gamma);
    const Eigen::MatrixX<T> dense = x.cast<T>();
    const samples<T> rows = sparse ? samples<T>(as_sparse(dense)) : detail::to_samples(dense);
    const auto keep = [&](const auto& fit) {
      return std::pair(all_coefficients(fit.model, x.rows()), fit.report);
    };
    if (type == svm_type::svc)
      return keep(train_svc(k, rows, y, {.c = cost, .sample_weights = weights, .warm_start = start}));
    if (type == svm_type::nu_svc)
      return keep(train_nu_svc(k, rows, y, {.nu = nu, .sample_weights = weights, .warm_start = start}));
    if (type == svm_type::one_class)
      return keep(train_one_class(k, rows, {.nu = nu, .sample_weights = weights, .warm_start = start}));
    if (type == svm_type::svr)
      return keep(train_svr(k, rows, y, {.c = cost, .sample_weights = weights, .warm_start = start}));
    return keep(
        train_nu_svr(k, rows, y, {.c = cost, .nu = nu, .sample_weights = weights, .warm_start = start}));
  }

  /// LIBSVM's coefficients. It has no sample weights, so it gets repeated rows.
  [[nodiscard]] VectorXd train_peer() const {
    std::vector<int> repeated;
    for (int i = 0; i < x.rows(); ++i)
      repeated.insert(repeated.end(), static_cast<std::size_t>(weights[i]), i);
    // It expands the squares, so it gets the rows without their offset.
    peer_rows rows((x.rowwise() - x.row(0))(repeated, Eigen::indexing::all));
    VectorXd labels = y(repeated);
    const svm_problem problem{static_cast<int>(labels.size()), labels.data(), rows.rows.data()};
    const svm_parameter parameters{
        static_cast<int>(type), RBF, 0, gamma, 0, 10, 1e-3, c, 0, nullptr, nullptr, nu, 0.1, 1, 0};
    svm_set_print_string_function([](const char*) {});
    const peer_model peer = own(svm_train(&problem, &parameters));
    VectorXd values = VectorXd::Zero(x.rows());
    for (int i = 0; i < peer->l; ++i)
      values[repeated[static_cast<std::size_t>(peer->sv_indices[i] - 1)]] += peer->sv_coef[0][i];
    return values;
  }

  /// The nu-SVC's coefficients are divided by its margin. This is the factor, from their known sum.
  [[nodiscard]] double stretch(const VectorXd& values) const {
    return type == svm_type::nu_svc ? values.lpNorm<1>() / (nu * weights.sum()) : 1;
  }

  [[nodiscard]] double objective(const MatrixXd& k, const VectorXd& given) const {
    const VectorXd values = given / stretch(given);
    const bool pulled = type == svm_type::svc || is_regressor(type);
    return values.dot(k * values) / 2 - (pulled ? values.dot(y) : 0) +
           (type == svm_type::svr ? 0.1 * values.lpNorm<1>() : 0);
  }

  [[nodiscard]] double gap(const MatrixXd& k, const VectorXd& values) const {
    const VectorXd scores = k * values;
    const double tube = type == svm_type::svr ? 0.1 : 0;
    std::array<kkt_check, 2> groups;
    kkt_check& negatives = groups[type == svm_type::nu_svc || type == svm_type::nu_svr ? 1 : 0];
    for (Index i = 0; i < x.rows(); ++i) {
      if (is_regressor(type)) {
        groups[0].add(std::max(values[i], 0.0), c * weights[i], scores[i] - y[i] + tube);
        negatives.add(std::min(values[i], 0.0), -c * weights[i], scores[i] - y[i] - tube);
      } else if (is_classifier(type)) {
        (y[i] > 0 ? groups[0] : negatives)
            .add(values[i], y[i] * weights[i] * (type == svm_type::svc ? c : stretch(values)),
                 scores[i] - y[i]);
      } else {
        groups[0].add(values[i], weights[i], scores[i]);
      }
    }
    return std::max(groups[0].gap(), groups[1].gap());
  }
};

}  // namespace

TEST_CASE("random problems of every type agree with LIBSVM and meet the KKT conditions", "[peer][property]") {
  const char* wanted = std::getenv("RBFSVM_PROBLEMS");  // NOLINT(concurrency-mt-unsafe)
  const auto problems = wanted != nullptr ? std::stoull(wanted) : 400;
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < problems; ++seed) {
    const random_problem p(seed);
    CAPTURE(seed, p.x.rows(), p.x.cols(), p.gamma, p.c, p.nu, p.in_float);
    const MatrixXd k = naive_rbf(p.gamma, p.x, p.x);
    try {
      const auto [values, report] = p.in_float ? p.train<float>() : p.train<double>();
      // Where a nu-SVR's tube has no width, a row's two variables cannot be told from their sum.
      const bool no_tube =
          p.type == svm_type::nu_svr && values.lpNorm<1>() < (1 - 1e-9) * p.c * p.nu * p.weights.sum();
      CHECK(p.gap(k, values) <= (no_tube ? 2 : 1) * report.gap + 1e-12 * (1 + values.lpNorm<1>()));
      CHECK(report.gap <= 1e-3);
      CHECK(std::abs(values.sum() - (p.type == svm_type::one_class ? p.nu * p.weights.sum() : 0)) <=
            1e-9 * (1 + values.lpNorm<1>()));
      // By convexity, a gap g leaves the objective at most g times the distance above that of any other
      // point.
      const VectorXd theirs = p.train_peer();
      if (!theirs.allFinite()) continue;
      const double apart = (values / p.stretch(values) - theirs / p.stretch(theirs)).lpNorm<1>();
      CHECK(std::abs(p.objective(k, values) - p.objective(k, theirs)) <=
            1e-3 * apart + 1e-6 * theirs.squaredNorm() / std::pow(p.stretch(theirs), 2) + 1e-9);
    } catch (const std::exception& error) {
      // Only a nu-SVC may be refused: nu can be too large for the weights, or leave no margin.
      INFO(error.what());
      CHECK((p.type == svm_type::nu_svc && std::string(error.what()).find("nu ") != std::string::npos));
      ++refused;
    }
  }
  CHECK(refused <= problems / 10);
}

TEST_CASE("LIBSVM reads our models and agrees", "[peer][quick]") {
  const MatrixXd x = normal_rows(150, 3, 1, 0.8);
  const VectorXd y = 5 - 3 * noisy_labels(x, GENERATE(2, 4)).cast<double>().array();
  const temporary_folder folder;
  const auto check = [&](const auto& trained) {
    save_libsvm_model(trained, folder.path / "model");
    const peer_model peer = own(svm_load_model((folder.path / "model").c_str()));
    check_same_answers(model<double>(trained), *peer, x);
    check_same_answers(load_libsvm_model(folder.path / "model"), *peer, x);
  };
  const auto rbf = rbf_kernel<>::from_gamma(0.5);
  const auto fit = [&](const auto& rows, const auto& labels) { return train_svc(rbf, rows, labels); };
  check(calibrate(fit(x, y).model, fit, x, y));
  check(train_nu_svc(polynomial_kernel<>({3, 0.5, 1}), x, y).model);
  check(train_svr(linear_kernel<>(), x, noisy_targets(x)).model);
  check(train_nu_svr(sigmoid_kernel<>({0.1, -0.2}), x, noisy_targets(x)).model);
  check(train_one_class(rbf, normal_rows(100, 3, 2)).model);
}

TEST_CASE("models that LIBSVM wrote give its answers", "[peer][models]") {
  const char* folder = std::getenv("RBFSVM_MODELS");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) {
    WARN("Skipped: set RBFSVM_MODELS to a folder of LIBSVM models");
    return;
  }
  Index found = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = file.path().filename().string();
    if (!file.is_regular_file() || !file_text(file.path()).starts_with("svm_type")) continue;
    CAPTURE(name);
    const auto ours = load_libsvm_model(file.path());
    // DATA.sS_tT.model has its data beside it. Other models are tried near their support vectors.
    const auto data = file.path().parent_path() / name.substr(0, name.rfind(".s"));
    const MatrixXd support = ours.support_vectors().dense();
    const MatrixXd x = data != file.path()
                           ? MatrixXd(read_libsvm(data).x)
                           : MatrixXd(support + 0.1 * normal_rows(support.rows(), support.cols()));
    check_same_answers(ours, *own(svm_load_model(file.path().c_str())), x);
    CHECK(from_bytes(to_bytes(ours)).decision_values(x) == ours.decision_values(x));
    ++found;
  }
  CHECK(found > 0);
}
