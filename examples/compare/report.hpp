#pragma once

#include "../support/output.hpp"
#include "experiment.hpp"

// The table, the recommendation and results.csv.

namespace compare {

inline void print_table(const std::vector<candidate>& results) {
  using support::fixed;
  std::vector<std::vector<std::string>> rows{{"kernel", "features", "kernel RMSE", "accuracy %", "+/-",
                                              "agreement %", "train s", "predict s", "model KiB"}};
  for (const candidate& c : results) {
    rows.push_back(
        {c.name(), c.features > 0 ? std::to_string(c.features) : "-",
         fixed(c.mean(&measurement::kernel_rmse), 6), fixed(100 * c.mean(&measurement::accuracy), 2),
         c.runs.size() > 1 ? fixed(100 * c.spread(&measurement::accuracy), 2) : "",
         fixed(100 * c.mean(&measurement::agreement), 2), fixed(c.mean(&measurement::train_seconds), 3),
         fixed(c.mean(&measurement::predict_seconds), 4),
         fixed(c.mean(&measurement::model_bytes) / 1024, 1)});
  }
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max(widths[j], row[j].size());
  }
  for (const auto& row : rows) {
    std::cout << '\n' << row[0] << std::string(widths[0] - row[0].size(), ' ');
    for (std::size_t j = 1; j < row.size(); ++j)
      std::cout << std::string(widths[j] + 2 - row[j].size(), ' ') << row[j];
  }
  std::cout
      << "\n\nRandom maps show the mean over their seeds; +/- is the standard deviation of the accuracy.\n";
}

/// gamma is printed in full, since accuracy can turn on its last digits.
inline void print_recipe(const problem& data, const settings& given) {
  std::cout
      << "On the same training rows, a line is built by: rbfsvm train" << (data.scaled ? " --scale" : "")
      << " -c " << support::to_text(given.c) << " -g " << support::to_text(data.exact.gamma())
      << "\nwith --taylor DEGREE, or with --fourier or --nystroem FEATURES and a --seed of seeds.csv.\n";
}

/// The cheapest to train and predict with, among those within half a point of the best accuracy.
inline void recommend(const std::vector<candidate>& results) {
  double best = 0;
  for (const candidate& c : results) best = std::max(best, c.mean(&measurement::accuracy));
  const auto cost = [&](const candidate& c) {
    return c.mean(&measurement::accuracy) < best - 0.005
               ? HUGE_VAL
               : c.mean(&measurement::train_seconds) + c.mean(&measurement::predict_seconds);
  };
  const candidate& choice = *std::min_element(
      results.begin(), results.end(), [&](const auto& a, const auto& b) { return cost(a) < cost(b); });
  std::cout << "Recommendation: " << choice.name()
            << (choice.features > 0 ? sentence({" with ", choice.features, " features"}) : "")
            << ". It is the fastest to train and predict (" << support::fixed(cost(choice), 3)
            << " s) of those within half a point of the best accuracy ("
            << support::fixed(100 * choice.mean(&measurement::accuracy), 2) << "% against "
            << support::fixed(100 * best, 2) << "%).\n";
}

/// results.csv holds the means, and seeds.csv every run.
inline void write_tables(const std::vector<candidate>& results, const std::filesystem::path& folder) {
  const std::string header =
      "kernel,features,kernel_rmse,accuracy,agreement,train_seconds,predict_seconds,model_bytes";
  const auto line = [](const candidate& c) {
    std::string text = sentence({c.kernel, ",", c.features});
    for (const auto what : {&measurement::kernel_rmse, &measurement::accuracy, &measurement::agreement,
                            &measurement::train_seconds, &measurement::predict_seconds}) {
      text += sentence({",", c.mean(what)});
    }
    return text + sentence({",", std::llround(c.mean(&measurement::model_bytes))});
  };
  std::string means = header + "\n";
  std::string runs = header + ",seed\n";
  for (const candidate& c : results) {
    means += line(c) + "\n";
    for (std::size_t seed = 0; seed < c.runs.size(); ++seed)
      runs += sentence({line({c.kernel, c.features, c.degree, {c.runs[seed]}}), ",", seed, "\n"});
  }
  support::write_file(folder / "results.csv", means);
  support::write_file(folder / "seeds.csv", runs);
}

}  // namespace compare
