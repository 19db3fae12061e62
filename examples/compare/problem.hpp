#pragma once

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
  rbfsvm::random_source random(1);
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
  std::vector<int> order = rbfsvm::random_source(0).choose(y.size(), y.size());
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return y[a] < y[b]; });
  return order;
}

/// Up to `count` rows, with the classes in their proportions.
inline table sample_of(const table& all, Index count) {
  const std::vector<int> order = by_class(all.y);
  std::vector<int> chosen(std::min(order.size(), static_cast<std::size_t>(count)));
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = order[k * order.size() / chosen.size()];
  return rows_of(all, chosen);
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
  support::refuse_if(
      (train.y.array() != train.y.array().round()).any(),
      "the labels of " + name +
          " have fractions, and compare needs classes; for another column of a CSV file use --label-column");
  table test;
  if (given.test.empty()) {
    std::tie(train, test) = hold_out(train);
  } else {
    test = given.reader.read_test<float>(support::input_file(given.test));
  }
  std::cout << name << ": " << train.x.rows() << " training rows, " << test.x.rows()
            << (given.test.empty() ? " held out, " : " test rows, ") << train.x.cols() << " features";
  if (given.reader.schema.label_column)
    std::cout << ", labels from " << support::label_place(given.reader.schema);
  std::cout << ".\n";

  if (generated && !given.gamma && !given.sigma) given.gamma = 4;
  const bool chooses = !given.gamma && !given.sigma;
  if (chooses || given.scale) {
    const auto scaling = rbfsvm::scaler::min_max(train.x);
    train.x = scaling.transform(train.x);
    test.x = scaling.transform(test.x);
    std::cout << "Each feature is scaled to [-1, 1].\n";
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
