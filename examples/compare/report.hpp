#pragma once

// The table, the recommendation and results.csv.

#include "experiment.hpp"

namespace compare {

/// Shares are in percent.
inline std::string score_text(const problem& data, double value) {
  return data.regression ? std::format("{:.4g}", value) : std::format("{:.2f}", 100 * value);
}

inline std::string score_name(const problem& data) {
  return data.metric.name + (data.regression ? "" : " %");
}

inline void print_table(const problem& data, const std::vector<candidate>& results) {
  std::vector<std::vector<std::string>> rows{
      {"kernel", "features", score_name(data), "+/-", data.regression ? "RMS from exact" : "agreement %",
       "kernel RMSE", "train s", "predict s", "operations", "model KiB"}};
  for (const candidate& c : results) {
    rows.push_back({c.name(), c.features > 0 ? std::to_string(c.features) : "-",
                    score_text(data, c.mean(&measurement::score)),
                    score_text(data, c.mean(&measurement::standard_error))});
    if (c.model.empty()) continue;
    rows.back().insert(
        rows.back().end(),
        {score_text(data, c.mean(&measurement::agreement)),
         c.kernel == "reduced" ? "-" : std::format("{:.6f}", c.mean(&measurement::kernel_rmse)),
         std::format("{:.3f}", c.mean(&measurement::train_seconds)),
         std::format("{:.4f}", c.mean(&measurement::predict_seconds)),
         std::format("{:.0f}", c.mean(&measurement::operations)),
         std::format("{:.1f}", c.mean(&measurement::model_bytes) / 1024)});
  }
  std::cout << '\n'
            << support::aligned(rows)
            << "\n+/- is the standard error. Operations are the multiply-adds to predict one row. Random "
               "maps show the mean over\n"
            << "their seeds. The baseline always predicts the "
            << (data.regression ? "mean.\n" : "commonest class.\n");
}

/// The numbers are printed in full, since a score can turn on their last digits.
inline std::string training_command(const problem& data, const settings& given, const candidate& choice) {
  using support::to_text;
  std::string line =
      sentence({"rbfsvm train", given.scale ? " --scale" : "", " -s ", static_cast<int>(given.type), " -c ",
                to_text(data.point.c), " -g ", to_text(data.point.gamma)});
  if (data.regression) line += " -p " + to_text(data.point.epsilon) + " -e " + to_text(data.tolerance);
  if (choice.degree > 0) line += sentence({" --taylor ", choice.degree});
  if (choice.degree == 0 && choice.features > 0)
    line += sentence({" --", choice.kernel, " ", choice.asked_features, " --seed ", given.seed});
  return line + given.reader.arguments() + " " + support::shell_word(given.train) + " " +
         support::shell_word(given.output("recommended.model"));
}

/// The exact kernel, unless an approximation is within a standard error of it and clearly cheaper. No time
/// enters, so the same data and seed give the same advice.
inline void recommend(const problem& data, const settings& given, const std::vector<candidate>& results) {
  constexpr double clearly_cheaper = 3;
  const candidate& exact = results.front();
  const auto cost = [](const candidate& c) { return c.mean(&measurement::operations); };
  const auto behind = [&](const candidate& c) {
    return (data.metric.higher_is_better ? 1 : -1) *
           (exact.mean(&measurement::score) - c.mean(&measurement::score));
  };
  const double noise = exact.mean(&measurement::standard_error);
  const candidate* choice = &exact;
  for (const candidate& c : results) {
    if (!c.model.empty() && behind(c) <= noise && clearly_cheaper * cost(c) <= cost(exact) &&
        cost(c) < cost(*choice))
      choice = &c;
  }
  if (behind(results.back()) <= noise)
    std::cout << "The exact model is no better than the baseline, so these features may say little about the "
                 "label.\n";
  std::cout << "Recommendation: " << choice->title() << ". "
            << (choice == &exact
                    ? "No approximation is both within a standard error of it and three times cheaper."
                    : sentence({"It is within a standard error of the exact model, and predicts with ",
                                std::format("{:.0f}", cost(exact) / cost(*choice)),
                                " times fewer operations."}))
            << " To train it on all rows:\n"
            << training_command(data, given, *choice) << '\n'
            << std::flush;
}

/// results.csv holds the means, and seeds.csv every run.
inline void write_tables(const problem& data, const settings& given, const std::vector<candidate>& results) {
  const std::string usual = data.regression ? "rmse" : "accuracy";
  const bool other_metric = !given.metric.empty() && given.metric != usual;
  const std::string header = sentence(
      {"kernel,features,kernel_rmse,", usual, ",agreement,train_seconds,predict_seconds,model_bytes"});
  const std::string added =
      sentence({",operations", other_metric ? "," + given.metric : "", ",standard_error\n"});
  const auto line = [&](const candidate& c, const std::string& seed) {
    std::string text = sentence({c.kernel, ",", c.features});
    for (const auto what : {&measurement::kernel_rmse, &measurement::usual_score, &measurement::agreement,
                            &measurement::train_seconds, &measurement::predict_seconds})
      text += sentence({",", c.mean(what)});
    return text + sentence({",", std::llround(c.mean(&measurement::model_bytes)), seed, ",",
                            std::llround(c.mean(&measurement::operations)),
                            other_metric ? sentence({",", c.mean(&measurement::score)}) : "", ",",
                            c.mean(&measurement::standard_error), "\n"});
  };
  std::string means = header + added;
  std::string runs = header + ",seed" + added;
  for (const candidate& c : results) {
    means += line(c, "");
    for (std::size_t k = 0; k < c.runs.size(); ++k)
      runs += line({.kernel = c.kernel, .features = c.features, .runs = {c.runs[k]}},
                   "," + support::to_text(given.seed + k));
  }
  support::write_file(given.output("results.csv"), means);
  support::write_file(given.output("seeds.csv"), runs);
}

}  // namespace compare
