// The command `inspect`.

#include "settings.hpp"

namespace cli {
namespace {

std::string describe(const rbfsvm::kernel_description& kernel) {
  constexpr std::array maps{"", "Taylor", "Fourier", "Nystroem", "custom"};
  std::string text = kernel_names.at(static_cast<std::size_t>(kernel.kind));
  if (kernel.gamma != 0) text += ", gamma = " + support::to_text(kernel.gamma);
  if (kernel.smoothness != 0) text += ", smoothness " + support::to_text(kernel.smoothness);
  if (kernel.degree != 0) text += sentence({", degree ", kernel.degree});
  if (kernel.coef0 != 0) text += ", coef0 = " + support::to_text(kernel.coef0);
  if (kernel.map != rbfsvm::map_kind::none)
    text +=
        sentence({", by ", kernel.features, " ", maps.at(static_cast<std::size_t>(kernel.map)), " features"});
  return text;
}

}  // namespace

void inspect(const std::string& path) {
  support::data_reader reader;
  const model trained = open_model(path, reader).trained;
  const rbfsvm::schema schema = trained.schema();
  std::cout << "Type: " << type_names.at(static_cast<std::size_t>(trained.type()))
            << "\nKernel: " << describe(trained.kernel()) << "\nSize: "
            << (trained.has_support_vectors()
                    ? sentence({trained.support_vectors().rows(), " support vectors, "})
                    : sentence({trained.weights().size(), " weights, "}))
            << trained.bytes() << " bytes\nInput: " << trained.dimension() << " features"
            << (trained.scaling() ? ", which the model scales" : "")
            << (schema.zero_based ? ", with indices from 0\n" : "\n");
  std::vector<std::string> names;
  for (const std::string& name : schema.feature_names) names.push_back(support::quote(name));
  std::cout << support::listing("Features", names, 40) << support::describe_columns(schema);
  if (schema.label_column) std::cout << "Labels: from " << support::label_place(schema) << '\n';
  if (is_classifier(trained.type())) {
    std::vector<std::string> classes;
    for (const double label : trained.classes()) classes.push_back(support::label_text(schema, label));
    std::cout << support::listing("Classes", classes, classes.size())
              << "Probabilities: " << (trained.is_calibrated() ? "yes\n" : "no\n");
  }
  for (const auto& [key, text] : trained.notes())
    std::cout << "Note " << support::quote(key) << ": " << support::quote(text) << '\n';
}

}  // namespace cli
