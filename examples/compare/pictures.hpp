#pragma once

// The plots.

#include "../support/plot.hpp"
#include "report.hpp"

namespace compare {

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 4> family_colours{
    {{"taylor", "#d55e00"}, {"fourier", "#0072b2"}, {"nystroem", "#009e73"}, {"reduced", "#cc79a7"}}};

/// One measure against the number of features. The exact kernel, which comes first, is a level line.
inline std::string curves(const std::vector<candidate>& results, double measurement::* what, double unit,
                          std::string_view label, bool logarithmic) {
  std::string data;
  std::string plots;
  for (const auto& [family, colour] : family_colours) {
    std::string points;
    for (const candidate& c : results) {
      const double value = std::max(unit * c.mean(what), logarithmic ? 1e-9 : -HUGE_VAL);
      const double spread = std::min(unit * c.spread(what), logarithmic ? 0.9 * value : HUGE_VAL);
      if (c.kernel == family && (c.mean(what) != 0 || family != "reduced"))
        points += sentence({c.features, " ", value, " ", spread, "\n"});
    }
    if (points.empty()) continue;
    data += sentence({"$", family, " << END\n", points, "END\n"});
    plots +=
        sentence({"$", family, " with yerrorlines lw 2 pt 7 lc rgb '", colour, "' title '", family, "', "});
  }
  const double exact = unit * results[0].mean(what);
  if (exact != 0) plots += sentence({exact, " with lines dt 2 lw 2 lc rgb 'black' title 'exact'"});
  return sentence(
      {data, "set logscale x\n", logarithmic ? "set" : "unset",
       " logscale y\nset grid\nset key below horizontal samplen 2\nset bmargin 6\nset format xy '%g'\n",
       "set xlabel 'features'\nset ylabel '", label, "'\nplot ", plots, "\n"});
}

/// The score against the cost of a prediction, with standard errors.
inline void draw_costs(const problem& data, const settings& given, const std::vector<candidate>& results) {
  const double unit = data.regression ? 1 : 100;
  std::string script;
  std::string plots;
  const auto add = [&](std::string_view family, std::string_view colour) {
    std::string points;
    for (const candidate& c : results) {
      if (c.kernel != family) continue;
      points +=
          sentence({std::max(c.mean(&measurement::operations), 1.0), " ", unit * c.mean(&measurement::score),
                    " ", unit * c.mean(&measurement::standard_error), "\n"});
    }
    if (points.empty()) return;
    script += sentence({"$", family, " << END\n", points, "END\n"});
    plots +=
        sentence({"$", family, " with yerrorlines lw 2 pt 7 lc rgb '", colour, "' title '", family, "', "});
  };
  add("exact", "black");
  for (const auto& [family, colour] : family_colours) add(family, colour);
  support::draw(
      given.output("cost.png"), 800, 520,
      sentence({script, "set title ", support::plot_text(data.name),
                "\nset logscale x\nset grid\nset key below horizontal samplen 2\nset bmargin 6\nset format "
                "xy '%g'\n",
                "set offsets graph 0.03, graph 0.03, graph 0.03, graph 0.03\nset xlabel 'multiply-adds to "
                "predict one row'\nset ylabel '",
                score_name(data), "'\nplot ", plots, unit * results.back().mean(&measurement::score),
                " with lines dt 3 lc rgb 'gray40' title 'baseline'"}));
}

inline void draw_curves(const problem& data, const settings& given, const std::vector<candidate>& results) {
  const std::string title = "set title " + support::plot_text(data.name) + "\n";
  support::draw(given.output("error.png"), 800, 520,
                title + curves(results, &measurement::kernel_rmse, 1, "RMS error of the kernel", true));
  support::draw(
      given.output("accuracy.png"), 800, 520,
      title + curves(results, &measurement::score, data.regression ? 1 : 100, score_name(data), false));
  support::draw(given.output("time.png"), 1200, 520,
                title + "set multiplot layout 1,2\n" +
                    curves(results, &measurement::train_seconds, 1, "training, seconds", true) +
                    curves(results, &measurement::predict_seconds, 1, "prediction, seconds", true) +
                    "unset multiplot");
}

/// The range and name of an axis, with ticks in the units of the file.
inline std::string axis(const problem& data, int column, double low, double high) {
  rbfsvm::column_scale scale;
  if (const auto& scaling = data.splits[0].scaling) {
    for (const rbfsvm::column_scale& own : scaling->columns())
      scale = own.column == column && own.factor != 0 ? own : scale;
  }
  const char* letter = column == 0 ? "x" : "y";
  const auto& names = data.schema.feature_names;
  std::string ticks;
  for (const double share : {0.1, 0.5, 0.9}) {
    const double place = low + share * (high - low);
    ticks += sentence({ticks.empty() ? "'" : ", '",
                       std::format("{:.3g}", (place - scale.to) / scale.factor + scale.from), "' ", place});
  }
  return sentence({"set ", letter, "range [", low, ":", high, "]\nset ", letter, "tics (", ticks, ")\nset ",
                   letter, "label ",
                   support::plot_text(names.empty() ? sentence({"feature ", column + 1})
                                                    : names[static_cast<std::size_t>(column)]),
                   "\n"});
}

/// The regions of the exact model beside those of the smaller and the largest size of each family.
inline void draw_boundaries(const problem& data, const settings& given,
                            const std::vector<candidate>& results) {
  constexpr Index side = 240;
  const table few = sample_of(data.splits[0].train, 800);
  const Eigen::MatrixXf shown = few.x.dense();
  const Eigen::Array2f margin = (0.05F * (shown.colwise().maxCoeff() - shown.colwise().minCoeff()).array())
                                    .max(1e-3F * shown.colwise().norm().array())
                                    .max(1e-9F);
  const Eigen::Array2f low = shown.colwise().minCoeff().transpose().array() - margin;
  const Eigen::Array2f high = shown.colwise().maxCoeff().transpose().array() + margin;
  const Eigen::Array2f step = (high - low) / (side - 1);
  Eigen::MatrixXf grid(side * side, 2);
  for (Index k = 0; k < grid.rows(); ++k)
    grid.row(k) = low + step * Eigen::Array2<Index>(k % side, k / side).cast<float>();

  const Eigen::VectorXd classes = results[0].model.classes();
  const auto colour = [&](double label, int whiteness) {
    constexpr std::array palette{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                 0xe69f00, 0x56b4e9, 0x333333, 0x999933};
    const int rgb = palette[static_cast<std::size_t>(std::lower_bound(classes.begin(), classes.end(), label) -
                                                     classes.begin()) %
                            palette.size()];
    int mixed = 0;
    for (const int shift : {16, 8, 0})
      mixed |= ((rgb >> shift & 255) * (100 - whiteness) + 255 * whiteness) / 100 << shift;
    return mixed;
  };
  std::string script = "$points << END\n";
  for (Index i = 0; i < shown.rows(); ++i)
    script += sentence({shown(i, 0), " ", shown(i, 1), " ", colour(few.y[i], 0), "\n"});
  script += sentence({"END\nunset key\nset tics font ',9'\n", axis(data, 0, low[0], high[0]),
                      axis(data, 1, low[1], high[1]), "set multiplot layout 2,5 columnsfirst title ",
                      support::plot_text(data.name), "\n"});
  const auto panel = [&](const candidate& c) {
    const Eigen::VectorXd predicted = c.model.predict(grid);
    script += "$regions << END\n";
    for (Index k = 0; k < grid.rows(); ++k)
      script += sentence({colour(predicted[k], 75), k % side == side - 1 ? "\n" : " "});
    script +=
        sentence({"END\nset title '", c.title(), ": ", score_text(data, c.mean(&measurement::score)),
                  "%'\nplot $regions matrix using (", low[0], " + $1 * ", step[0], "):(", low[1], " + $2 * ",
                  step[1], "):3 with rgbimage, $points with points pt 7 ps 0.4 lc rgb variable\n"});
  };
  panel(results[0]);
  // The legend takes the panel below the exact model's.
  script +=
      "unset title\nunset border\nset xtics textcolor rgb 'white' scale 0\nset ytics textcolor rgb 'white' "
      "scale 0\n"
      "set xlabel textcolor rgb 'white'\nset ylabel textcolor rgb 'white'\nset key center center Left "
      "reverse maxrows 13 samplen 1\nplot ";
  for (const double label : classes.head(std::min<Index>(classes.size(), 26))) {
    script += sentence({"keyentry with points pt 7 lc rgb ", colour(label, 0), " title ",
                        support::plot_text(support::label_text(data.schema, label)), ", "});
  }
  script +=
      "NaN notitle\nunset key\nset border\nset xtics textcolor default scale default\nset ytics textcolor "
      "default scale default\n"
      "set xlabel textcolor default\nset ylabel textcolor default\n";
  for (const auto& family : family_colours) {
    std::vector<const candidate*> sizes;
    for (const candidate& c : results) {
      if (c.kernel == family.first) sizes.push_back(&c);
    }
    if (sizes.empty()) continue;
    panel(*sizes[sizes.size() > 4 ? 2 : 0]);
    panel(*sizes.back());
  }
  support::draw(given.output("boundaries.png"), 2000, 820, script + "unset multiplot");
}

}  // namespace compare
