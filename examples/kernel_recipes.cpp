// Kernels made of others, and kernels on histograms and strings. Each should tell its classes apart.

#include <iostream>
#include <rbfsvm/rbfsvm.hpp>
#include <set>

namespace {

/// Trains on the first half of the rows, and tests on the second.
bool works(const char* name, const auto& kernel, const Eigen::MatrixXd& x, const Eigen::VectorXi& y) {
  const Eigen::Index half = x.rows() / 2;
  const auto model = rbfsvm::train_svc(kernel, x.topRows(half), y.head(half), {.c = 100}).model;
  const double accuracy = rbfsvm::metrics::accuracy()(y.tail(half), model.predict(x.bottomRows(half)));
  std::cout << name << ": accuracy " << accuracy << '\n';
  return accuracy > 0.95;
}

bool on_numbers() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(1000, 2).cwiseAbs();
  const Eigen::VectorXi y = (x.rowwise().norm().array() < 0.8).cast<int>();

  const auto wide = rbfsvm::rbf_kernel<double>::from_sigma(2);
  const auto rough = rbfsvm::matern_kernel<double>::from_length(0.3, 1.5);
  const auto sum = [=](const auto& a, const auto& b) { return wide(a, b) + 0.1 * rough(a, b); };

  const Eigen::RowVector2d widths(0.5, 2);
  const auto per_feature = [=](const auto& a, const auto& b) {
    return std::exp(-(a - b).cwiseQuotient(widths).squaredNorm() / 2);
  };

  const auto chi_squared = [](const auto& a, const auto& b) {  // for rows that are not negative
    return std::exp(-((a - b).array().square() / (a + b).array().max(1e-30)).sum());
  };
  return works("sum", sum, x, y) && works("widths", per_feature, x, y) &&
         works("chi-squared", chi_squared, x, y);
}

bool on_strings() {
  rbfsvm::random_source random(1);
  std::vector<std::string> texts(400);
  Eigen::VectorXi y(std::ssize(texts));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    for (int k = 0; k < 12; ++k) texts[i] += "abcdefgh"[random.below(8)];
    y[static_cast<Eigen::Index>(i)] = static_cast<int>(i % 2);
    if (i % 2 == 1) texts[i].replace(static_cast<std::size_t>(random.below(8)), 5, "faced");
  }

  std::vector<std::set<std::string>> triples;  // the runs of three letters in each text
  for (const std::string& text : texts) {
    auto& own = triples.emplace_back();
    for (std::size_t k = 0; k + 3 <= text.size(); ++k) own.insert(text.substr(k, 3));
  }
  const auto shared = [&triples](const auto& a, const auto& b) {
    const auto& left = triples.at(static_cast<std::size_t>(a[0]));
    const auto& right = triples.at(static_cast<std::size_t>(b[0]));
    return static_cast<double>(
        std::count_if(left.begin(), left.end(), [&](auto& run) { return right.contains(run); }));
  };
  const Eigen::MatrixXd numbers = Eigen::VectorXd::LinSpaced(y.size(), 0, static_cast<double>(y.size() - 1));
  return works("strings", shared, numbers, y);
}

}  // namespace

int main() { return on_numbers() && on_strings() ? 0 : 1; }
