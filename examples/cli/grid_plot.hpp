#pragma once

// The picture of a search.

#include "../support/plot.hpp"
#include "settings.hpp"

namespace cli {

struct grid_axis {
  std::string_view name;
  std::vector<double> values;
  double rbfsvm::grid_point::*member;

  [[nodiscard]] Index place(const rbfsvm::grid_point& point) const {
    return std::lower_bound(values.begin(), values.end(), point.*member) - values.begin();
  }
};

/// The axes, those with several values first.
inline std::vector<grid_axis> axes_of(const rbfsvm::grid_options& grid) {
  using point = rbfsvm::grid_point;
  std::vector<grid_axis> axes{{"C", grid.c, &point::c},
                              {"gamma", grid.gamma, &point::gamma},
                              {"epsilon", grid.epsilon, &point::epsilon},
                              {"nu", grid.nu, &point::nu}};
  for (grid_axis& axis : axes) {
    const std::set distinct(axis.values.begin(), axis.values.end());
    axis.values.assign(distinct.begin(), distinct.end());
  }
  std::stable_partition(axes.begin(), axes.end(),
                        [](const grid_axis& axis) { return axis.values.size() > 1; });
  return axes;
}

inline std::string describe_best(const rbfsvm::grid_options& grid, const rbfsvm::grid_cell& best) {
  std::string text = sentence({"Best cross-validated ", grid.metric.name, " ", best.score});
  for (const grid_axis& axis : axes_of(grid)) {
    if (axis.values.size() > 1) text += sentence({", ", axis.name, " = ", best.point.*axis.member});
  }
  return text;
}

/// The scores over the first two axes, at the best cell's values of the others.
inline void draw_grid(const std::filesystem::path& path, const rbfsvm::grid_options& grid,
                      const rbfsvm::grid_result<model>& result, const std::string& title) {
  const std::vector<grid_axis> axes = axes_of(grid);
  std::string script = "$cells << END\n";
  for (const rbfsvm::grid_cell& cell : result.table) {
    const auto at_best = [&](const grid_axis& axis) {
      return axis.place(cell.point) == axis.place(result.best.point);
    };
    if (!at_best(axes[2]) || !at_best(axes[3])) continue;
    std::ostringstream score;
    score << std::setprecision(4) << cell.score;
    script += sentence({axes[0].place(cell.point), " ", axes[1].place(cell.point), " ", cell.score, " ",
                        cell.error.empty() ? score.str() : "failed", "\n"});
  }
  script += "END\n";
  for (const std::size_t k : {0U, 1U}) {
    const char* letter = k == 0 ? "x" : "y";
    script += sentence({"set ", letter, "label '", axes[k].name, "'\nset ", letter, "range [-0.5:",
                        axes[k].values.size(), " - 0.5]\nset ", letter, "tics font ',10' scale 0 ("});
    for (std::size_t j = 0; j < axes[k].values.size(); ++j)
      script += sentence({j > 0 ? ", '" : "'", axes[k].values[j], "' ", j});
    script += ")\n";
  }
  script += sentence({"set title ", support::plot_text(title),
                      "\nunset key\nunset colorbox\nset cbrange [*:*] noextend\nset palette ",
                      grid.metric.higher_is_better ? "" : "negative ",
                      "defined (0 '#f7f7f7', 0.8 '#d1e5f0', 0.97 '#92c5de', 1 '#4393c3')\n",
                      "set object rectangle center ", axes[0].place(result.best.point), ",",
                      axes[1].place(result.best.point),
                      " size 1,1 front fillstyle empty border rgb '#d55e00' lw 3\n",
                      "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder palette, "
                      "$cells using 1:2:4 with labels font ',10'"});
  support::draw(path, 1000, 640, script);
}

}  // namespace cli
