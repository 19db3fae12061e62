// The command `tune`.

#include "grid_plot.hpp"

namespace cli {
namespace {

constexpr std::string_view table_header = "rows,c,gamma,epsilon,nu,lambda,";

/// The axes that were not given get the usual values, or one value where they do not apply.
rbfsvm::grid_options complete_grid(training_job& job, const table& data) {
  recipe& how = job.how;
  const double spread =
      is_regressor(how.type) ? std::sqrt((data.y.array() - data.y.mean()).square().mean()) : 1;
  rbfsvm::grid_options grid = rbfsvm::usual_grid(how.type, spread);
  // The library itself tightens it for a small spread, and a ridge fit's is relative already.
  if (spread > 1 && how.type != rbfsvm::svm_type::ridge)
    how.tolerance = how.tolerance.value_or(rbfsvm::svr_options().tolerance) * std::exp2(std::ilogb(spread));
  if (!how.is_radial()) {
    // Their values are not bounded by 1, so less C and gamma go as far.
    if (how.type == rbfsvm::svm_type::svc) grid.c = rbfsvm::powers_of_two(-5, 9);
    const bool has_gamma = how.kernel != kernel_kind::linear && how.kernel != kernel_kind::precomputed;
    grid.gamma = has_gamma ? rbfsvm::powers_of_two(-15, -1) : std::vector{how.point.gamma};
  }
  using options = rbfsvm::grid_options;
  for (const auto axis : {&options::c, &options::gamma, &options::epsilon, &options::nu, &options::lambda}) {
    if (!(job.grid.*axis).empty()) grid.*axis = job.grid.*axis;
  }
  grid.folds = job.folds > 0 ? job.folds : grid.folds;
  grid.seed = how.seed;
  grid.metric = support::metric_named(job.metric, is_regressor(how.type));
  grid.precomputed = how.kernel == kernel_kind::precomputed;
  grid.memory_mib = how.memory_mib;
  grid.lone_classes = true;
  grid.missing = data.missing;
  return grid;
}

rbfsvm::grid_result<model> search(const training_job& job, const table& data, rbfsvm::grid_options grid) {
  support::progress_bar bar("searching", job.quiet);
  grid.progress = [&](double fraction) { bar.show(fraction); };
  const auto fit_cell = [&](const samples& x, const Eigen::VectorXd& y, const rbfsvm::grid_point& point) {
    recipe how = job.how;
    how.point = point;
    return fit_fold(how, x, y);
  };
  const auto& [c, gamma] = std::tie(job.grid.lambda.empty() ? job.grid.c : job.grid.lambda, job.grid.gamma);
  const bool listed = c.size() > 1 || gamma.size() > 1 || (!c.empty() && !gamma.empty());
  return listed ? grid_search(fit_cell, data.x, data.y, grid) : staged_search(fit_cell, data.x, data.y, grid);
}

std::string table_text(const rbfsvm::grid_result<model>& result, const rbfsvm::metric& metric) {
  std::string text = sentence({table_header, metric.name, ",error\n"});
  for (const auto& [point, score, error, rows, iterations] : result.table) {
    text += support::to_text(rows);
    for (const double value : {point.c, point.gamma, point.epsilon, point.nu, point.lambda, score})
      text += "," + (std::isnan(value) ? "" : support::to_text(value));
    text += "," + support::csv_cell(support::in_options(error)) + "\n";
  }
  return text;
}

}  // namespace

void tune(training_job& job) {
  if (job.how.kernel == kernel_kind::precomputed) job.how.scale = "none";
  if (job.plot.empty() && job.output != "-") job.plot = job.output + ".png";
  if (job.table.empty() && job.output != "-") job.table = job.output + ".csv";
  refuse_if((job.output == "-") + (job.plot == "-") + (job.table == "-") > 1,
            "only one file can go to standard output");
  if (!job.plot.empty()) {
    support::check_replaceable(job.plot, {job.data, job.output, job.table}, job.force, "a picture",
                               [](std::string_view start) { return start.starts_with("\x89PNG"); });
  }
  if (!job.table.empty()) {
    support::check_replaceable(job.table, {job.data, job.output}, job.force, "the table of a search",
                               [](std::string_view start) { return start.starts_with(table_header); });
  }
  const table data = load(job);
  refuse_if(job.how.type == rbfsvm::svm_type::one_class &&
                std::set(data.y.begin(), data.y.end()) != std::set{-1.0, 1.0},
            "to score a one-class model, tune needs normal rows labelled 1 and novel rows labelled -1; "
            "otherwise use train");
  const rbfsvm::grid_options grid = complete_grid(job, data);
  const auto result = search(job, data, grid);
  job.how.point = result.best.point;
  save(job, calibrated(job, result.model, data));

  const std::string best = describe_best(grid.metric, result);
  if (!job.quiet) std::cout << best << '\n';
  const auto failed = [](const rbfsvm::grid_cell& cell) { return !cell.error.empty(); };
  if (const auto first = std::find_if(result.table.begin(), result.table.end(), failed);
      first != result.table.end()) {
    std::cerr << std::count_if(first, result.table.end(), failed)
              << " cells failed. The first says: " << support::in_options(first->error) << '\n';
  }
  if (result.best_on_edge)
    std::cerr << "The best cell is on the edge of those that were tried, so a wider grid may do better.\n";
  if (!job.table.empty()) support::write_file(job.table, table_text(result, grid.metric));
  if (!job.plot.empty())
    draw_search(job.plot, grid.metric, result,
                support::name_of(support::path_of(job.data).filename()) + ". " + best);
}

}  // namespace cli
