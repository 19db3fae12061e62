#pragma once

// The picture of a search.

#include "../support/plot.hpp"
#include "settings.hpp"

namespace cli {

struct grid_axis {
  std::string_view name;
  double rbfsvm::grid_point::* member;
  std::set<double> values = {};

  [[nodiscard]] auto place(const rbfsvm::grid_point& point) const {
    return std::distance(values.begin(), values.find(point.*member));
  }
};

/// The values that were tried along each axis, those with several first.
inline std::vector<grid_axis> axes_of(const rbfsvm::grid_result<model>& result) {
  using point = rbfsvm::grid_point;
  std::vector<grid_axis> axes{{"C", &point::c},
                              {"lambda", &point::lambda},
                              {"gamma", &point::gamma},
                              {"epsilon", &point::epsilon},
                              {"nu", &point::nu}};
  for (grid_axis& axis : axes) {
    for (const rbfsvm::grid_cell& cell : result.table) axis.values.insert(cell.point.*axis.member);
  }
  std::stable_partition(axes.begin(), axes.end(),
                        [](const grid_axis& axis) { return axis.values.size() > 1; });
  if (axes[1].member == &point::lambda) std::swap(axes[1], axes[2]);  // it has one value, and seldom applies
  return axes;
}

inline std::string describe_best(const rbfsvm::metric& metric, const rbfsvm::grid_result<model>& result) {
  std::string text = sentence({"Best cross-validated ", metric.name, " ", result.best.score});
  for (const grid_axis& axis : axes_of(result)) {
    if (axis.values.size() > 1) text += sentence({", ", axis.name, " = ", result.best.point.*axis.member});
  }
  return text;
}

/// The cells of one stage, over the first two axes. Each shows its best score along the others.
inline std::string stage_cells(const rbfsvm::metric& metric, const rbfsvm::grid_result<model>& result,
                               Index rows) {
  const std::vector<grid_axis> axes = axes_of(result);
  std::map<std::string, double> scores;
  for (const rbfsvm::grid_cell& cell : result.table) {
    if (cell.rows != rows) continue;
    double& score =
        scores.emplace(sentence({axes[0].place(cell.point), " ", axes[1].place(cell.point)}), cell.score)
            .first->second;
    score = metric.higher_is_better ? std::fmax(score, cell.score) : std::fmin(score, cell.score);
  }
  std::string data = "$cells << END\n";
  for (const auto& [place, score] : scores)
    data +=
        sentence({place, " ", score, " ", std::isnan(score) ? "failed" : std::format("{:.4g}", score), "\n"});
  return data + "END\n";
}

/// A panel for each stage.
inline void draw_search(const std::string& path, const rbfsvm::metric& metric,
                        const rbfsvm::grid_result<model>& result, const std::string& title) {
  const std::vector<grid_axis> axes = axes_of(result);
  std::set<Index> stages;
  for (const rbfsvm::grid_cell& cell : result.table) stages.insert(cell.rows);
  std::string script;
  for (const std::size_t k : {0U, 1U}) {
    const char* letter = k == 0 ? "x" : "y";
    script += sentence({"set ", letter, "label '", axes[k].name, "'\nset ", letter, "range [-0.5:",
                        axes[k].values.size(), " - 0.5]\nset ", letter, "tics font ',10' scale 0 ("});
    int j = 0;
    for (const double value : axes[k].values) {
      script += sentence({j > 0 ? ", '" : "'", value, "' ", j});
      ++j;
    }
    script += ")\n";
  }
  script +=
      sentence({"unset key\nunset colorbox\nset cbrange [*:*] noextend\nset palette ",
                metric.higher_is_better ? "" : "negative ",
                "defined (0 '#f7f7f7', 0.8 '#d1e5f0', 0.97 '#92c5de', 1 '#4393c3')\nset multiplot layout ",
                stages.size(), ",1 title ", support::plot_text(title), "\n"});
  for (const Index rows : stages) {
    if (rows == result.best.rows) {
      script += sentence({"set object rectangle center ", axes[0].place(result.best.point), ",",
                          axes[1].place(result.best.point),
                          " size 1,1 front fillstyle empty border rgb '#d55e00' lw 3\n"});
    }
    script += sentence({stage_cells(metric, result, rows), "set title '", rows, " rows'\n",
                        "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder "
                        "palette, $cells using 1:2:4 with labels font ',10'\n"});
  }
  support::draw(path, 1100, 120 + 440 * static_cast<int>(stages.size()), script + "unset multiplot");
}

}  // namespace cli
