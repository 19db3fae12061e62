#pragma once

// From the parsed cells of a CSV file to features: categories one-hot, missing values filled, ids set apart.

#include "csv_survey.hpp"

namespace rbfsvm::detail {

template <class T>
class csv_encoder {
 public:
  /// The blocks were parsed by the roles in `parsed`. In `settled` some of those have become ids.
  csv_encoder(const list<table_column>& parsed, const std::vector<table_column>& settled,
              const csv_options& options)
      : parsed_(parsed), settled_(settled), options_(options), places_(parsed.size()) {
    for (Index c = 0; c < parsed.size(); ++c) {
      const table_column& column = settled_[c];
      for (const std::string& category : column.categories)
        places_[c].emplace(category_key(category), size_of(places_[c]));
      expect(column.fills.empty() || size_of(column.fills) == column.features(),
             "a column of the schema needs a fill for each of its features");
      if (parsed[c].role == column_role::number) numeric_.push_back({c, features_});
      features_ += column.features();
      same_as_numbers_ =
          same_as_numbers_ && column.features() == (parsed[c].role == column_role::number ? 1 : 0);
    }
  }

  [[nodiscard]] dataset<samples<T>> encode(csv_block<T>& block) const {
    dataset<samples<T>> result{.x = {}, .y = std::move(block.y), .unlabelled_rows = block.unlabelled_rows};
    const auto values = std::make_shared<std::vector<T>>(
        static_cast<std::size_t>(same_as_numbers_ ? 0 : area(block.rows, features_)));
    if (same_as_numbers_) values->swap(block.numbers);
    const strided<T> x{values->data(), features_};
    for (Index c = 0, feature = 0, number = 0, text = 0; c < parsed_.size();
         feature += settled_[c++].features()) {
      const table_column& column = settled_[c];
      if (column.role == column_role::id) result.ids.push_back({column.name});
      if (parsed_[c].role == column_role::number) {
        for (Index i = 0; i < block.rows && !same_as_numbers_; ++i) {
          const T value = block.numbers.data()[i * numeric_.size() + number];
          column.role == column_role::id ? result.ids.back().cells.push_back(sentence({std::llround(value)}))
                                         : void(x[i][feature] = value);
        }
        ++number;
      } else if (column.role == column_role::id) {
        result.ids.back().cells = std::move(block.texts[text++]);
      } else if (column.role == column_role::category) {
        encode_categories(c, block.texts[text++], feature, x, result);
      }
    }
    for (const missing_value& gap : block.gaps)
      fill(settled_[numeric_[gap.column].column], {gap.row, numeric_[gap.column].feature}, x, result);
    result.x = samples<T>(dense_view<T>(values->data(), block.rows, features_), values);
    return result;
  }

 private:
  struct number_column {
    Index column = 0;
    Index feature = 0;
  };

  static void fill(const table_column& column, missing_value first, strided<T> x,
                   dataset<samples<T>>& result) {
    for (const double value : column.fills) {
      x[first.row][first.column] = static_cast<T>(value);
      result.missing.push_back(first);
      ++first.column;
    }
  }

  void encode_categories(Index c, slice<std::string> cells, Index feature, strided<T> x,
                         dataset<samples<T>>& result) const {
    for (Index i = 0; i < cells.size(); ++i) {
      if (options_.is_missing(cells[i])) {
        fill(settled_[c], {i, feature}, x, result);
      } else if (const auto found = places_[c].find(category_key(cells[i])); found != places_[c].end()) {
        x[i][feature + found->second] = 1;
      } else {
        ++result.unseen_categories;
      }
    }
  }

  const list<table_column>& parsed_;
  slice<table_column> settled_;
  const csv_options& options_;
  list<std::map<std::string, Index>> places_;  ///< of each column's categories
  list<number_column> numeric_;
  Index features_ = 0;
  bool same_as_numbers_ = true;
};

}  // namespace rbfsvm::detail
