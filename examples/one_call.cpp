#include <iostream>
#include <rbfsvm/rbfsvm.hpp>

int main() {
  std::vector<std::array<float, 2>> rows;  // any range of rows, or any Eigen matrix
  std::vector<std::string> names;          // strings, enums or whole numbers
  for (float turn = 0; rows.size() < 600; turn += 0.1F) {
    rows.push_back({100 * std::cos(turn), std::sin(3.7F * turn)});
    names.emplace_back(std::hypot(rows.back()[0] / 100, rows.back()[1]) < 0.9F ? "inside" : "outside");
  }

  // Scale, search, refit and calibrate.
  const auto tuned = rbfsvm::tune_svc(rows, names, {.probabilities = true});
  rbfsvm::save_model(tuned.model, "circle.model");

  const auto model = rbfsvm::load_model<float, std::string>("circle.model");
  std::cout << tuned.best.score << ' ' << model.predict_one(std::array{5.0F, 0.2F}) << '\n';
}
