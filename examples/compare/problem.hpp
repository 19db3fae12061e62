#pragma once

#include <rbfsvm/rbfsvm.hpp>

#include "../support/data.hpp"

// The data on which the kernels are compared.

namespace compare {

using Eigen::Index;
using support::sentence;
using table = support::table<float>;

struct settings {
  std::string train;
  std::string test;
  double c = 10;
  std::optional<double> gamma;
  std::optional<double> sigma;
  bool scale = false;
  std::string out = "compare-results";
  int seeds = 3;
  Index exact_rows = 100'000;
  double seconds = 30;
  support::data_reader reader;
};

struct problem {
  std::string name;
  table train;
  table test;
  rbfsvm::rbf_kernel<float> exact;
  bool scaled;
};

inline table rows_of(const table& all, const std::vector<int>& chosen) {
  return {all.x.select(chosen), all.y(chosen)};
}

/// Two interleaved arms of a spiral, with noise.
inline table spirals(Index rows) {
  rbfsvm::detail::random_source random(1);
  rbfsvm::dense_matrix<float> x(rows, 2);
  Eigen::VectorXd y(rows);
  for (Index i = 0; i < rows; ++i) {
    const double radius = std::sqrt(random.uniform());
    y[i] = static_cast<double>(i % 2);
    const double angle = (3 * radius + y[i]) * std::numbers::pi;
    x(i, 0) = static_cast<float>(radius * std::cos(angle) + 0.07 * random.normal());
    x(i, 1) = static_cast<float>(radius * std::sin(angle) + 0.07 * random.normal());
  }
  return {rbfsvm::samples<float>(std::move(x)), y};
}

/// The rows in a seeded order, class by class, so that evenly spaced ones are a stratified sample.
inline std::vector<int> by_class(const Eigen::VectorXd& y) {
  const auto shuffled = rbfsvm::detail::random_source(0).choose(y.size(), y.size());
  std::vector<int> order(shuffled.begin(), shuffled.end());
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return y[a] < y[b]; });
  return order;
}

/// Every fifth row of each class, so a small class stays whole in the training rows.
inline std::pair<table, table> hold_out(const table& all) {
  std::vector<int> kept;
  std::vector<int> held;
  int place = 0;
  for (const int i : by_class(all.y)) {
    place = kept.empty() || all.y[kept.back()] != all.y[i] ? 0 : place + 1;
    (place % 5 == 2 ? held : kept).push_back(i);
  }
  if (held.empty())
    throw std::invalid_argument("no class has three rows, so none can be held out; give a test file");
  return {rows_of(all, kept), rows_of(all, held)};
}

inline problem load(settings& given) {
  const bool generated = given.train.empty();
  const std::string name = generated ? "two spirals" : std::filesystem::path(given.train).filename().string();
  table train =
      generated ? spirals(4000) : given.reader.read_training<float>(support::input_file(given.train));
  rbfsvm::detail::check_class_labels({train.y.begin(), train.y.end()});
  table test;
  if (given.test.empty()) {
    std::tie(train, test) = hold_out(train);
  } else {
    test = given.reader.read_test<float>(support::input_file(given.test));
  }
  std::cout << name << ": " << train.x.rows() << " training rows, " << test.x.rows()
            << (given.test.empty() ? " held out, " : " test rows, ") << train.x.cols() << " features";
  if (const auto column = given.reader.convention.label_column)
    std::cout << ", labels from column " << *column + 1;
  std::cout << ".\n";

  if (generated && !given.gamma && !given.sigma) given.gamma = 4;
  const bool chooses = !given.gamma && !given.sigma;
  if (chooses || given.scale) {
    const auto scaling = rbfsvm::scaler::min_max(train.x, 0, 1);
    train.x = scaling.transform(train.x);
    test.x = scaling.transform(test.x);
    std::cout << "Each feature is scaled to a range of 1.\n";
  }
  using kernel = rbfsvm::rbf_kernel<float>;
  const kernel exact = given.gamma   ? kernel::from_gamma(*given.gamma)
                       : given.sigma ? kernel::from_sigma(*given.sigma)
                                     : kernel::from_data(train.x);
  std::cout << "C = " << given.c << ", gamma = " << exact.gamma()
            << (chooses ? ", picked as 1 / (features x variance)" : "") << ".\n";
  return {name, train, test, exact, chooses || given.scale};
}

}  // namespace compare
