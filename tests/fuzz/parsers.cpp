// A libFuzzer target for each parser; RBFSVM_PARSER names the one to run. A parser may only succeed or throw
// file_error, and a model that loads must predict and be saved again.

#include <rbfsvm/rbfsvm.hpp>
#include <sstream>

namespace {

void use(const rbfsvm::model<double>& loaded) {
  rbfsvm::from_bytes(to_bytes(loaded));
  try {
    const rbfsvm::sparse_matrix<double> x = Eigen::MatrixXd::Identity(9, 3).sparseView();
    static_cast<void>(loaded.predict(x));
    static_cast<void>(loaded.predict_one(x.row(0)));
    std::ostringstream out;
    save_libsvm_model(loaded, out);
  } catch (const std::invalid_argument&) {
    return;  // scores may overflow, and not every model can be exported
  }
}

void parse(std::string_view parser, std::string bytes) {
  std::istringstream in(bytes);
  if (parser == "libsvm") rbfsvm::read_libsvm<double>(in);
  if (parser == "csv") rbfsvm::read_csv<double>(in);
  if (parser == "ranges") rbfsvm::read_scale_ranges(in);
  if (parser == "libsvm_model") use(rbfsvm::load_libsvm_model(in));
  if (parser == "model" &&
      bytes.size() >= 8) {  // with its checksum mended, or nothing behind that would be reached
    const std::uint64_t sum = rbfsvm::detail::checksum(std::string_view(bytes).substr(0, bytes.size() - 8));
    std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
    use(rbfsvm::from_bytes(bytes));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const parser = std::getenv("RBFSVM_PARSER");  // NOLINT(concurrency-mt-unsafe)
  if (parser == nullptr) std::abort();
  try {
    parse(parser, {data, size});
  } catch (const rbfsvm::file_error&) {
    return 0;  // a refusal is an answer
  }
  return 0;
}
