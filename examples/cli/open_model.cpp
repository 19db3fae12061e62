// Opens a model in either format, and sets a reader to its schema.

#include "settings.hpp"

namespace cli {

loaded_model open_model(const std::string& path, support::data_reader& reader, bool libsvm_data,
                        const std::string& range) {
  const std::string bytes = support::read_file(path);
  rbfsvm::schema& schema = reader.schema;
  // LIBSVM matches the indices of a model and its data as they stand, 0 included.
  schema.zero_based = libsvm_data;
  loaded_model loaded = reader.settling_base([&] {
    const bool own = rbfsvm::is_model_file(bytes);
    std::istringstream text(own ? "" : bytes);
    loaded_model result{own ? rbfsvm::from_bytes(bytes, path)
                            : rbfsvm::load_libsvm_model(text, {reader.libsvm().zero_based}, path)};
    schema.zero_based = result.trained.schema().zero_based || (!own && schema.zero_based);
    if (!range.empty())
      result.ranges = rbfsvm::read_scale_ranges(support::path_of(range), {reader.libsvm().zero_based});
    return result;
  });
  const model& trained = loaded.trained;
  refuse_if(loaded.ranges && trained.scaling(), "the model has a scaler already, so it takes no --range");
  schema = trained.schema();
  if (loaded.ranges && schema.features > 0)
    schema.features = std::max(schema.features, loaded.ranges->features.dimension());
  if (trained.type() == rbfsvm::svm_type::one_class) {  // it takes any labels
    schema.labels = rbfsvm::label_kind::automatic;
    schema.label_names.clear();
  }
  if (trained.kernel().kind == rbfsvm::kernel_kind::precomputed && schema.chosen_columns.empty()) {
    schema.zero_based = true;  // index 0 is a row's number
    schema.chosen_columns.resize(static_cast<std::size_t>(trained.dimension()));
    std::iota(schema.chosen_columns.begin(), schema.chosen_columns.end(), 1);
  }
  return loaded;
}

}  // namespace cli
