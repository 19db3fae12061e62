#pragma once

// From the caller's labels, targets and weights to numbers.

#include <map>

#include "../base/list.hpp"

namespace rbfsvm {
namespace detail {

template <class Y>
concept eigen_values = requires(const Y& y) { y.derived().eval().data(); };

template <class Item>
concept text_label = std::convertible_to<Item, std::string_view>;

/// The type of a model's predictions, for labels Y.
template <class Y>
struct label_type {};

template <class Y>
  requires(!eigen_values<Y> && requires { typename item_of<Y>; })
struct label_type<Y> {
  using type = std::conditional_t<text_label<item_of<Y>>, std::string, item_of<Y>>;
};

template <eigen_values Y>
struct label_type<Y> {
  using type = typename Y::Scalar;
};

template <class Y>
using label_of = typename label_type<Y>::type;

}  // namespace detail

/// One item for each row: an Eigen row or column, or any range. The items are numbers, enums or strings.
template <class Y>
concept label_range = detail::eigen_values<Y> || std::is_enum_v<detail::item_of<Y>> ||
                      std::is_arithmetic_v<detail::item_of<Y>> || detail::text_label<detail::item_of<Y>>;

/// The same with numbers alone.
template <class Y>
concept target_range = label_range<Y> && std::is_arithmetic_v<detail::label_of<Y>>;

/// A model's predictions: an Eigen column of numbers, or a std::vector of enums or strings.
template <class Label>
using label_vector =
    std::conditional_t<std::is_arithmetic_v<Label>, Eigen::VectorX<Label>, std::vector<Label>>;

/// A weight for each row, or none. It can be made from any range of numbers.
class weight_vector : public Eigen::VectorXd {
 public:
  weight_vector() = default;

  // NOLINTBEGIN(google-explicit-constructor)
  template <class Values>
  weight_vector(const Eigen::DenseBase<Values>& values) : Eigen::VectorXd(values.template cast<double>()) {}

  template <detail::number_range Range>
    requires(!detail::eigen_values<Range>)
  weight_vector(const Range& values) : Eigen::VectorXd(detail::size_of(values)) {
    double* next = data();
    for (const auto value : values) *next++ = static_cast<double>(value);
  }
  // NOLINTEND(google-explicit-constructor)
};

namespace detail {

/// The type of the number that stands for a label.
template <class Label>
using number_of =
    typename std::conditional_t<std::is_enum_v<Label>, std::underlying_type<Label>,
                                std::conditional<std::is_arithmetic_v<Label>, Label, int>>::type;

template <class Label>
bool holds(double label) {
  using limits = std::numeric_limits<number_of<Label>>;
  return label >= static_cast<double>(limits::lowest()) && label <= static_cast<double>(limits::max()) &&
         static_cast<double>(static_cast<number_of<Label>>(label)) == label;
}

/// The distinct strings of all the ranges, in order, which is how they are numbered. None for other labels.
template <class... Y>
std::vector<std::string> label_names_of(const Y&... y) {
  std::vector<std::string> names;
  if constexpr ((std::same_as<label_of<Y>, std::string> && ...)) {
    std::map<std::string, bool, std::less<>> seen;
    const auto add = [&](const auto& labels) {
      for (const auto& label : labels) {
        if (!seen.contains(std::string_view(label))) seen.emplace(std::string_view(label), true);
      }
    };
    (add(y), ...);
    for (const auto& item : seen) names.push_back(item.first);
  }
  return names;
}

/// The items, checked, in double. A string is its place in `names`.
template <label_range Y>
list<double> to_numbers(const Y& y, std::string_view what, const std::vector<std::string>& names = {}) {
  list<double> values;
  if constexpr (eigen_values<Y>) {
    if (y.rows() > 1 && y.cols() > 1)
      fail({what, " must be one row or column, but is ", y.rows(), " by ", y.cols()});
    const auto& given = y.derived().eval();
    values = list<double>(given.data(), given.data() + y.size());
  } else {
    std::map<std::string_view, double> numbers;
    for (const std::string& name : names) numbers.emplace(name, numbers.size());
    for (const auto& item : y) {
      if constexpr (text_label<decltype(item)>) {
        const auto place = numbers.find(std::string_view(item));
        if (place == numbers.end())
          fail({what, " has a label in row ", values.size(), " that is none of the model's classes"});
        values.push_back(place->second);
      } else {
        values.push_back(static_cast<double>(item));
      }
    }
  }
  for (Index i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) fail({what, " has ", values[i], " in row ", i, "; remove the row"});
  }
  return values;
}

template <label_range Y>
list<double> to_labels(const Y& y, Index rows, const std::vector<std::string>& names = {}) {
  list<double> labels = to_numbers(y, "y", names);
  if (labels.size() != rows)
    fail({"y has ", labels.size(), " entries, but x has ", rows, " rows; give one label for each row"});
  return labels;
}

/// The checked weight of each row.
inline list<double> checked_weights(const Eigen::VectorXd& given, Index rows) {
  if (given.size() == 0) return list<double>(rows, 1.0);
  if (given.size() != rows)
    fail({"sample_weights has ", given.size(), " entries, but x has ", rows, " rows"});
  for (Index i = 0; i < rows; ++i) {
    if (given[i] >= 0 && std::isfinite(given[i])) continue;
    fail({"sample_weights has ", given[i], " in row ", i, "; a weight must be finite and not negative"});
  }
  return {given.data(), given.data() + rows};
}

}  // namespace detail
}  // namespace rbfsvm
