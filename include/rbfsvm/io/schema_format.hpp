#pragma once

// A schema in a model file.

#include <map>

#include "../data/samples.hpp"
#include "../data/schema.hpp"
#include "binary.hpp"
#include "text.hpp"

namespace rbfsvm::detail {

/// The label names stand elsewhere in the file.
inline void write_schema(byte_writer& out, const schema& source) {
  out.whole(source.features);
  out.whole(static_cast<int>(source.labels));
  out.whole(source.label_column.value_or(-1));
  out.array(source.label_heading);
  out.texts(source.feature_names);
  out.texts(source.ignored_columns);
  out.whole(source.zero_based ? 1 : 0);
  out.array(list<std::int64_t>(source.chosen_columns.begin(), source.chosen_columns.end()));
}

inline void read_schema(byte_reader& in, schema& source) {
  source.features = in.whole("the number of features", 0, max_index);
  source.labels =
      static_cast<label_kind>(in.whole("the kind of label", 0, static_cast<int>(label_kind::none)));
  if (const Index column = in.whole("the label's column", -1, max_index); column >= 0)
    source.label_column = column;
  source.label_heading = in.text();
  source.feature_names = in.texts();
  source.ignored_columns = in.texts();
  source.zero_based = in.flag("the index base");
  for (const std::int64_t column : in.array<std::int64_t>())
    source.chosen_columns.push_back(
        static_cast<Index>(require_range("a chosen column", column, 0, max_index - 1)));
}

inline void write_columns(byte_writer& out, const schema& source) {
  out.whole(size_of(source.columns));
  for (const table_column& column : source.columns) {
    out.whole(column.position);
    out.array(column.name);
    out.whole(static_cast<int>(column.role));
    out.whole(column.is_text ? 1 : 0);
    out.texts(column.categories);
    out.array(column.fills);
    out.whole(column.missing);
  }
}

inline void read_columns(byte_reader& in, schema& source) {
  for (Index count = in.whole("a count", 0, in.left()); count > 0; --count) {
    source.columns.push_back(
        {in.whole("a position", 0, max_index - 1), in.text(),
         static_cast<column_role>(in.whole("a role", 0, static_cast<int>(column_role::ignored))),
         in.flag("the kind of column"), in.texts(), in.array<double>(), in.whole("a count", 0, max_index)});
  }
}

/// Format 1 has no schema. The programs kept theirs in the notes, from which this moves it.
inline void take_schema_from(std::map<std::string, std::string>& notes, schema& source) {
  const auto base = notes.extract("index base");
  if (!base) return;
  source.zero_based = base.mapped() == "0";
  if (const auto column = notes.extract("label column"))
    source.label_column = to_number<Index>(column.mapped());
  while (const auto name = notes.extract("feature " + std::to_string(source.feature_names.size())))
    source.feature_names.push_back(name.mapped());
}

}  // namespace rbfsvm::detail
